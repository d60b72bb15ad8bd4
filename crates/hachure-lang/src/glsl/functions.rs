//! The built-in functions that only GLSL has, apart from those for textures.

use super::{bits, tiles};
use crate::builtin::Code::{self, ByKind, Custom};
use crate::builtin::Param::{self, *};
use crate::builtin::common::*;
use crate::builtin::{Builtin, Call, Passing};
use crate::feature::Feature::*;
use crate::feature::Stages;
use crate::lower::by_kind;
use crate::names::Table;
use crate::ty::Ty;
use hachure_ir::Scalar::{self, *};
use hachure_ir::grammar::semantics::*;
use hachure_ir::view::{Atomic, Comparison};
use hachure_ir::{Args, Builder, Op, Scope, TypeId, Value};

const fn one(scalar: Scalar) -> Ty {
    Ty::vector(scalar, 1)
}

pub const BOOL: Param = Fixed(Ty::BOOL);
const KNOWN: Param = Passed(Passing::Known, &INT);
const MEMORY: Param = Passed(Passing::Atomic, &COMPONENT);
const COUNTER: Param = Passed(Passing::Address, &Fixed(Ty::AtomicCounter));
const INPUT: Param = Passed(Passing::Input, &Any);
const ATOMS: &[Ty] = &[Ty::INT, Ty::UINT, one(I64), one(U64)];
const REALS: &[Ty] = &[Ty::FLOAT, one(F64), one(F16)];
const ANY_ATOMS: &[Ty] = &[Ty::INT, Ty::UINT, one(I64), one(U64), Ty::FLOAT, one(F64), one(F16)];
pub const ALL_MEMORY: u32 = UNIFORM_MEMORY | WORKGROUP_MEMORY | IMAGE_MEMORY | ATOMIC_COUNTER_MEMORY;

pub const fn action(params: &'static [Param], code: Code) -> Builtin {
    Builtin::fixed(Ty::Void, params, code).impure()
}

/// The same bits, in other lanes.
const fn repack(from: &'static [Param], to: Scalar, lanes: u32) -> Builtin {
    Builtin::fixed(Ty::vector(to, lanes), from, op(Op::Bitcast)).high()
}

const fn interpolation(params: &'static [Param], instruction: Op) -> Builtin {
    Builtin::new(SINGLES, Any, params, op(instruction)).needs(InterpolateAt).only(Stages::FRAGMENT).impure()
}

const fn vote(instruction: Op) -> Builtin {
    Builtin::fixed(Ty::BOOL, &[BOOL], op(instruction)).needs(Vote).impure()
}

macro_rules! fence {
    ($scope:ident, $memory:expr) => {
        action(&[], Custom(|b, _| memory_barrier(b, Scope::$scope, $memory)))
    };
}
pub(super) use fence;

macro_rules! counter {
    ($params:expr, $op:ident) => {
        Builtin::fixed(Ty::UINT, $params, Custom(|b, call| atomic(b, Op::$op, call)))
            .needs(AtomicCounterOps)
            .impure()
            .high()
    };
}

