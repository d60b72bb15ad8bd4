//! Textures, and their bilinear filter.

use super::{Register, VECTORS, WIDTH};
use crate::code::{Mask, Reg};
use fearless_simd::{Simd, f32x4, f32x8, f32x16, i32x16, prelude::*, u32x16};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// An image of four floats a texel, which is filtered bilinearly and clamped to its edge.
#[derive(Clone)]
pub struct Texture {
    size: [u32; 2],
    /// Row by row, with the last column and the last row there twice, so that every texel has all its neighbours.
    texels: Vec<[f32; 4]>,
    smaller_levels: OnceLock<Arc<Texture>>,
    /// Whether the difference of any two texels is finite, so that one without weight adds nothing.
    is_tame: OnceLock<bool>,
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({}x{})", self.size[0], self.size[1])
    }
}

impl Texture {
    /// The greatest width and height.
    pub const MAX_SIDE: u32 = 1 << 15;

    /// Makes one whose rows `fill` writes, given their numbers. Each side must be from 1 to [`Texture::MAX_SIDE`].
    pub fn from_rows(size: [u32; 2], mut fill: impl FnMut(usize, &mut [[f32; 4]])) -> Texture {
        assert!(size.iter().all(|side| (1..=Texture::MAX_SIDE).contains(side)));
        let ([width, height], mut texture) = (size.map(|side| side as usize), Texture::transparent(size));
        texture.refill(|texels, stride| {
            texels.chunks_exact_mut(stride).take(height).enumerate().for_each(|(y, row)| fill(y, &mut row[..width]));
        });
        texture
    }

    /// One of zeros, unless there is no memory for it.
    pub fn try_transparent(size: [u32; 2]) -> Option<Texture> {
        let [width, height] = size.map(|side| side as usize);
        Vec::<[f32; 4]>::new().try_reserve_exact((width + 1) * (height + 1)).ok()?;
        Some(Texture::transparent(size))
    }

    fn transparent(size: [u32; 2]) -> Texture {
        let [width, height] = size.map(|side| side as usize);
        let (smaller_levels, is_tame) = Default::default();
        Texture { size, texels: vec![[0.0; 4]; (width + 1) * (height + 1)], smaller_levels, is_tame }
    }

    fn is_tame(&self) -> bool {
        // Without an early exit, this is vectorized.
        let is_small = |all: bool, channel: &f32| all & (channel.abs() < f32::MAX / 2.0);
        *self.is_tame.get_or_init(|| self.texels.as_flattened().iter().fold(true, is_small))
    }

    /// Its mipmaps from level 1 on, side by side in one texture, which is made when it is first asked for.
    ///
    /// Of a texture that is `w` wide, level `n + 1` starts in the top row at column `w - (w >> n) + n`.
    pub fn smaller_levels(&self) -> &Arc<Texture> {
        self.smaller_levels.get_or_init(|| {
            let ([width, height], count) = (self.size, self.size[0].max(self.size[1]).ilog2());
            let mut all = Texture::transparent([width + count, (height / 2).max(1)]);
            all.refill(|texels, stride| {
                let mut level = None;
                for n in 0..count {
                    let level = level.insert(crate::mipmap::halve(level.as_ref().unwrap_or(self)));
                    let left = (width - (width >> n) + n) as usize;
                    for (to, from) in texels.chunks_exact_mut(stride).zip(level.rows()) {
                        to[left..left + from.len()].copy_from_slice(from);
                    }
                }
            });
            Arc::new(all)
        })
    }

