//! Turns switches into tests, one after another.
//!
//! ```text
//! switch x { case 1: a; fallthrough  case 2: b; exit  default: c }
//! block { if x == 1 { a }  if x == 1 || x == 2 { b; exit block }  c }
//! ```
//!
//! The last case needs no test, since no other is left by then. Legalizing the exits makes `else if` of the rest.

use crate::{Feature, Target};
use hachure_ir::{Args, Body, Inst, InstId, Mode, Module, Op, Result, Rewriter, Value};
use hachure_passes::{for_functions, remove_dead_code};

/// A switch that is being replaced.
struct Open {
    label: InstId,
    selector: Value,
    /// The condition of the case that is being copied, if that has an `If` around it.
    condition: Option<Value>,
    /// Whether that case runs into the next.
    falls_through: bool,
}

/// Replaces each switch, where the target has none.
pub fn remove_switches(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::Switch) || !module.has(Op::Switch) {
        return Ok(());
    }
    for_functions(module, |module, function| {
        if module[function].body.has(Op::Switch) {
            let mut open = Vec::new();
            Rewriter::walk(module, function, Mode::Exact, |b, old| old.iter().for_each(|it| copy(b, it, &mut open)));
        }
    });
    // A case that only falls through has left an empty test.
    remove_dead_code(module);
    Ok(())
}

fn copy(b: &mut Rewriter<'_>, inst: Inst<'_>, open: &mut Vec<Open>) {
    match (inst.op, open.last_mut()) {
        (Op::Switch, _) => {
            let (selector, block) = (b.map(inst.condition()), b.begin_block());
            b.set_label(inst.id, block);
            open.push(Open { label: inst.id, selector, condition: None, falls_through: false });
        }
        (Op::Case, Some(switch)) => begin_case(b, inst, switch),
        (Op::Fallthrough, Some(switch)) => switch.falls_through = true,
        (Op::End, Some(switch)) if b.old().next_marker(inst.id) == switch.label => {
            open.pop();
            b.copy(inst);
        }
        _ => b.copy(inst),
    }
}

fn begin_case(b: &mut Rewriter<'_>, case: Inst<'_>, switch: &mut Open) {
    let (old, before) = (b.old(), switch.condition.take().inspect(|_| _ = b.end()));
    let before = before.filter(|_| std::mem::take(&mut switch.falls_through));
    if old.op(old.next_marker(case.id)) == Op::End {
        return;
    }
    let own = match case.args {
        [] => matches(b, switch.selector, &later_constants(old, case.id), [Op::INotEqual, Op::LogicalAnd]),
        constants => matches(b, switch.selector, constants, [Op::IEqual, Op::LogicalOr]),
    };
    let condition = before.map_or(own, |before| b.binary(Op::LogicalOr, before, own));
    b.begin_if(condition);
    switch.condition = Some(condition);
}

/// The constants of the cases after the default. Whatever an earlier case takes has left, or falls through to it.
fn later_constants(body: &Body, default: InstId) -> Args {
    body.markers(default).flat_map(|case| body.get(case).args).copied().collect()
}

/// Compares the selector with each constant, and joins the results.
fn matches(b: &mut Rewriter<'_>, selector: Value, constants: &[Value], [compare, join]: [Op; 2]) -> Value {
    let mut all = None;
    for &constant in constants {
        let one = b.compare(compare, selector, constant);
        all = Some(all.map_or(one, |all| b.binary(join, all, one)));
    }
    all.unwrap_or_else(|| b.bool(true))
}
