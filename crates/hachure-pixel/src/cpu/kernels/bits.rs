//! The kernels that move bits: interleaving, swizzles, swaps, shifts, packing, widening and constants.

use super::simd::{AHEAD, NO_BYTE, Table, load, load_halves, prefetch, shuffle, store_by_halves};
#[cfg(target_arch = "x86_64")]
use super::wide::Permute;
use super::{BLOCK, Job, Kernel};
use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x32, u32x8};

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
    /// The input bytes that one group of output takes.
    advance: usize,
    rotation: u32,
}

/// The most vectors that are made from one load.
const MAX_WIDTH: usize = 4;

/// One contribution to a group: a load of 16 bytes, and for each 16 bytes of the group a shuffle, a rotation of each 32
/// bits, and a mask.
#[derive(Clone, Copy, Debug)]
struct Term {
    route: Route,
    start: usize,
    indices: [Table; MAX_WIDTH],
    masks: [Table; MAX_WIDTH],
}

impl Term {
    fn empty(route: Route, start: usize) -> Term {
        Term { route, start, indices: [Table([NO_BYTE; 32]); MAX_WIDTH], masks: Default::default() }
    }

    /// What it adds to one vector, given the bytes that it has loaded.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, bytes: u8x32<S>, vector: usize, rotates: bool) -> u8x32<S> {
        let words: u32x8<S> = shuffle(simd, bytes, self.indices[vector].get(simd)).bitcast();
        if !rotates {
            return words.to_bytes();
        }
        let rotated = words >> self.route.rotation | words << ((32 - self.route.rotation) % 32);
        rotated.to_bytes() & self.masks[vector].get::<S, u8x32<S>>(simd)
    }
}

/// Builds its output as the union of some terms.
///
/// A *group* is a whole number of units that fills 16 bytes, or a few times that. The halves of the vectors work on two
/// groups side by side.
#[derive(Debug)]
pub struct MoveBits {
    terms: Vec<Term>,
    constants: [Table; MAX_WIDTH],
    /// The multiples of 16 bytes in a group.
    width: usize,
    /// The units in two groups.
    units: usize,
    /// Whether the shuffles alone cannot do it.
    rotates: bool,
    /// Whether each term's two loads are adjacent.
    is_dense: bool,
    #[cfg(target_arch = "x86_64")]
    permute: Option<Permute>,
}

impl MoveBits {
    /// `unit` gives the origin of each bit of a unit, whose bytes must divide 16 or 48.
    pub fn new(unit: &[Origin]) -> MoveBits {
        let bytes: Vec<_> = unit.chunks(8).map(pieces_of_byte).collect();
        let all = || bytes.iter().flat_map(|(_, pieces)| pieces);
        let rotates = all().any(|piece| piece.mask != 0xff);
        let joins_planes = !rotates && all().all(|piece| 4 * piece.route.advance == bytes.len());
        let width = match bytes.len() % 3 {
            0 => 3,
            _ if joins_planes && all().any(|piece| piece.route.input >= 2) => 4,
            _ => 1,
        };
        let (units, mut pieces, mut constants) = (16 * width / bytes.len(), Vec::new(), [Table::default(); MAX_WIDTH]);
        for to in 0..16 * width {
            let (ones, own) = &bytes[to % bytes.len()];
            set_in_both_halves(&mut constants, to, *ones);
            pieces.extend(own.iter().map(|&Piece { route, from, carries, mask, .. }| {
                let from = from + to / bytes.len() * route.advance;
                Piece { route: Route { advance: route.advance * units, ..route }, from, to, carries, mask }
            }));
        }
        pieces.sort_unstable();
        let mut terms = terms_for(&pieces);
        // An idle term costs less than another copy of the loop.
        if let (3, _, true) | (3, 4, _) | (2, 3, false) = (terms.len(), width, rotates) {
            terms.push(Term::empty(terms[0].route, terms[0].start));
        }
        let is_dense = terms.iter().all(|term| term.route.advance == 16);
        MoveBits {
            terms,
            constants,
            width,
            units: 2 * units,
            rotates,
            is_dense,
            #[cfg(target_arch = "x86_64")]
            permute: as_permutation(&bytes),
        }
    }

