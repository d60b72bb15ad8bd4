//! Links stages that have been read, and optimizes across them.

use super::reflection;
use super::stages::{Stage, Stages, is_for_opengl};
use crate::reflection::{Reflection, reflect};
use crate::{Compiler, Diagnostic, Error, Kind, LinkOptions, Options, Severity, Source, Target, back, middle};
use hachure_ir::{Decoration, ExecutionMode, Global, Module, StorageClass};
use hachure_passes::Goal;
use hachure_passes::link::named::{self, Capturing};
use hachure_passes::link::{self, StageError};

/// A program that has been linked and optimized for one target, from [`Compiler::link_objects`].
///
/// [`Compiler::emit_program`] generates code from it for a given draw state. A linked program can be shared between
/// threads, and any compiler can emit it.
#[derive(Clone, Debug)]
pub struct Linked {
    pub(super) target: Target,
    pub(super) goal: Option<Goal>,
    pub(super) is_pruned: bool,
    pub(super) stages: Vec<Stage>,
    pub(super) modules: Vec<Module>,
    pub(super) reflection: Option<Reflection>,
}

impl Linked {
    /// The warnings from linking.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.stages.iter().flat_map(|stage| &stage.warnings)
    }

    /// The interface as the sources declare it, if [`Options::reflect`] was set. A translation layer answers its
    /// application's queries from this reflection. The driver sees
    /// [the reflection of the output](crate::Program::reflection) instead.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_ref()
    }

    /// Settles what a layer tells its application, whatever the state.
    pub(super) fn settle_interface(&mut self, options: &Options) -> Result<(), Error> {
        const USUAL_ATTRIBUTES: i32 = 16;
        if back::is_for_opengl(self.target) {
            let limit = options.limits.iter().rfind(|(name, _)| name == "gl_MaxVertexAttribs");
            link::number_ends(&mut self.modules, limit.map_or(USUAL_ATTRIBUTES, |limit| limit.1).max(0) as u32);
        }
        if options.reflect {
            let whole = reflect_sources(&self.stages, &self.modules);
            let whole = whole.map_err(|(index, error)| self.stages[index].refuse(&error, &self.modules[index]))?;
            self.reflection = Some(reflection::add_unused(whole, self.reflection.take().unwrap_or_default()));
        }
        Ok(())
    }
}

fn reflect_sources(stages: &[Stage], modules: &[Module]) -> Result<Reflection, StageError> {
    let mut parts = Vec::new();
    for (index, module) in modules.iter().enumerate().filter(|&(index, _)| !stages[index].is_added) {
        parts.push(reflect(module, None, None).map_err(|error| (index, error))?);
    }
    Ok(parts.into_iter().reduce(reflection::merge).unwrap_or_default())
}

/// Whether a stage has what OpenGL tells the application of even if nothing uses it.
fn has_lasting_resources(module: &Module) -> bool {
    let is_located =
        |it: &Global| it.class == StorageClass::UniformConstant && it.decorations.has(Decoration::Location);
    module.globals().any(|(_, global)| global.class.is_buffer() || is_located(global))
}

/// Removes dead code, as thoroughly as the host wants a program optimized.
pub fn clean(module: &mut Module, goal: Option<Goal>) -> hachure_ir::Result<()> {
    if let Some(goal) = goal {
        return hachure_passes::optimize(module, goal);
    }
    hachure_passes::remove_dead_code(module);
    Ok(())
}

impl Stages {
    pub fn link(mut self, compiler: &mut Compiler, options: &Options) -> Result<Linked, Error> {
        let linked = self.connect(compiler, options);
        let unpruned = linked.map_err(|(index, error)| self.stages[index].refuse(&error, &self.modules[index]))?;
        self.stages.iter().try_for_each(|stage| Error::from_warnings(&stage.warnings, options))?;
        let (Stages { stages, modules, .. }, is_pruned) = (self, options.link.prune);
        Ok(Linked {
            target: options.target,
            goal: middle::goal(options),
            is_pruned,
            stages,
            modules,
            reflection: unpruned,
        })
    }

    /// Gives the reflection from before pruning, if the final one will need it.
    fn connect(&mut self, compiler: &mut Compiler, options: &Options) -> Result<Option<Reflection>, StageError> {
        self.for_each(&mut |_, module| compiler.fronts.bulk.check(module))?;
        self.add_stages(options);
        for (index, warning) in link::add_missing_outputs(&mut self.modules, options.lenient) {
            let found = self.stages[index].refuse(&warning, &self.modules[index]).diagnostics.into_iter();
            self.stages[index].warnings.extend(found.map(|each| Diagnostic { severity: Severity::Warning, ..each }));
        }
        back::match_stages(&mut self.modules, &self.loose, options.target)?;
        self.specialize(options)?;
        self.apply_names(options)?;
        self.for_each(&mut |_, module| middle::optimize(module, options))?;
        let last = self.modules.len() - 1;
        if options.optimize && link::forward_varyings(&mut self.modules).map_err(|error| (last, error))? {
            middle::optimize(&mut self.modules[last], options).map_err(|error| (last, error))?;
        }
        let is_needed = options.link.prune && options.reflect && self.modules.iter().any(has_lasting_resources);
        let unpruned = is_needed.then(|| reflect_sources(&self.stages, &self.modules)).transpose()?;
        if options.link.prune {
            link::prune(&mut self.modules, true, &|module| clean(module, middle::goal(options)))?;
        }
        // What is pruned takes no location.
        back::connect(&mut self.modules, options.target).map(|()| unpruned)
    }

