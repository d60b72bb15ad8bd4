//! Turns early exits into nested `If`s.
//!
//! ```text
//! block { if c { a; exit block }  rest }      becomes      if c { a } else { rest }
//! ```
//!
//! This is what an inlined early return needs, since neither target has a cheap way to leave a block or an outer `If`.
//! The same invocations run `rest` together as before. Exits from inside loops and switches are left alone.

use hachure_ir::{Body, FuncId, Inst, InstId, Label, Mode, Module, Op, Rewriter};
use std::ops::Range;

/// Each early exit nests what follows it one level deeper, and drivers' parsers recurse.
const MAX_DEPTH: usize = 40;

/// How an `If` takes over the end of its region.
#[derive(Clone, Copy)]
struct Plan {
    /// The block or `If` whose exits become its own.
    target: InstId,
    /// The marker that ends the region which it stands in.
    region_end: InstId,
    /// The marker of the arm that the rest of the region moves into. Without one, the rest is just a terminator.
    stays: Option<InstId>,
}

enum Task {
    Copy(Range<InstId>),
    /// Lets the results of an `If` be what this, its only exit, carries.
    Receive(InstId),
    Else,
    /// Ends an `If` that took over this target, and passes its results on to the label that the target had before.
    Close(InstId, Label),
}

/// Says whether it changed anything.
pub fn nest_early_exits(module: &mut Module, function: FuncId) -> bool {
    let Some(plans) = plan(&module[function].body) else { return false };
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        let mut tasks = vec![Task::Copy(InstId(0)..InstId(old.len() as u32))];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Copy(range) => copy(b, range, &plans, &mut tasks),
                Task::Receive(exit) => {
                    let values = b.map_all(&old.get(exit).args[1..]);
                    b.receive(values);
                }
                Task::Else => b.begin_else(),
                Task::Close(target, outer) => {
                    let results = b.end();
                    b.set_label(target, outer);
                    b.exit(outer, &results);
                }
            }
        }
    });
    true
}

/// Copies up to the first `If` that has a plan, and leaves the rest as tasks.
fn copy(b: &mut Rewriter<'_>, range: Range<InstId>, plans: &[Option<Plan>], tasks: &mut Vec<Task>) {
    let old = b.old();
    for inst in old.range(range.clone()) {
        let Some(Plan { target, region_end, stays }) = plans[inst.id.index()] else {
            let inst = forward(b, inst, plans);
            b.copy(inst);
            continue;
        };
        tasks.extend([Task::Copy(region_end..range.end), Task::Close(target, b.label(target))]);
        for marker in [old.next_marker(inst.id), inst.id] {
            let mut arm = old.region(marker);
            if stays == Some(marker) {
                arm.end = old.terminator(marker).id;
                tasks.extend([Task::Copy(InstId(old.end_of(marker).0 + 1)..region_end), Task::Receive(arm.end)]);
            }
            tasks.push(Task::Copy(arm));
            tasks.extend((marker != inst.id).then_some(Task::Else));
        }
        b.copy(inst);
        let label = b.label(inst.id);
        return b.set_label(target, label);
    }
}

/// For an exit from an `If` that only a terminator follows, that terminator. Anything else is given back.
fn forward<'a>(b: &mut Rewriter<'a>, mut inst: Inst<'a>, plans: &[Option<Plan>]) -> Inst<'a> {
    let old = b.old();
    while let Some(plan) = (inst.op == Op::Exit).then(|| plans[inst.target().index()]).flatten() {
        for (param, value) in old.params_of(old.destination(inst)).zip(b.map_all(&inst.args[1..])) {
            b.replace(param.id, value);
        }
        inst = old.get(InstId(plan.region_end.0 - 1));
    }
    inst
}

fn plan(body: &Body) -> Option<Vec<Option<Plan>>> {
    // For a label its first exit, and for an exit the next one from the same construct.
    let mut next_exit: Vec<Option<InstId>> = vec![None; body.len()];
    for exit in body.iter().rev().filter(|inst| inst.op == Op::Exit) {
        next_exit[exit.id.index()] = next_exit[exit.target().index()].replace(exit.id);
    }
    let mut plans: Vec<Option<Plan>> = Vec::new();
    // For each open region: its marker, and the construct that it would be at the very end of.
    let mut regions: Vec<(InstId, Option<InstId>)> = Vec::new();
    let (mut labels, mut sunk) = (Vec::new(), Vec::new());
    for inst in body.iter().filter(|inst| inst.op.is_marker() || inst.op == Op::Exit) {
        if inst.op == Op::Exit {
            next_exit[inst.target().index()] = next_exit[inst.id.index()];
            continue;
        }
        if inst.op.is_label() {
            let found = regions.last().and_then(|&(marker, tail)| plan_if(body, inst, marker, tail?, &next_exit));
            let found = found.filter(|_| regions.len() + sunk.len() < MAX_DEPTH);
            if let Some(plan) = found {
                plans.resize(body.len(), None);
                plans[inst.id.index()] = found;
                sunk.push(plan.region_end);
            }
            labels.push(inst.id);
        } else {
            regions.pop();
            sunk.retain(|&end| end != inst.id);
        }
        let Some(label) = (if inst.op == Op::End { labels.pop().and(None) } else { labels.last().copied() }) else {
            continue;
        };
        let tail = match plans.get(label.index()).copied().flatten() {
            Some(plan) => Some(plan.target).filter(|_| plan.stays != Some(inst.id)),
            None => Some(label).filter(|&label| matches!(body.op(label), Op::If | Op::Block)),
        };
        regions.push((inst.id, tail));
    }
    (!plans.is_empty()).then_some(plans)
}

fn plan_if(body: &Body, inst: Inst<'_>, region: InstId, target: InstId, next_exit: &[Option<InstId>]) -> Option<Plan> {
    let end = (inst.op == Op::If).then(|| body.end_of(inst.id))?;
    next_exit[target.index()].filter(|&exit| exit < end)?;
    let (region_end, last) = (body.next_marker(region), body.terminator(region));
    let Some(first_exit) = next_exit[inst.id.index()] else { return Some(Plan { target, region_end, stays: None }) };
    if last.op == Op::Exit && last.id.index() == end.index() + 1 + body.params_of(end).len() {
        return Some(Plan { target, region_end, stays: None });
    }
    let stays = [inst.id, body.next_marker(inst.id)].into_iter().find(|&arm| body.terminator(arm).id == first_exit)?;
    // A `Fallthrough` or `Repeat` never ends a region of a block or an `If`, so the rest is free to move.
    next_exit[first_exit.index()].is_none().then_some(Plan { target, region_end, stays: Some(stays) })
}
