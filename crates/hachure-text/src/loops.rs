//! Finds the `for`, `while` or `do` in a loop.
//!
//! A test at the top of the body becomes the condition, and a continuing region of one assignment the step. Any other
//! continuing region follows the body, unless a `continue` would skip it there: then it leads the body behind
//! a flag. A step never has a comma or assigns a constant: NVIDIA's driver 580 can run such a step after a `break`, and
//! WebGL 2 refuses a comma between arrays or void calls. That driver runs any step after a `break` in a loop that it
//! unrolls, so in its languages the step of a loop with a `break` changes only what the header declares.

use crate::control::Task;
use crate::expression::Prec;
use crate::plan::{Marks, gives_pair};
use crate::{Initial, Printer};
use hachure_ir::{Effect, Flags, Inst, InstId, Op, TypeId, Value};
use hachure_passes::legalize::loops::may_miss_bound;
use hachure_passes::legalize::query::trace;
use std::ops::Range;

/// An `If` of which one arm only breaks out of the loop.
#[derive(Clone, Copy)]
struct Test {
    label: InstId,
    /// The marker of the other arm.
    stay: InstId,
}

impl<'a> Printer<'a> {
    /// Whether a statement declares a variable for just the loop that comes next.
    pub(crate) fn starts_loop(&self, inst: Inst<'_>) -> bool {
        let next = InstId(inst.id.0 + 1);
        inst.op == Op::Store
            && self.body.op(next) == Op::Loop
            && self.body.get(next).args.is_empty()
            && self.declared_by(inst).is_some_and(|variable| self.plan.ends_by(variable.id, self.body.end_of(next)))
    }

    /// The test with which a region starts.
    fn test(&self, region: Range<InstId>, repetition: InstId) -> Option<Test> {
        let label = self.next_printed(region).filter(|inst| inst.op == Op::If)?.id;
        let breaks = |arm| {
            let exit = self.lone_terminator(self.region(arm));
            exit.is_some_and(|exit| exit.op == Op::Exit && exit.target() == repetition && !self.has_transfers(exit))
        };
        let second = self.body.next_marker(label);
        let stay = if breaks(second) { Some(label) } else { breaks(label).then_some(second) };
        stay.map(|stay| Test { label, stay })
    }

    /// A test's condition without its negations, and the value of that at which the loop goes on.
    fn bare_condition(&self, test: Test) -> (Option<Inst<'a>>, bool) {
        let (mut condition, mut goes_on) = (self.body.def(self.body.get(test.label).args[0]), test.stay == test.label);
        while let Some(not) = condition.filter(|inst| inst.op == Op::LogicalNot) {
            (condition, goes_on) = (self.body.def(not.args[0]), !goes_on);
        }
        (condition, goes_on)
    }

    /// Whether a bare condition is only safe in an `if` with a `break`.
    fn is_miscounted(&self, label: InstId, (condition, goes_on): (Option<Inst<'_>>, bool)) -> bool {
        self.dialect.may_miscount_loops()
            && condition.is_some_and(|it| may_miss_bound(&self.module.consts, self.body, label, it, goes_on))
    }

    /// The test for a loop's header. NVIDIA's driver 580 miscounts the rounds if that has `&&`, `||` or a variable lane,
    /// so such a test stays in the body.
    fn header_test(&self, label: InstId) -> Option<Test> {
        let test = self.test(self.region(label), label)?;
        let (condition, _) = Some(self.bare_condition(test)).filter(|&bare| !self.is_miscounted(label, bare))?;
        let is_compound = |inst: Inst<'_>| {
            matches!(inst.op, Op::LogicalAnd | Op::LogicalOr | Op::Param) && self.plan.is(inst.id, Marks::INLINE)
        };
        (!condition.is_some_and(|inst| is_compound(inst) || self.has_variable_lane(inst.value()))).then_some(test)
    }

    /// Whether the text of a value picks from a vector by a variable index.
    fn has_variable_lane(&self, value: Value) -> bool {
        let Some(inst) = self.body.def(value).filter(|inst| self.plan.is(inst.id, Marks::INLINE)) else { return false };
        let is_lane = match inst.op {
            Op::VectorExtractDynamic => true,
            Op::Load => {
                let (root, path) = trace(self.body, inst.args[0]);
                let whole = self.module.types.as_pointer(self.module.type_of(self.body, root)).map(|(_, ty)| ty);
                let part = |ty, index: Value| self.module.types.part(ty, self.module.consts.as_u32(index).unwrap_or(0));
                let parent = |outer: &[Value]| whole.and_then(|whole| outer.iter().copied().try_fold(whole, part));
                path.split_last()
                    .is_some_and(|(last, outer)| !last.is_const() && parent(outer).is_some_and(TypeId::is_vector))
            }
            _ => false,
        };
        is_lane || inst.args.iter().any(|&arg| self.has_variable_lane(arg))
    }

