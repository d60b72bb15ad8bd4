//! Compares with a depth texture at a chosen level of detail, where only derivatives can choose one.
//!
//! The four fragments of a quad sample once for each of them. Each time, the others move their coordinates to where
//! the gradients that this one wants would put them. That takes all four, so it is done only where they all run.

use super::edit::{built_in_input, rewrite_dyn};
use super::lookups::extent;
use super::query::stage;
use crate::formula;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Args, Builder, BuiltIn, Dim, ExecutionModel, FuncId, ImageType, Inst, Module, Op, OpSet, Result, Scalar, TypeId,
    Value,
};

/// Replaces the comparisons that `lacks` picks, as far as it can. The others are left for the writer to refuse.
pub fn compare_by_derivatives(module: &mut Module, lacks: &dyn Fn(&Access) -> bool) -> Result<()> {
    if stage(module) != ExecutionModel::Fragment || !module.has_any(&OpSet::COMPARISONS) {
        return Ok(());
    }
    let picked = |module: &Module, inst: Inst<'_>| {
        let access =
            Access::unpack(inst.op, inst.args).filter(|it| it.kind == AccessKind::Sample && it.dref.is_some())?;
        let has_level = access.bias.or(access.lod).is_some() || access.grad.is_some();
        (has_level && !access.sparse && !access.is_at_first_level(&module.consts) && lacks(&access)).then_some(access)
    };
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        if !body.iter().any(|inst| picked(module, inst).is_some()) {
            continue;
        }
        let leaves = |inst: &Inst<'_>| inst.op == Op::Return || inst.op.is_abort();
        let first_exit =
            body.iter().find(leaves).map(|inst| inst.id).filter(|_| function == module.entry_points[0].function);
        rewrite_dyn(module, function, &mut |b, inst| {
            // A bias needs derivatives by itself, so the shader has seen to it that all four run.
            let have_all_come = b.depth() == 0 && Some(inst.id) < first_exit;
            let access = picked(b.module, inst).filter(|access| access.bias.is_some() || have_all_come);
            let image = access.and_then(|access| b.module.types.as_image(b.type_of(access.image)));
            Ok(access.zip(image).map(|(access, image)| compare(b, inst.ty, access, &image)))
        })?;
    }
    Ok(())
}

fn compare(b: &mut Builder<'_>, ty: TypeId, mut access: Access, image: &ImageType) -> Value {
    let frag_coord = built_in_input(b.module, BuiltIn::FragCoord, TypeId::VEC4);
    let pixel = b.load(frag_coord.into());
    let pixel = b.truncate(pixel, 2);
    let parity = formula!(b, (Floor (FMul (Fract (FMul (FAdd (Floor pixel) 0.5) 0.5)) 2)));
    let parity = [0, 1].map(|axis| b.extract(parity, axis));
    // 1 where the other fragment lies ahead on that axis, and -1 where it lies behind.
    let towards = parity.map(|parity| formula!(b, (FSub 1 (FMul parity 2))));
    let whole = b.convert(access.coordinate, Scalar::F32);
    let mut position = b.truncate(whole, image.axes());
    if std::mem::take(&mut access.projective) {
        let divisor = b.extract(whole, image.axes());
        let divisors = b.splat(divisor, image.axes());
        position = formula!(b, (FDiv position divisors));
        access.dref = access.dref.map(|dref| formula!(b, (FDiv dref divisor)));
    }
    let gradients = gradients(b, &access, image, position, towards);
    let mut result = b.number(ty, 0.0);
    for corner in [[0, 0], [1, 0], [0, 1], [1, 1]] {
        let [x, y] = [0, 1].map(|axis| formula!(b, (FSub {parity[axis]} {corner[axis]})));
        let is_own = formula!(b, (LogicalAnd (FOrdEqual x 0) (FOrdEqual y 0)));
        let [origin, along_x, along_y] = [position, gradients[0], gradients[1]].map(|value| {
            // Only one fragment brings anything, so these sums are exact.
            let own = formula!(b, (Select is_own value 0));
            let row = formula!(b, (FAdd (FMul own 2) {scaled_derivative(b, Op::DPdxFine, own, towards[0])}));
            formula!(b, (FAdd (FMul row 2) {scaled_derivative(b, Op::DPdyFine, row, towards[1])}))
        });
        let moved = formula!(b, (FAdd origin (FAdd {scaled(b, along_x, x)} {scaled(b, along_y, y)})));
        let mut parts = Args::from_slice(&[moved]);
        parts.extend(image.arrayed.then(|| b.extract(whole, image.axes())));
        let coordinate = b.vector(&parts);
        let sampled = b.image_access(ty, &Access { coordinate, bias: None, lod: None, grad: None, ..access });
        result = b.select(is_own, sampled, result);
    }
    result
}

fn scaled(b: &mut Builder<'_>, value: Value, factor: Value) -> Value {
    b.binary(if b.type_of(value).is_scalar() { Op::FMul } else { Op::VectorTimesScalar }, value, factor)
}

/// What the other fragment has, less what this one has.
fn scaled_derivative(b: &mut Builder<'_>, op: Op, value: Value, towards: Value) -> Value {
    let derivative = b.unary(op, value);
    scaled(b, derivative, towards)
}

fn gradients(
    b: &mut Builder<'_>,
    access: &Access,
    image: &ImageType,
    position: Value,
    towards: [Value; 2],
) -> [Value; 2] {
    let Some(level) = access.bias.or(access.lod) else {
        return access.grad.unwrap_or([position; 2]).map(|gradient| b.convert(gradient, Scalar::F32));
    };
    let level = b.convert(level, Scalar::F32);
    let factor = formula!(b, (Exp2 (FClamp level {-32} 32)));
    if access.bias.is_some() {
        return [Op::DPdx, Op::DPdy].map(|op| scaled_derivative(b, op, position, factor));
    }
    let (size, zero, one) = (extent(b, access.image, image, Scalar::F32), b.f32(0.0), b.f32(1.0));
    let steps = [0, 1].map(|axis| formula!(b, (FDiv factor {b.extract(size, axis)})));
    match image.dim {
        Dim::Dim1D => [steps[0], zero],
        Dim::Cube => {
            let magnitudes = formula!(b, (FAbs position));
            let [x, y, z] = [0, 1, 2].map(|lane| b.extract(magnitudes, lane));
            let major = formula!(b, (FMax (FMax x y) z));
            let [on_x, on_y, on_z] =
                [[one, zero, zero], [zero, one, zero], [zero, zero, one]].map(|lanes| b.vector(&lanes));
            let axes = [
                formula!(b, (Select (LogicalAnd (FOrdGreaterThan x y) (FOrdGreaterThan x z)) on_y on_x)),
                formula!(b, (Select (FOrdEqual z major) on_y on_z)),
            ];
            // The others move towards the middle of the face, so as to stay on it.
            [0, 1].map(|axis| {
                let step = formula!(b, (FMul (FMul {steps[0]} major) (FMul {towards[axis]} 2)));
                let inwards = formula!(b, (Select (FOrdLessThan (Dot position {axes[axis]}) 0) step (FNegate step)));
                scaled(b, axes[axis], inwards)
            })
        }
        _ => [b.vector(&[steps[0], zero]), b.vector(&[zero, steps[1]])],
    }
}
