//! GLSL's literals.

use hachure_ir::Scalar;
use hachure_text::literal::{self, signed, unsigned};
use std::fmt::Write;

/// Prints a constant expression of exactly that type.
pub(crate) fn scalar(out: &mut String, scalar: Scalar, bits: u64) {
    match scalar {
        Scalar::Bool => out.push_str(if bits == 0 { "false" } else { "true" }),
        Scalar::F32 => float(out, f32::from_bits(bits as u32)),
        Scalar::F64 => double(out, f64::from_bits(bits)),
        Scalar::I32 if bits == 1 << 31 => out.push_str("int(0x80000000u)"),
        Scalar::I64 if bits == 1 << 63 => out.push_str("int64_t(0x8000000000000000ul)"),
        Scalar::I32 => signed(out, scalar.sign_extend(bits), ""),
        Scalar::I64 => signed(out, bits as i64, "l"),
        Scalar::U32 => unsigned(out, bits, "u"),
        Scalar::U64 => unsigned(out, bits, "ul"),
        _ => {
            out.push_str(scalar.glsl_name());
            out.push('(');
            match scalar {
                Scalar::F16 => float(out, half::f16::from_bits(bits as u16).to_f32()),
                Scalar::I8 | Scalar::I16 => signed(out, scalar.sign_extend(bits), ""),
                _ => unsigned(out, bits, "u"),
            }
            out.push(')');
        }
    }
}

fn double(out: &mut String, number: f64) {
    let bits = number.to_bits();
    if number.is_normal() || number == 0.0 {
        literal::double(out, number, "lf");
    } else {
        _ = write!(out, "packDouble2x32(uvec2({:#x}u, {:#x}u))", bits as u32, bits >> 32);
    }
}

/// Whether a float is printed by its digits, and not by its bits.
pub(crate) fn is_decimal(number: f32) -> bool {
    number.is_normal() || number == 0.0
}

fn float(out: &mut String, number: f32) {
    if is_decimal(number) {
        literal::float(out, number);
    } else {
        _ = write!(out, "uintBitsToFloat({:#x}u)", number.to_bits());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(kind: Scalar, bits: u64) -> String {
        let mut out = String::new();
        scalar(&mut out, kind, bits);
        out
    }

    #[test]
    fn floats_read_back_to_the_same_bits() {
        let rounds_twice = 7.038531e-26_f32.to_bits();
        let round_numbers = (0..20_000).map(|step| (step as f32 * 0.05).to_bits());
        for bits in (0..u32::MAX).step_by(99_991).chain(round_numbers).chain([rounds_twice, 1 << 31]) {
            let (number, text) = (f32::from_bits(bits), text(Scalar::F32, bits.into()));
            if number.is_normal() || number == 0.0 {
                assert!(text.contains(['.', 'e']), "{text}");
                assert_eq!(text.parse::<f32>().unwrap().to_bits(), bits, "{text}");
                assert_eq!((text.parse::<f64>().unwrap() as f32).to_bits(), bits, "{text}");
            } else {
                assert_eq!(text, format!("uintBitsToFloat({bits:#x}u)"));
            }
        }
    }

    #[test]
    fn numbers_are_short() {
        assert_eq!(text(Scalar::F32, 0.1_f32.to_bits().into()), "0.1");
        assert_eq!(text(Scalar::F32, (-2.0_f32).to_bits().into()), "-2.0");
        assert_eq!(text(Scalar::I32, 0xffff_ffff), "-1");
        assert_eq!(text(Scalar::U32, 0xff00_00ff), "0xff0000ffu");
        assert_eq!(text(Scalar::I16, 0x8000), "int16_t(-32768)");
    }
}
