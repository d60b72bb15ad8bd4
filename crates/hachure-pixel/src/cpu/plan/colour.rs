//! Chooses the tasks for maps and effects. Maps that follow each other, with the matrices between them, are one task.

use super::precision::vertical_filter;
use super::{Input, Planner, Source, recipe};
use crate::colour::MAX_LIGHT;
use crate::colour::tone::ToneCurve;
use crate::colour::transfer::{Gain, srgb};
use crate::cpu::EffectInput;
use crate::cpu::kernels::colour::{Colour, Fill, Row, Stage};
use crate::cpu::kernels::float::Sample;
use crate::cpu::kernels::lookup::Curve;
use crate::cpu::kernels::quick::Root;
use crate::graph::{Call, Callee, Graph, Id, Node, Sum};
use crate::{Map, Transfer, Type};
use std::sync::Arc;

/// The powers of two below which a signal and a light count as zero. What that loses is under a millionth of a signal.
const LEAST_SIGNAL: i32 = -26;
const LEAST_LIGHT: i32 = -56;

/// A kernel so far, with its inputs.
#[derive(Default)]
struct Chain {
    inputs: Vec<Input>,
    fills: Vec<Fill>,
    stages: Vec<Stage>,
}

/// The stage that clamps each channel.
fn clamping((min, max): (f64, f64)) -> Stage {
    Stage::Clamp(min as f32, max as f32)
}

/// Whether rough formulas will do: the output has 8 bits, and none of its codes is simply one of the input's.
fn is_rough(graph: &Graph) -> bool {
    let reads_hdr = |call: &Call| matches!(call.callee, Callee::Map(Map::ToLight(transfer)) if transfer.is_hdr());
    graph.is_coarse() && graph.calls.iter().any(reads_hdr)
}

/// The stages of a map whose inputs lie within bounds.
fn stages_of(map: &Map, (min, max): (f64, f64), is_rough: bool) -> Vec<Stage> {
    let (domain, weights) = (map.domain(), Gain::weights().map(|weight| weight as f32));
    let guard = (min < domain.0 || max > domain.1).then(|| clamping(domain));
    // A table need only reach as far as its arguments, with some room for their rounding errors.
    let reach = |bound: f64, limit: f64| (1.01 * bound.max(1.0)).min(limit);
    let curve = |least, max, function: &dyn Fn(f64) -> f64| Arc::new(Curve::new(least, max, function));
    let gain =
        |gain: Gain, max| Stage::Gain(weights, curve(LEAST_LIGHT, reach(max, MAX_LIGHT), &|light| gain.at(light)));
    match *map {
        Map::ToLight(Transfer::Linear) | Map::ToSignal(Transfer::Linear) => Vec::from_iter(guard),
        Map::ToLight(Transfer::Pq) if is_rough => guard.into_iter().chain([Stage::QuickPq]).collect(),
        Map::ToSignal(Transfer::Srgb) if is_rough => {
            guard.into_iter().chain([Stage::Srgb(Root::new(1.0 / srgb::POWER))]).collect()
        }
        Map::ToSignal(transfer) if is_rough && let Some(power) = transfer.power() => {
            vec![Stage::Root(Root::new(1.0 / power))]
        }
        Map::ToLight(transfer) => {
            let top = reach(max, domain.1);
            let decoding = Stage::Curve(curve(LEAST_SIGNAL, top, &|signal| transfer.decode(signal)));
            let shown = (transfer == Transfer::Hlg).then(|| gain(Gain::to_display(), transfer.decode(top)));
            [decoding].into_iter().chain(shown).collect()
        }
        Map::ToSignal(transfer @ Transfer::Hlg) => {
            let encoding =
                Stage::Curve(curve(LEAST_LIGHT, reach(2.0 * max, MAX_LIGHT), &|light| transfer.encode(light)));
            vec![clamping(domain), gain(Gain::to_scene(), max), encoding]
        }
        Map::ToSignal(transfer) => {
            vec![Stage::Curve(curve(LEAST_LIGHT, reach(max, MAX_LIGHT), &|light| transfer.encode(light)))]
        }
        Map::Tone(method, peak) => {
            let tones = ToneCurve::new(method, peak);
            // The table starts at the knee, so that no piece bends abruptly, however near the peak is.
            let knee = tones.knee().unwrap_or(0.0);
            let rise = |beyond: f64| if beyond > 0.0 { tones.at(knee + beyond) - knee } else { 0.0 };
            let rises = curve(LEAST_LIGHT, tones.peak - knee, &rise);
            guard.into_iter().chain([Stage::Tone { knee: knee as f32, rises }]).collect()
        }
        Map::Lut(ref lut) => vec![Stage::Lut(lut.clone())],
    }
}

