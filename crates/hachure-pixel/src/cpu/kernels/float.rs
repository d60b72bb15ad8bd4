//! Arithmetic on floats, for all that fixed point cannot keep within a code.

use super::simd::{
    Vector, add_neighbours, clamp, clamp_wide, cross_quarters, load, load_halves_unchecked, load_u8_as_i32,
    load_u16_as_i32, pack_i32_to_u8, pack_u16, round, store, store_next, zip_halves,
};
use super::window::Windows;
use super::{Job, Kernel, Span};
use crate::Type;
use crate::filter::MAX_PLAIN_TAPS;
use crate::op::dither_threshold;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, f32x16, i32x8, u8x64, u32x8};
use std::ops::Range;

/// How the samples of a row are stored, and the value that is taken from them first.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub ty: Type,
    /// Of a `U16` or a `U32`, these bits count after this shift right.
    pub shift: u32,
    pub mask: u32,
    /// An `F32` is clamped to these.
    pub limits: Option<(f32, f32)>,
    pub centre: f32,
}

impl Sample {
    pub fn whole(ty: Type) -> Sample {
        Sample { ty, shift: 0, mask: u32::MAX, limits: None, centre: 0.0 }
    }

    /// The samples of half a block.
    #[inline(always)]
    pub(super) fn load<S: Simd>(self, simd: S, row: &[u8], half: usize) -> [f32x8<S>; 4] {
        let mask = u32x8::splat(simd, self.mask);
        match self.ty {
            Type::Bit | Type::U8 => {
                let bytes = &row.as_chunks::<32>().0[half];
                vectors!(simd, 4, |index| load_u8_as_i32(simd, bytes, 8 * index).to_float())
            }
            Type::F16 => unreachable!("halves have a kernel of their own"),
            Type::U16 => {
                let (bytes, mask) = (&row.as_chunks::<64>().0[half], mask.bitcast::<i32x8<S>>());
                vectors!(simd, 4, |index| (load_u16_as_i32(simd, bytes, 16 * index) >> self.shift & mask).to_float())
            }
            Type::U32 => {
                let bytes = &row.as_chunks::<128>().0[half];
                let fields: [u32x8<S>; 4] =
                    vectors!(simd, 4, |index| load::<S, u32x8<S>>(simd, bytes, 32 * index) >> self.shift & mask);
                // Only signed integers convert in one instruction.
                match self.mask >> 31 {
                    0 => vectors!(simd, 4, |index| fields[index].bitcast::<i32x8<S>>().to_float()),
                    _ => vectors!(simd, 4, |index| fields[index].to_float()),
                }
            }
            Type::F32 => {
                let bytes = &row.as_chunks::<128>().0[half];
                let values = vectors!(simd, 4, |index| load(simd, bytes, 32 * index));
                let Some((min, max)) = self.limits else { return values };
                vectors!(simd, 4, |index| clamp(simd, values[index], min, max))
            }
        }
    }
}

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Debug)]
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
fn store_as<S: Simd>(simd: S, ty: Type, out: &mut &mut [Vector], values: [f32x8<S>; 4]) {
    match ty {
        Type::Bit | Type::U8 => {
            let codes = vectors!(simd, 4, |index| round(simd, values[index]));
            store_next(out, [zip_halves(simd, pack_i32_to_u8(simd, codes))]);
        }
        Type::U16 => {
            let [a, b, c, d] = vectors!(simd, 4, |index| round(simd, values[index]));
            store_next(out, [cross_quarters(simd, pack_u16(simd, a, b)), cross_quarters(simd, pack_u16(simd, c, d))]);
        }
        Type::U32 => {
            let codes: [u32x8<S>; 4] = vectors!(simd, 4, |index| values[index].round_ties_even().to_int_precise());
            store_next(out, codes);
        }
        Type::F32 => store_next(out, values),
        Type::F16 => unreachable!("halves have a kernel of their own"),
    }
}

/// Four vectors of sums.
type Sums<S> = [f32x8<S>; 4];

/// Lets `add` add each of some terms to the sums.
#[inline(always)]
fn add_up<S: Simd>(mut sums: Sums<S>, terms: Range<usize>, add: &impl Fn(usize, Sums<S>) -> Sums<S>) -> Sums<S> {
    for term in terms {
        sums = add(term, sums);
    }
    sums
}

