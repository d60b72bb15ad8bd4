//! Divides the output into tiles, and emits the code that writes one.

use super::Placement;
use super::filter::MAX_UNROLLED_SAMPLES;
use super::memory::{Memory, shift_of};
use super::value::{Coordinate, Emitter};
use crate::graph::{Graph, Output, Slot};
use crate::op::ones;
use crate::{PlaneShape, Type};
use hachure_ir::{Op, Value};

/// The bits of the widest plane's row that an invocation should move. Three whole words are as good as four.
const TILE_BITS: u32 = 96;

pub struct Tiling {
    /// The units and the rows of a tile, for each output.
    shapes: Vec<[u32; 2]>,
    /// The tiles across and down.
    pub count: [u32; 2],
    /// Of those, the ones that get straight code.
    straight: [u32; 2],
    /// About how many samples a tile reads.
    pub samples: u64,
}

fn extent(shape: &PlaneShape) -> [u32; 2] {
    [shape.units, shape.rows]
}

impl Tiling {
    pub fn new(graph: &Graph, memories: &[Memory; 2], is_effect_heavy: bool) -> Tiling {
        let outputs = || graph.outputs.iter().map(|output| extent(&output.shape));
        let largest = [0, 1].map(|axis| outputs().map(|extent| extent[axis]).max().unwrap_or(1));
        let subsampling =
            |extent: [u32; 2]| [0, 1].map(|axis| largest[axis].div_ceil(extent[axis]).next_power_of_two().min(4));
        let is_light = !is_effect_heavy
            && graph.ids().all(|id| graph.samples(id) <= MAX_UNROLLED_SAMPLES)
            && graph.filters().all(|filter| filter.period().0 <= 4);

        // Straight code wants whole words and known phases in the input too.
        let mut tile =
            [1, if is_light { graph.filters().map(|filter| filter.pitch as u32).max().unwrap_or(1) } else { 1 }];
        let (fields, mut widest_bits) = (tile[1], 1);
        for memory in &memories[usize::from(!is_light)..] {
            for (_, shape) in memory.shape.planes() {
                let ([across, down], bits) = (subsampling(extent(&shape)), shape.unit_bits() as u32);
                let units = if memory.placements.is_some() { 32 >> bits.trailing_zeros().min(5) } else { 1 };
                tile = [tile[0].max(across * units), tile[1].max(down * fields)];
                widest_bits = widest_bits.max(bits / across);
            }
        }
        if is_light && memories[1].placements.is_some() {
            tile[0] = tile[0].max(TILE_BITS.div_ceil(widest_bits.max(8)).next_power_of_two());
        }
        let shapes: Vec<_> =
            outputs().map(|extent| [0, 1].map(|axis| tile[axis] / subsampling(extent)[axis])).collect();
        let tiles = |divide: fn(u32, u32) -> u32, axis: usize| {
            outputs().zip(&shapes).map(|(extent, shape)| divide(extent[axis], shape[axis])).collect::<Vec<_>>()
        };
        let count = [0, 1].map(|axis| tiles(u32::div_ceil, axis).into_iter().max().unwrap_or(0));
        let whole = [0, 1].map(|axis| tiles(std::ops::Div::div, axis).into_iter().min().unwrap_or(0));
        let is_aligned = |plane: usize| memories[1].placements.is_none_or(|all| all[plane].is_aligned(4));
        let is_straight =
            is_light && graph.outputs.iter().all(|output| is_aligned(output.plane)) && !whole.contains(&0);
        let heaviest = graph.ids().map(|id| graph.samples(id)).max().unwrap_or(0);
        let units: u64 = shapes.iter().map(|shape| u64::from(shape[0] * shape[1])).sum();
        Tiling {
            shapes,
            count,
            straight: if is_straight { whole } else { [0; 2] },
            samples: heaviest.saturating_mul(units),
        }
    }
}

