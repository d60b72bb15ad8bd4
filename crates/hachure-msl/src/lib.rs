//! hachure's writer of the Metal Shading Language. This crate is internal: use `hachure` instead.

mod dialect;
mod globals;
mod lower;
mod reserved;
mod spelling;
mod stage;
mod sync;
mod target;
mod texture;
mod types;

use hachure_ir::{Module, Result};
use hachure_passes::legalize::phases::{Choices, Linkage};
use hachure_text::Writer;

pub use target::Target;

/// A shader in MSL.
#[derive(Debug)]
pub struct Written {
    /// The text.
    pub text: String,
    /// The least version that holds it, such as 23 for 2.3.
    pub version: u32,
    /// The ids of the specialization constants that are macros, since no function constant can size an array.
    pub macros: Vec<u32>,
}

/// Writes the module's only entry point. The module then describes what was written.
pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<Written> {
    let lowered = lower::lower(module, target, choices, linkage)?;
    let functions = writer.prepare(module, &reserved::WORDS, choices, "main0")?;
    dialect::print(writer, module, target, &lowered, &functions)
}
