//! The kernel for all that works on whole pixels: transfer functions, tone mapping, lookup tables, the matrices between
//! them, and what goes into an effect.
//!
//! Its row holds one channel after another, in floats. It is filled a chunk at a time, and each stage then changes that
//! chunk where it is.

use super::float::Sample;
use super::lookup::{CHUNK, Curve, Places, Sixteen, look_up_cube, look_up_curve};
use super::quick::{self, Root};
use super::simd::clamp_wide;
use super::{Job, Kernel};
use crate::colour::lut::Kind;
use crate::{Lut, Type};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i32x16, u8x64, u32x16};
use std::sync::Arc;

/// The wide vectors that [`load`] gives.
const HALF_BLOCK: usize = 2;

/// [`Sample::load`], in wide vectors.
#[inline(always)]
fn load<S: Simd>(simd: S, sample: Sample, row: &[u8], half: usize) -> [f32x16<S>; HALF_BLOCK] {
    let words = inlined!(|index: usize| u8x64::from_slice(simd, &row.as_chunks::<64>().0[HALF_BLOCK * half + index]));
    match sample {
        Sample { ty: Type::F32, limits: None, .. } => wide!(simd, HALF_BLOCK, |index| words(index).bitcast()),
        Sample { ty: Type::U32, shift, mask: mask @ ..0x8000_0000, .. } => wide!(simd, HALF_BLOCK, |index| {
            (words(index).bitcast::<u32x16<S>>() >> shift & mask).bitcast::<i32x16<S>>().to_float()
        }),
        _ => {
            let [a, b, c, d] = sample.load(simd, row, half);
            [a.combine(b), c.combine(d)]
        }
    }
}

/// A new channel: factors for three values, an offset, and what it is then clamped to.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub factors: [f32; 3],
    pub offset: f32,
    pub limits: Option<(f32, f32)>,
}

impl Row {
    #[inline(always)]
    fn limit<S: Simd>(self, simd: S, value: f32x16<S>) -> f32x16<S> {
        if let Some((min, max)) = self.limits { clamp_wide(simd, value, min, max) } else { value }
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(self, simd: S, [a, b, c]: [f32x16<S>; 3]) -> f32x16<S> {
        self.limit(
            simd,
            c.mul_add(self.factors[2], b.mul_add(self.factors[1], a.mul_add(self.factors[0], self.offset))),
        )
    }
}

/// How some channels are filled.
#[derive(Debug)]
pub enum Fill {
    /// Three, from the next three inputs, which are finite.
    Mixed([Sample; 3], [Row; 3]),
    /// The same from five: the second and the third term are floats, blended from two rows by the weights of a phase.
    Blended([Sample; 3], Vec<[f32; 2]>, [Row; 3]),
    /// One, from the next input and by the first factor.
    Apart(Sample, Row),
    /// One.
    Constant(f32),
}

/// What is done to red, green and blue.
#[derive(Clone, Debug)]
pub enum Stage {
    /// The channels are finite.
    Matrix([Row; 3]),
    /// Each channel is limited. NaN gives the minimum.
    Clamp(f32, f32),
    /// Each channel goes through a curve.
    Curve(Arc<Curve>),
    /// Each channel, which is from 0 to 1, is [roughly](quick) decoded from PQ.
    QuickPq,
    /// Each channel is raised to a power.
    Root(Root),
    /// Each channel, which is not negative, is encoded as sRGB by its root.
    Srgb(Root),
    /// All are multiplied by a function of their weighted sum. They are not negative.
    Gain([f32; 3], Arc<Curve>),
    /// [`ToneCurve::map`](crate::colour::tone::ToneCurve::map). The curve gives how far the tone rises beyond the knee.
    Tone {
        knee: f32,
        rises: Arc<Curve>,
    },
    Lut(Lut),
}

/// It only fills rings, and so always makes a whole row.
#[derive(Debug)]
pub struct Colour {
    pub fills: Vec<Fill>,
    pub stages: Vec<Stage>,
    /// Three, or with alpha four.
    pub channels: usize,
}

/// A chunk of red, green and blue.
type Chunk<'a> = [&'a mut [Sixteen]; 3];

/// What stages keep between their loops.
struct Scratch {
    places: [Places; 3],
    values: [Sixteen; CHUNK],
}

#[inline(always)]
fn get<S: Simd>(simd: S, [red, green, blue]: &Chunk<'_>, at: usize) -> [f32x16<S>; 3] {
    [f32x16::from_slice(simd, &red[at]), f32x16::from_slice(simd, &green[at]), f32x16::from_slice(simd, &blue[at])]
}

