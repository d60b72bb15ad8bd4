//! Building constructs and jumps.

use super::{Builder, Mode};
use crate::{Args, Flags, InstId, Op, TypeId, Value};

const NO_INST: u32 = u32::MAX;

/// An open construct, for jumps to name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// What the caller asked for. A selection whose choice is known is emitted as a block.
    kind: Op,
    /// The instruction that opens it, unless it stands in dead code.
    label: u32,
    newest_marker: u32,
    /// The first instruction of its first region, after a loop's `Param`s.
    region_start: u32,
    /// The newest jumps to its end and to its continuing region.
    exits: u32,
    continues: u32,
    regions: u32,
    /// The one region that a known choice enters.
    chosen: Option<u32>,
    falls_through: bool,
    has_default: bool,
}

impl Builder<'_> {
    /// The number of open constructs.
    pub fn depth(&self) -> usize {
        self.tables.frames.len()
    }

    /// The innermost open construct.
    pub fn innermost(&self) -> Option<Label> {
        self.depth().checked_sub(1).map(|depth| Label(depth as u32))
    }

    fn open(&mut self, kind: Op, args: &[Value], chosen: Option<u32>) -> Label {
        let label = match chosen {
            _ if self.is_dead => NO_INST,
            Some(_) => self.push(Op::Block, Flags::empty(), TypeId::VOID, &[]).0,
            None => self.push(kind, Flags::empty(), TypeId::VOID, args).0,
        };
        self.tables.frames.push(Frame {
            kind,
            label,
            newest_marker: label,
            region_start: self.body.len() as u32,
            exits: NO_INST,
            continues: NO_INST,
            regions: u32::from(kind != Op::Switch),
            chosen,
            falls_through: false,
            has_default: false,
        });
        self.is_dead |= kind == Op::Switch || chosen.is_some_and(|region| region != 0);
        Label(self.depth() as u32 - 1)
    }

    fn frame(&mut self) -> &mut Frame {
        self.tables.frames.last_mut().expect("an open construct")
    }

    /// Opens a block. If only its last instruction exits it, it leaves no trace.
    pub fn begin_block(&mut self) -> Label {
        self.open(Op::Block, &[], None)
    }

    /// Opens an `If` and its first arm.
    pub fn begin_if(&mut self, condition: Value) -> Label {
        let known = self.module.consts.bits(condition).filter(|_| self.mode == Mode::Simplify);
        self.open(Op::If, &[condition], known.map(|bits| u32::from(bits == 0)))
    }

    /// Starts the second arm. Like every divider, it first ends a region that is still open with a plain exit.
    pub fn begin_else(&mut self) {
        debug_assert!(self.frame().kind == Op::If && self.frame().regions == 1);
        self.next_region(Op::Else, &[]);
    }

    /// Opens a switch. Its cases follow, in the order in which they fall through.
    pub fn begin_switch(&mut self, selector: Value) -> Label {
        self.open(Op::Switch, &[selector], None)
    }

    /// Opens a switch that is known to enter its case number `case`, counting from 0.
    pub fn begin_known_switch(&mut self, case: u32) -> Label {
        self.open(Op::Switch, &[], Some(case))
    }

    /// Starts the case for some constants of the selector's type, or with none the default.
    pub fn begin_case(&mut self, constants: &[Value]) {
        debug_assert_eq!(self.frame().kind, Op::Switch);
        self.frame().has_default |= constants.is_empty();
        self.next_region(Op::Case, constants);
    }

    /// Opens a loop and its body, and gives its parameters.
    pub fn begin_loop(&mut self, initial: &[Value]) -> (Label, Args) {
        let label = self.open(Op::Loop, initial, None);
        let mut params = Args::new();
        initial.iter().for_each(|&value| params.push(self.push_param(self.type_of(value))));
        self.frame().region_start = self.body.len() as u32;
        (label, params)
    }

    /// Starts the continuing region, and gives what the `Continue`s carry: nothing if there were none.
    pub fn begin_continuing(&mut self) -> Args {
        debug_assert!(self.frame().kind == Op::Loop && self.frame().regions == 1);
        self.next_region(Op::Continuing, &[]);
        let continues = self.frame().continues;
        self.receive(continues)
    }

    /// Gives the construct a hint: [`Flags::FLATTEN`] or [`Flags::DONT_FLATTEN`].
    pub fn hint(&mut self, label: Label, hint: Flags) {
        let frame = &self.tables.frames[label.0 as usize];
        if frame.label != NO_INST && frame.chosen.is_none() {
            self.body.insts[frame.label as usize].flags = hint & (Flags::FLATTEN | Flags::DONT_FLATTEN);
        }
    }

    /// Ends the innermost construct, and gives what its `Exit`s carry: nothing if there were none.
    ///
    /// A missing second arm, default or continuing region is added, and carries no values.
    pub fn end(&mut self) -> Args {
        let Frame { kind, regions, has_default, .. } = *self.frame();
        match kind {
            Op::If if regions == 1 => self.begin_else(),
            Op::Switch if !has_default => self.begin_case(&[]),
            Op::Loop if regions == 1 => _ = self.begin_continuing(),
            _ => {}
        }
        self.finish_region();
        let frame = self.tables.frames.pop().expect("an open construct");
        if frame.label == NO_INST {
            return Args::new();
        }
        if let Some(results) = self.dissolve_block(&frame) {
            return results;
        }
        let is_if = self.body.op(InstId(frame.label)) == Op::If && self.mode == Mode::Simplify;
        if is_if && let Some(results) = self.convert_to_selects(InstId(frame.label), InstId(frame.newest_marker)) {
            return results;
        }
        self.hide_from(frame.label);
        let end = self.push(Op::End, Flags::empty(), TypeId::VOID, &[]);
        self.body.sides[frame.newest_marker as usize].link = end.0;
        self.body.sides[end.index()].link = frame.label;
        if self.body.op(InstId(frame.label)) == Op::Switch {
            self.body.sides[frame.label as usize].link = end.0;
        }
        self.is_dead = false;
        self.receive(frame.exits)
    }

    /// Removes a block that is left only at its end, if at all, so that its code joins the enclosing region.
    fn dissolve_block(&mut self, frame: &Frame) -> Option<Args> {
        if self.body.op(InstId(frame.label)) != Op::Block {
            return None;
        }
        let mut results = Args::new();
        self.newest_params = 0..0;
        if frame.exits != NO_INST {
            let is_last = frame.exits as usize + 1 == self.body.len();
            if !is_last || self.body.sides[frame.exits as usize].link != NO_INST {
                return None;
            }
            results = self.pop();
            results.remove(0);
            self.is_dead = false;
        }
        if frame.label as usize + 1 == self.body.len() {
            self.pop();
        } else {
            self.body.insts[frame.label as usize].op = Op::Nop;
            self.body.ops.insert(Op::Nop);
        }
        Some(results)
    }

    /// Ends a region that is still open in the natural way.
    fn finish_region(&mut self) {
        let (label, Frame { kind, regions, .. }) = (Label(self.depth() as u32 - 1), *self.frame());
        match (kind, regions) {
            _ if self.is_dead => {}
            (Op::Loop, 1) => self.continue_loop(label, &[]),
            (Op::Loop, _) => self.repeat(&[]),
            _ => self.exit(label, &[]),
        }
    }

    fn next_region(&mut self, marker: Op, args: &[Value]) {
        self.finish_region();
        let frame = self.frame();
        let Frame { label, newest_marker, region_start, regions, chosen, falls_through, .. } = *frame;
        (frame.regions, frame.falls_through) = (regions + 1, false);
        if label == NO_INST {
            return;
        }
        if let Some(chosen) = chosen {
            self.is_dead = chosen != regions && !falls_through;
            return;
        }
        self.hide_from(region_start);
        let id = self.push(marker, Flags::empty(), TypeId::VOID, args);
        self.body.sides[newest_marker as usize].link = id.0;
        self.frame().newest_marker = id.0;
        self.is_dead = false;
    }

    /// Takes the instructions from `first` on out of scope.
    fn hide_from(&mut self, first: u32) {
        self.reveal_from(first);
        self.tables.hidden.push(first..self.body.len() as u32);
    }

    pub(super) fn reveal_from(&mut self, first: u32) {
        while self.tables.hidden.pop_if(|range| range.start >= first).is_some() {}
    }

    fn push_param(&mut self, ty: TypeId) -> Value {
        if self.is_dead {
            return self.placeholder(ty);
        }
        let id = self.push(Op::Param, Flags::empty(), ty, &[]);
        let first = if self.newest_params.end == id.0 { self.newest_params.start } else { id.0 };
        self.newest_params = first..id.0 + 1;
        id.into()
    }

    /// Makes the `Param`s for the jumps that end with `newest`.
    fn receive(&mut self, newest: u32) -> Args {
        if newest == NO_INST {
            self.terminate(Op::Unreachable, &[]);
            return Args::new();
        }
        let mut params = Args::new();
        for slot in 0..self.body.get(InstId(newest)).args.len() - 1 {
            let param = self.push_param(self.type_of(self.body.get(InstId(newest)).carried()[slot]));
            params.push(self.sole_value(newest, slot).unwrap_or(param));
        }
        params
    }

    /// The value that all jumps put in a slot, where it can stand in for the `Param`. Undefined ones go with any.
    fn sole_value(&self, newest: u32, slot: usize) -> Option<Value> {
        if self.mode == Mode::Exact {
            return None;
        }
        let previous = |&jump: &u32| Some(self.body.sides[jump as usize].link).filter(|&link| link != NO_INST);
        let values =
            std::iter::successors(Some(newest), previous).map(|jump| self.body.get(InstId(jump)).carried()[slot]);
        let mut defined = values.filter(|&value| !self.module.consts.is_undef(value));
        let first = defined.next().unwrap_or(self.body.get(InstId(newest)).carried()[slot]);
        (self.is_in_scope(first) && defined.all(|value| value == first)).then_some(first)
    }

    fn jump(&mut self, op: Op, label: Label, values: &[Value]) {
        if self.is_dead {
            return;
        }
        let target = InstId(self.tables.frames[label.0 as usize].label);
        let id = self.push(op, Flags::empty(), TypeId::VOID, &[target.into()]);
        values.iter().for_each(|&value| self.body.pool.push(value));
        self.body.insts[id.index()].len += values.len() as u32;
        let frame = &mut self.tables.frames[label.0 as usize];
        self.body.sides[id.index()].link = match op {
            Op::Exit => std::mem::replace(&mut frame.exits, id.0),
            Op::Continue => std::mem::replace(&mut frame.continues, id.0),
            _ => NO_INST,
        };
        self.is_dead = true;
    }

    /// Leaves a construct, with its results.
    pub fn exit(&mut self, label: Label, results: &[Value]) {
        self.jump(Op::Exit, label, results);
    }

    /// Goes from a loop's body to its continuing region.
    pub fn continue_loop(&mut self, label: Label, values: &[Value]) {
        self.jump(Op::Continue, label, values);
    }

    /// Ends the continuing region of the innermost construct, with the loop's next parameters.
    pub fn repeat(&mut self, values: &[Value]) {
        self.jump(Op::Repeat, Label(self.depth() as u32 - 1), values);
    }

    /// Ends a case of the innermost construct by running into the next, which must follow.
    pub fn fallthrough(&mut self) {
        if self.frame().chosen.is_some() {
            self.frame().falls_through = !self.is_dead;
            self.is_dead = true;
        }
        self.jump(Op::Fallthrough, Label(self.depth() as u32 - 1), &[]);
    }

    /// Ends the region with a terminator that is no jump, such as `Return` or `Kill`.
    pub fn terminate(&mut self, op: Op, args: &[Value]) {
        debug_assert!(op.is_terminator() && !op.is_jump());
        if !self.is_dead {
            self.push(op, Flags::empty(), TypeId::VOID, args);
            self.is_dead = true;
        }
    }

    /// Returns a value.
    pub fn return_value(&mut self, value: Value) {
        self.terminate(Op::ReturnValue, &[value]);
    }

    /// A loop that counts from 0 up to an unsigned `count`, and carries one value. `step` gets the index and the value so far.
    pub fn count_up(
        &mut self,
        count: Value,
        first: Value,
        step: &mut dyn FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let zero = self.number(self.type_of(count), 0.0);
        let (label, params) = self.begin_loop(&[zero, first]);
        let (index, so_far) = (params[0], params[1]);
        let is_done = self.compare(Op::UGreaterThanEqual, index, count);
        self.begin_if(is_done);
        self.exit(label, &[so_far]);
        self.end();
        let (value, index) = (step(self, index, so_far), self.binary_number(Op::IAdd, index, 1.0));
        self.continue_loop(label, &[index, value]);
        let next = self.begin_continuing();
        self.repeat(&next);
        self.end().first().map_or(first, |&last| last)
    }

    /// Leaves a construct without results unless the condition holds: the test of a loop.
    pub fn exit_unless(&mut self, condition: Value, label: Label) {
        self.begin_if(condition);
        self.begin_else();
        self.exit(label, &[]);
        self.end();
    }
}
