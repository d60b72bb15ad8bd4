//! Emits tone and gamut mapping.

use super::colour::{Colour, TINY};
use super::value::{Emitter, Position};
use crate::colour::polynomial::{self, horner};
use crate::colour::tone::{Bend, HABLE_ABOVE, HABLE_BELOW, ToneCurve};
use crate::graph::{Call, Callee, Sum};
use crate::{Map, Transfer};
use hachure_ir::{Op, Value};
use std::f64::consts::PI;

/// The octaves by which the polynomial for a tone curve may be wrong: for 8 bits, and for more.
const TONE_ERRORS: [f64; 2] = [7e-4, 7e-6];
const MAX_TONE_DEGREE: usize = 12;

/// A tone curve from its knee to its peak, with both axes in octaves. It is nearly a cubic there.
struct Shoulder {
    curve: ToneCurve,
    start: f64,
    end: f64,
}

impl Shoulder {
    fn of(curve: ToneCurve) -> Option<Shoulder> {
        Some(Shoulder { curve, start: curve.knee()?.log2(), end: curve.peak.log2() })
    }

    /// Its height at a share of the way.
    fn at(&self, way: f64) -> f64 {
        self.curve.at((self.start + way * (self.end - self.start)).exp2()).log2()
    }

    /// The polynomial of least degree that follows it within an error. It meets it at both ends.
    fn fit(&self, error: f64) -> Vec<f64> {
        // The nodes are the roots of a Chebyshev polynomial, stretched to reach the ends.
        let root = |at: usize, degree: usize| (PI * (at as f64 + 0.5) / (degree + 1) as f64).cos();
        let nodes = |degree| Vec::from_iter((0..=degree).map(|at| 0.5 + 0.5 * root(at, degree) / root(0, degree)));
        let through = |degree: usize| polynomial::through(&nodes(degree), |way| self.at(way));
        let is_near = |coefficients: &Vec<f64>| {
            (0..=64).map(|at| f64::from(at) / 64.0).all(|way| (horner(coefficients, way) - self.at(way)).abs() <= error)
        };
        (1..MAX_TONE_DEGREE).map(through).find(is_near).unwrap_or_else(|| through(MAX_TONE_DEGREE))
    }
}

impl Emitter<'_> {
    fn reduce(&mut self, op: Op, [red, green, blue]: Colour) -> Value {
        let first = self.b.binary(op, red, green);
        self.b.binary(op, first, blue)
    }

    /// The greatest channel, or next to nothing.
    fn greatest(&mut self, colour: Colour) -> Value {
        let greatest = self.reduce(Op::FMax, colour);
        self.b.binary_number(Op::FMax, greatest, TINY)
    }

    /// Adds grey until no channel is negative. It also gives the least channel, or zero if none was negative.
    fn lift(&mut self, colour: Colour) -> (Colour, Value) {
        let least = self.reduce(Op::FMin, colour);
        let least = self.b.binary_number(Op::FMin, least, 0.0);
        // Were the difference fused with a product before it, the least channel would miss zero.
        (colour.map(|channel| self.exactly(Op::FSub, channel, least)), least)
    }

    /// [`ToneCurve::map`].
    pub fn map_tones(&mut self, curve: ToneCurve, colour: Colour) -> Colour {
        let ((lifted, least), greatest) = (self.lift(colour), self.greatest(colour));
        let (tone, span) = (self.tone(curve, greatest), self.b.binary(Op::FSub, greatest, least));
        let factor = self.b.binary(Op::FDiv, tone, span);
        lifted.map(|channel| self.b.binary(Op::FMul, channel, factor))
    }

    /// Maps tones and encodes them in one step, if the inputs are tone-mapped light and the transfer is a plain power.
    /// All is then done in octaves, which saves a division and a logarithm.
    pub fn map_tones_to_signal(&mut self, transfer: Transfer, inputs: &[Sum], position: Position) -> Option<Colour> {
        let (graph, power) = (self.graph, transfer.power().filter(|_| self.is_coarse)?);
        let call = graph.call_of([inputs[0].as_node()?, inputs[1].as_node()?, inputs[2].as_node()?])?;
        let Call { callee: Callee::Map(map @ Map::Tone(method, peak)), inputs, .. } = call else { return None };
        let (curve, colour) = (ToneCurve::new(*method, *peak), self.in_domain(map, inputs, position));
        let octaves = self.lift(colour).0.map(|channel| self.logarithm(channel));
        let (greatest, span) = (self.greatest(colour), self.reduce(Op::FMax, octaves));
        let tone = if let Some(shoulder) = Shoulder::of(curve) {
            let greatest = self.b.unary(Op::Log2, greatest);
            let bent = self.bend(&shoulder, greatest);
            self.b.binary(Op::FMin, bent, greatest)
        } else {
            let tone = self.tone(curve, greatest);
            self.logarithm(tone)
        };
        // A driver would take the common factor out of the sums below, and so unfuse them.
        let (gain, root) = (self.b.binary(Op::FSub, tone, span), self.b.f32((1.0 / power) as f32));
        let gain = self.exactly(Op::FMul, gain, root);
        Some(octaves.map(|channel| {
            let exponent = self.b.ternary(Op::Fma, channel, root, gain);
            self.b.unary(Op::Exp2, exponent)
        }))
    }

    /// [`ToneCurve::at`], for any light above zero.
    fn tone(&mut self, curve: ToneCurve, light: Value) -> Value {
        if let Some(shoulder) = Shoulder::of(curve) {
            let octaves = self.b.unary(Op::Log2, light);
            let bent = self.bend(&shoulder, octaves);
            let bent = self.b.unary(Op::Exp2, bent);
            return self.b.binary(Op::FMin, bent, light);
        }
        let light = self.b.binary_number(Op::FMin, light, curve.peak);
        let Bend::Hable(factor) = curve.bend else { return light };
        let above = self.polynomial(light, &[factor * HABLE_ABOVE[0], factor * HABLE_ABOVE[1], 0.0]);
        let below = self.polynomial(light, &HABLE_BELOW);
        self.b.binary(Op::FDiv, above, below)
    }

    /// The height of a shoulder. Before the knee and after the peak, it stays as it is there.
    fn bend(&mut self, shoulder @ &Shoulder { start, end, .. }: &Shoulder, octaves: Value) -> Value {
        let way = self.affine(octaves, 1.0 / (end - start), start / (start - end));
        let way = self.b.binary_number(Op::FMax, way, 0.0);
        let way = self.b.binary_number(Op::FMin, way, 1.0);
        self.polynomial(way, &shoulder.fit(TONE_ERRORS[usize::from(!self.is_coarse)]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ToneMap;

    #[test]
    fn a_polynomial_follows_the_tone_curve_of_any_peak() {
        for peak in [204, 250, 600, 1000, 4000, 10_000] {
            let shoulder = Shoulder::of(ToneCurve::new(ToneMap::Bt2390, peak)).unwrap();
            for error in TONE_ERRORS {
                let coefficients = shoulder.fit(error);
                let is_near = |way: f64| (horner(&coefficients, way) - shoulder.at(way)).abs() < 1.05 * error;
                assert!((0..=1000).all(|at| is_near(f64::from(at) / 1000.0)), "{peak} nits, within {error}");
            }
        }
    }
}