impl Planner<'_> {
    /// The task whose rows hold the channels of a call's result, one after another.
    pub(super) fn call(&mut self, number: usize) -> Source {
        if let Some(&source) = self.calls.get(&number) {
            return source;
        }
        let call @ Call { callee, inputs, size } = &self.graph.calls[number];
        let effect = if let Callee::Effect(effect) = *callee { Some(effect) } else { None };
        let is_fed = effect.is_none_or(|effect| self.effect_inputs[effect] == EffectInput::Pixel);
        let Chain { inputs: rows, fills, stages } = if is_fed { self.chain(call) } else { Chain::default() };
        let source =
            self.add_task(recipe(Colour { fills, stages, channels: inputs.len() }, rows), *size, 32 * inputs.len());
        self.plan.tasks.last_mut().expect("the task that was just added").effect = effect;
        *self.calls.entry(number).or_insert(source)
    }

    /// What makes the result of a map, or the input of an effect.
    fn chain(&mut self, Call { callee, inputs, .. }: &Call) -> Chain {
        let (graph, (colour, alpha)) = (self.graph, inputs.split_first_chunk().expect("red, green and blue"));
        let mut chain = self.continued(colour).or_else(|| self.mixed(colour)).unwrap_or_default();
        let apart = if chain.fills.is_empty() { &inputs[..] } else { alpha };
        apart.iter().for_each(|sum| self.fill_apart(sum, &mut chain));
        if let Callee::Map(map) = callee {
            chain.stages.extend(stages_of(map, graph.bounds_of_all(colour), is_rough(graph)));
        }
        chain
    }

    /// A sum of at most three terms, each of which is first taken about a centre.
    pub(super) fn row(&self, sum: &Sum, terms: &[Id], centres: [f64; 3]) -> Row {
        let (sum, limits) = self.graph.unclamped(sum);
        let factors: [f64; 3] = std::array::from_fn(|at| terms.get(at).map_or(0.0, |&id| sum.factor_of(id)));
        let offset = sum.offset + factors.iter().zip(centres).map(|(factor, centre)| factor * centre).sum::<f64>();
        let limits = limits.map(|(min, max)| (min as f32, max as f32));
        Row { factors: factors.map(|factor| factor as f32), offset: offset as f32, limits }
    }

    /// The terms of three sums, each once.
    fn terms_of(&self, colour: &[Sum; 3]) -> Vec<Id> {
        let mut ids =
            Vec::from_iter(colour.iter().flat_map(|sum| &self.graph.unclamped(sum).0.terms).map(|term| term.0));
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Goes on from a map, if a colour depends on nothing else.
    fn continued(&mut self, colour: &[Sum; 3]) -> Option<Chain> {
        let (graph, terms) = (self.graph, self.terms_of(colour));
        let Node::Result { call, channel } = graph[*terms.first()?] else { return None };
        let channels = [0, 1, 2].map(|at| Id(terms[0].0 - channel as u16 + at));
        let is_map = matches!(graph.calls[call].callee, Callee::Map(_));
        (is_map && terms.iter().all(|id| channels.contains(id))).then_some(())?;
        let mut chain = self.chain(&graph.calls[call]);
        if *colour != channels.map(Sum::of) {
            chain.stages.push(Stage::Matrix(colour.each_ref().map(|sum| self.row(sum, &channels, [0.0; 3]))));
        }
        Some(chain)
    }

    /// Applies a matrix while loading, if a colour is mixed from three terms.
    fn mixed(&mut self, colour: &[Sum; 3]) -> Option<Chain> {
        let (graph, terms) = (self.graph, <[Id; 3]>::try_from(self.terms_of(colour)).ok()?);
        let widest = colour.iter().map(|sum| graph.unclamped(sum).0).max_by_key(|sum| sum.terms.len())?;
        // Zero times an infinite term would be NaN.
        (widest.terms.len() > 1 && terms.iter().all(|&id| graph.is_finite(&Sum::of(id)))).then_some(())?;
        let (centres, mut inputs) = (terms.map(|id| graph.centre(widest, id)), Vec::new());
        let sums = terms.map(Sum::of);
        let blend = match [&sums[1], &sums[2]].map(|sum| vertical_filter(graph, sum)) {
            [Some((second, filter)), Some((third, same))]
                if filter == same && vertical_filter(graph, &sums[0]).is_none() =>
            {
                Some(([second, third], self.taps(filter))).filter(|(_, taps)| taps.count == 2)
            }
            _ => None,
        };
        let samples = std::array::from_fn(|at| {
            let (input, sample) = match &blend {
                Some((unblended, taps)) if at > 0 => {
                    let rows = Input::new(self.dense_floats(unblended[at - 1]), graph.size(terms[at]).width, 4);
                    (rows.filtered(Some(taps.clone())), Sample::whole(Type::F32))
                }
                _ => self.float_rows(&sums[at]),
            };
            inputs.push(input);
            Sample { centre: centres[at] as f32, ..sample }
        });
        let rows = colour.each_ref().map(|sum| self.row(sum, &terms, centres));
        let fill = match blend {
            Some((_, taps)) => {
                let weights = taps.weights.as_chunks().0.iter().map(|pair| pair.map(|weight| weight as f32));
                Fill::Blended(samples, weights.collect(), rows)
            }
            None => Fill::Mixed(samples, rows),
        };
        Some(Chain { inputs, fills: vec![fill], stages: Vec::new() })
    }

    fn fill_apart(&mut self, sum: &Sum, chain: &mut Chain) {
        let (rows, row) = match self.graph.unclamped(sum).0.terms[..] {
            [] => return chain.fills.push(Fill::Constant(sum.offset as f32)),
            [(id, _)] => (self.float_rows(&Sum::of(id)), self.row(sum, &[id], [0.0; 3])),
            _ => (self.float_rows(sum), Row { factors: [1.0, 0.0, 0.0], offset: 0.0, limits: None }),
        };
        chain.inputs.push(rows.0);
        chain.fills.push(Fill::Apart(rows.1, row));
    }
}
