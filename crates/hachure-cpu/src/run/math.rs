//! Transcendental functions on vectors: a reduction of the range, then a minimax polynomial.
//!
//! | function | error | where |
//! | --- | --- | --- |
//! | `sin`, `cos` | 3e-7, absolute | up to 10,000; the result stays within -1..1 for any finite operand |
//! | `exp2` | 3e-7, relative | exact for integers; what would be subnormal is zero |
//! | `log2` | 3e-7, relative to the greater of the result and 1 | exact for powers of two; subnormals count as zero |
//! | `atan2` | 5e-7, absolute | |

use fearless_simd::{Simd, f32x16, i32x16, prelude::*, u32x16};
use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, PI};

/// Horner's rule. The constant term comes first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f32x16<S>, coefficients: [f32; N]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[N - 1]);
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[index]);
    }
    sum
}

/// `x` less the nearest multiple of π, and the sign bit if that multiple is odd.
#[inline(always)]
fn reduce<S: Simd>(x: f32x16<S>) -> (f32x16<S>, u32x16<S>) {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let shifted = x.mul_add(FRAC_1_PI, ROUNDER);
    let turns = shifted - ROUNDER;
    // π in three parts (Cody and Waite), of which the first two give exact products even where they are not fused.
    let rest = turns.mul_add(-1.509_958e-7, turns.mul_add(-9.675_026e-4, turns.mul_add(-3.140_625, x)));
    (f32x16::splat(x.simd, 1.575).min(f32x16::splat(x.simd, -1.575).max(rest)), shifted.to_bits() << 31)
}

#[inline(always)]
pub fn sin<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let (rest, sign) = reduce(x);
    let ratio = polynomial(rest * rest, [1.0, -0.166_666_57, 0.008_333_012, -0.000_198_062_67, 2.599_281_3e-6]);
    let magnitude = f32x16::splat(x.simd, 1.0).min(rest.abs() * ratio);
    (magnitude.to_bits() | (rest.to_bits() & 0x8000_0000 ^ sign)).bitcast()
}

#[inline(always)]
pub fn cos<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let (rest, sign) = reduce(x);
    (polynomial(rest * rest, [1.0, -0.499_999_3, 0.041_663_95, -0.001_385_559_7, 2.318_643e-5]).to_bits() ^ sign)
        .bitcast()
}

#[inline(always)]
pub fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // In this order of operands a NaN gets through on every level.
    let x = f32x16::splat(x.simd, 128.0).min(f32x16::splat(x.simd, -127.0).max(x));
    let whole = x.floor();
    let scale: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    polynomial(x - whole, [1.0, 0.693_151_3, 0.240_164_44, 0.055_799_913, 0.009_017_03, 0.001_867_130_2]) * scale
}

#[inline(always)]
pub fn log2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let near_one: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let t = (near_one - 1.0) / (near_one + 1.0);
    let result =
        polynomial(t * t, [2.885_390_5, 0.961_587_85, 0.595_798_3]).mul_add(t, exponent.to_float::<f32x16<S>>());
    let [minus_infinity, nan] = [f32x16::splat(x.simd, f32::NEG_INFINITY), f32x16::splat(x.simd, f32::NAN)];
    x.simd_lt(f32::MIN_POSITIVE)
        .select(x.simd_lt(0.0).select(nan, minus_infinity), x.simd_lt(f32::INFINITY).select(result, x))
}

/// As in Skia, every power of zero is zero, and the zeroth power of any other base is one.
#[inline(always)]
pub fn pow<S: Simd>(base: f32x16<S>, exponent: f32x16<S>) -> f32x16<S> {
    let (zero, one) = (f32x16::splat(base.simd, 0.0), f32x16::splat(base.simd, 1.0));
    let undefined = (base.simd_lt(0.0) & exponent.simd_eq(0.0)).select(one, zero);
    base.simd_le(0.0).select(undefined, exp2(log2(base) * exponent))
}

#[inline(always)]
pub fn atan2<S: Simd>(y: f32x16<S>, x: f32x16<S>) -> f32x16<S> {
    let (across, up) = (x.abs(), y.abs());
    let is_steep = across.simd_lt(up);
    // In this order of operands a NaN gets through, such as that of `asin` beyond 1.
    let t = is_steep.select(across, up) / f32x16::splat(x.simd, f32::MIN_POSITIVE).max(is_steep.select(up, across));
    let series =
        [1.0, -0.333_316_6, 0.199_627_04, -0.139_765_81, 0.097_942_32, -0.057_773_553, 0.023_040_112, -0.004_355_399];
    let octant = polynomial(t * t, series) * t;
    let quadrant = is_steep.select(FRAC_PI_2 - octant, octant);
    x.simd_lt(0.0).select(PI - quadrant, quadrant).copysign(y)
}
