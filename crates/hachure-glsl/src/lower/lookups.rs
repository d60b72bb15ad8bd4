//! Computes the texture lookups and queries that a target has no function for.

use super::lowerings;
use super::{Feature, Target};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Builder, Dim, ImageType, Inst, Module, Op, Result, Scalar, TypeId, Value, bail};
use hachure_passes::legalize::edit::{emit_like, host_uniform, rewrite_all};
use hachure_passes::legalize::lookups::{extent, level_of_detail};
use hachure_passes::legalize::parameters::inline_handles;
use hachure_passes::legalize::query::{trace, with_innermost};
use hachure_passes::legalize::shapes::{accessed_image, redefine_images, report_images};
use hachure_text::names::made_up_name;

/// Lowers levels of detail on wide shadow samplers, the queries that ES lacks, and buffer samplers before ES 3.20.
pub fn expand_lookups(module: &mut Module, target: Target<'_>) -> Result<()> {
    let is_buffer = |image: &ImageType| image.dim == Dim::Buffer && !image.storage;
    let folds_buffers =
        !target.reaches(Feature::BufferTextures) && target.has(Feature::Texels) && module.types.has_image(is_buffer);
    let lacks = |op| match op {
        Op::ImageQueryLod => !target.has(Feature::QueryLod),
        Op::ImageQueryLevels => !target.has(Feature::QueryLevels),
        Op::ImageQuerySamples => !target.has(Feature::QuerySamples),
        Op::ImageSampleDrefExplicitLod | Op::ImageSampleDrefImplicitLod => {
            !target.has(Feature::ShadowLod) || lacks_array_offsets(target)
        }
        _ => false,
    };
    if !folds_buffers && !module.has_op(lacks) {
        return Ok(());
    }
    if folds_buffers || module.has(Op::ImageQueryLevels) || module.has(Op::ImageQuerySamples) {
        inline_handles(module)?;
    }
    rewrite_all(module, |b, inst| {
        let Some(image) = accessed_image(b, inst) else { return Ok(None) };
        Ok(match inst.op {
            Op::ImageQuerySize if folds_buffers && is_buffer(&image) => Some(ask_host(b, inst, "textureSize")?),
            Op::ImageFetch if folds_buffers && is_buffer(&image) => fetch_from_rows(b, inst),
            op if !lacks(op) => None,
            Op::ImageQueryLevels => Some(ask_host(b, inst, "textureQueryLevels")?),
            Op::ImageQuerySamples => Some(ask_host(b, inst, "textureSamples")?),
            Op::ImageQueryLod => Some(level_of_detail(b, inst, &image)),
            _ => compare_with_gradients(b, inst, &image, target),
        })
    })?;
    if folds_buffers {
        report_images(module, is_buffer, lowerings::BUFFER_AS_2D);
        redefine_images(module, |image| is_buffer(&image).then_some(ImageType { dim: Dim::Dim2D, ..image }));
    }
    Ok(())
}

/// Whether `textureOffset` takes no `sampler2DArrayShadow`.
fn lacks_array_offsets(target: Target<'_>) -> bool {
    target.es || target.floor() < 430
}

fn ask_host(b: &mut Builder<'_>, inst: Inst<'_>, query: &str) -> Result<Value> {
    let answer = supplied_for(b, inst.args[0], query, TypeId::I32)?;
    Ok(b.convert(answer, inst.ty.scalar().unwrap_or(Scalar::I32)))
}

/// Reads the answer to a query from a uniform, which is an array if the texture is.
pub(super) fn supplied_for(b: &mut Builder<'_>, handle: Value, query: &str, answer: TypeId) -> Result<Value> {
    let mut pointer = handle;
    while let Some(step) =
        b.def(pointer).filter(|it| matches!(it.op, Op::Image | Op::SampledImage | Op::CopyObject | Op::Load))
    {
        pointer = step.args[0];
    }
    let (root, indices) = trace(b.body(), pointer);
    let Some(texture) = root.as_global().filter(|&id| b.module.types.is_handle(b.module[id].ty)) else {
        bail!(b.span, "the target cannot express `{query}` on a sampler in a struct");
    };
    let ty = with_innermost(b.module, b.module[texture].ty, answer);
    if b.module[texture].name.is_none() {
        b.module[texture].name = b.module.strings.add(&made_up_name(b.module, texture));
    }
    let supplied = format!("{query}({})", &b.module[b.module[texture].name]);
    let uniform = host_uniform(b.module, &supplied, ty);
    let pointer = b.access(uniform.into(), &indices);
    Ok(b.load(pointer))
}

fn fetch_from_rows(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    let mut access = Access::unpack(inst.op, inst.args)?;
    let size = extent(b, access.image, &ImageType::texture(Scalar::F32, Dim::Dim2D), Scalar::U32);
    let (width, index) = (b.extract(size, 0), b.extract(access.coordinate, 0));
    let index = b.convert(index, Scalar::U32);
    let position = [b.binary(Op::UMod, index, width), b.binary(Op::UDiv, index, width)];
    access.coordinate = b.vector(&position);
    Some(emit_like(b, inst, &access.pack().1))
}

/// Array and cube shadow samplers take gradients, but no level or bias, and in ES no offset without gradients.
fn compare_with_gradients(b: &mut Builder<'_>, inst: Inst<'_>, image: &ImageType, target: Target<'_>) -> Option<Value> {
    let mut access =
        Access::unpack(inst.op, inst.args).filter(|it| it.kind == AccessKind::Sample && it.grad.is_none())?;
    let (is_array, is_cube) = (image.dim == Dim::Dim2D && image.arrayed, image.dim == Dim::Cube && !image.arrayed);
    let is_lacking = !target.has(Feature::ShadowLod);
    let gradients = match (access.lod, access.bias) {
        (Some(lod), _) if is_lacking && (is_array || is_cube) && b.module.consts.bits(lod) == Some(0) => {
            [b.number(Scalar::F32.vector(image.axes()), 0.0); 2]
        }
        (Some(lod), _) if is_lacking && is_array => {
            let lod = b.convert(lod, Scalar::F32);
            let (size, texels, zero) =
                (extent(b, access.image, image, Scalar::F32), b.unary(Op::Exp2, lod), b.f32(0.0));
            let texels = b.splat(texels, 2);
            let step = b.binary(Op::FDiv, texels, size);
            let (x, y) = (b.extract(step, 0), b.extract(step, 1));
            [b.vector(&[x, zero]), b.vector(&[zero, y])]
        }
        (None, bias)
            if is_array && (bias.is_some() && is_lacking || access.offset.is_some() && lacks_array_offsets(target)) =>
        {
            let (position, bias) = (b.truncate(access.coordinate, 2), bias.map(|bias| b.convert(bias, Scalar::F32)));
            let (position, scale) = (b.convert(position, Scalar::F32), bias.map(|bias| b.unary(Op::Exp2, bias)));
            [Op::DPdx, Op::DPdy].map(|op| {
                let gradient = b.unary(op, position);
                scale.map_or(gradient, |scale| b.binary(Op::VectorTimesScalar, gradient, scale))
            })
        }
        _ => return None,
    };
    (access.lod, access.bias, access.grad) = (None, None, Some(gradients));
    Some(b.image_access(inst.ty, &access))
}
