//! A [`Curve`](super::lookup::Curve) that fits in the registers of AVX-512, where a lookup is a permutation.
//!
//! It has 32 pieces, which cover the greatest arguments. A piece that is not as near to the function as the full table
//! is gives NaN, and so does the first, which stands for all smaller arguments. Those lanes go to the full table.

use super::lookup::{CHUNK, Sixteen, flushed};
use crate::colour::polynomial::{self, horner};
use fearless_simd::Avx512;
use std::arch::x86_64::*;

const PIECES: usize = 32;
/// The coefficients of a piece.
const TERMS: usize = 7;
/// The relative error that a piece may have.
const TOLERANCE: f64 = 1e-6;
/// The fraction bits of a float.
const FRACTION: u32 = f32::MANTISSA_DIGITS - 1;

#[derive(Debug)]
pub struct Compact {
    /// For each power from zero up, its coefficient in each piece. A piece is at its number modulo 32.
    coefficients: [[f32; PIECES]; TERMS],
    /// The low bits of a float that lie within one piece. The others are its number.
    piece_bits: u32,
    /// Where the first piece starts.
    start: f32,
    /// Up to `min`, the value is `at_zero`.
    min: f32,
    max: f32,
    at_zero: f32,
}

/// The polynomial that equals a function at Chebyshev's points from -0.5 to `end`, if it is near to it between them.
fn fit(end: f64, function: impl Fn(f64) -> f64) -> Option<Vec<f64>> {
    let spread = |share: f64| share * (end + 0.5) - 0.5;
    let points: [f64; TERMS] = std::array::from_fn(|at| {
        spread(((at as f64 + 0.5) * std::f64::consts::FRAC_PI_2 / TERMS as f64).cos().powi(2))
    });
    let terms = polynomial::through(&points, &function);
    let is_near = |way: f64| (horner(&terms, way) - function(way)).abs() <= TOLERANCE * function(way).abs();
    (0..=32).all(|step| is_near(spread(f64::from(step) / 32.0))).then_some(terms)
}

impl Compact {
    /// Of one, two or four pieces to an octave, takes what misses the fewest arguments, where dark ones are common.
    pub fn new(min: f32, max: f32, function: &impl Fn(f64) -> f64) -> Compact {
        let misses = |compact: &Compact| {
            let arguments = (1..=256).map(|step| max * (step as f32 / 256.0).powi(3));
            arguments
                .filter(|argument| compact.coefficients[0][compact.place(argument.max(compact.start))].is_nan())
                .count()
        };
        let choices = (FRACTION - 2..=FRACTION).map(|piece_bits| Compact::with(piece_bits, min, max, function));
        choices.min_by_key(misses).expect("three choices")
    }

    fn with(piece_bits: u32, min: f32, max: f32, function: &impl Fn(f64) -> f64) -> Compact {
        let start = |piece: u32| f64::from(f32::from_bits(piece << piece_bits));
        let last = max.to_bits() >> piece_bits;
        let (first, mut coefficients) = (last + 1 - PIECES as u32, [[f32::NAN; PIECES]; TERMS]);
        for piece in first + 1..=last {
            let width = start(piece + 1) - start(piece);
            // The function may have a corner at the greatest argument.
            let end = ((f64::from(max) - start(piece)) / width).clamp(0.125, 1.0) - 0.5;
            let terms = fit(end, |way| function(start(piece) + (way + 0.5) * width));
            for (power, &term) in terms.iter().flatten().rev().enumerate() {
                coefficients[power][piece as usize % PIECES] = flushed(term);
            }
        }
        Compact { coefficients, piece_bits, start: start(first) as f32, min, max, at_zero: function(0.0) as f32 }
    }

    fn place(&self, argument: f32) -> usize {
        (argument.to_bits() >> self.piece_bits) as usize % PIECES
    }

