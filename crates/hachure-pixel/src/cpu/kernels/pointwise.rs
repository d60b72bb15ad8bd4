//! The operations on floats that are not sums.

use super::float::Sample;
use super::simd::store_next;
use super::{Job, Kernel};
use crate::op::{Arithmetic, LEAST_DIVISOR};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8};

/// The samples of a row, times a factor, plus an offset.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub sample: Sample,
    pub factor: f32,
    pub offset: f32,
}

impl Operand {
    /// The values of half a block.
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, row: &[u8], half: usize) -> [f32x8<S>; 4] {
        let samples = self.sample.load(simd, row, half);
        // Adding a positive zero would lose the sign of a negative one.
        let offset = if self.offset == 0.0 { -0.0 } else { self.offset };
        vectors!(simd, 4, |index| samples[index].mul_add(self.factor, offset))
    }
}

/// Fills the output with what `compute` gives for each half of a block.
#[inline(always)]
fn fill<S: Simd>(job: Job<'_>, compute: impl Fn(usize) -> [f32x8<S>; 4]) {
    let mut out = job.out.as_chunks_mut().0;
    for half in 2 * job.block..2 * job.block + out.len() / 4 {
        store_next(&mut out, compute(half));
    }
}

/// A product or a quotient of two rows.
#[derive(Debug)]
pub struct Combine(pub Arithmetic, pub [Operand; 2]);

impl Combine {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, arithmetic: Arithmetic) {
        let ([first, second], rows, zero) = (self.1, job.rows, f32x8::splat(simd, 0.0));
        let compute = inlined!(|half: usize| {
            let (values, by) = (first.load(simd, rows[0], half), second.load(simd, rows[1], half));
            vectors!(simd, 4, |at| match arithmetic {
                Arithmetic::Multiply => by[at].simd_eq(0.0).select(zero, values[at] * by[at]),
                Arithmetic::Divide => by[at].abs().simd_gt(LEAST_DIVISOR as f32).select(values[at] / by[at], zero),
            })
        });
        fill(job, compute);
    }
}

impl Kernel for Combine {
    fn name(&self) -> &'static str {
        if self.0 == Arithmetic::Multiply { "float product" } else { "float quotient" }
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match self.0 {
            Arithmetic::Multiply => vectorize!(level, simd => self.run_with(simd, job, Arithmetic::Multiply)),
            Arithmetic::Divide => vectorize!(level, simd => self.run_with(simd, job, Arithmetic::Divide)),
        }
    }
}

/// Puts a number in the place of NaN.
#[derive(Debug)]
pub struct ReplaceNan(pub Operand, pub f32);

impl ReplaceNan {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>) {
        let (operand, row, number) = (self.0, job.rows[0], f32x8::splat(simd, self.1));
        let compute = inlined!(|half: usize| {
            let values = operand.load(simd, row, half);
            vectors!(simd, 4, |at| values[at].simd_eq(values[at]).select(values[at], number))
        });
        fill(job, compute);
    }
}

impl Kernel for ReplaceNan {
    fn name(&self) -> &'static str {
        "replace NaN"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        vectorize!(level, simd => self.run_with(simd, job));
    }
}
