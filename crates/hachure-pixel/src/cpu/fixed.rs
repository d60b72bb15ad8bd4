//! Arithmetic on 16-bit fixed-point numbers.
//!
//! A weight is kept as its negative times 2^15, because -1 fits in that form and 1 does not.

use super::kernel::{BLOCK, Job, Run};
use super::simd::{load, load_halves_unchecked, load_u8_as_i16, multiply_fraction, pack_u8, shuffle, store_all};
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
    /// Some bits of a word, to which a shift right, a shift left and a mask give their fraction bits.
    Field {
        right: u32,
        left: u32,
        mask: u16,
    },
}

impl Sample {
    pub fn bytes(self) -> usize {
        if self == Sample::Byte { 1 } else { 2 }
    }

    /// The samples of `N` vectors, which are number `index` of their kind in the row.
    #[inline(always)]
    pub fn load<S: Simd, const N: usize>(self, simd: S, row: &[u8], index: usize) -> [i16x16<S>; N] {
        let mut samples = [i16x16::splat(simd, 0); N];
        if self == Sample::Byte {
            for (sample, bytes) in samples.iter_mut().zip(&row.as_chunks::<16>().0.as_chunks::<N>().0[index]) {
                *sample = load_u8_as_i16(simd, bytes, 0) << BYTE_SHIFT as u32;
            }
            return samples;
        }
        for (sample, bytes) in samples.iter_mut().zip(&row.as_chunks::<32>().0.as_chunks::<N>().0[index]) {
            *sample = load(simd, bytes, 0);
            if let Sample::Field { right, left, mask } = self {
                *sample = (*sample >> right << left) & i16x16::splat(simd, mask as i16);
            }
        }
        samples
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

impl Rounding {
    /// Ties are common, so they go to the even side lest they add up to a bias. Bytes are left for the store to limit.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, value: i16x16<S>) -> i16x16<S> {
        let (one, almost_half) = (i16x16::splat(simd, 1), i16x16::splat(simd, (1 << (self.shift - 1)) - 1));
        (value + almost_half + (value >> self.shift & one)) >> self.shift
    }

    pub fn is_to_byte(&self) -> bool {
        (self.min, self.max, self.sample) == (0, 255, Sample::Byte)
    }
}

/// A weighted sum of rows: a row of a matrix, or a vertical filter.
#[derive(Clone, Debug)]
pub struct Sum {
    pub sample: Sample,
    /// A weight for each row, for each phase.
    pub weights: Vec<i16>,
    pub offset: i16,
    pub rounding: Option<Rounding>,
}

impl Sum {
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, sample: Sample, rows: &[&[u8]], weights: &[i16]) {
        let Sum { offset, rounding, .. } = *self;
        let is_narrow = rounding.is_some_and(|rounding| rounding.sample == Sample::Byte);
        let limits = rounding.filter(|rounding| !rounding.is_to_byte());
        let mut out = job.out;
        for block in job.blocks {
            let mut sums = [i16x16::splat(simd, offset); 4];
            for (row, &weight) in rows.iter().zip(weights) {
                for (sum, &samples) in sums.iter_mut().zip(&sample.load::<S, 4>(simd, row, block)) {
                    *sum -= multiply_fraction(simd, samples, i16x16::splat(simd, weight));
                }
            }
            if let Some(rounding) = rounding {
                for sum in &mut sums {
                    *sum = rounding.apply(simd, *sum);
                }
            }
            if let Some(Rounding { min, max, .. }) = limits {
                for sum in &mut sums {
                    *sum = sum.max(i16x16::splat(simd, min)).min(i16x16::splat(simd, max));
                }
            }
            if is_narrow {
                store_all(&mut out, [pack_u8(simd, sums[0], sums[1]), pack_u8(simd, sums[2], sums[3])]);
            } else {
                store_all(&mut out, sums);
            }
        }
    }
}

impl Run for Sum {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        let (rows, weights) = (job.rows, &self.weights[job.phase * job.rows.len()..]);
        // The usual cases get loops of their own.
        match (self.sample, rows) {
            (Sample::Byte, &[row]) => self.run_with(simd, job, Sample::Byte, &[row], &[weights[0]]),
            (Sample::Byte, _) => self.run_with(simd, job, Sample::Byte, rows, weights),
            (Sample::Word, _) => self.run_with(simd, job, Sample::Word, rows, weights),
            (field, &[row]) => self.run_with(simd, job, field, &[row], &[weights[0]]),
            (field, _) => self.run_with(simd, job, field, rows, weights),
        }
    }
}

/// A horizontal filter that doubles a row.
#[derive(Clone, Debug)]
pub struct Double {
    /// The places and weights of the taps of even outputs, and of odd ones.
    pub phases: [Vec<(usize, i16)>; 2],
}

