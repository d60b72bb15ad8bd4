//! The evaluator's values.

use hachure_ir::arith::Num;
use hachure_ir::{Result, Span, TypeId, bail};
use std::rc::Rc;

/// A value, or the contents of a variable. Its type is known from where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A scalar that may be anything.
    Undefined,
    /// A scalar's bits, with zeros above its width.
    Scalar(u64),
    /// The lanes, columns, elements or members. A runtime array has as many as it is given.
    Composite(Rc<[Datum]>),
    /// A pointer.
    Pointer(Pointer),
}

/// A variable, and the indices that lead to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(super) variable: usize,
    pub(super) path: Vec<u64>,
}

impl Pointer {
    pub(super) fn to(variable: usize) -> Pointer {
        Pointer { variable, path: Vec::new() }
    }
}

impl Datum {
    /// A composite: `Datum::of([Datum::of([1u32, 2])])` is a block that holds an array.
    pub fn of(parts: impl IntoIterator<Item = impl Into<Datum>>) -> Datum {
        Datum::Composite(parts.into_iter().map(Into::into).collect())
    }

    /// The parts of a composite. Anything else has none.
    pub fn parts(&self) -> &[Datum] {
        if let Datum::Composite(parts) = self { parts } else { &[] }
    }

    /// The bits of all its scalars in order, unless one is undefined.
    pub fn scalars(&self) -> Option<Vec<u64>> {
        let mut scalars = Vec::new();
        self.visit(&mut |bits| scalars.push(bits)).map(|()| scalars)
    }

    fn visit(&self, scalar: &mut impl FnMut(u64)) -> Option<()> {
        match self {
            Datum::Scalar(bits) => scalar(*bits),
            Datum::Composite(parts) => parts.iter().try_for_each(|part| part.visit(scalar))?,
            Datum::Undefined | Datum::Pointer(_) => return None,
        }
        Some(())
    }

    pub(super) fn to_num(&self, ty: TypeId) -> Option<Num> {
        let mut num = Num::zero(ty);
        let mut lanes = num.lanes.iter_mut();
        self.visit(&mut |bits| lanes.next().into_iter().for_each(|lane| *lane = bits))?;
        Some(num)
    }

    /// The bits of a scalar on which `what` depends.
    pub(super) fn bits(&self, what: &str) -> Result<u64> {
        let Datum::Scalar(bits) = *self else { bail!(Span::NONE, "{what} depends on an undefined value") };
        Ok(bits)
    }

    pub(super) fn at(&self, path: &[u64]) -> Result<&Datum> {
        path.iter().try_fold(self, |whole, &index| Ok(&whole.parts()[whole.checked(index)?]))
    }

    pub(super) fn at_mut(&mut self, path: &[u64]) -> Result<&mut Datum> {
        path.iter().try_fold(self, |whole, &index| {
            let index = whole.checked(index)?;
            let Datum::Composite(parts) = whole else { unreachable!("only composites have parts") };
            Ok(&mut Rc::make_mut(parts)[index])
        })
    }

    fn checked(&self, index: u64) -> Result<usize> {
        let len = self.parts().len();
        if index < len as u64 { Ok(index as usize) } else { bail!(Span::NONE, "index {index} is not below {len}") }
    }
}

impl From<Num> for Datum {
    fn from(num: Num) -> Datum {
        num.part_count().map_or(Datum::Scalar(num.lanes[0]), |count| Datum::of((0..count).map(|index| num.part(index))))
    }
}

macro_rules! datum_from {
    ($($ty:ty => $bits:expr),*) => {$(
        impl From<$ty> for Datum {
            fn from(value: $ty) -> Datum {
                Datum::Scalar($bits(value).into())
            }
        }
    )*};
}
datum_from!(bool => u8::from, u32 => u64::from, i32 => i32::cast_unsigned, f32 => f32::to_bits);
