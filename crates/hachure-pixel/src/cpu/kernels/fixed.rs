//! Arithmetic on 16-bit fixed-point numbers.
//!
//! A weight is kept as its negative times 2^15, because -1 fits in that form and 1 does not.

use super::simd::{
    AHEAD, cross_quarters, load, load_u8_as_i16, mean, multiply_fraction, pack_u8, prefetch, store, store_next,
};
use super::window::Doubling;
use super::{BLOCK, Job, Kernel};
use crate::filter::{Taps, WHOLE_SHIFT, nearest, quantize};
use fearless_simd::prelude::*;
use fearless_simd::{Level, i16x16, u8x32};

/// The fraction bits that a byte gets when it is loaded.
pub const BYTE_SHIFT: i32 = 7;

/// How the samples of a row are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    Byte,
    Word,
    /// Some bits of a word, to which a shift right, a shift left and a mask give their fraction bits.
    Field {
        right: u32,
        left: u32,
        mask: u16,
    },
}

impl Sample {
    /// The samples of a block.
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, bytes: &[u8]) -> [i16x16<S>; 4] {
        if let Sample::Byte = self {
            return vectors!(simd, 4, |index| load_u8_as_i16(simd, bytes, 16 * index) << BYTE_SHIFT as u32);
        }
        vectors!(simd, 4, |index| {
            let words: i16x16<S> = load(simd, bytes, 32 * index);
            match self {
                Sample::Field { right, left, mask } => (words >> right << left) & i16x16::splat(simd, mask as i16),
                _ => words,
            }
        })
    }
}

/// The stored form of a weight between -1 and 1.
pub fn weight(weight: f64) -> i16 {
    nearest(-weight * 32768.0).min(32767) as i16
}

/// The stored form of one phase of a filter, times a factor.
pub fn weights(taps: &Taps, phase: usize, factor: f64) -> impl Iterator<Item = i16> {
    let scale = factor / f64::from(1 << WHOLE_SHIFT);
    quantize(taps.whole_phase(phase).iter().map(move |&whole| f64::from(whole) * scale), 32768.0).map(weight)
}

/// What a kernel adds for a sample and a stored weight.
pub fn product(sample: i32, weight: i16) -> i32 {
    -((sample * i32::from(weight) + (1 << 14)) >> 15)
}

/// Rounds off some fraction bits. Ties are common, so they go to the even side lest they add up to a bias.
#[inline(always)]
pub(super) fn round<S: Simd>(simd: S, value: i16x16<S>, shift: u32) -> i16x16<S> {
    let (one, almost_half) = (i16x16::splat(simd, 1), i16x16::splat(simd, (1 << (shift - 1)) - 1));
    (value + almost_half + (value >> shift & one)) >> shift
}

/// Rounding to an integer.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    pub shift: u32,
    pub min: i16,
    pub max: i16,
    pub is_byte: bool,
}

impl Rounding {
    /// Whether narrowing does all its limiting.
    pub fn is_to_whole_byte(&self) -> bool {
        (self.min, self.max, self.is_byte) == (0, 255, true)
    }
}

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Debug)]
pub struct Sum {
    pub sample: Sample,
    /// The interleaved channels of a row, which are all treated alike.
    pub channels: usize,
    /// A weight for each row, for each phase.
    pub weights: Vec<i16>,
    pub offset: i16,
    pub rounding: Option<Rounding>,
}

impl Sum {
    /// `count` is the number of rows, given as a constant where that is a usual one.
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, sample: Sample, count: usize) {
        let (&Sum { offset, rounding, .. }, mut out) = (self, job.out.as_chunks_mut().0);
        let (rows, weights) = (&job.rows[..count], &self.weights[job.phase * count..][..count]);
        let is_byte = matches!(rounding, Some(Rounding { is_byte: true, .. }));
        let limits = rounding.filter(|rounding| !rounding.is_to_whole_byte());
        let (first, len) = (job.block * self.channels, if matches!(sample, Sample::Byte) { BLOCK } else { 2 * BLOCK });
        for block in first..first + out.len() / if is_byte { 2 } else { 4 } {
            let mut sums = [i16x16::splat(simd, offset); 4];
            for tap in 0..count {
                let bytes = &rows[tap][block * len..(block + 1) * len];
                if !matches!(sample, Sample::Word) {
                    prefetch(bytes, AHEAD);
                }
                let (samples, weight) = (sample.load(simd, bytes), i16x16::splat(simd, weights[tap]));
                sums = vectors!(simd, 4, |index| sums[index] - multiply_fraction(simd, samples[index], weight));
            }
            if let Some(Rounding { shift, .. }) = rounding {
                sums = vectors!(simd, 4, |index| round(simd, sums[index], shift));
            }
            if let Some(Rounding { min, max, .. }) = limits {
                let (min, max) = (i16x16::splat(simd, min), i16x16::splat(simd, max));
                sums = vectors!(simd, 4, |index| sums[index].max(min).min(max));
            }
            if is_byte {
                let (low, high) = (pack_u8(simd, sums[0], sums[1]), pack_u8(simd, sums[2], sums[3]));
                store_next(&mut out, [cross_quarters(simd, low), cross_quarters(simd, high)]);
            } else {
                store_next(&mut out, sums);
            }
        }
    }
}

