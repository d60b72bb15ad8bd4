//! WGSL evaluates constant expressions when it compiles, and a fault in one is an error even in code that never runs.

use hachure_ir::arith::{Num, to_f64};
use hachure_ir::{
    Args, Const, Effect, FuncId, Inst, Module, Op, Result, StorageClass, Type, TypeId, Value, joined, op_set,
};
use hachure_passes::legalize::edit::{emit_like, rewrite_dyn, rewrite_ops};
use hachure_passes::legalize::specs::{compute_long_constants, freeze, ingredients, lengths};
use hachure_text::swizzled;

/// Whether a scalar is an infinity or a NaN, which no constant expression may give.
pub fn is_unspellable(ty: TypeId, bits: u64) -> bool {
    ty.scalar().is_some_and(|scalar| scalar.is_float() && !to_f64(scalar, bits).is_finite())
}

/// Fixes the specialization constants that no `override` can stand for.
///
/// One is a scalar of 32 bits, and sizes nothing but the workgroup and the outermost array of a shared variable.
pub fn freeze_lengths(module: &mut Module) -> Result<()> {
    if module.consts.specs().is_empty() {
        return Ok(());
    }
    let is_elsewhere = |ty: TypeId| {
        let is_part = |(_, outer)| match outer {
            Type::Array { element, .. } => element == ty,
            Type::Struct(id) => module.types[id].members.iter().any(|member| member.ty == ty),
            Type::Pointer { class, pointee, .. } => pointee == ty && class != StorageClass::Workgroup,
            _ => false,
        };
        let is_value = || module.functions().any(|(_, it)| it.body.iter().any(|inst| inst.ty == ty));
        module.types.iter().any(is_part)
            || is_value()
            || module.consts.values().any(|it| module.consts.type_of(it) == ty)
    };
    let is_open = |ty| module.part_count(ty).is_none();
    let mut fixed = Vec::from_iter(lengths(module, &|ty| is_open(ty) && is_elsewhere(ty)));
    let sizes = module.entry_points[0].workgroup_size.into_iter().flatten();
    for root in lengths(module, &is_open).chain(sizes) {
        let is_plain = |value: &Value| match module.consts.get(*value) {
            Some(Const::SpecOp(Op::SMod | Op::SRem | Op::VectorShuffle | Op::CompositeInsert, _)) => false,
            _ => module.consts.type_of(*value).is_scalar() && matches!(module.consts.type_of(*value).bits(), 1 | 32),
        };
        fixed.extend((!ingredients(module, [root].into_iter()).iter().all(is_plain)).then_some(root));
    }
    freeze(module, fixed)
}

/// The most elements that an array's constructor may have.
const MAX_ELEMENTS: usize = 2047;

/// Builds each longer array in a variable, one element at a time.
pub fn fill_long_arrays(module: &mut Module) -> Result<()> {
    if !module.types.iter().any(|(ty, _)| module.part_count(ty).is_some_and(|count| count as usize > MAX_ELEMENTS)) {
        return Ok(());
    }
    compute_long_constants(module, MAX_ELEMENTS)?;
    rewrite_ops(module, &op_set!(CompositeConstruct), &|_, _, inst| inst.args.len() > MAX_ELEMENTS, &mut |b, inst| {
        Ok((inst.args.len() > MAX_ELEMENTS).then(|| {
            let array = b.variable(inst.ty);
            for (index, &element) in (0..).zip(inst.args) {
                let place = b.access_at(array, index);
                b.store(place, element);
            }
            b.load(array)
        }))
    })
}

/// Brings a known lane into the range that WGSL demands of it. What such an operation gives is undefined anyway.
pub fn wrap_lanes(module: &mut Module) -> Result<()> {
    let ops = &op_set!(
        GroupNonUniformQuadBroadcast
            | GroupNonUniformBroadcast
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleXor
            | GroupNonUniformShuffleUp
            | GroupNonUniformShuffleDown
    );
    rewrite_ops(module, ops, &|_, _, _| true, &mut |b, inst| {
        let count = if inst.op == Op::GroupNonUniformQuadBroadcast { 4 } else { 128 };
        let known = inst.args.last().and_then(|&lane| b.module.consts.as_u32(lane)).map(|lane| lane % count);
        Ok(known.map(|lane| {
            let args = joined(&inst.args[..inst.args.len() - 1], &[b.u32(lane)]);
            emit_like(b, inst, &args)
        }))
    })
}

