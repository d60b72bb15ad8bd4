//! Operations that move bits between lanes of different widths. The first lane has the lowest bits.

use super::float::round;
use super::{Num, from_f64, to_f64};
use crate::{Op, Scalar, TypeId};

pub(super) fn bitcast(result: TypeId, x: &Num) -> Option<Num> {
    let (from, to) = (x.ty.bits() as usize, result.bits() as usize);
    if from * x.count() != to * Num::zero(result).count() {
        return None;
    }
    Some(Num::from_fn(result, |lane| {
        let (first, shift) = (lane * to / from, lane * to % from);
        (0..to.div_ceil(from)).fold(0, |bits, part| bits | x.lanes[first + part] >> shift << (part * from))
    }))
}

pub(super) fn evaluate(op: Op, result: TypeId, x: &Num) -> Option<Num> {
    use Op::*;
    let field = match op {
        PackSnorm4x8 | UnpackSnorm4x8 => Scalar::I8,
        PackUnorm4x8 | UnpackUnorm4x8 => Scalar::U8,
        PackSnorm2x16 | UnpackSnorm2x16 => Scalar::I16,
        PackUnorm2x16 | UnpackUnorm2x16 => Scalar::U16,
        PackHalf2x16 | UnpackHalf2x16 => Scalar::F16,
        _ => return bitcast(result, x),
    };
    let fields = field.vector(32 / field.bits());
    let (least, scale) = if field.is_signed() { (-1.0, (field.mask() / 2) as f64) } else { (0.0, field.mask() as f64) };
    if op <= PackHalf2x16 {
        let encode = |number: f64| match field {
            Scalar::F16 => Some(from_f64(field, number)),
            _ if number.is_nan() => None,
            _ => Some(round(Scalar::F32, number.clamp(least, 1.0) * scale).round_ties_even() as i64 as u64),
        };
        return bitcast(result, &Num::try_from_fn(fields, |lane| encode(x.float(lane)))?);
    }
    let decode = |bits: u64| match field {
        Scalar::F16 => to_f64(field, bits),
        _ if field.is_signed() => (field.sign_extend(bits) as f64 / scale).max(least),
        _ => bits as f64 / scale,
    };
    let packed = bitcast(fields, x)?;
    Some(Num::from_fn(result, |lane| from_f64(Scalar::F32, decode(packed.lanes[lane]))))
}
