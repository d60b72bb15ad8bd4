//! The primitive operations that conversions are made of.

use crate::{Filter, Map, Padding, Size, View};
use half::f16;
use std::fmt;
use std::ops::BitOr;

/// The type of a component, or of a word in memory. Words are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One bit. In memory, the first is the top bit of its byte.
    Bit,
    /// An unsigned byte.
    U8,
    /// An unsigned integer of 16 bits.
    U16,
    /// An unsigned integer of 32 bits.
    U32,
    /// A float of 32 bits.
    F32,
    /// A float of 16 bits, which can only be read, written, converted and reinterpreted.
    F16,
}

impl Type {
    #[doc(hidden)]
    pub fn bits(self) -> u32 {
        [1, 8, 16, 32, 32, 16][self as usize]
    }

    #[doc(hidden)]
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    #[doc(hidden)]
    pub fn is_integer(self) -> bool {
        !matches!(self, Type::F16 | Type::F32)
    }

    /// The type that has as many bits, and is an integer if this is a float, or the reverse.
    pub(crate) fn reinterpreted(self) -> Option<Type> {
        match self {
            Type::U16 => Some(Type::F16),
            Type::F16 => Some(Type::U16),
            Type::U32 => Some(Type::F32),
            Type::F32 => Some(Type::U32),
            Type::Bit | Type::U8 => None,
        }
    }

    /// How a value of this type is stored.
    #[doc(hidden)]
    pub fn bits_of(self, value: f64) -> u32 {
        match self {
            Type::F16 => f16::from_f32(value as f32).to_bits().into(),
            Type::F32 => (value as f32).to_bits(),
            _ => value as u32,
        }
    }

    /// The reverse.
    #[doc(hidden)]
    pub fn value_of(self, bits: u32) -> f64 {
        match self {
            Type::F16 => f16::from_bits(bits as u16).into(),
            Type::F32 => f32::from_bits(bits).into(),
            _ => bits.into(),
        }
    }

    /// The least integer of whole bytes that has that many bits.
    pub(crate) fn for_bits(bits: u32) -> Type {
        [Type::U8, Type::U16].into_iter().find(|ty| bits <= ty.bits()).unwrap_or(Type::U32)
    }

    /// The greatest value of an integer type.
    pub(crate) fn max(self) -> f64 {
        ones(self.bits()).into()
    }

    /// What a number becomes as a value of this type.
    pub(crate) fn fit(self, number: f64) -> f64 {
        match self {
            Type::F32 => number,
            Type::F16 => self.value_of(self.bits_of(number)),
            _ if number.is_nan() => 0.0,
            _ => number.round_ties_even().clamp(0.0, self.max()),
        }
    }
}

/// The word whose low `bits` bits are set.
pub fn ones(bits: u32) -> u32 {
    ((1u64 << bits) - 1) as u32
}

/// One of the four components that operations work on.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    X,
    Y,
    Z,
    W,
}

impl Component {
    /// All four, in order.
    pub const ALL: [Component; 4] = [Component::X, Component::Y, Component::Z, Component::W];
}

/// A set of components, such as `Component::Y | Component::Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Components(u8);

impl Components {
    /// The first three.
    pub const XYZ: Components = Components(7);
    /// All four.
    pub const ALL: Components = Components(15);
    pub(crate) const NONE: Components = Components(0);

    pub(crate) fn only(index: usize) -> Components {
        Components(1 << index)
    }

    #[doc(hidden)]
    pub fn those(test: impl Fn(usize) -> bool) -> Components {
        (0..4).filter(|&index| test(index)).map(Components::only).fold(Components::NONE, BitOr::bitor)
    }

    pub(crate) fn has(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }

    pub(crate) fn meets(self, other: Components) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn without(self, other: Components) -> Components {
        Components(self.0 & !other.0)
    }

    #[doc(hidden)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&index| self.has(index))
    }
}

impl From<Component> for Components {
    fn from(component: Component) -> Components {
        Components::only(component as usize)
    }
}

impl<T: Into<Components>> BitOr<T> for Components {
    type Output = Components;

    fn bitor(self, other: T) -> Components {
        Components(self.0 | other.into().0)
    }
}

impl BitOr for Component {
    type Output = Components;

    fn bitor(self, other: Component) -> Components {
        Components::from(self) | other
    }
}

