//! Emits filters: with constant weights where the phase is known, and else with the kernel's formula.

use super::real::Real;
use super::value::{Coordinate, Emitter, Position};
use crate::filter::MAX_PLAIN_TAPS;
use crate::graph::{Id, Node, Sum};
use crate::{Axis, Filter, Kernel};
use hachure_ir::{Op, Scalar, Value};
use std::f64::consts::PI;

/// The most samples for which a filter of unknown phase is written out without a loop.
const MAX_UNROLLED_SAMPLES: u64 = 12;

/// The same in a shader that shares memory, whose weights serve many samples.
pub const MAX_SHARED_SAMPLES: u64 = 32;

/// A factor that is left pending makes a sum that much larger. If samples and factor are within this, it cannot overflow.
const MAX_SCALED_SAMPLE: f64 = 1e12;

/// A sample of a filter's input, with its weight.
#[derive(Clone, Copy)]
pub struct Tap {
    place: Coordinate,
    weight: Value,
}

/// The first tap of a new sample.
pub struct FirstTap {
    pub position: Value,
    /// Its signed distance from the new sample, in taps.
    pub distance: Value,
    /// The same exactly, as an `int` that counts the filter's units.
    gap: Value,
}

impl<'a> Emitter<'a> {
    pub fn filter(&mut self, id: Id, input: &Sum, filter: &Filter, position: Position, centre: f64) -> Real {
        if let Some(real) = self.filter_with_dots(id, filter, position) {
            return real;
        }
        let axis = filter.axis as usize;
        let (step, offset) = match position[axis] {
            Coordinate::InTile { step, offset }
                if step % filter.period().0 == 0 && filter.tap_count() <= MAX_PLAIN_TAPS =>
            {
                (step, offset)
            }
            _ => {
                self.filter_together(&self.siblings(id), &[position]);
                return self.known.reals[&(id, position)];
            }
        };
        let (mut weights, mut taps, step) = (Vec::new(), Vec::new(), step * filter.step / filter.unit);
        let first = filter.weights(offset, &mut weights);
        for (tap, weight) in (0..).zip(weights).filter(|&(_, weight)| weight != 0.0) {
            let mut at = position;
            at[axis] = Coordinate::InTile { step, offset: first + tap * filter.pitch };
            taps.push((self.sample_in_tile(input, filter, at, centre), weight));
        }
        let (least, greatest) = self.graph.bounds_of(input);
        self.weigh(taps, centre, self.is_coarse && greatest.max(-least) < MAX_SCALED_SAMPLE)
    }

    /// The sum of samples times constant weights. The offsets of all are dealt with at once.
    fn weigh(&mut self, mut taps: Vec<(Real, f64)>, centre: f64, may_scale: bool) -> Real {
        match taps[..] {
            [(only, _)] => return only,
            // With the heavier tap first, the two results that lie on either side of a sample share its product.
            [(_, first), (_, second)] if first < second => taps.swap(0, 1),
            _ => {}
        }
        let usual = taps[0].0.offset;
        let constant = usual - centre + taps.iter().map(|(it, weight)| (it.offset - usual) * weight).sum::<f64>();
        let lead = taps[0].0.factor * taps[0].1;
        // The first product is saved where it is by a power of two, and has nothing to be fused with.
        let is_saved = may_scale && constant == 0.0 && lead > 1.0 / MAX_SCALED_SAMPLE && lead.log2().fract() == 0.0;
        let factor = if is_saved { lead } else { 1.0 };
        let terms = taps.iter().map(|(sample, weight)| (sample.value, sample.factor * weight / factor));
        Real { value: self.add_up(constant, terms), factor, offset: centre }
    }

