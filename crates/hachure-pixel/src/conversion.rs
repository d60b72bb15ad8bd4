//! Descriptions of frames and of conversions, and what holds where they leave something unstated.

use crate::error::{Result, ensure};
use crate::format::{Quirk, Storage};
use crate::op::{IDENTITY, Rows, ones};
use crate::{
    Axis, Format, Kernel, List, Lut, Model, Primaries, Rect, Shape, Size, ToneMap, Transfer, Turn, View, naive,
};

/// The weights of red and blue in luma.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matrix {
    /// ITU-R BT.601: standard definition and JPEG.
    Bt601,
    /// ITU-R BT.709: high definition.
    Bt709,
    /// ITU-R BT.2020, with non-constant luminance.
    Bt2020,
    /// BT.709 for a frame that is at least 1280 wide or over 576 high, as players assume, and else BT.601. From YUV,
    /// the output keeps the input's matrix whatever its size. `yuvj*` is always BT.601, and so is gray that is made
    /// of RGB. Otherwise PQ and HLG imply BT.2020, and from them to an SDR transfer the output has BT.709.
    #[default]
    Auto,
}

/// Which codes stand for black and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    /// 16 to 235, and for chroma 240, shifted to the depth.
    Limited,
    /// All of them.
    Full,
}

/// Where a chroma sample lies in its block of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Siting {
    /// On the first column, midway between the rows: MPEG-2 and its successors.
    Left,
    /// In the middle: JPEG and MPEG-1.
    Center,
    /// On the first pixel: BT.2020.
    TopLeft,
    /// Centred for `yuvj*`. Any other output keeps the siting of a subsampled input, and the rest is on the left.
    Auto,
}

/// How values become codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dither {
    /// They are rounded to nearest.
    #[default]
    None,
    /// A 16x16 pattern keeps the mean level.
    Ordered,
}

/// What the bytes of a frame mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// How its pixels are stored.
    pub format: Format,
    /// Its size in pixels.
    pub size: Size,
    /// How its luma and chroma relate to red, green and blue.
    pub matrix: Matrix,
    /// The range of its colours. Alpha always has the full range.
    pub range: Range,
    /// Where its chroma lies.
    pub siting: Siting,
    /// How its red, green and blue stand for light.
    pub transfer: Transfer,
    /// Which red, green and blue they are.
    pub primaries: Primaries,
}

impl Frame {
    /// A frame with its format's range, which is limited for YUV apart from `yuvj*`, and with `Auto` for all
    /// else.
    pub fn new(format: Format, size: Size) -> Frame {
        let is_limited = is_video(format);
        let range = if is_limited { Range::Limited } else { Range::Full };
        let (transfer, primaries) = (Transfer::Auto, Primaries::Auto);
        Frame { format, size, matrix: Matrix::Auto, range, siting: Siting::Auto, transfer, primaries }
    }

    /// Its planes, unless its size is out of range.
    pub fn shape(&self) -> Result<Shape> {
        self.size.check()?;
        Shape::of(self.format.storage(self.size).into_iter().flatten().map(|storage| storage.place))
    }

    /// Where the components that mean something are.
    #[doc(hidden)]
    pub fn storage(&self) -> [Option<Storage>; 4] {
        let mut storage = self.format.storage(self.size);
        storage[3] = storage[3].filter(|_| self.format.has_alpha());
        storage
    }

    /// The code of zero, and the distance from there to the code of one, as in ITU-T H.273.
    pub(crate) fn levels(&self, component: usize, bits: u8) -> (f64, f64) {
        let (unit, peak) = match self.format.is_float() {
            true => (1.0 / 255.0, 1.0),
            false => (2f64.powi(i32::from(bits) - 8), f64::from(ones(bits.into()))),
        };
        let is_chroma = self.format.model() == Model::Yuv && matches!(component, 1 | 2);
        let (zero, span) = match (if component == 3 { Range::Full } else { self.range }, is_chroma) {
            (Range::Full, false) => (0.0, peak),
            (Range::Full, true) => (128.0 * unit, peak),
            (Range::Limited, false) => (16.0 * unit, 219.0 * unit),
            (Range::Limited, true) => (128.0 * unit, 224.0 * unit),
        };
        if self.format.quirk() == Quirk::Inverted { (peak - zero, -span) } else { (zero, span) }
    }

    pub(crate) fn is_subsampled(&self) -> bool {
        self.format.chroma_block() != Size::new(1, 1)
    }

    /// The matrix that players assume for video that states none.
    fn usual_matrix(&self) -> Matrix {
        let is_high_definition = self.size.width >= 1280 || self.size.height > 576;
        if self.transfer.is_hdr() && self.format.quirk() != Quirk::Jpeg {
            Matrix::Bt2020
        } else if is_high_definition && is_video(self.format) {
            Matrix::Bt709
        } else {
            Matrix::Bt601
        }
    }

