//! Writes matrices in the ways that NVIDIA's OpenGL compiler gets right.

use super::{has_storage_buffer, is_own, pointer_type, steps};
use hachure_ir::view::{Insert, Store};
use hachure_ir::{Args, Body, Builder, Flags, Inst, Module, Op, Result, TypeId, Value, joined, op_set};
use hachure_passes::legalize::copies::{part_of, split_stores};
use hachure_passes::legalize::edit::{emit_like, rewrite_ops};
use hachure_passes::legalize::indexing::choose;
use hachure_passes::legalize::query::{contains, trace};
use std::cell::Cell;

/// Stores the matrices in a buffer column by column, and lanes of a local matrix's variable column with the whole column.
///
/// The driver can lose the first kind of store after one to an element, and misplace the second.
pub fn store_columns(module: &mut Module, has_variable_index: bool) -> Result<()> {
    if has_storage_buffer(module) {
        split_stores(module, &holds_matrix_in_buffer)?;
    }
    if !has_variable_index {
        return Ok(());
    }
    rewrite_ops(module, &op_set!(Store), &changes_variable_column, &mut |b, inst| {
        if !changes_variable_column(b.module, b.body(), inst) {
            return Ok(None);
        }
        let Store { pointer, value, .. } = Store::unpack(inst.args);
        if b.type_of(value).is_vector() {
            // The writer keeps a copy in a variable, and so finds no swizzle to assign to.
            b.flags = b.body().def(value).map_or(Flags::empty(), |it| it.flags & Flags::RELAXED);
            let column = b.unary(Op::CopyObject, value);
            b.store(pointer, column);
        } else if let (root, indices) = trace(b.body(), pointer)
            && let [path @ .., lane] = &indices[..]
        {
            let place = b.access(root, path);
            let column = b.load(place);
            let changed = b.ternary(Op::VectorInsertDynamic, column, value, *lane);
            b.store(place, changed);
        }
        Ok(Some(Value::NONE))
    })
}

fn changes_variable_column(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    let Store { pointer, value, .. } = Store::unpack(inst.args);
    let Some((class, ty)) = pointer.as_inst().and_then(|_| pointer_type(module, body, pointer)) else { return false };
    let is_partial = || ty.is_scalar() || body.def(value).is_some_and(|it| it.op == Op::VectorShuffle);
    let is_in_variable_column = || {
        let path = steps(module, body, pointer);
        let column = path.iter().position(|(ty, _)| ty.is_matrix());
        column.is_some_and(|column| path[..=column].iter().any(|(_, index)| !index.is_const()))
    };
    is_own(class) && is_partial() && is_in_variable_column()
}

fn holds_matrix_in_buffer(module: &Module, body: &Body, pointer: Value) -> bool {
    pointer_type(module, body, pointer)
        .is_some_and(|(class, ty)| class.is_buffer() && contains(module, ty, &|ty| ty.is_matrix()))
}

/// Assigns a whole new matrix where a column of a local one changes, if the matrix may have a copy.
///
/// The driver goes on taking a matrix and its copy for the same after one of them has changed in part.
pub fn rebuild_matrices(module: &mut Module) -> Result<()> {
    let has_change = |body: &Body| {
        body.among(&op_set!(Store | CompositeInsert)).any(|inst| changed_matrix(module, body, inst).is_some())
    };
    if !module.functions().any(|(_, function)| has_change(&function.body)) {
        return Ok(());
    }
    let copied = copied_shapes(module);
    let find = |module: &Module, body: &Body, inst: Inst<'_>| {
        changed_matrix(module, body, inst).filter(|&(_, matrix)| {
            // The writer copies a value to change it, and the driver copies what is passed by reference.
            inst.op == Op::CompositeInsert || body.is_param(body.root(inst.args[0])) || copied & shape_bit(matrix) != 0
        })
    };
    let test = |module: &Module, body: &Body, inst: Inst<'_>| find(module, body, inst).is_some();
    rewrite_ops(module, &op_set!(Store | CompositeInsert), &test, &mut |b, inst| {
        let Some((depth, ty)) = find(b.module, b.body(), inst) else { return Ok(None) };
        if inst.op == Op::CompositeInsert {
            let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
            b.flags = inst.flags & Flags::RELAXED;
            let old =
                indices[..depth].iter().fold(whole, |value, index| part_of(b, value, index.as_literal().unwrap_or(0)));
            let new = rebuild(b, ty, &indices[depth..], part, &|b, column| part_of(b, old, column));
            return Ok(Some(if depth == 0 {
                new
            } else {
                emit_like(b, inst, &joined(&[new, whole], &indices[..depth]))
            }));
        }
        let Store { pointer, value, .. } = Store::unpack(inst.args);
        let (root, indices) = trace(b.body(), pointer);
        let place = b.access(root, &indices[..depth]);
        let new = rebuild(b, ty, &indices[depth..], value, &|b, column| {
            let column = b.access_at(place, column);
            b.load(column)
        });
        b.store(place, new);
        Ok(Some(Value::NONE))
    })
}

