//! FXC stores at a variable index only into a variable that is itself an array (X3500, or X3531 in a loop). So a struct
//! that takes such a store becomes an array of one.

use hachure_ir::{Args, Body, FuncId, Inst, Module, Op, Result, StorageClass, TypeId, Value};
use hachure_passes::legalize::edit::{emit_like, rewrite_dyn};
use hachure_passes::legalize::query::trace;
use std::collections::HashSet;

/// The struct that a pointer points to, if it is the invocation's own.
fn own_struct(module: &Module, pointer: TypeId) -> Option<TypeId> {
    let (class, ty) = module.types.as_pointer(pointer)?;
    let is_own = matches!(class, StorageClass::Function | StorageClass::Private);
    (is_own && module.types.as_struct(ty).is_some()).then_some(ty)
}

/// The variables and parameters of that kind, into which a function stores at a variable index.
fn indexed_structs<'a>(module: &'a Module, body: &'a Body) -> impl Iterator<Item = Value> + 'a {
    let root_if_indexed = |store: Inst<'_>| {
        let (root, indices) = trace(body, store.pointer());
        let is_indexed = !indices.iter().all(|index| index.is_const());
        (is_indexed && own_struct(module, module.type_of(body, root)).is_some()).then_some(root)
    };
    body.iter().filter(|inst| inst.op == Op::Store).filter_map(root_if_indexed)
}

pub fn wrap_indexed_structs(module: &mut Module) -> Result<()> {
    let bodies = || module.functions().map(|(_, function)| &function.body);
    if bodies().all(|body| indexed_structs(module, body).next().is_none()) {
        return Ok(());
    }
    // A parameter is a copy, and so a struct whatever it was copied from.
    if bodies().any(|body| indexed_structs(module, body).any(|root| body.is_param(root))) {
        hachure_passes::inline(module, |module, function| {
            module[function].body.params().any(|param| own_struct(module, param.ty).is_some())
        })?;
        hachure_passes::remove_unreachable_functions(module)?;
    }
    let roots = Vec::from_iter(
        (0..module.function_bound() as u32)
            .map(|function| HashSet::<Value>::from_iter(indexed_structs(module, &module[FuncId(function)].body))),
    );
    let mut globals = Vec::from_iter(roots.iter().flatten().filter_map(|root| root.as_global()));
    globals.sort_unstable();
    globals.dedup();
    for &id in &globals {
        let array = module.array(module[id].ty, 1);
        module[id].init = module[id].init.map(|init| module.consts.composite(array, &[init]));
        module.retype_global(id, StorageClass::Private, array);
    }
    let is_wrapped = |value: Value| value.as_global().is_some_and(|id| globals.binary_search(&id).is_ok());
    for (function, roots) in (0..).map(FuncId).zip(&roots) {
        if roots.is_empty() && !module[function].body.has_operand(is_wrapped) {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            if inst.op == Op::Variable && roots.contains(&Value::from(inst.id)) {
                let array = own_struct(b.module, inst.ty).map(|ty| b.module.array(ty, 1)).expect("a struct");
                let (variable, name) = (b.variable(array), b.old().name(inst.id));
                b.name(variable, name);
                let element = b.access_at(variable, 0);
                inst.args.iter().for_each(|&init| b.store(element, init));
                return Ok(Some(element));
            }
            Ok(inst.args.iter().any(|&operand| is_wrapped(operand)).then(|| {
                let args = inst.args.iter().map(|&it| if is_wrapped(it) { b.access_at(it, 0) } else { it });
                let args: Args = args.collect();
                emit_like(b, inst, &args)
            }))
        })?;
    }
    Ok(())
}
