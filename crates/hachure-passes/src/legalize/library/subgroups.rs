//! The subgroup operations that can be had from others.

use super::bits::fold_lanes;
use crate::formula;
use crate::legalize::edit::built_in_input;
use hachure_ir::view::Group;
use hachure_ir::{Args, Builder, BuiltIn, GroupOperation, Inst, Op, Scalar, Scope, TypeId, Value, joined, lit};

/// Whether every target computes an operation from others.
pub(in crate::legalize) fn is_derived(inst: Inst<'_>) -> bool {
    use Op::*;
    match inst.op {
        GroupNonUniformAllEqual | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => true,
        GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => true,
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformElect => false,
        op if op.is_group_operation() => inst.ty.is_bool() || is_partial(inst),
        op => op.as_group_operation().is_some(),
    }
}

/// Whether an operation combines only some lanes, and is no scan of a sum or a product, which every target has.
fn is_partial(inst: Inst<'_>) -> bool {
    use Op::*;
    let is_usual =
        matches!(inst.op, GroupNonUniformIAdd | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul);
    match Group::unpack(inst.op, inst.args).operation {
        Some(GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan) => !is_usual,
        operation => operation == Some(GroupOperation::ClusteredReduce),
    }
}

/// How a reduction combines two values, and the value that changes nothing.
pub(in crate::legalize) fn combination(b: &mut Builder<'_>, op: Op, ty: TypeId) -> (Op, Value) {
    use Op::*;
    let ones = ty.scalar().map_or(0, Scalar::mask);
    let (op, neutral) = match op {
        GroupNonUniformFAdd => return (FAdd, b.number(ty, 0.0)),
        GroupNonUniformFMul => return (FMul, b.number(ty, 1.0)),
        GroupNonUniformFMin => return (FMin, b.number(ty, f64::INFINITY)),
        GroupNonUniformFMax => return (FMax, b.number(ty, f64::NEG_INFINITY)),
        GroupNonUniformIAdd => (IAdd, 0),
        GroupNonUniformIMul => (IMul, 1),
        GroupNonUniformUMin => (UMin, ones),
        GroupNonUniformUMax => (UMax, 0),
        GroupNonUniformSMin => (SMin, ones >> 1),
        GroupNonUniformSMax => (SMax, (ones >> 1) + 1),
        GroupNonUniformBitwiseAnd => (BitwiseAnd, ones),
        GroupNonUniformBitwiseOr => (BitwiseOr, 0),
        _ => (BitwiseXor, 0),
    };
    (op, b.module.consts.splat(ty, neutral))
}

/// Asks each lane in turn. Exchanges between pairs would be quicker, but lose what passes through an inactive lane.
fn combine_lanes(b: &mut Builder<'_>, inst: Inst<'_>, value: Value, cluster: Option<Value>) -> Value {
    let (Group { scope, operation, .. }, (op, neutral)) =
        (Group::unpack(inst.op, inst.args), combination(b, inst.op, inst.ty));
    let (own, size) = (built_in(b, BuiltIn::SubgroupLocalInvocationId), built_in(b, BuiltIn::SubgroupSize));
    let yes = b.bool(true);
    let active = b.emit(Op::GroupNonUniformBallot, Scalar::U32.vector(4), &[scope, yes]);
    b.count_up(size, neutral, &mut |b, lane, so_far| {
        let theirs = b.emit(Op::GroupNonUniformShuffle, inst.ty, &[scope, value, lane]);
        let is_active = b.emit(Op::GroupNonUniformBallotBitExtract, TypeId::BOOL, &[scope, active, lane]);
        let belongs = match (operation, cluster) {
            (_, Some(cluster)) => formula!(b, (ULessThan (BitwiseXor lane own) cluster)),
            (Some(GroupOperation::InclusiveScan), _) => formula!(b, (ULessThanEqual lane own)),
            _ => formula!(b, (ULessThan lane own)),
        };
        let (counts, combined) = (b.binary(Op::LogicalAnd, is_active, belongs), b.binary(op, so_far, theirs));
        b.select(counts, combined, so_far)
    })
}

fn built_in(b: &mut Builder<'_>, which: BuiltIn) -> Value {
    let input = built_in_input(b.module, which, TypeId::U32);
    if b.module[input].name.is_none() {
        b.module[input].name = b.module.strings.add(&format!("gl_{which}"));
    }
    let value = b.load(input.into());
    b.convert(value, Scalar::U32)
}

/// The ballot that has the first `count` lanes.
pub(in crate::legalize) fn lanes_below(b: &mut Builder<'_>, count: Value) -> Value {
    let starts = [0, 32, 64, 96].map(|start| b.u32(start));
    let (counts, starts) = (b.splat(count, 4), b.vector(&starts));
    let own = formula!(b, (ISub (UMax counts starts) starts));
    formula!(b, (Select (ULessThan own 32) (ISub (ShiftLeftLogical 1 own) 1) {u32::MAX}))
}

