//! The functions on integers and their bits.

use crate::formula;
use crate::legalize::arithmetic::bitcast_in_pieces;
use hachure_ir::view::{BitField, Insert};
use hachure_ir::{Args, Builder, Inst, Op, Scalar, TypeId, Value};

pub(super) fn expand(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    let [x, y] = [0, 1].map(|index| inst.args.get(index).copied().unwrap_or(Value::NONE));
    let scalar = inst.ty.scalar().unwrap_or(Scalar::U32);
    let result = match inst.op {
        Op::SSign => formula!(b, (SClamp x {-1} 1)),
        Op::FindILsb => formula!(b, (FindUMsb (BitwiseAnd x (SNegate x)))),
        Op::FindSMsb => formula!(b, (FindUMsb (BitwiseXor x (ShiftRightArithmetic x {scalar.bits() - 1})))),
        Op::BitCount => count_bits(b, x),
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => field(b, inst),
        Op::SDot | Op::UDot | Op::SUDot => dot(b, inst),
        Op::PackSnorm4x8 | Op::PackUnorm4x8 | Op::PackSnorm2x16 | Op::PackUnorm2x16 => pack(b, inst),
        Op::UnpackSnorm4x8 | Op::UnpackUnorm4x8 | Op::UnpackSnorm2x16 | Op::UnpackUnorm2x16 => unpack(b, inst),
        Op::PackDouble2x32 | Op::UnpackDouble2x32 => b.emit(Op::Bitcast, inst.ty, &[x]),
        Op::Bitcast => regroup(b, x, inst.ty),
        Op::VectorInsertDynamic => {
            let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
            let (index, lanes) = (b.convert(indices[0], Scalar::U32), inst.ty.lanes());
            let numbers: Args = (0..lanes).map(|lane| b.u32(lane)).collect();
            let (numbers, index, part) = (b.vector(&numbers), b.splat(index, lanes), b.splat(part, lanes));
            formula!(b, (Select (IEqual index numbers) part whole))
        }
        Op::IAddCarry | Op::ISubBorrow => {
            let result = b.binary(if inst.op == Op::IAddCarry { Op::IAdd } else { Op::ISub }, x, y);
            let wrapped = match inst.op {
                Op::IAddCarry => formula!(b, (ULessThan result x)),
                _ => formula!(b, (ULessThan x y)),
            };
            let carry = b.convert(wrapped, b.type_of(x).scalar()?);
            return Some(b.construct(inst.ty, &[result, carry]));
        }
        Op::UMulExtended | Op::SMulExtended => {
            let (low, mut high) = (formula!(b, (IMul x y)), high_product(b, x, y));
            for (sign, other) in [(x, y), (y, x)].into_iter().filter(|_| inst.op == Op::SMulExtended) {
                high =
                    formula!(b, (ISub high (BitwiseAnd (ShiftRightArithmetic sign {b.type_of(x).bits() - 1}) other)));
            }
            return Some(b.construct(inst.ty, &[low, high]));
        }
        _ => return None,
    };
    Some(b.convert(result, scalar))
}

fn unsigned(b: &mut Builder<'_>, value: Value) -> Value {
    b.bitcast(value, b.type_of(value).scalar().unwrap_or(Scalar::U32).to_int(false))
}

fn count_bits(b: &mut Builder<'_>, value: Value) -> Value {
    let value = unsigned(b, value);
    let low = b.convert(value, Scalar::U32);
    if b.type_of(value).bits() < 64 {
        return formula!(b, (BitCount low));
    }
    let high = formula!(b, (ShiftRightLogical value 32));
    let high = b.convert(high, Scalar::U32);
    formula!(b, (IAdd (BitCount low) (BitCount high)))
}