impl Kernel for Sum {
    fn name(&self) -> &'static str {
        "fixed-point sum"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match (self.sample, job.rows.len()) {
            (Sample::Byte, 1) => vectorize!(level, simd => self.run_with(simd, job, Sample::Byte, 1)),
            (Sample::Byte, count) => vectorize!(level, simd => self.run_with(simd, job, Sample::Byte, count)),
            (Sample::Word, 4) => vectorize!(level, simd => self.run_with(simd, job, Sample::Word, 4)),
            (Sample::Word, 6) => vectorize!(level, simd => self.run_with(simd, job, Sample::Word, 6)),
            (Sample::Word, count) => vectorize!(level, simd => self.run_with(simd, job, Sample::Word, count)),
            (Sample::Field { right, left, mask }, count) => {
                vectorize!(level, simd => self.run_with(simd, job, Sample::Field { right, left, mask }, count));
            }
        }
    }
}

/// The mean of two rows of bytes, with ties rounded to even. It does not mind what the bytes are.
#[derive(Debug)]
pub struct Mean {
    /// The bytes of a sample.
    pub pitch: usize,
}

impl Mean {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>) {
        let (rows, before) = (job.rows, job.block * BLOCK * self.pitch);
        let (out, span) = Job { block: 0, ..job }.pieces::<2>(BLOCK);
        let (upper, lower) = (span.read::<64>(rows[0], before, 64), span.read::<64>(rows[1], before, 64));
        for piece in 0..span.count {
            let means: [u8x32<S>; 2] = vectors!(simd, 2, |index| {
                let (a, b) = (load(simd, upper.at(piece), 32 * index), load(simd, lower.at(piece), 32 * index));
                // A tie has gone up, and comes down again if that has made it odd.
                mean(simd, a, b) & !((a ^ b) & u8x32::splat(simd, 1))
            });
            store(&mut out[piece], means);
        }
    }
}

impl Kernel for Mean {
    fn name(&self) -> &'static str {
        "mean of bytes"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        vectorize!(level, simd => self.run_with(simd, job));
    }
}

/// A horizontal filter that doubles a row.
#[derive(Debug)]
pub struct Double(pub Doubling<i16>);

impl Double {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, taps: usize) {
        let (row, Doubling { starts, weights }) = (job.rows[0], &self.0);
        let (weights, (out, span)) = (&weights[..taps], job.pieces::<4>(BLOCK));
        for piece in 0..span.count {
            let mut sums = [[i16x16::splat(simd, 0); 2]; 2];
            for phase in 0..2 {
                let bytes = &row[BLOCK * (span.first + piece) + 2 * starts[phase]..][..BLOCK + 2 * (taps - 1)];
                for tap in 0..taps {
                    let weight = i16x16::splat(simd, weights[tap][phase]);
                    for index in 0..2 {
                        sums[phase][index] -= multiply_fraction(simd, load(simd, bytes, 32 * index + 2 * tap), weight);
                    }
                }
            }
            let (first, second) = (sums[0][0].interleave(sums[1][0]), sums[0][1].interleave(sums[1][1]));
            store(&mut out[piece], [first.0, first.1, second.0, second.1]);
        }
    }
}

impl Kernel for Double {
    fn name(&self) -> &'static str {
        "fixed-point doubling"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match self.0.weights.len() {
            2 => vectorize!(level, simd => self.run_with(simd, job, 2)),
            taps => vectorize!(level, simd => self.run_with(simd, job, taps)),
        }
    }
}
