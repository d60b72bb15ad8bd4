//! Divides integer vectors lane by lane.
//!
//! NVIDIA's driver 580 can give zero for a lane of a vector's quotient that is then joined with lanes of the dividend.
//! It gets scalars right, and no GPU divides vectors at once, so nothing is lost.

use crate::debug_verify;
use hachure_ir::{Args, Mode, Module, Op, rewrite};

fn divides(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::UDiv | Op::SMod | Op::SRem | Op::UMod)
}

/// Replaces each quotient or remainder of integer vectors by those of their lanes.
pub fn split_divisions(module: &mut Module) {
    if !module.has_op(divides) {
        return;
    }
    rewrite(module, Mode::Simplify, |b, inst| {
        (divides(inst.op) && inst.ty.is_vector()).then(|| {
            let lane = |lane| {
                let operands = [b.extract(inst.args[0], lane), b.extract(inst.args[1], lane)];
                b.emit(inst.op, inst.ty.with_lanes(1), &operands)
            };
            let lanes: Args = (0..inst.ty.lanes()).map(lane).collect();
            b.construct(inst.ty, &lanes)
        })
    });
    debug_verify(module, "split_divisions");
}
