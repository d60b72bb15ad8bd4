//! Picks, among SPIR-V that means the same, what NVIDIA's Vulkan driver gets right. Each fault was seen on driver 580.

use crate::{debug_verify, for_functions};
use hachure_ir::view::Insert;
use hachure_ir::{Args, Body, Flags, Inst, InstId, Mode, Module, Op, Rewriter, Value, op_set};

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

/// Whether an instruction picks a lane of a constant by an index that may be far out of range.
fn picks_freely(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    let is_small = |&mask: &Value| module.consts.as_u32(mask).is_some_and(|mask| mask < 4);
    inst.op == Op::VectorExtractDynamic
        && inst.args[0].is_const()
        && module.type_of(body, inst.args[0]).is_vector()
        && !body.def(inst.args[1]).is_some_and(|index| index.op == Op::BitwiseAnd && index.args.iter().any(is_small))
}

/// Masks such an index. The driver's compiler folds the pick even behind a guard, and then crashes on its result.
pub fn mask_constant_lanes(module: &mut Module) {
    for_functions(module, |module, function| {
        let body = &module[function].body;
        if !body.among(&op_set!(VectorExtractDynamic)).any(|inst| picks_freely(module, body, inst)) {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let mut args = b.args(inst);
                if picks_freely(b.module, old, inst) {
                    let ty = b.type_of(args[1]);
                    let mask = b.number(ty, 3.0);
                    args[1] = b.binary(Op::BitwiseAnd, args[1], mask);
                }
                b.copy_as(Inst { args: &args, ..inst });
            }
        });
    });
    debug_verify(module, "mask_constant_lanes");
}

/// Whether the driver converts what a loop's parameter is given: a boolean, or relaxed floats.
fn is_converted(param: Inst<'_>) -> bool {
    param.ty.is_bool() || param.flags.contains(Flags::RELAXED) && !param.ty.is_int()
}

/// Marks each such parameter whose next value is from before its loop. A constant boolean does no harm.
fn fragile_params(body: &Body) -> Vec<bool> {
    let (mut sources, mut is_fragile) = (vec![Value::NONE; body.len()], vec![false; body.len()]);
    for jump in body.among(&op_set!(Exit | Continue | Repeat)) {
        for (param, &given) in body.params_of(body.destination(jump)).zip(jump.carried()) {
            // The writer gives no phi to a `Param` that gets one value on every edge, so look through those.
            let value = given.as_inst().map(|id| sources[id.index()]).filter(|&it| it != Value::NONE).unwrap_or(given);
            if jump.op == Op::Repeat {
                is_fragile[param.id.index()] =
                    is_converted(param) && value.as_inst().map_or(!param.ty.is_bool(), |id| id < jump.target());
            } else {
                let source = &mut sources[param.id.index()];
                *source = if *source == Value::NONE || *source == value { value } else { param.value() };
            }
        }
    }
    is_fragile
}

/// The `Repeat` that an instruction is, or that it guards as the test of a `do` loop. No code may part those two.
fn repeat_at<'a>(body: &'a Body, inst: Inst<'a>) -> Option<Inst<'a>> {
    let is_bare_test = inst.op == Op::If && body.end_of(inst.id).0 == inst.id.0 + 4;
    Some(if is_bare_test { body.get(InstId(inst.id.0 + 5)) } else { inst }).filter(|it| it.op == Op::Repeat)
}

/// Gives such floats full precision, and copies such booleans inside the loop. The driver's compiler crashes otherwise.
///
/// It comes last, since simplifying removes the copies, and promoting makes new parameters.
pub fn settle_loop_values(module: &mut Module) {
    for_functions(module, |module, function| {
        let body = &module[function].body;
        if !body.among(&op_set!(Loop)).any(|label| body.params_of(label.id).any(is_converted)) {
            return;
        }
        let is_fragile = fragile_params(body);
        if !is_fragile.contains(&true) {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            let mut next = Args::new();
            for inst in old.iter() {
                if let Some(repeat) = repeat_at(old, inst).filter(|_| next.is_empty()) {
                    next = b.args(repeat);
                    for (arg, param) in next[1..].iter_mut().zip(old.params_of(repeat.target())) {
                        if is_fragile[param.id.index()] && param.ty.is_bool() {
                            *arg = b.unary(Op::CopyObject, *arg);
                        }
                    }
                }
                if inst.op == Op::Repeat {
                    b.copy_as(Inst { args: &std::mem::take(&mut next), ..inst });
                } else if is_fragile[inst.id.index()] {
                    // A copy would not do for a float, as the driver takes that of a constant for the constant.
                    b.copy(Inst { flags: inst.flags - Flags::RELAXED, ..inst });
                } else {
                    b.copy(inst);
                }
            }
        });
    });
    debug_verify(module, "settle_loop_values");
}

/// Writes a test that a loop's parameter has not passed its own first value as the negation of the opposite test. The
/// driver otherwise miscounts the loop's rounds.
///
/// It comes after simplifying, which would undo it.
pub fn negate_tests_of_starts(module: &mut Module) {
    for_functions(module, |module, function| {
        let (body, tests) = (&module[function].body, &op_set!(SGreaterThanEqual | SLessThanEqual));
        if !body.has(Op::Loop) || !body.has_any(tests) {
            return;
        }
        let mut starts = vec![Value::NONE; body.len()];
        for label in body.among(&op_set!(Loop)) {
            starts[label.id.index() + 1..][..label.args.len()].copy_from_slice(label.args);
        }
        let starts_as = |param: Value, start: Value| {
            !start.is_const() && param.as_inst().is_some_and(|id| starts[id.index()] == start)
        };
        let compares_with_start = |inst: Inst<'_>| {
            tests.contains(inst.op) && (starts_as(inst.args[0], inst.args[1]) || starts_as(inst.args[1], inst.args[0]))
        };
        if !body.among(tests).any(compares_with_start) {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let Some(op) = inst.op.negation().filter(|_| compares_with_start(inst)) else {
                    b.copy(inst);
                    continue;
                };
                let args = b.args(inst);
                let opposite = b.emit_with(inst.flags, op, inst.ty, &args);
                let test = b.unary(Op::LogicalNot, opposite);
                b.replace(inst.id, test);
            }
        });
    });
    debug_verify(module, "negate_tests_of_starts");
}
