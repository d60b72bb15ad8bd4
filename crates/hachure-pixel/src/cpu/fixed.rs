//! Arithmetic on 16-bit fixed-point numbers.
//!
//! A weight is kept as its negative times 2^15, because -1 fits in that form and 1 does not.

use super::kernel::{BLOCK, Job, Run};
use super::simd::{load, load_halves, load_u8_as_i16, multiply_fraction, pack_u8, shuffle, store};
use super::window::{Cursor, GROUP, Windows};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8};

/// The fraction bits that a byte gets when it is loaded.
pub const BYTE_SHIFT: i32 = 7;

/// How the samples of a row are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    Byte,
    Word,
}

impl Sample {
    pub fn bytes(self) -> usize {
        self as usize + 1
    }
}

/// The stored form of a weight between -1 and 1.
pub fn weight(weight: f64) -> i16 {
    (-weight * 32768.0).round() as i16
}

/// What a kernel adds for a sample and a stored weight.
pub fn product(sample: i32, weight: i16) -> i32 {
    -((sample * i32::from(weight) + (1 << 14)) >> 15)
}

/// Rounds weights to multiples of `1 / unit` in such a way that their sum is rounded too, and flat stays flat.
pub fn quantize(weights: impl Iterator<Item = f64>, unit: f64) -> impl Iterator<Item = f64> {
    weights.scan((0.0, 0.0), move |(exact, rounded): &mut (f64, f64), weight| {
        *exact += weight * unit;
        let before = std::mem::replace(rounded, exact.round());
        Some((*rounded - before) / unit)
    })
}

/// Rounding to an integer.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    pub shift: u32,
    pub min: i16,
    pub max: i16,
    pub sample: Sample,
}

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Clone, Debug)]
pub struct Sum {
    pub samples: Vec<Sample>,
    /// A weight for each row, for each phase.
    pub weights: Vec<i16>,
    pub offset: i16,
    pub rounding: Option<Rounding>,
}

impl Run for Sum {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        let weights = &self.weights[job.phase * self.samples.len()..];
        let out_bytes = BLOCK * self.rounding.map_or(2, |rounding| rounding.sample.bytes());
        for (block, out) in job.blocks.zip(job.out.chunks_exact_mut(out_bytes)) {
            let mut sums = [i16x16::splat(simd, self.offset); 4];
            for ((row, sample), &weight) in job.rows.iter().zip(&self.samples).zip(weights) {
                let weight = i16x16::splat(simd, weight);
                if *sample == Sample::Byte {
                    let bytes = &row.as_chunks::<BLOCK>().0[block];
                    for (i, sum) in sums.iter_mut().enumerate() {
                        let samples = load_u8_as_i16(simd, bytes, 16 * i) << BYTE_SHIFT as u32;
                        *sum -= multiply_fraction(simd, samples, weight);
                    }
                } else {
                    let bytes = &row.as_chunks::<{ 2 * BLOCK }>().0[block];
                    for (i, sum) in sums.iter_mut().enumerate() {
                        *sum -= multiply_fraction(simd, load(simd, bytes, 32 * i), weight);
                    }
                }
            }
            if let Some(Rounding { shift, min, max, .. }) = self.rounding {
                // Ties are common here, so they go to the even side lest they add up to a bias.
                let (one, almost_half) = (i16x16::splat(simd, 1), i16x16::splat(simd, (1 << (shift - 1)) - 1));
                for sum in &mut sums {
                    *sum = (*sum + almost_half + (*sum >> shift & one)) >> shift;
                }
                if (min, max, out_bytes) != (0, 255, BLOCK) {
                    for sum in &mut sums {
                        *sum = sum.max(i16x16::splat(simd, min)).min(i16x16::splat(simd, max));
                    }
                }
            }
            if out_bytes == BLOCK {
                store(out, 0, pack_u8(simd, sums[0], sums[1]));
                store(out, 32, pack_u8(simd, sums[2], sums[3]));
            } else {
                for (i, sum) in sums.into_iter().enumerate() {
                    store(out, 32 * i, sum);
                }
            }
        }
    }
}

/// A horizontal filter that doubles a row.
#[derive(Clone, Debug)]
pub struct Double {
    /// The places and weights of the taps of even outputs, and of odd ones.
    pub phases: [Vec<(usize, i16)>; 2],
}

