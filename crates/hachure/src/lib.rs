//! A shader compiler for programs that compile shaders while they run.
//!
//! Make one [`Compiler`] for each thread and keep it: it reuses its memory. Give it a [`Source`] and [`Options`], and
//! get an [`Output`] or an [`Error`] full of [`Diagnostic`]s. It does no I/O and has no global state.
//!
//! ```no_run
//! use hachure::{Compiler, Options, Source, Target};
//!
//! let spirv = std::fs::read("shader.spv")?;
//! let mut compiler = Compiler::new();
//! let output = compiler.compile(&Source::spirv(&spirv), &Options::new(Target::Essl))?;
//! println!("{}", output.text().unwrap());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each language is a Cargo feature, and `all-languages`, a default, has them all: `spirv-in`, `glsl-in` and `sksl-in`
//! to read, and `spirv-out` and `glsl-out` to write. `old-glsl-out` adds GLSL before 3.30 and GLSL ES 1.00. The manual
//! `docs/c.md` lists the others. A language that is left out is refused with an [`Error`].

mod back;
mod compiler;
mod diagnostic;
mod features;
mod front;
pub mod images;
mod middle;
mod options;
mod output;
#[cfg(feature = "pasted-effects")]
pub mod pasted;
#[cfg(feature = "pixel")]
pub mod pixel;
mod program;
pub mod reflection;
#[cfg(feature = "render")]
pub mod render;
mod shader;
#[cfg(feature = "shaderc")]
pub mod shaderc;
mod source;
#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use compiler::Compiler;
pub use diagnostic::{Diagnostic, Error, Excerpt, Note, Position, Severity};
pub use hachure_lang::glsl::Include;
pub use options::{
    AlphaTest, BindingLimits, Child, Environment, FixedFunction, GlOptions, HlslOptions, LinkOptions, MslOptions,
    Options, SkslOptions, SlotOptions, SpecValue, SpirvText, Target, WgslOptions, Workaround,
};
pub use output::Output;
pub use program::{Linked, Program, ShaderObject};
pub use shader::Shader;
pub use source::{Kind, Language, RequestResolver, Resolver, Source};
