//! Recognises interleaved bytes that are all resampled alike, and so need not be taken apart.

use super::precision::TOLERANCE;
use super::{Location, Planner};
use crate::graph::{Graph, Id, Node, Sum};
use crate::{Axis, Filter, Place, Type};

/// A byte of the input, filtered and rounded.
struct Resampled<'g> {
    id: Id,
    sum: &'g Sum,
    offset: u8,
    /// The place of the first byte of its pixel, and the filters.
    kind: (Place, Vec<Filter>),
}

impl Resampled<'_> {
    fn new(graph: &Graph, id: Id) -> Option<Resampled<'_>> {
        let (sum, mut filters) = (graph.rounded_to_byte(id)?, Vec::new());
        let mut node = &graph[sum.as_node()?];
        while let Node::Filter { input, filter } = node {
            filters.push(*filter);
            node = &graph[input.as_node()?];
        }
        let Node::Number(word) = node else { return None };
        let place = graph.as_byte(word)?;
        // One load must hold two taps of four words.
        let fits = |filter: &Filter| place.step == 4 || filter.axis == Axis::Vertical || filter.scale() <= 2.0;
        let is_wanted = matches!(place.step, 2 | 4) && filters.iter().all(fits);
        is_wanted.then_some(Resampled { id, sum, offset: place.offset, kind: (Place { offset: 0, ..place }, filters) })
    }
}

impl Planner<'_> {
    /// Resamples whole pixels where most of their bytes are wanted.
    pub(super) fn resample(&mut self) {
        let graph = self.graph;
        let rounded = graph.ids().filter(|id| !self.locations.contains_key(id));
        let mut rest: Vec<_> = rounded.filter_map(|id| Resampled::new(graph, id)).collect();
        while let Some(first) = rest.pop() {
            let others: Vec<_> = rest.extract_if(.., |other| other.kind == first.kind).collect();
            let pitch = usize::from(first.kind.0.step);
            let is_near = self.precisions.of_sum(first.sum, 14).is_some_and(|precision| precision.error < TOLERANCE);
            if others.len() < pitch / 2 || !is_near || self.mean(first.id).is_some() {
                continue;
            }
            self.channels = pitch;
            let recipe = self.round(first.sum, 0, 255, Type::U8);
            self.channels = 1;
            let source = self.add_task(recipe, graph.size(first.id), 8 * pitch);
            for Resampled { id, offset, .. } in others.into_iter().chain([first]) {
                self.locations.insert(id, Location { source, pitch, offset: offset.into() });
            }
        }
    }
}