pub(super) fn expand(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    if let Some(op) = inst.op.as_group_operation() {
        let scope = b.u32(Scope::Subgroup.0);
        return Some(b.emit(op, inst.ty, &joined(&[scope], inst.args)));
    }
    if !inst.op.is_group_operation() {
        return None;
    }
    let Group { scope, operation, value, rest } = Group::unpack(inst.op, inst.args);
    let (value, other) = (value?, rest.first().map(|&other| b.convert(other, Scalar::U32)));
    let result = match inst.op {
        Op::GroupNonUniformAllEqual => {
            let ty = b.type_of(value);
            let op =
                if ty.is_float() { Op::FOrdEqual } else { if ty.is_int() { Op::IEqual } else { Op::LogicalEqual } };
            let first = b.emit(Op::GroupNonUniformBroadcastFirst, ty, &[scope, value]);
            let is_same = b.compare(op, value, first);
            let is_same = formula!(b, (All is_same));
            b.emit(Op::GroupNonUniformAll, TypeId::BOOL, &[scope, is_same])
        }
        Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
            let lane = other.unwrap_or_else(|| built_in(b, BuiltIn::SubgroupLocalInvocationId));
            let (index, ballot) =
                (formula!(b, (BitwiseAnd (ShiftRightLogical lane 5) 3)), b.convert(value, Scalar::U32));
            let word = b.emit(Op::VectorExtractDynamic, TypeId::U32, &[ballot, index]);
            formula!(b, (BitwiseAnd (ShiftRightLogical word (BitwiseAnd lane 31)) 1))
        }
        Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
            search_ballot(b, inst.op, operation, value)
        }
        _ if inst.ty.is_bool() => through_integers(b, inst, value),
        _ if is_partial(inst) => combine_lanes(b, inst, value, other),
        _ if inst.ty.bits() == 64 && !inst.op.is_group_arithmetic() => in_halves(b, inst, value),
        Op::GroupNonUniformShuffleXor | Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown => {
            let op = match inst.op {
                Op::GroupNonUniformShuffleXor => Op::BitwiseXor,
                Op::GroupNonUniformShuffleUp => Op::ISub,
                _ => Op::IAdd,
            };
            let own = built_in(b, BuiltIn::SubgroupLocalInvocationId);
            let lane = b.binary(op, own, other?);
            b.emit(Op::GroupNonUniformShuffle, inst.ty, &[scope, value, lane])
        }
        // What is left is the inclusive scan of a sum or a product.
        _ => {
            let before = b.emit(inst.op, inst.ty, &[scope, lit(GroupOperation::ExclusiveScan.0), value]);
            let op = match inst.op {
                Op::GroupNonUniformIAdd => Op::IAdd,
                Op::GroupNonUniformFAdd => Op::FAdd,
                Op::GroupNonUniformIMul => Op::IMul,
                _ => Op::FMul,
            };
            b.binary(op, before, value)
        }
    };
    Some(b.convert(result, inst.ty.scalar()?))
}

fn search_ballot(b: &mut Builder<'_>, op: Op, operation: Option<GroupOperation>, ballot: Value) -> Value {
    let is_scan = operation.is_some_and(|it| it != GroupOperation::Reduce);
    let mut count = built_in(b, if is_scan { BuiltIn::SubgroupLocalInvocationId } else { BuiltIn::SubgroupSize });
    if operation == Some(GroupOperation::InclusiveScan) {
        count = formula!(b, (IAdd count 1));
    }
    let (mask, ballot) = (lanes_below(b, count), b.convert(ballot, Scalar::U32));
    let bits = formula!(b, (BitwiseAnd ballot mask));
    let starts = [0, 32, 64, 96].map(|start| b.u32(start));
    let starts = b.vector(&starts);
    // A word without bits gives -1, which stays so and loses either comparison.
    let (words, fold) = match op {
        Op::GroupNonUniformBallotBitCount => (formula!(b, (BitCount bits)), Op::IAdd),
        Op::GroupNonUniformBallotFindLSB => (formula!(b, (BitwiseOr (FindILsb bits) starts)), Op::UMin),
        _ => (formula!(b, (BitwiseOr (FindUMsb bits) starts)), Op::SMax),
    };
    fold_lanes(b, fold, words)
}

fn through_integers(b: &mut Builder<'_>, inst: Inst<'_>, value: Value) -> Value {
    let op = match inst.op {
        Op::GroupNonUniformLogicalAnd => Op::GroupNonUniformBitwiseAnd,
        Op::GroupNonUniformLogicalOr => Op::GroupNonUniformBitwiseOr,
        Op::GroupNonUniformLogicalXor => Op::GroupNonUniformBitwiseXor,
        op => op,
    };
    let words = b.convert(value, Scalar::U32);
    let args: Args = inst.args.iter().map(|&operand| if operand == value { words } else { operand }).collect();
    b.emit(op, b.type_of(words), &args)
}

/// Moves each lane of 64 bits as two words.
fn in_halves(b: &mut Builder<'_>, inst: Inst<'_>, value: Value) -> Value {
    let lane = |lane| {
        let (whole, ty) = (b.extract(value, lane), Scalar::U32.vector(2));
        let words = b.emit(Op::Bitcast, ty, &[whole]);
        let moved = b.emit(inst.op, ty, &joined(&[inst.args[0], words], &inst.args[2..]));
        b.emit(Op::Bitcast, inst.ty.with_lanes(1), &[moved])
    };
    let lanes: Args = (0..inst.ty.lanes()).map(lane).collect();
    b.vector(&lanes)
}
