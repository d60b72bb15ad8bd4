//! SPIR-V input, and places in it.

use crate::features::require;
use crate::{Diagnostic, Environment, Error, Options, Position, Severity, Source};
use hachure_ir::{Decoration, ExecutionModel, Module, Result, Span};
use hachure_spirv::Reader;

pub fn locate(diagnostic: &mut Diagnostic, span: Span, module: &Module) {
    diagnostic.word_offset = Some(span.0);
    diagnostic.position = module.line_of(span).map(|mark| Position {
        file: module[mark.file].to_owned(),
        line: mark.line,
        column: mark.column,
    });
}

/// An error that is found after a module has been read, with its place.
pub fn refusal(name: &str, error: &hachure_ir::Error, module: &Module) -> Error {
    let mut diagnostic = Diagnostic::new(Severity::Error, name, error);
    if error.span() != Span::NONE {
        locate(&mut diagnostic, error.span(), module);
    }
    Error { diagnostics: vec![diagnostic] }
}

/// Whether a module that suits both APIs is meant for OpenGL: the host says so, or it has bindings but no sets.
/// A fragment stage always shows by its origin which one it is for.
fn is_meant_for_opengl(module: &Module, options: &Options) -> bool {
    let numbers = |kind| module.globals().filter_map(move |(_, global)| global.decorations.get(kind));
    let is_meant = match numbers(Decoration::DescriptorSet).max() {
        None if numbers(Decoration::Binding).next().is_some() => true,
        None | Some(0) => options.environment == Some(Environment::OpenGl),
        Some(_) => false,
    };
    is_meant && module.entry_points.iter().all(|entry| entry.model != ExecutionModel::Fragment)
}

pub fn read(reader: &mut Reader, source: &Source<'_>, options: &Options, module: &mut Module) -> Result<()> {
    require!("spirv-in", "reading SPIR-V");
    reader.read(source.bytes, module)?;
    if options.debug_info {
        require!("debug-info", "debug information");
    }
    if cfg!(feature = "debug-info") && crate::back::keeps_debug_info(options) {
        reader.read_sources(module);
        // The records describe functions and variables that the optimizer does away with.
        if !options.optimize {
            reader.read_debug_records(module);
        }
    }
    if is_meant_for_opengl(module, options) {
        module.environment = hachure_ir::Environment::OpenGl;
    }
    if reader.needs_promotion() {
        hachure_passes::promote(module);
        hachure_passes::remove_dead_code(module);
    }
    Ok(())
}
