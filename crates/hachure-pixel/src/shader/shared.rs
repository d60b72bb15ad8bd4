//! Resizing through the shared memory of a workgroup.
//!
//! By an awkward ratio, each pixel has weights of its own, and shares most of its samples with its neighbours. So the
//! workgroup first filters down the columns that its *block* of tiles needs, into *panels* of shared memory. Each
//! invocation then filters along the rows of those, for a tile that is narrow and tall and so has few sets of weights.

use super::value::{Coordinate, Emitter, Position};
use crate::graph::{Graph, Id, Node, Sum};
use crate::{Axis, Filter, Size};
use hachure_ir::{Decorations, Op, Scalar, Scope, StorageClass, TypeId, Value};

/// The invocations of such a workgroup, and the floats that they share. Every device allows as many.
pub const INVOCATIONS: u32 = 128;
const MAX_SHARED_FLOATS: u32 = 4096;

/// The adjacent columns that an invocation filters at once, which are a word of bytes.
const RUN: u32 = 4;

/// SPIR-V's semantics for acquiring and releasing the memory of a workgroup.
const SHARED_SEMANTICS: u32 = 0x108;

/// The samples along one axis that block number `b` needs: from `b * pace + first` to `b * pace + last`.
#[derive(Clone, Copy, Debug)]
struct Span {
    pace: f64,
    first: f64,
    last: f64,
}

impl Span {
    fn is_whole(self) -> bool {
        self.pace.fract() == 0.0
    }

    /// What a filter needs of its input for it. A tap has weight only within the kernel's radius.
    fn before(self, filter: &Filter) -> Span {
        let place = |sample: f64| (sample * filter.step as f64 + filter.origin as f64) / filter.unit as f64;
        // The nearest sample may lie at the radius itself.
        let radius = filter.kernel.radius(filter.scale()) + if filter.tap_count() == 1 { 1e-6 } else { -1e-6 };
        let pace = self.pace * filter.step as f64 / filter.unit as f64;
        let span = Span { pace, first: place(self.first) - radius, last: place(self.last) + radius };
        if span.is_whole() { Span { pace, first: span.first.ceil(), last: span.last.floor() } } else { span }
    }

    fn union(self, other: Span) -> Option<Span> {
        let is_in_step = (self.pace - other.pace).abs() < 1e-9;
        is_in_step.then_some(Span { first: self.first.min(other.first), last: self.last.max(other.last), ..self })
    }

    /// How many samples it has at most, when it starts at a multiple of `grain`.
    fn length(self, grain: u32) -> u32 {
        let slack = match self.is_whole() {
            true if self.pace % f64::from(grain) == 0.0 => self.first.rem_euclid(grain.into()),
            true => f64::from(grain - 1),
            // The start is worked out in single precision, and rounded down.
            false => f64::from(grain) + 0.1,
        };
        ((self.last - self.first + slack) as u32 + 1).next_multiple_of(grain)
    }
}

/// The nodes of one vertical filter that a block needs alike, and so computes together.
#[derive(Clone, Debug)]
pub struct Panel {
    ids: Vec<Id>,
    filter: Filter,
    /// That of the nodes.
    size: Size,
    spans: [Span; 2],
    /// The columns and rows that it holds of each.
    extent: [u32; 2],
}

impl Panel {
    /// The floats from one row to the next. An odd number spreads a column over the banks of the memory.
    fn stride(&self) -> u32 {
        self.extent[0] + 1
    }

    fn floats(&self) -> u32 {
        self.stride().saturating_mul(self.extent[1])
    }

    /// The invocations that work on one row.
    fn lanes(&self) -> u32 {
        INVOCATIONS / self.extent[1]
    }

    /// The runs that one of them computes at most.
    fn rounds(&self) -> u32 {
        (self.extent[0] / RUN).div_ceil(self.lanes())
    }

    /// About how many samples an invocation reads for it.
    pub fn samples(&self, graph: &Graph) -> u64 {
        u64::from(self.rounds()).saturating_mul(graph.samples(self.ids[0]))
    }

    /// About how many instructions an invocation spends on it.
    pub fn cost(&self) -> u64 {
        let taps = self.filter.tap_count() as u64;
        30 + 14 * taps + u64::from(self.rounds() * RUN) * self.ids.len() as u64 * (2 + 3 * taps)
    }
}

/// A node in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    variable: Value,
    /// The first column and row that it has, and how many.
    start: [Value; 2],
    extent: [u32; 2],
    stride: u32,
}

