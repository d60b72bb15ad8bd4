//! Reads the stages of a program.

use super::refusal;
use crate::front::{glsl, spirv, text};
use crate::{Compiler, Diagnostic, Environment, Error, Kind, Language, Options, Severity, Source};
use hachure_ir::{GlobalId, Module};
use hachure_lang::{LooseUniforms, Sources, Span};
use std::sync::Arc;

/// The stages in the order of the pipeline.
pub const ORDER: [Kind; 6] =
    [Kind::Vertex, Kind::TessControl, Kind::TessEvaluation, Kind::Geometry, Kind::Fragment, Kind::Compute];

/// What is known of a stage beside its module.
#[derive(Clone, Debug)]
pub struct Stage {
    pub kind: Kind,
    /// That of its first source.
    pub name: String,
    /// Its texts, if it is GLSL.
    pub texts: Option<Arc<Sources>>,
    /// Whether it has no source, and is only there because the target needs it.
    pub is_added: bool,
    pub warnings: Vec<Diagnostic>,
}

impl Stage {
    pub fn new(kind: Kind, name: &str, texts: Option<Arc<Sources>>, warnings: Vec<Diagnostic>) -> Stage {
        Stage { kind, name: name.to_owned(), texts, is_added: false, warnings }
    }

    pub fn language(&self) -> Language {
        if self.texts.is_some() { Language::Glsl } else { Language::Spirv }
    }

    /// An error in the stage's module, with its place.
    pub fn refuse(&self, error: &hachure_ir::Error, module: &Module) -> Error {
        let Some(texts) = &self.texts else { return spirv::refusal(&self.name, error, module) };
        let mut diagnostic = Diagnostic::new(Severity::Error, &self.name, error);
        text::locate(&mut diagnostic, Span::at(error.span()), texts);
        Error { diagnostics: vec![diagnostic] }
    }
}

/// The stages in the order of the pipeline, their modules, and the block of loose uniforms of each.
#[derive(Default)]
pub struct Stages {
    pub stages: Vec<Stage>,
    pub modules: Vec<Module>,
    pub loose: Vec<Option<GlobalId>>,
}

/// Fills a module with the stage of some kind, if the program has that in GLSL.
pub type ReadText<'a> = dyn FnMut(Kind, &mut LooseUniforms, &mut Module) -> Option<Result<Stage, Error>> + 'a;

pub fn is_for_opengl(module: &Module) -> bool {
    module.environment == hachure_ir::Environment::OpenGl
}

