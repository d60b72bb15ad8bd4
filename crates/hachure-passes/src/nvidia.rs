//! Picks, among SPIR-V that means the same, what NVIDIA's Vulkan driver gets right. Each fault was seen on driver 580.

use crate::{debug_verify, for_functions};
use hachure_ir::view::Insert;
use hachure_ir::{Args, Body, Flags, Inst, InstId, Mode, Module, Op, Rewriter, Scalar, Value};

fn is_relaxed_number(body: &Body, value: Value) -> bool {
    body.def(value).is_some_and(|def| def.flags.contains(Flags::RELAXED) && def.ty.is_numeric())
}

/// Whether an instruction takes one of its operands as it is, where the driver would have to convert it.
fn needs_widening(body: &Body, inst: Inst<'_>, operand: Value) -> bool {
    let is_lane = inst.op == Op::VectorInsertDynamic
        && !inst.flags.contains(Flags::RELAXED)
        && operand == Insert::unpack(inst.op, inst.args).part;
    (inst.op == Op::FunctionCall || is_lane) && is_relaxed_number(body, operand)
}

/// Passes each relaxed argument, and each relaxed lane that a variable index inserts, through a variable.
///
/// The driver gives a relaxed value a 16-bit type, and forgets to convert it there. The pipeline is then refused, or
/// computes something else.
pub fn widen_arguments(module: &mut Module) {
    for_functions(module, |module, function| {
        let body = &module[function].body;
        if !body.has_op(|op| matches!(op, Op::FunctionCall | Op::VectorInsertDynamic))
            || !body.iter().any(|inst| inst.args.iter().any(|&arg| needs_widening(body, inst, arg)))
        {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let mut args: Args = b.args(inst);
                for (arg, _) in args.iter_mut().zip(inst.args).filter(|it| needs_widening(old, inst, *it.1)) {
                    let ty = b.type_of(*arg);
                    let variable = b.variable(ty);
                    b.store(variable, *arg);
                    *arg = b.load(variable);
                }
                b.copy_as(Inst { args: &args, ..inst });
            }
        });
    });
    debug_verify(module, "widen_arguments");
}

/// Whether a parameter of a loop has the same value in every round after the first, and a type that the driver
/// represents in another way than its own: a relaxed float or a boolean.
fn is_fragile(body: &Body, label: InstId, param: Inst<'_>) -> bool {
    let repeat = body.terminator(body.next_marker(label));
    let next = repeat.args.get((param.id.0 - label.0) as usize).filter(|_| repeat.op == Op::Repeat);
    match next.map(|next| next.as_inst()) {
        Some(next) if param.ty.is_float() => param.flags.contains(Flags::RELAXED) && next.is_none_or(|id| id < label),
        Some(Some(next)) => param.ty.is_bool() && next < label,
        _ => false,
    }
}

/// Gives such parameters full precision, or carries them as integers. The driver's compiler crashes on them.
pub fn settle_loop_values(module: &mut Module) {
    for_functions(module, |module, function| {
        let has_one = |body: &Body, label| body.params_of(label).any(|param| is_fragile(body, label, param));
        let body = &module[function].body;
        if !body.has(Op::Loop) || !body.iter().any(|inst| inst.op == Op::Loop && has_one(body, inst.id)) {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            let mut skipped = 0;
            for inst in old.iter() {
                let label = if inst.op == Op::Repeat { inst.target() } else { inst.id };
                if inst.id.0 < skipped {
                    continue;
                } else if !matches!(inst.op, Op::Loop | Op::Repeat) || b.is_dead() || !has_one(old, label) {
                    b.copy(inst);
                    continue;
                }
                let (mut args, first) = (b.args(inst), usize::from(inst.op == Op::Repeat));
                let is_carried = |param: Inst<'_>| param.ty.is_bool() && is_fragile(old, label, param);
                for (arg, _) in args[first..].iter_mut().zip(old.params_of(label)).filter(|it| is_carried(it.1)) {
                    *arg = b.convert(*arg, Scalar::U32);
                }
                if inst.op == Op::Repeat {
                    b.repeat(&args[1..]);
                    continue;
                }
                let (new, values) = b.begin_loop(&args);
                b.hint(new, inst.flags);
                b.set_label(label, new);
                for (param, &value) in old.params_of(label).zip(&values) {
                    b.set_param_flags(value, if is_fragile(old, label, param) { Flags::empty() } else { param.flags });
                }
                for (param, value) in old.params_of(label).zip(values) {
                    let value = if is_carried(param) { b.convert(value, Scalar::Bool) } else { value };
                    b.replace(param.id, value);
                    skipped = param.id.0 + 1;
                }
            }
        });
    });
    debug_verify(module, "settle_loop_values");
}
