//! The kernels, and the choice of an instruction set for them.

use super::{bits, fixed, float, fused};
use fearless_simd::{Level, Simd};
use std::ops::Range;

/// Kernels work on blocks of this many samples, and so may read and compute past the end of a row.
pub const BLOCK: usize = 64;

/// Some blocks of one row, for a kernel to compute.
pub struct Job<'a> {
    /// The rows of the inputs, from their first block. An input with a vertical filter gives one for each tap.
    pub rows: &'a [&'a [u8]],
    /// The number of the row.
    pub y: usize,
    /// The phase of the vertical filter, if there is one.
    pub phase: usize,
    pub blocks: Range<usize>,
    /// Exactly those blocks.
    pub out: &'a mut [u8],
}

impl Job<'_> {
    /// The output in pieces of `N` bytes, each with its number in the row.
    #[inline(always)]
    pub fn pieces<const N: usize>(&mut self) -> impl Iterator<Item = (usize, &mut [u8; N])> {
        let first = self.blocks.start * (self.out.len() / self.blocks.len() / N);
        (first..).zip(self.out.as_chunks_mut().0)
    }
}

/// A kernel's code. It is inlined into a function that is compiled for the instruction set.
pub trait Run {
    fn run<S: Simd>(&self, simd: S, job: Job<'_>);
}

#[derive(Clone, Debug)]
pub enum Kernel {
    MoveBits(bits::MoveBits),
    SpreadBits(bits::SpreadBits),
    GatherBits(bits::GatherBits),
    FixedSum(fixed::Sum),
    FixedDouble(fixed::Double),
    FixedFilter(fixed::Filter),
    FloatSum(float::Sum),
    FloatDouble(float::Double),
    FloatFilter(float::Filter),
    Thresholds(float::Thresholds),
    Expand(fused::Expand),
    Weigh(fused::Weigh),
    Subsample(fused::Subsample),
    /// Puts its inputs side by side, for the effect to replace.
    Effect,
}

impl Kernel {
    pub fn run(&self, level: Level, job: Job<'_>) {
        match self {
            Kernel::MoveBits(kernel) => dispatch(level, kernel, job),
            Kernel::SpreadBits(kernel) => kernel.run(job),
            Kernel::GatherBits(kernel) => kernel.run(job),
            Kernel::FixedSum(kernel) => dispatch(level, kernel, job),
            Kernel::FixedDouble(kernel) => dispatch(level, kernel, job),
            Kernel::FixedFilter(kernel) => dispatch(level, kernel, job),
            Kernel::FloatSum(kernel) => dispatch(level, kernel, job),
            Kernel::FloatDouble(kernel) => dispatch(level, kernel, job),
            Kernel::FloatFilter(kernel) => dispatch(level, kernel, job),
            Kernel::Thresholds(kernel) => kernel.run(job),
            Kernel::Expand(kernel) => dispatch(level, kernel, job),
            Kernel::Weigh(kernel) => dispatch(level, kernel, job),
            Kernel::Subsample(kernel) => dispatch(level, kernel, job),
            Kernel::Effect => {
                let len = job.out.len() / 4;
                job.out.chunks_exact_mut(len).zip(job.rows).for_each(|(out, row)| out.copy_from_slice(&row[..len]));
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Kernel::MoveBits(_) => "move bits",
            Kernel::SpreadBits(_) => "spread bits",
            Kernel::GatherBits(_) => "gather bits",
            Kernel::FixedSum(_) => "fixed-point sum",
            Kernel::FixedDouble(_) => "fixed-point doubling",
            Kernel::FixedFilter(_) => "fixed-point filter",
            Kernel::FloatSum(_) => "float sum",
            Kernel::FloatDouble(_) => "float doubling",
            Kernel::FloatFilter(_) => "float filter",
            Kernel::Thresholds(_) => "dither pattern",
            Kernel::Expand(_) => "fused matrix and interleave",
            Kernel::Weigh(_) => "fused unpack and matrix",
            Kernel::Subsample(_) => "fused matrix and subsample",
            Kernel::Effect => "effect",
        }
    }
}

#[inline(always)]
fn run_with<S: Simd>(simd: S, kernel: &impl Run, job: Job<'_>) {
    simd.vectorize(
        #[inline(always)]
        || kernel.run(simd, job),
    );
}

/// The kernels are 256 bits wide, so AVX-512 would only add a copy of them.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
fn dispatch(level: Level, kernel: &impl Run, job: Job<'_>) {
    match (level.as_avx2(), level.as_sse4_2()) {
        (Some(avx2), _) => run_with(avx2, kernel, job),
        (_, Some(sse4)) => run_with(sse4, kernel, job),
        _ => run_with(level.as_sse2().expect("x86-64 has SSE2"), kernel, job),
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(never)]
fn dispatch(level: Level, kernel: &impl Run, job: Job<'_>) {
    fearless_simd::dispatch!(level, simd => run_with(simd, kernel, job));
}

/// The instruction sets that this processor has kernels for, the best first.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [best.as_avx2().map(Simd::level), best.as_sse4_2().map(Simd::level), best.as_sse2().map(Simd::level)];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}
