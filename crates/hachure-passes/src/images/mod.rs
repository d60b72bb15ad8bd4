//! Storage image formats: filling in missing ones, and moving those that GLSL ES lacks into ones that it has.
//!
//! Each pass works per variable, by the variable's true format. Types that become equal merge by being interned.

mod bake;
mod buffers;
mod codec;
mod samplers;
mod split;
mod uses;
mod widen;

pub use split::SharedImages;
pub use uses::origin;

use hachure_ir::format::Format;
use hachure_ir::{
    Capability, Decoration, Dim, GlobalId, ImageFormat, ImageType, Module, Op, Result, StorageClass, bail,
};
use std::borrow::Cow;

/// Gives the format that is bound to a name.
pub type Formats<'a> = dyn Fn(&str) -> Option<&'static Format> + 'a;

/// What to do about a module's images.
pub struct Request<'a> {
    /// The format that the application has bound to the storage image of some name.
    pub bound: &'a Formats<'a>,
    /// The format of the widened texture that the sampler of some name reads, if any sampler reads one.
    pub sampled: Option<&'a Formats<'a>>,
    /// Whether a format that is not core moves into its carrier.
    pub widens: &'a dyn Fn(&Format) -> bool,
    /// Whether the rules of GLSL ES hold: each image has a format, is no parameter, and is only read or only written.
    pub is_es: bool,
}

/// Bakes, widens and splits as asked, and says whether it added code that converts texels.
///
/// A module with nothing to do is unchanged.
pub fn lower_images(module: &mut Module, request: &Request<'_>, shared: Option<&mut SharedImages>) -> Result<bool> {
    let has_decoded = request.sampled.map_or(Ok(false), |sampled| samplers::decode_samplers(module, sampled))?;
    if !module.types.has_image(is_storage) {
        return Ok(has_decoded);
    }
    if request.is_es {
        uses::inline_users(module, is_storage)?;
    }
    let has_baked = bake::bake(module, request.bound)?;
    if request.is_es {
        remove_unused_without_format(module);
        require_formats(module)?;
    }
    let has_widened = widen::widen(module, request.widens)? | buffers::view_as_words(module, request.widens)?;
    if request.is_es {
        split::split(module, shared)?;
    }
    if has_baked || has_widened {
        settle_capabilities(module);
    }
    crate::debug_verify(module, "lower_images");
    Ok(has_decoded || has_widened)
}

/// Whether it is a storage image, as opposed to a texture or an attachment.
pub fn is_storage(image: &ImageType) -> bool {
    image.storage && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

/// The variables that are storage images or arrays of them.
fn storage_images(module: &Module) -> impl Iterator<Item = (GlobalId, ImageType)> {
    let handles = module.globals().filter(|(_, global)| global.class == StorageClass::UniformConstant);
    handles.filter_map(|(id, global)| {
        Some((id, module.types.as_image(module.types.innermost(global.ty)).filter(is_storage)?))
    })
}

/// What the host calls a handle: its name, or without one `kind` with its set and binding, as in GLSL output.
fn host_name<'m>(module: &'m Module, id: GlobalId, kind: &str) -> Cow<'m, str> {
    let [set, binding] =
        [Decoration::DescriptorSet, Decoration::Binding].map(|it| module[id].decorations.get(it).unwrap_or(0));
    match &module[module[id].name] {
        "" if set == 0 => format!("{kind}{binding}").into(),
        "" => format!("{kind}{set}_{binding}").into(),
        name => name.into(),
    }
}

/// ES cannot declare an image without a format, and nothing is ever bound to one that no code uses.
fn remove_unused_without_format(module: &mut Module) {
    let is_idle = |&(id, image): &(GlobalId, ImageType)| image.format == ImageFormat::Unknown && !module.mentions(id);
    for (id, _) in Vec::from_iter(storage_images(module).filter(is_idle)) {
        module.remove_global(id);
    }
}

fn require_formats(module: &Module) -> Result<()> {
    if let Some((id, _)) = storage_images(module).find(|(_, image)| image.format == ImageFormat::Unknown) {
        let name = host_name(module, id, "image");
        bail!(
            module[id].span,
            "GLSL ES needs a format for image `{name}`; name the one that is bound to it, as in --bind-image {name}=rgba8"
        );
    }
    let in_struct =
        |ty| module.types.as_struct(module.types.innermost(ty)).is_some() && uses::holds(module, ty, &is_storage);
    if let Some((_, global)) =
        module.globals().find(|(_, global)| global.class == StorageClass::UniformConstant && in_struct(global.ty))
    {
        bail!(global.span, "GLSL ES cannot give a format to the image inside struct `{}`", &module[global.name]);
    }
    Ok(())
}

/// Declares the capabilities of the new formats, and drops those of the old: sparing a device them may be the point.
fn settle_capabilities(module: &mut Module) {
    let needs = storage_images(module).filter_map(|(_, image)| image.format.info()).flat_map(|info| info.capabilities);
    let is_extended = needs.into_iter().any(|&each| each == Capability::StorageImageExtendedFormats);
    let lacks_format = |op: Op| {
        module.functions().any(|(_, function)| {
            let image_of = |image| module.types.as_image(module.type_of(&function.body, image));
            let is_formatless = |image: ImageType| is_storage(&image) && image.format == ImageFormat::Unknown;
            let is_like = |other: Op| other == op || (op, other) == (Op::ImageRead, Op::ImageSparseRead);
            function.body.iter().any(|inst| is_like(inst.op) && image_of(inst.args[0]).is_some_and(is_formatless))
        })
    };
    let needed = [
        (Capability::StorageImageExtendedFormats, is_extended),
        (Capability::StorageImageReadWithoutFormat, lacks_format(Op::ImageRead)),
        (Capability::StorageImageWriteWithoutFormat, lacks_format(Op::ImageWrite)),
    ];
    // Images that are no variables of their own were left as they are.
    let sees_all = !module.types.has_foreign() && module.environment == hachure_ir::Environment::Vulkan;
    for (capability, is_needed) in needed {
        if is_needed {
            module.require(capability);
        } else if sees_all {
            module.capabilities.retain(|&each| each != capability);
        }
    }
}
