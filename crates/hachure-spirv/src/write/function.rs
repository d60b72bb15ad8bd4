//! A function's constructs as blocks, and its instructions as words.
//!
//! It spends few blocks: an arm that only jumps becomes an edge, a loop's test stays in its header, the last block of a
//! loop's body serves as its continue target where it can, and a phi with one value is that value.

use super::declarations::literal_words;
use super::{Output, debug, limits};
use crate::{FLAG_DECORATIONS, HINTS};
use hachure_ir::grammar::{Defines, Encoding};
use hachure_ir::view::{SampledImage, Select};
use hachure_ir::{
    Body, Flags, FuncId, Inst, InstId, LineMark, Op, Scalar, StorageClass, TypeId, Value, ValueKind, Version,
};
use smallvec::SmallVec;

const NO_EDGE: u32 = u32::MAX;
/// The first version in which one condition can select between vectors.
const SELECTS_BY_SCALAR: Version = Version(4);

/// The tables for one function.
#[derive(Debug, Default)]
pub(super) struct Flow {
    /// For a value, its id. For a marker, the label of the block that starts there.
    ids: Vec<u32>,
    /// For a marker, the newest edge that leads there. For a `SampledImage`, the block that its id is good in.
    links: Vec<u32>,
    edges: Vec<Edge>,
    loops: Vec<OpenLoop>,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    from: u32,
    jump: InstId,
    previous: u32,
}

#[derive(Clone, Copy, Debug)]
struct OpenLoop {
    label: InstId,
    /// Where its first phi stands in the code, and where `OpLoopMerge` names the continue target.
    phis: usize,
    continue_operand: usize,
}

struct FunctionWriter<'a, 'o> {
    out: &'a mut Output<'o>,
    flow: &'a mut Flow,
    body: &'o Body,
    /// The label of the current block.
    block: u32,
    /// Whether the current block is a loop's header that still lacks its `OpLoopMerge`.
    is_header: bool,
    /// The length of the code when the latest block after a conditional jump began. Such a block has no part to play yet.
    empty_end: usize,
    has_combinations: bool,
    line: Option<LineMark>,
    records: Option<Box<debug::Plan>>,
    /// How many constructs with a merge block are open.
    depth: usize,
}

pub(super) fn write(out: &mut Output<'_>, flow: &mut Flow, id: FuncId) {
    let function = &out.module[id];
    let body = &function.body;
    flow.ids.clear();
    flow.ids.resize(body.len(), 0);
    flow.links.clear();
    flow.links.resize(body.len(), NO_EDGE);
    flow.edges.clear();

    out.span = function.span;
    out.check(limits::PARAMETERS, body.params().len(), function.span);
    let records = out.has_records().then(|| Box::new(debug::Plan::new(out, id)));
    let line = out.keep_lines.then(|| out.module.line_of(function.span)).flatten();
    line.into_iter().for_each(|mark| out.write_line(mark));
    let (result, id) = (out.ty(function.result), out.function_id(id));
    let signature = out.signature(function.result, body.params().map(|param| param.ty));
    out.name(id, function.name);
    out.decorate(id, None, &function.decorations);
    out.sections.code.emit(Op::Function, &[result, id, function.control, signature]);
    let has_combinations = body.has(Op::SampledImage);
    let mut writer = FunctionWriter {
        out,
        flow,
        body,
        block: 0,
        is_header: false,
        empty_end: 0,
        has_combinations,
        line: None,
        records,
        depth: 0,
    };
    writer.write_prologue();
    // The function's own line lasts into its first block.
    writer.line = line;
    let mut at = InstId(body.params().len() as u32);
    while at.index() < body.len() {
        at = writer.write_next(body.get(at));
    }
    out.sections.code.emit(Op::FunctionEnd, &[]);
}

fn after(id: InstId) -> InstId {
    InstId(id.0 + 1)
}

fn control(flags: Flags) -> u32 {
    HINTS.iter().find(|&&(flag, _)| flags.contains(flag)).map_or(0, |&(_, bit)| bit)
}

