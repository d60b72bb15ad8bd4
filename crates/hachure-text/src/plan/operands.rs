//! How the text of an instruction uses its operands. The plan and the printer must agree on this.

use hachure_ir::{Body, Inst, InstId, Module, Op, TypeId, Value};
use smallvec::SmallVec;

/// How an operand is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Once,
    /// Once, and evaluated only under a condition.
    Lazily,
}

/// An argument of a vector's constructor: some lanes of a vector or, without any, a whole value.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub source: Value,
    pub lanes: SmallVec<[u8; 4]>,
}

type Runs = SmallVec<[Run; 4]>;

fn push_lane(runs: &mut Runs, source: Value, lane: u32) {
    match runs.last_mut() {
        Some(run) if run.source == source && !run.lanes.is_empty() => run.lanes.push(lane as u8),
        _ => runs.push(Run { source, lanes: smallvec::smallvec![lane as u8] }),
    }
}

/// The parts of a vector, with neighbouring lanes of one source joined, and a splat as its one scalar.
pub(crate) fn runs(module: &Module, body: &Body, parts: &[Value]) -> Runs {
    let whole = |source| Run { source, lanes: SmallVec::new() };
    if parts.iter().all(|&part| part == parts[0]) && module.type_of(body, parts[0]).is_scalar() {
        return smallvec::smallvec![whole(parts[0])];
    }
    let lane_of = |part: Value| match body.def(part) {
        Some(Inst { op: Op::CompositeExtract, args: &[source, lane], .. }) => {
            module.type_of(body, source).is_vector().then(|| (source, lane.literal()))
        }
        _ => None,
    };
    let mut runs = Runs::new();
    for &part in parts {
        match lane_of(part) {
            Some((source, lane)) => push_lane(&mut runs, source, lane),
            None => runs.push(whole(part)),
        }
    }
    runs
}

/// The same for a `VectorShuffle`. A lane that may be anything repeats its neighbour.
pub(crate) fn shuffle_runs(module: &Module, body: &Body, args: &[Value]) -> Runs {
    let split = module.type_of(body, args[0]).lanes();
    let mut previous = args[2..].iter().find_map(|lane| lane.as_literal()).unwrap_or(0);
    let mut runs = Runs::new();
    for lane in &args[2..] {
        previous = lane.as_literal().unwrap_or(previous);
        let (source, lane) = if previous < split { (args[0], previous) } else { (args[1], previous - split) };
        push_lane(&mut runs, source, lane);
    }
    runs
}

/// The place among a `VectorShuffle`'s operands of the vector that it takes all its lanes from. The text shows no other.
pub fn swizzled(module: &Module, body: &Body, args: &[Value]) -> Option<usize> {
    let [run] = &shuffle_runs(module, body, args)[..] else { return None };
    Some(usize::from(run.source != args[0]))
}

/// The value of a boolean that ends an arm of an `If`, if the condition settles it.
pub(crate) fn known_truth(body: &Body, jump: Inst<'_>, value: Value) -> Option<bool> {
    let label = body.get(jump.target());
    if label.op != Op::If {
        return None;
    }
    let in_first_arm = jump.id < body.next_marker(label.id);
    if value == label.args[0] {
        Some(in_first_arm)
    } else {
        body.negates(label.args[0], value).then_some(!in_first_arm)
    }
}

/// The boolean that an arm of an `If` gives as its only result, if it is known.
pub(crate) fn arm_truth(module: &Module, body: &Body, arm: InstId) -> Option<bool> {
    let exit = body.terminator(arm);
    let constant = |value| module.consts.bits(value).filter(|_| module.consts.type_of(value) == TypeId::BOOL);
    known_truth(body, exit, exit.args[1]).or_else(|| constant(exit.args[1]).map(|bits| bits != 0))
}

/// Visits the operands that are printed for an instruction that is no marker and no jump.
#[inline]
pub(super) fn for_each(module: &Module, body: &Body, inst: Inst<'_>, mut visit: impl FnMut(Value, Usage)) {
    let (first, rest) = match inst.op {
        Op::CompositeConstruct if inst.ty.is_vector() => {
            return runs(module, body, inst.args).iter().for_each(|run| visit(run.source, Usage::Once));
        }
        Op::VectorShuffle => {
            return shuffle_runs(module, body, inst.args).iter().for_each(|run| visit(run.source, Usage::Once));
        }
        Op::Select | Op::LogicalAnd | Op::LogicalOr if module.type_of(body, inst.args[0]).is_scalar() => {
            (Usage::Once, Usage::Lazily)
        }
        _ => (Usage::Once, Usage::Once),
    };
    for (index, &operand) in inst.args.iter().enumerate() {
        visit(operand, if index == 0 { first } else { rest });
    }
}