    fn usual_siting(&self) -> Siting {
        if self.format.quirk() == Quirk::Jpeg { Siting::Center } else { Siting::Left }
    }
}

fn is_video(format: Format) -> bool {
    format.model() == Model::Yuv && format.quirk() != Quirk::Jpeg
}

/// A conversion from one kind of frame to another.
///
/// The picture is set upright, cropped, turned, resized and padded, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Conversion {
    /// What it reads.
    pub input: Frame,
    /// What it writes.
    pub output: Frame,
    /// How it resizes. The default is [`Kernel::Bicubic`].
    pub filter: Kernel,
    /// How it resamples chroma along an axis that is not resized. The default is [`Kernel::Area`].
    pub chroma_filter: Kernel,
    /// How it rounds.
    pub dither: Dither,
    /// Whether even and odd rows are two fields, which no filter may mix.
    pub interlaced: bool,
    /// What sets the input upright, as EXIF may ask.
    pub orientation: Turn,
    /// The part of the upright input to keep.
    pub crop: Option<Rect>,
    /// What is done to that part.
    pub turn: Turn,
    /// The size that it is resized to, if that is less than the output's. The rest is padded with opaque black.
    pub picture: Option<Size>,
    /// Whether it is resized in light, rather than in coded values.
    pub linear_light: bool,
    /// How it goes from an HDR transfer to an SDR one.
    pub tone_map: ToneMap,
    /// The nits that then become white, from 1 to [`MAX_PEAK`](Self::MAX_PEAK). The default is 1000.
    pub peak: u32,
}

impl Conversion {
    /// The greatest `peak`: that of the perceptual quantizer.
    pub const MAX_PEAK: u32 = 10_000;

    /// The conversion with default settings.
    pub fn new(input: Frame, output: Frame) -> Conversion {
        Conversion {
            input,
            output,
            filter: Kernel::Bicubic,
            chroma_filter: Kernel::Area,
            dither: Dither::None,
            interlaced: false,
            orientation: Turn::NONE,
            crop: None,
            turn: Turn::NONE,
            picture: None,
            linear_light: false,
            tone_map: ToneMap::Bt2390,
            peak: 1000,
        }
    }

    /// The same conversion, with each `Auto` of its frames replaced by what it stands for here.
    #[must_use]
    pub fn resolved(&self) -> Conversion {
        let Conversion { mut input, mut output, .. } = *self;
        let is_yuv = input.format.model() == Model::Yuv;
        let is_output_jpeg = output.format.quirk() == Quirk::Jpeg;
        if input.transfer == Transfer::Auto {
            input.transfer = if is_video(input.format) { Transfer::Bt709 } else { Transfer::Srgb };
        }
        if output.transfer == Transfer::Auto {
            output.transfer = input.transfer;
        }
        // What a change of dynamic range implies for the output.
        let implied = match (input.transfer.is_hdr(), output.transfer) {
            (true, transfer) if transfer.is_sdr() => Some((Primaries::Bt709, Matrix::Bt709)),
            (false, transfer) if transfer.is_hdr() => Some((Primaries::Bt2020, Matrix::Bt2020)),
            _ => None,
        };
        if input.primaries == Primaries::Auto {
            input.primaries = if input.transfer.is_hdr() { Primaries::Bt2020 } else { Primaries::Bt709 };
        }
        if output.primaries == Primaries::Auto {
            output.primaries = implied.map_or(input.primaries, |(primaries, _)| primaries);
        }
        if input.matrix == Matrix::Auto && is_yuv {
            input.matrix = input.usual_matrix();
        }
        if output.matrix == Matrix::Auto {
            let inherited = implied.map(|(_, matrix)| matrix).or(is_yuv.then_some(input.matrix));
            output.matrix = inherited.filter(|_| !is_output_jpeg).unwrap_or(output.usual_matrix());
        }
        // Gray and RGB read the same by any matrix.
        if input.matrix == Matrix::Auto {
            input.matrix = output.matrix;
        }
        if input.siting == Siting::Auto {
            input.siting = input.usual_siting();
        }
        if output.siting == Siting::Auto {
            output.siting = if input.is_subsampled() && !is_output_jpeg { input.siting } else { output.usual_siting() };
        }
        Conversion { input, output, ..*self }
    }

    /// Whether it goes from an HDR transfer to an SDR one, and so has a use for `tone_map` and `peak`.
    pub fn maps_tones(&self) -> bool {
        self.input.transfer.is_hdr() && self.output.transfer.is_sdr()
    }

    /// The part of the input that is kept, and how it is turned in all, unless the crop leaves the picture.
    pub fn view(&self) -> Result<View> {
        self.input.size.check()?;
        let mut view = View { rect: Rect::whole(self.input.size), turn: self.orientation };
        if let Some(crop) = self.crop {
            crop.check_within("crop", view.size())?;
            view = view.cropped(crop);
        }
        Ok(View { turn: view.turn.then(self.turn), ..view })
    }

