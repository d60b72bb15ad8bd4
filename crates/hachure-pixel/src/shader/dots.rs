//! Filters along rows of bytes with integer dot products, on a device that has them.
//!
//! One product weighs a whole word of the input, whose bytes need not be taken apart or made floats. A weight has up to
//! sixteen bits, and so two signed bytes. A word outside the row is loaded as the nearest one inside it, so the weight
//! of a tap beyond the edge only moves to another byte of its own word.

use super::memory::Memory;
use super::real::Real;
use super::tile::shrinks_with_overlap;
use super::value::{Coordinate, Emitter, Position};
use crate::graph::{Graph, Id, Node};
use crate::{Axis, Filter, Place};
use hachure_ir::{Capability, Op, Scalar, TypeId, Value};

/// The fraction bits of a weight, unless fewer hold all of a phase exactly.
const WEIGHT_BITS: u32 = 14;

/// With more, the errors of the weights could add up to an eighth of a code.
const MAX_TAPS: usize = 32;

/// SPIR-V's number for four bytes in a word.
const PACKED_BYTES: u32 = 0;

/// The words that a new sample is made from. Its weights are for the first byte of each pixel.
#[derive(Clone)]
pub struct Window {
    /// The first pixel of each word, or for `Any` the word's number; and the low and the high bytes of its weights.
    words: Vec<(Coordinate, [Value; 2])>,
    /// The sum of the weights.
    unit: f64,
}

/// The place of a node's input, if it is a filter that dot products can run.
fn bytes_of(graph: &Graph, input: &Memory, id: Id) -> Option<Place> {
    let Node::Filter { input: sum, filter: filter @ Filter { axis: Axis::Horizontal, .. } } = &graph[id] else {
        return None;
    };
    let Node::Number(word) = &graph[sum.as_node()?] else { return None };
    let place = graph.as_byte(word).filter(|place| place.step <= 2 && graph.viewed(place.plane.into()).is_none())?;
    let is_aligned = input.placements?[usize::from(place.plane)].is_aligned(4);
    (is_aligned && (2..=MAX_TAPS).contains(&filter.tap_count())).then_some(place)
}

/// Whether they can run all filters along rows, of which one shrinks. Elsewhere, floats are as quick.
pub fn suit(graph: &Graph, input: &Memory) -> bool {
    let is_along_rows =
        |id: &Id| matches!(graph[*id], Node::Filter { filter: Filter { axis: Axis::Horizontal, .. }, .. });
    let shrinks = |filter: &Filter| filter.axis == Axis::Horizontal && shrinks_with_overlap(filter);
    let is_tame = graph.is_coarse() && graph.calls.is_empty();
    is_tame
        && graph.filters().any(shrinks)
        && graph.ids().filter(is_along_rows).all(|id| bytes_of(graph, input, id).is_some())
}

/// Whether tiles with that many new samples of each filter all start at a word of the input, as constant weights need.
pub fn keeps_to_words(graph: &Graph, input: &Memory, samples: impl Fn(&Filter) -> u32) -> bool {
    graph.ids().all(|id| match (&graph[id], bytes_of(graph, input, id)) {
        (Node::Filter { filter, .. }, Some(place)) => pace_in_words(filter, &place, samples(filter).into()).is_some(),
        _ => true,
    })
}

/// The pixels of the input from one tile to the next, if they fill whole words and all tiles have the same phase.
fn pace_in_words(filter: &Filter, place: &Place, samples: i64) -> Option<i64> {
    let pixels = samples * filter.step / filter.unit;
    (samples % filter.period().0 == 0 && pixels * i64::from(place.step) % 4 == 0).then_some(pixels)
}

/// Weights as whole numbers, and the power of two that they add up to.
fn whole_weights(weights: &[f64]) -> (Vec<i32>, f64) {
    let is_exact = |unit: &f64| weights.iter().all(|weight| ((weight * unit).round() - weight * unit).abs() < 1e-9);
    let unit = (0..WEIGHT_BITS).map(|bits| f64::from(1 << bits)).find(is_exact).unwrap_or(f64::from(1 << WEIGHT_BITS));
    // Rounding the running total keeps the sum.
    let mut total = 0.0;
    let whole = |weight: &f64| {
        let before = f64::round(total);
        total += weight * unit;
        (total.round() - before) as i32
    };
    (weights.iter().map(whole).collect(), unit)
}

/// The low and the high bytes of the weights of one word of a row. The taps start at pixel `first`.
fn pack(place: &Place, wholes: &[i32], first: i64, word: i64) -> [u32; 2] {
    let (step, mut weights) = (i64::from(place.step), [0; 4]);
    for (pixel, whole) in (first..).zip(wholes).filter(|(pixel, _)| (pixel * step).div_euclid(4) == word) {
        weights[(pixel.clamp(0, i64::from(place.size.width) - 1) * step % 4) as usize] += whole;
    }
    [weights.map(|weight| weight as u8), weights.map(|weight| ((weight + 128) >> 8) as u8)].map(u32::from_le_bytes)
}

