//! Places in SPIR-V input.

use crate::{Diagnostic, Position, Source};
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

pub fn read(reader: &mut Reader, source: &Source<'_>, module: &mut Module) -> Result<()> {
    reader.read(source.bytes, module)?;
    if reader.needs_promotion() {
        hachure_passes::promote(module);
        hachure_passes::remove_dead_code(module);
    }
    Ok(())
}
