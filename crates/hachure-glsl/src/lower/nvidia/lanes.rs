//! Avoids the lanes, columns and parts of outputs that NVIDIA's OpenGL compiler gets wrong when a variable picks them.

use super::{pointer_type, steps};
use crate::lower::varyings::{has_vertices, own_type};
use hachure_ir::view::{Extract, Insert, Store};
use hachure_ir::{Args, Body, Builder, Flags, Global, Inst, Module, Op, Result, StorageClass, TypeId, Value};
use hachure_passes::legalize::edit::{access_through, rewrite_where};
use hachure_passes::legalize::indexing::{branch_on, choose};
use hachure_passes::legalize::query::trace;
use std::ops::Range;

/// No driver has as many locations for all of a stage's outputs.
const MAX_LOCATIONS: u32 = 128;

/// Keeps in a variable what is read of a buffer by a variable column, or by a variable lane of a storage buffer.
///
/// The driver can lose a conversion around such a column, and miss that a store to the vector changes such a lane.
pub fn load_whole_vectors(module: &mut Module) -> Result<()> {
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        let is_variable =
            |step: Inst<'_>| step.op.is_access_chain() && step.args.last().is_some_and(|it| !it.is_const());
        let root = || body.root(inst.args[0]).as_global().map(|id| &module[id]).filter(|it| it.class.is_buffer());
        (inst.op == Op::Load && inst.ty.bits() >= 32 && body.def(inst.args[0]).is_some_and(is_variable))
            && root().is_some_and(|root| {
                let whole = steps(module, body, inst.args[0]).last().map_or(TypeId::VOID, |it| it.0);
                whole.is_matrix() || whole.is_vector() && module.is_storage_buffer(root)
            })
    };
    rewrite_where(module, test, |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let (root, mut path) = trace(b.body(), inst.args[0]);
            let lane = if inst.ty.is_scalar() { path.pop() } else { None };
            b.flags = inst.flags & Flags::RELAXED;
            let place = b.access(root, &path);
            let vector = b.load(place);
            let vector = b.unary(Op::CopyObject, vector);
            lane.map_or(vector, |lane| b.emit(Op::VectorExtractDynamic, inst.ty, &[vector, lane]))
        }))
    })
}

/// Makes an index constant wherever the driver mistakes a variable one.
///
/// It loses the upper half of a 64-bit lane, a conversion inside a splat and the sign of an atomic minimum. It can
/// repeat an atomic for another lane, and it misplaces a store to an output.
pub fn avoid_variable_lanes(module: &mut Module) -> Result<()> {
    let test = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        Op::VectorExtractDynamic => inst.ty.bits() == 64 || splatted(module, body, inst).is_some(),
        Op::VectorInsertDynamic => inst.ty.bits() == 64,
        op => {
            (matches!(op, Op::Load | Op::Store) || op.is_atomic())
                && mistaken_step(module, body, inst, inst.args[0]).is_some()
        }
    };
    rewrite_where(module, test, |b, inst| {
        if !test(b.module, b.body(), inst) {
            return Ok(None);
        }
        Ok(Some(match inst.op {
            Op::VectorExtractDynamic => {
                let Extract { whole, indices } = Extract::unpack(inst.args);
                splatted(b.module, b.body(), inst).unwrap_or_else(|| {
                    let first = b.extract(whole, 0);
                    (1..b.type_of(whole).lanes()).fold(first, |other, lane| {
                        let own = b.extract(whole, lane);
                        choose(b, indices[0], lane, own, other)
                    })
                })
            }
            Op::VectorInsertDynamic => {
                let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
                let lanes = Args::from_iter((0..inst.ty.lanes()).map(|lane| {
                    let old = b.extract(whole, lane);
                    choose(b, indices[0], lane, part, old)
                }));
                b.construct(inst.ty, &lanes)
            }
            _ => branch(b, inst, inst.args[0])?,
        }))
    })
}

/// The scalar that fills the vector from which an instruction takes a lane.
fn splatted(module: &Module, body: &Body, inst: Inst<'_>) -> Option<Value> {
    let vector = body.def(Extract::unpack(inst.args).whole).filter(|it| it.op == Op::CompositeConstruct)?;
    let &first = vector.args.first()?;
    (module.type_of(body, first) == inst.ty && vector.args.iter().all(|&part| part == first)).then_some(first)
}

/// The first index of an access that must become a constant: its position, and how many values it has.
fn mistaken_step(module: &Module, body: &Body, inst: Inst<'_>, pointer: Value) -> Option<(usize, u32)> {
    let (class, ty) = body.def(pointer).and_then(|_| pointer_type(module, body, pointer))?;
    let output = body.root(pointer).as_global().filter(|_| inst.op == Op::Store && class == StorageClass::Output);
    if output.is_none() && !inst.op.is_atomic() && ty.bits() != 64 {
        return None;
    }
    let path = Some(steps(module, body, pointer)).filter(|path| path.iter().any(|(_, index)| !index.is_const()))?;
    let outer =
        output.map_or(0..0, |id| mistaken_in_output(module, body, &module[id], &path, Store::unpack(inst.args).value));
    path.into_iter().enumerate().find_map(|(position, (whole, index))| {
        let is_mistaken = !index.is_const() && (whole.is_vector() || outer.contains(&position));
        Some((position, module.part_count(whole).filter(|_| is_mistaken)?))
    })
}

/// The steps to a part of an output at which a variable index misplaces the store of a value.
fn mistaken_in_output(
    module: &Module,
    body: &Body,
    output: &Global,
    path: &[(TypeId, Value)],
    value: Value,
) -> Range<usize> {
    if module.locations(own_type(module, output)) > MAX_LOCATIONS {
        return 0..0;
    }
    // The writer assigns to a swizzle where it can.
    let is_partial = |it: Inst<'_>| matches!(it.op, Op::VectorShuffle | Op::CompositeInsert | Op::VectorInsertDynamic);
    let ty = module.type_of(body, value);
    let fills_one_location = (ty.is_scalar() || ty.is_vector()) && !body.def(value).is_some_and(is_partial);
    // The index of a vertex cannot change.
    has_vertices(module, output).into()..path.len().saturating_sub(fills_one_location.into())
}

fn branch(b: &mut Builder<'_>, inst: Inst<'_>, pointer: Value) -> Result<Value> {
    let Some((position, count)) = mistaken_step(b.module, b.body(), inst, pointer) else {
        return Ok(access_through(b, inst, pointer));
    };
    let (root, mut path) = trace(b.body(), pointer);
    branch_on(b, path[position], count, |b, constant| {
        path[position] = constant;
        let pointer = b.access(root, &path);
        branch(b, inst, pointer)
    })
}
