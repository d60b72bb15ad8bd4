//! Constants as glslang has them: a `float` keeps the digits of a `double` until it leaves the constant expression.
//!
//! So `double d = 0.1;` is as exact as `0.1lf`, and `16777217.0 - 16777216.0` is 1. Each expression still holds its
//! 32-bit constant, and the further digits are kept beside it. The smaller floats do the same, and then drop their further digits.

use crate::builtin::Code;
use crate::feature::Rules;
use crate::lower::{compute, fold};
use crate::names::Name;
use crate::parse::Parser;
use crate::tree::{ExprId, ExprKind, List, Operation};
use hachure_ir::arith::{self, Num};
use hachure_ir::{Args, Op, Scalar, TypeId, Value};

/// What a constant expression is worth before it is rounded.
#[derive(Clone, Copy, Debug)]
pub enum Wide {
    /// A scalar, vector or matrix of doubles.
    Number(Value),
    /// An array or a struct that was made of these expressions.
    Parts(List),
}

fn is_narrow(ty: TypeId) -> bool {
    ty.is_real() && ty.bits() <= 32
}

impl Parser<'_> {
    #[inline]
    pub fn has_wide_constants(&self) -> bool {
        cfg!(feature = "glslang") && self.follows(Rules::WIDE_CONSTANTS)
    }

    /// Keeps all the digits of a `float` or `float16_t` literal.
    pub fn keep_digits(&mut self, literal: ExprId, spelling: Name) -> Option<()> {
        let digits = self.names[spelling].trim_end_matches(['f', 'F', 'h', 'H']).parse::<f64>().ok();
        let number = digits.filter(|&number| self.known(literal) != Some(number))?;
        let (ty, wide) = (self.tree[literal].ty.id(), self.module.consts.scalar(Scalar::F64.ty(), number.to_bits()));
        if ty != TypeId::F32 {
            self.tree[literal].kind = ExprKind::Const(self.convert_constant(wide, ty)?);
        }
        self.tree.wide.insert(literal, Wide::Number(wide));
        Some(())
    }

    /// Gives an expression the further digits of another that it stands for.
    pub fn share_digits(&mut self, from: ExprId, to: ExprId) {
        if let Some(&wide) = self.tree.wide.get(&from) {
            self.tree.wide.insert(to, wide);
        }
    }

    /// Gives the negative of a scalar the further digits of that scalar.
    pub fn negate_digits(&mut self, scalar: ExprId, negative: ExprId) {
        if let Some(&Wide::Number(wide)) = self.tree.wide.get(&scalar)
            && let Some(bits) = self.module.consts.bits(wide)
        {
            let wide = self.module.consts.number(Scalar::F64.ty(), -f64::from_bits(bits));
            self.tree.wide.insert(negative, Wide::Number(wide));
        }
    }

    /// Gives a vector the further digits of the scalars that it was made of. One scalar fills all its lanes.
    pub fn gather_digits(&mut self, vector: ExprId, scalars: &[ExprId]) -> Option<()> {
        scalars.iter().find(|scalar| self.tree.wide.contains_key(scalar))?;
        let ty = self.tree[vector].ty.id().with_scalar(Scalar::F64);
        let lanes = scalars.iter().cycle().take(ty.lanes() as usize).map(|&scalar| self.widen(scalar));
        let lanes = lanes.collect::<Option<Args>>()?;
        self.tree.wide.insert(vector, Wide::Number(self.module.consts.composite(ty, &lanes)));
        Some(())
    }

    /// Computes a folded expression again with doubles, where that can give another result.
    pub fn refold(&mut self, id: ExprId, kind: ExprKind, operands: &[ExprId]) -> Option<()> {
        let ty = self.tree[id].ty.id();
        if let ExprKind::Apply(Operation::Builtin(builtin), _) = kind
            && let Code::Op(op @ (Op::Pow | Op::Round)) = builtin.code
        {
            return self.fold_as_c(id, op, operands);
        }
        let only_moves = match kind {
            ExprKind::Binary(..) | ExprKind::Apply(Operation::Convert, _) => false,
            // The others would show the bits of their operands.
            ExprKind::Apply(Operation::Builtin(_), _) => {
                let mut types = operands.iter().map(|&operand| self.tree[operand].ty.id()).chain([ty]);
                types.all(|each| is_narrow(each) || each.is_bool()).then_some(false)?
            }
            ExprKind::Apply(Operation::Op(_) | Operation::Texture(_), _) => return None,
            _ => true,
        };
        let has_digits = operands.iter().any(|operand| self.tree.wide.contains_key(operand));
        let is_spec = self.module.consts.is_spec(self.tree[id].constant()?);
        if is_spec || !has_digits && (only_moves || !is_narrow(ty)) {
            return None;
        }
        match (kind, operands.first().and_then(|first| self.tree.wide.get(first).copied())) {
            (ExprKind::Apply(Operation::Construct, parts), _) if !ty.is_numeric() => {
                self.tree.wide.insert(id, Wide::Parts(parts));
            }
            (ExprKind::Member(_, index), Some(Wide::Parts(parts))) => {
                self.share_digits(*self.tree.exprs_of(parts).get(index as usize)?, id);
            }
            (ExprKind::Index(_, index), Some(Wide::Parts(parts))) => {
                self.share_digits(*self.tree.exprs_of(parts).get(self.known(index)? as usize)?, id);
            }
            _ => {
                let args: Args = operands.iter().map(|&operand| self.widen(operand)).collect::<Option<_>>()?;
                let result = if is_narrow(ty) { ty.with_scalar(Scalar::F64) } else { ty };
                let wide = fold(self.module, |b| compute(b, kind, result, &args, self.stage))?;
                if !only_moves {
                    self.tree[id].kind = ExprKind::Const(self.convert_constant(wide, ty)?);
                }
                if is_narrow(ty) {
                    self.tree.wide.insert(id, Wide::Number(wide));
                }
            }
        }
        Some(())
    }

    /// Where GLSL leaves the result open, glslang has C's power of a negative base, and rounds a half upward.
    fn fold_as_c(&mut self, id: ExprId, op: Op, operands: &[ExprId]) -> Option<()> {
        let ty = Some(self.tree[id].ty.id()).filter(|&ty| is_narrow(ty))?;
        let mut number =
            |operand: &ExprId| self.widen(*operand).and_then(|wide| Num::of_const(&self.module.consts, wide));
        let (first, last) = (number(operands.first()?)?, number(operands.last()?)?);
        let wide = Num::from_fn(first.ty, |lane| {
            let [x, y] = [first, last].map(|each| f64::from_bits(each.lanes[lane]));
            if op == Op::Pow { libm::pow(x, y) } else { (x + 0.5).floor() }.to_bits()
        });
        let wide = wide.is_finite().then(|| wide.to_const(&mut self.module.consts))?;
        self.tree[id].kind = ExprKind::Const(self.convert_constant(wide, ty)?);
        self.tree.wide.insert(id, Wide::Number(wide));
        Some(())
    }

    /// The value of a numeric constant, with doubles for its floats.
    fn widen(&mut self, expr: ExprId) -> Option<Value> {
        let (ty, value) = (self.tree[expr].ty.id(), self.tree[expr].constant()?);
        match self.tree.wide.get(&expr) {
            _ if self.module.consts.is_spec(value) => None,
            Some(&Wide::Number(wide)) => Some(wide),
            _ if is_narrow(ty) => self.convert_constant(value, ty.with_scalar(Scalar::F64)),
            _ => ty.is_numeric().then_some(value),
        }
    }

    fn convert_constant(&mut self, value: Value, to: TypeId) -> Option<Value> {
        let (consts, kind) = (&mut self.module.consts, ExprKind::Apply(Operation::Convert, List::default()));
        if let Some(bits) =
            consts.bits(value).filter(|_| (consts.type_of(value), to) == (TypeId::F32, Scalar::F64.ty()))
        {
            return Some(consts.number(to, f32::from_bits(bits as u32).into()));
        }
        let nearest = fold(self.module, |b| compute(b, kind, to, &[value], self.stage))?;
        let Some(scalar) = to.scalar().filter(|_| to.is_real() && to.bits() < 32) else { return Some(nearest) };
        let (wide, mut small) =
            (Num::of_const(&self.module.consts, value)?, Num::of_const(&self.module.consts, nearest)?);
        for (bits, &wide) in small.lanes.iter_mut().zip(&wide.lanes) {
            let size = f64::from((f64::from_bits(wide) as f32).abs());
            let size_of = |bits| arith::to_f64(scalar, bits).abs();
            let is_rounded_up = match size_of(*bits) {
                rounded if rounded.is_finite() => rounded > size,
                // Less than one more step past the greatest number is dropped too.
                _ => size < 2.0 * size_of(*bits - 1) - size_of(*bits - 2),
            };
            *bits -= u64::from(is_rounded_up);
        }
        Some(small.to_const(&mut self.module.consts))
    }
}
