//! A horizontal filter that doubles a row, in fixed point or in floats.

use super::simd::{Lanes, load, multiply_fraction, store_next, zero};
use super::window::Windows;
use super::{BLOCK, Job, Kernel};
use crate::filter::Taps;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, i16x16};
use std::fmt::Debug;

/// A weight in its stored form. Samples have the same type.
pub trait Weight: Copy + Debug + Send + Sync {
    const KERNEL: &'static str;

    type Samples<S: Simd>: Lanes<S>;

    fn add_product<S: Simd>(self, simd: S, samples: Self::Samples<S>, sums: Self::Samples<S>) -> Self::Samples<S>;

    fn interleave<S: Simd>(even: Self::Samples<S>, odd: Self::Samples<S>) -> (Self::Samples<S>, Self::Samples<S>);
}

/// As [`super::fixed::weight`] makes it.
impl Weight for i16 {
    const KERNEL: &'static str = "fixed-point doubling";

    type Samples<S: Simd> = i16x16<S>;

    #[inline(always)]
    fn add_product<S: Simd>(self, simd: S, samples: i16x16<S>, sums: i16x16<S>) -> i16x16<S> {
        sums - multiply_fraction(simd, samples, i16x16::splat(simd, self))
    }

    #[inline(always)]
    fn interleave<S: Simd>(even: i16x16<S>, odd: i16x16<S>) -> (i16x16<S>, i16x16<S>) {
        even.interleave(odd)
    }
}

impl Weight for f32 {
    const KERNEL: &'static str = "float doubling";

    type Samples<S: Simd> = f32x8<S>;

    #[inline(always)]
    fn add_product<S: Simd>(self, simd: S, samples: f32x8<S>, sums: f32x8<S>) -> f32x8<S> {
        samples.mul_add(f32x8::splat(simd, self), sums)
    }

    #[inline(always)]
    fn interleave<S: Simd>(even: f32x8<S>, odd: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
        even.interleave(odd)
    }
}

#[derive(Debug)]
pub struct Double<W> {
    /// The first tap of the first even output and of the first odd one, counted from the start of the left margin.
    starts: [usize; 2],
    /// Both weights of each tap.
    weights: Vec<[W; 2]>,
}

impl<W: Weight> Double<W> {
    /// The kernel, if the filter doubles. `stored` gives a phase's weights.
    pub fn new(taps: &Taps, windows: &Windows, stored: impl Fn(usize) -> Vec<W>) -> Option<Self> {
        (taps.filter.period() == (2, 1) && taps.firsts.len() == 2).then(|| {
            let [even, odd] = [0, 1].map(stored);
            let weights = even.into_iter().zip(odd).map(Into::into).collect();
            Double { starts: [0, 1].map(|output| windows.outputs[output].1), weights }
        })
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, taps: usize) {
        let (row, starts, weights) = (job.rows[0], self.starts, &self.weights[..taps]);
        // A block comes of half as many samples, which fill a vector for each byte of one.
        let (size, bytes) = (size_of::<W>(), size_of::<W>() * BLOCK / 2);
        let all = job.out.as_chunks_mut().0;
        for piece in 0..all.len() / (2 * size) {
            let (block, mut out) = (job.block + piece, &mut all[2 * size * piece..][..2 * size]);
            let mut sums = [[zero::<S, W::Samples<S>>(simd); size_of::<f32>()]; 2];
            for phase in 0..2 {
                let window = &row[bytes * block + size * starts[phase]..][..bytes + size * (taps - 1)];
                for tap in 0..taps {
                    for index in 0..size {
                        let samples = load(simd, window, 32 * index + size * tap);
                        sums[phase][index] = weights[tap][phase].add_product(simd, samples, sums[phase][index]);
                    }
                }
            }
            for index in 0..size {
                let (low, high) = W::interleave(sums[0][index], sums[1][index]);
                store_next(&mut out, [low, high]);
            }
        }
    }
}

impl<W: Weight> Kernel for Double<W> {
    fn name(&self) -> &'static str {
        W::KERNEL
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match self.weights.len() {
            2 => vectorize!(level, simd => self.run_with(simd, job, 2)),
            taps => vectorize!(level, simd => self.run_with(simd, job, taps)),
        }
    }
}
