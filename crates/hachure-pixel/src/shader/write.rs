//! Emits the code that writes a tile.

use super::Placement;
use super::memory::shift_of;
use super::tile::{Tiling, extent};
use super::value::{Coordinate, Emitter, Position};
use crate::graph::{Border, Output, Slot};
use crate::op::ones;
use crate::{Axis, PlaneShape, Type};
use hachure_ir::{Op, Value};

impl<'a> Emitter<'a> {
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

    /// A `uint` made of the words of slots, each taken at a position of its plane and moved up by some bits.
    fn assemble_slots(&mut self, parts: &[(&Slot, Position, u32)], ty: Type) -> Value {
        let (mut words, mut paddings) = (Vec::new(), Vec::new());
        for &(slot, mut position, up) in parts {
            if let Some(border) = slot.border {
                let (inner, is_inside) = self.enter(border, position);
                position = inner;
                paddings.extend(is_inside.map(|is_inside| (is_inside, ones(ty.bits()) << up, border.fill << up)));
            }
            words.push((slot.word, position, up));
        }
        let mut bits = self.assemble(&words);
        // The words of a pixel are inside or outside together.
        for group in paddings.chunk_by(|a, b| a.0 == b.0) {
            let (mask, fill) = group.iter().fold((0, 0), |(mask, fill), part| (mask | part.1, fill | part.2));
            let kept = self.int_op(Op::BitwiseAnd, bits, (!mask).into());
            let padded = self.int_op(Op::BitwiseOr, kept, fill.into());
            bits = self.b.select(group[0].0, bits, padded);
        }
        bits
    }

    /// The position in a picture of one in its padded plane, and whether it is inside, unless it always is.
    fn enter(&mut self, Border { rect, .. }: Border, position: Position) -> (Position, Option<Value>) {
        let mut is_inside = None;
        let inner = Axis::BOTH.map(|axis| {
            let (start, length, index) = (i64::from(rect.start(axis)), rect.size.along(axis), axis as usize);
            let outer = self.coordinate(position, index);
            let moved = self.int_op(Op::IAdd, outer, -start);
            let inner = match position[index] {
                Coordinate::InTile { step, offset } => Coordinate::InTile { step, offset: offset - start },
                Coordinate::Any(_) => Coordinate::Any(self.clamp_index(moved, length)),
            };
            if matches!(inner, Coordinate::Any(_))
                || self.overruns([inner; 2], index, [0, length.into()]).contains(&true)
            {
                let nearest = self.clamp_index(moved, length);
                let is_within = self.b.compare(Op::IEqual, moved, nearest);
                is_inside = Some(is_inside.map_or(is_within, |other| self.b.binary(Op::LogicalAnd, other, is_within)));
            }
            inner
        });
        (inner, is_inside)
    }

    /// Stores come last, because a driver cannot move a load above a store that might alias it.
    fn write_straight(&mut self, outputs: &[(&'a Output, &[u32; 2])]) {
        let in_tile = |step: u32, offset: u32| Coordinate::InTile { step: step.into(), offset: offset.into() };
        let (placements, mut rows) = (self.variables.output.placements, Vec::new());
        for &(output, &[units, height]) in outputs {
            for y in (0..height).map(|row| in_tile(height, row)) {
                let (word, slots) =
                    (output.shape.word, (0..units).flat_map(|unit| output.slots.iter().map(move |slot| (unit, slot))));
                let part = |(index, (unit, slot)): (u32, (u32, &'a Slot))| {
                    let x = in_tile(units * slot.per_unit, unit * slot.per_unit + slot.sample);
                    (slot, [x, y], if placements.is_some() { shift_of(word, index * word.bits()) } else { 0 })
                };
                let parts: Vec<_> = (0..).zip(slots).map(part).collect();
                let per_word = if placements.is_some() { 32 / word.bits() as usize } else { 1 };
                let words: Vec<_> = parts.chunks(per_word).map(|parts| self.assemble_slots(parts, word)).collect();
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
        let placement = self.variables.output.placements.map(|placements| placements[output.plane]);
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
                    (0..).zip(&output.slots).map(|(i, slot)| (slot, at(this, slot), shift(i))).collect();
                let words: Vec<_> = parts
                    .chunks(per_word as usize)
                    .map(|parts| this.assemble_slots(parts, output.shape.word))
                    .collect();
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
