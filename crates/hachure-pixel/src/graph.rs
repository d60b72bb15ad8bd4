//! A list as a graph of values, which is the form that both back ends compile.
//!
//! All that a list does to integers is to move bits, so an integer is a [`Word`] that says where each of its bits comes
//! from. Scales and matrices likewise collapse into a [`Sum`]. Only what is neither becomes a [`Node`].

use crate::facts::filtered_bounds;
use crate::op::{Arithmetic, dither_threshold, row_inputs};
use crate::{Field, Filter, List, Op, Place, PlaneShape, Size, Step, Type};
use std::ops::Index;

/// What arithmetic in single precision may be wrong by, as a share of the greatest code.
const FLOAT_ERROR: f64 = 1.0 / (1 << 20) as f64;

/// A node. Its inputs have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bit {
    Zero,
    One,
    /// That bit of an integer node.
    Of(Id, u8),
}

/// An integer, from its lowest bit up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word(pub [Bit; 32]);

/// Adjacent bits of a node that stay adjacent in a word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub source: Id,
    pub from: u32,
    pub to: u32,
    pub len: u32,
}

impl Word {
    fn from_fn(bit: impl Fn(usize) -> Option<Bit>) -> Word {
        Word(std::array::from_fn(|index| bit(index).unwrap_or(Bit::Zero)))
    }

    pub fn constant(value: u32) -> Word {
        Word::from_fn(|index| (value >> index & 1 != 0).then_some(Bit::One))
    }

    /// The low bits of a node.
    pub fn of(id: Id, bits: u32) -> Word {
        Word::from_fn(|index| (index < bits as usize).then_some(Bit::Of(id, index as u8)))
    }

    /// The `bits` bits at `from`, moved to `to`.
    pub fn moved(&self, from: u32, to: u32, bits: u32) -> Word {
        let source = |index: usize| index.checked_sub(to as usize).filter(|&index| index < bits as usize);
        Word::from_fn(|index| self.0.get(source(index)? + from as usize).copied())
    }

    /// Both words, unless they overlap.
    fn union(&self, other: &Word) -> Option<Word> {
        let is_disjoint = self.0.iter().zip(&other.0).all(|(&a, &b)| a == Bit::Zero || b == Bit::Zero);
        is_disjoint.then(|| Word::from_fn(|index| Some(if self.0[index] == Bit::Zero { other } else { self }.0[index])))
    }

    fn mask(&self, test: impl Fn(Bit) -> bool) -> u32 {
        self.0.iter().rev().fold(0, |mask, &bit| mask << 1 | u32::from(test(bit)))
    }

    /// The bits that are always set, which is its least value.
    pub fn min(&self) -> u32 {
        self.mask(|bit| bit == Bit::One)
    }

    /// The bits that can be set, which is its greatest value.
    pub fn max(&self) -> u32 {
        self.mask(|bit| bit != Bit::Zero)
    }

    /// The number of bits up to the highest that can be set.
    pub fn width(&self) -> u32 {
        32 - self.max().leading_zeros()
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (to, bit) in (0..).zip(self.0) {
            let Bit::Of(source, from) = bit else { continue };
            match runs.last_mut() {
                Some(run) if (run.source, run.from + run.len, run.to + run.len) == (source, from.into(), to) => {
                    run.len += 1;
                }
                _ => runs.push(Run { source, from: from.into(), to, len: 1 }),
            }
        }
        runs
    }

    pub fn first_source(&self) -> Option<Id> {
        self.0.iter().find_map(|bit| if let Bit::Of(id, _) = bit { Some(*id) } else { None })
    }
}

/// A real number: real nodes times factors, plus an offset.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    pub terms: Vec<(Id, f64)>,
    pub offset: f64,
}

impl Sum {
    fn constant(offset: f64) -> Sum {
        Sum { terms: Vec::new(), offset }
    }

    pub fn of(id: Id) -> Sum {
        Sum { terms: vec![(id, 1.0)], offset: 0.0 }
    }

    /// The node, if it is nothing more.
    pub fn as_node(&self) -> Option<Id> {
        if let ([(id, 1.0)], 0.0) = (&self.terms[..], self.offset) { Some(*id) } else { None }
    }

