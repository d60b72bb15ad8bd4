//! What is known about each component between operations. Working it out is also what checks a list.

use crate::error::{Error, Result, ensure};
use crate::op::{Arithmetic, ones, row_inputs};
use crate::{
    Axis, Component, Components, Conversion, Field, Filter, MAX_PLANES, Map, Op, Padding, Place, Size, Step, Transfer,
    Type,
};

/// Up to here, a float holds every whole number.
pub(crate) const EXACT_IN_F32: f64 = (1 << 24) as f64;

/// What is known about one component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    /// The type of its samples.
    pub ty: Type,
    /// A constant has none.
    pub size: Option<Size>,
    /// No sample is less.
    pub min: f64,
    /// No sample is greater.
    pub max: f64,
    pub(crate) is_whole: bool,
}

/// A component that nothing has set has no fact.
pub type Facts = [Option<Fact>; 4];

impl Fact {
    fn of_constant(ty: Type, value: f64) -> Fact {
        Fact { ty, size: None, min: value, max: value, is_whole: value.fract() == 0.0 }
    }

    fn unknown(ty: Type, size: Option<Size>) -> Fact {
        match ty {
            Type::F16 | Type::F32 => Fact { ty, size, min: f64::NEG_INFINITY, max: f64::INFINITY, is_whole: false },
            _ => Fact { ty, size, min: 0.0, max: ty.max(), is_whole: true },
        }
    }

    pub(crate) fn constant(&self) -> Option<f64> {
        self.size.is_none().then_some(self.min)
    }

    /// The fact after a step that keeps or reverses the order of values.
    fn monotone(self, step: &Step) -> Fact {
        let (a, b) = (step.evaluate(self.ty, self.min), step.evaluate(self.ty, self.max));
        Fact { min: a.min(b), max: a.max(b), ..self }
    }

    fn after(self, step: &Step) -> Fact {
        let ty = match *step {
            Step::Convert(ty) => ty,
            Step::Reinterpret => self.ty.reinterpreted().expect("a type that was checked"),
            _ => self.ty,
        };
        if let Some(value) = self.constant() {
            return Fact::of_constant(ty, step.evaluate(self.ty, value));
        }
        let stays_whole = |number: f64| self.is_whole && (number.fract() == 0.0 || number.is_infinite());
        match *step {
            Step::ShiftLeft(bits) if self.max * 2f64.powi(bits.into()) <= ty.max() => self.monotone(step),
            Step::ShiftRight(_) => self.monotone(step),
            Step::Mask(bits) => Fact { min: 0.0, max: self.max.min(ones(bits.into()).into()), ..self },
            Step::Convert(_) => {
                Fact { ty, is_whole: ty.is_integer() || self.is_whole && ty == Type::F32, ..self.monotone(step) }
            }
            Step::Scale(factor) if factor != 0.0 => Fact { is_whole: stays_whole(factor), ..self.monotone(step) },
            Step::Scale(_) if self.is_whole => self.monotone(step),
            Step::Clamp(min, max) => Fact { is_whole: stays_whole(min) && stays_whole(max), ..self.monotone(step) },
            Step::Dither => Fact { min: self.min - 0.5, max: self.max + 0.5, is_whole: false, ..self },
            Step::Filter(filter) => {
                let (min, max) = filtered_bounds(&filter, self.min, self.max);
                let size = self.size.map(|size| size.with(filter.axis, filter.length));
                Fact { ty, size, min, max, is_whole: self.is_whole && filter.tap_count() == 1 }
            }
            _ => Fact::unknown(ty, self.size),
        }
    }

    fn check(&self, step: &Step) -> Result<()> {
        let (ty, is_float) = (self.ty, self.ty == Type::F32);
        match *step {
            Step::Convert(to) if ty == Type::F16 || to == Type::F16 => {
                ensure!(!ty.is_integer() && !to.is_integer(), "f16 is converted only to and from f32");
            }
            Step::Reinterpret => {
                ensure!(ty.reinterpreted().is_some(), "it takes 16 or 32 bits, not {ty}");
            }
            _ if ty == Type::F16 => return Err(Error::new("f16 must first be converted to f32")),
            Step::SwapBytes | Step::ShiftLeft(_) | Step::ShiftRight(_) | Step::Mask(_) if is_float => {
                return Err(Error::new("it takes an integer, not f32"));
            }
            Step::Clamp(..) | Step::Dither | Step::Filter(_) | Step::ReplaceNan(_) if !is_float => {
                return Err(Error::new(format_args!("it takes f32, not {ty}")));
            }
            Step::ShiftLeft(bits) | Step::ShiftRight(bits) | Step::Mask(bits) => {
                ensure!(u32::from(bits) < ty.bits(), "{ty} has too few bits");
            }
            Step::Scale(number) | Step::ReplaceNan(number) if is_float => check_number(number)?,
            Step::Scale(factor) => {
                ensure!(factor >= 0.0 && factor.fract() == 0.0, "an integer needs a whole factor");
                ensure!(self.max * factor <= ty.max().min(EXACT_IN_F32), "the product can overflow");
            }
            Step::Clamp(min, max) => {
                ensure!(min <= max && min < f64::INFINITY && max > f64::NEG_INFINITY, "its range is empty");
            }
            Step::Filter(filter) => self.size.map_or(Ok(()), |size| check_filter(&filter, size))?,
            _ => {}
        }
        Ok(())
    }
}

