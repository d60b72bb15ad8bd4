//! Spells atomics with the few that text has, and their ordering with barriers.

use super::edit::rewrite_ops;
use hachure_ir::grammar::semantics;
use hachure_ir::view::Atomic;
use hachure_ir::{Body, Builder, GlobalId, Inst, Module, Op, OpSet, Result, Scalar, TypeId, Value, joined};

const ACQUIRES: u32 = semantics::ACQUIRE | semantics::ACQUIRE_RELEASE | semantics::SEQUENTIALLY_CONSISTENT;
const RELEASES: u32 = semantics::RELEASE | semantics::ACQUIRE_RELEASE | semantics::SEQUENTIALLY_CONSISTENT;

/// Puts a barrier before each atomic that releases and after each that acquires: those of every text language are relaxed.
pub fn fence_atomics(module: &mut Module) -> Result<()> {
    let ordering = |module: &Module, inst: Inst<'_>| {
        let bits = module.consts.as_u32(inst.args[2]);
        bits.filter(|bits| bits & (ACQUIRES | RELEASES) != 0)
    };
    rewrite_ops(module, &OpSet::ATOMICS, &|module, _, inst| ordering(module, inst).is_some(), &mut |b, inst| {
        Ok(ordering(b.module, inst).map(|bits| {
            let fence = |b: &mut Builder<'_>, kinds: u32| {
                if bits & kinds != 0 {
                    b.emit(Op::MemoryBarrier, TypeId::VOID, &inst.args[1..3]);
                }
            };
            fence(b, RELEASES);
            let result = super::edit::emit_like(b, inst, inst.args);
            fence(b, ACQUIRES);
            result
        }))
    })
}

/// Whether an atomic minimum or maximum reads its integer with the other sign than the integer's type has.
pub fn has_other_sign(inst: Inst<'_>) -> bool {
    match inst.op {
        Op::AtomicSMin | Op::AtomicSMax => !inst.ty.is_signed(),
        Op::AtomicUMin | Op::AtomicUMax => inst.ty.is_signed(),
        _ => false,
    }
}

/// Does a minimum, a maximum or a sum on an integer of any sign: it swaps the result in until no other invocation
/// came between.
pub fn update_by_exchange(b: &mut Builder<'_>, inst: Inst<'_>, pointer: Value) -> Value {
    let Atomic { scope, semantics, value, .. } = Atomic::unpack(inst.args);
    let (stored, own) = (b.pointee(pointer), inst.ty.scalar().unwrap_or(Scalar::U32));
    let op = match inst.op {
        Op::AtomicSMin => Op::SMin,
        Op::AtomicSMax => Op::SMax,
        Op::AtomicUMin => Op::UMin,
        Op::AtomicUMax => Op::UMax,
        Op::AtomicFMinEXT => Op::FMin,
        Op::AtomicFMaxEXT => Op::FMax,
        _ => Op::FAdd,
    };
    let (zero, relaxed) = (b.number(stored, 0.0), b.u32(0));
    let (label, expected) = b.begin_loop(&[zero]);
    let old = b.bitcast(expected[0], own);
    let new = b.binary(op, old, value.unwrap_or(old));
    let new = b.bitcast(new, stored.scalar().unwrap_or(own));
    let found = b.emit(Op::AtomicCompareExchange, stored, &[pointer, scope, semantics, relaxed, new, expected[0]]);
    let is_done = b.compare(Op::IEqual, found, expected[0]);
    b.begin_if(is_done);
    b.exit(label, &[found]);
    b.end();
    b.continue_loop(label, &[found]);
    let next = b.begin_continuing();
    b.repeat(&next);
    let old = b.end()[0];
    b.bitcast(old, own)
}

/// Leaves only the atomics that every language has: increments become sums, and signs agree with the types.
pub fn simplify_atomics(module: &mut Module) -> Result<()> {
    let test = |inst: Inst<'_>| matches!(inst.op, Op::AtomicIIncrement | Op::AtomicIDecrement) || has_other_sign(inst);
    rewrite_ops(module, &OpSet::ATOMICS, &|_, _, inst| test(inst), &mut |b, inst| {
        Ok(test(inst).then(|| match inst.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => {
                let (op, one) = (
                    if inst.op == Op::AtomicIIncrement { Op::AtomicIAdd } else { Op::AtomicISub },
                    b.number(inst.ty, 1.0),
                );
                b.emit(op, inst.ty, &joined(inst.args, &[one]))
            }
            _ => update_by_exchange(b, inst, inst.pointer()),
        }))
    })
}

/// Whether a global has an atomic operation on a float, which only its bits can stand in for.
pub fn has_float_atomics(module: &Module, id: GlobalId) -> bool {
    let is_on_float = |body: &Body, inst: Inst<'_>| {
        let pointee = || module.types.as_pointer(module.type_of(body, inst.pointer())).map(|(_, pointee)| pointee);
        body.root(inst.pointer()) == id.into() && pointee().is_some_and(TypeId::is_float)
    };
    module.functions().any(|(_, it)| it.body.among(&OpSet::ATOMICS).any(|inst| is_on_float(&it.body, inst)))
}
