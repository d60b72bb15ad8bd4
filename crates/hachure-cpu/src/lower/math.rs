//! Lowering the operations that work lane by lane, to the few that the machine has.

use crate::code::Alu::{self, *};
use crate::graph::{Graph, Id, Node};
use hachure_ir::Op;
use std::f32::consts::{LN_2, LOG2_E, PI};

const SIGN: u32 = 1 << 31;

/// The operations that the machine has as they are.
fn direct(op: Op) -> Option<Alu> {
    Some(match op {
        Op::Select => Select,
        Op::FAdd => FAdd,
        Op::FSub => FSub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => FMul,
        Op::FDiv => FDiv,
        Op::FMod => Mod,
        Op::Fma => MulAdd,
        Op::FMix => Mix,
        Op::FClamp => Clamp,
        Op::Fract => Fract,
        Op::Floor => Floor,
        Op::Ceil => Ceil,
        Op::Trunc => Trunc,
        Op::Round | Op::RoundEven => Round,
        Op::Sqrt => Sqrt,
        Op::FSign => Sign,
        Op::Sin => Sin,
        Op::Cos => Cos,
        Op::Exp2 => Exp2,
        Op::Log2 => Log2,
        Op::Atan2 => Atan2,
        Op::IAdd => IAdd,
        Op::ISub => ISub,
        Op::IMul => IMul,
        Op::SDiv => SDiv,
        Op::UDiv => UDiv,
        Op::SMin => SMin,
        Op::SMax => SMax,
        Op::UMin => UMin,
        Op::UMax => UMax,
        Op::BitwiseAnd | Op::LogicalAnd => And,
        Op::BitwiseOr | Op::LogicalOr => Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Xor,
        Op::ShiftLeftLogical => ShiftLeft,
        Op::ShiftRightLogical => ShiftRight,
        Op::ShiftRightArithmetic => ShiftRightSigned,
        Op::BitCount => BitCount,
        Op::BitReverse => BitReverse,
        Op::ConvertFToS => FloatToSigned,
        Op::ConvertFToU => FloatToUnsigned,
        Op::ConvertSToF => SignedToFloat,
        Op::ConvertUToF => UnsignedToFloat,
        _ => return None,
    })
}

/// A comparison as one of the machine's, with whether to swap its operands and whether to invert its result.
fn comparison(op: Op) -> Option<(Alu, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => (IEqual, false, false),
        Op::INotEqual => (IEqual, false, true),
        Op::SLessThan => (SLess, false, false),
        Op::SGreaterThan => (SLess, true, false),
        Op::SGreaterThanEqual => (SLess, false, true),
        Op::SLessThanEqual => (SLess, true, true),
        Op::ULessThan => (ULess, false, false),
        Op::UGreaterThan => (ULess, true, false),
        Op::UGreaterThanEqual => (ULess, false, true),
        Op::ULessThanEqual => (ULess, true, true),
        Op::FOrdEqual => (FEqual, false, false),
        Op::FUnordNotEqual => (FEqual, false, true),
        Op::FOrdLessThan => (FLess, false, false),
        Op::FOrdGreaterThan => (FLess, true, false),
        Op::FUnordGreaterThanEqual => (FLess, false, true),
        Op::FUnordLessThanEqual => (FLess, true, true),
        Op::FOrdLessThanEqual => (FLessEqual, false, false),
        Op::FOrdGreaterThanEqual => (FLessEqual, true, false),
        Op::FUnordGreaterThan => (FLessEqual, false, true),
        Op::FUnordLessThan => (FLessEqual, true, true),
        _ => return None,
    })
}

impl Graph {
    pub fn with_bits(&mut self, op: Alu, x: Id, bits: u32) -> Id {
        let constant = self.bits(bits);
        self.alu(op, [x, constant])
    }

    pub fn with_float(&mut self, op: Alu, x: Id, number: f32) -> Id {
        self.with_bits(op, x, number.to_bits())
    }

    /// Applies some operations of one operand, first to last.
    pub fn chain(&mut self, x: Id, ops: &[Alu]) -> Id {
        ops.iter().fold(x, |value, &op| self.alu(op, [value]))
    }

    pub fn negate(&mut self, x: Id) -> Id {
        self.with_bits(Xor, x, SIGN)
    }

    pub fn abs(&mut self, x: Id) -> Id {
        self.with_bits(And, x, !SIGN)
    }

