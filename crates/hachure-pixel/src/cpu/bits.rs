//! The one kernel for all that moves bits: interleaving, swizzles, swaps, shifts, packing, widening and constants.

#![allow(unsafe_code)]

use super::kernel::{BLOCK, Job, Run};
use super::simd::{load, load_halves_unchecked, shuffle, store_all, store_twelves};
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
    /// The input bytes that one vector of output takes.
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

/// Builds each vector of output as the union of some terms. Units of 3, 6 or 12 bytes fill only 12 of each half.
#[derive(Clone, Debug)]
pub struct MoveBits {
    terms: Vec<Term>,
    constant: [u8; 32],
    /// Whether the shuffles alone do it.
    moves_bytes: bool,
    is_full: bool,
    vectors_per_block: usize,
}

impl MoveBits {
    /// `unit` gives the origin of each bit of a unit, whose bytes must divide 16 or 12.
    pub fn new(unit: &[Origin]) -> MoveBits {
        let bytes: Vec<_> = unit.chunks(8).map(pieces_of_byte).collect();
        let half = if bytes.len().is_power_of_two() { 16 } else { 12 };
        let (units, mut pieces, mut constant) = (2 * half / bytes.len(), Vec::with_capacity(64), [0; 32]);
        for byte in 0..2 * half {
            let (to, (ones, own)) = (byte / half * 16 + byte % half, &bytes[byte % bytes.len()]);
            constant[to] = *ones;
            pieces.extend(own.iter().map(|&Piece { route, from, carries, mask, .. }| {
                let from = from + byte / bytes.len() * route.advance;
                Piece { route: Route { advance: route.advance * units, ..route }, from, to, carries, mask }
            }));
        }
        pieces.sort_unstable();
        let moves_bytes = pieces.iter().all(|piece| piece.mask == 0xff);
        MoveBits {
            terms: terms_for(&pieces),
            constant,
            moves_bytes,
            is_full: half == 16,
            vectors_per_block: BLOCK / units,
        }
    }

    /// The bytes of an input that it reads for that many blocks.
    pub fn reach(&self, input: usize, blocks: usize) -> usize {
        let terms = self.terms.iter().filter(|term| term.route.input == input);
        terms.map(|term| term.reach(blocks * self.vectors_per_block)).max().unwrap_or(0)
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
    /// The bytes that it reads for that many vectors, of which there is at least one.
    #[inline(always)]
    fn reach(&self, vectors: usize) -> usize {
        (vectors - 1) * self.route.advance + self.starts[0].max(self.starts[1]).unwrap_or(0) + 16
    }
}

/// A term in registers, with its row.
#[derive(Clone, Copy)]
struct Loaded<'a, S: Simd> {
    row: &'a [u8],
    starts: [usize; 2],
    advance: usize,
    indices: u8x32<S>,
    mask: u8x32<S>,
    shifts: [u32x8<S>; 2],
}

impl<'a, S: Simd> Loaded<'a, S> {
    /// Checks that the row holds all that the first `vectors` read.
    #[inline(always)]
    fn new(simd: S, term: &Term, rows: &[&'a [u8]], vectors: usize) -> Self {
        let Route { input, advance, rotation } = term.route;
        Loaded {
            row: &rows[input][..term.reach(vectors)],
            starts: [term.starts[0].unwrap_or(0), term.starts[1].unwrap_or(0)],
            advance,
            indices: load(simd, &term.indices, 0),
            mask: load(simd, &term.mask, 0),
            shifts: [u32x8::splat(simd, rotation), u32x8::splat(simd, (32 - rotation) % 32)],
        }
    }

    /// # Safety
    ///
    /// `index` must be below the number of vectors that it was made for.
    #[inline(always)]
    unsafe fn vector(&self, simd: S, index: usize, rotates: bool) -> u8x32<S> {
        let at = index * self.advance;
        // SAFETY: the row was cut to the reach of the last vector.
        let bytes = unsafe { load_halves_unchecked(simd, self.row, at + self.starts[0], at + self.starts[1]) };
        let words: u32x8<S> = shuffle(simd, bytes, self.indices).bitcast();
        if rotates {
            (words >> self.shifts[0] | words << self.shifts[1]).to_bytes() & self.mask
        } else {
            words.to_bytes()
        }
    }
}

impl MoveBits {
    /// Keeps the first `N` terms in registers. After three that rotate, there may be more. A block has an even
    /// number of vectors.
    #[inline(always)]
    fn run_with<S: Simd, const N: usize, const ROTATES: bool>(&self, simd: S, job: Job<'_>) {
        let (first, end) = (job.blocks.start * self.vectors_per_block, job.blocks.end * self.vectors_per_block);
        let (constant, is_full, rest) = (load::<S, u8x32<S>>(simd, &self.constant, 0), self.is_full, &self.terms[N..]);
        let mut terms = [Loaded::new(simd, &self.terms[0], job.rows, end); N];
        for (loaded, term) in terms.iter_mut().zip(&self.terms) {
            *loaded = Loaded::new(simd, term, job.rows, end);
        }
        let (mut out, mut results) = (job.out, [constant; 2]);
        for pair in first / 2..end / 2 {
            for (second, result) in results.iter_mut().enumerate() {
                *result = constant;
                for term in &terms {
                    // SAFETY: the index is below `end`.
                    *result |= unsafe { term.vector(simd, 2 * pair + second, ROTATES) };
                }
                for term in if N == 3 && ROTATES { rest } else { &[] } {
                    // SAFETY: as above.
                    *result |= unsafe { Loaded::new(simd, term, job.rows, end).vector(simd, 2 * pair + second, true) };
                }
            }
            if is_full {
                store_all(&mut out, results);
            } else {
                let piece;
                (piece, out) = out.split_at_mut(48);
                store_twelves(piece, results[0]);
                store_twelves(&mut piece[24..], results[1]);
            }
        }
    }
}

impl Run for MoveBits {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, job: Job<'_>) {
        match (self.terms.len(), self.moves_bytes) {
            (0, _) if self.is_full => job.out.as_chunks_mut().0.fill(self.constant),
            (0, _) => job.out.chunks_exact_mut(12).for_each(|half| half.copy_from_slice(&self.constant[..12])),
            (1, true) => self.run_with::<S, 1, false>(simd, job),
            (2, true) => self.run_with::<S, 2, false>(simd, job),
            (3, true) => self.run_with::<S, 3, false>(simd, job),
            (4, true) => self.run_with::<S, 4, false>(simd, job),
            (1, _) => self.run_with::<S, 1, true>(simd, job),
            (2, _) => self.run_with::<S, 2, true>(simd, job),
            _ => self.run_with::<S, 3, true>(simd, job),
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