    fn stay_condition(&mut self, test: Test) {
        self.condition(self.body.get(test.label).args[0], test.stay == test.label, Prec::Lowest);
    }

    /// The test that is all of a continuing region, unless it would give `do { } while (false)`.
    fn final_test(&self, label: InstId) -> Option<Test> {
        let region = self.region(self.body.next_marker(label));
        let test = self.test(region.clone(), label).filter(|test| !self.body.get(test.label).args[0].is_const())?;
        let rest = self.after_params(self.body.end_of(test.label))..region.end;
        let is_alone = self.prints_nothing(self.region(test.stay)) && self.prints_nothing(rest);
        (is_alone && !self.is_miscounted(label, self.bare_condition(test))).then_some(test)
    }

    pub(crate) fn do_while_test(&mut self, label: InstId) {
        let Some(test) = self.final_test(label) else { return };
        if self.syntax.has_continuing {
            self.begin_line();
            self.put("continuing { break if ");
            self.condition(self.body.get(test.label).args[0], test.stay != test.label, Prec::Lowest);
            self.put("; }\n");
            return self.then([Task::Close("}")]);
        }
        self.indent -= 1;
        self.begin_line();
        self.put("} while (");
        self.stay_condition(test);
        self.put(");\n");
    }

    /// Prints a continuing region as the third part of a `for`, or says that it is not fit for one.
    fn step(&mut self, mut region: Range<InstId>) -> bool {
        self.in_header = true;
        let mut is_fit = true;
        while let Some(inst) = self.next_printed(region.clone()).filter(|_| is_fit) {
            region.start = InstId(inst.id.0 + 1);
            match inst.op {
                Op::Repeat if inst.args[1..].iter().any(|next| next.is_const()) => is_fit = false,
                Op::Store if inst.args[1].is_const() => is_fit = false,
                Op::Repeat => is_fit = self.parallel_copy(inst, inst.target()),
                Op::Unreachable => {}
                Op::Store if self.declared_by(inst).is_some() => is_fit = false,
                Op::Variable | Op::ControlBarrier | Op::MemoryBarrier | Op::DemoteToHelperInvocation => is_fit = false,
                op if op.is_label() || op.is_terminator() || gives_pair(op) || self.plan.declares(inst.id) => {
                    is_fit = false
                }
                Op::CompositeConstruct if self.needs_list(inst.ty) => is_fit = false,
                op if self.dialect.is_statement(op) => is_fit = false,
                _ => self.statement(inst),
            }
        }
        self.in_header = false;
        is_fit
    }

    /// Sets a loop's parameter before the loop.
    fn initialize(&mut self, param: Inst<'_>, label: Inst<'_>) {
        let value = label.args[(param.id.0 - label.id.0 - 1) as usize];
        let is_undefined = self.module.consts.is_undef(value);
        if self.plan.holder(value) == Some(self.plan.home(param.id)) || is_undefined && !self.plan.declares(param.id) {
            return;
        }
        self.begin_statement();
        self.define_as(param, value);
        self.end_statement();
    }

