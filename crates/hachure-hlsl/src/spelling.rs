//! Which operations HLSL lacks, and how it spells those that it does not spell as most languages do.

use crate::Target;
use hachure_ir::{Body, GroupOperation, Inst, Module, Op, Scalar, TypeId};
use hachure_passes::legalize::library::is_particular_to_glsl;
use hachure_text::spelling::{Spelling, usual};

pub(crate) fn is_double(ty: TypeId) -> bool {
    ty.scalar() == Some(Scalar::F64)
}

/// Whether a cast of bits is one that HLSL has a function for.
fn has_bitcast(from: TypeId, to: TypeId) -> bool {
    let is_words = |ty: TypeId| ty.is_int() && (ty.bits(), ty.lanes()) == (32, 2);
    match from.bits() == to.bits() {
        true => from.bits() == 32 || from.is_int() && to.is_int(),
        false => is_double(from) && is_words(to) || is_words(from) && is_double(to),
    }
}

pub(crate) fn lacks(module: &Module, body: &Body, inst: Inst<'_>, target: Target<'_>) -> bool {
    use Op::*;
    match inst.op {
        // HLSL's `fmod` goes through a fraction and loses bits, and its `faceforward` gives zero for a right angle.
        FRem | FaceForward | Asinh | Acosh | Atanh | Ldexp | FindSMsb => true,
        BitFieldInsert | BitFieldSExtract | BitFieldUExtract => true,
        PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 => true,
        UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 => true,
        GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => true,
        GroupNonUniformIAdd | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul
            if inst.args[1].as_literal() == Some(GroupOperation::InclusiveScan.0) =>
        {
            true
        }
        // DXC has no `?:` for a vector of conditions, FXC no `select`, and neither chooses between structs.
        Select => {
            module.type_of(body, inst.args[0]).is_vector() || !inst.ty.is_numeric() && module.is_storable(inst.ty)
        }
        VectorInsertDynamic => target.model < 60,
        Bitcast => !has_bitcast(module.type_of(body, inst.args[0]), inst.ty),
        _ if is_double(inst.ty) && hachure_passes::legalize::library::is_derived_for_doubles(inst.op) => true,
        _ => is_particular_to_glsl(module, body, inst),
    }
}

/// A matrix is declared with its columns as rows, so that an index means the same. Products are therefore reversed.
#[rustfmt::skip]
#[inline]
pub(crate) fn spelling(inst: Inst<'_>) -> Option<Spelling> {
    use {Op::*, Spelling::{Call, Form, OnWords}};
    let float = |name| Call(name, b"....");
    Some(match inst.op {
        // The compilers would compute these with floats, and only warn.
        _ if is_double(inst.ty) && (Round..=Refract).contains(&inst.op) && !matches!(inst.op, FAbs | FMin | FMax | FClamp | Fma) => return None,
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => Form("mul($1, $0)", b"..."),
        LogicalAnd => OnWords(" & "), LogicalOr => OnWords(" | "),
        RoundEven => float("round"), InverseSqrt => float("rsqrt"), Fract => float("frac"), FMix => float("lerp"),
        FSign => Call("sign", b"i."), Fma => float(if is_double(inst.ty) { "fma" } else { "mad" }),
        DPdx => float("ddx"), DPdxFine => float("ddx_fine"), DPdxCoarse => float("ddx_coarse"),
        DPdy => float("ddy"), DPdyFine => float("ddy_fine"), DPdyCoarse => float("ddy_coarse"),
        SSign => Call("sign", b"is"), BitReverse => Call("reversebits", b"uu"), BitCount => Call("countbits", b"wu"),
        FindILsb if inst.ty.bits() == 32 => Call("firstbitlow", b"wu"),
        FindUMsb if inst.ty.bits() == 32 => Call("firstbithigh", b"wu"),
        op => usual(op)?,
    })
}
