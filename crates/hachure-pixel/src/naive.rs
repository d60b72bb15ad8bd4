//! The list of a conversion.
//!
//! It is naive: it decodes to real values and encodes again. Making it cheap is the optimizer's job.

use crate::Component::{W, X, Y, Z};
use crate::error::Result;
use crate::format::{Quirk, Storage};
use crate::op::{IDENTITY, LEAST_DIVISOR, ones};
use crate::opaque::Opaque;
use crate::{
    Axis, Component, Components, Conversion, Dither, Filter, Format, Frame, Kernel, List, Model, Op, Range, Siting,
    Step, Type,
};

/// The list of a conversion that has been [resolved](Conversion::resolved).
pub(crate) fn list(conversion: &Conversion, has_effect: bool) -> Result<List> {
    let Conversion { input, output, .. } = *conversion;
    input.size.check()?;
    output.size.check()?;
    let build = |is_weighted| {
        let mut builder = Builder { conversion, has_effect, is_weighted, ops: Vec::with_capacity(48) };
        builder.decode();
        builder.mix();
        builder.encode();
        List::new(builder.ops)
    };
    // Alpha that is dropped may be anything, as in a capture of the screen, and must not hide the picture.
    let needs_weights = match blends_pixels(conversion) {
        true => output.format.has_alpha() || has_effect,
        false => output.format.has_alpha() && resamples_chroma(conversion, has_effect),
    };
    match input.storage()[3].filter(|_| needs_weights) {
        Some(alpha) => Ok(build(true)?.with_opaque(Opaque::new(input.format, alpha, build(false)?))),
        None => build(false),
    }
}

/// Whether resizing makes one pixel of several.
fn blends_pixels(Conversion { input, output, filter, .. }: &Conversion) -> bool {
    input.size != output.size && *filter != Kernel::Nearest
}

/// Whether an output component depends on another input component than its own.
fn mixes(Conversion { input, output, .. }: &Conversion, has_effect: bool) -> bool {
    let is_same_space = is_rgb(input) == is_rgb(output) && (is_rgb(input) || input.matrix == output.matrix);
    has_effect || !is_same_space
}

/// Whether there is colour on both sides, and subsampled chroma does not stay where it is.
fn resamples_chroma(conversion @ Conversion { input, output, .. }: &Conversion, has_effect: bool) -> bool {
    let has_colour = has_effect || input.format.model() != Model::Gray && output.format.model() != Model::Gray;
    let moves = chroma_grids(input, input.siting) != chroma_grids(output, output.siting);
    has_colour && (input.is_subsampled() || output.is_subsampled()) && (moves || mixes(conversion, has_effect))
}

/// The samples of a component along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Grid {
    /// The length of the picture.
    pixels: u32,
    /// The pixels for each sample.
    block: u32,
    /// The distance of the first sample from the edge, in half pixels.
    halves: u32,
}

const AXES: [Axis; 2] = [Axis::Horizontal, Axis::Vertical];

/// The grids across and down.
type Grids = [Grid; 2];

fn luma_grids(frame: &Frame) -> Grids {
    AXES.map(|axis| Grid { pixels: frame.size.along(axis), block: 1, halves: 1 })
}

fn chroma_grids(frame: &Frame, siting: Siting) -> Grids {
    AXES.map(|axis| {
        let block = frame.format.chroma_block().along(axis);
        let is_centred = matches!((siting, axis), (Siting::Center, _) | (Siting::Left, Axis::Vertical));
        Grid { pixels: frame.size.along(axis), block, halves: if is_centred { block } else { 1 } }
    })
}

fn is_rgb(frame: &Frame) -> bool {
    frame.format.model() == Model::Rgb
}

/// The components among some that are stored, each with its number.
fn present(storage: [Option<Storage>; 4], among: Components) -> impl Iterator<Item = (usize, Storage)> {
    among.indices().filter_map(move |index| Some((index, storage[index]?)))
}

/// The type in which a format's words are read and written. Swapped floats are not floats.
fn memory_type(format: Format) -> Type {
    if format.is_float() && format.is_big_endian() { Type::U32 } else { format.word() }
}

/// Maps some components by a factor and an offset, which follow from the code of zero and the span up to one.
fn coding(frame: &Frame, components: Components, map: fn(f64, f64) -> (f64, f64)) -> Op {
    let mut rows = IDENTITY;
    for (index, storage) in present(frame.storage(), components) {
        let (zero, span) = frame.levels(index, storage.field.bits);
        (rows[index][index], rows[index][4]) = map(zero, span);
    }
    Op::Matrix(rows)
}

fn to_values(frame: &Frame, components: Components) -> Op {
    coding(frame, components, |zero, span| (1.0 / span, -zero / span))
}

