//! Brings image accesses into the one form that a texture's methods have.
//!
//! Afterwards none is projective, has four offsets, or is a fetch with an offset. A coordinate has no spare lanes, all
//! operands have 32 bits, and a texel has the image's own type.

use super::copies::part_of;
use super::edit::{emit_like, rewrite_all, rewrite_ops};
use super::lookups::extent;
use super::lowerings;
use super::shapes::{accessed_image, is_image_use, redefine_images, report_images};
use crate::formula;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Args, Body, Builder, Dim, ImageType, Inst, Module, Op, OpSet, Result, Scalar, TypeId, Value, ensure};

/// What a target's accesses can do.
#[derive(Clone, Copy)]
pub struct Accesses {
    /// The lanes that a storage image's texels have.
    pub texel_lanes: fn(&ImageType) -> u32,
    /// Whether the offset of a sample or a gather can be a variable, or beyond -8 to 7.
    pub takes_any_offset: fn(AccessKind) -> bool,
}

impl Accesses {
    fn takes(self, module: &Module, kind: AccessKind, offset: Value) -> bool {
        kind != AccessKind::Fetch && ((self.takes_any_offset)(kind) || is_small(module, offset))
    }
}

/// The lanes of the coordinate of an access.
fn coordinate_lanes(image: &ImageType) -> u32 {
    image.axes() + u32::from(image.arrayed && !(image.storage && image.dim == Dim::Cube))
}

fn texel_type(access: &Access, image: &ImageType, accesses: Accesses) -> TypeId {
    match access.kind {
        AccessKind::Sample if access.dref.is_some() => TypeId::F32,
        AccessKind::Read | AccessKind::Write => image.scalar.vector((accesses.texel_lanes)(image)),
        _ => image.scalar.vector(4),
    }
}

/// The access and its image, if it is not in that form.
fn odd_access(module: &Module, body: &Body, inst: Inst<'_>, accesses: Accesses) -> Option<(Access, ImageType)> {
    let access = Access::unpack(inst.op, inst.args).filter(|access| !access.sparse)?;
    let (image, type_of) =
        (module.types.as_image(module.type_of(body, access.image))?, |value| module.type_of(body, value));
    let is_odd = access.projective
        || access.offsets.is_some()
        || access.offset.is_some_and(|offset| !accesses.takes(module, access.kind, offset))
        || type_of(access.coordinate).lanes() != coordinate_lanes(&image)
        || access.texel.map_or(inst.ty, type_of) != texel_type(&access, &image, accesses)
        || inst.args.iter().any(|&operand| !matches!(type_of(operand).bits(), 0 | 32) && Some(operand) != access.texel);
    is_odd.then_some((access, image))
}

/// Whether an offset is one that every target takes as an operand.
fn is_small(module: &Module, offset: Value) -> bool {
    let is_near = |&lane: &Value| module.consts.bits(lane).is_some_and(|bits| (-8..8).contains(&(bits as i32)));
    let lanes = module.consts.parts(offset);
    is_near(&offset) || !module.consts.is_spec(offset) && !lanes.is_empty() && lanes.iter().all(is_near)
}

/// Does what this file describes.
pub fn normalize_accesses(module: &mut Module, accesses: Accesses) -> Result<()> {
    rewrite_ops(
        module,
        &OpSet::IMAGE_ACCESSES,
        &|module, body, inst| odd_access(module, body, inst, accesses).is_some(),
        &mut |b, inst| {
            let odd = odd_access(b.module, b.body(), inst, accesses);
            odd.map(|(access, image)| normalize(b, inst.ty, access, &image, accesses)).transpose()
        },
    )
}

pub(super) fn to_words(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = b.type_of(value);
    b.convert(value, if ty.is_float() { Scalar::F32 } else { Scalar::U32.to_int(ty.is_signed()) })
}

/// The first lanes of a vector, from its parts if it was put together just for this.
fn leading(b: &mut Builder<'_>, vector: Value, lanes: u32) -> Value {
    let parts = b.def(vector).filter(|inst| inst.op == Op::CompositeConstruct).map(|inst| Args::from_slice(inst.args));
    let parts = parts.unwrap_or_default();
    let fills = |count: &usize| parts[..*count].iter().map(|&part| b.type_of(part).lanes()).sum::<u32>() == lanes;
    match (1..parts.len()).find(fills) {
        Some(count) => b.vector(&parts[..count]),
        None => b.truncate(vector, lanes),
    }
}