    pub fn factor_of(&self, id: Id) -> f64 {
        self.terms.iter().find(|term| term.0 == id).map_or(0.0, |term| term.1)
    }

    fn plus(mut self, other: &Sum, factor: f64) -> Sum {
        self.offset += other.offset * factor;
        for &(id, weight) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == id) {
                Some(term) => term.1 += weight * factor,
                None => self.terms.push((id, weight * factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0.0);
        self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    /// Integer: a word of the input.
    Load(Place),
    /// Integer: a real number, rounded and saturated.
    Round { input: Sum, min: u32, max: u32 },
    /// Integer: the bits of a float.
    Encode(Sum),
    /// Real: the value of an integer.
    Number(Word),
    /// Real: the float with these bits.
    Decode(Word),
    /// Real: the pattern of ordered dither.
    Threshold,
    /// Real.
    Clamp { input: Sum, min: f64, max: f64 },
    /// Real.
    Filter { input: Sum, filter: Filter },
    /// Real.
    ReplaceNan { input: Sum, number: f64 },
    /// Real: a product or a quotient. One of its operands may be constant.
    Combine(Arithmetic, [Sum; 2]),
    /// Real: that channel of the effect's result.
    Effect(u8),
}

/// What a list writes to one plane.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub plane: usize,
    pub shape: PlaneShape,
    pub slots: Vec<Slot>,
}

/// One word in each unit of an output plane. In unit `u` it is sample `u * per_unit + sample` of `word`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub word: Word,
    pub per_unit: u32,
    pub sample: u32,
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    size: Size,
    bounds: (f64, f64),
    filter_depth: u32,
    samples: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    entries: Vec<Entry>,
    pub outputs: Vec<Output>,
    /// The colour that goes into the effect, and its size.
    pub effect: Option<([Sum; 4], Size)>,
}

#[derive(Clone, Debug)]
enum Value {
    Integer(Type, Word),
    Real(Sum),
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.entries[usize::from(id.0)].node
    }
}

