//! From two descriptions of frames to the list that converts between them.
//!
//! The list is naive: it decodes to real values and encodes again. Making it cheap is the optimizer's job.

use crate::error::Result;
use crate::format::{Quirk, Storage};
use crate::op::{IDENTITY, Rows, ones};
use crate::{Axis, Component, Components, Filter, Format, Kernel, List, Model, Op, Shape, Size, Step, Type};

/// The weights of red and blue in luma.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matrix {
    /// ITU-R BT.601: standard definition and JPEG.
    #[default]
    Bt601,
    /// ITU-R BT.709: high definition.
    Bt709,
    /// ITU-R BT.2020, with non-constant luminance.
    Bt2020,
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
    /// A frame with its format's conventions: BT.601; limited range for YUV, apart from `yuvj*`; chroma on the left,
    /// but centred for `yuvj*`.
    pub fn new(format: Format, size: Size) -> Frame {
        let is_jpeg = format.quirk() == Quirk::Jpeg;
        let range = if format.model() == Model::Yuv && !is_jpeg { Range::Limited } else { Range::Full };
        let siting = if is_jpeg { Siting::Center } else { Siting::Left };
        Frame { format, size, matrix: Matrix::default(), range, siting }
    }

    /// Its planes, unless its size is out of range.
    pub fn shape(&self) -> Result<Shape> {
        self.size.check()?;
        Shape::of(self.format.storage(self.size).into_iter().flatten().map(|storage| storage.place))
    }

    /// Where the components that mean something are.
    fn storage(&self) -> [Option<Storage>; 4] {
        let mut storage = self.format.storage(self.size);
        storage[3] = storage[3].filter(|_| self.format.has_alpha());
        storage
    }

    /// The code of zero, and the distance from there to the code of one, as in ITU-T H.273.
    fn levels(&self, component: usize, bits: u8) -> (f64, f64) {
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

    /// The map from real values to codes, or with `invert` the reverse.
    fn coding(&self, invert: bool) -> Rows {
        let mut rows = IDENTITY;
        for (index, storage) in present(self.storage()) {
            let (zero, span) = self.levels(index, storage.field.bits);
            (rows[index][index], rows[index][4]) = if invert { (1.0 / span, -zero / span) } else { (span, zero) };
        }
        rows
    }

    fn luma_grid(&self, axis: Axis) -> Grid {
        Grid { pixels: self.size.along(axis), block: 1, halves: 1 }
    }

    fn chroma_grid(&self, axis: Axis) -> Grid {
        let block = self.format.chroma_block().along(axis);
        let is_centred = matches!((self.siting, axis), (Siting::Center, _) | (Siting::Left, Axis::Vertical));
        Grid { pixels: self.size.along(axis), block, halves: if is_centred { block } else { 1 } }
    }
}

fn present(storage: [Option<Storage>; 4]) -> impl Iterator<Item = (usize, Storage)> {
    storage.into_iter().enumerate().filter_map(|(index, storage)| Some((index, storage?)))
}

/// The samples of a component along one axis.
#[derive(Clone, Copy)]
struct Grid {
    /// The length of the picture.
    pixels: u32,
    /// The pixels for each sample.
    block: u32,
    /// The distance of the first sample from the edge, in half pixels.
    halves: u32,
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

    /// Its operations, not yet optimized.
    pub fn list(&self) -> Result<List> {
        self.build(false)
    }

    /// Its operations, with an [`Op::Effect`] on the resized picture, whose colours are clamped to 0..1. So is its
    /// result, unless the output holds floats.
    pub fn list_with_effect(&self) -> Result<List> {
        self.build(true)
    }