fn to_codes(frame: &Frame, components: Components) -> Op {
    coding(frame, components, |zero, span| (span, zero))
}

struct Builder<'a> {
    conversion: &'a Conversion,
    has_effect: bool,
    /// Whether filters weigh colours by their alpha, so that those of transparent pixels cannot leak out.
    is_weighted: bool,
    ops: Vec<Op>,
}

impl Builder<'_> {
    fn mixes(&self) -> bool {
        mixes(self.conversion, self.has_effect)
    }

    /// Components that mix meet at the size of the output. Otherwise chroma goes straight to its new grids.
    fn meeting_grids(&self) -> Grids {
        let output = &self.conversion.output;
        if self.mixes() { luma_grids(output) } else { chroma_grids(output, output.siting) }
    }

    /// Adds what gives the input's real values at the size of the output.
    fn decode(&mut self) {
        let Conversion { input, output, .. } = self.conversion;
        let luma = [luma_grids(input), luma_grids(output)];
        let chroma = [chroma_grids(input, input.siting), self.meeting_grids()];
        let is_gray = input.format.model() == Model::Gray;
        let (blends, is_like_luma) = (blends_pixels(self.conversion), is_gray || luma == chroma);
        self.read(Components::ALL);
        if !self.is_weighted || !blends && is_like_luma {
            self.resample(X | W, luma);
            self.resample(Y | Z, chroma);
            self.ops.push(to_values(input, Components::ALL));
            return;
        }
        self.ops.push(to_values(input, Components::ALL));
        if is_like_luma {
            self.resample_weighted(if is_gray { X.into() } else { Components::XYZ }, W, luma);
            return;
        }
        // Chroma is weighed by the mean alpha of its block. That takes luma's place, so luma is read again.
        self.ops.push(Op::Swizzle([W, Y, Z, W]));
        self.resample_by(Kernel::Area, X.into(), [luma[0], chroma_grids(input, Siting::Center)]);
        self.ops.extend((!blends).then(|| self.limit_weight()));
        self.resample_weighted(Y | Z, X, chroma);
        self.read(X.into());
        self.ops.push(to_values(input, X.into()));
        if blends { self.resample_weighted(X.into(), W, luma) } else { self.resample(X | W, luma) }
    }

    /// Adds the matrices and the effect.
    fn mix(&mut self) {
        let Conversion { input, output, .. } = self.conversion;
        if !self.mixes() {
            return;
        }
        self.ops.extend((!is_rgb(input)).then(|| Op::Matrix(input.matrix.to_rgb())));
        if self.has_effect {
            self.ops.extend([Op::Each(Components::ALL, Step::Clamp(0.0, 1.0)), Op::Effect]);
            if output.format.is_float() {
                self.ops.push(Op::Each(Components::ALL, Step::ReplaceNan(0.0)));
            } else if !is_rgb(output) || output.range == Range::Limited {
                // Full-range RGB is clamped alike when it is rounded.
                self.ops.push(Op::Each(Components::XYZ, Step::Clamp(0.0, 1.0)));
            }
        }
        self.ops.extend((!is_rgb(output)).then(|| Op::Matrix(output.matrix.to_yuv())));
    }

    /// Adds what stores real values in the output.
    fn encode(&mut self) {
        let output = &self.conversion.output;
        let chroma = [self.meeting_grids(), chroma_grids(output, output.siting)];
        // An effect can make alpha of its own.
        if (self.is_weighted || self.has_effect) && output.format.has_alpha() && chroma[0] != chroma[1] {
            // Luma is written first, which frees its place for the weight of chroma.
            self.ops.push(to_codes(output, X.into()));
            self.store(X.into());
            self.ops.extend([Op::Swizzle([W, Y, Z, W]), self.limit_weight()]);
            self.resample_weighted(Y | Z, X, chroma);
            self.ops.push(to_codes(output, Y | Z | W));
            self.store(Y | Z | W);
        } else {
            self.ops.push(to_codes(output, Components::ALL));
            self.resample(Y | Z, chroma);
            self.store(Components::ALL);
        }
    }

    /// Bounds the weight of chroma. Unless pixels are blended, colour under no alpha must survive, so it counts a little.
    fn limit_weight(&self) -> Op {
        let least = if blends_pixels(self.conversion) { 0.0 } else { 2.0 * LEAST_DIVISOR };
        Op::Each(X.into(), Step::Clamp(least, 1.0))
    }

    /// Resamples some colours and their weight, such that each colour counts by its weight.
    fn resample_weighted(&mut self, colours: Components, weight: Component, grids: [Grids; 2]) {
        self.ops.push(Op::Multiply(colours, weight));
        self.resample(colours | weight, grids);
        self.ops.push(Op::Divide(colours, weight));
    }

    /// Adds the filters that take components from some grids to others.
    fn resample(&mut self, components: Components, grids: [Grids; 2]) {
        self.resample_by(self.conversion.chroma_filter, components, grids);
    }

    /// The same, with another kernel for an axis that is not resized.
    fn resample_by(&mut self, kernel: Kernel, components: Components, [from, to]: [Grids; 2]) {
        let [across, mut down] = AXES.map(|axis| {
            let (from, to) = (from[axis as usize], to[axis as usize]);
            let kernel = if from.pixels == to.pixels { kernel } else { self.conversion.filter };
            let origin = (to.halves * from.pixels) as i32 - (from.halves * to.pixels) as i32;
            let (step, unit) = (2 * to.block * from.pixels, 2 * from.block * to.pixels);
            Filter::new(axis, kernel, to.pixels.div_ceil(to.block), step, origin, unit)
        });
        if self.conversion.interlaced {
            down = down.interlaced();
        }
        // Filtering along rows costs more, so it is done where there are fewer of them.
        let filters = if down.step > down.unit { [down, across] } else { [across, down] };
        let moves = |filter: &Filter| filter.step != filter.unit || filter.origin != 0;
        self.ops.extend(filters.into_iter().filter(moves).map(|filter| Op::Each(components, Step::Filter(filter))));
    }

    /// Adds what brings some of the input's codes into their components, as floats.
    fn read(&mut self, components: Components) {
        let (frame, ops) = (&self.conversion.input, &mut self.ops);
        let (format, storage) = (frame.format, frame.storage());
        let stored = Components::those(|index| components.has(index) && storage[index].is_some());
        let words = if format.has_fields() { X.into() } else { stored };
        for (index, Storage { mut place, .. }) in present(storage, words) {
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
        // Later, NaN would have spread through the filters and the matrix.
        ops.push(Op::Each(stored, if format.is_float() { Step::ReplaceNan(0.0) } else { Step::Convert(Type::F32) }));
        for index in components.without(stored).indices() {
            ops.push(Op::Each(Components::only(index), Step::Clear(Type::F32, f64::from(index == 3))));
        }
    }

    /// Adds what stores the real codes of some components.
    fn store(&mut self, components: Components) {
        if !self.conversion.output.format.is_float() {
            self.quantize(components);
        }
        self.write(components);
    }

    /// Adds what turns real codes into words.
    fn quantize(&mut self, components: Components) {
        let Conversion { input, output, dither, .. } = self.conversion;
        let format = output.format;
        for (index, Storage { place, field }) in present(output.storage(), components) {
            let mut step = |step| self.ops.push(Op::Each(Components::only(index), step));
            // A row of packed 4:2:2 ends in a whole pair, for which the last luma sample is repeated.
            if index == 0 && format.plane_count() == 1 && place.size.width % format.chroma_block().width != 0 {
                step(Step::Filter(Filter::new(Axis::Horizontal, Kernel::Nearest, place.size.width + 1, 1, 0, 1)));
            }
            // The difference of two infinite channels is NaN, and chroma whose code is 0 is green.
            if input.format.is_float() && format.model() == Model::Yuv && matches!(index, 1 | 2) {
                step(Step::ReplaceNan(output.levels(index, field.bits).0));
            }
            if *dither == Dither::Ordered {
                step(Step::Dither);
            }
            step(Step::Clamp(0.0, ones(field.bits.into()).into()));
            step(Step::Convert(place.word));
        }
    }

    /// Adds what stores codes that have the format's type.
    fn write(&mut self, components: Components) {
        let (frame, ops) = (&self.conversion.output, &mut self.ops);
        let (format, storage) = (frame.format, frame.format.storage(frame.size));
        if let Some(padding) = storage[3].filter(|_| !format.has_alpha()) {
            ops.push(Op::Each(W.into(), Step::Clear(format.word(), ones(padding.field.bits.into()).into())));
        }
        let mut words = Components::those(|index| components.has(index) && storage[index].is_some());
        if format.has_fields() {
            ops.push(Op::Pack(storage.map(|storage| Some(storage?.field))));
            words = X.into();
        } else if memory_type(format) != format.word() {
            ops.push(Op::Each(words, Step::Reinterpret));
        } else if format.quirk() == Quirk::High {
            ops.push(Op::Each(words, Step::ShiftLeft(storage[0].expect("a first component").field.shift)));
        }
        ops.extend(format.is_big_endian().then_some(Op::Each(words, Step::SwapBytes)));
        for (index, Storage { mut place, .. }) in present(storage, words) {
            place.word = memory_type(format);
            if format.plane_count() == 1 && index == 0 {
                place.size.width = place.size.width.next_multiple_of(format.chroma_block().width);
            }
            ops.push(Op::Write(Component::ALL[index], place));
        }
    }
}
