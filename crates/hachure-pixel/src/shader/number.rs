//! Emits the conversions between floats and the bits that stand for them.

use super::real::Real;
use super::value::{Emitter, Integer, Position};
use crate::graph::{Node, Run, Sum, Word};
use hachure_ir::{Op, Scalar, Value};

/// The bits of a float's mantissa.
const MANTISSA_BITS: u32 = 23;

/// A float to which a smaller one is added to leave it, rounded, in the low bits. That beats a conversion on GPUs.
pub const ROUNDING_UNIT: f64 = (1 << MANTISSA_BITS) as f64;

/// The codes by which the bounds of a sum may pass its limits, and it still need no clamp before it is rounded.
const BOUNDS_SLACK: f64 = 1.0 / 16.0;

/// The 16-bit float whose mantissa counts in ones, and its bits.
const HALF_UNIT: f64 = 1024.0;
const HALF_UNIT_BITS: i64 = 0x6400;

/// The bits by which a 16-bit float's mantissa is shorter, and the bits of its NaN.
const HALF_SHIFT: i64 = 13;
const HALF_NAN: u32 = 0x7e00;

impl Emitter<'_> {
    /// The value of an integer.
    pub fn number(&mut self, word: &Word, position: Position) -> Real {
        // A field is only masked, and the factor stands in for its shift. A GPU picks out a byte at no cost.
        let up = match word.runs()[..] {
            [Run { source, from, to: 0, len }] if len != 8 && word.min() == 0 && self.is_coarse => {
                from + self.integer(source, position).shift
            }
            _ => 0,
        };
        let bits = self.assemble(&[(*word, position, up)]);
        Real { value: self.b.convert(bits, Scalar::F32), factor: (-f64::from(up)).exp2(), offset: 0.0 }
    }

    /// A sample for a filter. `centre` is as for [`Self::real`].
    ///
    /// Its offset is never large, because drivers reorder sums even where they are told not to.
    pub fn sample(&mut self, input: &Sum, position: Position, centre: f64) -> Real {
        let graph = self.graph;
        if let Some(Node::Number(word)) = input.as_node().map(|id| &graph[id])
            && self.is_coarse
            && graph.as_byte(word).is_some()
            && let Integer { bits, shift } = self.integer(word.first_source().expect("a byte's load"), position)
            && shift % 8 == 0
        {
            // A byte and the next but one become a pair of 16-bit floats together.
            let lowered = self.int_op(Op::ShiftRightLogical, bits, (shift % 16).into());
            let bytes = self.int_op(Op::BitwiseAnd, lowered, 0x00ff_00ff);
            let halves = self.int_op(Op::BitwiseOr, bytes, HALF_UNIT_BITS << 16 | HALF_UNIT_BITS);
            let pair = self.b.emit(Op::UnpackHalf2x16, Scalar::F32.vector(2), &[halves]);
            return Real { value: self.b.extract(pair, shift / 16), factor: 1.0, offset: -HALF_UNIT };
        }
        match input.as_node() {
            Some(id) => self.real(id, position, centre),
            None => self.sum(input, position).into(),
        }
    }

    /// [`Node::Round`].
    pub fn rounded(&mut self, input: &Sum, position: Position, min: u32, max: u32) -> Integer {
        let (least, greatest) = self.graph.bounds_of(input);
        let is_within = least > f64::from(min) - BOUNDS_SLACK && greatest < f64::from(max) + BOUNDS_SLACK;
        if self.is_coarse && is_within && input.terms.iter().all(|term| self.graph.follows_call(term.0)) {
            // The sum starts so high that its second byte counts codes. That rounds each term to 1/256 of a code.
            let offset = input.offset + 0.5 + ROUNDING_UNIT / 256.0;
            let sum = self.sum(&Sum { offset, ..input.clone() }, position);
            return Integer { bits: self.b.bitcast(sum, Scalar::U32), shift: 8 };
        }
        if self.has_dots && min == 0 && max > 0 {
            // A GPU clamps a product to 0..1 at no cost.
            let (unit, mut share) = (f64::from(max), input.clone());
            share.terms.iter_mut().for_each(|term| term.1 /= unit);
            share.offset /= unit;
            let clamped = self.clamp(&share, position, 0.0, 1.0);
            return self.round_product(clamped, unit);
        }
        // The greatest float below 2^32 is the last that converts.
        let last = f64::from(max.min(u32::MAX - 255));
        // The lower limit stays even where it is idle, to keep the sum apart from the rounding.
        let clamped = self.clamp(input, position, min.into(), if greatest <= last { f64::INFINITY } else { last });
        if f64::from(max) < ROUNDING_UNIT {
            return self.round(clamped);
        }
        let rounded = self.b.unary(Op::RoundEven, clamped);
        Integer { bits: self.b.convert(rounded, Scalar::U32), shift: 0 }
    }

    /// Rounds a float between 0 and 2^23. It must not be a sum, whose terms a driver might add to the unit one by one.
    pub fn round(&mut self, value: Value) -> Integer {
        let sum = self.add_exactly(value, ROUNDING_UNIT);
        Integer { bits: self.b.bitcast(sum, Scalar::U32), shift: 0 }
    }

    /// The same for such a float times a factor.
    pub fn round_product(&mut self, value: Value, factor: f64) -> Integer {
        let [factor, offset] = [factor, ROUNDING_UNIT].map(|number| self.b.f32(number as f32));
        let sum = self.b.ternary(Op::Fma, value, factor, offset);
        Integer { bits: self.b.bitcast(sum, Scalar::U32), shift: 0 }
    }

    /// The 16-bit float in the low bits of a `uint`.
    pub fn decode_half(&mut self, bits: Value) -> Value {
        let pair = self.b.emit(Op::UnpackHalf2x16, Scalar::F32.vector(2), &[bits]);
        self.b.extract(pair, 0)
    }

    /// The bits of the nearest 16-bit float. A GPU's own packing may round toward zero.
    pub fn encode_half(&mut self, value: Value) -> Integer {
        let [infinity, overflow, least_normal] =
            [f32::INFINITY, 65536.0, 1.0 / 16384.0].map(|it| i64::from(it.to_bits()));
        let bits = self.b.bitcast(value, Scalar::U32);
        let magnitude = self.int_op(Op::BitwiseAnd, bits, i32::MAX.into());
        let limited = self.int_op(Op::UMin, magnitude, overflow);
        let exponent = self.int_op(Op::BitwiseAnd, limited, infinity);
        let exponent = self.int_op(Op::UMax, exponent, least_normal);
        // A sum with this float has the rounded mantissa in its low bits, with the leading one.
        let unit = self.int_op(Op::IAdd, exponent, HALF_SHIFT << MANTISSA_BITS);
        let [first, second] = [limited, unit].map(|bits| self.b.bitcast(bits, Scalar::F32));
        let sum = self.exactly(Op::FAdd, first, second);
        let sum = self.b.bitcast(sum, Scalar::U32);
        let (mantissa, above) = (self.b.binary(Op::ISub, sum, unit), self.int_op(Op::ISub, exponent, least_normal));
        let octaves = self.int_op(Op::ShiftRightLogical, above, HALF_SHIFT);
        let (number, nan, infinity) =
            (self.b.binary(Op::IAdd, mantissa, octaves), self.b.u32(HALF_NAN), self.b.u32(infinity as u32));
        let is_nan = self.b.compare(Op::UGreaterThan, magnitude, infinity);
        let (unsigned, top) = (self.b.select(is_nan, nan, number), self.int_op(Op::ShiftRightLogical, bits, 16));
        let sign = self.int_op(Op::BitwiseAnd, top, 0x8000);
        Integer { bits: self.b.binary(Op::BitwiseOr, unsigned, sign), shift: 0 }
    }
}
