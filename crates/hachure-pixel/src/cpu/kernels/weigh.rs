//! Kernels that compute bytes straight from interleaved pixels of three or four bytes.

use super::simd::{AHEAD, Table, load, load_halves, pack_i32_to_u8, prefetch, shuffle, store, weigh_pairs, zip_halves};
use super::{Job, Kernel, Span};
use fearless_simd::prelude::*;
use fearless_simd::{Level, i16x16, i32x8, u8x32};

/// The pixels that give one vector of output.
const PIECE: usize = 32;

/// The bytes that are read for a piece, which may start a pixel early.
const WINDOW: usize = 4 * (PIECE + 1);

/// The bytes past their last pixel that the kernels read at most.
pub const OVERRUN: usize = WINDOW - 3 * PIECE;

/// One of the four vectors of a piece, with four pixels in each half.
#[inline(always)]
fn load_pixels<S: Simd>(simd: S, bytes: &[u8], step: usize, vector: usize) -> u8x32<S> {
    match step {
        4 => load(simd, bytes, 32 * vector),
        _ => load_halves(simd, &bytes[12 * vector..], &bytes[48 + 12 * vector..]),
    }
}

/// Narrows a lane for each pixel that [`load_pixels`] gave to bytes, in the order of the pixels.
#[inline(always)]
fn narrow<S: Simd>(simd: S, step: usize, lanes: [i32x8<S>; 4]) -> [u8x32<S>; 1] {
    let bytes = pack_i32_to_u8(simd, lanes);
    [if step == 4 { zip_halves(simd, bytes) } else { bytes }]
}

/// The fraction bits of the sums of [`Weigh`].
pub const WEIGH_SHIFT: u32 = 20;

/// Computes one byte from each pixel.
///
/// A weight is the product of a small one, which is the byte's own, and a large one, which two adjacent bytes share.
/// That takes half the multiplications of four large ones.
#[derive(Debug)]
pub struct Weigh {
    step: usize,
    small: Table,
    large: Table,
    /// Spreads pixels of three bytes over four.
    spread: Table,
    offset: i32,
}

impl Weigh {
    /// The offset includes the half for rounding.
    pub fn new(step: usize, small: [i8; 4], large: [i16; 2], offset: i32) -> Weigh {
        Weigh {
            step,
            small: Table::of_bytes(|byte| small[byte % 4] as u8),
            large: Table::of_words(|word| large[word % 2] as u16),
            spread: Table::of_bytes(|byte| (byte % 16 / 4 * 3 + byte % 4) as u8),
            offset,
        }
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, step: usize) {
        let (small, large, spread) =
            (self.small.get(simd), self.large.get::<S, i16x16<S>>(simd), self.spread.get(simd));
        let (row, offset) = (job.rows[0], i32x8::splat(simd, self.offset));
        let (out, span) = job.pieces::<1>(PIECE);
        let windows = span.read::<WINDOW>(row, 0, PIECE * step);
        for piece in 0..span.count {
            prefetch(simd, &windows.at(piece)[..PIECE * step], AHEAD);
            let sums = vectors!(simd, 4, |vector| {
                let pixels = load_pixels(simd, windows.at(piece), step, vector);
                let pixels = if step == 4 { pixels } else { shuffle(simd, pixels, spread) };
                (weigh_pairs(simd, pixels, small).pairwise_dot_product(large) + offset) >> WEIGH_SHIFT
            });
            store(&mut out[piece], narrow(simd, step, sums));
        }
    }
}

impl Kernel for Weigh {
    fn name(&self) -> &'static str {
        "fused unpack and matrix"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match self.step {
            4 => vectorize!(level, simd => self.run_with(simd, job, 4)),
            _ => vectorize!(level, simd => self.run_with(simd, job, 3)),
        }
    }
}

/// The fraction bits of the weights of a [`Dot`].
pub const DOT_SHIFT: u32 = 15;

/// The taps of [`Subsample`] add up to this power of two.
pub const SUBSAMPLE_SHIFT: u32 = 3;

/// A weighted sum of the bytes of a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub weights: [i16; 4],
    /// It has [`SUBSAMPLE_SHIFT`] more fraction bits than the weights, and includes the half for rounding.
    pub offset: i32,
}

/// Halves two rows of pixels into one, and computes two bytes from each result, as chroma needs.
#[derive(Debug)]
pub struct Subsample {
    step: usize,
    width: usize,
    /// The taps are 1, 2, 1 around an even pixel, or else 2, 2 from there on.
    is_cosited: bool,
    /// Puts each channel of a pixel beside that of the next.
    pairing: Table,
    /// Each result takes its own pair of channels by the first weights, and its neighbour's by the second.
    weights: [Table; 2],
    offsets: [i32; 8],
}