impl<'o> FunctionWriter<'_, 'o> {
    fn write_prologue(&mut self) {
        for param in self.body.params() {
            let operands = [self.out.ty(param.ty), self.define(param)];
            self.out.sections.code.emit(Op::FunctionParameter, &operands);
            self.out.state_aliasing(operands[1], param.ty, self.out.module.decorations_of(self.body, param.id));
        }
        let entry = self.out.ids.fresh();
        self.start_block(entry);
        if self.body.has(Op::Variable) {
            self.write_variables();
        }
    }

    fn write_variables(&mut self) {
        let mut depth = 0;
        for inst in self.body.iter() {
            depth = depth + u32::from(inst.op.is_label()) - u32::from(inst.op == Op::End);
            if inst.op == Op::Variable {
                // Only a variable outside all constructs is made just once, as SPIR-V's are.
                let init = inst.args.first().filter(|_| depth == 0).map(|&init| self.out.shared(init));
                let head = [self.out.ty(inst.ty), self.define(inst), StorageClass::Function.0];
                self.out.sections.code.emit_both(Op::Variable, &head, init.as_slice());
                self.out.state_aliasing(head[1], inst.ty, self.out.module.decorations_of(self.body, inst.id));
                self.flow.links[inst.id.index()] = depth;
                self.out.locals += 1;
            }
        }
        self.out.check(limits::LOCALS, self.out.locals, self.out.span);
    }

    /// Writes an instruction, and gives the next one to write.
    #[inline]
    fn write_next(&mut self, inst: Inst<'o>) -> InstId {
        if self.out.keep_lines && debug::is_anchor(inst.op) {
            self.write_place(inst.id);
        }
        match inst.op {
            Op::Nop | Op::Param | Op::SampledImage => {}
            Op::Variable => self.initialize(inst),
            Op::If => return self.write_if(inst),
            Op::Switch => self.write_switch(inst),
            Op::Loop => self.write_loop(inst),
            Op::Else | Op::Case => return self.start_region(inst.id),
            Op::Continuing => return self.start_continuing(inst.id),
            Op::End => {
                self.depth -= 1;
                self.start_merge(inst.id);
            }
            Op::Continue if self.becomes_continue_target(inst) => {}
            Op::Exit | Op::Continue | Op::Repeat | Op::Fallthrough => {
                let target = self.take_edge(inst);
                self.branch(Op::Branch, &[target]);
            }
            Op::Block => unreachable!("legalize_exits leaves no block"),
            op if op.is_terminator() => {
                self.leave_header();
                self.write_plain(inst);
            }
            _ => self.write_plain(inst),
        }
        after(inst.id)
    }

    /// Gives a result its id, name and decorations.
    #[inline]
    fn define(&mut self, inst: Inst<'_>) -> u32 {
        let id = self.out.ids.fresh();
        self.flow.ids[inst.id.index()] = id;
        if matches!(inst.op, Op::Variable | Op::Param) {
            self.out.name(id, self.body.name(inst.id));
        }
        if !inst.flags.is_empty() {
            for (_, kind) in FLAG_DECORATIONS.into_iter().filter(|&(flag, _)| inst.flags.contains(flag)) {
                self.out.sections.annotations.emit(Op::Decorate, &[id, kind.0]);
            }
            if let Some(more) = self.out.module.decorations_of(self.body, inst.id) {
                self.out.decorate(id, None, more);
            }
        }
        id
    }

    #[inline]
    fn operand(&mut self, value: Value) -> u32 {
        value.as_inst().map_or_else(|| self.out.shared(value), |id| self.flow.ids[id.index()])
    }

    #[inline]
    fn write_plain(&mut self, inst: Inst<'_>) {
        if self.has_combinations {
            self.combine_samplers(inst.args);
        }
        self.out.check_operands(inst, || self.body.span(inst.id));
        if let (Op::ExtInst, [set, opcode, args @ ..]) = (inst.op, inst.args)
            && *set == hachure_ir::Symbol::NONE.into()
        {
            return self.write_by_opcode(inst, *opcode, args);
        }
        let spread = if inst.op == Op::Select { self.spread_condition(inst) } else { None };
        let start = self.out.sections.code.open();
        if inst.op.defines() == Defines::Typed {
            let head = [self.out.ty(inst.ty), self.define(inst)];
            self.out.sections.code.words.extend_from_slice(&head);
        }
        let first = match (inst.op.encoding(), inst.args.first().map(|first| first.kind())) {
            (Encoding::Glsl(number), _) => {
                let head = [self.out.glsl_set(), number.into()];
                self.out.sections.code.words.extend_from_slice(&head);
                None
            }
            (_, Some(ValueKind::String(set))) if inst.op == Op::ExtInst => {
                Some(self.out.other_set(&self.out.module[set]))
            }
            _ => spread,
        };
        first.into_iter().for_each(|word| self.out.sections.code.words.push(word));
        for &arg in &inst.args[usize::from(first.is_some())..] {
            let word = self.operand(arg);
            self.out.sections.code.words.push(word);
        }
        self.out.sections.code.close(start, inst.op);
    }

    #[cold]
    fn write_by_opcode(&mut self, inst: Inst<'_>, opcode: Value, args: &[Value]) {
        let mut words = Vec::new();
        if inst.ty != TypeId::VOID {
            words.extend([self.out.ty(inst.ty), self.define(inst)]);
        }
        args.iter().for_each(|&arg| words.push(self.operand(arg)));
        self.out.sections.code.emit_opcode(opcode.as_literal().unwrap_or(0), &words, &[]);
    }

    /// Writes the `SampledImage`s among some operands, which SPIR-V wants in the block of each use.
    #[inline]
    fn combine_samplers(&mut self, args: &[Value]) {
        for id in args.iter().filter_map(|arg| arg.as_inst()) {
            if self.body.op(id) == Op::SampledImage && self.flow.links[id.index()] != self.block {
                self.flow.links[id.index()] = self.block;
                self.write_combination(self.body.get(id));
            }
        }
    }

    #[cold]
    fn write_combination(&mut self, inst: Inst<'_>) {
        let SampledImage { image, sampler } = SampledImage::unpack(inst.args);
        let (image, sampler) = (self.operand(image), self.operand(sampler));
        let operands = [self.out.ty(inst.ty), self.define(inst), image, sampler];
        self.out.sections.code.emit(Op::SampledImage, &operands);
    }

    /// A `Select`'s condition in each lane, where the version wants that.
    fn spread_condition(&mut self, select: Inst<'_>) -> Option<u32> {
        let Select { condition, .. } = Select::unpack(select.args);
        let is_scalar = self.out.module.type_of(self.body, condition) == TypeId::BOOL;
        if !is_scalar || !select.ty.is_vector() || self.out.module.version >= SELECTS_BY_SCALAR {
            return None;
        }
        let (ty, condition, id) =
            (self.out.ty(select.ty.with_scalar(Scalar::Bool)), self.operand(condition), self.out.ids.fresh());
        self.out.sections.code.emit_both(
            Op::CompositeConstruct,
            &[ty, id],
            &[condition; 4][..select.ty.lanes() as usize],
        );
        Some(id)
    }

    fn initialize(&mut self, variable: Inst<'_>) {
        if let Some(&init) = variable.args.first().filter(|_| self.flow.links[variable.id.index()] != 0) {
            let operands = [self.operand(variable.value()), self.operand(init)];
            self.out.sections.code.emit(Op::Store, &operands);
        }
    }

    #[cold]
    fn write_place(&mut self, id: InstId) {
        if let Some(plan) = self.records.as_mut().filter(|_| cfg!(feature = "debug-info")) {
            plan.write_before(self.out, self.block, id, self.body.span(id), &self.flow.ids);
        }
        let line = self.out.module.line_of(self.body.span(id));
        match line {
            _ if line == self.line => {}
            Some(mark) => self.out.write_line(mark),
            None => self.out.sections.code.emit(Op::NoLine, &[]),
        }
        self.line = line;
    }

    /// The label of the block that starts at a marker.
    #[inline]
    fn label(&mut self, marker: InstId) -> u32 {
        if self.flow.ids[marker.index()] == 0 {
            self.flow.ids[marker.index()] = self.out.ids.fresh();
        }
        self.flow.ids[marker.index()]
    }

    fn start_block(&mut self, label: u32) {
        self.out.sections.code.emit(Op::Label, &[label]);
        (self.block, self.line) = (label, None);
    }

    /// Ends the current block by a branch that needs no merge of its own.
    fn branch(&mut self, op: Op, operands: &[u32]) {
        if let Some(&OpenLoop { label, .. }) = self.flow.loops.last().filter(|_| self.is_header) {
            let continuing = self.body.next_marker(label);
            let head = [self.label(self.body.next_marker(continuing)), self.label(continuing)];
            self.out.sections.code.emit_both(Op::LoopMerge, &head, &[control(self.body.get(label).flags)]);
            let operand = self.out.sections.code.words.len() - 2;
            self.flow.loops.last_mut().into_iter().for_each(|open| open.continue_operand = operand);
            self.is_header = false;
        }
        self.out.sections.code.emit(op, operands);
    }

    /// Counts a construct that has a merge block.
    #[inline]
    fn nest(&mut self, label: InstId) {
        self.depth += 1;
        self.out.check(limits::NESTING, self.depth, self.body.span(label));
    }

    /// Moves on from a loop's header, which can end only in a plain branch.
    fn leave_header(&mut self) {
        if self.is_header {
            let next = self.out.ids.fresh();
            self.branch(Op::Branch, &[next]);
            self.start_block(next);
        }
    }

    /// Notes that a jump leaves the current block, and gives the label that it goes to.
    fn take_edge(&mut self, jump: Inst<'_>) -> u32 {
        let marker = match jump.op {
            Op::Fallthrough => return self.label(after(jump.id)),
            _ => self.body.destination(jump),
        };
        if jump.op == Op::Repeat {
            self.close_loop(jump.carried());
        } else {
            let previous = std::mem::replace(&mut self.flow.links[marker.index()], self.flow.edges.len() as u32);
            self.flow.edges.push(Edge { from: self.block, jump: jump.id, previous });
        }
        self.label(marker)
    }

    /// The jump that is all of a region, if it is one that can be an edge.
    fn sole_jump(&self, marker: InstId) -> Option<Inst<'o>> {
        let first = self.body.range(self.body.region(marker)).find(|inst| inst.op != Op::Nop)?;
        matches!(first.op, Op::Exit | Op::Continue).then_some(first)
    }

    /// Starts the region after a marker, or skips it if it has become an edge and so has no label.
    fn start_region(&mut self, marker: InstId) -> InstId {
        match self.flow.ids[marker.index()] {
            0 => self.body.next_marker(marker),
            label => {
                self.start_block(label);
                after(marker)
            }
        }
    }

    fn write_if(&mut self, inst: Inst<'o>) -> InstId {
        let condition = self.operand(inst.condition());
        let markers = [inst.id, self.body.next_marker(inst.id)];
        let mut jumps = markers.map(|marker| self.sole_jump(marker));
        if let [Some(yes), Some(no)] = jumps {
            match (yes.target() == inst.id, no.target() == inst.id) {
                (true, false) => return self.write_conditional_jump(condition, [yes, no], 0),
                (false, true) => return self.write_conditional_jump(condition, [yes, no], 1),
                // Two edges between the same blocks could not be told apart.
                _ if (yes.op, yes.target()) == (no.op, no.target()) => jumps[1] = None,
                _ => {}
            }
        }
        self.leave_header();
        self.nest(inst.id);
        let [yes, no] = [0, 1].map(|arm| match jumps[arm] {
            Some(jump) => self.take_edge(jump),
            None => self.label(markers[arm]),
        });
        let merge = self.label(self.body.next_marker(markers[1]));
        self.out.sections.code.emit(Op::SelectionMerge, &[merge, control(inst.flags)]);
        self.out.sections.code.emit(Op::BranchConditional, &[condition, yes, no]);
        self.start_region(inst.id)
    }

    /// Writes an `If` of which arm `stays` only goes on and the other only jumps away. That needs no merge.
    fn write_conditional_jump(&mut self, condition: u32, jumps: [Inst<'o>; 2], stays: usize) -> InstId {
        let end = self.body.destination(jumps[stays]);
        let results = self.body.params_of(end);
        let next = self.body.get(InstId(end.0 + 1 + results.len() as u32));
        self.alias(results, jumps[stays].carried());
        let mut targets = [self.take_edge(jumps[1 - stays]); 2];
        targets[stays] = if next.op == Op::Repeat { self.take_edge(next) } else { self.out.ids.fresh() };
        self.branch(Op::BranchConditional, &[condition, targets[0], targets[1]]);
        if next.op == Op::Repeat {
            return after(next.id);
        }
        self.start_block(targets[stays]);
        self.empty_end = self.out.sections.code.words.len();
        next.id
    }

    fn alias(&mut self, params: impl Iterator<Item = Inst<'o>>, values: &[Value]) {
        for (param, &value) in params.zip(values) {
            self.flow.ids[param.id.index()] = self.operand(value);
        }
    }

    fn write_switch(&mut self, inst: Inst<'o>) {
        self.leave_header();
        let (body, consts) = (self.body, &self.out.module.consts);
        let scalar = self.out.module.type_of(body, inst.condition()).scalar().unwrap_or(Scalar::U32);
        let end = body.end_of(inst.id);
        let mut operands = vec![self.operand(inst.condition()), 0];
        let (mut is_fallen_into, mut has_edge) = (false, false);
        for case in body.markers(inst.id).skip(1).take_while(|&marker| marker != end) {
            // Only one empty case can be an edge to the merge block if phis must tell them apart.
            let is_empty = |jump: &Inst<'_>| jump.op == Op::Exit && jump.target() == inst.id;
            let edge = self
                .sole_jump(case)
                .filter(is_empty)
                .filter(|jump| !is_fallen_into && (!has_edge || jump.args.len() == 1));
            let label = if let Some(jump) = edge { self.take_edge(jump) } else { self.label(case) };
            (is_fallen_into, has_edge) = (body.terminator(case).op == Op::Fallthrough, has_edge || edge.is_some());
            if body.get(case).args.is_empty() {
                operands[1] = label;
            }
            for &value in body.get(case).args {
                operands.extend(literal_words(scalar, consts.bits(value).unwrap_or_default()).chain([label]));
            }
        }
        self.nest(inst.id);
        let words_per_case = 1 + scalar.bits().div_ceil(32) as usize;
        self.out.check(limits::CASES, (operands.len() - 2) / words_per_case, body.span(inst.id));
        let merge = self.label(end);
        self.out.sections.code.emit(Op::SelectionMerge, &[merge, control(inst.flags)]);
        self.out.sections.code.emit(Op::Switch, &operands);
    }

    fn write_loop(&mut self, inst: Inst<'o>) {
        self.nest(inst.id);
        let (from, header) = (self.block, self.label(inst.id));
        self.branch(Op::Branch, &[header]);
        self.start_block(header);
        let phis = self.out.sections.code.words.len();
        for (param, &initial) in self.body.params_of(inst.id).zip(inst.args) {
            let (ty, id, initial) = (self.out.ty(param.ty), self.define(param), self.operand(initial));
            self.out.sections.code.emit(Op::Phi, &[ty, id, initial, from, id, 0]);
        }
        self.flow.loops.push(OpenLoop { label: inst.id, phis, continue_operand: 0 });
        self.is_header = true;
    }

    /// Fills in the back edge of the innermost loop's phis. Without values, each keeps its own.
    fn close_loop(&mut self, values: &[Value]) {
        const PHI_WORDS: usize = 7;
        let Some(OpenLoop { label, phis, .. }) = self.flow.loops.pop() else { return };
        for slot in 0..self.body.get(label).args.len() {
            let back_edge = phis + (slot + 1) * PHI_WORDS - 2;
            if let Some(&value) = values.get(slot) {
                self.out.sections.code.words[back_edge] = self.operand(value);
            }
            self.out.sections.code.words[back_edge + 1] = self.block;
        }
    }

    /// Lets the current block run on as the continue target, if it is empty and the only way there.
    ///
    /// With the loop's own work in the continue target, lavapipe does that work once more after a `break`.
    fn becomes_continue_target(&mut self, jump: Inst<'_>) -> bool {
        let (continuing, is_empty) =
            (self.body.destination(jump), self.empty_end == self.out.sections.code.words.len());
        let is_only_way = continuing == after(jump.id) && self.flow.links[continuing.index()] == NO_EDGE;
        let Some(open) = self.flow.loops.last().filter(|_| is_empty && is_only_way) else { return false };
        self.out.sections.code.words[open.continue_operand] = self.block;
        self.flow.ids[continuing.index()] = self.block;
        self.alias(self.body.params_of(continuing), jump.carried());
        true
    }

    fn start_continuing(&mut self, marker: InstId) -> InstId {
        if self.flow.ids[marker.index()] == self.block {
            return after(marker);
        }
        self.start_merge(marker);
        if self.body.op(after(marker)) != Op::Unreachable {
            return after(marker);
        }
        // Even a continue target that nothing reaches must branch back.
        let end = self.body.next_marker(marker);
        let header = self.label(self.body.next_marker(end));
        self.close_loop(&[]);
        self.branch(Op::Branch, &[header]);
        end
    }

    /// Starts the block at a marker that jumps lead to, with its phis.
    fn start_merge(&mut self, marker: InstId) {
        let label = self.label(marker);
        self.start_block(label);
        for (slot, param) in self.body.params_of(marker).enumerate() {
            let mut incoming: SmallVec<[[u32; 2]; 4]> = SmallVec::new();
            let mut next = self.flow.links[marker.index()];
            while let Some(&Edge { from, jump, previous }) = self.flow.edges.get(next as usize) {
                incoming.push([self.operand(self.body.get(jump).carried()[slot]), from]);
                next = previous;
            }
            incoming.reverse();
            if incoming.iter().all(|[value, _]| *value == incoming[0][0]) && !param.flags.contains(Flags::NON_UNIFORM) {
                self.flow.ids[param.id.index()] = incoming[0][0];
                continue;
            }
            let head = [self.out.ty(param.ty), self.define(param)];
            self.out.sections.code.emit_both(Op::Phi, &head, incoming.as_flattened());
        }
    }
}
