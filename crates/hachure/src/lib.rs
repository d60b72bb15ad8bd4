//! A shader compiler for programs that compile shaders while they run.
//!
//! hachure reads SPIR-V, GLSL and SkSL, and writes SPIR-V, GLSL ES, GLSL, HLSL, MSL and WGSL. It does no I/O and has no
//! global state.
//!
//! Make one [`Compiler`] for each thread and keep it, since it reuses its memory from one shader to the next. Pass a
//! [`Source`] and [`Options`] to [`Compiler::compile`]. The result is an [`Output`], or an [`Error`] with a list of
//! [`Diagnostic`]s.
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
//! [`Compiler::link`] compiles the stages of a program together. The module [`reflection`] describes the interface of
//! the generated code, and [`images`] helps with storage image formats that OpenGL ES lacks. In the repository,
//! `docs/guides/engine.md` is a short introduction, and the rest of `docs/` is the manual.
//!
//! # Cargo features
//!
//! Each language is a Cargo feature. The input languages are `spirv-in`, `glsl-in` and `sksl-in`, and the output
//! languages are `spirv-out`, `glsl-out`, `hlsl-out`, `msl-out` and `wgsl-out`. `old-glsl-out` adds GLSL before 3.30
//! and GLSL ES 1.00. The default feature `all-languages` enables all of these, and the other compiler features that
//! `docs/c.md` lists. Compiling from or to a language that was left out of the build gives an [`Error`].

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

/// Makes doctests of the Rust examples in the guides.
#[cfg(all(doctest, feature = "all-languages"))]
mod guides {
    #[doc = include_str!("../../../docs/guides/engine.md")]
    struct Engine;

    #[doc = include_str!("../../../docs/guides/gl-layer.md")]
    struct GlLayer;

    #[cfg(feature = "render")]
    #[doc = include_str!("../../../docs/guides/effects.md")]
    struct Effects;

    #[cfg(feature = "pixel")]
    #[doc = include_str!("../../../docs/guides/video.md")]
    struct Video;

    #[doc = include_str!("../../../README.md")]
    struct Readme;
}
