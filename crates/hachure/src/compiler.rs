//! The compiler: a front end, the passes and a back end, around one module.

use crate::back::Backs;
use crate::front::Fronts;
use crate::{Diagnostic, Error, Options, Output, Severity, Source, middle};
use hachure_ir::Module;

/// Compiles shaders, keeping its memory from one to the next.
///
/// It can be sent to another thread, and separate compilers share nothing. The same input and options always give the
/// same output, whatever was compiled before.
#[derive(Debug, Default)]
pub struct Compiler {
    module: Module,
    fronts: Fronts,
    backs: Backs,
}

impl Compiler {
    /// A new compiler. This costs next to nothing.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Compiles one shader.
    pub fn compile(&mut self, source: &Source<'_>, options: &Options) -> Result<Output, Error> {
        let mut warnings = self.fronts.read(source, options, &mut self.module)?;
        let code = middle::prepare(&mut self.module, source, options, &mut warnings)
            .and_then(|()| self.backs.write(&mut self.module, options));
        match code {
            Ok(code) => Ok(Output { code, warnings }),
            Err(error) => {
                warnings.push(self.fronts.locate(Severity::Error, &error, source, &self.module));
                Err(Error { diagnostics: warnings })
            }
        }
    }

    /// Checks one shader without writing anything, and gives its warnings. The target's own limits are not checked.
    pub fn check(&mut self, source: &Source<'_>, options: &Options) -> Result<Vec<Diagnostic>, Error> {
        let mut warnings = self.fronts.read(source, options, &mut self.module)?;
        if let Err(error) = middle::apply_choices(&mut self.module, source, options, &mut warnings) {
            warnings.push(self.fronts.locate(Severity::Error, &error, source, &self.module));
            return Err(Error { diagnostics: warnings });
        }
        Ok(warnings)
    }
}

#[cfg(feature = "render")]
impl Compiler {
    /// Compiles a shader to be [drawn](crate::render). The options' target and those about output are not looked at.
    ///
    /// It is an SkSL effect, or a fragment shader that reads only its position, uniform blocks and 2D textures.
    pub fn effect(&mut self, source: &Source<'_>, options: &Options) -> Result<crate::render::Effect, Error> {
        let mut warnings = self.fronts.read(source, options, &mut self.module)?;
        let program = middle::apply_choices(&mut self.module, source, options, &mut warnings)
            .and_then(|()| hachure_passes::inline(&mut self.module, |_, _| true))
            .and_then(|()| hachure_passes::optimize(&mut self.module))
            .and_then(|()| hachure_cpu::Program::new(&self.module, None));
        let locate = |error: &hachure_ir::Error| self.fronts.locate(Severity::Error, error, source, &self.module);
        let position = |span| locate(&hachure_ir::Error::new(span, "")).position;
        match program {
            Ok(program) => Ok(crate::render::Effect::new(self.module.clone(), program, warnings, position)),
            Err(error) => {
                warnings.push(locate(&error));
                Err(Error { diagnostics: warnings })
            }
        }
    }
}
