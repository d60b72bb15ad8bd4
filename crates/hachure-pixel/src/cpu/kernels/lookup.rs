//! Tables that each lane reads for itself: curves as cubic pieces, and the lookup tables of users.
//!
//! A lookup takes two loops over a chunk of a row. The first leaves each lane's place in memory, from where the second
//! can load it more cheaply than it could take it out of a vector.

#[cfg(target_arch = "x86_64")]
use super::compact::Compact;
use super::simd::{clamp, clamp_wide, load_halves_unchecked, unzip_words};
use crate::colour::lut;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, f32x16, i32x8, i32x16, u32x8, u32x16};

/// The samples of one wide vector.
pub type Sixteen = [f32; 16];

/// The most vectors in a chunk, which all stages work on while it is in the nearest cache.
pub const CHUNK: usize = 40;

/// Four floats that are loaded together.
pub type Entry = [f32; 4];

/// The byte at which each lane's entry starts, for each vector of a chunk.
pub type Places = [[u32; 16]; CHUNK];

/// A chunk as vectors of eight lanes.
#[inline(always)]
fn halves<T>(chunk: &mut [[T; 16]]) -> &mut [[T; 8]] {
    chunk.as_flattened_mut().as_chunks_mut().0
}

/// The first, second, third and fourth floats of eight entries.
///
/// # Safety
///
/// Each place must be that of one of the entries.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn gather<S: Simd>(simd: S, entries: &[Entry], places: &[u32; 8]) -> [f32x8<S>; 4] {
    let bytes = bytemuck::cast_slice(entries);
    let [a, b, c, d] = vectors!(simd, 4, |lane| {
        // SAFETY: the caller's promise.
        unsafe { load_halves_unchecked(simd, bytes, places[lane] as usize, places[lane + 4] as usize) }
    });
    let ([early_even, early_odd], [late_even, late_odd]) = (unzip_words(a, b), unzip_words(c, d));
    let ([first, third], [second, fourth]) = (unzip_words(early_even, late_even), unzip_words(early_odd, late_odd));
    [first.bitcast(), second.bitcast(), third.bitcast(), fourth.bitcast()]
}

/// The low bits of a float that lie within one piece of a [`Curve`], which has sixteen pieces to an octave.
const PIECE_BITS: u32 = 19;

/// A function of floats from zero up, to about six digits however steep it is near zero.
///
/// The exponent and the top bits of a float choose a cubic, and the other bits are its argument.
#[derive(Debug)]
pub struct Curve {
    /// The coefficients, from the constant up. The first piece is the value at zero.
    pieces: Vec<Entry>,
    min: f32,
    max: f32,
    #[cfg(target_arch = "x86_64")]
    compact: Option<Compact>,
}

impl Curve {
    /// All below two to the power of `least` counts as zero, and all above `max` as that.
    pub fn new(least: i32, max: f64, function: impl Fn(f64) -> f64) -> Curve {
        let (min, max) = (2f32.powi(least), max as f32);
        let start = |piece: u32| f64::from(f32::from_bits(piece << PIECE_BITS));
        let cubic = |piece: u32| {
            let width = start(piece + 1) - start(piece);
            let [a, b, c, d] = [0.0, 0.25, 0.75, 1.0].map(|way| function(start(piece) + way * width));
            // The cubic through those four points.
            let [b, c, d] = [b - a, c - a, d - a];
            let rises = [
                8.0 * b - 8.0 / 3.0 * c + d,
                (40.0 * c - 56.0 * b - 16.0 * d) / 3.0,
                (32.0 * (b - c) + 16.0 * d) / 3.0,
            ];
            let unit = f64::from(1 << PIECE_BITS);
            [a, rises[0] / unit, rises[1] / unit.powi(2), rises[2] / unit.powi(3)].map(flushed)
        };
        let others = ((min.to_bits() >> PIECE_BITS) + 1..=max.to_bits() >> PIECE_BITS).map(cubic);
        assert!(min < max);
        Curve {
            pieces: [[function(0.0) as f32, 0.0, 0.0, 0.0]].into_iter().chain(others).collect(),
            min,
            max,
            #[cfg(target_arch = "x86_64")]
            compact: Level::new().as_avx512().map(|_| Compact::new(min, max, &function)),
        }
    }

    /// Replaces the samples of a chunk by its values.
    #[inline(never)]
    pub fn apply(&self, level: Level, samples: &mut [Sixteen], places: &mut Places) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx512), Some(compact)) = (level.as_avx512(), &self.compact) {
            return compact.apply(avx512, samples, &mut |missed| {
                vectorize!(level, simd => self.look_up(simd, missed, places));
            });
        }
        vectorize!(level, simd => self.look_up(simd, samples, places));
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn look_up<S: Simd>(&self, simd: S, samples: &mut [Sixteen], places: &mut Places) {
        let (&Curve { min, max, .. }, pieces, samples) = (self, &self.pieces[..], halves(samples));
        let places = &mut halves(places)[..samples.len()];
        for at in 0..samples.len() {
            let above: u32x8<S> =
                clamp(simd, f32x8::from_slice(simd, &samples[at]), min, max).to_bits() - min.to_bits();
            (above >> PIECE_BITS << size_of::<Entry>().ilog2()).store_slice(&mut places[at]);
            let within: i32x8<S> = (above & ((1 << PIECE_BITS) - 1)).bitcast();
            within.to_float::<f32x8<S>>().store_slice(&mut samples[at]);
        }
        for at in 0..samples.len() {
            // SAFETY: there is a piece for each float from the least to the greatest, and NaN has become the least.
            let [constant, first, second, third] = unsafe { gather(simd, pieces, &places[at]) };
            let way = f32x8::from_slice(simd, &samples[at]);
            third.mul_add(way, second).mul_add(way, first).mul_add(way, constant).store_slice(&mut samples[at]);
        }
    }
}