/// Whether an operation on constants can give nothing that WGSL would refuse.
fn is_harmless(inst: Inst<'_>) -> bool {
    use Op::*;
    match inst.op {
        // A swizzle is not among these, because naga 31 miscounts the lanes of one of a constant splat.
        CompositeConstruct | CompositeExtract | Select | FNegate | Transpose => true,
        BitwiseAnd | BitwiseOr | BitwiseXor | Not | Any | All => true,
        Bitcast => inst.ty.is_int(),
        _ => inst.ty.is_bool(),
    }
}

/// The operand that must be a run-time value for an instruction to be valid, if any must.
fn fault(module: &Module, inst: Inst<'_>, is_constant: &dyn Fn(Value) -> bool) -> Option<usize> {
    use Op::*;
    let lanes = |index: usize| Num::of_const(&module.consts, inst.args[index]).map(|it| it.lanes);
    let count = module.consts.type_of(*inst.args.last()?).lanes() as usize;
    let (scalar, last) = (inst.ty.scalar()?, inst.args.len() - 1);
    let all =
        |test: &dyn Fn(u64) -> bool| lanes(last).is_some_and(|lanes| lanes[..count].iter().all(|&lane| test(lane)));
    let ordered = |low: usize, test: &dyn Fn(u64, u64) -> bool| {
        let both = lanes(low).zip(lanes(low + 1));
        !is_constant(inst.args[low])
            || both.is_some_and(|(low, high)| (0..inst.ty.lanes() as usize).all(|lane| test(low[lane], high[lane])))
    };
    let (operand, is_valid) = match inst.op {
        _ if !is_harmless(inst) && inst.args.iter().all(|&operand| is_constant(operand)) => {
            (inst.args.iter().rposition(|operand| operand.is_typed())?, false)
        }
        UDiv | SDiv | UMod | SRem => (1, all(&|divisor| divisor != 0)),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => (1, all(&|count| count < 32)),
        Ldexp => (1, all(&|exponent| (exponent as i32) < 16)),
        FClamp => (2, ordered(1, &|low, high| to_f64(scalar, low) <= to_f64(scalar, high))),
        SClamp => (2, ordered(1, &|low, high| low as i32 <= high as i32)),
        UClamp => (2, ordered(1, &|low, high| low <= high)),
        SmoothStep => (1, ordered(0, &|low, high| to_f64(scalar, low) < to_f64(scalar, high))),
        BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
            let end = lanes(last - 1).zip(lanes(last)).map(|(offset, count)| offset[0].saturating_add(count[0]));
            (last, !is_constant(inst.args[last - 1]) || end.is_some_and(|end| end <= 32))
        }
        _ => return None,
    };
    (!is_valid && is_constant(inst.args[operand])).then_some(operand)
}

/// Puts a `let` around each constant with which an expression could fail. That makes it a value like any other.
pub fn hide_constants(module: &mut Module) -> Result<()> {
    let (mut constant, mut faults) = (Vec::new(), Vec::new());
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        constant.clear();
        constant.resize(body.len(), false);
        faults.clear();
        for inst in body.iter().filter(|inst| inst.op.effect() <= Effect::Guarded) {
            let is_constant =
                |value: Value| value.as_inst().map_or(value.as_global().is_none(), |id| constant[id.index()]);
            let computes = inst.op != Op::CopyObject && !inst.op.is_access_chain();
            let has_constant = computes && inst.args.iter().any(|&operand| operand.is_typed() && is_constant(operand));
            let fault = match inst.op {
                _ if !has_constant => None,
                Op::VectorShuffle if let Some(vector) = swizzled(module, body, inst.args) => {
                    is_constant(inst.args[vector]).then_some(vector)
                }
                _ => fault(module, inst, &is_constant),
            };
            faults.extend(fault.map(|operand| (inst.id, operand)));
            let is_own = has_constant && fault.is_none() && inst.args.iter().all(|&operand| is_constant(operand));
            constant[inst.id.index()] = is_own;
        }
        if faults.is_empty() {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            let Ok(at) = faults.binary_search_by_key(&inst.id, |fault| fault.0) else { return Ok(None) };
            let constant = inst.args[faults[at].1];
            let hidden = b.unary(Op::CopyObject, constant);
            let args: Args =
                inst.args.iter().map(|&operand| if operand == constant { hidden } else { operand }).collect();
            Ok(Some(emit_like(b, inst, &args)))
        })?;
    }
    Ok(())
}
