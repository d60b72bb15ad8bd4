//! From a source to a module, and from a span back to a place in the source.

pub(crate) mod glsl;
mod ir;
pub(crate) mod sksl;
pub(crate) mod spirv;
pub(crate) mod text;

use crate::{Diagnostic, Error, Language, Options, Severity, Source};
use hachure_ir::Module;
use hachure_lang::sksl::Effect;

/// The front ends, with the memory that they keep.
#[derive(Debug, Default)]
pub(crate) struct Fronts {
    spirv: hachure_spirv::Reader,
    text: hachure_lang::Frontend,
}

impl Fronts {
    /// Replaces the contents of `module`. Gives the warnings, and what an SkSL effect needs from its host.
    pub fn read(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        module: &mut Module,
    ) -> Result<(Vec<Diagnostic>, Option<Effect>), Error> {
        let read = match source.language {
            Language::Spirv => spirv::read(&mut self.spirv, source, module),
            Language::Sksl => return sksl::read(&mut self.text, source, options, module),
            Language::Glsl => return Ok((glsl::read(&mut self.text, source, options, module)?, None)),
            Language::Ir => ir::read(source, module),
        };
        match read {
            Ok(()) => Ok((Vec::new(), None)),
            Err(error) => Err(Error { diagnostics: vec![self.locate(Severity::Error, &error, source, module)] }),
        }
    }

    /// [`Fronts::read`], for drawing. A child that is no picture is bound when compiling, so it is warned of here.
    #[cfg(feature = "render")]
    pub fn read_effect(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        module: &mut Module,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (mut warnings, effect) = self.read(source, options, module)?;
        for child in effect.iter().flat_map(|effect| &effect.children) {
            if child.binding.is_none() && options.sksl.children.iter().all(|(name, _)| *name != child.name) {
                let is_blender = child.kind == hachure_lang::sksl::EffectKind::Blender;
                let default = if is_blender { "blends source over destination" } else { "changes nothing" };
                let message = format_args!("no effect is linked to the child `{}`, so it {default}", child.name);
                warnings.push(Diagnostic::new(Severity::Warning, source.name, message));
            }
        }
        Ok(warnings)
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
                Language::Sksl | Language::Glsl => {
                    text::locate(&mut diagnostic, hachure_lang::Span::at(error.span()), &self.text)
                }
                Language::Ir => ir::locate(&mut diagnostic, error.span(), source),
            }
        }
        diagnostic
    }
}
