//! Numbers as text that reads back to the same bits, whatever the locale.

use hachure_ir::Scalar;
use std::fmt::Write;

/// Appends a number.
#[inline]
pub fn decimal(out: &mut String, mut number: u64) {
    if number < 10 {
        return out.push((b'0' + number as u8) as char);
    }
    let (mut digits, mut first) = ([0; 20], 20);
    while number > 0 {
        first -= 1;
        digits[first] = b'0' + (number % 10) as u8;
        number /= 10;
    }
    digits[first..].iter().for_each(|&digit| out.push((digit & 0x7f) as char));
}

/// Whether the literal starts with a minus sign.
pub(crate) fn is_negative(scalar: Scalar, bits: u64) -> bool {
    matches!(scalar, Scalar::I32 | Scalar::I64 | Scalar::F32 | Scalar::F64) && bits >> (scalar.bits() - 1) != 0
}

/// Appends a signed number and a suffix.
pub fn signed(out: &mut String, number: i64, suffix: &str) {
    if number < 0 {
        out.push('-');
    }
    decimal(out, number.unsigned_abs());
    out.push_str(suffix);
}

/// The same for an unsigned one. Large ones are mostly masks and hashes, which read best in hexadecimal.
pub fn unsigned(out: &mut String, number: u64, suffix: &str) {
    if number >= 0xffff && !number.is_multiple_of(1000) {
        _ = write!(out, "{number:#x}");
    } else {
        decimal(out, number);
    }
    out.push_str(suffix);
}

/// Appends a finite float, with a point or an exponent.
pub fn float(out: &mut String, number: f32) {
    const SCALE: u64 = 10_000;
    let magnitude = number.abs();
    let scaled = (f64::from(magnitude) * SCALE as f64 + 0.5) as u64;
    if magnitude < 1000.0 && (scaled as f64 / SCALE as f64) as f32 == magnitude {
        // Most constants have few decimals, and need no general algorithm.
        if number.is_sign_negative() {
            out.push('-');
        }
        decimal(out, scaled / SCALE);
        out.push('.');
        let mut rest = scaled % SCALE;
        loop {
            out.push((b'0' + (rest * 10 / SCALE) as u8) as char);
            rest = rest * 10 % SCALE;
            if rest == 0 {
                return;
            }
        }
    }
    if magnitude == f32::MAX {
        // The shortest digits lie above it, and Tint refuses that.
        return out.push_str(if number < 0.0 { "-3.4028234e38" } else { "3.4028234e38" });
    }
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format_finite(number);
    // Compilers read a double and round again, which can miss where the shortest digits lie far from 1.
    if magnitude < 1e-10 && digits.parse::<f64>().map(|read| read as f32) != Ok(number) {
        return double(out, number.into(), "");
    }
    out.push_str(digits);
}

/// Appends a finite double, with a point or an exponent, and a suffix.
pub fn double(out: &mut String, number: f64, suffix: &str) {
    out.push_str(zmij::Buffer::new().format_finite(number));
    out.push_str(suffix);
}
