//! Computes with numbers of 8 and 16 bits in 32.

use super::edit::rewrite_ops;
use crate::formula;
use hachure_ir::{Args, Body, Builder, Inst, InstId, Module, Op, Result, Scalar, TypeId, Value, op_set};

/// What a target does with narrow numbers.
#[derive(Clone, Copy)]
pub struct Narrow {
    /// Whether it keeps one of this type in a 32-bit variable. Every conversion to and from it then preserves the value.
    pub is_absent: fn(Scalar) -> bool,
    /// Whether its arithmetic on narrow scalars gives 32-bit results, as C's does.
    pub promotes: bool,
}

fn is_narrow_int(ty: TypeId) -> bool {
    ty.is_int() && ty.bits() < 32
}

/// Leaves narrow integers only to be moved and converted. Absent halves are rounded where a float becomes one.
pub fn compute_in_words(module: &mut Module, narrow: Narrow) -> Result<()> {
    let is_narrow = |ty: TypeId| ty.is_among(Scalar::I8, Scalar::U16) | ty.is_among(Scalar::F16, Scalar::F16);
    if !module.functions().any(|(_, it)| (0..it.body.len() as u32).any(|id| is_narrow(it.body.ty(InstId(id)))))
        && !module.consts.values().any(|value| is_narrow(module.consts.type_of(value)))
    {
        return Ok(());
    }
    let is_absent = |ty: TypeId| ty.scalar().is_some_and(narrow.is_absent);
    let is_unfit = |ty: TypeId| is_narrow_int(ty) && (is_absent(ty) || narrow.promotes && ty.is_scalar());
    let test = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        Op::FConvert => is_absent(inst.ty),
        op if sign_of(op).is_none() => false,
        op if (Op::ConvertFToU..=Op::Bitcast).contains(&op) => {
            is_absent(inst.ty) || is_absent(module.type_of(body, inst.args[0]))
        }
        _ => is_unfit(inst.ty) || inst.args.iter().any(|&operand| is_unfit(module.type_of(body, operand))),
    };
    rewrite_ops(module, &op_set!(op => !op.is_structure() && !op.is_access_chain()), &test, &mut |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| match inst.op {
            Op::FConvert => round_to_half(b, inst.args[0]),
            _ => widen(b, inst, &is_absent),
        }))
    })
}

/// Whether an operation on integers reads them as signed. Those that only move values have no answer.
fn sign_of(op: Op) -> Option<bool> {
    use Op::*;
    match op {
        SDiv | SRem | SMod | SAbs | SSign | SMin | SMax | SClamp | ShiftRightArithmetic | FindSMsb | SConvert => {
            Some(true)
        }
        ConvertSToF | ConvertFToS | BitFieldSExtract | GroupNonUniformSMin | GroupNonUniformSMax => Some(true),
        SLessThan | SGreaterThan | SLessThanEqual | SGreaterThanEqual => Some(true),
        UDiv | UMod | UMin | UMax | UClamp | FindUMsb | FindILsb | UConvert | ConvertUToF | ConvertFToU => Some(false),
        SNegate | IAdd | ISub | IMul | Bitcast => Some(false),
        _ if (IEqual..=SLessThanEqual).contains(&op) || (ShiftRightLogical..=BitCount).contains(&op) => Some(false),
        _ => op.is_group_arithmetic().then_some(false),
    }
}

fn widen(b: &mut Builder<'_>, inst: Inst<'_>, is_absent: &dyn Fn(TypeId) -> bool) -> Value {
    let is_signed = sign_of(inst.op) == Some(true);
    let word = Scalar::U32.to_int(is_signed);
    let extend = |&operand: &Value| {
        let ty = b.type_of(operand);
        if !is_narrow_int(ty) {
            return operand;
        }
        let value = b.convert(operand, Scalar::U32.to_int(ty.is_signed()));
        let value = b.bitcast(value, word);
        if ty.is_signed() == is_signed { value } else { wrap(b, value, ty.bits()) }
    };
    let args: Args = inst.args.iter().map(extend).collect();
    let ty = if is_narrow_int(inst.ty) { inst.ty.with_scalar(word) } else { inst.ty };
    let mut result = match inst.op {
        Op::SConvert | Op::UConvert | Op::Bitcast if b.type_of(args[0]).bits() == ty.bits() => {
            b.bitcast(args[0], ty.scalar().unwrap_or(word))
        }
        op => b.emit(op, ty, &args),
    };
    if !is_narrow_int(inst.ty) {
        return result;
    }
    if inst.op == Op::BitReverse {
        result = formula!(b, (ShiftRightLogical result {32 - inst.ty.bits()}));
    }
    result = b.bitcast(result, Scalar::U32.to_int(inst.ty.is_signed()));
    if is_absent(inst.ty) {
        result = wrap(b, result, inst.ty.bits());
    }
    b.convert(result, inst.ty.scalar().unwrap_or(word))
}

/// Extends the low bits of a word, by the sign of its type.
fn wrap(b: &mut Builder<'_>, word: Value, bits: u32) -> Value {
    match b.type_of(word).is_signed() {
        true => formula!(b, (ShiftRightArithmetic (ShiftLeftLogical word {32 - bits}) {32 - bits})),
        false => formula!(b, (BitwiseAnd word {(1_u32 << bits) - 1})),
    }
}

fn round_to_half(b: &mut Builder<'_>, value: Value) -> Value {
    let (floats, lanes) = (b.convert(value, Scalar::F32), b.type_of(value).lanes());
    let round = |first: u32| {
        let pair = b.swizzle(floats, &[first, (first + 1).min(lanes - 1)]);
        let packed = b.emit(Op::PackHalf2x16, TypeId::U32, &[pair]);
        let pair = b.emit(Op::UnpackHalf2x16, TypeId::VEC2, &[packed]);
        b.truncate(pair, (lanes - first).min(2))
    };
    let pairs: Args = (0..lanes).step_by(2).map(round).collect();
    let rounded = b.vector(&pairs);
    b.convert(rounded, Scalar::F16)
}
