//! Divides the output into tiles, and emits the code that writes one.

use super::Placement;
use super::memory::{Memory, shift_of};
use super::value::{Coordinate, Emitter};
use crate::filter::gcd;
use crate::graph::{Graph, Id, Node, Output, Slot};
use crate::op::ones;
use crate::{PlaneShape, Type};
use hachure_ir::{Op, Value};

/// The bits of the widest plane's row that an invocation should move. Three whole words are as good as four.
const TILE_BITS: u32 = 96;

/// The texels of an image that an invocation should write.
const TILE_TEXELS: u32 = 4;

/// The most samples of an input that straight code reads for one unit.
const MAX_UNIT_SAMPLES: u64 = 144;

/// About the most instructions in the straight code of a tile, which a driver has to compile. It is what a bicubic
/// shrinking of nv12 to a third needs to store whole vectors.
const MAX_TILE_INSTRUCTIONS: u64 = 10_000;

/// Workgroups have the 128 invocations that every device allows. A buffer is stored by rows, and an image by blocks.
const BUFFER_WORKGROUP: [u32; 2] = [64, 2];
const IMAGE_WORKGROUP: [u32; 2] = [16, 8];

pub struct Tiling {
    /// The units and the rows of a tile, for each output.
    shapes: Vec<[u32; 2]>,
    /// The tiles across and down.
    pub count: [u32; 2],
    /// Of those, the ones that get straight code.
    straight: [u32; 2],
    /// About how many samples a tile reads.
    pub samples: u64,
    pub workgroup: [u32; 2],
}

fn extent(shape: &PlaneShape) -> [u32; 2] {
    [shape.units, shape.rows]
}

/// Measures tiles in pixels, which are the units of the output's largest plane.
struct Pixels([u32; 2]);

impl Pixels {
    /// The pixels for each of that many samples along an axis.
    fn per_sample(&self, axis: usize, length: u32) -> u32 {
        self.0[axis].div_ceil(length).next_power_of_two().min(4)
    }

    fn per_unit(&self, shape: &PlaneShape) -> [u32; 2] {
        [0, 1].map(|axis| self.per_sample(axis, extent(shape)[axis]))
    }

    /// The least tile that takes whole units from each plane, and from a buffer whole words.
    fn least_tile(&self, memory: &Memory) -> [u32; 2] {
        memory.shape.planes().fold([1, 1], |tile, (_, shape)| {
            let units = if memory.placements.is_some() { 32 >> shape.unit_bits().trailing_zeros().min(5) } else { 1 };
            let [across, down] = self.per_unit(&shape);
            [tile[0].max(across * units), tile[1].max(down)]
        })
    }

    /// The bits of a pixel in the plane that has the most.
    fn widest_bits(&self, memory: &Memory) -> u32 {
        let bits = |(_, shape): (usize, PlaneShape)| shape.unit_bits() as u32 / self.per_unit(&shape)[0];
        memory.shape.planes().map(bits).fold(8, u32::max)
    }

    /// About how many instructions the straight code of a tile has. A sample that is used often is computed once.
    fn instructions(&self, graph: &Graph, tile: [u32; 2]) -> u64 {
        // The columns and rows that are needed of each node.
        let mut needed = vec![[0u64; 2]; graph.ids().len()];
        let need = |needed: &mut [[u64; 2]], Id(id), extent: [u64; 2]| {
            let known = &mut needed[usize::from(id)];
            *known = [0, 1].map(|axis| known[axis].max(extent[axis]));
        };
        for Output { shape, slots, .. } in &graph.outputs {
            let [units, rows] = [0, 1].map(|axis| tile[axis] / self.per_unit(shape)[axis]);
            for (slot, run) in slots.iter().flat_map(|slot| slot.word.runs().into_iter().map(move |run| (slot, run))) {
                need(&mut needed, run.source, [units * slot.per_unit, rows].map(u64::from));
            }
        }
        let mut total = 0;
        for id in graph.ids().rev() {
            let (inputs, mut extent) = (graph.inputs(&graph[id]), needed[usize::from(id.0)]);
            let (samples, mut each) = (extent[0] * extent[1], 2 + 2 * inputs.len() as u64);
            if let Node::Filter { filter, .. } = graph[id] {
                let (taps, length) = (filter.tap_count() as u64, &mut extent[filter.axis as usize]);
                let passed = length.saturating_sub(1) * filter.step as u64 / filter.unit as u64;
                *length = (passed + taps * filter.pitch as u64).min(*length * taps);
                each = 2 * taps * inputs.len() as u64;
            }
            total += samples * each;
            inputs.into_iter().for_each(|input| need(&mut needed, input, extent));
        }
        total
    }

