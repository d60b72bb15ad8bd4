//! Which operations MSL lacks, and how it spells those that it does not spell as most languages do.

use hachure_ir::{Body, Inst, Module, Op, Scalar};
use hachure_passes::legalize::library::is_particular_to_glsl;
use hachure_text::Prec;
use hachure_text::spelling::{Sign, Spelling, usual};

pub(crate) fn lacks(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    use Op::*;
    match inst.op {
        Radians | Degrees | SSign | FindILsb | FindSMsb | DPdxFine | DPdxCoarse | DPdyFine | DPdyCoarse => true,
        op if op.is_group_operation() && !op.is_group_arithmetic() && inst.ty.bits() == 64 => true,
        // A lane of a vector of booleans is no place in every compiler.
        VectorInsertDynamic => inst.ty.is_bool(),
        _ => is_particular_to_glsl(module, body, inst),
    }
}

/// Signed overflow is undefined, so whatever may overflow is computed without a sign.
#[rustfmt::skip]
#[inline]
pub(crate) fn spelling(inst: Inst<'_>) -> Option<Spelling> {
    use {Op::*, Sign::Unsigned, Spelling::{Call, Form, Infix, Prefix}};
    let float = |name| Call(name, b"....");
    Some(match inst.op {
        IAdd => Infix(" + ", Prec::Sum, Unsigned), ISub => Infix(" - ", Prec::Sum, Unsigned),
        IMul => Infix(" * ", Prec::Product, Unsigned), ShiftLeftLogical => Infix(" << ", Prec::Shift, Unsigned),
        SNegate => Prefix("-", Unsigned),
        LogicalAnd => Infix(" && ", Prec::And, Sign::Any), LogicalOr => Infix(" || ", Prec::Or, Sign::Any),

        RoundEven => float("rint"), InverseSqrt => float("rsqrt"), FRem => float("fmod"), Fma => float("fma"),
        Ldexp => Call("ldexp", b"..i"), DPdx => float("dfdx"), DPdy => float("dfdy"),
        // The fast ones give a NaN for a large argument, and for a point on an axis.
        Tanh if inst.ty.scalar() == Some(Scalar::F32) => float("precise::tanh"),
        Atan2 if inst.ty.scalar() == Some(Scalar::F32) => float("precise::atan2"),

        BitFieldInsert => Call("insert_bits", b".rrww"),
        BitFieldSExtract => Call("extract_bits", b"ssww"), BitFieldUExtract => Call("extract_bits", b"uuww"),
        BitReverse => Call("reverse_bits", b".r"), BitCount => Call("popcount", b".r"),
        FindUMsb if inst.ty.bits() == 32 => Form("(31u - clz($0))", b"uu"),

        PackSnorm4x8 => Call("pack_float_to_snorm4x8", b"u."), UnpackSnorm4x8 => Call("unpack_snorm4x8_to_float", b".u"),
        PackUnorm4x8 => Call("pack_float_to_unorm4x8", b"u."), UnpackUnorm4x8 => Call("unpack_unorm4x8_to_float", b".u"),
        PackSnorm2x16 => Call("pack_float_to_snorm2x16", b"u."), UnpackSnorm2x16 => Call("unpack_snorm2x16_to_float", b".u"),
        PackUnorm2x16 => Call("pack_float_to_unorm2x16", b"u."), UnpackUnorm2x16 => Call("unpack_unorm2x16_to_float", b".u"),
        PackHalf2x16 => Form("as_type<uint>(half2($0))", b"u."), UnpackHalf2x16 => Form("float2(as_type<half2>($0))", b".u"),
        op => usual(op)?,
    })
}
