//! A function's code: one flat list of instructions, in which markers bracket the structured constructs.
//!
//! ```text
//! function   Param*  region
//! block      Block                      region                                End Param*
//! if         If condition               region  Else               region     End Param*
//! switch     Switch selector    (Case constants  region)+                     End Param*
//! loop       Loop initial-values Param* region  Continuing Param*  region     End Param*
//! ```
//!
//! A *region* is a run of instructions and constructs that ends in exactly one terminator. The instruction that opens
//! a construct is its *label*, and a jump names the label of an enclosing construct as its first operand:
//!
//! | terminator | goes to | its other operands become |
//! | --- | --- | --- |
//! | `Exit label` | after the construct's `End` | the `Param`s there, which are the construct's results |
//! | `Continue loop` | from the loop's body to its `Continuing` | the `Param`s there |
//! | `Repeat loop` | from the very end of the continuing region to the loop's body | the `Param`s after `Loop` |
//! | `Fallthrough switch` | from the very end of a case to the next case | (there are none) |
//!
//! The others are `Return`, `ReturnValue`, `Kill`, `Unreachable` and their kin. `Exit` and `Continue` may leave any
//! number of constructs; one pass removes what a target cannot spell. A `Case` without constants is the default, and a
//! switch has exactly one, in any place. A construct that no `Exit` names is followed by `Unreachable`.
//!
//! **Scope is lexical.** A value can be used from its definition to the end of its region, except that a loop's own
//! `Param`s also reach into its continuing region. Invocations that enter a construct together meet again at its `End`
//! (and at `Continuing`), unless they jump further.
//!
//! **Other departures from SPIR-V.** `Variable` has only its optional constant initializer as an operand. It may stand
//! anywhere, and gives a fresh variable each time it runs. `Select` takes a scalar condition for vectors in any
//! version. `SampledImage` may be used from other regions. `ExtInst` is for sets other than GLSL.std.450, and names the
//! set by a string. With the empty string it is the core instruction of that opcode, of which passes then know nothing,
//! and a foreign type whose operation is `ExtInst` has its opcode as its first operand. `Nop` is a gap, and every walk
//! skips it.

use crate::op_set::OpSet;
use crate::{InstId, Op, Span, Symbol, TypeId, Value};
use std::ops::Range;

bitflags::bitflags! {
    /// What an instruction carries beside its operands. Duplicates merge only if their flags agree.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// `RelaxedPrecision`: it may be computed, or for a variable stored, as `mediump`.
        const RELAXED = 1;
        /// `NoContraction`: it is `precise`.
        const PRECISE = 2;
        /// `NonUniform`.
        const NON_UNIFORM = 4;
        /// It has further decorations ([`crate::Module::decorations_of`]), and is therefore left as it is.
        const DECORATED = 8;
        /// On a loop the hint `Unroll`, on a selection `Flatten`.
        const FLATTEN = 16;
        /// On a loop the hint `DontUnroll`, on a selection `DontFlatten`.
        const DONT_FLATTEN = 32;
    }
}

/// An instruction, as read from a [`Body`].
#[derive(Clone, Copy, Debug)]
pub struct Inst<'a> {
    /// Its place.
    pub id: InstId,
    /// What it does.
    pub op: Op,
    /// Its flags.
    pub flags: Flags,
    /// The type of its result, or void.
    pub ty: TypeId,
    /// Its operands.
    pub args: &'a [Value],
}

impl Inst<'_> {
    /// Its result, as an operand.
    #[inline]
    pub fn value(&self) -> Value {
        self.id.into()
    }

    /// The label that a jump names.
    #[inline]
    pub fn target(&self) -> InstId {
        debug_assert!(self.op.is_jump());
        InstId(self.args[0].to_bits())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stored {
    pub op: Op,
    pub flags: Flags,
    pub ty: TypeId,
    pub start: u32,
    pub len: u32,
}

/// What is seldom read, and so kept out of the hot list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    pub span: Span,
    pub name: Symbol,
    /// For a marker, the construct's next marker, but for `End` the label and for `Switch` the `End`. For a decorated instruction, its entry in
    /// the module's list. For a jump, while it is being built, the previous one to the same place.
    pub link: u32,
}