/// The bounds of what a filter makes of values within bounds.
pub(crate) fn filtered_bounds(filter: &Filter, min: f64, max: f64) -> (f64, f64) {
    let overshoot = filter.kernel.overshoot();
    let excess = if overshoot == 0.0 { 0.0 } else { overshoot * (max - min) };
    (min - excess, max + excess)
}

fn check_number(number: f64) -> Result<()> {
    ensure!((number as f32).is_finite(), "{number} is no finite f32");
    Ok(())
}

fn check_filter(filter: &Filter, size: Size) -> Result<()> {
    size.with(filter.axis, filter.length).check()?;
    ensure!(filter.step > 0 && filter.unit > 0, "its step and its unit must not be zero");
    ensure!(filter.pitch == 1 || filter.axis == Axis::Vertical, "only a vertical filter can be interlaced");
    // These limits keep the taps, and so time and memory, in proportion to the picture.
    let (length, slack) = (i64::from(size.along(filter.axis)), 8 * filter.unit + 2 * filter.step);
    let last = filter.origin + filter.step * i64::from(filter.length - 1);
    let is_near = filter.origin >= -slack && last <= length * filter.unit + slack;
    ensure!(is_near && filter.step <= 8 * length * filter.unit, "it reaches far outside the {length} samples");
    Ok(())
}

fn check_place(place: &Place) -> Result<()> {
    ensure!(usize::from(place.plane) < MAX_PLANES, "there are at most {MAX_PLANES} planes");
    ensure!(place.offset < place.step && place.step <= 4, "the step must be above the offset, and at most 4");
    ensure!(place.word != Type::Bit || place.step == 1, "single bits cannot be interleaved");
    place.size.check()
}

fn check_constant(ty: Type, value: f64) -> Result<()> {
    ensure!(ty == Type::F32 || ty.fit(value) == value || !ty.is_integer() && value.is_nan(), "{ty} cannot hold it");
    Ok(())
}

fn check_write(
    component: Component,
    Fact { ty, size, .. }: Fact,
    place: &Place,
    padding: Option<Padding>,
) -> Result<()> {
    check_place(place)?;
    ensure!(ty == place.word, "{component} is {ty}");
    if let Some(Padding { rect, fill }) = padding {
        rect.check_within("part", place.size)?;
        check_constant(ty, fill)?;
    }
    let wanted = padding.map_or(place.size, |padding| padding.rect.size);
    ensure!(size.is_none_or(|size| size == wanted), "{component} has the size {}", size.unwrap_or(wanted));
    Ok(())
}

fn check_map(map: &Map) -> Result<()> {
    let is_auto = matches!(map, Map::ToLight(Transfer::Auto) | Map::ToSignal(Transfer::Auto));
    ensure!(!is_auto, "it needs a transfer other than `Auto`");
    if let Map::Tone(_, peak) = map {
        ensure!((1..=Conversion::MAX_PEAK).contains(peak), "the peak must be from 1 to {} nits", Conversion::MAX_PEAK);
    }
    Ok(())
}

fn check_fields(fields: &[Option<Field>; 4], ty: Type) -> Result<()> {
    ensure!(ty.is_integer(), "it takes integers, not {ty}");
    let fits = |field: &Field| field.bits > 0 && u32::from(field.shift) + u32::from(field.bits) <= ty.bits();
    ensure!(fields.iter().flatten().all(fits), "a field is empty or lies outside {ty}");
    Ok(())
}

/// The size that some components share, unless all are constants.
fn common_size(facts: &Facts, components: Components) -> Result<Option<Size>> {
    let mut sizes = components.indices().filter_map(|index| facts[index]?.size);
    let first = sizes.next();
    match (first, sizes.find(|&size| Some(size) != first)) {
        (Some(first), Some(other)) => Err(Error::new(format_args!("it combines the sizes {first} and {other}"))),
        _ => Ok(first),
    }
}

