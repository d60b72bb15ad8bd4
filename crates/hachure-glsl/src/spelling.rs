//! How GLSL spells the operations that it does not spell as most languages do.

use crate::Feature;
use hachure_ir::{Inst, Op};
use hachure_text::spelling::{Sign, Spelling, usual};

/// Those that every version has.
#[rustfmt::skip]
#[inline]
pub(crate) fn spelling(inst: Inst<'_>) -> Option<Spelling> {
    use {Op::*, Spelling::{Call, OnWords}};
    let float = |name| Call(name, b"....");
    Some(match inst.op {
        LogicalNot => Call("not", b".."), LogicalAnd => OnWords(" & "), LogicalOr => OnWords(" | "),
        OuterProduct => float("outerProduct"), MatrixInverse => float("inverse"), RoundEven => float("roundEven"),
        Atan2 => float("atan"), InverseSqrt => float("inversesqrt"), Modf => float("modf"),
        Step => Call("step", b".x."), FMod => Call("mod", b"..x"), FMix => Call("mix", b"...x"),
        FMin => Call("min", b"..x"), FMax => Call("max", b"..x"), FClamp => Call("clamp", b"..xx"),
        DPdx => float("dFdx"), DPdy => float("dFdy"),
        EmitVertex => Call("EmitVertex", b"."), EndPrimitive => Call("EndPrimitive", b"."),
        op => match usual(op)? {
            Spelling::Compare(operator, sign) if inst.ty.is_vector() => by_function(operator, sign),
            spelling => spelling,
        },
    })
}

fn by_function(operator: &str, sign: Sign) -> Spelling {
    let function = match operator.trim() {
        "==" => "equal",
        "!=" => "notEqual",
        "<" => "lessThan",
        ">" => "greaterThan",
        "<=" => "lessThanEqual",
        _ => "greaterThanEqual",
    };
    Spelling::CompareBy(function, sign)
}

/// The functions that need a feature.
#[rustfmt::skip]
pub(crate) fn optional(op: Op) -> Option<(Feature, Spelling)> {
    use {Feature as F, Op::*};
    let with = |feature, name, signature: &'static [u8]| (feature, Spelling::Call(name, signature));
    Some(match op {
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

        DPdxFine => with(F::DerivativeControl, "dFdxFine", b".."),
        DPdyFine => with(F::DerivativeControl, "dFdyFine", b".."),
        FwidthFine => with(F::DerivativeControl, "fwidthFine", b".."),
        DPdxCoarse => with(F::DerivativeControl, "dFdxCoarse", b".."),
        DPdyCoarse => with(F::DerivativeControl, "dFdyCoarse", b".."),
        FwidthCoarse => with(F::DerivativeControl, "fwidthCoarse", b".."),
        InterpolateAtCentroid => with(F::SampleInterpolation, "interpolateAtCentroid", b".."),
        InterpolateAtSample => with(F::SampleInterpolation, "interpolateAtSample", b"..i"),
        InterpolateAtOffset => with(F::SampleInterpolation, "interpolateAtOffset", b"..."),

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
pub(crate) fn extended(set: &str, number: u32) -> Option<(Feature, Spelling)> {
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
    Some((feature, Spelling::Call(name, signature)))
}
