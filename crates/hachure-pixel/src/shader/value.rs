//! The state of the emitter, with positions, regions and the integer nodes of the graph.

use super::Hooks;
use super::dots::Window;
use super::filter::Tap;
use super::memory::Variables;
use super::real::Real;
use super::shared::Held;
use crate::graph::{Graph, Id, Node, Run, Word};
use crate::op::ones;
use crate::{Filter, Size};
use hachure_ir::{Builder, Op, Scalar, Value};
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
    pub reals: FxHashMap<(Id, Position), Real>,
    integers: FxHashMap<(Id, Position), Integer>,
    pub calls: FxHashMap<(usize, Position), [Value; 4]>,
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
    /// The table of [`segments`](super::segments), if that is in shared memory.
    pub segments: Option<Value>,
    /// Whether filters of unknown phase are written out, since their weights serve many samples.
    pub unrolls: bool,
    /// Whether filters along rows of bytes take dot products.
    pub has_dots: bool,
    /// Whether the output has so few bits that quicker and rougher formulas will do.
    pub is_coarse: bool,
    pub hooks: &'a [Hooks],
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
            segments: None,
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
            Node::Round { input, min, max } => self.rounded(input, position, *min, *max),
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
}
