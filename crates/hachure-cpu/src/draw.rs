//! Drawing a whole picture: bands of blocks, shared out between threads.

use crate::code::{BLOCK, Mask};
use crate::run::{Register, WIDTH, vectorized};
use crate::{Bindings, Machine, Program, Runaway};
use fearless_simd::{Simd, dispatch, f32x4, f32x16, i32x16, prelude::*};
use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock, PoisonError};

/// The [`Program::cost`] times the pixels for which a further thread pays: a few times what waking one takes.
const WORK_PER_THREAD: u64 = 4_000_000;

/// The pixels, and the cost times the pixels, from which making machine code pays.
const NATIVE_FROM: (u64, u64) = (1 << 13, 2_000_000);

/// How the shader's colour is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Red, green, blue and alpha, each clamped to 0..1 and rounded to a byte.
    Rgba8,
    /// The same, with blue first and red third.
    Bgra8,
    /// Like [`Format::Rgba8`], after the colour is divided by alpha.
    StraightRgba8,
    /// Four floats, untouched.
    RgbaF32,
}

impl Format {
    /// The bytes that a pixel takes.
    pub fn bytes(self) -> usize {
        if self == Format::RgbaF32 { 16 } else { 4 }
    }
}

/// The memory to draw into.
#[derive(Debug)]
pub struct Target<'a> {
    /// The rows, from the top. They must all fit, but the last needs no padding.
    pub bytes: &'a mut [u8],
    /// The width and height.
    pub size: [u32; 2],
    /// The bytes from one row to the next.
    pub stride: usize,
    /// How a pixel is stored.
    pub format: Format,
}

impl Program {
    /// Runs the shader on every pixel of `target`, with up to `threads` threads: the caller's, and some of the
    /// current rayon pool.
    ///
    /// A discarded pixel becomes zero.
    pub fn draw<'a>(
        &self,
        bindings: &Bindings<'_>,
        target: Target<'a>,
        threads: Option<NonZeroUsize>,
    ) -> Result<(), Runaway> {
        let Target { bytes, size, stride, format } = target;
        let [width, height] = size.map(|side| side as usize);
        if width == 0 || height == 0 {
            return Ok(());
        }
        let pixels = u64::from(size[0]) * u64::from(size[1]);
        if pixels >= NATIVE_FROM.0 && pixels.saturating_mul(self.cost()) >= NATIVE_FROM.1 {
            self.make_native(bindings.level);
        }
        let count = self.thread_count(size, threads);
        let rows = height.div_ceil(count).next_multiple_of(BLOCK[1]);
        let share = |(bytes, top): (&'a mut [u8], usize)| {
            let tops = (top..height.min(top + rows)).step_by(BLOCK[1]);
            Mutex::new(bytes.chunks_mut(stride.saturating_mul(BLOCK[1])).zip(tops))
        };
        let shares =
            Vec::from_iter(bytes.chunks_mut(stride.saturating_mul(rows)).zip((0..height).step_by(rows)).map(share));
        let lock = |index: usize| shares[index % shares.len()].lock().unwrap_or_else(PoisonError::into_inner);
        // A thread helps others only once its own share is done, so from frame to frame its pixels stay in its cache.
        let next = |own: usize| {
            let band = lock(own).next();
            band.or_else(|| (own + 1..own + shares.len()).find_map(|other| lock(other).next_back()))
        };
        let runaway = OnceLock::new();
        let work = |own: usize| {
            let mut machine = Machine::new(self, bindings);
            while let (None, Some((bytes, top))) = (runaway.get(), next(own)) {
                let band = Target { bytes, size: [width as u32, BLOCK[1].min(height - top) as u32], stride, format };
                if let Err(error) = dispatch!(bindings.level, simd => draw_band(simd, &mut machine, band, top)) {
                    _ = runaway.set(error);
                }
            }
        };
        match shares.len() {
            1 => work(0),
            count => rayon::in_place_scope(|scope| {
                (1..count).for_each(|own| scope.spawn(move |_| work(own)));
                work(0);
            }),
        }
        runaway.into_inner().map_or(Ok(()), Err)
    }

    /// How many threads pay for a picture.
    fn thread_count(&self, [width, height]: [u32; 2], most: Option<NonZeroUsize>) -> usize {
        let work = (self.cost() + 10).saturating_mul(u64::from(width) * u64::from(height));
        match most.map_or(usize::MAX, NonZeroUsize::get).min(1 + (work / WORK_PER_THREAD) as usize) {
            // A small picture does not even start the pool.
            1 => 1,
            count => count.min(rayon::current_num_threads()),
        }
    }
}

