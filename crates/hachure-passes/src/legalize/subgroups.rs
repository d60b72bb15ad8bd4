//! Does a compute shader's subgroup operations through shared memory. A subgroup is 32 invocations with consecutive indices.

use super::edit::{Helpers, SHARED_ORDERING, barrier, built_in_input, part_at, redirect, rewrite_ops};
use super::library::{self, combination, is_derived_subgroup_operation};
use super::lockstep::{Points, run_in_lockstep};
use super::query::globals_where;
use crate::formula;
use hachure_ir::view::Group;
use hachure_ir::{
    Args, Builder, BuiltIn, Decorations, FuncId, GlobalId, GroupOperation, Inst, Module, Op, Result, Scalar, Scope,
    Span, StorageClass, TypeId, Value, bail, ensure, op_set,
};

/// One word of a ballot holds a subgroup.
const SIZE: u32 = 32;
/// More than any driver's workgroup has.
const MAX_INVOCATIONS: u32 = 4096;

fn is_of_subgroup(which: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(which, B::SubgroupSize | B::NumSubgroups | B::SubgroupId | B::SubgroupLocalInvocationId)
        || (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&which)
}

fn has_subgroup_scope(module: &Module, inst: Inst<'_>) -> bool {
    module.consts.as_u32(inst.args[0]) == Some(Scope::Subgroup.0)
}

fn is_point(module: &Module, inst: Inst<'_>) -> bool {
    inst.op.is_group_operation() || inst.op == Op::ControlBarrier && has_subgroup_scope(module, inst)
}

/// Emulates them, if the shader has any, or reads a built-in of subgroups.
pub fn emulate_subgroups(module: &mut Module) -> Result<()> {
    use Op::*;
    library::expand_library(module, &|_, _, inst| match inst.op {
        GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => true,
        op => is_derived_subgroup_operation(inst) && (inst.ty.is_bool() || !op.is_group_arithmetic()),
    })?;
    rewrite_ops(
        module,
        &op_set!(op => matches!(op, MemoryBarrier)),
        &|module, _, inst| has_subgroup_scope(module, inst),
        &mut |b, inst| {
            let scope = b.u32(Scope::Workgroup.0);
            Ok((inst.op == MemoryBarrier && has_subgroup_scope(b.module, inst))
                .then(|| b.emit(inst.op, inst.ty, &[scope, inst.args[1]])))
        },
    )?;
    let has_points =
        |module: &Module, function: FuncId| module[function].body.iter().any(|inst| is_point(module, inst));
    let inputs = globals_where(module, |global| global.decorations.built_in().is_some_and(is_of_subgroup));
    if inputs.is_empty() && !module.functions().any(|(function, _)| has_points(module, function)) {
        return Ok(());
    }
    let (main, count) = (module.entry_points[0].function, invocations(module)?);
    redirect(module, &inputs, &mut |b, _, id, indices| {
        let (which, scalar) = (b.module[id].decorations.built_in(), b.module[id].ty.scalar());
        let value = built_in(b, which, count);
        let value = b.convert(value, scalar.unwrap_or(Scalar::U32));
        Ok(part_at(b, value, indices))
    })?;
    inputs.into_iter().for_each(|id| module.remove_global(id));
    // Each round moves the points up into the callers.
    while module.functions().any(|(function, _)| function != main && has_points(module, function)) {
        crate::inline(module, has_points)?;
        crate::remove_unreachable_functions(module)?;
    }
    if has_points(module, main) {
        let mut helpers = Helpers::default();
        run_in_lockstep(module, main, &mut helpers)?;
        let (name, ty) =
            (module.strings.add("subgroup_lanes"), module.array(TypeId::U32, count.next_multiple_of(SIZE)));
        let words = module.add_global(name, StorageClass::Workgroup, ty, Decorations::default());
        helpers.build(module, &|b, inst| exchange(b, inst, words, count));
        crate::debug_verify(module, "run_in_lockstep");
    }
    crate::optimize(module, crate::Goal::Text)
}

/// The size of a workgroup, unless it can be specialized.
pub(super) fn known_invocations(module: &Module) -> Option<u32> {
    let mut sides = module.entry_points[0].workgroup_size.into_iter().flatten();
    sides.try_fold(1_u32, |count, side| Some(count.saturating_mul(module.consts.as_u32(side)?)))
}

