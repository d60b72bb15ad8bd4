//! Emits transfer functions and lookup tables.
//!
//! A GPU has an eighth as many units for logarithms, powers and reciprocals as for products. So polynomials stand in
//! for them wherever that is as exact as the output needs.

use super::value::{Emitter, Position};
use crate::colour::lut::{Kind, Table};
use crate::colour::tone::ToneCurve;
use crate::colour::transfer::{Gain, hlg, pq, srgb};
use crate::graph::Sum;
use crate::{Lut, Map, Transfer};
use hachure_ir::{Op, Scalar, Value};
use std::f64::consts::LN_2;

/// Stands in for zero, whose logarithm and reciprocal a GPU need not have.
pub const TINY: f64 = 1e-30;

pub type Colour = [Value; 3];

impl Emitter<'_> {
    pub fn map(&mut self, map: &Map, inputs: &[Sum], position: Position) -> Colour {
        if let Map::ToSignal(transfer) = *map
            && let Some(signal) = self.map_tones_to_signal(transfer, inputs, position)
        {
            return signal;
        }
        let colour = self.in_domain(map, inputs, position);
        match *map {
            Map::ToLight(transfer) => {
                let light = colour.map(|signal| self.decode(transfer, signal));
                if transfer == Transfer::Hlg { self.amplify(Gain::to_display(), light) } else { light }
            }
            Map::ToSignal(transfer) => {
                let light = if transfer == Transfer::Hlg { self.amplify(Gain::to_scene(), colour) } else { colour };
                light.map(|light| self.encode(transfer, light))
            }
            Map::Tone(method, peak) => self.map_tones(ToneCurve::new(method, peak), colour),
            Map::Lut(ref lut) => self.look_up(lut, colour),
        }
    }

    pub fn in_domain(&mut self, map: &Map, inputs: &[Sum], position: Position) -> Colour {
        let (min, max) = map.domain();
        std::array::from_fn(|channel| self.limited(&inputs[channel], position, min, max))
    }

    /// `x * factor + offset`.
    pub fn affine(&mut self, x: Value, factor: f64, offset: f64) -> Value {
        self.polynomial(x, &[factor, offset])
    }

    /// `low` up to a limit of `x`, and `high` beyond it.
    fn piecewise(&mut self, x: Value, limit: f64, low: Value, high: Value) -> Value {
        let limit = self.b.f32(limit as f32);
        let is_high = self.b.compare(Op::FOrdGreaterThan, x, limit);
        self.b.select(is_high, high, low)
    }

    /// The logarithm to base 2 of a number that is not negative, or only by a rounding error.
    pub fn logarithm(&mut self, x: Value) -> Value {
        // In this order, the sum is fused with a product before it, and the magnitude costs nothing.
        let lifted = self.b.binary_number(Op::FAdd, x, TINY);
        let positive = self.b.unary(Op::FAbs, lifted);
        self.b.unary(Op::Log2, positive)
    }

    /// A power of a number that is not negative. That of zero is only nearly zero.
    fn near_power(&mut self, x: Value, power: f64) -> Value {
        let logarithm = self.logarithm(x);
        let scaled = self.b.binary_number(Op::FMul, logarithm, power);
        self.b.unary(Op::Exp2, scaled)
    }

    fn power(&mut self, x: Value, power: f64) -> Value {
        let (near, zero) = (self.near_power(x, power), self.b.f32(0.0));
        if self.is_coarse { near } else { self.piecewise(x, 0.0, zero, near) }
    }

    /// [`Transfer::decode`].
    fn decode(&mut self, transfer: Transfer, signal: Value) -> Value {
        match transfer {
            Transfer::Linear => signal,
            Transfer::Srgb => {
                let lifted = self.affine(signal, 1.0 / (1.0 + srgb::LIFT), srgb::LIFT / (1.0 + srgb::LIFT));
                let (toe, curve) =
                    (self.b.binary_number(Op::FMul, signal, 1.0 / srgb::SLOPE), self.near_power(lifted, srgb::POWER));
                self.piecewise(signal, srgb::TOE_SIGNAL, toe, curve)
            }
            Transfer::Pq if let Some(segments) = self.segments => self.look_up_pq(segments, signal),
            Transfer::Pq if self.is_coarse => {
                let (above, below) = (self.polynomial(signal, pq::QUICK.0), self.polynomial(signal, pq::QUICK.1));
                let above = self.b.binary(Op::FMul, above, signal);
                let root = self.b.binary(Op::FDiv, above, below);
                self.b.binary(Op::FMul, root, root)
            }
            Transfer::Pq => self.decode_pq(signal),
            Transfer::Hlg => {
                let exponent = self.affine(signal, 1.0 / (hlg::A * LN_2), -hlg::C / (hlg::A * LN_2));
                let grown = self.b.unary(Op::Exp2, exponent);
                let (low, high) =
                    (self.polynomial(signal, &[1.0 / 3.0, 0.0, 0.0]), self.affine(grown, 1.0 / 12.0, hlg::B / 12.0));
                self.piecewise(signal, 0.5, low, high)
            }
            _ => self.power(signal, transfer.power().expect("a resolved transfer")),
        }
    }

    /// The signal's root is so near 1 that the formula's differences would lose most of its digits. So its distance
    /// from 1 is summed as a series.
    fn decode_pq(&mut self, signal: Value) -> Value {
        let logarithm = self.logarithm(signal);
        let exponent = self.b.binary_number(Op::FMul, logarithm, LN_2 / pq::M2);
        let less = self.polynomial(exponent, &[1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 0.0]);
        let (above, below) = (self.affine(less, 1.0, 1.0 - pq::C1), self.affine(less, -pq::C3, pq::C2 - pq::C3));
        let above = self.b.binary_number(Op::FMax, above, 0.0);
        let ratio = self.b.binary(Op::FDiv, above, below);
        let light = self.power(ratio, 1.0 / pq::M1);
        self.b.binary_number(Op::FMul, light, pq::PEAK)
    }

    /// [`Transfer::encode`].
    fn encode(&mut self, transfer: Transfer, light: Value) -> Value {
        match transfer {
            Transfer::Linear => light,
            Transfer::Srgb => {
                let (toe, root) =
                    (self.b.binary_number(Op::FMul, light, srgb::SLOPE), self.near_power(light, 1.0 / srgb::POWER));
                let curve = self.affine(root, 1.0 + srgb::LIFT, -srgb::LIFT);
                self.piecewise(light, srgb::TOE_LIGHT, toe, curve)
            }
            Transfer::Pq => self.encode_pq(light),
            Transfer::Hlg => {
                let (tripled, beyond) = (self.b.binary_number(Op::FMul, light, 3.0), self.affine(light, 12.0, -hlg::B));
                let beyond = self.b.binary_number(Op::FMax, beyond, 0.0);
                let (low, logarithm) = (self.b.unary(Op::Sqrt, tripled), self.logarithm(beyond));
                let high = self.affine(logarithm, hlg::A * LN_2, hlg::C);
                self.piecewise(light, 1.0 / 12.0, low, high)
            }
            _ => self.power(light, 1.0 / transfer.power().expect("a resolved transfer")),
        }
    }

    /// The formula's quotient is near 1, and a GPU's logarithm is too rough there for so high a power. With `q` for
    /// that quotient, the logarithm is summed as twice the inverse hyperbolic tangent of `(q - 1) / (q + 1)`.
    fn encode_pq(&mut self, light: Value) -> Value {
        let share = self.b.binary_number(Op::FMul, light, 1.0 / pq::PEAK);
        let power = self.power(share, pq::M1);
        let above = self.affine(power, pq::C2 - pq::C3, pq::C1 - 1.0);
        let below = self.affine(power, pq::C2 + pq::C3, pq::C1 + 1.0);
        let tangent = self.b.binary(Op::FDiv, above, below);
        let square = self.b.binary(Op::FMul, tangent, tangent);
        let series = self.polynomial(square, &[7.0, 5.0, 3.0, 1.0].map(|odd| 2.0 * pq::M2 / LN_2 / odd));
        let exponent = self.b.binary(Op::FMul, series, tangent);
        self.b.unary(Op::Exp2, exponent)
    }

    fn amplify(&mut self, Gain { factor, power }: Gain, colour: Colour) -> Colour {
        let weighted = colour.into_iter().zip(Gain::weights());
        let luminance = weighted.fold(None, |sum, (channel, weight)| Some(self.add_product(sum, channel, weight)));
        let logarithm = self.logarithm(luminance.expect("three channels"));
        let exponent = self.affine(logarithm, power, factor.log2());
        let gain = self.b.unary(Op::Exp2, exponent);
        colour.map(|channel| self.b.binary(Op::FMul, channel, gain))
    }

    fn look_up(&mut self, lut: &Lut, mut colour: Colour) -> Colour {
        let mut first = 0;
        for table in lut.tables() {
            let places = std::array::from_fn(|channel| self.place_in(table, channel, colour[channel]));
            colour = match table.kind {
                Kind::Curves => std::array::from_fn(|channel| self.look_up_curve(first, channel, places[channel])),
                Kind::Cube => self.look_up_cube(table, first, places),
            };
            first += table.entries.len() as i64;
        }
        colour
    }

    /// The number of the entry before a signal, and the way from there to the next.
    fn place_in(&mut self, table: &Table, channel: usize, signal: Value) -> (Value, Value) {
        let (factor, offset) = table.placing(channel);
        let (place, zero, last) =
            (self.affine(signal, factor, offset), self.b.f32(0.0), self.b.f32((table.size - 1) as f32));
        let place = self.b.ternary(Op::FClamp, place, zero, last);
        let before = self.b.convert(place, Scalar::I32);
        // With integers for limits, not even NaN from an effect can lead outside the table.
        let before = self.clamp_index(before, table.size - 1);
        let corner = self.b.convert(before, Scalar::F32);
        (before, self.b.binary(Op::FSub, place, corner))
    }

    fn look_up_curve(&mut self, first: i64, channel: usize, (before, way): (Value, Value)) -> Value {
        let [start, end] = [0, 1].map(|step| {
            let index = self.int_op(Op::IAdd, before, first + step);
            let entry = self.load_entry(index);
            self.b.extract(entry, channel as u32)
        });
        let rise = self.b.binary(Op::FSub, end, start);
        let part = self.b.binary(Op::FMul, rise, way);
        self.b.binary(Op::FAdd, start, part)
    }

    /// The corners lie on the path along the cell's edges that takes the greatest fraction first.
    fn look_up_cube(&mut self, table: &Table, first: i64, places: [(Value, Value); 3]) -> Colour {
        let (strides, mut index) = (table.strides().map(i64::from), self.b.i32(first as i32));
        for ((before, _), stride) in places.into_iter().zip(strides) {
            let passed = self.int_op(Op::IMul, before, stride);
            index = self.b.binary(Op::IAdd, index, passed);
        }
        let mut steps: [_; 3] = std::array::from_fn(|axis| [places[axis].1, self.b.i32(strides[axis] as i32)]);
        for at in [0, 1, 0] {
            let ([way, _], [next_way, _], old) = (steps[at], steps[at + 1], steps);
            let is_reversed = self.b.compare(Op::FOrdLessThan, way, next_way);
            for (own, other) in [(at, at + 1), (at + 1, at)] {
                steps[own] = [0, 1].map(|part| self.b.select(is_reversed, old[other][part], old[own][part]));
            }
        }
        let mut corner = self.load_entry(index);
        let mut sum = corner;
        for [way, stride] in steps {
            index = self.b.binary(Op::IAdd, index, stride);
            let next = self.load_entry(index);
            let rise = self.b.binary(Op::FSub, next, corner);
            let part = self.b.binary(Op::VectorTimesScalar, rise, way);
            (sum, corner) = (self.b.binary(Op::FAdd, sum, part), next);
        }
        [0, 1, 2].map(|channel| self.b.extract(sum, channel))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::colour::polynomial::horner;

    #[test]
    fn the_quick_form_of_pq_is_as_near_as_it_says() {
        for signal in (0..=65535).map(|code| f64::from(code) / 65535.0) {
            let (quick, exact) = (
                (signal * horner(pq::QUICK.0, signal) / horner(pq::QUICK.1, signal)).powi(2),
                Transfer::Pq.decode(signal),
            );
            assert!((quick - exact).abs() <= 2e-4 * exact + 1e-7, "{quick} for {exact}");
        }
    }
}
