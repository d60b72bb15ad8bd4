//! Computes texture lookups and queries from simpler ones.

use super::edit::{emit_like, rewrite_where};
use super::shapes::texture_size;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Args, Builder, Dim, ImageType, Inst, Module, Op, Result, Scalar, TypeId, Value};

/// Adds a fetch's offset to its coordinate where no language takes it apart: with samples, or if it is no constant.
pub fn add_fetch_offsets(module: &mut Module) -> Result<()> {
    let lacking = |inst: Inst<'_>| {
        let access = Access::unpack(inst.op, inst.args).filter(|access| access.kind == AccessKind::Fetch)?;
        Some((access, access.offset.filter(|offset| access.sample.is_some() || !offset.is_const())?))
    };
    if !module.has(Op::ImageFetch) && !module.has(Op::ImageSparseFetch) {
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

/// The size of the first level, without layers.
pub fn extent(b: &mut Builder<'_>, texture: Value, image: &ImageType, scalar: Scalar) -> Value {
    let level = b.i32(0);
    let size = texture_size(b, texture, image.size_lanes(), level);
    let size = b.truncate(size, image.size_lanes() - u32::from(image.arrayed));
    b.convert(size, scalar)
}

/// The level that the gradients ask for, and the same within a full chain of levels.
pub fn level_of_detail(b: &mut Builder<'_>, inst: Inst<'_>, image: &ImageType) -> Value {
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
