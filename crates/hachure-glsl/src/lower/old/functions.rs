//! Spells out the built-in functions on floats and booleans that came with later versions.

use super::{flag, matrices, select_lanes};
use crate::{Feature, Target};
use hachure_ir::{Body, Builder, Flags, FuncId, Inst, Mode, Module, Op, Result, Scalar, TypeId, Value};
use hachure_passes::legalize::edit::rewrite_where;

/// Computes a function of one operand, whose result has the given type.
type Formula = fn(&mut Builder<'_>, Value, TypeId) -> Value;

/// The operations that become functions of the shader's own: the feature that has each, a name, and its formula.
#[rustfmt::skip]
const FORMULAS: [(Op, Feature, &str, Formula); 12] = {
    use {Feature::*, Op::*};
    [
        (Trunc, LaterFunctions, "truncate", |b, x, _| truncate(b, x)),
        // `round` may take a half either way, and drivers take it to the even side.
        (Round, LaterFunctions, "round_even", round_even),
        (RoundEven, LaterFunctions, "round_even", round_even),
        (Sinh, LaterFunctions, "hyperbolic_sin", |b, x, _| exponentials(b, x, FSub)),
        (Cosh, LaterFunctions, "hyperbolic_cos", |b, x, _| exponentials(b, x, FAdd)),
        (Tanh, LaterFunctions, "hyperbolic_tan", tanh),
        (Asinh, LaterFunctions, "hyperbolic_asin", asinh),
        (Acosh, LaterFunctions, "hyperbolic_acos", |b, x, _| area(b, x, -1.0)),
        (Atanh, LaterFunctions, "hyperbolic_atan", atanh),
        (Transpose, MatrixShapes, "transposed", matrices::transpose),
        (Determinant, Inverse, "determinant_of", |b, x, _| matrices::determinant(b, x)),
        (MatrixInverse, Inverse, "inverted", |b, x, _| matrices::inverse(b, x)),
    ]
};

fn is_lacking(module: &Module, body: &Body, inst: Inst<'_>, target: Target<'_>) -> bool {
    let feature = match inst.op {
        Op::IsNan | Op::IsInf | Op::Modf | Op::ModfStruct => Feature::LaterFunctions,
        Op::Select if module.type_of(body, inst.args[0]).is_vector() && !is_cast(module, inst) => {
            Feature::LaterFunctions
        }
        Op::LogicalAnd | Op::LogicalOr if inst.ty.is_vector() => Feature::Integers,
        Op::OuterProduct => Feature::MatrixShapes,
        op if let Some(&(_, feature, ..)) = FORMULAS.iter().find(|it| it.0 == op) => feature,
        _ => return false,
    };
    !target.has(feature)
}

/// Whether a choice is between ones and zeros, which is printed as a constructor.
fn is_cast(module: &Module, select: Inst<'_>) -> bool {
    let one = match select.ty.scalar() {
        Some(Scalar::F32) => 1.0_f32.to_bits().into(),
        Some(Scalar::I32 | Scalar::U32) => 1,
        _ => return false,
    };
    select.args[1..].iter().map(|&choice| module.consts.splat_bits(choice)).eq([Some(one), Some(0)])
}

/// Replaces each function that the target lacks.
pub fn expand_functions(module: &mut Module, target: Target<'_>) -> Result<()> {
    // This is the last of them to have come.
    if target.has(Feature::Inverse) {
        return Ok(());
    }
    let mut made: Vec<(&str, TypeId, Formula, FuncId)> = Vec::new();
    let test = |module: &Module, body: &Body, inst: Inst<'_>| is_lacking(module, body, inst, target);
    rewrite_where(module, test, |b, inst| {
        if !test(b.module, b.body(), inst) {
            return Ok(None);
        }
        let Some(&(_, _, name, formula)) = FORMULAS.iter().find(|it| it.0 == inst.op) else {
            b.flags = inst.flags & (Flags::PRECISE | Flags::RELAXED);
            return Ok(Some(expand(b, inst)));
        };
        let ty = b.type_of(inst.args[0]);
        let known = made.iter().find(|it| (it.0, it.1) == (name, ty)).map(|it| it.3);
        let function = known.unwrap_or_else(|| {
            let symbol = b.module.strings.add(name);
            made.push_mut((name, ty, formula, b.module.add_function(symbol, inst.ty))).3
        });
        Ok(Some(b.call(function, inst.args)))
    })?;
    for (_, ty, formula, function) in made {
        let (name, result) = (module.strings.add(if ty.is_matrix() { "m" } else { "x" }), module[function].result);
        let mut b = Builder::new(module, Mode::Exact);
        let operand = b.param(ty);
        b.name(operand, name);
        let value = formula(&mut b, operand, result);
        b.return_value(value);
        b.finish(function);
    }
    Ok(())
}

fn expand(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (x, y) = (inst.args[0], inst.args[inst.args.len().min(2) - 1]);
    match inst.op {
        Op::IsNan => b.compare(Op::FUnordNotEqual, x, x),
        Op::IsInf => {
            let (size, largest) = (b.unary(Op::FAbs, x), b.number(b.type_of(x), f32::MAX.into()));
            b.compare(Op::FOrdGreaterThan, size, largest)
        }
        Op::Modf | Op::ModfStruct => {
            let whole = truncate(b, x);
            let fraction = b.binary(Op::FSub, x, whole);
            if inst.op == Op::ModfStruct {
                return b.construct(inst.ty, &[fraction, whole]);
            }
            b.store(y, whole);
            fraction
        }
        Op::Select => select_lanes(b, x, y, inst.args[2]),
        Op::OuterProduct => matrices::outer_product(b, x, y, inst.ty),
        op => {
            let (x, y) = (b.convert(x, Scalar::F32), b.convert(y, Scalar::F32));
            let joined = b.binary(if op == Op::LogicalAnd { Op::FMul } else { Op::FAdd }, x, y);
            b.convert(joined, Scalar::Bool)
        }
    }
}

/// Extends a function of numbers that are not negative, so that it is odd.
fn odd(b: &mut Builder<'_>, x: Value, function: fn(&mut Builder<'_>, Value) -> Value) -> Value {
    let (sign, size) = (b.unary(Op::FSign, x), b.unary(Op::FAbs, x));
    let result = function(b, size);
    b.binary(Op::FMul, sign, result)
}

