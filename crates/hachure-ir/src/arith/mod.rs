//! Exact arithmetic on scalars, vectors and matrices of every width.
//!
//! The constant folder, the front ends' constant expressions and the reference evaluator all compute here, so they
//! cannot disagree. Floats round to nearest even after each step and keep subnormals. Transcendentals come from
//! `libm`, so results do not depend on the host.

mod float;
mod int;
mod pack;
#[cfg(test)]
mod tests;
mod vector;

use crate::{Const, Constants, Op, Scalar, TypeId, Value};
pub use float::{from_f64, to_f64};
pub use vector::mixes_lanes;

/// A scalar, vector or matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Num {
    /// Its type, which is numeric.
    pub ty: TypeId,
    /// The bits of each component, column after column without gaps. All other bits are zero.
    pub lanes: [u64; 16],
}

impl Num {
    /// The zero of a numeric type.
    pub const fn zero(ty: TypeId) -> Num {
        Num { ty, lanes: [0; 16] }
    }

    /// Makes one from the bits of each component, which are cut to its width.
    pub fn from_fn(ty: TypeId, mut bits: impl FnMut(usize) -> u64) -> Num {
        Num::try_from_fn(ty, |lane| Some(bits(lane))).unwrap_or(Num::zero(ty))
    }

    #[inline]
    fn try_from_fn(ty: TypeId, mut bits: impl FnMut(usize) -> Option<u64>) -> Option<Num> {
        let (mut num, mask) = (Num::zero(ty), ty.scalar()?.mask());
        for lane in 0..num.count() {
            num.lanes[lane] = bits(lane)? & mask;
        }
        Some(num)
    }

    /// The value of a constant, if it is numeric and all of it is known.
    #[inline]
    pub fn of_const(consts: &Constants, value: Value) -> Option<Num> {
        let mut num = Num::zero(consts.type_of(value));
        num.read(consts, value).map(|()| num)
    }

    fn read(&mut self, consts: &Constants, value: Value) -> Option<()> {
        let count = self.ty.is_numeric().then(|| self.count())?;
        read_components(consts, value, self.ty, &mut self.lanes[..count])
    }

    /// The constant with this value.
    pub fn to_const(&self, consts: &mut Constants) -> Value {
        intern_components(consts, self.ty, self.components())
    }

    /// The number of components.
    #[inline]
    pub fn count(&self) -> usize {
        (self.ty.lanes() * self.ty.columns()) as usize
    }

    /// The bits of the components.
    #[inline]
    pub fn components(&self) -> &[u64] {
        &self.lanes[..self.count()]
    }

    /// Whether no component is an infinity or a NaN.
    pub fn is_finite(&self) -> bool {
        !self.ty.is_float() || self.components().iter().all(|&bits| to_f64(self.scalar(), bits).is_finite())
    }

    /// The number of a matrix's columns or a vector's lanes.
    pub fn part_count(&self) -> Option<usize> {
        let count = if self.ty.is_matrix() { self.ty.columns() } else { self.ty.lanes() };
        (count > 1).then_some(count as usize)
    }

    /// A column of a matrix or a lane of a vector, below [`Num::part_count`].
    pub fn part(&self, index: usize) -> Num {
        let (ty, len) = part_of(self.ty);
        Num::from_fn(ty, |lane| self.lanes[index * len + lane])
    }

    /// A component's bits. A scalar is the same in every lane.
    #[inline]
    fn at(&self, lane: usize) -> u64 {
        self.lanes[if self.ty.is_scalar() { 0 } else { lane }]
    }

    #[inline]
    fn scalar(&self) -> Scalar {
        self.ty.scalar().unwrap_or(Scalar::U32)
    }

    #[inline]
    fn signed(&self, lane: usize) -> i64 {
        self.scalar().sign_extend(self.at(lane))
    }

    #[inline]
    fn float(&self, lane: usize) -> f64 {
        to_f64(self.scalar(), self.at(lane))
    }
}

/// The type of a matrix's columns or a vector's lanes, and the components of each.
fn part_of(ty: TypeId) -> (TypeId, usize) {
    let part = if ty.is_matrix() { ty.column() } else { ty.with_lanes(1) };
    (part, part.lanes() as usize)
}

fn read_components(consts: &Constants, value: Value, ty: TypeId, components: &mut [u64]) -> Option<()> {
    if let [only] = components {
        *only = consts.bits(value)?;
        return Some(());
    }
    let (Const::Composite(parts), (part, len)) = (consts.get(value)?, part_of(ty)) else { return None };
    parts
        .iter()
        .zip(components.chunks_mut(len))
        .try_for_each(|(&value, each)| read_components(consts, value, part, each))
}

fn intern_components(consts: &mut Constants, ty: TypeId, components: &[u64]) -> Value {
    if let [only] = *components {
        return consts.scalar(ty, only);
    }
    let ((part, len), mut parts, mut count) = (part_of(ty), [Value::NONE; 4], 0);
    for each in components.chunks(len) {
        parts[count] = intern_components(consts, part, each);
        count += 1;
    }
    consts.composite(ty, &parts[..count])
}

/// [`evaluate`], if all operands are known numeric constants.
pub fn evaluate_constants(consts: &Constants, op: Op, result: TypeId, args: &[Value]) -> Option<Num> {
    // A `Num` is large, so no more are made than are needed, and none is moved.
    fn with<const N: usize>(consts: &Constants, op: Op, result: TypeId, args: &[Value]) -> Option<Num> {
        let mut nums = [Num::zero(TypeId::VOID); N];
        for (num, &arg) in nums.iter_mut().zip(args) {
            num.ty = consts.type_of(arg);
            num.read(consts, arg)?;
        }
        evaluate(op, result, nums.get(..args.len())?)
    }
    if args.len() <= 2 { with::<2>(consts, op, result, args) } else { with::<4>(consts, op, result, args) }
}

/// Computes an operation whose operands are all numeric values.
///
/// Gives [`None`] if the operation is not arithmetic, or if SPIR-V leaves the result undefined: division of integers
/// by zero, a shift by the width, the root of a negative number. Operands of unfit types give some result or none.
pub fn evaluate(op: Op, result: TypeId, args: &[Num]) -> Option<Num> {
    let first = args.first()?;
    if !result.is_computed() || args.iter().any(|arg| !arg.ty.is_computed()) {
        return None;
    }
    match op {
        Op::CopyObject | Op::CopyLogical => Some(*first),
        Op::Bitcast => pack::bitcast(result, first),
        _ if (Op::PackSnorm4x8..=Op::UnpackDouble2x32).contains(&op) => pack::evaluate(op, result, first),
        _ if mixes_lanes(op) => vector::evaluate(op, result, args),
        _ if first.ty.is_float() => Num::try_from_fn(result, |lane| float::lane(op, result.scalar()?, args, lane)),
        _ => Num::try_from_fn(result, |lane| int::lane(op, result.scalar()?, args, lane)),
    }
}

/// [`evaluate`], for the operations that give a struct of two members: `IAddCarry`, `ModfStruct` and their kin.
pub fn evaluate_pair(op: Op, members: [TypeId; 2], args: &[Num]) -> Option<[Num; 2]> {
    let lane = |lane| match args {
        [x] => float::split(op, x, lane),
        [x, y] => int::extended(op, x, y, lane),
        _ => None,
    };
    let member = |index: usize| Num::try_from_fn(members[index], |at| Some(lane(at)?[index]));
    Some([member(0)?, member(1)?])
}
