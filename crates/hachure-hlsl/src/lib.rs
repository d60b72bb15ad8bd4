//! hachure's HLSL writer. This crate is internal: use `hachure` instead.
//!
//! What it writes for shader model 5 FXC accepts, and what it writes for 6 DXC does, as HLSL 2018 and 2021 alike.

mod buffers;
mod dialect;
mod globals;
mod lower;
mod patch;
mod reserved;
mod spelling;
mod stage;
mod sync;
mod texture;
mod types;

use hachure_ir::{Module, Result, Span, ensure};
use hachure_passes::legalize::phases::{Choices, Linkage};
use hachure_text::Writer;
use std::fmt;

/// The Direct3D that is written for.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The shader model, such as 51 for 5.1.
    pub model: u32,
    /// Whether a storage buffer that is only read is still of class `u`.
    pub binds_all_buffers_as_uav: bool,
    /// Whether a storage image that is only read is of class `t`.
    pub binds_read_images_as_srv: bool,
    /// How many control points a tessellation stage is given.
    pub patch_vertices: Option<u32>,
    /// The semantics of vertex attributes, by location, in place of `TEXCOORDn`.
    pub semantics: &'a [(u32, String)],
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HLSL for shader model {}.{}", self.model / 10, self.model % 10)
    }
}

/// Gives the text of the module's only entry point. The module then describes what was written.
pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<String> {
    for (_, semantic) in target.semantics {
        let is_name = semantic.starts_with(|it: char| it.is_ascii_alphabetic())
            && semantic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        ensure!(is_name, Span::NONE, "the semantic {semantic:?} is no identifier");
    }
    let lowered = lower::lower(module, target, choices, linkage)?;
    let functions = writer.prepare(module, &reserved::WORDS, choices, "main")?;
    dialect::print(writer, module, target, &lowered, &functions)
}
