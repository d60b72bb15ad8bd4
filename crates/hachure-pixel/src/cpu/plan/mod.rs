//! Chooses the tasks that compute a graph.
//!
//! Shapes that one kernel computes whole are looked for first, by [`expand`], [`weigh`], [`chroma`], [`rescale`] and [`resample`].
//! What is left gets a task for each node: integers here, and real numbers in [`real`] and [`colour`].

mod chroma;
mod colour;
mod expand;
mod geometry;
mod precision;
mod real;
mod resample;
mod rescale;
mod weigh;

use super::EffectInput;
use super::kernels::bits::{GatherBits, MoveBits, Origin, SpreadBits};
use super::kernels::fixed::Mean;
use super::kernels::geometry::ReadView;
use super::kernels::half::EncodeHalf;
use super::kernels::{BLOCK, Kernel};
use crate::filter::Taps;
use crate::graph::{Bit, Graph, Id, Node, Output, Slot, Word};
use crate::{Filter, MAX_PLANES, Place, PlaneShape, Shape, Size, Type};
use precision::{Precisions, vertical_filter};
use real::Domain;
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
    /// The rows of the source, which are filled in when the task is added.
    pub height: u32,
}

impl Input {
    /// An input of which whole blocks are read, for a row of that width.
    fn new(source: Source, width: u32, sample_bytes: usize) -> Input {
        Input::reaching(source, (width as usize).next_multiple_of(BLOCK) * sample_bytes)
    }

    fn reaching(source: Source, reach: usize) -> Input {
        Input { source, vertical: None, start: 0, reach, height: 0 }
    }

    fn filtered(self, vertical: Option<Arc<Taps>>) -> Input {
        Input { vertical, ..self }
    }
}

/// A kernel with its inputs.
type Recipe = (Box<dyn Kernel>, Vec<Input>);

fn recipe(kernel: impl Kernel + 'static, inputs: impl Into<Vec<Input>>) -> Recipe {
    (Box::new(kernel), inputs.into())
}

/// A kernel with its inputs, and the ring of rows that keeps its results.
#[derive(Debug)]
pub struct Task {
    pub kernel: Box<dyn Kernel>,
    pub inputs: Vec<Input>,
    /// The inputs that are tasks, each task once and the latest first: making a row of one may displace rows of earlier
    /// tasks, but not the reverse.
    pub pulled: Vec<(usize, usize)>,
    /// The input planes that it depends on, one bit each.
    pub planes: u8,
    pub size: Size,
    pub sample_bits: usize,
    /// The rows in the ring: a power of two.
    pub slots: usize,
    /// The bytes that each has before its first sample, and from there on.
    pub room: (usize, usize),
    /// How often its first and its last sample are repeated outside the row.
    pub margins: (usize, usize),
    pub readers: usize,
    /// The rows that its kernel makes at once: a power of two.
    pub batch: usize,
    /// The effect that then replaces each row.
    pub effect: Option<usize>,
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
#[derive(Debug, Default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub roots: Vec<Root>,
    /// The bytes that are read from the start of a row of each input plane.
    pub reach: [usize; MAX_PLANES],
    /// Whether rows that follow each other without padding can be taken as one.
    pub is_flat: bool,
}

impl Plan {
    fn planes_of(&self, source: Source) -> u8 {
        match source {
            Source::Plane(plane) => 1 << plane,
            Source::Task(index) => self.tasks[index].planes,
        }
    }

    /// Whether two output planes depend on the same input plane or on an effect.
    pub fn shares_rows(&self) -> bool {
        let planes = || self.roots.iter().map(|root| self.planes_of(root.source));
        let has_effect = self.tasks.iter().any(|task| task.effect.is_some());
        has_effect || planes().map(u8::count_ones).sum::<u32>() > planes().fold(0, |a, b| a | b).count_ones()
    }
}

/// Where the samples of an integer node are: sample `x` starts at byte `x * pitch + offset`.
#[derive(Clone, Copy, Debug)]
struct Location {
    source: Source,
    pitch: usize,
    offset: usize,
}

struct Planner<'g> {
    graph: &'g Graph,
    precisions: Precisions<'g>,
    plan: Plan,
    locations: FxHashMap<Id, Location>,
    reals: FxHashMap<(Id, Domain), Source>,
    /// The bits of a sample of each source that holds integers.
    contents: Vec<(Vec<Bit>, Size, Source)>,
    /// The means of the rows of an input plane, for samples of a pitch and a size.
    means: FxHashMap<(Place, Filter), Source>,
    /// The interleaved channels that a task in fixed point treats alike, while [`Planner::resample`] is at work.
    channels: usize,
    input: &'g Shape,
    effect_inputs: &'g [EffectInput],
    /// The tasks of the graph's calls and views, by their numbers.
    calls: FxHashMap<usize, Source>,
    views: FxHashMap<usize, Source>,
}

