//! Emits filters: with constant weights where the phase is known, and else with the kernel's formula.

use super::value::{Coordinate, Emitter, Position};
use crate::graph::{Id, Node, Sum};
use crate::{Filter, Kernel};
use hachure_ir::{Op, Scalar, Value};
use std::f64::consts::PI;

/// The most samples for which a filter of unknown phase is written out without a loop.
const MAX_UNROLLED_SAMPLES: u64 = 12;

impl Emitter<'_> {
    pub fn filter(&mut self, id: Id, input: &Sum, filter: &Filter, position: Position) -> Value {
        let (axis, graph) = (filter.axis as usize, self.graph);
        let length = graph.size(input.terms[0].0).along(filter.axis);
        let Coordinate::InTile { step, offset } = position[axis] else {
            return self.filter_anywhere(id, filter, length, position);
        };
        if step % filter.period().0 != 0 {
            return self.filter_anywhere(id, filter, length, position);
        }
        let (mut weights, mut total, step) = (Vec::new(), None, step * filter.step / filter.unit);
        let first = filter.weights(offset, &mut weights);
        for (tap, weight) in (0..).zip(weights).filter(|&(_, weight)| weight != 0.0) {
            let (mut at, offset) = (position, first + tap * filter.pitch);
            at[axis] = Coordinate::InTile { step, offset };
            if offset < 0 || self.last_tile[axis] * step + offset >= length.into() {
                let outside = self.coordinate(at, axis);
                at[axis] = Coordinate::Any(self.clamp_tap(filter, outside, length));
            }
            let sample = self.sum(input, at);
            total = Some(self.add_product(total, sample, weight));
        }
        total.expect("weights that add up to one")
    }

    /// [`Filter::clamp`].
    fn clamp_tap(&mut self, filter: &Filter, mut tap: Value, length: u32) -> Value {
        let (mut first, last) = (self.b.i32(0), self.b.i32(length as i32 - 1));
        if filter.pitch == 2 {
            first = self.int_op(Op::BitwiseAnd, tap, 1);
            let is_other_field = self.int_op(Op::BitwiseXor, first, i64::from(length - 1) & 1);
            let last_of_field = self.b.binary(Op::ISub, last, is_other_field);
            tap = self.b.binary(Op::SMin, tap, last_of_field);
        }
        let tap = self.b.binary(Op::SMax, tap, first);
        self.b.binary(Op::SMin, tap, last)
    }

    /// Filters a node at a position of unknown phase, along with the others that share its taps and weights.
    fn filter_anywhere(&mut self, id: Id, filter: &Filter, length: u32, position: Position) -> Value {
        let (axis, graph) = (filter.axis as usize, self.graph);
        let kind = |id: Id, input: &Sum| (graph.size(input.terms[0].0), graph.filter_depth(id));
        let filtered = |id: Id| match &graph[id] {
            Node::Filter { input, filter: own } if own == filter => Some((id, input)),
            _ => None,
        };
        let own_kind = filtered(id).map(|(id, input)| kind(id, input));
        let nodes: Vec<_> =
            graph.ids().filter_map(filtered).filter(|&(id, input)| Some(kind(id, input)) == own_kind).collect();

        let index = self.coordinate(position, axis);
        let (first, distance) = self.first_tap(filter, index);
        // The sums of the nodes' weighted samples, and then of the weights.
        let add_tap = |this: &mut Self, tap: Value, sums: &[Value]| {
            let (mut at, ahead) = (position, this.int_op(Op::IMul, tap, filter.pitch));
            let outside = this.b.binary(Op::IAdd, first, ahead);
            at[axis] = Coordinate::Any(this.clamp_tap(filter, outside, length));
            let tap = this.b.convert(tap, Scalar::F32);
            let distance = this.b.binary(Op::FAdd, distance, tap);
            let weight = this.kernel_weight(filter, distance);
            let mut terms = Vec::new();
            for (_, input) in &nodes {
                let sample = this.sum(input, at);
                terms.push(this.b.binary(Op::FMul, sample, weight));
            }
            terms.push(weight);
            sums.iter().zip(terms).map(|(&sum, term)| this.b.binary(Op::FAdd, sum, term)).collect::<Vec<_>>()
        };
        let (mut sums, taps) = (vec![self.b.f32(0.0); nodes.len() + 1], filter.tap_count() as i32);
        if taps <= 2 && graph.samples(id) <= MAX_UNROLLED_SAMPLES {
            for tap in 0..taps {
                let tap = self.b.i32(tap);
                sums = add_tap(self, tap, &sums);
            }
        } else {
            let range = [self.b.i32(0), self.b.i32(taps)];
            sums = self.repeat(range, &sums, add_tap);
        }
        for (&(node, _), &sum) in nodes.iter().zip(&sums) {
            let value = if taps == 1 { sum } else { self.b.binary(Op::FDiv, sum, sums[nodes.len()]) };
            self.known.reals.insert((node, position), value);
        }
        self.known.reals[&(id, position)]
    }

    /// As in [`Filter::weights`], the first tap of new sample `index`, and its signed distance from that sample.
    fn first_tap(&mut self, filter: &Filter, index: Value) -> (Value, Value) {
        let (field, unit) = (self.int_op(Op::BitwiseAnd, index, filter.pitch - 1), filter.unit * filter.pitch);
        // Whole units are taken out beforehand, so that the division is of a small and positive number.
        let (origin, lead) = (filter.origin - filter.unit, self.int_op(Op::BitwiseXor, field, 1));
        let [unsigned, lead] = [index, lead].map(|value| self.b.bitcast(value, Scalar::U32));
        let parts = [
            self.linear(unsigned, filter.step % unit, origin.rem_euclid(unit)),
            self.int_op(Op::IMul, lead, filter.unit),
        ];
        let position = self.b.binary(Op::IAdd, parts[0], parts[1]);
        let (quotient, rest) = (self.int_op(Op::UDiv, position, unit), self.int_op(Op::UMod, position, unit));
        let quotient = self.b.bitcast(quotient, Scalar::I32);
        let whole = self.linear(index, filter.step / unit, origin.div_euclid(unit));
        let whole = self.b.binary(Op::IAdd, whole, quotient);

        let numerator = self.b.convert(rest, Scalar::F32);
        let fraction = self.b.binary_number(Op::FMul, numerator, 1.0 / unit as f64);
        let first = if filter.kernel == Kernel::Nearest {
            let half = self.b.u32((unit / 2) as u32);
            let is_nearer_next = self.b.compare(Op::UGreaterThan, rest, half);
            self.b.convert(is_nearer_next, Scalar::F32)
        } else {
            let edge = self.b.binary_number(Op::FAdd, fraction, 1.0 - filter.kernel.radius(filter.scale()));
            self.b.unary(Op::Floor, edge)
        };
        let steps = self.b.convert(first, Scalar::I32);
        let tap = self.b.binary(Op::IAdd, whole, steps);
        let tap = self.int_op(Op::IMul, tap, filter.pitch);
        (self.b.binary(Op::IAdd, tap, field), self.b.binary(Op::FSub, first, fraction))
    }

    /// The weight of a tap, up to a constant factor.
    fn kernel_weight(&mut self, filter: &Filter, distance: Value) -> Value {
        let (scale, radius) = (filter.scale(), filter.kernel.radius(filter.scale()));
        let distance = self.b.unary(Op::FAbs, distance);
        let distance = self.b.binary_number(Op::FMin, distance, radius);
        let x = self.b.binary_number(Op::FMul, distance, 1.0 / scale);
        match filter.kernel {
            Kernel::Nearest => self.b.f32(1.0),
            Kernel::Area => {
                let overlap = self.polynomial(distance, &[-1.0, radius]);
                self.b.binary_number(Op::FMin, overlap, 1.0)
            }
            Kernel::Bilinear => self.polynomial(x, &[-1.0, 1.0]),
            Kernel::Bicubic => {
                let (inner, outer) =
                    (self.polynomial(x, &[1.5, -2.5, 0.0, 1.0]), self.polynomial(x, &[-0.5, 2.5, -4.0, 2.0]));
                let one = self.b.f32(1.0);
                let is_inner = self.b.compare(Op::FOrdLessThan, x, one);
                self.b.select(is_inner, inner, outer)
            }
            Kernel::Lanczos => self.lanczos(x),
        }
    }

    /// A GPU's own sine may be wrong by 2^-11, so the window is summed as a series. With `w = sin(a) / a` for a third
    /// of the angle, the kernel is `w^2 (1 - 4/3 sin^2 a)`.
    fn lanczos(&mut self, x: Value) -> Value {
        let angle = self.b.binary_number(Op::FMul, x, PI / 3.0);
        let square = self.b.binary(Op::FMul, angle, angle);
        let term = |power: u32| {
            (1..=2 * power + 1).fold(if power.is_multiple_of(2) { 1.0 } else { -1.0 }, |term, n| term / f64::from(n))
        };
        let window = self.polynomial(square, &[8, 7, 6, 5, 4, 3, 2, 1, 0].map(term));
        let window_squared = self.b.binary(Op::FMul, window, window);
        let sine_squared = self.b.binary(Op::FMul, window_squared, square);
        let rest = self.polynomial(sine_squared, &[-4.0 / 3.0, 1.0]);
        self.b.binary(Op::FMul, window_squared, rest)
    }

    /// The coefficients start with that of the highest power.
    fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let first = self.b.f32(coefficients[0] as f32);
        coefficients[1..].iter().fold(first, |value, &coefficient| {
            let product = self.b.binary(Op::FMul, value, x);
            self.b.binary_number(Op::FAdd, product, coefficient)
        })
    }
}

/// Whether the positions of a filter's taps can be worked out in 32 bits.
pub fn fits_32_bits(filter: &Filter) -> bool {
    let unit = filter.unit * filter.pitch;
    filter.step % unit * i64::from(filter.length) + 2 * unit <= u32::MAX.into()
}
