//! Keeps to the accesses of row-major matrices that every driver gets right.
//!
//! NVIDIA's OpenGL compiler (driver 580) stores a column in the wrong place, refuses to store through a variable
//! column, and takes the matrix for its transpose inside `?:`, `*=` and copies of arrays. It also lets the order leak
//! from a block into every other use of the same struct. Loading one matrix or a part of it, and storing one number
//! to a constant column and row, are right.

use super::Choices;
use hachure_ir::{
    Args, Body, Builder, Decoration, ExecutionModel, Flags, Inst, Member, Module, Op, Result, Struct, Type, TypeId,
    Value,
};
use hachure_passes::legalize::copies::split_where;
use hachure_passes::legalize::edit::{rewrite_all, rewrite_where};
use hachure_passes::legalize::indexing::branch_on;
use hachure_passes::legalize::query::{globals_where, interface_block, stage, trace, with_innermost};
use rustc_hash::FxHashMap;

/// Loads row-major matrices one at a time into variables, stores them number by number, and gives their structs
/// types of their own.
pub fn simplify_row_major(module: &mut Module, choices: &Choices<'_>) -> Result<()> {
    let is_row_major = |member: &Member| member.decorations.has(Decoration::RowMajor);
    if !module.types.structs_mut().iter().any(|definition| definition.members.iter().any(is_row_major)) {
        return Ok(());
    }
    let mut holders = FxHashMap::default();
    for ty in (TypeId::VOID.0 + 1..module.types.bound() as u32).map(TypeId) {
        let holds = |member: &Member| {
            let element = module.types.innermost(member.ty);
            element.is_matrix() && is_row_major(member) || holders.contains_key(&element)
        };
        if module.types.as_struct(ty).is_some_and(|definition| definition.members.iter().any(holds)) {
            holders.insert(ty, TypeId::VOID);
        }
    }
    split_where(module, &|module, body, pointer| {
        let Some((_, pointee)) = module.types.as_pointer(module.type_of(body, pointer)) else { return false };
        let element = module.types.innermost(pointee);
        let is_array = element != pointee && module.part_count(pointee).is_some();
        holders.contains_key(&element) && is_in_buffer(module, body, pointer)
            || is_array && element.is_matrix() && matrix_depth(module, body, pointer).is_some()
    })?;
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        let is_access = inst.op == Op::Store || inst.op == Op::Load && inst.ty.is_matrix();
        is_access && matrix_depth(module, body, inst.args[0]).is_some()
    };
    rewrite_where(module, test, |b, inst| {
        if !test(b.module, b.body(), inst) {
            return Ok(None);
        }
        if inst.op == Op::Store {
            return store(b, inst.args[0], inst.args[1]).map(|()| Some(Value::NONE));
        }
        let matrix = hachure_passes::legalize::edit::emit_like(b, inst, inst.args);
        Ok(Some(b.emit_with(inst.flags & Flags::RELAXED, Op::CopyObject, inst.ty, &[matrix])))
    })?;
    // An OpenGL application may ask for a member by name, and its stages must agree on them.
    let may_wrap = choices.links_by_number || stage(module) == ExecutionModel::GLCompute;
    separate_structs(module, Copier { holders, may_wrap, wrappers: Vec::new() })
}

fn is_in_buffer(module: &Module, body: &Body, pointer: Value) -> bool {
    module.types.as_pointer(module.type_of(body, pointer)).is_some_and(|(class, _)| class.is_buffer())
}

/// For a pointer into a row-major member, how many of its indices lead to the matrix or to an array of them.
fn matrix_depth(module: &Module, body: &Body, pointer: Value) -> Option<usize> {
    let root = body.root(pointer).as_global().filter(|_| is_in_buffer(module, body, pointer))?;
    let (mut ty, mut is_row_major, mut depth) = (module[root].ty, false, 0);
    for index in trace(body, pointer).1 {
        let index = module.consts.as_u32(index).unwrap_or(0);
        match module.types.get(ty) {
            Type::Numeric => break,
            Type::Struct(id) => {
                is_row_major = module.types[id].members.get(index as usize)?.decorations.has(Decoration::RowMajor);
            }
            _ => {}
        }
        (ty, depth) = (module.types.part(ty, index)?, depth + 1);
    }
    (is_row_major && module.types.innermost(ty).is_matrix()).then_some(depth)
}

