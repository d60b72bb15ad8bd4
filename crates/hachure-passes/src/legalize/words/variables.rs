//! Declares a variable as words, where a driver mishandles its type.

use super::{Address, access};
use crate::legalize::copies::split_where;
use crate::legalize::edit::{MAX_PARTS, emit_like, retire, rewrite_all, rewrite_ops};
use crate::legalize::query::{contains, globals_where, has_specializable_length, trace};
use hachure_ir::{Body, Builder, Const, Inst, Module, Op, Result, StorageClass, Type, TypeId, Value, op_set};

/// Whether [`keep_variables_as_words`] takes a type.
pub fn can_be_words(module: &Module, ty: TypeId) -> bool {
    (1..MAX_PARTS).contains(&packed_size(module, ty))
        && !contains(module, ty, &|leaf| !leaf.is_bool() && leaf.bits() < 32)
        && !has_specializable_length(module, ty)
}

/// Replaces each variable of some classes and types by an array of `uint`. No call may be given a pointer into one.
pub fn keep_variables_as_words(module: &mut Module, types: &[(StorageClass, TypeId)]) -> Result<()> {
    let chosen = |module: &Module, pointer: TypeId| module.types.as_pointer(pointer).filter(|it| types.contains(it));
    let is_initialized =
        |module: &Module, _: &Body, inst: Inst<'_>| !inst.args.is_empty() && chosen(module, inst.ty).is_some();
    rewrite_ops(module, &op_set!(Variable), &is_initialized, &mut |b, inst| {
        Ok(is_initialized(b.module, b.body(), inst).then(|| {
            let variable = emit_like(b, inst, &[]);
            b.store(variable, inst.args[0]);
            variable
        }))
    })?;
    split_where(module, &|module: &Module, body: &Body, pointer| {
        let pointee = module.types.as_pointer(module.type_of(body, pointer));
        chosen(module, module.type_of(body, body.root(pointer))).is_some()
            && pointee.is_some_and(|(_, ty)| !ty.is_numeric())
    })?;
    let olds = globals_where(module, |global| types.contains(&(global.class, global.ty)));
    let mut views = Vec::new();
    for &id in &olds {
        let mut view = module[id].clone();
        let (class, ty) = (view.class, packed_type(module, view.ty));
        view.init = view.init.map(|init| {
            let mut words = Vec::new();
            push_words(module, init, &mut words);
            module.consts.composite(ty, &words)
        });
        let view = module.push_global(view);
        module.retype_global(view, class, ty);
        views.push((Value::from(id), Value::from(view)));
    }
    rewrite_all(module, |b, inst| {
        if let Some((_, ty)) = chosen(b.module, inst.ty).filter(|_| inst.op == Op::Variable) {
            let (ty, name) = (packed_type(b.module, ty), b.old().name(inst.id));
            let (old, view) = (emit_like(b, inst, inst.args), b.variable(ty));
            b.name(view, name);
            views.push((old, view));
            return Ok(Some(old));
        }
        let pointer = inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store) || inst.op.is_atomic());
        let Some((root, indices)) = pointer.map(|&pointer| trace(b.body(), pointer)) else { return Ok(None) };
        let Some((_, ty)) = chosen(b.module, b.type_of(root)) else { return Ok(None) };
        // Functions number their variables alike, and the current one's come last.
        let Some(&(_, words)) = views.iter().rfind(|&&(old, _)| old == root) else { return Ok(None) };
        let address = locate_packed(b, words, ty, &indices);
        access(b, inst, address).map(Some)
    })?;
    retire(module, &olds)
}

/// The bytes of a type without any padding.
fn packed_size(module: &Module, ty: TypeId) -> u32 {
    module.count_leaves(ty, |leaf| leaf.columns() * leaf.lanes() * leaf.bits().max(32) / 8)
}

fn packed_type(module: &mut Module, ty: TypeId) -> TypeId {
    let len = module.consts.u32(packed_size(module, ty) / 4);
    module.types.intern(Type::Array { element: TypeId::U32, len: Some(len), stride: 0 })
}

fn push_words(module: &mut Module, constant: Value, words: &mut Vec<Value>) {
    if let Some(Const::Composite(_)) = module.consts.get(constant) {
        return module.consts.parts(constant).into_iter().for_each(|part| push_words(module, part, words));
    }
    let bits = module.consts.bits(constant).unwrap_or(0);
    for word in 0..packed_size(module, module.consts.type_of(constant)) / 4 {
        words.push(module.consts.u32(bits.unbounded_shr(word * 32) as u32));
    }
}

fn locate_packed(b: &mut Builder<'_>, words: Value, mut ty: TypeId, indices: &[Value]) -> Address {
    let mut address = Address { words, computed: None, known: 0, column_stride: 0, lane_stride: 0 };
    for &index in indices {
        let known = b.module.consts.as_u32(index);
        let part = b.module.types.part(ty, known.unwrap_or(0)).unwrap_or(ty);
        let size = packed_size(b.module, part);
        address = match (known, b.module.types.as_struct(ty)) {
            (Some(known), Some(it)) => {
                address.plus(it.members[..known as usize].iter().map(|it| packed_size(b.module, it.ty)).sum())
            }
            (Some(known), None) => address.plus(known.wrapping_mul(size)),
            (None, _) => address.indexed(b, index, size),
        };
        ty = part;
    }
    Address { column_stride: packed_size(b.module, ty) / ty.columns().max(1), ..address }
}
