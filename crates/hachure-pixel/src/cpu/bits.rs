//! The one kernel for all that moves bits: interleaving, swizzles, swaps, shifts, packing, widening and constants.

use super::kernel::{BLOCK, Job, Run};
use super::simd::{load, load_halves, shuffle, store};
use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u32x8};

/// The index with which a shuffle gives zero.
pub const NO_BYTE: u8 = 0x80;

/// Where one bit of a unit of output comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Constant(bool),
    /// For unit `u`, that bit of the input's row after `u * advance` bytes.
    Input {
        input: usize,
        advance: usize,
        bit: usize,
    },
}

/// The bits of one output byte that come from one input byte by one rotation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    route: Route,
    from: usize,
    to: usize,
    /// Whether the rotation brings them in from the next byte.
    carries: bool,
    mask: u8,
}

/// What pieces must share to be moved together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    input: usize,
    /// The input bytes that one period of the output takes.
    advance: usize,
    rotation: u32,
}

/// One contribution to a vector: two loads of 16 bytes, a shuffle, a rotation of each 32 bits, and a mask.
#[derive(Clone, Copy, Debug)]
struct Term {
    route: Route,
    starts: [Option<usize>; 2],
    indices: [u8; 32],
    mask: [u8; 32],
}

#[derive(Clone, Debug)]
struct Vector {
    terms: Vec<Term>,
    constant: [u8; 32],
    /// Whether the shuffles alone do it.
    moves_bytes: bool,
}

/// Builds each vector of output as the union of some terms. The pattern repeats after one vector, or after three.
#[derive(Clone, Debug)]
pub struct MoveBits {
    vectors: Vec<Vector>,
    periods_per_block: usize,
}

impl MoveBits {
    /// `unit` gives the origin of each bit of a unit, whose bytes must divide 96.
    pub fn new(unit: &[Origin]) -> MoveBits {
        let unit_bytes = unit.len() / 8;
        let period = if 32 % unit_bytes == 0 { 32 } else { 96 };
        let units = period / unit_bytes;
        let bytes: Vec<_> = unit.chunks(8).map(pieces_of_byte).collect();
        let vector = |first: usize| {
            let mut pieces = Vec::with_capacity(64);
            let mut constant = [0; 32];
            for to in 0..32 {
                let (unit, (ones, own)) = ((first + to) / unit_bytes, &bytes[(first + to) % unit_bytes]);
                constant[to] = *ones;
                pieces.extend(own.iter().map(|&Piece { route, from, carries, mask, .. }| {
                    let from = from + unit * route.advance;
                    Piece { route: Route { advance: route.advance * units, ..route }, from, to, carries, mask }
                }));
            }
            pieces.sort_unstable();
            let moves_bytes = pieces.iter().all(|piece| piece.mask == 0xff);
            Vector { terms: terms_for(&pieces), constant, moves_bytes }
        };
        MoveBits { vectors: (0..period).step_by(32).map(vector).collect(), periods_per_block: BLOCK / units }
    }

    /// The bytes of an input that it reads for that many blocks.
    pub fn reach(&self, input: usize, blocks: usize) -> usize {
        let terms = self.vectors.iter().flat_map(|vector| &vector.terms).filter(|term| term.route.input == input);
        let last = blocks * self.periods_per_block - 1;
        terms.map(|term| last * term.route.advance + term.start(0).max(term.start(1)) + 16).max().unwrap_or(0)
    }
}

/// The constant ones and the pieces of one byte of a unit.
fn pieces_of_byte(origins: &[Origin]) -> (u8, Vec<Piece>) {
    let (mut ones, mut pieces) = (0, Vec::<Piece>::new());
    for (index, &origin) in origins.iter().enumerate() {
        let Origin::Input { input, advance, bit } = origin else {
            ones |= u8::from(origin == Origin::Constant(true)) << index;
            continue;
        };
        let route = Route { input, advance, rotation: ((bit + 8 - index) % 8) as u32 };
        let (from, carries) = (bit / 8, bit % 8 < index);
        match pieces.iter_mut().find(|piece| (piece.route, piece.from, piece.carries) == (route, from, carries)) {
            Some(piece) => piece.mask |= 1 << index,
            None => pieces.push(Piece { route, from, to: 0, carries, mask: 1 << index }),
        }
    }
    (ones, pieces)
}

/// Puts each of the sorted pieces into the first term that has room for it.
fn terms_for(pieces: &[Piece]) -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::new();
    for piece in pieces {
        let (half, slot) = (piece.to / 16, piece.to & !3 | (piece.to + usize::from(piece.carries)) & 3);
        let fits = |term: &Term| {
            let index = || piece.from - term.starts[half].unwrap_or(piece.from);
            term.route == piece.route && index() < 16 && [NO_BYTE, index() as u8].contains(&term.indices[slot])
        };
        let at = terms.iter().position(fits).unwrap_or_else(|| {
            terms.push(Term { route: piece.route, starts: [None; 2], indices: [NO_BYTE; 32], mask: [0; 32] });
            terms.len() - 1
        });
        let term = &mut terms[at];
        term.indices[slot] = (piece.from - *term.starts[half].get_or_insert(piece.from)) as u8;
        term.mask[piece.to] |= piece.mask;
    }
    terms
}

