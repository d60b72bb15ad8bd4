//! The stages of a program: read, linked, and written.

mod emit;
#[cfg(feature = "programs")]
mod key;
mod linked;
mod object;
mod reflection;
mod stages;

use crate::features::require;
use crate::front::glsl;
use crate::reflection::Reflection;
use crate::{Compiler, Diagnostic, Error, Kind, Language, Options, Output, Source};
pub use linked::Linked;
pub use object::ShaderObject;
use stages::Stages;

/// The compiled stages of a program, whose interfaces agree. [`Compiler::link`] and [`Compiler::emit_program`] return
/// one.
#[derive(Clone, Debug)]
pub struct Program {
    stages: Vec<(Kind, Output)>,
    reflection: Option<Reflection>,
}

impl Program {
    /// Each stage with its code and warnings, in pipeline order.
    pub fn stages(&self) -> impl Iterator<Item = (Kind, &Output)> {
        self.stages.iter().map(|(kind, output)| (*kind, output))
    }

    /// The code of one stage, or [`None`] if the program does not have that stage.
    pub fn stage(&self, kind: Kind) -> Option<&Output> {
        self.stages().find(|&(each, _)| each == kind).map(|(_, output)| output)
    }

    /// The interface of the whole program, if [`Options::reflect`] was set. It lists the inputs of the first stage, the
    /// outputs of the last stage, and each resource once.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_ref()
    }

    /// Splits the program into its stages and its reflection.
    pub fn into_parts(self) -> (Vec<(Kind, Output)>, Option<Reflection>) {
        (self.stages, self.reflection)
    }
}

impl Compiler {
    /// Compiles the stages of a program together. Several GLSL sources of the same kind are combined into one stage. A
    /// SPIR-V module contributes all its entry points, unless [`Options::entry_point`] or [`Source::kind`] selects
    /// some.
    ///
    /// Each input must match an output of the previous stage, and uniforms with the same name must agree. In SPIR-V
    /// output, a variable without a location or a binding gets the same one in every stage, and loose uniforms get the
    /// same offsets. In GLSL output, every stage has the same version. The options that adjust `gl_Position` apply to
    /// the last stage before the rasterizer. If the target requires a stage that the program lacks, hachure adds it.
    /// `docs/programs.md` has the details.
    ///
    /// ```
    /// use hachure::{Compiler, Kind, Options, Source, Target};
    ///
    /// let vertex = "attribute vec4 at; varying vec2 uv; void main() { uv = at.xy; gl_Position = at; }";
    /// let fragment = "varying vec2 uv; void main() { gl_FragColor = uv.xyxy; }";
    /// let sources = [Source::glsl(vertex, Kind::Vertex), Source::glsl(fragment, Kind::Fragment)];
    /// let program = Compiler::new().link(&sources, &Options::new(Target::Spirv))?;
    /// assert!(program.stage(Kind::Fragment).unwrap().spirv().is_some());
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn link<'a>(&mut self, sources: &[Source<'a>], options: &Options) -> Result<Program, Error> {
        require!("programs", "linking", |error| refusal("program", error));
        let settle = |source: &Source<'a>| match source.language {
            Language::Glsl => Source { kind: glsl::find_kind(source, options), ..*source },
            _ => *source,
        };
        let stages = Stages::read(self, &Vec::from_iter(sources.iter().map(settle)), options)?;
        let linked = stages.link(self, options)?;
        let mut program = self.emit_program(&linked, options)?;
        for ((_, output), stage) in program.stages.iter_mut().zip(linked.stages) {
            output.warnings = stage.warnings;
        }
        Ok(program)
    }
}

/// An error that has no place.
fn refusal(name: &str, message: impl std::fmt::Display) -> Error {
    Error { diagnostics: vec![Diagnostic::new(crate::Severity::Error, name, message)] }
}
