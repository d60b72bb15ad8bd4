//! The rules of expressions. Each method checks its operands, converts them, and adds one node to the tree.

mod access;
mod call;
mod construct;
mod convert;
mod flow;
mod operator;
mod wide;

use crate::Span;
use crate::diagnostic::error;
use crate::feature::Rules;
use crate::lower::{compute, fold};
use crate::parse::{MAX_NESTING, Parser};
use crate::qualifier::Precision;
use crate::tree::{Expr, ExprId, ExprKind, Operation, Traits};
use crate::ty::{Length, Ty};
use hachure_ir::arith::{self, Num};
use hachure_ir::{Args, Const, Value};
pub use wide::Wide;

impl Parser<'_> {
    #[inline]
    pub fn leaf(&mut self, kind: ExprKind, ty: Ty, span: Span, traits: Traits) -> ExprId {
        self.tree.add_expr(Expr { kind, ty, span, precision: Precision::None, traits, depth: 0, weight: 0 })
    }

    /// What stands for an expression whose error has been reported.
    pub fn poison(&mut self, span: Span) -> ExprId {
        self.leaf(ExprKind::Error, Ty::Error, span, Traits::empty())
    }

    #[inline]
    pub fn constant(&mut self, value: Value, ty: Ty, span: Span) -> ExprId {
        self.leaf(ExprKind::Const(value), ty, span, Traits::empty())
    }

    /// A constant with this number in every component.
    pub fn number_of(&mut self, ty: Ty, number: f64, span: Span) -> ExprId {
        let value = self.module.consts.number(ty.id(), number);
        self.constant(value, ty, span)
    }

    #[inline]
    pub fn is_poisoned(&self, exprs: &[ExprId]) -> bool {
        exprs.iter().any(|&expr| self.tree[expr].ty == Ty::Error)
    }

    /// Adds a node, which inherits from its operands. If they are constants and it has no traits, it is folded.
    pub fn node(&mut self, kind: ExprKind, ty: Ty, span: Span, operands: &[ExprId], traits: Traits) -> ExprId {
        let mut expr = Expr { kind, ty, span, precision: Precision::None, traits, depth: 0, weight: 1 };
        let mut is_constant = !traits.contains(Traits::VARIES);
        for (index, &operand) in operands.iter().enumerate() {
            let operand = &self.tree[operand];
            let is_chained = index == 0 && matches!(kind, ExprKind::Binary(..));
            expr.depth = expr.depth.max(operand.depth + u8::from(!is_chained));
            expr.weight = expr.weight.saturating_add(operand.weight);
            expr.precision = expr.precision.max(operand.precision);
            expr.traits |= operand.traits;
            is_constant &= operand.constant().is_some();
            if operand.ty == Ty::Error {
                return self.poison(span);
            }
        }
        if u32::from(expr.depth) > MAX_NESTING {
            error!(self, span, "the expression nests more than {MAX_NESTING} levels deep");
            return self.poison(span);
        }
        if ty.id().is_bool() {
            expr.precision = Precision::None;
        }
        if is_constant && ty != Ty::Error {
            match self.fold(kind, ty, operands) {
                Some(value) => expr = Expr { kind: ExprKind::Const(value), depth: 0, weight: 0, ..expr },
                // As in Skia, an operator that overflows is still a constant expression, and a built-in is not.
                None if matches!(kind, ExprKind::Binary(..)) => {}
                None if self.follows(Rules::CHECKED_CONSTANTS) => expr.traits |= Traits::RUN_TIME,
                None => {}
            }
        }
        let id = self.tree.add_expr(expr);
        if is_constant && self.has_wide_constants() {
            self.refold(id, kind, operands);
        }
        id
    }

    pub fn apply(&mut self, operation: Operation, ty: Ty, operands: &[ExprId], span: Span) -> ExprId {
        let list = self.tree.expr_list(operands);
        // A float that an integer cannot hold has no defined conversion.
        let truncates = ty.id().is_int()
            && matches!(operation, Operation::Convert)
            && self.tree[operands[0]].ty.id().is_real()
            && self.tree[operands[0]].constant().is_none();
        let traits = if truncates { Traits::CONDITIONAL } else { Traits::empty() };
        self.node(ExprKind::Apply(operation, list), ty, span, operands, traits)
    }

    fn fold(&mut self, kind: ExprKind, ty: Ty, operands: &[ExprId]) -> Option<Value> {
        let mut values = Args::new();
        operands.iter().filter_map(|&operand| self.tree[operand].constant()).for_each(|value| values.push(value));
        let result = self.types.plain(self.module, &self.tree.types, self.names, ty);
        let value = fold(self.module, |b| compute(b, kind, result, &values, self.stage))?;
        let only_moves =
            matches!(kind, ExprKind::Swizzle(..) | ExprKind::Apply(Operation::Construct | Operation::Negate, _));
        let is_left = self.follows(Rules::CHECKED_CONSTANTS)
            && result.is_float()
            && !only_moves
            && Num::of_const(&self.module.consts, value).as_ref().is_some_and(|num| !num.is_finite());
        (!is_left).then_some(value)
    }

    /// The value of a scalar that is known. Integers beyond 2^53 are rounded.
    pub fn known(&self, expr: ExprId) -> Option<f64> {
        let expr = &self.tree[expr];
        let (bits, scalar) = (self.module.consts.bits(expr.constant()?)?, expr.ty.id().scalar()?);
        Some(match scalar {
            _ if scalar.is_real() => arith::to_f64(scalar, bits),
            _ if scalar.is_signed() => scalar.sign_extend(bits) as f64,
            _ => bits as f64,
        })
    }

    /// The expression, if it is an integer scalar.
    pub fn integer(&mut self, expr: ExprId, what: &str) -> ExprId {
        let Expr { ty, span, .. } = self.tree[expr];
        if ty.id().is_int() && ty.id().is_scalar() || ty == Ty::Error {
            return expr;
        }
        error!(self, span, "{what} must be an integer, but this is a `{}`", self.spell(ty));
        self.poison(span)
    }

    /// The value of a constant integer that is not negative.
    pub fn natural(&mut self, expr: ExprId, what: &str) -> Option<u32> {
        let expr = self.integer(expr, what);
        match self.known(expr) {
            Some(value) if (0.0..=f64::from(i32::MAX)).contains(&value) => return Some(value as u32),
            Some(value) => _ = error!(self, self.tree[expr].span, "{what} cannot be {}", value as i64),
            None if self.is_poisoned(&[expr]) => {}
            None => _ = error!(self, self.tree[expr].span, "{what} must be a constant expression"),
        }
        None
    }

    pub fn array_length(&mut self, expr: ExprId) -> Length {
        let ty = self.tree[expr].ty.id();
        if let Some(value) = self.tree[expr].constant().filter(|&value| self.module.consts.is_spec(value))
            && ty.is_int()
            && ty.is_scalar()
        {
            // SPIR-V leaves the default of an operation unchecked, and pipelines that always specialize rely on that.
            if matches!(self.module.consts.get(value), Some(Const::Spec(bits)) if !(1..=i32::MAX as u64).contains(&bits))
            {
                error!(self, self.tree[expr].span, "this length must be positive by default");
            }
            return Length::Spec(value);
        }
        let len = self.natural(expr, "the length of an array");
        if len == Some(0) {
            error!(self, self.tree[expr].span, "the length of an array cannot be 0");
        }
        // After an error, a length that few indices exceed.
        Length::Fixed(len.filter(|&len| len > 0).unwrap_or(256))
    }

    /// The constant of a `case`, in the selector's type.
    pub fn case_value(&mut self, label: ExprId, selector: Ty) -> Option<Value> {
        let label = self.integer(label, "a `case` label");
        if self.is_poisoned(&[label]) || selector == Ty::Error {
            return None;
        }
        // A signed selector is converted to an unsigned label's type, which compares the same bits.
        let is_reversed = self.cost(selector, self.tree[label].ty).is_some();
        let label = if is_reversed { self.convert(label, selector) } else { self.coerce(label, selector) };
        if self.known(label).is_none() && !self.is_poisoned(&[label]) {
            error!(self, self.tree[label].span, "a `case` label must be a constant expression");
        }
        self.known(label).and(self.tree[label].constant())
    }
}
