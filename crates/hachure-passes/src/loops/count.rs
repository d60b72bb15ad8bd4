//! Counts the rounds of a loop by running the part of it that depends only on constants.

use hachure_ir::{Args, Body, Effect, Flags, Inst, InstId, Module, Op, Value, fold};
use smallvec::SmallVec;

/// The most instructions that are evaluated for one value.
const MAX_STEPS: u32 = 32;

/// A loop at the start of a round.
pub(super) struct Counters<'a> {
    body: &'a Body,
    label: InstId,
    continuing: InstId,
    /// Its `Continue`s.
    continues: SmallVec<[InstId; 16]>,
    /// What each of its parameters holds, or [`Value::NONE`] if that is not known.
    values: Args,
}

impl<'a> Counters<'a> {
    /// The first round of a loop, if it has a parameter that starts as a constant.
    pub fn start(module: &Module, body: &'a Body, label: InstId) -> Option<Counters<'a>> {
        let known = |&value: &Value| if is_known(module, value) { value } else { Value::NONE };
        let (values, continuing) = (Args::from_iter(body.get(label).args.iter().map(known)), body.next_marker(label));
        if values.iter().all(|&value| value == Value::NONE) || body.terminator(continuing).op != Op::Repeat {
            return None;
        }
        let jumps = body.range(body.region(label)).filter(|inst| inst.op == Op::Continue && inst.target() == label);
        Some(Counters { body, label, continuing, continues: jumps.map(|inst| inst.id).collect(), values })
    }

    /// The parameters that are known in this round.
    pub fn known_params(&self) -> impl Iterator<Item = InstId> {
        self.body.params_of(self.label).zip(&self.values).filter(|it| *it.1 != Value::NONE).map(|(param, _)| param.id)
    }

    /// Goes on to the next round.
    pub fn step(&mut self, module: &mut Module) {
        let mut next = self.values.clone();
        for (value, &carried) in next.iter_mut().zip(self.body.terminator(self.continuing).carried()) {
            if *value != Value::NONE {
                *value = self.value_of(module, carried).unwrap_or(Value::NONE);
            }
        }
        self.values = next;
    }

    /// How often at most the body starts, from this round on, if a test is sure to end the loop within `limit`.
    pub fn count_rounds(mut self, module: &mut Module, limit: u32) -> Option<u32> {
        let mut tests = self.tests();
        for round in 1..=limit {
            let mut has_ended = false;
            tests.retain(|&mut (condition, leaving)| {
                let bits = self.value_of(module, condition).and_then(|it| module.consts.bits(it));
                has_ended |= bits == Some(leaving.into());
                bits.is_some()
            });
            if has_ended || tests.is_empty() {
                return has_ended.then_some(round);
            }
            self.step(module);
        }
        None
    }

    /// The conditions that no round gets past without testing, each with the value for which it leaves the loop.
    fn tests(&self) -> SmallVec<[(Value, bool); 2]> {
        let (body, mut tests) = (self.body, SmallVec::new());
        let first_continue = self.continues.first().map_or(self.continuing, |&id| id);
        for region in [body.region(self.label).start..first_continue, body.region(self.continuing)] {
            let mut at = region.start;
            while at < region.end {
                let inst = body.get(at);
                if inst.op == Op::If {
                    let arms = [(at, true), (body.next_marker(at), false)].into_iter();
                    tests.extend(arms.filter(|&(arm, _)| self.leaves(arm)).map(|(_, value)| (inst.condition(), value)));
                }
                at = InstId(1 + if inst.op.is_label() { body.end_of(at).0 } else { at.0 });
            }
        }
        tests
    }

    /// Whether every way through an arm of an `If` leads out of the loop.
    fn leaves(&self, arm: InstId) -> bool {
        let region = self.body.region(arm);
        let stays = |inst: Inst<'_>| match inst.op {
            Op::Exit => self.label < inst.target() && inst.target() < region.start,
            op => op == Op::Continue && inst.target() == self.label,
        };
        !self.body.range(region.clone()).rev().any(stays)
    }

    /// What a value is in this round, if that is known.
    fn value_of(&self, module: &mut Module, value: Value) -> Option<Value> {
        let mut steps = MAX_STEPS;
        self.evaluate(module, value, &mut steps)
    }

    fn evaluate(&self, module: &mut Module, value: Value, steps: &mut u32) -> Option<Value> {
        let Some(inst) = self.body.def(value) else {
            return (is_known(module, value) || value.as_literal().is_some()).then_some(value);
        };
        *steps = steps.checked_sub(1)?;
        let slot_after =
            |marker: InstId, count| inst.id.index().checked_sub(marker.index() + 1).filter(|&it| it < count);
        match inst.op {
            Op::Param if let Some(slot) = slot_after(self.label, self.values.len()) => {
                Some(self.values[slot]).filter(|&it| it != Value::NONE)
            }
            Op::Param => {
                let slot = slot_after(self.continuing, self.body.get(*self.continues.first()?).carried().len())?;
                let mut carried = self.continues.iter().map(|&jump| self.body.get(jump).carried()[slot]);
                let first = self.evaluate(module, carried.next()?, steps)?;
                carried.all(|other| self.evaluate(module, other, steps) == Some(first)).then_some(first)
            }
            op if op.effect() <= Effect::Guarded && !inst.flags.contains(Flags::DECORATED) => {
                let mut args = Args::new();
                for &arg in inst.args {
                    args.push(self.evaluate(module, arg, steps)?);
                }
                fold(module, op, inst.ty, &args).filter(|&result| is_known(module, result))
            }
            _ => None,
        }
    }
}

/// Whether a value is a constant that the driver has no say in.
pub(super) fn is_known(module: &Module, value: Value) -> bool {
    value.is_const() && !module.consts.is_spec(value) && !module.consts.is_undef(value)
}
