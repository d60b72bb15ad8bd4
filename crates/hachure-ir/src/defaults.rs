//! What constants and lengths are while no specialization constant is set.

use crate::arith::{self, Num};
use crate::{Const, Constants, Module, Op, Type, TypeId, Value};
use rustc_hash::FxHashMap;

/// The deepest expression that is evaluated, and the most operations in it. Real ones are short.
const MAX_DEPTH: u32 = 160;
const MAX_OPERATIONS: usize = 4096;

impl Constants {
    /// The bits of a scalar constant, with specialization constants at their defaults.
    pub fn default_bits(&self, value: Value) -> Option<u64> {
        let evaluate = || Defaults { consts: self, known: FxHashMap::default() }.of(value, MAX_DEPTH);
        self.bits(value).or_else(|| Some(evaluate()?.lanes[0]))
    }
}

struct Defaults<'a> {
    consts: &'a Constants,
    /// Shared operands would make the walk exponential.
    known: FxHashMap<Value, Num>,
}

impl Defaults<'_> {
    fn of(&mut self, value: Value, depth: u32) -> Option<Num> {
        if let Some(known) = self.known.get(&value) {
            return Some(*known);
        }
        let (consts, depth) = (self.consts, depth.checked_sub(1).filter(|_| self.known.len() < MAX_OPERATIONS)?);
        let ty = consts.type_of(value);
        let num = match consts.get(value)? {
            Const::Spec(bits) => return Some(Num::from_fn(ty, |_| bits)),
            Const::SpecComposite(parts) if ty.is_vector() => {
                self.all(parts, depth).map(|lanes| Num::from_fn(ty, |lane| lanes[lane].lanes[0]))
            }
            Const::SpecOp(Op::CompositeExtract, &[whole, index]) => self.part(whole, index.as_literal()?, ty, depth),
            Const::SpecOp(op, args) => arith::evaluate(op, ty, &self.all(args, depth)?),
            _ => return Num::of_const(consts, value),
        }?;
        self.known.insert(value, num);
        Some(num)
    }

    fn all(&mut self, values: &[Value], depth: u32) -> Option<Vec<Num>> {
        let mut nums = Vec::with_capacity(values.len());
        for &value in values {
            nums.push(self.of(value, depth)?);
        }
        Some(nums)
    }

    fn part(&mut self, whole: Value, index: u32, ty: TypeId, depth: u32) -> Option<Num> {
        match self.consts.get(whole)? {
            Const::Composite(parts) | Const::SpecComposite(parts) => self.of(*parts.get(index as usize)?, depth),
            _ => self.of(whole, depth)?.components().get(index as usize).map(|&bits| Num::from_fn(ty, |_| bits)),
        }
    }
}

impl Module {
    /// The length of an array, with specialization constants at their defaults. One that is not positive counts as 1.
    pub fn default_length(&self, ty: TypeId) -> Option<u32> {
        let Type::Array { len, .. } = self.types.get(ty) else { return None };
        let (bits, scalar) = (self.consts.default_bits(len?)?, self.consts.type_of(len?).scalar()?);
        if scalar.is_signed() && scalar.sign_extend(bits) < 0 { Some(1) } else { bits.max(1).try_into().ok() }
    }
}
