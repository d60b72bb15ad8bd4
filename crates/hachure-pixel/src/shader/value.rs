//! Emits the value of a node of the graph at a position.

use super::Hooks;
use super::dots::Window;
use super::filter::Tap;
use super::memory::Variables;
use super::number::ROUNDING_UNIT;
use super::shared::Held;
use crate::graph::{Call, Callee, Graph, Id, Node, Run, Sum, Word};
use crate::op::{Arithmetic, LEAST_DIVISOR, ones};
use crate::{Filter, Map, Size};
use hachure_ir::{Builder, Flags, Op, Scalar, TypeId, Value};
use rustc_hash::FxHashMap;

/// A place along one axis.
///
/// `Any` lies within the node that it is used on. `InTile` may lie outside it in the tiles at the edges, so that all
/// tiles can have the same code. The value there is arbitrary, and must be discarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coordinate {
    /// The number of the tile times `step`, plus `offset`.
    InTile {
        step: i64,
        offset: i64,
    },
    Any(Value),
}

pub type Position = [Coordinate; 2];

/// An integer that lies in a `uint` from some bit up. What lies around it is arbitrary.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub bits: Value,
    pub shift: u32,
}

/// What has been emitted in the open regions, and can be used again.
#[derive(Clone, Default)]
pub struct Known {
    pub reals: FxHashMap<(Id, Position), Value>,
    integers: FxHashMap<(Id, Position), Integer>,
    calls: FxHashMap<(usize, Position), [Value; 4]>,
    /// By their filter, the length of its input, and the number of the new sample.
    pub taps: FxHashMap<(Filter, u32, Value), Vec<Tap>>,
    /// By their filter, the pixels in a row of its input, the bytes of one, and the column of the new sample.
    pub windows: FxHashMap<(Filter, u32, u8, Coordinate), Window>,
    /// By their variable and their index or coordinate.
    pub loads: FxHashMap<(Value, Value), Value>,
}

pub struct Emitter<'a> {
    pub b: Builder<'a>,
    pub graph: &'a Graph,
    pub variables: &'a mut Variables,
    /// The column and row of this invocation's tile, and the greatest that they can be.
    pub tile: [Value; 2],
    pub last_tile: [i64; 2],
    pub known: Known,
    /// The nodes that are in shared memory.
    pub held: Vec<(Id, Held)>,
    /// Whether filters of unknown phase are written out, since their weights serve many samples.
    pub unrolls: bool,
    /// Whether filters along rows of bytes take dot products.
    pub has_dots: bool,
    /// Whether the output has so few bits that quicker and rougher formulas will do.
    pub is_coarse: bool,
    hooks: &'a [Hooks],
}