impl Emitter<'_> {
    /// The value of a filter's node, if dot products can give it.
    pub fn filter_with_dots(&mut self, id: Id, filter: &Filter, position: Position) -> Option<Real> {
        let place = bytes_of(self.graph, &self.variables.input, id).filter(|_| self.has_dots)?;
        let key = (*filter, place.size.width, place.step, position[0]);
        let Window { words, unit } = self.known.windows.get(&key).cloned().unwrap_or_else(|| {
            let window = self.constant_window(filter, &place, position[0]);
            let window = window.unwrap_or_else(|| self.computed_window(filter, &place, position));
            self.known.windows.entry(key).or_insert(window).clone()
        });
        self.b.module.require(Capability::DotProductInput4x8BitPacked);
        let (format, none, mut sums) = (self.b.module.consts.literal(PACKED_BYTES), self.b.u32(0), [None; 2]);
        for (column, weights) in words {
            let bytes = self.load_bytes(&place, [column, position[1]]);
            for (sum, weights) in sums.iter_mut().zip(weights).filter(|&(_, weights)| weights != none) {
                let weights = self.int_op(Op::ShiftLeftLogical, weights, 8 * i64::from(place.offset));
                // The form that accumulates also saturates, which makes it three times as slow on NVIDIA's H200.
                let product = self.b.emit(Op::SUDot, TypeId::I32, &[weights, bytes, format]);
                *sum = Some(sum.map_or(product, |sum| self.b.binary(Op::IAdd, product, sum)));
            }
        }
        let parts = [sums[0], sums[1].map(|high| self.int_op(Op::IMul, high, 256))];
        let total = parts.into_iter().flatten().reduce(|low, high| self.b.binary(Op::IAdd, low, high));
        Some(Real { value: self.b.convert(total.expect("a tap"), Scalar::F32), factor: 1.0 / unit, offset: 0.0 })
    }

    /// The window at a place where all tiles have the same phase, and start at a word of the input.
    fn constant_window(&mut self, filter: &Filter, place: &Place, column: Coordinate) -> Option<Window> {
        let Coordinate::InTile { step: pace, offset } = column else { return None };
        let (step, per_word, mut weights) =
            (pace_in_words(filter, place, pace)?, 4 / i64::from(place.step), Vec::new());
        let first = filter.weights(offset, &mut weights);
        let ((wholes, unit), last) = (whole_weights(&weights), first + weights.len() as i64 - 1);
        let is_at_edge = |&tile: &i64| {
            let is_inside = tile * step + first >= 0 && tile * step + last < place.size.width.into();
            !is_inside && (0..filter.length.into()).contains(&(tile * pace + offset))
        };
        let edges = Vec::from_iter((0..=self.last_tile[0]).filter(is_at_edge));
        // Far from the edges, nothing is clamped.
        let (endless, far) = (Place { size: crate::Size::new(u32::MAX, 1), ..*place }, 1 << 24);
        let words = (first.div_euclid(per_word)..=last.div_euclid(per_word)).map(|word| {
            let usual = pack(&endless, &wholes, first + far * per_word, word + far);
            let mut weights = usual.map(|bytes| self.b.u32(bytes));
            for &tile in &edges {
                let own = pack(place, &wholes, first + tile * step, word + tile * step / per_word);
                for part in (0..2).filter(|&part| own[part] != usual[part]) {
                    let (number, own) = (self.b.i32(tile as i32), self.b.u32(own[part]));
                    let is_that_tile = self.b.compare(Op::IEqual, self.tile[0], number);
                    weights[part] = self.b.select(is_that_tile, own, weights[part]);
                }
            }
            (Coordinate::InTile { step, offset: word * per_word }, weights)
        });
        Some(Window { words: words.collect(), unit })
    }

    /// The window anywhere, from the kernel's formula.
    fn computed_window(&mut self, filter: &Filter, place: &Place, position: Position) -> Window {
        let (per_word, index) = (4 / usize::from(place.step), self.coordinate_within(position, 0, filter.length));
        let first = self.first_tap(filter, index);
        let first_word = self.int_op(Op::ShiftRightArithmetic, first.position, per_word.ilog2().into());
        let before = self.int_op(Op::BitwiseAnd, first.position, per_word as i64 - 1);
        let before = self.b.convert(before, Scalar::F32);
        let distance = self.b.binary(Op::FSub, first.distance, before);
        let weights =
            Vec::from_iter((0..(filter.tap_count() + per_word - 1).next_multiple_of(per_word)).map(|pixel| {
                let distance = self.b.binary_number(Op::FAdd, distance, pixel as f64);
                self.kernel_weight(filter, distance)
            }));
        let (unit, total) = (self.b.f32((1 << WEIGHT_BITS) as f32), self.total(Op::FAdd, &weights));
        let (share, mut words) = (self.b.binary(Op::FDiv, unit, total), Vec::new());
        // As in `whole_weights`, it is the running total that is rounded.
        let (mut total, mut before) = (self.b.f32(0.5), self.b.i32(0));
        for (number, weights) in (0..).zip(weights.chunks(per_word)) {
            let (word, mut wholes) = (self.int_op(Op::IAdd, first_word, number), Vec::new());
            for &weight in weights {
                let scaled = self.b.binary(Op::FMul, weight, share);
                total = self.b.binary(Op::FAdd, total, scaled);
                let rounded = self.b.unary(Op::Floor, total);
                let rounded = self.b.convert(rounded, Scalar::I32);
                wholes.push(self.b.binary(Op::ISub, rounded, std::mem::replace(&mut before, rounded)));
            }
            self.fold_edges(place, word, &mut wholes);
            let word = self.clamp_index(word, place.size.width.div_ceil(per_word as u32));
            words.push((Coordinate::Any(word), self.pack_weights(place, &wholes)));
        }
        Window { words, unit: (1 << WEIGHT_BITS).into() }
    }

    fn total(&mut self, op: Op, terms: &[Value]) -> Value {
        terms.iter().copied().reduce(|total, term| self.b.binary(op, total, term)).expect("a term")
    }

    /// Moves the weights of a word's pixels that lie outside the row to where the outermost pixel is in its own word.
    fn fold_edges(&mut self, place: &Place, word: Value, wholes: &mut [Value]) {
        let (per_word, last, zero) = (wholes.len() as u32, place.size.width - 1, self.b.i32(0));
        let (all, is_before) = (self.total(Op::IAdd, wholes), self.is_below(word, 0));
        let last_slot = (last % per_word) as usize;
        let (is_early, is_within) = (self.is_below(word, last / per_word), self.is_below(word, last / per_word + 1));
        let rest = self.total(Op::IAdd, &wholes[last_slot..]);
        for (slot, whole) in wholes.iter_mut().enumerate() {
            let (in_last, after) = match slot.cmp(&last_slot) {
                std::cmp::Ordering::Less => (*whole, zero),
                std::cmp::Ordering::Equal => (rest, all),
                std::cmp::Ordering::Greater => (zero, zero),
            };
            let late = self.b.select(is_within, in_last, after);
            let own = self.b.select(is_early, *whole, late);
            *whole = self.b.select(is_before, if slot == 0 { all } else { zero }, own);
        }
    }

    /// As [`pack`].
    fn pack_weights(&mut self, place: &Place, wholes: &[Value]) -> [Value; 2] {
        [0, 1].map(|part| {
            let bytes = Vec::from_iter((0..).step_by(place.step.into()).zip(wholes).map(|(byte, &whole)| {
                let rounded = self.int_op(Op::IAdd, whole, 128 * part);
                let lowered = self.int_op(Op::ShiftRightArithmetic, rounded, 8 * part);
                let bits = self.int_op(Op::BitwiseAnd, lowered, 0xff);
                self.int_op(Op::ShiftLeftLogical, bits, 8 * byte)
            }));
            let word = self.total(Op::BitwiseOr, &bytes);
            self.b.bitcast(word, Scalar::U32)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::shader::{Abilities, Storage, Views, lower};
    use crate::{Conversion, Frame, Size};
    use hachure_ir::{Capability, Module};

    #[test]
    fn only_bytes_that_shrink_take_dot_products_and_only_where_the_device_has_them() {
        for (format, [width, height], has_dots, is_taken) in [
            ("nv12", [1920, 1080], true, true),
            ("yuv420p", [2080, 1170], true, true),
            ("nv12", [1920, 1080], false, false),
            ("nv12", [7680, 4320], true, false),
            ("p010le", [1920, 1080], true, false),
        ] {
            let [from, to] = [(format, Size::new(3840, 2160)), ("rgba", Size::new(width, height))];
            let [from, to] = [from, to].map(|(format, size)| Frame::new(format.parse().unwrap(), size));
            let (list, mut module) = (Conversion::new(from, to).list().unwrap().optimized(), Module::default());
            lower(
                &list,
                [Storage::Packed; 2],
                Abilities { views: Views::Several, has_dots, has_tables: false },
                &[],
                &mut module,
            )
            .unwrap();
            assert_eq!(
                module.capabilities.contains(&Capability::DotProductInput4x8BitPacked),
                is_taken,
                "{format} {width}"
            );
        }
    }
}
