//! A checked list of operations.

use crate::error::{Error, Result, ensure};
use crate::facts::{self, Facts};
use crate::opaque::Opaque;
use crate::{Component, Components, Lut, Map, Op, Place, Shape, Step, Type, optimize};
use std::fmt;

/// The longest list. It bounds how deep the back ends recurse.
const MAX_OPS: usize = 128;

/// The most effects in a list.
const MAX_EFFECTS: usize = 8;

/// A conversion, as a checked list of primitive operations.
#[derive(Clone, Debug, PartialEq)]
pub struct List {
    ops: Vec<Op>,
    input: Shape,
    output: Shape,
    opaque: Option<Box<Opaque>>,
}

impl List {
    /// Checks the operations: their types, their sizes, and that no word is written twice.
    pub fn new(ops: Vec<Op>) -> Result<List> {
        ensure!(ops.len() <= MAX_OPS, "a list holds at most {MAX_OPS} operations, not {}", ops.len());
        ops.iter().enumerate().try_fold(Facts::default(), |before, (index, op)| {
            facts::apply(op, &before).map_err(|cause| {
                let text = op.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
                Error::new(format_args!("operation {index} ({text}): {cause}"))
            })
        })?;
        List::check_effects(ops.iter().filter(|op| **op == Op::Effect).count())?;
        let luts = ops.iter().filter(|op| matches!(op, Op::Map(Map::Lut(_))));
        ensure!(luts.count() <= 1, "a list holds at most one lookup table");
        let (reads, writes) = (ops.iter().filter_map(Op::source), ops.iter().filter_map(|op| Some(op.as_write()?.1)));
        let (input, output) = (Shape::of(reads)?, Shape::of(writes.clone())?);
        ensure!(output.frame_bytes() > 0, "the list writes nothing");
        check_writes(writes, &output)?;
        check_padding(&ops, &output)?;
        Ok(List { ops, input, output, opaque: None })
    }

    pub(crate) fn check_effects(count: usize) -> Result<()> {
        ensure!(count <= MAX_EFFECTS, "a conversion has at most {MAX_EFFECTS} effects, not {count}");
        Ok(())
    }

    /// The same list, which a back end may replace by another for an opaque frame.
    pub(crate) fn with_opaque(self, opaque: Opaque) -> List {
        List { opaque: Some(Box::new(opaque)), ..self }
    }

    pub(crate) fn opaque(&self) -> Option<&Opaque> {
        self.opaque.as_deref()
    }

    /// Whether a back end may replace it by another list for an opaque frame.
    #[doc(hidden)]
    pub fn has_opaque_shortcut(&self) -> bool {
        self.opaque.is_some()
    }

    /// What becomes of the shortcut for opaque frames when the list is changed.
    fn map_opaque(&self, change: impl Fn(&List) -> Option<List>) -> Option<Box<Opaque>> {
        let Opaque { alpha, list } = self.opaque()?;
        Some(Box::new(Opaque { alpha: *alpha, list: change(list)? }))
    }

    /// The operations.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// The planes that it reads.
    pub fn input(&self) -> &Shape {
        &self.input
    }

    /// The planes that it writes.
    pub fn output(&self) -> &Shape {
        &self.output
    }

    /// The lookup table that it uses, if any.
    pub fn lut(&self) -> Option<&Lut> {
        self.ops.iter().find_map(|op| if let Op::Map(Map::Lut(lut)) = op { Some(lut) } else { None })
    }

    /// Where its effect of that number is called, and the places of that effect's input as four interleaved floats.
    fn effect_site(&self, number: usize) -> Option<(usize, [(Component, Place); 4])> {
        let at = (0..self.ops.len()).filter(|&at| self.ops[at] == Op::Effect).nth(number)?;
        let facts = self.ops[..at].iter().try_fold(Facts::default(), |facts, op| facts::apply(op, &facts)).ok()?;
        let floats = Place::planar(0, Type::F32, facts.iter().find_map(|fact| (*fact)?.size)?);
        Some((at, Component::ALL.map(|component| (component, floats.interleaved(4, component as u8)))))
    }

    /// The list that writes what goes into this one's effect of that number, as four interleaved floats.
    #[doc(hidden)]
    pub fn before_effect(&self, number: usize) -> Option<List> {
        let (at, places) = self.effect_site(number)?;
        let kept = self.ops[..at].iter().filter(|op| op.as_write().is_none()).cloned();
        let ops = kept.chain(places.map(|(component, place)| Op::Write(component, place))).collect();
        let output = Shape::of(places.map(|it| it.1).into_iter()).ok()?;
        Some(List {
            ops,
            input: self.input.clone(),
            output,
            opaque: self.map_opaque(|list| list.before_effect(number)),
        })
    }