    /// The parameter that the header declares: one that the step sets and that ends with the loop.
    fn counter(&self, label: InstId, continuing: InstId) -> Option<Inst<'a>> {
        let (repeat, end) = (self.body.terminator(continuing), self.body.next_marker(continuing));
        let values = repeat.args.get(1..).filter(|_| repeat.op == Op::Repeat)?;
        let mut params = self.body.params_of(label).zip(values);
        let is_counter = |&(param, &next): &(Inst<'_>, &_)| {
            self.plan.declares(param.id) && self.plan.ends_by(param.id, end) && self.plan.holder(next) != Some(param.id)
        };
        params.find(is_counter).map(|(param, _)| param)
    }

    /// Whether it would show if a loop's step ran once more after a `break`.
    fn shows_extra_step(&self, label: InstId, store: Option<Inst<'_>>) -> bool {
        let (continuing, declared) = (self.body.next_marker(label), store.map(|store| store.args[0]));
        let is_lasting = |inst: Inst<'_>| match inst.op {
            Op::Store => declared != Some(inst.args[0]),
            Op::Repeat => self.has_transfers(inst) && self.counter(label, continuing).is_none(),
            op => op.effect() == Effect::Writes,
        };
        let mut exits = self.body.range(self.region(label)).filter(|it| it.op == Op::Exit && it.target() == label);
        self.body.range(self.region(continuing)).any(is_lasting)
            && exits.nth(usize::from(self.header_test(label).is_some())).is_some()
    }

    /// A loop, and the store before it for which [`Printer::starts_loop`] holds.
    pub(crate) fn repetition(&mut self, label: Inst<'a>, store: Option<Inst<'a>>) {
        let continuing = self.body.next_marker(label.id);
        let (body, tail) = (self.region(label.id), self.region(continuing));
        self.declare_params(continuing);

        // The step is printed first, to learn whether it can be one, and then moved to its place.
        let (start, statements) = (self.out.len(), self.statements);
        let has_header = self.step(tail.clone())
            && self.statements - statements <= 1
            && !(self.syntax.may_step_after_break
                && self.statements > statements
                && self.shows_extra_step(label.id, store));
        let mut step = std::mem::take(&mut self.buffers.step);
        step.clear();
        step.push_str(if has_header { &self.out[start..] } else { "" });
        self.out.truncate(start);

        let counter = self.counter(label.id, continuing).filter(|_| !step.is_empty());
        for param in self.body.params_of(label.id).filter(|param| counter.is_none_or(|it| it.id != param.id)) {
            self.initialize(param, label);
        }
        store.filter(|_| step.is_empty()).into_iter().for_each(|store| self.store(store));

        self.dialect.loop_attribute(self, label);
        if has_header {
            let test = self.header_test(label.id);
            self.header_line(label, counter.or(store), test, &step);
            self.then([Task::Close("}")]);
            self.loop_body(body, test);
        } else if self.final_test(label.id).is_some() {
            let opening = if self.syntax.has_continuing { "loop {" } else { "do {" };
            self.then([Task::Open(opening), Task::Code(body), Task::While(label.id)]);
        } else if self.plan.is(label.id, Marks::CONTINUED) && self.fits_continuing(label.id, tail.clone()) {
            self.then([Task::Open("continuing {"), Task::Code(tail), Task::Close("}"), Task::Close("}")]);
            self.then([Task::Open("loop {"), Task::Code(body)]);
        } else if self.plan.is(label.id, Marks::CONTINUED) {
            self.flagged_loop(body, tail);
        } else {
            let test = self.header_test(label.id);
            self.header_line(label, None, test, "");
            self.then([Task::Code(tail), Task::Close("}")]);
            self.loop_body(body, test);
        }
        self.buffers.step = step;
    }

    /// Whether a continuing region can be a `continuing` block. Nothing may leave one, and its loop needs a way out.
    fn fits_continuing(&self, label: InstId, tail: Range<InstId>) -> bool {
        let exits = |inst: Inst<'_>| inst.op == Op::Exit && inst.target() == label;
        self.syntax.has_continuing
            && !self.body.range(tail).any(exits)
            && self.body.range(self.region(label)).any(exits)
    }

    fn header_line(&mut self, label: Inst<'a>, first: Option<Inst<'a>>, test: Option<Test>, step: &str) {
        self.begin_line();
        if step.is_empty() {
            self.put("while (");
            match test {
                Some(test) => self.stay_condition(test),
                None => self.put("true"),
            }
        } else {
            self.put("for (");
            if let Some(first) = first {
                self.in_header = true;
                if first.op == Op::Store {
                    self.store(first)
                } else {
                    self.initialize(first, label)
                }
                self.in_header = false;
            }
            self.put(if test.is_some() { "; " } else { ";" });
            test.into_iter().for_each(|test| self.stay_condition(test));
            self.put("; ");
            self.put(step);
        }
        self.put(") {\n");
        self.indent += 1;
    }

    fn loop_body(&mut self, body: Range<InstId>, test: Option<Test>) {
        let Some(test) = test else { return self.then([Task::Code(body)]) };
        let end = self.body.end_of(test.label);
        self.declare_params(end);
        self.then([Task::Code(self.region(test.stay)), Task::Code(self.after_params(end)..body.end)]);
    }

    fn flagged_loop(&mut self, body: Range<InstId>, tail: Range<InstId>) {
        let flag = self.names.local("again");
        self.begin_line();
        self.put("for (");
        self.variable(TypeId::BOOL, Flags::empty(), flag, Initial::Follows);
        self.put("false;; ");
        self.name(flag);
        self.put(" = true) {\n");
        self.indent += 1;
        self.begin_line();
        self.put("if (");
        self.name(flag);
        self.put(") {\n");
        self.indent += 1;
        self.then([Task::Code(tail), Task::Close("}"), Task::Code(body), Task::Close("}")]);
    }
}