/// The vertical filters that are worth sharing: those that feed a horizontal one, unless both only resample chroma.
pub fn shared_nodes(graph: &Graph) -> Vec<Id> {
    let is_slight = |filter: &Filter| filter.period().0 <= 4 && filter.tap_count() <= 3;
    let fed = |id: Id| {
        let Node::Filter { input, filter: across @ Filter { axis: Axis::Horizontal, .. } } = &graph[id] else {
            return None;
        };
        let Node::Filter { filter: down, .. } = &graph[input.as_node()?] else { return None };
        input.as_node().filter(|_| down.axis == Axis::Vertical && !(is_slight(across) && is_slight(down)))
    };
    if graph.filters().any(|filter| filter.pitch > 1) { Vec::new() } else { graph.ids().filter_map(fed).collect() }
}

/// The panels of some nodes, if they fit. `blocks` has the units and rows that a block writes of each output.
pub fn panels(graph: &Graph, shared: &[Id], blocks: &[[u32; 2]]) -> Option<Vec<Panel>> {
    let mut needed: Vec<Option<[Span; 2]>> = vec![None; graph.ids().len()];
    let need = |needed: &mut [Option<[Span; 2]>], Id(id), [across, down]: [Span; 2]| {
        let known = needed[usize::from(id)].unwrap_or([across, down]);
        needed[usize::from(id)] = Some([known[0].union(across)?, known[1].union(down)?]);
        Some(())
    };
    for (output, &[units, rows]) in graph.outputs.iter().zip(blocks) {
        for slot in &output.slots {
            let spans = Axis::BOTH.map(|axis| {
                let pace = f64::from([units * slot.per_unit, rows][axis as usize]);
                let first = -f64::from(slot.border.map_or(0, |border| border.rect.start(axis)));
                Span { pace, first, last: first + pace - 1.0 }
            });
            slot.word.runs().iter().try_for_each(|run| need(&mut needed, run.source, spans))?;
        }
    }
    let mut panels: Vec<Panel> = Vec::new();
    for id in graph.ids().rev() {
        let Some(mut spans) = needed[usize::from(id.0)] else { continue };
        if let Node::Filter { filter, .. } = graph[id] {
            if shared.contains(&id) {
                add_to_panel(
                    &mut panels,
                    Panel {
                        ids: vec![id],
                        filter,
                        size: graph.size(id),
                        spans,
                        extent: [spans[0].length(RUN), spans[1].length(1)],
                    },
                );
            }
            spans[filter.axis as usize] = spans[filter.axis as usize].before(&filter);
        }
        for input in graph.inputs(&graph[id]) {
            need(&mut needed, input, spans)?;
        }
    }
    let floats = panels.iter().map(|panel| u64::from(panel.floats()) * panel.ids.len() as u64).sum::<u64>();
    let is_nested = |panel: &Panel| panel.ids.iter().any(|&id| depends_on(graph, id, shared));
    let fits = floats <= MAX_SHARED_FLOATS.into()
        && panels.iter().all(|panel| panel.extent[1] <= INVOCATIONS && !is_nested(panel));
    fits.then_some(panels)
}

fn add_to_panel(panels: &mut Vec<Panel>, new: Panel) {
    let key = |panel: &Panel| (panel.filter, panel.size, panel.spans.map(|span| [span.pace, span.first, span.last]));
    match panels.iter_mut().find(|panel| key(panel) == key(&new)) {
        Some(panel) => panel.ids.extend(new.ids),
        None => panels.push(new),
    }
}

fn depends_on(graph: &Graph, id: Id, others: &[Id]) -> bool {
    let mut reached = graph.inputs(&graph[id]);
    for earlier in graph.ids().rev() {
        if reached.contains(&earlier) {
            reached.extend(graph.inputs(&graph[earlier]));
        }
    }
    others.iter().any(|other| reached.contains(other))
}

