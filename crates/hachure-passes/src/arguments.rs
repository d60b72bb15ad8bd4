//! Gives the calls that stay two things that inlining would: constants reach the callee, and what it ignores is not computed.
//!
//! Signatures stay as they are.

use crate::legalize::edit::emit_like;
use hachure_ir::view::Call;
use hachure_ir::{Args, Body, FuncId, Inst, InstId, Mode, Module, Op, Result, Value, op_set, rewrite_picked};

/// Replaces each parameter that every call gives the same constant by that constant.
pub(crate) fn pass_constants(module: &mut Module) -> Result<()> {
    // By function, what all its calls so far agree on, with `Value::NONE` where they do not.
    let mut agreed: Vec<Option<Args>> = vec![None; module.function_bound()];
    for function in module.call_order()?.into_iter().rev() {
        if let Some(constants) = agreed[function.index()].take().filter(|it| it.iter().any(|value| value.is_const())) {
            let constant = |id: InstId| constants.get(id.index()).copied().filter(|value| value.is_const());
            module[function].body.map_operands(|operand| operand.as_inst().and_then(constant).unwrap_or(operand));
        }
        for inst in module[function].body.iter() {
            if inst.op != Op::FunctionCall {
                // An instruction such as a reduction calls a function with arguments of its own.
                let named = inst.args.iter().filter_map(|arg| arg.as_function());
                named.for_each(|callee| agreed[callee.index()] = Some(Args::new()));
                continue;
            }
            let Call { callee, arguments } = Call::unpack(inst.args);
            let known = agreed[callee.index()].get_or_insert_with(|| arguments.into());
            for (known, &argument) in known.iter_mut().zip(arguments) {
                let is_number = module.consts.type_of(argument).is_numeric() && !module.consts.is_undef(argument);
                *known = if is_number && *known == argument { argument } else { Value::NONE };
            }
        }
    }
    Ok(())
}

/// A bit for each of a function's first parameters that is a number which it does not use.
pub(crate) fn ignored_params(body: &Body) -> u64 {
    let bit = |id: InstId| 1_u64.checked_shl(id.0).unwrap_or(0);
    let numbers = body.params().filter(|param| param.ty.is_numeric()).fold(0, |bits, param| bits | bit(param.id));
    body.operands().iter().filter_map(|operand| operand.as_inst()).fold(numbers, |bits, id| bits & !bit(id))
}

/// Passes zeros for the parameters that callees ignore, which `ignored` gives by function.
pub(crate) fn drop_ignored_arguments(module: &mut Module, function: FuncId, ignored: &[u64]) -> Result<()> {
    let ignored_by = |call: Inst<'_>| ignored.get(Call::unpack(call.args).callee.index()).copied().unwrap_or(0);
    if !module[function].body.among(&op_set!(FunctionCall)).any(|call| ignored_by(call) != 0) {
        return Ok(());
    }
    let is_picked = |inst: Inst<'_>| inst.op == Op::FunctionCall && ignored_by(inst) != 0;
    rewrite_picked(
        module,
        function,
        Mode::Exact,
        |_, inst| is_picked(inst),
        |b, call| {
            let mut args = Args::from_slice(call.args);
            for (_, argument) in (0..u64::BITS).zip(&mut args[1..]).filter(|it| ignored_by(call) >> it.0 & 1 != 0) {
                let ty = b.type_of(*argument);
                *argument = b.module.consts.zero(ty);
            }
            Ok(Some(emit_like(b, call, &args)))
        },
    )
}
