//! Places in SPIR-V input.

use crate::{Diagnostic, Error, Position, Severity, Source};
use hachure_ir::{Module, Result, Span};
use hachure_spirv::Reader;

pub fn locate(diagnostic: &mut Diagnostic, span: Span, module: &Module) {
    diagnostic.word_offset = Some(span.0);
    diagnostic.position = module.line_of(span).map(|mark| Position {
        file: module[mark.file].to_owned(),
        line: mark.line,
        column: mark.column,
    });
}

/// An error that is found after a module has been read, with its place.
pub fn refusal(source: &Source<'_>, error: &hachure_ir::Error, module: &Module) -> Error {
    let mut diagnostic = Diagnostic::new(Severity::Error, source.name, error);
    if error.span() != Span::NONE {
        locate(&mut diagnostic, error.span(), module);
    }
    Error { diagnostics: vec![diagnostic] }
}

pub fn read(reader: &mut Reader, source: &Source<'_>, module: &mut Module) -> Result<()> {
    reader.read(source.bytes, module)?;
    if reader.needs_promotion() {
        hachure_passes::promote(module);
        hachure_passes::remove_dead_code(module);
    }
    Ok(())
}
