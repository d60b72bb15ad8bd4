//! From a module to a target's code.

mod glsl;
mod spirv;

use crate::output::Code;
use crate::{Language, Options, Target};
pub(crate) use glsl::target as gl_target;
use hachure_ir::{Module, Result, Span, bail};
use hachure_passes::Linkage;
use hachure_passes::lower::Remap;

/// The back ends, with the memory that they keep.
#[derive(Debug, Default)]
pub(crate) struct Backs {
    spirv: hachure_spirv::Writer,
    glsl: hachure_glsl::Writer,
}

impl Backs {
    /// Lowers a module that was read from some language for the target, and writes it.
    pub fn write(
        &mut self,
        module: &mut Module,
        from: Language,
        options: &Options,
        linkage: Option<&mut Linkage>,
    ) -> Result<Code> {
        match options.target {
            Target::Spirv => spirv::write(&mut self.spirv, module, from, options).map(Code::Spirv),
            Target::Ir if cfg!(feature = "ir") => Ok(Code::Text(hachure_ir::text::print(module))),
            Target::Ir => bail!(Span::NONE, "writing the IR needs the feature `ir`"),
            Target::Essl | Target::Glsl => glsl::write(&mut self.glsl, module, options, linkage).map(Code::Text),
        }
    }
}

fn remaps(options: &Options) -> Vec<Remap> {
    options.remaps.iter().map(|&(from, to)| Remap { from, to }).collect()
}