/// For a change to a column of an invocation's own matrix: how many indices lead to the matrix, and its type.
fn changed_matrix(module: &Module, body: &Body, inst: Inst<'_>) -> Option<(usize, TypeId)> {
    let (mut ty, indices) = if inst.op == Op::CompositeInsert {
        (inst.ty, Args::from_slice(Insert::unpack(inst.op, inst.args).indices))
    } else {
        let chain = body.def(Store::unpack(inst.args).pointer).filter(|it| it.op.is_access_chain())?;
        let (root, indices) = trace(body, chain.value());
        (pointer_type(module, body, root).filter(|&(class, _)| is_own(class))?.1, indices)
    };
    for (depth, &index) in indices.iter().enumerate() {
        if ty.is_matrix() {
            return Some((depth, ty));
        }
        ty = module.types.part(ty, known_index(module, index).unwrap_or(0))?;
    }
    None
}

fn known_index(module: &Module, index: Value) -> Option<u32> {
    index.as_literal().or_else(|| module.consts.as_u32(index))
}

/// A matrix of old columns, in which `part` has replaced the column, or the lane of it, that `indices` lead to.
fn rebuild(
    b: &mut Builder<'_>,
    ty: TypeId,
    indices: &[Value],
    part: Value,
    old_column: &dyn Fn(&mut Builder<'_>, u32) -> Value,
) -> Value {
    let (known, mut columns) = (known_index(b.module, indices[0]), Args::new());
    for index in 0..ty.columns() {
        let column = old_column(b, index);
        let changed = match *indices {
            _ if known.is_some_and(|known| known != index) => column,
            [_, lane] => match lane.as_literal() {
                Some(lane) => b.insert(column, lane, part),
                None => b.ternary(Op::VectorInsertDynamic, column, part, lane),
            },
            _ => part,
        };
        columns.push(if known.is_some() { changed } else { choose(b, indices[0], index, changed, column) });
    }
    b.construct(ty, &columns)
}

/// A bit for a matrix's shape, and none for other types.
fn shape_bit(ty: TypeId) -> u32 {
    u32::from(ty.is_matrix()) << (ty.columns() % 4 * 4 + ty.lanes() % 4)
}

/// The shapes of the matrices that come from some variable, and are then kept or put somewhere else.
fn copied_shapes(module: &Module) -> u32 {
    let shapes = Cell::new(0);
    let note = |ty| {
        shapes.set(shapes.get() | shape_bit(ty));
        false
    };
    for body in module.functions().map(|(_, function)| &function.body) {
        let mut last_effect = 0;
        for inst in body.iter() {
            for source in inst.args_without_label().iter().filter_map(|&arg| body.def(arg)) {
                if matches!(source.op, Op::Load | Op::CompositeExtract | Op::Param | Op::CopyObject)
                    && (source.id.0 < last_effect || !inst.ty.is_numeric())
                {
                    contains(module, source.ty, &note);
                }
            }
            if matches!(inst.op, Op::Store | Op::FunctionCall) || inst.op.is_label() {
                last_effect = inst.id.0;
            }
        }
    }
    shapes.get()
}