/// A vector with more or fewer lanes. Those that are added are 0, but for a fourth, which is `last`.
fn resize(b: &mut Builder<'_>, value: Value, lanes: u32, last: f64) -> Value {
    let ty = b.type_of(value);
    let mut parts = Args::from_slice(&[b.truncate(value, lanes.min(ty.lanes()))]);
    parts.extend((ty.lanes()..lanes).map(|lane| b.number(ty.with_lanes(1), if lane == 3 { last } else { 0.0 })));
    b.vector(&parts)
}

fn normalize(
    b: &mut Builder<'_>,
    ty: TypeId,
    mut access: Access,
    image: &ImageType,
    accesses: Accesses,
) -> Result<Value> {
    let operands = [&mut access.dref, &mut access.bias, &mut access.lod, &mut access.sample, &mut access.min_lod];
    operands.into_iter().flatten().chain(access.grad.iter_mut().flatten()).for_each(|it| *it = to_words(b, *it));
    let (whole, lanes) = (to_words(b, access.coordinate), coordinate_lanes(image));
    access.coordinate = leading(b, whole, lanes);
    if std::mem::take(&mut access.projective) {
        let divisor = b.extract(whole, lanes);
        let divisors = b.splat(divisor, lanes);
        access.coordinate = b.binary(Op::FDiv, access.coordinate, divisors);
        access.dref = access.dref.map(|dref| b.binary(Op::FDiv, dref, divisor));
    }
    let own = texel_type(&access, image, accesses);
    if let Some(texel) = access.texel {
        let texel = b.convert(texel, image.scalar);
        access.texel = Some(resize(b, texel, own.lanes(), 0.0));
        return Ok(b.image_access(TypeId::VOID, &access));
    }
    let texel = match access.offsets.take() {
        Some(offsets) => {
            let mut lanes = Args::new();
            for index in 0..4 {
                let offset = Some(part_of(b, offsets, index));
                // A gather's last lane is the texel at the offset itself.
                let four = with_offset(b, own, Access { offset, ..access }, image, accesses)?;
                lanes.push(b.extract(four, 3));
            }
            b.vector(&lanes)
        }
        None => with_offset(b, own, access, image, accesses)?,
    };
    let texel = resize(b, texel, ty.lanes(), 1.0);
    Ok(b.convert(texel, ty.scalar().unwrap_or(image.scalar)))
}

fn with_offset(
    b: &mut Builder<'_>,
    ty: TypeId,
    mut access: Access,
    image: &ImageType,
    accesses: Accesses,
) -> Result<Value> {
    if let Some(offset) = access.offset.take_if(|offset| !accesses.takes(b.module, access.kind, *offset)) {
        ensure!(access.kind != AccessKind::Sample, b.span, "the target samples only at constant offsets from -8 to 7");
        let coordinate = b.type_of(access.coordinate);
        let offset = b.bitcast(offset, b.type_of(offset).scalar().unwrap_or(Scalar::I32).to_int(true));
        let mut step = b.convert(offset, coordinate.scalar().unwrap_or(Scalar::I32));
        if access.kind == AccessKind::Gather {
            let size = extent(b, access.image, image, Scalar::F32);
            step = formula!(b, (FDiv step size));
        }
        let step = resize(b, step, coordinate.lanes(), 0.0);
        access.coordinate = b.binary(if coordinate.is_float() { Op::FAdd } else { Op::IAdd }, access.coordinate, step);
    }
    Ok(b.image_access(ty, &access))
}

/// Makes each cube image an array of layers. Its coordinates already count faces and layers in one lane.
pub fn store_cubes_as_arrays(module: &mut Module) -> Result<()> {
    let is_cube = |image: &ImageType| image.storage && image.dim == Dim::Cube;
    if !module.types.has_image(is_cube) {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        let image = accessed_image(b, inst).filter(|image| is_cube(image) && is_image_use(inst.op));
        Ok(image.filter(|_| matches!(inst.op, Op::ImageQuerySize | Op::ImageQuerySizeLod)).map(|image| {
            let size = emit_like(b, Inst { ty: inst.ty.with_lanes(3), ..inst }, inst.args);
            let (face, layers) = (b.truncate(size, 2), b.extract(size, 2));
            let cubes = formula!(b, (UDiv layers 6));
            if image.arrayed { b.vector(&[face, cubes]) } else { face }
        }))
    })?;
    report_images(module, is_cube, lowerings::CUBE_AS_ARRAY);
    redefine_images(module, |image| is_cube(&image).then_some(ImageType { dim: Dim::Dim2D, arrayed: true, ..image }));
    Ok(())
}