#[inline(always)]
fn set<S: Simd>(chunk: &mut Chunk<'_>, at: usize, colour: [f32x16<S>; 3]) {
    for channel in 0..3 {
        colour[channel].store_slice(&mut chunk[channel][at]);
    }
}

/// The same chunk, of which the compiler knows that all channels have one length.
#[inline(always)]
fn evened<'a>([red, green, blue]: &'a mut Chunk<'_>) -> Chunk<'a> {
    let count = red.len().min(CHUNK);
    [&mut red[..count], &mut green[..count], &mut blue[..count]]
}

#[inline(always)]
fn fill_mixed<S: Simd>(
    simd: S,
    samples: [Sample; 3],
    blend: Option<[f32; 2]>,
    rows: [Row; 3],
    inputs: &[&[u8]],
    first: usize,
    chunk: &mut Chunk<'_>,
) {
    let (mut chunk, inputs) = (evened(chunk), &inputs[..if blend.is_some() { 5 } else { 3 }]);
    for half in 0..chunk[0].len() / HALF_BLOCK {
        let read = inlined!(|sample: Sample, row: usize| load(simd, sample, inputs[row], first / HALF_BLOCK + half));
        let centred = inlined!(|term: usize| -> [f32x16<S>; HALF_BLOCK] {
            let centre = samples[term].centre;
            let Some([above, below]) = blend.filter(|_| term > 0) else {
                let values = read(samples[term], term);
                return wide!(simd, HALF_BLOCK, |index| values[index] - centre);
            };
            let (upper, lower) =
                (read(Sample::whole(Type::F32), 2 * term - 1), read(Sample::whole(Type::F32), 2 * term));
            wide!(simd, HALF_BLOCK, |index| lower[index].mul_add(below, upper[index].mul_add(above, -centre)))
        });
        let terms = [centred(0), centred(1), centred(2)];
        for index in 0..HALF_BLOCK {
            let values = wide!(simd, 3, |term| terms[term][index]);
            set(&mut chunk, HALF_BLOCK * half + index, wide!(simd, 3, |channel| rows[channel].apply(simd, values)));
        }
    }
}

#[inline(always)]
fn fill_apart<S: Simd>(simd: S, sample: Sample, row: Row, input: &[u8], first: usize, channel: &mut [Sixteen]) {
    let halves = channel.as_chunks_mut::<HALF_BLOCK>().0;
    for half in 0..halves.len() {
        let values = load(simd, sample, input, first / HALF_BLOCK + half);
        for index in 0..HALF_BLOCK {
            row.limit(simd, values[index].mul_add(row.factors[0], row.offset)).store_slice(&mut halves[half][index]);
        }
    }
}

#[inline(always)]
fn mix<S: Simd>(simd: S, rows: [Row; 3], chunk: &mut Chunk<'_>) {
    let mut chunk = evened(chunk);
    for at in 0..chunk[0].len() {
        let colour = get(simd, &chunk, at);
        set(&mut chunk, at, wide!(simd, 3, |channel| rows[channel].apply(simd, colour)));
    }
}

#[inline(always)]
fn limit<S: Simd>(simd: S, min: f32, max: f32, chunk: &mut Chunk<'_>) {
    let mut chunk = evened(chunk);
    for at in 0..chunk[0].len() {
        let colour = get(simd, &chunk, at);
        set(&mut chunk, at, wide!(simd, 3, |channel| clamp_wide(simd, colour[channel], min, max)));
    }
}

#[inline(always)]
fn amplify<S: Simd>(simd: S, weights: [f32; 3], curve: &Curve, chunk: &mut Chunk<'_>, scratch: &mut Scratch) {
    let (mut chunk, luminance) = (evened(chunk), Row { factors: weights, offset: 0.0, limits: None });
    let gains = &mut scratch.values[..chunk[0].len()];
    for at in 0..gains.len() {
        luminance.apply(simd, get(simd, &chunk, at)).store_slice(&mut gains[at]);
    }
    curve.apply(simd.level(), gains, &mut scratch.places[0]);
    for at in 0..gains.len() {
        let (colour, gain) = (get(simd, &chunk, at), f32x16::from_slice(simd, &gains[at]));
        set(&mut chunk, at, wide!(simd, 3, |channel| colour[channel] * gain));
    }
}

