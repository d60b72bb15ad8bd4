//! Reads the stages of a program.

use crate::front::{glsl, spirv, text};
use crate::{Compiler, Diagnostic, Environment, Error, Kind, Language, Options, Severity, Source};
use hachure_ir::{GlobalId, Module};
use hachure_lang::{Frontend, LooseUniforms};

/// The stages in the order of the pipeline.
const ORDER: [Kind; 6] =
    [Kind::Vertex, Kind::TessControl, Kind::TessEvaluation, Kind::Geometry, Kind::Fragment, Kind::Compute];

/// What is known of a stage beside its module.
pub struct Stage<'a> {
    pub kind: Kind,
    /// Its first source.
    pub source: Source<'a>,
    /// What has read it, if it is GLSL.
    frontend: Option<Frontend>,
    pub warnings: Vec<Diagnostic>,
}

impl Stage<'_> {
    /// An error in the stage's module, with its place.
    pub fn refuse(&self, error: &hachure_ir::Error, module: &Module) -> Error {
        match &self.frontend {
            Some(frontend) => glsl::refusal(frontend, &self.source, error),
            None => spirv::refusal(&self.source, error, module),
        }
    }
}

/// The stages in the order of the pipeline, their modules, and the block of loose uniforms of each.
#[derive(Default)]
pub struct Stages<'a> {
    pub stages: Vec<Stage<'a>>,
    pub modules: Vec<Module>,
    pub loose: Vec<Option<GlobalId>>,
}

fn refusal(name: &str, message: &str) -> Error {
    Error { diagnostics: vec![Diagnostic::new(Severity::Error, name, message)] }
}

impl<'a> Stages<'a> {
    /// Reads every stage, so that one error does not hide those of the later ones.
    pub fn read(compiler: &mut Compiler, sources: &[Source<'a>], options: &Options) -> Result<Stages<'a>, Error> {
        check_sources(sources)?;
        let (mut binaries, mut diagnostics) = (Vec::new(), Vec::new());
        for source in sources.iter().filter(|source| source.language == Language::Spirv) {
            match entry_points(compiler, source, options) {
                Ok(found) => binaries.extend(found),
                Err(error) => diagnostics.extend(error.diagnostics),
            }
        }
        // A module shows that it is OpenGL's only by what it uses, so one that does speaks for the program.
        let is_opengl = binaries.iter().any(|(_, module)| module.environment == hachure_ir::Environment::OpenGl);
        let theirs = if is_opengl { Environment::OpenGl } else { Environment::Vulkan1_1 };
        let environment = options.environment.or((!binaries.is_empty()).then_some(theirs));
        let (options, mut all) = (Options { environment, ..options.clone() }, Stages::default());
        let mut loose = LooseUniforms::shared(text::placement(&options));
        for kind in ORDER {
            let is_own = |source: &&Source<'a>| source.language == Language::Glsl && source.kind == Some(kind);
            let own: Vec<Source<'a>> = sources.iter().filter(is_own).copied().collect();
            if let Some(&source) = own.first() {
                let (mut frontend, mut module) = Default::default();
                match glsl::read_stage(&mut frontend, &own, &options, &mut loose, &mut module) {
                    Ok(warnings) => {
                        all.add(Stage { kind, source, frontend: Some(frontend), warnings }, module, loose.block)?;
                    }
                    Err(error) => diagnostics.extend(error.diagnostics),
                }
                loose.block = None;
            }
            for (stage, mut module) in binaries.extract_if(.., |(stage, _)| stage.kind == kind) {
                if is_opengl {
                    module.environment = hachure_ir::Environment::OpenGl;
                }
                all.add(stage, module, None)?;
            }
        }
        if diagnostics.is_empty() { Ok(all) } else { Err(Error { diagnostics }) }
    }

    fn add(&mut self, stage: Stage<'a>, module: Module, loose: Option<GlobalId>) -> Result<(), Error> {
        match self.stages.last() {
            Some(before) if before.kind == stage.kind => {
                let message = format!("this has a stage that {} has too; choose an entry point", before.source.name);
                return Err(refusal(stage.source.name, &message));
            }
            Some(_) if stage.kind == Kind::Compute => {
                return Err(refusal(stage.source.name, "a compute shader cannot be linked with other stages"));
            }
            _ => {}
        }
        self.stages.push(stage);
        self.modules.push(module);
        self.loose.push(loose);
        Ok(())
    }
}

fn check_sources(sources: &[Source<'_>]) -> Result<(), Error> {
    let is_stage = |source: &&Source<'_>| match source.language {
        Language::Glsl => source.kind.is_some_and(|kind| ORDER.contains(&kind)),
        language => language == Language::Spirv,
    };
    match sources.iter().find(|source| !is_stage(source)) {
        _ if sources.is_empty() => Err(refusal("program", "a program needs at least one source")),
        Some(&Source { language: Language::Glsl, kind: Some(kind), name, .. })
            if kind.model() != Kind::Fragment.model() =>
        {
            Err(refusal(name, &format!("the stage {} cannot be linked", kind.model())))
        }
        Some(source) => Err(refusal(source.name, "only SPIR-V, and GLSL with the kind of a stage, can be linked")),
        None => Ok(()),
    }
}

/// The stages that a SPIR-V module gives, each in a module of its own.
fn entry_points<'a>(
    compiler: &mut Compiler,
    source: &Source<'a>,
    options: &Options,
) -> Result<Vec<(Stage<'a>, Module)>, Error> {
    let (mut whole, mut found) = (Module::default(), Vec::<(Stage<'a>, Module)>::new());
    compiler.fronts.read(source, options, &mut whole)?;
    for (index, entry) in whole.entry_points.iter().enumerate() {
        if !crate::middle::is_chosen(&whole, entry, source.kind, options) {
            continue;
        }
        let Some(kind) = ORDER.into_iter().find(|kind| kind.model() == entry.model) else {
            return Err(refusal(source.name, &format!("the stage {} cannot be linked", entry.model)));
        };
        if found.iter().any(|(stage, _)| stage.kind == kind) {
            return Err(refusal(source.name, "several entry points are for one stage, so choose by name"));
        }
        let mut module = whole.clone();
        hachure_passes::keep_entry_point(&mut module, index).map_err(|error| spirv::refusal(source, &error, &whole))?;
        found.push((Stage { kind, source: *source, frontend: None, warnings: Vec::new() }, module));
    }
    if found.is_empty() { Err(refusal(source.name, "no entry point has that name and kind")) } else { Ok(found) }
}
