//! The horizontal filter in fixed point.

use super::fixed::round;
use super::simd::{Table, add_neighbours, load_halves_unchecked, pack_i16, pack_u8, shuffle, store_next};
use super::window::{GROUP, Windows};
use super::{BLOCK, Job, Kernel};
use crate::filter::{Taps, WHOLE_SHIFT};
use fearless_simd::prelude::*;
use fearless_simd::{Level, i16x16, i32x8};

/// One load of 16 bytes holds a pair of taps for each of four outputs. If the filter shrinks a plane by more than two,
/// it is *sparse*: a load holds four pairs for one output.
#[derive(Debug)]
pub struct Filter {
    /// Each vector of each group of outputs. The last of a group starts furthest on.
    vectors: Vec<Starts>,
    /// For each of those, for each of its loads.
    weights: Vec<Table>,
    /// The loads of each vector.
    loads: usize,
    is_sparse: bool,
    /// The interleaved channels of a row, which are filtered apart.
    channels: usize,
    /// The bytes that a round of the groups moves on by.
    advance: usize,
    shift: u32,
    result: Outcome,
}

#[derive(Debug)]
struct Starts {
    /// The byte at which the taps of each half start.
    halves: [usize; 2],
    indices: Table,
}

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Words,
    Bytes,
    /// Bytes, once that many more fraction bits are rounded off with ties to even.
    EvenBytes(u32),
}

impl Filter {
    /// The samples that it reads from an output's first tap on.
    pub fn span(taps: usize) -> usize {
        (taps.next_multiple_of(2) + 6).max(taps.next_multiple_of(8))
    }

    /// The result has `lost` fraction bits fewer than the input, unless `rounding` more go to make it bytes.
    pub fn new(taps: &Taps, windows: &Windows, channels: usize, lost: i32, rounding: Option<u32>) -> Filter {
        let weight = |phase: usize, tap: usize| taps.whole_phase(phase).get(tap).map_or(0, |&whole| whole as u16);
        let split = |&(phase, first): &(usize, usize)| (0..channels).map(move |at| (phase, first * channels + at));
        let outputs: Vec<_> = windows.outputs.iter().flat_map(split).collect();

        let is_sparse = outputs.chunks(4).any(|four| four[3].1 - four[0].1 + channels > 7);
        assert!(outputs.is_sorted_by_key(|output| output.1 / channels) && (!is_sparse || channels == 1));
        let (per_half, per_load) = if is_sparse { (1, 8) } else { (4, 2) };
        let (mut vectors, mut weights, loads) = (Vec::new(), Vec::new(), taps.count.div_ceil(per_load));
        for group in outputs.chunks(GROUP) {
            for first in (0..GROUP / 2).step_by(per_half) {
                // Narrowing works within halves, so the outputs are dealt to them in the order that it undoes.
                let firsts = if rounding.is_some() { [0, 16] } else { [0, 8].map(|half| half + first / 8 * 8) };
                let own = firsts.map(|half| &group[first + half..][..per_half]);
                let output = |word: usize| own[word / 8][if is_sparse { 0 } else { word % 8 / 2 }];
                let place = |word: usize| output(word).1 - own[word / 8][0].1 + word % 2 * channels;
                let indices = Table::of_words(|word| 0x0202 * place(word) as u16 + 0x0100);
                vectors.push(Starts { halves: own.map(|half| 2 * half[0].1), indices });
                let tap = |load: usize, word: usize| load * per_load + (word & (per_load - 1));
                weights.extend((0..loads).map(|load| Table::of_words(|word| weight(output(word).0, tap(load, word)))));
            }
        }
        // With finer weights, ties are too rare to add up to a bias.
        let has_ties = taps.wholes.iter().all(|whole| whole.trailing_zeros() + 3 >= WHOLE_SHIFT as u32);
        let (result, more) = match rounding {
            None => (Outcome::Words, 0),
            Some(bits) if has_ties => (Outcome::EvenBytes(bits), 0),
            Some(bits) => (Outcome::Bytes, bits),
        };
        let (advance, shift) = (2 * channels * windows.advance, (WHOLE_SHIFT + lost) as u32 + more);
        Filter { vectors, weights, loads, is_sparse, channels, advance, shift, result }
    }

