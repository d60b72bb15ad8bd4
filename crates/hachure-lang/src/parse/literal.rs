//! The values of numbers.

use super::Parser;
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::lexer::Token;
use crate::tree::ExprId;
use crate::ty::{Grade, Ty};
use hachure_ir::Scalar;

/// The value and the suffix of an integer, or why it has none.
pub fn integer(text: &str) -> Result<(u64, &str), &'static str> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    let (digits, suffix) = digits.split_at(digits.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(digits.len()));
    match u64::from_str_radix(digits, radix) {
        Ok(value) => Ok((value, suffix)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Err("is too large"),
        Err(_) if radix == 8 => Err("starts with 0 but is not octal"),
        Err(_) => Err("is no number"),
    }
}

/// What some text in quotes stands for. Of the escapes only those for white space change their letter.
pub fn text(quoted: &str) -> String {
    let mut chars = quoted[1..quoted.len() - 1].chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|letter| "nrt".find(letter).map_or(letter, |at| ['\n', '\r', '\t'][at])),
        plain => Some(plain),
    };
    std::iter::from_fn(next).filter(|&each| each != '\0').collect()
}

fn is_float(text: &str) -> bool {
    !matches!(text.as_bytes(), [b'0', b'x' | b'X', ..])
        && text.bytes().any(|c| matches!(c, b'.' | b'e' | b'E' | b'f' | b'F'))
}

/// The type, the bits and the feature that a number needs.
type Number = (Scalar, u64, Feature);

fn read_float(text: &str) -> Result<Number, &'static str> {
    // The suffix of an encoded float has digits in it.
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let digits = match digits.as_bytes() {
        [start @ .., b'f' | b'F', _, _, b'm' | b'M', _] => &digits[..start.len()],
        _ => digits,
    };
    let (scalar, needs) = match &text[digits.len()..] {
        "" => (Scalar::F32, Feature::Always),
        "f" | "F" => (Scalar::F32, Feature::FloatSuffix),
        "lf" | "LF" | "lF" | "Lf" => (Scalar::F64, Feature::Double),
        "hf" | "HF" | "hF" | "Hf" => (Scalar::F16, Feature::Float16),
        "bf" | "BF" => (Scalar::BF16, Feature::BFloat16),
        "fe5m2" | "FE5M2" => (Scalar::E5M2, Feature::FloatE5M2),
        "fe4m3" | "FE4M3" => (Scalar::E4M3, Feature::FloatE4M3),
        "fe2m1" | "FE2M1" => (Scalar::E2M1, Feature::FloatE2M1),
        _ => return Err("has an unknown suffix"),
    };
    let bits = match scalar {
        Scalar::F32 => digits.parse::<f32>().map(|value| value.to_bits().into()),
        Scalar::F16 => digits.parse().map(|value| half::f16::from_f64(value).to_bits().into()),
        _ => digits.parse().map(|value| hachure_ir::arith::from_f64(scalar, value)),
    };
    Ok((scalar, bits.map_err(|_| "is no number")?, needs))
}

fn read_integer(text: &str) -> Result<Number, &'static str> {
    let (value, suffix) = integer(text)?;
    let (scalar, needs) = match suffix {
        "" => (Scalar::I32, Feature::Always),
        "u" | "U" => (Scalar::U32, Feature::Unsigned),
        "l" | "L" => (Scalar::I64, Feature::Int64),
        "ul" | "UL" => (Scalar::U64, Feature::Int64),
        "s" | "S" => (Scalar::I16, Feature::Int16),
        "us" | "US" => (Scalar::U16, Feature::Int16),
        _ => return Err("has an unknown suffix"),
    };
    if value > scalar.mask() { Err("is too large") } else { Ok((scalar, value, needs)) }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn number(&mut self, token: Token) -> ExprId {
        match self.numbers[token.name.index()] {
            Some((value, ty)) => self.constant(value, ty, token.span),
            None => self.read_number(token),
        }
    }

    #[inline(never)]
    fn read_number(&mut self, token: Token) -> ExprId {
        let complaints = self.report.list.len();
        let (text, span) = (&self.names[token.name], token.span);
        let (mut scalar, bits, mut needs) = match if is_float(text) { read_float(text) } else { read_integer(text) } {
            Ok(number) => number,
            Err(why) => {
                error!(self, span, "`{text}` {why}");
                return self.poison(span);
            }
        };
        let has_point = || text.bytes().any(|c| matches!(c, b'.' | b'e' | b'E'));
        if scalar == Scalar::F32 && self.follows(Rules::POINTED_FLOATS) && !has_point() {
            self.pedantic(span, "a float needs a point or an exponent");
        }
        let (text, mut grade) = (&self.names[token.name], Grade::Full);
        if self.follows(Rules::GRADED_TYPES) && scalar.bits() == 32 {
            grade = Grade::Literal;
            if scalar.is_int() {
                // This only says how to read the bits. The place of use picks the real type.
                (scalar, needs) = (if bits >> 31 == 0 { Scalar::I32 } else { Scalar::U32 }, Feature::Always);
            } else if f32::from_bits(bits as u32).is_infinite() {
                error!(self, span, "`{text}` is too large");
            }
        }
        if !self.has(needs) {
            self.lacks(needs, span, &format!("the suffix of `{}`", &self.names[token.name]));
        }
        let value = self.module.consts.scalar(scalar.ty(), bits);
        let ty = Ty::Numeric(scalar.ty(), grade);
        let literal = self.constant(value, ty, span);
        if matches!(scalar, Scalar::F32 | Scalar::F16) && self.has_wide_constants() {
            self.keep_digits(literal, token.name);
        } else if self.report.list.len() == complaints {
            self.numbers[token.name.index()] = Some((value, ty));
        }
        literal
    }
}