impl Stages {
    /// Reads every stage, so that one error does not hide those of the later ones.
    pub fn read(compiler: &mut Compiler, sources: &[Source<'_>], options: &Options) -> Result<Stages, Error> {
        check_sources(sources)?;
        let (mut binaries, mut diagnostics) = (Vec::new(), Vec::new());
        for source in sources.iter().filter(|source| source.language == Language::Spirv) {
            match entry_points(compiler, source, options) {
                Ok(found) => binaries.extend(found),
                Err(error) => diagnostics.extend(error.diagnostics),
            }
        }
        let is_opengl = binaries.iter().any(|(_, module)| is_for_opengl(module));
        let theirs = if is_opengl { Environment::OpenGl } else { Environment::Vulkan1_1 };
        let environment = options.environment.or((!binaries.is_empty()).then_some(theirs));
        let (options, frontend) = (Options { environment, ..options.clone() }, &mut compiler.fronts.text);
        Stages::gather(binaries, diagnostics, &options, &mut |kind, loose, module| {
            let is_own = |source: &&Source<'_>| source.language == Language::Glsl && source.kind == Some(kind);
            let own = Vec::from_iter(sources.iter().filter(is_own).copied());
            let name = own.first()?.name;
            let warnings = glsl::read_stage(frontend, &own, &options, loose, module);
            Some(warnings.map(|warnings| Stage::new(kind, name, Some(Arc::new(frontend.sources().clone())), warnings)))
        })
    }

    /// Puts the stages from SPIR-V and those from GLSL in order. `diagnostics` are the errors so far.
    pub fn gather(
        mut binaries: Vec<(Stage, Module)>,
        mut diagnostics: Vec<Diagnostic>,
        options: &Options,
        read_text: &mut ReadText<'_>,
    ) -> Result<Stages, Error> {
        // A module shows that it is OpenGL's only by what it uses, so one that does speaks for the program.
        if binaries.iter().any(|(_, module)| is_for_opengl(module)) {
            binaries.iter_mut().for_each(|(_, module)| module.environment = hachure_ir::Environment::OpenGl);
        }
        let (mut all, mut loose) = (Stages::default(), LooseUniforms::shared(text::placement(options)));
        for kind in ORDER {
            let mut module = Module::default();
            match read_text(kind, &mut loose, &mut module) {
                Some(Ok(stage)) => all.add(stage, module, loose.block)?,
                Some(Err(error)) => diagnostics.extend(error.diagnostics),
                None => {}
            }
            loose.block = None;
            for (stage, module) in binaries.extract_if(.., |(stage, _)| stage.kind == kind) {
                all.add(stage, module, None)?;
            }
        }
        match all.stages.is_empty() {
            _ if !diagnostics.is_empty() => Err(Error { diagnostics }),
            true => Err(refusal("program", "a program needs at least one source")),
            false => Ok(all),
        }
    }

    fn add(&mut self, stage: Stage, module: Module, loose: Option<GlobalId>) -> Result<(), Error> {
        match self.stages.last() {
            Some(before) if before.kind == stage.kind => {
                let message = format_args!("this has a stage that {} has too; choose an entry point", before.name);
                return Err(refusal(&stage.name, message));
            }
            Some(_) if stage.kind == Kind::Compute => {
                return Err(refusal(&stage.name, "a compute shader cannot be linked with other stages"));
            }
            _ => {}
        }
        self.insert(self.stages.len(), stage, module, loose);
        Ok(())
    }

    pub fn insert(&mut self, index: usize, stage: Stage, module: Module, loose: Option<GlobalId>) {
        self.stages.insert(index, stage);
        self.modules.insert(index, module);
        self.loose.insert(index, loose);
    }
}

pub fn check_sources(sources: &[Source<'_>]) -> Result<(), Error> {
    let is_stage = |source: &&Source<'_>| match source.language {
        Language::Glsl => source.kind.is_some_and(|kind| ORDER.contains(&kind)),
        language => language == Language::Spirv,
    };
    match sources.iter().find(|source| !is_stage(source)) {
        Some(&Source { language: Language::Glsl, kind: Some(kind), name, .. })
            if kind.model() != Kind::Fragment.model() =>
        {
            Err(refusal(name, format_args!("the stage {} cannot be linked", kind.model())))
        }
        Some(source) => Err(refusal(source.name, "only SPIR-V, and GLSL with the kind of a stage, can be linked")),
        None => Ok(()),
    }
}

/// The stages that a SPIR-V module gives, each in a module of its own.
pub fn entry_points(
    compiler: &mut Compiler,
    source: &Source<'_>,
    options: &Options,
) -> Result<Vec<(Stage, Module)>, Error> {
    let (mut whole, mut found) = (Module::default(), Vec::<(Stage, Module)>::new());
    compiler.fronts.read(source, options, &mut whole)?;
    for (index, entry) in whole.entry_points.iter().enumerate() {
        if !crate::middle::is_chosen(&whole, entry, source.kind, options) {
            continue;
        }
        let Some(kind) = ORDER.into_iter().find(|kind| kind.model() == entry.model) else {
            return Err(refusal(source.name, format_args!("the stage {} cannot be linked", entry.model)));
        };
        if found.iter().any(|(stage, _)| stage.kind == kind) {
            return Err(refusal(source.name, "several entry points are for one stage, so choose by name"));
        }
        let mut module = whole.clone();
        hachure_passes::keep_entry_point(&mut module, index)
            .map_err(|error| spirv::refusal(source.name, &error, &whole))?;
        found.push((Stage::new(kind, source.name, None, Vec::new()), module));
    }
    if found.is_empty() { Err(refusal(source.name, "no entry point has that name and kind")) } else { Ok(found) }
}
