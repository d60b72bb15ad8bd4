//! Finds the variables that only ever hold one constant, so that the writer can declare them `const`.
//!
//! A phone keeps a writable array for each invocation, and fills it each time. A constant one it keeps once.

use super::edit::{add_private, rewrite_dyn};
use hachure_ir::{Body, Decoration, Flags, FuncId, Inst, Module, Op, Result, StorageClass, TypeId, Value};
use rustc_hash::FxHashMap;

/// A global, or a function's variable.
type Root = (Option<FuncId>, Value);

fn root_of(function: FuncId, body: &Body, pointer: Value) -> Root {
    let root = body.root(pointer);
    (root.as_inst().map(|_| function), root)
}

fn is_table(module: &Module, ty: TypeId) -> bool {
    ty.is_matrix() || !ty.is_numeric() && module.is_storable(ty)
}

/// Turns each such array, struct or matrix into a private global that is `NonWritable` and has an initializer.
pub fn mark_tables(module: &mut Module) -> Result<()> {
    if !module.consts.values().any(|value| is_table(module, module.consts.type_of(value))) {
        return Ok(());
    }
    let tables = find(module);
    if tables.is_empty() {
        return Ok(());
    }
    let mut made = FxHashMap::default();
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let is_own = |body: &Body, inst: Inst<'_>| match inst.op {
            Op::Variable => tables.contains_key(&(Some(function), inst.value())),
            op => op == Op::Store && tables.contains_key(&root_of(function, body, inst.args[0])),
        };
        let body = &module[function].body;
        if !body.iter().any(|inst| is_own(body, inst)) {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            let old = b.old().get(inst.id);
            Ok(is_own(b.old(), old).then(|| {
                let Some(&value) = tables.get(&(Some(function), old.value())) else { return Value::NONE };
                let relaxed = inst.flags & Flags::RELAXED;
                let table = made.entry((value, relaxed)).or_insert_with(|| {
                    let ty = b.module.consts.type_of(value);
                    let id = add_private(b.module, "", ty, Some(value));
                    // glslang gives every such copy of a constant the same name.
                    let name = b.old().name(inst.id);
                    b.module[id].name = if &b.module[name] == "indexable" { Default::default() } else { name };
                    b.module[id].decorations.add(Decoration::NonWritable);
                    if !relaxed.is_empty() {
                        b.module[id].decorations.add(Decoration::RelaxedPrecision);
                    }
                    id
                });
                Value::from(*table)
            }))
        })?;
    }
    for (id, value) in tables.iter().filter_map(|(&(_, root), &value)| Some((root.as_global()?, value))) {
        module[id].init = Some(value);
        module[id].decorations.add(Decoration::NonWritable);
    }
    Ok(())
}

/// The variables that are given one constant and nothing else. A read before that is undefined, so it may see it too.
fn find(module: &Module) -> FxHashMap<Root, Value> {
    let privates = module.globals().filter(|(_, it)| it.class == StorageClass::Private && is_table(module, it.ty));
    // A variable holds `NONE` until it is given something.
    let mut held = FxHashMap::default();
    privates.for_each(|(id, it)| _ = held.insert((None, id.into()), it.init.unwrap_or(Value::NONE)));
    for (id, body) in module.functions().map(|(id, function)| (id, &function.body)) {
        if held.is_empty() && !body.has(Op::Variable) {
            continue;
        }
        for inst in body.iter().filter(|inst| !inst.op.is_jump()) {
            if inst.op == Op::Variable && module.types.as_pointer(inst.ty).is_some_and(|it| is_table(module, it.1)) {
                held.insert((Some(id), inst.value()), inst.args.first().copied().unwrap_or(Value::NONE));
            }
            if held.is_empty() || matches!(inst.op, Op::Load | Op::CopyObject) || inst.op.is_access_chain() {
                continue;
            }
            for &arg in inst.args.iter().filter(|&&arg| module.types.as_pointer(module.type_of(body, arg)).is_some()) {
                let root = root_of(id, body, arg);
                let stored = inst.args.get(1).filter(|value| inst.op == Op::Store && root.1 == arg && value.is_const());
                match (held.get_mut(&root), stored) {
                    (Some(known), Some(&value)) if *known == Value::NONE || *known == value => *known = value,
                    _ => _ = held.remove(&root),
                }
            }
        }
    }
    held.retain(|_, &mut value| value != Value::NONE && !module.consts.is_undef(value));
    held
}
