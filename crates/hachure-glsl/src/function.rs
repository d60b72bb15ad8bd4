//! A function's names, its signature, and the statements that are no constructs.

use crate::control::Task;
use crate::expression::Prec;
use crate::plan::Marks;
use crate::printer::Printer;
use crate::types::is_relaxed;
use hachure_ir::{BuiltIn, ExecutionModel, Flags, FuncId, Inst, InstId, Op, StorageClass, TypeId};
use hachure_passes::lower::Feature;

impl Printer<'_> {
    pub fn function(&mut self, id: FuncId) {
        let function = &self.module[id];
        (self.body, self.span) = (&function.body, function.span);
        self.plan.make(self.module, id, self.target.es);
        self.name_locals();

        self.put("\n");
        self.precision(self.module.types.innermost(function.result), is_relaxed(&function.decorations));
        self.type_name(function.result);
        if id == self.entry.function {
            self.put(" main");
        } else {
            self.put(" ");
            self.name(self.names.functions[id.index()]);
        }
        self.put("(");
        for (index, param) in function.body.params().enumerate() {
            self.comma(index);
            self.parameter(param, self.plan.writes_param(id, index));
        }
        self.put(") {\n");
        self.indent = 1;
        if id == self.entry.function {
            self.mention_sample_inputs();
        }
        self.run(Task::Code(InstId(function.body.params().len() as u32)..InstId(function.body.len() as u32)));
        if function.result != TypeId::VOID && !function.body.has_op(|op| op == Op::ReturnValue) {
            self.put("    return ");
            self.zero(function.result, &mut { u16::MAX.into() });
            self.put(";\n");
        }
        self.put("}\n");
    }

    /// OpenGL shades each sample if the text so much as names one of these, so a read that was dropped leaves the name.
    fn mention_sample_inputs(&mut self) {
        let module = self.module;
        for &id in self.entry.interface.iter().filter(|_| self.entry.model == ExecutionModel::Fragment) {
            if matches!(module[id].decorations.built_in(), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
                && !module.mentions(id)
            {
                self.begin_statement();
                self.place(id.into());
                self.end_statement();
            }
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
    }

    fn parameter(&mut self, param: Inst<'_>, is_written: bool) {
        let (class, ty) = self.module.types.as_pointer(param.ty).unwrap_or((StorageClass::Function, param.ty));
        if is_written {
            self.put("inout ");
        }
        if class == StorageClass::AtomicCounter {
            self.refuse("an atomic counter as a parameter");
        }
        self.declarator(ty, param.flags.contains(Flags::RELAXED), self.names.locals[param.id.index()]);
    }

    /// The type and name of the variable that an instruction declares.
    pub fn declare(&mut self, inst: Inst<'_>) {
        let ty = match self.module.types.as_pointer(inst.ty) {
            Some((_, pointee)) if inst.op == Op::Variable => pointee,
            _ => inst.ty,
        };
        if self.module.types.is_handle(ty) {
            self.refuse("an image or sampler that is kept in a variable");
        }
        if inst.flags.contains(Flags::PRECISE) && ty.is_float() {
            self.require(Feature::Precise);
            self.put("precise ");
        }
        self.declarator(ty, inst.flags.contains(Flags::RELAXED), self.names.locals[inst.id.index()]);
    }

    /// The variable that an instruction's result goes into, declared if it is the instruction's own.
    pub fn define(&mut self, inst: Inst<'_>) {
        if self.plan.is(inst.id, Marks::HELD) && !self.plan.declares(inst.id) {
            self.local(inst.id);
        } else {
            self.declare(inst);
        }
    }

    /// An instruction that is neither silent, nor a marker, nor a jump.
    pub fn statement(&mut self, inst: Inst<'_>) {
        self.span = self.body.span(inst.id);
        match inst.op {
            Op::Store => self.store(inst),
            Op::CompositeInsert | Op::VectorInsertDynamic => self.insert(inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst),
            Op::ExtInst if self.instruction_set(inst).starts_with("NonSemantic.") => {}
            op if crate::plan::gives_pair(op) => self.pair(inst),
            _ => {
                self.begin_statement();
                self.simple_statement(inst);
                self.end_statement();
            }
        }
    }

    fn simple_statement(&mut self, inst: Inst<'_>) {
        match inst.op {
            Op::Variable => {
                self.declare(inst);
                if let Some(&value) = inst.args.first().filter(|&&value| !self.module.consts.is_undef(value)) {
                    self.put(" = ");
                    self.constant(value, Prec::Lowest);
                }
            }
            Op::Return => self.put("return"),
            Op::ReturnValue => {
                self.put("return ");
                self.expression(inst.args[0], Prec::Lowest);
            }
            Op::Kill | Op::TerminateInvocation => self.put("discard"),
            Op::DemoteToHelperInvocation => {
                self.require(Feature::Demote);
                self.put("demote");
            }
            _ if self.plan.declares(inst.id) => {
                self.declare(inst);
                self.put(" = ");
                self.operation(inst, Prec::Lowest);
            }
            _ if self.plan.is(inst.id, Marks::HELD) => {
                self.local(inst.id);
                self.update(inst, |p, operand| p.plan.holder(operand) == Some(p.plan.home(inst.id)));
            }
            _ => self.operation(inst, Prec::Lowest),
        }
    }
}
