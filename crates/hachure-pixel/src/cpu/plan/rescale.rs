//! Recognises the words that [`Rescale`] makes: each is one field of the input, scaled and offset.

use super::precision::TOLERANCE;
use super::{Input, Planner, Recipe, Source, recipe};
use crate::cpu::kernels::BLOCK;
use crate::cpu::kernels::rescale::{Channel, Rescale};
use crate::graph::{Bit, Graph, Node, Output, Word};
use crate::op::ones;
use crate::{Size, Type};

/// A word of the output as an affine function of a field.
#[derive(Clone, Copy)]
struct Scaled {
    /// The field's plane, and the bytes from one sample to the next.
    rows: (u8, usize),
    /// Only what finds the field is filled in.
    channel: Channel,
    bits: u32,
    factor: f64,
    offset: f64,
}

impl Scaled {
    /// `word` is to be a `ty`. It must be a field, or the whole of a rounded multiple of one.
    fn new(graph: &Graph, word: &Word, ty: Type) -> Option<Scaled> {
        let id = word.first_source()?;
        let Node::Round { input, min, max } = &graph[id] else { return Scaled::of_field(graph, word) };
        let [(number, factor)] = input.terms[..] else { return None };
        let Node::Number(field) = &graph[number] else { return None };
        // Only bytes are saturated.
        let (least, greatest) = graph.bounds_of(input);
        let is_within = least > f64::from(*min) - 0.01 && greatest < f64::from(*max) + 0.01;
        let is_limited = is_within || (ty, *min, *max) == (Type::U8, 0, 255);
        (is_limited && *word == graph.word(id)).then_some(())?;
        Some(Scaled { factor, offset: input.offset, ..Scaled::of_field(graph, field)? })
    }

    /// Some bits of a load that are adjacent in two of its bytes, in either order.
    fn of_field(graph: &Graph, word: &Word) -> Option<Scaled> {
        let (Bit::Of(id, first), bits) = (word.0[0], word.width()) else { return None };
        let (Node::Load(place), Bit::Of(_, last)) = (&graph[id], word.0[bits as usize - 1]) else { return None };
        let (low, high, below) = (first / 8, last / 8, u32::from(first % 8));
        let bit = |at: u32| Bit::Of(id, 8 * if at < 8 { low } else { high } + at as u8 % 8);
        let is_field = below + bits <= 16 && (below..below + bits).map(bit).eq(word.0[..bits as usize].iter().copied());
        let [pitch, start] = [place.step, place.offset].map(|words| usize::from(words) * place.word.bytes());
        (is_field && place.word != Type::Bit).then(|| {
            let bytes = Some([low, high].map(|byte| start + usize::from(byte)));
            let (lift, mask) = (1 << (16 - below - bits), (ones(bits) << (16 - bits)) as u16);
            let channel = Channel { bytes, lift, mask, ..Channel::default() };
            Scaled { rows: (place.plane, pitch), channel, bits, factor: 1.0, offset: 0.0 }
        })
    }

    /// Whether some of every sixteen values are ties.
    fn has_ties(&self) -> bool {
        self.factor.fract() != 0.0 && (16.0 * self.factor).fract() == 0.0
    }

    /// Its channel, if that fits with that many fraction bits.
    fn channel(&self, ty: Type, shift: u32, has_ties: bool) -> Option<Channel> {
        let (unit, gain) = (f64::from(1 << shift), self.factor * 2f64.powi(self.bits as i32 - 16));
        let is_kept = ty == Type::U16 && gain >= 1.0;
        let weight = ((gain - f64::from(is_kept)) * unit * 65536.0).round();
        // Rounding this down makes the least field come out right, however near a tie it lies.
        let offset = ((self.offset + 0.5) * unit + 1e-6).floor();
        let fits = (0.0..65536.0).contains(&weight) && offset > -32768.0 && weight + offset < 32768.0;
        let is_exact = self.factor * unit == (self.factor * unit).round() && offset == (self.offset + 0.5) * unit;
        // The weight and the offset are rounded. Breaking ties takes one unit from some sums, which may be no ties.
        let is_near = is_exact && shift > 1 || (1.5 + f64::from(has_ties)) / unit < TOLERANCE;
        let kept = if is_kept { u16::MAX } else { 0 };
        (fits && is_near).then_some(Channel { weight: weight as u16, offset: offset as i16, kept, ..self.channel })
    }
}

impl Planner<'_> {
    /// Computes all words of a plane together, if some are rounded.
    pub(super) fn rescale_plane(&mut self, Output { shape, slots, .. }: &Output) -> Option<()> {
        let rounded = |word: &Word| word.first_source().filter(|&id| matches!(self.graph[id], Node::Round { .. }));
        // A word that is then shifted or swapped is made plain.
        let plain = |word: Word| rounded(&word).filter(|&id| word.runs().iter().all(|run| run.source == id));
        let words: Vec<Word> =
            slots.iter().map(|slot| plain(slot.word).map_or(slot.word, |id| self.graph.word(id))).collect();
        let is_wanted = words.iter().any(|word| rounded(word).is_some()) && slots.iter().all(|slot| slot.per_unit == 1);
        (is_wanted && words.iter().all(|word| word.width() <= shape.word.bits())).then_some(())?;
        let size = Size::new(shape.units, shape.rows);
        let recipe = self.rescale(&words, shape.word, size)?;
        self.add_interleaved(recipe, size, &words, shape.word);
        Some(())
    }

    /// Makes units of these words, each a `ty`.
    pub(super) fn rescale(&self, words: &[Word], ty: Type, size: Size) -> Option<Recipe> {
        matches!(ty, Type::U8 | Type::U16).then_some(())?;
        let scaled = |word: &Word| {
            if word.first_source().is_some() { Scaled::new(self.graph, word, ty).map(Some) } else { Some(None) }
        };
        let all: Vec<Option<Scaled>> = words.iter().map(scaled).collect::<Option<_>>()?;
        let rows @ (plane, pitch) = all.iter().flatten().next()?.rows;
        all.iter().flatten().all(|scaled| scaled.rows == rows).then_some(())?;
        let has_ties = all.iter().flatten().any(Scaled::has_ties);
        let channel = |(scaled, word): (&Option<Scaled>, &Word), shift: u32| match (scaled, ty) {
            (Some(scaled), _) => scaled.channel(ty, shift, has_ties),
            (None, Type::U8) => {
                Some(Channel { offset: ((2 * word.min() + 1) << (shift - 1)) as i16, ..Channel::default() })
            }
            (None, _) => Some(Channel { constant: word.min() as u16, ..Channel::default() }),
        };
        let kernel = (2..=6).rev().find_map(|shift| {
            let unit: Vec<Channel> = all.iter().zip(words).map(|it| channel(it, shift)).collect::<Option<_>>()?;
            Some(Rescale::new(&unit, pitch, ty.bytes(), shift, has_ties))
        })??;
        let reach = kernel.reach((size.width as usize).div_ceil(BLOCK));
        Some(recipe(kernel, [Input::reaching(Source::Plane(plane.into()), reach)]))
    }
}