    fn for_each(
        &mut self,
        job: &mut dyn FnMut(&mut Stage, &mut Module) -> hachure_ir::Result<()>,
    ) -> Result<(), StageError> {
        let mut stages = self.stages.iter_mut().zip(&mut self.modules).enumerate();
        stages.try_for_each(|(index, (stage, module))| job(stage, module).map_err(|error| (index, error)))
    }

    /// Adds the stages that desktop OpenGL does without. A program without a vertex stage is only part of a pipeline.
    fn add_stages(&mut self, options: &Options) {
        let target = options.target;
        let added = |kind, like: &Stage| Stage { kind, is_added: true, warnings: Vec::new(), ..like.clone() };
        let is_desktop = match target {
            Target::Spirv | Target::Ir => is_for_opengl(&self.modules[0]),
            _ => target == Target::Glsl,
        };
        if self.stages[0].kind != Kind::Vertex || is_desktop {
            return;
        }
        if self.stages.get(1).is_some_and(|stage| stage.kind == Kind::TessEvaluation) {
            let control = link::passing_control_stage(&mut self.modules[1]);
            self.insert(1, added(Kind::TessControl, &self.stages[1]), control, None);
        }
        if target == Target::Essl
            && !options.link.separable
            && self.stages.iter().all(|stage| stage.kind != Kind::Fragment)
        {
            let fragment = link::empty_fragment_stage(&self.modules[0]);
            self.insert(self.stages.len(), added(Kind::Fragment, &self.stages[0]), fragment, None);
        }
    }

    fn specialize(&mut self, options: &Options) -> Result<(), StageError> {
        let has_constant = |module: &Module, id: u32| {
            module.consts.specs().iter().any(|(_, info)| info.decorations.get(Decoration::SpecId) == Some(id))
        };
        let mut unknown = options.specializations.clone();
        unknown.retain(|&(id, _)| !self.modules.iter().any(|module| has_constant(module, id)));
        let mut own = Options::new(options.target);
        self.for_each(&mut |stage, module| {
            // The first stage warns of the constants that none has.
            own.specializations = std::mem::take(&mut unknown);
            own.specializations.extend(options.specializations.iter().filter(|&&(id, _)| has_constant(module, id)));
            let source = Source::new(stage.language(), &[]).named(&stage.name);
            middle::apply_choices(module, &source, &own, &mut stage.warnings)
        })
    }

    /// Applies what the host has said of attributes, colours and outputs to capture.
    fn apply_names(&mut self, options: &Options) -> Result<(), StageError> {
        let LinkOptions { attributes, outputs, capture, capture_separately, .. } = &options.link;
        let feeds_rasterizer = |kind| matches!(kind, Kind::Vertex | Kind::TessEvaluation | Kind::Geometry);
        let last = self.stages.iter().map(|stage| stage.kind).rfind(|&kind| feeds_rasterizer(kind));
        let mode = match options.target {
            _ if *capture_separately => Capturing::Separate,
            Target::Essl => Capturing::WithoutGaps,
            _ => Capturing::Interleaved,
        };
        self.for_each(&mut |stage, module| {
            hachure_ir::ensure!(
                last.is_some() || capture.is_empty(),
                hachure_ir::Span::NONE,
                "no stage has outputs to capture"
            );
            match stage.kind {
                Kind::Vertex => named::place(
                    module,
                    StorageClass::Input,
                    &mut attributes.iter().map(|(name, at)| (&**name, (*at, 0))),
                )?,
                Kind::Fragment => {
                    named::place(module, StorageClass::Output, &mut outputs.iter().map(|(name, at)| (&**name, *at)))?
                }
                _ => {}
            }
            if Some(stage.kind) == last && named::capture(module, capture, mode)? && back::is_for_opengl(options.target)
            {
                // OpenGL's host names them again, which serves every version.
                module.entry_points[0].modes.retain(|setting| setting.mode != ExecutionMode::Xfb);
            }
            if Some(stage.kind) == last && options.target == Target::Essl {
                named::check_captures_for_es(module)?;
            }
            Ok(())
        })
    }
}
