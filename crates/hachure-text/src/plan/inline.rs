//! Picks the instructions that are printed inside their user's expression.
//!
//! The walk goes backwards, so when it reaches an instruction it knows all its uses, where they end up being evaluated,
//! and what lies between. An instruction moves to its use only if nothing between can change its result.

use super::operands::{self, Usage, known_truth};
use super::{Marks, NOWHERE, Plan, Sharing, Slot};
use crate::{Aggregates, Cases, Dialect, Syntax};
use hachure_ir::{Body, Effect, Flags, FuncId, Inst, InstId, Module, Op, StorageClass, Type, TypeId, Value, ValueKind};
use hachure_passes::legalize::shapes::is_image_use;

/// The deepest that an expression nests. This also bounds the printer's recursion.
const MAX_NESTING: u8 = 12;

/// The nearest following places that an instruction may be unable to move past.
#[derive(Clone, Copy, Debug)]
struct Obstacles {
    /// Any write or marker.
    write: u32,
    /// A marker, or an effect on anything but local variables.
    effect: u32,
    /// An effect that may change any global.
    opaque: u32,
}

/// A construct that the walk is inside.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    label: u32,
    end: u32,
    region_end: u32,
    /// The jump that running off the region's end amounts to, by its operation and label.
    falls_to: (Op, u32),
    /// The outermost loop that a `continue` inside names.
    continued: u32,
    /// The obstacles after its end.
    after: Obstacles,
    /// The deepest nesting of an expression inside.
    height: u8,
    has_statement: bool,
    /// Whether something inside depends on which invocations run it.
    is_convergent: bool,
}

/// Where and how an operand is evaluated.
#[derive(Clone, Copy)]
struct Site {
    at: u32,
    depth: u16,
    uses: u8,
    nesting: u8,
    marks: Marks,
}

struct Walk<'a> {
    plan: &'a mut Plan,
    module: &'a Module,
    body: &'a Body,
    function: FuncId,
    dialect: &'a dyn Dialect,
    syntax: &'static Syntax,
    frame: Frame,
    next: Obstacles,
    has_effects: bool,
}

/// Fills in the slots, and says whether the function has effects that its callers can see.
pub(super) fn choose(plan: &mut Plan, module: &Module, function: FuncId, dialect: &dyn Dialect) -> bool {
    let body = &module[function].body;
    let next = Obstacles { write: NOWHERE, effect: NOWHERE, opaque: NOWHERE };
    let frame = Frame::new(NOWHERE, body.len() as u32, (Op::Return, NOWHERE), next);
    if module.function_bound() > 1 && body.has(Op::FunctionCall) {
        for id in body.iter().flat_map(|inst| inst.args).filter_map(|arg| arg.as_inst()) {
            let mentions = &mut plan.slots[id.index()].mentions;
            *mentions = mentions.saturating_add(1);
        }
    }
    let mut walk =
        Walk { plan, module, body, function, dialect, syntax: dialect.syntax(), frame, next, has_effects: false };
    for inst in body.iter().rev() {
        match inst.op {
            Op::Nop => walk.mark(inst.id, Marks::SILENT),
            Op::Param => walk.param(inst),
            Op::Variable => walk.variable(inst),
            Op::Store => walk.store(inst),
            Op::End => walk.enter(inst.id),
            Op::Else | Op::Case | Op::Continuing => walk.divide(inst),
            Op::Block | Op::If | Op::Switch | Op::Loop => walk.leave(inst),
            op if op.is_terminator() => walk.terminator(inst),
            _ => walk.plain(inst),
        }
    }
    walk.has_effects
}

impl Frame {
    fn new(label: u32, end: u32, falls_to: (Op, u32), after: Obstacles) -> Frame {
        let (has_statement, is_convergent) = (false, false);
        Frame {
            label,
            end,
            region_end: end,
            falls_to,
            continued: NOWHERE,
            after,
            height: 0,
            has_statement,
            is_convergent,
        }
    }
}

/// Whether it gives a struct of two, which no language makes in one expression.
#[inline]
pub fn gives_pair(op: Op) -> bool {
    use Op::*;
    matches!(op, ModfStruct | FrexpStruct | IAddCarry | ISubBorrow | UMulExtended | SMulExtended)
        || (ImageSparseSampleImplicitLod..=ImageSparseDrefGather).contains(&op)
        || op == ImageSparseRead
}

