//! The stages of a GLSL program, linked.

use crate::front::{glsl, text};
use crate::reflection::{Block, Reflection};
use crate::{Compiler, Diagnostic, Error, Kind, Language, Options, Output, Severity, Source};
use hachure_ir::Module;
use hachure_lang::{Frontend, LooseUniforms, link};

/// The stages in the order of the pipeline.
const ORDER: [Kind; 6] =
    [Kind::Vertex, Kind::TessControl, Kind::TessEvaluation, Kind::Geometry, Kind::Fragment, Kind::Compute];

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

/// A stage that has been read.
struct Stage<'a> {
    first: Source<'a>,
    frontend: Frontend,
    warnings: Vec<Diagnostic>,
}

impl Stage<'_> {
    fn refuse(&self, error: &hachure_ir::Error) -> Error {
        glsl::refusal(&self.frontend, &self.first, error)
    }
}

impl Compiler {
    /// Compiles the GLSL sources of a program together. Several sources of one kind make one stage.
    ///
    /// Each input must have an output of its type in the stage before, and uniforms of one name must agree. For
    /// SPIR-V, what has no location or binding gets the same one in every stage, and so do the offsets of loose
    /// uniforms. The options that adjust `gl_Position` apply to the last stage before the rasterizer.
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
    pub fn link(&mut self, sources: &[Source<'_>], options: &Options) -> Result<Program, Error> {
        check_kinds(sources)?;
        let (mut stages, mut modules) = read_stages(sources, options)?;
        for (index, warning) in link::add_missing_outputs(&mut modules, options.lenient) {
            let found = stages[index].refuse(&warning).diagnostics.into_iter();
            stages[index].warnings.extend(found.map(|each| Diagnostic { severity: Severity::Warning, ..each }));
        }
        link::check_interfaces(&modules).map_err(|(index, error)| stages[index].refuse(&error))?;
        if glsl::needs_slots(options) {
            link::assign_slots(&mut modules);
        } else {
            link::share_interpolation(&mut modules);
            link::separate_names(&mut modules).map_err(|(index, error)| stages[index].refuse(&error))?;
        }
        let mut outputs = Vec::with_capacity(stages.len());
        let last = stages.iter().rposition(|stage| stage.first.kind != Some(Kind::Fragment)).unwrap_or(0);
        for (index, (mut stage, module)) in stages.into_iter().zip(modules).enumerate() {
            let unadjusted =
                (index < last).then(|| Options { invert_y: false, fix_depth_range: false, ..options.clone() });
            let options = unadjusted.as_ref().unwrap_or(options);
            let output = self.compile_stage(module, &stage.first, options, &mut stage.warnings);
            let output = output.map_err(|error| stage.refuse(&error))?;
            outputs.extend(stage.first.kind.map(|kind| (kind, Output { warnings: stage.warnings, ..output })));
        }
        let reflection = outputs.iter().filter_map(|(_, output)| output.reflection().cloned()).reduce(merge);
        Ok(Program { stages: outputs, reflection })
    }
}

fn check_kinds(sources: &[Source<'_>]) -> Result<(), Error> {
    let is_compute = |source: &&Source<'_>| source.kind == Some(Kind::Compute);
    let is_stage = |source: &&Source<'_>| {
        source.language == Language::Glsl && source.kind.is_some_and(|kind| ORDER.contains(&kind))
    };
    let (name, message) = match (sources.iter().find(|source| !is_stage(source)), sources.iter().find(is_compute)) {
        _ if sources.is_empty() => ("program", "a program needs at least one source"),
        (Some(source), _) => (source.name, "only GLSL with the kind of a stage can be linked"),
        (_, Some(source)) if !sources.iter().all(|each| is_compute(&each)) => {
            (source.name, "a compute shader cannot be linked with other stages")
        }
        _ => return Ok(()),
    };
    Err(Error { diagnostics: vec![Diagnostic::new(Severity::Error, name, message)] })
}

/// Reads every stage, so that one error does not hide those of the later ones.
fn read_stages<'a>(sources: &[Source<'a>], options: &Options) -> Result<(Vec<Stage<'a>>, Vec<Module>), Error> {
    let mut loose = LooseUniforms::shared(text::placement(options));
    let (mut stages, mut modules, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
    for kind in ORDER {
        let own: Vec<Source<'a>> = sources.iter().filter(|source| source.kind == Some(kind)).copied().collect();
        let Some(&first) = own.first() else { continue };
        let (mut frontend, mut module) = Default::default();
        match glsl::read_stage(&mut frontend, &own, options, &mut loose, &mut module) {
            Ok(warnings) => stages.push(Stage { first, frontend, warnings }),
            Err(error) => diagnostics.extend(error.diagnostics),
        }
        modules.push(module);
    }
    if diagnostics.is_empty() { Ok((stages, modules)) } else { Err(Error { diagnostics }) }
}

fn add_new<T, K: PartialEq>(list: &mut Vec<T>, more: Vec<T>, key: impl Fn(&T) -> &K) {
    for item in more {
        if !list.iter().any(|each| key(each) == key(&item)) {
            list.push(item);
        }
    }
}

/// The interface of some stages and the next one together.
fn merge(mut whole: Reflection, next: Reflection) -> Reflection {
    whole.entry_points.extend(next.entry_points);
    whole.outputs = next.outputs;
    for block in next.blocks {
        match whole.blocks.iter_mut().find(|each| each.name == block.name) {
            // Each stage has only its own part of the block of loose uniforms.
            Some(Block { members, size, .. }) => {
                *size = block.size.max(*size);
                add_new(members, block.members, |member| &member.name);
            }
            None => whole.blocks.push(block),
        }
    }
    add_new(&mut whole.uniforms, next.uniforms, |each| &each.name);
    add_new(&mut whole.samplers, next.samplers, |each| &each.name);
    add_new(&mut whole.images, next.images, |each| &each.name);
    add_new(&mut whole.specialization_constants, next.specialization_constants, |each| &each.id);
    add_new(&mut whole.renamed, next.renamed, |each| &each.from);
    whole
}
