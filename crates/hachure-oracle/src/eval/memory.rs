//! Variables, and the operations that go through pointers.

use super::compute::{Call, path};
use super::{Datum, Evaluator, Pointer};
use hachure_ir::{Op, Result, Span, TypeId, bail};

impl Evaluator<'_> {
    fn pointee(&self, pointer: TypeId) -> TypeId {
        self.module.types.as_pointer(pointer).map_or(TypeId::VOID, |(_, pointee)| pointee)
    }

    /// Runs a `Variable`. If it ran before, the variable that it made then is out of scope and gives up its room.
    pub(super) fn allocate(&mut self, result: &mut Datum, ty: TypeId, initializer: Option<&Datum>) {
        let contents = initializer.cloned().unwrap_or_else(|| self.filled(self.pointee(ty), &Datum::Undefined));
        if let Datum::Pointer(pointer) = result {
            self.memory[pointer.variable] = contents;
        } else {
            *result = Datum::Pointer(Pointer::to(self.memory.len()));
            self.memory.push(contents);
        }
    }

    fn load(&self, pointer: &Pointer) -> Result<Datum> {
        self.memory[pointer.variable].at(&pointer.path).cloned()
    }

    fn store(&mut self, pointer: &Pointer, value: Datum) -> Result<Datum> {
        *self.memory[pointer.variable].at_mut(&pointer.path)? = value;
        Ok(Datum::Undefined)
    }

    /// Runs the operation if it goes through a pointer.
    pub(super) fn access(&mut self, call: Call<'_>) -> Option<Result<Datum>> {
        use Datum::Pointer as To;
        Some(match (call.op, call.args) {
            (Op::Load | Op::AtomicLoad, [To(pointer), ..]) => self.load(pointer),
            (Op::Store, [To(pointer), value, ..]) | (Op::AtomicStore, [To(pointer), _, _, value]) => {
                self.store(pointer, value.clone())
            }
            (Op::CopyMemory, [To(to), To(from), ..]) => self.load(from).and_then(|value| self.store(to, value)),
            (Op::AccessChain | Op::InBoundsAccessChain, [To(base), indices @ ..]) => {
                path(indices).map(|more| To(Pointer { path: [&base.path[..], &more].concat(), ..*base }))
            }
            (Op::ArrayLength, [To(block), ..]) => self
                .load(block)
                .map(|block| (block.parts().last().map_or(0, |array| array.parts().len()) as u32).into()),
            (Op::Modf | Op::Frexp, [_, To(pointer)]) => {
                let members = [call.result, self.pointee(call.types[1])];
                let pair = self.pair(Call { args: &call.args[..1], ..call }, members);
                self.store(pointer, pair.parts()[1].clone()).map(|_| pair.parts()[0].clone())
            }
            (op, [To(pointer), _, _, operands @ ..]) if op.is_atomic() => self.atomic(call, pointer, operands),
            _ => return None,
        })
    }

    fn atomic(&mut self, call: Call<'_>, pointer: &Pointer, operands: &[Datum]) -> Result<Datum> {
        use Op::*;
        let (old, types) = (self.load(pointer)?, &[call.result; 2]);
        let operand = operands.last().cloned().unwrap_or(Datum::Scalar(1));
        let new = match (call.op, operands) {
            (AtomicExchange, _) => operand,
            (AtomicCompareExchange, [_, value, _]) if old.bits("an exchange")? == operand.bits("an exchange")? => {
                value.clone()
            }
            (AtomicCompareExchange, _) => old.clone(),
            (op, _) => self.compute(Call { op: combiner(op)?, args: &[old.clone(), operand], types, ..call })?,
        };
        self.store(pointer, new).map(|_| old)
    }
}

/// The operation that an atomic one applies.
fn combiner(atomic: Op) -> Result<Op> {
    use Op::*;
    Ok(match atomic {
        AtomicIAdd | AtomicIIncrement => IAdd,
        AtomicISub | AtomicIDecrement => ISub,
        AtomicSMin => SMin,
        AtomicUMin => UMin,
        AtomicSMax => SMax,
        AtomicUMax => UMax,
        AtomicAnd => BitwiseAnd,
        AtomicOr => BitwiseOr,
        AtomicXor => BitwiseXor,
        AtomicFAddEXT => FAdd,
        AtomicFMinEXT => NMin,
        AtomicFMaxEXT => NMax,
        _ => bail!(Span::NONE, "the evaluator cannot run {atomic}"),
    })
}
