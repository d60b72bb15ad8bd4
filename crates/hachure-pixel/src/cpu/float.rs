//! Arithmetic on floats, for all that fixed point cannot keep within a code.

use super::kernel::{BLOCK, Job, Run};
use super::simd::{clamp, load, load_halves, load_u8_as_i32, load_u16_as_i32, pack_i32_to_u8, pack_u16, round, store};
use super::window::{Cursor, GROUP, Windows};
use crate::Type;
use crate::op::dither_threshold;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Clone, Debug)]
pub struct Sum {
    /// The type of each row, and the value that is taken from its samples first.
    pub samples: Vec<(Type, f32)>,
    /// A weight for each row, for each phase.
    pub weights: Vec<f32>,
    pub offset: f32,
    /// An integer result must have them.
    pub limits: Option<(f32, f32)>,
    pub result: Type,
}

#[inline(always)]
fn load_block<S: Simd>(simd: S, ty: Type, row: &[u8], block: usize) -> [f32x8<S>; 8] {
    let mut values = [f32x8::splat(simd, 0.0); 8];
    match ty {
        Type::Bit | Type::U8 => {
            let bytes = &row.as_chunks::<BLOCK>().0[block];
            for (i, value) in values.iter_mut().enumerate() {
                *value = load_u8_as_i32(simd, bytes, 8 * i).to_float();
            }
        }
        Type::U16 => {
            let bytes = &row.as_chunks::<{ 2 * BLOCK }>().0[block];
            for (i, value) in values.iter_mut().enumerate() {
                *value = load_u16_as_i32(simd, bytes, 16 * i).to_float();
            }
        }
        Type::U32 | Type::F32 => {
            let bytes = &row.as_chunks::<{ 4 * BLOCK }>().0[block];
            for (i, value) in values.iter_mut().enumerate() {
                *value = load(simd, bytes, 32 * i);
            }
            if ty == Type::U32 {
                for value in &mut values {
                    *value = value.bitcast::<u32x8<S>>().to_float();
                }
            }
        }
    }
    values
}

#[inline(always)]
fn store_block<S: Simd>(simd: S, ty: Type, out: &mut [u8], values: [f32x8<S>; 8]) {
    match ty {
        Type::Bit | Type::U8 => {
            for (i, &[a, b, c, d]) in values.as_chunks().0.iter().enumerate() {
                let rounded = [round(simd, a), round(simd, b), round(simd, c), round(simd, d)];
                store(out, 32 * i, pack_i32_to_u8(simd, rounded));
            }
        }
        Type::U16 => {
            for (i, &[low, high]) in values.as_chunks().0.iter().enumerate() {
                store(out, 32 * i, pack_u16(simd, round(simd, low), round(simd, high)));
            }
        }
        Type::U32 => {
            for (i, value) in values.into_iter().enumerate() {
                store(out, 32 * i, value.round_ties_even().to_int_precise::<u32x8<S>>());
            }
        }
        Type::F32 => {
            for (i, value) in values.into_iter().enumerate() {
                store(out, 32 * i, value);
            }
        }
    }
}

impl Run for Sum {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        let weights = &self.weights[job.phase * self.samples.len()..];
        for (block, out) in job.blocks.zip(job.out.chunks_exact_mut(BLOCK * self.result.bytes())) {
            let mut sums = [f32x8::splat(simd, self.offset); 8];
            for ((row, &(ty, centre)), &weight) in job.rows.iter().zip(&self.samples).zip(weights) {
                let (centre, weight) = (f32x8::splat(simd, centre), f32x8::splat(simd, weight));
                for (sum, value) in sums.iter_mut().zip(load_block(simd, ty, row, block)) {
                    *sum = (value - centre).mul_add(weight, *sum);
                }
            }
            if let Some((min, max)) = self.limits {
                for sum in &mut sums {
                    *sum = clamp(simd, *sum, min, max);
                }
            }
            store_block(simd, self.result, out, sums);
        }
    }
}

