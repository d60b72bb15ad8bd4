//! What constants and lengths are while no specialization constant is set.

use crate::arith::{self, Num};
use crate::{Const, Constants, Module, Op, Type, TypeId, Value};

/// Real expressions are short, and shared operands could make the walk exponential.
const MAX_STEPS: u32 = 256;

impl Constants {
    /// The bits of a scalar constant, with specialization constants at their defaults.
    pub fn default_bits(&self, value: Value) -> Option<u64> {
        self.bits(value).or_else(|| Some(self.default_of(value, &mut { MAX_STEPS })?.lanes[0]))
    }

    fn default_of(&self, value: Value, steps: &mut u32) -> Option<Num> {
        *steps = steps.checked_sub(1)?;
        let ty = self.type_of(value);
        let mut all =
            |values: &[Value]| values.iter().map(|&it| self.default_of(it, steps)).collect::<Option<Vec<_>>>();
        match self.get(value)? {
            Const::Spec(bits) => Some(Num::from_fn(ty, |_| bits)),
            Const::SpecComposite(parts) if ty.is_vector() => {
                all(parts).map(|lanes| Num::from_fn(ty, |lane| lanes[lane].lanes[0]))
            }
            Const::SpecOp(Op::CompositeExtract, &[whole, index]) => {
                let index = index.as_literal()? as usize;
                match self.get(whole)? {
                    Const::Composite(parts) | Const::SpecComposite(parts) => self.default_of(*parts.get(index)?, steps),
                    _ => self.default_of(whole, steps)?.components().get(index).map(|&bits| Num::from_fn(ty, |_| bits)),
                }
            }
            Const::SpecOp(op, args) => arith::evaluate(op, ty, &all(args)?),
            _ => Num::of_const(self, value),
        }
    }
}

impl Module {
    /// The length of an array, with specialization constants at their defaults.
    pub fn default_length(&self, ty: TypeId) -> Option<u32> {
        let Type::Array { len, .. } = self.types.get(ty) else { return None };
        self.consts.default_bits(len?)?.try_into().ok()
    }
}
