//! Spells the ordering of atomics with barriers.

use super::edit::rewrite_where;
use hachure_ir::grammar::semantics;
use hachure_ir::{Inst, Module, Op, Result, TypeId};

const ACQUIRES: u32 = semantics::ACQUIRE | semantics::ACQUIRE_RELEASE | semantics::SEQUENTIALLY_CONSISTENT;
const RELEASES: u32 = semantics::RELEASE | semantics::ACQUIRE_RELEASE | semantics::SEQUENTIALLY_CONSISTENT;

/// Puts a barrier before each atomic that releases and after each that acquires: those of every text language are relaxed.
pub fn fence_atomics(module: &mut Module) -> Result<()> {
    let ordering = |module: &Module, inst: Inst<'_>| {
        let bits = inst.op.is_atomic().then(|| module.consts.as_u32(inst.args[2])).flatten();
        bits.filter(|bits| bits & (ACQUIRES | RELEASES) != 0)
    };
    if !module.has_op(Op::is_atomic) {
        return Ok(());
    }
    rewrite_where(
        module,
        |module, _, inst| ordering(module, inst).is_some(),
        |b, inst| {
            Ok(ordering(b.module, inst).map(|bits| {
                let fence = |b: &mut hachure_ir::Builder<'_>, kinds: u32| {
                    if bits & kinds != 0 {
                        b.emit(Op::MemoryBarrier, TypeId::VOID, &inst.args[1..3]);
                    }
                };
                fence(b, RELEASES);
                let result = super::edit::emit_like(b, inst, inst.args);
                fence(b, ACQUIRES);
                result
            }))
        },
    )
}
