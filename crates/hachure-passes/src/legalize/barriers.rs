//! Joins memory barriers to the control barriers beside them, and drops those that have nothing to order.

use super::edit::rewrite_dyn;
use super::resources::is_coherent;
use hachure_ir::grammar::semantics;
use hachure_ir::view::Barrier;
use hachure_ir::{Body, Effect, FuncId, Inst, InstId, Module, Op, Result, StorageClass, TypeId, Value};

/// The bits of a barrier's semantics that stand for storage buffers.
pub const BUFFERS: u32 = semantics::UNIFORM_MEMORY | semantics::ATOMIC_COUNTER_MEMORY;
const MEMORIES: u32 = BUFFERS | semantics::IMAGE_MEMORY | semantics::WORKGROUP_MEMORY;

/// The kinds of memory that a barrier orders, as bits of [`semantics`].
pub fn ordered_by(module: &Module, barrier: Inst<'_>) -> u32 {
    module.consts.as_u32(Barrier::unpack(barrier.args).semantics).unwrap_or(u32::MAX) & MEMORIES
}

/// The kinds of memory among the globals that `test` accepts.
fn memories(module: &Module, test: impl Fn(&hachure_ir::Global) -> bool) -> u32 {
    let kind = |global: &hachure_ir::Global| match global.class {
        StorageClass::Workgroup => semantics::WORKGROUP_MEMORY,
        _ if !test(global) => 0,
        _ if module.is_storage_buffer(global) => BUFFERS,
        _ if module.is_storage_image(global) => semantics::IMAGE_MEMORY,
        _ => 0,
    };
    module.globals().fold(0, |kinds, (_, global)| kinds | kind(global))
}

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
}

/// Leaves one barrier of each run, which names only the kinds of memory that the shader has.
///
/// Without a control barrier, memory that is not coherent has no order that another invocation could rely on.
pub fn merge_barriers(module: &mut Module) -> Result<()> {
    if !module.has(Op::ControlBarrier) && !module.has(Op::MemoryBarrier) {
        return Ok(());
    }
    let (present, coherent) = (memories(module, |_| true), memories(module, |global| is_coherent(module, global)));
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if !module[function].body.has_op(is_barrier) {
            continue;
        }
        let (mut ordered, mut control) = (0, None);
        rewrite_dyn(module, function, &mut |b, inst| {
            if !is_barrier(inst.op) {
                return Ok(None);
            }
            let barrier = Barrier::unpack(inst.args);
            ordered |= ordered_by(b.module, inst);
            let next = next_barrier(b.old(), inst.id);
            if inst.op == Op::ControlBarrier {
                control = Some(barrier);
            }
            if next.is_some_and(|next| next == Op::MemoryBarrier || control.is_none()) {
                return Ok(Some(Value::NONE));
            }
            let op = if control.is_some() { Op::ControlBarrier } else { Op::MemoryBarrier };
            let kinds = std::mem::take(&mut ordered) & if control.is_some() { present } else { coherent };
            if kinds != 0 || control.is_some() {
                let semantics = b.u32(kinds | semantics::ACQUIRE_RELEASE);
                b.emit(op, TypeId::VOID, &Barrier { semantics, ..control.take().unwrap_or(barrier) }.pack());
            }
            Ok(Some(Value::NONE))
        })?;
    }
    Ok(())
}

/// The barrier that follows an instruction with no effect between.
fn next_barrier(body: &Body, after: InstId) -> Option<Op> {
    let rest = body.range(InstId(after.0 + 1)..InstId(body.len() as u32));
    rest.map(|inst| inst.op).find(|op| op.effect() != Effect::Pure).filter(|&op| is_barrier(op))
}
