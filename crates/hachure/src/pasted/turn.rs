//! Lets a shader that counts rows from the bottom work on pictures whose first row is the top one.

use hachure_ir::arith::Num;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Builder, Dim, Environment, ExecutionMode, Module, Op, OpSet, Result, Scalar, Type, TypeId, Value, lit,
};
use hachure_passes::formula;
use hachure_passes::legalize::edit::{host_uniform, redirect, retire, rewrite_ops};
use hachure_passes::legalize::origin::keep_opengls_window;

/// Mirrors the position, the derivatives along `y` and every read of a 2D texture. `height` gives the target's.
pub fn turn_over(module: &mut Module, height: &dyn Fn(&mut Builder<'_>) -> Value) -> Result<()> {
    let environment = std::mem::replace(&mut module.environment, Environment::OpenGl);
    let is_origin = |mode| matches!(mode, ExecutionMode::OriginLowerLeft | ExecutionMode::OriginUpperLeft);
    module.entry_points[0].modes.retain(|setting| !is_origin(setting.mode));
    keep_opengls_window(module, false)?;
    module.environment = environment;
    module.entry_points[0].set_mode(ExecutionMode::OriginUpperLeft, &[]);

    let asked = host_uniform(module, "FramebufferHeight", TypeId::F32);
    redirect(module, &[asked], &mut |b, _, _, _| Ok(height(b)))?;
    retire(module, &[asked])?;
    rewrite_ops(module, &OpSet::IMAGE_ACCESSES, &|_, _, _| true, &mut |b, inst| {
        Ok(Access::unpack(inst.op, inst.args).and_then(|access| mirror_access(b, inst.ty, access)))
    })
}

fn mirror_access(b: &mut Builder<'_>, ty: TypeId, mut access: Access) -> Option<Value> {
    let image = b.module.types.as_image(b.type_of(access.image))?;
    if image.dim != Dim::Dim2D || image.storage || image.multisampled || image.arrayed || access.sparse {
        return None;
    }
    let extent = match access.kind {
        AccessKind::Fetch => {
            let level = access.lod.unwrap_or_else(|| b.i32(0));
            let size = size_of_level(b, access.image, level);
            formula!(b, (ISub {b.extract(size, 1)} 1))
        }
        _ if access.projective => b.extract(access.coordinate, 2),
        _ => b.f32(1.0),
    };
    access.coordinate = subtract_y_from(b, access.coordinate, Some(extent));
    access.grad = access.grad.map(|both| both.map(|gradient| subtract_y_from(b, gradient, None)));
    access.offset = access.offset.map(|offset| negate_offset(b, offset));
    let result = b.image_access(ty, &access);
    // The four texels go round from the corner with the greatest `y`.
    let is_gather = access.kind == AccessKind::Gather;
    Some(if is_gather {
        b.emit(Op::VectorShuffle, ty, &[result, result, lit(3), lit(2), lit(1), lit(0)])
    } else {
        result
    })
}

fn subtract_y_from(b: &mut Builder<'_>, vector: Value, extent: Option<Value>) -> Value {
    let y = b.extract(vector, 1);
    let ty = b.type_of(y);
    let extent = extent.unwrap_or_else(|| b.number(ty, 0.0));
    let mirrored = b.emit(if ty.is_float() { Op::FSub } else { Op::ISub }, ty, &[extent, y]);
    b.insert(vector, 1, mirrored)
}

/// A constant offset must stay one.
fn negate_offset(b: &mut Builder<'_>, offset: Value) -> Value {
    let ty = b.type_of(offset);
    match Num::of_const(&b.module.consts, offset) {
        Some(known) => {
            let lanes = [b.i32(known.lanes[0] as i32), b.i32((known.lanes[1] as i32).wrapping_neg())];
            b.module.consts.composite(ty.with_scalar(Scalar::I32), &lanes)
        }
        None => subtract_y_from(b, offset, None),
    }
}

/// A 2D texture without its sampler.
pub fn image_of(b: &mut Builder<'_>, texture: Value) -> Value {
    let Type::SampledImage(image) = b.module.types.get(b.type_of(texture)) else { return texture };
    b.emit(Op::Image, image, &[texture])
}

/// The width and height of one level of a 2D texture, as integers.
pub fn size_of_level(b: &mut Builder<'_>, texture: Value, level: Value) -> Value {
    let image = image_of(b, texture);
    b.emit(Op::ImageQuerySizeLod, Scalar::I32.vector(2), &[image, level])
}
