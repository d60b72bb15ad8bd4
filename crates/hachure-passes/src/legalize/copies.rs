//! Takes apart the copies that text cannot make in one piece.
//!
//! A block is no value, an array with an element for each vertex has the stage's length and not the module's, and
//! two structs that differ in a name cannot be assigned to each other.

use super::edit::{MAX_PARTS, for_each_element, rewrite_ops, spend};
use super::query::{interface_block, is_built_in, is_per_vertex, stage, trace};
use super::twins::Twins;
use hachure_ir::{
    Args, Body, Builder, GlobalId, Inst, Module, Op, OpSet, Result, StorageClass, Type, TypeId, Value, op_set,
};

/// A longer array in a buffer is stored by a loop.
const MAX_UNROLLED: u32 = 8;

/// Replaces `CopyMemory`, `CopyLogical`, and loads and stores of what text cannot name, by copies of their parts.
pub fn split_copies(module: &mut Module) -> Result<()> {
    let mut twins = Twins::default();
    if module.has(Op::CopyLogical) {
        twins.find(module);
    }
    let test = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        Op::Load => !inst.ty.is_numeric() && is_unnameable(module, body, inst.args[0]),
        Op::Store => !module.type_of(body, inst.args[1]).is_numeric() && is_unnameable(module, body, inst.args[0]),
        _ => true,
    };
    rewrite_ops(module, &op_set!(Load | Store | CopyMemory | CopyLogical), &test, &mut |b, inst| {
        let budget = &mut { MAX_PARTS };
        Ok(Some(match inst.op {
            _ if !test(b.module, b.body(), inst) => return Ok(None),
            Op::Load => load(b, inst.args[0], &is_unnameable, budget)?,
            Op::CopyLogical => convert(b, inst.args[0], inst.ty, &twins, budget)?,
            _ => {
                let value =
                    if inst.op == Op::Store { inst.args[1] } else { load(b, inst.args[1], &is_unnameable, budget)? };
                store_parts(b, inst.args[0], value, &is_unnameable, budget)?;
                Value::NONE
            }
        }))
    })
}

/// Splits the loads and stores of some globals, which are sorted, down to scalars, vectors and matrices.
pub fn split_accesses(module: &mut Module, globals: &[GlobalId]) -> Result<()> {
    split_where(module, &aggregates_in(globals))
}

/// Accepts the pointers to arrays and structs in some globals, which are sorted.
pub fn aggregates_in(globals: &[GlobalId]) -> impl Fn(&Module, &Body, Value) -> bool {
    |module, body, pointer| {
        body.root(pointer).as_global().is_some_and(|id| globals.binary_search(&id).is_ok())
            && module.types.as_pointer(module.type_of(body, pointer)).is_some_and(|(_, pointee)| !pointee.is_numeric())
    }
}

/// Splits loads and stores for as long as `splits` accepts their pointers.
pub fn split_where(module: &mut Module, splits: &Splits<'_>) -> Result<()> {
    split_among(module, &op_set!(Load | Store), splits)
}

/// [`split_where`], for stores alone.
pub fn split_stores(module: &mut Module, splits: &Splits<'_>) -> Result<()> {
    split_among(module, &op_set!(Store), splits)
}

fn split_among(module: &mut Module, ops: &OpSet, splits: &Splits<'_>) -> Result<()> {
    let test = |module: &Module, body: &Body, inst: Inst<'_>| splits(module, body, inst.args[0]);
    rewrite_ops(module, ops, &test, &mut |b, inst| match inst.op {
        _ if !test(b.module, b.body(), inst) => Ok(None),
        Op::Load => load(b, inst.args[0], splits, &mut { MAX_PARTS }).map(Some),
        _ => store_parts(b, inst.args[0], inst.args[1], splits, &mut { MAX_PARTS }).map(|()| Some(Value::NONE)),
    })
}

fn is_unnameable(module: &Module, body: &Body, pointer: Value) -> bool {
    let Some(global) = body.root(pointer).as_global().map(|id| &module[id]) else { return false };
    let pointee = module.types.as_pointer(module.type_of(body, pointer)).map_or(TypeId::VOID, |(_, pointee)| pointee);
    let is_block = interface_block(module, global).is_some() || global.class == StorageClass::PushConstant;
    !pointee.is_numeric()
        && (is_built_in(module, global)
            || is_block && module.types.innermost(pointee) == module.types.innermost(global.ty)
            || is_per_vertex(module, stage(module), global) && trace(body, pointer).1.is_empty())
}

/// Says whether what a pointer points to must be copied part by part.
pub type Splits<'a> = dyn Fn(&Module, &Body, Value) -> bool + 'a;

fn load(b: &mut Builder<'_>, pointer: Value, splits: &Splits<'_>, budget: &mut u32) -> Result<Value> {
    if !splits(b.module, b.body(), pointer) {
        return Ok(b.load(pointer));
    }
    let (ty, mut parts) = (b.pointee(pointer), Args::new());
    for index in 0..spend(b, ty, budget)? {
        let part = b.access_at(pointer, index);
        parts.push(load(b, part, splits, budget)?);
    }
    Ok(b.construct(ty, &parts))
}

/// Stores a value part by part, for as long as `splits` accepts the pointer.
fn store_parts(b: &mut Builder<'_>, pointer: Value, value: Value, splits: &Splits<'_>, budget: &mut u32) -> Result<()> {
    if !splits(b.module, b.body(), pointer) {
        b.store(pointer, value);
        return Ok(());
    }
    if let Some((class, ty)) = b.module.types.as_pointer(b.type_of(pointer))
        && let Type::Array { len: Some(len), .. } = b.module.types.get(ty)
        && class.is_buffer()
        && pointer.as_inst().is_some()
        && b.module.part_count(ty).is_none_or(|count| count > MAX_UNROLLED)
    {
        let held = b.variable(ty);
        b.store(held, value);
        return for_each_element(b, len, &mut |b, index| {
            let (place, source) = (b.access(pointer, &[index]), b.access(held, &[index]));
            let part = b.load(source);
            store_parts(b, place, part, splits, budget)
        });
    }
    for index in 0..spend(b, b.pointee(pointer), budget)? {
        let (place, part) = (b.access_at(pointer, index), part_of(b, value, index));
        store_parts(b, place, part, splits, budget)?;
    }
    Ok(())
}

/// A part of a composite, straight from where it was put together if that is known.
pub fn part_of(b: &mut Builder<'_>, whole: Value, index: u32) -> Value {
    let ty = b.type_of(whole);
    match (b.module.consts.get(whole), b.def(whole), b.module.types.part(ty, index)) {
        (Some(hachure_ir::Const::Composite(parts)), ..) => parts[index as usize],
        (Some(hachure_ir::Const::Null), _, Some(part)) => b.module.consts.zero(part),
        (_, Some(Inst { op: Op::CompositeConstruct, args, .. }), _) if !ty.is_vector() => args[index as usize],
        _ => b.extract(whole, index),
    }
}

fn convert(b: &mut Builder<'_>, value: Value, to: TypeId, twins: &Twins, budget: &mut u32) -> Result<Value> {
    let from = b.type_of(value);
    if from == to {
        return Ok(value);
    }
    if twins.are_same(b.module, from, to) {
        return Ok(b.emit(Op::CopyLogical, to, &[value]));
    }
    let mut parts = Args::new();
    for index in 0..spend(b, to, budget)? {
        let (part, ty) = (part_of(b, value, index), b.module.types.part(to, index).unwrap_or(to));
        parts.push(convert(b, part, ty, twins, budget)?);
    }
    Ok(b.construct(to, &parts))
}
