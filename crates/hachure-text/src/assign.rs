//! Assignments: stores, updates of a part, results that come in pairs, and the copies that a jump makes at once.

use crate::expression::{Prec, is_shift};
use crate::function::Initial;
use crate::plan::{Marks, known_truth, shuffle_runs};
use crate::printer::Printer;
use crate::spelling::{Spelling, with_sign};
use hachure_ir::view::{Insert, Store};
use hachure_ir::{Flags, Inst, InstId, Op, Scalar, StorageClass, TypeId, Value};
use smallvec::SmallVec;

/// One of the values that a jump carries, and the `Param` that receives it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    param: InstId,
    value: Value,
    truth: Option<bool>,
}

/// How often the copies of a jump are searched for those that can go next. The rest go through temporaries.
const MAX_ROUNDS: usize = 4;

impl<'a> Printer<'a> {
    pub(crate) fn store(&mut self, inst: Inst<'_>) {
        let Store { pointer, value, .. } = Store::unpack(inst.args);
        let is_old_value = |p: &Self, operand| {
            p.inline(operand).is_some_and(|load| load.op == Op::Load && p.is_same_place(load.args[0], pointer))
        };
        // DXC never finishes with a static array that is assigned to itself.
        let is_private = |(class, ty): (_, TypeId)| class == StorageClass::Private && !ty.is_numeric();
        if is_old_value(self, value) && self.module.types.as_pointer(self.type_of(pointer)).is_some_and(is_private) {
            return;
        }
        self.begin_statement();
        if let Some(variable) = self.declared_by(inst) {
            self.declare(variable, Initial::Follows);
            self.expression(value, Prec::Lowest);
            return self.end_statement();
        }
        self.dialect.written_place(self, pointer);
        let (own, native) = (self.type_of(value), self.dialect.native_type(self, pointer, self.type_of(value)));
        match self.inline(value).filter(|_| own == native && self.dialect.updates_in_place(self, pointer)) {
            Some(inst) if inst.op == Op::VectorShuffle && self.swizzled_store(inst, is_old_value) => {}
            Some(inst) => self.update(inst, is_old_value),
            None => {
                self.put(" = ");
                self.operand_as(value, native, Prec::Lowest);
            }
        }
        self.end_statement();
    }