impl<'a> Emitter<'a> {
    pub fn new(b: Builder<'a>, graph: &'a Graph, variables: &'a mut Variables, hooks: &'a [Hooks]) -> Emitter<'a> {
        Emitter {
            b,
            graph,
            variables,
            tile: [Value::NONE; 2],
            last_tile: [0; 2],
            known: Known::default(),
            held: Vec::new(),
            unrolls: false,
            has_dots: false,
            is_coarse: graph.is_coarse(),
            hooks,
        }
    }

    /// A binary operation on an integer and a constant.
    pub fn int_op(&mut self, op: Op, left: Value, right: i64) -> Value {
        match (op, right) {
            (Op::IMul | Op::SDiv | Op::UDiv, 1) => left,
            (Op::IAdd | Op::BitwiseOr | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0) => {
                left
            }
            _ => self.b.binary_number(op, left, right as f64),
        }
    }

    /// `value * factor + offset`, for an integer.
    pub fn linear(&mut self, value: Value, factor: i64, offset: i64) -> Value {
        let product = self.int_op(Op::IMul, value, factor);
        self.int_op(Op::IAdd, product, offset)
    }

    /// A coordinate as an `int`.
    pub fn coordinate(&mut self, position: Position, axis: usize) -> Value {
        match position[axis] {
            Coordinate::InTile { step, offset } => self.linear(self.tile[axis], step, offset),
            Coordinate::Any(value) => value,
        }
    }

    /// Whether a coordinate lies before a start in some tile, and whether it lies at an end or after it in some.
    pub fn overruns(&self, position: Position, axis: usize, [start, end]: [i64; 2]) -> [bool; 2] {
        let Coordinate::InTile { step, offset } = position[axis] else { return [false; 2] };
        let last = self.last_tile[axis] * step + offset;
        [offset.min(last) < start, offset.max(last) >= end]
    }

    /// The nearest coordinate that is less than a length, and not negative.
    pub fn coordinate_within(&mut self, position: Position, axis: usize, length: u32) -> Value {
        let coordinate = self.coordinate(position, axis);
        self.clamp_where(coordinate, self.overruns(position, axis, [0, length.into()]), length)
    }

    pub fn coordinates_within(&mut self, position: Position, Size { width, height }: Size) -> [Value; 2] {
        [self.coordinate_within(position, 0, width), self.coordinate_within(position, 1, height)]
    }

    /// Keeps an `int` from being negative if `below` says that it may be, and from reaching a length if `above` does.
    pub fn clamp_where(&mut self, index: Value, [below, above]: [bool; 2], length: u32) -> Value {
        let index = if below { self.int_op(Op::SMax, index, 0) } else { index };
        if above { self.int_op(Op::SMin, index, i64::from(length) - 1) } else { index }
    }

    pub fn clamp_index(&mut self, index: Value, length: u32) -> Value {
        self.clamp_where(index, [true; 2], length)
    }

    pub fn is_below(&mut self, index: Value, limit: u32) -> Value {
        let limit = self.b.i32(limit as i32);
        self.b.compare(Op::SLessThan, index, limit)
    }

    /// Emits a region, whose values cannot be used after it.
    pub fn region<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.known.clone();
        let result = emit(self);
        self.known = outer;
        result
    }

    /// Emits a loop over `start..end` that carries some values, and gives what they end as.
    pub fn repeat(
        &mut self,
        [start, end]: [Value; 2],
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (label, params) = self.b.begin_loop(&[&[start], initial].concat());
        let is_done = self.b.compare(Op::SGreaterThanEqual, params[0], end);
        self.b.begin_if(is_done);
        self.b.exit(label, &params[1..]);
        self.b.end();
        let carried = self.region(|this| body(this, params[0], &params[1..]));
        self.b.continue_loop(label, &carried);
        let mut next = self.b.begin_continuing();
        next.insert(0, self.int_op(Op::IAdd, params[0], 1));
        self.b.repeat(&next);
        self.b.end().to_vec()
    }

    /// A `uint` made of words, each taken at a position and moved up by some bits.
    pub fn assemble(&mut self, parts: &[(Word, Position, u32)]) -> Value {
        // Bits that move alike move together.
        let (mut moves, mut constant) = (Vec::<(Value, i64, u32)>::new(), 0);
        for &(word, position, up) in parts {
            constant |= word.min() << up;
            for Run { source, from, to, len } in word.runs() {
                let Integer { bits, shift } = self.integer(source, position);
                let (distance, mask) = (i64::from(to + up) - i64::from(from + shift), ones(len) << (to + up));
                match moves.iter_mut().find(|known| (known.0, known.1) == (bits, distance)) {
                    Some(known) => known.2 |= mask,
                    None => moves.push((bits, distance, mask)),
                }
            }
        }
        let mut union = None;
        for (bits, distance, mask) in moves {
            let (op, left) = match distance {
                ..0 => (Op::ShiftRightLogical, u32::MAX >> -distance),
                _ => (Op::ShiftLeftLogical, u32::MAX << distance),
            };
            let moved = self.int_op(op, bits, distance.abs());
            let part = if mask == left { moved } else { self.int_op(Op::BitwiseAnd, moved, mask.into()) };
            union = Some(union.map_or(part, |union| self.b.binary(Op::BitwiseOr, union, part)));
        }
        match union {
            Some(union) => self.int_op(Op::BitwiseOr, union, constant.into()),
            None => self.b.u32(constant),
        }
    }

    pub fn integer(&mut self, id: Id, position: Position) -> Integer {
        if let Some(&known) = self.known.integers.get(&(id, position)) {
            return known;
        }
        let graph = self.graph;
        let integer = match &graph[id] {
            Node::Load(place) => self.load(place, position),
            &Node::Round { ref input, min: 0, max: max @ 1.. } if self.has_dots => {
                // A GPU clamps a product to 0..1 at no cost.
                let (unit, mut share) = (f64::from(max), input.clone());
                share.terms.iter_mut().for_each(|term| term.1 /= unit);
                share.offset /= unit;
                let clamped = self.clamp(&share, position, 0.0, 1.0);
                let [factor, offset] = [unit, ROUNDING_UNIT].map(|number| self.b.f32(number as f32));
                let sum = self.b.ternary(Op::Fma, clamped, factor, offset);
                Integer { bits: self.b.bitcast(sum, Scalar::U32), shift: 0 }
            }
            &Node::Round { ref input, min, max } => {
                // The greatest float below 2^32 is the last that converts.
                let greatest = f64::from(max.min(u32::MAX - 255));
                let limit = if self.graph.bounds_of(input).1 <= greatest { f64::INFINITY } else { greatest };
                // The lower limit stays even where it is idle, to keep the sum apart from the rounding.
                let clamped = self.clamp(input, position, min.into(), limit);
                if f64::from(max) < ROUNDING_UNIT {
                    self.round(clamped)
                } else {
                    let rounded = self.b.unary(Op::RoundEven, clamped);
                    Integer { bits: self.b.convert(rounded, Scalar::U32), shift: 0 }
                }
            }
            Node::Encode(sum) => {
                let value = self.sum(sum, position);
                Integer { bits: self.b.bitcast(value, Scalar::U32), shift: 0 }
            }
            Node::EncodeHalf(sum) => {
                let value = self.sum(sum, position);
                self.encode_half(value)
            }
            _ => unreachable!("a real node"),
        };
        self.known.integers.insert((id, position), integer);
        integer
    }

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

    fn clamp(&mut self, sum: &Sum, position: Position, min: f64, max: f64) -> Value {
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
        let offset = self.graph.value_at_centre(sum);
        let mut total = (offset != 0.0 || sum.terms.is_empty()).then(|| self.b.f32(offset as f32));
        for &(id, factor) in &sum.terms {
            let value = match (&self.graph[id], self.graph.centre(sum, id)) {
                (_, 0.0) => self.real(id, position),
                (Node::Number(word), centre) => self.number(word, position, centre),
                (_, centre) => {
                    let value = self.real(id, position);
                    self.add_exactly(value, -centre)
                }
            };
            total = Some(self.add_product(total, value, factor));
        }
        total.expect("a term or an offset")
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

    fn real(&mut self, id: Id, position: Position) -> Value {
        if let Some(&known) = self.known.reals.get(&(id, position)) {
            return known;
        }
        let graph = self.graph;
        let value = match &graph[id] {
            _ if let Some(held) = self.held(id) => self.load_held(held, position),
            Node::Number(word) => self.number(word, position, 0.0),
            Node::DecodeHalf(word) => {
                let bits = self.assemble(&[(*word, position, 0)]);
                self.decode_half(bits)
            }
            Node::Decode(word) => {
                let bits = self.assemble(&[(*word, position, 0)]);
                self.b.bitcast(bits, Scalar::F32)
            }
            Node::Threshold => self.threshold(position),
            Node::Clamp { input, min, max } => self.clamp(input, position, *min, *max),
            Node::Filter { input, filter } => self.filter(id, input, filter, position),
            Node::ReplaceNan { input, number } => self.replace_nan(input, *number, position),
            Node::Combine(arithmetic, operands) => self.combine(*arithmetic, operands, position),
            &Node::Result { call, channel } => self.call(call, position)[channel],
            _ => unreachable!("an integer node"),
        };
        self.known.reals.insert((id, position), value);
        value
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
