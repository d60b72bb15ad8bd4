//! Which operations WGSL lacks, and how it spells those that it does not spell as most languages do.

use hachure_ir::{Body, Inst, Module, Op, Scalar};
use hachure_passes::legalize::library::is_particular_to_glsl;
use hachure_text::Prec;
use hachure_text::spelling::{Sign, Spelling, usual};

pub(crate) fn lacks(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    match inst.op {
        Op::Select => inst.ty.columns() != 1 && module.is_storable(inst.ty),
        op if (Op::DPdx..=Op::FwidthCoarse).contains(&op) && inst.ty.bits() == 16 => true,
        Op::Bitcast => {
            let from = module.type_of(body, inst.args[0]);
            from.bits() != inst.ty.bits() || [from, inst.ty].iter().any(|ty| ty.scalar() == Some(Scalar::F16))
        }
        _ => is_particular_to_glsl(module, body, inst),
    }
}

#[rustfmt::skip]
#[inline]
pub(crate) fn spelling(inst: Inst<'_>) -> Option<Spelling> {
    use {Op::*, Spelling::{Call, Infix, Prefix}};
    let float = |name| Call(name, b"....");
    Some(match inst.op {
        LogicalAnd => Infix(" & ", Prec::BitAnd, Sign::Any), LogicalOr => Infix(" | ", Prec::BitOr, Sign::Any),
        SNegate => Prefix("-", Sign::Signed), FRem => Infix(" % ", Prec::Product, Sign::Any),
        RoundEven => float("round"), InverseSqrt => float("inverseSqrt"), FaceForward => float("faceForward"),
        Fma => float("fma"), Ldexp => Call("ldexp", b"..i"), FMix => Call("mix", b"...x"),
        DPdx => float("dpdx"), DPdxFine => float("dpdxFine"), DPdxCoarse => float("dpdxCoarse"),
        DPdy => float("dpdy"), DPdyFine => float("dpdyFine"), DPdyCoarse => float("dpdyCoarse"),

        BitFieldInsert => Call("insertBits", b".rrww"),
        BitFieldSExtract => Call("extractBits", b"ssww"), BitFieldUExtract => Call("extractBits", b"uuww"),
        BitReverse => Call("reverseBits", b".r"), BitCount => Call("countOneBits", b".r"),
        FindILsb => Call("firstTrailingBit", b".r"),
        FindSMsb => Call("firstLeadingBit", b"ss"), FindUMsb => Call("firstLeadingBit", b"uu"),

        PackSnorm4x8 => Call("pack4x8snorm", b"u."), UnpackSnorm4x8 => Call("unpack4x8snorm", b".u"),
        PackUnorm4x8 => Call("pack4x8unorm", b"u."), UnpackUnorm4x8 => Call("unpack4x8unorm", b".u"),
        PackSnorm2x16 => Call("pack2x16snorm", b"u."), UnpackSnorm2x16 => Call("unpack2x16snorm", b".u"),
        PackUnorm2x16 => Call("pack2x16unorm", b"u."), UnpackUnorm2x16 => Call("unpack2x16unorm", b".u"),
        PackHalf2x16 => Call("pack2x16float", b"u."), UnpackHalf2x16 => Call("unpack2x16float", b".u"),
        op => usual(op)?,
    })
}