    /// The variable whose declaration has waited for this store.
    pub(crate) fn declared_by(&self, store: Inst<'_>) -> Option<Inst<'a>> {
        let variable = self.body.def(store.args[0]).filter(|inst| inst.op == Op::Variable)?;
        (self.plan.first_store(variable.id) == Some(store.id)).then_some(variable)
    }

    /// Prints `.xy = v` for a shuffle that keeps the other lanes of the old value where they are, if it is one.
    fn swizzled_store(&mut self, shuffle: Inst<'_>, is_old_value: impl Fn(&Self, Value) -> bool) -> bool {
        let (old, new) = (shuffle.args[0], shuffle.args[1]);
        if !self.syntax.has_swizzled_stores || old == new || !is_old_value(self, old) {
            return false;
        }
        let (mut written, mut read, mut at) = (SmallVec::<[u8; 4]>::new(), SmallVec::<[u8; 4]>::new(), 0);
        for run in shuffle_runs(self.module, self.body, shuffle.args) {
            for &lane in &run.lanes {
                if run.source == new {
                    written.push(at);
                    read.push(lane);
                } else if lane != at {
                    return false;
                }
                at += 1;
            }
        }
        if !written.is_empty() {
            self.lanes(&written);
            self.put(" = ");
            self.swizzle(new, &read, Prec::Lowest);
        }
        !written.is_empty()
    }

    /// What follows the place in an assignment: `++`, `+= b` or `= a + b`.
    pub(crate) fn update(&mut self, inst: Inst<'_>, is_old_value: impl Fn(&Self, Value) -> bool) {
        let operator = match self.dialect.spelling(inst).filter(|_| !inst.ty.is_bool()) {
            Some(Spelling::Infix(operator, _, sign)) if with_sign(inst.ty, sign) == inst.ty => operator,
            _ => "",
        };
        if operator.is_empty() || self.type_of(inst.args[0]) != inst.ty || !is_old_value(self, inst.args[0]) {
            self.put(" = ");
            return self.operation(inst, Prec::Lowest);
        }
        match (inst.op, self.module.consts.bits(inst.args[1])) {
            (Op::IAdd, Some(1)) => self.put("++"),
            (Op::ISub, Some(1)) => self.put("--"),
            _ => {
                self.put(&operator[..if is_shift(inst.op) { 3 } else { 2 }]);
                self.put("= ");
                self.right_operand(inst, inst.ty, Prec::Lowest);
            }
        }
    }

    /// Copies a composite into the result's variable, unless it is there, and assigns the part.
    pub(crate) fn insert(&mut self, inst: Inst<'_>) {
        let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
        let is_idle = self.module.consts.is_undef(whole) && !self.plan.declares(inst.id);
        if self.plan.holder(whole) != Some(self.plan.home(inst.id)) && !is_idle {
            self.begin_statement();
            self.define_as(inst, whole);
            self.end_statement();
        }
        self.begin_statement();
        self.local(inst.id);
        if inst.op == Op::VectorInsertDynamic {
            self.subscript(inst.ty, indices[0]);
        } else {
            self.literal_path(inst.ty, indices);
        }
        self.put(" = ");
        self.expression(part, Prec::Lowest);
        self.end_statement();
    }

    /// The copies of a jump to `marker` that change anything.
    pub(crate) fn transfers(&self, jump: Inst<'a>, marker: InstId) -> impl Iterator<Item = Transfer> + use<'_, 'a> {
        (marker.0 + 1..).map(InstId).zip(&jump.args[1..]).filter_map(move |(param, &value)| {
            let truth = known_truth(self.body, jump, value);
            let is_there = truth.is_none() && self.plan.holder(value) == Some(self.plan.home(param));
            let is_idle = is_there || !self.plan.is(param, Marks::HELD) || self.module.consts.is_undef(value);
            (!is_idle).then_some(Transfer { param, value, truth })
        })
    }

    /// Makes a jump's copies as if all at once. In a header no temporary can be declared, and then it gives up.
    pub(crate) fn parallel_copy(&mut self, jump: Inst<'a>, marker: InstId) -> bool {
        let mut pending: SmallVec<[Transfer; 8]> = self.transfers(jump, marker).collect();
        if let [only] = pending[..] {
            self.transfer(only);
            return true;
        }
        pending.iter().for_each(|&transfer| self.count_reads(transfer, 1));
        for _ in 0..MAX_ROUNDS {
            pending.retain(|&mut transfer| {
                let is_read = self.plan.readers[self.plan.home(transfer.param).index()] > 0;
                if !is_read {
                    self.transfer(transfer);
                    self.count_reads(transfer, -1);
                }
                is_read
            });
        }
        pending.iter().for_each(|&transfer| self.count_reads(transfer, -1));
        let Some(last) = pending.pop() else { return true };
        if self.in_header {
            return false;
        }
        let names: Vec<_> = pending.iter().map(|_| self.names.temporary()).collect();
        for (&transfer, &name) in pending.iter().zip(&names) {
            self.begin_line();
            self.variable(self.body.ty(transfer.param), Flags::empty(), name, Initial::IsFinal);
            self.transferred(transfer);
            self.put(";\n");
        }
        self.transfer(last);
        for (&transfer, &name) in pending.iter().zip(&names) {
            self.begin_line();
            self.local(transfer.param);
            self.put(" = ");
            self.name(name);
            self.put(";\n");
        }
        true
    }

    /// Counts a copy among the readers of the variables that it reads, but for the one that it sets.
    fn count_reads(&mut self, transfer: Transfer, change: i32) {
        let (mut readers, own) = (std::mem::take(&mut self.plan.readers), self.plan.home(transfer.param));
        if transfer.truth.is_none() {
            self.plan.for_each_holder(self.module, self.body, transfer.value, &mut |home| {
                if home != own {
                    readers[home.index()] = readers[home.index()].wrapping_add_signed(change);
                }
            });
        }
        self.plan.readers = readers;
    }

    fn transfer(&mut self, transfer: Transfer) {
        let home = self.plan.home(transfer.param);
        self.begin_statement();
        self.local(transfer.param);
        match self.inline(transfer.value).filter(|_| transfer.truth.is_none()) {
            Some(inst) => self.update(inst, |p, operand| p.plan.holder(operand) == Some(home)),
            None => {
                self.put(" = ");
                self.transferred(transfer);
            }
        }
        self.end_statement();
    }

    fn transferred(&mut self, transfer: Transfer) {
        match transfer.truth {
            Some(truth) => self.literal(Scalar::Bool, truth.into(), Prec::Lowest),
            None => self.expression(transfer.value, Prec::Lowest),
        }
    }
}
