//! Atomics, barriers and waves.

use crate::buffers::is_addressed;
use crate::dialect::Hlsl;
use hachure_ir::grammar::semantics;
use hachure_ir::view::{Atomic, Barrier, Group, TexelPointer};
use hachure_ir::{ExecutionModel, Inst, Op, Scalar, Scope};
use hachure_passes::legalize::barriers::ordered_by;
use hachure_text::spelling::{Reductions, reduction};
use hachure_text::{Prec, Printer};

const REDUCTIONS: Reductions = [
    &["WaveActiveSum", "", "WavePrefixSum"],
    &["WaveActiveProduct", "", "WavePrefixProduct"],
    &["WaveActiveMin"],
    &["WaveActiveMax"],
    &["WaveActiveBitAnd"],
    &["WaveActiveBitOr"],
    &["WaveActiveBitXor"],
];

impl Hlsl<'_> {
    /// An atomic is a statement, which gives the old value through its last argument.
    pub fn atomic(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let name = match inst.op {
            Op::AtomicStore | Op::AtomicExchange => "InterlockedExchange",
            Op::AtomicCompareExchange => "InterlockedCompareExchange",
            Op::AtomicIAdd | Op::AtomicISub => "InterlockedAdd",
            Op::AtomicSMin | Op::AtomicUMin => "InterlockedMin",
            Op::AtomicSMax | Op::AtomicUMax => "InterlockedMax",
            Op::AtomicAnd => "InterlockedAnd",
            Op::AtomicLoad | Op::AtomicOr => "InterlockedOr",
            Op::AtomicXor => "InterlockedXor",
            op => return p.refuse(op),
        };
        let Atomic { pointer, value, comparison, .. } = Atomic::unpack(inst.args);
        let ty = value.map_or(inst.ty, |value| p.type_of(value));
        match ty.bits() {
            64 if ty.is_int() => self.require(p, 66, "atomic operations on 64 bits"),
            32 if ty.is_int() => {}
            _ => p.refuse("this atomic operation on anything but an integer"),
        }
        let needs_result = p.is_used(inst) || name.ends_with("Exchange");
        let result = needs_result.then(|| p.result_variable(Inst { ty, ..inst }));
        p.begin_line();
        if is_addressed(p, pointer) {
            self.open_method(p, pointer, &|p| {
                p.put(name);
                p.put(if ty.bits() == 64 { "64" } else { "" });
            });
        } else {
            p.put(name);
            p.put("(");
            match p
                .body
                .def(pointer)
                .filter(|it| it.op == Op::ImageTexelPointer)
                .map(|it| TexelPointer::unpack(it.args))
            {
                Some(TexelPointer { image, coordinate, .. }) => {
                    p.place(image);
                    crate::texture::subscript(p, coordinate);
                }
                None => p.place(pointer),
            }
        }
        comparison.into_iter().for_each(|it| p.argument_as(it.comparator, ty.scalar().unwrap_or(Scalar::U32)));
        p.put(if inst.op == Op::AtomicISub { ", -" } else { ", " });
        // The value's type says whether a minimum is signed, and a literal has none.
        match value {
            Some(value) if value.is_const() || inst.op == Op::AtomicISub => {
                p.open_cast(hachure_ir::TypeId::VOID, ty, Prec::Lowest);
                p.expression(value, Prec::Lowest);
                p.put(")");
            }
            Some(value) => p.expression(value, Prec::Lowest),
            None => p.zero(ty, Prec::Lowest),
        }
        if let Some(result) = result {
            p.put(", ");
            p.name(result);
        }
        p.put(");\n");
    }

    pub fn barrier(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (Barrier { execution_scope, .. }, kinds) = (Barrier::unpack(inst.args), ordered_by(p.module, inst));
        // The lanes of a wave run together, so to wait for them takes only the ordering of memory.
        let waits = execution_scope.is_some_and(|scope| p.module.consts.as_u32(scope) != Some(Scope::Subgroup.0));
        let is_compute = p.entry.model == ExecutionModel::GLCompute;
        if waits && !is_compute {
            p.refuse("a barrier outside a compute shader");
        }
        let name =
            match (kinds & semantics::WORKGROUP_MEMORY != 0 && is_compute, kinds & !semantics::WORKGROUP_MEMORY != 0) {
                (true, true) => "AllMemoryBarrier",
                (false, true) => "DeviceMemoryBarrier",
                _ if is_compute => "GroupMemoryBarrier",
                _ => return,
            };
        p.begin_line();
        p.put(name);
        p.put(if waits { "WithGroupSync();\n" } else { "();\n" });
    }

    pub fn group_operation(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        use Op::*;
        self.require(p, 60, "waves");
        let Group { operation, rest, .. } = Group::unpack(inst.op, inst.args);
        let (name, signature): (_, &[u8]) = match inst.op {
            GroupNonUniformElect => ("WaveIsFirstLane", b".-"),
            GroupNonUniformAll => ("WaveActiveAllTrue", b".-."),
            GroupNonUniformAny => ("WaveActiveAnyTrue", b".-."),
            GroupNonUniformBallot => ("WaveActiveBallot", b"w-."),
            GroupNonUniformBroadcastFirst => ("WaveReadLaneFirst", b".-."),
            GroupNonUniformBroadcast | GroupNonUniformShuffle => ("WaveReadLaneAt", b".-.w"),
            GroupNonUniformQuadBroadcast => ("QuadReadLaneAt", b".-.w"),
            GroupNonUniformQuadSwap if let Some(direction @ 0..3) = p.module.consts.as_u32(rest[0]) => {
                (["QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal"][direction as usize], b".-.")
            }
            op => match operation.and_then(|operation| reduction(&REDUCTIONS, op, operation)) {
                // These exist only for 32 and 64 bits.
                Some((name, _)) if name.starts_with("WaveActiveBit") && inst.ty.bits() == 16 => (name, b"w--w"),
                Some(function) => function,
                None => return p.refuse(format_args!("this form of {op}")),
            },
        };
        p.call(name, signature, inst);
    }
}
