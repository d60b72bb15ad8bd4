//! Kernels that do several steps between interleaved bytes and planes at once. [`super::fuse`] finds their shapes.

use super::bits::NO_BYTE;
use super::fixed::{BYTE_SHIFT, Sample};
use super::kernel::{Job, Run};
use super::simd::{
    add_pairs, load, load_halves, load_u8_as_i16, multiply_fraction, pack_i32_to_u8, pack_pixels, shuffle, store,
    weigh_pairs,
};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32, u16x16};

/// The fraction bits of the sums of [`Expand`].
pub const EXPAND_SHIFT: i32 = 5;

/// Computes three channels that share their first term, as R, G and B share luma, and interleaves them with a constant.
#[derive(Clone, Debug)]
pub struct Expand {
    pub first: Sample,
    pub others: Sample,
    /// If the others are each blended from two rows, the weight of the second for each phase.
    pub blends: Vec<i16>,
    pub shared_weight: i16,
    /// For each channel, the weights of the other two terms, and the offset.
    pub channels: [[i16; 3]; 3],
    pub constant: u8,
    pub is_constant_first: bool,
}

/// Thirty-two samples.
#[inline(always)]
fn load_samples<S: Simd>(simd: S, sample: Sample, row: &[u8], index: usize) -> [i16x16<S>; 2] {
    if sample == Sample::Byte {
        let (bytes, shift) = (&row.as_chunks::<32>().0[index], BYTE_SHIFT as u32);
        [load_u8_as_i16(simd, bytes, 0) << shift, load_u8_as_i16(simd, bytes, 16) << shift]
    } else {
        let bytes = &row.as_chunks::<64>().0[index];
        [load(simd, bytes, 0), load(simd, bytes, 32)]
    }
}

impl Expand {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, mut job: Job<'_>, others: Sample, blend: Option<i16>) {
        let (first, taps) = (job.rows[0], 1 + usize::from(blend.is_some()));
        let rows = [[job.rows[1], job.rows[taps]], [job.rows[1 + taps], job.rows[2 * taps]]];
        let Expand { first: sample, shared_weight, channels, is_constant_first, .. } = *self;
        let constant = i16x16::splat(simd, self.constant.into());
        for (index, out) in job.pieces::<128>() {
            let shared = load_samples(simd, sample, first, index);
            let mut terms = [shared; 2];
            for (term, [upper, lower]) in terms.iter_mut().zip(rows) {
                *term = load_samples(simd, others, upper, index);
                let Some(weight) = blend else { continue };
                for (value, lower) in term.iter_mut().zip(load_samples(simd, others, lower, index)) {
                    *value += multiply_fraction(simd, *value - lower, i16x16::splat(simd, weight));
                }
            }
            for half in 0..2 {
                let shared = multiply_fraction(simd, shared[half], i16x16::splat(simd, shared_weight));
                let mut sums = [shared; 3];
                for (sum, [second, third, offset]) in sums.iter_mut().zip(channels) {
                    let second = multiply_fraction(simd, terms[0][half], i16x16::splat(simd, second));
                    let third = multiply_fraction(simd, terms[1][half], i16x16::splat(simd, third));
                    *sum = (i16x16::splat(simd, offset) - shared - second - third) >> EXPAND_SHIFT as u32;
                }
                let [a, b, c] = sums;
                let channels = if is_constant_first { [constant, a, b, c] } else { [a, b, c, constant] };
                pack_pixels(simd, channels).store_slice(&mut out[64 * half..][..64]);
            }
        }
    }
}

impl Run for Expand {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        match (self.others, self.blends.get(job.phase)) {
            (Sample::Word, Some(&weight)) => self.run_with(simd, job, Sample::Word, Some(weight)),
            (Sample::Word, None) => self.run_with(simd, job, Sample::Word, None),
            (Sample::Byte, _) => self.run_with(simd, job, Sample::Byte, None),
        }
    }
}

/// The fraction bits of the weights of [`Dot`].
pub const DOT_SHIFT: u32 = 15;

/// A weighted sum of the bytes of a pixel. Its offset includes the half for rounding.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub weights: [i16; 4],
    pub offset: i32,
}

/// Eight pixels of three or four bytes, with four in each half.
#[inline(always)]
fn load_pixels<S: Simd>(simd: S, bytes: &[u8], step: usize, pixel: usize) -> u8x32<S> {
    if step == 4 { load(simd, bytes, 4 * pixel) } else { load_halves(simd, bytes, 3 * pixel, 3 * pixel + 12) }
}

/// The bytes past their last pixel that the kernels on pixels read.
pub const OVERRUN: usize = 4;

/// Computes one byte from each interleaved pixel.
#[derive(Clone, Debug)]
pub struct Weigh {
    pub step: usize,
    pub dot: Dot,
}

