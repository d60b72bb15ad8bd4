//! A list as a graph of values, which is the form that both back ends compile.
//!
//! All that a list does to integers is to move bits, so an integer is a [`Word`] that says where each of its bits comes
//! from. Scales and matrices likewise collapse into a [`Sum`]. Only what is neither becomes a [`Node`].

mod build;
mod word;

use crate::op::Arithmetic;
use crate::{Filter, MAX_PLANES, Map, Place, PlaneShape, Rect, Size, Transfer, Type, View};
use std::ops::Index;
pub(crate) use word::{Bit, Run, Word};

/// A node. Its inputs have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub u16);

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
    /// Integer: a word of the input. The planes after the last real one are [views](Graph::viewed).
    Load(Place),
    /// Integer: a real number, rounded and saturated.
    Round { input: Sum, min: u32, max: u32 },
    /// Integer: the bits of a float.
    Encode(Sum),
    /// Integer: the bits of the nearest 16-bit float.
    EncodeHalf(Sum),
    /// Real: the 16-bit float with these bits.
    DecodeHalf(Word),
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
    /// Real: a channel of what a call gives.
    Result { call: usize, channel: usize },
}

/// What gives several channels of a pixel at once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub callee: Callee,
    /// Red, green and blue, and for an effect alpha. Some may be constant.
    pub inputs: Vec<Sum>,
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Callee {
    /// The effect with that number.
    Effect(usize),
    Map(Map),
}

/// A plane that is not in memory: the samples of one that is, with all their words, as a view shows them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewed {
    /// The first word of the samples.
    pub place: Place,
    pub view: View,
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
    pub border: Option<Border>,
}

/// The samples of a slot that its word fills, and the bits of the others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Border {
    pub rect: Rect,
    pub fill: u32,
}

impl Slot {
    /// A word that has a sample in each unit.
    pub fn plain(word: Word) -> Slot {
        Slot { word, per_unit: 1, sample: 0, border: None }
    }
}

impl Output {
    /// The units that hold some of the picture, if it is padded.
    pub fn picture(&self) -> Option<Rect> {
        let units = |slot: &Slot| {
            let Rect { x, y, size } = slot.border?.rect;
            Some(Rect { x: x / slot.per_unit, y, size: Size::new(size.width.div_ceil(slot.per_unit), size.height) })
        };
        self.slots.iter().filter_map(units).max_by_key(|rect| rect.size.width)
    }
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    size: Size,
    bounds: (f64, f64),
    filter_depth: u32,
    samples: u64,
    follows_call: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    entries: Vec<Entry>,
    pub outputs: Vec<Output>,
    pub calls: Vec<Call>,
    pub views: Vec<Viewed>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.entries[usize::from(id.0)].node
    }
}

impl Graph {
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
            Node::Number(word) | Node::Decode(word) | Node::DecodeHalf(word) => {
                word.runs().iter().map(|run| run.source).collect()
            }
            Node::Round { input, .. }
            | Node::Encode(input)
            | Node::EncodeHalf(input)
            | Node::Clamp { input, .. }
            | Node::ReplaceNan { input, .. }
            | Node::Filter { input, .. } => terms(std::slice::from_ref(input)),
            Node::Combine(_, operands) => terms(operands),
            Node::Result { call, .. } => terms(&self.calls[*call].inputs),
        }
    }

    /// What the plane of a load stands for, unless it is a real one.
    pub fn viewed(&self, plane: usize) -> Option<Viewed> {
        Some(self.views[plane.checked_sub(MAX_PLANES)?])
    }

    /// The calls of effects, each with the number of its effect.
    pub fn effects(&self) -> impl Iterator<Item = (usize, &Call)> {
        self.calls
            .iter()
            .filter_map(|call| if let Callee::Effect(number) = call.callee { Some((number, call)) } else { None })
    }

    /// The call whose first three channels these are, in order.
    pub fn call_of(&self, channels: [Id; 3]) -> Option<&Call> {
        let Node::Result { call, .. } = self[channels[0]] else { return None };
        (0..3).all(|channel| self[channels[channel]] == Node::Result { call, channel }).then(|| &self.calls[call])
    }

    /// Whether all is rounded to 8 bits or fewer, and nothing that magnifies errors lies on the way.
    pub fn is_coarse(&self) -> bool {
        let is_rough = |id: Id| match self[id] {
            Node::Round { max, .. } => max <= u8::MAX.into(),
            Node::Encode(_) | Node::EncodeHalf(_) | Node::Combine(Arithmetic::Divide, _) => false,
            _ => true,
        };
        // A pure power is infinitely steep at black, so the decoding before it must be flat there.
        let is_power = |transfer: Transfer| transfer.power().is_some_and(|power| power > 1.0);
        let is_flat = |call: &Call| matches!(call.callee, Callee::Map(Map::ToLight(it)) if it.is_hdr() || is_power(it));
        let is_tame = |call: &Call| match call.callee {
            Callee::Map(Map::ToSignal(transfer)) if is_power(transfer) => self.calls.iter().any(is_flat),
            Callee::Map(Map::ToSignal(transfer)) => !transfer.is_hdr(),
            Callee::Map(Map::Lut(_)) | Callee::Effect(_) => false,
            Callee::Map(_) => true,
        };
        self.ids().all(is_rough) && self.calls.iter().all(is_tame)
    }

    /// Whether a node depends on a call.
    pub fn follows_call(&self, id: Id) -> bool {
        self.entries[usize::from(id.0)].follows_call
    }

    /// What a sum clamps and to which limits, if that is all it does; and else the sum itself.
    pub fn unclamped<'a>(&'a self, sum: &'a Sum) -> (&'a Sum, Option<(f64, f64)>) {
        match sum.as_node().map(|id| &self[id]) {
            Some(Node::Clamp { input, min, max }) => (input, Some((*min, *max))),
            _ => (sum, None),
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
            Node::EncodeHalf(_) => Word::of(id, 16),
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

    /// The bounds that hold for each of some sums.
    pub fn bounds_of_all(&self, sums: &[Sum]) -> (f64, f64) {
        let all = sums.iter().map(|sum| self.bounds_of(sum));
        all.reduce(|(min, max), (least, greatest)| (min.min(least), max.max(greatest))).expect("a sum")
    }

    /// Whether a sum can be neither infinite nor NaN.
    pub fn is_finite(&self, sum: &Sum) -> bool {
        let (min, max) = self.bounds_of(sum);
        (max - min).is_finite()
    }

    /// The value about which a term of a sum is best computed. For chroma that is neutral, so that rounding errors
    /// cannot tint grey. Light has no centre, since it needs all its digits near black.
    pub fn centre(&self, sum: &Sum, id: Id) -> f64 {
        let (min, max) = self.bounds(id);
        let is_mixed = sum.terms.iter().filter(|term| self[term.0] != Node::Threshold).count() > 1;
        let is_code = !self.follows_call(id);
        if is_mixed && is_code && (2.0..1e6).contains(&(max - min)) { ((min + max) / 2.0 + 0.25).round() } else { 0.0 }
    }

    /// The value of a sum when each term is at its centre.
    pub fn value_at_centre(&self, sum: &Sum) -> f64 {
        sum.offset + sum.terms.iter().map(|&(id, factor)| factor * self.centre(sum, id)).sum::<f64>()
    }
}