/// Where the samples of a component lie in memory: sample `x` of a row is the row's word `x * step + offset`.
///
/// This covers planar and packed pixels, interleaved chroma, and packed 4:2:2, whose luma has half the step of its
/// chroma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    #[doc(hidden)]
    pub plane: u8,
    #[doc(hidden)]
    pub word: Type,
    #[doc(hidden)]
    pub step: u8,
    #[doc(hidden)]
    pub offset: u8,
    #[doc(hidden)]
    pub size: Size,
}

impl Place {
    /// All words of a plane, which holds `size` samples.
    pub fn planar(plane: u8, word: Type, size: Size) -> Place {
        Place { plane, word, step: 1, offset: 0, size }
    }

    /// Only every `step`th word, from word `offset` on.
    #[must_use]
    pub fn interleaved(self, step: u8, offset: u8) -> Place {
        Place { step, offset, ..self }
    }
}

/// Some adjacent bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The number of bits below them.
    pub shift: u8,
    /// How many they are.
    pub bits: u8,
}

/// An operation on one component.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// Sets it to a constant, which fits any size.
    Clear(Type, f64),
    /// Reverses the bytes of an integer.
    SwapBytes,
    /// Shifts an integer left. Bits that leave its type are lost.
    ShiftLeft(u8),
    /// Shifts an integer right.
    ShiftRight(u8),
    /// Keeps that many low bits of an integer.
    Mask(u8),
    /// Takes the bits of a `U32` as an `F32`, or those of a `U16` as an `F16`, or the reverse.
    Reinterpret,
    /// Changes its type. A value bound for an integer is rounded to nearest and saturated, and NaN gives 0. An
    /// `F16` is converted only to and from `F32`.
    Convert(Type),
    /// Multiplies it. For an integer the factor is whole, and the product must fit both the type and 24 bits.
    Scale(f64),
    /// Limits a float to a minimum and a maximum, either of which may be infinite. NaN gives the minimum.
    Clamp(f64, f64),
    /// Adds a 16x16 ordered pattern of values between -0.5 and 0.5 to a float. A constant is left alone. Before
    /// rounding to more than 11 bits, it is a little weaker, so that whole codes stay as they are in single precision.
    Dither,
    /// Resamples a float along one axis.
    Filter(Filter),
    /// Puts a number in the place of a float that is NaN.
    ReplaceNan(f64),
}

impl Step {
    /// The result for a value of type `ty` that is the same everywhere.
    #[doc(hidden)]
    pub fn evaluate(&self, ty: Type, value: f64) -> f64 {
        let word = value as u32;
        match *self {
            Step::Clear(_, constant) => constant,
            Step::SwapBytes => (word.swap_bytes() >> (32 - 8 * ty.bytes())).into(),
            Step::ShiftLeft(bits) => (word << bits & ones(ty.bits())).into(),
            Step::ShiftRight(bits) => (word >> bits).into(),
            Step::Mask(bits) => (word & ones(bits.into())).into(),
            Step::Reinterpret => ty.reinterpreted().unwrap_or(ty).value_of(ty.bits_of(value)),
            Step::Convert(to) => to.fit(value),
            Step::Scale(factor) => value * factor,
            Step::Clamp(min, max) => value.max(min).min(max),
            Step::ReplaceNan(number) if value.is_nan() => number,
            Step::Dither | Step::Filter(_) | Step::ReplaceNan(_) => value,
        }
    }
}

/// A divisor must be further from zero than this. It is an eighth of the least alpha that 16 bits can hold, and well
/// above the rounding error that a filter leaves of none.
pub(crate) const LEAST_DIVISOR: f64 = 1.0 / (1 << 19) as f64;

/// How [`Op::Multiply`] and [`Op::Divide`] join two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// The product, which is zero if the second operand is.
    Multiply,
    /// The quotient, or zero if the divisor is too near zero.
    Divide,
}

impl Arithmetic {
    /// Its result.
    pub fn evaluate(self, value: f64, by: f64) -> f64 {
        match self {
            Arithmetic::Multiply if by != 0.0 => value * by,
            Arithmetic::Divide if by.abs() > LEAST_DIVISOR => value / by,
            _ => 0.0,
        }
    }

    /// The bounds of its result, given those of its operands.
    pub(crate) fn bounds(self, (min, max): (f64, f64), (least, greatest): (f64, f64)) -> (f64, f64) {
        let corners = [min * least, min * greatest, max * least, max * greatest];
        if self == Arithmetic::Divide || !corners.iter().all(|corner| corner.is_finite()) {
            return (f64::NEG_INFINITY, f64::INFINITY);
        }
        (corners.into_iter().fold(f64::INFINITY, f64::min), corners.into_iter().fold(f64::NEG_INFINITY, f64::max))
    }
}

