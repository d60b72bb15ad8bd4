//! From a module to a target's code.

mod glsl;
mod platforms;
mod slots;
mod spirv;

use crate::features::require;
use crate::output::Code;
use crate::{Language, Options, Target};
pub(crate) use glsl::target as gl_target;
use hachure_ir::{Environment, Module, Result, Span, ensure};
use hachure_passes::images::SharedImages;
use hachure_passes::legalize::colours;
use hachure_passes::legalize::remap::Remap;
use hachure_passes::legalize::slots::Place;
pub(crate) use slots::{connect, is_for_opengl, is_for_platform, match_stages, settle_alone};
pub(crate) use spirv::{check as check_for_spirv, keeps_debug_info};

/// What the stages of one program settle between them while they are written.
#[derive(Default)]
pub(crate) struct Linkage {
    pub images: SharedImages,
    pub gl: hachure_glsl::Linkage,
    pub platforms: hachure_passes::legalize::phases::Linkage,
    /// The version of GLSL that each stage has got.
    pub versions: Vec<u32>,
}

/// A target's code, with what the reflection must say of it and the module does not.
pub(crate) struct Written {
    pub code: Code,
    /// The shader model or the version of MSL that it needs, without the point.
    pub version: Option<u32>,
    /// The ids of the specialization constants that are macros, in a target that is no GLSL.
    pub macros: Vec<u32>,
}

impl From<Code> for Written {
    fn from(code: Code) -> Written {
        Written { code, version: None, macros: Vec::new() }
    }
}

/// The back ends, with the memory that they keep.
#[derive(Debug, Default)]
pub(crate) struct Backs {
    spirv: hachure_spirv::Writer,
    text: hachure_text::Writer,
}

impl Backs {
    /// Lowers a module that was read from some language for the target, and writes it.
    pub fn write(
        &mut self,
        module: &mut Module,
        from: Language,
        options: &Options,
        mut linkage: Option<&mut Linkage>,
    ) -> Result<Written> {
        if let Some(error) =
            module.only_for_spirv.as_ref().filter(|_| !matches!(options.target, Target::Spirv | Target::Ir))
        {
            return Err(error.clone());
        }
        if from == Language::Glsl {
            apply_fixed_function(module, options, linkage.is_none())?;
        }
        match options.target {
            Target::Spirv => {
                let words = spirv::write(&mut self.spirv, module, from, options)?;
                Ok(match options.spirv_text {
                    Some(form) => Code::Text(spirv::spell(&words, form)?).into(),
                    None => Code::Spirv(words).into(),
                })
            }
            Target::Ir => {
                require!("ir", "writing the IR");
                Ok(Code::Text(hachure_ir::text::print(module)).into())
            }
            Target::Essl | Target::Glsl => {
                let gl = linkage.as_mut().map(|linkage| &mut linkage.gl);
                let (text, version) = glsl::write(&mut self.text, module, from, options, gl)?;
                linkage.into_iter().for_each(|linkage| linkage.versions.push(version));
                Ok(Code::Text(text).into())
            }
            Target::Hlsl | Target::Msl | Target::Wgsl => {
                platforms::write(&mut self.text, module, options, linkage.map(|linkage| &mut linkage.platforms))
            }
        }
    }
}

/// Does what OpenGL does to the colours of old shaders.
fn apply_fixed_function(module: &mut Module, options: &Options, is_alone: bool) -> Result<()> {
    let is_desktop = match options.target {
        Target::Spirv | Target::Ir => module.environment == Environment::OpenGl,
        target => target == Target::Glsl,
    };
    let usual = if is_desktop { 8 } else { 4 };
    let draw_buffers = options.draw_buffers.unwrap_or(if glsl::has_frag_color(options) { 1 } else { usual });
    ensure!((1..=8).contains(&draw_buffers), Span::NONE, "there are from 1 to 8 draw buffers, not {draw_buffers}");
    colours::broadcast_colour(module, draw_buffers)?;
    if options.clamp_colors { colours::clamp_colours(module, is_alone) } else { Ok(()) }
}

fn remaps(pairs: &[(Place, Place)]) -> Vec<Remap> {
    pairs.iter().map(|&(from, to)| Remap { from, to }).collect()
}
