//! The kernel that changes the depth or the range of fields, wherever they lie in a row and in whatever order.

use super::simd::{AHEAD, Table, load_halves, multiply_high, pack_u8, prefetch, shuffle, store_by_halves};
use super::{BLOCK, Job, Kernel};
use fearless_simd::prelude::*;
use fearless_simd::{Level, i16x16, u8x32, u16x16};

/// How one word of a unit of output is made.
///
/// Its field is brought to the top of 16 bits. The word is that times `weight / 2^16`, plus `offset`, without the
/// kernel's fraction bits; plus what `kept` leaves of the field itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Channel {
    /// The bytes of the first unit's input that hold the field, the less significant first. A constant has none.
    pub bytes: Option<[usize; 2]>,
    /// The factor that brings it to the top, and its bits there.
    pub lift: u16,
    pub mask: u16,
    pub weight: u16,
    pub offset: i16,
    pub kept: u16,
    /// For words, what is added to the result.
    pub constant: u16,
}

/// The [`Channel`]s of eight words, in both halves.
#[derive(Clone, Copy, Debug)]
struct Eight {
    start: usize,
    indices: Table,
    lift: Table,
    mask: Table,
    weight: Table,
    offset: Table,
    kept: Table,
    constant: Table,
}

/// As in [`MoveBits`](super::bits::MoveBits), the halves of the vectors work on two groups of 16 or 48 bytes.
#[derive(Debug)]
pub struct Rescale {
    /// Those of a group.
    eights: Vec<Eight>,
    is_to_bytes: bool,
    /// The units in two groups, and the input bytes of one group.
    units: usize,
    advance: usize,
    shift: u32,
    /// Whether ties are so common that they must go to the even side.
    has_ties: bool,
}

impl Rescale {
    /// A unit takes `pitch` bytes of input, and gives words of that many bytes. Each eight must come from 16 bytes.
    pub fn new(unit: &[Channel], pitch: usize, bytes: usize, shift: u32, has_ties: bool) -> Option<Rescale> {
        let words = if unit.len() == 3 { 48 } else { 16 } / bytes;
        let eight = |first: usize| {
            let channel = |lane: usize| unit[(first + lane % 8) % unit.len()];
            let place =
                |byte: usize| Some(channel(byte / 2).bytes?[byte % 2] + (first + byte / 2) / unit.len() * pitch);
            let (start, last) = ((0..16).filter_map(place).min()?, (0..16).filter_map(place).max()?);
            let table = |word: fn(Channel) -> u16| Table::of_words(|lane| word(channel(lane)));
            (last - start < 16).then(|| Eight {
                start,
                indices: Table::of_bytes(|byte| place(byte % 16).map_or(0, |at| (at - start) as u8)),
                lift: table(|channel| channel.lift),
                mask: table(|channel| channel.mask),
                weight: table(|channel| channel.weight),
                offset: table(|channel| channel.offset as u16),
                kept: table(|channel| channel.kept),
                constant: table(|channel| channel.constant),
            })
        };
        let (eights, units) = ((0..words).step_by(8).map(eight).collect::<Option<_>>()?, words / unit.len());
        Some(Rescale { eights, is_to_bytes: bytes == 1, units: 2 * units, advance: units * pitch, shift, has_ties })
    }

    /// The bytes that it reads for that many blocks.
    pub fn reach(&self, blocks: usize) -> usize {
        let furthest = self.eights.iter().map(|eight| eight.start).max().unwrap_or(0);
        (2 * blocks * BLOCK / self.units - 1) * self.advance + furthest + 16
    }

    /// The loop for groups of `N` eights that fill `W` times 16 bytes.
    #[inline(always)]
    fn run_with<S: Simd, const N: usize, const W: usize>(&self, simd: S, job: Job<'_>, has_ties: bool) {
        let (advance, row) = (self.advance, job.rows[0]);
        let (shift, one) = (self.shift % 16, i16x16::splat(simd, 1));
        let (out, span) = job.pieces::<W>(self.units);
        // The tables stay in memory: given a weight that cannot change, LLVM 22 widens it, and multiplies in five
        // steps.
        let eights: &[Eight; N] = self.eights.first_chunk().expect("its own number");
        let mut halves = [[span.read::<16>(row, 0, 0); 2]; N];
        for index in 0..N {
            let start = eights[index].start;
            halves[index] = [span.read(row, start, 2 * advance), span.read(row, start + advance, 2 * advance)];
        }
        for piece in 0..span.count {
            prefetch(simd, halves[0][0].at(piece), AHEAD);
            let words: [i16x16<S>; N] = vectors!(simd, N, |index| {
                let (eight, [low, high]) = (&eights[index], halves[index]);
                let bytes = shuffle(simd, load_halves(simd, low.at(piece), high.at(piece)), eight.indices.get(simd));
                let lifted = bytes.bitcast::<u16x16<S>>() * eight.lift.get::<S, u16x16<S>>(simd);
                let field = lifted & eight.mask.get::<S, u16x16<S>>(simd);
                let product: i16x16<S> = multiply_high(simd, field, eight.weight.get(simd)).bitcast();
                let sum = product + eight.offset.get::<S, i16x16<S>>(simd);
                let word = (if has_ties { sum - (sum >> shift & one) } else { sum }) >> shift;
                let kept = field.bitcast::<i16x16<S>>() & eight.kept.get::<S, i16x16<S>>(simd);
                if N == W { word + kept + eight.constant.get::<S, i16x16<S>>(simd) } else { word }
            });
            let results: [u8x32<S>; W] = vectors!(simd, W, |index| match N == W {
                true => words[index].to_bytes(),
                false => pack_u8(simd, words[2 * index], words[2 * index + 1]),
            });
            if W > 1 {
                prefetch(simd, out[piece].as_flattened(), AHEAD);
            }
            store_by_halves(simd, &mut out[piece], results);
        }
    }
}

impl Kernel for Rescale {
    fn name(&self) -> &'static str {
        "fused unpack and scale"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let has_ties = self.has_ties;
        match (self.is_to_bytes, self.eights.len().is_multiple_of(3)) {
            (true, false) => vectorize!(level, simd => self.run_with::<_, 2, 1>(simd, job, has_ties)),
            (true, true) if !has_ties => vectorize!(level, simd => self.run_with::<_, 6, 3>(simd, job, false)),
            (true, true) => vectorize!(level, simd => self.run_with::<_, 6, 3>(simd, job, true)),
            (false, false) => vectorize!(level, simd => self.run_with::<_, 1, 1>(simd, job, has_ties)),
            (false, true) => vectorize!(level, simd => self.run_with::<_, 3, 3>(simd, job, has_ties)),
        }
    }
}
