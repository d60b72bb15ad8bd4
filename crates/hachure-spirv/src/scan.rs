//! A look at a module's declarations, without reading it.

use crate::{HEADER_WORDS, MAGIC, is_spirv};
use hachure_ir::{Dim, ImageFormat, Op, Result, Span, ensure};

/// Calls `found` with the format of each storage image type.
pub fn scan_storage_formats(bytes: &[u8], mut found: impl FnMut(ImageFormat)) -> Result<()> {
    let (words, _) = bytes.as_chunks();
    ensure!(is_spirv(bytes) && words.len() >= HEADER_WORDS, Span(0), "this is not SPIR-V");
    let read = if u32::from_le_bytes(words[0]) == MAGIC { u32::from_le_bytes } else { u32::from_be_bytes };
    let mut at = HEADER_WORDS;
    while let Some(head) = words.get(at).map(|&word| read(word)).filter(|&head| head as u16 != Op::Function.opcode()) {
        let count = (head >> 16) as usize;
        ensure!(count > 0 && at + count <= words.len(), Span(at as u32), "the module is truncated or corrupt");
        if head as u16 == Op::TypeImage.opcode()
            && let [_, _, _, dim, _, _, _, sampled, format, ..] = words[at..at + count]
            && read(sampled) == 2
            && !matches!(Dim(read(dim)), Dim::SubpassData | Dim::TileImageDataEXT)
        {
            found(ImageFormat(read(format)));
        }
        at += count;
    }
    Ok(())
}