    /// Lets `fill` replace the texels, which it is given with the number of them from one row to the next.
    pub fn refill<T>(&mut self, fill: impl FnOnce(&mut [[f32; 4]], usize) -> T) -> T {
        let [width, height] = self.size.map(|side| side as usize);
        let result = fill(&mut self.texels, width + 1);
        (self.smaller_levels, self.is_tame) = Default::default();
        self.texels.chunks_exact_mut(width + 1).for_each(|row| row[width] = row[width - 1]);
        self.texels.copy_within((height - 1) * (width + 1)..height * (width + 1), height * (width + 1));
        result
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its rows, from the top.
    pub fn rows(&self) -> impl Iterator<Item = &[[f32; 4]]> {
        let [width, height] = self.size.map(|side| side as usize);
        self.texels.chunks_exact(width + 1).take(height).map(move |row| &row[..width])
    }

    /// All positions are worked out before any texel is read, as each is a long chain of operations.
    #[inline(never)]
    pub(super) fn sample<S: Simd>(
        &self,
        simd: S,
        registers: &mut [Register],
        at: [Reg; 2],
        to: [Reg; 4],
        active: Mask,
    ) {
        vectorized!(simd, {
            let [x, y] = [&registers[at[0] as usize], &registers[at[1] as usize]];
            let (mut first, mut across, mut down) = ([[0; WIDTH]; VECTORS], Register::splat(0), Register::splat(0));
            let (mut is_translation, mut is_one_cell) = ([false; VECTORS], [false; VECTORS]);
            for vector in 0..VECTORS {
                let (column, right) = split(x.get(simd, vector), self.size[0]);
                let (row, below) = split(y.get(simd, vector), self.size[1]);
                let texel = row * (self.size[0] + 1) + column;
                let is_in_step = texel.simd_eq(u32x16::from_fn(simd, |lane| lane as u32) + texel[0]);
                is_translation[vector] = (is_in_step & right.simd_eq(right[0]) & below.simd_eq(below[0])).all_true();
                is_one_cell[vector] = texel.simd_eq(texel[0]).all_true();
                texel.store_array(&mut first[vector]);
                across.set(vector, right);
                down.set(vector, below);
            }
            let stride = self.size[0] as usize + 1;
            let rows = [&self.texels[..self.texels.len() - stride], &self.texels[stride..]];
            let to = to.map(|register| register as usize);
            assert!(to.iter().all(|&register| register < registers.len()));
            let is_tame = self.is_tame();
            for vector in (0..VECTORS).filter(|vector| (active >> (vector * WIDTH)) as u16 != 0) {
                let (first, across, down) = (&first[vector], &across.0[vector], &down.0[vector]);
                // The next blocks are likely to read on to the right.
                (0..WIDTH).step_by(4).for_each(|lane| prefetch(rows[1], first[0] as usize + 2 * WIDTH + lane));
                let colour = if !is_tame {
                    filter_wild(rows, first, [across, down]).map(|lanes| lanes.simd_into(simd))
                } else if is_translation[vector] {
                    channels(filter_run(simd, rows, first[0] as usize, [across[0], down[0]]))
                } else if is_one_cell[vector] {
                    filter_cell(rows, first[0] as usize, [across, down].map(|lanes| f32x16::from_slice(simd, lanes)))
                } else {
                    channels([
                        filter(simd, rows, first, [across, down]),
                        filter(simd, rows, &first[4..], [&across[4..], &down[4..]]),
                        filter(simd, rows, &first[8..], [&across[8..], &down[8..]]),
                        filter(simd, rows, &first[12..], [&across[12..], &down[12..]]),
                    ])
                };
                for (register, channel) in to.into_iter().zip(colour) {
                    registers[register].set(vector, channel);
                }
            }
        })
    }
}

/// The texels, and the same from the second row on.
type Rows<'a> = [&'a [[f32; 4]]; 2];

/// The pixels of four lanes, each a mix of the texels from its `first` to the right and down.
#[inline(always)]
fn filter<S: Simd>(simd: S, [upper, lower]: Rows<'_>, first: &[u32], [across, down]: [&[f32]; 2]) -> f32x16<S> {
    let mut pixels = [f32x4::splat(simd, 0.0); 4];
    for (lane, pixel) in pixels.iter_mut().enumerate() {
        let at = first[lane] as usize;
        let (above, below) = (pair(simd, upper, at), pair(simd, lower, at));
        let (left, right) = (below - above).mul_add(down[lane], above).split();
        *pixel = (right - left).mul_add(across[lane], left);
    }
    pixels[0].combine(pixels[1]).combine(pixels[2].combine(pixels[3]))
}

