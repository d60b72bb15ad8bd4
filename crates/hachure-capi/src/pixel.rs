//! Converting between pixel formats on the CPU.

use crate::border::{self, Result, attempt, create, given, invalid, meaning};
use crate::images::HachureRows;
use hachure::pixel::{Conversion, Converter, Dither, Frame, Kernel, MAX_PLANES, Matrix, Plane, Range, Siting, Size};
use std::ffi::c_char;

/// Converts frames from one pixel format and size to another. It allocates nothing for a frame.
pub struct HachureConverter(Converter);

/// The matrix between RGB and YUV.
pub type HachureMatrix = u32;
/// BT.709 for a frame that is at least 1280 wide or over 576 high, and else BT.601. From YUV, the output keeps the
/// input's matrix whatever its size. `yuvj*` is always BT.601.
pub const HACHURE_MATRIX_DEFAULT: HachureMatrix = 0;
/// BT.709.
pub const HACHURE_MATRIX_BT709: HachureMatrix = 1;
/// BT.2020, with non-constant luminance.
pub const HACHURE_MATRIX_BT2020: HachureMatrix = 2;
/// BT.601.
pub const HACHURE_MATRIX_BT601: HachureMatrix = 3;

/// The codes of black and white.
pub type HachureRange = u32;
/// Limited for YUV; full for `yuvj*`, grey and RGB.
pub const HACHURE_RANGE_DEFAULT: HachureRange = 0;
/// 16 to 235 at 8 bits.
pub const HACHURE_RANGE_LIMITED: HachureRange = 1;
/// Every code.
pub const HACHURE_RANGE_FULL: HachureRange = 2;

/// Where subsampled chroma lies.
pub type HachureSiting = u32;
/// Centred for `yuvj*`. Any other output keeps the siting of a subsampled input, and the rest is on the left.
pub const HACHURE_SITING_DEFAULT: HachureSiting = 0;
/// On the first column of its block, midway between the rows.
pub const HACHURE_SITING_LEFT: HachureSiting = 1;
/// In the middle of its block.
pub const HACHURE_SITING_CENTER: HachureSiting = 2;
/// On the first sample of its block.
pub const HACHURE_SITING_TOP_LEFT: HachureSiting = 3;

/// How to resize.
pub type HachureFilter = u32;
/// That of `hachure convert`.
pub const HACHURE_FILTER_DEFAULT: HachureFilter = 0;
/// The nearest sample.
pub const HACHURE_FILTER_NEAREST: HachureFilter = 1;
/// Bilinear.
pub const HACHURE_FILTER_BILINEAR: HachureFilter = 2;
/// Bicubic.
pub const HACHURE_FILTER_BICUBIC: HachureFilter = 3;
/// Lanczos.
pub const HACHURE_FILTER_LANCZOS: HachureFilter = 4;

/// What the frames on one side of a conversion are. Zero is a default for all but the format and the size.
#[repr(C)]
pub struct HachureFrame {
    /// The pixel format, by FFmpeg's name.
    pub format: *const c_char,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The matrix.
    pub matrix: HachureMatrix,
    /// The range.
    pub range: HachureRange,
    /// The siting.
    pub siting: HachureSiting,
}

/// A conversion. Zero is a default for all but the frames.
#[repr(C)]
pub struct HachureConversion {
    /// What is read.
    pub input: HachureFrame,
    /// What is written.
    pub output: HachureFrame,
    /// How to resize.
    pub filter: HachureFilter,
    /// Whether to use ordered dither in place of rounding.
    pub dither: bool,
    /// Whether a frame is two interleaved fields.
    pub interlaced: bool,
    /// The most slices to cut a large frame into, which run side by side. With 0 or 1, all is done on the caller's thread.
    pub threads: u32,
}

impl HachureFrame {
    unsafe fn read(&self) -> Result<Frame> {
        // SAFETY: the caller's promise.
        let format = unsafe { border::text(self.format, "format") }?.parse().map_err(invalid)?;
        let mut frame = Frame::new(format, Size::new(self.width, self.height));
        frame.matrix = meaning(self.matrix, &[frame.matrix, Matrix::Bt709, Matrix::Bt2020, Matrix::Bt601], "matrix")?;
        frame.range = meaning(self.range, &[frame.range, Range::Limited, Range::Full], "range")?;
        frame.siting = meaning(self.siting, &[frame.siting, Siting::Left, Siting::Center, Siting::TopLeft], "siting")?;
        Ok(frame)
    }
}

/// Describes one of a frame's planes: the bytes of a row without padding, and the number of rows. It fails after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_frame_plane(
    frame: Option<&HachureFrame>,
    plane: usize,
    row_bytes: Option<&mut std::mem::MaybeUninit<usize>>,
    rows: Option<&mut std::mem::MaybeUninit<usize>>,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let shape = unsafe { given(frame, "frame")?.read() }?.shape().map_err(invalid)?;
        let found = shape.planes().find(|&(number, _)| number == plane);
        let (_, shape) = found.ok_or_else(|| invalid(format_args!("the format has no plane {plane}")))?;
        given(row_bytes, "row_bytes")?.write(shape.row_bytes());
        given(rows, "rows")?.write(shape.rows());
        Ok(())
    })
}

/// Compiles a conversion for the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_converter_new(
    conversion: Option<&HachureConversion>,
) -> Option<Box<HachureConverter>> {
    create(|| {
        let wanted = given(conversion, "conversion")?;
        // SAFETY: the header's rule for pointers.
        let mut conversion = unsafe { Conversion::new(wanted.input.read()?, wanted.output.read()?) };
        let filters = [conversion.filter, Kernel::Nearest, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos];
        conversion.filter = meaning(wanted.filter, &filters, "filter")?;
        conversion.dither = if wanted.dither { Dither::Ordered } else { Dither::None };
        conversion.interlaced = wanted.interlaced;
        let converter =
            conversion.list().and_then(|list| Converter::with_threads(&list, wanted.threads.max(1) as usize));
        converter.map(HachureConverter).map_err(invalid)
    })
}

/// Frees a converter.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_converter_free(converter: Option<Box<HachureConverter>>) {
    drop(converter);
}

/// Converts a frame, given as arrays of planes. All sizes are checked first, and no output may overlap another plane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_convert(
    converter: Option<&mut HachureConverter>,
    input: *const HachureRows,
    input_planes: usize,
    output: *const HachureRows,
    output_planes: usize,
) -> bool {
    attempt(|| {
        if input_planes.max(output_planes) > MAX_PLANES {
            return Err(invalid(format_args!("a frame has at most {MAX_PLANES} planes")));
        }
        let mut from = [Plane { data: &[][..], stride: 0 }; MAX_PLANES];
        let mut to: [Plane<&mut [u8]>; MAX_PLANES] = std::array::from_fn(|_| Plane { data: &mut [][..], stride: 0 });
        // SAFETY: the header's rule for pointers. What is written is apart from all else.
        unsafe {
            let (input, output) =
                (border::slice(input, input_planes, "input")?, border::slice(output, output_planes, "output")?);
            for (index, rows) in output.iter().enumerate() {
                input.iter().chain(&output[..index]).try_for_each(|other| rows.check_apart_from(other))?;
                to[index] = Plane { data: rows.output()?, stride: rows.stride };
            }
            for (plane, rows) in from.iter_mut().zip(input) {
                *plane = Plane { data: rows.input()?, stride: rows.stride };
            }
        }
        given(converter, "converter")?.0.convert(&from[..input_planes], &mut to[..output_planes]).map_err(invalid)
    })
}
