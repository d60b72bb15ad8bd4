//! A function's names, its signature, and the statements that are no constructs.

use crate::control::Task;
use crate::plan::Marks;
use crate::{Aggregates, FinalReturn, Name, Prec, Printer, Zeroed};
use hachure_ir::{Body, Flags, FuncId, Inst, InstId, Module, Op, StorageClass, TypeId, Value};

/// What a variable holds when it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initial {
    /// Nothing that matters.
    Absent,
    /// The value that is printed next.
    Follows,
    /// The same, and for good.
    IsFinal,
}

/// The most members, at any depth, of a struct that [`Zeroed::ForLoops`] covers.
const MAX_ZEROED_MEMBERS: u32 = 16;

/// What is left of a budget after the members of a type, if it holds only scalars, vectors, matrices and structs.
fn members_left(module: &Module, ty: TypeId, budget: u32) -> Option<u32> {
    if ty.scalar().is_some() {
        return Some(budget);
    }
    let mut members = module.types.as_struct(ty)?.members.iter();
    members.try_fold(budget, |left, member| members_left(module, member.ty, left.checked_sub(1)?))
}

/// Whether `if`, `switch` and `return` alone show that every way through a function returns a value.
fn returns_plainly(body: &Body) -> bool {
    if !body.has(Op::ReturnValue) {
        return false;
    }
    let mut is_left = vec![false; body.len()];
    body.iter().all(|inst| match inst.op {
        Op::Exit => {
            is_left[inst.target().index()] = true;
            true
        }
        Op::Unreachable => {
            let end = inst.id.0.checked_sub(1).map(InstId).filter(|&id| body.op(id) == Op::End);
            let label = end.map(|end| body.next_marker(end));
            label.is_some_and(|label| matches!(body.op(label), Op::If | Op::Switch) && !is_left[label.index()])
        }
        op => !op.is_abort(),
    })
}