/// What [`Step::Dither`] adds to a sample: Bayer's matrix, centred on zero.
pub fn dither_threshold(x: usize, y: usize) -> f64 {
    let rank = (0..4).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1);
    (rank as f64 + 0.5) / 256.0 - 0.5
}

/// The rows of an affine map: a factor for each component, then an offset.
pub(crate) type Rows = [[f64; 5]; 4];

/// The map that changes nothing.
pub const IDENTITY: Rows =
    [[1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0]];

/// The components that a row of a matrix depends on.
pub fn row_inputs(row: &[f64; 5]) -> Components {
    Components::those(|column| row[column] != 0.0)
}

/// One operation of a [`List`](crate::List).
///
/// Operations work on four components. Each is a whole picture with a type and a size of its own, so chroma is simply a
/// smaller component. Components that an operation combines must have the same size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op {
    /// Reads a component from the input.
    Read(Component, Place),
    /// Writes a component to the output. Words of a row that nothing writes become zero.
    Write(Component, Place),
    /// Applies a step to each of some components.
    Each(Components, Step),
    /// Gives each component the former value of the one named.
    Swizzle([Component; 4]),
    /// Cuts the integer in X into fields, one for each component that has one.
    Unpack([Option<Field>; 4]),
    /// Joins the low bits of integers of one type into X.
    Pack([Option<Field>; 4]),
    /// Maps floats by rows of four factors and an offset. A row of the identity leaves its component as it is.
    Matrix([[f64; 5]; 4]),
    /// Hands four floats, R, G, B and straight alpha, to an effect of the converter, and takes its result. The first
    /// of these in a list calls the first effect, and so on.
    Effect,
    /// Multiplies some floats by another. Where that is zero so are they, even if they were infinite.
    Multiply(Components, Component),
    /// Divides some floats by another. Where that is within 2^-19 of zero, they become zero.
    Divide(Components, Component),
    /// Maps three floats, R, G and B, by a transfer function, a tone curve or a lookup table.
    Map(Map),
    /// Reads a part of a component from the input, and turns it.
    ReadView(Component, Place, View),
    /// Writes a component to a part of a place, and a constant to the rest. All writes to a plane must be padded by
    /// the same rows, and on the left by the same whole units.
    WritePadded(Component, Place, Padding),
}

impl Op {
    /// Where it reads, if it does.
    pub(crate) fn source(&self) -> Option<Place> {
        if let Op::Read(_, place) | Op::ReadView(_, place, _) = self { Some(*place) } else { None }
    }

    /// What it writes and where, if it does.
    #[doc(hidden)]
    pub fn as_write(&self) -> Option<(Component, Place, Option<Padding>)> {
        match *self {
            Op::Write(component, place) => Some((component, place, None)),
            Op::WritePadded(component, place, padding) => Some((component, place, Some(padding))),
            _ => None,
        }
    }

    /// Its arithmetic and the number of its second operand, if it multiplies or divides.
    #[doc(hidden)]
    pub fn as_arithmetic(&self) -> Option<(Arithmetic, usize)> {
        match *self {
            Op::Multiply(_, by) => Some((Arithmetic::Multiply, by as usize)),
            Op::Divide(_, by) => Some((Arithmetic::Divide, by as usize)),
            _ => None,
        }
    }

    /// The components that it changes.
    #[doc(hidden)]
    pub fn outputs(&self) -> Components {
        match self {
            Op::Read(component, _) | Op::ReadView(component, ..) => (*component).into(),
            Op::Write(..) | Op::WritePadded(..) => Components::NONE,
            Op::Map(_) => Components::XYZ,
            Op::Each(components, _) | Op::Multiply(components, _) | Op::Divide(components, _) => *components,
            Op::Swizzle(sources) => Components::those(|index| sources[index] as usize != index),
            Op::Unpack(fields) => Components::those(|index| fields[index].is_some()),
            Op::Pack(_) => Component::X.into(),
            Op::Matrix(rows) => Components::those(|index| rows[index] != IDENTITY[index]),
            Op::Effect => Components::ALL,
        }
    }

