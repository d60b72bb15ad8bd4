//! Arithmetic on 16-bit fixed-point numbers.
//!
//! A weight is kept as its negative times 2^15, because -1 fits in that form and 1 does not.

use super::simd::{
    AHEAD, Vector, cross_quarters, load, load_u8_as_i16, mean, multiply_fraction, pack_u8, prefetch, store, store_next,
};
use super::{BLOCK, Job, Kernel, Span};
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

/// Stores a block of sums, as they are or rounded.
#[inline(always)]
fn finish<S: Simd>(simd: S, out: &mut &mut [Vector], mut sums: [i16x16<S>; 4], rounding: Option<Rounding>) {
    let Some(rounding @ Rounding { shift, min, max, is_byte }) = rounding else { return store_next(out, sums) };
    sums = vectors!(simd, 4, |index| round(simd, sums[index], shift));
    if !rounding.is_to_whole_byte() {
        sums = vectors!(simd, 4, |index| sums[index].max(i16x16::splat(simd, min)).min(i16x16::splat(simd, max)));
    }
    if is_byte {
        let (low, high) = (pack_u8(simd, sums[0], sums[1]), pack_u8(simd, sums[2], sums[3]));
        store_next(out, [cross_quarters(simd, low), cross_quarters(simd, high)]);
    } else {
        store_next(out, sums);
    }
}

impl Sum {
    /// The blocks of a job, counted as if the row had one channel.
    #[inline(always)]
    fn span(&self, job: &Job<'_>) -> Span {
        let is_byte = matches!(self.rounding, Some(Rounding { is_byte: true, .. }));
        Span { first: job.block * self.channels, count: job.out.len() / if is_byte { BLOCK } else { 2 * BLOCK } }
    }

    /// The loop for any rows. `sample` is its own.
    #[inline(always)]
    fn run_any<S: Simd>(&self, simd: S, job: Job<'_>, sample: Sample) {
        let (&Sum { offset, rounding, .. }, span, count) = (self, self.span(&job), job.rows.len());
        let (weights, mut out) = (&self.weights[job.phase * count..][..count], job.out.as_chunks_mut().0);
        let len = if matches!(sample, Sample::Byte) { BLOCK } else { 2 * BLOCK };
        for block in span.first..span.first + span.count {
            let mut sums = [i16x16::splat(simd, offset); 4];
            for tap in 0..count {
                let bytes = &job.rows[tap][block * len..(block + 1) * len];
                if !matches!(sample, Sample::Word) {
                    prefetch(simd, bytes, AHEAD);
                }
                let (samples, weight) = (sample.load(simd, bytes), i16x16::splat(simd, weights[tap]));
                sums = vectors!(simd, 4, |index| sums[index] - multiply_fraction(simd, samples[index], weight));
            }
            finish(simd, &mut out, sums, rounding);
        }
    }

    /// The loop for `N` rows of words, which keeps their weights in registers.
    #[inline(always)]
    fn run_words<S: Simd, const N: usize>(&self, simd: S, job: Job<'_>) {
        let (&Sum { offset, rounding, .. }, span) = (self, self.span(&job));
        let weights = vectors!(simd, N, |tap| i16x16::splat(simd, self.weights[job.phase * N..][..N][tap]));
        let mut rows = [span.read::<{ 2 * BLOCK }>(job.rows[0], 0, 2 * BLOCK); N];
        for tap in 1..N {
            rows[tap] = span.read(job.rows[tap], 0, 2 * BLOCK);
        }
        let mut out = job.out.as_chunks_mut().0;
        for block in 0..span.count {
            let mut sums = [i16x16::splat(simd, offset); 4];
            for tap in 0..N {
                let samples = Sample::Word.load(simd, rows[tap].at(block));
                sums = vectors!(simd, 4, |index| sums[index] - multiply_fraction(simd, samples[index], weights[tap]));
            }
            finish(simd, &mut out, sums, rounding);
        }
    }
}

impl Kernel for Sum {
    fn name(&self) -> &'static str {
        "fixed-point sum"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match (self.sample, job.rows.len()) {
            (Sample::Word, 2) => vectorize!(level, simd => self.run_words::<_, 2>(simd, job)),
            (Sample::Word, 4) => vectorize!(level, simd => self.run_words::<_, 4>(simd, job)),
            (Sample::Word, 6) => vectorize!(level, simd => self.run_words::<_, 6>(simd, job)),
            (Sample::Word, _) => vectorize!(level, simd => self.run_any(simd, job, Sample::Word)),
            (Sample::Byte, _) => vectorize!(level, simd => self.run_any(simd, job, Sample::Byte)),
            (Sample::Field { right, left, mask }, _) => {
                vectorize!(level, simd => self.run_any(simd, job, Sample::Field { right, left, mask }));
            }
        }
    }
}

/// Gives bytes their fraction bits. It only fills rings, and so always starts at the first block.
#[derive(Debug)]
pub struct Widen;

impl Widen {
    #[inline(always)]
    fn run_with<S: Simd>(simd: S, job: Job<'_>) {
        let row = job.rows[0];
        let (out, span) = job.pieces::<4>(BLOCK);
        let bytes = span.read::<BLOCK>(row, 0, BLOCK);
        for block in 0..span.count {
            prefetch(simd, bytes.at(block), AHEAD);
            store(&mut out[block], Sample::Byte.load(simd, bytes.at(block)));
        }
    }
}

impl Kernel for Widen {
    fn name(&self) -> &'static str {
        "widen"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        vectorize!(level, simd => Widen::run_with(simd, job));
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
