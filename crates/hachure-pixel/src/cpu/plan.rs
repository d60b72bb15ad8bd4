//! Chooses the tasks that compute a graph. This part deals with integers, and [`super::real`] with real numbers.

use super::EffectInput;
use super::bits::{GatherBits, MoveBits, Origin, SpreadBits};
use super::kernel::{BLOCK, Kernel};
use super::precision::Precisions;
use super::real::Domain;
use crate::filter::Taps;
use crate::graph::{Bit, Graph, Id, Node, Output, Slot, Word};
use crate::{Filter, MAX_PLANES, PlaneShape, Shape, Size, Type};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Where rows come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Plane(usize),
    Task(usize),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    /// The filter that chooses its rows. Without one, it is the row being computed.
    pub vertical: Option<Arc<Taps>>,
    /// The byte at which a row is to start, counted from its first sample.
    pub start: isize,
    /// The bytes that are read from there.
    pub reach: usize,
}

impl Input {
    /// An input of which whole blocks are read, for a row of that width.
    pub fn new(source: Source, width: u32, sample_bytes: usize) -> Input {
        Input { source, vertical: None, start: 0, reach: (width as usize).next_multiple_of(BLOCK) * sample_bytes }
    }
}

/// A kernel with its inputs, and the ring of rows that keeps its results.
#[derive(Clone, Debug)]
pub struct Task {
    pub kernel: Kernel,
    pub inputs: Vec<Input>,
    pub size: Size,
    pub sample_bits: usize,
    /// The rows in the ring.
    pub slots: usize,
    /// The bytes that each has before its first sample, and from there on.
    pub room: (usize, usize),
    /// How often its first and its last sample are repeated outside the row.
    pub margins: (usize, usize),
    pub readers: usize,
}

impl Task {
    pub fn blocks(&self) -> usize {
        (self.size.width as usize).div_ceil(BLOCK)
    }

    pub fn block_bytes(&self) -> usize {
        BLOCK / 8 * self.sample_bits
    }
}

/// An output plane, and the source whose rows it consists of.
#[derive(Clone, Debug)]
pub struct Root {
    pub plane: usize,
    pub shape: PlaneShape,
    pub source: Source,
}

/// Each task comes after its inputs.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub roots: Vec<Root>,
    /// The bytes that are read from the start of a row of each input plane.
    pub reach: [usize; MAX_PLANES],
}

/// Where the samples of an integer node are: sample `x` starts at byte `x * pitch + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub source: Source,
    pub pitch: usize,
    pub offset: usize,
}

pub struct Planner<'g> {
    pub graph: &'g Graph,
    pub precisions: Precisions<'g>,
    pub plan: Plan,
    pub locations: FxHashMap<Id, Location>,
    pub reals: FxHashMap<(Id, Domain), Source>,
    /// The bits of a sample of each source that holds integers.
    contents: Vec<(Vec<Bit>, Size, Source)>,
    input: &'g Shape,
    pub effect_input: EffectInput,
    pub effect: Option<Source>,
}

pub fn plan(graph: &Graph, input: &Shape, effect_input: EffectInput) -> Plan {
    let (plan, locations, reals, contents) = Default::default();
    let mut planner = Planner {
        graph,
        precisions: Precisions::new(graph),
        plan,
        locations,
        reals,
        contents,
        input,
        effect_input,
        effect: None,
    };
    planner.fuse();
    for output in &graph.outputs {
        let source = planner.output(output);
        planner.plan.roots.push(Root { plane: output.plane, shape: output.shape, source });
    }
    planner.plan
}

