//! SPIR-V input.

use crate::{Diagnostic, Position, Source};
use hachure_ir::{Module, Result, Span, bail};
use hachure_spirv::{Reader, is_spirv};

pub fn read(reader: &mut Reader, source: &Source<'_>, module: &mut Module) -> Result<()> {
    if !is_spirv(source.bytes) {
        module.clear();
        bail!(Span(0), "this is not SPIR-V: {}", describe(source.bytes));
    }
    reader.read(source.bytes, module)
}

/// What something that lacks the magic number seems to be.
fn describe(bytes: &[u8]) -> &'static str {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    match () {
        () if bytes.is_empty() => "it is empty",
        () if start.contains("OpCapability") => "it seems to be SPIR-V assembly text; assemble it with spirv-as first",
        () if start.starts_with("DXBC") => "it seems to be DXBC or DXIL; have DXC write SPIR-V with -spirv",
        () if start.contains("#version") => "it seems to be GLSL source",
        () => "it does not start with the magic number 0x07230203",
    }
}

pub fn locate(diagnostic: &mut Diagnostic, span: Span, module: &Module) {
    diagnostic.word_offset = Some(span.0);
    diagnostic.position = module.line_of(span).map(|mark| Position {
        file: module[mark.file].to_owned(),
        line: mark.line,
        column: mark.column,
    });
}
