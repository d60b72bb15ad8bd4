//! Lets values share a variable where the first is dead when the second is set.
//!
//! A construct's result is set only by the jumps to it, and control then goes straight there. So it may take over any
//! variable that is declared outside the construct and not needed after it. That is what turns the `Param`s of a sum in
//! a loop back into one variable and `+=`.

use super::{Marks, NOWHERE, Plan};
use hachure_ir::{Body, Flags, Inst, InstId, Module, Op, Value, op_set};

struct Walk<'a> {
    plan: &'a mut Plan,
    module: &'a Module,
    body: &'a Body,
    /// The instructions before this one are parameters that cannot be assigned.
    first_assignable: InstId,
}

/// Gives each held value its home.
pub(super) fn choose(plan: &mut Plan, module: &Module, body: &Body, has_let: bool) {
    if !body.has_any(&op_set!(Loop | Param | CompositeInsert | VectorInsertDynamic)) {
        return (0..).zip(&mut plan.slots).for_each(|(id, slot)| {
            slot.home = if slot.marks.contains(Marks::HELD) { id } else { slot.home };
        });
    }
    plan.busy_until.clear();
    plan.busy_until.resize(body.len(), 0);
    let (function_params, mut has_merges) = (body.params().len(), false);
    let first_assignable = InstId(if has_let { function_params as u32 } else { 0 });
    let mut walk = Walk { plan, module, body, first_assignable };
    for inst in body.iter() {
        match inst.op {
            Op::Loop => walk.loop_params(inst),
            Op::Exit | Op::Continue if inst.args.len() > 1 => walk.propose(inst),
            Op::Continuing => walk.continuing_params(inst.id),
            Op::End => has_merges |= walk.results(inst.id),
            Op::Param if inst.id.index() >= function_params => {}
            _ if !walk.plan.is(inst.id, Marks::HELD) => {}
            Op::CompositeInsert => walk.settle(inst, walk.plan.holder(inst.args[1]), inst.id),
            Op::VectorInsertDynamic => walk.settle(inst, walk.plan.holder(inst.args[0]), inst.id),
            _ => walk.settle(inst, None, inst.id),
        }
    }
    if has_merges {
        resolve_merges(plan);
    }
    for id in (0..body.len() as u32).map(InstId).filter(|_| has_let) {
        let is_updated = matches!(body.op(id), Op::Param | Op::CompositeInsert | Op::VectorInsertDynamic);
        if let Some(home) = plan.holder(id.into()).filter(|&home| home != id || is_updated) {
            plan.slots[home.index()].marks |= Marks::ASSIGNED;
        }
    }
}

/// A variable that was merged into a later one names that as its home. Makes its tenants name it too.
fn resolve_merges(plan: &mut Plan) {
    let ids = 0..plan.slots.len();
    for id in ids.clone().rev().chain(ids) {
        let slot = plan.slots[id];
        if slot.marks.contains(Marks::HELD) {
            plan.slots[id].home = plan.slots[slot.home as usize].home;
        }
    }
}

