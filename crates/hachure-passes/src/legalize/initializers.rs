//! Moves the initializers that text does not allow.

use super::edit::{SHARED_ORDERING, at_start, barrier, built_in_input, report};
use super::lowerings;
use super::query::{globals_where, is_per_vertex, stage};
use hachure_ir::{Builder, BuiltIn, ExecutionModel, GlobalId, Module, Op, Result, StorageClass, TypeId, Value};

/// Leaves the initializers of uniforms to the host.
pub fn report_uniform_initializers(module: &mut Module) {
    for id in globals_where(module, |global| global.init.is_some() && global.class == StorageClass::UniformConstant) {
        module.note(id).default = module[id].init.take();
        report(module, id, lowerings::UNIFORM_INITIALIZER);
    }
}

/// Stores those of outputs and shared variables when the shader starts.
pub fn move_initializers(module: &mut Module) -> Result<()> {
    let mut stores = Vec::new();
    let is_moved = |class| !matches!(class, StorageClass::Private | StorageClass::UniformConstant);
    for id in globals_where(module, |global| global.init.is_some() && is_moved(global.class)) {
        stores.extend(module[id].init.take().map(|value| (id, value)));
    }
    if stores.is_empty() {
        return Ok(());
    }
    let invocation = match stage(module) {
        ExecutionModel::TessellationControl => built_in_input(module, BuiltIn::InvocationId, TypeId::I32),
        ExecutionModel::GLCompute => built_in_input(module, BuiltIn::LocalInvocationIndex, TypeId::U32),
        _ => {
            return at_start(module, |b| {
                stores.iter().for_each(|&(id, value)| store_members(b, id.into(), value));
                Ok(())
            });
        }
    };
    at_start(module, |b| {
        store_together(b, &stores, invocation);
        Ok(())
    })
}

/// Each invocation sets its own vertex, and the first sets what they share.
fn store_together(b: &mut Builder<'_>, stores: &[(GlobalId, Value)], invocation: GlobalId) {
    let (index, model) = (b.load(invocation.into()), stage(b.module));
    let (own, shared): (Vec<_>, Vec<_>) =
        stores.iter().partition(|&&(id, _)| is_per_vertex(b.module, model, &b.module[id]));
    for (id, value) in own {
        let table = b.variable(b.module[id].ty);
        b.store(table, value);
        let (source, place) = (b.access(table, &[index]), b.access(id.into(), &[index]));
        let value = b.load(source);
        store_members(b, place, value);
    }
    let zero = b.number(b.type_of(index), 0.0);
    let is_first = b.compare(Op::IEqual, index, zero);
    b.begin_if(is_first);
    shared.into_iter().for_each(|(id, value)| store_members(b, id.into(), value));
    b.end();
    barrier(b, SHARED_ORDERING);
}

/// Leaves out the distances that a block of built-ins only declares: to write one would turn clipping on.
fn store_members(b: &mut Builder<'_>, place: Value, value: Value) {
    let members = b.module.types.as_struct(b.pointee(place)).map_or(&[][..], |block| &block.members);
    let is_stored = |which| match which {
        Some(BuiltIn::ClipDistance) => b.module.capabilities.contains(&hachure_ir::Capability::ClipDistance),
        Some(BuiltIn::CullDistance) => b.module.capabilities.contains(&hachure_ir::Capability::CullDistance),
        _ => true,
    };
    let stored: Vec<u32> =
        (0..).zip(members).filter(|(_, it)| is_stored(it.decorations.built_in())).map(|it| it.0).collect();
    if stored.len() == members.len() {
        return b.store(place, value);
    }
    for index in stored {
        let (member, part) = (b.access_at(place, index), super::copies::part_of(b, value, index));
        b.store(member, part);
    }
}
