//! Recognises subsampled chroma, both of whose channels one kernel can make.

use super::precision::vertical_filter;
use super::{Input, Planner, Recipe, recipe};
use crate::cpu::kernels::chroma::Chroma;
use crate::cpu::kernels::colour::Row;
use crate::graph::{Id, Node, Sum};
use crate::{Axis, Filter, Type};

/// How one sample is kept for each two of a row, and perhaps for each two rows.
#[derive(Clone, Copy, PartialEq)]
pub struct Halving {
    pub is_cosited: bool,
    pub vertical: Option<Filter>,
}

impl<'g> Planner<'g> {
    /// Computes the subsampled nodes that are written two at a time.
    pub(super) fn subsample(&mut self) {
        let graph = self.graph;
        let is_halved = |&id: &Id| match &graph[id] {
            Node::Round { input, .. } => input.terms.iter().all(|&(term, _)| self.as_halved(term).is_some()),
            _ => false,
        };
        // In the order of the output, the pair may well be a whole plane.
        let slots = graph.outputs.iter().flat_map(|output| &output.slots);
        let halved = Vec::from_iter(slots.filter_map(|slot| slot.word.first_source()).filter(is_halved));
        for &pair in halved.as_chunks::<2>().0 {
            let words = pair.map(|id| graph.word(id));
            let code = Type::for_bits(words[0].width().max(words[1].width()));
            if let Some(recipe) = self.chroma_from_bytes(pair).or_else(|| self.chroma_from_floats(pair, code)) {
                self.add_interleaved(recipe, graph.size(pair[0]), &words, code);
            }
        }
    }

    /// How a node halves a sum, if it does.
    pub(super) fn as_halved(&self, id: Id) -> Option<(Halving, &'g Sum)> {
        let graph = self.graph;
        let Node::Filter { input, filter } = &graph[id] else { return None };
        (filter.axis == Axis::Horizontal && filter.period() == (1, 2)).then_some(())?;
        (filter.length <= graph.size(input.terms[0].0).width.div_ceil(2)).then_some(())?;
        let taps = self.taps(filter);
        let is_cosited = match (taps.firsts[0], &taps.weights[..]) {
            (-1, [0.25, 0.5, 0.25]) => true,
            (0, [0.5, 0.5]) => false,
            _ => return None,
        };
        let (sum, vertical) = match vertical_filter(graph, input).filter(|_| input.as_node().is_some()) {
            Some((sum, filter)) => (self.taps(filter).weights == [0.5, 0.5]).then_some((sum, Some(*filter)))?,
            None => (input, None),
        };
        Some((Halving { is_cosited, vertical }, sum))
    }

    /// The kernel for two nodes of chroma, if they are mixed from the channels that a call gives.
    fn chroma_from_floats(&mut self, pair: [Id; 2], code: Type) -> Option<Recipe> {
        let (graph, length) = (self.graph, self.graph.size(pair[0]).width);
        let [Node::Round { input: first, .. }, Node::Round { input: second, .. }] = pair.map(|id| &graph[id]) else {
            return None;
        };
        let terms = <[(Id, f64); 3]>::try_from(&first.terms[..]).ok()?.map(|(id, _)| id);
        (code != Type::U32 && second.terms.iter().all(|(id, _)| terms.contains(id))).then_some(())?;
        let kind = |id: Id| {
            let (halving, channel) = self.as_halved(id)?;
            let (result, limits) = graph.unclamped(channel);
            // The last pixel of an odd width would have to be repeated.
            let is_even = graph.size(channel.terms[0].0).width == 2 * length;
            (is_even && self.is_result(result) && graph.is_finite(channel)).then_some((halving, limits))
        };
        let (Halving { is_cosited, vertical }, limits) = kind(terms[0])?;
        terms.iter().all(|&id| kind(id) == kind(terms[0])).then_some(())?;
        let inputs = terms.map(|id| {
            let (rows, _) = self.float_rows(self.as_halved(id).expect("a halved channel").1);
            Input { reach: Chroma::reach(length), ..rows.filtered(vertical.map(|filter| self.taps(&filter))) }
        });
        let rows = pair.map(|id| {
            let Node::Round { input, min, max } = &graph[id] else { unreachable!("a rounded node") };
            Row { limits: Some((*min as f32, *max as f32)), ..self.row(input, &terms, [0.0; 3]) }
        });
        let limits = limits.map(|(min, max)| (min as f32, max as f32));
        Some(recipe(Chroma { limits, is_cosited, rows, code }, inputs))
    }
}
