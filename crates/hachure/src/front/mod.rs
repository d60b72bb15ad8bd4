//! From a source to a module, and from a span back to a place in the source.

mod extensions;
pub(crate) mod glsl;
mod ir;
mod mistaken;
#[cfg(feature = "pasted-effects")]
pub(crate) mod pasted;
pub(crate) mod sksl;
pub(crate) mod spirv;
pub(crate) mod text;

use crate::{Diagnostic, Error, Language, Options, Severity, Source};
use hachure_ir::verify::Bulk;
use hachure_ir::{GlobalId, Module};
use hachure_lang::sksl::Effect;

/// The front ends, with the memory that they keep.
#[derive(Debug, Default)]
pub(crate) struct Fronts {
    spirv: hachure_spirv::Reader,
    pub text: hachure_lang::Frontend,
    pub bulk: Bulk,
    /// The block that the loose uniforms of the last GLSL were gathered in.
    pub loose_block: Option<GlobalId>,
}

impl Fronts {
    /// Replaces the contents of `module`. Gives the warnings, and what an SkSL effect needs from its host.
    pub fn read(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        module: &mut Module,
    ) -> Result<(Vec<Diagnostic>, Option<Effect>), Error> {
        self.read_as_told(source, options, module).map_err(|mut error| {
            if let Some(hint) = mistaken::hint(source.bytes, source.language) {
                // Whatever else is wrong follows from that.
                error.diagnostics.retain(|each| each.severity == Severity::Error);
                error.diagnostics.truncate(1);
                error.diagnostics[0].help = Some(hint.to_owned());
            }
            error
        })
    }

    fn read_as_told(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        module: &mut Module,
    ) -> Result<(Vec<Diagnostic>, Option<Effect>), Error> {
        let (found, checked) = match source.language {
            Language::Spirv => (Default::default(), spirv::read(&mut self.spirv, source, options, module)),
            Language::Sksl => (sksl::read(&mut self.text, source, options, module)?, self.bulk.check(module)),
            Language::Glsl => {
                let warnings;
                (warnings, self.loose_block) = glsl::read(&mut self.text, source, options, module)?;
                ((warnings, None), self.bulk.check(module))
            }
            Language::Ir => (Default::default(), ir::read(source, module, &mut self.bulk)),
        };
        checked.map_err(|error| Error { diagnostics: vec![self.locate(&error, source, module)] })?;
        Ok(found)
    }

    /// Finds the place of a complaint about the module that was read last.
    pub fn locate(&self, error: &hachure_ir::Error, source: &Source<'_>, module: &Module) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(Severity::Error, source.name, error);
        if error.span() != hachure_ir::Span::NONE {
            match source.language {
                Language::Spirv => spirv::locate(&mut diagnostic, error.span(), module),
                Language::Sksl | Language::Glsl => {
                    text::locate(&mut diagnostic, hachure_lang::Span::at(error.span()), self.text.sources())
                }
                Language::Ir => ir::locate(&mut diagnostic, error.span(), source),
            }
        }
        diagnostic
    }
}
