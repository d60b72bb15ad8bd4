//! Moves what every round of a loop computes alike to before the loop.
//!
//! It moves only what may run where it did not, and nothing out of an arm but the one that stays in the loop. Loads, swizzles and the like cost nothing
//! where they stand, so they move only with a computation that needs them.

use hachure_ir::{
    Body, Effect, Flags, FuncId, GlobalId, Inst, InstId, Mode, Module, Op, Rewriter, Sharing, sort_by_key,
};

pub(crate) fn hoist_invariants(module: &mut Module, function: FuncId) {
    let mut moves = find_moves(module, &module[function].body);
    if moves.is_empty() {
        return;
    }
    let mut is_moved = vec![false; module[function].body.len()];
    moves.iter().for_each(|&(_, id)| is_moved[id.index()] = true);
    sort_by_key(&mut moves, |&each| each);
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        let mut moves = moves.iter().peekable();
        for inst in old.iter().filter(|inst| !is_moved[inst.id.index()]) {
            while let Some(&(_, moved)) = moves.next_if(|(label, _)| *label == inst.id) {
                b.copy(old.get(moved));
            }
            b.copy(inst);
        }
    });
    crate::debug_verify(module, "hoist_invariants");
}

/// How far an instruction could move.
#[derive(Clone, Copy)]
struct Reach {
    /// The loop before which it could stand, or else its own place.
    place: InstId,
    /// Whether it depends on more than specialization constants, which a driver folds.
    varies: bool,
    is_needed: bool,
}

/// The instructions that are to move, each after the label of the loop before which it goes.
fn find_moves(module: &Module, body: &Body) -> Vec<(InstId, InstId)> {
    let (mut reaches, mut moves) = (find_reaches(module, body), Vec::new());
    for inst in body.iter().rev() {
        let Reach { place, varies, is_needed } = reaches[inst.id.index()];
        if place != inst.id && (is_needed || varies && computes(inst)) {
            moves.push((place, inst.id));
            inst.args.iter().filter_map(|arg| arg.as_inst()).for_each(|id| reaches[id.index()].is_needed = true);
        }
    }
    moves
}

fn computes(inst: Inst<'_>) -> bool {
    use Op::*;
    let only_moves = matches!(inst.op, Load | Bitcast | CopyObject | VectorShuffle)
        || matches!(inst.op, CompositeExtract | CompositeInsert | CompositeConstruct);
    inst.ty.is_numeric() && !only_moves
}

fn find_reaches(module: &Module, body: &Body) -> Vec<Reach> {
    let mut reaches = Vec::<Reach>::with_capacity(body.len());
    // The open loops, how many of them a branch stands inside of, and that number for each outer construct.
    let (mut loops, mut fenced, mut outer) = (Vec::new(), 0, Vec::new());
    let mut is_read = vec![false; module.global_bound()];
    for inst in body.iter() {
        let mut reach = Reach { place: inst.id, varies: true, is_needed: false };
        if inst.op.is_label() {
            outer.push((loops.len(), fenced));
            match inst.op {
                Op::Loop => loops.push(inst.id),
                Op::If if is_test_of_loop(body, inst.id) => {}
                _ => fenced = loops.len(),
            }
        } else if inst.op == Op::End {
            let count;
            (count, fenced) = outer.pop().unwrap_or_default();
            loops.truncate(count);
        } else if fenced < loops.len() && can_move(module, body, inst, &is_read) {
            let operands = || inst.args.iter().filter_map(|arg| arg.as_inst()).map(|id| reaches[id.index()]);
            let (latest, free) = (operands().map(|it| it.place).max().unwrap_or(InstId(0)), &loops[fenced..]);
            reach.place = free.get(free.partition_point(|&label| label < latest)).map_or(inst.id, |&label| label);
            reach.varies = inst.op == Op::Load || operands().any(|it| it.varies);
        } else if outer.is_empty() {
            loaded_global(body, inst).inspect(|id| is_read[id.index()] = true);
        }
        reaches.push(reach);
    }
    reaches
}

/// Whether an arm of an `If` does nothing but leave a loop, so that the other is no branch to speak of.
fn is_test_of_loop(body: &Body, label: InstId) -> bool {
    let first_of = |arm: InstId| body.get(InstId(arm.0 + 1));
    [label, body.next_marker(label)]
        .map(first_of)
        .iter()
        .any(|it| it.op == Op::Exit && body.op(it.target()) == Op::Loop)
}

fn loaded_global(body: &Body, inst: Inst<'_>) -> Option<GlobalId> {
    (inst.op == Op::Load).then(|| body.root(inst.pointer()).as_global())?
}

/// `is_read` tells which globals have surely been read.
fn can_move(module: &Module, body: &Body, inst: Inst<'_>, is_read: &[bool]) -> bool {
    match inst.op {
        Op::Nop => false,
        _ if inst.flags.contains(Flags::DECORATED) => false,
        op if op.is_access_chain() => module.is_fixed_place(body, inst.value()),
        Op::Load => {
            let is_bound = |id: GlobalId| module.has_memory(id, || is_read[id.index()]);
            inst.ty.is_numeric()
                && loaded_global(body, inst).is_some_and(is_bound)
                && module.sharing(body, inst.op, inst.args) == Sharing::Constant
                && module.is_fixed_place(body, inst.pointer())
        }
        op => op.effect() == Effect::Pure && inst.ty.is_numeric(),
    }
}