impl Graph {
    pub fn new(list: &List) -> Graph {
        let blank = Slot { word: Word::constant(0), per_unit: 1, sample: 0 };
        let output = |(plane, shape): (usize, PlaneShape)| Output {
            plane,
            shape,
            slots: vec![blank; shape.unit_words as usize],
        };
        let mut graph = Graph { outputs: list.output().planes().map(output).collect(), ..Graph::default() };
        let mut values = std::array::from_fn(|_| Value::Real(Sum::default()));
        let mut facts = Default::default();
        for op in list.ops() {
            facts = crate::facts::apply(op, &facts).expect("a checked list");
            if let Op::Write(component, place) = op {
                graph.write(&values[*component as usize], place);
            }
            let results = op.outputs().indices().map(|index| {
                let size = facts[index].and_then(|fact| fact.size);
                (index, graph.result(op, index, &values, size))
            });
            results.collect::<Vec<_>>().into_iter().for_each(|(index, value)| values[index] = value);
        }
        graph
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<> {
        (0..self.entries.len() as u16).map(Id)
    }

    pub fn size(&self, id: Id) -> Size {
        self.entries[usize::from(id.0)].size
    }

    /// The most filters that lie between the input and a node.
    pub fn filter_depth(&self, id: Id) -> u32 {
        self.entries[usize::from(id.0)].filter_depth
    }

    /// The most samples of any one input that a sample of a node depends on.
    pub fn samples(&self, id: Id) -> u64 {
        self.entries[usize::from(id.0)].samples
    }

    pub fn filters(&self) -> impl Iterator<Item = &Filter> {
        self.entries
            .iter()
            .filter_map(|it| if let Node::Filter { filter, .. } = &it.node { Some(filter) } else { None })
    }

    pub fn inputs(&self, node: &Node) -> Vec<Id> {
        let terms = |sums: &[Sum]| sums.iter().flat_map(|sum| &sum.terms).map(|term| term.0).collect();
        match node {
            Node::Load(_) | Node::Threshold => Vec::new(),
            Node::Number(word) | Node::Decode(word) => word.runs().iter().map(|run| run.source).collect(),
            Node::Round { input, .. }
            | Node::Encode(input)
            | Node::Clamp { input, .. }
            | Node::ReplaceNan { input, .. }
            | Node::Filter { input, .. } => terms(std::slice::from_ref(input)),
            Node::Combine(_, operands) => terms(operands),
            Node::Effect(_) => self.effect.as_ref().map_or(Vec::new(), |(sums, _)| terms(sums)),
        }
    }

    /// The place in the input, if a word is just a byte from there.
    pub fn as_byte(&self, word: &Word) -> Option<Place> {
        let id = word.first_source().filter(|&id| *word == Word::of(id, 8))?;
        if let Node::Load(place @ Place { word: Type::U8, .. }) = self[id] { Some(place) } else { None }
    }

    /// All bits of an integer node.
    pub fn word(&self, id: Id) -> Word {
        match self[id] {
            Node::Load(place) => Word::of(id, place.word.bits()),
            Node::Round { max, .. } => Word::of(id, 32 - max.leading_zeros()),
            _ => Word::of(id, 32),
        }
    }

    /// What a node rounds to a byte.
    pub fn rounded_to_byte(&self, id: Id) -> Option<&Sum> {
        if let Node::Round { input, min: 0, max: 255 } = &self[id] { Some(input) } else { None }
    }

    /// The least and the greatest value of a real node.
    pub fn bounds(&self, id: Id) -> (f64, f64) {
        self.entries[usize::from(id.0)].bounds
    }

    pub fn bounds_of(&self, sum: &Sum) -> (f64, f64) {
        sum.terms.iter().fold((sum.offset, sum.offset), |(min, max), &(id, factor)| {
            let (a, b) = (self.bounds(id).0 * factor, self.bounds(id).1 * factor);
            (min + a.min(b), max + a.max(b))
        })
    }

    /// Whether a sum can be neither infinite nor NaN.
    pub fn is_finite(&self, sum: &Sum) -> bool {
        let (min, max) = self.bounds_of(sum);
        (max - min).is_finite()
    }

    /// The value about which a term of a sum is best computed. For chroma that is neutral, so that rounding errors
    /// cannot tint grey.
    pub fn centre(&self, sum: &Sum, id: Id) -> f64 {
        let (min, max) = self.bounds(id);
        let is_mixed = sum.terms.iter().filter(|term| self[term.0] != Node::Threshold).count() > 1;
        if is_mixed && (2.0..1e6).contains(&(max - min)) { ((min + max) / 2.0 + 0.25).round() } else { 0.0 }
    }

    /// The value of a sum when each term is at its centre.
    pub fn value_at_centre(&self, sum: &Sum) -> f64 {
        sum.offset + sum.terms.iter().map(|&(id, factor)| factor * self.centre(sum, id)).sum::<f64>()
    }

    fn add(&mut self, node: Node, size: Size) -> Id {
        let known = self.entries.iter().position(|entry| entry.size == size && entry.node == node);
        Id(known.unwrap_or_else(|| {
            let bounds = match &node {
                Node::Number(word) => (word.min().into(), word.max().into()),
                Node::Threshold => (-0.5, 0.5),
                &Node::Clamp { min, max, .. } => (min, max),
                Node::Filter { input, filter } => {
                    filtered_bounds(filter, self.bounds_of(input).0, self.bounds_of(input).1)
                }
                Node::Combine(arithmetic, [value, by]) => arithmetic.bounds(self.bounds_of(value), self.bounds_of(by)),
                _ => (f64::NEG_INFINITY, f64::INFINITY),
            };
            let inputs = self.inputs(&node);
            let mut filter_depth = inputs.iter().map(|&id| self.filter_depth(id)).max().unwrap_or(0);
            let mut samples = inputs.iter().map(|&id| self.samples(id)).max().unwrap_or(1);
            if let Node::Filter { filter, .. } = node {
                (filter_depth, samples) = (filter_depth + 1, samples.saturating_mul(filter.tap_count() as u64));
            }
            self.entries.push(Entry { node, size, bounds, filter_depth, samples });
            self.entries.len() - 1
        }) as u16)
    }

    /// A node of the same size as a sum that is not constant.
    fn add_like(&mut self, sum: &Sum, node: impl FnOnce(Sum) -> Node) -> Id {
        self.add(node(sum.clone()), self.size(sum.terms[0].0))
    }

    /// The value as a real number.
    fn real(&mut self, value: &Value) -> Sum {
        match value {
            Value::Real(sum) => sum.clone(),
            Value::Integer(_, word) => match word.first_source() {
                Some(source) => Sum::of(self.add(Node::Number(*word), self.size(source))),
                None => Sum::constant(word.min().into()),
            },
        }
    }

    /// The bits of the value.
    fn bits(&mut self, value: &Value) -> Word {
        match value {
            Value::Integer(_, word) => *word,
            Value::Real(sum) if sum.terms.is_empty() => Word::constant((sum.offset as f32).to_bits()),
            Value::Real(sum) => match sum.as_node().map(|id| &self[id]) {
                Some(Node::Decode(word)) => *word,
                _ => Word::of(self.add_like(sum, Node::Encode), 32),
            },
        }
    }

    /// The value of a type that has these bits.
    fn value_of(&mut self, ty: Type, word: Word) -> Value {
        match (ty, word.first_source()) {
            (Type::F32, Some(source)) => Value::Real(Sum::of(self.add(Node::Decode(word), self.size(source)))),
            (Type::F32, None) => Value::Real(Sum::constant(f32::from_bits(word.min()).into())),
            _ => Value::Integer(ty, word),
        }
    }

    fn round(&mut self, sum: Sum, ty: Type) -> Value {
        if sum.terms.is_empty() {
            return Value::Integer(ty, Word::constant(ty.fit(sum.offset) as u32));
        }
        let (mut input, min, max) = match sum.as_node().map(|id| &self[id]) {
            Some(Node::Clamp { input, min, max }) => (input.clone(), ty.fit(*min) as u32, ty.fit(*max) as u32),
            _ => (sum, 0, ty.max() as u32),
        };
        self.weaken_dither(&mut input, max);
        let id = self.add_like(&input, |input| Node::Round { input, min, max });
        Value::Integer(ty, self.word(id))
    }

    /// Keeps the pattern so far from a half that no error of arithmetic can make it move a whole code up to `max`.
    fn weaken_dither(&self, sum: &mut Sum, max: u32) {
        let room = 0.5 - FLOAT_ERROR * self.bounds_of(sum).1.min(max.into());
        if let Some((_, factor)) = sum.terms.iter_mut().find(|term| self[term.0] == Node::Threshold && term.1 == 1.0) {
            *factor = (room / -dither_threshold(0, 0)).clamp(f64::from(f32::EPSILON), 1.0);
        }
    }

    /// The new value of one component.
    fn result(&mut self, op: &Op, index: usize, old: &[Value; 4], size: Option<Size>) -> Value {
        let type_of = |index: usize| if let Value::Integer(ty, _) = old[index] { ty } else { Type::F32 };
        match op {
            Op::Read(_, place) | Op::Write(_, place) => {
                let id = self.add(Node::Load(*place), place.size);
                self.value_of(place.word, self.word(id))
            }
            &Op::Each(_, Step::Clear(ty, constant)) => self.convert(&Value::Real(Sum::constant(constant)), ty),
            &Op::Each(_, Step::Convert(ty)) => self.convert(&old[index], ty),
            Op::Each(_, step) => match &old[index] {
                &Value::Integer(ty, word) => self.step_integer(step, ty, word),
                Value::Real(sum) => self.step_real(step, sum, size),
            },
            Op::Swizzle(sources) => old[sources[index] as usize].clone(),
            Op::Unpack(fields) => {
                let Field { shift, bits } = fields[index].expect("a field for each output");
                Value::Integer(type_of(0), self.bits(&old[0]).moved(shift.into(), 0, bits.into()))
            }
            Op::Pack(fields) => {
                let (mut ty, mut word) = (Type::U32, Word::constant(0));
                for (index, field) in fields.iter().enumerate().filter_map(|(index, field)| Some((index, (*field)?))) {
                    let part = self.bits(&old[index]).moved(0, field.shift.into(), field.bits.into());
                    (ty, word) = (type_of(index), word.union(&part).expect("checked fields"));
                }
                Value::Integer(ty, word)
            }
            Op::Matrix(rows) => {
                let add = |sum: Sum, column: usize| sum.plus(&self.real(&old[column]), rows[index][column]);
                Value::Real(row_inputs(&rows[index]).indices().fold(Sum::constant(rows[index][4]), add))
            }
            Op::Multiply(..) | Op::Divide(..) => {
                let (arithmetic, by) = op.as_arithmetic().expect("arithmetic");
                let operands = [index, by].map(|operand| self.real(&old[operand]));
                Value::Real(match size.filter(|_| operands.iter().any(|sum| !sum.terms.is_empty())) {
                    Some(size) => Sum::of(self.add(Node::Combine(arithmetic, operands), size)),
                    None => Sum::constant(arithmetic.evaluate(operands[0].offset, operands[1].offset)),
                })
            }
            Op::Effect => {
                let size = size.expect("a checked effect");
                self.effect = Some((old.each_ref().map(|value| self.real(value)), size));
                Value::Real(Sum::of(self.add(Node::Effect(index as u8), size)))
            }
        }
    }

    fn convert(&mut self, value: &Value, ty: Type) -> Value {
        match value {
            _ if ty == Type::F32 => Value::Real(self.real(value)),
            Value::Integer(_, word) if word.width() <= ty.bits() => Value::Integer(ty, *word),
            _ => {
                let sum = self.real(value);
                self.round(sum, ty)
            }
        }
    }

    fn step_integer(&mut self, step: &Step, ty: Type, word: Word) -> Value {
        let moved = match *step {
            Step::SwapBytes => {
                Word::from_fn(|index| word.0.get(ty.bytes().checked_sub(index / 8 + 1)? * 8 + index % 8).copied())
            }
            Step::ShiftLeft(bits) => word.moved(0, bits.into(), ty.bits() - u32::from(bits)),
            Step::ShiftRight(bits) => word.moved(bits.into(), 0, 32),
            Step::Mask(bits) => word.moved(0, 0, bits.into()),
            Step::Reinterpret => return self.value_of(Type::F32, word),
            Step::Scale(factor) => {
                // A factor such as 257 only repeats the bits.
                let copies = (0..32).filter(|bit| factor as u32 >> bit & 1 != 0).map(|bit| word.moved(0, bit, 32));
                let repeated = copies.into_iter().try_fold(Word::constant(0), |all, copy| all.union(&copy));
                let Some(repeated) = repeated else {
                    let product = Sum::default().plus(&self.real(&Value::Integer(ty, word)), factor);
                    return self.round(product, ty);
                };
                repeated.moved(0, 0, ty.bits())
            }
            _ => unreachable!("a step on floats"),
        };
        Value::Integer(ty, moved)
    }

    fn step_real(&mut self, step: &Step, sum: &Sum, size: Option<Size>) -> Value {
        Value::Real(match (*step, size) {
            (Step::Reinterpret, _) => return Value::Integer(Type::U32, self.bits(&Value::Real(sum.clone()))),
            (Step::Scale(factor), _) => Sum::default().plus(sum, factor),
            (Step::Dither, Some(size)) => sum.clone().plus(&Sum::of(self.add(Node::Threshold, size)), 1.0),
            _ if sum.terms.is_empty() => Sum::constant(step.evaluate(Type::F32, sum.offset)),
            (Step::Clamp(min, max), _) => Sum::of(self.add_like(sum, |input| Node::Clamp { input, min, max })),
            (Step::ReplaceNan(number), _) => Sum::of(self.add_like(sum, |input| Node::ReplaceNan { input, number })),
            (Step::Filter(filter), Some(size)) => Sum::of(self.add(Node::Filter { input: sum.clone(), filter }, size)),
            _ => unreachable!("a step on integers"),
        })
    }

    fn write(&mut self, value: &Value, place: &Place) {
        let word = self.bits(value);
        let output = self.outputs.iter_mut().find(|output| output.plane == usize::from(place.plane));
        let slots = &mut output.expect("a plane of the list").slots;
        let per_unit = slots.len() as u32 / u32::from(place.step);
        for (sample, slot) in (0..).zip(slots[place.offset.into()..].iter_mut().step_by(place.step.into())) {
            *slot = Slot { word, per_unit, sample };
        }
    }
}
