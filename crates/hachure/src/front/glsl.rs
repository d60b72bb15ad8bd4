//! GLSL input.

use super::{extensions, text};
use crate::back::is_for_opengl;
use crate::features::require;
use crate::{Diagnostic, Environment, Error, Kind, Options, Severity, Source, Target};
use hachure_ir::{ExecutionModel, GlobalId, Module, Version};
use hachure_lang::glsl::{self, Certainty, Glslang, Unit};
use hachure_lang::{Frontend, Input, LooseUniforms, Refused};
use hachure_passes::link;

/// Replaces the contents of `module` with one stage that stands alone. Gives the warnings, and the block of loose
/// uniforms.
pub fn read(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    module: &mut Module,
) -> Result<(Vec<Diagnostic>, Option<GlobalId>), Error> {
    let mut loose = LooseUniforms::new(text::placement(options));
    let warnings = read_stage(frontend, &[*source], options, &mut loose, module)?;
    link::name_loose_blocks(std::slice::from_mut(module), &[loose.block]);
    Ok((warnings, loose.block))
}

/// The rules that GLSL is read by. Unless the host says, they are those of the API that takes the output.
pub fn environment(options: &Options, model: ExecutionModel) -> Environment {
    let usual = match model {
        // The stages after the first six need SPIR-V 1.4.
        _ if model > ExecutionModel::GLCompute => Environment::Vulkan1_2,
        _ if is_for_opengl(options.target) => Environment::OpenGl,
        _ => Environment::Vulkan1_1,
    };
    options.environment.unwrap_or(usual)
}