    /// The sample for a tap of known phase. Beyond an edge, it is the outermost one.
    fn sample_in_tile(&mut self, input: &Sum, filter: &Filter, mut at: Position, centre: f64) -> Real {
        let (axis, length) = (filter.axis as usize, self.graph.size(input.terms[0].0).along(filter.axis));
        let (Coordinate::InTile { step, offset }, last) = (at[axis], self.last_tile[axis]) else {
            unreachable!("a known phase")
        };
        // The one tile in which the tap lies outside, and the offset of the outermost sample from there.
        let (tile, edge) = match self.overruns(at, axis, [0, length.into()]) {
            [false, false] => return self.sample(input, at, centre),
            [true, false] if offset + step >= 0 => (0, 0),
            [false, true] if (last - 1) * step + offset < length.into() => (last, i64::from(length) - 1 - last * step),
            _ => (-1, 0),
        };
        // Along a row, it is cheaper to load as all other tiles do, and then to choose.
        if tile < 0 || filter.axis == Axis::Vertical || !self.held.is_empty() {
            let outside = self.coordinate(at, axis);
            at[axis] = Coordinate::Any(self.clamp_tap(filter, outside, length));
            return self.sample(input, at, centre);
        }
        let (usual, tile) = (self.sample(input, at, centre), self.b.i32(tile as i32));
        at[axis] = Coordinate::InTile { step, offset: edge };
        let (outermost, is_outside) =
            (self.sample(input, at, centre), self.b.compare(Op::IEqual, self.tile[axis], tile));
        let outermost = self.with_offset(outermost, usual.offset);
        let outermost = self.add_product(None, outermost.value, outermost.factor / usual.factor);
        Real { value: self.b.select(is_outside, outermost, usual.value), ..usual }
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

    /// The input of a filter's node, the filter, and the length of the input along its axis.
    fn parts(&self, id: Id) -> (&'a Sum, &'a Filter, u32) {
        let Node::Filter { input, filter } = &self.graph[id] else { unreachable!("the node of a filter") };
        (input, filter, self.graph.size(input.terms[0].0).along(filter.axis))
    }

    /// A filter's node, and the others that share its taps and weights.
    fn siblings(&self, id: Id) -> Vec<Id> {
        let graph = self.graph;
        let kind = |id: Id| match &graph[id] {
            Node::Filter { input, filter } => Some((filter, graph.size(input.terms[0].0), graph.filter_depth(id))),
            _ => None,
        };
        graph.ids().filter(|&other| kind(other) == kind(id) && self.held(other).is_none()).collect()
    }

    /// Whether a filter of unknown phase is written out without a loop.
    fn is_unrolled(&self, id: Id) -> bool {
        let (input, filter, _) = self.parts(id);
        let is_held = input.as_node().is_some_and(|input| self.held(input).is_some());
        let samples = if is_held { filter.tap_count() as u64 } else { self.graph.samples(id) };
        let is_short = filter.tap_count() <= 2 && samples <= MAX_UNROLLED_SAMPLES;
        self.graph.is_finite(input) && (is_short || self.unrolls && samples <= MAX_SHARED_SAMPLES)
    }

    /// Works out the taps of a filter that is to be written out, so that a loop which follows can use them.
    pub fn prepare_taps(&mut self, id: Id, position: Position) {
        if self.is_unrolled(id) {
            self.taps(id, position);
        }
    }

    /// The taps of a filter's node at a position of unknown phase.
    fn taps(&mut self, id: Id, position: Position) -> Vec<Tap> {
        let (_, filter, length) = self.parts(id);
        let key = (*filter, length, self.coordinate_within(position, filter.axis as usize, filter.length));
        if let Some(known) = self.known.taps.get(&key) {
            return known.clone();
        }
        let (first, count) = (self.first_tap(filter, key.2), filter.tap_count());
        let mut taps = Vec::from_iter((0..count).map(|tap| {
            let tap = self.b.i32(tap as i32);
            self.tap(filter, &first, tap, length)
        }));
        let total = taps.iter().map(|tap| tap.weight).reduce(|total, weight| self.b.binary(Op::FAdd, total, weight));
        let one = self.b.f32(1.0);
        let share = self.b.binary(Op::FDiv, one, total.expect("a tap"));
        taps.iter_mut().for_each(|tap| tap.weight = self.b.binary(Op::FMul, tap.weight, share));
        self.known.taps.insert(key, taps.clone());
        taps
    }

    /// The tap with that number. Its weight is right up to a factor that all share.
    fn tap(&mut self, filter: &Filter, first: &FirstTap, number: Value, length: u32) -> Tap {
        let (ahead, steps) = (self.int_op(Op::IMul, number, filter.pitch), self.b.convert(number, Scalar::F32));
        let (outside, distance) =
            (self.b.binary(Op::IAdd, first.position, ahead), self.b.binary(Op::FAdd, first.distance, steps));
        Tap {
            place: Coordinate::Any(self.clamp_tap(filter, outside, length)),
            weight: self.kernel_weight(filter, distance),
        }
    }

    /// Makes some nodes of one filter known at some positions, which all have the same unknown phase.
    pub fn filter_together(&mut self, ids: &[Id], positions: &[Position]) {
        let wanted = Vec::from_iter(ids.iter().flat_map(|&id| positions.iter().map(move |&position| (id, position))));
        let values: Vec<_> = if ids.iter().all(|&id| self.is_unrolled(id)) {
            wanted.iter().map(|&(id, position)| self.filter_unrolled(id, position)).collect()
        } else {
            self.filter_in_loop(&wanted)
        };
        self.known.reals.extend(wanted.into_iter().zip(values.into_iter().map(Real::from)));
    }

    fn filter_unrolled(&mut self, id: Id, mut position: Position) -> Value {
        let ((input, filter, _), mut total, mut usual) = (self.parts(id), None, None);
        for Tap { place, weight } in self.taps(id, position) {
            position[filter.axis as usize] = place;
            // The weights add up to one, so an offset that all samples have is added once.
            let sample = self.sample(input, position, 0.0);
            let Real { value, factor, offset } = self.with_offset(sample, *usual.get_or_insert(sample.offset));
            let weight = self.add_product(None, weight, factor);
            let term = self.b.binary(Op::FMul, value, weight);
            let before = total.or_else(|| (offset != 0.0).then(|| self.b.f32(offset as f32)));
            total = Some(before.map_or(term, |before| self.b.binary(Op::FAdd, before, term)));
        }
        total.expect("a tap")
    }

    fn filter_in_loop(&mut self, wanted: &[(Id, Position)]) -> Vec<Value> {
        let ((_, filter, length), position) = (self.parts(wanted[0].0), wanted[0].1);
        let (axis, taps) = (filter.axis as usize, filter.tap_count());
        let index = self.coordinate_within(position, axis, filter.length);
        let first = self.first_tap(filter, index);
        // The sums of the weighted samples, and then of the weights.
        let add_tap = |this: &mut Self, number: Value, sums: &[Value]| {
            let (Tap { place, weight }, mut terms) = (this.tap(filter, &first, number, length), Vec::new());
            for &(id, mut at) in wanted {
                at[axis] = place;
                let input = this.parts(id).0;
                let mut sample = this.sum(input, at);
                if taps > 1 && !this.graph.is_finite(input) {
                    let (has_weight, zero) = (this.has_weight(filter, &first, number), this.b.f32(0.0));
                    sample = this.b.select(has_weight, sample, zero);
                }
                terms.push(this.b.binary(Op::FMul, sample, weight));
            }
            terms.push(weight);
            this.add_terms(sums, &terms)
        };
        let parts = if taps > MAX_PLAIN_TAPS { 2 } else { 1 };
        let (zeros, range) =
            (vec![self.b.f32(0.0); parts * (wanted.len() + 1)], [self.b.i32(0), self.b.i32(taps as i32)]);
        let sums = self.repeat(range, &zeros, add_tap);
        let mean = |&sum: &Value| if taps == 1 { sum } else { self.b.binary(Op::FDiv, sum, sums[wanted.len()]) };
        sums[..wanted.len()].iter().map(mean).collect()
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
    pub fn first_tap(&mut self, filter: &Filter, index: Value) -> FirstTap {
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
    pub fn kernel_weight(&mut self, filter: &Filter, distance: Value) -> Value {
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
    pub fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let first = self.b.f32(coefficients[0] as f32);
        coefficients[1..].iter().fold(first, |value, &coefficient| {
            let product = self.b.binary(Op::FMul, value, x);
            if coefficient == 0.0 { product } else { self.b.binary_number(Op::FAdd, product, coefficient) }
        })
    }
}

/// Whether the positions of a filter's taps can be worked out in 32 bits.
pub fn fits_32_bits(filter: &Filter) -> bool {
    let unit = filter.unit * filter.pitch;
    filter.step % unit * i64::from(filter.length) + 2 * unit <= u32::MAX.into() && filter.step.max(unit) < 1 << 27
}
