//! Picks the loops to unroll: those that ask for it, and short ones whose counters index an array or a table.

use super::count::{Counters, is_known};
use crate::Goal;
use crate::promote::{MAX_SLOTS, slot_count};
use hachure_ir::view::Chain;
use hachure_ir::{Body, Effect, Flags, Inst, InstId, Module, Op, StorageClass, Value};

/// The most rounds and instructions that a loop may be unrolled into if it asks for it.
const MAX_ASKED_ROUNDS: u32 = 1025;
const MAX_ASKED_SIZE: usize = 1 << 15;
/// The most rounds of one that does not.
const MAX_SHORT_ROUNDS: u32 = 33;
/// The instructions that unrolling may add to a module.
const MAX_GROWTH: usize = 1 << 16;
/// The instructions of a round that vanish with the loop: its markers and jumps, the test, the counter and its step.
const OVERHEAD: usize = 12;

/// How much longer a module may still get.
pub(crate) struct Allowance {
    growth: usize,
    /// The most instructions that a loop which does not ask for it may become.
    short_size: usize,
}

impl Allowance {
    pub fn new(goal: Goal) -> Allowance {
        Allowance { growth: MAX_GROWTH, short_size: if goal == Goal::Speed { 256 } else { 64 } }
    }
}

/// The loops on whose counters alone a value depends, with a bit for each depth of nesting.
type Depths = u16;
const UNKNOWN: Depths = Depths::MAX;

#[derive(Clone, Copy)]
struct Candidate {
    label: InstId,
    /// The candidate around it.
    outer: Option<usize>,
    /// Whether its counters index a variable that could then be promoted.
    indexes_variable: bool,
    /// Whether they start or end a loop inside it.
    bounds_inner_loop: bool,
    /// Whether a loop inside it stays. The driver may know its bounds, and then does better with the hints of both.
    keeps_inner_loop: bool,
    /// The instructions that unrolling the loops inside it adds, and splitting its variables.
    inner_growth: usize,
}

impl Candidate {
    fn new(label: InstId, outer: Option<usize>) -> Candidate {
        let (indexes_variable, bounds_inner_loop, keeps_inner_loop) = (false, false, false);
        Candidate { label, outer, indexes_variable, bounds_inner_loop, keeps_inner_loop, inner_growth: 0 }
    }
}

/// The labels of the loops to unroll, in order, each with how often its body starts at most.
pub(super) fn choose(module: &mut Module, body: &Body, allowance: &mut Allowance) -> Vec<(InstId, u32)> {
    let asks = |inst: Inst<'_>| inst.op == Op::Loop && inst.flags.contains(Flags::FLATTEN);
    if !body.iter().any(|inst| asks(inst) || indexed_variable(module, body, inst).is_some()) {
        return Vec::new();
    }
    let (mut candidates, mut chosen) = (find_candidates(module, body), Vec::new());
    // An inner loop comes first, since it makes the outer one longer.
    while let Some(candidate) = candidates.pop() {
        let Candidate { label, outer, mut inner_growth, .. } = candidate;
        let flags = body.get(label).flags;
        let is_asked = flags.contains(Flags::FLATTEN) && (!candidate.keeps_inner_loop || candidate.bounds_inner_loop);
        let is_wanted = is_asked || candidate.indexes_variable && !flags.contains(Flags::DONT_FLATTEN);
        let (max_rounds, max_size) = match is_asked {
            true => (MAX_ASKED_ROUNDS, MAX_ASKED_SIZE),
            false => (MAX_SHORT_ROUNDS, allowance.short_size),
        };
        let size = (body.end_of(label).index() - label.index() + inner_growth).saturating_sub(OVERHEAD).max(1);
        // The last start of a body mostly ends at its test.
        let affordable = max_size.min(allowance.growth) / size + 1;
        let counters = is_wanted.then(|| Counters::start(module, body, label)).flatten();
        let rounds = counters.and_then(|it| it.count_rounds(module, max_rounds.min(affordable as u32)));
        if let Some(rounds) = rounds {
            let growth = size * (rounds as usize - 1);
            (allowance.growth, inner_growth) = (allowance.growth - growth, inner_growth + growth);
            chosen.push((label, rounds));
        }
        if let Some(outer) = outer.map(|outer| &mut candidates[outer]) {
            outer.inner_growth += inner_growth;
            outer.keeps_inner_loop |= rounds.is_none() || candidate.keeps_inner_loop;
        }
    }
    chosen.reverse();
    chosen
}

