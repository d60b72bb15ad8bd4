//! The functions whose names start with `subgroup`.

use super::functions::{ALL_MEMORY, BOOL, action, fence, memory_barrier, ordering};
use super::spirv_version::find_instruction;
use crate::builtin::Code::Custom;
use crate::builtin::Param::{self, *};
use crate::builtin::common::*;
use crate::builtin::{Builtin, Call, Passing};
use crate::feature::Feature::Subgroups;
use crate::feature::Stages;
use crate::lower::by_kind;
use crate::names::Table;
use crate::ty::Ty;
use hachure_ir::grammar::semantics::*;
use hachure_ir::view::Barrier;
use hachure_ir::{
    Args, Builder, BuiltIn, Capability, GroupOperation, Inst, Module, Op, Scalar, Scope, Span, TypeId, Value, lit,
};

const MASK: Param = vector(Scalar::U32, 4);
const KNOWN_UINT: Param = Passed(Passing::Constant, &UINT);

macro_rules! subgroup {
    ($family:expr, $result:expr, $params:expr, $op:ident $(, $mode:ident)?) => {
        subgroup!($family, $result, $params, [$op $op $op $op] $(, $mode)?)
    };
    ($family:expr, $result:expr, $params:expr, [$($op:ident)+] $(, $mode:ident)?) => {
        Builtin::new($family, $result, $params, Custom(|b, call| in_subgroup(b, [$(Op::$op),+], &[$(GroupOperation::$mode)?], call)))
            .needs(Subgroups)
            .impure()
    };
}

/// The table of subgroup functions, with a reduction, two scans and a clustered form for each operation after `;`.
macro_rules! with_scans {
    ([$($row:expr),* $(,)?]; $($name:literal $family:ident $ops:tt)*) => {
        Table::new(&[
            $($row,)*
            $(
                (concat!("subgroup", $name), subgroup!($family, Any, &[Any], $ops, Reduce)),
                (concat!("subgroupInclusive", $name), subgroup!($family, Any, &[Any], $ops, InclusiveScan)),
                (concat!("subgroupExclusive", $name), subgroup!($family, Any, &[Any], $ops, ExclusiveScan)),
                (concat!("subgroupClustered", $name), subgroup!($family, Any, &[Any, KNOWN_UINT], $ops, ClusteredReduce)),
            )*
        ])
    };
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = with_scans!([
    ("subgroupBarrier", action(&[], Custom(subgroup_barrier)).needs(Subgroups)),
    ("subgroupMemoryBarrier", fence!(Subgroup, ALL_MEMORY).needs(Subgroups)),
    ("subgroupMemoryBarrierBuffer", fence!(Subgroup, UNIFORM_MEMORY).needs(Subgroups)),
    ("subgroupMemoryBarrierImage", fence!(Subgroup, IMAGE_MEMORY).needs(Subgroups)),
    ("subgroupMemoryBarrierShared", fence!(Subgroup, WORKGROUP_MEMORY).needs(Subgroups).only(Stages::GROUPED)),
    ("subgroupElect", subgroup!(BOOLS, BOOL, &[], GroupNonUniformElect)),
    ("subgroupAll", subgroup!(BOOLS, BOOL, &[BOOL], GroupNonUniformAll)),
    ("subgroupAny", subgroup!(BOOLS, BOOL, &[BOOL], GroupNonUniformAny)),
    ("subgroupAllEqual", subgroup!(COMPONENTS, BOOL, &[Any], GroupNonUniformAllEqual)),
    ("subgroupBroadcast", Builtin::new(COMPONENTS, Any, &[Any, UINT], Custom(broadcast)).needs(Subgroups).impure()),
    ("subgroupBroadcastFirst", subgroup!(COMPONENTS, Any, &[Any], GroupNonUniformBroadcastFirst)),
    ("subgroupBallot", subgroup!(BOOLS, MASK, &[BOOL], GroupNonUniformBallot)),
    ("subgroupInverseBallot", subgroup!(BOOLS, BOOL, &[MASK], GroupNonUniformInverseBallot)),
    ("subgroupBallotBitExtract", subgroup!(BOOLS, BOOL, &[MASK, UINT], GroupNonUniformBallotBitExtract)),
    ("subgroupBallotBitCount", subgroup!(BOOLS, UINT, &[MASK], GroupNonUniformBallotBitCount, Reduce)),
    ("subgroupBallotInclusiveBitCount", subgroup!(BOOLS, UINT, &[MASK], GroupNonUniformBallotBitCount, InclusiveScan)),
    ("subgroupBallotExclusiveBitCount", subgroup!(BOOLS, UINT, &[MASK], GroupNonUniformBallotBitCount, ExclusiveScan)),
    ("subgroupBallotFindLSB", subgroup!(BOOLS, UINT, &[MASK], GroupNonUniformBallotFindLSB)),
    ("subgroupBallotFindMSB", subgroup!(BOOLS, UINT, &[MASK], GroupNonUniformBallotFindMSB)),
    ("subgroupShuffle", subgroup!(COMPONENTS, Any, &[Any, UINT], GroupNonUniformShuffle)),
    ("subgroupShuffleXor", subgroup!(COMPONENTS, Any, &[Any, UINT], GroupNonUniformShuffleXor)),
    ("subgroupShuffleUp", subgroup!(COMPONENTS, Any, &[Any, UINT], GroupNonUniformShuffleUp)),
    ("subgroupShuffleDown", subgroup!(COMPONENTS, Any, &[Any, UINT], GroupNonUniformShuffleDown)),
    ("subgroupRotate", subgroup!(COMPONENTS, Any, &[Any, UINT], GroupNonUniformRotateKHR)),
    ("subgroupClusteredRotate", subgroup!(COMPONENTS, Any, &[Any, UINT, KNOWN_UINT], GroupNonUniformRotateKHR)),
    ("subgroupQuadAll", Builtin::fixed(Ty::BOOL, &[BOOL], op(Op::GroupNonUniformQuadAllKHR)).needs(Subgroups).impure()),
    ("subgroupQuadAny", Builtin::fixed(Ty::BOOL, &[BOOL], op(Op::GroupNonUniformQuadAnyKHR)).needs(Subgroups).impure()),
    ("subgroupQuadBroadcast", Builtin::new(COMPONENTS, Any, &[Any, UINT], Custom(quad_broadcast)).needs(Subgroups).impure()),
    ("subgroupQuadSwapHorizontal", quad_swap(|b, call| swap(b, 0, call))),
    ("subgroupQuadSwapVertical", quad_swap(|b, call| swap(b, 1, call))),
    ("subgroupQuadSwapDiagonal", quad_swap(|b, call| swap(b, 2, call))),
];
    "Add" NUMBERS [GroupNonUniformFAdd GroupNonUniformIAdd GroupNonUniformIAdd Nop]
    "Mul" NUMBERS [GroupNonUniformFMul GroupNonUniformIMul GroupNonUniformIMul Nop]
    "Min" NUMBERS [GroupNonUniformFMin GroupNonUniformSMin GroupNonUniformUMin Nop]
    "Max" NUMBERS [GroupNonUniformFMax GroupNonUniformSMax GroupNonUniformUMax Nop]
    "And" DISCRETE [Nop GroupNonUniformBitwiseAnd GroupNonUniformBitwiseAnd GroupNonUniformLogicalAnd]
    "Or" DISCRETE [Nop GroupNonUniformBitwiseOr GroupNonUniformBitwiseOr GroupNonUniformLogicalOr]
    "Xor" DISCRETE [Nop GroupNonUniformBitwiseXor GroupNonUniformBitwiseXor GroupNonUniformLogicalXor]
);

const fn quad_swap(code: fn(&mut Builder<'_>, Call<'_>) -> Value) -> Builtin {
    Builtin::new(COMPONENTS, Any, &[Any], Custom(code)).needs(Subgroups).impure()
}

/// Before SPIR-V 1.5, and for glslang, only a shuffle takes a lane that is no constant.
fn broadcast(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let is_allowed = call.args[1].is_const() || b.module.version.0 >= 5;
    let op = if is_allowed { Op::GroupNonUniformBroadcast } else { Op::GroupNonUniformShuffle };
    in_subgroup(b, [op; 4], &[], call)
}

/// The same holds in a quad, where there is no shuffle: all four lanes are broadcast, and one is chosen.
fn quad_broadcast(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let from = |b: &mut Builder<'_>, lane| {
        in_subgroup(b, [Op::GroupNonUniformQuadBroadcast; 4], &[], Call { args: &[call.args[0], lane], ..call })
    };
    if call.args[1].is_const() || b.module.version.0 >= 5 {
        return from(b, call.args[1]);
    }
    let [first, others @ ..] = [0, 1, 2, 3].map(|lane| b.u32(lane));
    others.into_iter().fold(from(b, first), |chosen, lane| {
        let (is_it, value) = (b.compare(Op::IEqual, call.args[1], lane), from(b, lane));
        b.emit(Op::Select, call.result, &[is_it, value, chosen])
    })
}

