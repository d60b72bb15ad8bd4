//! Kernels that do several steps between interleaved bytes and planes at once. [`super::fuse`] finds their shapes.

use super::bits::NO_BYTE;
use super::fixed::Sample;
use super::kernel::{BLOCK, Job, Run};
use super::simd::{
    add_pairs, load, load_halves, multiply_fraction, pack_i32_to_u8, pack_pixels, shuffle, store, store_all,
    store_twelves, weigh_pairs,
};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32, u16x16};

/// The fraction bits of the sums of [`Expand`].
pub const EXPAND_SHIFT: i32 = 5;

/// Computes three channels from three terms, and interleaves them. As for R, G and B from Y, V and U, all share the
/// first term, the first two take the second, and the last two the third.
#[derive(Clone, Debug)]
pub struct Expand {
    pub first: Sample,
    pub others: Sample,
    /// If the others are each blended from two rows, the weight of the second for each phase.
    pub blends: Vec<i16>,
    /// The weight of the first term, two of the second, and two of the third.
    pub weights: [i16; 5],
    pub offsets: [i16; 3],
    /// The fourth byte, if there is one, and whether it comes first.
    pub constant: Option<(u8, bool)>,
}

impl Expand {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, others: Sample, blend: Option<i16>) {
        let (first, taps, end) =
            (job.rows[0], 1 + usize::from(blend.is_some()), BLOCK * job.blocks.end * others.bytes());
        let rows =
            [[&job.rows[1][..end], &job.rows[taps][..end]], [&job.rows[1 + taps][..end], &job.rows[2 * taps][..end]]];
        let Expand { weights, offsets, constant, .. } = *self;
        let (is_first_byte, mut out) = (self.first == Sample::Byte, job.out);
        let fourth = i16x16::splat(simd, constant.map_or(0, |(byte, _)| byte.into()));
        let without_fourth = u8x32::from_fn(simd, |byte| (byte % 16 * 4 / 3 % 16) as u8);
        for index in 2 * job.blocks.start..2 * job.blocks.end {
            let shared: [_; 2] = if is_first_byte {
                Sample::Byte.load(simd, first, index)
            } else {
                Sample::Word.load(simd, first, index)
            };
            let mut terms = [shared; 2];
            for (term, [upper, lower]) in terms.iter_mut().zip(&rows) {
                *term = others.load(simd, upper, index);
                let Some(weight) = blend else { continue };
                for (value, &lower) in term.iter_mut().zip(&others.load::<S, 2>(simd, lower, index)) {
                    *value += multiply_fraction(simd, *value - lower, i16x16::splat(simd, weight));
                }
            }
            let mut channels = [[fourth; 3]; 2];
            for (half, channels) in channels.iter_mut().enumerate() {
                let mut products = [shared[half], terms[0][half], terms[0][half], terms[1][half], terms[1][half]];
                for (product, &weight) in products.iter_mut().zip(&weights) {
                    *product = multiply_fraction(simd, *product, i16x16::splat(simd, weight));
                }
                let own = [products[1], products[2] + products[3], products[4]];
                for ((channel, &own), &offset) in channels.iter_mut().zip(&own).zip(&offsets) {
                    *channel = (i16x16::splat(simd, offset) - own - products[0]) >> EXPAND_SHIFT as u32;
                }
            }
            let [[a, b, c], [d, e, f]] = channels;
            let (low, high) = match constant {
                Some((_, true)) => (pack_pixels(simd, [fourth, a, b, c]), pack_pixels(simd, [fourth, d, e, f])),
                _ => (pack_pixels(simd, [a, b, c, fourth]), pack_pixels(simd, [d, e, f, fourth])),
            };
            let pixels = [low.split().0, low.split().1, high.split().0, high.split().1];
            if constant.is_some() {
                store_all(&mut out, pixels);
                continue;
            }
            let piece;
            (piece, out) = out.split_at_mut(96);
            for (index, &pixels) in pixels.iter().enumerate() {
                store_twelves(&mut piece[24 * index..], shuffle(simd, pixels, without_fourth));
            }
        }
    }
}

impl Run for Expand {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        match (self.others, self.blends.get(job.phase)) {
            (Sample::Byte, _) => self.run_with(simd, job, Sample::Byte, None),
            (_, Some(&weight)) => self.run_with(simd, job, Sample::Word, Some(weight)),
            (_, None) => self.run_with(simd, job, Sample::Word, None),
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
                for window in &windows {
                    sum += weigh_pairs(simd, shuffle(simd, load_pixels(simd, window, step, 8 * i + 1), pairing), taps);
                }
                if is_cosited {
                    for window in &windows {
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
