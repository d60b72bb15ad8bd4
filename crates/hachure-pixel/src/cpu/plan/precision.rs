//! Decides what can be computed in fixed point, by bounding its error.

use crate::cpu::kernels::fixed::BYTE_SHIFT;
use crate::filter::Taps;
use crate::graph::{Graph, Id, Node, Sum};
use crate::{Axis, Filter};
use std::sync::Arc;

/// The error that a value may have when it is rounded. Below half a code, the result is within one code of the true
/// value, and exact where that is whole.
pub const TOLERANCE: f64 = 0.45;

/// A value's form as a 16-bit fixed-point number.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// Its fraction bits.
    pub shift: i32,
    /// A bound on its error.
    pub error: f64,
}

/// The precision of each node that has a fixed-point form.
pub struct Precisions<'g> {
    graph: &'g Graph,
    nodes: Vec<Option<Precision>>,
    taps: Vec<Arc<Taps>>,
}

impl<'g> Precisions<'g> {
    pub fn new(graph: &'g Graph) -> Precisions<'g> {
        let mut precisions = Precisions { graph, nodes: Vec::new(), taps: Vec::new() };
        for &filter in graph.filters() {
            if precisions.taps.iter().all(|taps| taps.filter != filter) {
                precisions.taps.push(Arc::new(Taps::new(filter)));
            }
        }
        for id in graph.ids() {
            let precision = match &graph[id] {
                Node::Number(word) if word.width() < 15 => {
                    Some(Precision { shift: BYTE_SHIFT.min(15 - word.width() as i32), error: 0.0 })
                }
                Node::Filter { input, filter } => precisions.of_filter(input, filter, &Sum::of(id)),
                // Dither has none: with the least error, it would speckle black and white.
                _ => None,
            };
            precisions.nodes.push(precision);
        }
        precisions
    }

    pub fn of_node(&self, id: Id) -> Option<Precision> {
        self.nodes[usize::from(id.0)]
    }

    /// The precision of a sum in a row of its own. A plain node needs no computing.
    pub fn of_operand(&self, sum: &Sum) -> Option<Precision> {
        sum.as_node().map_or_else(|| self.of_sum(sum, 14), |id| self.of_node(id))
    }

    /// The precision of a sum that is computed with at most `max_shift` fraction bits.
    pub fn of_sum(&self, sum: &Sum, mut max_shift: i32) -> Option<Precision> {
        if let Some((input, filter)) = vertical_filter(self.graph, sum) {
            return self.of_filter(input, filter, sum);
        }
        let mut inherited = 0.0;
        for &(id, factor) in &sum.terms {
            let term = self.of_node(id)?;
            max_shift = max_shift.min(term.shift - bits_for(factor));
            inherited += term.error * factor.abs();
        }
        // Each term has its weight and its product rounded, and the offset makes up for the same at the centre.
        self.fit(sum, max_shift, inherited, |_| 2.0 * sum.terms.len() as f64 + 0.5)
    }

    /// The precision of `result`, which is an affine function of a filter's output.
    fn of_filter(&self, input: &Sum, filter: &Filter, result: &Sum) -> Option<Precision> {
        let (min, max) = self.graph.bounds_of(input);
        let (input, factor, taps) = (self.of_operand(input)?, result.terms[0].1, self.taps(filter));
        // The errors of a phase's weights add up to nothing, so they act only on the distance from the middle.
        let inherited = (input.error * taps.gain + taps.roundoff * (max - min + 1.0) / 2.0) * factor.abs();
        let (max_shift, count) = (input.shift - bits_for(factor * taps.greatest), taps.count as f64);
        // Each product is rounded. So is each weight again, unless it is only scaled by one or a half.
        let ulps = |shift: i32| {
            let is_exact = [0.5, 1.0].contains(&(factor * 2f64.powi(shift - input.shift)));
            let range = (max.max(0.0) - min.min(0.0) + 1.0) / f64::from(1 << (15 - input.shift));
            0.5 * count * if is_exact { 1.0 } else { 1.0 + range } + 0.5
        };
        match filter.axis {
            Axis::Vertical if filter.tap_count() == 1 && result.as_node().is_some() => Some(input),
            Axis::Horizontal if filter.period() != (2, 1) => self.fit(result, max_shift, inherited, |_| 0.5),
            _ => self.fit(result, max_shift, inherited, ulps),
        }
    }

    /// The weights of one of the graph's filters.
    pub fn taps(&self, filter: &Filter) -> Arc<Taps> {
        self.taps.iter().find(|taps| taps.filter == *filter).expect("a filter of the graph").clone()
    }

    /// The finest form that cannot overflow, if the arithmetic adds an error of that many units in the last place.
    fn fit(&self, sum: &Sum, max_shift: i32, inherited: f64, ulps: impl Fn(i32) -> f64) -> Option<Precision> {
        let (min, max) = self.graph.bounds_of(sum);
        (1..=max_shift.min(14)).rev().find_map(|shift| {
            let unit = f64::from(1 << shift);
            let error = inherited + ulps(shift) / unit;
            ((max.max(-min) + error + 0.5) * unit <= 32767.0).then_some(Precision { shift, error })
        })
    }
}

/// The least power of two by which a factor must be divided to be a weight.
fn bits_for(factor: f64) -> i32 {
    let magnitude = if factor < 0.0 { -factor * (1.0 + 1e-4) } else { factor };
    magnitude.log2().ceil().clamp(-64.0, 64.0) as i32
}

/// The vertical filter that a sum only scales and offsets. One kernel then does both.
pub fn vertical_filter<'g>(graph: &'g Graph, sum: &Sum) -> Option<(&'g Sum, &'g Filter)> {
    let [(id, _)] = sum.terms[..] else { return None };
    let Node::Filter { input, filter } = &graph[id] else { return None };
    (filter.axis == Axis::Vertical).then_some((input, filter))
}