/// A horizontal filter that doubles a row.
#[derive(Clone, Debug)]
pub struct Double {
    /// The places and weights of the taps of even outputs, and of odd ones.
    pub phases: [Vec<(usize, f32)>; 2],
}

impl Run for Double {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut job: Job<'_>) {
        let row = job.rows[0];
        for (block, out) in job.pieces::<{ 4 * BLOCK }>() {
            let mut sums = [[f32x8::splat(simd, 0.0); 4]; 2];
            for (sums, taps) in sums.iter_mut().zip(&self.phases) {
                for &(place, weight) in taps {
                    let bytes = &row[2 * block * BLOCK + 4 * place..][..2 * BLOCK];
                    for (i, sum) in sums.iter_mut().enumerate() {
                        *sum = f32x8::splat(simd, weight).mul_add(load::<S, f32x8<S>>(simd, bytes, 32 * i), *sum);
                    }
                }
            }
            for (i, (even, odd)) in sums[0].into_iter().zip(sums[1]).enumerate() {
                let (low, high) = even.interleave(odd);
                store(out, 64 * i, low);
                store(out, 64 * i + 32, high);
            }
        }
    }
}

/// Any horizontal filter. A vector holds four taps for each of two outputs.
#[derive(Clone, Debug)]
pub struct Filter {
    /// For each group, the byte at which each output's taps start.
    starts: Vec<[usize; GROUP]>,
    /// For each group and each four taps, the weights of each output.
    weights: Vec<[f32; 4 * GROUP]>,
    quads: usize,
    advance: usize,
}

impl Filter {
    /// The samples that it reads from an output's first tap on.
    pub fn span(taps: usize) -> usize {
        taps.next_multiple_of(4)
    }

    /// `weights` holds `taps` for each phase.
    pub fn new(windows: &Windows, weights: &[f64], taps: usize) -> Filter {
        let quads = taps.div_ceil(4);
        let mut table = vec![[0.0; 4 * GROUP]; windows.outputs.len() / GROUP * quads];
        for (output, &(phase, _)) in windows.outputs.iter().enumerate() {
            for (tap, &weight) in weights[phase * taps..][..taps].iter().enumerate() {
                table[output / GROUP * quads + tap / 4][output % GROUP * 4 + tap % 4] = weight as f32;
            }
        }
        let starts = windows.outputs.as_chunks().0.iter().map(|group| group.map(|(_, first)| 4 * first)).collect();
        Filter { starts, weights: table, quads, advance: 4 * windows.advance }
    }
}

#[inline(always)]
fn add_neighbours<S: Simd>(low: f32x8<S>, high: f32x8<S>) -> f32x8<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

impl Run for Filter {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        let (row, mut cursor) = (job.rows[0], Cursor::new(self.starts.len(), self.advance, job.blocks.start));
        for out in job.out.as_chunks_mut::<{ 4 * GROUP }>().0 {
            let (index, base) = cursor.next();
            let (starts, mut sums) = (&self.starts[index], [f32x8::splat(simd, 0.0); GROUP / 2]);
            for (quad, weights) in self.weights[index * self.quads..][..self.quads].iter().enumerate() {
                let row = &row[base + 16 * quad..];
                for (i, sum) in sums.iter_mut().enumerate() {
                    let samples: f32x8<S> = load_halves(simd, row, starts[2 * i], starts[2 * i + 1]).bitcast();
                    *sum = samples.mul_add(f32x8::from_slice(simd, &weights[8 * i..][..8]), *sum);
                }
            }
            for (i, &[a, b, c, d]) in sums.as_chunks().0.iter().enumerate() {
                store(out, 32 * i, add_neighbours(add_neighbours(a, b), add_neighbours(c, d)));
            }
        }
    }
}

/// Writes the pattern of ordered dither.
#[derive(Clone, Debug)]
pub struct Thresholds;

impl Thresholds {
    pub fn run(&self, job: Job<'_>) {
        let pattern: [[u8; 4]; 16] = std::array::from_fn(|x| (dither_threshold(x, job.y) as f32).to_le_bytes());
        job.out.as_chunks_mut().0.as_chunks_mut().0.fill(pattern);
    }
}
