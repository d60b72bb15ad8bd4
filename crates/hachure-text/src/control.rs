//! Regions, selections and jumps. Constructs nest too deeply for recursion, so what remains to be printed is a stack.

use crate::expression::Prec;
use crate::plan::Marks;
use crate::{Cases, Initial, Printer};
use hachure_ir::{Inst, InstId, Op, Scalar, TypeId};
use std::ops::Range;

/// Something that remains to be printed.
#[derive(Clone, Debug)]
pub(crate) enum Task {
    Code(Range<InstId>),
    /// Leaves a level of indentation, and prints a line.
    Close(&'static str),
    /// The arm that a marker starts, after the `}` of the other.
    Else(InstId),
    /// A case and those after it.
    Case(InstId),
    /// The end of a loop whose test comes last.
    While(InstId),
    /// Prints a line, and enters a level of indentation.
    Open(&'static str),
    Line(&'static str),
}

impl<'a> Printer<'a> {
    pub(crate) fn run(&mut self, first: Task) {
        self.buffers.tasks.push(first);
        while let Some(task) = self.buffers.tasks.pop() {
            match task {
                Task::Code(range) => self.code(range),
                Task::Close(text) => {
                    self.indent -= 1;
                    self.line(text);
                }
                Task::Open(text) => {
                    self.line(text);
                    self.indent += 1;
                }
                Task::Line(text) => self.line(text),
                Task::Else(arm) => self.else_arm(arm),
                Task::Case(marker) => self.case(marker),
                Task::While(test) => self.do_while_test(test),
            }
        }
    }

    /// Schedules tasks, to be done in the order given.
    pub(crate) fn then<const N: usize>(&mut self, tasks: [Task; N]) {
        self.buffers.tasks.extend(tasks.into_iter().rev());
    }

    /// Prints up to the first construct, and schedules the rest.
    fn code(&mut self, mut range: Range<InstId>) {
        let mut initializer = None;
        while let Some(inst) = self.next_printed(range.clone()) {
            range.start = InstId(inst.id.0 + 1);
            if inst.op.is_label() {
                self.span = self.body.span(inst.id);
                let end = self.body.end_of(inst.id);
                self.then([Task::Code(self.after_params(end)..range.end)]);
                self.declare_params(end);
                return match inst.op {
                    Op::If => self.selection(inst.id),
                    Op::Switch => self.switch(inst),
                    Op::Loop => self.repetition(inst, initializer),
                    _ => self.block(inst.id),
                };
            }
            if inst.op.is_terminator() {
                return self.terminator(inst);
            }
            if self.starts_loop(inst) {
                initializer = Some(inst);
            } else {
                self.statement(inst);
            }
        }
    }

    /// The first instruction of a range that is a statement, a construct or a terminator.
    #[inline]
    pub(crate) fn next_printed(&self, range: Range<InstId>) -> Option<Inst<'a>> {
        let mut at = range.start;
        while at < range.end {
            if !self.plan.is(at, Marks::SILENT) {
                return Some(self.body.get(at));
            }
            at = InstId(if self.plan.is(at, Marks::EXPRESSION) { self.body.end_of(at).0 } else { at.0 } + 1);
        }
        None
    }

    pub(crate) fn after_params(&self, marker: InstId) -> InstId {
        InstId(marker.0 + 1 + self.body.params_of(marker).len() as u32)
    }

    /// The code of the region that a marker starts.
    pub(crate) fn region(&self, marker: InstId) -> Range<InstId> {
        self.after_params(marker)..self.body.next_marker(marker)
    }

    pub(crate) fn declare_params(&mut self, marker: InstId) {
        for param in self.body.params_of(marker) {
            if self.plan.declares(param.id) {
                self.begin_line();
                self.declare(param, Initial::Absent);
                self.put(";\n");
            }
        }
    }

    /// The marker whose `Param`s a jump sets, if it carries anything.
    pub(crate) fn receiver(&self, jump: Inst<'_>) -> Option<InstId> {
        (jump.op.is_jump() && jump.args.len() > 1).then(|| self.plan.destination(jump.id))
    }

    pub(crate) fn has_transfers(&self, terminator: Inst<'a>) -> bool {
        self.receiver(terminator).is_some_and(|marker| self.transfers(terminator, marker).next().is_some())
    }

    fn terminator(&mut self, inst: Inst<'a>) {
        if let Some(marker) = self.receiver(inst) {
            self.parallel_copy(inst, marker);
        }
        match inst.op {
            _ if self.plan.is(inst.id, Marks::IMPLIED) => {}
            Op::Exit if self.body.op(inst.target()) == Op::If => {}
            Op::Exit => self.line("break;"),
            Op::Continue => self.line("continue;"),
            _ => self.statement(inst),
        }
    }

    /// The terminator of a range, if nothing comes before it.
    pub(crate) fn lone_terminator(&self, range: Range<InstId>) -> Option<Inst<'a>> {
        self.next_printed(range).filter(|inst| inst.op.is_terminator())
    }

    /// Whether a terminator is a statement that takes control elsewhere.
    fn leaves(&self, terminator: Inst<'_>) -> bool {
        let ends_arm = terminator.op == Op::Exit && self.body.op(terminator.target()) == Op::If;
        !self.plan.is(terminator.id, Marks::IMPLIED) && !ends_arm
    }

    pub(crate) fn prints_nothing(&self, range: Range<InstId>) -> bool {
        self.lone_terminator(range).is_some_and(|inst| !self.leaves(inst) && !self.has_transfers(inst))
    }

    /// Prints `if (...) {` for one of the arms, and enters it.
    fn open_arm(&mut self, label: InstId, arm: InstId) {
        self.put("if (");
        self.condition(self.body.get(label).args[0], arm == label, Prec::Lowest);
        self.put(") {\n");
        self.indent += 1;
    }

    fn selection(&mut self, label: InstId) {
        let (first, second) = (label, self.body.next_marker(label));
        let leaves = |arm| self.leaves(self.body.terminator(arm));
        let is_lone = |arm| self.lone_terminator(self.region(arm)).is_some();
        // An arm that leaves needs no `else` after it, and reads best first if it is short.
        let guard = if leaves(second) && is_lone(second) && !(leaves(first) && is_lone(first)) {
            Some((second, first))
        } else {
            leaves(first).then_some((first, second))
        };
        self.begin_line();
        match guard {
            Some((guard, rest)) => {
                self.open_arm(label, guard);
                self.then([Task::Code(self.region(guard)), Task::Close("}"), Task::Code(self.region(rest))]);
            }
            None => self.if_else(label),
        }
    }

    fn if_else(&mut self, label: InstId) {
        let (mut first, mut second) = (label, self.body.next_marker(label));
        if self.prints_nothing(self.region(first)) && !self.prints_nothing(self.region(second)) {
            std::mem::swap(&mut first, &mut second);
        }
        self.open_arm(label, first);
        let rest = if self.prints_nothing(self.region(second)) { Task::Close("}") } else { Task::Else(second) };
        self.then([Task::Code(self.region(first)), rest]);
    }

    fn else_arm(&mut self, arm: InstId) {
        self.indent -= 1;
        self.begin_line();
        self.put("} else ");
        let region = self.region(arm);
        if let Some(inner) = self.next_printed(region.clone()).filter(|inst| inst.op == Op::If) {
            let end = self.body.end_of(inner.id);
            let declares = self.body.params_of(end).any(|param| self.plan.declares(param.id));
            if !declares && self.prints_nothing(self.after_params(end)..region.end) {
                return self.if_else(inner.id);
            }
        }
        self.put("{\n");
        self.indent += 1;
        self.then([Task::Code(region), Task::Close("}")]);
    }

    /// The type that a switch compares in.
    fn selector_type(&mut self, ty: TypeId) -> Scalar {
        if ty.bits() > 32 {
            self.refuse("a switch on a 64-bit integer");
        }
        if ty.is_signed() { Scalar::I32 } else { Scalar::U32 }
    }

    fn switch(&mut self, label: Inst<'_>) {
        let scalar = self.selector_type(self.type_of(label.args[0]));
        self.begin_line();
        self.put("switch (");
        self.operand_as(label.args[0], scalar.ty(), Prec::Lowest);
        self.put(") {\n");
        self.indent += 1;
        self.then([Task::Case(self.body.next_marker(label.id)), Task::Close("}")]);
    }

    fn case(&mut self, marker: InstId) {
        let case = self.body.get(marker);
        if case.op != Op::Case {
            return;
        }
        self.begin_line();
        let is_list = self.syntax.cases == Cases::EndAlone;
        for (index, &value) in case.args.iter().enumerate() {
            let (ty, bits) = (self.type_of(value), self.module.consts.bits(value).unwrap_or(0));
            let extended = ty.scalar().filter(|_| ty.is_signed()).map_or(bits, |own| own.sign_extend(bits) as u64);
            let scalar = self.selector_type(ty);
            self.put(if is_list && index > 0 { "" } else { "case " });
            self.literal(scalar, extended & scalar.mask(), Prec::Lowest);
            self.put(if is_list && index + 1 < case.args.len() { ", " } else { ": " });
        }
        if case.args.is_empty() {
            self.put("default: ");
        }
        let next = Task::Case(self.body.next_marker(marker));
        if self.lone_terminator(self.region(marker)).is_some_and(|inst| inst.op == Op::Fallthrough) {
            self.out.pop();
            self.put("\n");
            return self.then([next]);
        }
        self.put("{\n");
        self.indent += 1;
        self.then([Task::Close("}"), next]);
        let ends_plainly = matches!(self.body.terminator(marker).op, Op::Exit | Op::Return | Op::ReturnValue);
        if self.syntax.cases == Cases::MustBreak && !ends_plainly {
            self.then([Task::Line("break;")]);
        }
        self.then([Task::Code(self.region(marker))]);
    }

    fn block(&mut self, label: InstId) {
        let [opening, closing] = self.syntax.block;
        self.then([Task::Open(opening), Task::Code(self.region(label)), Task::Close(closing)]);
    }
}
