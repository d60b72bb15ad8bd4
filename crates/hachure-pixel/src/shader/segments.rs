//! Decodes PQ for 8-bit output from a table of straight segments, which a workgroup copies to its shared memory.
//!
//! That takes less than half the instructions of a formula. The segments follow the square root of the light, which
//! bends far less than the light does.

use super::number::ROUNDING_UNIT;
use super::shared::INVOCATIONS;
use super::value::Emitter;
use crate::graph::{Callee, Graph};
use crate::{Map, Transfer};
use hachure_ir::{Op, Scalar, TypeId, Value};

/// Each invocation copies one entry of the buffer, which is two segments.
const SEGMENTS: u32 = 2 * INVOCATIONS;

/// The first segment has its middle at a signal of 0, and the last at 1.
const LAST: f64 = (SEGMENTS - 1) as f64;

pub fn suit(graph: &Graph) -> bool {
    graph.is_coarse() && graph.calls.iter().any(|call| call.callee == Callee::Map(Map::ToLight(Transfer::Pq)))
}

/// The slope of a segment's line, and its height at a signal of 0.
fn line(segment: u32) -> [f32; 2] {
    // It meets the curve at Chebyshev's two nodes, or for the first segment at black.
    let [start, end] = [-1.0, 1.0].map(|side| (f64::from(segment) + side / 8f64.sqrt()).max(0.0) / LAST);
    let [low, high] = [start, end].map(|signal| Transfer::Pq.decode(signal).sqrt());
    let slope = (high - low) / (end - start);
    [slope as f32, (low - slope * start) as f32]
}

/// What the buffer must hold.
pub fn entries() -> Vec<[f32; 4]> {
    (0..INVOCATIONS).map(|entry| std::array::from_fn(|at| line(2 * entry + at as u32 / 2)[at % 2])).collect()
}

impl Emitter<'_> {
    /// Has the invocations copy the table together, and wait for each other.
    pub fn fill_segments(&mut self, invocation: Value) {
        let (segments, entry) = (self.add_shared("segments", TypeId::VEC2, SEGMENTS), self.load_entry(invocation));
        for half in 0..2 {
            let parts = [0, 1].map(|part| self.b.extract(entry, 2 * half + part));
            let (line, index) = (self.b.vector(&parts), self.linear(invocation, 2, half.into()));
            let pointer = self.b.access(segments, &[index]);
            self.b.store(pointer, line);
        }
        self.wait_for_workgroup();
        self.segments = Some(segments);
    }

    /// The light of a signal, which may pass 0..1 by a rounding error at most.
    pub fn look_up_pq(&mut self, segments: Value, signal: Value) -> Value {
        let rounded = self.round_product(signal, LAST).bits;
        let index = self.int_op(Op::ISub, rounded, (ROUNDING_UNIT as f32).to_bits().into());
        let index = self.b.bitcast(index, Scalar::I32);
        let pointer = self.b.access(segments, &[index]);
        let line = self.b.load(pointer);
        let [slope, height] = [0, 1].map(|part| self.b.extract(line, part));
        let root = self.b.ternary(Op::Fma, signal, slope, height);
        self.b.binary(Op::FMul, root, root)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shader::{Abilities, Storage, Views, lower};
    use crate::{Conversion, Frame, Size};

    #[test]
    fn the_table_serves_only_pq_to_eight_bits_with_shared_memory_to_spare() {
        for (transfer, to, side, has_tables, is_used) in [
            (Transfer::Pq, "nv12", 240, true, true),
            (Transfer::Pq, "nv12", 240, false, false),
            (Transfer::Hlg, "nv12", 240, true, false),
            (Transfer::Pq, "p010le", 240, true, false),
            (Transfer::Pq, "nv12", 130, true, false),
        ] {
            let frame = |name: &str, side| Frame::new(name.parse().unwrap(), Size::new(side, side));
            let mut conversion = Conversion::new(frame("p010le", 240), frame(to, side));
            (conversion.input.transfer, conversion.output.transfer) = (transfer, Transfer::Bt709);
            let (list, abilities) =
                (conversion.list().unwrap(), Abilities { views: Views::Several, has_dots: true, has_tables });
            let interface = lower(&list.optimized(), [Storage::Packed; 2], abilities, &[], &mut Default::default());
            assert_eq!(interface.unwrap().table.is_some(), is_used, "{conversion:?}");
        }
    }

    #[test]
    fn the_segments_are_as_near_as_the_quick_formula() {
        let entries = entries();
        for signal in (0..=65535).map(|code| f64::from(code) / 65535.0) {
            let [slope, height] = entries.as_flattened().as_chunks().0[(signal * LAST).round() as usize];
            let (light, exact) = ((signal as f32).mul_add(slope, height).powi(2), Transfer::Pq.decode(signal));
            assert!((f64::from(light) - exact).abs() <= 2e-4 * exact + 1e-7, "{light} for {exact}");
        }
    }
}