impl Emitter<'_> {
    pub fn write_tile(&mut self, tiling: &Tiling) {
        let outputs = || self.graph.outputs.iter().zip(&tiling.shapes);
        let outputs: Vec<_> = outputs().collect();
        let is_straight = [0, 1].map(|axis| {
            let count = self.b.i32(tiling.straight[axis] as i32);
            self.b.compare(Op::SLessThan, self.tile[axis], count)
        });
        let has_straight = tiling.straight != [0; 2];
        if has_straight {
            let is_straight = self.b.binary(Op::LogicalAnd, is_straight[0], is_straight[1]);
            self.b.begin_if(is_straight);
            self.last_tile = tiling.straight.map(|count| i64::from(count) - 1);
            self.region(|this| this.write_straight(&outputs));
            self.b.begin_else();
        }
        if tiling.straight != tiling.count {
            outputs.iter().for_each(|(output, shape)| self.write_with_loops(output, **shape));
        }
        if has_straight {
            self.b.end();
        }
    }

    /// Stores come last, because a driver cannot move a load above a store that might alias it.
    fn write_straight(&mut self, outputs: &[(&Output, &[u32; 2])]) {
        let in_tile = |step: u32, offset: u32| Coordinate::InTile { step: step.into(), offset: offset.into() };
        let (placements, mut rows) = (self.memories[1].placements, Vec::new());
        for &(output, &[units, height]) in outputs {
            for y in (0..height).map(|row| in_tile(height, row)) {
                let (word, slots) =
                    (output.shape.word, (0..units).flat_map(|unit| output.slots.iter().map(move |slot| (unit, slot))));
                let part = |(index, (unit, slot)): (u32, (u32, &Slot))| {
                    let x = in_tile(units * slot.per_unit, unit * slot.per_unit + slot.sample);
                    (slot.word, [x, y], if placements.is_some() { shift_of(word, index * word.bits()) } else { 0 })
                };
                let parts: Vec<_> = (0..).zip(slots).map(part).collect();
                let per_word = if placements.is_some() { 32 / word.bits() as usize } else { 1 };
                let words: Vec<_> = parts.chunks(per_word).map(|parts| self.assemble(parts)).collect();
                rows.push((output, units, y, words));
            }
        }
        for (output, units, y, words) in rows {
            if let Some(placements) = placements {
                let y = self.coordinate([y; 2], 1);
                self.store_words(placements[output.plane], [self.tile[0], y], &words);
            } else {
                for (unit, words) in (0..).zip(words.chunks(output.slots.len())) {
                    self.store_texel(output.plane, [in_tile(units, unit), y], words);
                }
            }
        }
    }

    /// Writes the units of a tile that exist, one by one.
    fn write_with_loops(&mut self, output: &Output, shape: [u32; 2]) {
        let [columns, rows] = [0, 1].map(|axis| {
            let start = self.int_op(Op::IMul, self.tile[axis], shape[axis].into());
            let end = self.int_op(Op::IAdd, start, shape[axis].into());
            [start, self.int_op(Op::SMin, end, extent(&output.shape)[axis].into())]
        });
        let placement = self.memories[1].placements.map(|placements| placements[output.plane]);
        self.repeat(rows, &[], |this, y, _| {
            let nothing = [this.b.u32(0); 2];
            let is_gathered =
                placement.is_some_and(|it| !output.shape.unit_bits().is_multiple_of(32) || !it.is_aligned(4));
            this.repeat(columns, if is_gathered { &nothing } else { &[] }, |this, x, pending| {
                let at = |this: &mut Self, slot: &Slot| {
                    [this.linear(x, slot.per_unit.into(), slot.sample.into()), y].map(Coordinate::Any)
                };
                let per_word = if placement.is_some() && !is_gathered { 32 / output.shape.word.bits() } else { 1 };
                let shift = |index: u32| index % per_word * output.shape.word.bits();
                let parts: Vec<_> =
                    (0..).zip(&output.slots).map(|(i, slot)| (slot.word, at(this, slot), shift(i))).collect();
                let words: Vec<_> = parts.chunks(per_word as usize).map(|parts| this.assemble(parts)).collect();
                match placement {
                    Some(placement) if is_gathered => {
                        let last = this.int_op(Op::IAdd, columns[1], -1);
                        return this
                            .gather(&output.shape, placement, [x, y], last, &words, [pending[0], pending[1]])
                            .to_vec();
                    }
                    Some(placement) => this.store_words(placement, [x, y], &words),
                    None => this.store_texel(output.plane, [x, y].map(Coordinate::Any), &words),
                }
                Vec::new()
            });
            Vec::new()
        });
    }

    /// Adds the words of a unit to the pending bits and their mask, which are stored when they reach the end of a
    /// `uint` or of the `last` unit.
    fn gather(
        &mut self,
        shape: &PlaneShape,
        placement: Placement,
        [x, y]: [Value; 2],
        last: Value,
        words: &[Value],
        mut pending: [Value; 2],
    ) -> [Value; 2] {
        let (bits, zero) = (shape.word.bits(), self.b.u32(0));
        for (index, &word) in (0..).zip(words) {
            let bit = self.linear(x, shape.unit_bits() as i64, (index * bits).into());
            let (element, bit) = self.locate_bit(placement, y, bit);
            // A row of single bits owns the whole of its last byte.
            let shifts = match shape.word {
                Type::Bit => [self.int_op(Op::BitwiseXor, bit, 7), self.int_op(Op::BitwiseAnd, bit, 24)],
                _ => [bit; 2],
            };
            for ((pending, part), shift) in pending.iter_mut().zip([word, self.b.u32(ones(bits.max(8)))]).zip(shifts) {
                let part = self.b.binary(Op::ShiftLeftLogical, part, shift);
                *pending = self.b.binary(Op::BitwiseOr, *pending, part);
            }
            let top = self.b.i32(32 - bits as i32);
            let mut is_due = self.b.compare(Op::IEqual, bit, top);
            if index + 1 == shape.unit_words {
                let is_last = self.b.compare(Op::IEqual, x, last);
                is_due = self.b.binary(Op::LogicalOr, is_due, is_last);
            }
            self.b.begin_if(is_due);
            self.store_masked(element, pending[0], pending[1]);
            self.b.end();
            pending = pending.map(|value| self.b.select(is_due, zero, value));
        }
        pending
    }
}
