//! The universal limits of the SPIR-V specification. No consumer need take a module that is past one.

use super::Output;
use hachure_ir::{Error, Inst, Op, Span};

/// The most that there may be of something, and what a diagnostic calls that.
#[derive(Clone, Copy)]
pub(super) struct Limit(usize, &'static str);

pub(super) const WORDS: Limit = Limit(65_535, "words in one instruction");
pub(super) const CHARACTERS: Limit = Limit(65_535, "characters in a name or string");
pub(super) const ID_BOUND: Limit = Limit(4_194_303, "ids");
pub(super) const NESTING: Limit = Limit(1_023, "levels of nested control flow");
pub(super) const GLOBALS: Limit = Limit(65_535, "global variables");
pub(super) const LOCALS: Limit = Limit(524_287, "local variables");
pub(super) const MODES: Limit = Limit(255, "execution modes of an entry point");
pub(super) const PARAMETERS: Limit = Limit(255, "parameters of a function");
pub(super) const CASES: Limit = Limit(16_383, "cases in a switch");
pub(super) const MEMBERS: Limit = Limit(16_383, "members of a struct");
const INDICES: Limit = Limit(255, "indices in one instruction");
const ARGUMENTS: Limit = Limit(255, "arguments of an extended instruction");

impl Limit {
    /// Keeps the complaint about a count that is past the limit, unless there is an earlier one.
    #[inline]
    pub fn check(self, count: usize, span: Span, first: &mut Option<Error>) {
        if count > self.0 {
            self.complain(count, span, first);
        }
    }

    #[cold]
    fn complain(self, count: usize, span: Span, first: &mut Option<Error>) {
        let Limit(most, what) = self;
        first.get_or_insert_with(|| {
            Error::new(span, format_args!("SPIR-V allows at most {most} {what}, and this needs {count}"))
        });
    }
}

impl Output<'_> {
    #[inline]
    pub(super) fn check(&mut self, limit: Limit, count: usize, span: Span) {
        limit.check(count, span, &mut self.excess);
    }

    /// Checks the operands of an instruction. `span` is asked for only if there are many.
    #[inline]
    pub(super) fn check_operands(&mut self, inst: Inst<'_>, span: impl FnOnce() -> Span) {
        if inst.args.len() <= INDICES.0 {
            return;
        }
        let (limit, others) = match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract => (INDICES, 1),
            Op::PtrAccessChain | Op::CompositeInsert => (INDICES, 2),
            Op::ExtInst => (ARGUMENTS, 2),
            _ => return self.check(WORDS, inst.args.len() + 3, span()),
        };
        self.check(limit, inst.args.len() - others, span());
    }
}