    /// Copies bytes. Unlike a call of `memcpy` for each row, it asks for the next row in time.
    pub fn copy() -> MoveBits {
        MoveBits::new(&[0, 1, 2, 3, 4, 5, 6, 7].map(|bit| Origin::Input { input: 0, advance: 1, bit }))
    }

    /// The bytes of an input that it reads for that many blocks.
    pub fn reach(&self, input: usize, blocks: usize) -> usize {
        let last_group = 2 * blocks * BLOCK / self.units - 1;
        let terms = self.terms.iter().filter(|term| term.route.input == input);
        let reaches = terms.map(|term| last_group * term.route.advance + term.start + 16);
        #[cfg(target_arch = "x86_64")]
        let reaches = reaches.chain(self.permute.iter().map(|permute| permute.reach(blocks)));
        reaches.max().unwrap_or(0)
    }

    /// The loop for `N` terms and a width of `W`.
    #[inline(always)]
    fn run_terms<S: Simd, const N: usize, const W: usize>(&self, simd: S, job: Job<'_>, rotates: bool, is_dense: bool) {
        let (terms, rows) = (&self.terms[..N], job.rows);
        let (out, span) = job.pieces::<W>(self.units);
        let first = span.read::<16>(rows[0], 0, 0);
        let (mut halves, mut wholes) = ([[first; 2]; N], [None; N]);
        for index in 0..N {
            let Term { route: Route { input, advance, .. }, start, .. } = terms[index];
            if is_dense {
                wholes[index] = Some(span.read::<32>(rows[input], start, 32));
            } else {
                let (row, stride) = (rows[input], 2 * advance);
                halves[index] = [span.read(row, start, stride), span.read(row, start + advance, stride)];
            }
        }
        // Copies are known not to change while the output is written.
        let (mut own, constants) = ([terms[0]; N], self.constants);
        own.copy_from_slice(terms);
        // A round fills whole cache lines. A block has an even number of pieces.
        let per_round = if W == 1 { 2 } else { 1 };
        for round in 0..span.count / per_round {
            for part in 0..per_round {
                let piece = per_round * round + part;
                let mut results: [u8x32<S>; W] = vectors!(simd, W, |vector| constants[vector].get(simd));
                for index in 0..N {
                    let (low, high): (&[u8], &[u8]) = match wholes[index] {
                        Some(whole) => (whole.at(piece), &[]),
                        None => (halves[index][0].at(piece), halves[index][1].at(piece)),
                    };
                    if (part == 0 || N > 1) && (is_dense || index % 2 == 0) {
                        prefetch(simd, low, AHEAD);
                    }
                    let bytes = if is_dense { load(simd, low, 0) } else { load_halves(simd, low, high) };
                    for vector in 0..W {
                        results[vector] |= own[index].apply(simd, bytes, vector, rotates);
                    }
                }
                if part == 0 {
                    prefetch(simd, out[piece].as_flattened(), AHEAD);
                }
                store_by_halves(simd, &mut out[piece], results);
            }
        }
    }

    /// The loop for any terms.
    #[inline(always)]
    fn run_any<S: Simd, const W: usize>(&self, simd: S, job: Job<'_>) {
        let rows = job.rows;
        let (out, span) = job.pieces::<W>(self.units);
        for piece in 0..span.count {
            let mut results: [u8x32<S>; W] = vectors!(simd, W, |vector| self.constants[vector].get(simd));
            for term in &self.terms {
                let Route { input, advance, .. } = term.route;
                let row = &rows[input][term.start + 2 * (span.first + piece) * advance..];
                let bytes = load_halves(simd, row, &row[advance..]);
                for vector in 0..W {
                    results[vector] |= term.apply(simd, bytes, vector, true);
                }
            }
            store_by_halves(simd, &mut out[piece], results);
        }
    }
}

