//! The rules of [`crate::body`]: nesting, terminators, scope, and the operands that the grammar asks for.

use crate::grammar::Operand;
use crate::{Body, Error, FuncId, Inst, InstId, Module, Op, Result, TypeId, Value, ValueKind};

type Rule = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Rule {
    if holds { Ok(()) } else { Err(rule) }
}

struct Open {
    label: InstId,
    marker: InstId,
    /// The length of the scope where the construct began, and where its first region did.
    outer_scope: usize,
    region_scope: usize,
    defaults: u32,
    is_exited: bool,
    is_continued: bool,
}

struct Walk<'a> {
    module: &'a Module,
    body: &'a Body,
    open: Vec<Open>,
    scope: Vec<InstId>,
    visible: Vec<bool>,
    previous: Op,
    must_be_unreachable: bool,
}

pub(super) fn check(module: &Module, function: FuncId) -> Result<()> {
    let body = &module[function].body;
    let (open, scope, visible) = (Vec::new(), Vec::new(), vec![false; body.len()]);
    let mut walk = Walk { module, body, open, scope, visible, previous: Op::Param, must_be_unreachable: false };
    for inst in body.iter() {
        let fault =
            |rule| Error::new(body.span(inst.id), format_args!("malformed {} (%{}): {rule}", inst.op, inst.id.0));
        walk.step(inst).map_err(fault)?;
        walk.previous = inst.op;
    }
    let is_closed = walk.open.is_empty() && walk.previous.is_terminator();
    require(is_closed, "a function must end in a terminator").map_err(|rule| Error::new(module[function].span, rule))
}

impl Walk<'_> {
    fn step(&mut self, inst: Inst<'_>) -> Rule {
        let ends_region = inst.op.is_marker() && !inst.op.is_label();
        let is_first_case = self.previous == Op::Switch;
        require(!is_first_case || inst.op == Op::Case, "a switch starts with a case")?;
        require(is_first_case || ends_region == self.previous.is_terminator(), "a region ends in one terminator")?;
        let is_due = std::mem::take(&mut self.must_be_unreachable);
        require(!is_due || inst.op == Op::Unreachable, "what no jump leads to must be `Unreachable`")?;
        if inst.op != Op::Nop {
            self.operands(inst)?;
        }
        match inst.op {
            Op::Param => require(
                matches!(self.previous, Op::Param | Op::Loop | Op::Continuing | Op::End),
                "parameters follow a function's start, `Loop`, `Continuing` or `End`",
            )?,
            op if op.is_label() => self.begin(inst),
            op if op.is_marker() => self.divide(inst)?,
            op if op.is_jump() => self.jump(inst)?,
            _ => {}
        }
        if inst.ty != TypeId::VOID {
            self.visible[inst.id.index()] = true;
            self.scope.push(inst.id);
        }
        Ok(())
    }

    fn operands(&self, inst: Inst<'_>) -> Rule {
        require(has_right_operands(inst), "its operands are not those of the grammar")?;
        inst.args_without_label().iter().try_for_each(|&arg| match arg.kind() {
            ValueKind::Inst(id) => require(self.visible.get(id.index()) == Some(&true), "an operand is out of scope"),
            ValueKind::Global(id) => require(!self.module[id].removed, "an operand is a removed global"),
            _ => require(arg != Value::NONE, "an operand is missing"),
        })
    }

    fn begin(&mut self, Inst { id, op, .. }: Inst<'_>) {
        let outer_scope = self.scope.len();
        let region_scope = outer_scope + if op == Op::Loop { self.body.params_of(id).len() } else { 0 };
        let (is_exited, is_continued) = (false, false);
        self.open.push(Open { label: id, marker: id, outer_scope, region_scope, defaults: 0, is_exited, is_continued });
    }

    fn divide(&mut self, inst: Inst<'_>) -> Rule {
        let open = self.open.last_mut().ok_or("no construct is open")?;
        let follows = match inst.op {
            Op::Else => self.body.op(open.marker) == Op::If,
            Op::Continuing => self.body.op(open.marker) == Op::Loop,
            Op::Case => matches!(self.body.op(open.marker), Op::Switch | Op::Case),
            _ => matches!(self.body.op(open.marker), Op::Block | Op::Else | Op::Continuing | Op::Case),
        };
        require(follows && self.body.next_marker(open.marker) == inst.id, "the markers are out of order")?;
        open.marker = inst.id;
        open.defaults += u32::from(inst.op == Op::Case && inst.args.is_empty());
        let keep = if inst.op == Op::End { open.outer_scope } else { open.region_scope };
        self.scope.drain(keep..).for_each(|id| self.visible[id.index()] = false);
        self.must_be_unreachable =
            inst.op == Op::Continuing && !open.is_continued || inst.op == Op::End && !open.is_exited;
        if inst.op == Op::End {
            require(self.previous != Op::Fallthrough, "the last case cannot fall through")?;
            require(open.defaults == u32::from(self.body.op(open.label) == Op::Switch), "a switch has one default")?;
            self.open.pop();
        }
        Ok(())
    }

    fn jump(&mut self, inst: Inst<'_>) -> Rule {
        let found = self.open.binary_search_by_key(&inst.args[0], |open| open.label.into());
        let depth = found.map_err(|_| "it names no enclosing construct")?;
        let is_innermost = depth + 1 == self.open.len();
        let open = &mut self.open[depth];
        open.is_exited |= inst.op == Op::Exit;
        open.is_continued |= inst.op == Op::Continue;
        match (inst.op, self.body.op(open.marker)) {
            (Op::Exit, _) | (Op::Continue, Op::Loop) => Ok(()),
            (Op::Repeat, Op::Continuing) | (Op::Fallthrough, Op::Case) if is_innermost => Ok(()),
            _ => Err("it cannot stand in this region"),
        }
    }
}

pub(super) fn has_right_operands(inst: Inst<'_>) -> bool {
    let count = inst.args.len();
    match inst.op {
        Op::Block | Op::Else | Op::Continuing | Op::End | Op::Param => count == 0,
        Op::If | Op::Switch | Op::Fallthrough => count == 1,
        Op::Exit | Op::Continue | Op::Repeat => count >= 1,
        Op::Variable => count <= 1,
        Op::Loop | Op::Case => true,
        Op::ExtInst => count >= 2 && matches!(inst.args[0].kind(), ValueKind::String(_)),
        op => op.is_code() && fits_grammar(op.operands(), inst.args),
    }
}

/// Whether operands are literals where a signature has those, and ids elsewhere.
pub fn fits_grammar(signature: &[Operand], mut args: &[Value]) -> bool {
    let is_literal = |arg: &Value| matches!(arg.kind(), ValueKind::Literal(_) | ValueKind::WideLiteral(_));
    let mut may_stop = false;
    for operand in signature {
        match (operand, args) {
            (Operand::Optional, _) => may_stop = true,
            (_, []) if may_stop => return true,
            (Operand::Ids, _) => return !args.iter().any(is_literal),
            (Operand::Literals, _) => return args.iter().all(is_literal),
            (Operand::Id, [first, rest @ ..]) if !is_literal(first) => args = rest,
            (Operand::Literal, [first, rest @ ..]) if is_literal(first) => args = rest,
            (Operand::Id | Operand::Literal, _) => return false,
            // What follows a mask depends on its bits.
            (_, _) => return args.first().is_some_and(is_literal),
        }
    }
    args.is_empty()
}
