//! Divides the output into tiles.

use super::dots;
use super::filter::MAX_SHARED_SAMPLES;
use super::memory::{Memory, Variables};
use super::shared::{self, INVOCATIONS, Panel};
use crate::filter::{MAX_PLAIN_TAPS, gcd};
use crate::graph::{Callee, Graph, Id, Node, Output};
use crate::{Axis, Filter, PlaneShape};

/// The bits of the widest plane's row that an invocation should move. Three whole words are as good as four.
const TILE_BITS: u32 = 96;

/// The texels of an image that an invocation should write.
const TILE_TEXELS: u32 = 4;

/// The most samples of an input that straight code reads for one unit. Halving RGB into nv12 takes 384.
const MAX_UNIT_SAMPLES: u64 = 400;

/// About the most instructions in the straight code of a tile, which a driver has to compile. It is what a bicubic
/// shrinking of nv12 to a third needs to store whole vectors.
const MAX_TILE_INSTRUCTIONS: u64 = 10_000;

/// About how many instructions a map takes for a channel, and a filter of unknown phase for the weight of a tap.
const MAP_INSTRUCTIONS: u64 = 20;
const WEIGHT_INSTRUCTIONS: u64 = 16;

/// The longest period that a filter with constant weights may have; and one down columns that dot products give.
const MAX_PERIOD: u32 = 8;
const MAX_PERIOD_AFTER_DOTS: u32 = 16;

/// Tiles overlap in the input, so a tall one repeats less work. For shrinking, a tile grows until it has that many
/// rows, or spans that many of the input.
const TALL_TILE_ROWS: u32 = 4;
const TALL_TILE_INPUT_ROWS: f64 = 8.0;

/// With computed weights, a tile mostly waits for its loads. A small workgroup leaves it registers to start them early.
const COMPUTED_DOT_WORKGROUP: [u32; 2] = [32, 1];

/// Workgroups have the 128 invocations that every device allows. A buffer is stored by rows, and an image by blocks.
const BUFFER_WORKGROUP: [u32; 2] = [32, 4];
const IMAGE_WORKGROUP: [u32; 2] = [16, 8];

pub struct Tiling {
    /// The units and the rows of a tile, for each output.
    pub shapes: Vec<[u32; 2]>,
    /// The tiles across and down.
    pub count: [u32; 2],
    /// Of those, the ones that get straight code.
    pub straight: [u32; 2],
    /// About how many samples a tile reads.
    pub samples: u64,
    /// The tiles of a workgroup.
    pub block: [u32; 2],
    /// What a workgroup shares. If there is any, it has [`INVOCATIONS`] however few its tiles are.
    pub panels: Vec<Panel>,
    /// Whether rows are filtered with [`dots`].
    pub has_dots: bool,
}

pub fn extent(shape: &PlaneShape) -> [u32; 2] {
    [shape.units, shape.rows]
}

/// Measures tiles in pixels, which are the units of the output's largest plane.
struct Pixels([u32; 2]);

impl Pixels {
    fn new(graph: &Graph) -> Pixels {
        Pixels([0, 1].map(|axis| graph.outputs.iter().map(|output| extent(&output.shape)[axis]).max().unwrap_or(1)))
    }

    /// The pixels for each of that many samples along an axis.
    fn per_sample(&self, axis: usize, length: u32) -> u32 {
        self.0[axis].div_ceil(length).next_power_of_two().min(4)
    }

    fn per_unit(&self, shape: &PlaneShape) -> [u32; 2] {
        [0, 1].map(|axis| self.per_sample(axis, extent(shape)[axis]))
    }

    /// The least tile that takes whole units from each plane, and from a buffer whole words.
    fn least_tile(&self, memory: &Memory) -> [u32; 2] {
        self.least_tile_of(memory.shape.planes().map(|(_, shape)| shape), memory)
    }

    /// The same for some of its planes.
    fn least_tile_of(&self, planes: impl Iterator<Item = PlaneShape>, memory: &Memory) -> [u32; 2] {
        planes.fold([1, 1], |tile, shape| {
            let units = if memory.placements.is_some() { 32 >> shape.unit_bits().trailing_zeros().min(5) } else { 1 };
            let [across, down] = self.per_unit(&shape);
            [tile[0].max(across * units), tile[1].max(down)]
        })
    }