/// There is an [`EffectInput`] for each effect.
pub fn plan(graph: &Graph, input: &Shape, effect_inputs: &[EffectInput]) -> Plan {
    let ((plan, locations, reals, contents, means, calls, views), precisions) =
        (Default::default(), Precisions::new(graph));
    let mut planner = Planner {
        graph,
        precisions,
        plan,
        locations,
        reals,
        contents,
        means,
        channels: 1,
        input,
        effect_inputs,
        calls,
        views,
    };
    for output in graph.outputs.iter().map(Output::unpadded) {
        planner.expand(&output).or_else(|| planner.rescale_plane(&output));
    }
    planner.subsample();
    planner.resample();
    for output in &graph.outputs {
        let source = planner.output(output);
        planner.plan.roots.push(Root { plane: output.plane, shape: output.shape, source });
    }
    Plan { is_flat: is_flat(graph, input), ..planner.plan }
}

/// Whether each unit of the output depends only on the same unit of the input, wherever that lies.
fn is_flat(graph: &Graph, input: &Shape) -> bool {
    let is_local = |id: Id| match graph[id] {
        Node::Load(Place { plane, word, step, size, .. }) => {
            let shape = input.plane(plane);
            word != Type::Bit && (shape.unit_words, shape.units) == (step.into(), size.width)
        }
        Node::Filter { .. } | Node::Threshold | Node::Result { .. } | Node::DecodeHalf(_) | Node::EncodeHalf(_) => {
            false
        }
        _ => true,
    };
    let is_whole = |Output { shape, slots, .. }: &Output| {
        let fills = |slot: &Slot| slot.word.first_source().is_none_or(|id| graph.size(id).width == shape.units);
        shape.word != Type::Bit && slots.iter().all(|slot| slot.per_unit == 1 && slot.border.is_none() && fills(slot))
    };
    graph.views.is_empty() && graph.ids().all(is_local) && graph.outputs.iter().all(is_whole)
}

