//! `bitCount`, `findLSB` and `findMSB` of integers that have not 32 bits, for which Vulkan has no instruction.

use crate::builtin::Code::Custom;
use crate::builtin::Param::{Any, Like};
use crate::builtin::{Builtin, Call};
use crate::feature::Feature;
use crate::ty::Ty;
use hachure_ir::Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
use hachure_ir::{Builder, Op, Value};

const WIDE: &[Ty] = &[Ty::vector(I64, 1), Ty::vector(U64, 1)];
const NARROW: &[Ty] = &[Ty::vector(I16, 1), Ty::vector(U16, 1), Ty::vector(I8, 1), Ty::vector(U8, 1)];

pub const NARROW_COUNT: Builtin = Builtin::new(NARROW, Like(I32), &[Any], Custom(count_narrow));
pub const WIDE_COUNT: Builtin = wide(count_wide);
pub const WIDE_LOWEST: Builtin = wide(lowest);
pub const WIDE_HIGHEST: Builtin = wide(highest);

const fn wide(code: fn(&mut Builder<'_>, Call<'_>) -> Value) -> Builtin {
    Builtin::new(WIDE, Like(I64), &[Any], Custom(code)).needs(Feature::Int64)
}

/// The implicit conversion would count the copies of the sign too.
fn count_narrow(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let unsigned = b.convert(call.args[0], if b.type_of(call.args[0]).bits() == 8 { U8 } else { U16 });
    let word = b.convert(unsigned, U32);
    b.emit(Op::BitCount, call.result, &[word])
}

/// What `op` gives for the low half of a number, and for its high half.
fn of_halves(b: &mut Builder<'_>, op: Op, number: Value) -> [Value; 2] {
    let low = b.convert(number, U64);
    [low, b.binary_number(Op::ShiftRightLogical, low, 32.0)].map(|half| {
        let half = b.convert(half, U32);
        b.emit(op, b.type_of(half).with_scalar(I32), &[half])
    })
}

fn count_wide(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let [low, high] = of_halves(b, Op::BitCount, call.args[0]);
    let sum = b.binary(Op::IAdd, low, high);
    b.convert(sum, I64)
}

/// Setting the bit for 32 leaves the -1 of "none" as it is, which is the greatest if read without a sign.
fn lowest(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let [low, high] = of_halves(b, Op::FindILsb, call.args[0]);
    let high = b.binary_number(Op::BitwiseOr, high, 32.0);
    let [low, high] = [low, high].map(|place| b.convert(place, U32));
    let least = b.binary(Op::UMin, low, high);
    let least = b.convert(least, I32);
    b.convert(least, I64)
}

fn highest(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let mut number = call.args[0];
    if b.type_of(number).is_signed() {
        // Of a negative number it is the highest 0.
        let sign = b.binary_number(Op::ShiftRightArithmetic, number, 63.0);
        number = b.binary(Op::BitwiseXor, number, sign);
    }
    let [low, high] = of_halves(b, Op::FindUMsb, number);
    let high = b.binary_number(Op::BitwiseOr, high, 32.0);
    let greatest = b.binary(Op::SMax, low, high);
    b.convert(greatest, I64)
}