/// Whether no variable can hold it: it is a pointer, or has a sampler or image in it.
fn is_reference(module: &Module, ty: TypeId) -> bool {
    matches!(module.types.get(ty), Type::Pointer { .. }) || module.types.is_handle(ty)
}

impl Walk<'_> {
    #[inline]
    fn slot(&mut self, id: InstId) -> &mut Slot {
        &mut self.plan.slots[id.index()]
    }

    #[inline]
    fn mark(&mut self, id: InstId, marks: Marks) {
        self.slot(id).marks |= marks;
    }

    #[inline]
    fn depth(&self) -> u16 {
        self.plan.frames.len() as u16
    }

    /// The site of the operands of a statement.
    #[inline]
    fn here(&self, id: InstId) -> Site {
        Site { at: id.0, depth: self.depth(), uses: 1, nesting: 0, marks: Marks::IMPRECISE_USE | Marks::NESTED_USE }
    }

    /// The site of a statement's only operand with effects.
    fn whole(&self, id: InstId) -> Site {
        Site { marks: Marks::IMPRECISE_USE, ..self.here(id) }
    }

    /// The site of the operands of an inline instruction.
    #[inline]
    fn inside(&self, id: InstId) -> Site {
        let Slot { latest, depth, uses, nesting, marks, .. } = self.plan.slots[id.index()];
        let marks = marks & Marks::LAZY | Marks::IMPRECISE_USE | Marks::NESTED_USE;
        Site { at: latest, depth, uses, nesting: nesting.saturating_add(1), marks }
    }

    #[inline]
    fn record(&mut self, operand: Value, site: Site) {
        let Some(id) = operand.as_inst() else { return };
        let (loops, mut at) = (&self.plan.loops, site.at);
        if loops.last().is_some_and(|&(label, _)| label > id.0) && self.body.op(id) != Op::Variable {
            at = at.max(loops[loops.partition_point(|&(label, _)| label < id.0)].1);
        }
        self.frame.height = self.frame.height.max(site.nesting);
        let slot = self.slot(id);
        slot.latest = slot.latest.max(at);
        slot.depth = slot.depth.max(site.depth);
        slot.nesting = slot.nesting.max(site.nesting);
        slot.uses = slot.uses.saturating_add(site.uses);
        slot.marks |= site.marks;
        slot.home = NOWHERE;
    }

    #[inline]
    fn record_operands(&mut self, inst: Inst<'_>, mut site: Site) {
        if inst.flags.contains(Flags::PRECISE) {
            site.marks -= Marks::IMPRECISE_USE;
        }
        if inst.op.effect() != Effect::Pure
            && is_image_use(inst.op)
            && self.dialect.repeats_operands(self.module, self.body, inst)
        {
            inst.args[1..].iter().for_each(|&operand| self.record(operand, site));
        }
        operands::for_each(self.module, self.body, inst, |operand, usage| match usage {
            Usage::Once => self.record(operand, site),
            Usage::Lazily => self.record(operand, Site { marks: site.marks | Marks::LAZY, ..site }),
        });
    }

    fn write_through(&mut self, pointer: Value, at: u32) {
        self.next.write = at;
        match self.body.root(pointer).kind() {
            ValueKind::Inst(root) if matches!(self.body.op(root), Op::Variable | Op::Param) => {
                return self.slot(root).next_write = at;
            }
            ValueKind::Global(root) if matches!(self.plan.globals[root.index()], Sharing::Own(..)) => {
                self.plan.globals[root.index()] = Sharing::Own(self.function, at);
            }
            _ => {}
        }
        (self.next.effect, self.has_effects) = (at, true);
    }

    fn pass_marker(&mut self, at: u32) {
        (self.next.write, self.next.effect) = (at, at);
    }

    fn param(&mut self, inst: Inst<'_>) {
        let marks = if self.slot(inst.id).uses == 0 { Marks::SILENT } else { Marks::HELD };
        self.mark(inst.id, marks);
    }

    fn variable(&mut self, inst: Inst<'_>) {
        let slot = self.slot(inst.id);
        if !inst.args.is_empty() && !slot.marks.contains(Marks::INLINE) {
            slot.home = NOWHERE;
        }
        if slot.uses == 0 || slot.home != NOWHERE {
            slot.marks |= Marks::SILENT;
        } else {
            self.frame.has_statement = true;
        }
    }

    fn store(&mut self, inst: Inst<'_>) {
        let (pointer, value) = (inst.args[0], inst.args[1]);
        let variable = pointer.as_inst().filter(|&id| self.body.op(id) == Op::Variable);
        if let Some(variable) = variable {
            // glslang copies each argument into a variable of its own, which a call in text does anyway.
            let Slot { mentions, marks, depth, nesting, latest, .. } = *self.slot(variable);
            let is_here = depth == self.depth() && latest < self.frame.region_end;
            if mentions == 2 && marks.contains(Marks::ARGUMENT) && is_here && nesting < MAX_NESTING {
                self.record(value, self.inside(variable));
                self.slot(variable).home = inst.id.0;
                self.mark(variable, Marks::INLINE);
                return self.mark(inst.id, Marks::SILENT);
            }
        }
        self.frame.has_statement = true;
        self.write_through(pointer, inst.id.0);
        self.record(pointer, self.here(inst.id));
        let is_plain = variable.is_some() || pointer.as_global().is_some();
        self.record(value, if is_plain { self.whole(inst.id) } else { self.here(inst.id) });
        if let Some(variable) = variable.filter(|&id| self.plan.slots[id.index()].latest < self.frame.region_end) {
            self.slot(variable).home = inst.id.0;
        }
    }

    fn plain(&mut self, inst: Inst<'_>) {
        let effect = match inst.op {
            Op::FunctionCall => self.call_effect(inst),
            // A driver may interpolate by derivatives, so these stay out of conditions too.
            Op::InterpolateAtCentroid | Op::InterpolateAtSample => Effect::Derivative,
            op => op.effect(),
        };
        let slot = *self.slot(inst.id);
        if slot.uses == 0 && effect != Effect::Writes {
            return self.mark(inst.id, Marks::SILENT);
        }
        self.frame.is_convergent |= matches!(effect, Effect::Derivative | Effect::Convergent);
        let is_inline = slot.uses > 0 && self.may_move(inst, effect, &slot);
        if effect == Effect::Writes {
            self.apply_effects(inst);
        }
        if is_inline {
            self.mark(inst.id, Marks::SILENT | Marks::INLINE);
            self.record_operands(inst, self.inside(inst.id));
        } else {
            self.frame.has_statement = true;
            self.mark(inst.id, if slot.uses > 0 { Marks::HELD } else { Marks::empty() });
            self.record_operands(inst, self.here(inst.id));
        }
    }

    /// A function without effects may still read memory and take derivatives.
    fn call_effect(&mut self, call: Inst<'_>) -> Effect {
        let Some(callee) = call.args[0].as_function() else { return Effect::Writes };
        let mut writes = self.plan.summaries[callee.index()].has_effects || call.ty == TypeId::VOID;
        for (index, argument) in call.args[1..].iter().enumerate() {
            match argument.as_inst() {
                _ if self.plan.writes_param(callee, index) => writes = true,
                Some(id) if self.body.op(id) == Op::Variable => self.mark(id, Marks::ARGUMENT),
                _ => {}
            }
        }
        if writes { Effect::Writes } else { Effect::Convergent }
    }

    fn apply_effects(&mut self, inst: Inst<'_>) {
        let at = inst.id.0;
        let callee = inst.args.first().and_then(|arg| arg.as_function());
        for (index, &operand) in inst.args.iter().enumerate() {
            let is_written = match callee {
                Some(callee) => index > 0 && self.plan.writes_param(callee, index - 1),
                None => self.module.types.as_pointer(self.module.type_of(self.body, operand)).is_some(),
            };
            if is_written {
                self.write_through(operand, at);
            }
        }
        if callee.map_or(!matches!(inst.op, Op::Modf | Op::Frexp), |it| self.plan.summaries[it.index()].has_effects) {
            (self.next, self.has_effects) = (Obstacles { write: at, effect: at, opaque: at }, true);
        }
    }

    #[inline]
    fn may_move(&self, inst: Inst<'_>, effect: Effect, slot: &Slot) -> bool {
        if !inst.ty.is_numeric() && (is_reference(self.module, inst.ty) || self.loads_opaque_struct(inst)) {
            return true;
        }
        let is_precise_root = inst.flags.contains(Flags::PRECISE) && slot.marks.contains(Marks::IMPRECISE_USE);
        if slot.nesting >= MAX_NESTING || is_precise_root && inst.ty.is_float() && inst.op != Op::Load {
            return false;
        }
        let is_sole = slot.uses == 1 && slot.depth == self.depth();
        match (inst.op, effect) {
            (Op::Load, _) => self.may_move_load(inst.args[0], slot, is_sole),
            (Op::CompositeExtract, _) => true,
            (Op::VectorShuffle, _) => is_sole || inst.args[0] == inst.args[1] && slot.uses <= 2,
            // A copy is how a pass asks for a variable.
            (Op::CopyObject, _) => false,
            (op, _) if effect != Effect::Pure && self.dialect.is_statement(op) => false,
            (Op::CompositeConstruct, _) if !inst.ty.is_numeric() && self.syntax.aggregates == Aggregates::Lists => {
                false
            }
            (Op::FunctionCall, Effect::Convergent) => {
                let reads_variable = |&arg: &Value| self.module.types.as_pointer(self.module.type_of(self.body, arg));
                let limit = match inst.args[1..].iter().filter_map(reads_variable).next() {
                    Some(_) => self.next.write,
                    None => self.next.effect,
                };
                is_sole && slot.latest <= limit && !slot.marks.contains(Marks::LAZY)
            }
            (Op::CompositeInsert | Op::VectorInsertDynamic, _) => false,
            // NVIDIA's driver 580 cannot pick from a constructor that has an array of arrays in it.
            (Op::CompositeConstruct, _) if !inst.ty.is_numeric() && slot.marks.contains(Marks::NESTED_USE) => {
                is_sole && inst.args.iter().all(|&part| self.module.type_of(self.body, part).is_numeric())
            }
            (op, _) if gives_pair(op) => false,
            (_, Effect::Pure | Effect::Guarded) => is_sole,
            (_, Effect::Writes) => is_sole && slot.latest == inst.id.0 + 1 && !slot.marks.contains(Marks::NESTED_USE),
            _ => is_sole && slot.latest <= self.next.effect && !slot.marks.contains(Marks::LAZY),
        }
    }

    /// A uniform struct may hold samplers, and then cannot be copied.
    fn loads_opaque_struct(&self, inst: Inst<'_>) -> bool {
        let class = || self.module.types.as_pointer(self.module.type_of(self.body, inst.args[0])).map(|(it, _)| it);
        inst.op == Op::Load && class() == Some(StorageClass::UniformConstant)
    }

    fn may_move_load(&self, mut pointer: Value, slot: &Slot, is_sole: bool) -> bool {
        let mut is_cheap = true;
        while let Some(step) = self.body.def(pointer).filter(|it| it.op.is_access_chain() || it.op == Op::CopyObject) {
            is_cheap &= step.args[1..].iter().all(|index| index.is_const());
            pointer = step.args[0];
        }
        let limit = match pointer.kind() {
            ValueKind::Inst(root) => self.plan.slots[root.index()].next_write,
            ValueKind::Global(root) => match self.plan.globals[root.index()] {
                Sharing::Nobody => NOWHERE,
                Sharing::Own(function, at) if function == self.function => at.min(self.next.opaque),
                Sharing::Own(..) => self.next.opaque,
                Sharing::Anybody => return is_sole && slot.latest <= self.next.effect,
            },
            _ => return false,
        };
        (is_sole || is_cheap) && slot.latest <= limit
    }

    fn terminator(&mut self, inst: Inst<'_>) {
        let target = if inst.op.is_jump() { inst.target().0 } else { NOWHERE };
        if (inst.op, target) == self.frame.falls_to || matches!(inst.op, Op::Unreachable | Op::Fallthrough) {
            self.mark(inst.id, Marks::IMPLIED);
        } else if inst.op == Op::Continue {
            self.frame.continued = self.frame.continued.min(target);
        }
        self.frame.has_statement |= (inst.op, target) != (Op::Exit, self.frame.label);
        self.has_effects |= inst.op.is_abort();
        if !inst.op.is_jump() {
            return inst.args.iter().for_each(|&value| self.record(value, self.whole(inst.id)));
        }
        if inst.args.len() == 1 {
            return;
        }
        self.slot(inst.id).home = self.destination(inst);
        let first_param = self.slot(inst.id).home + 1;
        for (param, &value) in (first_param..).zip(&inst.args[1..]) {
            let is_needed = inst.op == Op::Repeat || self.plan.slots[param as usize].uses > 0;
            if is_needed && known_truth(self.body, inst, value).is_none() {
                self.record(value, self.here(inst.id));
            }
        }
    }

    /// [`Body::destination`], without visiting each case of a switch.
    fn destination(&self, jump: Inst<'_>) -> u32 {
        let label = jump.target().0;
        match jump.op {
            Op::Exit if label == self.frame.label => self.frame.end,
            Op::Exit => {
                let frames = &self.plan.frames[1..];
                frames[frames.partition_point(|frame| frame.label < label)].end
            }
            _ => self.body.destination(jump).0,
        }
    }

    fn enter(&mut self, end: InstId) {
        let label = self.body.next_marker(end);
        let falls_to = match self.body.op(label) {
            Op::If if self.body.op(InstId(end.0 + 1)) == Op::Unreachable => self.frame.falls_to,
            Op::If | Op::Block => (Op::Exit, label.0),
            Op::Loop => (Op::Repeat, label.0),
            _ if self.syntax.cases == Cases::EndAlone => (Op::Exit, label.0),
            _ => (Op::Fallthrough, label.0),
        };
        if self.body.op(label) == Op::Loop {
            self.plan.loops.push((label.0, end.0));
        }
        let outer = std::mem::replace(&mut self.frame, Frame::new(label.0, end.0, falls_to, self.next));
        self.plan.frames.push(outer);
        self.pass_marker(end.0);
    }

    fn divide(&mut self, marker: Inst<'_>) {
        self.frame.region_end = marker.id.0;
        if marker.op == Op::Continuing {
            self.frame.falls_to = (Op::Continue, self.frame.label);
        }
        self.pass_marker(marker.id.0);
    }

    fn leave(&mut self, label: Inst<'_>) {
        let outer = self.plan.frames.pop().expect("the frame around a construct");
        let inner = std::mem::replace(&mut self.frame, outer);
        self.frame.is_convergent |= inner.is_convergent;
        if inner.continued <= label.id.0 {
            self.mark(label.id, Marks::CONTINUED);
        }
        if inner.continued < label.id.0 {
            self.frame.continued = self.frame.continued.min(inner.continued);
        }
        if label.op == Op::If && self.make_expression(label, &inner) {
            return;
        }
        self.frame.has_statement = true;
        self.pass_marker(label.id.0);
        if label.op == Op::Loop {
            self.plan.loops.pop();
            // `Repeat` was seen before it was known whether they are used.
            self.body.params_of(label.id).for_each(|param| self.slot(param.id).marks = Marks::HELD);
        }
        let site = if label.op == Op::Loop { self.here(label.id) } else { self.whole(label.id) };
        label.args.iter().for_each(|&operand| self.record(operand, site));
    }

    /// Whether an `If` that only picks a value can be printed with `&&` or `||`.
    fn is_logical(&self, label: Inst<'_>) -> bool {
        let arms = [label.id, self.body.next_marker(label.id)];
        arms.into_iter().any(|arm| operands::arm_truth(self.module, self.body, arm).is_some())
    }

    /// Makes an `If` that only picks a value into an expression, which may move on to the value's use.
    fn make_expression(&mut self, label: Inst<'_>, inner: &Frame) -> bool {
        let mut params = self.body.params_of(InstId(inner.end));
        let (Some(param), None, false) = (params.next(), params.next(), inner.has_statement) else { return false };
        let slot = *self.slot(param.id);
        if slot.uses == 0 || !param.ty.is_numeric() || inner.height >= MAX_NESTING {
            return false;
        }
        if !self.syntax.is_lazy && inner.is_convergent || !self.syntax.has_ternary && !self.is_logical(label) {
            return false;
        }
        self.mark(label.id, Marks::EXPRESSION | Marks::SILENT);
        self.next = inner.after;
        let height = slot.nesting.saturating_add(inner.height + 1);
        let is_sole = slot.uses == 1 && slot.depth == self.depth();
        let is_hidden = inner.is_convergent && slot.marks.contains(Marks::LAZY);
        if is_sole && slot.latest <= self.next.write && height <= MAX_NESTING && !is_hidden {
            self.slot(param.id).marks = (slot.marks - Marks::HELD) | Marks::SILENT | Marks::INLINE;
            self.frame.height = self.frame.height.max(height);
            self.record(label.args[0], self.inside(param.id));
        } else {
            // What the arms read is needed until the variable is set, after the `End`.
            self.frame.has_statement = true;
            self.pass_marker(param.id.0);
            self.record(label.args[0], self.here(label.id));
        }
        true
    }
}
