//! Rewrites the accesses to variables that are stored as other types than the code uses.
//!
//! A stored type has the same parts as the old one, except that any part may be wrapped in a struct of one member, and
//! that a matrix may be an array of its columns. A matrix that is no longer `RowMajor` is stored as its transpose. A wrapper that is
//! `Volatile` is accessed only by atomics.

use super::copies::part_of;
use super::edit::{MAX_PARTS, access_through, redirect, spend};
use hachure_ir::layout::Major;
use hachure_ir::{
    Args, Builder, Decoration, Decorations, GlobalId, Member, Module, Op, Result, Scope, Struct, TypeId, Value, ensure,
};

/// The variables that have been retyped, and the structs that were made for them.
#[derive(Default)]
pub struct Stored {
    /// In order, each with its old type.
    globals: Vec<(GlobalId, TypeId)>,
    /// Each with whether it is a wrapper.
    structs: Vec<(TypeId, bool)>,
}

/// A struct around one value.
pub fn wrapper(
    module: &mut Module,
    name: &str,
    ty: TypeId,
    member: Decorations,
    (kind, operands): (Decoration, &[u32]),
) -> Struct {
    let members = vec![Member { name: module.strings.add("value"), ty, decorations: member }];
    let decorations = Decorations::default().with(Decoration::Block, &[]).with(kind, operands);
    Struct { name: module.strings.add(name), decorations, members }
}

/// A part of a variable, on the way down.
#[derive(Clone, Copy)]
struct Cursor {
    pointer: Value,
    /// The type that the code sees.
    ty: TypeId,
    is_by_rows: bool,
    is_packed: bool,
    is_atomic: bool,
    /// The column that was picked from a matrix which is stored by rows. The pointer is still that of the matrix.
    column: Option<Value>,
}

impl Stored {
    /// The type of a struct, which is made only once.
    pub fn add(&mut self, module: &mut Module, definition: Struct, is_wrapper: bool) -> TypeId {
        let is_same = |other: &Struct| {
            let pairs = other.members.iter().zip(&definition.members);
            (&module[other.name], &other.decorations, other.members.len())
                == (&module[definition.name], &definition.decorations, definition.members.len())
                && pairs
                    .into_iter()
                    .all(|(a, b)| (&module[a.name], a.ty, &a.decorations) == (&module[b.name], b.ty, &b.decorations))
        };
        let known = self
            .structs
            .iter()
            .find(|&&(ty, wraps)| wraps == is_wrapper && module.types.as_struct(ty).is_some_and(is_same));
        known.map(|&(ty, _)| ty).unwrap_or_else(|| {
            self.structs.push((module.types.add_struct(definition), is_wrapper));
            self.structs[self.structs.len() - 1].0
        })
    }

    /// Gives a variable its stored type. The variables must come in order.
    pub fn retype(&mut self, module: &mut Module, id: GlobalId, ty: TypeId) {
        let old = module[id].ty;
        self.globals.push((id, old));
        module.note(id).declared.get_or_insert(old);
        module.retype_global(id, module[id].class, ty);
    }

    /// Makes all code fit the stored types.
    pub fn rewrite_accesses(&self, module: &mut Module) -> Result<()> {
        let ids = Vec::from_iter(self.globals.iter().map(|&(id, _)| id));
        redirect(module, &ids, &mut |b, inst, id, indices| {
            let ty = self.globals[ids.partition_point(|&each| each < id)].1;
            let root =
                Cursor { pointer: id.into(), ty, is_by_rows: false, is_packed: false, is_atomic: false, column: None };
            let root = self.unwrap(b, root);
            let at = indices.iter().fold(root, |at, &index| self.step(b, at, index));
            match inst.op {
                Op::Load => self.load(b, at, &mut { MAX_PARTS }),
                Op::Store => self.store(b, at, inst.args[1], &mut { MAX_PARTS }).map(|()| Value::NONE),
                op => {
                    ensure!(op == Op::ArrayLength || is_plain(b, at), b.span, "the target cannot express {op} here");
                    Ok(access_through(b, inst, at.pointer))
                }
            }
        })
    }

