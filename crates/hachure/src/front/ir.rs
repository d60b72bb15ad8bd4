//! Input in the IR's text form.

use crate::features::require;
use crate::{Diagnostic, Position, Source};
use hachure_ir::verify::Bulk;
use hachure_ir::{Module, Result, Span, ensure};
use hachure_lang::decode;

const MAX_BYTES: usize = 64 << 20;

pub fn read(source: &Source<'_>, module: &mut Module, bulk: &mut Bulk) -> Result<()> {
    require!("ir", "reading the IR");
    ensure!(source.bytes.len() <= MAX_BYTES, Span(0), "the source is over {} MB", MAX_BYTES >> 20);
    *module = hachure_ir::text::parse(&decode(source.bytes))?;
    bulk.check(module)?;
    hachure_ir::verify(module)
}

pub fn locate(diagnostic: &mut Diagnostic, span: Span, source: &Source<'_>) {
    let text = decode(source.bytes);
    let before = &text[..text.floor_char_boundary(span.0 as usize)];
    let column = before.chars().rev().take_while(|&each| each != '\n').count() as u32 + 1;
    let line = before.matches('\n').count() as u32 + 1;
    diagnostic.position = Some(Position { file: source.name.to_owned(), line, column });
}
