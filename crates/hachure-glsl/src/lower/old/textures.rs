//! Replaces what needs a texture's size, in the versions that cannot ask for it. The host supplies it in a uniform.

use super::super::lookups::supplied_for;
use crate::{Feature, Target};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Builder, Dim, ImageType, Inst, Module, Op, Result, Scalar, Type, Value, bail};
use hachure_passes::legalize::edit::rewrite_all;
use hachure_passes::legalize::parameters::inline_handles;
use hachure_passes::legalize::shapes::accessed_image;
use hachure_passes::remove_dead_code;

fn needs_size(inst: Inst<'_>) -> bool {
    matches!(inst.op, Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageFetch)
        || Access::unpack(inst.op, inst.args).is_some_and(|it| it.kind == AccessKind::Sample && it.offset.is_some())
}

/// Replaces the queries of a size, and the fetches and offsets on the first level.
///
/// On any other level, the texels that an offset counts depend on the sampler's filter, so the printer refuses those.
pub fn supply_sizes(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::Texels) || !module.functions().any(|(_, function)| function.body.iter().any(needs_size)) {
        return Ok(());
    }
    inline_handles(module)?;
    rewrite_all(module, |b, inst| {
        let is_plain = |it: &ImageType| !it.storage && !it.multisampled && !it.arrayed && it.dim != Dim::Buffer;
        let Some(image) = accessed_image(b, inst).filter(|image| is_plain(image) && needs_size(inst)) else {
            return Ok(None);
        };
        match Access::unpack(inst.op, inst.args) {
            Some(access) => on_first_level(b, inst, access, &image),
            None => size_of_level(b, inst, &image).map(Some),
        }
    })?;
    remove_dead_code(module);
    Ok(())
}

fn size(b: &mut Builder<'_>, texture: Value, image: &ImageType) -> Result<Value> {
    supplied_for(b, texture, "textureSize", Scalar::I32.vector(image.size_lanes()))
}

fn size_of_level(b: &mut Builder<'_>, inst: Inst<'_>, image: &ImageType) -> Result<Value> {
    let mut size = size(b, inst.args[0], image)?;
    if let Some(&level) = inst.args.get(1).filter(|&&level| b.module.consts.bits(level) != Some(0)) {
        let level = b.convert(level, Scalar::F32);
        // A driver's `exp2` of an integer may be a little off.
        let power = b.unary(Op::Exp2, level);
        let power = b.binary_number(Op::FAdd, power, 0.5);
        let power = b.convert(power, Scalar::I32);
        let power = b.splat(power, image.size_lanes());
        size = b.binary(Op::SDiv, size, power);
        size = b.binary_number(Op::SMax, size, 1.0);
    }
    Ok(b.convert(size, inst.ty.scalar().unwrap_or(Scalar::I32)))
}

/// A fetch samples the centre of its texel, where every filter gives that texel alone.
fn on_first_level(b: &mut Builder<'_>, inst: Inst<'_>, access: Access, image: &ImageType) -> Result<Option<Value>> {
    let is_fetch = access.kind == AccessKind::Fetch;
    let is_first = access.lod.map_or(is_fetch, |level| b.module.consts.bits(level) == Some(0));
    if !is_first || access.projective || access.sparse {
        return Ok(None);
    }
    let size = size(b, access.image, image)?;
    let (size, position) = (b.convert(size, Scalar::F32), b.truncate(access.coordinate, image.axes()));
    let (mut position, offset) = (b.convert(position, Scalar::F32), access.offset.map(|it| b.convert(it, Scalar::F32)));
    if is_fetch {
        position = offset.map_or(position, |offset| b.binary(Op::FAdd, position, offset));
        position = b.binary_number(Op::FAdd, position, 0.5);
        position = b.binary(Op::FDiv, position, size);
    } else if let Some(offset) = offset {
        let shift = b.binary(Op::FDiv, offset, size);
        position = b.binary(Op::FAdd, position, shift);
    }
    let texture = match b.def(access.image) {
        _ if matches!(b.module.types.get(b.type_of(access.image)), Type::SampledImage(_)) => access.image,
        Some(taken) if taken.op == Op::Image => taken.args[0],
        _ => bail!(b.span, "the target cannot express a fetch from a texture that has no sampler"),
    };
    let lod = Some(b.f32(0.0));
    let access = Access { kind: AccessKind::Sample, image: texture, coordinate: position, lod, offset: None, ..access };
    Ok(Some(b.image_access(inst.ty, &access)))
}
