//! Ends a discarded invocation where it matters, for targets in which it goes on as a helper.
//!
//! Elsewhere it is left to run, as its neighbours' derivatives are then right.

use super::demote::writes_memory;
use super::edit::rewrite_dyn;
use super::loops::may_not_end;
use super::parameters::inline_where;
use hachure_ir::{Body, Inst, Module, Op, Result, TypeId, Value, op_set};

const fn kills(op: Op) -> bool {
    matches!(op, Op::Kill | Op::TerminateInvocation)
}

/// Returns after each discard that a loop may follow whose end could depend on it. Where the target's helpers still
/// write to memory, it does so before those writes too.
pub fn end_discards(module: &mut Module, helpers_write: bool) -> Result<()> {
    if !module.has(Op::Kill) && !module.has(Op::TerminateInvocation) {
        return Ok(());
    }
    let has = |module: &Module, test: &dyn Fn(&Module, &Body, Inst<'_>) -> bool| {
        module.functions().any(|(_, it)| it.body.iter().any(|inst| test(module, &it.body, inst)))
    };
    let writes = helpers_write && has(module, &writes_memory);
    let is_hazard = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        Op::End => {
            let label = body.next_marker(inst.id);
            body.op(label) == Op::Loop && (writes || may_not_end(module, body, label))
        }
        _ => writes && writes_memory(module, body, inst),
    };
    if !has(module, &is_hazard) {
        return Ok(());
    }
    inline_where(module, &op_set!(op => kills(op)))?;
    let main = module.entry_points[0].function;
    let body = &module[main].body;
    let last =
        body.iter().rfind(|&inst| inst.op == Op::FunctionCall || is_hazard(module, body, inst)).map(|inst| inst.id);
    rewrite_dyn(module, main, &mut |b, inst| {
        Ok((kills(inst.op) && Some(inst.id) < last).then(|| {
            b.emit(Op::DemoteToHelperInvocation, TypeId::VOID, &[]);
            b.terminate(Op::Return, &[]);
            Value::NONE
        }))
    })
}
