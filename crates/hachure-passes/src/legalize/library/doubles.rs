//! The functions on doubles, from the four operations and comparisons, which is all that some GPUs have for them.

use super::bits::fold_lanes;
use super::floats::minor;
use crate::formula;
use crate::legalize::arithmetic::lane_by_lane;
use hachure_ir::{Args, Builder, Inst, Op, Scalar, Value};

const TWO_TO_64: f64 = (1_u128 << 64) as f64;

/// Whether this file can compute an operation whose result is of doubles.
pub fn is_derived_for_doubles(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Round | RoundEven | Trunc | Floor | Ceil | Fract | FSign | Step | SmoothStep | FMix | Sqrt | InverseSqrt
    ) || matches!(op, Dot | Length | Distance | Normalize | Cross | Reflect | Refract | Determinant)
        || matches!(op, VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix)
}

pub(super) fn expand(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    if inst.ty.scalar() != Some(Scalar::F64) || !is_derived_for_doubles(inst.op) {
        return None;
    }
    let [x, y, z] = [0, 1, 2].map(|index| inst.args.get(index).copied().unwrap_or(Value::NONE));
    let is_geometric = matches!(inst.op, Op::Length | Op::Distance | Op::Normalize | Op::Reflect | Op::Refract);
    Some(match inst.op {
        _ if is_geometric && b.type_of(x).is_scalar() => return None,
        Op::Trunc => lane_by_lane(b, inst, |b, lanes| truncate(b, lanes[0])),
        Op::Floor | Op::Ceil => {
            let (whole, step) = (formula!(b, (Trunc x)), if inst.op == Op::Floor { -1 } else { 1 });
            let is_short =
                b.compare(if inst.op == Op::Floor { Op::FOrdLessThan } else { Op::FOrdGreaterThan }, x, whole);
            formula!(b, (Select is_short (FAdd whole step) whole))
        }
        Op::Round | Op::RoundEven => {
            let below = formula!(b, (Floor x));
            let (rest, half) = (formula!(b, (FSub x below)), formula!(b, (FMul below 0.5)));
            let is_tie_up = formula!(b, (LogicalAnd (FOrdEqual rest 0.5) (FUnordNotEqual (Trunc half) half)));
            formula!(b, (Select (LogicalOr (FOrdGreaterThan rest 0.5) is_tie_up) (FAdd below 1) below))
        }
        Op::Fract => formula!(b, (FSub x (Floor x))),
        Op::FSign => formula!(b, (Select (FOrdGreaterThan x 0) 1 (Select (FOrdLessThan x 0) {-1} x))),
        Op::Step => {
            let one = b.number(inst.ty, 1.0);
            formula!(b, (Select (FOrdLessThan y x) 0 one))
        }
        Op::SmoothStep => {
            let t = formula!(b, (FClamp (FDiv (FSub z x) (FSub y x)) 0 1));
            formula!(b, (FMul (FMul t t) (FSub 3 (FMul 2 t))))
        }
        Op::FMix => formula!(b, (FAdd (FMul x (FSub 1 z)) (FMul y z))),
        Op::Sqrt => square_root(b, x),
        Op::InverseSqrt => formula!(b, (FDiv 1 (Sqrt x))),
        Op::Dot => {
            let products = formula!(b, (FMul x y));
            fold_lanes(b, Op::FAdd, products)
        }
        Op::Length => formula!(b, (Sqrt (Dot x x))),
        Op::Distance => formula!(b, (Length (FSub x y))),
        Op::Normalize => formula!(b, (VectorTimesScalar x (FDiv 1 (Length x)))),
        Op::Reflect => formula!(b, (FSub x (VectorTimesScalar y (FMul (Dot y x) 2)))),
        Op::Refract => {
            let (eta, cosine) = (b.convert(z, Scalar::F64), formula!(b, (Dot y x)));
            let k = formula!(b, (FSub 1 (FMul (FMul eta eta) (FSub 1 (FMul cosine cosine)))));
            let bent =
                formula!(b, (FSub (VectorTimesScalar x eta) (VectorTimesScalar y (FAdd (FMul eta cosine) (Sqrt k)))));
            formula!(b, (Select (FOrdLessThan k 0) 0 bent))
        }
        Op::Cross => {
            let [[x1, x2], [y1, y2]] =
                [x, y].map(|vector| [[1, 2, 0], [2, 0, 1]].map(|lanes| b.swizzle(vector, &lanes)));
            formula!(b, (FSub (FMul x1 y2) (FMul x2 y1)))
        }
        Op::Determinant => {
            let all = (1 << b.type_of(x).lanes()) - 1;
            minor(b, x, all, all, &mut [Value::NONE; 256])
        }
        _ => product(b, inst),
    })
}