    /// The bits of a pixel in the plane that has the most.
    fn widest_bits(&self, memory: &Memory) -> u32 {
        let bits = |(_, shape): (usize, PlaneShape)| shape.unit_bits() as u32 / self.per_unit(&shape)[0];
        memory.shape.planes().map(bits).fold(8, u32::max)
    }

    /// About how many instructions the straight code of a tile has. A sample that is used often is computed once,
    /// and those of `held` nodes are only loaded.
    fn instructions(&self, graph: &Graph, tile: [u32; 2], held: &[Id], has_dots: bool) -> u64 {
        // The columns and rows that are needed of each node.
        let mut needed = vec![[0u64; 2]; graph.ids().len()];
        let need = |needed: &mut [[u64; 2]], Id(id), extent: [u64; 2]| {
            let known = &mut needed[usize::from(id)];
            *known = [0, 1].map(|axis| known[axis].max(extent[axis]));
        };
        for Output { shape, slots, .. } in &graph.outputs {
            let [units, rows] = [0, 1].map(|axis| tile[axis] / self.per_unit(shape)[axis]);
            for (slot, run) in slots.iter().flat_map(|slot| slot.word.runs().into_iter().map(move |run| (slot, run))) {
                need(&mut needed, run.source, [units * slot.per_unit, rows].map(u64::from));
            }
        }
        let mut total = 0;
        for id in graph.ids().rev() {
            let (inputs, mut extent) = (graph.inputs(&graph[id]), needed[usize::from(id.0)]);
            let (samples, mut each) = (extent[0] * extent[1], 2 + 2 * inputs.len() as u64);
            if held.contains(&id) {
                total += samples * each;
                continue;
            }
            if let Node::Result { call, .. } = graph[id] {
                each = if let Callee::Map(_) = graph.calls[call].callee { MAP_INSTRUCTIONS } else { each };
            }
            if let Node::Filter { filter, .. } = graph[id] {
                let (taps, length) = (filter.tap_count() as u64, &mut extent[filter.axis as usize]);
                let takes_dots = has_dots && filter.axis == Axis::Horizontal;
                if samples > 0 && (!held.is_empty() || takes_dots && filter.period().0 > MAX_PERIOD.into()) {
                    total += *length * taps * WEIGHT_INSTRUCTIONS;
                }
                if takes_dots {
                    total += samples * (2 * taps + 4);
                    continue;
                }
                let passed = length.saturating_sub(1) * filter.step as u64 / filter.unit as u64;
                *length = (passed + taps * filter.pitch as u64).min(*length * taps);
                each = 2 * taps * inputs.len() as u64;
            }
            total += samples * each;
            inputs.into_iter().for_each(|input| need(&mut needed, input, extent));
        }
        total
    }

    /// The least multiple of a tile that always starts at the same phase of a filter, unless its period is too long.
    fn in_phase(&self, mut tile: [u32; 2], filter: &Filter, max_period: u32) -> Option<[u32; 2]> {
        let (axis, period) =
            (filter.axis as usize, u32::try_from(filter.period().0).ok().filter(|&it| it <= max_period)?);
        let pixels = period * self.per_sample(axis, filter.length);
        tile[axis] *= pixels / gcd(pixels.into(), tile[axis].into()) as u32;
        Some(tile)
    }

    /// The tile for straight code, unless that would be too long. `samples` are those that one unit reads.
    fn straight_tile(
        &self,
        graph: &Graph,
        Variables { input, output, .. }: &Variables,
        samples: u64,
    ) -> Option<[u32; 2]> {
        let mut tile = self.least_tile(output);
        for filter in graph.filters() {
            tile = self.in_phase(tile, filter, MAX_PERIOD)?;
        }
        let fits = |tile| self.instructions(graph, tile, &[], false) <= MAX_TILE_INSTRUCTIONS;
        if samples > MAX_UNIT_SAMPLES || !fits(tile) {
            return None;
        }
        if output.placements.is_none() {
            let taller = [tile[0], tile[1] * TILE_TEXELS.div_ceil(tile[0] * tile[1])];
            return Some(if fits(taller) { taller } else { tile });
        }
        // Whole words of the input are quicker to load, but not at the price of stores that lie apart.
        let (bits, words) = ([input, output].map(|memory| self.widest_bits(memory)), self.least_tile(input)[0]);
        let is_narrow =
            |width: u32| width * bits[0].max(bits[1]) < TILE_BITS || width < words && width * bits[1] < TILE_BITS;
        while is_narrow(tile[0]) && fits([2 * tile[0], tile[1]]) {
            tile[0] *= 2;
        }
        let shrinks = graph.filters().any(|filter| filter.axis == Axis::Vertical && shrinks_with_overlap(filter));
        while shrinks && is_low(graph, tile) && fits([tile[0], 2 * tile[1]]) {
            tile[1] *= 2;
        }
        Some(tile)
    }
}

