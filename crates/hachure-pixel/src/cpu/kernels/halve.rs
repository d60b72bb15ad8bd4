//! A horizontal filter that halves a row of floats.

use super::simd::{add_neighbours, cross_quarters, load, store};
use super::window::Windows;
use super::{BLOCK, Job, Kernel};
use crate::filter::Taps;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8};

/// The most taps that it has.
const TAPS: usize = 4;

/// Neighbouring lanes hold a pair of taps of one output.
#[derive(Debug)]
pub struct Halve {
    /// The first tap of the first output, counted from the start of the left margin.
    start: usize,
    weights: [[f32; 8]; TAPS / 2],
}

impl Halve {
    /// The kernel, if the filter halves and is short. The samples must be finite.
    pub fn new(taps: &Taps, windows: &Windows) -> Option<Halve> {
        (taps.filter.period() == (1, 2) && taps.firsts.len() == 1 && taps.count <= TAPS).then(|| {
            let weight = |tap: usize| taps.phase(0).get(tap).map_or(0.0, |&weight| weight as f32);
            let weights = std::array::from_fn(|pair| std::array::from_fn(|lane| weight(2 * pair + lane % 2)));
            Halve { start: windows.outputs[0].1, weights }
        })
    }

    /// The bytes that it reads for a row of that many outputs.
    pub fn reach(&self, length: usize) -> usize {
        4 * (self.start + 2 * length.next_multiple_of(BLOCK) + TAPS)
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>) {
        let weights: [f32x8<S>; 2] = vectors!(simd, 2, |pair| f32x8::from_slice(simd, &self.weights[pair]));
        let row = job.rows[0];
        let (out, span) = job.pieces::<1>(8);
        let windows = span.read::<{ 4 * (14 + TAPS) }>(row, 4 * self.start, 64);
        for piece in 0..span.count {
            let [early, late]: [f32x8<S>; 2] = vectors!(simd, 2, |half| {
                let pairs: [f32x8<S>; 2] =
                    vectors!(simd, 2, |pair| load(simd, windows.at(piece), 32 * half + 8 * pair));
                pairs[1].mul_add(weights[1], pairs[0] * weights[0])
            });
            store(&mut out[piece], [cross_quarters(simd, add_neighbours(early, late))]);
        }
    }
}

impl Kernel for Halve {
    fn name(&self) -> &'static str {
        "float halving"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        vectorize!(level, simd => self.run_with(simd, job));
    }
}
