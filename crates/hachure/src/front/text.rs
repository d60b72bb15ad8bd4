//! What the front ends for source text have in common.

use crate::features::require;
use crate::{Diagnostic, Environment, Error, Excerpt, Note, Options, Position, Severity, Source};
use hachure_ir::debug::SourceFile;
use hachure_ir::{LineMark, Module, Symbol, Version};
use hachure_lang::glsl::HOST_MACROS;
use hachure_lang::{Frontend, Location, Placement, Refused, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// Empties a module, and gives it the version and the rules of an environment.
pub fn start(module: &mut Module, environment: Environment) {
    module.clear();
    module.version = Version(match environment {
        Environment::Vulkan1_0 | Environment::OpenGl => 0,
        Environment::Vulkan1_1 => 3,
        Environment::Vulkan1_2 => 5,
        Environment::Vulkan1_3 | Environment::Vulkan1_4 => 6,
    });
    if environment == Environment::OpenGl {
        module.environment = hachure_ir::Environment::OpenGl;
    }
}

/// Refuses the options for source text that this build lacks.
pub fn check_features(source: &Source<'_>, options: &Options) -> Result<(), Error> {
    if options.debug_info {
        require!("debug-info", "debug information", |error| refusal(source, &error));
    }
    if let Some((name, _)) = options.limits.iter().find(|(name, _)| !hachure_lang::glsl::is_limit(name)) {
        return Err(refusal(
            source,
            &hachure_ir::Error::new(Span::NONE.into(), format_args!("GLSL has no limit `{name}`")),
        ));
    }
    if options.like_glslang {
        require!("like-glslang", "reading GLSL as glslang does", |error| refusal(source, &error));
    }
    Ok(())
}

/// Gives a module the files that it was read from, and the line of each span, if the options ask for them.
pub fn add_debug_info(frontend: &Frontend, options: &Options, module: &mut Module) {
    if !cfg!(feature = "debug-info") || !options.debug_info {
        return;
    }
    // These are SPIR-V's numbers for ESSL, GLSL and an unknown language.
    let (language, version) = match frontend.glsl_version() {
        Some((number, "es")) => (1, number),
        Some((number, _)) => (2, number),
        None => (0, 0),
    };
    // A zero would end SPIR-V's string.
    let mut add = |text: &str| module.strings.add(&text.replace('\0', " "));
    let (mut names, mut seen) = (FxHashMap::<&str, Symbol>::default(), FxHashSet::default());
    for line in frontend.sources().lines() {
        let file = *names.entry(line.file).or_insert_with(|| add(line.file));
        module.lines.push(LineMark { start: hachure_ir::Span(line.start), file, line: line.number, column: 0 });
    }
    for (name, text) in frontend.sources().files().filter(|&(name, _)| name != HOST_MACROS && seen.insert(name)) {
        let name = Some(*names.entry(name).or_insert_with(|| add(name)));
        module.debug.sources.push(SourceFile { language, version, name, text: add(text) });
    }
}

pub fn placement(options: &Options) -> Placement {
    options.uniform_block.map_or_else(Placement::default, |(set, binding)| Placement { set, binding: Some(binding) })
}

/// An error that has no place in the source.
pub fn refusal(source: &Source<'_>, error: &hachure_ir::Error) -> Error {
    Error { diagnostics: vec![Diagnostic::new(Severity::Error, source.name, error)] }
}

/// Joins a front end's result with its diagnostics.
pub fn conclude<T>(
    frontend: &Frontend,
    source: &Source<'_>,
    result: Result<T, Refused>,
) -> Result<(Vec<Diagnostic>, T), Error> {
    let convert = |found: &hachure_lang::Diagnostic| {
        let severity =
            if found.severity == hachure_lang::Severity::Error { Severity::Error } else { Severity::Warning };
        let mut diagnostic = Diagnostic::new(severity, source.name, &found.message);
        diagnostic.help.clone_from(&found.help);
        locate(&mut diagnostic, found.span, frontend.sources());
        diagnostic
    };
    let diagnostics = frontend.diagnostics().iter().map(convert).collect();
    match result {
        Ok(value) => Ok((diagnostics, value)),
        Err(Refused) => Err(Error { diagnostics }),
    }
}

fn position(place: &Location<'_>) -> Position {
    Position { file: place.file.to_owned(), line: place.line, column: place.column }
}

pub fn locate(diagnostic: &mut Diagnostic, span: Span, sources: &Sources) {
    /// How much of a long line an excerpt shows on each side of the place, in bytes.
    const MARGIN: usize = 200;
    let Some(place) = sources.locate(span) else { return };
    diagnostic.position = Some(position(&place));
    let note = |(message, span)| Some(Note { message, position: position(&sources.locate(span)?) });
    diagnostic.notes = sources.notes(span).into_iter().filter_map(note).collect();
    let boundary =
        |at: usize| (at..place.text.len()).find(|&at| place.text.is_char_boundary(at)).unwrap_or(place.text.len());
    let (start, end) = (boundary(place.range.start.saturating_sub(MARGIN)), boundary(place.range.start + MARGIN));
    let range = place.range.start - start..place.range.end.min(end) - start;
    diagnostic.excerpt = Some(Excerpt { text: place.text[start..end].to_owned(), range });
}