fn invocations(module: &Module) -> Result<u32> {
    let Some(count) = known_invocations(module) else {
        bail!(Span::NONE, "to emulate subgroups, the workgroup's size must be known; fix it with `--spec`");
    };
    ensure!(
        (1..=MAX_INVOCATIONS).contains(&count),
        Span::NONE,
        "emulated subgroups allow at most {MAX_INVOCATIONS} invocations"
    );
    Ok(count)
}

pub(super) fn own_index(b: &mut Builder<'_>) -> Value {
    let input = built_in_input(b.module, BuiltIn::LocalInvocationIndex, TypeId::U32);
    let index = b.load(input.into());
    b.convert(index, Scalar::U32)
}

fn own_lane(b: &mut Builder<'_>) -> Value {
    formula!(b, (BitwiseAnd {own_index(b)} {SIZE - 1}))
}

fn as_ballot(b: &mut Builder<'_>, mask: Value) -> Value {
    let zero = b.u32(0);
    b.vector(&[mask, zero, zero, zero])
}

fn built_in(b: &mut Builder<'_>, which: Option<BuiltIn>, count: u32) -> Value {
    let lane = own_lane(b);
    let own = formula!(b, (ShiftLeftLogical {b.u32(1)} lane));
    let below = formula!(b, (ISub own 1));
    let mask = match which {
        Some(BuiltIn::SubgroupSize) => return b.u32(SIZE),
        Some(BuiltIn::NumSubgroups) => return b.u32(count.div_ceil(SIZE)),
        Some(BuiltIn::SubgroupId) => return formula!(b, (UDiv {own_index(b)} {SIZE})),
        Some(BuiltIn::SubgroupEqMask) => own,
        Some(BuiltIn::SubgroupLtMask) => below,
        Some(BuiltIn::SubgroupLeMask) => formula!(b, (BitwiseOr below own)),
        Some(BuiltIn::SubgroupGeMask) => formula!(b, (Not below)),
        Some(BuiltIn::SubgroupGtMask) => formula!(b, (Not (BitwiseOr below own))),
        _ => return lane,
    };
    as_ballot(b, mask)
}

/// Each operation calls functions that all invocations enter together.
impl Points for Helpers {
    fn is_point(&self, module: &Module, inst: Inst<'_>) -> bool {
        is_point(module, inst)
    }

    fn any(&mut self, b: &mut Builder<'_>, condition: Value) -> Value {
        self.call(b, Op::GroupNonUniformAny, "workgroup_any", TypeId::BOOL, &[condition])
    }

    fn emit(&mut self, b: &mut Builder<'_>, inst: Inst<'_>, is_active: Value) -> Result<Value> {
        use Op::*;
        if inst.op == ControlBarrier {
            barrier(b, b.module.consts.as_u32(inst.args[2]).unwrap_or(0));
            return Ok(Value::NONE);
        }
        ensure!(has_subgroup_scope(b.module, inst), b.span, "only the operations of a subgroup can be emulated");
        let Group { operation, value, rest, .. } = Group::unpack(inst.op, inst.args);
        let (value, other) = (value.unwrap_or(is_active), rest.first().map(|&other| b.convert(other, Scalar::U32)));
        let mut ballot = |b: &mut Builder<'_>, condition| {
            self.call(b, GroupNonUniformBallot, "subgroup_ballot", TypeId::U32, &[condition])
        };
        let lane = own_lane(b);
        let second = match (inst.op, other) {
            (GroupNonUniformElect, _) => return Ok(formula!(b, (IEqual lane (FindILsb {ballot(b, is_active)})))),
            (GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformBallot, _) => {
                let counted = if inst.op == GroupNonUniformAll { b.unary(LogicalNot, value) } else { value };
                let condition = b.binary(LogicalAnd, is_active, counted);
                let mask = ballot(b, condition);
                return Ok(match inst.op {
                    GroupNonUniformAll => formula!(b, (IEqual mask 0)),
                    GroupNonUniformAny => formula!(b, (INotEqual mask 0)),
                    _ => {
                        let ballot = as_ballot(b, mask);
                        b.convert(ballot, inst.ty.scalar().unwrap_or(Scalar::U32))
                    }
                });
            }
            (GroupNonUniformBroadcastFirst, _) => formula!(b, (FindILsb {ballot(b, is_active)})),
            (GroupNonUniformBroadcast | GroupNonUniformShuffle, Some(source)) => source,
            (GroupNonUniformQuadBroadcast, Some(source)) => formula!(b, (IAdd (BitwiseAnd lane {!3_u32}) source)),
            (GroupNonUniformQuadSwap, Some(direction)) => formula!(b, (BitwiseXor lane (IAdd direction 1))),
            _ => formula!(b, (BitwiseAnd {ballot(b, is_active)} {lanes_combined(b, operation, other)?})),
        };
        ensure!(inst.ty.bits() == 32, b.span, "emulated subgroups take only types of 32 bits");
        let (op, name) = if inst.op.is_group_arithmetic() {
            (inst.op, "subgroup_combine")
        } else {
            (GroupNonUniformShuffle, "subgroup_shuffle")
        };
        let part = |index| {
            let part = b.extract(value, index);
            self.call(b, op, name, inst.ty.with_lanes(1), &[part, second])
        };
        let parts: Args = (0..inst.ty.lanes()).map(part).collect();
        Ok(b.vector(&parts))
    }
}

