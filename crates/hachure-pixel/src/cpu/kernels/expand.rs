//! Kernels that compute three channels from three terms, and interleave them into pixels.
//!
//! They take the matrix that gives R, G and B from Y, V and U: all channels share the first term, the first two take
//! the second, and the last two the third. Each term is taken about its centre, where the channels are equal.

use super::simd::{
    AHEAD, NO_BYTE, Table, clamp, cross_quarters, load, load_halves, load_u16_as_i32, multiply_fraction, pack_u8,
    pack_u16, prefetch, round, shuffle, store_pixels, unzip_words, weigh_pairs,
};
use super::{Job, Kernel};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, i16x16, i32x8, u8x32};

/// The order of the channels in a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub(super) indices: Table,
    /// Whether a pixel has a fourth channel.
    has_four: bool,
    /// The value of that channel.
    pub(super) constant: u16,
}

impl Layout {
    /// `channels` says which of the four each word of a pixel is. A word has one or two bytes.
    pub fn new(channels: &[usize], bytes: usize, constant: u16) -> Layout {
        // Each half comes with four bytes of each channel.
        let index = |byte: usize| {
            let (pixel, word) = (byte / bytes / channels.len(), byte / bytes % channels.len());
            if pixel * bytes < 4 { (4 * channels[word] + pixel * bytes + byte % bytes) as u8 } else { NO_BYTE }
        };
        Layout { indices: Table::of_bytes(|byte| index(byte % 16)), has_four: channels.len() == 4, constant }
    }
}

/// Interleaves two packed pairs of channels. Each half of the first result has the first pixels of that half.
#[inline(always)]
fn interleave<S: Simd>(simd: S, first: u8x32<S>, second: u8x32<S>, indices: u8x32<S>) -> [u8x32<S>; 2] {
    let [early, late] = unzip_words(first, second);
    [shuffle(simd, early, indices), shuffle(simd, late, indices)]
}

/// The fraction bits of the sums of [`Fixed`].
pub const EXPAND_SHIFT: i32 = 5;

/// The pixel, of sixteen, that [`Fixed`] keeps in a lane. In this order, they come out of [`interleave`] in their own.
pub fn pixel_of_lane(lane: usize) -> usize {
    lane & 3 | (lane & 4) << 1 | (lane & 8) >> 1
}

/// How the terms of [`Fixed`] are stored. The first has one row, and the others one or two each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Each is a byte, which is picked into the top of its lane.
    Bytes,
    /// The first is as in `Bytes`. The others are weighted sums of two bytes from each of two rows.
    Filtered,
    /// They are words. The first is masked, and the others are blended from two rows.
    Words,
}

/// The first and the last row of the second term, and of the third.
#[inline(always)]
pub(super) fn other_rows<'a>(rows: &[&'a [u8]]) -> [&'a [u8]; 4] {
    let taps = rows.len() / 2;
    [rows[1], rows[taps], rows[1 + taps], rows[2 * taps]]
}

/// Makes pixels of bytes, in fixed point.
#[derive(Debug)]
pub struct Fixed {
    pub form: Form,
    /// For bytes, the shuffle that takes each term from sixteen bytes of its row.
    pub picks: [Table; 3],
    /// For bytes, how far sixteen pixels move on in the row of the first term, and in those of the others.
    pub advances: [usize; 2],
    /// For words, what each term is multiplied by to fill them, and then the mask of the first.
    pub lifts: [i16; 3],
    pub mask: i16,
    /// For each phase, the weights of the bytes of the two rows; or for words, only that of the second row.
    pub blends: Vec<[Table; 2]>,
    pub centres: [i16; 3],
    /// The weight of the first term, two of the second, and two of the third, times 2^15.
    pub weights: [i16; 5],
    /// The value at the centre, with the half for rounding.
    pub offset: i16,
    pub layout: Layout,
}

