//! Recognises the bytes that the kernels of [`weigh`](crate::cpu::kernels::weigh) make.

use super::{Input, Planner, Recipe, Source, recipe};
use crate::Place;
use crate::cpu::kernels::weigh::{DOT_SHIFT, Dot, OVERRUN, SUBSAMPLE_SHIFT, Subsample, WEIGH_SHIFT, Weigh};
use crate::filter::{nearest, quantize};
use crate::graph::{Graph, Id, Node, Sum};

/// The error that the factoring of two weights may cause, in codes.
const PAIR_TOLERANCE: f64 = 0.15;

/// A sum of the bytes of one interleaved pixel.
#[derive(Clone, Copy)]
struct PixelSum {
    factors: [f64; 4],
    offset: f64,
    /// The place of the first byte.
    pixels: Place,
}

impl PixelSum {
    /// The limits keep the kernels' sums within 32 bits.
    fn new(graph: &Graph, sum: &Sum) -> Option<PixelSum> {
        let (mut factors, mut pixels) = ([0.0; 4], None);
        for &(id, factor) in &sum.terms {
            let Node::Number(word) = &graph[id] else { return None };
            let place = graph.as_byte(word).filter(|place| place.step >= 3 && factor.abs() < 0.999)?;
            let first = Place { offset: 0, ..place };
            (*pixels.get_or_insert(first) == first).then_some(())?;
            factors[usize::from(place.offset)] = factor;
        }
        (sum.offset.abs() < 1000.0).then_some(PixelSum { factors, offset: sum.offset, pixels: pixels? })
    }

    fn rows(&self) -> Input {
        let Place { plane, step, size, .. } = self.pixels;
        let input = Input::new(Source::Plane(plane.into()), size.width, step.into());
        Input { reach: input.reach + OVERRUN, ..input }
    }

    fn dot(&self) -> Dot {
        let unit = f64::from(1 << DOT_SHIFT);
        // Carrying the error on keeps the sum of the weights, and so grey, exact.
        let mut weights = quantize(self.factors.into_iter(), unit);
        Dot {
            weights: [(); 4].map(|()| (weights.next().expect("four factors") * unit) as i16),
            offset: ((self.offset + 0.5) * unit * f64::from(1 << SUBSAMPLE_SHIFT)).round() as i32,
        }
    }
}

/// Two small weights and a large one, whose products are the nearest to two factors.
fn factor_pair(factors: [f64; 2]) -> Option<([i8; 2], i16)> {
    let (unit, major) =
        (f64::from(1 << WEIGH_SHIFT), if factors[0].abs() > factors[1].abs() { factors[0] } else { factors[1] });
    if major == 0.0 {
        return Some(([0; 2], 0));
    }
    let candidate = |size: i32| {
        let small = factors.map(|factor| nearest(factor / major * f64::from(size)));
        let large = i16::try_from(nearest(major * unit / f64::from(size))).ok()?;
        let error = |index: usize| (f64::from(small[index] * i32::from(large)) / unit - factors[index]).abs();
        // The sum of two bytes' products must fit 16 bits.
        (small[0] + small[1] <= 128).then(|| (128.0 * (error(0) + error(1)), small.map(|it| it as i8), large))
    };
    let (error, small, large) = (32..128).filter_map(candidate).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (error < PAIR_TOLERANCE).then_some((small, large))
}

impl Planner<'_> {
    /// Rounds a node straight from interleaved pixels.
    pub(super) fn weigh(&self, id: Id) -> Option<Recipe> {
        let sum = PixelSum::new(self.graph, self.graph.rounded_to_byte(id)?)?;
        let ([a, b, c, d], unit) = (sum.factors, f64::from(1 << WEIGH_SHIFT));
        let (low, high) = (factor_pair([a, b])?, factor_pair([c, d])?);
        let (small, large) = ([low.0[0], low.0[1], high.0[0], high.0[1]], [low.1, high.1]);
        // The offset makes up for the weights' errors in the middle of the range.
        let error = |byte: usize| sum.factors[byte] * unit - f64::from(small[byte]) * f64::from(large[byte / 2]);
        let offset = (sum.offset + 0.5) * unit + 127.5 * (0..4).map(error).sum::<f64>();
        Some(recipe(Weigh::new(sum.pixels.step.into(), small, large, offset.round() as i32), [sum.rows()]))
    }

    /// The kernel for two nodes of chroma, if they are bytes that are made from interleaved pixels.
    pub(super) fn chroma_from_bytes(&self, pair: [Id; 2]) -> Option<Recipe> {
        let [first, second] = pair.map(|id| {
            let (halving, input) = self.as_halved(self.graph.rounded_to_byte(id)?.as_node()?)?;
            Some((halving, PixelSum::new(self.graph, input)?))
        });
        let ((halving, sum @ PixelSum { pixels, .. }), (same, other)) = (first?, second?);
        ((halving, pixels) == (same, other.pixels)).then_some(())?;
        let dots = [sum.dot(), other.dot()];
        let kernel = Subsample::new(pixels.step.into(), pixels.size.width as usize, halving.is_cosited, dots);
        Some(recipe(kernel, [sum.rows().filtered(halving.vertical.map(|filter| self.taps(&filter)))]))
    }
}