fn packed(facts: &Facts, fields: &[Option<Field>; 4], inputs: Components) -> Result<Fact> {
    let parts = || fields.iter().zip(facts).filter_map(|(&field, &fact)| field.zip(fact));
    let (_, Fact { ty, .. }) = parts().next().ok_or_else(|| Error::new("it has no fields"))?;
    check_fields(fields, ty)?;
    let (mut covered, mut constant) = (0, 0);
    for (field, fact) in parts() {
        let mask = ones(field.bits.into()) << field.shift;
        ensure!(fact.ty == ty, "it combines {ty} and {}", fact.ty);
        ensure!(covered & mask == 0, "its fields overlap");
        covered |= mask;
        constant |= (fact.min as u32) << field.shift & mask;
    }
    Ok(match common_size(facts, inputs)? {
        None => Fact::of_constant(ty, constant.into()),
        size => Fact { max: covered.into(), ..Fact::unknown(ty, size) },
    })
}

fn mapped(facts: &Facts, row: &[f64; 5]) -> Result<Fact> {
    row.iter().try_for_each(|&number| check_number(number))?;
    let size = common_size(facts, row_inputs(row))?;
    let mut sum = Fact { size, ..Fact::of_constant(Type::F32, row[4]) };
    for (fact, factor) in row_inputs(row).indices().filter_map(|column| Some((facts[column]?, row[column]))) {
        let term = fact.after(&Step::Scale(factor));
        (sum.min, sum.max, sum.is_whole) = (sum.min + term.min, sum.max + term.max, sum.is_whole && term.is_whole);
    }
    Ok(sum)
}

fn combined(arithmetic: Arithmetic, value: Fact, by: Fact, size: Option<Size>) -> Fact {
    if size.is_none() {
        return Fact::of_constant(Type::F32, arithmetic.evaluate(value.min, by.min));
    }
    let (min, max) = arithmetic.bounds((value.min, value.max), (by.min, by.max));
    Fact { min, max, ..Fact::unknown(Type::F32, size) }
}

/// The facts after an operation, if it is valid.
pub fn apply(op: &Op, before: &Facts) -> Result<Facts> {
    let (inputs, outputs, mut after) = (op.inputs(), op.outputs(), *before);
    for index in inputs.indices() {
        let name = Component::ALL[index];
        let Fact { ty, .. } = before[index].ok_or_else(|| Error::new(format_args!("nothing has set {name}")))?;
        let takes_floats = matches!(op, Op::Matrix(_) | Op::Effect | Op::Map(_) | Op::Multiply(..) | Op::Divide(..));
        ensure!(ty == Type::F32 || !takes_floats, "it takes f32, but {name} is {ty}");
    }
    let input = |index: usize| before[index].expect("an input that was checked");
    if let Some((component, place, padding)) = op.as_write() {
        check_write(component, input(component as usize), &place, padding)?;
    }
    for index in outputs.indices() {
        after[index] = Some(match op {
            Op::Read(_, place) => {
                check_place(place)?;
                Fact::unknown(place.word, Some(place.size))
            }
            Op::ReadView(_, place, view) => {
                check_place(place)?;
                view.rect.check_within("part", place.size)?;
                Fact::unknown(place.word, Some(view.size()))
            }
            Op::Write(..) | Op::WritePadded(..) => unreachable!("a write changes no component"),
            &Op::Each(_, Step::Clear(ty, value)) => {
                check_constant(ty, value)?;
                Fact::of_constant(ty, value)
            }
            Op::Each(_, step) => input(index).check(step).map(|()| input(index).after(step))?,
            Op::Swizzle(sources) => input(sources[index] as usize),
            Op::Unpack(fields) => {
                check_fields(fields, input(0).ty)?;
                let Field { shift, bits } = fields[index].expect("a field for each output");
                input(0).after(&Step::ShiftRight(shift)).after(&Step::Mask(bits))
            }
            Op::Pack(fields) => packed(before, fields, inputs)?,
            Op::Matrix(rows) => mapped(before, &rows[index])?,
            Op::Multiply(..) | Op::Divide(..) => {
                let (arithmetic, by) = op.as_arithmetic().expect("arithmetic");
                let size = common_size(before, Components::only(index) | Components::only(by))?;
                combined(arithmetic, input(index), input(by), size)
            }
            Op::Effect => {
                let size = common_size(before, inputs)?;
                ensure!(size.is_some(), "it needs a picture, not only constants");
                Fact::unknown(Type::F32, size)
            }
            Op::Map(map) => {
                check_map(map)?;
                let (size, colour) = (common_size(before, inputs)?, [0, 1, 2].map(input));
                if size.is_none() {
                    Fact::of_constant(Type::F32, map.evaluate(colour.map(|fact| fact.min))[index])
                } else {
                    let (min, max) = map.bounds(colour.iter().map(|fact| fact.max).fold(0.0, f64::max));
                    Fact { min, max, ..Fact::unknown(Type::F32, size) }
                }
            }
        });
    }
    Ok(after)
}