    /// The list that goes on from what [`List::before_effect`] writes, unless this one has written anything by then, or
    /// reads anything after that.
    #[doc(hidden)]
    pub fn from_effect(&self, number: usize) -> Option<List> {
        let (at, places) = self.effect_site(number)?;
        let (before, after) = self.ops.split_at(at);
        (before.iter().all(|op| op.as_write().is_none()) && after.iter().all(|op| op.source().is_none()))
            .then_some(())?;
        let reads = places.map(|(component, place)| Op::Read(component, place));
        List::new(reads.into_iter().chain(after.iter().cloned()).collect()).ok()
    }

    /// The lists before and after an effect that is drawn apart from them. The floats that the first writes are
    /// premultiplied unless the effect `reads_straight`, and those that the second reads always are.
    #[doc(hidden)]
    pub fn around_effect(&self, number: usize, reads_straight: bool) -> Option<[List; 2]> {
        let (mut before, mut after) = (self.before_effect(number)?, self.from_effect(number)?.ops);
        let (colour, alpha, channels) = (Components::XYZ, Component::W, Component::ALL.len());
        if !reads_straight {
            before.ops.insert(before.ops.len() - channels, Op::Multiply(colour, alpha));
            before.opaque = None;
        }
        // Alpha is limited only as a divisor, so it is read again.
        let read_alpha = after[alpha as usize].clone();
        // A division takes a faint alpha for zero, so both of its sides are enlarged.
        let limits =
            [Op::Each(alpha.into(), Step::Clamp(0.0, 1.0)), Op::Each(Components::ALL, Step::Scale(2f64.powi(80)))];
        after.splice(channels..=channels, limits.into_iter().chain([Op::Divide(colour, alpha), read_alpha]));
        Some([before, List::new(after).ok()?])
    }

    /// The same, but where it filters along both axes it does so along this one first.
    pub(crate) fn with_first(&self, axis: crate::Axis) -> List {
        let ops = optimize::filter_first(&self.ops, axis);
        List { ops, input: self.input.clone(), output: self.output.clone(), opaque: None }
    }

    /// The part of it that writes one plane.
    pub(crate) fn for_plane(&self, plane: usize) -> Option<List> {
        let stays = |op: &&Op| op.as_write().is_none_or(|(_, place, _)| usize::from(place.plane) == plane);
        List::new(optimize::optimize(&Vec::from_iter(self.ops.iter().filter(stays).cloned()))).ok()
    }

    /// A list that does the same with less work. It takes the same planes, even those that it no longer reads.
    #[must_use]
    pub fn optimized(&self) -> List {
        let (ops, opaque) = (optimize::optimize(&self.ops), self.map_opaque(|list| Some(list.optimized())));
        List { ops, input: self.input.clone(), output: self.output.clone(), opaque }
    }
}

fn check_writes(writes: impl Iterator<Item = Place>, output: &Shape) -> Result<()> {
    let mut written = [0u32; crate::MAX_PLANES];
    for place in writes {
        let (shape, plane) = (output.plane(place.plane), place.plane);
        let is_full = place.size.width * u32::from(place.step) == shape.units * shape.unit_words;
        ensure!(is_full, "the components of output plane {plane} end at different places in a row");
        let words: u32 = (place.offset.into()..shape.unit_words).step_by(place.step.into()).map(|word| 1 << word).sum();
        ensure!(written[usize::from(plane)] & words == 0, "a word of output plane {plane} is written twice");
        written[usize::from(plane)] |= words;
    }
    Ok(())
}

fn check_padding(ops: &[Op], output: &Shape) -> Result<()> {
    // For each plane, the words to the left of the picture, and its rows.
    let mut margins = [None; crate::MAX_PLANES];
    for (_, Place { plane, step, .. }, padding) in ops.iter().filter_map(Op::as_write) {
        let own = padding.map(|padding| (padding.rect.x * u32::from(step), padding.rect.y, padding.rect.size.height));
        let is_whole = own.is_none_or(|(words, ..)| words % output.plane(plane).unit_words == 0);
        let is_alike = *margins[usize::from(plane)].get_or_insert(own) == own;
        ensure!(is_whole && is_alike, "the components of output plane {plane} are not padded alike, by whole units");
    }
    Ok(())
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ops.iter().try_for_each(|op| writeln!(f, "{op}"))
    }
}
