//! Which scopes and semantics a barrier or an atomic function may name, under `GL_KHR_memory_scope_semantics`.

use super::functions::ALL_MEMORY;
use hachure_ir::grammar::semantics::{ACQUIRE, ACQUIRE_RELEASE, OUTPUT_MEMORY, RELEASE};
use hachure_ir::{Error, Inst, Module, Op, Scope};
use std::ops::Range;

const MAKE_AVAILABLE: u32 = 0x2000;
const MAKE_VISIBLE: u32 = 0x4000;
pub const VOLATILE_SEMANTICS: u32 = 0x8000;
const ORDERS: u32 = ACQUIRE | RELEASE | ACQUIRE_RELEASE;
const STORAGE: u32 = ALL_MEMORY | OUTPUT_MEMORY;

/// Which operands of a barrier or atomic instruction are its scopes, and which its semantics.
pub fn ordering_operands(op: Op) -> Option<(Range<usize>, Range<usize>)> {
    match op {
        Op::ControlBarrier => Some((0..2, 2..3)),
        Op::MemoryBarrier => Some((0..1, 1..2)),
        Op::AtomicCompareExchange => Some((1..2, 2..4)),
        _ => op.is_atomic().then_some((1..2, 2..3)),
    }
}

/// Refuses the first call whose scopes or semantics have no meaning.
pub fn check(module: &Module) -> hachure_ir::Result<()> {
    for (_, function) in module.functions() {
        for inst in function.body.iter() {
            if let Some(message) = fault(module, inst) {
                return Err(Error::new(function.body.span(inst.id), message));
            }
        }
    }
    Ok(())
}

fn fault(module: &Module, inst: Inst<'_>) -> Option<&'static str> {
    let (scopes, semantics) = ordering_operands(inst.op)?;
    let word = |index: usize| module.consts.as_u32(inst.args[index]);
    if inst.op == Op::ControlBarrier && !matches!(Scope(word(0)?), Scope::Workgroup | Scope::Subgroup) {
        return Some("a barrier can only wait for its workgroup or its subgroup");
    }
    if !(Scope::Device.0..=Scope::ShaderCallKHR.0).contains(&word(scopes.end - 1)?) {
        return Some("this scope is none of the `gl_Scope` constants");
    }
    let first = word(semantics.start)?;
    for index in semantics.clone() {
        let bits = word(index)?;
        let (order, is_barrier) = (bits & ORDERS, !inst.op.is_atomic());
        let (acquires, releases) = (order & !RELEASE != 0, order & !ACQUIRE != 0);
        return Some(if bits & !(ORDERS | STORAGE | MAKE_AVAILABLE | MAKE_VISIBLE | VOLATILE_SEMANTICS) != 0 {
            "these semantics are not made of the `gl_Semantics` and `gl_StorageSemantics` constants"
        } else if order.count_ones() > 1 {
            "semantics can name only one of acquire, release and acquire-release"
        } else if releases && (inst.op == Op::AtomicLoad || index > semantics.start) {
            "an atomic load, or a comparison that fails, cannot release"
        } else if acquires && inst.op == Op::AtomicStore {
            "an atomic store cannot acquire"
        } else if order == 0 && inst.op == Op::MemoryBarrier {
            "a memory barrier must acquire or release"
        } else if order != 0 && is_barrier && bits & STORAGE == 0 {
            "a barrier that acquires or releases needs storage semantics"
        } else if bits & MAKE_AVAILABLE != 0 && !releases || bits & MAKE_VISIBLE != 0 && !acquires {
            "only semantics that release can make available, and only those that acquire can make visible"
        } else if (bits ^ if is_barrier { 0 } else { first }) & VOLATILE_SEMANTICS != 0 {
            "`gl_SemanticsVolatile` is only for atomic functions, and for both outcomes of a comparison or neither"
        } else {
            continue;
        });
    }
    None
}