/// An atomic function with one operand. A `scoped` one also takes a scope and the two halves of its semantics.
macro_rules! update {
    ($family:expr, $($op:ident)+) => {
        update!(@ $family, &[MEMORY, COMPONENT], $($op)+)
    };
    (scoped $family:expr, $($op:ident)+) => {
        update!(@ $family, &[MEMORY, COMPONENT, KNOWN, KNOWN, KNOWN], $($op)+).needs(MemoryScopes)
    };
    (@ $family:expr, $params:expr, $op:ident) => {
        update!(@ $family, $params, $op $op $op)
    };
    (@ $family:expr, $params:expr, $($op:ident)+) => {
        Builtin::new($family, COMPONENT, $params, Custom(|b, call| scoped_atomic(b, [$(Op::$op),+], 1, call))).impure().high()
    };
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("dFdy", derivative(Op::DPdy)),
    ("dFdxFine", derivative(Op::DPdxFine).needs(DerivativeControl)),
    ("dFdyFine", derivative(Op::DPdyFine).needs(DerivativeControl)),
    ("fwidthFine", derivative(Op::FwidthFine).needs(DerivativeControl)),
    ("dFdxCoarse", derivative(Op::DPdxCoarse).needs(DerivativeControl)),
    ("dFdyCoarse", derivative(Op::DPdyCoarse).needs(DerivativeControl)),
    ("fwidthCoarse", derivative(Op::FwidthCoarse).needs(DerivativeControl)),
    ("interpolateAtCentroid", interpolation(&[INPUT], Op::InterpolateAtCentroid)),
    ("interpolateAtSample", interpolation(&[INPUT, INT], Op::InterpolateAtSample)),
    ("interpolateAtOffset", interpolation(&[INPUT, vector(F32, 2)], Op::InterpolateAtOffset)),
    ("helperInvocationEXT", Builtin::fixed(Ty::BOOL, &[], op(Op::IsHelperInvocationEXT)).needs(Demote).only(Stages::FRAGMENT).impure()),
    ("beginInvocationInterlockARB", action(&[], op(Op::BeginInvocationInterlockEXT)).needs(Interlock).only(Stages::FRAGMENT)),
    ("endInvocationInterlockARB", action(&[], op(Op::EndInvocationInterlockEXT)).needs(Interlock).only(Stages::FRAGMENT)),
    ("beginInvocationInterlockNV", action(&[], op(Op::BeginInvocationInterlockEXT)).needs(Interlock).only(Stages::FRAGMENT)),
    ("endInvocationInterlockNV", action(&[], op(Op::EndInvocationInterlockEXT)).needs(Interlock).only(Stages::FRAGMENT)),
    ("sparseTexelsResidentARB", Builtin::fixed(Ty::BOOL, &[INT], op(Op::ImageSparseTexelsResident)).needs(SparseTextures).impure()),
    ("truncate", Builtin::new(SINGLES, Any, &[Any], op(Op::Trunc)).needs(ModernMath)),
    // Since GLSL 4.40 noise is defined to be 0, which is what drivers always gave.
    ("noise1", noise(1)), ("noise2", noise(2)), ("noise3", noise(3)), ("noise4", noise(4)),
    // These are only hints.
    ("expectEXT", Builtin::new(DISCRETE, Any, &[Any, Any], Custom(|_, call| call.args[0])).needs(Expectations)),
    ("assumeEXT", Builtin::fixed(Ty::Void, &[BOOL], Custom(|_, _| Value::NONE)).needs(Expectations).impure()),
    ("dot", Builtin::new(&[one(BF16)], COMPONENT, &[Vector, Vector], op(Op::Dot)).needs(BFloat16)),
    ("colorAttachmentReadEXT", tiles::colour(F32, &[Fixed(tiles::attachment(F32))])),
    ("colorAttachmentReadEXT", tiles::colour(I32, &[Fixed(tiles::attachment(I32))])),
    ("colorAttachmentReadEXT", tiles::colour(U32, &[Fixed(tiles::attachment(U32))])),
    ("colorAttachmentReadEXT", tiles::colour(F32, &[Fixed(tiles::attachment(F32)), INT])),
    ("colorAttachmentReadEXT", tiles::colour(I32, &[Fixed(tiles::attachment(I32)), INT])),
    ("colorAttachmentReadEXT", tiles::colour(U32, &[Fixed(tiles::attachment(U32)), INT])),
    ("depthAttachmentReadEXT", tiles::read(Ty::FLOAT, &[], Op::DepthAttachmentReadEXT).high()),
    ("depthAttachmentReadEXT", tiles::read(Ty::FLOAT, &[INT], Op::DepthAttachmentReadEXT).high()),
    ("stencilAttachmentReadEXT", tiles::read(Ty::UINT, &[], Op::StencilAttachmentReadEXT)),
    ("stencilAttachmentReadEXT", tiles::read(Ty::UINT, &[INT], Op::StencilAttachmentReadEXT)),
    ("min3", trinary(|b, call| fold_all(b, MIN, call.args))),
    ("max3", trinary(|b, call| fold_all(b, MAX, call.args))),
    ("mid3", trinary(median)),

    ("bitCount", bits::NARROW_COUNT), ("bitCount", bits::WIDE_COUNT),
    ("findLSB", bits::WIDE_LOWEST), ("findMSB", bits::WIDE_HIGHEST),
    ("bitfieldExtract", Builtin::new(WORDS, Any, &[Any, INT, INT], ByKind([Op::BitFieldSExtract, Op::BitFieldSExtract, Op::BitFieldUExtract])).needs(BitFields).high()),
    ("bitfieldInsert", Builtin::new(WORDS, Any, &[Any, Any, INT, INT], op(Op::BitFieldInsert)).needs(BitFields).high()),
    ("bitfieldReverse", Builtin::new(WORDS, Any, &[Any], op(Op::BitReverse)).needs(BitFields).high()),
    ("uaddCarry", Builtin::new(&[Ty::UINT], Any, &[Any, Any, OUT], Custom(|b, call| split(b, Op::IAddCarry, call))).needs(BitFields).high()),
    ("usubBorrow", Builtin::new(&[Ty::UINT], Any, &[Any, Any, OUT], Custom(|b, call| split(b, Op::ISubBorrow, call))).needs(BitFields).high()),
    ("umulExtended", Builtin::new(&[Ty::UINT], Fixed(Ty::Void), &[Any, Any, OUT, OUT], Custom(multiply_wide)).needs(BitFields)),
    ("imulExtended", Builtin::new(&[Ty::INT], Fixed(Ty::Void), &[Any, Any, OUT, OUT], Custom(multiply_wide)).needs(BitFields)),

    ("packDouble2x32", Builtin::fixed(one(F64), &[vector(U32, 2)], op(Op::PackDouble2x32)).needs(Double)),
    ("unpackDouble2x32", Builtin::fixed(Ty::vector(U32, 2), &[vector(F64, 1)], op(Op::UnpackDouble2x32)).needs(Double).high()),
    ("doubleBitsToInt64", bit_cast(&[one(F64)], I64).needs(Int64)),
    ("doubleBitsToUint64", bit_cast(&[one(F64)], U64).needs(Int64)),
    ("int64BitsToDouble", bit_cast(&[one(I64)], F64).needs(Int64)),
    ("uint64BitsToDouble", bit_cast(&[one(U64)], F64).needs(Int64)),
    ("float16BitsToInt16", bit_cast(&[one(F16)], I16).needs(Float16)),
    ("float16BitsToUint16", bit_cast(&[one(F16)], U16).needs(Float16)),
    ("halfBitsToInt16", bit_cast(&[one(F16)], I16).needs(Float16)),
    ("halfBitsToUint16", bit_cast(&[one(F16)], U16).needs(Float16)),
    ("int16BitsToFloat16", bit_cast(&[one(I16)], F16).needs(Int16)),
    ("uint16BitsToFloat16", bit_cast(&[one(U16)], F16).needs(Int16)),
    ("int16BitsToHalf", bit_cast(&[one(I16)], F16).needs(Int16)),
    ("uint16BitsToHalf", bit_cast(&[one(U16)], F16).needs(Int16)),
    ("packInt2x32", repack(&[vector(I32, 2)], I64, 1).needs(Int64)),
    ("packUint2x32", repack(&[vector(U32, 2)], U64, 1).needs(Int64)),
    ("unpackInt2x32", repack(&[vector(I64, 1)], I32, 2).needs(Int64)),
    ("unpackUint2x32", repack(&[vector(U64, 1)], U32, 2).needs(Int64)),
    ("packFloat2x16", repack(&[vector(F16, 2)], U32, 1).needs(Float16)),
    ("unpackFloat2x16", repack(&[UINT], F16, 2).needs(Float16)),
    ("packInt2x16", repack(&[vector(I16, 2)], I32, 1).needs(Int16)),
    ("packUint2x16", repack(&[vector(U16, 2)], U32, 1).needs(Int16)),
    ("packInt4x16", repack(&[vector(I16, 4)], I64, 1).needs(Int16)),
    ("packUint4x16", repack(&[vector(U16, 4)], U64, 1).needs(Int16)),
    ("unpackInt2x16", repack(&[INT], I16, 2).needs(Int16)),
    ("unpackUint2x16", repack(&[UINT], U16, 2).needs(Int16)),
    ("unpackInt4x16", repack(&[vector(I64, 1)], I16, 4).needs(Int16)),
    ("unpackUint4x16", repack(&[vector(U64, 1)], U16, 4).needs(Int16)),
    ("pack16", repack(&[vector(I8, 2)], I16, 1)), ("pack16", repack(&[vector(U8, 2)], U16, 1)),
    ("pack32", repack(&[vector(I8, 4)], I32, 1)), ("pack32", repack(&[vector(U8, 4)], U32, 1)),
    ("pack32", repack(&[vector(I16, 2)], I32, 1)), ("pack32", repack(&[vector(U16, 2)], U32, 1)),
    ("pack64", repack(&[vector(I16, 4)], I64, 1)), ("pack64", repack(&[vector(U16, 4)], U64, 1)),
    ("pack64", repack(&[vector(I32, 2)], I64, 1).needs(Int64)), ("pack64", repack(&[vector(U32, 2)], U64, 1).needs(Int64)),
    ("unpack8", repack(&[vector(I16, 1)], I8, 2)), ("unpack8", repack(&[vector(U16, 1)], U8, 2)),
    ("unpack8", repack(&[INT], I8, 4).needs(SizedTypeNames)), ("unpack8", repack(&[UINT], U8, 4).needs(SizedTypeNames)),
    ("unpack16", repack(&[INT], I16, 2).needs(SizedTypeNames)), ("unpack16", repack(&[UINT], U16, 2).needs(SizedTypeNames)),
    ("unpack16", repack(&[vector(I64, 1)], I16, 4).needs(SizedTypeNames)), ("unpack16", repack(&[vector(U64, 1)], U16, 4).needs(SizedTypeNames)),
    ("unpack32", repack(&[vector(I64, 1)], I32, 2).needs(Int64)), ("unpack32", repack(&[vector(U64, 1)], U32, 2).needs(Int64)),

    ("EmitVertex", action(&[], op(Op::EmitVertex)).only(Stages::GEOMETRY)),
    ("EndPrimitive", action(&[], op(Op::EndPrimitive)).only(Stages::GEOMETRY)),
    ("EmitStreamVertex", action(&[KNOWN], op(Op::EmitStreamVertex)).needs(Streams).only(Stages::GEOMETRY)),
    ("EndStreamPrimitive", action(&[KNOWN], op(Op::EndStreamPrimitive)).needs(Streams).only(Stages::GEOMETRY)),

    ("SetMeshOutputsEXT", action(&[UINT; 2], op(Op::SetMeshOutputsEXT)).needs(MeshShaders).only(Stages::MESH)),
    ("EmitMeshTasksEXT", action(&[UINT; 3], Custom(super::mesh::emit_tasks)).needs(MeshShaders).only(Stages::TASK)),

    ("barrier", action(&[], Custom(barrier)).needs(Barriers).only(Stages::CONTROL.union(Stages::GROUPED))),
    ("controlBarrier", action(&[KNOWN; 4], Custom(|b, call| scoped_barrier(b, Op::ControlBarrier, call))).needs(MemoryScopes)),
    ("memoryBarrier", fence!(Device, ALL_MEMORY).needs(MemoryQualifiers)),
    ("memoryBarrier", action(&[KNOWN; 3], Custom(|b, call| scoped_barrier(b, Op::MemoryBarrier, call))).needs(MemoryScopes)),
    ("memoryBarrierAtomicCounter", fence!(Device, ATOMIC_COUNTER_MEMORY).needs(Compute)),
    ("memoryBarrierBuffer", fence!(Device, UNIFORM_MEMORY).needs(Compute)),
    ("memoryBarrierImage", fence!(Device, IMAGE_MEMORY).needs(Compute)),
    ("memoryBarrierShared", fence!(Device, WORKGROUP_MEMORY).needs(Compute).only(Stages::GROUPED)),
    ("groupMemoryBarrier", fence!(Workgroup, ALL_MEMORY).needs(Compute).only(Stages::GROUPED)),

    ("atomicAdd", update!(ATOMS, AtomicIAdd)), ("atomicAdd", update!(REALS, AtomicFAddEXT).needs(FloatAtomics)),
    ("atomicAdd", update!(scoped ANY_ATOMS, AtomicFAddEXT AtomicIAdd AtomicIAdd)),
    ("atomicMin", update!(ATOMS, AtomicFMinEXT AtomicSMin AtomicUMin)), ("atomicMin", update!(REALS, AtomicFMinEXT).needs(FloatAtomics)),
    ("atomicMin", update!(scoped ANY_ATOMS, AtomicFMinEXT AtomicSMin AtomicUMin)),
    ("atomicMax", update!(ATOMS, AtomicFMaxEXT AtomicSMax AtomicUMax)), ("atomicMax", update!(REALS, AtomicFMaxEXT).needs(FloatAtomics)),
    ("atomicMax", update!(scoped ANY_ATOMS, AtomicFMaxEXT AtomicSMax AtomicUMax)),
    ("atomicAnd", update!(ATOMS, AtomicAnd)), ("atomicAnd", update!(scoped ATOMS, AtomicAnd)),
    ("atomicOr", update!(ATOMS, AtomicOr)), ("atomicOr", update!(scoped ATOMS, AtomicOr)),
    ("atomicXor", update!(ATOMS, AtomicXor)), ("atomicXor", update!(scoped ATOMS, AtomicXor)),
    ("atomicExchange", update!(ANY_ATOMS, AtomicExchange)), ("atomicExchange", update!(scoped ANY_ATOMS, AtomicExchange)),
    ("atomicCompSwap", Builtin::new(ATOMS, COMPONENT, &[MEMORY, COMPONENT, COMPONENT], Custom(compare_swap)).impure().high()),
    ("atomicCompSwap", Builtin::new(ATOMS, COMPONENT, &[MEMORY, COMPONENT, COMPONENT, KNOWN, KNOWN, KNOWN, KNOWN, KNOWN], Custom(compare_swap)).needs(MemoryScopes).impure().high()),
    ("atomicLoad", Builtin::new(ANY_ATOMS, COMPONENT, &[Passed(Passing::AtomicRead, &COMPONENT), KNOWN, KNOWN, KNOWN], Custom(|b, call| scoped_atomic(b, [Op::AtomicLoad; 3], 0, call))).needs(MemoryScopes).impure().high()),
    ("atomicStore", Builtin::new(ANY_ATOMS, Fixed(Ty::Void), &[MEMORY, COMPONENT, KNOWN, KNOWN, KNOWN], Custom(|b, call| scoped_atomic(b, [Op::AtomicStore; 3], 1, call))).needs(MemoryScopes).impure()),

    ("atomicCounter", counter!(&[COUNTER], AtomicLoad).needs(AtomicCounters)),
    ("atomicCounterIncrement", counter!(&[COUNTER], AtomicIIncrement).needs(AtomicCounters)),
    ("atomicCounterDecrement", Builtin::fixed(Ty::UINT, &[COUNTER], Custom(decrement)).needs(AtomicCounters).impure().high()),
    ("atomicCounterAdd", counter!(&[COUNTER, UINT], AtomicIAdd)),
    ("atomicCounterSubtract", counter!(&[COUNTER, UINT], AtomicISub)),
    ("atomicCounterMin", counter!(&[COUNTER, UINT], AtomicUMin)),
    ("atomicCounterMax", counter!(&[COUNTER, UINT], AtomicUMax)),
    ("atomicCounterAnd", counter!(&[COUNTER, UINT], AtomicAnd)),
    ("atomicCounterOr", counter!(&[COUNTER, UINT], AtomicOr)),
    ("atomicCounterXor", counter!(&[COUNTER, UINT], AtomicXor)),
    ("atomicCounterExchange", counter!(&[COUNTER, UINT], AtomicExchange)),
    ("atomicCounterCompSwap", Builtin::fixed(Ty::UINT, &[COUNTER, UINT, UINT], Custom(compare_swap)).needs(AtomicCounterOps).impure().high()),

    ("anyInvocation", vote(Op::SubgroupAnyKHR)),
    ("allInvocations", vote(Op::SubgroupAllKHR)),
    ("allInvocationsEqual", vote(Op::SubgroupAllEqualKHR)),
    ("ballotARB", Builtin::fixed(one(U64), &[BOOL], Custom(ballot)).needs(Ballot).impure()),
    ("readInvocationARB", Builtin::new(NUMBERS, Any, &[Any, UINT], op(Op::SubgroupReadInvocationKHR)).needs(Ballot).impure()),
    ("readFirstInvocationARB", Builtin::new(NUMBERS, Any, &[Any], op(Op::SubgroupFirstInvocationKHR)).needs(Ballot).impure()),
    ("clockARB", Builtin::fixed(one(U64), &[], Custom(|b, call| clock(b, Scope::Subgroup, call))).needs(Clock).impure()),
    ("clock2x32ARB", Builtin::fixed(Ty::vector(U32, 2), &[], Custom(|b, call| clock(b, Scope::Subgroup, call))).needs(Clock).impure()),
    ("clockRealtimeEXT", Builtin::fixed(one(U64), &[], Custom(|b, call| clock(b, Scope::Device, call))).needs(Clock).impure()),
    ("clockRealtime2x32EXT", Builtin::fixed(Ty::vector(U32, 2), &[], Custom(|b, call| clock(b, Scope::Device, call))).needs(Clock).impure()),
]);

