//! A shader that has been read once, to be written many times.

use crate::images::Scan;
use crate::{Diagnostic, Language, Position, Severity};
use hachure_ir::{Module, Span};

/// A shader that has been read, checked and optimized, from [`Compiler::parse`](crate::Compiler::parse).
///
/// [`Compiler::emit`](crate::Compiler::emit) generates code from it for a given target and given image formats, at a
/// fraction of the cost of compiling again. A shader can be shared between threads, and any compiler can emit it.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) module: Module,
    pub(crate) effect: Option<hachure_lang::sksl::Effect>,
    pub(crate) language: Language,
    pub(crate) name: String,
    pub(crate) warnings: Vec<Diagnostic>,
    /// For source text, where the images and outputs were declared: the text itself is gone.
    pub(crate) positions: Vec<(Span, Position)>,
}

impl Shader {
    /// Tells whether the shader has storage images without a format, or with a format that GLSL ES lacks.
    pub fn scan(&self) -> Scan {
        Scan::of_module(&self.module)
    }

    /// The warnings from reading the shader.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub(crate) fn locate(&self, error: &hachure_ir::Error) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(Severity::Error, &self.name, error);
        if self.language == Language::Spirv && error.span() != Span::NONE {
            crate::front::spirv::locate(&mut diagnostic, error.span(), &self.module);
        } else {
            let known = self.positions.iter().find(|&&(span, _)| span == error.span());
            diagnostic.position = known.map(|(_, position)| position.clone());
        }
        diagnostic
    }
}