    /// Adds up the products of one vector, whose loads are `pitch` bytes apart.
    ///
    /// # Safety
    ///
    /// The row must hold the last load of both halves.
    #[inline(always)]
    #[allow(unsafe_code)]
    unsafe fn products<S: Simd>(
        simd: S,
        row: &[u8],
        starts: &Starts,
        weights: &[Table],
        pitch: Option<usize>,
    ) -> i32x8<S> {
        let mut sum = i32x8::splat(simd, 0);
        for load in 0..weights.len() {
            let ahead = load * pitch.unwrap_or(16);
            // SAFETY: the caller's promise.
            let bytes = unsafe { load_halves_unchecked(simd, row, starts.halves[0] + ahead, starts.halves[1] + ahead) };
            let samples = if pitch.is_some() { shuffle(simd, bytes, starts.indices.get(simd)) } else { bytes };
            sum += samples.bitcast::<i16x16<S>>().pairwise_dot_product(weights[load].get::<S, i16x16<S>>(simd));
        }
        sum
    }

    /// `loads` is its own number, given as a constant where that is a usual one. A sparse filter has no pitch.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, loads: usize, pitch: Option<usize>) {
        let Filter { shift, result, advance, .. } = *self;
        let (parts, half) = (if pitch.is_some() { 1 } else { 4 }, i32x8::splat(simd, 1 << (shift - 1)));
        let (count, reach) = (4 * parts, (loads - 1) * pitch.unwrap_or(16) + 16);
        let (first, groups) = (job.block * self.channels * (BLOCK / GROUP), self.vectors.len() / count);
        let (mut row, mut out) = (&job.rows[0][first / groups * advance..], job.out.as_chunks_mut().0);
        let mut rest = (&self.vectors[first % groups * count..], &self.weights[first % groups * count * loads..]);
        while !out.is_empty() {
            if rest.0.len() < count {
                (rest, row) = ((&self.vectors[..], &self.weights[..]), &row[advance..]);
            }
            let (starts, weights) = (&rest.0[..count], &rest.1[..count * loads]);
            rest = (&rest.0[count..], &rest.1[count * loads..]);
            assert!(starts[count - 1].halves[1] + reach <= row.len());
            let sums: [i32x8<S>; 4] = vectors!(simd, 4, |index| {
                let mut sums = [half; 4];
                for part in 0..parts {
                    let at = parts * index + part;
                    // SAFETY: no vector of the group starts further on than the one that was just checked.
                    sums[part] =
                        unsafe { Filter::products(simd, row, &starts[at], &weights[at * loads..][..loads], pitch) };
                }
                let [a, b, c, d] = sums;
                (half + if parts == 1 { a } else { add_neighbours(add_neighbours(a, b), add_neighbours(c, d)) })
                    >> shift
            });
            let (low, high) = (pack_i16(simd, sums[0], sums[1]), pack_i16(simd, sums[2], sums[3]));
            match result {
                Outcome::Words => store_next(&mut out, [low, high]),
                Outcome::Bytes => store_next(&mut out, [pack_u8(simd, low, high)]),
                Outcome::EvenBytes(bits) => {
                    store_next(&mut out, [pack_u8(simd, round(simd, low, bits), round(simd, high, bits))]);
                }
            }
        }
    }
}

impl Kernel for Filter {
    fn name(&self) -> &'static str {
        "fixed-point filter"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let pitch = 4 * self.channels;
        match (self.loads, self.channels) {
            (loads, _) if self.is_sparse => vectorize!(level, simd => self.run_with(simd, job, loads, None)),
            (2, 1) => vectorize!(level, simd => self.run_with(simd, job, 2, Some(4))),
            (3, 1) => vectorize!(level, simd => self.run_with(simd, job, 3, Some(4))),
            (2, _) => vectorize!(level, simd => self.run_with(simd, job, 2, Some(pitch))),
            (3, _) => vectorize!(level, simd => self.run_with(simd, job, 3, Some(pitch))),
            (loads, _) => vectorize!(level, simd => self.run_with(simd, job, loads, Some(pitch))),
        }
    }
}
