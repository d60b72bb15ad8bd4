//! What each [`Alu`] operation computes.

use super::{Register, VECTORS, math};
use crate::code::{Alu, Inst};
use fearless_simd::{Simd, f32x16, i32x16, mask32x16, prelude::*, u32x16};
use half::f16;

#[inline(always)]
fn truth<S: Simd>(mask: mask32x16<S>) -> i32x16<S> {
    mask.to_vector()
}

/// For the rare operations that few SIMD levels have.
#[inline(always)]
fn by_lane<S: Simd>(a: u32x16<S>, b: u32x16<S>, op: impl Fn(u32, u32) -> u32) -> u32x16<S> {
    let mut result = a;
    for (lane, &other) in result.iter_mut().zip(b.iter()) {
        *lane = op(*lane, other);
    }
    result
}

#[inline(always)]
pub fn run<S: Simd>(simd: S, registers: &mut [Register], insts: &[Inst]) {
    for inst in insts {
        /// Reads the operands as vectors of one type, and writes the bits of the result.
        macro_rules! apply {
            ($vector:ident, |$($operand:ident),+| $result:expr) => {
                vectorized!(simd, {
                    let [$($operand),+, ..] = inst.args;
                    // Checked once here, so that the loop has no branches.
                    assert!((inst.to as usize) < registers.len() $(&& ($operand as usize) < registers.len())+);
                    for vector in 0..VECTORS {
                        if vector == 1 && !inst.is_wide {
                            break;
                        }
                        $(let $operand: $vector<S> = registers[$operand as usize].get(simd, vector).bitcast();)+
                        registers[inst.to as usize].set(vector, $result.bitcast::<f32x16<S>>());
                    }
                })
            };
        }
        match inst.op {
            Alu::Copy => apply!(f32x16, |a| a),
            Alu::Broadcast => {
                let value = f32x16::splat(simd, registers[inst.args[0] as usize].0[0][0]);
                (0..VECTORS).for_each(|vector| registers[inst.to as usize].set(vector, value));
            }
            Alu::Select => apply!(i32x16, |a, b, c| mask32x16::from_vector(a).select(b, c)),
            Alu::FAdd => apply!(f32x16, |a, b| a + b),
            Alu::FSub => apply!(f32x16, |a, b| a - b),
            Alu::FMul => apply!(f32x16, |a, b| a * b),
            Alu::FDiv => apply!(f32x16, |a, b| a / b),
            Alu::FMin => apply!(f32x16, |a, b| a.min(b)),
            Alu::FMax => apply!(f32x16, |a, b| a.max(b)),
            Alu::MinNumber => apply!(f32x16, |a, b| a.min_precise(b)),
            Alu::MaxNumber => apply!(f32x16, |a, b| a.max_precise(b)),
            Alu::MulAdd => apply!(f32x16, |a, b, c| a * b + c),
            Alu::MulSub => apply!(f32x16, |a, b, c| a * b - c),
            Alu::NegMulAdd => apply!(f32x16, |a, b, c| c - a * b),
            Alu::AddMul => apply!(f32x16, |a, b, c| (a + b) * c),
            Alu::SubMul => apply!(f32x16, |a, b, c| (a - b) * c),
            Alu::Dot2 => apply!(f32x16, |a, b, c, d| a * b + c * d),
            Alu::Mix => apply!(f32x16, |a, b, t| a * (1.0 - t) + b * t),
            Alu::Clamp => apply!(f32x16, |a, low, high| a.max(low).min(high)),
            Alu::Smooth => apply!(f32x16, |a| {
                let t = a.max(0.0).min(1.0);
                t * t * (3.0 - (t + t))
            }),
            Alu::Mod => apply!(f32x16, |a, b| a - b * (a / b).floor()),
            Alu::Fract => apply!(f32x16, |a| a - a.floor()),
            Alu::Floor => apply!(f32x16, |a| a.floor()),
            Alu::Ceil => apply!(f32x16, |a| a.ceil()),
            Alu::Trunc => apply!(f32x16, |a| a.trunc()),
            Alu::Round => apply!(f32x16, |a| a.round_ties_even()),
            Alu::Sqrt => apply!(f32x16, |a| a.sqrt()),
            Alu::Sign => apply!(f32x16, |a| a
                .simd_eq(0.0)
                .select(f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0).copysign(a))),
            Alu::Pow => apply!(f32x16, |a, b| math::pow(a, b)),
            Alu::Sin => apply!(f32x16, |a| math::sin(a)),
            Alu::Cos => apply!(f32x16, |a| math::cos(a)),
            Alu::Exp2 => apply!(f32x16, |a| math::exp2(a)),
            Alu::Log2 => apply!(f32x16, |a| math::log2(a)),
            Alu::Atan2 => apply!(f32x16, |y, x| math::atan2(y, x)),
            Alu::FEqual => apply!(f32x16, |a, b| truth(a.simd_eq(b))),
            Alu::FLess => apply!(f32x16, |a, b| truth(a.simd_lt(b))),
            Alu::FLessEqual => apply!(f32x16, |a, b| truth(a.simd_le(b))),
            Alu::IAdd => apply!(u32x16, |a, b| a + b),
            Alu::ISub => apply!(u32x16, |a, b| a - b),
            Alu::IMul => apply!(u32x16, |a, b| a * b),
            Alu::SDiv => {
                apply!(u32x16, |a, b| by_lane(a, b, |a, b| (a as i32).checked_div(b as i32).unwrap_or(0) as u32))
            }
            Alu::UDiv => apply!(u32x16, |a, b| by_lane(a, b, |a, b| a.checked_div(b).unwrap_or(0))),
            Alu::SMulHigh => {
                apply!(u32x16, |a, b| by_lane(a, b, |a, b| ((a as i32 as i64 * b as i32 as i64) >> 32) as u32))
            }
            Alu::UMulHigh => apply!(u32x16, |a, b| by_lane(a, b, |a, b| ((a as u64 * b as u64) >> 32) as u32)),
            Alu::SMin => apply!(i32x16, |a, b| a.min(b)),
            Alu::SMax => apply!(i32x16, |a, b| a.max(b)),
            Alu::UMin => apply!(u32x16, |a, b| a.min(b)),
            Alu::UMax => apply!(u32x16, |a, b| a.max(b)),
            Alu::IEqual => apply!(i32x16, |a, b| truth(a.simd_eq(b))),
            Alu::SLess => apply!(i32x16, |a, b| truth(a.simd_lt(b))),
            Alu::ULess => apply!(u32x16, |a, b| truth(a.simd_lt(b))),
            Alu::And => apply!(u32x16, |a, b| a & b),
            Alu::Or => apply!(u32x16, |a, b| a | b),
            Alu::Xor => apply!(u32x16, |a, b| a ^ b),
            Alu::ShiftLeft => apply!(u32x16, |a, b| a << (b & 31)),
            Alu::ShiftRight => apply!(u32x16, |a, b| a >> (b & 31)),
            Alu::ShiftRightSigned => apply!(i32x16, |a, b| a >> (b & 31)),
            Alu::BitCount => apply!(u32x16, |a| a.count_ones()),
            Alu::BitReverse => apply!(u32x16, |a| a.reverse_bits()),
            Alu::LeadingZeros => apply!(u32x16, |a| by_lane(a, a, |a, _| a.leading_zeros())),
            Alu::FloatToSigned => apply!(f32x16, |a| a.to_int::<i32x16<S>>()),
            Alu::FloatToUnsigned => apply!(f32x16, |a| a.to_int_precise::<u32x16<S>>()),
            Alu::SignedToFloat => apply!(i32x16, |a| a.to_float::<f32x16<S>>()),
            Alu::UnsignedToFloat => apply!(u32x16, |a| a.to_float::<f32x16<S>>()),
            Alu::FloatToHalf => {
                apply!(u32x16, |a| by_lane(a, a, |a, _| f16::from_f32(f32::from_bits(a)).to_bits().into()))
            }
            Alu::HalfToFloat => apply!(u32x16, |a| by_lane(a, a, |a, _| f16::from_bits(a as u16).to_f32().to_bits())),
        }
    }
}
