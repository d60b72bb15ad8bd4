//! Descriptions of frames and of conversions, and what holds where they leave something unstated.

use crate::error::Result;
use crate::format::{Quirk, Storage};
use crate::op::{IDENTITY, Rows, ones};
use crate::{Format, Kernel, List, Model, Shape, Size, naive};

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
    /// of RGB.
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
}

impl Frame {
    /// A frame with its format's range, which is limited for YUV apart from `yuvj*`, and with [`Matrix::Auto`] and
    /// [`Siting::Auto`].
    pub fn new(format: Format, size: Size) -> Frame {
        let is_limited = format.model() == Model::Yuv && format.quirk() != Quirk::Jpeg;
        let range = if is_limited { Range::Limited } else { Range::Full };
        Frame { format, size, matrix: Matrix::Auto, range, siting: Siting::Auto }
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
        let is_video = self.format.model() == Model::Yuv && self.format.quirk() != Quirk::Jpeg;
        if is_high_definition && is_video { Matrix::Bt709 } else { Matrix::Bt601 }
    }

    fn usual_siting(&self) -> Siting {
        if self.format.quirk() == Quirk::Jpeg { Siting::Center } else { Siting::Left }
    }
}

/// A conversion from one kind of frame to another.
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
}

impl Conversion {
    /// The conversion with default settings.
    pub fn new(input: Frame, output: Frame) -> Conversion {
        let (filter, chroma_filter) = (Kernel::Bicubic, Kernel::Area);
        Conversion { input, output, filter, chroma_filter, dither: Dither::None, interlaced: false }
    }

    /// The same conversion, with each [`Matrix::Auto`] and [`Siting::Auto`] replaced by what it stands for here.
    #[must_use]
    pub fn resolved(&self) -> Conversion {
        let Conversion { mut input, mut output, .. } = *self;
        let is_yuv = input.format.model() == Model::Yuv;
        let is_output_jpeg = output.format.quirk() == Quirk::Jpeg;
        if input.matrix == Matrix::Auto && is_yuv {
            input.matrix = input.usual_matrix();
        }
        if output.matrix == Matrix::Auto {
            output.matrix = if is_yuv && !is_output_jpeg { input.matrix } else { output.usual_matrix() };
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

    /// Its operations, not yet optimized.
    pub fn list(&self) -> Result<List> {
        naive::list(&self.resolved(), false)
    }

    /// Its operations, with an [`Op::Effect`](crate::Op::Effect) on the resized picture, whose colours are clamped to
    /// 0..1. So is its result, unless the output holds floats.
    pub fn list_with_effect(&self) -> Result<List> {
        naive::list(&self.resolved(), true)
    }
}

impl Matrix {
    /// The weights of red, green and blue in luma.
    fn weights(self) -> [f64; 3] {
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
