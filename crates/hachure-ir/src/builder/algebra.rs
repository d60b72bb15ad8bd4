//! Peepholes on arithmetic and logic. Every rule is exact: `x + 0.0` stays, since `x` may be `-0.0`.

use super::Builder;
use super::simplify::Draft;
use crate::{Args, Flags, Op, Value, arith, fold, lit};

/// What an operation gives when one operand is a certain number in every lane.
#[derive(Clone, Copy)]
enum Outcome {
    Other,
    Number,
}

/// The number, and the outcome if it is the second operand, or either one of a commutative operation.
fn identities(op: Op) -> &'static [(f64, Outcome)] {
    use {Op::*, Outcome::*};
    match op {
        IAdd | ISub | FSub | BitwiseXor | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic
        | LogicalNotEqual => &[(0.0, Other)],
        FAdd => &[(-0.0, Other)],
        FMul | FDiv | UDiv | SDiv | VectorTimesScalar | MatrixTimesScalar | LogicalEqual => &[(1.0, Other)],
        IMul | LogicalAnd => &[(1.0, Other), (0.0, Number)],
        LogicalOr => &[(0.0, Other), (1.0, Number)],
        BitwiseAnd => &[(-1.0, Other), (0.0, Number)],
        BitwiseOr => &[(0.0, Other), (-1.0, Number)],
        _ => &[],
    }
}