fn product(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (x, y) = (inst.args[0], inst.args[1]);
    let count = b.module.part_count(b.type_of(y)).unwrap_or(0);
    let part = |index| {
        let of_y = b.extract(y, index);
        match inst.op {
            Op::VectorTimesMatrix => formula!(b, (Dot x of_y)),
            Op::MatrixTimesMatrix => b.emit(Op::MatrixTimesVector, inst.ty.column(), &[x, of_y]),
            _ => formula!(b, (VectorTimesScalar { b.extract(x, index) } of_y)),
        }
    };
    let parts: Args = (0..count).map(part).collect();
    match inst.op {
        Op::MatrixTimesVector => parts.into_iter().reduce(|sum, next| b.binary(Op::FAdd, sum, next)).unwrap_or(x),
        _ => b.construct(inst.ty, &parts),
    }
}

/// Clears the bits of the fraction. A sum with a large number would do, but a compiler may regroup that.
fn truncate(b: &mut Builder<'_>, x: Value) -> Value {
    let words = b.emit(Op::Bitcast, Scalar::U32.vector(2), &[x]);
    let (low, high) = (b.extract(words, 0), b.extract(words, 1));
    let exponent = formula!(b, (ISub (BitwiseAnd (ShiftRightLogical high 20) 0x7ff) 1023));
    let high_fraction =
        formula!(b, (Select (SLessThan exponent 0) 0x7fff_ffff (ShiftRightLogical 0xf_ffff (SMin exponent 20))));
    let in_low = formula!(b, (SMax (ISub exponent 20) 0));
    let low_fraction = formula!(b, (Select (SLessThan in_low 32) (ShiftRightLogical {u32::MAX} in_low) 0));
    let words = [formula!(b, (BitwiseAnd low (Not low_fraction))), formula!(b, (BitwiseAnd high (Not high_fraction)))];
    let words = b.vector(&words);
    b.emit(Op::Bitcast, b.type_of(x), &[words])
}

/// Refines a float's root by Newton's method. The number is first scaled, by even powers of two, into a float's range.
fn square_root(b: &mut Builder<'_>, x: Value) -> Value {
    let (mut scaled, mut factor) = (x, b.number(b.type_of(x), 1.0));
    for power in [8, 4, 2, 1, 1].map(|times| TWO_TO_64.powi(times)) {
        let (is_large, is_small) =
            (formula!(b, (FOrdGreaterThan scaled power)), formula!(b, (FOrdLessThan scaled {1.0 / power})));
        scaled = formula!(b, (Select is_large (FDiv scaled power) (Select is_small (FMul scaled power) scaled)));
        let root = power.sqrt();
        factor = formula!(b, (Select is_large (FMul factor root) (Select is_small (FDiv factor root) factor)));
    }
    let float = b.convert(scaled, Scalar::F32);
    let guess = formula!(b, (Sqrt float));
    let first = b.convert(guess, Scalar::F64);
    let root = (0..2).fold(first, |root, _| formula!(b, (FMul (FAdd root (FDiv scaled root)) 0.5)));
    // A zero and an infinity are their own roots, and the steps would make a NaN of them.
    formula!(b, (Select (FOrdEqual first scaled) (FMul first factor) (FMul root factor)))
}