const MIN: [Op; 3] = [Op::FMin, Op::SMin, Op::UMin];
const MAX: [Op; 3] = [Op::FMax, Op::SMax, Op::UMax];

/// Made of `min` and `max`, so that it runs on every vendor's driver.
const fn trinary(code: fn(&mut Builder<'_>, Call<'_>) -> Value) -> Builtin {
    Builtin::new(NUMBERS, Any, &[Any, Any, Any], Custom(code)).needs(TrinaryMinMax)
}

fn fold_all(b: &mut Builder<'_>, ops: [Op; 3], values: &[Value]) -> Value {
    let op = by_kind(b.type_of(values[0]), ops);
    values[1..].iter().fold(values[0], |all, &value| b.binary(op, all, value))
}

fn median(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (low, high) = (fold_all(b, MIN, &call.args[..2]), fold_all(b, MAX, &call.args[..2]));
    let capped = fold_all(b, MIN, &[high, call.args[2]]);
    fold_all(b, MAX, &[low, capped])
}

fn ballot(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let mask = b.emit(Op::SubgroupBallotKHR, U32.vector(4), call.args);
    let low = b.truncate(mask, 2);
    b.emit(Op::Bitcast, call.result, &[low])
}

const fn noise(lanes: u32) -> Builtin {
    Builtin::new(&[Ty::FLOAT], Lanes(lanes), &[Any], Custom(|b, call| b.number(call.result, 0.0))).needs(Textures1D)
}