impl Run for Double {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut job: Job<'_>) {
        let row = job.rows[0];
        for (block, out) in job.pieces::<{ 2 * BLOCK }>() {
            let mut sums = [[i16x16::splat(simd, 0); 2]; 2];
            for (sums, taps) in sums.iter_mut().zip(&self.phases) {
                for &(place, weight) in taps {
                    let (bytes, weight) = (&row[block * BLOCK + 2 * place..][..BLOCK], i16x16::splat(simd, weight));
                    sums[0] -= multiply_fraction(simd, load(simd, bytes, 0), weight);
                    sums[1] -= multiply_fraction(simd, load(simd, bytes, 32), weight);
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

/// The fraction bits of a [`Filter`]'s weights.
pub const FILTER_SHIFT: i32 = 14;

/// The weights of two taps, for each output of a group.
type Pair = [[i16; 16]; 2];

/// A horizontal filter that at most halves a row, so that one load holds a pair of taps for each of four outputs.
#[derive(Clone, Debug)]
pub struct Filter {
    groups: Vec<Group>,
    /// For each group, for each pair of taps.
    weights: Vec<Pair>,
    pairs: usize,
    advance: usize,
    shift: u32,
}

#[derive(Clone, Debug)]
struct Group {
    /// The byte at which the taps of each four outputs start.
    starts: [usize; 4],
    indices: [u8; 64],
}

impl Filter {
    /// The samples that it reads from an output's first tap on.
    pub fn span(taps: usize) -> usize {
        taps.next_multiple_of(2) + 6
    }

    /// `weights` holds `taps` for each phase. The result has `lost` fraction bits fewer than the input.
    pub fn new(windows: &Windows, weights: &[f64], taps: usize, lost: i32) -> Filter {
        let (pairs, unit) = (taps.div_ceil(2), f64::from(1 << FILTER_SHIFT));
        let mut table = vec![[[0; 16]; 2]; windows.outputs.len() / GROUP * pairs];
        let group = |(outputs, table): (&[(usize, usize)], &mut [Pair])| {
            let starts = [0, 4, 8, 12].map(|output| 2 * outputs[output].1);
            for (output, &(phase, _)) in outputs.iter().enumerate() {
                for (tap, weight) in quantize(weights[phase * taps..][..taps].iter().copied(), unit).enumerate() {
                    table[tap / 2].as_flattened_mut()[2 * output + tap % 2] = (weight * unit) as i16;
                }
            }
            let index = |byte: usize| (2 * outputs[byte / 4].1 - starts[byte / 16] + byte % 4) as u8;
            Group { starts, indices: std::array::from_fn(index) }
        };
        let groups = windows.outputs.chunks(GROUP).zip(table.chunks_mut(pairs)).map(group).collect();
        Filter { groups, weights: table, pairs, advance: 2 * windows.advance, shift: (FILTER_SHIFT + lost) as u32 }
    }

    #[inline(always)]
    fn run_pairs<S: Simd>(&self, simd: S, job: Job<'_>, pairs: usize) {
        let (row, mut cursor) = (job.rows[0], Cursor::new(self.groups.len(), self.advance, job.blocks.start));
        for out in job.out.as_chunks_mut::<{ 2 * GROUP }>().0 {
            let (index, base) = cursor.next();
            let (Group { starts, indices }, weights) = (&self.groups[index], &self.weights[index * pairs..][..pairs]);
            let mut sums = [i32x8::splat(simd, 1 << (self.shift - 1)); 2];
            for (half, sum) in sums.iter_mut().enumerate() {
                let (low, high) = (base + starts[2 * half], base + starts[2 * half + 1]);
                let indices = load(simd, indices, 32 * half);
                for (pair, weights) in weights.iter().enumerate() {
                    let bytes = load_halves(simd, row, low + 4 * pair, high + 4 * pair);
                    let samples: i16x16<S> = shuffle(simd, bytes, indices).bitcast();
                    *sum += samples.pairwise_dot_product(i16x16::from_slice(simd, &weights[half]));
                }
            }
            store(out, 0, (sums[0] >> self.shift).saturating_narrow(sums[1] >> self.shift));
        }
    }
}

impl Run for Filter {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        // The usual lengths get unrolled loops.
        match self.pairs {
            2 => self.run_pairs(simd, job, 2),
            3 => self.run_pairs(simd, job, 3),
            pairs => self.run_pairs(simd, job, pairs),
        }
    }
}
