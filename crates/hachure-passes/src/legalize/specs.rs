//! Leaves only plain specialization constants in code, and fixes those that a target cannot leave open.

use super::edit::{at_start, rewrite_dyn};
use super::query::globals_where;
use hachure_ir::{
    Args, Builder, Const, Decoration, Inst, Mode, Module, Op, Result, Rewriter, Span, StorageClass, Type, TypeId,
    Value, bail,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The constants that some others are made of, with those themselves.
pub fn ingredients(module: &Module, roots: impl Iterator<Item = Value>) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(roots), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if module.consts.is_spec(value) && found.insert(value) {
            pending
                .extend(extracted(module, value).map_or_else(|| module.consts.parts(value), |part| [part][..].into()));
        }
    }
    found
}

/// The part that a constant picks from a composite of specialization constants, such as the workgroup's size.
fn extracted(module: &Module, value: Value) -> Option<Value> {
    let Const::SpecOp(Op::CompositeExtract, &[whole, index]) = module.consts.get(value)? else { return None };
    let Const::SpecComposite(parts) = module.consts.get(whole)? else { return None };
    parts.get(index.as_literal()? as usize).copied()
}

/// The lengths of the array types that `test` accepts.
pub fn lengths<'a>(module: &'a Module, test: &'a dyn Fn(TypeId) -> bool) -> impl Iterator<Item = Value> + 'a {
    module
        .types
        .iter()
        .filter_map(move |(id, ty)| if let Type::Array { len, .. } = ty { len.filter(|_| test(id)) } else { None })
}

/// Fixes, at their defaults, the specialization constants that some others are made of.
pub fn freeze(module: &mut Module, roots: Vec<Value>) -> Result<()> {
    let mut values = Vec::new();
    for value in ingredients(module, roots.into_iter()) {
        if let Some(Const::Spec(bits)) = module.consts.get(value) {
            values.push((value, module.consts.scalar(module.consts.type_of(value), bits)));
        }
    }
    crate::specialize(module, &values)
}

/// Computes in code each constant that is made of specialization constants, or that has a scalar which `is_unfit` picks.
///
/// The operations in them are then lowered like any other.
pub fn compute_in_code(module: &mut Module, is_unfit: &dyn Fn(TypeId, u64) -> bool) -> Result<()> {
    let is_odd = |module: &Module, value: Value| {
        module.consts.bits(value).is_some_and(|bits| is_unfit(module.consts.type_of(value), bits))
    };
    if !module.consts.values().any(|value| module.consts.is_spec(value) || is_odd(module, value)) {
        return Ok(());
    }
    let mut picked = vec![false; module.consts.bound()];
    for (at, value) in module.consts.values().enumerate() {
        picked[at] = match module.consts.get(value) {
            Some(Const::SpecOp(..) | Const::SpecComposite(_)) => true,
            Some(Const::Composite(parts)) => parts.iter().any(|&part| is_picked(&picked, part) || is_odd(module, part)),
            Some(Const::Foreign(op, _)) => bail!(Span::NONE, "the target cannot express {op}"),
            _ => is_odd(module, value),
        };
    }
    compute_picked(module, &picked)
}

/// Computes in code each constant that has over `limit` parts, or holds one that has.
pub fn compute_long_constants(module: &mut Module, limit: usize) -> Result<()> {
    let mut picked = vec![false; module.consts.bound()];
    for (at, value) in module.consts.values().enumerate() {
        let parts = module.consts.parts(value);
        picked[at] = parts.len() > limit || parts.iter().any(|&part| is_picked(&picked, part));
    }
    compute_picked(module, &picked)
}

fn is_picked(picked: &[bool], value: Value) -> bool {
    value.const_index().is_some_and(|at| picked.get(at) == Some(&true))
}

fn compute_picked(module: &mut Module, picked: &[bool]) -> Result<()> {
    if !picked.contains(&true) {
        return Ok(());
    }
    // A variable's initializer cannot hold what a declaration cannot.
    let is_late = |module: &Module, value: Value| is_picked(picked, value) || module.consts.is_spec(value);
    let late = globals_where(module, |it| {
        it.class == StorageClass::Private && it.init.is_some_and(|init| is_late(module, init))
    });
    if !late.is_empty() {
        at_start(module, |b| {
            for &id in &late {
                b.module[id].decorations.remove(Decoration::NonWritable);
                b.module[id].init.take().into_iter().for_each(|value| b.store(id.into(), value));
            }
            Ok(())
        })?;
    }
    let is_computed = |module: &Module, value| is_picked(picked, value) && module.consts.bits(value).is_none();
    for function in (0..module.function_bound() as u32).map(hachure_ir::FuncId) {
        if !module[function].body.has_operand(|operand| is_computed(module, operand)) {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            Ok((inst.op == Op::Variable && inst.args.iter().any(|&init| is_computed(b.module, init))).then(|| {
                let variable = b.emit_with(inst.flags, Op::Variable, inst.ty, &[]);
                b.store(variable, inst.args[0]);
                variable
            }))
        })?;
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            old.params().for_each(|param| b.copy(param));
            let known = compute_all(b, old.operands(), &is_computed);
            for inst in old.iter().skip(old.params().len()) {
                let args: Args =
                    inst.args.iter().map(|arg| known.get(arg).copied().unwrap_or_else(|| b.map(*arg))).collect();
                b.copy_as(Inst { args: &args, ..inst });
            }
        });
    }
    Ok(())
}

/// Emits the picked constants among some operands, each after its parts.
fn compute_all(
    b: &mut Builder<'_>,
    operands: &[Value],
    is_picked: &dyn Fn(&Module, Value) -> bool,
) -> FxHashMap<Value, Value> {
    let (mut pending, mut known) = (operands.to_vec(), FxHashMap::default());
    let mut order = Vec::new();
    while let Some(value) = pending.pop() {
        if is_picked(b.module, value) && known.insert(value, value).is_none() {
            pending.extend(b.module.consts.parts(value));
            order.push(value);
        }
    }
    hachure_ir::sort_by_key(&mut order, |&each| each);
    for value in order {
        if let Some(part) = extracted(b.module, value) {
            known.insert(value, *known.get(&part).unwrap_or(&part));
            continue;
        }
        let args: Args = b.module.consts.parts(value).iter().map(|part| *known.get(part).unwrap_or(part)).collect();
        let op = if let Some(Const::SpecOp(op, _)) = b.module.consts.get(value) { op } else { Op::CompositeConstruct };
        let computed = b.emit(op, b.module.consts.type_of(value), &args);
        b.name(computed, b.module.consts.spec_info(value).map(|info| info.name).unwrap_or_default());
        known.insert(value, computed);
    }
    known
}
