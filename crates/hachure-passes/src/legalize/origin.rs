//! Keeps what an OpenGL fragment shader sees of the window, in an API that counts rows from the top.

use super::edit::{BuiltInPlace, emit_like, host_uniform, part_at, redirect, rewrite_ops};
use super::varyings::split_varyings;
use crate::{formula, run};
use hachure_ir::{
    Builder, BuiltIn, Environment, ExecutionMode, ExecutionModel, Module, Op, Result, Scalar, StorageClass, TypeId,
    Value, ensure, op_set,
};

/// Mirrors whatever would point the other way than in OpenGL. `is_inverted` says that the picture is drawn upside down,
/// which puts its rows where OpenGL has them.
///
/// It must run before any pass adds a derivative or a use of the position, which are meant in the target's own way.
pub fn keep_opengls_window(module: &mut Module, is_inverted: bool) -> Result<()> {
    let entry = &module.entry_points[0];
    if module.environment != Environment::OpenGl || entry.model != ExecutionModel::Fragment {
        return Ok(());
    }
    let has = |mode| entry.mode(mode).is_some();
    let (counts_from_top, is_integer) = (has(ExecutionMode::OriginUpperLeft), has(ExecutionMode::PixelCenterInteger));
    if counts_from_top == is_inverted {
        mirror(module, BuiltIn::FragCoord, &|b| {
            let height = host_uniform(b.module, "FramebufferHeight", TypeId::F32);
            let height = b.load(height.into());
            // The half is taken off what is read, and so would be added to the result.
            if is_integer { formula!(b, (FSub height 1)) } else { height }
        })?;
    }
    // OpenGL itself counts a point's coordinates from the top, and all else from the bottom.
    mirror(module, if is_inverted { BuiltIn::PointCoord } else { BuiltIn::SamplePosition }, &|b| b.f32(1.0))?;
    if is_inverted { Ok(()) } else { negate_steps(module) }
}

/// Takes the `y` of a built-in from what `extent` gives.
pub(crate) fn mirror(module: &mut Module, which: BuiltIn, extent: &dyn Fn(&mut Builder<'_>) -> Value) -> Result<()> {
    let find = |module: &Module| BuiltInPlace::find(module, 0, StorageClass::Input, which);
    if find(module).is_some_and(|place| place.member.is_some()) {
        run!(split_varyings(module));
    }
    redirect(module, find(module).map(|place| place.global).as_slice(), &mut |b, inst, id, indices| {
        let ty = b.module[id].ty;
        ensure!(
            inst.op == Op::Load && ty.is_vector() && ty.scalar() == Some(Scalar::F32),
            b.span,
            "this use of {which} is ill-typed"
        );
        let whole = b.load(id.into());
        let lane = |b: &mut Builder<'_>, lane| {
            let own = b.extract(whole, lane);
            if lane == 1 { formula!(b, (FSub {extent(b)} own)) } else { own }
        };
        if let Some(known) = indices.first().and_then(|&index| b.module.consts.as_u32(index)) {
            return Ok(lane(b, known.min(ty.lanes() - 1)));
        }
        let lanes = Vec::from_iter((0..ty.lanes()).map(|index| lane(b, index)));
        let mirrored = b.vector(&lanes);
        Ok(part_at(b, mirrored, indices))
    })
}

/// Negates the derivatives along `y`, and the `y` of the offsets at which inputs are interpolated.
fn negate_steps(module: &mut Module) -> Result<()> {
    rewrite_ops(
        module,
        &op_set!(DPdy | DPdyFine | DPdyCoarse | InterpolateAtOffset),
        &|_, _, _| true,
        &mut |b, inst| {
            Ok(Some(match *inst.args {
                [input, offset] => {
                    let (x, y) = (b.extract(offset, 0), b.extract(offset, 1));
                    let negated = b.unary(Op::FNegate, y);
                    let offset = b.vector(&[x, negated]);
                    emit_like(b, inst, &[input, offset])
                }
                _ => formula!(b, (FNegate {emit_like(b, inst, inst.args)})),
            }))
        },
    )
}
