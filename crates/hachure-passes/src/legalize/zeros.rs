//! Fills arrays of a specializable length with a loop, since no constructor can spell their zero.

use super::edit::{add_private, at_start};
use hachure_ir::{Args, Builder, Const, Inst, Mode, Module, Op, Result, Rewriter, StorageClass, Type, TypeId, Value};
use rustc_hash::FxHashSet;

/// Replaces each constant that has such an array in it by a global, which is filled when the shader starts.
pub fn fill_open_arrays(module: &mut Module) -> Result<()> {
    if module.consts.specs().is_empty() {
        return Ok(());
    }
    let mut open = FxHashSet::default();
    for (ty, kind) in module.types.iter() {
        let is_open = match kind {
            Type::Array { element, len, .. } => {
                open.contains(&element) || len.is_some() && module.part_count(ty).is_none()
            }
            Type::Struct(id) => module.types[id].members.iter().any(|member| open.contains(&member.ty)),
            _ => false,
        };
        open.extend(is_open.then_some(ty));
    }
    if open.is_empty() {
        return Ok(());
    }
    let needs_filling = |module: &Module, value: Value| {
        let ty = module.consts.type_of(value);
        let is_counted = matches!(module.consts.get(value), Some(Const::Null | Const::Undef));
        open.contains(&ty) && (is_counted || module.part_count(ty).is_some())
    };
    let mut fills: Vec<(Value, Value)> = Vec::new();
    for id in super::query::globals_where(module, |it| it.class == StorageClass::Private) {
        if let Some(value) = module[id].init.filter(|&value| needs_filling(module, value)) {
            module[id].init = None;
            fills.push((id.into(), value));
        }
    }
    let own = fills.len();
    crate::for_functions(module, |module, function| {
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let mut args: Args = b.args(inst);
                let may_stay_undefined = inst.op.is_jump() || matches!(inst.op, Op::Loop | Op::Variable);
                for arg in args.iter_mut().filter(|arg| arg.is_const()) {
                    if !needs_filling(b.module, *arg) || may_stay_undefined && b.module.consts.is_undef(*arg) {
                        continue;
                    }
                    let known = fills[own..].iter().find(|fill| fill.1 == *arg).map(|fill| fill.0);
                    let global = known.unwrap_or_else(|| {
                        let ty = b.module.consts.type_of(*arg);
                        let global = add_private(b.module, "zeros", ty, None).into();
                        fills.push((global, *arg));
                        global
                    });
                    *arg = b.load(global);
                }
                match args[..] {
                    [value] if inst.op == Op::Variable && !value.is_const() => {
                        b.copy_as(Inst { args: &[], ..inst });
                        let variable = b.map(inst.value());
                        b.store(variable, value);
                    }
                    _ => b.copy_as(Inst { args: &args, ..inst }),
                }
            }
        });
    });
    at_start(module, |b| {
        let mut budget = super::edit::MAX_PARTS;
        fills.iter().try_for_each(|&(pointer, value)| fill(b, pointer, value, &open, &mut budget))
    })
}

fn fill(b: &mut Builder<'_>, pointer: Value, value: Value, open: &FxHashSet<TypeId>, budget: &mut u32) -> Result<()> {
    let ty = b.pointee(pointer);
    match (b.module.consts.get(value), b.module.types.get(ty)) {
        (Some(Const::Undef), _) => {}
        _ if !open.contains(&ty) => b.store(pointer, value),
        (Some(Const::Null), Type::Array { element, len: Some(len), .. }) => {
            let zero = b.module.consts.zero(element);
            super::edit::for_each_element(b, len, &mut |b, index| {
                let part = b.access(pointer, &[index]);
                fill(b, part, zero, open, budget)
            })?;
        }
        _ => {
            for index in 0..super::edit::spend(b, ty, budget)? {
                let (place, part) = (b.access_at(pointer, index), super::copies::part_of(b, value, index));
                fill(b, place, part, open, budget)?;
            }
        }
    }
    Ok(())
}
