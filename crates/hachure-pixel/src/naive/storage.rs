//! The operations that take a format's words to real codes, and back.

use super::Builder;
use super::grid::blocks_of;
use crate::Component::{W, X};
use crate::facts::{self, Facts};
use crate::format::{Quirk, Storage};
use crate::op::{IDENTITY, ones};
use crate::{
    Axis, Component, Components, Conversion, Dither, Filter, Format, Frame, Kernel, Model, Op, Padding, Rect, Size,
    Step, Turn, Type, View,
};

/// The components among some that are stored, each with its number.
fn present(storage: [Option<Storage>; 4], among: Components) -> impl Iterator<Item = (usize, Storage)> {
    among.indices().filter_map(move |index| Some((index, storage[index]?)))
}

/// The type in which a format's words are read and written. Swapped floats are not floats.
fn memory_type(format: Format) -> Type {
    let word = format.word();
    word.reinterpreted().filter(|_| format.is_float() && format.is_big_endian()).unwrap_or(word)
}

/// The samples of a component that belong to a part of the picture.
fn samples_of(format: Format, component: usize, rect: Rect) -> Rect {
    blocks_of(rect, if matches!(component, 1 | 2) { format.chroma_block() } else { Size::new(1, 1) })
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

pub fn to_values(frame: &Frame, components: Components) -> Op {
    coding(frame, components, |zero, span| (1.0 / span, -zero / span))
}

pub fn to_codes(frame: &Frame, components: Components) -> Op {
    coding(frame, components, |zero, span| (span, zero))
}

/// The operations that make words of codes that have the format's type, and the components that then hold those.
fn packing(frame: &Frame, components: Components) -> (Vec<Op>, Components) {
    let (format, storage, mut ops) = (frame.format, frame.format.storage(frame.size), Vec::new());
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
    (ops, words)
}

/// The word that each component holds for opaque black.
fn black_words(frame: &Frame) -> [f64; 4] {
    let word = frame.format.word();
    let clear = |(index, storage): (usize, Storage)| {
        let (zero, span) = frame.levels(index, storage.field.bits);
        Op::Each(Components::only(index), Step::Clear(word, word.fit(if index == 3 { zero + span } else { zero })))
    };
    let ops = present(frame.storage(), Components::ALL).map(clear).chain(packing(frame, Components::ALL).0);
    let facts = ops.fold(Facts::default(), |facts, op| facts::apply(&op, &facts).expect("codes that fit the format"));
    facts.map(|fact| fact.map_or(0.0, |fact| fact.min))
}

impl Builder<'_> {
    /// Adds what brings some of the input's codes into their components, as floats.
    pub(super) fn read(&mut self, components: Components) {
        let (frame, view, ops) = (&self.conversion.input, self.job.view, &mut self.ops);
        let (format, storage) = (frame.format, frame.storage());
        let stored = Components::those(|index| components.has(index) && storage[index].is_some());
        let words = if format.has_fields() { X.into() } else { stored };
        for (index, Storage { mut place, .. }) in present(storage, words) {
            place.word = memory_type(format);
            let (component, view) =
                (Component::ALL[index], View { rect: samples_of(format, index, view.rect), ..view });
            let is_whole = view == View { rect: Rect::whole(place.size), turn: Turn::NONE };
            ops.push(if is_whole { Op::Read(component, place) } else { Op::ReadView(component, place, view) });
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
        // Later, NaN would have spread through the filters and the matrix.
        ops.extend(format.is_float().then_some(Op::Each(stored, Step::ReplaceNan(0.0))));
        for index in components.without(stored).indices() {
            ops.push(Op::Each(Components::only(index), Step::Clear(Type::F32, f64::from(index == 3))));
        }
    }

    /// Adds what stores the real codes of some components.
    pub(super) fn store(&mut self, components: Components) {
        let output = &self.conversion.output;
        for (index, storage) in present(output.storage(), components) {
            if !output.format.is_float() {
                self.limit(index, storage.field.bits);
            }
            self.ops.push(Op::Each(Components::only(index), Step::Convert(storage.place.word)));
        }
        self.write(components);
    }

    /// Whether a row of packed 4:2:2 ends in half a pair of the picture, whose luma sample is then repeated.
    fn repeats_last_luma(&self) -> bool {
        let (Frame { format, size, .. }, picture) = (self.conversion.output, self.job.picture.size);
        format.plane_count() == 1 && size.width % format.chroma_block().width != 0 && picture.width == size.width
    }

    /// Adds what readies the real codes of a component for being rounded to that many bits.
    fn limit(&mut self, component: usize, bits: u8) {
        let (Conversion { input, output, dither, .. }, repeats) = (self.conversion, self.repeats_last_luma());
        let mut step = |step| self.ops.push(Op::Each(Components::only(component), step));
        if component == 0 && repeats {
            step(Step::Filter(Filter::new(Axis::Horizontal, Kernel::Nearest, output.size.width + 1, 1, 0, 1)));
        }
        // The difference of two infinite channels is NaN, and chroma whose code is 0 is green.
        if input.format.is_float() && output.format.model() == Model::Yuv && matches!(component, 1 | 2) {
            step(Step::ReplaceNan(output.levels(component, bits).0));
        }
        if *dither == Dither::Ordered {
            step(Step::Dither);
        }
        step(Step::Clamp(0.0, ones(bits.into()).into()));
    }

    /// Adds what stores codes that have the format's type.
    fn write(&mut self, components: Components) {
        let (frame, picture) = (&self.conversion.output, self.job.picture);
        let (format, (ops, words)) = (frame.format, packing(frame, components));
        self.ops.extend(ops);
        for (index, Storage { mut place, .. }) in present(format.storage(frame.size), words) {
            let (component, mut rect) = (Component::ALL[index], samples_of(format, index, picture));
            place.word = memory_type(format);
            if format.plane_count() == 1 && index == 0 {
                place.size.width = place.size.width.next_multiple_of(format.chroma_block().width);
                rect.size.width += u32::from(self.repeats_last_luma());
            }
            self.ops.push(match picture.size == frame.size {
                true => Op::Write(component, place),
                false => Op::WritePadded(component, place, Padding { rect, fill: black_words(frame)[index] }),
            });
        }
    }
}
