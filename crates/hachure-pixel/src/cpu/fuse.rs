//! Recognises the shapes of graph that the kernels of [`super::fused`] compute.

use super::fixed::{self, Sample};
use super::fused::{DOT_SHIFT, Dot, EXPAND_SHIFT, Expand, OVERRUN, SUBSAMPLE_SHIFT, Subsample, Weigh};
use super::kernel::Kernel;
use super::plan::{Input, Location, Planner, Source};
use super::precision::{TOLERANCE, vertical_filter};
use super::real::Recipe;
use crate::graph::{Graph, Id, Node, Output, Sum, Word};
use crate::{Axis, Filter, Place, Type};

/// What a node rounds to a byte.
fn rounded_to_byte(graph: &Graph, id: Id) -> Option<&Sum> {
    if let Node::Round { input, min: 0, max: 255 } = &graph[id] { Some(input) } else { None }
}

/// A sum of the bytes of one interleaved pixel, with the place of one of them. The bytes are scaled by `2^extra`.
fn as_dot(graph: &Graph, sum: &Sum, extra: u32) -> Option<(Dot, Place)> {
    let (mut weights, mut pixel, mut error) = ([0; 4], None, 0.0);
    let unit = f64::from(1 << DOT_SHIFT);
    for &(id, factor) in &sum.terms {
        let Node::Number(word) = &graph[id] else { return None };
        let place = graph.as_byte(word).filter(|place| place.step >= 3 && factor.abs() < 0.999)?;
        let first = Place { offset: 0, ..place };
        (*pixel.get_or_insert(first) == first).then_some(())?;
        // Carrying the error on keeps the sum of the weights, and so grey, exact.
        let weight = (factor * unit + error).round();
        error += factor * unit - weight;
        weights[usize::from(place.offset)] = weight as i16;
    }
    let offset = ((sum.offset + 0.5) * unit * f64::from(1 << extra)).round() as i32;
    (sum.offset.abs() < 1024.0).then_some((Dot { weights, offset }, pixel?))
}

/// A [`Dot`] of which one sample is kept for each two.
#[derive(Clone, Copy)]
struct Halved {
    id: Id,
    dot: Dot,
    pixels: Place,
    is_cosited: bool,
    vertical: Option<Filter>,
}