/// Replaces the contents of `module` with the stage that some sources of one kind make together.
pub fn read_stage(
    frontend: &mut Frontend,
    sources: &[Source<'_>],
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Result<Vec<Diagnostic>, Error> {
    let result = read_as_glsl(frontend, sources, options, loose, module);
    #[cfg(feature = "pasted-effects")]
    if let ([source], true) = (sources, cfg!(feature = "glsl-in")) {
        return match result {
            Ok(warnings) => {
                super::pasted::prefer_webgl(frontend, source, options, loose, module).unwrap_or(Ok(warnings))
            }
            Err(refusal) => super::pasted::retry(frontend, source, options, loose, module, refusal),
        };
    }
    result
}

/// [`read_stage`], for sources that are plain GLSL.
pub(super) fn read_as_glsl(
    frontend: &mut Frontend,
    sources: &[Source<'_>],
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Result<Vec<Diagnostic>, Error> {
    let inputs = Vec::from_iter(sources.iter().map(input));
    read_with(frontend, sources, options, module, &mut |frontend, settings, module| {
        frontend.glsl(&inputs, settings, loose, module)
    })
}

/// Reads a source that may be only a part of a stage. If it is all of one, `module` and `loose` are as after [`read_stage`].
pub fn read_unit(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Result<(Vec<Diagnostic>, Unit), Error> {
    let mut unit = None;
    let warnings = read_with(frontend, &[*source], options, module, &mut |frontend, settings, module| {
        frontend.unit(input(source), settings, loose, module).map(|made| unit = Some(made))
    })?;
    Ok((warnings, unit.expect("a source that was read")))
}

/// Like [`read_stage`], from units. Only the name and the kind of `first` are looked at.
pub fn join_units(
    frontend: &mut Frontend,
    (first, units): (&Source<'_>, &[&Unit]),
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Result<Vec<Diagnostic>, Error> {
    read_with(frontend, &[*first], options, module, &mut |frontend, settings, module| {
        frontend.join(units, settings, loose, module)
    })
}

/// Fills a module that has been started for some settings.
type Fill<'a> = dyn FnMut(&mut Frontend, &glsl::Options<'_>, &mut Module) -> Result<(), Refused> + 'a;

fn read_with(
    frontend: &mut Frontend,
    sources: &[Source<'_>],
    options: &Options,
    module: &mut Module,
    fill: &mut Fill<'_>,
) -> Result<Vec<Diagnostic>, Error> {
    let first = &sources[0];
    require!("glsl-in", "reading GLSL", |error| text::refusal(first, &error));
    text::check_features(first, options)?;
    let result = in_its_stage(frontend, sources, options, &mut |frontend, settings| {
        text::start(module, environment(options, settings.model));
        options.overrides.spirv_version.inspect(|&minor| module.version = Version(minor));
        fill(frontend, settings, module)
    });
    let stage = first.kind.map(Kind::model).or(frontend.declared_stage()).or(first.default_kind.map(Kind::model));
    if stage > Some(ExecutionModel::GLCompute) {
        require!("vulkan-extras", "this stage", |error| text::refusal(first, &error));
    }
    if lacks_stage(frontend, first) {
        let mut diagnostic = Diagnostic::new(Severity::Error, first.name, "GLSL does not say which stage it is for");
        diagnostic.help = Some("give its kind, as with `--kind frag` or `#pragma shader_stage(fragment)`".to_owned());
        let earlier = text::conclude(frontend, first, Ok(()))?.0.into_iter();
        return Err(Error { diagnostics: earlier.chain([diagnostic]).collect() });
    }
    let (warnings, ()) = text::conclude(frontend, first, result)?;
    text::add_debug_info(frontend, options, module);
    Ok(warnings)
}

/// The text of a source after preprocessing, and the warnings.
pub fn preprocess(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
) -> Result<(Vec<Diagnostic>, String), Error> {
    require!("preprocessed-out", "preprocessing alone", |error| text::refusal(source, &error));
    text::check_features(source, options)?;
    let mut text = String::new();
    let result = in_its_stage(frontend, &[*source], options, &mut |frontend, settings| {
        frontend.preprocessed(input(source), settings, is_vulkan(options, settings)).map(|made| text = made)
    });
    text::conclude(frontend, source, result.map(|()| text))
}

/// What a source is for, without compiling it.
pub fn find_kind(source: &Source<'_>, options: &Options) -> Option<Kind> {
    let may_say = source.default_kind.is_none() || source.bytes.windows(12).any(|it| it == b"shader_stage");
    if !cfg!(feature = "glsl-in") || source.kind.is_some() || !may_say {
        return source.kind.or(source.default_kind);
    }
    let found = with_settings(&[*source], source.default_kind, options, |settings| {
        Frontend::default().find_stage(input(source), settings, is_vulkan(options, settings))
    });
    found.and_then(Kind::of).or(source.default_kind)
}

/// Preprocesses a source, after which the front end has the texts of all that it includes.
#[cfg(feature = "programs")]
pub fn find_includes(frontend: &mut Frontend, source: &Source<'_>, options: &Options) {
    with_settings(&[*source], find_kind(source, options), options, |settings| {
        frontend.find_stage(input(source), settings, is_vulkan(options, settings))
    });
}

/// Whether nothing has told the stage of the source that was read last.
pub fn lacks_stage(frontend: &Frontend, source: &Source<'_>) -> bool {
    assumed_kind(source).is_none() && (source.kind.is_some() || frontend.declared_stage().is_none())
}

fn assumed_kind(source: &Source<'_>) -> Option<Kind> {
    source.kind.or(source.default_kind).filter(|&kind| Kind::of(kind.model()) == Some(kind))
}

fn input<'a>(source: &Source<'a>) -> Input<'a> {
    Input { name: source.name, bytes: source.bytes }
}

fn is_vulkan(options: &Options, settings: &glsl::Options<'_>) -> bool {
    environment(options, settings.model) != Environment::OpenGl
}

/// Runs a job, and once more if `#pragma shader_stage` turns out to name another stage than it was run for.
fn in_its_stage(
    frontend: &mut Frontend,
    sources: &[Source<'_>],
    options: &Options,
    job: &mut dyn FnMut(&mut Frontend, &glsl::Options<'_>) -> Result<(), Refused>,
) -> Result<(), Refused> {
    let assumed = assumed_kind(&sources[0]);
    let result = with_settings(sources, assumed, options, |settings| job(frontend, settings));
    match frontend.declared_stage().and_then(Kind::of) {
        Some(kind) if Some(kind) != assumed && sources[0].kind.is_none() => {
            with_settings(sources, Some(kind), options, |settings| job(frontend, settings))
        }
        _ => result,
    }
}

fn with_settings<T>(
    sources: &[Source<'_>],
    kind: Option<Kind>,
    options: &Options,
    then: impl FnOnce(&glsl::Options<'_>) -> T,
) -> T {
    let certainty = match (kind, sources[0].kind) {
        (None, _) => Certainty::Unknown,
        (_, None) => Certainty::Default,
        _ => Certainty::Given,
    };
    let (kind, overrides) = (kind.unwrap_or(Kind::Vertex), &options.overrides);
    let announces = |name: &str| extensions::announces(name, kind, options);
    then(&glsl::Options {
        model: kind.model(),
        certainty,
        glslang: options.like_glslang.then_some(Glslang { version: overrides.glsl_version, limits: &overrides.limits }),
        is_lenient: options.lenient,
        #[cfg(feature = "pasted-effects")]
        zeroes_variables: overrides.pasted.zeroes_variables,
        #[cfg(not(feature = "pasted-effects"))]
        zeroes_variables: false,
        is_version_open: options.environment.is_none() && overrides.spirv_version.is_none(),
        defines_gl_spirv: matches!(options.target, Target::Spirv | Target::Ir),
        defines: &options.defines,
        undefines: &options.undefines,
        limits: &limits(options),
        resolver: sources.iter().find_map(|source| source.resolver),
        announcer: Some(glsl::Announcer(&announces)),
    })
}

/// The constants that the host has given, after those that its limits on bindings imply.
fn limits(options: &Options) -> Vec<(String, i32)> {
    let units = [
        ("gl_MaxCombinedTextureImageUnits", options.gl.limits.textures),
        ("gl_MaxImageUnits", options.gl.limits.images),
    ];
    let implied = units.into_iter().filter_map(|(name, count)| Some((name.to_owned(), count?.try_into().ok()?)));
    implied.chain(options.limits.iter().cloned()).collect()
}