#[inline(always)]
fn map_tones<S: Simd>(simd: S, knee: f32, rises: &Curve, chunk: &mut Chunk<'_>, scratch: &mut Scratch) {
    let mut chunk = evened(chunk);
    let tones = &mut scratch.values[..chunk[0].len()];
    for at in 0..tones.len() {
        let [red, green, blue] = get(simd, &chunk, at);
        (red.max(green).max(blue) - knee).store_slice(&mut tones[at]);
    }
    rises.apply(simd.level(), tones, &mut scratch.places[0]);
    for at in 0..tones.len() {
        let colour @ [red, green, blue] = get(simd, &chunk, at);
        let (least, greatest) = (red.min(green).min(blue.min(0.0)), red.max(green).max(blue.max(f32::MIN_POSITIVE)));
        let factor = (f32x16::from_slice(simd, &tones[at]) + greatest.min(knee)) / (greatest - least);
        set(&mut chunk, at, wide!(simd, 3, |channel| (colour[channel] - least) * factor));
    }
}

impl Stage {
    fn run(&self, level: Level, chunk: &mut Chunk<'_>, scratch: &mut Scratch) {
        match self {
            Stage::Matrix(rows) => vectorize!(level with Avx512, simd => mix(simd, *rows, chunk)),
            &Stage::Clamp(min, max) => vectorize!(level with Avx512, simd => limit(simd, min, max, chunk)),
            Stage::Curve(curve) => {
                chunk.iter_mut().for_each(|channel| curve.apply(level, channel, &mut scratch.places[0]));
            }
            Stage::QuickPq => chunk.iter_mut().for_each(|channel| {
                vectorize!(level with Avx512, simd => quick::decode_pq(simd, channel));
            }),
            Stage::Root(root) => chunk.iter_mut().for_each(|channel| {
                vectorize!(level with Avx512, simd => root.encode(simd, channel));
            }),
            Stage::Srgb(root) => chunk.iter_mut().for_each(|channel| {
                vectorize!(level with Avx512, simd => root.encode_srgb(simd, channel));
            }),
            Stage::Gain(weights, curve) => {
                vectorize!(level with Avx512, simd => amplify(simd, *weights, curve, chunk, scratch))
            }
            Stage::Tone { knee, rises } => {
                vectorize!(level with Avx512, simd => map_tones(simd, *knee, rises, chunk, scratch))
            }
            Stage::Lut(lut) => {
                for table in lut.tables() {
                    if table.kind == Kind::Cube {
                        vectorize!(level with Avx512, simd => look_up_cube(simd, table, evened(chunk), &mut scratch.places));
                        continue;
                    }
                    for (channel, samples) in chunk.iter_mut().enumerate() {
                        vectorize!(level, simd => look_up_curve(simd, table, channel, samples, &mut scratch.places[0]));
                    }
                }
            }
        }
    }
}

impl Colour {
    /// Fills a chunk of each channel, which starts at the vector `first` of its row.
    fn fill(
        &self,
        level: Level,
        mut inputs: &[&[u8]],
        phase: usize,
        first: usize,
        mut channels: &mut [&mut [Sixteen]],
    ) {
        for fill in &self.fills {
            let (read, filled) = match *fill {
                Fill::Mixed(samples, rows) => {
                    let chunk = channels.first_chunk_mut().expect("three channels");
                    vectorize!(level with Avx512, simd => fill_mixed(simd, samples, None, rows, inputs, first, chunk));
                    (3, 3)
                }
                Fill::Blended(samples, ref blends, rows) => {
                    let (chunk, blend) = (channels.first_chunk_mut().expect("three channels"), Some(blends[phase]));
                    vectorize!(level with Avx512, simd => fill_mixed(simd, samples, blend, rows, inputs, first, chunk));
                    (5, 3)
                }
                Fill::Apart(sample, row) => {
                    vectorize!(level with Avx512, simd => fill_apart(simd, sample, row, inputs[0], first, channels[0]));
                    (1, 1)
                }
                Fill::Constant(value) => {
                    channels[0].fill([value; 16]);
                    (0, 1)
                }
            };
            (inputs, channels) = (&inputs[read..], &mut channels[filled..]);
        }
    }
}

impl Kernel for Colour {
    fn name(&self) -> &'static str {
        if self.channels == 4 { "colours for an effect" } else { "fused colour maps" }
    }

    fn run(&self, level: Level, job: Job<'_>) {
        let row: &mut [Sixteen] = bytemuck::cast_slice_mut(job.out);
        let (length, mut scratch) =
            (row.len() / self.channels, Scratch { places: [[[0; 16]; CHUNK]; 3], values: [[0.0; 16]; CHUNK] });
        for first in (0..length).step_by(CHUNK) {
            let mut channels =
                row.chunks_exact_mut(length).map(|channel| &mut channel[first..length.min(first + CHUNK)]);
            let mut channels: [_; 4] = std::array::from_fn(|_| channels.next().unwrap_or_default());
            self.fill(level, job.rows, job.phase, first, &mut channels);
            for stage in &self.stages {
                stage.run(level, channels.first_chunk_mut().expect("three channels"), &mut scratch);
            }
        }
    }
}
