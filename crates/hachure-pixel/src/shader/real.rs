//! Emits the real nodes of the graph, and sums of them.

use super::value::{Emitter, Position};
use crate::Map;
use crate::graph::{Call, Callee, Id, Node, Sum};
use crate::op::{Arithmetic, LEAST_DIVISOR};
use hachure_ir::{Flags, Op, Scalar, TypeId, Value};

/// The number `value * factor + offset`. What uses it can mostly take the two constants into its own at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub value: Value,
    /// A power of two, so that it changes no digits.
    pub factor: f64,
    pub offset: f64,
}

impl From<Value> for Real {
    fn from(value: Value) -> Real {
        Real { value, factor: 1.0, offset: 0.0 }
    }
}

impl Emitter<'_> {
    /// An operation on floats that no driver may move.
    pub fn exactly(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.b.emit_with(Flags::PRECISE, op, TypeId::F32, &[left, right])
    }

    pub fn add_exactly(&mut self, value: Value, number: f64) -> Value {
        let number = self.b.f32(number as f32);
        self.exactly(Op::FAdd, value, number)
    }

    /// A sum that is clamped only where its bounds pass the limits, and so may still do that by a rounding error.
    pub fn limited(&mut self, sum: &Sum, position: Position, min: f64, max: f64) -> Value {
        let (least, greatest) = self.graph.bounds_of(sum);
        // These keep to their least value exactly.
        let is_exact = sum.as_node().is_some_and(|id| match self.graph[id] {
            Node::Clamp { .. } | Node::Number(_) => true,
            Node::Result { call, .. } => !matches!(self.graph.calls[call].callee, Callee::Map(Map::Lut(_))),
            _ => false,
        });
        let is_safe = least >= min + 1.0 || least >= min && is_exact;
        match (is_safe, greatest <= max) {
            (true, true) => self.sum(sum, position),
            (_, true) => self.clamp(sum, position, min, f64::INFINITY),
            _ => self.clamp(sum, position, min, max),
        }
    }

    pub fn clamp(&mut self, sum: &Sum, position: Position, min: f64, max: f64) -> Value {
        let mut value = self.sum(sum, position);
        if !self.graph.is_finite(sum) {
            // A comparison is the one way to catch NaN that every target has.
            let floor = self.b.f32((min as f32).max(f32::MIN));
            let is_above = self.b.compare(Op::FOrdGreaterThan, value, floor);
            value = self.b.select(is_above, value, floor);
        } else if min.is_finite() {
            value = self.b.binary_number(Op::FMax, value, min);
        }
        if max.is_finite() { self.b.binary_number(Op::FMin, value, max) } else { value }
    }

    pub fn sum(&mut self, sum: &Sum, position: Position) -> Value {
        if let Some(light) = self.mix_light(sum, position) {
            return light;
        }
        // The error of a curve dwarfs what centring saves.
        let is_centred = !self.is_coarse || self.graph.calls.is_empty();
        let (mut terms, mut offset) = (Vec::new(), sum.offset);
        for &(id, factor) in &sum.terms {
            let centre = self.graph.centre(sum, id);
            let mut real = self.real(id, position, centre);
            if is_centred {
                real = self.with_offset(real, centre);
            }
            offset += factor * real.offset;
            terms.push((real.value, factor * real.factor));
        }
        self.add_up(offset, terms)
    }

    /// Light in other primaries, as green plus shares of how the other channels differ from it. All three sums then
    /// have the differences in common.
    fn mix_light(&mut self, sum: &Sum, position: Position) -> Option<Value> {
        let [(red, red_share), (green, green_share), (blue, blue_share)] = sum.terms[..] else { return None };
        let is_light = matches!(self.graph.call_of([red, green, blue])?.callee, Callee::Map(Map::ToLight(_)));
        let keeps_grey = (red_share + green_share + blue_share - 1.0).abs() < 1e-9 && sum.offset == 0.0;
        (self.is_coarse && is_light && keeps_grey).then(|| {
            let [red, green, blue] = [red, green, blue].map(|id| self.sum(&Sum::of(id), position));
            let [red, blue] = [red, blue].map(|channel| self.b.binary(Op::FSub, channel, green));
            self.add_up(0.0, [(green, 1.0), (red, red_share), (blue, blue_share)])
        })
    }

    /// The same number with another offset.
    pub fn with_offset(&mut self, real: Real, offset: f64) -> Real {
        let more = (real.offset - offset) / real.factor;
        Real { value: if more == 0.0 { real.value } else { self.add_exactly(real.value, more) }, offset, ..real }
    }

    /// A constant, plus values times factors.
    pub fn add_up(&mut self, constant: f64, terms: impl IntoIterator<Item = (Value, f64)>) -> Value {
        let start = (constant != 0.0).then(|| self.b.f32(constant as f32));
        let total =
            terms.into_iter().fold(start, |total, (value, factor)| Some(self.add_product(total, value, factor)));
        total.unwrap_or_else(|| self.b.f32(0.0))
    }

    pub fn add_product(&mut self, total: Option<Value>, value: Value, factor: f64) -> Value {
        let term = if factor == 1.0 { value } else { self.b.binary_number(Op::FMul, value, factor) };
        total.map_or(term, |total| self.b.binary(Op::FAdd, total, term))
    }

    /// Four sums as a `vec4`.
    pub fn colour(&mut self, sums: &[Sum], position: Position) -> Value {
        let channels = Vec::from_iter(sums.iter().map(|sum| self.sum(sum, position)));
        self.b.vector(&channels)
    }

    /// The value of a node. `centre` is the offset that the caller would like, but the result may have any.
    pub fn real(&mut self, id: Id, position: Position, centre: f64) -> Real {
        if let Some(&known) = self.known.reals.get(&(id, position)) {
            return known;
        }
        let graph = self.graph;
        let real = match &graph[id] {
            _ if let Some(held) = self.held(id) => self.load_held(held, position).into(),
            Node::Number(word) => self.number(word, position),
            Node::DecodeHalf(word) => {
                let bits = self.assemble(&[(*word, position, 0)]);
                self.decode_half(bits).into()
            }
            Node::Decode(word) => {
                let bits = self.assemble(&[(*word, position, 0)]);
                self.b.bitcast(bits, Scalar::F32).into()
            }
            Node::Threshold => self.threshold(position).into(),
            Node::Clamp { input, min, max } => self.clamp(input, position, *min, *max).into(),
            Node::Filter { input, filter } => self.filter(id, input, filter, position, centre),
            Node::ReplaceNan { input, number } => self.replace_nan(input, *number, position).into(),
            Node::Combine(arithmetic, operands) => self.combine(*arithmetic, operands, position).into(),
            &Node::Result { call, channel } => self.call(call, position)[channel].into(),
            _ => unreachable!("an integer node"),
        };
        self.known.reals.insert((id, position), real);
        real
    }

    /// It looks at the bits, since a driver may take it that a float always equals itself.
    fn replace_nan(&mut self, input: &Sum, number: f64, position: Position) -> Value {
        let value = self.sum(input, position);
        let bits = self.b.bitcast(value, Scalar::U32);
        let (magnitude, infinity) =
            (self.int_op(Op::BitwiseAnd, bits, i32::MAX.into()), self.b.u32(f32::INFINITY.to_bits()));
        let (is_nan, number) = (self.b.compare(Op::UGreaterThan, magnitude, infinity), self.b.f32(number as f32));
        self.b.select(is_nan, number, value)
    }

    /// [`Arithmetic::evaluate`].
    fn combine(&mut self, arithmetic: Arithmetic, operands: &[Sum; 2], position: Position) -> Value {
        let ([value, by], zero) = (operands.each_ref().map(|sum| self.sum(sum, position)), self.b.f32(0.0));
        if arithmetic == Arithmetic::Divide {
            let (magnitude, least, one) =
                (self.b.unary(Op::FAbs, by), self.b.f32(LEAST_DIVISOR as f32), self.b.f32(1.0));
            let is_divisor = self.b.compare(Op::FOrdGreaterThan, magnitude, least);
            let divisor = self.b.select(is_divisor, by, one);
            let quotient = self.b.binary(Op::FDiv, value, divisor);
            return self.b.select(is_divisor, quotient, zero);
        }
        let product = self.b.binary(Op::FMul, value, by);
        if self.graph.is_finite(&operands[0]) {
            return product;
        }
        let is_zero = self.b.compare(Op::FOrdEqual, by, zero);
        self.b.select(is_zero, zero, product)
    }

    /// The channels that a call gives.
    fn call(&mut self, number: usize, position: Position) -> [Value; 4] {
        if let Some(&known) = self.known.calls.get(&(number, position)) {
            return known;
        }
        let Call { callee, inputs, size } = &self.graph.calls[number];
        let channels = match callee {
            Callee::Map(map) => {
                let [red, green, blue] = self.map(map, inputs, position);
                [red, green, blue, Value::NONE]
            }
            &Callee::Effect(effect) => {
                let (colour, pixel) = (self.colour(inputs, position), self.coordinates_within(position, *size));
                let pixel = self.b.vector(&pixel);
                let corner = self.b.convert(pixel, Scalar::F32);
                let centre = self.b.binary_number(Op::FAdd, corner, 0.5);
                let result = self.b.call(self.hooks[effect].effect, &[colour, centre]);
                [0, 1, 2, 3].map(|channel| self.b.extract(result, channel))
            }
        };
        self.known.calls.insert((number, position), channels);
        channels
    }

    /// [`crate::op::dither_threshold`].
    fn threshold(&mut self, position: Position) -> Value {
        let [x, y] = [0, 1].map(|axis| self.coordinate(position, axis));
        let (mixed, mut rank) = (self.b.binary(Op::BitwiseXor, x, y), self.b.i32(0));
        for (source, bit) in (0..4).flat_map(|bit| [(mixed, bit), (y, bit)]) {
            let shifted = self.int_op(Op::ShiftRightArithmetic, source, bit);
            let (high, low) = (self.int_op(Op::ShiftLeftLogical, rank, 1), self.int_op(Op::BitwiseAnd, shifted, 1));
            rank = self.b.binary(Op::BitwiseOr, high, low);
        }
        let (rank, offset) = (self.b.convert(rank, Scalar::F32), self.b.f32(0.5 / 256.0 - 0.5));
        self.add_product(Some(offset), rank, 1.0 / 256.0)
    }
}