/// [`add_up`] for any number of terms. They are added in runs, and the runs by Kahan's summation.
#[inline(always)]
fn add_up_many<S: Simd>(simd: S, mut sums: Sums<S>, count: usize, add: &impl Fn(usize, Sums<S>) -> Sums<S>) -> Sums<S> {
    let zero = f32x8::splat(simd, 0.0);
    // Each run starts with what rounding has lost of the one before.
    let mut run = [zero; 4];
    for number in 0..count.div_ceil(MAX_PLAIN_TAPS) {
        run = add_up(run, number * MAX_PLAIN_TAPS..count.min((number + 1) * MAX_PLAIN_TAPS), add);
        for index in 0..4 {
            let sum = sums[index] + run[index];
            let lost = run[index] - (sum - sums[index]);
            // The error of an infinite sum would turn it into NaN.
            run[index] = lost.abs().simd_lt(f32::INFINITY).select(lost, zero);
            sums[index] = sum;
        }
    }
    sums
}

impl Sum {
    /// `is_plain` says that the rows are few, and that all have weight.
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, samples: &[Sample], is_plain: bool) {
        let Sum { offset, limits, result, .. } = *self;
        let (count, mut out) = (samples.len(), job.out.as_chunks_mut().0);
        let (rows, weights) = (&job.rows[..count], &self.weights[job.phase * count..][..count]);
        for half in 2 * job.block..2 * job.block + out.len() / result.bytes() {
            let add = inlined!(|tap: usize, sums: Sums<S>| {
                // Zero times an infinite sample would be NaN.
                if !is_plain && weights[tap] == 0.0 {
                    return sums;
                }
                let (centre, weight) = (f32x8::splat(simd, samples[tap].centre), f32x8::splat(simd, weights[tap]));
                let values = samples[tap].load(simd, rows[tap], half);
                vectors!(simd, 4, |index| (values[index] - centre).mul_add(weight, sums[index]))
            });
            let start = [f32x8::splat(simd, offset); 4];
            let mut sums = if is_plain { add_up(start, 0..count, &add) } else { add_up_many(simd, start, count, &add) };
            if let Some((min, max)) = limits {
                sums = vectors!(simd, 4, |index| clamp(simd, sums[index], min, max));
            }
            store_as(simd, result, &mut out, sums);
        }
    }
}

impl Sum {
    /// The loop for `N` rows of floats, which all have weight and the same limits.
    #[inline(always)]
    fn run_floats<S: Simd, const N: usize>(&self, simd: S, job: Job<'_>, own_limits: Option<(f32, f32)>) {
        let Sum { offset, limits, result, .. } = *self;
        let mut out = job.out.as_chunks_mut().0;
        let span = Span { first: 2 * job.block, count: out.len() / result.bytes() };
        let mut terms = [(span.read::<128>(job.rows[0], 0, 128), 0.0, 0.0); N];
        for tap in 0..N {
            terms[tap] =
                (span.read(job.rows[tap], 0, 128), self.samples[tap].centre, self.weights[job.phase * N + tap]);
        }
        for half in 0..span.count {
            let mut sums = [f32x16::splat(simd, offset); 2];
            for tap in 0..N {
                let (row, centre, weight) = terms[tap];
                sums = wide!(simd, 2, |index| {
                    let values = f32x16::from_bytes(u8x64::from_slice(simd, &row.at(half)[64 * index..][..64]));
                    let values =
                        if let Some((min, max)) = own_limits { clamp_wide(simd, values, min, max) } else { values };
                    (values - centre).mul_add(weight, sums[index])
                });
            }
            if let Some((min, max)) = limits {
                sums = wide!(simd, 2, |index| clamp_wide(simd, sums[index], min, max));
            }
            let ((a, b), (c, d)) = (sums[0].split(), sums[1].split());
            store_as(simd, result, &mut out, [a, b, c, d]);
        }
    }
}

impl Kernel for Sum {
    fn name(&self) -> &'static str {
        "float sum"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let (samples, count) = (&self.samples[..], self.samples.len());
        let is_plain = count <= MAX_PLAIN_TAPS && !self.weights[job.phase * count..][..count].contains(&0.0);
        let is_like_first = |sample: &Sample| sample.ty == Type::F32 && sample.limits == samples[0].limits;
        let is_floats = is_plain && samples.iter().all(is_like_first);
        match *samples {
            // A lone term has no centre.
            [sample] => vectorize!(level, simd => self.run_with(simd, job, &[Sample { centre: 0.0, ..sample }], true)),
            [Sample { limits: None, .. }, _] if is_floats => {
                vectorize!(level with Avx512, simd => self.run_floats::<_, 2>(simd, job, None))
            }
            [Sample { limits: None, .. }, _, _] if is_floats => {
                vectorize!(level with Avx512, simd => self.run_floats::<_, 3>(simd, job, None))
            }
            [Sample { limits: Some(limits), .. }, _, _] if is_floats => {
                vectorize!(level with Avx512, simd => self.run_floats::<_, 3>(simd, job, Some(limits)))
            }
            _ if is_plain => vectorize!(level, simd => self.run_with(simd, job, samples, true)),
            _ => vectorize!(level, simd => self.run_with(simd, job, samples, false)),
        }
    }
}

