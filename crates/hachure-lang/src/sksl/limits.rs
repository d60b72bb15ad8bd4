//! The loops that an effect may have under the limits of OpenGL ES 2.

use crate::feature::Feature;
use crate::language::LoopHead;
use crate::parse::Parser;
use crate::tree::{ExprId, ExprKind, Facts, Operation, Operator, Stmt, VarId};

const MAX_ROUNDS: f64 = 100_000.0;

/// Reports a loop whose number of rounds is not plain to see.
pub fn check_loop(p: &mut Parser<'_>, head: LoopHead) {
    let index = match head.start.map(|start| p.tree[start]) {
        Some(Stmt::Declare(index, start)) => Some((index, start)),
        _ => None,
    };
    let is_poisoned = [index.and_then(|(_, start)| start), head.condition, head.step]
        .iter()
        .flatten()
        .any(|&each| p.is_poisoned(&[each]));
    let verdict = index.ok_or("a loop that does not declare exactly one index").and_then(|(index, start)| {
        p.tree[index].facts |= Facts::LOOP_INDEX;
        let start = start.and_then(|start| p.known(start)).ok_or("a loop whose index does not start at a constant")?;
        rounds(p, index, start, head)
    });
    match verdict {
        _ if is_poisoned => {}
        Ok(rounds) if rounds < MAX_ROUNDS => {}
        Ok(_) => p.lacks(Feature::FreeLoops, head.span, "a loop that may not end within 100,000 rounds"),
        Err(what) => p.lacks(Feature::FreeLoops, head.span, what),
    }
}

fn unconverted(p: &Parser<'_>, expr: ExprId) -> ExprKind {
    match p.tree[expr].kind {
        ExprKind::Apply(Operation::Convert, operand) => p.tree[p.tree.exprs_of(operand)[0]].kind,
        kind => kind,
    }
}

fn rounds(p: &Parser<'_>, index: VarId, start: f64, head: LoopHead) -> Result<f64, &'static str> {
    let is_index = |expr| matches!(unconverted(p, expr), ExprKind::Variable(id) if id == index);
    let test = match head.condition.map(|condition| p.tree[condition].kind) {
        Some(ExprKind::Binary(operator, left, right)) if is_index(left) => p.known(right).map(|end| (operator, end)),
        _ => None,
    };
    let (operator, end) = test.ok_or("a loop that does not compare its index with a constant")?;
    let step = match head.step.map(|step| unconverted(p, step)) {
        Some(ExprKind::Update { operator: Operator::Add, target, operand, .. }) if is_index(target) => p.known(operand),
        Some(ExprKind::Update { operator: Operator::Subtract, target, operand, .. }) if is_index(target) => {
            p.known(operand).map(|by| -by)
        }
        _ => None,
    };
    let step = step.ok_or("a loop that does not step its index by a constant")?;
    let steps = (end - start) / step;
    let (is_entered, is_approaching) = match operator {
        Operator::Less => (start < end, step > 0.0),
        Operator::LessEqual => (start <= end, step > 0.0),
        Operator::Greater => (start > end, step < 0.0),
        Operator::GreaterEqual => (start >= end, step < 0.0),
        Operator::NotEqual => (start != end, steps > 0.0 && (steps.fract() == 0.0 || p.tree[index].ty.id().is_float())),
        Operator::Equal if step != 0.0 => return Ok(1.0),
        Operator::Equal => (start == end, false),
        _ => return Err("a loop that does not compare its index with a constant"),
    };
    Ok(match operator {
        _ if !is_entered => 0.0,
        _ if !is_approaching => f64::INFINITY,
        Operator::LessEqual | Operator::GreaterEqual => steps.floor() + 1.0,
        _ => steps.ceil(),
    })
}
