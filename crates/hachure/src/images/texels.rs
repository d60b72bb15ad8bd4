//! Converts texels between a format and its carrier.
//!
//! Each kernel is a few integer operations on whole texels, which the compiler vectorizes.

use super::ImageFormat;
use hachure_ir::format::{Class, Format};
use std::fmt;

/// The dimensions of the texels to convert, and their layout in the source and the destination. Texels are
/// little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    width: usize,
    height: usize,
    strides: Option<[usize; 2]>,
}

impl Rows {
    /// Tightly packed rows. For a 3D or layered image, `height` counts the rows of all layers.
    pub fn new(width: usize, height: usize) -> Rows {
        Rows { width, height, strides: None }
    }

    /// Sets the row strides of the source and the destination, in bytes. The last row needs no padding, and padding is
    /// never written.
    #[must_use]
    pub fn strides(self, source: usize, destination: usize) -> Rows {
        Rows { strides: Some([source, destination]), ..self }
    }
}

/// The error when the source or the destination does not fit the [`Rows`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeError(String);

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SizeError {}

impl ImageFormat {
    /// Converts texels from this format to its carrier, for upload. Missing colour channels become 0, and a missing
    /// alpha becomes opaque.
    pub fn to_carrier(self, source: &[u8], destination: &mut [u8], rows: Rows) -> Result<(), SizeError> {
        convert([self, self.carrier()], source, destination, rows, |from, to| widen_row(self.0, from, to))
    }

    /// Converts texels from the carrier back to this format, after readback. The carrier may hold values that this
    /// format cannot, for example after it was drawn into. Those are clamped, or rounded toward zero.
    pub fn from_carrier(self, source: &[u8], destination: &mut [u8], rows: Rows) -> Result<(), SizeError> {
        convert([self.carrier(), self], source, destination, rows, |from, to| narrow_row(self.0, from, to))
    }
}

/// The length of a row and the distance to the next, once they are known to fit `len` bytes.
fn measure(
    side: &str,
    format: ImageFormat,
    len: usize,
    rows: Rows,
    stride: Option<usize>,
) -> Result<(usize, usize), SizeError> {
    let Rows { width, height, .. } = rows;
    let row = width.saturating_mul(format.bytes() as usize);
    let stride = stride.unwrap_or(row);
    let needed = stride.saturating_mul(height - 1).saturating_add(row);
    if stride < row {
        return Err(SizeError(format!(
            "the {side}'s stride of {stride} bytes is less than a row of {width} {format} texels"
        )));
    }
    if len < needed {
        return Err(SizeError(format!("the {side} has {len} bytes, too few for {width} by {height} {format} texels")));
    }
    Ok((row, stride))
}

fn convert(
    formats: [ImageFormat; 2],
    source: &[u8],
    destination: &mut [u8],
    rows: Rows,
    kernel: impl Fn(&[u8], &mut [u8]),
) -> Result<(), SizeError> {
    if rows.width == 0 || rows.height == 0 {
        return Ok(());
    }
    let (from_row, from_stride) = measure("source", formats[0], source.len(), rows, rows.strides.map(|both| both[0]))?;
    let (to_row, to_stride) =
        measure("destination", formats[1], destination.len(), rows, rows.strides.map(|both| both[1]))?;
    if (from_row, to_row) == (from_stride, to_stride) {
        kernel(&source[..from_row * rows.height], &mut destination[..to_row * rows.height]);
        return Ok(());
    }
    for (from, to) in source.chunks(from_stride).zip(destination.chunks_mut(to_stride)).take(rows.height) {
        kernel(&from[..from_row], &mut to[..to_row]);
    }
    Ok(())
}

#[inline]
fn map<const FROM: usize, const TO: usize>(
    source: &[u8],
    destination: &mut [u8],
    texel: impl Fn([u8; FROM]) -> [u8; TO],
) {
    for (from, to) in source.as_chunks().0.iter().zip(destination.as_chunks_mut().0) {
        *to = texel(*from);
    }
}

/// The code of 1 in the carrier's alpha.
fn opaque(format: &Format) -> u32 {
    match (format.class, format.carrier().bits[3]) {
        (Class::Float, 32) => 1f32.to_bits(),
        (Class::Float, _) => 0x3c00,
        (Class::Unorm | Class::Snorm, _) => format.max_code(3),
        (Class::Sint | Class::Uint, _) => 1,
    }
}

