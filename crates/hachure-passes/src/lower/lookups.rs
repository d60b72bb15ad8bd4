//! Computes the texture lookups and queries that a target has no function for.

use super::edit::{emit_like, host_uniform, rewrite_all, rewrite_where};
use super::parameters::inline_handles;
use super::query::{OpSet, trace, with_innermost};
use super::shapes::{accessed_image, redefine_images, report_images, texture_size};
use super::{Feature, Target};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Args, Builder, Dim, ImageType, Inst, Lowering, Module, Op, Result, Scalar, Type, TypeId, Value, bail,
};

/// Lowers levels of detail on wide shadow samplers, the queries that ES lacks, and buffer samplers before ES 3.20.
pub fn expand_lookups(module: &mut Module, target: Target<'_>, ops: &OpSet) -> Result<()> {
    let is_buffer = |image: &ImageType| image.dim == Dim::Buffer && !image.storage;
    let folds_buffers = !target.reaches(Feature::BufferTextures)
        && module.types.iter().any(|(_, ty)| matches!(ty, Type::Image(image) if is_buffer(&image)));
    let lacks = |op| match op {
        Op::ImageQueryLod => !target.has(Feature::QueryLod),
        Op::ImageQueryLevels => !target.has(Feature::QueryLevels),
        Op::ImageQuerySamples => !target.has(Feature::QuerySamples),
        Op::ImageSampleDrefExplicitLod | Op::ImageSampleDrefImplicitLod => {
            !target.has(Feature::ShadowLod) || lacks_array_offsets(target)
        }
        _ => false,
    };
    if !folds_buffers && !ops.any(lacks) {
        return Ok(());
    }
    if folds_buffers || ops.has(Op::ImageQueryLevels) || ops.has(Op::ImageQuerySamples) {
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
        report_images(module, is_buffer, Lowering::BufferAs2d);
        redefine_images(module, |image| is_buffer(&image).then_some(ImageType { dim: Dim::Dim2D, ..image }));
    }
    Ok(())
}

/// Whether `textureOffset` takes no `sampler2DArrayShadow`.
fn lacks_array_offsets(target: Target<'_>) -> bool {
    target.es || target.floor() < 430
}

/// Adds a fetch's offset to its coordinate where `texelFetchOffset` cannot: with samples, or if it is no constant.
pub fn add_fetch_offsets(module: &mut Module, ops: &OpSet) -> Result<()> {
    let lacking = |inst: Inst<'_>| {
        let access = Access::unpack(inst.op, inst.args).filter(|access| access.kind == AccessKind::Fetch)?;
        Some((access, access.offset.filter(|offset| access.sample.is_some() || !offset.is_const())?))
    };
    if !ops.has(Op::ImageFetch) && !ops.has(Op::ImageSparseFetch) {
        return Ok(());
    }
    rewrite_where(
        module,
        |_, _, inst| lacking(inst).is_some(),
        |b, inst| {
            Ok(lacking(inst).map(|(access, offset)| {
                let ty = b.type_of(access.coordinate);
                let mut parts = Args::from_slice(&[b.convert(offset, ty.scalar().unwrap_or(Scalar::I32))]);
                parts.extend((b.type_of(offset).lanes()..ty.lanes()).map(|_| b.number(ty.with_lanes(1), 0.0)));
                let offset = b.vector(&parts);
                let coordinate = b.binary(Op::IAdd, access.coordinate, offset);
                emit_like(b, inst, &Access { coordinate, offset: None, ..access }.pack().1)
            }))
        },
    )
}

/// Reads the answer to a query from a uniform, which is an array if the texture is.
fn ask_host(b: &mut Builder<'_>, inst: Inst<'_>, query: &str) -> Result<Value> {
    let mut pointer = inst.args[0];
    while let Some(step) =
        b.def(pointer).filter(|it| matches!(it.op, Op::Image | Op::SampledImage | Op::CopyObject | Op::Load))
    {
        pointer = step.args[0];
    }
    let (root, indices) = trace(b.body(), pointer);
    let Some(texture) = root.as_global().filter(|&id| b.module.types.is_handle(b.module[id].ty)) else {
        bail!(b.span, "the target cannot express `{query}` on a sampler in a struct");
    };
    let ty = with_innermost(b.module, b.module[texture].ty, TypeId::I32);
    let supplied = format!("{query}({})", &b.module[b.module[texture].name]);
    let uniform = host_uniform(b.module, &supplied, ty);
    let pointer = b.access(uniform.into(), &indices);
    let answer = b.load(pointer);
    Ok(b.convert(answer, inst.ty.scalar().unwrap_or(Scalar::I32)))
}

/// The size of the first level, without layers.
fn extent(b: &mut Builder<'_>, texture: Value, image: &ImageType, scalar: Scalar) -> Value {
    let level = b.i32(0);
    let size = texture_size(b, texture, image.size_lanes(), level);
    let size = b.truncate(size, image.size_lanes() - u32::from(image.arrayed));
    b.convert(size, scalar)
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

/// The level that the gradients ask for, and the same within a full chain of levels.
fn level_of_detail(b: &mut Builder<'_>, inst: Inst<'_>, image: &ImageType) -> Value {
    let largest = |b: &mut Builder<'_>, vector: Value| {
        let first = b.extract(vector, 0);
        (1..b.type_of(vector).lanes()).fold(first, |most, lane| {
            let next = b.extract(vector, lane);
            b.binary(Op::FMax, most, next)
        })
    };
    let (size, position) = (extent(b, inst.args[0], image, Scalar::F32), b.truncate(inst.args[1], image.axes()));
    let (longest, position) = (largest(b, size), b.convert(position, Scalar::F32));
    let texels = if image.dim == Dim::Cube {
        let magnitudes = b.unary(Op::FAbs, position);
        let major = largest(b, magnitudes);
        let across = b.binary_number(Op::FMul, major, 2.0);
        let scale = b.binary(Op::FDiv, longest, across);
        b.binary(Op::VectorTimesScalar, position, scale)
    } else {
        b.binary(Op::FMul, position, size)
    };
    let [x, y] = [Op::DPdx, Op::DPdy].map(|op| {
        let step = b.unary(op, texels);
        b.emit(Op::Length, TypeId::F32, &[step])
    });
    let step = b.binary(Op::FMax, x, y);
    let (wanted, last, zero) = (b.unary(Op::Log2, step), b.unary(Op::Log2, longest), b.f32(0.0));
    let last = b.unary(Op::Floor, last);
    let used = b.ternary(Op::FClamp, wanted, zero, last);
    let both = b.vector(&[used, wanted]);
    b.convert(both, inst.ty.scalar().unwrap_or(Scalar::F32))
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
            let (position, scale) = (b.truncate(access.coordinate, 2), bias.map(|bias| b.unary(Op::Exp2, bias)));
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