    fn build(&self, has_effect: bool) -> Result<List> {
        let Conversion { input, output, .. } = self;
        input.size.check()?;
        output.size.check()?;
        let is_rgb = |frame: &Frame| frame.format.model() == Model::Rgb;
        let is_same_space = is_rgb(input) == is_rgb(output) && (is_rgb(input) || input.matrix == output.matrix);
        let mixes = has_effect || !is_same_space;
        // Components that mix meet at the size of the output. Otherwise chroma goes straight to its new grid.
        let meeting_grid = |axis| if mixes { output.luma_grid(axis) } else { output.chroma_grid(axis) };
        let chroma = Component::Y | Component::Z;

        let mut ops = Vec::with_capacity(48);
        read(input, &mut ops);
        self.resample(Component::X | Component::W, |axis| (input.luma_grid(axis), output.luma_grid(axis)), &mut ops);
        self.resample(chroma, |axis| (input.chroma_grid(axis), meeting_grid(axis)), &mut ops);
        ops.push(Op::Matrix(input.coding(true)));
        if mixes {
            ops.extend((!is_rgb(input)).then(|| Op::Matrix(input.matrix.to_rgb())));
            if has_effect {
                ops.extend([Op::Each(Components::ALL, Step::Clamp(0.0, 1.0)), Op::Effect]);
                // Full-range RGB is clamped alike when it is rounded.
                let needs_clamp = !output.format.is_float() && (!is_rgb(output) || output.range == Range::Limited);
                ops.extend(needs_clamp.then_some(Op::Each(Components::XYZ, Step::Clamp(0.0, 1.0))));
            }
            ops.extend((!is_rgb(output)).then(|| Op::Matrix(output.matrix.to_yuv())));
        }
        ops.push(Op::Matrix(output.coding(false)));
        self.resample(chroma, |axis| (meeting_grid(axis), output.chroma_grid(axis)), &mut ops);
        self.quantize(&mut ops);
        write(output, &mut ops);
        List::new(ops)
    }

    /// Adds the filters that take components from one grid to another.
    fn resample(&self, components: Components, grids: impl Fn(Axis) -> (Grid, Grid), ops: &mut Vec<Op>) {
        let [across, mut down] = [Axis::Horizontal, Axis::Vertical].map(|axis| {
            let (from, to) = grids(axis);
            let kernel = if from.pixels == to.pixels { self.chroma_filter } else { self.filter };
            let origin = (to.halves * from.pixels) as i32 - (from.halves * to.pixels) as i32;
            let (step, unit) = (2 * to.block * from.pixels, 2 * from.block * to.pixels);
            Filter::new(axis, kernel, to.pixels.div_ceil(to.block), step, origin, unit)
        });
        if self.interlaced {
            down = down.interlaced();
        }
        // Filtering along rows costs more, so it is done where there are fewer of them.
        let filters = if down.step > down.unit { [down, across] } else { [across, down] };
        let moves = |filter: &Filter| filter.step != filter.unit || filter.origin != 0;
        ops.extend(filters.into_iter().filter(moves).map(|filter| Op::Each(components, Step::Filter(filter))));
    }

    /// Adds what turns real codes into words.
    fn quantize(&self, ops: &mut Vec<Op>) {
        let format = self.output.format;
        if format.is_float() {
            return;
        }
        for (index, Storage { place, field }) in present(self.output.storage()) {
            let mut step = |step| ops.push(Op::Each(Components::only(index), step));
            // A row of packed 4:2:2 ends in a whole pair, for which the last luma sample is repeated.
            if index == 0 && format.plane_count() == 1 && place.size.width % format.chroma_block().width != 0 {
                step(Step::Filter(Filter::new(Axis::Horizontal, Kernel::Nearest, place.size.width + 1, 1, 0, 1)));
            }
            if self.dither == Dither::Ordered {
                step(Step::Dither);
            }
            step(Step::Clamp(0.0, ones(field.bits.into()).into()));
            step(Step::Convert(place.word));
        }
    }
}

/// The type in which a format's words are read and written. Swapped floats are not floats.
fn memory_type(format: Format) -> Type {
    if format.is_float() && format.is_big_endian() { Type::U32 } else { format.word() }
}