fn store(b: &mut Builder<'_>, pointer: Value, value: Value) -> Result<()> {
    let ((root, mut indices), ty) = (trace(b.body(), pointer), b.type_of(value));
    let depth = matrix_depth(b.module, b.body(), pointer).unwrap_or(indices.len());
    if let Some(place) = (depth..indices.len()).find(|&place| b.module.consts.bits(indices[place]).is_none()) {
        let (whole, index) = (b.access(root, &indices[..place]), indices[place]);
        let count = b.module.part_count(b.pointee(whole)).unwrap_or(1);
        let store_to = |b: &mut Builder<'_>, known| {
            indices[place] = known;
            let pointer = b.access(root, &indices);
            store(b, pointer, value).map(|()| Value::NONE)
        };
        return branch_on(b, index, count, store_to).map(drop);
    }
    let Some(count) = b.module.part_count(ty) else {
        b.store(pointer, value);
        return Ok(());
    };
    for index in 0..count {
        let (place, part) = (b.access_at(pointer, index), hachure_passes::legalize::copies::part_of(b, value, index));
        store(b, place, part)?;
    }
    Ok(())
}

/// Makes the types that buffers use in place of the structs that hold row-major matrices.
struct Copier {
    /// Those structs, each with its copy, or `VOID` until that is made.
    holders: FxHashMap<TypeId, TypeId>,
    /// Whether the members' names may change.
    may_wrap: bool,
    wrappers: Vec<TypeId>,
}

fn separate_structs(module: &mut Module, mut copier: Copier) -> Result<()> {
    let mut retyped = Vec::new();
    for id in globals_where(module, |it| it.class.is_buffer()) {
        let Some(block) = interface_block(module, &module[id]) else { continue };
        let mut definition = module.types[block].clone();
        if definition.members.iter().any(|member| copier.holders.contains_key(&module.types.innermost(member.ty))) {
            definition.members.iter_mut().for_each(|it| it.ty = copier.stored_type(module, it.ty));
            let block = module.types.add_struct(definition);
            let ty = with_innermost(module, module[id].ty, block);
            module.retype_global(id, module[id].class, ty);
            retyped.push(id);
        }
    }
    if retyped.is_empty() {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        let (root, old) = trace(b.old(), inst.value());
        let Some(id) = root.as_global().filter(|id| retyped.contains(id)) else { return Ok(None) };
        let (mut ty, mut indices) = (b.module[id].ty, Args::new());
        for index in old {
            indices.push(b.map(index));
            ty = b.module.types.part(ty, b.module.consts.as_u32(index).unwrap_or(0)).unwrap_or(ty);
            if copier.wrappers.contains(&ty) {
                indices.push(b.i32(0));
                ty = b.module.types.part(ty, 0).unwrap_or(ty);
            }
        }
        b.flags = inst.flags & Flags::NON_UNIFORM;
        Ok(Some(b.access(root, &indices)))
    })
}

impl Copier {
    fn stored_type(&mut self, module: &mut Module, ty: TypeId) -> TypeId {
        let element = module.types.innermost(ty);
        let copy = match (self.holders.get(&element), module.types.as_struct(element).cloned()) {
            (Some(&copy), _) if copy != TypeId::VOID => copy,
            (Some(_), Some(mut definition)) => {
                for member in &mut definition.members {
                    member.ty = self.stored_type(module, member.ty);
                    self.wrap(module, member);
                }
                definition.name = module.strings.add(&format!("{}_row_major", &module[definition.name]));
                let copy = module.types.add_struct(definition);
                self.holders.insert(element, copy);
                copy
            }
            _ => return ty,
        };
        with_innermost(module, ty, copy)
    }

    /// Puts each element of an array of oblong matrices in a struct. The order would leak into every struct that has
    /// an array of the same type.
    fn wrap(&mut self, module: &mut Module, member: &mut Member) {
        let matrix = module.types.innermost(member.ty);
        let is_oblong = matrix.is_matrix() && matrix.columns() != matrix.lanes();
        let is_array = matrix != member.ty && module.part_count(member.ty).is_some();
        if !(self.may_wrap && is_oblong && is_array && member.decorations.has(Decoration::RowMajor)) {
            return;
        }
        let mut inner = Member { name: module.strings.add("matrix"), ty: matrix, ..member.clone() };
        inner.decorations.set(Decoration::Offset, 0);
        let name = module.strings.add(&format!("{}_row_major", matrix.glsl_name()));
        let wrapper = module.types.add_struct(Struct { name, decorations: Default::default(), members: vec![inner] });
        member.decorations.retain(|kind| !matches!(kind, Decoration::RowMajor | Decoration::MatrixStride));
        member.ty = with_innermost(module, member.ty, wrapper);
        self.wrappers.push(wrapper);
    }
}