fn multiply_wide(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let ty = b.type_of(call.args[0]);
    let low = split(
        b,
        if ty.is_signed() { Op::SMulExtended } else { Op::UMulExtended },
        Call { result: ty, args: &call.args[..3], ..call },
    );
    b.store(call.args[3], low);
    Value::NONE
}

fn clock(b: &mut Builder<'_>, scope: Scope, call: Call<'_>) -> Value {
    let scope = b.u32(scope.0);
    b.emit(Op::ReadClockKHR, call.result, &[scope])
}

fn barrier(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    if call.stage.intersects(Stages::GROUPED) {
        return control_barrier(b, WORKGROUP_MEMORY);
    }
    let args = [Scope::Workgroup.0, Scope::Invocation.0, 0].map(|word| b.u32(word));
    b.emit(Op::ControlBarrier, TypeId::VOID, &args)
}

/// The semantics that order some kinds of memory. Vulkan has no atomic counters.
pub fn ordering(b: &mut Builder<'_>, memory: u32) -> Value {
    let is_vulkan = b.module.environment == hachure_ir::Environment::Vulkan;
    let memory = if is_vulkan && memory & ATOMIC_COUNTER_MEMORY != 0 {
        memory & !ATOMIC_COUNTER_MEMORY | UNIFORM_MEMORY
    } else {
        memory
    };
    b.u32(memory | ACQUIRE_RELEASE)
}

