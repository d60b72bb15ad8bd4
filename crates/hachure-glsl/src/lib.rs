//! hachure's GLSL and GLSL ES writer. This crate is internal: use `hachure` instead.
//!
//! It takes a module that [`hachure_passes::lower::lower_for_gl`] has fitted to a target, and prints it once. First
//! everything gets a legal name. Then each function is planned (which values are printed inside their user's expression,
//! and which share a variable) and printed. Declarations and the `#version` line come last, when it is known what the
//! code needs, and are put in front.
//!
//! It changes no meaning and knows no source language. What it cannot spell, it refuses by name.

mod assign;
mod builtins;
mod composite;
mod constants;
mod control;
mod expression;
mod function;
mod globals;
mod index;
mod literal;
mod loops;
mod names;
mod place;
mod plan;
mod printer;
mod reserved;
mod spelling;
mod stage;
mod sync;
mod texture;
mod types;

use hachure_ir::{Module, Result, Span, ensure};
use hachure_passes::lower::Target;

pub use constants::SPEC_MACRO_PREFIX;

/// Prints modules, and keeps its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Writer {
    names: names::Names,
    plan: plan::Plan,
    buffers: printer::Buffers,
}

impl Writer {
    /// Appends the module's only entry point to `out`, and gives the version that it chose.
    ///
    /// Interface names that GLSL cannot keep are changed in the module, and listed in [`Module::renamed`].
    pub fn write(&mut self, module: &mut Module, target: Target<'_>, out: &mut String) -> Result<u32> {
        ensure!(module.entry_points.len() == 1, Span::NONE, "{target} holds exactly one entry point");
        let functions = module.call_order()?;
        self.names.name_module(module, &functions)?;
        self.plan.begin_module(module);
        printer::Printer::new(module, target, &mut self.names, &mut self.plan, &mut self.buffers).print(&functions, out)
    }
}