/// Any horizontal filter. Each half of a vector holds four taps of one output.
#[derive(Debug)]
pub struct Filter {
    /// For each eight outputs, the byte at which each one's taps start. The last is the greatest.
    starts: Vec<[usize; 8]>,
    /// For each eight outputs and each four taps, the weights of outputs 0 and 4, 1 and 5, and so on.
    weights: Vec<[[f32; 8]; 4]>,
    quads: usize,
    advance: usize,
    /// Unless all samples are, those without weight must be masked: zero times infinity is NaN.
    is_finite: bool,
}

impl Filter {
    /// The samples that it reads from an output's first tap on.
    pub fn span(taps: usize) -> usize {
        taps.next_multiple_of(4)
    }

    /// `weights` holds `taps` for each phase.
    pub fn new(windows: &Windows, weights: &[f64], taps: usize, is_finite: bool) -> Filter {
        let quads = taps.div_ceil(4);
        let mut table = vec![[[0.0; 8]; 4]; windows.outputs.len() / 8 * quads];
        for (output, &(phase, _)) in windows.outputs.iter().enumerate() {
            for (tap, &weight) in weights[phase * taps..][..taps].iter().enumerate() {
                table[output / 8 * quads + tap / 4][output % 4][output % 8 / 4 * 4 + tap % 4] = weight as f32;
            }
        }
        assert!(windows.outputs.is_sorted_by_key(|output| output.1));
        let starts = windows.outputs.as_chunks().0.iter().map(|eight| eight.map(|(_, first)| 4 * first)).collect();
        Filter { starts, weights: table, quads, advance: 4 * windows.advance, is_finite }
    }

    /// `quads` and `is_finite` are its own, given as constants where they are usual.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, quads: usize, is_finite: bool) {
        let (row, all_starts, all_weights) = (job.rows[0], &self.starts[..], &self.weights[..]);
        let (out, span) = job.pieces::<1>(8);
        let (mut eight, mut row) =
            (span.first % all_starts.len(), &row[span.first / all_starts.len() * self.advance..]);
        for piece in 0..span.count {
            if eight >= all_starts.len() {
                (eight, row) = (0, &row[self.advance..]);
            }
            let (starts, weights) = (&all_starts[eight], &all_weights[eight * quads..(eight + 1) * quads]);
            assert!(starts[7] + 16 * quads <= row.len());
            let add = inlined!(|quad: usize, sums: Sums<S>| {
                vectors!(simd, 4, |at| {
                    let (low, high) = (starts[at] + 16 * quad, starts[at + 4] + 16 * quad);
                    // SAFETY: the last load from the greatest start was just checked.
                    let samples: f32x8<S> = unsafe { load_halves_unchecked(simd, row, low, high) }.bitcast();
                    let weights = f32x8::from_slice(simd, &weights[quad][at]);
                    let samples = if is_finite { samples } else { weights.simd_eq(0.0).select(weights, samples) };
                    samples.mul_add(weights, sums[at])
                })
            });
            let start = [f32x8::splat(simd, 0.0); 4];
            let is_short = quads <= MAX_PLAIN_TAPS;
            let sums = if is_short { add_up(start, 0..quads, &add) } else { add_up_many(simd, start, quads, &add) };
            store(
                &mut out[piece],
                [add_neighbours(add_neighbours(sums[0], sums[1]), add_neighbours(sums[2], sums[3]))],
            );
            eight += 1;
        }
    }
}

impl Kernel for Filter {
    fn name(&self) -> &'static str {
        "float filter"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match (self.quads, self.is_finite) {
            (1, true) => vectorize!(level, simd => self.run_with(simd, job, 1, true)),
            (2, true) => vectorize!(level, simd => self.run_with(simd, job, 2, true)),
            (quads, true) => vectorize!(level, simd => self.run_with(simd, job, quads, true)),
            (1, false) => vectorize!(level, simd => self.run_with(simd, job, 1, false)),
            (2, false) => vectorize!(level, simd => self.run_with(simd, job, 2, false)),
            (quads, false) => vectorize!(level, simd => self.run_with(simd, job, quads, false)),
        }
    }
}

/// Writes the pattern of ordered dither.
#[derive(Debug)]
pub struct Thresholds([[[u8; 4]; 16]; 16]);

impl Thresholds {
    pub fn new() -> Thresholds {
        Thresholds(std::array::from_fn(|y| std::array::from_fn(|x| (dither_threshold(x, y) as f32).to_le_bytes())))
    }
}

impl Kernel for Thresholds {
    fn name(&self) -> &'static str {
        "dither pattern"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        job.out.as_chunks_mut().0.as_chunks_mut().0.fill(self.0[job.y % 16]);
    }
}