    /// The components that it looks at.
    #[doc(hidden)]
    pub fn inputs(&self) -> Components {
        let union =
            |of: &dyn Fn(usize) -> Components| self.outputs().indices().map(of).fold(Components::NONE, BitOr::bitor);
        match self {
            Op::Read(..) | Op::ReadView(..) | Op::Each(_, Step::Clear(..)) => Components::NONE,
            Op::Write(component, _) | Op::WritePadded(component, ..) => (*component).into(),
            Op::Map(_) => Components::XYZ,
            Op::Each(components, _) => *components,
            Op::Swizzle(sources) => union(&|index| sources[index].into()),
            Op::Multiply(components, by) | Op::Divide(components, by) => *components | *by,
            Op::Unpack(_) => Component::X.into(),
            Op::Pack(fields) => Components::those(|index| fields[index].is_some()),
            Op::Matrix(rows) => union(&|index| row_inputs(&rows[index])),
            Op::Effect => Components::ALL,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["bit", "u8", "u16", "u32", "f32", "f16"][*self as usize])
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["x", "y", "z", "w"][*self as usize])
    }
}

impl fmt::Display for Components {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.indices().map(|index| Component::ALL[index].to_string()).collect::<String>())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "plane {}, {} {}", self.plane, self.size, self.word)?;
        if self.step > 1 { write!(f, ", word {} of {}", self.offset, self.step) } else { Ok(()) }
    }
}

/// A number with up to seven significant digits.
fn short(number: f64) -> f64 {
    if number.fract() == 0.0 { number + 0.0 } else { format!("{number:.6e}").parse().unwrap_or(number) }
}

impl Step {
    /// Its name and its operands, in words.
    fn describe(&self) -> (&'static str, String) {
        match *self {
            Step::Clear(ty, constant) => ("clear", format!("{} as {ty}", short(constant))),
            Step::SwapBytes => ("swap", "bytes".into()),
            Step::ShiftLeft(bits) => ("shift", format!("left {bits}")),
            Step::ShiftRight(bits) => ("shift", format!("right {bits}")),
            Step::Mask(bits) => ("mask", format!("low {bits} bits")),
            Step::Reinterpret => ("cast", "same bits".into()),
            Step::Convert(ty) => ("convert", format!("to {ty}")),
            Step::Scale(factor) => ("scale", format!("by {}", short(factor))),
            Step::Clamp(min, max) => ("clamp", format!("{} to {}", short(min), short(max))),
            Step::Dither => ("dither", "ordered".into()),
            Step::Filter(filter) => ("filter", filter.to_string()),
            Step::ReplaceNan(number) => ("replace", format!("NaN by {}", short(number))),
        }
    }
}

fn describe_fields(fields: &[Option<Field>; 4]) -> String {
    let ranges = fields.iter().flatten().map(|field| (field.shift, u32::from(field.shift) + u32::from(field.bits)));
    format!("bits {}", ranges.map(|(start, end)| format!("{start}..{end}")).collect::<Vec<_>>().join(", "))
}

fn describe_row(row: &[f64; 5]) -> String {
    let terms = row_inputs(row).indices().map(|column| format!("{} {}", short(row[column]), Component::ALL[column]));
    let offset = (row[4] != 0.0 || row_inputs(row) == Components::NONE).then(|| short(row[4]).to_string());
    terms.chain(offset).collect::<Vec<_>>().join(" + ").replace("+ -", "- ")
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, operands) = match self {
            Op::Read(_, place) => ("read", place.to_string()),
            Op::Write(_, place) => ("write", place.to_string()),
            Op::ReadView(_, place, View { rect, turn }) => ("read", format!("{place}: {rect}, {turn}")),
            Op::WritePadded(_, place, Padding { rect, fill }) => {
                ("write", format!("{place}: {rect}, amid {}", short(*fill)))
            }
            Op::Map(map) => ("map", map.to_string()),
            Op::Each(_, step) => step.describe(),
            Op::Swizzle([x, y, z, w]) => ("swizzle", format!("xyzw = {x}{y}{z}{w}")),
            Op::Unpack(fields) => ("unpack", describe_fields(fields)),
            Op::Pack(fields) => ("pack", describe_fields(fields)),
            Op::Matrix(rows) => {
                let line = |index: usize| format!("{} = {}", Component::ALL[index], describe_row(&rows[index]));
                ("matrix", self.outputs().indices().map(line).collect::<Vec<_>>().join(&format!("\n{:13}", "")))
            }
            Op::Effect => ("effect", "on R, G, B and A".into()),
            Op::Multiply(_, by) => ("scale", format!("by {by}")),
            Op::Divide(_, by) => ("divide", format!("by {by}")),
        };
        let components =
            if self.as_write().is_some() || matches!(self, Op::Pack(_)) { self.inputs() } else { self.outputs() };
        write!(f, "{name:8}{components:5}{operands}")
    }
}