impl Double {
    #[inline(always)]
    fn run_with<S: Simd>(simd: S, mut job: Job<'_>, phases: [&[(usize, i16)]; 2]) {
        let row = job.rows[0];
        for (block, out) in job.pieces::<{ 2 * BLOCK }>() {
            let mut sums = [[i16x16::splat(simd, 0); 2]; 2];
            for (sums, &taps) in sums.iter_mut().zip(&phases) {
                for &(place, weight) in taps {
                    for (sum, &samples) in
                        sums.iter_mut().zip(&Sample::Word.load::<S, 2>(simd, &row[2 * place..], block))
                    {
                        *sum -= multiply_fraction(simd, samples, i16x16::splat(simd, weight));
                    }
                }
            }
            let (first, second) = (sums[0][0].interleave(sums[1][0]), sums[0][1].interleave(sums[1][1]));
            store_all(&mut &mut out[..], [first.0, first.1, second.0, second.1]);
        }
    }
}

impl Run for Double {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        // Chroma is repeated, or interpolated on the left or about the centre.
        match (&self.phases[0][..], &self.phases[1][..]) {
            (&[a], &[b]) => Double::run_with(simd, job, [&[a], &[b]]),
            (&[a], &[b, c]) => Double::run_with(simd, job, [&[a], &[b, c]]),
            (&[a, b], &[c, d]) => Double::run_with(simd, job, [&[a, b], &[c, d]]),
            (even, odd) => Double::run_with(simd, job, [even, odd]),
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
    /// It must be to a byte.
    rounding: Option<Rounding>,
}

#[derive(Clone, Debug)]
struct Group {
    /// The byte at which the taps of each four outputs start.
    starts: [usize; 4],
    /// The bytes that it reads.
    reach: usize,
    indices: [u8; 64],
}

impl Filter {
    /// The samples that it reads from an output's first tap on.
    pub fn span(taps: usize) -> usize {
        taps.next_multiple_of(2) + 6
    }

    /// `weights` holds `taps` for each phase. The result has `lost` fraction bits fewer than the input.
    pub fn new(windows: &Windows, weights: &[f64], taps: usize, lost: i32, rounding: Option<Rounding>) -> Filter {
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
            Group {
                starts,
                reach: starts.into_iter().fold(0, usize::max) + 4 * pairs + 12,
                indices: std::array::from_fn(index),
            }
        };
        let groups = windows.outputs.chunks(GROUP).zip(table.chunks_mut(pairs)).map(group).collect();
        Filter {
            groups,
            weights: table,
            pairs,
            advance: 2 * windows.advance,
            shift: (FILTER_SHIFT + lost) as u32,
            rounding,
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn group<S: Simd>(
        &self,
        simd: S,
        row: &[u8],
        (index, base): (usize, usize),
        pairs: usize,
        shift: u32,
    ) -> i16x16<S> {
        let (group, weights) = (&self.groups[index], &self.weights[index * pairs..][..pairs]);
        let (row, mut sums) = (&row[base..][..group.reach], [i32x8::splat(simd, 1 << (shift - 1)); 2]);
        for (half, sum) in sums.iter_mut().enumerate() {
            let (low, high, indices) =
                (group.starts[2 * half], group.starts[2 * half + 1], load(simd, &group.indices, 32 * half));
            for (pair, weights) in weights.iter().enumerate() {
                // SAFETY: the group's reach covers the last pair's load from its furthest start.
                let bytes = unsafe { load_halves_unchecked(simd, row, low + 4 * pair, high + 4 * pair) };
                let samples: i16x16<S> = shuffle(simd, bytes, indices).bitcast();
                *sum += samples.pairwise_dot_product(i16x16::from_slice(simd, &weights[half]));
            }
        }
        (sums[0] >> shift).saturating_narrow(sums[1] >> shift)
    }

    /// `pairs` is its own number, given as a constant where that is a usual one.
    #[inline(always)]
    fn run_pairs<S: Simd>(&self, simd: S, job: Job<'_>, pairs: usize) {
        let (row, mut cursor) = (job.rows[0], Cursor::new(self.groups.len(), self.advance, job.blocks.start));
        let (shift, rounding, mut out) = (self.shift, self.rounding, job.out);
        while !out.is_empty() {
            let low = self.group(simd, row, cursor.next(), pairs, shift);
            let high = self.group(simd, row, cursor.next(), pairs, shift);
            match rounding {
                Some(it) => store_all(&mut out, [pack_u8(simd, it.apply(simd, low), it.apply(simd, high))]),
                None => store_all(&mut out, [low, high]),
            }
        }
    }
}

impl Run for Filter {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        match self.pairs {
            2 => self.run_pairs(simd, job, 2),
            3 => self.run_pairs(simd, job, 3),
            pairs => self.run_pairs(simd, job, pairs),
        }
    }
}