impl Tiling {
    /// Tiles of that many pixels. They get no straight code unless `is_straight`.
    fn new(graph: &Graph, output: &Memory, tile: [u32; 2], is_straight: bool) -> Tiling {
        let (outputs, pixels) = (|| graph.outputs.iter().map(|output| output.shape), Pixels::new(graph));
        let is_aligned = graph.outputs.iter().all(|it| output.placements.is_none_or(|all| all[it.plane].is_aligned(4)));
        let shapes: Vec<_> =
            outputs().map(|shape| [0, 1].map(|axis| tile[axis] / pixels.per_unit(&shape)[axis])).collect();
        let tiles = |divide: fn(u32, u32) -> u32, axis: usize| {
            outputs().zip(&shapes).map(move |(plane, shape)| divide(extent(&plane)[axis], shape[axis]))
        };
        let count = [0, 1].map(|axis| tiles(u32::div_ceil, axis).max().unwrap_or(0));
        let whole = [0, 1].map(|axis| tiles(std::ops::Div::div, axis).min().unwrap_or(0));
        let units: u64 = shapes.iter().map(|shape| u64::from(shape[0] * shape[1])).sum();
        let reads_rows = graph.views.iter().all(|viewed| !viewed.view.turn.transposes);
        Tiling {
            shapes,
            count,
            straight: if is_straight && is_aligned && !whole.contains(&0) { whole } else { [0; 2] },
            samples: heaviest(graph).saturating_mul(units),
            block: if output.placements.is_some() && reads_rows { BUFFER_WORKGROUP } else { IMAGE_WORKGROUP },
            panels: Vec::new(),
            has_dots: false,
        }
    }

    /// Tiles whose filters all have constant weights, unless their code would be too long.
    pub fn straight(graph: &Graph, variables: &Variables) -> Option<Tiling> {
        let tile = Pixels::new(graph).straight_tile(graph, variables, heaviest(graph))?;
        Some(Tiling::new(graph, &variables.output, tile, true))
    }

    /// Tiles that filter along rows with dot products, and then down columns with constant weights.
    pub fn with_dots(graph: &Graph, Variables { input, output, .. }: &Variables, least_width: u32) -> Option<Tiling> {
        let (pixels, along) = (Pixels::new(graph), |axis| graph.filters().filter(move |filter| filter.axis == axis));
        dots::suit(graph, input).then_some(())?;
        let least = pixels.least_tile_of(graph.outputs.iter().map(|output| output.shape), output);
        let tall = along(Axis::Vertical)
            .try_fold(least, |tile, filter| pixels.in_phase(tile, filter, MAX_PERIOD_AFTER_DOTS))?;
        let wide = along(Axis::Horizontal).try_fold(tall, |tile, filter| pixels.in_phase(tile, filter, MAX_PERIOD));
        let fits = |tile| pixels.instructions(graph, tile, &[], true) <= MAX_TILE_INSTRUCTIONS;
        // Where each column has weights of its own, a wider tile shares nothing.
        let (mut tile, axes) = wide.filter(|&tile| fits(tile)).map_or((tall, 1..2), |tile| (tile, 0..2));
        let is_small = |tile: [u32; 2], axis: usize| {
            let columns = |filter: &Filter| tile[0] / pixels.per_sample(0, filter.length);
            match axis {
                0 => tile[0] < least_width || !dots::keeps_to_words(graph, input, columns),
                _ => is_low(graph, tile),
            }
        };
        for axis in axes {
            let doubled = |tile: [u32; 2]| [0, 1].map(|each| if each == axis { 2 * tile[each] } else { tile[each] });
            while is_small(tile, axis) && fits(doubled(tile)) {
                tile = doubled(tile);
            }
        }
        let is_short = along(Axis::Vertical).all(|filter| filter.tap_count() <= MAX_PLAIN_TAPS);
        let tiling = (is_short && fits(tile)).then(|| Tiling::new(graph, output, tile, true))?;
        let taps = along(Axis::Horizontal).map(|filter| filter.tap_count() as u64).min()?;
        Some(Tiling {
            has_dots: true,
            block: if wide.is_some() { BUFFER_WORKGROUP } else { COMPUTED_DOT_WORKGROUP },
            samples: tiling.samples / taps,
            ..tiling
        })
    }

