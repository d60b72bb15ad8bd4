//! The kernels that crop, turn and pad.

use super::simd::{Table, load_halves, prefetch, shuffle, store};
use super::{BLOCK, Job, Kernel};
use crate::graph::Viewed;
use crate::{Plane, Type};
use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};
use std::ops::Range;

/// The rows that a quarter turn makes at once, so that it takes several samples from each cache line that it visits.
const TURNED_ROWS: usize = 16;

/// Makes the rows of a view from the frame itself. It only fills rings, and so always makes whole rows.
#[derive(Debug)]
pub struct ReadView(pub Viewed);

impl ReadView {
    pub fn sample_bits(&self) -> usize {
        (self.0.place.word.bits() * u32::from(self.0.place.step)) as usize
    }

    /// The rows that it makes at once.
    pub fn batch(&self) -> usize {
        if self.0.view.turn.transposes { TURNED_ROWS } else { 1 }
    }

    fn read_bits(&self, plane: Plane<&[u8]>, y: usize, out: &mut [u8]) {
        out.fill(0);
        for x in 0..self.0.view.size().width {
            let [column, row] = self.0.view.source([x, y as u32]).map(|it| it as usize);
            out[x as usize / 8] |= (plane.data[row * plane.stride + column / 8] << (column % 8) & 0x80) >> (x % 8);
        }
    }

    /// Makes row `y` from a row, whose samples have `N` bytes.
    fn read_row<const N: usize>(&self, level: Level, plane: Plane<&[u8]>, y: usize, out: &mut [u8]) {
        let (view, [_, row]) = (self.0.view, self.0.view.source([0, y as u32]));
        let start = row as usize * plane.stride + view.rect.x as usize * N;
        let samples = &plane.data[start..][..view.rect.size.width as usize * N];
        if !view.turn.reverses[0] {
            return out[..samples.len()].copy_from_slice(samples);
        }
        let done = if 16 % N == 0 { samples.len() / 32 * 32 } else { 0 };
        let (rest, vectors) = samples.split_at(samples.len() - done);
        let indices = Table::of_bytes(|byte| ((15 - byte % 16) / N * N + byte % N) as u8);
        vectorize!(level, simd => reverse(simd, vectors, indices, out));
        let (to, from) = (out[done..].as_chunks_mut::<N>().0, rest.as_chunks::<N>().0);
        to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from);
    }

    /// Makes some rows from `y` on, which are `pitch` bytes apart, from columns whose samples have `N` bytes.
    fn read_columns<const N: usize>(
        &self,
        level: Level,
        plane: Plane<&[u8]>,
        rows: Range<usize>,
        pitch: usize,
        out: &mut [u8],
    ) {
        let (view, width) = (self.0.view, self.0.view.size().width as usize);
        let [(top, down), (left, across)] = view.walks();
        let first_column = (left + across * if across > 0 { rows.start } else { rows.end - 1 } as i64) as usize;
        let run = |x: usize| {
            &plane.data[(top + down * x as i64) as usize * plane.stride + first_column * N..][..rows.len() * N]
        };
        // The byte at which the row for each sample of a run starts.
        let start = |sample: usize| pitch * if across > 0 { sample } else { rows.len() - 1 - sample };
        let side = if 16 % N == 0 && rows.len() == TURNED_ROWS { 16 / N } else { usize::MAX };
        vectorize!(level, simd => for x in (0..width / side).map(|square| square * side) {
            for part in 0..N {
                let mut square = [u8x16::splat(simd, 0); 16];
                for index in 0..16 / N {
                    let samples = &run(x + index)[16 * part..][..16];
                    square[index] = u8x16::from_slice(simd, samples);
                    // Nothing guesses a walk down a column, so what the next rows need is asked for now.
                    if part % 4 == 0 {
                        prefetch(simd, samples, (across * (TURNED_ROWS * N).max(64) as i64) as usize);
                    }
                }
                square = transpose::<_, N>(square);
                for index in 0..16 / N {
                    square[index].store_slice(&mut out[start(16 / N * part + index) + x * N..][..16]);
                }
            }
        });
        for x in width / side * side..width {
            for (sample, bytes) in run(x).as_chunks::<N>().0.iter().enumerate() {
                out[start(sample) + x * N..][..N].copy_from_slice(bytes);
            }
        }
    }

    fn read<const N: usize>(
        &self,
        level: Level,
        plane: Plane<&[u8]>,
        rows: Range<usize>,
        pitch: usize,
        out: &mut [u8],
    ) {
        match self.0.view.turn.transposes {
            true => self.read_columns::<N>(level, plane, rows, pitch, out),
            false => self.read_row::<N>(level, plane, rows.start, out),
        }
    }
}

