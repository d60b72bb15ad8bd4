//! From a source to a module, and from a span back to a place in the source.

mod ir;
pub(crate) mod sksl;
pub(crate) mod spirv;
pub(crate) mod text;

use crate::{Diagnostic, Error, Language, Options, Severity, Source};
use hachure_ir::Module;

/// The front ends, with the memory that they keep.
#[derive(Debug, Default)]
pub(crate) struct Fronts {
    spirv: hachure_spirv::Reader,
    text: hachure_lang::Frontend,
}

impl Fronts {
    /// Replaces the contents of `module`, and gives the warnings.
    pub fn read(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        module: &mut Module,
    ) -> Result<Vec<Diagnostic>, Error> {
        let read = match source.language {
            Language::Spirv => spirv::read(&mut self.spirv, source, module),
            Language::Sksl => return Ok(sksl::read(&mut self.text, source, options, module)?.0),
            Language::Ir => ir::read(source, module),
        };
        match read {
            Ok(()) => Ok(Vec::new()),
            Err(error) => Err(Error { diagnostics: vec![self.locate(Severity::Error, &error, source, module)] }),
        }
    }

    /// Finds the place of a complaint about the module that was read last.
    pub fn locate(
        &self,
        severity: Severity,
        error: &hachure_ir::Error,
        source: &Source<'_>,
        module: &Module,
    ) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(severity, source.name, error);
        if error.span() != hachure_ir::Span::NONE {
            match source.language {
                Language::Spirv => spirv::locate(&mut diagnostic, error.span(), module),
                Language::Sksl => text::locate(&mut diagnostic, hachure_lang::Span::at(error.span()), &self.text),
                Language::Ir => ir::locate(&mut diagnostic, error.span(), source),
            }
        }
        diagnostic
    }
}
