//! A checked list of operations.

use crate::error::{Error, Result, ensure};
use crate::facts::{self, Facts};
use crate::opaque::Opaque;
use crate::{Component, Op, Place, Shape, Type, optimize};
use std::fmt;

/// The longest list. It bounds how deep the back ends recurse.
const MAX_OPS: usize = 128;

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
        ensure!(ops.iter().filter(|op| **op == Op::Effect).count() <= 1, "a list holds at most one effect");
        let reads = ops.iter().filter_map(|op| if let Op::Read(_, place) = op { Some(*place) } else { None });
        let writes = ops.iter().filter_map(|op| if let Op::Write(_, place) = op { Some(*place) } else { None });
        let (input, output) = (Shape::of(reads)?, Shape::of(writes.clone())?);
        ensure!(output.frame_bytes() > 0, "the list writes nothing");
        check_writes(writes, &output)?;
        Ok(List { ops, input, output, opaque: None })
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

    /// The list that writes what goes into this one's effect, as four interleaved floats, if it has an effect.
    #[doc(hidden)]
    pub fn before_effect(&self) -> Option<List> {
        let before = &self.ops[..self.ops.iter().position(|op| *op == Op::Effect)?];
        let facts = before.iter().try_fold(Facts::default(), |facts, op| facts::apply(op, &facts)).ok()?;
        let floats = Place::planar(0, Type::F32, facts.iter().find_map(|fact| (*fact)?.size)?);
        let places = Component::ALL.map(|component| (component, floats.interleaved(4, component as u8)));
        let kept = before.iter().filter(|op| !matches!(op, Op::Write(..))).cloned();
        let ops = kept.chain(places.map(|(component, place)| Op::Write(component, place))).collect();
        let output = Shape::of(places.map(|it| it.1).into_iter()).ok()?;
        Some(List { ops, input: self.input.clone(), output, opaque: self.map_opaque(List::before_effect) })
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

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ops.iter().try_for_each(|op| writeln!(f, "{op}"))
    }
}