impl Emitter<'_> {
    /// Declares an array in shared memory.
    pub fn add_shared(&mut self, name: &str, element: TypeId, length: u32) -> Value {
        let (ty, name) = (self.b.module.array(element, length), self.b.module.strings.add(name));
        self.b.module.add_global(name, StorageClass::Workgroup, ty, Decorations::default()).into()
    }

    pub fn wait_for_workgroup(&mut self) {
        let (scope, semantics) = (self.b.u32(Scope::Workgroup.0), self.b.u32(SHARED_SEMANTICS));
        self.b.emit(Op::ControlBarrier, TypeId::VOID, &[scope, scope, semantics]);
    }

    /// Has the invocations fill the panels of a block together, and wait for each other.
    pub fn fill_panels(&mut self, panels: &[Panel], block: [Value; 2], invocation: Value) {
        let mut held = Vec::new();
        for panel in panels {
            let start = [(0, RUN), (1, 1)].map(|(axis, grain)| self.start_of(panel.spans[axis], block[axis], grain));
            let hold = |&id: &Id| {
                let variable = self.add_shared(&format!("filtered_{}", id.0), TypeId::F32, panel.floats());
                (id, Held { variable, start, extent: panel.extent, stride: panel.stride() })
            };
            let own = Vec::from_iter(panel.ids.iter().map(hold));
            self.region(|this| this.fill_panel(panel, &own, start, invocation));
            held.extend(own);
        }
        self.wait_for_workgroup();
        self.held = held;
    }

    /// The first sample of a block's span, rounded down to a multiple of `grain`.
    fn start_of(&mut self, span: Span, block: Value, grain: u32) -> Value {
        let first = if span.is_whole() {
            self.linear(block, span.pace as i64, span.first as i64)
        } else {
            let block = self.b.convert(block, Scalar::F32);
            let place = self.polynomial(block, &[span.pace, span.first - 0.05]);
            let floor = self.b.unary(Op::Floor, place);
            self.b.convert(floor, Scalar::I32)
        };
        if grain == 1 { first } else { self.int_op(Op::BitwiseAnd, first, -i64::from(grain)) }
    }

    /// An invocation keeps to one row, and so to one set of weights. It takes runs of columns as if they were tiles.
    fn fill_panel(&mut self, panel: &Panel, held: &[(Id, Held)], [left, top]: [Value; 2], invocation: Value) {
        let (lanes, runs) = (i64::from(panel.lanes()), panel.extent[0] / RUN);
        let (row, lane) = (self.int_op(Op::SDiv, invocation, lanes), self.int_op(Op::SRem, invocation, lanes));
        let y = self.b.binary(Op::IAdd, top, row);
        let y = Coordinate::Any(self.clamp_index(y, panel.size.height));
        let (first_run, row_start) = (
            self.int_op(Op::ShiftRightArithmetic, left, RUN.ilog2().into()),
            self.int_op(Op::IMul, row, panel.stride().into()),
        );
        self.prepare_taps(panel.ids[0], [y; 2]);
        let (outer, rounds) = ((self.tile, self.last_tile), [self.b.i32(0), self.b.i32(panel.rounds() as i32)]);
        let has_row = self.is_below(row, panel.extent[1]);
        self.repeat(rounds, &[], |this, round, _| {
            let passed = this.int_op(Op::IMul, round, lanes);
            let run = this.b.binary(Op::IAdd, passed, lane);
            let has_run = this.is_below(run, runs);
            let is_wanted = this.b.binary(Op::LogicalAnd, has_row, has_run);
            this.b.begin_if(is_wanted);
            let (own, count) = (this.b.binary(Op::IAdd, first_run, run), panel.size.width.div_ceil(RUN));
            (this.tile[0], this.last_tile[0]) = (this.clamp_index(own, count), i64::from(count) - 1);
            let positions =
                Vec::from_iter((0..RUN.into()).map(|offset| [Coordinate::InTile { step: RUN.into(), offset }, y]));
            this.filter_together(&panel.ids, &positions);
            let columns = this.int_op(Op::IMul, run, RUN.into());
            let start = this.b.binary(Op::IAdd, row_start, columns);
            for &(id, Held { variable, .. }) in held {
                for (column, &position) in (0..).zip(&positions) {
                    let index = this.int_op(Op::IAdd, start, column);
                    let pointer = this.b.access(variable, &[index]);
                    let value = this.sum(&Sum::of(id), position);
                    this.b.store(pointer, value);
                }
            }
            this.b.end();
            Vec::new()
        });
        (self.tile, self.last_tile) = outer;
    }

    pub fn held(&self, id: Id) -> Option<Held> {
        self.held.iter().find(|held| held.0 == id).map(|held| held.1)
    }

    /// A sample from a panel. The spans cover all that has weight, and any other place gets a sample from nearby.
    pub fn load_held(&mut self, Held { variable, start, extent, stride }: Held, position: Position) -> Value {
        let [column, row] = [0, 1].map(|axis| {
            let place = self.coordinate(position, axis);
            let within = self.b.binary(Op::ISub, place, start[axis]);
            if let Coordinate::Any(_) = position[axis] { self.clamp_index(within, extent[axis]) } else { within }
        });
        let passed = self.int_op(Op::IMul, row, stride.into());
        let index = self.b.binary(Op::IAdd, passed, column);
        let pointer = self.b.access(variable, &[index]);
        self.b.load(pointer)
    }
}
