//! Printing a function's code, without the terminators and regions that the parser supplies.

use super::Implied;
use super::print::{Printer, joined, optional};
use crate::{Body, Flags, FuncId, Function, Inst, InstId, Op, StorageClass, Symbol, Type, TypeId};

/// Whether a jump ends a region of the construct that it names.
fn is_direct(body: &Body, jump: Inst<'_>) -> bool {
    let next = InstId(jump.id.0 + 1);
    match body.op(next) {
        Op::End => body.next_marker(next) == jump.target(),
        Op::Continuing | Op::Else => body.next_marker(jump.target()) == next,
        _ => body.markers(jump.target()).take_while(|&marker| marker <= next).last() == Some(next),
    }
}

/// Whether a terminator is the one that its region gets if it has none.
fn is_implied(body: &Body, inst: Inst<'_>) -> bool {
    match inst.op {
        Op::Return => inst.id.index() + 1 == body.len(),
        Op::Exit if body.op(inst.target()) == Op::Loop => false,
        Op::Exit | Op::Continue | Op::Repeat => inst.args.len() == 1 && is_direct(body, inst),
        _ => false,
    }
}

/// Whether a jump is spelled with its label.
fn names_label(body: &Body, inst: Inst<'_>) -> bool {
    matches!(inst.op, Op::Exit | Op::Continue) && !is_direct(body, inst)
}

impl Printer<'_> {
    pub fn function(&mut self, id: FuncId, function: &Function) {
        let body = &function.body;
        self.uses.retain(|&(sigil, _), _| !matches!(sigil, '%' | '$'));
        let mut is_named = vec![false; body.len()];
        for inst in body.iter() {
            let skipped = usize::from(inst.op.is_jump() && !names_label(body, inst));
            inst.args[skipped..].iter().filter_map(|arg| arg.as_inst()).for_each(|id| is_named[id.index()] = true);
        }
        let params = joined(body.params().map(|param| {
            let name = self.christen(param.value(), '%', body.name(param.id));
            format!("{name}: {}{}", self.ty(param.ty), self.attributes_of(body, param))
        }));
        let mut head = format!("\nfn {}({params})", self.operand(id.into()));
        if function.result != TypeId::VOID {
            head += &format!(" -> {}", self.ty(function.result));
        }
        if function.control != 0 {
            head += &format!(" control {}", function.control);
        }
        self.line(0, &format!("{head}{} {{", self.decorations(&function.decorations)));
        let mut depth = 1;
        for inst in body.iter().filter(|inst| !matches!(inst.op, Op::Nop | Op::Param) && !is_implied(body, *inst)) {
            depth -= usize::from(inst.op.is_marker() && !inst.op.is_label());
            let text = match inst.op {
                op if op.is_label() => self.label(body, inst, is_named[inst.id.index()]),
                op if op.is_marker() => self.divider(body, inst),
                op if op.is_terminator() => self.terminator(body, inst),
                _ => self.instruction(body, inst, is_named[inst.id.index()]),
            };
            if !text.is_empty() {
                self.line(depth, &text);
            }
            depth += usize::from(inst.op.is_marker() && inst.op != Op::End);
        }
        self.line(0, "}");
    }

    fn attributes_of(&self, body: &Body, inst: Inst<'_>) -> String {
        self.attributes(inst.flags - Flags::DECORATED, self.module.decorations_of(body, inst.id))
    }

    fn bindings(&mut self, body: &Body, marker: InstId) -> Vec<String> {
        let bind =
            |param: Inst<'_>| self.christen(param.value(), '%', body.name(param.id)) + &self.attributes_of(body, param);
        body.params_of(marker).map(bind).collect()
    }

    fn label(&mut self, body: &Body, inst: Inst<'_>, is_named: bool) -> String {
        let mut text = optional("", &joined(self.bindings(body, body.end_of(inst.id))), " = ");
        text += &inst.op.name().to_ascii_lowercase();
        if is_named {
            text += &format!(" {}", self.christen(inst.value(), '$', Symbol::NONE));
        }
        text += &if inst.op == Op::Loop {
            let params = self.bindings(body, inst.id).into_iter().zip(inst.args);
            optional(" (", &joined(params.map(|(name, &initial)| format!("{name} = {}", self.operand(initial)))), ")")
        } else {
            optional(" ", &self.operands(inst.args), "")
        };
        text + &self.attributes_of(body, inst) + " {"
    }

    fn divider(&mut self, body: &Body, inst: Inst<'_>) -> String {
        match inst.op {
            Op::End => "}".into(),
            Op::Case if inst.args.is_empty() => "default:".into(),
            Op::Case => format!("case {}:", self.operands(inst.args)),
            _ if is_implied(body, body.get(InstId(inst.id.0 + 1))) => String::new(),
            Op::Else => "} else {".into(),
            _ => format!("}} continuing{} {{", optional(" (", &joined(self.bindings(body, inst.id)), ")")),
        }
    }

    fn terminator(&self, body: &Body, inst: Inst<'_>) -> String {
        let head = match inst.op {
            _ if names_label(body, inst) => {
                format!("{} {}", inst.op.name().to_ascii_lowercase(), self.operand(inst.args[0]))
            }
            Op::Exit => "yield".into(),
            Op::Return | Op::ReturnValue => "return".into(),
            op if op.is_jump() => op.name().to_ascii_lowercase(),
            op => op.name().into(),
        };
        head + &optional(" ", &self.operands(inst.args_without_label()), "")
    }

    fn instruction(&mut self, body: &Body, inst: Inst<'_>, is_used: bool) -> String {
        let (module, operands) = (self.module, self.operands(inst.args));
        let implied = Implied::of(module, inst.op, inst.args, |value| module.type_of(body, value));
        let (is_type_clear, text) = match (inst.op, module.types.get(inst.ty)) {
            (Op::Variable, Type::Pointer { class: StorageClass::Function, pointee, stride: 0 }) => {
                (true, format!("var {}{}", self.ty(pointee), optional(" = ", &operands, "")))
            }
            (op, _) => {
                let name = if op == Op::FunctionCall { "call" } else { op.name() };
                (
                    implied.is_some_and(|implied| implied.is(module, inst.ty)),
                    format!("{name}{}", optional(" ", &operands, "")),
                )
            }
        };
        let text = text + &self.attributes_of(body, inst);
        if inst.ty == TypeId::VOID && !is_used {
            return text;
        }
        let name = self.christen(inst.value(), '%', body.name(inst.id));
        if is_type_clear { format!("{name} = {text}") } else { format!("{name}: {} = {text}", self.ty(inst.ty)) }
    }
}
