//! Transfer functions as a few products, for output of 8 bits. They need no tables, so any processor is quick at them.

use super::lookup::Sixteen;
use super::simd::clamp_wide;
use crate::colour::polynomial;
use crate::colour::transfer::{pq, srgb};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use std::f64::consts::PI;

/// The fraction bits of a float, the step of its bits from one octave to the next, and the bits of 1.
const FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
const OCTAVE: f64 = (FRACTION + 1) as f64;
const ONE: u32 = 1f32.to_bits();

/// Stands in for zero, which has no logarithm.
const TINY: f32 = 1e-30;

/// The coefficient of the highest power comes first.
#[inline(always)]
fn horner<S: Simd>(simd: S, coefficients: &[f32], x: f32x16<S>) -> f32x16<S> {
    let mut sum = f32x16::splat(simd, coefficients[0]);
    for at in 1..coefficients.len() {
        sum = sum.mul_add(x, coefficients[at]);
    }
    sum
}

/// The number from 1 to 2 that has the fraction of these bits.
#[inline(always)]
fn mantissa<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    (bits & FRACTION | ONE).bitcast()
}

/// Replaces signals from 0 to 1 by their light, as [`pq::QUICK`] gives it.
#[inline(always)]
pub fn decode_pq<S: Simd>(simd: S, samples: &mut [Sixteen]) {
    let above: [f32; pq::QUICK.0.len()] = std::array::from_fn(|at| pq::QUICK.0[at] as f32);
    let below: [f32; pq::QUICK.1.len()] = std::array::from_fn(|at| pq::QUICK.1[at] as f32);
    for at in 0..samples.len() {
        let signal = f32x16::from_slice(simd, &samples[at]);
        let root = horner(simd, &above, signal) * signal / horner(simd, &below, signal);
        (root * root).store_slice(&mut samples[at]);
    }
}

/// A power below 1, to 0.02%. The bits of a float are nearly its logarithm, and a polynomial mends the rest, both ways.
#[derive(Clone, Debug)]
pub struct Root {
    power: f32,
    /// For a mantissa, what the power times its bits lacks of the bits of the result's logarithm.
    logarithm: [f32; 5],
    /// For a mantissa, the power of two whose exponent is that fraction.
    exponential: [f32; 4],
}

/// The polynomial that follows a function from 1 to 2, and meets it at both ends.
fn fit<const N: usize>(function: impl Fn(f64) -> f64) -> [f32; N] {
    let nodes: [f64; N] = std::array::from_fn(|at| 1.5 + 0.5 * (PI * at as f64 / (N - 1) as f64).cos());
    let coefficients = polynomial::through(&nodes, function);
    std::array::from_fn(|at| coefficients[at] as f32)
}

impl Root {
    pub fn new(power: f64) -> Root {
        let logarithm = fit(|x| power * (x.log2() - (x - 1.0)) * OCTAVE + (1.0 - power) * f64::from(ONE));
        Root { power: power as f32, logarithm, exponential: fit(|x| (x - 1.0).exp2()) }
    }

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, light: f32x16<S>) -> f32x16<S> {
        let bits: u32x16<S> = clamp_wide(simd, light, TINY, f32::MAX).bitcast();
        let rough: f32x16<S> = bits.bitcast::<i32x16<S>>().to_float();
        let logarithm = rough.mul_add(self.power, horner(simd, &self.logarithm, mantissa(bits)));
        let bits: u32x16<S> = logarithm.to_int::<i32x16<S>>().bitcast();
        (bits & !FRACTION).bitcast::<f32x16<S>>() * horner(simd, &self.exponential, mantissa(bits))
    }

    /// Replaces light by its power.
    #[inline(always)]
    pub fn encode<S: Simd>(&self, simd: S, samples: &mut [Sixteen]) {
        let root = self.clone();
        for at in 0..samples.len() {
            root.of(simd, f32x16::from_slice(simd, &samples[at])).store_slice(&mut samples[at]);
        }
    }

    /// Replaces light that is not negative by its signal in sRGB, whose root this is.
    #[inline(always)]
    pub fn encode_srgb<S: Simd>(&self, simd: S, samples: &mut [Sixteen]) {
        let root = self.clone();
        for at in 0..samples.len() {
            let light = f32x16::from_slice(simd, &samples[at]);
            let curve = root.of(simd, light).mul_add(1.0 + srgb::LIFT as f32, -srgb::LIFT as f32);
            let signal = light.simd_gt(srgb::TOE_LIGHT as f32).select(curve, light * srgb::SLOPE as f32);
            signal.store_slice(&mut samples[at]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_is_as_near_as_it_says() {
        for (level, power) in crate::cpu::kernels::levels().into_iter().zip([1.0 / 2.4, 1.0 / 2.2].into_iter().cycle())
        {
            let lights = Vec::from_iter((0..4096).map(|step| (step as f32 / 4095.0).powi(4)));
            let mut signals = lights.clone();
            vectorize!(level, simd => Root::new(power).encode(simd, signals.as_chunks_mut().0));
            for (light, signal) in lights.into_iter().zip(signals) {
                let exact = f64::from(light).powf(power);
                assert!((f64::from(signal) - exact).abs() <= 2e-4 * exact + 1e-10, "{signal} for {exact}");
            }
        }
    }
}
