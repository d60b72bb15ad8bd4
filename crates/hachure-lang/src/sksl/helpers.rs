//! The small conveniences that Skia gives its programs, and not its effects.

use crate::Span;
use crate::builtin::Code::Custom;
use crate::builtin::Param::Lanes;
use crate::builtin::common::{SINGLES, vector};
use crate::builtin::{Builtin, Call};
use crate::names::Table;
use crate::parse::{Binding, Parser};
use crate::ty::{Member, Ty};
use hachure_ir::Scalar::F32;
use hachure_ir::{Builder, Op, Value};

/// In Skia these have bodies, so a call of one is no constant expression.
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("proj", Builtin::fixed(Ty::vector(F32, 2), &[vector(F32, 3)], Custom(project)).impure()),
    ("perp", Builtin::new(SINGLES, Lanes(2), &[Lanes(2)], Custom(perpendicular)).impure()),
    ("cross_length_2d", Builtin::new(SINGLES, Lanes(1), &[Lanes(2), Lanes(2)], Custom(signed_area)).impure()),
    ("coverage_bias", Builtin::fixed(Ty::FLOAT, &[vector(F32, 1)], Custom(coverage_bias)).impure()),
]);

fn project(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (point, divisor) = (b.truncate(call.args[0], 2), b.swizzle(call.args[0], &[2, 2]));
    b.binary(Op::FDiv, point, divisor)
}

fn perpendicular(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let [x, y] = [0, 1].map(|lane| b.extract(call.args[0], lane));
    let turned = b.unary(Op::FNegate, y);
    b.vector(&[turned, x])
}

fn signed_area(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let matrix = b.construct(F32.matrix(2, 2), call.args);
    b.emit(Op::Determinant, call.result, &[matrix])
}

/// One minus half the scale.
fn coverage_bias(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (one, half) = (b.f32(1.0), b.binary_number(Op::FMul, call.args[0], 0.5));
    b.binary(Op::FSub, one, half)
}

/// Declares the struct that holds the three counts of an indirect dispatch, if the source names it.
pub fn declare_dispatch_arguments(p: &mut Parser<'_>) {
    let Some((name, _)) = p.names.iter().find(|&(_, text)| text == "IndirectDispatchArgs") else { return };
    let members = ["x", "y", "z"].map(|axis| Member {
        name: p.names.intern(axis),
        ty: Ty::INT,
        qualifiers: Default::default(),
        span: Span::NONE,
        built_in: None,
        is_used: false,
    });
    let ty = p.tree.types.add_struct(name, members.into(), false);
    p.scopes.bind_global(name, Binding::Type(ty));
}
