//! How GLSL spells each operation that is an operator or a plain call.

use crate::expression::Prec;
use hachure_ir::Op;
use hachure_passes::lower::Feature;

/// The signedness that an operation gives its integer operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    /// Either gives the same bits.
    Any,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    /// The operator, with its spaces.
    Infix(&'static str, Prec, Sign),
    Prefix(&'static str),
    /// The operator for scalars, and the function for vectors.
    Compare(&'static str, &'static str, Sign),
    /// A constructor, which reads and writes integers with this sign.
    Convert(Sign),
    /// A function, and a letter for its result and then for each operand:
    ///
    /// | letter | the function gives or takes |
    /// | --- | --- |
    /// | `.` | the type that the instruction has there |
    /// | `x` | the same, or a scalar for a splat |
    /// | `r` | the instruction's result type |
    /// | `s`, `u` | a signed or unsigned integer of that width |
    /// | `i`, `w` | a 32-bit signed or unsigned integer |
    /// | `-` | nothing: the operand is a scope |
    Call(&'static str, &'static [u8], Option<Feature>),
}

#[rustfmt::skip]
#[inline]
pub(crate) fn spelling(op: Op) -> Option<Spelling> {
    use {Feature as F, Op::*, Sign::*, Spelling::{Call, Compare, Convert, Infix, Prefix}};
    let any = Sign::Any;
    let core = |name, signature| Call(name, signature, None);
    let float = |name| Call(name, b"....", None);
    let with = |feature, name, signature| Call(name, signature, Some(feature));
    Some(match op {
        FAdd | IAdd => Infix(" + ", Prec::Sum, any),
        FSub | ISub => Infix(" - ", Prec::Sum, any),
        FMul | IMul | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix => Infix(" * ", Prec::Product, any),
        FDiv => Infix(" / ", Prec::Product, any),
        SDiv => Infix(" / ", Prec::Product, Signed),
        UDiv => Infix(" / ", Prec::Product, Unsigned),
        UMod => Infix(" % ", Prec::Product, Unsigned),
        ShiftLeftLogical => Infix(" << ", Prec::Shift, any),
        ShiftRightLogical => Infix(" >> ", Prec::Shift, Unsigned),
        ShiftRightArithmetic => Infix(" >> ", Prec::Shift, Signed),
        BitwiseAnd => Infix(" & ", Prec::BitAnd, any),
        BitwiseXor => Infix(" ^ ", Prec::BitXor, any),
        BitwiseOr => Infix(" | ", Prec::BitOr, any),
        FNegate | SNegate => Prefix("-"),
        Not => Prefix("~"),

        FOrdEqual | IEqual | LogicalEqual => Compare(" == ", "equal", any),
        FUnordNotEqual | INotEqual | LogicalNotEqual => Compare(" != ", "notEqual", any),
        FOrdLessThan => Compare(" < ", "lessThan", any),
        SLessThan => Compare(" < ", "lessThan", Signed),
        ULessThan => Compare(" < ", "lessThan", Unsigned),
        FOrdGreaterThan => Compare(" > ", "greaterThan", any),
        SGreaterThan => Compare(" > ", "greaterThan", Signed),
        UGreaterThan => Compare(" > ", "greaterThan", Unsigned),
        FOrdLessThanEqual => Compare(" <= ", "lessThanEqual", any),
        SLessThanEqual => Compare(" <= ", "lessThanEqual", Signed),
        ULessThanEqual => Compare(" <= ", "lessThanEqual", Unsigned),
        FOrdGreaterThanEqual => Compare(" >= ", "greaterThanEqual", any),
        SGreaterThanEqual => Compare(" >= ", "greaterThanEqual", Signed),
        UGreaterThanEqual => Compare(" >= ", "greaterThanEqual", Unsigned),

        FConvert => Convert(any),
        ConvertFToS | ConvertSToF | SConvert => Convert(Signed),
        ConvertFToU | ConvertUToF | UConvert => Convert(Unsigned),

        Op::Any => float("any"), All => float("all"), IsNan => float("isnan"), IsInf => float("isinf"),
        Dot => float("dot"), OuterProduct => float("outerProduct"), Transpose => float("transpose"),
        Determinant => float("determinant"), MatrixInverse => float("inverse"),
        Round => float("round"), RoundEven => float("roundEven"), Trunc => float("trunc"),
        Floor => float("floor"), Ceil => float("ceil"), Fract => float("fract"),
        FAbs => float("abs"), FSign => float("sign"), Radians => float("radians"), Degrees => float("degrees"),
        Sin => float("sin"), Cos => float("cos"), Tan => float("tan"),
        Asin => float("asin"), Acos => float("acos"), Atan | Atan2 => float("atan"),
        Sinh => float("sinh"), Cosh => float("cosh"), Tanh => float("tanh"),
        Asinh => float("asinh"), Acosh => float("acosh"), Atanh => float("atanh"),
        Pow => float("pow"), Exp => float("exp"), Log => float("log"), Exp2 => float("exp2"), Log2 => float("log2"),
        Sqrt => float("sqrt"), InverseSqrt => float("inversesqrt"), Modf => float("modf"),
        Length => float("length"), Distance => float("distance"), Cross => float("cross"),
        Normalize => float("normalize"), FaceForward => float("faceforward"),
        Reflect => float("reflect"), Refract => float("refract"), SmoothStep => float("smoothstep"),
        Step => core("step", b".x."), FMod => core("mod", b"..x"), FMix => core("mix", b"...x"),
        SAbs => core("abs", b"ss"), SSign => core("sign", b"ss"),
        FMin => core("min", b"..x"), SMin => core("min", b"sss"), UMin => core("min", b"uuu"),
        FMax => core("max", b"..x"), SMax => core("max", b"sss"), UMax => core("max", b"uuu"),
        FClamp => core("clamp", b"..xx"), SClamp => core("clamp", b"ssss"), UClamp => core("clamp", b"uuuu"),
        Fma | FmaKHR => with(F::Precise, "fma", b"...."),

        Frexp => with(F::BitFunctions, "frexp", b"..."),
        Ldexp => with(F::BitFunctions, "ldexp", b"..i"),
        BitFieldInsert => with(F::BitFunctions, "bitfieldInsert", b".rrii"),
        BitFieldSExtract => with(F::BitFunctions, "bitfieldExtract", b"ssii"),
        BitFieldUExtract => with(F::BitFunctions, "bitfieldExtract", b"uuii"),
        BitReverse => with(F::BitFunctions, "bitfieldReverse", b".r"),
        BitCount => with(F::BitFunctions, "bitCount", b"i."),
        FindILsb => with(F::BitFunctions, "findLSB", b"i."),
        FindSMsb => with(F::BitFunctions, "findMSB", b"is"),
        FindUMsb => with(F::BitFunctions, "findMSB", b"iu"),

        PackSnorm4x8 => with(F::Pack4x8, "packSnorm4x8", b"u."),
        PackUnorm4x8 => with(F::Pack4x8, "packUnorm4x8", b"u."),
        PackSnorm2x16 => with(F::Pack2x16, "packSnorm2x16", b"u."),
        PackUnorm2x16 => with(F::Pack2x16, "packUnorm2x16", b"u."),
        PackHalf2x16 => with(F::Pack2x16, "packHalf2x16", b"u."),
        PackDouble2x32 => with(F::Doubles, "packDouble2x32", b".u"),
        UnpackSnorm4x8 => with(F::Pack4x8, "unpackSnorm4x8", b".u"),
        UnpackUnorm4x8 => with(F::Pack4x8, "unpackUnorm4x8", b".u"),
        UnpackSnorm2x16 => with(F::Pack2x16, "unpackSnorm2x16", b".u"),
        UnpackUnorm2x16 => with(F::Pack2x16, "unpackUnorm2x16", b".u"),
        UnpackHalf2x16 => with(F::Pack2x16, "unpackHalf2x16", b".u"),
        UnpackDouble2x32 => with(F::Doubles, "unpackDouble2x32", b"u."),

        DPdx => float("dFdx"), DPdy => float("dFdy"), Fwidth => float("fwidth"),
        DPdxFine => with(F::DerivativeControl, "dFdxFine", b".."),
        DPdyFine => with(F::DerivativeControl, "dFdyFine", b".."),
        FwidthFine => with(F::DerivativeControl, "fwidthFine", b".."),
        DPdxCoarse => with(F::DerivativeControl, "dFdxCoarse", b".."),
        DPdyCoarse => with(F::DerivativeControl, "dFdyCoarse", b".."),
        FwidthCoarse => with(F::DerivativeControl, "fwidthCoarse", b".."),
        InterpolateAtCentroid => with(F::SampleInterpolation, "interpolateAtCentroid", b".."),
        InterpolateAtSample => with(F::SampleInterpolation, "interpolateAtSample", b"..i"),
        InterpolateAtOffset => with(F::SampleInterpolation, "interpolateAtOffset", b"..."),

        EmitVertex => core("EmitVertex", b"."),
        EndPrimitive => core("EndPrimitive", b"."),
        EmitStreamVertex => with(F::Streams, "EmitStreamVertex", b".i"),
        EndStreamPrimitive => with(F::Streams, "EndStreamPrimitive", b".i"),
        BeginInvocationInterlockEXT => with(F::Interlock, "beginInvocationInterlockARB", b"."),
        EndInvocationInterlockEXT => with(F::Interlock, "endInvocationInterlockARB", b"."),
        IsHelperInvocationEXT => with(F::Demote, "helperInvocationEXT", b"."),
        ImageSparseTexelsResident => with(F::Sparse, "sparseTexelsResidentARB", b".i"),

        SubgroupAllKHR => with(F::Vote, "allInvocationsARB", b".."),
        SubgroupAnyKHR => with(F::Vote, "anyInvocationARB", b".."),
        SubgroupAllEqualKHR => with(F::Vote, "allInvocationsEqualARB", b".."),
        SubgroupFirstInvocationKHR => with(F::Ballot, "readFirstInvocationARB", b".."),
        SubgroupReadInvocationKHR => with(F::Ballot, "readInvocationARB", b"..w"),
        GroupNonUniformElect => with(F::Subgroups, "subgroupElect", b".-"),
        GroupNonUniformAll => with(F::SubgroupVote, "subgroupAll", b".-."),
        GroupNonUniformAny => with(F::SubgroupVote, "subgroupAny", b".-."),
        GroupNonUniformAllEqual => with(F::SubgroupVote, "subgroupAllEqual", b".-."),
        GroupNonUniformBroadcast => with(F::SubgroupBallot, "subgroupBroadcast", b".-.w"),
        GroupNonUniformBroadcastFirst => with(F::SubgroupBallot, "subgroupBroadcastFirst", b".-."),
        GroupNonUniformBallot => with(F::SubgroupBallot, "subgroupBallot", b"w-."),
        GroupNonUniformInverseBallot => with(F::SubgroupBallot, "subgroupInverseBallot", b".-w"),
        GroupNonUniformBallotBitExtract => with(F::SubgroupBallot, "subgroupBallotBitExtract", b".-ww"),
        GroupNonUniformBallotFindLSB => with(F::SubgroupBallot, "subgroupBallotFindLSB", b"w-w"),
        GroupNonUniformBallotFindMSB => with(F::SubgroupBallot, "subgroupBallotFindMSB", b"w-w"),
        GroupNonUniformShuffle => with(F::SubgroupShuffle, "subgroupShuffle", b".-.w"),
        GroupNonUniformShuffleXor => with(F::SubgroupShuffle, "subgroupShuffleXor", b".-.w"),
        GroupNonUniformShuffleUp => with(F::SubgroupShuffleRelative, "subgroupShuffleUp", b".-.w"),
        GroupNonUniformShuffleDown => with(F::SubgroupShuffleRelative, "subgroupShuffleDown", b".-.w"),
        GroupNonUniformQuadBroadcast => with(F::SubgroupQuad, "subgroupQuadBroadcast", b".-.w"),
        _ => return None,
    })
}

/// The function for an instruction of a vendor's extended set.
pub(crate) fn extended(set: &str, number: u32) -> Option<Spelling> {
    let (feature, name, signature): (_, _, &[u8]) = match (set, number) {
        ("SPV_AMD_shader_trinary_minmax", 1..=9) => {
            let (function, kind) = ((number as usize - 1) / 3, (number as usize - 1) % 3);
            (Feature::TrinaryMinMax, ["min3", "max3", "mid3"][function], [b"....", b"uuuu", b"ssss"][kind])
        }
        ("SPV_AMD_gcn_shader", 1) => (Feature::Gcn, "cubeFaceIndexAMD", b".."),
        ("SPV_AMD_gcn_shader", 2) => (Feature::Gcn, "cubeFaceCoordAMD", b".."),
        ("SPV_AMD_gcn_shader", 3) => (Feature::Gcn, "timeAMD", b"u"),
        _ => return None,
    };
    Some(Spelling::Call(name, signature, Some(feature)))
}
