//! Storage image formats, and moving texels to and from their carriers.

use crate::border::{self, Result, attempt, given, invalid, meaning};
use hachure::images::{ImageFormat, Rows};
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The properties of a storage image format.
#[repr(C)]
pub struct HachureImageFormat {
    /// The OpenGL internal format.
    pub gl_format: u32,
    /// The `VkFormat`.
    pub vulkan_format: u32,
    /// The number of channels.
    pub channels: u32,
    /// The size of a texel, in bytes.
    pub bytes: u32,
    /// The carrier: the internal format in which to allocate the texture when this format is widened. A format that
    /// GLSL ES has is its own carrier.
    pub gl_carrier: u32,
    /// Whether the carrier stores normalized values as integer codes. A sampler that reads such a texture must be named
    /// with hachure_options_bind_sampler.
    pub travels_as_codes: bool,
}

/// Which way texels are converted.
pub type HachureDirection = u32;
/// From the application's format to its carrier, for upload.
pub const HACHURE_TO_CARRIER: HachureDirection = 0;
/// From the carrier to the application's format, after readback.
pub const HACHURE_FROM_CARRIER: HachureDirection = 1;

/// Rows of texels or pixels in memory, from the top. The last row needs no padding, and padding is never written.
#[repr(C)]
pub struct HachureRows {
    /// The first byte, which needs no alignment. Rows that are an input are only read.
    pub data: *mut c_void,
    /// The number of bytes that may be accessed, starting at `data`.
    pub size: usize,
    /// The distance in bytes from the start of one row to the start of the next.
    pub stride: usize,
}

impl HachureRows {
    pub(crate) unsafe fn input<'a>(&self) -> Result<&'a [u8]> {
        // SAFETY: the caller's promise.
        unsafe { border::slice(self.data.cast(), self.size, "data") }
    }

    pub(crate) unsafe fn output<'a>(&self) -> Result<&'a mut [u8]> {
        // SAFETY: the caller's promise.
        unsafe { border::slice_mut(self.data.cast(), self.size, "data") }
    }

    /// Rust's slices must not share a byte that is written.
    pub(crate) fn check_apart_from(&self, other: &HachureRows) -> Result<()> {
        let ends_before = |a: &HachureRows, b: &HachureRows| a.data.addr().saturating_add(a.size) <= b.data.addr();
        let is_apart = ends_before(self, other) || ends_before(other, self);
        is_apart.then_some(()).ok_or_else(|| invalid("the rows that are written overlap others"))
    }
}

pub(crate) fn image_format(gl_format: u32) -> Result<ImageFormat> {
    ImageFormat::from_gl(gl_format).ok_or_else(|| invalid(format_args!("{gl_format:#x} is no storage image format")))
}

/// Fills in the properties of the storage image format that has this OpenGL internal format.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_image_format(
    gl_format: u32,
    description: Option<&mut MaybeUninit<HachureImageFormat>>,
) -> bool {
    attempt(|| {
        let format = image_format(gl_format)?;
        given(description, "description")?.write(HachureImageFormat {
            gl_format,
            vulkan_format: format.vulkan(),
            channels: format.channels(),
            bytes: format.bytes(),
            gl_carrier: format.carrier().gl(),
            travels_as_codes: format.travels_as_codes(),
        });
        Ok(())
    })
}

/// Returns the OpenGL internal format for a layout qualifier such as "rg16f", which is how the reflection names
/// formats. Returns 0 for an unknown name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_image_format_named(name: *const std::ffi::c_char) -> u32 {
    // SAFETY: the header's rule for pointers.
    unsafe { border::text(name, "name") }.ok().and_then(ImageFormat::from_name).map_or(0, ImageFormat::gl)
}

/// Converts texels between a format and its carrier. `height` counts the rows of all layers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_convert_texels(
    direction: HachureDirection,
    gl_format: u32,
    width: usize,
    height: usize,
    from: HachureRows,
    to: HachureRows,
) -> bool {
    attempt(|| {
        let directions = [ImageFormat::to_carrier, ImageFormat::from_carrier];
        let convert = meaning(direction, &directions, "direction")?;
        to.check_apart_from(&from)?;
        // SAFETY: the header's rule for pointers.
        let (source, destination) = unsafe { (from.input()?, to.output()?) };
        let rows = Rows::new(width, height).strides(from.stride, to.stride);
        convert(image_format(gl_format)?, source, destination, rows).map_err(invalid)
    })
}
