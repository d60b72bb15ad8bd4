//! Pixels in the caller's memory, and the pictures that effects read.

use super::Error;
use hachure_cpu::Texture;
use std::sync::Arc;

/// How a pixel is stored. Bytes are clamped to 0..1 and rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Bytes of red, green, blue and alpha, premultiplied.
    Rgba8,
    /// Bytes of blue, green, red and alpha, premultiplied.
    Bgra8,
    /// Bytes of red, green, blue and alpha that are not premultiplied, as in a PNG.
    StraightRgba8,
    /// Red, green, blue and alpha as floats in the machine's byte order, premultiplied and not clamped.
    RgbaF32,
}

impl Format {
    pub(crate) fn internal(self) -> hachure_cpu::Format {
        match self {
            Format::Rgba8 => hachure_cpu::Format::Rgba8,
            Format::Bgra8 => hachure_cpu::Format::Bgra8,
            Format::StraightRgba8 => hachure_cpu::Format::StraightRgba8,
            Format::RgbaF32 => hachure_cpu::Format::RgbaF32,
        }
    }
}

/// How some bytes hold rows of pixels, from the top. They need no alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// How a pixel is stored.
    pub format: Format,
    /// The width and the height.
    pub size: [u32; 2],
    /// The bytes from the start of one row to that of the next.
    pub stride: usize,
}

impl Layout {
    /// Rows without padding.
    pub fn new(format: Format, size: [u32; 2]) -> Layout {
        Layout { format, size, stride: (size[0] as usize).saturating_mul(format.internal().bytes()) }
    }

    /// The same, with rows that start `stride` bytes apart.
    #[must_use]
    pub fn with_stride(self, stride: usize) -> Layout {
        Layout { stride, ..self }
    }

    /// The bytes from the first pixel to the end of the last.
    pub fn bytes(&self) -> usize {
        let above = |rows: u32| (rows as usize).saturating_mul(self.stride);
        self.size[1].checked_sub(1).map_or(0, |rows| above(rows).saturating_add(self.row_bytes()))
    }

    pub(crate) fn row_bytes(&self) -> usize {
        Layout::new(self.format, self.size).stride
    }

    /// Checks that `len` bytes hold the pixels.
    pub(crate) fn check(&self, len: usize) -> Result<(), Error> {
        let ([width, height], stride, needed) = (self.size, self.stride, self.bytes());
        if stride < self.row_bytes() {
            return Err(Error::invalid(format_args!("a stride of {stride} bytes is too short for {width} pixels")));
        }
        if len < needed {
            return Err(Error::invalid(format_args!(
                "{width}x{height} pixels take {needed} bytes, but there are {len}"
            )));
        }
        Ok(())
    }
}

/// An image for effects to read. Clones share the pixels.
///
/// Effects read the numbers of a premultiplied [`Format`] as they are. A Shadertoy effect expects colours that are not
/// premultiplied, so give it those as [`Format::Rgba8`].
///
/// ```
/// use hachure::render::{Format, Layout, Picture};
///
/// let red_and_blue = Picture::new(&[255, 0, 0, 255, 0, 0, 255, 255], Layout::new(Format::Rgba8, [2, 1]))?;
/// assert_eq!(red_and_blue.size(), [2, 1]);
/// # Ok::<(), hachure::render::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Picture(pub(crate) Arc<Texture>);

impl Picture {
    /// Copies pixels, which then take 16 bytes each. Each side is from 1 to 32,768 long.
    pub fn new(bytes: &[u8], layout: Layout) -> Result<Picture, Error> {
        check_size(layout.size)?;
        layout.check(bytes.len())?;
        let row = |y: usize| &bytes[y * layout.stride..][..layout.row_bytes()];
        Ok(Picture(Arc::new(Texture::from_rows(layout.size, |y, texels| decode(layout.format, row(y), texels)))))
    }

    /// A transparent picture, for [`Effect::draw_into`](super::Effect::draw_into) to fill.
    pub fn transparent(size: [u32; 2]) -> Result<Picture, Error> {
        check_size(size).map(|()| Picture(Arc::new(Texture::from_rows(size, |_, _| {}))))
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.0.size()
    }

    /// Copies the pixels into memory of the same size, rounding them as a draw does.
    pub fn copy_to(&self, bytes: &mut [u8], layout: Layout) -> Result<(), Error> {
        if layout.size != self.size() {
            return Err(Error::invalid("a picture can only be copied to memory of its own size"));
        }
        layout.check(bytes.len())?;
        for (from, to) in self.0.rows().zip(bytes.chunks_mut(layout.stride)) {
            encode(layout.format, bytemuck::cast_slice(from), to);
        }
        Ok(())
    }
}

fn check_size(size: [u32; 2]) -> Result<(), Error> {
    let ([width, height], most) = (size, Texture::MAX_SIDE);
    if size.iter().any(|side| !(1..=most).contains(side)) {
        return Err(Error::invalid(format_args!("a picture is {width}x{height}, but its sides must be 1 to {most}")));
    }
    Ok(())
}

/// Turns a row of premultiplied floats into a format, by the CPU executor's arithmetic.
pub(super) fn encode(format: Format, floats: &[u8], bytes: &mut [u8]) {
    let mut convert = |arrange: fn([f32; 4]) -> [f32; 4]| {
        for (from, to) in floats.chunks_exact(16).zip(bytes.as_chunks_mut().0) {
            *to = arrange(bytemuck::pod_read_unaligned(from)).map(|channel| (channel * 255.0 + 0.5) as u8);
        }
    };
    match format {
        Format::Rgba8 => convert(|texel| texel),
        Format::Bgra8 => convert(|[r, g, b, a]| [b, g, r, a]),
        Format::StraightRgba8 => convert(|[r, g, b, a]| {
            let scale = if a > 0.0 { 1.0 / a.min(1.0) } else { 0.0 };
            [r * scale, g * scale, b * scale, a]
        }),
        Format::RgbaF32 => bytes[..floats.len()].copy_from_slice(floats),
    }
}

fn decode(format: Format, bytes: &[u8], texels: &mut [[f32; 4]]) {
    let (words, _) = bytes.as_chunks::<4>();
    let mut convert = |arrange: fn([f32; 4]) -> [f32; 4]| {
        texels
            .iter_mut()
            .zip(words)
            .for_each(|(texel, word)| *texel = arrange(word.map(|byte| f32::from(byte) / 255.0)));
    };
    match format {
        Format::Rgba8 => convert(|texel| texel),
        Format::Bgra8 => convert(|[b, g, r, a]| [r, g, b, a]),
        Format::StraightRgba8 => convert(|[r, g, b, a]| [r * a, g * a, b * a, a]),
        Format::RgbaF32 => {
            texels.as_flattened_mut().iter_mut().zip(words).for_each(|(to, &word)| *to = f32::from_ne_bytes(word))
        }
    }
}
