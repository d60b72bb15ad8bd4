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