/// A shift by the whole width does nothing, so an empty field is tested for.
fn field(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let BitField { base, inserted, offset, count } = BitField::unpack(inst.args);
    let (bits, is_empty) = (inst.ty.bits(), formula!(b, (IEqual count 0)));
    let [offset, count] = [offset, count].map(|number| {
        let number = b.convert(number, inst.ty.scalar().unwrap_or(Scalar::U32));
        b.splat(number, inst.ty.lanes())
    });
    let spare = formula!(b, (ISub bits count));
    if let Some(inserted) = inserted {
        let ones = b.module.consts.splat(inst.ty, u64::MAX);
        let mask = formula!(b, (ShiftLeftLogical (ShiftRightLogical ones spare) offset));
        let changed = formula!(b, (BitwiseAnd (BitwiseXor base (ShiftLeftLogical inserted offset)) mask));
        return formula!(b, (Select is_empty base (BitwiseXor base changed)));
    }
    let top = formula!(b, (ShiftLeftLogical base (ISub spare offset)));
    let shift = if inst.op == Op::BitFieldSExtract { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
    let value = b.binary(shift, top, spare);
    formula!(b, (Select is_empty 0 value))
}

/// The upper half of an unsigned product, from the products of the operands' halves.
fn high_product(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let half = b.type_of(x).bits() / 2;
    let mask = u32::MAX >> (32 - half);
    let [(x0, x1), (y0, y1)] =
        [x, y].map(|it| (formula!(b, (BitwiseAnd it mask)), formula!(b, (ShiftRightLogical it half))));
    let first = formula!(b, (IAdd (IMul x1 y0) (ShiftRightLogical (IMul x0 y0) half)));
    let second = formula!(b, (IAdd (IMul x0 y1) (BitwiseAnd first mask)));
    formula!(b, (IAdd (IAdd (IMul x1 y1) (ShiftRightLogical first half)) (ShiftRightLogical second half)))
}

/// The fields of a word, each extended to a lane.
fn fields(b: &mut Builder<'_>, word: Value, lanes: u32, is_signed: bool) -> Value {
    let (width, scalar) = (32 / lanes, Scalar::U32.to_int(is_signed));
    let word = b.convert(word, scalar);
    let shifts: Args = (1..=lanes).map(|lane| b.u32(32 - lane * width)).collect();
    let (words, shifts) = (b.splat(word, lanes), b.vector(&shifts));
    let top = formula!(b, (ShiftLeftLogical words shifts));
    b.binary_number(if is_signed { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical }, top, (32 - width).into())
}

fn dot(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let scalar = inst.ty.scalar().unwrap_or(Scalar::I32);
    let [x, y] =
        [(inst.args[0], inst.op != Op::UDot), (inst.args[1], inst.op == Op::SDot)].map(|(value, is_signed)| {
            let own = b.type_of(value).scalar().unwrap_or(scalar).to_int(is_signed);
            let lanes =
                if b.type_of(value).is_scalar() { fields(b, value, 4, is_signed) } else { b.bitcast(value, own) };
            b.convert(lanes, scalar)
        });
    let products = formula!(b, (IMul x y));
    fold_lanes(b, Op::IAdd, products)
}

pub(super) fn fold_lanes(b: &mut Builder<'_>, op: Op, vector: Value) -> Value {
    let first = b.extract(vector, 0);
    (1..b.type_of(vector).lanes()).fold(first, |sum, lane| {
        let next = b.extract(vector, lane);
        b.binary(op, sum, next)
    })
}

/// The code of 1.0 in a normalized field.
fn greatest_code(lanes: u32, is_signed: bool) -> u32 {
    (1 << (32 / lanes - u32::from(is_signed))) - 1
}

fn pack(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (x, is_signed) = (inst.args[0], matches!(inst.op, Op::PackSnorm4x8 | Op::PackSnorm2x16));
    let lanes = b.type_of(x).lanes();
    let codes = formula!(b, (RoundEven (FMul (FClamp x {-i32::from(is_signed)} 1) {greatest_code(lanes, is_signed)})));
    let codes = b.convert(codes, Scalar::I32);
    let shifts: Args = (0..lanes).map(|lane| b.u32(lane * 32 / lanes)).collect();
    let shifts = b.vector(&shifts);
    let placed = formula!(b, (ShiftLeftLogical (BitwiseAnd codes {greatest_code(lanes, false)}) shifts));
    fold_lanes(b, Op::BitwiseOr, placed)
}

fn unpack(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (lanes, is_signed) = (inst.ty.lanes(), matches!(inst.op, Op::UnpackSnorm4x8 | Op::UnpackSnorm2x16));
    let codes = fields(b, inst.args[0], lanes, is_signed);
    let codes = b.convert(codes, Scalar::F32);
    let fractions = formula!(b, (FDiv codes {greatest_code(lanes, is_signed)}));
    if is_signed { formula!(b, (FMax fractions {-1})) } else { fractions }
}

/// Takes a cast apart until only these are left: between 32-bit types, between signs, and between a double and two words.
fn regroup(b: &mut Builder<'_>, value: Value, to: TypeId) -> Value {
    let (from, words) = (b.type_of(value), Scalar::U32.vector(2));
    let cast =
        |b: &mut Builder<'_>, value, ty| if b.type_of(value) == ty { value } else { b.emit(Op::Bitcast, ty, &[value]) };
    let (own, wanted) = (from.scalar().unwrap_or(Scalar::U32), to.scalar().unwrap_or(Scalar::U32));
    if from.is_vector() && to.is_vector() {
        return bitcast_in_pieces(b, value, to);
    }
    if own == Scalar::F64 || wanted == Scalar::F64 {
        let between = cast(b, value, words);
        return cast(b, between, to);
    }
    if own == Scalar::F16 {
        let float = b.convert(value, Scalar::F32);
        let zero = b.f32(0.0);
        let halves = (0..from.lanes()).map(|lane| {
            let pair = [b.extract(float, lane), zero];
            let pair = b.vector(&pair);
            b.emit(Op::PackHalf2x16, TypeId::U32, &[pair])
        });
        let halves: Args = halves.collect();
        return join(b, &halves, 16, wanted);
    }
    let value = unsigned(b, value);
    if from.is_vector() {
        let lanes: Args = (0..from.lanes()).map(|lane| b.extract(value, lane)).collect();
        return join(b, &lanes, from.bits(), wanted);
    }
    let lane = |lane: u32| {
        let shifted = if lane == 0 { value } else { formula!(b, (ShiftRightLogical value {lane * to.bits()})) };
        from_bits(b, shifted, wanted)
    };
    let lanes: Args = (0..to.lanes()).map(lane).collect();
    b.vector(&lanes)
}

/// Puts unsigned parts of some width side by side.
fn join(b: &mut Builder<'_>, parts: &[Value], width: u32, to: Scalar) -> Value {
    let wide = if to.bits() == 64 { Scalar::U64 } else { Scalar::U32 };
    let first = b.convert(parts[0], wide);
    let joined = (1..).zip(&parts[1..]).fold(first, |joined, (index, &part)| {
        let part = b.convert(part, wide);
        formula!(b, (BitwiseOr joined (ShiftLeftLogical part {index * width})))
    });
    from_bits(b, joined, to)
}

/// The scalar that has the low bits of an unsigned one.
fn from_bits(b: &mut Builder<'_>, bits: Value, to: Scalar) -> Value {
    if to == Scalar::F16 {
        let word = b.convert(bits, Scalar::U32);
        let pair = b.emit(Op::UnpackHalf2x16, TypeId::VEC2, &[word]);
        let float = b.extract(pair, 0);
        return b.convert(float, to);
    }
    let cut = b.convert(bits, to.to_int(false));
    b.bitcast(cut, to)
}
