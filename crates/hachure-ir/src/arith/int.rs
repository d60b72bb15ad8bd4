//! Operations on integers and booleans, lane by lane. The operation, not the type, says what is signed.

use super::{Num, from_f64};
use crate::{Op, Scalar};

pub(super) fn lane(op: Op, result: Scalar, args: &[Num], lane: usize) -> Option<u64> {
    match args {
        [x] => unary(op, result, x, lane),
        [x, y] => binary(op, x, y, lane),
        [x, low, high] if matches!(op, Op::UClamp | Op::SClamp) => {
            let read = |num: &Num| if op == Op::SClamp { i128::from(num.signed(lane)) } else { num.at(lane).into() };
            (read(low) <= read(high)).then(|| read(x).clamp(read(low), read(high)) as u64)
        }
        [x, offset, count] if matches!(op, Op::BitFieldUExtract | Op::BitFieldSExtract) => {
            let (offset, count, mask) = field(x, offset, count)?;
            let bits = (x.at(lane) & mask).unbounded_shr(offset);
            let is_negative = op == Op::BitFieldSExtract && count > 0 && bits >> (count - 1) == 1;
            Some(if is_negative { bits | u64::MAX.unbounded_shl(count) } else { bits })
        }
        [base, insert, offset, count] if op == Op::BitFieldInsert => {
            let (offset, _, mask) = field(base, offset, count)?;
            Some(base.at(lane) & !mask | insert.at(lane).unbounded_shl(offset) & mask)
        }
        _ => None,
    }
}

/// The offset, length and mask of a bit field that lies within `base`.
fn field(base: &Num, offset: &Num, count: &Num) -> Option<(u32, u32, u64)> {
    let fits = offset.at(0).checked_add(count.at(0))? <= base.ty.bits().into();
    let (offset, count) = (offset.at(0) as u32, count.at(0) as u32);
    fits.then(|| (offset, count, (!u64::MAX.unbounded_shl(count)).unbounded_shl(offset)))
}

fn unary(op: Op, result: Scalar, x: &Num, lane: usize) -> Option<u64> {
    use Op::*;
    let (u, s) = (x.at(lane), x.signed(lane));
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        UConvert => u,
        SConvert => s as u64,
        // By way of `f64`, a 64-bit integer would be rounded twice.
        ConvertUToF if result == Scalar::F32 => (u as f32).to_bits().into(),
        ConvertSToF if result == Scalar::F32 => (s as f32).to_bits().into(),
        ConvertUToF => from_f64(result, u as f64),
        ConvertSToF => from_f64(result, s as f64),
        SNegate => u.wrapping_neg(),
        Not | LogicalNot => !u,
        SAbs => s.unsigned_abs(),
        SSign => s.signum() as u64,
        BitReverse => u.reverse_bits() >> (64 - x.ty.bits()),
        BitCount => u.count_ones().into(),
        FindILsb => highest(u & u.wrapping_neg()),
        FindUMsb => highest(u),
        FindSMsb => highest((s ^ s >> 63) as u64),
        _ => return None,
    })
}

fn binary(op: Op, x: &Num, y: &Num, lane: usize) -> Option<u64> {
    use Op::*;
    let (a, b, s, t) = (x.at(lane), y.at(lane), x.signed(lane), y.signed(lane));
    Some(match op {
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv | SRem | SMod if t == 0 || t == -1 && a == 1 << (x.ty.bits() - 1) => return None,
        SDiv => (s / t) as u64,
        SMod if s % t != 0 && (s < 0) != (t < 0) => (s % t + t) as u64,
        SRem | SMod => (s % t) as u64,
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic if b >= x.ty.bits().into() => return None,
        ShiftLeftLogical => a << b,
        ShiftRightLogical => a >> b,
        ShiftRightArithmetic => (s >> b) as u64,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => s.min(t) as u64,
        SMax => s.max(t) as u64,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThan => (a > b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (s < t).into(),
        SLessThanEqual => (s <= t).into(),
        SGreaterThan => (s > t).into(),
        SGreaterThanEqual => (s >= t).into(),
        _ => return None,
    })
}

/// The low and high halves of a sum, difference or product.
pub(super) fn extended(op: Op, x: &Num, y: &Num, lane: usize) -> Option<[u64; 2]> {
    let (a, b) = (u128::from(x.at(lane)), u128::from(y.at(lane)));
    let whole = match op {
        Op::IAddCarry => a + b,
        Op::ISubBorrow => return Some([a.wrapping_sub(b) as u64, (a < b).into()]),
        Op::UMulExtended => a * b,
        Op::SMulExtended => (i128::from(x.signed(lane)) * i128::from(y.signed(lane))) as u128,
        _ => return None,
    };
    Some([whole as u64, (whole >> x.ty.bits()) as u64])
}