fn swap(b: &mut Builder<'_>, direction: u32, call: Call<'_>) -> Value {
    let args = [call.args[0], b.u32(direction)];
    in_subgroup(b, [Op::GroupNonUniformQuadSwap; 4], &[], Call { args: &args, ..call })
}

/// `ops` are for floats, signed and unsigned integers, and booleans.
fn in_subgroup(
    b: &mut Builder<'_>,
    [numeric @ .., logical]: [Op; 4],
    mode: &[GroupOperation],
    call: Call<'_>,
) -> Value {
    let op = if call.result.is_bool() { logical } else { by_kind(call.result, numeric) };
    let head = [b.u32(Scope::Subgroup.0)].into_iter().chain(mode.iter().map(|mode| lit(mode.0)));
    b.emit(op, call.result, &head.chain(call.args.iter().copied()).collect::<Args>())
}

fn subgroup_barrier(b: &mut Builder<'_>, _: Call<'_>) -> Value {
    let (scope, semantics) = (b.u32(Scope::Subgroup.0), ordering(b, ALL_MEMORY));
    b.emit(Op::ControlBarrier, TypeId::VOID, &[scope, scope, semantics])
}

/// The place of a subgroup operation or variable, other than those of `GL_ARB_shader_ballot`.
pub fn first_use(module: &Module) -> Option<Span> {
    let is_operation = |inst: Inst<'_>| match inst.op {
        Op::ControlBarrier | Op::MemoryBarrier => {
            let Barrier { execution_scope, memory_scope, .. } = Barrier::unpack(inst.args);
            module.consts.as_u32(execution_scope.unwrap_or(memory_scope)) == Some(Scope::Subgroup.0)
        }
        Op::GroupNonUniformRotateKHR | Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => true,
        op => op.is_group_operation(),
    };
    let has_ballots = module.capabilities.contains(&Capability::SubgroupBallotKHR);
    let is_variable = |built_in| match built_in {
        BuiltIn::NumSubgroups | BuiltIn::SubgroupId => true,
        BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => !has_ballots,
        _ => false,
    };
    let variable = module.globals().find(|(_, global)| global.decorations.built_in().is_some_and(is_variable));
    find_instruction(module, &is_operation).or(variable.map(|(_, global)| global.span))
}
