//! Subsampled chroma, straight from red, green and blue in floats.

use super::colour::Row;
use super::simd::clamp_wide;
use super::{BLOCK, Job, Kernel};
use crate::Type;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, u8x64, u32x16};

/// A float to which a code is added to leave it, rounded, in the low bits.
const ROUNDING_UNIT: f32 = (1 << 23) as f32;

/// Makes a pair of codes for each two pixels. It reads one row of each channel, or two whose mean it takes.
#[derive(Clone, Copy, Debug)]
pub struct Chroma {
    /// What the channels are clamped to. Without that, they are finite.
    pub limits: Option<(f32, f32)>,
    /// Whether a sample lies on the first of its pixels, rather than between them.
    pub is_cosited: bool,
    pub rows: [Row; 2],
    /// `U8` or `U16`.
    pub code: Type,
}

impl Chroma {
    /// The bytes that it reads of a channel, for a row of that many samples.
    pub fn reach(length: u32) -> usize {
        8 * (length as usize).next_multiple_of(BLOCK)
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, limits: Option<(f32, f32)>) {
        let (Chroma { is_cosited, mut rows, code, .. }, taps) = (*self, job.rows.len() / 3);
        // The rows of pixels are added, and their columns too, with weights of 1, 2, 1 or twice 2.
        rows.iter_mut().for_each(|row| row.factors = row.factors.map(|factor| factor / 8.0));
        let out = job.out.as_chunks_mut::<64>().0;
        let (first, count) = (job.block * BLOCK / 8, out.len() * 4 / code.bytes());
        let inputs: [&[[u8; 64]]; 6] =
            std::array::from_fn(|at| &job.rows[at / 2 * taps + at % 2 * (taps - 1)].as_chunks().0[..first + count]);
        let column = inlined!(|channel: usize, at: usize| {
            let [upper, lower] = wide!(simd, 2, |tap| {
                let values = f32x16::from_bytes(u8x64::from_slice(simd, &inputs[2 * channel + tap][at]));
                if let Some((min, max)) = limits { clamp_wide(simd, values, min, max) } else { values }
            });
            upper + lower
        });
        // The last lane of each is the pixel before the next that is read.
        let mut before = wide!(simd, 3, |channel| match first {
            0 => f32x16::splat(simd, column(channel, 0)[0]),
            _ => column(channel, first - 1),
        });
        let mut codes = inlined!(|at: usize| -> [u32x16<S>; 2] {
            let colour = wide!(simd, 3, |channel| {
                let (even, odd) = column(channel, at).deinterleave(column(channel, at + 1));
                let left = if is_cosited { before[channel].slide::<15>(odd) } else { odd };
                before[channel] = odd;
                even.mul_add(2.0, left + odd)
            });
            let [blue, red] = wide!(simd, 2, |index| rows[index].apply(simd, colour) + ROUNDING_UNIT);
            [blue.bitcast(), red.bitcast()]
        });
        for piece in 0..out.len() {
            if code == Type::U8 {
                let ([a, b], [c, d]) = (codes(first + 4 * piece), codes(first + 4 * piece + 2));
                (a | b << 8).narrow(c | d << 8).to_bytes().store_slice(&mut out[piece]);
            } else {
                let [blue, red] = codes(first + 2 * piece);
                (blue & 0xffff | red << 16).to_bytes().store_slice(&mut out[piece]);
            }
        }
    }
}

impl Kernel for Chroma {
    fn name(&self) -> &'static str {
        "chroma from floats"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match self.limits {
            None => vectorize!(level with Avx512, simd => self.run_with(simd, job, None)),
            Some(limits) => vectorize!(level with Avx512, simd => self.run_with(simd, job, Some(limits))),
        }
    }
}