    fn not(&mut self, x: Id) -> Id {
        self.with_bits(Xor, x, !0)
    }

    /// `magnitude`, which is not negative, with the sign of `x`.
    fn signed_like(&mut self, magnitude: Id, x: Id) -> Id {
        let sign = self.with_bits(And, x, SIGN);
        self.alu(Or, [magnitude, sign])
    }

    fn exp(&mut self, x: Id) -> Id {
        let scaled = self.with_float(FMul, x, LOG2_E);
        self.alu(Exp2, [scaled])
    }

    fn log(&mut self, x: Id) -> Id {
        let binary = self.alu(Log2, [x]);
        self.with_float(FMul, binary, LN_2)
    }

    /// One lane of an operation, if the CPU can run it.
    pub fn lane(&mut self, op: Op, args: &[Id]) -> Option<Id> {
        let args: [Id; 4] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(Id::ZERO));
        let [x, y, ..] = args;
        if let Some((test, swaps, inverts)) = comparison(op) {
            let holds = self.alu(test, if swaps { [y, x] } else { [x, y] });
            return Some(if inverts { self.not(holds) } else { holds });
        }
        let found = direct(op).map(|op| self.alu(op, args)).or_else(|| self.float_op(op, args));
        found.or_else(|| self.transcendental(op, x, y)).or_else(|| self.integer_op(op, args))
    }

    fn float_op(&mut self, op: Op, [x, y, z, _]: [Id; 4]) -> Option<Id> {
        Some(match op {
            Op::FNegate => self.negate(x),
            Op::FAbs => self.abs(x),
            Op::FMin | Op::FMax => {
                // GPUs pass over a NaN, and effects count on that.
                let (quick, sure) = if op == Op::FMin { (FMin, MinNumber) } else { (FMax, MaxNumber) };
                match [x, y].map(|operand| self.is_number(operand)) {
                    [_, true] => self.alu(quick, [x, y]),
                    [true, _] => self.alu(quick, [y, x]),
                    _ => self.alu(sure, [x, y]),
                }
            }
            Op::Radians => self.with_float(FMul, x, PI / 180.0),
            Op::Degrees => self.with_float(FMul, x, 1f32.to_degrees()),
            Op::IsNan => self.lane(Op::FUnordNotEqual, &[x, x])?,
            Op::IsInf => {
                let magnitude = self.abs(x);
                self.with_float(FEqual, magnitude, f32::INFINITY)
            }
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let sides = [[x, y], [y, x]].map(|args| self.alu(FLess, args));
                let differ = self.alu(Or, sides);
                if op == Op::FUnordEqual { self.not(differ) } else { differ }
            }
            Op::Step => {
                let (is_below, one) = (self.alu(FLess, [y, x]), self.float(1.0));
                self.alu(Select, [is_below, Id::ZERO, one])
            }
            Op::SmoothStep => {
                let parts = [z, y].map(|value| self.alu(FSub, [value, x]));
                let fraction = self.alu(FDiv, parts);
                self.alu(Smooth, [fraction])
            }
            Op::FRem => {
                let quotient = self.alu(FDiv, [x, y]);
                let whole = self.alu(Trunc, [quotient]);
                self.alu(NegMulAdd, [y, whole, x])
            }
            Op::NMin | Op::NMax => {
                let (beats, is_nan) =
                    (self.alu(FLess, if op == Op::NMin { [y, x] } else { [x, y] }), self.lane(Op::IsNan, &[x])?);
                let wins = self.alu(Or, [beats, is_nan]);
                self.alu(Select, [wins, y, x])
            }
            Op::NClamp => self.lane(Op::NMax, &[x, y]).and_then(|raised| self.lane(Op::NMin, &[raised, z]))?,
            Op::InverseSqrt => {
                let (one, root) = (self.float(1.0), self.alu(Sqrt, [x]));
                self.alu(FDiv, [one, root])
            }
            Op::Ldexp => {
                // In two steps, as 2 to the whole exponent may not be a float.
                let half = self.with_bits(ShiftRightSigned, y, 1);
                let powers =
                    [half, self.alu(ISub, [y, half])].map(|exponent| self.chain(exponent, &[SignedToFloat, Exp2]));
                powers.into_iter().fold(x, |product, power| self.alu(FMul, [product, power]))
            }
            Op::QuantizeToF16 => {
                let rounded = self.chain(x, &[FloatToHalf, HalfToFloat]);
                let (magnitude, zero) = (self.abs(rounded), self.signed_like(Id::ZERO, x));
                let is_tiny = self.with_float(FLess, magnitude, half::f16::MIN_POSITIVE.to_f32());
                self.alu(Select, [is_tiny, zero, rounded])
            }
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.pure(Node::Derivative(x, 0)),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.pure(Node::Derivative(x, 1)),
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => {
                let slopes = [0, 1].map(|axis| self.pure(Node::Derivative(x, axis))).map(|slope| self.abs(slope));
                self.alu(FAdd, slopes)
            }
            _ => return None,
        })
    }

    fn transcendental(&mut self, op: Op, x: Id, y: Id) -> Option<Id> {
        if !(Op::Tan..=Op::Log).contains(&op) {
            return None;
        }
        let one = self.float(1.0);
        Some(match op {
            Op::Exp => self.exp(x),
            Op::Log => self.log(x),
            Op::Pow => self.power(x, y),
            Op::Tan => {
                let sides = [Sin, Cos].map(|op| self.alu(op, [x]));
                self.alu(FDiv, sides)
            }
            Op::Atan => self.alu(Atan2, [x, one]),
            Op::Asin | Op::Acos => {
                let factors = [FSub, FAdd].map(|op| self.alu(op, [one, x]));
                let square = self.alu(FMul, factors);
                let other = self.alu(Sqrt, [square]);
                self.alu(Atan2, if op == Op::Asin { [x, other] } else { [other, x] })
            }
            Op::Sinh | Op::Cosh => {
                let powers = [x, self.negate(x)].map(|exponent| self.exp(exponent));
                let twice = self.alu(if op == Op::Sinh { FSub } else { FAdd }, powers);
                self.with_float(FMul, twice, 0.5)
            }
            Op::Tanh => {
                // From the side on which the power cannot overflow.
                let exponent = self.with_bits(Or, x, SIGN);
                let scaled = self.with_float(FMul, exponent, 2.0 * LOG2_E);
                let power = self.alu(Exp2, [scaled]);
                let parts = [FSub, FAdd].map(|op| self.alu(op, [one, power]));
                let magnitude = self.alu(FDiv, parts);
                self.signed_like(magnitude, x)
            }
            Op::Asinh | Op::Acosh => {
                let (magnitude, square) =
                    (self.abs(x), self.alu(if op == Op::Asinh { MulAdd } else { MulSub }, [x, x, one]));
                let root = self.alu(Sqrt, [square]);
                let sum = self.alu(FAdd, [magnitude, root]);
                let logarithm = self.log(sum);
                self.signed_like(logarithm, x)
            }
            Op::Atanh => {
                let parts = [FAdd, FSub].map(|op| self.alu(op, [one, x]));
                let ratio = self.alu(FDiv, parts);
                let twice = self.log(ratio);
                self.with_float(FMul, twice, 0.5)
            }
            _ => return None,
        })
    }

    /// The power of a negative base is undefined. Skia makes it zero and GPUs NaN, so both draw black, and here it is
    /// zero. But both work out constants exactly, and GPUs multiply for the exponents 1, 2 and 4, which effects rely on.
    fn power(&mut self, x: Id, y: Id) -> Id {
        let [base, exponent] = [x, y].map(|operand| self.as_bits(operand).map(f32::from_bits));
        let product = |graph: &mut Graph, base, count| (1..count).fold(base, |power, _| graph.alu(FMul, [power, base]));
        match (base, exponent) {
            (Some(base), Some(whole)) if base < 0.0 && whole.fract() == 0.0 => self.float(base.powf(whole)),
            (_, Some(count @ (1.0 | 2.0 | 4.0))) => product(self, x, count as u32),
            (_, Some(count @ (0.5 | 3.0 | 5.0))) => {
                // In this order of operands a NaN gets through.
                let base = self.alu(FMax, [Id::ZERO, x]);
                if count == 0.5 { self.alu(Sqrt, [base]) } else { product(self, base, count as u32) }
            }
            _ => self.alu(Pow, [x, y]),
        }
    }

    fn integer_op(&mut self, op: Op, [x, y, z, w]: [Id; 4]) -> Option<Id> {
        Some(match op {
            Op::Not | Op::LogicalNot => self.not(x),
            Op::SNegate => self.alu(ISub, [Id::ZERO, x]),
            Op::SAbs => self.lane(Op::SNegate, &[x]).map(|negated| self.alu(SMax, [x, negated]))?,
            Op::SSign => {
                let raised = self.with_bits(SMax, x, !0);
                self.with_bits(SMin, raised, 1)
            }
            Op::SClamp | Op::UClamp => {
                let (max, min) = if op == Op::SClamp { (SMax, SMin) } else { (UMax, UMin) };
                let raised = self.alu(max, [x, y]);
                self.alu(min, [raised, z])
            }
            Op::UMod | Op::SRem => {
                let quotient = self.alu(if op == Op::UMod { UDiv } else { SDiv }, [x, y]);
                let multiple = self.alu(IMul, [quotient, y]);
                self.alu(ISub, [x, multiple])
            }
            Op::SMod => {
                let remainder = self.lane(Op::SRem, &[x, y])?;
                let signs = self.alu(Xor, [remainder, y]);
                let tests = [self.alu(SLess, [signs, Id::ZERO]), self.alu(ULess, [Id::ZERO, remainder])];
                let is_off = self.alu(And, tests);
                let correction = self.alu(And, [is_off, y]);
                self.alu(IAdd, [remainder, correction])
            }
            Op::FindUMsb => {
                let (top, zeros) = (self.bits(31), self.alu(LeadingZeros, [x]));
                self.alu(ISub, [top, zeros])
            }
            Op::FindSMsb | Op::FindILsb => {
                let (with, other) = match op {
                    Op::FindSMsb => (Xor, self.with_bits(ShiftRightSigned, x, 31)),
                    _ => (And, self.alu(ISub, [Id::ZERO, x])),
                };
                let bits = self.alu(with, [x, other]);
                self.lane(Op::FindUMsb, &[bits])?
            }
            Op::BitFieldUExtract | Op::BitFieldSExtract => self.extract(op == Op::BitFieldSExtract, x, y, z),
            Op::BitFieldInsert => {
                let all = self.bits(!0);
                let ones = self.extract(false, all, Id::ZERO, w);
                let [mask, field] = [ones, y].map(|bits| self.alu(ShiftLeft, [bits, z]));
                let difference = self.alu(Xor, [x, field]);
                let change = self.alu(And, [difference, mask]);
                self.alu(Xor, [x, change])
            }
            _ => return None,
        })
    }

    fn extract(&mut self, is_signed: bool, x: Id, offset: Id, count: Id) -> Id {
        let width = self.bits(32);
        let spare = self.alu(ISub, [width, count]);
        let above = self.alu(ISub, [spare, offset]);
        let topmost = self.alu(ShiftLeft, [x, above]);
        let field = self.alu(if is_signed { ShiftRightSigned } else { ShiftRight }, [topmost, spare]);
        let has_bits = self.alu(ULess, [Id::ZERO, count]);
        self.alu(And, [field, has_bits])
    }

    /// One lane of an operation with two results.
    pub fn pair(&mut self, op: Op, x: Id, y: Id) -> [Id; 2] {
        match op {
            Op::UMulExtended => [IMul, UMulHigh].map(|op| self.alu(op, [x, y])),
            Op::SMulExtended => [IMul, SMulHigh].map(|op| self.alu(op, [x, y])),
            Op::IAddCarry | Op::ISubBorrow => {
                let low = self.alu(if op == Op::IAddCarry { IAdd } else { ISub }, [x, y]);
                let wrapped = self.alu(ULess, if op == Op::IAddCarry { [low, x] } else { [x, y] });
                [low, self.with_bits(And, wrapped, 1)]
            }
            Op::Modf | Op::ModfStruct => {
                let whole = self.alu(Trunc, [x]);
                [self.alu(FSub, [x, whole]), whole]
            }
            _ => {
                let magnitude = self.abs(x);
                let (biased, fraction) =
                    (self.with_bits(ShiftRight, magnitude, 23), self.with_bits(And, x, SIGN | 0x7f_ffff));
                let is_normal = self.alu(ULess, [Id::ZERO, biased]);
                let parts = [self.with_float(Or, fraction, 0.5), self.with_bits(ISub, biased, 126)];
                parts.map(|part| self.alu(And, [part, is_normal]))
            }
        }
    }
}
