//! The functions on floats, vectors and matrices.

use crate::formula;
use crate::legalize::arithmetic::lane_by_lane;
use hachure_ir::{Args, Builder, Inst, Op, Scalar, TypeId, Value};
use std::f64::consts::PI;

const INFINITY_BITS: u32 = 0x7f80_0000;
const SIGN_BIT: u32 = 1 << 31;

pub(super) fn expand(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    let [x, y, z] = [0, 1, 2].map(|index| inst.args.get(index).copied().unwrap_or(Value::NONE));
    let scalar = inst.ty.scalar().unwrap_or(Scalar::F32);
    Some(match inst.op {
        Op::FMod => formula!(b, (FSub x (FMul y (Floor (FDiv x y))))),
        Op::Radians => formula!(b, (FMul x {PI / 180.0})),
        Op::Degrees => formula!(b, (FMul x {180.0 / PI})),
        Op::Asinh => formula!(b, (FMul (FSign x) (Log (FAdd (FAbs x) (Sqrt (FAdd (FMul x x) 1)))))),
        Op::Acosh => formula!(b, (Log (FAdd x (Sqrt (FSub (FMul x x) 1))))),
        Op::Atanh => formula!(b, (FMul (Log (FDiv (FAdd 1 x) (FSub 1 x))) 0.5)),
        op if (Op::DPdx..=Op::FwidthCoarse).contains(&op) && scalar == Scalar::F16 => {
            let float = b.convert(x, Scalar::F32);
            let derivative = b.unary(op, float);
            b.convert(derivative, scalar)
        }
        Op::FwidthFine => formula!(b, (FAdd (FAbs (DPdxFine x)) (FAbs (DPdyFine x)))),
        Op::FwidthCoarse => formula!(b, (FAdd (FAbs (DPdxCoarse x)) (FAbs (DPdyCoarse x)))),
        Op::FaceForward if inst.ty.is_vector() => formula!(b, (Select (FOrdLessThan (Dot z y) 0) x (FNegate x))),
        // These six are for scalars.
        Op::Length => formula!(b, (FAbs x)),
        Op::Distance => formula!(b, (FAbs (FSub x y))),
        Op::Normalize => formula!(b, (FSign x)),
        Op::Reflect => formula!(b, (FSub x (FMul (FMul 2 (FMul y x)) y))),
        Op::FaceForward => formula!(b, (Select (FOrdLessThan (FMul z y) 0) x (FNegate x))),
        Op::Refract => {
            let (eta, cosine) = (b.convert(z, scalar), formula!(b, (FMul y x)));
            let k = formula!(b, (FSub 1 (FMul (FMul eta eta) (FSub 1 (FMul cosine cosine)))));
            formula!(b, (Select (FOrdLessThan k 0) 0 (FSub (FMul eta x) (FMul (FAdd (FMul eta cosine) (Sqrt k)) y))))
        }
        Op::IsNan | Op::IsInf => classify(b, inst),
        Op::OuterProduct => {
            let column = |index| {
                let factor = b.extract(y, index);
                formula!(b, (VectorTimesScalar x factor))
            };
            let columns: Args = (0..inst.ty.columns()).map(column).collect();
            b.construct(inst.ty, &columns)
        }
        Op::MatrixInverse => inverse(b, x),
        Op::Modf | Op::ModfStruct => {
            let whole = formula!(b, (Trunc x));
            // An infinity has no fraction, where the difference would be a NaN.
            let fraction = formula!(b, (Select (FOrdEqual x whole) 0 (FSub x whole)));
            give_pair(b, inst, [fraction, whole])
        }
        Op::Frexp | Op::FrexpStruct => {
            let parts = split_exponent(b, x);
            give_pair(b, inst, parts)
        }
        Op::Ldexp => scale(b, x, y),
        _ => return None,
    })
}

/// Gives two results as a struct, or the second through a pointer.
fn give_pair(b: &mut Builder<'_>, inst: Inst<'_>, [first, second]: [Value; 2]) -> Value {
    let pointer = inst.args.get(1).copied();
    let ty = pointer.map(|pointer| b.pointee(pointer)).or(b.module.types.part(inst.ty, 1));
    let second = b.convert(second, ty.and_then(TypeId::scalar).unwrap_or(Scalar::I32));
    match pointer {
        Some(pointer) => {
            b.store(pointer, second);
            first
        }
        None => b.construct(inst.ty, &[first, second]),
    }
}

/// Tests the bits, which no compiler's fast mathematics sees through.
fn classify(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let op = if inst.op == Op::IsNan { Op::UGreaterThan } else { Op::IEqual };
    let test = |b: &mut Builder<'_>, bits: Value, infinity: u32| {
        let (magnitude, infinity) =
            (formula!(b, (BitwiseAnd bits {!SIGN_BIT})), b.number(b.type_of(bits), infinity.into()));
        b.compare(op, magnitude, infinity)
    };
    if b.type_of(inst.args[0]).bits() < 64 {
        let float = b.convert(inst.args[0], Scalar::F32);
        let bits = b.bitcast(float, Scalar::U32);
        return test(b, bits, INFINITY_BITS);
    }
    lane_by_lane(b, inst, |b, lanes| {
        let [low, high] = words_of(b, lanes[0]);
        let sticky = formula!(b, (BitwiseOr high (UMin low 1)));
        test(b, sticky, 0x7ff0_0000)
    })
}