impl Term {
    #[inline(always)]
    fn start(&self, half: usize) -> usize {
        self.starts[half].unwrap_or(0)
    }
}

impl Run for MoveBits {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        // Passes over a stretch that stays in the first-level cache keep each pass's terms in registers.
        const STRETCH: usize = 32;
        let period = 32 * self.vectors.len();
        for (stretch, out) in job.out.chunks_mut(STRETCH * period).enumerate() {
            let first = job.blocks.start * self.periods_per_block + stretch * STRETCH;
            for (index, vector) in self.vectors.iter().enumerate() {
                let mut pass = Pass { rows: job.rows, first, period, out: &mut out[32 * index..], start: None };
                pass.start = Some(load(simd, &vector.constant, 0));
                match (&vector.terms[..], vector.moves_bytes) {
                    ([], _) => pass.run::<0, false>(simd, &[]),
                    ([a], true) => pass.run::<1, false>(simd, &[a]),
                    ([a, b], true) => pass.run::<2, false>(simd, &[a, b]),
                    ([a, b, c], true) => pass.run::<3, false>(simd, &[a, b, c]),
                    ([a, b, c, d], true) => pass.run::<4, false>(simd, &[a, b, c, d]),
                    (terms, _) => {
                        for terms in terms.chunks(2) {
                            match terms {
                                [a, b] => pass.run::<2, true>(simd, &[a, b]),
                                _ => pass.run::<1, true>(simd, &[&terms[0]]),
                            }
                            pass.start = None;
                        }
                    }
                }
            }
        }
    }
}

/// One vector in each of some periods.
struct Pass<'a, S: Simd> {
    rows: &'a [&'a [u8]],
    first: usize,
    period: usize,
    out: &'a mut [u8],
    /// What the terms are added to, unless that is an earlier pass's result.
    start: Option<u8x32<S>>,
}

impl<S: Simd> Pass<'_, S> {
    #[inline(always)]
    fn run<const N: usize, const ROTATES: bool>(&mut self, simd: S, terms: &[&Term; N]) {
        let (zero, mut rows, mut places) = (u8x32::splat(simd, 0), [&[][..]; N], [(0, 0, 0); N]);
        let (mut indices, mut masks, mut shifts) = ([zero; N], [zero; N], [[u32x8::splat(simd, 0); 2]; N]);
        for (i, term) in terms.iter().enumerate() {
            let Route { input, advance, rotation } = term.route;
            rows[i] = &self.rows[input][self.first * advance..];
            places[i] = (term.start(0), term.start(1), advance);
            (indices[i], masks[i]) = (load(simd, &term.indices, 0), load(simd, &term.mask, 0));
            shifts[i] = [u32x8::splat(simd, rotation), u32x8::splat(simd, (32 - rotation) % 32)];
        }
        for index in 0..self.out.len().div_ceil(self.period) {
            let at = index * self.period;
            let mut result = match self.start {
                Some(start) => start,
                None => load(simd, self.out, at),
            };
            for i in 0..N {
                let (low, high, advance) = places[i];
                let bytes = load_halves(simd, rows[i], index * advance + low, index * advance + high);
                let mut bytes = shuffle(simd, bytes, indices[i]);
                if ROTATES {
                    let words: u32x8<S> = bytes.bitcast();
                    bytes = (words >> shifts[i][0] | words << shifts[i][1]).to_bytes() & masks[i];
                }
                result |= bytes;
            }
            store(self.out, at, result);
        }
    }
}

/// In a product with this, the bits of a byte and the low bits of eight bytes trade places.
const DIAGONAL: u64 = 0x8040_2010_0804_0201;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// Gives each bit of a row a byte.
#[derive(Clone, Debug)]
pub struct SpreadBits;

impl SpreadBits {
    pub fn run(&self, mut job: Job<'_>) {
        let row = job.rows[0];
        for (index, out) in job.pieces::<8>() {
            *out = (u64::from(row[index]).wrapping_mul(DIAGONAL) >> 7 & LOW_BITS).to_le_bytes();
        }
    }
}

/// The reverse of [`SpreadBits`]. Bits past the width are zero.
#[derive(Clone, Debug)]
pub struct GatherBits {
    pub width: usize,
}

impl GatherBits {
    pub fn run(&self, mut job: Job<'_>) {
        let row = job.rows[0].as_chunks().0;
        for (index, [out]) in job.pieces::<1>() {
            let valid = self.width.saturating_sub(8 * index).min(8);
            let bits = (u64::from_le_bytes(row[index]) & LOW_BITS).wrapping_mul(DIAGONAL) >> 56;
            *out = (bits & 0xff00 >> valid) as u8;
        }
    }
}