/// Adds what brings the codes of a frame into the four components, as floats.
fn read(frame: &Frame, ops: &mut Vec<Op>) {
    let (format, storage) = (frame.format, frame.storage());
    let stored = Components::those(|index| storage[index].is_some());
    let words = if format.has_fields() { Component::X.into() } else { stored };
    for (index, Storage { mut place, .. }) in present(storage).filter(|&(index, _)| words.has(index)) {
        place.word = memory_type(format);
        ops.push(Op::Read(Component::ALL[index], place));
    }
    ops.extend(format.is_big_endian().then_some(Op::Each(words, Step::SwapBytes)));
    let field = storage[0].expect("a first component").field;
    if format.has_fields() {
        ops.push(Op::Unpack(storage.map(|storage| Some(storage?.field))));
    } else if memory_type(format) != format.word() {
        ops.push(Op::Each(words, Step::Reinterpret));
    } else if u32::from(field.bits) < format.word().bits() {
        ops.extend([Op::Each(words, Step::ShiftRight(field.shift)), Op::Each(words, Step::Mask(field.bits))]);
    }
    ops.push(Op::Each(stored, Step::Convert(Type::F32)));
    for index in Components::ALL.without(stored).indices() {
        ops.push(Op::Each(Components::only(index), Step::Clear(Type::F32, f64::from(index == 3))));
    }
}

/// Adds what stores codes that have the format's type.
fn write(frame: &Frame, ops: &mut Vec<Op>) {
    let (format, storage) = (frame.format, frame.format.storage(frame.size));
    if let Some(padding) = storage[3].filter(|_| !format.has_alpha()) {
        ops.push(Op::Each(Component::W.into(), Step::Clear(format.word(), ones(padding.field.bits.into()).into())));
    }
    let mut words = Components::those(|index| storage[index].is_some());
    if format.has_fields() {
        ops.push(Op::Pack(storage.map(|storage| Some(storage?.field))));
        words = Component::X.into();
    } else if memory_type(format) != format.word() {
        ops.push(Op::Each(words, Step::Reinterpret));
    } else if format.quirk() == Quirk::High {
        ops.push(Op::Each(words, Step::ShiftLeft(storage[0].expect("a first component").field.shift)));
    }
    ops.extend(format.is_big_endian().then_some(Op::Each(words, Step::SwapBytes)));
    for (index, Storage { mut place, .. }) in present(storage).filter(|&(index, _)| words.has(index)) {
        place.word = memory_type(format);
        if format.plane_count() == 1 && index == 0 {
            place.size.width = place.size.width.next_multiple_of(format.chroma_block().width);
        }
        ops.push(Op::Write(Component::ALL[index], place));
    }
}

impl Matrix {
    /// The weights of red, green and blue in luma.
    fn weights(self) -> [f64; 3] {
        let (red, blue) = match self {
            Matrix::Bt601 => (0.299, 0.114),
            Matrix::Bt709 => (0.2126, 0.0722),
            Matrix::Bt2020 => (0.2627, 0.0593),
        };
        [red, 1.0 - red - blue, blue]
    }

    fn to_yuv(self) -> Rows {
        let [r, g, b] = self.weights();
        let (u, v) = (0.5 / (1.0 - b), 0.5 / (1.0 - r));
        [[r, g, b, 0.0, 0.0], [-r * u, -g * u, 0.5, 0.0, 0.0], [0.5, -g * v, -b * v, 0.0, 0.0], IDENTITY[3]]
    }

    fn to_rgb(self) -> Rows {
        let [r, g, b] = self.weights();
        let (u, v) = (2.0 * (1.0 - b), 2.0 * (1.0 - r));
        [[1.0, 0.0, v, 0.0, 0.0], [1.0, -u * b / g, -v * r / g, 0.0, 0.0], [1.0, u, 0.0, 0.0, 0.0], IDENTITY[3]]
    }
}