fn words_of(b: &mut Builder<'_>, double: Value) -> [Value; 2] {
    let words = b.emit(Op::Bitcast, Scalar::U32.vector(2), &[double]);
    [0, 1].map(|lane| b.extract(words, lane))
}

/// The fraction and the exponent. A denormal counts as zero, as GPUs may flush it.
fn split_exponent(b: &mut Builder<'_>, x: Value) -> [Value; 2] {
    // The word that holds the exponent, the place of that, and the exponent of one half.
    let split = |b: &mut Builder<'_>, word: Value, shift: u32, half: u32| {
        let biased = formula!(b, (ShiftRightLogical (BitwiseAnd word {!SIGN_BIT}) shift));
        let is_zero = formula!(b, (IEqual biased 0));
        let kept = SIGN_BIT | ((1 << shift) - 1);
        let fraction = formula!(b, (Select is_zero word (BitwiseOr (BitwiseAnd word kept) {half << shift})));
        let exponent = formula!(b, (Select is_zero 0 (ISub biased half)));
        (fraction, b.bitcast(exponent, Scalar::I32))
    };
    let ty = b.type_of(x);
    if ty.bits() < 64 {
        let float = b.convert(x, Scalar::F32);
        let bits = b.bitcast(float, Scalar::U32);
        let (fraction, exponent) = split(b, bits, 23, 126);
        let fraction = b.bitcast(fraction, Scalar::F32);
        return [b.convert(fraction, ty.scalar().unwrap_or(Scalar::F32)), exponent];
    }
    let (mut fractions, mut exponents) = (Args::new(), Args::new());
    for lane in 0..ty.lanes() {
        let double = b.extract(x, lane);
        let [low, high] = words_of(b, double);
        let (high, exponent) = split(b, high, 20, 1022);
        let words = b.vector(&[low, high]);
        fractions.push(b.emit(Op::Bitcast, ty.with_lanes(1), &[words]));
        exponents.push(exponent);
    }
    [b.vector(&fractions), b.vector(&exponents)]
}

/// Multiplies by a power of two in several steps, since the power itself may be out of a float's range.
fn scale(b: &mut Builder<'_>, x: Value, exponent: Value) -> Value {
    let own = b.type_of(x).scalar().unwrap_or(Scalar::F32);
    let (scalar, steps) = if own == Scalar::F64 { (own, 9) } else { (Scalar::F32, 2) };
    let (mut product, mut rest) = (b.convert(x, scalar), b.convert(exponent, Scalar::I32));
    for _ in 0..steps {
        let step = formula!(b, (SClamp rest {-126} 127));
        let bits = formula!(b, (ShiftLeftLogical (IAdd step 127) 23));
        let power = b.bitcast(bits, Scalar::F32);
        let power = b.convert(power, scalar);
        (product, rest) = (formula!(b, (FMul product power)), formula!(b, (ISub rest step)));
    }
    b.convert(product, own)
}

/// The adjugate, divided by the determinant. Minors that several cofactors share are computed once.
fn inverse(b: &mut Builder<'_>, matrix: Value) -> Value {
    let (ty, mut known) = (b.type_of(matrix), [Value::NONE; 256]);
    let (size, all) = (ty.lanes(), (1 << ty.lanes()) - 1);
    let mut columns = Args::new();
    for row in 0..size {
        let cofactor = |column: u32| {
            let minor = minor(b, matrix, all ^ 1 << column, all ^ 1 << row, &mut known);
            if (row + column).is_multiple_of(2) { minor } else { formula!(b, (FNegate minor)) }
        };
        let lanes: Args = (0..size).map(cofactor).collect();
        columns.push(b.vector(&lanes));
    }
    let (determinant, adjugate) = (minor(b, matrix, all, all, &mut known), b.construct(ty, &columns));
    formula!(b, (MatrixTimesScalar adjugate (FDiv 1 determinant)))
}

/// The determinant of some columns and rows, which are sets of bits, by expansion along the first column.
pub(super) fn minor(b: &mut Builder<'_>, matrix: Value, columns: u32, rows: u32, known: &mut [Value; 256]) -> Value {
    let (slot, first) = ((columns << 4 | rows) as usize, columns.trailing_zeros());
    if known[slot] == Value::NONE && columns.is_power_of_two() {
        let column = b.extract(matrix, first);
        known[slot] = b.extract(column, rows.trailing_zeros());
    } else if known[slot] == Value::NONE {
        for (index, row) in (0..4).map(|row| 1 << row).filter(|row| rows & row != 0).enumerate() {
            let entry = minor(b, matrix, 1 << first, row, known);
            let rest = minor(b, matrix, columns ^ 1 << first, rows ^ row, known);
            let (term, op) = (formula!(b, (FMul entry rest)), if index % 2 == 0 { Op::FAdd } else { Op::FSub });
            known[slot] = if index == 0 { term } else { b.binary(op, known[slot], term) };
        }
    }
    known[slot]
}
