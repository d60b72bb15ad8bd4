//! Replaces Vulkan's subpass inputs by textures.

use super::edit::{add_private, at_start, built_in_input, report, retire, rewrite_all};
use super::lowerings;
use super::parameters::inline_handles;
use super::query::globals_where;
use super::shapes::{redefine_images, report_images};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    BuiltIn, Decoration, Dim, ImageType, Lowering, Module, Op, Result, Scalar, StorageClass, TypeId, bail,
};

/// Makes each subpass input a 2D texture that is fetched at the fragment's position.
///
/// Those in `fetched`, each by its index and the location of its colour output, are read from the framebuffer instead.
pub fn fetch_subpass_inputs(module: &mut Module, fetched: &[(u32, u32)]) -> Result<()> {
    let is_subpass = |image: &ImageType| image.dim == Dim::SubpassData;
    if !module.types.has_image(is_subpass) {
        return Ok(());
    }
    if !fetched.is_empty() {
        inline_handles(module)?;
        fetched.iter().try_for_each(|&(index, location)| read_framebuffer(module, index, location))?;
    }
    rewrite_all(module, |b, inst| {
        let Some(read) = Access::unpack(inst.op, inst.args) else { return Ok(None) };
        if !b.module.types.as_image(b.type_of(read.image)).is_some_and(|image| is_subpass(&image)) {
            return Ok(None);
        }
        let frag_coord = built_in_input(b.module, BuiltIn::FragCoord, TypeId::VEC4);
        let position = b.load(frag_coord.into());
        let position = b.truncate(position, 2);
        // The read's own coordinate is an offset, which Vulkan requires to be zero.
        let coordinate = b.convert(position, Scalar::I32);
        let fetch = Access { sample: read.sample, ..Access::new(AccessKind::Fetch, read.image, coordinate) };
        b.flags = inst.flags & hachure_ir::Flags::RELAXED;
        let texel = b.image_access(inst.ty.with_lanes(4), &fetch);
        Ok(Some(b.truncate(texel, inst.ty.lanes())))
    })?;
    report_images(module, is_subpass, lowerings::SUBPASS_INPUT);
    redefine_images(module, |image| {
        is_subpass(&image).then_some(ImageType { dim: Dim::Dim2D, storage: false, ..image })
    });
    Ok(())
}

/// Reads an input attachment from what a colour output holds when the shader starts.
fn read_framebuffer(module: &mut Module, index: u32, location: u32) -> Result<()> {
    let inputs = globals_where(module, |it| it.decorations.get(Decoration::InputAttachmentIndex) == Some(index));
    let Some(&input) = inputs.first() else { return Ok(()) };
    let image = module.types.as_image(module[input].ty).filter(|image| !image.multisampled);
    let ty = image.map(|image| image.scalar.vector(4));
    let outputs = globals_where(module, |it| {
        it.class == StorageClass::Output
            && it.decorations.get(Decoration::Location) == Some(location)
            && Some(it.ty) == ty
    });
    let (Some(&output), Some(ty)) = (outputs.first(), ty) else {
        bail!(
            module[input].span,
            "input attachment {index} needs an output of four such components at location {location}"
        );
    };
    let saved = add_private(module, "last_colour", ty, None);
    rewrite_all(module, |b, inst| {
        let source = inst.args.first().and_then(|&image| b.def(image)).filter(|load| load.op == Op::Load);
        let is_read =
            inst.op == Op::ImageRead && source.is_some_and(|load| inputs.iter().any(|&it| load.args[0] == it.into()));
        Ok(is_read.then(|| {
            let colour = b.load(saved.into());
            b.truncate(colour, inst.ty.lanes())
        }))
    })?;
    at_start(module, |b| {
        let colour = b.load(output.into());
        b.store(saved.into(), colour);
        Ok(())
    })?;
    report(module, output, Lowering::FRAMEBUFFER_FETCH);
    retire(module, &inputs)
}
