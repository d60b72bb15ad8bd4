//! How languages spell the operations that are an operator or a plain call.

use crate::Prec;
use hachure_ir::{GroupOperation, Op, TypeId};

/// The signedness that an operation gives its integer operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// Either gives the same bits.
    Any,
    /// Signed.
    Signed,
    /// Unsigned.
    Unsigned,
}

/// The integer type of the same shape and width with that sign. Other types stay.
#[inline]
pub fn with_sign(ty: TypeId, sign: Sign) -> TypeId {
    match ty.scalar() {
        Some(scalar) if sign != Sign::Any && scalar.is_int() && scalar.is_signed() != (sign == Sign::Signed) => {
            ty.with_scalar(scalar.to_int(sign == Sign::Signed))
        }
        _ => ty,
    }
}

/// The text of an operation. Each form prints each operand once.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// The operator, with its spaces.
    Infix(&'static str, Prec, Sign),
    /// The operator.
    Prefix(&'static str, Sign),
    /// The operator, with its spaces.
    Compare(&'static str, Sign),
    /// The function that compares.
    CompareBy(&'static str, Sign),
    /// A bit operator that stands for a logical one, on the booleans as integers.
    OnWords(&'static str),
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
    /// | `h` | a 16-bit unsigned integer |
    /// | `-` | nothing: the operand is a scope |
    Call(&'static str, &'static [u8]),
    /// Calls in which `$` and a digit stand for that operand, with letters as for [`Spelling::Call`].
    Form(&'static str, &'static [u8]),
}

/// The spelling that most languages have. A dialect's table comes first, and names those that it lacks.
#[rustfmt::skip]
#[inline]
pub fn usual(op: Op) -> Option<Spelling> {
    use {Op::*, Sign::*, Spelling::{Call, Compare, Convert, Infix, Prefix}};
    let any = Sign::Any;
    let float = |name| Call(name, b"....");
    Some(match op {
        FAdd | IAdd => Infix(" + ", Prec::Sum, any),
        FSub | ISub => Infix(" - ", Prec::Sum, any),
        FMul | IMul | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix => Infix(" * ", Prec::Product, any),
        FDiv => Infix(" / ", Prec::Product, any),
        SDiv => Infix(" / ", Prec::Product, Signed),
        UDiv => Infix(" / ", Prec::Product, Unsigned),
        SRem => Infix(" % ", Prec::Product, Signed),
        UMod => Infix(" % ", Prec::Product, Unsigned),
        ShiftLeftLogical => Infix(" << ", Prec::Shift, any),
        ShiftRightLogical => Infix(" >> ", Prec::Shift, Unsigned),
        ShiftRightArithmetic => Infix(" >> ", Prec::Shift, Signed),
        BitwiseAnd => Infix(" & ", Prec::BitAnd, any),
        BitwiseXor => Infix(" ^ ", Prec::BitXor, any),
        BitwiseOr => Infix(" | ", Prec::BitOr, any),
        FNegate | SNegate => Prefix("-", any),
        Not => Prefix("~", any),
        LogicalNot => Prefix("!", any),

        FOrdEqual | IEqual | LogicalEqual => Compare(" == ", any),
        FUnordNotEqual | INotEqual | LogicalNotEqual => Compare(" != ", any),
        FOrdLessThan => Compare(" < ", any), SLessThan => Compare(" < ", Signed), ULessThan => Compare(" < ", Unsigned),
        FOrdGreaterThan => Compare(" > ", any),
        SGreaterThan => Compare(" > ", Signed), UGreaterThan => Compare(" > ", Unsigned),
        FOrdLessThanEqual => Compare(" <= ", any),
        SLessThanEqual => Compare(" <= ", Signed), ULessThanEqual => Compare(" <= ", Unsigned),
        FOrdGreaterThanEqual => Compare(" >= ", any),
        SGreaterThanEqual => Compare(" >= ", Signed), UGreaterThanEqual => Compare(" >= ", Unsigned),

        FConvert => Convert(any),
        ConvertFToS | ConvertSToF | SConvert => Convert(Signed),
        ConvertFToU | ConvertUToF | UConvert => Convert(Unsigned),

        Op::Any => float("any"), All => float("all"), IsNan => float("isnan"), IsInf => float("isinf"),
        Dot => float("dot"), Transpose => float("transpose"), Determinant => float("determinant"),
        Round => float("round"), Trunc => float("trunc"), Floor => float("floor"), Ceil => float("ceil"),
        Fract => float("fract"), FAbs => float("abs"), FSign => float("sign"),
        Radians => float("radians"), Degrees => float("degrees"),
        Sin => float("sin"), Cos => float("cos"), Tan => float("tan"),
        Asin => float("asin"), Acos => float("acos"), Atan => float("atan"), Atan2 => float("atan2"),
        Sinh => float("sinh"), Cosh => float("cosh"), Tanh => float("tanh"),
        Asinh => float("asinh"), Acosh => float("acosh"), Atanh => float("atanh"),
        Pow => float("pow"), Exp => float("exp"), Log => float("log"), Exp2 => float("exp2"), Log2 => float("log2"),
        Sqrt => float("sqrt"), Length => float("length"), Distance => float("distance"), Cross => float("cross"),
        Normalize => float("normalize"), FaceForward => float("faceforward"),
        Reflect => float("reflect"), Refract => float("refract"),
        Step => float("step"), SmoothStep => float("smoothstep"), FMix => float("mix"), Fwidth => float("fwidth"),
        SAbs => Call("abs", b"ss"), SSign => Call("sign", b"ss"),
        FMin => float("min"), SMin => Call("min", b"sss"), UMin => Call("min", b"uuu"),
        FMax => float("max"), SMax => Call("max", b"sss"), UMax => Call("max", b"uuu"),
        FClamp => float("clamp"), SClamp => Call("clamp", b"ssss"), UClamp => Call("clamp", b"uuuu"),
        _ => return None,
    })
}

/// The functions of a subgroup's sum, product, minimum, maximum, and, or and exclusive or. Each list has the reduction,
/// the inclusive scan and the exclusive scan, as far as the language has them.
pub type Reductions = [&'static [&'static str]; 7];

/// The function for a subgroup's arithmetic and its signature, as for a [`Spelling::Call`].
pub fn reduction(names: &Reductions, op: Op, operation: GroupOperation) -> Option<(&'static str, &'static [u8])> {
    use Op::*;
    let (row, signature) = match op {
        GroupNonUniformIAdd | GroupNonUniformFAdd => (0, b".--."),
        GroupNonUniformIMul | GroupNonUniformFMul => (1, b".--."),
        GroupNonUniformSMin => (2, b"s--s"),
        GroupNonUniformUMin | GroupNonUniformFMin => (2, b"u--u"),
        GroupNonUniformSMax => (3, b"s--s"),
        GroupNonUniformUMax | GroupNonUniformFMax => (3, b"u--u"),
        GroupNonUniformBitwiseAnd => (4, b"u--u"),
        GroupNonUniformBitwiseOr => (5, b"u--u"),
        GroupNonUniformBitwiseXor => (6, b"u--u"),
        _ => return None,
    };
    Some((names[row].get(operation.0 as usize).filter(|name| !name.is_empty())?, signature))
}