    /// The tile for straight code, unless that would be too long. `samples` are those that one unit reads.
    fn straight_tile(&self, graph: &Graph, [input, output]: &[Memory; 2], samples: u64) -> Option<[u32; 2]> {
        let mut tile = self.least_tile(output);
        for filter in graph.filters() {
            // Each tile must start at the same phase.
            let (axis, period) = (filter.axis as usize, u32::try_from(filter.period().0).ok().filter(|&it| it <= 8)?);
            let pixels = period * self.per_sample(axis, filter.length);
            tile[axis] *= pixels / gcd(pixels.into(), tile[axis].into()) as u32;
        }
        let fits = |tile| self.instructions(graph, tile) <= MAX_TILE_INSTRUCTIONS;
        if samples > MAX_UNIT_SAMPLES || !fits(tile) {
            return None;
        }
        if output.placements.is_none() {
            let taller = [tile[0], tile[1] * TILE_TEXELS.div_ceil(tile[0] * tile[1])];
            return Some(if fits(taller) { taller } else { tile });
        }
        // Whole words of the input are quicker to load, but not at the price of stores that lie apart.
        let (bits, words) = ([input, output].map(|memory| self.widest_bits(memory)), self.least_tile(input)[0]);
        let is_narrow =
            |width: u32| width * bits[0].max(bits[1]) < TILE_BITS || width < words && width * bits[1] < TILE_BITS;
        while is_narrow(tile[0]) && fits([2 * tile[0], tile[1]]) {
            tile[0] *= 2;
        }
        Some(tile)
    }
}

impl Tiling {
    pub fn new(graph: &Graph, memories: &[Memory; 2], is_effect_heavy: bool) -> Tiling {
        let (outputs, placements) = (|| graph.outputs.iter().map(|output| output.shape), memories[1].placements);
        let pixels = Pixels([0, 1].map(|axis| outputs().map(|shape| extent(&shape)[axis]).max().unwrap_or(1)));
        let heaviest = graph.ids().map(|id| graph.samples(id)).max().unwrap_or(0);
        let is_aligned = graph.outputs.iter().all(|it| placements.is_none_or(|all| all[it.plane].is_aligned(4)));
        let straight = (!is_effect_heavy).then(|| pixels.straight_tile(graph, memories, heaviest)).flatten();
        let tile = straight.unwrap_or_else(|| pixels.least_tile(&memories[1]));

        let shapes: Vec<_> =
            outputs().map(|shape| [0, 1].map(|axis| tile[axis] / pixels.per_unit(&shape)[axis])).collect();
        let tiles = |divide: fn(u32, u32) -> u32, axis: usize| {
            outputs().zip(&shapes).map(move |(plane, shape)| divide(extent(&plane)[axis], shape[axis]))
        };
        let count = [0, 1].map(|axis| tiles(u32::div_ceil, axis).max().unwrap_or(0));
        let whole = [0, 1].map(|axis| tiles(std::ops::Div::div, axis).min().unwrap_or(0));
        let units: u64 = shapes.iter().map(|shape| u64::from(shape[0] * shape[1])).sum();
        Tiling {
            shapes,
            count,
            straight: if straight.is_some() && is_aligned && !whole.contains(&0) { whole } else { [0; 2] },
            samples: heaviest.saturating_mul(units),
            workgroup: if placements.is_some() { BUFFER_WORKGROUP } else { IMAGE_WORKGROUP },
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
