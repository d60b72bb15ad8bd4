//! From a module to a target's code.

mod glsl;
mod spirv;

use crate::output::Code;
use crate::{Language, Options, Target};
pub(crate) use glsl::target as gl_target;
use hachure_ir::{Environment, Module, Result, Span, bail, ensure};
use hachure_passes::Linkage;
use hachure_passes::lower::{self, Remap};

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
        if from == Language::Glsl {
            apply_fixed_function(module, options, linkage.is_none())?;
        }
        match options.target {
            Target::Spirv => spirv::write(&mut self.spirv, module, from, options).map(Code::Spirv),
            Target::Ir if cfg!(feature = "ir") => Ok(Code::Text(hachure_ir::text::print(module))),
            Target::Ir => bail!(Span::NONE, "writing the IR needs the feature `ir`"),
            Target::Essl | Target::Glsl => glsl::write(&mut self.glsl, module, from, options, linkage).map(Code::Text),
        }
    }
}

/// Does what OpenGL does to the colours of old shaders.
fn apply_fixed_function(module: &mut Module, options: &Options, is_alone: bool) -> Result<()> {
    let is_desktop = match options.target {
        Target::Spirv | Target::Ir => module.environment == Environment::OpenGl,
        target => target == Target::Glsl,
    };
    let draw_buffers = options.draw_buffers.unwrap_or(if is_desktop { 8 } else { 4 });
    ensure!((1..=8).contains(&draw_buffers), Span::NONE, "there are from 1 to 8 draw buffers, not {draw_buffers}");
    lower::broadcast_colour(module, draw_buffers)?;
    if options.clamp_colors { lower::clamp_colours(module, is_alone) } else { Ok(()) }
}

fn remaps(options: &Options) -> Vec<Remap> {
    options.remaps.iter().map(|&(from, to)| Remap { from, to }).collect()
}
