//! Turns variables into SSA values, splitting arrays and structs on the way.
//!
//! A variable has one *slot* for each piece that is stored separately, and the walk keeps each slot's current value.
//! With structured control flow no dominance frontiers are needed (Brandis and Mössenböck, "Single-Pass Generation of
//! Static Single-Assignment Form for Structured Languages"): a construct gets a `Param` for each slot that is stored
//! inside it and may be loaded later. [`plan`] finds those first.
//!
//! It leaves alone a variable whose address is passed on, one with an array or matrix indexed at run time, and one that
//! is stored in a case that falls through. Of those, one that is never loaded loses its stores, and one that is only
//! ever given one constant gets that as its initializer.

mod plan;
mod privates;
mod slots;

use crate::{debug_verify, for_functions};
use hachure_ir::view::{CopyMemory, Store};
use hachure_ir::{Args, Flags, FuncId, Inst, InstId, Mode, Module, Op, Rewriter, Value};
use plan::{Fate, Plan, Stored};
pub(crate) use privates::Privates;
pub(crate) use slots::{MAX_SLOTS, slot_count};

/// Promotes the local variables, and the private ones that carry nothing from one function to another.
pub fn promote(module: &mut Module) {
    let privates = Privates::survey(module);
    for_functions(module, |module, function| _ = promote_in(module, function, &privates));
    debug_verify(module, "promote");
}

/// Says whether it changed anything.
pub(crate) fn promote_in(module: &mut Module, function: FuncId, privates: &Privates) -> bool {
    let Some(plan) = Plan::make(module, function, privates) else { return false };
    Rewriter::walk(module, function, Mode::Simplify, |b, old| {
        let mut promoter =
            Promoter { plan: &plan, values: vec![Value::NONE; plan.slots.len()], entry_values: Vec::new() };
        promoter.start_globals(b);
        old.iter().for_each(|inst| promoter.rewrite(b, inst));
    });
    true
}

struct Promoter<'p> {
    plan: &'p Plan,
    /// What each slot holds, or [`Value::NONE`] if that is undefined.
    values: Vec<Value>,
    /// For each open construct, what its slots held on the way in.
    entry_values: Vec<Value>,
}

impl<'p> Promoter<'p> {
    fn start_globals(&mut self, b: &mut Rewriter<'_>) {
        for variable in &self.plan.variables {
            match (variable.pointer.as_global(), variable.fate) {
                (Some(global), Fate::Promoted) => self.initialize(b, variable, b.module[global].init),
                (Some(global), Fate::Initialized(constant)) => b.module[global].init = Some(constant),
                _ => {}
            }
        }
    }

    fn rewrite(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        match inst.op {
            Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::Load | Op::Store | Op::CopyMemory => {
                self.rewrite_access(b, inst);
            }
            Op::Exit | Op::Continue | Op::Repeat if !b.is_dead() => {
                let args = self.with_carried(b, inst, inst.target());
                b.copy_as(Inst { args: &args, ..inst });
            }
            op if op.is_marker() => self.rewrite_marker(b, inst),
            _ => b.copy(inst),
        }
    }

    fn rewrite_access(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        let variable_of =
            |pointer: Value| self.plan.variable(b.old(), pointer).filter(|variable| variable.fate != Fate::Kept);
        // Each of the others has its pointer first.
        let pointer = if inst.op == Op::Variable { inst.value() } else { inst.args[0] };
        let variable = variable_of(pointer);
        if inst.op == Op::CopyMemory
            && let CopyMemory { target, source, .. } = CopyMemory::unpack(inst.args)
            && variable.or(variable_of(source)).is_some()
        {
            let value = self.load(b, source, Flags::empty());
            return self.store(b, target, value);
        }
        let Some(variable) = variable else { return b.copy(inst) };
        b.span = b.old().span(inst.id);
        let is_one_slot = variable.fate == Fate::Promoted && !variable.is_split && pointer == variable.pointer;
        let stored = || Store::unpack(inst.args).value;
        match (inst.op, variable.fate) {
            (Op::Store, _) if is_one_slot => self.set(b, variable.first_slot, b.map(stored())),
            (Op::Load, _) if is_one_slot && !inst.flags.contains(Flags::NON_UNIFORM) => {
                let value = self.value(b, variable.first_slot);
                b.replace(inst.id, value);
            }
            (Op::Store, _) => self.store(b, pointer, b.map(stored())),
            (Op::Variable, Fate::Initialized(constant)) => b.copy_as(Inst { args: &[constant], ..inst }),
            (_, Fate::Initialized(_)) => b.copy(inst),
            (Op::Variable, Fate::Promoted) => self.initialize(b, variable, inst.args.first().copied()),
            (Op::Load, _) => {
                let value = self.load(b, pointer, inst.flags);
                b.replace(inst.id, value);
            }
            _ => {}
        }
    }

    fn value(&self, b: &mut Rewriter<'_>, slot: usize) -> Value {
        match self.values[slot] {
            Value::NONE => b.module.consts.undef(self.plan.slots[slot].ty),
            value => value,
        }
    }

    fn set(&mut self, b: &mut Rewriter<'_>, slot: usize, value: Value) {
        b.name(value, self.plan.slots[slot].name);
        self.values[slot] = value;
    }

    /// The operands of a jump or a `Loop`, followed by what the slots hold that the construct carries.
    fn with_carried(&self, b: &mut Rewriter<'_>, inst: Inst<'_>, label: InstId) -> Args {
        let mut args = b.args(inst);
        for each in self.plan.stored_in(label).iter().filter(|each| each.is_carried) {
            args.push(self.value(b, each.slot));
        }
        args
    }

    fn rewrite_marker(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        let label = self.plan.label_of(inst.id);
        let stored = self.plan.stored_in(label);
        if inst.op.is_label() {
            self.entry_values.extend(stored.iter().map(|each| self.values[each.slot]));
        }
        b.span = b.old().span(inst.id);
        let received = match inst.op {
            Op::Loop => {
                let initial = self.with_carried(b, inst, label);
                let (new, params) = b.begin_loop(&initial);
                b.hint(new, inst.flags);
                b.set_label(label, new);
                params
            }
            Op::Continuing => b.begin_continuing(),
            Op::End => {
                self.entry_values.truncate(self.entry_values.len() - stored.len());
                b.end()
            }
            _ => {
                let entry_values = &self.entry_values[self.entry_values.len() - stored.len()..];
                stored.iter().zip(entry_values).for_each(|(each, &value)| self.values[each.slot] = value);
                return b.copy(inst);
            }
        };
        self.receive(b, inst.id, stored, received);
    }

    /// Hands what arrives at a marker to its old `Param`s, and the rest to the slots.
    fn receive(&mut self, b: &mut Rewriter<'_>, marker: InstId, stored: &[Stored], mut received: Args) {
        let own = b.old().params_of(marker);
        own.clone().zip(&received).for_each(|(param, &value)| b.set_param_flags(value, param.flags));
        let mut carried = received.iter().skip(own.len());
        for &Stored { slot, is_carried, .. } in stored {
            let value = is_carried.then(|| carried.next().copied()).flatten().unwrap_or(Value::NONE);
            b.set_param_flags(value, self.plan.slots[slot].flags);
            self.set(b, slot, value);
        }
        received.truncate(own.len());
        b.receive(received);
    }
}