impl Builder<'_> {
    pub(super) fn apply_algebra(&mut self, draft: Draft<'_>) -> Option<Value> {
        match *draft.args {
            [x] => self.apply_unary(draft, x),
            [x, y] if x == y && !x.is_const() => self.apply_to_equals(draft, x),
            [x, y] if draft.op.is_commutative() => {
                self.apply_binary(draft, x, y).or_else(|| self.apply_binary(draft, y, x))
            }
            [x, y] => self.apply_binary(draft, x, y),
            [condition, yes, no] if draft.op == Op::Select => self.apply_select(draft, condition, yes, no),
            _ => None,
        }
    }

    /// The operands of the instruction that gives a value, if that is an `op` with `N` of them.
    fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.def(value).filter(|def| def.op == op && !def.flags.contains(Flags::DECORATED))?.args.try_into().ok()
    }

    /// The value that is in every lane of a vector.
    fn splat_of(&self, value: Value) -> Option<Value> {
        let def = self.def(value).filter(|def| def.op == Op::CompositeConstruct && def.ty.is_vector())?;
        (self.type_of(def.args[0]).is_scalar() && def.args.iter().all(|&arg| arg == def.args[0])).then(|| def.args[0])
    }

    /// Whether a value is a constant with this number in every lane. Zeros differ by their sign.
    #[inline]
    fn is_number(&self, value: Value, number: f64) -> bool {
        let consts = &self.module.consts;
        let (Some(bits), Some(scalar)) = (consts.splat_bits(value), consts.type_of(value).scalar()) else {
            return false;
        };
        bits == if scalar.is_float() { arith::from_f64(scalar, number) } else { number as i64 as u64 & scalar.mask() }
    }

    fn emit_like(&mut self, draft: Draft<'_>, op: Op, args: &[Value]) -> Option<Value> {
        Some(self.emit_with(draft.flags, op, draft.ty, args))
    }

    fn apply_unary(&mut self, draft: Draft<'_>, x: Value) -> Option<Value> {
        let same = |b: &Self, value: Value| (b.type_of(value) == draft.ty).then_some(value);
        match draft.op {
            Op::Bitcast => same(self, x).or_else(|| {
                // Nothing has checked the width of a foreign type between the two casts.
                let is_checked = |source| self.type_of(source).is_numeric() && !self.has_foreign(draft.ty, &[x]);
                let [source] = self.operands_of(x, Op::Bitcast).filter(|&[source]| is_checked(source))?;
                self.emit_like(draft, Op::Bitcast, &[source])
            }),
            Op::FNegate | Op::SNegate | Op::Not | Op::Transpose => same(self, self.operands_of::<1>(x, draft.op)?[0]),
            Op::FAbs | Op::Floor | Op::Ceil | Op::Trunc => self.operands_of::<1>(x, draft.op).and(Some(x)),
            Op::Any | Op::All => self.splat_of(x),
            Op::LogicalNot => self.operands_of(x, Op::LogicalNot).map(|[inner]| inner).or_else(|| {
                let def = self.def(x).filter(|def| !def.flags.contains(Flags::DECORATED))?;
                let opposite = def.op.negation()?;
                let (flags, args) = (def.flags, Args::from_slice(def.args));
                self.emit_like(Draft { flags, ..draft }, opposite, &args)
            }),
            _ => None,
        }
    }

    fn apply_to_equals(&mut self, draft: Draft<'_>, x: Value) -> Option<Value> {
        match draft.op {
            Op::LogicalAnd | Op::LogicalOr | Op::BitwiseAnd | Op::BitwiseOr if self.type_of(x) == draft.ty => Some(x),
            Op::ISub | Op::BitwiseXor | Op::INotEqual => Some(self.number(draft.ty, 0.0)),
            Op::IEqual => Some(self.number(draft.ty, 1.0)),
            _ => None,
        }
    }

    #[inline]
    fn apply_binary(&mut self, draft: Draft<'_>, x: Value, y: Value) -> Option<Value> {
        match y.as_inst().map(|id| self.body.op(id)) {
            Some(Op::FNegate | Op::CompositeConstruct) => self.absorb(draft, x, y),
            None if y.is_const() => self.apply_identity(draft, x, y).or_else(|| self.apply_constant(draft, x, y)),
            _ => None,
        }
    }

    /// Takes over the negation or the splat that gives `y`.
    fn absorb(&mut self, draft: Draft<'_>, x: Value, y: Value) -> Option<Value> {
        match draft.op {
            Op::FAdd => self.operands_of(y, Op::FNegate).and_then(|[z]| self.emit_like(draft, Op::FSub, &[x, z])),
            Op::FSub => self.operands_of(y, Op::FNegate).and_then(|[z]| self.emit_like(draft, Op::FAdd, &[x, z])),
            Op::FMul => self.splat_of(y).and_then(|scalar| self.emit_like(draft, Op::VectorTimesScalar, &[x, scalar])),
            _ => None,
        }
    }

    fn apply_identity(&mut self, draft: Draft<'_>, x: Value, constant: Value) -> Option<Value> {
        let &(number, outcome) = identities(draft.op).iter().find(|&&(number, _)| self.is_number(constant, number))?;
        match outcome {
            _ if draft.ty.is_float() && !fold::has_default_floats(self.module) => None,
            Outcome::Number => Some(self.number(draft.ty, number)),
            Outcome::Other if self.type_of(x) == draft.ty => Some(x),
            Outcome::Other => self.emit_like(draft, Op::Bitcast, &[x]),
        }
    }

    fn apply_constant(&mut self, draft: Draft<'_>, x: Value, constant: Value) -> Option<Value> {
        match draft.op {
            // A relaxed sum may have wrapped early, so only full-width ones are regrouped.
            Op::IAdd | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor
                if !draft.flags.contains(Flags::RELAXED) =>
            {
                let [inner, earlier] = self.operands_of(x, draft.op)?;
                let both = fold(self.module, draft.op, draft.ty, &[earlier, constant])?;
                self.emit_like(draft, draft.op, &[inner, both])
            }
            // Booleans in buffers travel as integers.
            Op::INotEqual if self.is_number(constant, 0.0) => {
                let [condition, yes, no] = self.operands_of(x, Op::Select)?;
                (self.is_number(yes, 1.0) && self.is_number(no, 0.0) && self.type_of(condition) == draft.ty)
                    .then_some(condition)
            }
            Op::LogicalEqual if self.is_number(constant, 0.0) => self.emit_like(draft, Op::LogicalNot, &[x]),
            Op::LogicalNotEqual if self.is_number(constant, 1.0) => self.emit_like(draft, Op::LogicalNot, &[x]),
            _ => None,
        }
    }

    fn apply_select(&mut self, draft: Draft<'_>, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let consts = &self.module.consts;
        match consts.splat_bits(condition) {
            Some(bits) => return Some(if bits != 0 { yes } else { no }),
            None if yes == no || consts.is_undef(no) => return Some(yes),
            None if consts.is_undef(yes) => return Some(no),
            None => {}
        }
        if condition.is_const()
            && draft.ty.is_vector()
            && let Some(known) = arith::Num::of_const(consts, condition)
        {
            let lane = |(&bits, lane): (&u64, u32)| lit(lane + if bits != 0 { 0 } else { draft.ty.lanes() });
            let args: Args = [yes, no].into_iter().chain(known.components().iter().zip(0..).map(lane)).collect();
            return self.emit_like(draft, Op::VectorShuffle, &args);
        }
        let has_lanes_of_result = self.type_of(condition) == draft.ty;
        let negated = self.operands_of(condition, Op::LogicalNot).map(|[inner]| inner);
        match negated {
            // `a || b` arrives as `!a ? b : a`.
            Some(inner) => self.emit_like(draft, Op::Select, &[inner, no, yes]),
            None if !has_lanes_of_result => None,
            None if self.body.negates(condition, no) => self.emit_like(draft, Op::LogicalOr, &[no, yes]),
            None if self.is_number(no, 0.0) || no == condition => {
                self.emit_like(draft, Op::LogicalAnd, &[condition, yes])
            }
            None if self.is_number(yes, 1.0) || yes == condition => {
                self.emit_like(draft, Op::LogicalOr, &[condition, no])
            }
            None if self.is_number(yes, 0.0) && self.is_number(no, 1.0) => {
                self.emit_like(draft, Op::LogicalNot, &[condition])
            }
            None => None,
        }
    }
}
