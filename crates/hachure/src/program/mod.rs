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

/// Stages whose interfaces agree. [`Compiler::link`] and [`Compiler::emit_program`] make one.
#[derive(Clone, Debug)]
pub struct Program {
    stages: Vec<(Kind, Output)>,
    reflection: Option<Reflection>,
}

impl Program {
    /// Each stage with its code and warnings, in the order of the pipeline.
    pub fn stages(&self) -> impl Iterator<Item = (Kind, &Output)> {
        self.stages.iter().map(|(kind, output)| (*kind, output))
    }

    /// The code of one stage.
    pub fn stage(&self, kind: Kind) -> Option<&Output> {
        self.stages().find(|&(each, _)| each == kind).map(|(_, output)| output)
    }

    /// The interface of the whole, if [`Options::reflect`] asked for it: the inputs of the first stage, the outputs of
    /// the last, and each resource once.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_ref()
    }

    /// Its stages and its reflection.
    pub fn into_parts(self) -> (Vec<(Kind, Output)>, Option<Reflection>) {
        (self.stages, self.reflection)
    }
}

impl Compiler {
    /// Compiles the stages of a program together. Several GLSL sources of one kind make one stage, and a SPIR-V module
    /// gives each of its entry points that has the name and the kind that were asked for.
    ///
    /// Each input must have an output of its type in the stage before, and uniforms of one name must agree. For
    /// SPIR-V, what has no location or binding gets the same one in every stage, and so do the offsets of loose
    /// uniforms. Text has one version in every stage. The options that adjust `gl_Position` apply to the last stage
    /// before the rasterizer. A stage that the target needs is added.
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