/// Arithmetic on subnormal floats is slow, and such a coefficient adds nothing that can be seen.
pub(super) fn flushed(number: f64) -> f32 {
    if (number as f32).is_normal() { number as f32 } else { 0.0 }
}

/// For a channel's signals, the entries of a table that come before them, and the way from there to the next.
#[derive(Clone, Copy)]
struct Placing {
    factor: f32,
    offset: f32,
    last: f32,
}

impl Placing {
    #[inline(always)]
    fn new(table: &lut::Table, channel: usize) -> Placing {
        let (factor, offset) = table.placing(channel);
        Placing { factor: factor as f32, offset: offset as f32, last: (table.size - 1) as f32 }
    }

    #[inline(always)]
    fn split<S: Simd>(self, simd: S, signals: &Sixteen) -> (f32x16<S>, f32x16<S>) {
        let place =
            clamp_wide(simd, f32x16::from_slice(simd, signals).mul_add(self.factor, self.offset), 0.0, self.last);
        let before = place.floor().min(self.last - 1.0);
        (before, place - before)
    }
}

#[inline(always)]
fn store_places<S: Simd>(entries: f32x16<S>, places: &mut [u32; 16]) {
    (entries.to_int::<i32x16<S>>().bitcast::<u32x16<S>>() << size_of::<Entry>().ilog2()).store_slice(places);
}

/// Looks a chunk of one channel up in a table of curves.
#[inline(always)]
pub fn look_up_curve<S: Simd>(
    simd: S,
    table: &lut::Table,
    channel: usize,
    samples: &mut [Sixteen],
    places: &mut Places,
) {
    let placing = Placing::new(table, channel);
    for at in 0..samples.len() {
        let (before, way) = placing.split(simd, &samples[at]);
        store_places(before, &mut places[at]);
        let mut ends = [[0.0; 16]; 2];
        for lane in 0..16 {
            let entries = &table.entries[places[at][lane] as usize / size_of::<Entry>()..][..2];
            (ends[0][lane], ends[1][lane]) = (entries[0][channel], entries[1][channel]);
        }
        let (first, second) = (f32x16::from_slice(simd, &ends[0]), f32x16::from_slice(simd, &ends[1]));
        (second - first).mul_add(way, first).store_slice(&mut samples[at]);
    }
}

/// Looks a chunk up in a cube. The corners of a pixel's tetrahedron lie on the path along the cell's edges that takes
/// the greatest fraction first.
#[inline(always)]
#[allow(unsafe_code)]
pub fn look_up_cube<S: Simd>(simd: S, table: &lut::Table, colour: [&mut [Sixteen]; 3], places: &mut [Places; 3]) {
    let (count, entries) = (colour[0].len().min(CHUNK), &table.entries[..]);
    let placings = [Placing::new(table, 0), Placing::new(table, 1), Placing::new(table, 2)];
    let strides: [f32x16<S>; 3] = wide!(simd, 3, |axis| f32x16::splat(simd, table.strides()[axis] as f32));
    let diagonal: u32 = table.strides().iter().sum();
    assert!(entries.len() == table.size.pow(3) as usize);
    let [red, green, blue] = colour;
    let (red, green, blue) = (&mut red[..count], &mut green[..count], &mut blue[..count]);
    for at in 0..count {
        let ((x, r), (y, g), (z, b)) = (
            placings[0].split(simd, &red[at]),
            placings[1].split(simd, &green[at]),
            placings[2].split(simd, &blue[at]),
        );
        let first = z.mul_add(strides[2], y.mul_add(strides[1], x));
        let (higher, lower) = (r.max(g), r.min(g));
        let (greatest, least) = (higher.max(b), lower.min(b));
        // Of equal fractions, red counts as the greatest and blue as the least.
        let leading = r.simd_eq(greatest).select(strides[0], g.simd_eq(greatest).select(strides[1], strides[2]));
        let trailing = b.simd_eq(least).select(strides[2], g.simd_eq(least).select(strides[1], strides[0]));
        store_places(first, &mut places[0][at]);
        store_places(first + leading, &mut places[1][at]);
        store_places(first + diagonal as f32 - trailing, &mut places[2][at]);
        greatest.store_slice(&mut red[at]);
        higher.min(b).max(lower).store_slice(&mut green[at]);
        least.store_slice(&mut blue[at]);
    }
    let opposite = &entries[diagonal as usize..];
    let (red, green, blue, places) = (halves(red), halves(green), halves(blue), places.each_mut().map(|it| halves(it)));
    for at in 0..2 * count {
        let (greatest, middle, least) = (
            f32x8::from_slice(simd, &red[at]),
            f32x8::from_slice(simd, &green[at]),
            f32x8::from_slice(simd, &blue[at]),
        );
        let weights = [1.0 - greatest, greatest - middle, middle - least, least];
        let mut sums = [f32x8::splat(simd, 0.0); 3];
        for corner in 0..4 {
            // SAFETY: the first corner is before the last entry along each axis, and no other is more than one beyond.
            let entry = unsafe { gather(simd, if corner == 3 { opposite } else { entries }, &places[corner % 3][at]) };
            sums = vectors!(simd, 3, |channel| entry[channel].mul_add(weights[corner], sums[channel]));
        }
        sums[0].store_slice(&mut red[at]);
        sums[1].store_slice(&mut green[at]);
        sums[2].store_slice(&mut blue[at]);
    }
}