impl Planner<'_> {
    /// Gives locations to the nodes that are computed together with others.
    pub fn fuse(&mut self) {
        let graph = self.graph;
        graph.outputs.iter().for_each(|output| _ = self.expand(output));
        // In the order of the output, the pair may well be a whole plane.
        let written = graph.outputs.iter().flat_map(|output| &output.slots).filter_map(|slot| slot.word.first_source());
        let halved: Vec<Halved> = written.filter_map(|id| self.as_halved(id)).collect();
        for &[first, second] in halved.as_chunks().0 {
            if (first.pixels, first.is_cosited, first.vertical) == (second.pixels, second.is_cosited, second.vertical) {
                self.subsample(first, second);
            }
        }
    }

    /// Adds a task that interleaves bytes, and notes where the nodes among them are.
    fn add_interleaved(&mut self, (kernel, inputs): Recipe, like: Id, bytes: &[Word]) {
        let source = self.add_words(kernel, inputs, self.graph.size(like), bytes, 8);
        for (offset, id) in bytes.iter().enumerate().filter_map(|(offset, word)| Some((offset, word.first_source()?))) {
            self.locations.insert(id, Location { source, pitch: bytes.len(), offset });
        }
    }

    /// Rounds a node straight from interleaved pixels.
    pub fn weigh(&mut self, id: Id) -> Option<Recipe> {
        let sum = rounded_to_byte(self.graph, id)?;
        let (dot, pixels) = as_dot(self.graph, sum, 0)?;
        Some((Kernel::Weigh(Weigh { step: pixels.step.into(), dot }), vec![pixel_rows(&pixels)]))
    }

    fn as_halved(&mut self, id: Id) -> Option<Halved> {
        let graph = self.graph;
        let Node::Filter { input, filter } = &graph[rounded_to_byte(graph, id)?.as_node()?] else { return None };
        (filter.axis == Axis::Horizontal && filter.period() == (1, 2)).then_some(())?;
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
        let (dot, pixels) = as_dot(graph, sum, SUBSAMPLE_SHIFT)?;
        (filter.length <= pixels.size.width.div_ceil(2)).then_some(Halved { id, dot, pixels, is_cosited, vertical })
    }

    fn subsample(&mut self, first: Halved, second: Halved) {
        let Halved { pixels, is_cosited, vertical, .. } = first;
        let (step, width) = (pixels.step.into(), pixels.size.width as usize);
        let kernel = Kernel::Subsample(Subsample { step, width, is_cosited, dots: [first.dot, second.dot] });
        let input = Input { vertical: vertical.map(|filter| self.taps(&filter)), ..pixel_rows(&pixels) };
        self.add_interleaved((kernel, vec![input]), first.id, &[Word::of(first.id, 8), Word::of(second.id, 8)]);
    }

    /// Computes three adjacent bytes of a plane together.
    fn expand(&mut self, Output { shape, slots, .. }: &Output) -> Option<()> {
        let graph = self.graph;
        (shape.word == Type::U8 && slots.iter().all(|slot| slot.per_unit == 1)).then_some(())?;
        let channel = |index: usize| {
            let word = slots.get(index)?.word;
            let id = word.first_source().filter(|&id| word == Word::of(id, 8))?;
            Some((id, rounded_to_byte(graph, id).filter(|sum| sum.terms.len() > 1)?))
        };
        let start = usize::from(channel(0).is_none());
        let channels = [channel(start)?, channel(start + 1)?, channel(start + 2)?];
        let sums = channels.map(|(_, sum)| sum);
        for sum in sums {
            self.precisions.of_sum(sum, EXPAND_SHIFT).filter(|it| it.shift == EXPAND_SHIFT && it.error < TOLERANCE)?;
        }
        let mut terms: Vec<Id> = sums.iter().flat_map(|sum| &sum.terms).map(|term| term.0).collect();
        terms.sort_unstable();
        terms.dedup();
        let weights = |id: Id| sums.map(|sum| self.fixed_weight(sum, id, EXPAND_SHIFT));
        let shared = terms.iter().position(|&id| weights(id) == [weights(id)[0]; 3])?;
        let shared = terms.remove(shared);
        let mut others: [Id; 2] = terms.try_into().ok()?;
        others.sort_by_key(|&id| weights(id)[0] == 0);
        let ([a, b, 0], [0, c, d]) = (weights(others[0]), weights(others[1])) else { return None };
        let weights = [weights(shared)[0], a, b, c, d];
        let offsets = sums.map(|sum| self.fixed_offset(sum, EXPAND_SHIFT).wrapping_add(1 << (EXPAND_SHIFT - 1)));

        let (first_input, first) = self.plain_fixed_rows(&Sum::of(shared));
        let (other_inputs, others, blends) = self.expand_inputs(others, first_input.source);
        let (mut bytes, spare) = (channels.map(|(id, _)| Word::of(id, 8)).to_vec(), 3 * (1 - start));
        let constant = slots.get(spare).map(|slot| (slot.word.min() as u8, spare == 0));
        bytes.splice(spare..spare, constant.map(|(byte, _)| Word::constant(byte.into())));
        let kernel = Kernel::Expand(Expand { first, others, blends, weights, offsets, constant });
        self.add_interleaved((kernel, [first_input].into_iter().chain(other_inputs).collect()), channels[0].0, &bytes);
        Some(())
    }

    /// The rows of the two terms of [`Expand`] that differ between channels, with its blends.
    fn expand_inputs(&mut self, ids: [Id; 2], first: Source) -> (Vec<Input>, Sample, Vec<i16>) {
        let (graph, width) = (self.graph, self.graph.size(ids[0]).width);
        let sums = ids.map(Sum::of);
        let shift = |sum: &Sum| self.precisions.of_operand(sum).map(|precision| precision.shift);
        // The kernel blends by a difference, which must not overflow, and keeps the fraction bits.
        let blendable = |sum: &Sum| {
            vertical_filter(graph, sum).filter(|(input, filter)| {
                filter.tap_count() <= 2 && graph.bounds_of(input).0 >= 0.0 && shift(input) == shift(sum)
            })
        };
        if let [Some((a, filter)), Some((b, other))] = sums.each_ref().map(blendable)
            && filter == other
        {
            let (taps, sources) = (self.taps(filter), [a, b].map(|sum| self.dense_fixed(sum)));
            // One ring cannot serve two different choices of rows at once.
            if !sources.contains(&first) {
                let blends =
                    taps.weights.chunks(taps.count).filter_map(|phase| phase.get(1).copied().map(fixed::weight));
                let input = |source| Input { vertical: Some(taps.clone()), ..Input::new(source, width, 2) };
                return (sources.map(input).into(), Sample::Word, blends.collect());
            }
        }
        let (inputs, sample) = self.alike_fixed_rows(&ids);
        (inputs, sample, Vec::new())
    }
}

fn pixel_rows(pixels: &Place) -> Input {
    let input = Input::new(Source::Plane(pixels.plane.into()), pixels.size.width, pixels.step.into());
    Input { reach: input.reach + OVERRUN, ..input }
}
