//! The floats that are not IEEE 754's: bfloat16, and the Open Compute Project's floats of 8 and 4 bits.

use crate::{Capability, Scalar};

/// What the patterns with the greatest exponent stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Top {
    /// Infinities and NaNs, as in IEEE 754.
    Special,
    /// Numbers, apart from a NaN that has all bits set.
    OneNan,
    Numbers,
}

/// How an [encoded](Scalar::is_encoded) scalar holds a number, and how SPIR-V declares it.
#[derive(Clone, Copy, Debug)]
pub struct FloatEncoding {
    /// SPIR-V's `FPEncoding`.
    pub number: u32,
    /// What allows the type.
    pub capability: Capability,
    /// What allows cooperative matrices of it, if there are any.
    pub matrices: Option<Capability>,
    exponent_bits: u32,
    fraction_bits: u32,
    top: Top,
}

const fn row(
    number: u32,
    capability: Capability,
    matrices: Option<Capability>,
    [exponent_bits, fraction_bits]: [u32; 2],
    top: Top,
) -> FloatEncoding {
    FloatEncoding { number, capability, matrices, exponent_bits, fraction_bits, top }
}

static ENCODINGS: [FloatEncoding; Scalar::ALL.len() - Scalar::COMPUTED] = [
    row(0, Capability::BFloat16TypeKHR, Some(Capability::BFloat16CooperativeMatrixKHR), [8, 7], Top::Special),
    row(4215, Capability::Float8EXT, Some(Capability::Float8CooperativeMatrixEXT), [5, 2], Top::Special),
    row(4214, Capability::Float8EXT, Some(Capability::Float8CooperativeMatrixEXT), [4, 3], Top::OneNan),
    row(4225, Capability::Float4EXT, None, [2, 1], Top::Numbers),
];

impl Scalar {
    /// Its encoding, unless it is a boolean, an integer or an IEEE 754 float.
    #[inline]
    pub fn encoding(self) -> Option<&'static FloatEncoding> {
        ENCODINGS.get((self as usize).checked_sub(Scalar::COMPUTED)?)
    }
}

impl FloatEncoding {
    fn sign(&self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of the greatest finite number.
    fn greatest(&self) -> u64 {
        match self.top {
            Top::Special => self.sign() - (1 << self.fraction_bits) - 1,
            Top::OneNan => self.sign() - 2,
            Top::Numbers => self.sign() - 1,
        }
    }

    /// The exponent of the last place of the subnormal numbers.
    fn least_exponent(&self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// The number that some bits stand for.
    #[cold]
    pub fn decode(&self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        let significand = magnitude - (steps << self.fraction_bits);
        let number = match magnitude.saturating_sub(self.greatest()) {
            0 => libm::scalbn(significand as f64, self.least_exponent() + steps as i32),
            1 if self.top == Top::Special => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign() == 0 { number } else { -number }
    }

    /// The bits of the nearest number, with ties to even.
    ///
    /// What is too large becomes an infinity, or without those a NaN, or without those the greatest number.
    #[cold]
    pub fn encode(&self, number: f64) -> u64 {
        if number.is_nan() {
            return self.sign() - 1;
        }
        let exponent = (number.abs().to_bits() >> 52) as i32 - 1023;
        let last_place = (exponent - self.fraction_bits as i32).max(self.least_exponent());
        let significand = libm::scalbn(number.abs(), -last_place).round_ties_even() as u32;
        let magnitude = (((last_place - self.least_exponent()) as u64) << self.fraction_bits) + u64::from(significand);
        let limit = self.greatest() + u64::from(self.top != Top::Numbers);
        magnitude.min(limit) | if number.is_sign_negative() { self.sign() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_bits_that_their_formats_define() {
        let cases = [
            (Scalar::BF16, 1.0, 0x3f80),
            (Scalar::BF16, -3.140625, 0xc049),
            (Scalar::BF16, f64::INFINITY, 0x7f80),
            (Scalar::E5M2, 57344.0, 0x7b),
            (Scalar::E5M2, 1.0 / 65536.0, 0x01),
            (Scalar::E5M2, f64::NEG_INFINITY, 0xfc),
            (Scalar::E4M3, 448.0, 0x7e),
            (Scalar::E4M3, 1.0 / 512.0, 0x01),
            (Scalar::E2M1, 0.5, 0x1),
            (Scalar::E2M1, -6.0, 0xf),
        ];
        for (scalar, number, bits) in cases {
            let encoding = scalar.encoding().unwrap();
            assert_eq!((encoding.encode(number), encoding.decode(bits)), (bits, number), "{scalar:?}");
        }
    }

    #[test]
    fn every_number_keeps_its_bits_and_ties_go_to_even() {
        for scalar in &Scalar::ALL[Scalar::COMPUTED..] {
            let encoding = scalar.encoding().unwrap();
            for bits in 0..encoding.greatest() {
                let (low, high) = (encoding.decode(bits), encoding.decode(bits + 1));
                assert_eq!(encoding.encode(-low), bits | encoding.sign(), "{scalar:?}");
                assert_eq!(encoding.encode(low.midpoint(high)), bits + bits % 2, "{scalar:?}");
            }
        }
    }

    #[test]
    fn what_is_too_large_becomes_the_pattern_after_the_greatest_number() {
        let bits =
            [Scalar::BF16, Scalar::E5M2, Scalar::E4M3, Scalar::E2M1].map(|it| it.encoding().unwrap().encode(1e39));
        assert_eq!(bits, [0x7f80, 0x7c, 0x7f, 0x7]);
        assert!(Scalar::E4M3.encoding().unwrap().decode(0x7f).is_nan());
    }
}