impl Subsample {
    pub fn new(step: usize, width: usize, is_cosited: bool, dots: [Dot; 2]) -> Subsample {
        let weights = |swap: usize| Table::of_words(|word| dots[word % 4 / 2].weights[(word % 4) ^ swap] as u16);
        Subsample {
            step,
            width,
            is_cosited,
            pairing: Table::of_bytes(|byte| ((byte % 16 / 8 * 2 + byte % 2) * step + byte % 8 / 2) as u8),
            weights: [0, 2].map(weights),
            offsets: std::array::from_fn(|lane| dots[lane % 2].offset),
        }
    }

    /// The window of a piece at the edge, with the outermost pixels repeated.
    fn padded_window(&self, row: &[u8], piece: usize) -> [u8; WINDOW] {
        let (step, lead, mut window) = (self.step, usize::from(self.is_cosited), [0; WINDOW]);
        // Each copy has a fixed length, and the next overwrites its excess.
        let pixel = |x: usize| &row[x * step..][..4];
        let count = self.width - PIECE * piece;
        window[..4].copy_from_slice(pixel((PIECE * piece).saturating_sub(1)));
        window[lead * step..][..4 * PIECE].copy_from_slice(&row[PIECE * piece * step..][..4 * PIECE]);
        if count < PIECE {
            window[(lead + count) * step..][..4].copy_from_slice(pixel(self.width - 1));
        }
        window
    }

    /// Makes some pieces from rows that start with the first one's window.
    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, job: Job<'_>, step: usize, is_cosited: bool) {
        let (pairing, offsets) = (self.pairing.get(simd), i32x8::simd_from(simd, self.offsets));
        let weights: [i16x16<S>; 2] = vectors!(simd, 2, |index| self.weights[index].get(simd));
        let taps = u8x32::splat(simd, if is_cosited { 1 } else { 2 });
        let (rows, out) = (job.rows, job.pieces::<1>(PIECE).0);
        let span = Span { first: 0, count: out.len() };
        let rows = [span.read::<WINDOW>(rows[0], 0, PIECE * step), span.read(rows[1], 0, PIECE * step)];
        let row_bytes = self.width * step;
        for piece in 0..span.count {
            // Luma has brought these rows in, so there is time to fetch the next.
            prefetch(simd, &rows[1].at(piece)[..PIECE * step], row_bytes + AHEAD);
            let sums = vectors!(simd, 4, |vector| {
                let mut sum = i16x16::splat(simd, 0);
                for part in 0..if is_cosited { 4 } else { 2 } {
                    let pixels = load_pixels(simd, &rows[part % 2].at(piece)[part / 2 * step..], step, vector);
                    sum += weigh_pairs(simd, shuffle(simd, pixels, pairing), taps);
                }
                let swapped: i16x16<S> = shuffle(simd, sum.to_bytes(), SWAP_PAIRS.get(simd)).bitcast();
                let products = sum.pairwise_dot_product(weights[0]) + swapped.pairwise_dot_product(weights[1]);
                (products + offsets) >> (DOT_SHIFT + SUBSAMPLE_SHIFT)
            });
            store(&mut out[piece], narrow(simd, step, sums));
        }
    }

    fn run_pieces(&self, level: Level, rows: [&[u8]; 2], out: &mut [u8]) {
        let job = Job { rows: &rows, frame: &[], y: 0, phase: 0, block: 0, out };
        match (self.step, self.is_cosited) {
            (4, false) => vectorize!(level, simd => self.run_with(simd, job, 4, false)),
            (4, true) => vectorize!(level, simd => self.run_with(simd, job, 4, true)),
            (_, false) => vectorize!(level, simd => self.run_with(simd, job, 3, false)),
            (_, true) => vectorize!(level, simd => self.run_with(simd, job, 3, true)),
        }
    }
}

/// Swaps adjacent 32-bit words.
const SWAP_PAIRS: Table =
    Table([4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11]);

impl Kernel for Subsample {
    fn name(&self) -> &'static str {
        "fused matrix and subsample"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let (rows, lead) = ([job.rows[0], job.rows[job.rows.len() - 1]], usize::from(self.is_cosited));
        // A block of output has four pieces. Those past the last pixel are left as they are.
        let (mut piece, mut out) = (4 * job.block, job.out);
        let end = self.width.div_ceil(PIECE).min(piece + out.len() / 32);
        let inner = lead..end.min(if self.width.is_multiple_of(2) { end } else { self.width / PIECE });
        while piece < end {
            let count = if inner.contains(&piece) { inner.end - piece } else { 1 };
            let own = out.split_off_mut(..32 * count).expect("room for the pieces");
            if inner.contains(&piece) {
                self.run_pieces(level, rows.map(|row| &row[(PIECE * piece - lead) * self.step..]), own);
            } else {
                let windows = rows.map(|row| self.padded_window(row, piece));
                self.run_pieces(level, [&windows[0], &windows[1]], own);
            }
            piece += count;
        }
    }
}
