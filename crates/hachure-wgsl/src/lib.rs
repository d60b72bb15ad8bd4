//! hachure's WGSL writer. This crate is internal: use `hachure` instead.
//!
//! What it writes, both Tint and naga accept.

mod dialect;
mod globals;
mod lower;
mod reserved;
mod spelling;
mod stage;
mod sync;
mod texture;
mod types;

use hachure_ir::{Module, Result};
use hachure_passes::legalize::phases::{Choices, Linkage};
use hachure_text::Writer;

/// What the host's WebGPU offers beyond the core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    /// Whether it has `enable subgroups`.
    pub has_subgroups: bool,
}

/// Gives the text of the module's only entry point. The module then describes what was written.
pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    target: Target,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<String> {
    let lowered = lower::lower(module, choices, linkage)?;
    let functions = writer.prepare(module, &reserved::WORDS, choices, "main")?;
    dialect::print(writer, module, target, &lowered, &functions)
}
