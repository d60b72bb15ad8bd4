//! Places in SPIR-V input.

use crate::{Diagnostic, Position};
use hachure_ir::{Module, Span};

pub fn locate(diagnostic: &mut Diagnostic, span: Span, module: &Module) {
    diagnostic.word_offset = Some(span.0);
    diagnostic.position = module.line_of(span).map(|mark| Position {
        file: module[mark.file].to_owned(),
        line: mark.line,
        column: mark.column,
    });
}
