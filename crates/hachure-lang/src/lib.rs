//! hachure's SkSL and GLSL front ends. This crate is internal: use `hachure` instead.
//!
//! Text becomes tokens (`lexer`), tokens become a checked tree (`parse`, `check`, `builtin`), and the tree becomes IR
//! (`lower`). All that is mechanism, and shared. Each language owns its policy: its words, declarations, entry points
//! and tables of built-ins. Shared code may ask whether a feature is available, never which language it is in.
//!
//! This crate does no I/O. Of a target it knows only whether it links by names or by numbers.

mod builtin;
mod check;
mod diagnostic;
mod feature;
pub mod glsl;
mod language;
mod lexer;
mod lower;
mod names;
mod parse;
mod qualifier;
pub mod sksl;
mod source;
mod tree;
mod ty;

pub use diagnostic::{Diagnostic, Severity};
pub use lower::{LooseUniforms, Placement};
pub use source::{Input, Line, Location, Sources, Span, decode};

use diagnostic::Report;

/// The source has errors, which [`Frontend::diagnostics`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refused;

/// Reads source text, keeping its memory from one shader to the next.
#[derive(Debug, Default)]
pub struct Frontend {
    sources: Sources,
    tokens: Vec<lexer::Token>,
    space: parse::Workspace,
    preprocessor: glsl::preprocess::Buffers,
    /// How many diagnostics there were before the stage was checked as a whole, if none of those is an error.
    own_diagnostics: Option<usize>,
    reuse: Option<Box<glsl::reuse::Reuse>>,
}

impl Frontend {
    /// The errors and warnings of the last compilation.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.space.report.list
    }

    /// The texts of the last compilation, which give its spans their meaning.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    fn start(&mut self) {
        self.end_reuse();
        self.sources.clear();
        (self.preprocessor.header, self.own_diagnostics) = (None, None);
        self.space.clear();
    }
}

impl Report {
    fn verdict(&self) -> Result<(), Refused> {
        if self.errors == 0 { Ok(()) } else { Err(Refused) }
    }

    /// Takes on an error from the making of IR.
    fn refuse(&mut self, error: &hachure_ir::Error) -> Refused {
        self.add(Severity::Error, Span::at(error.span()), format_args!("{error}"));
        Refused
    }
}