/// The variable that an instruction indexes at run time, if promotion could do away with it.
fn indexed_variable(module: &Module, body: &Body, inst: Inst<'_>) -> Option<Value> {
    let Chain { base, indices } = inst.op.is_access_chain().then(|| Chain::unpack(inst.args))?;
    let root = body.root(base);
    let (class, ty) = module.types.as_pointer(module.type_of(body, root))?;
    let is_variable = body.def(root).map_or(class == StorageClass::Private, |def| def.op == Op::Variable);
    (is_variable && !indices.iter().all(|index| index.is_const()) && slot_count(module, ty) <= MAX_SLOTS)
        .then_some(root)
}

/// Every loop that is not nested too deeply, in order.
fn find_candidates(module: &mut Module, body: &Body) -> Vec<Candidate> {
    let (mut candidates, mut open) = (Vec::<Candidate>::new(), Vec::<usize>::new());
    let mut depths = vec![UNKNOWN; body.len()];
    // The loops that index each variable, and the variables that would be indexed at run time anyway.
    let (mut indexers, mut hopeless) = (Vec::new(), rustc_hash::FxHashSet::default());
    for inst in body.iter() {
        let depths_of = |module: &Module, values: &[Value]| {
            let of = |&value: &Value| match value.as_inst() {
                Some(id) => depths[id.index()],
                None => UNKNOWN * Depths::from(value.is_typed() && !is_known(module, value)),
            };
            values.iter().map(of).fold(0, |all, each| all | each)
        };
        let loops_of = |bits: Depths| {
            let counted = (0..).zip(&open).filter(move |(depth, _)| bits != UNKNOWN && bits >> depth & 1 != 0);
            counted.map(|(_, &index)| index)
        };
        if let Some(variable) = indexed_variable(module, body, inst) {
            let bits = depths_of(module, Chain::unpack(inst.args).indices);
            hopeless.extend((bits == UNKNOWN).then_some(variable));
            indexers.extend(loops_of(bits).map(|index| (index, variable)));
        } else if let (Op::Load | Op::Store, Some(&innermost)) = (inst.op, open.last()) {
            // Promotion takes an access to a whole array or struct apart.
            let pointee = module.types.as_pointer(module.type_of(body, inst.pointer()));
            candidates[innermost].inner_growth +=
                pointee.map_or(0, |(_, ty)| slot_count(module, ty).min(MAX_SLOTS) - 1);
        } else if inst.op.effect() <= Effect::Guarded {
            depths[inst.id.index()] = depths_of(module, inst.args);
        } else if inst.op == Op::If {
            let outer_loops = loops_of(depths_of(module, inst.args)).filter(|index| Some(index) != open.last());
            outer_loops.for_each(|index| candidates[index].bounds_inner_loop = true);
        } else if inst.op == Op::Loop && open.len() + 1 < Depths::BITS as usize {
            let outer_loops = inst.args.iter().flat_map(|&first| loops_of(depths_of(module, &[first])));
            outer_loops.for_each(|index| candidates[index].bounds_inner_loop = true);
            if let Some(mut counters) = Counters::start(module, body, inst.id) {
                counters.step(module);
                counters.known_params().for_each(|param| depths[param.index()] = 1 << open.len());
            }
            candidates.push(Candidate::new(inst.id, open.last().copied()));
            open.push(candidates.len() - 1);
        } else if inst.op == Op::End {
            open.pop_if(|&mut index| candidates[index].label == body.next_marker(inst.id));
        }
    }
    indexers.retain(|(_, variable)| !hopeless.contains(variable));
    indexers.into_iter().for_each(|(index, _)| candidates[index].indexes_variable = true);
    candidates
}
