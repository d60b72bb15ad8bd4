//! Reads and writes a buffer or a variable as plain words.

mod buffers;
mod variables;

pub use buffers::view_buffers_as_words;
pub use variables::{can_be_words, keep_variables_as_words};

use super::atomics::update_by_exchange;
use super::copies::part_of;
use super::edit::emit_like;
use super::query::{part_stride, runtime_array, trace};
use hachure_ir::{Args, Builder, Inst, Op, Result, Scalar, Scope, TypeId, Value, bail};

const UVEC4: TypeId = Scalar::U32.vector(4);

/// Where a value lies in a buffer of words.
#[derive(Clone, Copy)]
struct Address {
    /// The pointer to the array of words, or in a uniform buffer of vectors of four.
    words: Value,
    /// The part of the offset in bytes that is computed, and the part that is known.
    computed: Option<Value>,
    known: u32,
    /// The bytes from one column of a matrix to the next, and from one lane to the next, or 0 if they touch.
    column_stride: u32,
    lane_stride: u32,
}

impl Address {
    fn indexed(self, b: &mut Builder<'_>, index: Value, stride: u32) -> Address {
        let index = b.convert(index, Scalar::U32);
        let bytes = b.binary_number(Op::IMul, index, stride.into());
        Address { computed: Some(self.computed.map_or(bytes, |sum| b.binary(Op::IAdd, sum, bytes))), ..self }
    }

    /// The distance between the parts of a matrix or vector.
    fn stride(&self, ty: TypeId) -> u32 {
        part_stride(ty, self.column_stride, self.lane_stride)
    }

    fn plus(self, bytes: u32) -> Address {
        Address { known: self.known.wrapping_add(bytes), ..self }
    }

    /// The offset, shifted right and masked.
    fn field(self, b: &mut Builder<'_>, shift: u32, mask: u32) -> Value {
        let Some(computed) = self.computed else { return b.u32(self.known >> shift & mask) };
        let mut value = computed;
        for (op, operand, is_idle) in
            [(Op::IAdd, self.known, 0), (Op::ShiftRightLogical, shift, 0), (Op::BitwiseAnd, mask, u32::MAX)]
        {
            if operand != is_idle {
                value = b.binary_number(op, value, operand.into());
            }
        }
        value
    }

    /// The pointer to the word that holds its first byte.
    fn word(self, b: &mut Builder<'_>) -> Value {
        if b.module.types.part(b.pointee(self.words), 0) == Some(UVEC4) {
            let indices = [self.field(b, 4, u32::MAX), self.field(b, 2, 3)];
            return b.access(self.words, &indices);
        }
        let index = self.field(b, 2, u32::MAX);
        b.access(self.words, &[index])
    }

    /// The first bit within that word.
    fn bit(self, b: &mut Builder<'_>) -> Value {
        let byte = self.field(b, 0, 3);
        b.binary_number(Op::IMul, byte, 8.0)
    }
}

fn access(b: &mut Builder<'_>, inst: Inst<'_>, address: Address) -> Result<Value> {
    let ty = b.pointee(inst.args[0]);
    match inst.op {
        Op::Load if ty.is_numeric() => Ok(load(b, address, ty)),
        Op::Store if ty.is_numeric() => {
            store(b, address, inst.args[1]);
            Ok(Value::NONE)
        }
        Op::ArrayLength if b.module.part_count(b.pointee(address.words)).is_none() => Ok(length(b, inst, address, ty)),
        Op::AtomicSMin | Op::AtomicSMax | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
            if ty.bits() == 32 =>
        {
            let word = address.word(b);
            Ok(update_by_exchange(b, inst, word))
        }
        op if op.is_atomic() && ty.bits() == 32 => {
            let cast = |&operand: &Value| b.bitcast(operand, Scalar::U32);
            let values = inst.args.len() - [Op::AtomicCompareExchange].iter().filter(|&&it| it == op).count() - 1;
            let mut args = Args::from_slice(&inst.args[..values.max(3)]);
            args.extend(inst.args[values.max(3)..].iter().map(cast).collect::<Args>());
            args[0] = address.word(b);
            if inst.ty == TypeId::VOID {
                return Ok(emit_like(b, inst, &args));
            }
            let old = b.emit(op, TypeId::U32, &args);
            Ok(b.bitcast(old, inst.ty.scalar().unwrap_or(Scalar::U32)))
        }
        op => bail!(b.span, "the target cannot express {op} on a buffer of this layout"),
    }
}

