//! The built-in functions that only SkSL has, or that it treats in its own way.

use super::Sksl;
use super::words::{IMAGE, SAMPLER, TEXTURE};
use crate::Span;
use crate::builtin::Param::{self, Any, Fixed, Lanes, Passed};
use crate::builtin::common::{SINGLES, UINT, atomic, control_barrier, derivative};
use crate::builtin::texture::{Action, Extras};
use crate::builtin::{Builtin, Call, Code::Custom, Passing};
use crate::feature::{Feature, Stages};
use crate::names::{Name, Table};
use crate::parse::Parser;
use crate::tree::{ExprId, Operator, Swizzle};
use crate::ty::Ty;
use hachure_ir::grammar::semantics;
use hachure_ir::{Builder, Op, Scalar, Value};

const ATOMIC: Param = Passed(Passing::Atomic, &Fixed(Ty::Atomic));
const HALF3: Param = Fixed(Ty::half(3));

const fn in_programs(builtin: Builtin) -> Builtin {
    builtin.needs(Feature::ModernTextures).impure()
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("saturate", Builtin::new(SINGLES, Any, &[Any], Custom(saturate))),
    ("unpremul", Builtin::new(SINGLES, Lanes(4), &[Lanes(4)], Custom(unpremultiply))),
    ("toLinearSrgb", Builtin::fixed(Ty::half(3), &[HALF3], Custom(to_linear)).impure()),
    ("fromLinearSrgb", Builtin::fixed(Ty::half(3), &[HALF3], Custom(from_linear)).impure()),
    // `dFdy` is this, and then the flip.
    ("$dFdy", derivative(Op::DPdy)),
    ("atomicLoad", in_programs(Builtin::fixed(Ty::UINT, &[Passed(Passing::AtomicRead, &Fixed(Ty::Atomic))], Custom(|b, call| atomic(b, Op::AtomicLoad, call))))),
    ("atomicStore", in_programs(Builtin::fixed(Ty::Void, &[ATOMIC, UINT], Custom(|b, call| atomic(b, Op::AtomicStore, call))))),
    ("atomicAdd", in_programs(Builtin::fixed(Ty::UINT, &[ATOMIC, UINT], Custom(|b, call| atomic(b, Op::AtomicIAdd, call))))),
    ("workgroupBarrier", in_programs(Builtin::fixed(Ty::Void, &[], Custom(|b, _| control_barrier(b, semantics::WORKGROUP_MEMORY)))).only(Stages::COMPUTE)),
    ("storageBarrier", in_programs(Builtin::fixed(Ty::Void, &[], Custom(|b, _| control_barrier(b, semantics::UNIFORM_MEMORY)))).only(Stages::COMPUTE)),
]);

fn saturate(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (zero, one) = (b.number(call.result, 0.0), b.number(call.result, 1.0));
    b.ternary(Op::FClamp, call.args[0], zero, one)
}

fn unpremultiply(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (rgb, alpha) = (b.truncate(call.args[0], 3), b.extract(call.args[0], 3));
    let divisor = b.binary_number(Op::FMax, alpha, 0.0001);
    let divisor = b.splat(divisor, 3);
    let rgb = b.binary(Op::FDiv, rgb, divisor);
    b.vector(&[rgb, alpha])
}

/// A curve that is a line below `knee` and `steps` of operations with numbers above it, mirrored for negatives.
fn transfer(b: &mut Builder<'_>, x: Value, knee: f64, slope: f64, steps: [(Op, f64); 3]) -> Value {
    let (size, sign, knee) = (b.unary(Op::FAbs, x), b.unary(Op::FSign, x), b.number(b.type_of(x), knee));
    let line = b.binary_number(Op::FMul, size, slope);
    let curve = steps.into_iter().fold(size, |value, (op, number)| b.binary_number(op, value, number));
    let is_low = b.compare(Op::FOrdLessThan, size, knee);
    let size = b.select(is_low, line, curve);
    b.binary(Op::FMul, sign, size)
}

