//! A conversion as a compute shader.

use super::{Error, List, Storage};
use crate::back::is_for_platform;
use crate::{Compiler, Options, Output};
use hachure_ir::Module;
use hachure_pixel::shader::{self, Abilities, Interface, Views};

/// A compute shader that runs a list, for any engine. Sizes, offsets and strides are compiled into it.
///
/// The input's buffer is at binding 0 of set 0, and the output's at binding 4. Images take those bindings and the next,
/// one for each plane. GLSL ES may have only four units, so there the output's follow right after the input's, unless
/// `Options::gl.limits` gives more. A buffer must reach to the end of the 32-bit word in which its last row ends. If
/// the list has a [lookup table](List::lut), binding 8 is a storage buffer of [its entries](super::Lut::entries).
///
/// ```
/// use hachure::pixel::{Conversion, Frame, Shader, Size, Storage};
/// use hachure::{Options, Target};
///
/// let [from, to] = ["nv12", "rgba"].map(|name| Frame::new(name.parse().unwrap(), Size::new(1920, 1080)));
/// let list = Conversion::new(from, to).list()?;
/// let shader = Shader::new(&list, Storage::Packed, Storage::Images, &Options::new(Target::Spirv))?;
/// assert!(shader.output().spirv().is_some());
/// println!("dispatch {:?}", shader.workgroups());
/// # Ok::<(), hachure::pixel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shader {
    output: Output,
    pub(super) interface: Interface,
}

impl Shader {
    /// Optimizes a list and compiles it, for frames that are stored in these ways.
    pub fn new(list: &List, input: Storage, output: Storage, options: &Options) -> Result<Shader, Error> {
        Shader::for_platform(list, [input, output], abilities(options), options)
    }

    pub(super) fn for_platform(
        list: &List,
        storage: [Storage; 2],
        abilities: Abilities,
        options: &Options,
    ) -> Result<Shader, Error> {
        let mut module = Module::default();
        let interface = shader::lower(&list.optimized(), storage, abilities, &[], &mut module)?;
        Shader::finish(module, interface, options)
    }

    /// Like [`new`](Self::new), with an effect as for [`Converter::with_effect`](super::Converter::with_effect).
    ///
    /// The effect's uniform block and then its other children follow from binding 8 on, or after a lookup table
    /// from 9.
    #[cfg(feature = "render")]
    pub fn with_effect(
        list: &List,
        effect: &crate::render::Effect,
        input: Storage,
        output: Storage,
        options: &Options,
    ) -> Result<Shader, Error> {
        Shader::with_effects(list, std::slice::from_ref(effect), input, output, options)
    }

    /// The same with several effects in a row. The resources of each follow those of the one before.
    #[cfg(feature = "render")]
    pub fn with_effects(
        list: &List,
        effects: &[crate::render::Effect],
        input: Storage,
        output: Storage,
        options: &Options,
    ) -> Result<Shader, Error> {
        let list = list.optimized();
        let (mut module, hooks) = super::effect::as_functions(&list, effects)?;
        let interface = shader::lower(&list, [input, output], abilities(options), &hooks, &mut module)?;
        Shader::finish(module, interface, options)
    }

    fn finish(mut module: Module, interface: Interface, options: &Options) -> Result<Shader, Error> {
        hachure_spirv::declare_requirements(&mut module);
        Ok(Shader { output: Compiler::compile_module(module, options).map_err(Error::new)?, interface })
    }

    /// The code, with its reflection if the options asked for one.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// The workgroups to dispatch.
    pub fn workgroups(&self) -> [u32; 3] {
        self.interface.groups
    }
}

#[cfg(feature = "render")]
pub(super) fn first_effect_binding(list: &List) -> u32 {
    shader::LUT_BINDING + u32::from(list.lut().is_some())
}

/// What all devices of a target have.
fn abilities(options: &Options) -> Abilities {
    let views = if is_for_platform(options.target) { Views::One } else { Views::Several };
    Abilities { views, has_dots: false, has_tables: false }
}
