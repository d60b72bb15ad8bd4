//! Descriptions of the frames on one side of a conversion.

use crate::border::{self, attempt, create, given, invalid, meaning};
use hachure::pixel::{Frame, Matrix, Primaries, Range, Siting, Size, Transfer};
use std::ffi::c_char;

/// What the frames on one side of a conversion are.
pub struct HachureFrame(pub(crate) Frame);

/// Something that a frame has beyond its format and size. Each is 0 at first, which is its default.
pub type HachureFrameProperty = u32;
/// A `HachureMatrix`.
pub const HACHURE_FRAME_MATRIX: HachureFrameProperty = 0;
/// A `HachureRange`.
pub const HACHURE_FRAME_RANGE: HachureFrameProperty = 1;
/// A `HachureSiting`.
pub const HACHURE_FRAME_SITING: HachureFrameProperty = 2;
/// A `HachureTransfer`.
pub const HACHURE_FRAME_TRANSFER: HachureFrameProperty = 3;
/// A `HachurePrimaries`.
pub const HACHURE_FRAME_PRIMARIES: HachureFrameProperty = 4;

/// The matrix between RGB and YUV.
pub type HachureMatrix = u32;
/// BT.709 for a frame that is at least 1280 wide or over 576 high, and else BT.601. From YUV, the output keeps the
/// input's matrix whatever its size. `yuvj*` is always BT.601. Otherwise PQ and HLG imply BT.2020, and from them to an
/// SDR transfer the output has BT.709.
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

/// How a signal stands for light. The numbers are those of ITU-T H.273 and of FFmpeg's `color_trc`, so 2 is also the
/// default, and 6, 14 and 15 are also BT.709.
pub type HachureTransfer = u32;
/// The output keeps the input's. The input's is BT.709 for YUV, and sRGB for `yuvj*`, grey and RGB.
pub const HACHURE_TRANSFER_DEFAULT: HachureTransfer = 0;
/// The display of BT.1886: a power of 2.4.
pub const HACHURE_TRANSFER_BT709: HachureTransfer = 1;
/// A power of 2.2.
pub const HACHURE_TRANSFER_GAMMA22: HachureTransfer = 4;
/// Light itself, where 1 is 203 nits.
pub const HACHURE_TRANSFER_LINEAR: HachureTransfer = 8;
/// sRGB.
pub const HACHURE_TRANSFER_SRGB: HachureTransfer = 13;
/// The perceptual quantizer of HDR10.
pub const HACHURE_TRANSFER_PQ: HachureTransfer = 16;
/// Hybrid log-gamma.
pub const HACHURE_TRANSFER_HLG: HachureTransfer = 18;

/// Which red, green and blue a frame has. The numbers are those of ITU-T H.273 and of FFmpeg's `color_primaries`.
pub type HachurePrimaries = u32;
/// The input's are BT.2020 for PQ and HLG, and else BT.709. The output keeps them, except that they become BT.709 from
/// HDR to SDR, and BT.2020 from any other transfer to HDR.
pub const HACHURE_PRIMARIES_DEFAULT: HachurePrimaries = 0;
/// BT.709, and sRGB.
pub const HACHURE_PRIMARIES_BT709: HachurePrimaries = 1;
/// Standard definition with 625 lines.
pub const HACHURE_PRIMARIES_BT470BG: HachurePrimaries = 5;
/// Standard definition with 525 lines.
pub const HACHURE_PRIMARIES_SMPTE170M: HachurePrimaries = 6;
/// BT.2020.
pub const HACHURE_PRIMARIES_BT2020: HachurePrimaries = 9;
/// Display P3.
pub const HACHURE_PRIMARIES_DISPLAY_P3: HachurePrimaries = 12;

/// What a number of ITU-T H.273 stands for. There, 0 is reserved and 2 states nothing.
fn coded<T: Default>(number: u32, from_code: fn(u8) -> Option<T>, name: &str) -> border::Result<T> {
    let found =
        if matches!(number, 0 | 2) { Some(T::default()) } else { u8::try_from(number).ok().and_then(from_code) };
    found.ok_or_else(|| invalid(format_args!("{number} is no {name} that hachure has")))
}

/// Describes frames of a size and a pixel format, which has FFmpeg's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_frame_new(
    format: *const c_char,
    width: u32,
    height: u32,
) -> Option<Box<HachureFrame>> {
    create(|| {
        // SAFETY: the header's rule for pointers.
        let format = unsafe { border::text(format, "format") }?.parse().map_err(invalid)?;
        let frame = Frame::new(format, Size::new(width, height));
        frame.shape().map(|_| HachureFrame(frame)).map_err(invalid)
    })
}

/// Frees a description of frames.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_frame_free(frame: Option<Box<HachureFrame>>) {
    drop(frame);
}

/// Sets a property.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_frame_set(
    frame: Option<&mut HachureFrame>,
    property: HachureFrameProperty,
    value: u32,
) -> bool {
    attempt(|| {
        let HachureFrame(frame) = given(frame, "frame")?;
        let ranges = [Frame::new(frame.format, frame.size).range, Range::Limited, Range::Full];
        let matrices = [Matrix::Auto, Matrix::Bt709, Matrix::Bt2020, Matrix::Bt601];
        let sitings = [Siting::Auto, Siting::Left, Siting::Center, Siting::TopLeft];
        match property {
            HACHURE_FRAME_MATRIX => frame.matrix = meaning(value, &matrices, "matrix")?,
            HACHURE_FRAME_RANGE => frame.range = meaning(value, &ranges, "range")?,
            HACHURE_FRAME_SITING => frame.siting = meaning(value, &sitings, "siting")?,
            HACHURE_FRAME_TRANSFER => frame.transfer = coded(value, Transfer::from_code, "transfer")?,
            HACHURE_FRAME_PRIMARIES => frame.primaries = coded(value, Primaries::from_code, "set of primaries")?,
            _ => return Err(invalid(format_args!("{property} is no property of a frame"))),
        }
        Ok(())
    })
}

/// Gives the bytes of a row without padding, and the number of rows, for one of a frame's planes. It fails after the last.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_frame_plane_size(
    frame: Option<&HachureFrame>,
    plane: usize,
    row_bytes: Option<&mut std::mem::MaybeUninit<usize>>,
    rows: Option<&mut std::mem::MaybeUninit<usize>>,
) -> bool {
    attempt(|| {
        let found = given(frame, "frame")?.0.shape().map_err(invalid)?.planes().find(|&(number, _)| number == plane);
        let (_, shape) = found.ok_or_else(|| invalid(format_args!("the format has no plane {plane}")))?;
        given(row_bytes, "row_bytes")?.write(shape.row_bytes());
        given(rows, "rows")?.write(shape.rows());
        Ok(())
    })
}
