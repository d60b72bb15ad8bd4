//! Code that converts between a format's channel codes and the values that a shader sees.
//!
//! Values and codes have one lane for each of the format's channels. Codes are unsigned, with two's complement for
//! signed classes. The arithmetic is that of OpenGL 4.6, sections 2.3.4, 2.3.5 and 8.26.

use hachure_ir::format::{Class, Format};
use hachure_ir::{Args, Builder, Op, Scalar, TypeId, Value};

const HALF_MANTISSA_BITS: u32 = 10;
const SINGLE_MANTISSA_BITS: u32 = 23;
/// A small float has a half's five exponent bits, and no sign.
const EXPONENT_BITS: u32 = 5;
const SMALLEST_NORMAL_HALF: f64 = 1.0 / 16384.0;

/// The channel that each lane stands for: in order, or all the same for a gather.
#[derive(Clone, Copy)]
pub struct Channels<'a> {
    pub format: &'a Format,
    pub only: Option<u32>,
}

impl<'a> Channels<'a> {
    pub fn of(format: &'a Format) -> Channels<'a> {
        Channels { format, only: None }
    }

    fn lanes(self) -> u32 {
        if self.only.is_some() { 4 } else { self.format.channels() }
    }

    /// A constant with a number for each lane's channel.
    pub fn constant(self, b: &mut Builder<'_>, scalar: Scalar, number: impl Fn(u32) -> f64) -> Value {
        let lanes: Args =
            (0..self.lanes()).map(|lane| b.number(scalar.ty(), number(self.only.unwrap_or(lane)))).collect();
        b.vector(&lanes)
    }

    /// The bits that each lane's code can have.
    pub fn mask(self, b: &mut Builder<'_>) -> Value {
        self.constant(b, Scalar::U32, |channel| f64::from(u32::MAX >> (32 - self.format.channel_bits(channel))))
    }

    fn max_code(self, b: &mut Builder<'_>, scalar: Scalar) -> Value {
        self.constant(b, scalar, |channel| self.format.max_code(channel).into())
    }

    fn sign_extend(self, b: &mut Builder<'_>, codes: Value) -> Value {
        let signed = b.bitcast(codes, Scalar::I32);
        if self.format.bits[0] == 32 {
            return signed;
        }
        let spare = self.constant(b, Scalar::I32, |channel| f64::from(32 - self.format.channel_bits(channel)));
        let raised = b.binary(Op::ShiftLeftLogical, signed, spare);
        b.binary(Op::ShiftRightArithmetic, raised, spare)
    }

    pub fn decode(self, b: &mut Builder<'_>, codes: Value) -> Value {
        match self.format.class {
            Class::Uint => codes,
            Class::Sint => self.sign_extend(b, codes),
            Class::Unorm => self.to_fraction(b, codes),
            Class::Snorm => {
                let signed = self.sign_extend(b, codes);
                self.to_fraction(b, signed)
            }
            Class::Float if self.format.bits[0] == 32 => b.bitcast(codes, Scalar::F32),
            Class::Float => self.map_lanes(b, codes, |b, code, bits| {
                let half =
                    if bits == 16 { code } else { b.binary_number(Op::ShiftLeftLogical, code, f64::from(15 - bits)) };
                let pair = b.emit(Op::UnpackHalf2x16, TypeId::VEC2, &[half]);
                b.extract(pair, 0)
            }),
        }
    }

    /// A division may be a few units off, but the ends of the range must come out exact.
    fn to_fraction(self, b: &mut Builder<'_>, integers: Value) -> Value {
        let (number, max) = (b.convert(integers, Scalar::F32), self.max_code(b, Scalar::F32));
        let fraction = b.binary(Op::FDiv, number, max);
        let (magnitude, end) = match self.format.class {
            Class::Snorm => (b.unary(Op::FAbs, number), b.unary(Op::FSign, number)),
            _ => (number, self.constant(b, Scalar::F32, |_| 1.0)),
        };
        let is_at_end = b.compare(Op::FOrdGreaterThanEqual, magnitude, max);
        b.select(is_at_end, end, fraction)
    }

    /// Values out of range saturate, and no code has bits beyond its channel.
    pub fn encode(self, b: &mut Builder<'_>, values: Value) -> Value {
        let is_wide = self.format.bits[0] == 32;
        let codes = match self.format.class {
            _ if is_wide => return b.bitcast(values, Scalar::U32),
            Class::Uint => {
                let max = self.max_code(b, Scalar::U32);
                return b.binary(Op::UMin, values, max);
            }
            Class::Sint => {
                let least = self.constant(b, Scalar::I32, |channel| -f64::from(self.format.max_code(channel)) - 1.0);
                let max = self.max_code(b, Scalar::I32);
                b.ternary(Op::SClamp, values, least, max)
            }
            Class::Unorm | Class::Snorm => self.round_fraction(b, values),
            Class::Float => return self.encode_floats(b, values),
        };
        let (codes, mask) = (b.bitcast(codes, Scalar::U32), self.mask(b));
        b.binary(Op::BitwiseAnd, codes, mask)
    }

    /// Ties go away from zero.
    fn round_fraction(self, b: &mut Builder<'_>, values: Value) -> Value {
        let is_signed = self.format.class == Class::Snorm;
        let [least, one, mut half] =
            [if is_signed { -1.0 } else { 0.0 }, 1.0, 0.5].map(|number| self.constant(b, Scalar::F32, |_| number));
        let (clamped, max) = (b.ternary(Op::FClamp, values, least, one), self.max_code(b, Scalar::F32));
        if is_signed {
            let sign = b.unary(Op::FSign, clamped);
            half = b.binary(Op::FMul, sign, half);
        }
        let scaled = b.binary(Op::FMul, clamped, max);
        let nudged = b.binary(Op::FAdd, scaled, half);
        b.convert(nudged, if is_signed { Scalar::I32 } else { Scalar::U32 })
    }

    fn encode_floats(self, b: &mut Builder<'_>, values: Value) -> Value {
        let values = if self.format.bits[0] == 16 { values } else { self.quantize(b, values) };
        self.map_lanes(b, values, |b, value, bits| {
            let zero = b.f32(0.0);
            let pair = b.vector(&[value, zero]);
            let half = b.emit(Op::PackHalf2x16, TypeId::U32, &[pair]);
            if bits == 16 {
                return half;
            }
            let code = b.binary_number(Op::ShiftRightLogical, half, f64::from(15 - bits));
            b.binary_number(Op::BitwiseAnd, code, f64::from((1 << bits) - 1))
        })
    }

    /// Rounds toward zero to what 11 and 10-bit floats can hold. Negatives become 0; infinity and NaN stay.
    pub fn quantize(self, b: &mut Builder<'_>, values: Value) -> Value {
        let mantissa_bits = |channel| self.format.channel_bits(channel) - EXPONENT_BITS;
        let step = |channel| SMALLEST_NORMAL_HALF / f64::from(1 << mantissa_bits(channel));
        let greatest =
            |channel| 65536.0 - f32::from(1u16 << (HALF_MANTISSA_BITS + EXPONENT_BITS - mantissa_bits(channel)));
        // As integers, floats keep their order, and no NaN can slip through a clamp.
        let bits = b.bitcast(values, Scalar::I32);
        let (zero, max) = (
            self.constant(b, Scalar::I32, |_| 0.0),
            self.constant(b, Scalar::I32, |each| greatest(each).to_bits().into()),
        );
        let clamped = b.ternary(Op::SClamp, bits, zero, max);
        let kept = self.constant(b, Scalar::I32, |each| f64::from(-1 << (SINGLE_MANTISSA_BITS - mantissa_bits(each))));
        let normal = b.binary(Op::BitwiseAnd, clamped, kept);
        let (normal, clamped) = (b.bitcast(normal, Scalar::F32), b.bitcast(clamped, Scalar::F32));

        let [scale, size] =
            [self.constant(b, Scalar::F32, |each| 1.0 / step(each)), self.constant(b, Scalar::F32, step)];
        let steps = b.binary(Op::FMul, clamped, scale);
        let whole_steps = b.unary(Op::Floor, steps);
        let subnormal = b.binary(Op::FMul, whole_steps, size);
        // Below the smallest normal the fixed step is the coarser grid, and above it the finer.
        let finite = b.binary(Op::FMin, normal, subnormal);

        let infinity = self.constant(b, Scalar::I32, |_| f32::INFINITY.to_bits().into());
        let magnitude = b.binary_number(Op::BitwiseAnd, bits, i32::MAX.into());
        let (is_nan, is_infinite) =
            (b.compare(Op::SGreaterThan, magnitude, infinity), b.compare(Op::IEqual, bits, infinity));
        let (number, nan) = (b.select(is_infinite, values, finite), b.bitcast(magnitude, Scalar::F32));
        b.select(is_nan, nan, number)
    }

    fn map_lanes(
        self,
        b: &mut Builder<'_>,
        vector: Value,
        convert: impl Fn(&mut Builder<'_>, Value, u32) -> Value,
    ) -> Value {
        let lane = |lane| {
            let value = b.extract(vector, lane);
            convert(b, value, self.format.channel_bits(lane))
        };
        let lanes: Args = (0..self.lanes()).map(lane).collect();
        b.vector(&lanes)
    }
}

/// The first `lanes` of a texel that has these channels. Missing ones are 0, or `opaque` for alpha.
pub fn pad(b: &mut Builder<'_>, channels: Value, lanes: u32, opaque: f64) -> Value {
    let ty = b.type_of(channels);
    let mut parts = Args::from_slice(&[b.truncate(channels, lanes.min(ty.lanes()))]);
    parts.extend((ty.lanes()..lanes).map(|lane| b.number(ty.with_lanes(1), if lane == 3 { opaque } else { 0.0 })));
    b.vector(&parts)
}

/// The channels of a format, from a texel that a shader stores.
pub fn channels_of(b: &mut Builder<'_>, format: &Format, texel: Value) -> Value {
    let channels = pad(b, texel, format.channels(), 1.0);
    b.convert(channels, format.class.scalar())
}

/// The texel of type `ty` that a shader loads, from the channels of a format.
pub fn texel_of(b: &mut Builder<'_>, channels: Value, ty: TypeId) -> Value {
    let texel = pad(b, channels, ty.lanes(), 1.0);
    ty.scalar().map_or(texel, |scalar| b.convert(texel, scalar))
}
