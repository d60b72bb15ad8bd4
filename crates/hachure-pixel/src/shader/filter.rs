//! Emits filters: with constant weights where the phase is known, and else with the kernel's formula.

use super::value::{Coordinate, Emitter, Position};
use crate::filter::MAX_PLAIN_TAPS;
use crate::graph::{Id, Node, Sum};
use crate::{Filter, Kernel};
use hachure_ir::{Op, Scalar, Value};
use std::f64::consts::PI;

/// The most samples for which a filter of unknown phase is written out without a loop.
const MAX_UNROLLED_SAMPLES: u64 = 12;

/// The first tap of a new sample.
struct FirstTap {
    position: Value,
    /// Its signed distance from the new sample, in taps.
    distance: Value,
    /// The same exactly, as an `int` that counts the filter's units.
    gap: Value,
}

impl Emitter<'_> {
    pub fn filter(&mut self, id: Id, input: &Sum, filter: &Filter, position: Position) -> Value {
        let (axis, graph) = (filter.axis as usize, self.graph);
        let length = graph.size(input.terms[0].0).along(filter.axis);
        let Coordinate::InTile { step, offset } = position[axis] else {
            return self.filter_anywhere(id, filter, length, position);
        };
        if step % filter.period().0 != 0 || filter.tap_count() > MAX_PLAIN_TAPS {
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
        let (first, taps) = (self.first_tap(filter, index), filter.tap_count() as i32);
        // The sums of the nodes' weighted samples, and then of the weights.
        let add_tap = |this: &mut Self, tap: Value, sums: &[Value]| {
            let (mut at, ahead) = (position, this.int_op(Op::IMul, tap, filter.pitch));
            let outside = this.b.binary(Op::IAdd, first.position, ahead);
            at[axis] = Coordinate::Any(this.clamp_tap(filter, outside, length));
            let steps = this.b.convert(tap, Scalar::F32);
            let distance = this.b.binary(Op::FAdd, first.distance, steps);
            let weight = this.kernel_weight(filter, distance);
            let mut terms = Vec::new();
            for (_, input) in &nodes {
                let mut sample = this.sum(input, at);
                if taps > 1 && !graph.is_finite(input) {
                    let (has_weight, zero) = (this.has_weight(filter, &first, tap), this.b.f32(0.0));
                    sample = this.b.select(has_weight, sample, zero);
                }
                terms.push(this.b.binary(Op::FMul, sample, weight));
            }
            terms.push(weight);
            this.add_terms(sums, &terms)
        };
        let parts = if filter.tap_count() > MAX_PLAIN_TAPS { 2 } else { 1 };
        let mut sums = vec![self.b.f32(0.0); parts * (nodes.len() + 1)];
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

    /// Adds a term to each sum. If the sums are followed by their rounding errors, it is Kahan's summation.
    fn add_terms(&mut self, sums: &[Value], terms: &[Value]) -> Vec<Value> {
        let (sums, errors) = sums.split_at(terms.len());
        if errors.is_empty() {
            return sums.iter().zip(terms).map(|(&sum, &term)| self.b.binary(Op::FAdd, sum, term)).collect();
        }
        let add = |index: usize| {
            let term = self.exactly(Op::FSub, terms[index], errors[index]);
            let sum = self.exactly(Op::FAdd, sums[index], term);
            let added = self.exactly(Op::FSub, sum, sums[index]);
            let error = self.exactly(Op::FSub, added, term);
            // The error of an infinite sum would turn it into NaN.
            let (magnitude, limit, zero) = (self.b.unary(Op::FAbs, error), self.b.f32(f32::MAX), self.b.f32(0.0));
            let is_finite = self.b.compare(Op::FOrdLessThan, magnitude, limit);
            (sum, self.b.select(is_finite, error, zero))
        };
        let (sums, errors): (Vec<_>, Vec<_>) = (0..terms.len()).map(add).unzip();
        [sums, errors].concat()
    }

    /// Whether a tap misses the zeros of the kernel. That takes integers, as the formula only comes near zero.
    fn has_weight(&mut self, filter: &Filter, first: &FirstTap, tap: Value) -> Value {
        let (unit, lobe) = (filter.unit * filter.pitch, filter.step.max(filter.unit) * filter.pitch);
        let ahead = self.int_op(Op::IMul, tap, unit);
        let gap = self.b.binary(Op::IAdd, first.gap, ahead);
        let gap = self.b.unary(Op::SAbs, gap);
        let width = (2.0 * filter.kernel.radius(filter.scale()) * unit as f64).round() as u32;
        let reach = self.b.i32(width.div_ceil(2) as i32);
        let is_within = self.b.compare(Op::SLessThan, gap, reach);
        if matches!(filter.kernel, Kernel::Area | Kernel::Bilinear) {
            return is_within;
        }
        let (rest, zero) = (self.int_op(Op::SMod, gap, lobe), self.b.i32(0));
        let (is_in_lobe, is_centre) =
            (self.b.compare(Op::INotEqual, rest, zero), self.b.compare(Op::IEqual, gap, zero));
        let is_weighed = self.b.binary(Op::LogicalOr, is_in_lobe, is_centre);
        self.b.binary(Op::LogicalAnd, is_within, is_weighed)
    }

    /// As in [`Filter::weights`], the first tap of new sample `index`.
    fn first_tap(&mut self, filter: &Filter, index: Value) -> FirstTap {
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
        let (position, distance) = (self.b.binary(Op::IAdd, tap, field), self.b.binary(Op::FSub, first, fraction));
        let (ahead, rest) = (self.int_op(Op::IMul, steps, unit), self.b.bitcast(rest, Scalar::I32));
        FirstTap { position, distance, gap: self.b.binary(Op::ISub, ahead, rest) }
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
    filter.step % unit * i64::from(filter.length) + 2 * unit <= u32::MAX.into() && filter.step.max(unit) < 1 << 27
}