fn to_linear(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    transfer(b, call.args[0], 0.04045, 1.0 / 12.92, [(Op::FAdd, 0.055), (Op::FMul, 1.0 / 1.055), (Op::Pow, 2.4)])
}

fn from_linear(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    transfer(b, call.args[0], 0.003_130_8, 12.92, [(Op::Pow, 1.0 / 2.4), (Op::FMul, 1.055), (Op::FSub, 0.055)])
}

#[derive(Clone, Copy)]
enum Special {
    DerivativeY,
    Sample(Extras),
    Combine,
    Subpass,
    Read,
    Write,
    Size(u32),
}

fn special(text: &str, is_effect: bool) -> Option<Special> {
    Some(match text {
        "dFdy" => Special::DerivativeY,
        _ if is_effect => return None,
        "sample" => Special::Sample(Extras::empty()),
        "sampleLod" => Special::Sample(Extras::LOD),
        "sampleGrad" => Special::Sample(Extras::GRAD),
        "makeSampler2D" => Special::Combine,
        "subpassLoad" => Special::Subpass,
        "textureRead" | "read" => Special::Read,
        "textureWrite" | "write" => Special::Write,
        "textureWidth" | "width" => Special::Size(0),
        "textureHeight" | "height" => Special::Size(1),
        _ => return None,
    })
}

pub fn is_special(text: &str, is_effect: bool) -> bool {
    special(text, is_effect).is_some()
}

impl Sksl<'_> {
    pub(super) fn call(&self, p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        let (special, first) = (special(&p.names[name], self.is_effect())?, p.tree[*args.first()?].ty);
        let mut args = args.to_vec();
        if let (Special::Read | Special::Write, Some(position)) = (special, args.get_mut(1)) {
            *position = p.coerce(*position, Ty::vector(Scalar::U32, 2));
            *position = p.convert(*position, Ty::vector(Scalar::I32, 2));
        }
        if first == TEXTURE && matches!(special, Special::Read | Special::Size(_)) {
            args.push(p.number_of(Ty::INT, 0.0, span));
        }
        let color = match special {
            Special::DerivativeY => return self.derivative_y(p, &args, span),
            Special::Combine => return p.combine(SAMPLER, &args, span).ok(),
            Special::Write => return p.texture_call(Action::Write, Extras::empty(), &args, span),
            Special::Size(lane) => {
                let size = p.texture_call(Action::Size, Extras::empty(), &args, span)?;
                let size = p.swizzle(size, Swizzle::new([lane]), span);
                return Some(p.convert(size, Ty::UINT));
            }
            Special::Sample(extras) => self.sample(p, extras, args, span)?,
            Special::Read if first != IMAGE => p.texture_call(Action::Fetch, Extras::empty(), &args, span)?,
            Special::Read | Special::Subpass => p.texture_call(Action::Read, Extras::empty(), &args, span)?,
        };
        Some(p.convert(color, Ty::half(4)))
    }

    fn derivative_y(&self, p: &mut Parser<'_>, args: &[ExprId], span: Span) -> Option<ExprId> {
        let derivative = p.call_by_name("$dFdy", args, span)?;
        if !self.options.flips {
            return Some(derivative);
        }
        let sign = super::variables::flip(p, 1, span);
        let sign = p.convert(sign, p.tree[derivative].ty.component());
        Some(p.binary(Operator::Multiply, derivative, sign))
    }

    fn sample(&self, p: &mut Parser<'_>, mut extras: Extras, mut args: Vec<ExprId>, span: Span) -> Option<ExprId> {
        if extras.is_empty() && self.options.lod_bias != 0.0 && p.stage == Stages::FRAGMENT {
            let bias = p.number_of(Ty::FLOAT, self.options.lod_bias.into(), span);
            let own = if args.len() == 3 { args.pop() } else { None };
            args.push(own.map_or(bias, |own| p.binary(Operator::Add, own, bias)));
        }
        extras.set(Extras::PROJ, p.tree[*args.get(1)?].ty.id().lanes() == 3);
        p.texture_call(Action::Sample, extras, &args, span)
    }
}
