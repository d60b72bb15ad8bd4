//! Arithmetic on floats, for all that fixed point cannot keep within a code.

use super::kernel::{BLOCK, Job, Run};
use super::simd::{
    clamp, load, load_halves, load_u8_as_i32, load_u16_as_i32, pack_i32_to_u8, pack_u16, round, store, store_all,
};
use super::window::{Cursor, GROUP, Windows};
use crate::Type;
use crate::op::dither_threshold;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};

/// How the samples of a row are stored, and the value that is taken from them first.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub ty: Type,
    /// Of a `U16` or a `U32`, these bits count after this shift right.
    pub shift: u32,
    pub mask: u32,
    pub centre: f32,
}

impl Sample {
    pub fn whole(ty: Type) -> Sample {
        Sample { ty, shift: 0, mask: u32::MAX, centre: 0.0 }
    }

    /// The samples of half a block.
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, row: &[u8], index: usize) -> [f32x8<S>; 4] {
        let (mut values, mask) = ([f32x8::splat(simd, 0.0); 4], u32x8::splat(simd, self.mask));
        match self.ty {
            Type::Bit | Type::U8 => {
                let bytes = &row.as_chunks::<32>().0[index];
                for (i, value) in values.iter_mut().enumerate() {
                    *value = load_u8_as_i32(simd, bytes, 8 * i).to_float();
                }
            }
            Type::U16 => {
                let bytes = &row.as_chunks::<64>().0[index];
                for (i, value) in values.iter_mut().enumerate() {
                    *value =
                        (load_u16_as_i32(simd, bytes, 16 * i) >> self.shift & mask.bitcast::<i32x8<S>>()).to_float();
                }
            }
            Type::U32 => {
                let bytes = &row.as_chunks::<128>().0[index];
                for (i, value) in values.iter_mut().enumerate() {
                    let field = load::<S, u32x8<S>>(simd, bytes, 32 * i) >> self.shift & mask;
                    *value =
                        if self.mask >> 31 == 0 { field.bitcast::<i32x8<S>>().to_float() } else { field.to_float() };
                }
            }
            Type::F32 => {
                let bytes = &row.as_chunks::<128>().0[index];
                for (i, value) in values.iter_mut().enumerate() {
                    *value = load(simd, bytes, 32 * i);
                }
            }
        }
        values
    }
}

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Clone, Debug)]
pub struct Sum {
    pub samples: Vec<Sample>,
    /// A weight for each row, for each phase.
    pub weights: Vec<f32>,
    pub offset: f32,
    /// Without them, an integer result of a magnitude below 2^22 is saturated to its type.
    pub limits: Option<(f32, f32)>,
    pub result: Type,
}

#[inline(always)]
fn store_as<S: Simd>(simd: S, ty: Type, out: &mut &mut [u8], mut values: [f32x8<S>; 4]) {
    let [a, b, c, d] = values;
    match ty {
        Type::Bit | Type::U8 => {
            store_all(out, [pack_i32_to_u8(simd, [round(simd, a), round(simd, b), round(simd, c), round(simd, d)])]);
        }
        Type::U16 => {
            store_all(
                out,
                [pack_u16(simd, round(simd, a), round(simd, b)), pack_u16(simd, round(simd, c), round(simd, d))],
            );
        }
        Type::U32 => {
            for value in &mut values {
                *value = value.round_ties_even().to_int_precise::<u32x8<S>>().bitcast();
            }
            store_all(out, values);
        }
        Type::F32 => store_all(out, values),
    }
}

impl Sum {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, samples: &[Sample], rows: &[&[u8]], weights: &[f32]) {
        let (offset, limits, result, mut out) = (self.offset, self.limits, self.result, job.out);
        for index in 2 * job.blocks.start..2 * job.blocks.end {
            let mut sums = [f32x8::splat(simd, offset); 4];
            for ((row, sample), &weight) in rows.iter().zip(samples).zip(weights) {
                let (centre, weight) = (f32x8::splat(simd, sample.centre), f32x8::splat(simd, weight));
                for (sum, &value) in sums.iter_mut().zip(&sample.load(simd, row, index)) {
                    *sum = (value - centre).mul_add(weight, *sum);
                }
            }
            if let Some((min, max)) = limits {
                for sum in &mut sums {
                    *sum = clamp(simd, *sum, min, max);
                }
            }
            store_as(simd, result, &mut out, sums);
        }
    }
}

impl Run for Sum {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        let (rows, weights) = (job.rows, &self.weights[job.phase * job.rows.len()..]);
        // Short sums keep their terms in registers. A lone term has no centre.
        match (&self.samples[..], rows) {
            (&[sample], &[row]) => self.run_with(simd, job, &[Sample { centre: 0.0, ..sample }], &[row], &[weights[0]]),
            (&[a, b], &[upper, lower]) => self.run_with(simd, job, &[a, b], &[upper, lower], &[weights[0], weights[1]]),
            (samples, _) => self.run_with(simd, job, samples, rows, weights),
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
            for (i, (&even, &odd)) in sums[0].iter().zip(&sums[1]).enumerate() {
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