/// The code of a function. The [module documentation](self) explains it.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) insts: Vec<Stored>,
    pub(crate) sides: Vec<Side>,
    pub(crate) pool: Vec<Value>,
    /// Every operation that it has, and perhaps some that were taken back.
    pub(crate) ops: OpSet,
}

impl Body {
    /// The number of instructions, and so the size of a side table.
    #[inline]
    pub fn len(&self) -> usize {
        self.insts.len()
    }

    /// Whether it has no instructions, as for a function that is yet to be built or was removed.
    pub fn is_empty(&self) -> bool {
        self.insts.is_empty()
    }

    #[inline]
    fn view(&self, id: InstId, stored: &Stored) -> Inst<'_> {
        // Since this cannot panic, a walk that looks only at operations pays nothing for it.
        let args = self.pool.get(stored.start as usize..stored.start as usize + stored.len as usize).unwrap_or(&[]);
        Inst { id, op: stored.op, flags: stored.flags, ty: stored.ty, args }
    }

    /// One instruction.
    #[inline]
    pub fn get(&self, id: InstId) -> Inst<'_> {
        self.view(id, &self.insts[id.index()])
    }

    /// One instruction's operation.
    #[inline]
    pub fn op(&self, id: InstId) -> Op {
        self.insts[id.index()].op
    }

    /// One instruction's type.
    #[inline]
    pub fn ty(&self, id: InstId) -> TypeId {
        self.insts[id.index()].ty
    }

    /// The instruction that gives a value, unless it is a constant, a global or the like.
    #[inline]
    pub fn def(&self, value: Value) -> Option<Inst<'_>> {
        debug_assert!(value.as_inst().is_none_or(|id| id.index() < self.len()));
        self.insts.get(value.inst_place()).map(|stored| self.view(InstId(value.to_bits()), stored))
    }

    /// Every instruction, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Inst<'_>> + ExactSizeIterator + Clone {
        self.range(InstId(0)..InstId(self.len() as u32))
    }

    /// Some of the instructions, in order.
    #[inline]
    pub fn range(&self, ids: Range<InstId>) -> impl DoubleEndedIterator<Item = Inst<'_>> + ExactSizeIterator + Clone {
        let stored = &self.insts[ids.start.index()..ids.end.index()];
        (ids.start.0..ids.end.0).zip(stored).map(|(id, stored)| self.view(InstId(id), stored))
    }

    /// Whether any instruction has an operation that `test` accepts: a quick way to skip a pass.
    #[inline]
    pub fn has_op(&self, test: impl Fn(Op) -> bool) -> bool {
        self.ops.any(&test) && self.insts.iter().any(|stored| test(stored.op))
    }

    /// Whether any instruction has this operation.
    #[inline]
    pub fn has(&self, op: Op) -> bool {
        self.ops.contains(op) && self.insts.iter().any(|stored| stored.op == op)
    }

    /// Whether any instruction has one of these operations. This is quicker than [`Body::has_op`].
    pub fn has_any(&self, ops: &OpSet) -> bool {
        self.ops.meets(ops) && self.insts.iter().any(|stored| ops.contains(stored.op))
    }

    /// The instructions that have one of these operations, in order.
    #[inline]
    pub fn among<'a>(&'a self, ops: &'a OpSet) -> impl Iterator<Item = Inst<'a>> {
        let end = if self.ops.meets(ops) { self.len() } else { 0 };
        self.range(InstId(0)..InstId(end as u32)).filter(|inst| ops.contains(inst.op))
    }

    /// Whether any instruction has an operand that `test` accepts: a quick way to skip a pass.
    #[inline]
    pub fn has_operand(&self, test: impl Fn(Value) -> bool) -> bool {
        // Without an early exit, this is vectorized.
        self.pool.iter().fold(false, |found, &operand| found | test(operand))
    }

    /// The operands of all instructions.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.pool
    }

    /// Where an instruction came from.
    #[inline]
    pub fn span(&self, id: InstId) -> Span {
        self.sides[id.index()].span
    }

    /// The source name of an instruction's result.
    #[inline]
    pub fn name(&self, id: InstId) -> Symbol {
        self.sides[id.index()].name
    }

    /// Forgets all names.
    pub fn strip_names(&mut self) {
        self.sides.iter_mut().for_each(|side| side.name = Symbol::NONE);
    }

    /// The construct's marker after this one: `If` to `Else` to `End`, say. From `End` it leads back to the label.
    #[inline]
    pub fn next_marker(&self, marker: InstId) -> InstId {
        debug_assert!(self.op(marker).is_marker());
        InstId(if self.op(marker) == Op::Switch { marker.0 + 1 } else { self.sides[marker.index()].link })
    }

    /// The construct's markers from this one to its `End`, inclusive.
    pub fn markers(&self, first: InstId) -> impl Iterator<Item = InstId> + Clone {
        std::iter::successors(Some(first), |&marker| (self.op(marker) != Op::End).then(|| self.next_marker(marker)))
    }

    /// The `End` of the construct that a marker belongs to. From a `Case`, this visits each later one.
    #[inline]
    pub fn end_of(&self, mut marker: InstId) -> InstId {
        while self.op(marker) != Op::End {
            marker = InstId(self.sides[marker.index()].link);
        }
        marker
    }

    /// The instructions of the region that a marker starts, its `Param`s included. The last is its terminator.
    #[inline]
    pub fn region(&self, marker: InstId) -> Range<InstId> {
        InstId(marker.0 + 1)..self.next_marker(marker)
    }

    /// The terminator of the region that a marker starts.
    #[inline]
    pub fn terminator(&self, marker: InstId) -> Inst<'_> {
        self.get(InstId(self.next_marker(marker).0 - 1))
    }

    fn params_from(&self, first: u32) -> impl ExactSizeIterator<Item = Inst<'_>> + Clone {
        let count = self.insts[first as usize..].iter().take_while(|stored| stored.op == Op::Param).count();
        self.range(InstId(first)..InstId(first + count as u32))
    }

    /// The function's parameters.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Inst<'_>> + Clone {
        self.params_from(0)
    }

    /// Whether a boolean is plainly the opposite of another: by a `LogicalNot`, or by the opposite comparison.
    pub fn negates(&self, value: Value, other: Value) -> bool {
        let Some(def) = self.def(value) else { return false };
        let is_opposite =
            |it: Inst<'_>| it.args == def.args && it.flags == def.flags && it.op.negation() == Some(def.op);
        if def.op == Op::LogicalNot { def.args[0] == other } else { self.def(other).is_some_and(is_opposite) }
    }

    /// Whether a value is one of the function's parameters.
    pub fn is_param(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|id| self.insts[..=id.index()].iter().all(|stored| stored.op == Op::Param))
    }

    /// The `Param`s after a `Loop`, `Continuing` or `End`.
    pub fn params_of(&self, marker: InstId) -> impl ExactSizeIterator<Item = Inst<'_>> + Clone {
        self.params_from(marker.0 + 1)
    }

    /// The marker whose `Param`s an `Exit`, `Continue` or `Repeat` sets.
    #[inline]
    pub fn destination(&self, jump: Inst<'_>) -> InstId {
        match jump.op {
            Op::Continue => self.next_marker(jump.target()),
            Op::Repeat => jump.target(),
            _ => self.end_of(jump.target()),
        }
    }

    /// What a pointer points into, through access chains and copies: a global, a `Variable`, a `Param` or the like.
    #[inline]
    pub fn root(&self, mut pointer: Value) -> Value {
        let is_step = |stored: &&Stored| stored.op.is_access_chain() || stored.op == Op::CopyObject;
        while let Some(step) = self.insts.get(pointer.inst_place()).filter(is_step) {
            pointer = self.pool[step.start as usize];
        }
        pointer
    }

    /// Changes every operand in place. The caller keeps the types right.
    pub fn map_operands(&mut self, mut change: impl FnMut(Value) -> Value) {
        self.pool.iter_mut().for_each(|operand| *operand = change(*operand));
    }

    pub(crate) fn clear(&mut self) {
        self.insts.clear();
        self.sides.clear();
        self.pool.clear();
        self.ops = OpSet::default();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_takes_16_bytes() {
        assert_eq!(size_of::<super::Stored>(), 16);
    }
}