impl Planner<'_> {
    fn add_task(&mut self, (kernel, mut inputs): Recipe, size: Size, sample_bits: usize) -> Source {
        let mut pulled = Vec::new();
        self.resolve_views(&mut inputs);
        for (number, input) in inputs.iter_mut().enumerate() {
            match input.source {
                Source::Plane(plane) => {
                    self.plan.reach[plane] = self.plan.reach[plane].max(input.reach);
                    input.height = self.input.plane(plane as u8).rows;
                }
                Source::Task(index) => {
                    let task = &mut self.plan.tasks[index];
                    task.readers += 1;
                    input.height = task.size.height;
                    // With two rows, luma and subsampled chroma can both read a task without its running twice.
                    let rows = input.vertical.as_ref().map_or(1, |taps| taps.count * taps.filter.pitch as usize);
                    let rows = rows.max(task.readers.min(2)).min(task.size.height as usize) + task.batch - 1;
                    task.slots = task.slots.max(rows.next_power_of_two());
                    let (before, end) = (input.start.min(0).unsigned_abs(), input.start.max(0) as usize + input.reach);
                    task.room = (task.room.0.max(before), task.room.1.max(end));
                    pulled.push((index, number));
                }
            }
        }
        pulled.sort_unstable_by(|a, b| b.cmp(a));
        pulled.dedup_by_key(|(index, _)| *index);
        let planes = inputs.iter().fold(0, |planes, input| planes | self.plan.planes_of(input.source));
        let (room, margins) = Default::default();
        let mut task = Task {
            kernel,
            inputs,
            pulled,
            planes,
            size,
            sample_bits,
            slots: 1,
            room,
            margins,
            readers: 0,
            batch: 1,
            effect: None,
        };
        task.room.1 = task.blocks() * task.block_bytes();
        self.plan.tasks.push(task);
        Source::Task(self.plan.tasks.len() - 1)
    }

    /// Makes a task repeat its first and its last sample at least that often.
    fn widen_margins(&mut self, source: Source, (left, right): (usize, usize)) {
        let Source::Task(index) = source else { unreachable!("only a ring has margins") };
        let task = &mut self.plan.tasks[index];
        task.margins = (task.margins.0.max(left), task.margins.1.max(right));
        task.room.1 = task.room.1.max((task.size.width as usize + right) * task.sample_bits / 8);
    }

    /// Adds a task each of whose samples holds these words, and notes where the whole nodes among them are.
    fn add_interleaved(&mut self, recipe: Recipe, size: Size, words: &[Word], ty: Type) {
        let (bytes, pitch) = (ty.bytes(), ty.bytes() * words.len());
        let source = self.add_task(recipe, size, 8 * pitch);
        self.contents.push((words.iter().flat_map(|word| &word.0[..8 * bytes]).copied().collect(), size, source));
        for (index, word) in words.iter().enumerate() {
            if let Some(id) = word.first_source().filter(|&id| *word == self.graph.word(id)) {
                self.locations.entry(id).or_insert(Location { source, pitch, offset: index * bytes });
            }
        }
    }

    fn taps(&self, filter: &Filter) -> Arc<Taps> {
        self.precisions.taps(filter)
    }

    fn output(&mut self, output @ Output { shape, slots, .. }: &Output) -> Source {
        let (size, picture) = (Size::new(shape.units, shape.rows), output.picture());
        let mut source = self.interleave(slots, shape.word.bytes(), picture.map_or(size, |rect| rect.size));
        if let Some(picture) = picture {
            source = self.pad(output, picture, source);
        }
        if shape.word != Type::Bit {
            let viewed = if let Source::Plane(plane) = source { self.graph.viewed(plane) } else { None };
            return viewed.map_or(source, |viewed| self.read_view(viewed));
        }
        self.add_task(recipe(GatherBits { width: size.width as usize }, [Input::new(source, size.width, 1)]), size, 1)
    }

    /// Rows of a word, in samples of that many bytes.
    fn word(&mut self, word: Word, bytes: usize, size: Size) -> Source {
        self.interleave(&[Slot::plain(word)], bytes, size)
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
        let input = |(index, source)| Input::reaching(source, kernel.reach(index, blocks));
        let inputs: Vec<_> = sources.into_iter().enumerate().map(input).collect();
        let source = self.add_task(recipe(kernel, inputs), size, bits.len());
        self.contents.extend(is_plain.then_some((bits, size, source)));
        source
    }

    /// Whether a source's rows can stand for rows of that many units.
    fn is_as_wide(&self, source: Source, unit: &[Origin], size: Size) -> bool {
        match source {
            Source::Plane(plane) => match self.graph.viewed(plane) {
                Some(viewed) => ReadView(viewed).sample_bits() == unit.len() && viewed.view.size().width >= size.width,
                None => 8 * self.input.plane(plane as u8).row_bytes() >= unit.len() * size.width as usize,
            },
            Source::Task(index) => self.plan.tasks[index].sample_bits == unit.len(),
        }
    }

    fn locate(&mut self, id: Id) -> Location {
        let (graph, size) = (self.graph, self.graph.size(id));
        if let Node::Load(place) = graph[id]
            && place.word != Type::Bit
        {
            let [pitch, offset] = [place.step, place.offset].map(|words| usize::from(words) * place.word.bytes());
            return Location { source: Source::Plane(place.plane.into()), pitch, offset };
        }
        if let Some(&location) = self.locations.get(&id) {
            return location;
        }
        let word = graph.word(id);
        let (recipe, ty) = match &graph[id] {
            Node::Load(place) => {
                let input = Input::new(Source::Plane(place.plane.into()), size.width, 1);
                (recipe(SpreadBits, [Input { reach: input.reach / 8, ..input }]), Type::U8)
            }
            Node::Round { input, min, max } => {
                if let Some(location) = self.mean(id) {
                    return *self.locations.entry(id).or_insert(location);
                }
                let ty = Type::for_bits(word.width());
                let fused = self.weigh(id).or_else(|| self.rescale(&[word], ty, size));
                (fused.unwrap_or_else(|| self.round(input, *min, *max, ty)), ty)
            }
            Node::Encode(sum) => {
                let source = self.dense_floats(sum);
                return *self.locations.entry(id).or_insert(Location { source, pitch: 4, offset: 0 });
            }
            Node::EncodeHalf(sum) => {
                (recipe(EncodeHalf, [Input::new(self.dense_floats(sum), size.width, 4)]), Type::U16)
            }
            _ => unreachable!("a real node"),
        };
        self.add_interleaved(recipe, size, &[word], ty);
        self.locations[&id]
    }

    /// Finds the mean of a byte in two rows among the means of all their bytes, which its neighbours then share.
    fn mean(&mut self, id: Id) -> Option<Location> {
        let sum = self.graph.rounded_to_byte(id).filter(|sum| sum.as_node().is_some())?;
        let (input, filter) = vertical_filter(self.graph, sum)?;
        let (place, taps) = (self.as_byte(input)?, self.taps(filter));
        (taps.count == 2 && taps.weights.iter().all(|&weight| weight == 0.5)).then_some(())?;
        let (key, pitch) = ((Place { offset: 0, ..place }, *filter), place.step.into());
        let source = self.means.get(&key).copied().unwrap_or_else(|| {
            let input = Input::new(Source::Plane(place.plane.into()), place.size.width, pitch).filtered(Some(taps));
            self.add_task(recipe(Mean { pitch }, [input]), self.graph.size(id), 8 * pitch)
        });
        self.means.insert(key, source);
        Some(Location { source, pitch, offset: place.offset.into() })
    }
}
