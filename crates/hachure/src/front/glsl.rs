//! GLSL input.

use super::{extensions, text};
use crate::back::is_for_opengl;
use crate::features::require;
use crate::{Diagnostic, Environment, Error, Kind, Options, Severity, Source, Target};
use hachure_ir::Module;
use hachure_lang::glsl;
use hachure_lang::{Frontend, Input, LooseUniforms, Span};
use hachure_passes::link;

/// Replaces the contents of `module` with one stage that stands alone, and gives the warnings.
pub fn read(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    module: &mut Module,
) -> Result<Vec<Diagnostic>, Error> {
    let mut loose = LooseUniforms::new(text::placement(options));
    let warnings = read_stage(frontend, &[*source], options, &mut loose, module)?;
    link::name_loose_blocks(std::slice::from_mut(module), &[loose.block]);
    Ok(warnings)
}

/// An error that is found after a stage has been read, with its place.
pub fn refusal(frontend: &Frontend, first: &Source<'_>, error: &hachure_ir::Error) -> Error {
    let mut diagnostic = Diagnostic::new(Severity::Error, first.name, error);
    text::locate(&mut diagnostic, Span::at(error.span()), frontend);
    Error { diagnostics: vec![diagnostic] }
}

/// The rules that GLSL is read by. Unless the host says, they are those of the API that takes the output.
fn environment(options: &Options, kind: Kind) -> Environment {
    let usual = match kind {
        // The stages after the first six need SPIR-V 1.4.
        _ if kind.model() > Kind::Compute.model() => Environment::Vulkan1_2,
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
    let first = &sources[0];
    require!("glsl-in", "reading GLSL", |error| text::refusal(first, &error));
    let Some(kind) = first.kind.filter(|kind| !matches!(kind, Kind::Shader | Kind::ColorFilter | Kind::Blender)) else {
        let mut diagnostic = Diagnostic::new(Severity::Error, first.name, "GLSL does not say which stage it is for");
        diagnostic.help = Some("give its kind, as with `--kind frag`".to_owned());
        return Err(Error { diagnostics: vec![diagnostic] });
    };
    let announces = |name: &str| extensions::announces(name, kind, options);
    let settings = glsl::Options {
        model: kind.model(),
        is_lenient: options.lenient,
        defines_gl_spirv: matches!(options.target, Target::Spirv | Target::Ir),
        defines: &options.defines,
        resolver: sources.iter().find_map(|source| source.resolver),
        announcer: Some(glsl::Announcer(&announces)),
    };
    text::start(module, environment(options, kind));
    let inputs: Vec<Input<'_>> =
        sources.iter().map(|source| Input { name: source.name, bytes: source.bytes }).collect();
    let result = frontend.glsl(&inputs, &settings, loose, module);
    text::conclude(frontend, first, result).map(|(warnings, ())| warnings)
}
