//! The stages of a GLSL program, linked.

use crate::front::{glsl, text};
use crate::reflection::{Block, BlockKind, Reflection, Rename};
use crate::{Compiler, Diagnostic, Error, Kind, Language, Options, Output, Severity, Source};
use hachure_ir::{GlobalId, Module};
use hachure_lang::link::Matching;
use hachure_lang::{Frontend, LooseUniforms, link};
use hachure_passes::Linkage;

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
    /// uniforms. Text has one version in every stage. The options that adjust `gl_Position` apply to the last stage before the rasterizer.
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
        let mut linkage = Linkage::default();
        let program = self.link_once(sources, options, &mut linkage)?;
        // A driver links only stages of one version, and what is lowered depends on it.
        let versions = Vec::from_iter(program.stages().filter_map(|(_, output)| version_of(output)));
        if versions.iter().min() == versions.iter().max() && !linkage.is_stale() {
            return Ok(program);
        }
        let mut options = options.clone();
        options.gl.version = versions.into_iter().max();
        self.link_once(sources, &options, &mut linkage.again())
    }

    fn link_once(
        &mut self,
        sources: &[Source<'_>],
        options: &Options,
        linkage: &mut Linkage,
    ) -> Result<Program, Error> {
        let (mut stages, mut modules, loose) = read_stages(sources, options)?;
        for (index, warning) in link::add_missing_outputs(&mut modules, options.lenient) {
            let found = stages[index].refuse(&warning).diagnostics.into_iter();
            stages[index].warnings.extend(found.map(|each| Diagnostic { severity: Severity::Warning, ..each }));
        }
        connect(&mut modules, &loose, options).map_err(|(index, error)| stages[index].refuse(&error))?;

        let last = stages.iter().rposition(|stage| stage.first.kind != Some(Kind::Fragment));
        let (mut own, mut outputs) = (options.clone(), Vec::new());
        for (index, (mut stage, module)) in stages.into_iter().zip(modules).enumerate() {
            own.invert_y = options.invert_y && Some(index) == last;
            own.fix_depth_range = options.fix_depth_range && Some(index) == last;
            let output = self.compile_stage(module, &stage.first, &own, linkage, &mut stage.warnings);
            let output = output.map_err(|error| stage.refuse(&error))?;
            outputs.extend(stage.first.kind.map(|kind| (kind, Output { warnings: stage.warnings, ..output })));
        }
        let reflection = outputs.iter().filter_map(|(_, output)| output.reflection().cloned()).reduce(merge);
        Ok(Program { stages: outputs, reflection })
    }
}

/// Checks and settles what the stages must agree on. `loose` has the block of loose uniforms of each.
fn connect(modules: &mut [Module], loose: &[Option<GlobalId>], options: &Options) -> Result<(), link::StageError> {
    link::name_loose_blocks(modules, loose);
    link::check_varyings(modules)?;
    link::share_member_locations(modules);
    if glsl::needs_slots(options) {
        link::share_resources(modules, Matching::ByNumber { partial: loose })?;
        link::assign_slots(modules);
        Ok(())
    } else {
        link::share_resources(modules, Matching::ByName)?;
        link::share_interpolation(modules);
        link::separate_names(modules)
    }
}

fn version_of(output: &Output) -> Option<u32> {
    output.text()?.strip_prefix("#version ")?.get(..3)?.parse().ok()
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

/// The stages, their modules, and the block of loose uniforms of each.
type Read<'a> = (Vec<Stage<'a>>, Vec<Module>, Vec<Option<GlobalId>>);

/// Reads every stage, so that one error does not hide those of the later ones.
fn read_stages<'a>(sources: &[Source<'a>], options: &Options) -> Result<Read<'a>, Error> {
    let mut loose = LooseUniforms::shared(text::placement(options));
    let (mut stages, mut modules, mut blocks, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for kind in ORDER {
        let own: Vec<Source<'a>> = sources.iter().filter(|source| source.kind == Some(kind)).copied().collect();
        let Some(&first) = own.first() else { continue };
        let (mut frontend, mut module) = Default::default();
        match glsl::read_stage(&mut frontend, &own, options, &mut loose, &mut module) {
            Ok(warnings) => stages.push(Stage { first, frontend, warnings }),
            Err(error) => diagnostics.extend(error.diagnostics),
        }
        modules.push(module);
        blocks.push(loose.block.take());
    }
    if diagnostics.is_empty() { Ok((stages, modules, blocks)) } else { Err(Error { diagnostics }) }
}

fn add_new<T>(list: &mut Vec<T>, more: Vec<T>, is_same: fn(&T, &T) -> bool) {
    for item in more {
        if !list.iter().any(|each| is_same(each, &item)) {
            list.push(item);
        }
    }
}

/// The interface of some stages and the next one together.
fn merge(mut whole: Reflection, next: Reflection) -> Reflection {
    whole.entry_points.extend(next.entry_points);
    whole.outputs = next.outputs;
    for block in next.blocks {
        // In GLSL output, push constants are known by their instance.
        let is_same = |each: &&mut Block| {
            (&each.name, each.kind, each.set, each.binding) == (&block.name, block.kind, block.set, block.binding)
                && (each.kind != BlockKind::PushConstant || each.instance == block.instance)
        };
        match whole.blocks.iter_mut().find(is_same) {
            // Each stage has only its own part of the block of loose uniforms.
            Some(Block { members, size, .. }) => {
                *size = block.size.max(*size);
                add_new(members, block.members, |a, b| (&a.name, a.offset) == (&b.name, b.offset));
            }
            None => whole.blocks.push(block),
        }
    }
    for uniform in next.uniforms {
        match whole.uniforms.iter_mut().find(|each| each.name == uniform.name) {
            // Only this stage may have the initializer.
            Some(earlier) if earlier.default.is_none() && uniform.default.is_some() => *earlier = uniform,
            Some(_) => {}
            None => whole.uniforms.push(uniform),
        }
    }
    add_new(&mut whole.samplers, next.samplers, |a, b| (&a.name, a.set, a.binding) == (&b.name, b.set, b.binding));
    add_new(&mut whole.images, next.images, |a, b| (&a.name, a.set, a.binding) == (&b.name, b.set, b.binding));
    add_new(&mut whole.specialization_constants, next.specialization_constants, |a, b| a.id == b.id);
    add_new(&mut whole.renamed, next.renamed, Rename::eq);
    whole
}