    /// Replaces the samples of a chunk by its values. `look_up` does the same, for those that it misses.
    pub fn apply(&self, avx512: Avx512, samples: &mut [Sixteen], look_up: &mut dyn FnMut(&mut [Sixteen])) {
        let mut missed = [0; CHUNK];
        if replace(avx512, self, samples, &mut missed) == 0 {
            return;
        }
        let mut packed = [[0.0; 16]; CHUNK];
        let count = pack(avx512, samples, &missed, packed.as_flattened_mut());
        look_up(&mut packed[..count.div_ceil(16)]);
        unpack(avx512, samples, &missed, packed.as_flattened());
    }
}

fearless_simd::kernel!(
    /// Replaces all samples that it can. It marks the lanes of the others, and gives the union of those marks.
    fn replace(_avx512: Avx512, curve: &Compact, samples: &mut [Sixteen], missed: &mut [u16; CHUNK]) -> u16 {
        let tables: [[__m512; 2]; TERMS] = bytemuck::cast(curve.coefficients);
        let (min, start, max) = (_mm512_set1_ps(curve.min), _mm512_set1_ps(curve.start), _mm512_set1_ps(curve.max));
        let (right, left) =
            (_mm512_set1_epi32(curve.piece_bits as i32), _mm512_set1_epi32((FRACTION - curve.piece_bits) as i32 & 31));
        let (fraction, one) = (_mm512_set1_epi32((1 << FRACTION) - 1), _mm512_castps_si512(_mm512_set1_ps(1.0)));
        let (at_zero, mut all_missed) = (_mm512_set1_ps(curve.at_zero), 0);
        for at in 0..samples.len() {
            let given: __m512 = bytemuck::cast(samples[at]);
            let bits = _mm512_castps_si512(_mm512_min_ps(_mm512_max_ps(given, start), max));
            let place = _mm512_srlv_epi32(bits, right);
            let from_one = _mm512_or_si512(_mm512_and_si512(_mm512_sllv_epi32(bits, left), fraction), one);
            let way = _mm512_sub_ps(_mm512_castsi512_ps(from_one), _mm512_set1_ps(1.5));
            let term = |power: usize| _mm512_permutex2var_ps(tables[power][0], place, tables[power][1]);
            let (constant, is_above) = (term(0), _mm512_cmp_ps_mask::<_CMP_GT_OQ>(given, min));
            let is_missed = _mm512_mask_cmp_ps_mask::<_CMP_UNORD_Q>(is_above, constant, constant);
            // Pairs of terms make the chain of products half as long.
            let (square, pair) = (_mm512_mul_ps(way, way), |power| _mm512_fmadd_ps(term(power + 1), way, term(power)));
            let rise = _mm512_fmadd_ps(_mm512_fmadd_ps(pair(5), square, pair(3)), square, pair(1));
            let base = _mm512_mask_mov_ps(_mm512_mask_mov_ps(at_zero, is_above, constant), is_missed, given);
            samples[at] = bytemuck::cast(_mm512_mask3_fmadd_ps(rise, way, base, is_above & !is_missed));
            (missed[at], all_missed) = (is_missed, all_missed | is_missed);
        }
        all_missed
    }
);

fearless_simd::kernel!(
    /// Puts the marked samples side by side, and counts them.
    fn pack(_avx512: Avx512, samples: &[Sixteen], marks: &[u16; CHUNK], packed: &mut [f32]) -> usize {
        let mut count = 0;
        for at in 0..samples.len() {
            let marked: Sixteen = bytemuck::cast(_mm512_maskz_compress_ps(marks[at], bytemuck::cast(samples[at])));
            packed[count..][..16].copy_from_slice(&marked);
            count += marks[at].count_ones() as usize;
        }
        count
    }
);

fearless_simd::kernel!(
    fn unpack(_avx512: Avx512, samples: &mut [Sixteen], marks: &[u16; CHUNK], packed: &[f32]) {
        let mut count = 0;
        for at in 0..samples.len() {
            let values = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&packed[count..][..16]));
            samples[at] = bytemuck::cast(_mm512_mask_expand_ps(bytemuck::cast(samples[at]), marks[at], values));
            count += marks[at].count_ones() as usize;
        }
    }
);