/// The channels of all lanes, from texels that may be infinite or NaN. One without weight must not spoil its neighbour.
#[cold]
fn filter_wild([upper, lower]: Rows<'_>, first: &[u32], [across, down]: [&[f32]; 2]) -> [[f32; WIDTH]; 4] {
    let mix = |a: f32, b: f32, t: f32| if t == 0.0 { a } else { a * (1.0 - t) + b * t };
    std::array::from_fn(|channel| {
        std::array::from_fn(|lane| {
            let column = |at: usize| mix(upper[at][channel], lower[at][channel], down[lane]);
            mix(column(first[lane] as usize), column(first[lane] as usize + 1), across[lane])
        })
    })
}

/// [`filter`], for sixteen lanes that read consecutive texels with the same weights.
#[inline(always)]
fn filter_run<S: Simd>(simd: S, [upper, lower]: Rows<'_>, first: usize, [across, down]: [f32; 2]) -> [f32x16<S>; 4] {
    let (upper, lower) = (&upper[first..first + WIDTH + 1], &lower[first..first + WIDTH + 1]);
    let (across, down) = (f32x16::splat(simd, across), f32x16::splat(simd, down));
    let mut pixels = [f32x16::splat(simd, 0.0); 4];
    for (pixels, at) in pixels.iter_mut().zip([0, 4, 8, 12]) {
        let left = mix(four(simd, upper, at), four(simd, lower, at), down);
        let right = mix(four(simd, upper, at + 1), four(simd, lower, at + 1), down);
        *pixels = mix(left, right, across);
    }
    pixels
}

/// The channels of sixteen lanes that lie between the same four texels, as where a texture is magnified or clamped.
#[inline(always)]
fn filter_cell<S: Simd>([upper, lower]: Rows<'_>, first: usize, [across, down]: [f32x16<S>; 2]) -> [f32x16<S>; 4] {
    let (upper, lower, simd) = (&upper[first..first + 2], &lower[first..first + 2], across.simd);
    let mut colour = [across; 4];
    for (channel, lanes) in colour.iter_mut().enumerate() {
        let left = mix(f32x16::splat(simd, upper[0][channel]), f32x16::splat(simd, lower[0][channel]), down);
        let right = mix(f32x16::splat(simd, upper[1][channel]), f32x16::splat(simd, lower[1][channel]), down);
        *lanes = mix(left, right, across);
    }
    colour
}

/// The red, green, blue and alpha of sixteen pixels.
#[inline(always)]
fn channels<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    let (even, odd) = ([a.unzip_low(b), c.unzip_low(d)], [a.unzip_high(b), c.unzip_high(d)]);
    [even[0].unzip_low(even[1]), odd[0].unzip_low(odd[1]), even[0].unzip_high(even[1]), odd[0].unzip_high(odd[1])]
}

/// Starts to bring a texel into the cache. It may lie beyond the texture.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch(texels: &[[f32; 4]], at: usize) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(texels.as_ptr().wrapping_add(at).cast());
    }
}

/// The last texel whose centre is not beyond a position, and the way from there to the next.
#[inline(always)]
fn split<S: Simd>(position: f32x16<S>, size: u32) -> (u32x16<S>, f32x16<S>) {
    let clamped = (position - 0.5).max(0.0).min((size - 1) as f32);
    let texel: i32x16<S> = clamped.to_int();
    // Clamped again, as the levels differ in what they make of a NaN.
    (texel.bitcast::<u32x16<S>>().min(size - 1), clamped - texel.to_float::<f32x16<S>>())
}

#[inline(always)]
fn pair<S: Simd>(simd: S, texels: &[[f32; 4]], first: usize) -> f32x8<S> {
    f32x8::from_slice(simd, texels[first..first + 2].as_flattened())
}

#[inline(always)]
fn four<S: Simd>(simd: S, texels: &[[f32; 4]], first: usize) -> f32x16<S> {
    f32x16::from_slice(simd, texels[first..first + 4].as_flattened())
}

#[inline(always)]
fn mix<S: Simd>(a: f32x16<S>, b: f32x16<S>, t: f32x16<S>) -> f32x16<S> {
    (b - a).mul_add(t, a)
}