impl Weigh {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, mut job: Job<'_>, step: usize) {
        let (row, Dot { weights, offset }) = (job.rows[0], self.dot);
        let even_weights = i16x16::from_fn(simd, |lane| weights[lane % 2 * 2]);
        let odd_weights = i16x16::from_fn(simd, |lane| weights[lane % 2 * 2 + 1]);
        let pick = |first: usize, byte: usize| {
            if byte.is_multiple_of(2) { (byte % 16 / 4 * 3 + byte % 4 + first) as u8 } else { NO_BYTE }
        };
        let picks = (u8x32::from_fn(simd, |byte| pick(0, byte)), u8x32::from_fn(simd, |byte| pick(1, byte)));
        for (index, out) in job.pieces::<32>() {
            let bytes = &row[32 * step * index..][..32 * step + OVERRUN];
            let mut sums = [i32x8::splat(simd, offset); 4];
            for (i, sum) in sums.iter_mut().enumerate() {
                let pixels = load_pixels(simd, bytes, step, 8 * i);
                let (even, odd): (i16x16<S>, i16x16<S>) = if step == 4 {
                    let words: u16x16<S> = pixels.bitcast();
                    ((words & u16x16::splat(simd, 0xff)).bitcast(), (words >> 8).bitcast())
                } else {
                    (shuffle(simd, pixels, picks.0).bitcast(), shuffle(simd, pixels, picks.1).bitcast())
                };
                *sum += even.pairwise_dot_product(even_weights) + odd.pairwise_dot_product(odd_weights);
                *sum >>= DOT_SHIFT;
            }
            store(out, 0, pack_i32_to_u8(simd, sums));
        }
    }
}

impl Run for Weigh {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        if self.step == 4 { self.run_with(simd, job, 4) } else { self.run_with(simd, job, 3) }
    }
}

/// The taps of [`Subsample`] add up to this power of two.
pub const SUBSAMPLE_SHIFT: u32 = 3;

/// Halves two rows of interleaved pixels into one, and computes two bytes from each result, as chroma needs.
#[derive(Clone, Debug)]
pub struct Subsample {
    pub step: usize,
    pub width: usize,
    /// The taps are 1, 2, 1 around an even pixel, or else 2, 2 from there on.
    pub is_cosited: bool,
    /// Their offsets have [`SUBSAMPLE_SHIFT`] more fraction bits than their weights.
    pub dots: [Dot; 2],
}

impl Subsample {
    /// The pixels of a piece, after the one before it.
    const WINDOW: usize = 33;

    /// The window of a piece at the edge, with the outermost pixels repeated.
    #[inline(never)]
    fn padded_window(&self, row: &[u8], index: usize) -> [u8; 4 * Subsample::WINDOW + OVERRUN] {
        let (step, mut window) = (self.step, [0; 4 * Subsample::WINDOW + OVERRUN]);
        let pixels = |first: usize, count: usize| &row[first.min(self.width - 1) * step..][..count * step];
        let count = self.width.saturating_sub(32 * index).min(32);
        window[..step].copy_from_slice(pixels((32 * index).saturating_sub(1), 1));
        window[step..][..count * step].copy_from_slice(pixels(32 * index, count));
        if count < 32 {
            window[(1 + count) * step..][..step].copy_from_slice(pixels(self.width - 1, 1));
        }
        window
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, mut job: Job<'_>, step: usize) {
        let (rows, [first, second], is_cosited) =
            ([job.rows[0], job.rows[job.rows.len() - 1]], self.dots, self.is_cosited);
        // Each channel of a pixel is put beside that of the next.
        let pairing = u8x32::from_fn(simd, |byte| ((byte % 16 / 8 * 2 + byte % 2) * step + byte % 8 / 2) as u8);
        let taps = u8x32::splat(simd, if is_cosited { 1 } else { 2 });
        let weights = [first, second].map(|dot| i16x16::from_fn(simd, |lane| dot.weights[lane % 4]));
        let offsets = i32x8::from_fn(simd, |lane| if lane % 4 < 2 { first.offset } else { second.offset });
        // The sums come out as two firsts and then two seconds.
        let order = u8x32::from_fn(simd, |byte| (byte % 16 / 4 * 4 + [0, 2, 1, 3][byte % 4]) as u8);
        let len = Subsample::WINDOW * step + OVERRUN;
        for (index, out) in job.pieces::<32>() {
            let padded;
            let windows = if index == 0 || 32 * (index + 1) > self.width {
                padded = [self.padded_window(rows[0], index), self.padded_window(rows[1], index)];
                [&padded[0][..len], &padded[1][..len]]
            } else {
                [&rows[0][(32 * index - 1) * step..][..len], &rows[1][(32 * index - 1) * step..][..len]]
            };
            let mut results = [offsets; 4];
            for (i, result) in results.iter_mut().enumerate() {
                let mut sum = i16x16::splat(simd, 0);
                for window in windows {
                    sum += weigh_pairs(simd, shuffle(simd, load_pixels(simd, window, step, 8 * i + 1), pairing), taps);
                }
                if is_cosited {
                    for window in windows {
                        sum += weigh_pairs(simd, shuffle(simd, load_pixels(simd, window, step, 8 * i), pairing), taps);
                    }
                }
                *result += add_pairs(simd, sum.pairwise_dot_product(weights[0]), sum.pairwise_dot_product(weights[1]));
                *result >>= DOT_SHIFT + SUBSAMPLE_SHIFT;
            }
            store(out, 0, shuffle(simd, pack_i32_to_u8(simd, results), order));
        }
    }
}

impl Run for Subsample {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        if self.step == 4 { self.run_with(simd, job, 4) } else { self.run_with(simd, job, 3) }
    }
}