/// The lanes of the quads that have a pixel within `width` and `height`.
fn covering(width: usize, height: usize) -> Mask {
    let row = (1 << width.next_multiple_of(2)) - 1;
    (0..height.next_multiple_of(2)).fold(0, |mask, y| mask | row << (y * WIDTH))
}

#[inline(always)]
fn draw_band<S: Simd>(simd: S, machine: &mut Machine<'_>, band: Target<'_>, top: usize) -> Result<(), Runaway> {
    let ([width, height], pixel) = (band.size.map(|side| side as usize), band.format.bytes());
    let whole = covering(WIDTH, height);
    for left in (0..width).step_by(WIDTH) {
        let count = WIDTH.min(width - left);
        machine.run_block(simd, [left, top], [0, 1], if count == WIDTH { whole } else { covering(count, height) })?;
        let colour = machine.colour();
        for y in 0..height {
            let out = &mut band.bytes[y * band.stride + left * pixel..][..count * pixel];
            match band.format {
                Format::RgbaF32 => vectorized!(simd, write(out, &interleave(simd, colour, y))),
                format => vectorized!(simd, write(out, &pack(simd, colour, y, format))),
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn write<T: bytemuck::Pod>(out: &mut [u8], pixels: &T) {
    let bytes = bytemuck::bytes_of(pixels);
    // A copy of a known length needs no call.
    if out.len() == bytes.len() { out.copy_from_slice(bytes) } else { write_part(out, *pixels) }
}

#[cold]
fn write_part<T: bytemuck::Pod>(out: &mut [u8], pixels: T) {
    out.copy_from_slice(&bytemuck::bytes_of(&pixels)[..out.len()]);
}

#[inline(always)]
fn interleave<S: Simd>(simd: S, [r, g, b, a]: [&Register; 4], y: usize) -> [[f32; 16]; WIDTH / 4] {
    let mut pixels = [[0.0; 16]; WIDTH / 4];
    for (quarter, out) in pixels.iter_mut().enumerate() {
        let lanes = |channel: &Register| f32x4::from_slice(simd, &channel.0[y][quarter * 4..][..4]);
        f32x4::store_four_interleaved([lanes(r), lanes(g), lanes(b), lanes(a)], out);
    }
    pixels
}

#[inline(always)]
fn pack<S: Simd>(simd: S, [r, g, b, a]: [&Register; 4], y: usize, format: Format) -> [i32; WIDTH] {
    let (r, b) = if format == Format::Bgra8 { (b, r) } else { (r, b) };
    let (mut r, mut g, mut b, a) = (r.get(simd, y), g.get(simd, y), b.get(simd, y), a.get(simd, y));
    if format == Format::StraightRgba8 {
        let scale = a.simd_gt(0.0).select(1.0 / a.min(1.0), f32x16::splat(simd, 0.0));
        (r, g, b) = (r * scale, g * scale, b * scale);
    }
    (byte(r) | byte(g) << 8 | byte(b) << 16 | byte(a) << 24).to_array().map(i32::to_le)
}

#[inline(always)]
fn byte<S: Simd>(channel: f32x16<S>) -> i32x16<S> {
    channel.max(0.0).min(1.0).mul_add(255.0, 0.5).to_int()
}