    /// The least tiles, with loops for all their work.
    pub fn with_loops(graph: &Graph, output: &Memory) -> Tiling {
        Tiling::new(graph, output, Pixels::new(graph).least_tile(output), false)
    }

    /// The cheapest tiles and blocks that resize through shared memory, if any fit in it.
    pub fn with_panels(graph: &Graph, output: &Memory) -> Option<Tiling> {
        let (pixels, held) = (Pixels::new(graph), Some(shared::shared_nodes(graph)).filter(|held| !held.is_empty())?);
        let ([width, height], mut best) = (pixels.least_tile(output), None::<(f64, Tiling)>);
        let is_unrolled = graph.filters().all(|filter| filter.tap_count() as u64 <= MAX_SHARED_SAMPLES);
        for tile in [1, 2, 4, 8].map(|taller| [width, taller * height]) {
            let instructions = pixels.instructions(graph, tile, &held, false);
            let is_straight = is_unrolled && instructions <= MAX_TILE_INSTRUCTIONS;
            if tile[1] > height && !is_straight {
                break;
            }
            let sides = || (0..=INVOCATIONS.ilog2()).map(|power| 1 << power);
            let blocks = sides().flat_map(|across| sides().map(move |down| [across, down]));
            for block in blocks.filter(|[across, down]| across * down <= INVOCATIONS) {
                let tiling = Tiling { block, ..Tiling::new(graph, output, tile, is_straight) };
                let units =
                    Vec::from_iter(tiling.shapes.iter().map(|shape| [shape[0] * block[0], shape[1] * block[1]]));
                let Some(panels) = shared::panels(graph, &held, &units) else { continue };
                // Invocations run by the 32, whether or not all have a tile.
                let own = u64::from((block[0] * block[1]).max(32)) * instructions / 2;
                let cost = (own + u64::from(INVOCATIONS) * panels.iter().map(Panel::cost).sum::<u64>()) as f64
                    * tiling.groups().iter().map(|&count| f64::from(count)).product::<f64>();
                if best.as_ref().is_none_or(|best| cost < best.0) {
                    let taps = held.iter().map(|&id| graph.samples(id)).min().unwrap_or(1);
                    let samples = tiling.samples / taps + panels.iter().map(|panel| panel.samples(graph)).sum::<u64>();
                    best = Some((cost, Tiling { panels, samples, ..tiling }));
                }
            }
        }
        best.map(|(_, tiling)| tiling)
    }

    /// The workgroups across and down.
    pub fn groups(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.count[axis].div_ceil(self.block[axis]))
    }
}

/// Whether a filter shrinks, and neighbours have many of its taps in common.
pub fn shrinks_with_overlap(filter: &Filter) -> bool {
    filter.scale() > 1.0 && filter.tap_count() >= 4
}

/// Whether a tile for shrinking should be taller.
fn is_low(graph: &Graph, [_, rows]: [u32; 2]) -> bool {
    let spans_few = |filter: &Filter| f64::from(rows) * filter.scale() < TALL_TILE_INPUT_ROWS;
    rows < TALL_TILE_ROWS && graph.filters().filter(|filter| filter.axis == Axis::Vertical).all(spans_few)
}

/// The most samples that one of any node depends on.
fn heaviest(graph: &Graph) -> u64 {
    graph.ids().map(|id| graph.samples(id)).max().unwrap_or(0)
}