fn length(b: &mut Builder<'_>, inst: Inst<'_>, address: Address, block: TypeId) -> Value {
    let (offset, stride) = runtime_array(b.module, block, inst);
    let (view, mut indices) = trace(b.body(), address.words);
    indices.pop();
    let view = b.access(view, &indices);
    let words = b.emit(Op::ArrayLength, TypeId::U32, &[view, hachure_ir::lit(0)]);
    let bytes = b.binary_number(Op::IMul, words, 4.0);
    let rest = b.binary_number(Op::ISub, bytes, offset.into());
    let count = b.binary_number(Op::UDiv, rest, stride.into());
    b.convert(count, inst.ty.scalar().unwrap_or(Scalar::U32))
}

fn load(b: &mut Builder<'_>, address: Address, ty: TypeId) -> Value {
    if let Some((count, part)) = b.module.part_count(ty).zip(b.module.types.part(ty, 0)) {
        let parts: Args =
            (0..count).map(|index| load(b, address.plus(index.wrapping_mul(address.stride(ty))), part)).collect();
        return b.construct(ty, &parts);
    }
    let (scalar, pointer) = (ty.scalar().unwrap_or(Scalar::U32), address.word(b));
    let word = b.load(pointer);
    match scalar.bits() {
        1 => b.convert(word, scalar),
        32 => b.bitcast(word, scalar),
        64 => {
            let high = load(b, address.plus(4), TypeId::U32);
            let both = b.vector(&[word, high]);
            b.emit(Op::Bitcast, ty, &[both])
        }
        _ => {
            let bit = address.bit(b);
            let shifted = b.binary(Op::ShiftRightLogical, word, bit);
            let narrow = b.convert(shifted, scalar.to_int(false));
            b.bitcast(narrow, scalar)
        }
    }
}

fn store(b: &mut Builder<'_>, address: Address, value: Value) {
    let ty = b.type_of(value);
    if let Some(count) = b.module.part_count(ty) {
        for index in 0..count {
            let part = part_of(b, value, index);
            store(b, address.plus(index.wrapping_mul(address.stride(ty))), part);
        }
        return;
    }
    let scalar = ty.scalar().unwrap_or(Scalar::U32);
    if scalar.bits() == 64 {
        let both = b.emit(Op::Bitcast, Scalar::U32.vector(2), &[value]);
        return store(b, Address { lane_stride: 0, ..address }, both);
    }
    let (unsigned, pointer) = (b.bitcast(value, scalar.to_int(false)), address.word(b));
    let word = b.convert(unsigned, Scalar::U32);
    if matches!(scalar.bits(), 1 | 32) {
        return b.store(pointer, word);
    }
    // The rest of the word may be another invocation's.
    let (bit, mask) = (address.bit(b), b.u32(scalar.mask() as u32));
    let (mask, word) = (b.binary(Op::ShiftLeftLogical, mask, bit), b.binary(Op::ShiftLeftLogical, word, bit));
    let (others, scope, relaxed) = (b.unary(Op::Not, mask), b.u32(Scope::Device.0), b.u32(0));
    b.emit(Op::AtomicAnd, TypeId::U32, &[pointer, scope, relaxed, others]);
    b.emit(Op::AtomicOr, TypeId::U32, &[pointer, scope, relaxed, word]);
}