impl Planner<'_> {
    pub fn add_task(&mut self, kernel: Kernel, inputs: Vec<Input>, size: Size, sample_bits: usize) -> Source {
        for input in &inputs {
            match input.source {
                Source::Plane(plane) => self.plan.reach[plane] = self.plan.reach[plane].max(input.reach),
                Source::Task(index) => {
                    let task = &mut self.plan.tasks[index];
                    task.readers += 1;
                    // With two rows, luma and subsampled chroma can both read a task without its running twice.
                    let rows = input.vertical.as_ref().map_or(1, |taps| taps.count * taps.filter.pitch as usize);
                    task.slots = task.slots.max(rows).max(task.readers.min(2)).min(task.size.height as usize);
                    task.room = (task.room.0.max(input.start.min(0).unsigned_abs()), task.room.1.max(input.reach));
                }
            }
        }
        let mut task = Task { kernel, inputs, size, sample_bits, slots: 1, room: (0, 0), margins: (0, 0), readers: 0 };
        task.room.1 = task.blocks() * task.block_bytes();
        self.plan.tasks.push(task);
        Source::Task(self.plan.tasks.len() - 1)
    }

    /// A task each of whose samples holds these words, of that many bits each.
    pub fn add_words(&mut self, kernel: Kernel, inputs: Vec<Input>, size: Size, words: &[Word], bits: usize) -> Source {
        let source = self.add_task(kernel, inputs, size, words.len() * bits);
        self.contents.push((words.iter().flat_map(|word| &word.0[..bits]).copied().collect(), size, source));
        source
    }

    pub fn taps(&self, filter: &Filter) -> Arc<Taps> {
        self.precisions.taps(filter)
    }

    fn output(&mut self, Output { shape, slots, .. }: &Output) -> Source {
        let size = Size::new(shape.units, shape.rows);
        let source = self.interleave(slots, shape.word.bytes(), size);
        if shape.word != Type::Bit {
            return source;
        }
        let kernel = Kernel::GatherBits(GatherBits { width: size.width as usize });
        self.add_task(kernel, vec![Input::new(source, size.width, 1)], size, 1)
    }

    /// Rows of a word, in samples of that many bytes.
    pub fn word(&mut self, word: Word, bytes: usize, size: Size) -> Source {
        self.interleave(&[Slot { word, per_unit: 1, sample: 0 }], bytes, size)
    }

    /// Rows of units, each of which has a word of that many bytes for each slot.
    fn interleave(&mut self, slots: &[Slot], bytes: usize, size: Size) -> Source {
        let (mut sources, mut origins) = (Vec::new(), Vec::with_capacity(8 * bytes * slots.len()));
        let mut latest: Option<(Id, Location)> = None;
        for slot in slots {
            for &bit in &slot.word.0[..8 * bytes] {
                let Bit::Of(id, bit) = bit else {
                    origins.push(Origin::Constant(bit == Bit::One));
                    continue;
                };
                let found = latest.filter(|latest| latest.0 == id).unwrap_or_else(|| (id, self.locate(id)));
                let (_, Location { source, pitch, offset }) = *latest.insert(found);
                let input = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
                sources.extend((input == sources.len()).then_some(source));
                let bit = 8 * (slot.sample as usize * pitch + offset) + usize::from(bit);
                origins.push(Origin::Input { input, advance: slot.per_unit as usize * pitch, bit });
            }
        }
        let same = |bit| Origin::Input { input: 0, advance: origins.len() / 8, bit };
        if (0..origins.len()).map(same).eq(origins.iter().copied()) && self.is_as_wide(sources[0], &origins, size) {
            return sources[0];
        }
        let bits: Vec<Bit> = slots.iter().flat_map(|slot| &slot.word.0[..8 * bytes]).copied().collect();
        let is_plain = slots.iter().all(|slot| slot.per_unit == 1);
        if let Some(&(.., source)) = self.contents.iter().find(|known| is_plain && known.0 == bits && known.1 == size) {
            return source;
        }
        let (kernel, blocks) = (MoveBits::new(&origins), (size.width as usize).div_ceil(BLOCK));
        let input = |(index, source)| Input { source, vertical: None, start: 0, reach: kernel.reach(index, blocks) };
        let inputs = sources.into_iter().enumerate().map(input).collect();
        let source = self.add_task(Kernel::MoveBits(kernel), inputs, size, bits.len());
        self.contents.extend(is_plain.then_some((bits, size, source)));
        source
    }

    /// Whether a source's rows can stand for rows of that many units.
    fn is_as_wide(&self, source: Source, unit: &[Origin], size: Size) -> bool {
        match source {
            Source::Plane(plane) => 8 * self.input.plane(plane as u8).row_bytes() >= unit.len() * size.width as usize,
            Source::Task(index) => self.plan.tasks[index].sample_bits == unit.len(),
        }
    }

    fn locate(&mut self, id: Id) -> Location {
        if let Some(&location) = self.locations.get(&id) {
            return location;
        }
        let (graph, size) = (self.graph, self.graph.size(id));
        let dense = |source, pitch| Location { source, pitch, offset: 0 };
        let location = match &graph[id] {
            Node::Load(place) if place.word == Type::Bit => {
                let mut input = Input::new(Source::Plane(place.plane.into()), size.width, 1);
                input.reach /= 8;
                dense(self.add_words(Kernel::SpreadBits(SpreadBits), vec![input], size, &[Word::of(id, 1)], 8), 1)
            }
            Node::Load(place) => {
                let [pitch, offset] = [place.step, place.offset].map(|words| usize::from(words) * place.word.bytes());
                Location { source: Source::Plane(place.plane.into()), pitch, offset }
            }
            Node::Round { input, min, max } => {
                let word = Word::of(id, 32 - max.leading_zeros());
                let ty = Type::for_bits(word.width());
                let (kernel, inputs) = self.weigh(id).unwrap_or_else(|| self.round(input, *min, *max, ty));
                dense(self.add_words(kernel, inputs, size, &[word], 8 * ty.bytes()), ty.bytes())
            }
            Node::Encode(sum) => dense(self.dense_floats(sum), 4),
            _ => unreachable!("a real node"),
        };
        self.locations.insert(id, location);
        location
    }
}