/// Four 16-bit channels from two words of two.
#[inline]
fn join(low: u32, high: u32) -> [u8; 8] {
    (u64::from(high) << 32 | u64::from(low)).to_le_bytes()
}

fn widen_row(format: &Format, from: &[u8], to: &mut [u8]) {
    if format.bytes() == format.carrier().bytes() {
        return to.copy_from_slice(from);
    }
    let (alpha, short, word) = (opaque(format), |bytes| u32::from(u16::from_le_bytes(bytes)), u32::from_le_bytes);
    match format.bits {
        [8] => map(from, to, |[red]| (u32::from(red) | alpha << 24).to_le_bytes()),
        [8, 8] => map(from, to, |texel| (short(texel) | alpha << 24).to_le_bytes()),
        [16] => map(from, to, |texel| join(short(texel), alpha << 16)),
        [16, 16] => map(from, to, |texel| join(word(texel), alpha << 16)),
        [32, 32] => {
            map(from, to, |texel| (u128::from(u64::from_le_bytes(texel)) | u128::from(alpha) << 96).to_le_bytes())
        }
        [11, 11, 10] => map(from, to, |texel| {
            let all = word(texel);
            join((all & 0x7ff) << 4 | (all >> 11 & 0x7ff) << 20, all >> 22 << 5 | alpha << 16)
        }),
        _ => map(from, to, |texel| {
            let all = word(texel);
            join(all & 0x3ff | (all >> 10 & 0x3ff) << 16, all >> 20 & 0x3ff | all >> 30 << 16)
        }),
    }
}

fn narrow_row(format: &Format, from: &[u8], to: &mut [u8]) {
    let (word, long) = (u32::from_le_bytes, u64::from_le_bytes);
    match format.bits {
        _ if format.bytes() == format.carrier().bytes() => to.copy_from_slice(from),
        [8] => map(from, to, |texel| [word(texel) as u8]),
        [8, 8] => map(from, to, |texel| (word(texel) as u16).to_le_bytes()),
        [16] => map(from, to, |texel| (long(texel) as u16).to_le_bytes()),
        [16, 16] => map(from, to, |texel| (long(texel) as u32).to_le_bytes()),
        [32, 32] => map(from, to, |texel| (u128::from_le_bytes(texel) as u64).to_le_bytes()),
        [11, 11, 10] => pack(
            from,
            to,
            |half, _| small_float(half),
            |low, high| low >> 4 & 0x7ff | low >> 20 << 11 | high >> 5 << 22,
        ),
        _ => pack(from, to, u16::min, |low, high| low & 0x3ff | low >> 16 << 10 | high << 20 | high >> 16 << 30),
    }
}

/// A half that loses only precision when its low bits are dropped: not negative, and if NaN, by its top bit.
#[inline]
fn small_float(half: u16) -> u16 {
    if (half & 0x7fff) as i16 > 0x7c00 { 0x7e00 } else { (half as i16).max(0) as u16 }
}

/// Brings each 16-bit channel into range, and then packs the two words of a texel into one. As separate loops over a
/// block, both steps vectorize. `limit` is also given the channel's greatest code in `rgb10_a2`.
#[inline]
fn pack(from: &[u8], to: &mut [u8], limit: impl Fn(u16, u16) -> u16, combine: impl Fn(u32, u32) -> u32) {
    let (limits, mut block) = ([[0x3ff, 0x3ff, 0x3ff, 3]; 256], [[0; 2]; 1024]);
    for (from, to) in from.chunks(2 * block.len()).zip(to.chunks_mut(block.len())) {
        for ((limited, &channel), &greatest) in block.iter_mut().zip(from.as_chunks().0).zip(limits.as_flattened()) {
            *limited = limit(u16::from_le_bytes(channel), greatest).to_le_bytes();
        }
        map(&block.as_flattened()[..from.len()], to, |texel| {
            let all = u64::from_le_bytes(texel);
            combine(all as u32, (all >> 32) as u32).to_le_bytes()
        });
    }
}