impl Walk<'_> {
    /// Whether a value can live in a variable without misleading the compiler or the reader.
    fn suits(&self, value: Inst<'_>, home: InstId) -> bool {
        let (owner, flags) = (self.body.get(home), Flags::RELAXED | Flags::PRECISE);
        let (name, owner_name) = (self.body.name(value.id), self.body.name(home));
        owner.ty == value.ty
            && home >= self.first_assignable
            && owner.flags & flags == value.flags & flags
            && (name.is_none() || owner_name.is_none() || self.module[name] == self.module[owner_name])
    }

    /// Puts a value in `wish` if that is free from `place` on, and else in a variable of its own.
    #[inline]
    fn settle(&mut self, value: Inst<'_>, wish: Option<InstId>, place: InstId) {
        let is_free = |&home: &InstId| self.plan.busy_until[home.index()] <= place.0 && self.suits(value, home);
        let home = wish.filter(is_free).unwrap_or(value.id);
        let slot = &mut self.plan.slots[value.id.index()];
        slot.home = home.0;
        self.plan.busy_until[home.index()] = slot.latest.max(value.id.0);
    }

    fn loop_params(&mut self, label: Inst<'_>) {
        for (param, &initial) in self.body.params_of(label.id).zip(label.args) {
            self.settle(param, self.plan.holder(initial), label.id);
        }
    }

    /// Notes for each `Param` of a jump's destination a variable that would save a copy, or give a `+=`.
    fn propose(&mut self, jump: Inst<'_>) {
        let (body, label) = (self.body, jump.target());
        let destination = self.plan.destination(jump.id);
        let is_loop = body.op(label) == Op::Loop;
        let declared_before = label.0 + if is_loop { body.get(label).args.len() as u32 } else { 0 };
        for (param, &value) in body.params_of(destination).zip(&jump.args[1..]) {
            let updated = || {
                let inst = body.def(value).filter(|inst| self.plan.is(inst.id, Marks::INLINE))?;
                let home = self.plan.holder(*inst.args.first().filter(|_| inst.op != Op::Variable)?)?;
                (!body.name(home).is_none() && !body.name(param.id).is_none()).then_some(home)
            };
            let wish = self.plan.holder(value).or_else(updated).filter(|&home| {
                let is_continuing_param =
                    is_loop && jump.op == Op::Exit && self.is_param_of(home, body.next_marker(label));
                (home.0 <= declared_before || is_continuing_param)
                    && self.plan.busy_until[home.index()] <= destination.0
                    && self.suits(param, home)
            });
            let slot = &mut self.plan.slots[param.id.index()];
            if let (NOWHERE, Some(home)) = (slot.home, wish) {
                slot.home = home.0;
            }
        }
    }

    fn is_param_of(&self, id: InstId, marker: InstId) -> bool {
        id > marker && id.index() <= marker.index() + self.body.params_of(marker).len()
    }

    /// What goes straight on to a parameter of the loop had best be put there at once.
    fn continuing_params(&mut self, marker: InstId) {
        let (body, repeat) = (self.body, self.body.terminator(marker));
        let params = marker.0 + 1..marker.0 + 1 + body.params_of(marker).len() as u32;
        if repeat.op == Op::Repeat {
            for (next, value) in body.params_of(repeat.target()).zip(&repeat.args[1..]) {
                if let Some(param) = value.as_inst().filter(|id| params.contains(&id.0)) {
                    self.plan.slots[param.index()].home = self.plan.home(next.id).0;
                }
            }
        }
        self.settle_params(marker);
    }

    fn settle_params(&mut self, marker: InstId) {
        for param in self.body.params_of(marker) {
            if self.plan.is(param.id, Marks::HELD) {
                let wish = Some(InstId(self.plan.slots[param.id.index()].home)).filter(|home| home.0 != NOWHERE);
                self.settle(param, wish, marker);
            }
        }
    }

    /// Settles a construct's results, and says whether variables of its arms were merged into them.
    fn results(&mut self, end: InstId) -> bool {
        let (body, label) = (self.body, self.body.next_marker(end));
        self.settle_params(end);
        if body.op(label) != Op::If || self.plan.is(label, Marks::EXPRESSION) {
            return false;
        }
        let mut has_merges = false;
        for arm in [label, body.next_marker(label)] {
            let exit = body.terminator(arm);
            if exit.op == Op::Exit && exit.target() == label {
                for (param, &value) in body.params_of(end).zip(&exit.args[1..]) {
                    has_merges |= self.merge(value, arm, param);
                }
            }
        }
        has_merges
    }

    /// Lets a variable of an arm be the result's own, which nothing else uses until the arm ends.
    fn merge(&mut self, value: Value, arm: InstId, result: Inst<'_>) -> bool {
        let Some(home) = self.plan.holder(value) else { return false };
        // Where two results carry one value, its variable has already become the first of them.
        let is_in_arm = arm < home && home < self.body.next_marker(arm);
        let fits = is_in_arm && self.plan.declares(home) && self.plan.declares(result.id) && self.suits(result, home);
        if fits {
            self.plan.slots[home.index()].home = result.id.0;
        }
        fits
    }
}