fn truncate(b: &mut Builder<'_>, x: Value) -> Value {
    odd(b, x, |b, size| b.unary(Op::Floor, size))
}

/// Adding a half before rounding down would itself round, so this looks at the fraction.
fn round_even(b: &mut Builder<'_>, x: Value, _: TypeId) -> Value {
    odd(b, x, |b, size| {
        let (whole, fraction) = (b.unary(Op::Floor, size), b.unary(Op::Fract, size));
        let (is_over, is_half) = (flag(b, Op::FOrdGreaterThan, fraction, 0.5), flag(b, Op::FOrdEqual, fraction, 0.5));
        let is_odd = b.binary_number(Op::FMod, whole, 2.0);
        let to_even = b.binary(Op::FMul, is_half, is_odd);
        let raised = b.binary(Op::FAdd, whole, is_over);
        b.binary(Op::FAdd, raised, to_even)
    })
}

/// Half the sum or the difference of `exp(x)` and `exp(-x)`.
fn exponentials(b: &mut Builder<'_>, x: Value, op: Op) -> Value {
    let negated = b.unary(Op::FNegate, x);
    let (rising, falling) = (b.unary(Op::Exp, x), b.unary(Op::Exp, negated));
    let both = b.binary(op, rising, falling);
    b.binary_number(Op::FMul, both, 0.5)
}

/// The exponent is never positive, so nothing overflows.
fn tanh(b: &mut Builder<'_>, x: Value, _: TypeId) -> Value {
    odd(b, x, |b, size| {
        let exponent = b.binary_number(Op::FMul, size, -2.0);
        let power = b.unary(Op::Exp, exponent);
        let (below, above) = around_one(b, power);
        b.binary(Op::FDiv, below, above)
    })
}

fn around_one(b: &mut Builder<'_>, x: Value) -> (Value, Value) {
    let one = b.number(b.type_of(x), 1.0);
    (b.binary(Op::FSub, one, x), b.binary(Op::FAdd, one, x))
}

/// `log(x + sqrt(x * x + term))`.
fn area(b: &mut Builder<'_>, x: Value, term: f64) -> Value {
    let square = b.binary(Op::FMul, x, x);
    let square = b.binary_number(Op::FAdd, square, term);
    let root = b.unary(Op::Sqrt, square);
    let sum = b.binary(Op::FAdd, x, root);
    b.unary(Op::Log, sum)
}

fn asinh(b: &mut Builder<'_>, x: Value, _: TypeId) -> Value {
    odd(b, x, |b, size| area(b, size, 1.0))
}

fn atanh(b: &mut Builder<'_>, x: Value, _: TypeId) -> Value {
    let (below, above) = around_one(b, x);
    let ratio = b.binary(Op::FDiv, above, below);
    let logarithm = b.unary(Op::Log, ratio);
    b.binary_number(Op::FMul, logarithm, 0.5)
}