impl Fixed {
    /// `form` is its own, and `N` the bytes of a pixel.
    #[inline(always)]
    fn run_with<S: Simd, const N: usize>(&self, simd: S, job: Job<'_>, form: Form) {
        let picks: [u8x32<S>; 3] = vectors!(simd, 3, |term| self.picks[term].get(simd));
        let blends: [u8x32<S>; 2] = vectors!(simd, 2, |row| self.blends[job.phase][row].get(simd));
        let centres = vectors!(simd, 3, |term| i16x16::splat(simd, self.centres[term]));
        let weights = vectors!(simd, 5, |index| i16x16::splat(simd, self.weights[index]));
        let (lifts, mask) =
            (vectors!(simd, 3, |term| i16x16::splat(simd, self.lifts[term])), i16x16::splat(simd, self.mask));
        let (offset, constant) = (i16x16::splat(simd, self.offset), i16x16::splat(simd, self.layout.constant as i16));
        let (order, [own, shared]) = (self.layout.indices.get(simd), self.advances);

        let (first, [a, b, c, d]) = (job.rows[0], other_rows(job.rows));
        let (out, span) = job.pieces::<N>(32);
        let (span, is_words) = (span.divided(2), matches!(form, Form::Words));
        let (mut bytes, mut words) = ([None; 5], [None; 5]);
        for index in 0..5 {
            let row = [first, a, b, c, d][index];
            match is_words {
                true => words[index] = Some(span.read::<32>(row, 0, 32)),
                false => bytes[index] = Some(span.read::<16>(row, 0, if index == 0 { own } else { shared })),
            }
        }
        for piece in 0..out.len() {
            let mut pixels = [order; 4];
            for half in 0..2 {
                let rows: [u8x32<S>; 5] = vectors!(simd, 5, |row| match (bytes[row], words[row]) {
                    (Some(bytes), _) => {
                        let bytes = bytes.at(2 * piece + half);
                        if row + half == 0 {
                            prefetch(simd, bytes, AHEAD);
                        }
                        shuffle(simd, load_halves(simd, bytes, bytes), picks[row.div_ceil(2)])
                    }
                    (_, words) => load(simd, words.expect("bytes or words").at(2 * piece + half), 0),
                });
                let terms: [i16x16<S>; 3] = vectors!(simd, 3, |term| {
                    let (upper, lower) = (rows[(2 * term).saturating_sub(1)], rows[2 * term]);
                    let value: i16x16<S> = match (form, term) {
                        (Form::Words, 0) => cross_quarters(simd, (upper.bitcast::<i16x16<S>>() * lifts[0]) & mask),
                        (Form::Words, _) => cross_quarters(simd, blend(simd, upper, lower, blends[1]) * lifts[term]),
                        (Form::Filtered, 1..) => {
                            weigh_pairs(simd, upper, blends[0]) + weigh_pairs(simd, lower, blends[1])
                        }
                        _ => upper.bitcast(),
                    };
                    value - centres[term]
                });
                let products: [i16x16<S>; 5] =
                    vectors!(simd, 5, |index| multiply_fraction(simd, terms[index.div_ceil(2)], weights[index]));
                let (grey, own) = (products[0] + offset, [products[1], products[2] + products[3], products[4]]);
                let [x, y, z] = vectors!(simd, 3, |channel| (grey + own[channel]) >> EXPAND_SHIFT as u32);
                [pixels[2 * half], pixels[2 * half + 1]] =
                    interleave(simd, pack_u8(simd, x, y), pack_u8(simd, z, constant), order);
            }
            store_pixels(simd, &mut out[piece], pixels);
        }
    }
}

/// Blends words whose difference fits, given the stored weight of the second.
#[inline(always)]
fn blend<S: Simd>(simd: S, first: u8x32<S>, second: u8x32<S>, weight: u8x32<S>) -> i16x16<S> {
    let (first, second): (i16x16<S>, i16x16<S>) = (first.bitcast(), second.bitcast());
    first + multiply_fraction(simd, first - second, weight.bitcast())
}

impl Kernel for Fixed {
    fn name(&self) -> &'static str {
        match self.form {
            Form::Bytes => "fused matrix and interleave",
            Form::Filtered => "fused filter, matrix and interleave",
            Form::Words => "fused blend, matrix and interleave",
        }
    }

    fn run(&self, level: Level, job: Job<'_>) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx512), Form::Filtered, true) = (level.as_avx512(), self.form, self.layout.has_four) {
            return super::wide::expand(avx512, self, job);
        }
        match (self.form, self.layout.has_four) {
            (Form::Bytes, false) => vectorize!(level, simd => self.run_with::<_, 3>(simd, job, Form::Bytes)),
            (Form::Bytes, true) => vectorize!(level, simd => self.run_with::<_, 4>(simd, job, Form::Bytes)),
            (Form::Filtered, false) => {
                vectorize!(level, simd => self.run_with::<_, 3>(simd, job, Form::Filtered))
            }
            (Form::Filtered, true) => {
                vectorize!(level, simd => self.run_with::<_, 4>(simd, job, Form::Filtered))
            }
            (Form::Words, false) => vectorize!(level, simd => self.run_with::<_, 3>(simd, job, Form::Words)),
            (Form::Words, true) => vectorize!(level, simd => self.run_with::<_, 4>(simd, job, Form::Words)),
        }
    }
}

/// Makes pixels of 16-bit words, in floats.
#[derive(Debug)]
pub struct Float {
    pub sums: FloatSums,
    pub layout: Layout,
}