pub fn memory_barrier(b: &mut Builder<'_>, scope: Scope, memory: u32) -> Value {
    let args = [b.u32(scope.0), ordering(b, memory)];
    b.emit(Op::MemoryBarrier, TypeId::VOID, &args)
}

/// The union of the constants that name kinds of memory and an ordering.
fn joined(b: &mut Builder<'_>, parts: &[Value]) -> Value {
    b.u32(parts.iter().filter_map(|&part| b.module.consts.as_u32(part)).fold(0, |all, bits| all | bits))
}

fn scoped_barrier(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let (scopes, semantics) = call.args.split_at(call.args.len() - 2);
    let args: Args = scopes.iter().copied().chain([joined(b, semantics)]).collect();
    b.emit(op, TypeId::VOID, &args)
}

/// The scope of an atomic call and its `N` semantics, from its optional arguments or else by default.
fn atomic_ordering<const N: usize>(b: &mut Builder<'_>, optional: &[Value]) -> (Value, [Value; N]) {
    let scope = optional.first().copied().unwrap_or_else(|| b.u32(Scope::Device.0));
    (scope, std::array::from_fn(|index| joined(b, optional.get(1 + 2 * index..3 + 2 * index).unwrap_or_default())))
}

fn scoped_atomic(b: &mut Builder<'_>, ops: [Op; 3], operands: usize, call: Call<'_>) -> Value {
    let (pointer, (values, optional)) = (call.args[0], call.args[1..].split_at(operands));
    let (scope, [semantics]) = atomic_ordering(b, optional);
    let atomic = Atomic { pointer, scope, semantics, value: values.first().copied(), comparison: None };
    b.emit(by_kind(b.pointee(pointer), ops), call.result, &atomic.pack())
}

fn compare_swap(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[pointer, comparator, value, ref optional @ ..] = call.args else { unreachable!("the call was checked") };
    let (scope, [semantics, unequal_semantics]) = atomic_ordering(b, optional);
    let comparison = Some(Comparison { comparator, unequal_semantics });
    let atomic = Atomic { pointer, scope, semantics, value: Some(value), comparison };
    b.emit(Op::AtomicCompareExchange, call.result, &atomic.pack())
}

/// Unlike the other atomic functions, this gives the new value.
fn decrement(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let old = atomic(b, Op::AtomicIDecrement, call);
    b.binary_number(Op::ISub, old, 1.0)
}
