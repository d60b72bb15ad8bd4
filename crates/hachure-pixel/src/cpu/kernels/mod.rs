//! The vector kernels, and the choice of an instruction set for them.
//!
//! Each variant of a kernel is one loop in a function of its own. What varies inside a loop is a constant parameter,
//! rows are checked before it starts, and its tables are ready-made. Loops count by index, because iterator adapters
//! are only inlined in some builds, and a call that is left in a kernel makes it twenty times slower.

#![allow(clippy::needless_range_loop)]

/// Evaluates an expression for each index, into an array of vectors.
macro_rules! vectors {
    ($simd:ident, $count:expr, |$index:ident| $vector:expr) => {{
        let mut all = [$crate::cpu::kernels::simd::zero($simd); $count];
        for $index in 0..$count {
            all[$index] = $vector;
        }
        all
    }};
}

/// The same for vectors of sixteen floats.
macro_rules! wide {
    ($simd:ident, $count:expr, |$index:ident| $vector:expr) => {{
        let mut all = [fearless_simd::f32x16::splat($simd, 0.0); $count];
        for $index in 0..$count {
            all[$index] = $vector;
        }
        all
    }};
}

/// A closure that is always inlined. Only an argument can have that attribute.
macro_rules! inlined {
    ($($closure:tt)*) => {
        std::convert::identity(#[inline(always)] $($closure)*)
    };
}

/// Evaluates an expression in a function that is compiled for the level's instruction set. Most kernels are 256
/// bits wide, so few have a copy `with Avx512`: the wider ones, and those that gain from not prefetching.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorize {
    (@with $simd:ident => $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
    ($level:ident with Avx512, $simd:ident => $body:expr) => {
        match $level.as_avx512() {
            Some($simd) => vectorize!(@with $simd => $body),
            None => vectorize!($level, $simd => $body),
        }
    };
    ($level:ident, $simd:ident => $body:expr) => {
        if let Some($simd) = $level.as_avx2() {
            vectorize!(@with $simd => $body)
        } else if let Some($simd) = $level.as_sse4_2() {
            vectorize!(@with $simd => $body)
        } else {
            let $simd = $level.as_sse2().expect("x86-64 has SSE2");
            $crate::cpu::kernels::apart(#[inline(always)] || $body)
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorize {
    ($level:ident $(with Avx512)?, $simd:ident => $body:expr) => {
        $crate::cpu::kernels::apart(#[inline(always)] || fearless_simd::dispatch!($level, $simd => $body))
    };
}

pub mod bits;
pub mod chroma;
pub mod colour;
#[cfg(target_arch = "x86_64")]
mod compact;
pub mod double;
pub mod expand;
pub mod filter;
pub mod fixed;
pub mod float;
pub mod geometry;
pub mod half;
pub mod halve;
pub mod lookup;
pub mod pointwise;
pub mod quick;
pub mod rescale;
mod simd;
pub mod weigh;
#[cfg(target_arch = "x86_64")]
mod wide;
pub mod window;

use crate::Plane;
use fearless_simd::Level;
use simd::Vector;
pub use simd::{NO_BYTE, Table};
use std::fmt::Debug;

/// Kernels work on blocks of this many samples, and so may read and compute past the end of a row.
pub const BLOCK: usize = 64;

/// Makes a row from other rows.
pub trait Kernel: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    fn run(&self, level: Level, job: Job<'_>);
}

/// Some blocks of one row, for a kernel to compute.
pub struct Job<'a> {
    /// The rows of the inputs, from their first block. An input with a vertical filter gives one for each tap.
    pub rows: &'a [&'a [u8]],
    /// The planes of the input, for a kernel that finds its own way in them.
    pub frame: &'a [Plane<&'a [u8]>],
    /// The number of the row.
    pub y: usize,
    /// The phase of the vertical filter, if there is one.
    pub phase: usize,
    /// The number of the first block.
    pub block: usize,
    /// Whole blocks from that one on.
    pub out: &'a mut [u8],
}

impl<'a> Job<'a> {
    /// The output in pieces of `N` vectors, each of which holds that many samples.
    #[inline(always)]
    fn pieces<const N: usize>(self, samples: usize) -> (&'a mut [[Vector; N]], Span) {
        let pieces = self.out.as_chunks_mut().0.as_chunks_mut().0;
        let span = Span { first: self.block * (BLOCK / samples), count: pieces.len() };
        (pieces, span)
    }
}

/// Which pieces of a row are being made.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    count: usize,
}

impl Span {
    /// The same, with each piece cut into parts.
    #[inline(always)]
    fn divided(self, parts: usize) -> Span {
        Span { first: self.first * parts, count: self.count * parts }
    }

    /// The `N` bytes of a row that each of the pieces reads. Those of piece `i` start at `offset + i * stride`.
    #[inline(always)]
    fn read<const N: usize>(self, row: &[u8], offset: usize, stride: usize) -> Strided<'_, N> {
        let len = (self.count.max(1) - 1) * stride + N;
        Strided { bytes: &row[offset + self.first * stride..][..len], stride, count: self.count }
    }
}

/// Evenly spaced parts of a row. In a loop over their number, the compiler drops the check of the index.
#[derive(Clone, Copy)]
struct Strided<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    count: usize,
}

impl<'a, const N: usize> Strided<'a, N> {
    #[inline(always)]
    #[allow(unsafe_code)]
    fn at(&self, index: usize) -> &'a [u8; N] {
        assert!(index < self.count);
        // SAFETY: `Span::read` has checked that the bytes reach to the end of the last part.
        unsafe { &*self.bytes.as_ptr().add(index * self.stride).cast() }
    }
}

#[inline(never)]
fn apart(run: impl FnOnce()) {
    run();
}

/// The instruction sets that this processor has kernels for, the best first.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = {
        use fearless_simd::Simd;
        [
            best.as_avx512().map(Simd::level),
            best.as_avx2().map(Simd::level),
            best.as_sse4_2().map(Simd::level),
            best.as_sse2().map(Simd::level),
        ]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}
