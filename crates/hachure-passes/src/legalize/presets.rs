//! Shortens the text of a tree of `If`s in which most branches give the same result.
//!
//! Promotion makes each branch name every result, even one that it leaves as it was, and text needs an assignment for
//! each. Here such a result becomes a variable again: it is set to the usual value before the tree, and only the other
//! branches store to it.

use crate::{debug_verify, for_functions};
use hachure_ir::{Body, Flags, Inst, InstId, Mode, Module, Op, Rewriter, Value, sort_by_key};

/// How many branches must give one value.
const MIN_BRANCHES: usize = 3;

/// What a branch gives to a result of a tree, which is a `Param` of its outermost `If`.
#[derive(Clone, Copy)]
struct Leaf {
    result: InstId,
    value: Value,
    exit: InstId,
}

/// What the rewrite does before an instruction.
#[derive(Clone, Copy)]
struct Step {
    place: InstId,
    result: InstId,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    Declare(Value),
    Store(Value),
    Load,
}

/// Comes after all promotion, which would undo it.
pub fn preset_results(module: &mut Module) {
    if !crate::IS_FULL {
        return;
    }
    for_functions(module, |module, function| {
        let steps = plan(module, &module[function].body);
        if steps.is_empty() {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            let (mut steps, mut variables) = (steps.iter().peekable(), vec![Value::NONE; old.len()]);
            for inst in old.iter() {
                while let Some(step) = steps.next_if(|step| step.place == inst.id) {
                    take_step(b, *step, &mut variables[step.result.index()]);
                }
                b.copy(inst);
            }
        });
        // What the jumps still carry is no longer used.
        crate::dead_code::remove_in(module, function, &[]);
    });
    debug_verify(module, "preset_results");
}

fn take_step(b: &mut Rewriter<'_>, Step { result, action, .. }: Step, variable: &mut Value) {
    let param = b.old().get(result);
    b.flags = param.flags;
    if let Action::Declare(_) = action {
        *variable = b.variable(param.ty);
        let name = b.old().name(result);
        b.name(*variable, name);
    }
    match action {
        Action::Declare(value) | Action::Store(value) => {
            let value = b.map(value);
            b.store(*variable, value);
        }
        Action::Load => {
            let value = b.load(*variable);
            b.replace(result, value);
        }
    }
}

fn plan(module: &Module, body: &Body) -> Vec<Step> {
    let gives_results =
        |inst: &Inst<'_>| inst.op == Op::Exit && inst.args.len() > 1 && body.op(inst.target()) == Op::If;
    // Beside the usual branches there is another, and one `If` hands its result to the next.
    if !body.has(Op::Param) || body.iter().filter(gives_results).nth(2 * MIN_BRANCHES - 1).is_none() {
        return Vec::new();
    }
    let (uses, mut steps) = (count_uses(body), Vec::new());
    let labels = labels_of_results(body, &uses);
    let mut leaves = find_leaves(body, &labels, &uses);
    leaves.retain(|leaf| !module.consts.is_undef(leaf.value));
    sort_by_key(&mut leaves, |leaf| (leaf.result, leaf.value));
    for tree in leaves.chunk_by(|one, other| one.result == other.result) {
        let result = tree[0].result;
        let Some(label) = labels[result.index()] else { continue };
        let is_known_before = |run: &&[Leaf]| run[0].value.as_inst().is_none_or(|id| id < label);
        let runs = tree.chunk_by(|one, other| one.value == other.value).filter(is_known_before);
        let Some(usual) = runs.max_by_key(|run| run.len()).filter(|run| run.len() >= MIN_BRANCHES) else { continue };
        let (usual, end) = (usual[0].value, body.end_of(label));
        let step = |place, action| Step { place, result, action };
        steps.push(step(label, Action::Declare(usual)));
        steps.extend(tree.iter().filter(|leaf| leaf.value != usual).map(|it| step(it.exit, Action::Store(it.value))));
        steps.push(step(InstId(end.0 + 1 + body.params_of(end).len() as u32), Action::Load));
    }
    // A result is loaded before the next tree can take it as a value.
    sort_by_key(&mut steps, |step| (step.place, !matches!(step.action, Action::Load)));
    steps
}

/// The exits with which the arms of an `If` end.
fn own_exits(body: &Body, label: InstId) -> impl Iterator<Item = (InstId, Inst<'_>)> {
    let arms = [label, body.next_marker(label)].into_iter().map(|arm| (arm, body.terminator(arm)));
    arms.filter(move |(_, exit)| exit.op == Op::Exit && exit.target() == label)
}

/// For each `Param` that could be a variable, its `If`. That is left only at the ends of its arms.
fn labels_of_results(body: &Body, uses: &[u8]) -> Vec<Option<InstId>> {
    let mut labels = vec![None; body.len()];
    for label in body.iter().filter(|inst| inst.op == Op::If).map(|inst| inst.id) {
        if usize::from(uses[label.index()]) == own_exits(body, label).count() {
            let is_plain = |param: &Inst<'_>| param.ty.is_numeric() && Flags::RELAXED.contains(param.flags);
            body.params_of(body.end_of(label))
                .filter(is_plain)
                .for_each(|param| labels[param.id.index()] = Some(label));
        }
    }
    labels
}

fn count_uses(body: &Body) -> Vec<u8> {
    let mut uses = vec![0_u8; body.len()];
    for id in body.operands().iter().filter_map(|operand| operand.as_inst()) {
        uses[id.index()] = uses[id.index()].saturating_add(1);
    }
    uses
}

fn find_leaves(body: &Body, labels: &[Option<InstId>], uses: &[u8]) -> Vec<Leaf> {
    let (mut leaves, mut results) = (Vec::new(), vec![None; body.len()]);
    // An outer `If` ends after those inside it.
    for param in body.iter().rev() {
        let Some(label) = labels[param.id.index()] else { continue };
        let (result, slot) = (results[param.id.index()].unwrap_or(param.id), param.id.0 - body.end_of(label).0 - 1);
        for (arm, exit) in own_exits(body, label) {
            let value = exit.carried()[slot as usize];
            let is_handed_on = |inner: &Inst<'_>| {
                labels[inner.id.index()] > Some(arm) && uses[inner.id.index()] == 1 && inner.flags == param.flags
            };
            match body.def(value).filter(is_handed_on) {
                Some(inner) => results[inner.id.index()] = Some(result),
                None => leaves.push(Leaf { result, value, exit: exit.id }),
            }
        }
    }
    leaves
}
