//! Atomics, barriers and subgroup operations.

use crate::dialect::Wgsl;
use hachure_ir::grammar::semantics;
use hachure_ir::view::{Atomic, Barrier, Group};
use hachure_ir::{ExecutionModel, Inst, Op, Scope, Value};
use hachure_passes::legalize::barriers::{BUFFERS, ordered_by};
use hachure_passes::legalize::query::trace;
use hachure_text::spelling::{Reductions, reduction};
use hachure_text::{Prec, Printer};

/// The exchange may fail for no reason, so it is tried until it succeeds or finds another value.
const EXCHANGE: &str = "loop {
    let $4 = atomicCompareExchangeWeak($1, $2, $3);
    $0 = $4.old_value;
    if ($4.exchanged || $0 != $2) {
        break;
    }
}";

const REDUCTIONS: Reductions = [
    &["subgroupAdd", "subgroupInclusiveAdd", "subgroupExclusiveAdd"],
    &["subgroupMul", "subgroupInclusiveMul", "subgroupExclusiveMul"],
    &["subgroupMin"],
    &["subgroupMax"],
    &["subgroupAnd"],
    &["subgroupOr"],
    &["subgroupXor"],
];

/// Prints the pointer to the atomic around a word.
fn atomic_address(p: &mut Printer<'_>, word: Value) {
    let (root, indices) = trace(p.body, word);
    match indices.split_last().filter(|_| root.as_global().is_some()) {
        Some((_, outer)) => {
            p.put("&");
            p.path(root, outer);
        }
        None => p.refuse("an atomic operation on an image"),
    }
}

impl Wgsl<'_> {
    pub fn atomic(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        p.put(match inst.op {
            Op::AtomicLoad => "atomicLoad(",
            Op::AtomicStore => "atomicStore(",
            Op::AtomicExchange => "atomicExchange(",
            Op::AtomicIAdd => "atomicAdd(",
            Op::AtomicISub => "atomicSub(",
            Op::AtomicSMin | Op::AtomicUMin => "atomicMin(",
            Op::AtomicSMax | Op::AtomicUMax => "atomicMax(",
            Op::AtomicAnd => "atomicAnd(",
            Op::AtomicOr => "atomicOr(",
            Op::AtomicXor => "atomicXor(",
            op => return p.refuse(op),
        });
        let Atomic { pointer, value, .. } = Atomic::unpack(inst.args);
        atomic_address(p, pointer);
        if let Some(value) = value {
            p.put(", ");
            p.expression(value, Prec::Lowest);
        }
        p.put(")");
    }

    pub fn compare_exchange(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Atomic { pointer, value: Some(value), comparison: Some(comparison), .. } = Atomic::unpack(inst.args) else {
            return;
        };
        let address = p.names.temporary();
        p.begin_line();
        p.put("let ");
        p.name(address);
        p.put(" = ");
        atomic_address(p, pointer);
        p.put(";\n");
        let (expected, value) = (p.hold(comparison.comparator), p.hold(value));
        let names = [p.result_variable(inst), address, expected, value, p.names.temporary()];
        p.template(EXCHANGE, &names);
    }

    /// Each of WGSL's is a control barrier, for one kind of memory within the workgroup.
    pub fn barrier(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (Barrier { execution_scope, .. }, kinds) = (Barrier::unpack(inst.args), ordered_by(p.module, inst));
        match execution_scope.map(|scope| p.module.consts.as_u32(scope)) {
            _ if p.entry.model != ExecutionModel::GLCompute => p.refuse("a barrier outside a compute shader"),
            Some(scope) if scope != Some(Scope::Workgroup.0) => p.refuse("a barrier for a subgroup"),
            _ => {}
        }
        let calls = [
            (kinds & semantics::WORKGROUP_MEMORY != 0 || kinds == 0, "workgroupBarrier();"),
            (kinds & BUFFERS != 0, "storageBarrier();"),
            (kinds & semantics::IMAGE_MEMORY != 0, "textureBarrier();"),
        ];
        calls.iter().filter(|(is_needed, _)| *is_needed).for_each(|(_, call)| p.line(call));
    }

    pub fn group_operation(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        use Op::*;
        self.need_subgroups(p);
        let Group { operation, rest, .. } = Group::unpack(inst.op, inst.args);
        let (name, signature): (_, &[u8]) = match inst.op {
            GroupNonUniformElect => ("subgroupElect", b".-"),
            GroupNonUniformAll => ("subgroupAll", b".-."),
            GroupNonUniformAny => ("subgroupAny", b".-."),
            GroupNonUniformBallot => ("subgroupBallot", b"w-."),
            GroupNonUniformBroadcastFirst => ("subgroupBroadcastFirst", b".-."),
            GroupNonUniformBroadcast | GroupNonUniformShuffle => ("subgroupShuffle", b".-.w"),
            GroupNonUniformShuffleXor => ("subgroupShuffleXor", b".-.w"),
            GroupNonUniformShuffleUp => ("subgroupShuffleUp", b".-.w"),
            GroupNonUniformShuffleDown => ("subgroupShuffleDown", b".-.w"),
            GroupNonUniformQuadBroadcast if rest[0].is_const() => ("quadBroadcast", b".-.w"),
            GroupNonUniformQuadSwap if let Some(direction @ 0..3) = p.module.consts.as_u32(rest[0]) => {
                (["quadSwapX", "quadSwapY", "quadSwapDiagonal"][direction as usize], b".-.")
            }
            op => match operation.and_then(|operation| reduction(&REDUCTIONS, op, operation)) {
                Some(function) => function,
                None => return p.refuse(format_args!("this form of {op}")),
            },
        };
        p.call(name, signature, inst);
    }
}
