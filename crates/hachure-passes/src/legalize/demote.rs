//! Replaces demotion to a helper invocation by `discard`.
//!
//! After `discard` the neighbours' derivatives are undefined. So where the shader takes any, the invocation goes on with
//! its writes to memory switched off, and is discarded at the end.

use super::edit::{add_private, before_output, emit_like, rewrite_all};
use super::query::built_in_at;
use hachure_ir::{Body, Builder, BuiltIn, Effect, Inst, Module, Op, Result, StorageClass, TypeId, Value};

/// Lowers `DemoteToHelperInvocation` and `IsHelperInvocationEXT`.
pub fn defer_discards(module: &mut Module) -> Result<()> {
    if !module.has(Op::DemoteToHelperInvocation) && !module.has(Op::IsHelperInvocationEXT) {
        return Ok(());
    }
    let helper = module.has(Op::IsHelperInvocationEXT);
    let helper = helper.then(|| super::edit::built_in_input(module, BuiltIn::HelperInvocation, TypeId::BOOL));
    let needs_neighbours = module.has_op(|op| matches!(op.effect(), Effect::Derivative | Effect::Convergent));
    let no = module.consts.bool(false);
    let demoted = needs_neighbours.then(|| Value::from(add_private(module, "demoted", TypeId::BOOL, Some(no))));
    rewrite_all(module, |b, inst| {
        let reads_helper = match inst.op {
            Op::IsHelperInvocationEXT => helper.map(Value::from),
            Op::Load => built_in_at(b.module, b.body(), inst.args[0])
                .filter(|it| it.1 == BuiltIn::HelperInvocation)
                .map(|it| it.0.into()),
            _ => None,
        };
        Ok(match (inst.op, demoted, reads_helper) {
            (_, _, Some(helper)) => {
                let (from_start, since) = (b.load(helper), demoted.map_or(no, |flag| b.load(flag)));
                Some(b.binary(Op::LogicalOr, from_start, since))
            }
            (Op::DemoteToHelperInvocation, ..) => {
                let yes = b.bool(true);
                match demoted {
                    Some(flag) => b.store(flag, yes),
                    None => b.terminate(Op::Kill, &[]),
                }
                Some(Value::NONE)
            }
            (_, Some(flag), _) if writes_memory(b.module, b.body(), inst) => Some(unless(b, flag, inst)),
            _ => None,
        })
    })?;
    let Some(flag) = demoted else { return Ok(()) };
    before_output(module, 0, |b, _| {
        let is_demoted = b.load(flag);
        b.begin_if(is_demoted);
        b.terminate(Op::Kill, &[]);
        b.end();
        Ok(())
    })
}

/// Whether an instruction writes to a buffer or an image.
pub fn writes_memory(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    let class = || module.types.as_pointer(module.type_of(body, inst.args[0])).map(|(class, _)| class);
    match inst.op {
        Op::Store => matches!(class(), Some(StorageClass::Uniform | StorageClass::StorageBuffer)),
        op => op == Op::ImageWrite || op.is_atomic(),
    }
}

fn unless(b: &mut Builder<'_>, flag: Value, inst: Inst<'_>) -> Value {
    let count = usize::from(inst.ty != TypeId::VOID);
    let is_demoted = b.load(flag);
    let label = b.begin_if(is_demoted);
    let nothing = if count == 0 { Value::NONE } else { b.module.consts.zero(inst.ty) };
    b.exit(label, &[nothing][..count]);
    b.begin_else();
    let result = emit_like(b, inst, inst.args);
    b.exit(label, &[result][..count]);
    b.end().first().copied().unwrap_or(Value::NONE)
}