/// The lanes whose values make an invocation's result, if they are active.
fn lanes_combined(b: &mut Builder<'_>, operation: Option<GroupOperation>, cluster: Option<Value>) -> Result<Value> {
    let (lane, all) = (own_lane(b), b.u32(u32::MAX));
    Ok(match (operation, cluster.and_then(|size| b.module.consts.as_u32(size))) {
        (Some(GroupOperation::Reduce), _) | (Some(GroupOperation::ClusteredReduce), Some(SIZE..)) => all,
        (Some(GroupOperation::InclusiveScan), _) => formula!(b, (ShiftRightLogical all (BitwiseXor lane {SIZE - 1}))),
        (Some(GroupOperation::ExclusiveScan), _) => formula!(b, (Not (ShiftLeftLogical all lane))),
        (Some(GroupOperation::ClusteredReduce), Some(size @ 1..)) => {
            formula!(b, (ShiftLeftLogical {b.u32((1 << size) - 1)} (BitwiseAnd lane {!(size - 1)})))
        }
        _ => bail!(b.span, "this subgroup operation cannot be emulated"),
    })
}

/// The body of a function: each invocation stores its value, and reads those of the others between two barriers.
fn exchange(b: &mut Builder<'_>, inst: Inst<'_>, words: GlobalId, count: u32) -> Value {
    let (value, index, zero) = (inst.args[0], own_index(b), b.u32(0));
    let word = if b.type_of(value).is_bool() { b.convert(value, Scalar::U32) } else { b.bitcast(value, Scalar::U32) };
    let place = b.access(words.into(), &[index]);
    b.store(place, word);
    barrier(b, SHARED_ORDERING);
    let first = formula!(b, (BitwiseAnd index {!(SIZE - 1)}));
    let read = |b: &mut Builder<'_>, index: Value| {
        let place = b.access(words.into(), &[index]);
        let word = b.load(place);
        b.bitcast(word, inst.ty.scalar().filter(|&it| it != Scalar::Bool).unwrap_or(Scalar::U32))
    };
    let result = match inst.op {
        Op::GroupNonUniformShuffle => {
            let source = formula!(b, (IAdd first (BitwiseAnd {inst.args[1]} {SIZE - 1})));
            read(b, source)
        }
        Op::GroupNonUniformAny => {
            // The first word gathers all that are set.
            b.begin_if(value);
            let (place, one) = (b.access(words.into(), &[zero]), b.u32(1));
            b.store(place, one);
            b.end();
            barrier(b, SHARED_ORDERING);
            formula!(b, (INotEqual {read(b, zero)} 0))
        }
        op => {
            let is_ballot = op == Op::GroupNonUniformBallot;
            let (op, neutral) = if is_ballot { (Op::BitwiseOr, zero) } else { combination(b, op, inst.ty) };
            let lanes = formula!(b, (UMin (ISub {b.u32(count)} first) {SIZE}));
            b.count_up(lanes, neutral, &mut |b, lane, so_far| {
                let source = formula!(b, (IAdd first lane));
                let theirs = read(b, source);
                if is_ballot {
                    return formula!(b, (BitwiseOr so_far (ShiftLeftLogical theirs lane)));
                }
                let counts = formula!(b, (INotEqual (BitwiseAnd (ShiftRightLogical {inst.args[1]} lane) 1) 0));
                let combined = b.binary(op, so_far, theirs);
                b.select(counts, combined, so_far)
            })
        }
    };
    barrier(b, SHARED_ORDERING);
    result
}