impl Printer<'_> {
    pub(crate) fn function(&mut self, id: FuncId) {
        let function = &self.module[id];
        (self.function, self.body, self.span, self.has_returned) = (id, &function.body, function.span, false);
        self.plan.make(self.module, id, self.dialect);
        self.name_locals();

        self.put("\n");
        self.indent = 1;
        self.dialect.begin_function(self, id);
        self.run(Task::Code(InstId(function.body.params().len() as u32)..InstId(function.body.len() as u32)));
        let lacks_return = match self.syntax.final_return {
            FinalReturn::IfNone => !self.body.has(Op::ReturnValue),
            FinalReturn::Always => !self.has_returned,
            FinalReturn::UnlessPlain => !self.has_returned && !returns_plainly(self.body),
        };
        if lacks_return && (function.result != TypeId::VOID || self.returned().is_some()) {
            self.put("    return ");
            match self.returned() {
                Some(name) => self.put(name),
                None => self.zero(function.result, Prec::Lowest),
            }
            self.put(";\n");
        }
        self.put("}\n");
    }

    /// The variable that a plain `return` gives.
    fn returned(&self) -> Option<&'static str> {
        self.dialect.returned().filter(|_| self.function == self.entry.function)
    }

    /// Prints the function's parameters. `print` is given what each holds or points to, and whether that is written.
    pub fn parameters(&mut self, print: &dyn Fn(&mut Self, Inst<'_>, TypeId, bool)) {
        for (index, param) in self.body.params().enumerate() {
            let (class, ty) = self.module.types.as_pointer(param.ty).unwrap_or((StorageClass::Function, param.ty));
            if class == StorageClass::AtomicCounter {
                self.refuse("an atomic counter as a parameter");
            }
            self.comma(index);
            print(self, param, ty, self.plan.writes_param(self.function, index));
        }
    }

    fn name_locals(&mut self) {
        let (body, params) = (self.body, self.body.params().len());
        self.names.begin_function(body.len());
        for id in (0..body.len() as u32).map(InstId) {
            let is_variable = body.op(id) == Op::Variable && self.plan.is_declared_variable(id);
            if is_variable || id.index() < params || self.plan.declares(id) {
                self.names.locals[id.index()] = self.names.local(&self.module[body.name(id)]);
            }
        }
        self.names.pad();
    }

    /// Declares a local variable, up to its value if one follows.
    pub fn variable(&mut self, ty: TypeId, flags: Flags, name: Name, initial: Initial) {
        if self.syntax.has_let {
            self.put(if initial == Initial::IsFinal { "let " } else { "var " });
        }
        if self.syntax.has_let && initial != Initial::Absent {
            self.name(name);
        } else {
            self.dialect.declarator(self, ty, flags, name);
        }
        if initial != Initial::Absent {
            self.put(" = ");
        } else if self.syntax.zeroed == Zeroed::All {
            self.put(" = ");
            self.zero(ty, Prec::Lowest);
        }
    }

    /// The type of an instruction's variable.
    fn held_type(&self, inst: Inst<'_>) -> TypeId {
        match self.module.types.as_pointer(inst.ty) {
            Some((_, pointee)) if inst.op == Op::Variable => pointee,
            _ => inst.ty,
        }
    }

    /// Declares the variable of an instruction whose value is undefined.
    fn declare_undefined(&mut self, inst: Inst<'_>) {
        let ty = self.held_type(inst);
        if self.syntax.zeroed == Zeroed::ForLoops
            && self.has_loops
            && members_left(self.module, ty, MAX_ZEROED_MEMBERS).is_some()
        {
            self.declare(inst, Initial::Follows);
            return self.zero(ty, Prec::Lowest);
        }
        self.declare(inst, Initial::Absent);
    }

    /// Declares the variable of an instruction.
    pub(crate) fn declare(&mut self, inst: Inst<'_>, initial: Initial) {
        let ty = self.held_type(inst);
        if self.module.types.is_handle(ty) {
            self.refuse("an image or sampler that is kept in a variable");
        }
        let is_final =
            initial == Initial::Follows && inst.op != Op::Variable && !self.plan.is(inst.id, Marks::ASSIGNED);
        self.variable(
            ty,
            inst.flags,
            self.names.locals[inst.id.index()],
            if is_final { Initial::IsFinal } else { initial },
        );
    }

    /// Prints the variable that an instruction's result goes into, declared if it is the instruction's own, and `=`.
    pub fn define(&mut self, inst: Inst<'_>) {
        if self.plan.is(inst.id, Marks::HELD) && !self.plan.declares(inst.id) {
            self.local(inst.id);
            self.put(" = ");
        } else {
            self.declare(inst, Initial::Follows);
        }
    }

    /// The same with a value. An undefined one is only for a variable that is declared here.
    pub(crate) fn define_as(&mut self, inst: Inst<'_>, value: Value) {
        if self.module.consts.is_undef(value) {
            return self.declare_undefined(inst);
        }
        self.define(inst);
        self.expression(value, Prec::Lowest);
    }

    /// Whether anything reads the result of an instruction that is a statement.
    pub fn is_used(&self, inst: Inst<'_>) -> bool {
        self.plan.is(inst.id, Marks::HELD)
    }

    /// Declares a variable for a statement to write its result to: the instruction's own, unless that exists already.
    pub fn result_variable(&mut self, inst: Inst<'_>) -> Name {
        if !self.is_used(inst) {
            self.names.locals[inst.id.index()] = self.names.temporary();
        }
        let name = self.names.locals[self.plan.home(inst.id).index()];
        if self.plan.home(inst.id) == inst.id {
            self.begin_line();
            self.variable(inst.ty, inst.flags, name, Initial::Absent);
            self.put(";\n");
        }
        name
    }

    /// Evaluates an operand into a new variable, for a statement that needs it more than once.
    pub fn hold(&mut self, value: Value) -> Name {
        let name = self.names.temporary();
        self.begin_line();
        self.variable(self.type_of(value), Flags::empty(), name, Initial::IsFinal);
        self.expression(value, Prec::Lowest);
        self.put(";\n");
        name
    }

    /// Prints whole lines, in which `$` and a digit stand for that name.
    pub fn template(&mut self, lines: &str, names: &[Name]) {
        for line in lines.lines() {
            self.begin_line();
            let mut pieces = line.split('$');
            self.put(pieces.next().unwrap_or_default());
            for piece in pieces {
                self.name(names[usize::from(piece.as_bytes()[0] - b'0')]);
                self.put(&piece[1..]);
            }
            self.put("\n");
        }
    }

    /// An instruction that is neither silent, nor a marker, nor a jump.
    pub(crate) fn statement(&mut self, inst: Inst<'_>) {
        self.span = self.body.span(inst.id);
        match inst.op {
            _ if self.dialect.statement(self, inst) => {}
            Op::Store => self.store(inst),
            Op::CompositeInsert | Op::VectorInsertDynamic => self.insert(inst),
            Op::ExtInst if self.instruction_set(inst).starts_with("NonSemantic.") => {}
            Op::CompositeConstruct if self.needs_list(inst.ty) && !self.plan.declares(inst.id) => {
                self.assign_list(inst)
            }
            _ => {
                self.begin_statement();
                self.simple_statement(inst);
                self.end_statement();
            }
        }
    }

    /// Whether a value of this type can be put together only where a variable is declared.
    pub(crate) fn needs_list(&self, ty: TypeId) -> bool {
        self.syntax.aggregates == Aggregates::Lists && !ty.is_numeric()
    }

    fn assign_list(&mut self, inst: Inst<'_>) {
        let name = self.names.temporary();
        self.begin_statement();
        self.variable(inst.ty, Flags::empty(), name, Initial::IsFinal);
        self.construct(inst.ty, inst.args);
        self.end_statement();
        self.begin_statement();
        self.define(inst);
        self.name(name);
        self.end_statement();
    }

    fn simple_statement(&mut self, inst: Inst<'_>) {
        match inst.op {
            Op::Variable => match inst.args.first() {
                Some(&value) => self.define_as(inst, value),
                None => self.declare_undefined(inst),
            },
            Op::Return | Op::ReturnValue => {
                self.has_returned |= self.indent == 1;
                self.put("return");
                if let Some(&value) = inst.args.first() {
                    self.put(" ");
                    self.expression(value, Prec::Lowest);
                } else if let Some(name) = self.returned() {
                    self.put(" ");
                    self.put(name);
                }
            }
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => self.put(self.syntax.discard),
            _ if self.plan.declares(inst.id) => {
                self.declare(inst, Initial::Follows);
                self.operation(inst, Prec::Lowest);
            }
            _ if self.plan.is(inst.id, Marks::HELD) => {
                self.local(inst.id);
                self.update(inst, |p, operand| p.plan.holder(operand) == Some(p.plan.home(inst.id)));
            }
            _ => {
                // Such a language does not let the result of a built-in function be dropped silently.
                if self.syntax.has_let && inst.ty != TypeId::VOID {
                    self.put("_ = ");
                }
                self.operation(inst, Prec::Lowest);
            }
        }
    }
}
