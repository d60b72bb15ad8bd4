//! hachure's GLSL and GLSL ES writer. This crate is internal: use `hachure` instead.
//!
//! [`Target`] is the table of what each version and extension offers. [`lower()`] removes from a module what the target
//! lacks, and [`write()`] prints it with the shared printer.

mod bits;
mod builtins;
mod dialect;
mod globals;
mod literal;
mod lower;
mod names;
mod old_texture;
mod place;
mod reserved;
mod spelling;
mod stage;
mod sync;
mod target;
mod texture;
mod types;

use hachure_ir::{Module, Result, Span, ensure};
use hachure_text::Writer;

pub use lower::lowerings::PLAIN_UNIFORMS;
pub use lower::{Choices, Limits, Linkage, lower};
pub use target::{Feature, Route, Target};

/// Gives the text of the module's only entry point, and the version that it chose.
///
/// Interface names that GLSL cannot keep are changed in the module, and listed in [`Module::renamed`].
pub fn write(writer: &mut Writer, module: &mut Module, target: Target<'_>) -> Result<(String, u32)> {
    ensure!(module.entry_points.len() == 1, Span::NONE, "{target} holds exactly one entry point");
    let functions = module.call_order()?;
    names::name_module(&mut writer.names, module, target, &functions)?;
    dialect::print(writer, module, target, &functions)
}