    /// The size that has this length along an axis, and shows the cropped and turned input in its own shape with square
    /// pixels. `pixel` is the width of the input's pixels to their height.
    pub fn size_keeping_shape(&self, axis: Axis, length: u32, pixel: [u32; 2]) -> Result<Size> {
        let view = self.view()?;
        ensure!(!pixel.contains(&0), "a pixel cannot have a width or a height of 0");
        let pixel = view.turn.swapped(pixel);
        let [width, height] =
            Axis::BOTH.map(|axis| u128::from(view.size().along(axis)) * u128::from(pixel[axis as usize]));
        let (own, other) = if axis == Axis::Horizontal { (width, height) } else { (height, width) };
        let nearest = u32::try_from((2 * u128::from(length) * other + own) / (2 * own)).unwrap_or(u32::MAX).max(1);
        let size = Size::new(nearest, nearest).with(axis, length);
        size.check().map(|()| size)
    }

    /// The greatest size within `bounds` that [keeps the shape](Self::size_keeping_shape). Where there is room, it has
    /// whole blocks of the output's chroma, and whole pairs of fields, as encoders want.
    pub fn size_within(&self, bounds: Size, pixel: [u32; 2]) -> Result<Size> {
        let fitted = |axis| self.size_keeping_shape(axis, bounds.along(axis), pixel);
        let size = match fitted(Axis::Horizontal) {
            Ok(size) if size.height <= bounds.height => size,
            _ => fitted(Axis::Vertical)?,
        };
        let [width, height] = Axis::BOTH.map(|axis| {
            let (grain, limit) = (self.grain(axis), bounds.along(axis));
            let nearest = ((size.along(axis) + grain / 2) / grain).max(1) * grain;
            if limit < grain { size.along(axis).min(limit) } else { nearest.min(limit / grain * grain) }
        });
        Ok(Size::new(width, height))
    }

    /// The pixels of the output that share chroma along an axis, in both fields.
    fn grain(&self, axis: Axis) -> u32 {
        let fields = if self.interlaced && axis == Axis::Vertical { 2 } else { 1 };
        fields * self.output.format.chroma_block().along(axis)
    }

    /// Where the picture lies in the output, unless it does not fit.
    ///
    /// It is centred, but moved left and up to the start of a block of chroma, and of a pair of fields.
    pub fn picture_rect(&self) -> Result<Rect> {
        let (outer, size) = (self.output.size, self.picture.unwrap_or(self.output.size));
        outer.check()?;
        size.check()?;
        let fits = size.width <= outer.width && size.height <= outer.height;
        ensure!(fits, "the picture of {size} cannot be padded to {outer}, which is smaller");
        let [x, y] =
            Axis::BOTH.map(|axis| (outer.along(axis) - size.along(axis)) / 2 / self.grain(axis) * self.grain(axis));
        Ok(Rect { x, y, size })
    }

    /// Its operations, not yet optimized.
    pub fn list(&self) -> Result<List> {
        self.list_with(None, 0)
    }

    /// Its operations, with an [`Op::Effect`](crate::Op::Effect) on the resized picture, whose colours are clamped to
    /// 0..1. So is its result, unless the output holds floats.
    pub fn list_with_effect(&self) -> Result<List> {
        self.list_with(None, 1)
    }

    /// Its operations, with a lookup table and then that many effects. They work on the output's red, green and blue,
    /// after the picture is resized and before it is padded.
    pub fn list_with(&self, lut: Option<&Lut>, effects: usize) -> Result<List> {
        naive::list(&self.resolved(), lut, effects)
    }
}

impl Matrix {
    /// The weights of red, green and blue in luma.
    pub(crate) fn weights(self) -> [f64; 3] {
        let (red, blue) = match self {
            Matrix::Bt601 => (0.299, 0.114),
            Matrix::Bt709 => (0.2126, 0.0722),
            Matrix::Bt2020 => (0.2627, 0.0593),
            Matrix::Auto => unreachable!("a conversion is resolved before its list is made"),
        };
        [red, 1.0 - red - blue, blue]
    }

    pub(crate) fn to_yuv(self) -> Rows {
        let [r, g, b] = self.weights();
        let (u, v) = (0.5 / (1.0 - b), 0.5 / (1.0 - r));
        [[r, g, b, 0.0, 0.0], [-r * u, -g * u, 0.5, 0.0, 0.0], [0.5, -g * v, -b * v, 0.0, 0.0], IDENTITY[3]]
    }

    pub(crate) fn to_rgb(self) -> Rows {
        let [r, g, b] = self.weights();
        let (u, v) = (2.0 * (1.0 - b), 2.0 * (1.0 - r));
        [[1.0, 0.0, v, 0.0, 0.0], [1.0, -u * b / g, -v * r / g, 0.0, 0.0], [1.0, u, 0.0, 0.0, 0.0], IDENTITY[3]]
    }
}
