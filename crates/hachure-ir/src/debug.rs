//! What a module says about its source. It lies beside the code and is tied to it by spans, so no pass knows of it.

use crate::{Op, Span, Symbol, TypeId, Value};

/// A module's debug information, apart from names and [lines](crate::Module::lines).
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// The files that it was made from.
    pub sources: Vec<SourceFile>,
    /// Each `OpSourceExtension` and `OpModuleProcessed`, with its text.
    pub remarks: Vec<(Op, Symbol)>,
    /// The instructions of the debug information sets, in the order of their spans.
    pub records: Vec<Record>,
}

impl DebugInfo {
    pub(crate) fn clear(&mut self) {
        self.sources.clear();
        self.remarks.clear();
        self.records.clear();
    }
}

/// An `OpSource` with its continuations.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile {
    /// SPIR-V's `SourceLanguage`.
    pub language: u32,
    /// The version of that language.
    pub version: u32,
    /// Its name.
    pub name: Option<Symbol>,
    /// Its contents. Only a file with a name can have them.
    pub text: Symbol,
}

/// An instruction of a debug information set.
#[derive(Clone, Debug)]
pub struct Record {
    /// Where it stood.
    pub span: Span,
    /// Where its block ended, or [`Span::NONE`] outside blocks.
    pub block_end: Span,
    /// `OpExtInst`, or its form that allows forward references.
    pub op: Op,
    /// The name of its set.
    pub set: Symbol,
    /// Its number in the set.
    pub number: u32,
    /// Its operands.
    pub operands: Vec<Operand>,
}

/// An operand of a [`Record`].
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A literal.
    Word(u32),
    /// A type, constant, global, function or string.
    Shared(Value),
    /// Another record, by its place.
    Record(usize),
    /// The result of the instruction with this span and this type.
    Local(Span, TypeId),
    /// Something that the module does not hold.
    Missing,
}

/// What a [`Record`] does. All three sets number these instructions alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It describes something, and stands outside functions.
    Description,
    /// It sets or clears the lexical scope of the rest of its block.
    Scope,
    /// It sets or clears the line of the rest of its block.
    Line,
    /// It ties a source variable to a variable or parameter.
    Declaration,
    /// It gives a source variable a value.
    Value,
    /// It ties a source function to a function.
    Definition,
}

impl Record {
    /// The number of `DebugInfoNone`.
    pub const NONE: u32 = 0;
    /// The number of `DebugNoScope`.
    pub const NO_SCOPE: u32 = 24;
    /// The number of `DebugNoLine`.
    pub const NO_LINE: u32 = 104;

    /// What it does.
    pub fn role(&self) -> Role {
        match self.number {
            23 | Record::NO_SCOPE => Role::Scope,
            28 => Role::Declaration,
            29 => Role::Value,
            101 => Role::Definition,
            103 | Record::NO_LINE => Role::Line,
            _ => Role::Description,
        }
    }
}
