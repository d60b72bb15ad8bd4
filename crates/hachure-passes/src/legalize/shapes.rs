//! Replaces 1D and rectangle textures and images by 2D ones.

use super::edit::{emit_like, report, rewrite_all};
use super::lowerings;
use super::query::{contains, globals_where};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Args, Builder, Dim, Flags, ImageType, Inst, Lowering, Module, Op, Result, Scalar, StorageClass, Type, Value,
};

/// Replaces those of `dims`, which holds `Rect` and perhaps `Dim1D`. A 1D image becomes one row, and a rectangle's coordinates are divided by its size.
pub fn make_images_2d(module: &mut Module, dims: &[Dim]) -> Result<()> {
    let is_flat = |image: &ImageType| dims.contains(&image.dim);
    if !module.types.has_image(is_flat) {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        b.flags |= inst.flags & Flags::RELAXED;
        Ok(match accessed_image(b, inst).filter(is_flat) {
            Some(image) if image.dim == Dim::Dim1D => on_one_row(b, inst, &image),
            Some(image) if image.dim == Dim::Rect && !image.storage => on_unit_square(b, inst),
            _ => None,
        })
    })?;
    report_images(module, |image| is_flat(image) && image.dim == Dim::Dim1D, lowerings::LINE_AS_2D);
    report_images(module, |image| image.dim == Dim::Rect, Lowering::RECTANGLE_AS_2D);
    redefine_images(module, |image| is_flat(&image).then_some(ImageType { dim: Dim::Dim2D, ..image }));
    Ok(())
}

/// The image that an access, query or texel pointer works on.
pub fn accessed_image(b: &Builder<'_>, inst: Inst<'_>) -> Option<ImageType> {
    match inst.op {
        Op::ImageTexelPointer => b.module.types.as_image(b.pointee(inst.args[0])),
        op if is_image_use(op) => b.module.types.as_image(b.type_of(inst.args[0])),
        _ => None,
    }
}

/// Whether it is an access or a query, whose first operand is the image.
#[inline]
pub const fn is_image_use(op: Op) -> bool {
    use Op::*;
    op.is_image_access()
        || matches!(op, ImageQuerySizeLod | ImageQuerySize | ImageQueryLod | ImageQueryLevels | ImageQuerySamples)
}

/// Reports a lowering for each global that holds an image which `test` accepts.
pub fn report_images(module: &mut Module, test: impl Fn(&ImageType) -> bool, lowering: Lowering) {
    let is_it = |ty| module.types.as_image(ty).is_some_and(|image| test(&image));
    for id in globals_where(module, |global| {
        global.class == StorageClass::UniformConstant && contains(module, global.ty, &is_it)
    }) {
        report(module, id, lowering);
    }
}

/// Changes what image types mean, and so every variable, parameter and member that has one.
///
/// Two ids may then stand for equal types, which SPIR-V would refuse and text does not show.
pub fn redefine_images(module: &mut Module, change: impl Fn(ImageType) -> Option<ImageType>) {
    let changed = |(id, ty)| if let Type::Image(image) = ty { Some((id, change(image)?)) } else { None };
    for (id, image) in module.types.iter().filter_map(changed).collect::<Vec<_>>() {
        module.types.define(id, Type::Image(image));
    }
}

/// The size of a level of a texture, as `lanes` signed integers.
pub fn texture_size(b: &mut Builder<'_>, texture: Value, lanes: u32, level: Value) -> Value {
    let image = match b.module.types.get(b.type_of(texture)) {
        Type::SampledImage(image) => b.emit_with(Flags::empty(), Op::Image, image, &[texture]),
        _ => texture,
    };
    b.emit_with(Flags::empty(), Op::ImageQuerySizeLod, Scalar::I32.vector(lanes), &[image, level])
}

/// Puts `y` after the first lane, and keeps `more` lanes after that.
fn with_row(b: &mut Builder<'_>, coordinate: Value, y: Value, more: u32) -> Value {
    let mut lanes = Args::from_slice(&[b.extract(coordinate, 0), y]);
    lanes.extend((1..=more).map(|lane| b.extract(coordinate, lane)));
    b.vector(&lanes)
}

fn with_number(b: &mut Builder<'_>, coordinate: Value, y: f64, more: u32) -> Value {
    let y = b.number(b.type_of(coordinate).with_lanes(1), y);
    match b.module.consts.bits(coordinate) {
        Some(_) => b.vector(&[coordinate, y]),
        None => with_row(b, coordinate, y, more),
    }
}

fn on_one_row(b: &mut Builder<'_>, inst: Inst<'_>, image: &ImageType) -> Option<Value> {
    let layers = u32::from(image.arrayed);
    let mut args = Args::from_slice(inst.args);
    match inst.op {
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let size = b.emit(inst.op, inst.ty.with_lanes(2 + layers), inst.args);
            return Some(b.swizzle(size, &[0, 2][..1 + layers as usize]));
        }
        Op::ImageQueryLod => args[1] = with_number(b, args[1], 0.5, 0),
        Op::ImageTexelPointer => args[1] = with_number(b, args[1], 0.0, layers),
        _ => {
            let mut access = Access::unpack(inst.op, inst.args)?;
            access.coordinate = match access.kind {
                AccessKind::Sample if access.projective => {
                    let divisor = b.extract(access.coordinate, 1);
                    let y = b.binary_number(Op::FMul, divisor, 0.5);
                    with_row(b, access.coordinate, y, 1)
                }
                AccessKind::Sample => with_number(b, access.coordinate, 0.5, layers),
                _ => with_number(b, access.coordinate, 0.0, layers),
            };
            access.offset = access.offset.map(|offset| with_number(b, offset, 0.0, 0));
            access.grad = access.grad.map(|both| both.map(|gradient| with_number(b, gradient, 0.0, 0)));
            args = access.pack().1;
        }
    }
    Some(emit_like(b, inst, &args))
}

fn on_unit_square(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    let level = b.i32(0);
    if inst.op == Op::ImageQuerySize {
        return Some(b.emit(Op::ImageQuerySizeLod, inst.ty, &[inst.args[0], level]));
    }
    let mut access = Access::unpack(inst.op, inst.args).filter(|access| access.kind != AccessKind::Fetch)?;
    b.flags -= Flags::RELAXED;
    let size = texture_size(b, access.image, 2, level);
    let size = b.convert(size, b.type_of(access.coordinate).scalar().unwrap_or(Scalar::F32));
    let position = b.truncate(access.coordinate, 2);
    let mut lanes = vec![b.binary(Op::FDiv, position, size)];
    lanes.extend(access.projective.then(|| b.extract(access.coordinate, 2)));
    access.coordinate = b.vector(&lanes);
    for gradient in access.grad.iter_mut().flatten() {
        let size = b.convert(size, b.type_of(*gradient).scalar().unwrap_or(Scalar::F32));
        *gradient = b.binary(Op::FDiv, *gradient, size);
    }
    Some(emit_like(b, inst, &access.pack().1))
}