/// Reverses whole vectors of samples, given the shuffle that reverses half of one.
#[inline(always)]
fn reverse<S: Simd>(simd: S, samples: &[u8], indices: Table, out: &mut [u8]) {
    let (vectors, indices) = (samples.as_chunks::<32>().0, indices.get(simd));
    let out = &mut out.as_chunks_mut().0.as_chunks_mut().0[..vectors.len()];
    for at in 0..vectors.len() {
        let vector = &vectors[vectors.len() - 1 - at];
        store(&mut out[at], [shuffle(simd, load_halves(simd, &vector[16..], vector), indices)]);
    }
}

/// Transposes a square of samples of `N` bytes, which has a vector for each row. Each round is a perfect shuffle.
#[inline(always)]
fn transpose<S: Simd, const N: usize>(mut square: [u8x16<S>; 16]) -> [u8x16<S>; 16] {
    use fearless_simd::{u16x8, u32x4, u64x2};
    macro_rules! zip {
        ($ty:ident, $a:ident, $b:ident) => {{
            let (low, high) = $a.bitcast::<$ty<S>>().interleave($b.bitcast::<$ty<S>>());
            (low.to_bytes(), high.to_bytes())
        }};
    }
    let side = 16 / N;
    for _ in 0..side.ilog2() {
        let old = square;
        for index in 0..side / 2 {
            let (a, b) = (old[index], old[index + side / 2]);
            (square[2 * index], square[2 * index + 1]) = match N {
                1 => a.interleave(b),
                2 => zip!(u16x8, a, b),
                4 => zip!(u32x4, a, b),
                _ => zip!(u64x2, a, b),
            };
        }
    }
    square
}

impl Kernel for ReadView {
    fn name(&self) -> &'static str {
        "crop and turn"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let (Viewed { place, view }, pitch) = (self.0, job.out.len().div_ceil(self.batch()));
        let (plane, rows) =
            (job.frame[usize::from(place.plane)], job.y..(job.y + self.batch()).min(view.size().height as usize));
        if place.word == Type::Bit {
            return rows.zip(job.out.chunks_mut(pitch)).for_each(|(y, out)| self.read_bits(plane, y, out));
        }
        let read = match self.sample_bits() / 8 {
            1 => ReadView::read::<1>,
            2 => ReadView::read::<2>,
            3 => ReadView::read::<3>,
            4 => ReadView::read::<4>,
            6 => ReadView::read::<6>,
            8 => ReadView::read::<8>,
            12 => ReadView::read::<12>,
            _ => ReadView::read::<16>,
        };
        read(self, level, plane, rows, pitch, job.out);
    }
}

/// Puts the rows of a picture among units of padding.
#[derive(Debug)]
pub struct Pad {
    /// A block of padding.
    pub fill: Vec<u8>,
    /// The rows and the bytes of each that the picture has.
    pub rows: Range<usize>,
    pub bytes: Range<usize>,
    /// The bytes of its last unit that are padding all the same.
    pub spare: Vec<usize>,
}

impl Kernel for Pad {
    fn name(&self) -> &'static str {
        "pad"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        debug_assert!(self.fill.len().is_multiple_of(BLOCK));
        let own = job.block * self.fill.len()..job.block * self.fill.len() + job.out.len();
        let shown = if self.rows.contains(&job.y) {
            self.bytes.start.max(own.start)..self.bytes.end.min(own.end)
        } else {
            0..0
        };
        for (start, block) in own.clone().step_by(self.fill.len()).zip(job.out.chunks_exact_mut(self.fill.len())) {
            if start < shown.start || start + block.len() > shown.end {
                block.copy_from_slice(&self.fill);
            }
        }
        if !shown.is_empty() {
            job.out[shown.start - own.start..][..shown.len()]
                .copy_from_slice(&job.rows[0][shown.start - self.bytes.start..][..shown.len()]);
            for &byte in self.spare.iter().filter(|byte| own.contains(byte)) {
                job.out[byte - own.start] = self.fill[byte % self.fill.len()];
            }
        }
    }
}