#[derive(Debug)]
pub enum FloatSums {
    /// Each channel is a float of its own, with a factor and an offset.
    Apart([(f32, f32); 3]),
    /// The first term is some bits of a word, and has no centre. The others are floats, blended from two rows by the
    /// weights of a phase. The magnitudes of the sums are below 2^22.
    Mixed { mask: u16, blends: Vec<[f32; 2]>, centres: [f32; 2], weights: [f32; 5], offset: f32 },
}

impl Float {
    /// Eight pixels, in two vectors.
    #[inline(always)]
    fn pack<S: Simd>(simd: S, Layout { indices, constant, .. }: Layout, channels: [f32x8<S>; 3]) -> [u8x32<S>; 2] {
        let [x, y, z] = vectors!(simd, 3, |channel| round(simd, channels[channel]));
        let (first, second) = (pack_u16(simd, x, y), pack_u16(simd, z, i32x8::splat(simd, constant.into())));
        let [early, late] = interleave(simd, first.to_bytes(), second.to_bytes(), indices.get(simd));
        let (early, late) = (early.split(), late.split());
        [early.0.combine(late.0), early.1.combine(late.1)]
    }

    #[inline(always)]
    fn run_apart<S: Simd, const N: usize>(&self, simd: S, job: Job<'_>, scales: [(f32, f32); 3]) {
        let (rows, layout) = (job.rows, self.layout);
        let (out, span) = job.pieces::<N>(16);
        let rows = [span.read::<64>(rows[0], 0, 64), span.read(rows[1], 0, 64), span.read(rows[2], 0, 64)];
        for piece in 0..span.count {
            let mut pixels = [u8x32::splat(simd, 0); 4];
            for half in 0..2 {
                let channels = vectors!(simd, 3, |channel| {
                    let value: f32x8<S> = load(simd, rows[channel].at(piece), 32 * half);
                    clamp(simd, value.mul_add(scales[channel].0, scales[channel].1), 0.0, 65535.0)
                });
                [pixels[2 * half], pixels[2 * half + 1]] = Float::pack(simd, layout, channels);
            }
            store_pixels(simd, &mut out[piece], pixels);
        }
    }

    #[inline(always)]
    fn run_mixed<S: Simd, const N: usize>(&self, simd: S, job: Job<'_>) {
        let FloatSums::Mixed { mask, ref blends, centres, weights, offset } = self.sums else { return };
        let (first, [a, b, c, d], layout) = (job.rows[0], other_rows(job.rows), self.layout);
        let (blend, mask) = (blends[job.phase], i32x8::splat(simd, mask.into()));
        let (out, span) = job.pieces::<N>(16);
        let first = span.read::<32>(first, 0, 32);
        let others = [[span.read::<64>(a, 0, 64), span.read(b, 0, 64)], [span.read(c, 0, 64), span.read(d, 0, 64)]];
        for piece in 0..span.count {
            let mut pixels = [u8x32::splat(simd, 0); 4];
            prefetch(simd, first.at(piece), AHEAD);
            for half in 0..2 {
                let first: f32x8<S> = (load_u16_as_i32(simd, first.at(piece), 16 * half) & mask).to_float();
                let [second, third]: [f32x8<S>; 2] = vectors!(simd, 2, |term| {
                    let [upper, lower]: [f32x8<S>; 2] =
                        vectors!(simd, 2, |row| load(simd, others[term][row].at(piece), 32 * half));
                    lower.mul_add(blend[1], upper.mul_add(blend[0], -centres[term]))
                });
                let grey = first.mul_add(weights[0], offset);
                let middle = third.mul_add(weights[3], second.mul_add(weights[2], grey));
                let channels = [second.mul_add(weights[1], grey), middle, third.mul_add(weights[4], grey)];
                [pixels[2 * half], pixels[2 * half + 1]] = Float::pack(simd, layout, channels);
            }
            store_pixels(simd, &mut out[piece], pixels);
        }
    }
}

impl Kernel for Float {
    fn name(&self) -> &'static str {
        "fused float matrix and interleave"
    }

    fn run(&self, level: Level, job: Job<'_>) {
        match (&self.sums, self.layout.has_four) {
            (&FloatSums::Apart(scales), false) => vectorize!(level, simd => self.run_apart::<_, 3>(simd, job, scales)),
            (&FloatSums::Apart(scales), true) => vectorize!(level, simd => self.run_apart::<_, 4>(simd, job, scales)),
            (_, false) => vectorize!(level, simd => self.run_mixed::<_, 3>(simd, job)),
            (_, true) => vectorize!(level, simd => self.run_mixed::<_, 4>(simd, job)),
        }
    }
}
