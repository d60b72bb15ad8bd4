//! Operations on floats, lane by lane.
//!
//! Every width is computed in `f64` and then rounded. For `+ - * /` and the square root this is correctly rounded, as
//! an `f64` has more than twice the digits of an `f32`.

use super::Num;
use crate::{Op, Scalar};
use half::f16;
use std::cmp::Ordering;

/// The number that a float's bits stand for.
#[inline]
pub fn to_f64(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => scalar.encoding().map_or(f64::from_bits(bits), |encoding| encoding.decode(bits)),
    }
}

/// The bits of the nearest float. Every NaN becomes the positive quiet one, whatever the host makes.
#[inline]
pub fn from_f64(scalar: Scalar, number: f64) -> u64 {
    match scalar {
        Scalar::F16 if number.is_nan() => 0x7e00,
        Scalar::F32 if number.is_nan() => 0x7fc0_0000,
        _ if let Some(encoding) = scalar.encoding() => encoding.encode(number),
        _ if number.is_nan() => 0x7ff8 << 48,
        Scalar::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Narrows so that the last bit records what was lost, which makes a second rounding harmless.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    match f64::from(nearest).abs().total_cmp(&number.abs()) {
        Ordering::Equal => nearest,
        Ordering::Less => f32::from_bits(nearest.to_bits() | 1),
        Ordering::Greater => f32::from_bits((nearest.to_bits() - 1) | 1),
    }
}

/// The nearest number that a float holds.
#[inline]
pub(super) fn round(scalar: Scalar, number: f64) -> f64 {
    to_f64(scalar, from_f64(scalar, number))
}

pub(super) fn lane(op: Op, result: Scalar, args: &[Num], lane: usize) -> Option<u64> {
    let (scalar, x) = (args[0].scalar(), args[0].float(lane));
    let sign = 1 << (scalar.bits() - 1);
    let number = match (op, args) {
        (Op::FNegate, [a]) => return Some(a.at(lane) ^ sign),
        (Op::FAbs, [a]) => return Some(a.at(lane) & !sign),
        (Op::IsNan, [_]) => return Some(x.is_nan().into()),
        (Op::IsInf, [_]) => return Some(x.is_infinite().into()),
        (Op::ConvertFToS | Op::ConvertFToU, [_]) => return truncate(x, result, op == Op::ConvertFToS),
        (_, [_]) => unary(op, scalar, x)?,
        (Op::Ldexp, [_, exponent]) => ldexp(scalar, x, exponent.signed(lane))?,
        (_, [_, b]) => match compare(op, x, b.float(lane)) {
            Some(holds) => return Some(holds.into()),
            None => binary(op, scalar, x, b.float(lane))?,
        },
        (_, [_, b, c]) => ternary(op, scalar, x, b.float(lane), c.float(lane))?,
        _ => return None,
    };
    Some(from_f64(result, number))
}

fn truncate(x: f64, to: Scalar, signed: bool) -> Option<u64> {
    let range = if signed { -1 << (to.bits() - 1)..1 << (to.bits() - 1) } else { 0..1i128 << to.bits() };
    (!x.is_nan() && range.contains(&(x as i128))).then_some(x as i128 as u64)
}

fn ldexp(scalar: Scalar, x: f64, exponent: i64) -> Option<f64> {
    let limit = if scalar == Scalar::F64 { 1024 } else { 128 };
    let product = round(scalar, libm::ldexp(x, exponent.clamp(-4096, limit) as i32));
    (exponent <= limit && product.is_finite() == x.is_finite()).then_some(product)
}

fn unary(op: Op, scalar: Scalar, x: f64) -> Option<f64> {
    use Op::*;
    Some(match op {
        FConvert => x,
        QuantizeToF16 => match round(Scalar::F16, x) {
            tiny if tiny.abs() < f16::MIN_POSITIVE.to_f64() => 0f64.copysign(x),
            normal => normal,
        },
        Round | RoundEven => x.round_ties_even(),
        Trunc => x.trunc(),
        Floor => x.floor(),
        Ceil => x.ceil(),
        Fract => x - x.floor(),
        FSign if x == 0.0 => 0.0,
        FSign if !x.is_nan() => x.signum(),
        Radians => x * round(scalar, std::f64::consts::PI / 180.0),
        Degrees => x * round(scalar, 180.0 / std::f64::consts::PI),
        Sin => libm::sin(x),
        Cos => libm::cos(x),
        Tan => libm::tan(x),
        Asin if x.abs() <= 1.0 => libm::asin(x),
        Acos if x.abs() <= 1.0 => libm::acos(x),
        Atan => libm::atan(x),
        Sinh => libm::sinh(x),
        Cosh => libm::cosh(x),
        Tanh => libm::tanh(x),
        Asinh => libm::asinh(x),
        Acosh if x >= 1.0 => libm::acosh(x),
        Atanh if x.abs() < 1.0 => libm::atanh(x),
        Exp => libm::exp(x),
        // `exp2` has a table of 4 kB.
        Exp2 => libm::pow(2.0, x),
        Log if x > 0.0 => libm::log(x),
        Log2 if x > 0.0 => libm::log2(x),
        Sqrt if x >= 0.0 => x.sqrt(),
        InverseSqrt if x > 0.0 => 1.0 / x.sqrt(),
        _ => return None,
    })
}

fn compare(op: Op, x: f64, y: f64) -> Option<bool> {
    use Op::*;
    let unordered = x.is_nan() || y.is_nan();
    Some(match op {
        FOrdEqual => x == y,
        FOrdNotEqual => x != y && !unordered,
        FOrdLessThan => x < y,
        FOrdGreaterThan => x > y,
        FOrdLessThanEqual => x <= y,
        FOrdGreaterThanEqual => x >= y,
        FUnordEqual => x == y || unordered,
        FUnordNotEqual => x != y,
        FUnordLessThan => x < y || unordered,
        FUnordGreaterThan => x > y || unordered,
        FUnordLessThanEqual => x <= y || unordered,
        FUnordGreaterThanEqual => x >= y || unordered,
        _ => return None,
    })
}

fn binary(op: Op, scalar: Scalar, x: f64, y: f64) -> Option<f64> {
    use Op::*;
    let r = |number| round(scalar, number);
    Some(match op {
        FAdd => x + y,
        FSub => x - y,
        FMul | VectorTimesScalar | MatrixTimesScalar => x * y,
        FDiv => x / y,
        // Vulkan and GLSL define these by formulas, which near a multiple of `y` differ from the true remainder by `y`.
        FRem if y != 0.0 => x - r(y * r(x / y).trunc()),
        FMod if y != 0.0 => x - r(y * r(x / y).floor()),
        FMin | FMax if x.is_nan() || y.is_nan() => return None,
        FMin | NMin if y < x || x.is_nan() => y,
        FMax | NMax if x < y || x.is_nan() => y,
        FMin | NMin | FMax | NMax => x,
        Step => f64::from(u8::from(y >= x || x.is_nan() || y.is_nan())),
        Atan2 if x != 0.0 || y != 0.0 => libm::atan2(x, y),
        Pow if x > 0.0 || x == 0.0 && y > 0.0 => libm::pow(x, y),
        _ => return None,
    })
}

fn ternary(op: Op, scalar: Scalar, x: f64, y: f64, z: f64) -> Option<f64> {
    use Op::*;
    let r = |number| round(scalar, number);
    Some(match op {
        FClamp | NClamp if y > z => return None,
        FClamp => binary(FMin, scalar, binary(FMax, scalar, x, y)?, z)?,
        NClamp => binary(NMin, scalar, binary(NMax, scalar, x, y)?, z)?,
        FMix => r(x * r(1.0 - z)) + r(y * z),
        SmoothStep if x < y => {
            let t = r(r(z - x) / r(y - x)).clamp(0.0, 1.0);
            r(t * t) * r(3.0 - 2.0 * t)
        }
        Fma | FmaKHR if scalar == Scalar::F32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Fma | FmaKHR => libm::fma(x, y, z),
        _ => return None,
    })
}

/// The two results of `ModfStruct` or `FrexpStruct`.
pub(super) fn split(op: Op, x: &Num, lane: usize) -> Option<[u64; 2]> {
    let (scalar, x) = (x.scalar(), x.float(lane));
    match op {
        Op::Modf | Op::ModfStruct => Some(<[f64; 2]>::from(libm::modf(x)).map(|part| from_f64(scalar, part))),
        Op::Frexp | Op::FrexpStruct if x.is_finite() => {
            let (significand, exponent) = libm::frexp(x);
            Some([from_f64(scalar, significand), exponent as u64])
        }
        _ => None,
    }
}