    fn unwrap(&self, b: &mut Builder<'_>, mut at: Cursor) -> Cursor {
        while self.structs.binary_search(&(b.pointee(at.pointer), true)).is_ok() {
            let definition = b.module.types.as_struct(b.pointee(at.pointer));
            at.is_atomic = definition.is_some_and(is_atomic);
            at.is_packed = definition.is_some_and(|it| it.members[0].decorations.has(Decoration::CPacked));
            at.pointer = b.access_at(at.pointer, 0);
        }
        at
    }

    fn step(&self, b: &mut Builder<'_>, mut at: Cursor, index: Value) -> Cursor {
        let (whole, known) = (at.ty, b.module.consts.as_u32(index).unwrap_or(0));
        at.ty = b.module.types.part(whole, known).unwrap_or(whole);
        if whole.is_matrix() && at.is_by_rows {
            return Cursor { column: Some(index), ..at };
        }
        let member = |ty| b.module.types.as_struct(ty).map(|it| &it.members[known as usize].decorations);
        if let Some((old, new)) = member(whole).zip(member(b.pointee(at.pointer))) {
            (at.is_by_rows, at.is_packed) = (Major::of(old) != Major::of(new), new.has(Decoration::CPacked));
        }
        at.pointer = b.access(at.pointer, &[index]);
        at = self.unwrap(b, at);
        if let Some(column) = at.column.take() {
            at.pointer = b.access(at.pointer, &[column]);
        }
        at
    }

    fn load(&self, b: &mut Builder<'_>, at: Cursor, budget: &mut u32) -> Result<Value> {
        if at.is_atomic {
            let (scope, relaxed) = (b.u32(Scope::Device.0), b.u32(0));
            return Ok(b.emit(Op::AtomicLoad, at.ty, &[at.pointer, scope, relaxed]));
        }
        if is_plain(b, at) {
            return Ok(b.load(at.pointer));
        }
        if at.ty.is_matrix() && b.pointee(at.pointer).is_matrix() {
            let transposed = b.load(at.pointer);
            return Ok(b.emit(Op::Transpose, at.ty, &[transposed]));
        }
        let mut parts = Args::new();
        for index in 0..spend(b, at.ty, budget)? {
            let index = b.i32(index as i32);
            let part = self.step(b, at, index);
            parts.push(self.load(b, part, budget)?);
        }
        Ok(b.construct(at.ty, &parts))
    }

    fn store(&self, b: &mut Builder<'_>, at: Cursor, value: Value, budget: &mut u32) -> Result<()> {
        if at.is_atomic {
            let (scope, relaxed) = (b.u32(Scope::Device.0), b.u32(0));
            b.emit(Op::AtomicStore, TypeId::VOID, &[at.pointer, scope, relaxed, value]);
        } else if is_plain(b, at) {
            b.store(at.pointer, value);
        } else if at.ty.is_matrix() && b.pointee(at.pointer).is_matrix() {
            let transposed = b.emit(Op::Transpose, b.pointee(at.pointer), &[value]);
            b.store(at.pointer, transposed);
        } else {
            for number in 0..spend(b, at.ty, budget)? {
                let (index, part) = (b.i32(number as i32), part_of(b, value, number));
                let place = self.step(b, at, index);
                self.store(b, place, part, budget)?;
            }
        }
        Ok(())
    }
}

/// Whether a part is stored as the code sees it.
fn is_plain(b: &Builder<'_>, at: Cursor) -> bool {
    let is_transposed = at.is_by_rows && b.module.types.innermost(at.ty).is_matrix();
    b.pointee(at.pointer) == at.ty && at.column.is_none() && !is_transposed && (at.ty.is_numeric() || !at.is_packed)
}

/// Whether a struct stands for WGSL's `atomic<T>`, and so can hold nothing but its word.
pub fn is_atomic(definition: &Struct) -> bool {
    definition.decorations.has(Decoration::Volatile)
}