impl Kernel for MoveBits {
    fn name(&self) -> &'static str {
        "move bits"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx512), Some(permute)) = (level.as_avx512(), &self.permute) {
            return permute.run(avx512, job);
        }
        // The terms, the width, whether they rotate, and whether the loop needs them to be dense.
        macro_rules! loops {
            ($(($terms:literal, $width:literal, $rotates:literal, $is_dense:literal))*) => {
                match (self.terms.len(), self.width, self.rotates) {
                    $(($terms, $width, $rotates) if self.is_dense || !$is_dense => {
                        vectorize!(level with Avx512, simd => self.run_terms::<_, $terms, $width>(simd, job, $rotates, $is_dense))
                    })*
                    (_, 1, _) => vectorize!(level, simd => self.run_any::<_, 1>(simd, job)),
                    (_, 3, _) => vectorize!(level, simd => self.run_any::<_, 3>(simd, job)),
                    _ => unreachable!("four planes are joined by four dense terms"),
                }
            };
        }
        loops! {
            (1, 1, false, true) (1, 1, false, false) (2, 1, false, false) (3, 1, false, false) (4, 1, false, false)
            (1, 3, false, false) (3, 3, false, true) (3, 3, false, false) (4, 3, false, false) (4, 4, false, true)
            (1, 1, true, false) (2, 1, true, false) (4, 1, true, false)
        }
    }
}

/// The kernel for a unit whose bytes are each a constant, or a whole byte of the first input.
#[cfg(target_arch = "x86_64")]
fn as_permutation(bytes: &[(u8, Vec<Piece>)]) -> Option<Permute> {
    let route = Route { input: 0, rotation: 0, ..bytes.iter().find_map(|(_, pieces)| pieces.first())?.route };
    let origin = |(ones, pieces): &(u8, Vec<Piece>)| match pieces[..] {
        [] => Some(Err(*ones)),
        [Piece { route: own, from, mask: 0xff, .. }] if own == route => Some(Ok(from)),
        _ => None,
    };
    Permute::new(&bytes.iter().map(origin).collect::<Option<Vec<_>>>()?, route.advance)
}

/// Sets one byte of a group.
fn set_in_both_halves(tables: &mut [Table], at: usize, byte: u8) {
    tables[at / 16].0[at % 16] = byte;
    tables[at / 16].0[at % 16 + 16] = byte;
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
    let byte = |tables: &[Table], at: usize| tables[at / 16].0[at % 16];
    for piece in pieces {
        let slot = piece.to & !3 | (piece.to + usize::from(piece.carries)) & 3;
        let fits = |term: &Term| {
            let index = || piece.from - term.start;
            term.route == piece.route && index() < 16 && [NO_BYTE, index() as u8].contains(&byte(&term.indices, slot))
        };
        let at = terms.iter().position(fits).unwrap_or_else(|| {
            terms.push(Term::empty(piece.route, piece.from));
            terms.len() - 1
        });
        let term = &mut terms[at];
        let mask = byte(&term.masks, piece.to) | piece.mask;
        set_in_both_halves(&mut term.indices, slot, (piece.from - term.start) as u8);
        set_in_both_halves(&mut term.masks, piece.to, mask);
    }
    terms
}

/// In a product with this, the bits of a byte and the low bits of eight bytes trade places.
const DIAGONAL: u64 = 0x8040_2010_0804_0201;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// Gives each bit of a row a byte.
#[derive(Debug)]
pub struct SpreadBits;

impl Kernel for SpreadBits {
    fn name(&self) -> &'static str {
        "spread bits"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        for (out, &byte) in job.out.as_chunks_mut().0.iter_mut().zip(&job.rows[0][job.block * BLOCK / 8..]) {
            *out = (u64::from(byte).wrapping_mul(DIAGONAL) >> 7 & LOW_BITS).to_le_bytes();
        }
    }
}

/// The reverse of [`SpreadBits`]. Bits past the width are zero.
#[derive(Debug)]
pub struct GatherBits {
    pub width: usize,
}

impl Kernel for GatherBits {
    fn name(&self) -> &'static str {
        "gather bits"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        let row = job.rows[0].as_chunks().0;
        for (index, out) in (job.block * BLOCK / 8..).zip(job.out) {
            let valid = self.width.saturating_sub(8 * index).min(8);
            let bits = (u64::from_le_bytes(row[index]) & LOW_BITS).wrapping_mul(DIAGONAL) >> 56;
            *out = (bits & 0xff00 >> valid) as u8;
        }
    }
}
