//! In WGSL, to be atomic is a matter of a word's type, and every access to such a word is atomic.

use hachure_ir::{Decoration, Decorations, GlobalId, Module, OpSet, Result, Type, TypeId, ensure, sort_by_key};
use hachure_passes::legalize::query::{trace, with_innermost};
use hachure_passes::legalize::stored::{Stored, is_atomic, wrapper};

/// Gives the variables that have atomic operations types with atomics in them.
pub fn declare_atomics(module: &mut Module) -> Result<()> {
    if !module.has_any(&OpSet::ATOMICS) {
        return Ok(());
    }
    // Each variable, with the innermost struct and member on the way to an atomic's word.
    let mut found: Vec<(GlobalId, Option<(TypeId, u32)>)> = Vec::new();
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| inst.op.is_atomic()) {
            let (root, indices) = trace(body, inst.pointer());
            let Some(id) = root.as_global() else { continue };
            let (mut ty, mut member) = (module[id].ty, None);
            for index in indices.iter().map(|&index| module.consts.as_u32(index).unwrap_or(0)) {
                member = module.types.as_struct(ty).map(|_| (ty, index)).or(member);
                ty = module.types.part(ty, index).unwrap_or(ty);
            }
            // A buffer's floats will become words.
            let is_later = ty.is_float() && module[id].class.is_buffer();
            ensure!(
                ty.is_int() && ty.bits() == 32 || is_later,
                body.span(inst.id),
                "WGSL's atomics are integers of 32 bits"
            );
            if !is_later && !member.and_then(|(parent, _)| module.types.as_struct(parent)).is_some_and(is_atomic) {
                found.push((id, member));
            }
        }
    }
    sort_by_key(&mut found, |&each| each);
    found.dedup();
    let mut stored = Stored::default();
    for group in found.chunk_by(|one, other| one.0 == other.0) {
        let (id, members) = (group[0].0, Vec::from_iter(group.iter().filter_map(|each| each.1)));
        let ty = match members.is_empty() {
            true => make_atomic(module, &mut stored, module[id].ty),
            false => with_atomics(module, &mut stored, module[id].ty, &members, &mut Vec::new()),
        };
        stored.retype(module, id, ty);
    }
    stored.rewrite_accesses(module)
}

/// The type with an atomic for each integer. A vector becomes an array.
fn make_atomic(module: &mut Module, stored: &mut Stored, ty: TypeId) -> TypeId {
    let (numbers, at_start) = (module.types.innermost(ty), Decorations::default().with(Decoration::Offset, &[0]));
    let definition = wrapper(module, "atomic_word", numbers.with_lanes(1), at_start, (Decoration::Volatile, &[]));
    let mut element = stored.add(module, definition, true);
    if numbers.is_vector() {
        let len = Some(module.consts.u32(numbers.lanes()));
        element = module.types.intern(Type::Array { element, len, stride: 4 });
    }
    with_innermost(module, ty, element)
}

/// The type in which some members are atomic. `plain` lists the structs that are known to have none of them.
fn with_atomics(
    module: &mut Module,
    stored: &mut Stored,
    ty: TypeId,
    members: &[(TypeId, u32)],
    plain: &mut Vec<TypeId>,
) -> TypeId {
    let own = module.types.innermost(ty);
    let Some(mut definition) = module.types.as_struct(own).filter(|_| !plain.contains(&own)).cloned() else {
        return ty;
    };
    let mut is_changed = false;
    for (index, member) in (0..).zip(&mut definition.members) {
        let new = match members.contains(&(own, index)) {
            true => make_atomic(module, stored, member.ty),
            false => with_atomics(module, stored, member.ty, members, plain),
        };
        is_changed |= std::mem::replace(&mut member.ty, new) != new;
    }
    if !is_changed {
        plain.push(own);
        return ty;
    }
    let element = stored.add(module, definition, false);
    with_innermost(module, ty, element)
}
