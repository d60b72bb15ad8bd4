//! The stages of a program, linked.

mod reflection;
mod stages;

use crate::back::{self, Linkage};
use crate::front::glsl;
use crate::reflection::Reflection;
use crate::{Compiler, Diagnostic, Error, Kind, Language, Options, Output, Severity, Source};
use hachure_ir::{Decoration, Module};
use hachure_passes::link;
use stages::Stages;

/// Stages whose interfaces agree. [`Compiler::link`] makes one.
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
}

impl Compiler {
    /// Compiles the stages of a program together. Several GLSL sources of one kind make one stage, and a SPIR-V module
    /// gives each of its entry points that has the name and the kind that were asked for.
    ///
    /// Each input must have an output of its type in the stage before, and uniforms of one name must agree. For
    /// SPIR-V, what has no location or binding gets the same one in every stage, and so do the offsets of loose
    /// uniforms. Text has one version in every stage. The options that adjust `gl_Position` apply to the last stage
    /// before the rasterizer.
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
        let settle = |source: &Source<'a>| match source.language {
            Language::Glsl => Source { kind: glsl::find_kind(source, options), ..*source },
            _ => *source,
        };
        let (sources, mut linkage) = (&Vec::from_iter(sources.iter().map(settle)), Linkage::default());
        let mut program = self.link_once(sources, options, &mut linkage)?;
        // A driver links only stages of one version, and what is lowered depends on it.
        let versions = std::mem::take(&mut linkage.versions);
        if versions.iter().min() != versions.iter().max() || linkage.images.is_stale() {
            let mut options = options.clone();
            linkage.platforms = Default::default();
            options.gl.version = versions.into_iter().max();
            program = self.link_once(sources, &options, &mut linkage)?;
        }
        if back::is_for_platform(options.target) && linkage.platforms.settle() {
            program = self.link_once(sources, options, &mut linkage)?;
        }
        program.stages().try_for_each(|(_, output)| Error::from_warnings(output.warnings(), options))?;
        Ok(program)
    }

    fn link_once(
        &mut self,
        sources: &[Source<'_>],
        options: &Options,
        linkage: &mut Linkage,
    ) -> Result<Program, Error> {
        let Stages { mut stages, mut modules, loose } = Stages::read(self, sources, options)?;
        for (index, warning) in link::add_missing_outputs(&mut modules, options.lenient) {
            let found = stages[index].refuse(&warning, &modules[index]).diagnostics.into_iter();
            stages[index].warnings.extend(found.map(|each| Diagnostic { severity: Severity::Warning, ..each }));
        }
        let connected = back::connect(&mut modules, &loose, options.target);
        connected.map_err(|(index, error)| stages[index].refuse(&error, &modules[index]))?;
        linkage.gl.begin(&modules);

        let has_constant = |module: &Module, id: u32| {
            module.consts.specs().iter().any(|(_, info)| info.decorations.get(Decoration::SpecId) == Some(id))
        };
        let mut unknown = options.specializations.clone();
        unknown.retain(|&(id, _)| !modules.iter().any(|module| has_constant(module, id)));
        let last = stages.iter().rposition(|stage| stage.kind != Kind::Fragment);
        let (mut own, mut outputs) = (Options { entry_point: None, ..options.clone() }, Vec::new());
        for (index, (mut stage, module)) in stages.into_iter().zip(modules).enumerate() {
            own.invert_y = options.invert_y && (Some(index) == last || stage.kind == Kind::Fragment);
            own.fix_depth_range = options.fix_depth_range && Some(index) == last;
            own.clamp_colors = options.clamp_colors && Some(index) == last;
            // The first stage warns of the constants that none has.
            own.specializations = std::mem::take(&mut unknown);
            own.specializations.extend(options.specializations.iter().filter(|&&(id, _)| has_constant(&module, id)));
            let output = self.compile_stage(module, &stage.source, &own, linkage, &mut stage.warnings);
            let output = output.map_err(|error| stage.refuse(&error, &self.module))?;
            outputs.push((stage.kind, Output { warnings: stage.warnings, ..output }));
        }
        let reflections = outputs.iter().filter_map(|(_, output)| output.reflection().cloned());
        let reflection = reflections.reduce(reflection::merge);
        Ok(Program { stages: outputs, reflection })
    }
}
