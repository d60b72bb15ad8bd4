//! Conversions between types of one shape.

use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::parse::Parser;
use crate::tree::{Expr, ExprId, ExprKind, Operation, Traits};
use crate::ty::{Grade, Length, Ty};
use hachure_ir::{Scalar, TypeId};

impl Parser<'_> {
    /// How bad the implicit conversion is, if there is one. The same type costs nothing.
    #[inline]
    pub fn cost(&self, from: Ty, to: Ty) -> Option<u32> {
        if from == to { Some(0) } else { self.cost_of_change(from, to) }
    }

    fn cost_of_change(&self, from: Ty, to: Ty) -> Option<u32> {
        match (from, to) {
            (Ty::Error, _) | (_, Ty::Error) => Some(0),
            (Ty::Numeric(source, _), Ty::Numeric(target, _)) if source.with_scalar(target.scalar()?) == target => {
                self.language.conversion_cost(from.component(), to.component(), self.features)
            }
            (Ty::Foreign(_), Ty::Foreign(_)) => {
                let ((from, length), (to, wanted)) = (self.long_parts(from)?, self.long_parts(to)?);
                self.cost(from, to).filter(|_| length == wanted)
            }
            (Ty::Array(_), Ty::Array(_)) if self.follows(Rules::GRADED_TYPES) => {
                let (from, to) = (self.tree.types.as_array(from)?, self.tree.types.as_array(to)?);
                self.cost(from.element, to.element).filter(|_| from.length == to.length)
            }
            _ => None,
        }
    }

    /// Converts implicitly, or reports that it cannot.
    #[inline]
    pub fn coerce(&mut self, expr: ExprId, to: Ty) -> ExprId {
        if self.tree[expr].ty == to { expr } else { self.coerce_changed(expr, to) }
    }

    fn coerce_changed(&mut self, expr: ExprId, to: Ty) -> ExprId {
        let Expr { ty, span, .. } = self.tree[expr];
        if self.cost(ty, to).is_some() {
            self.note_lenient_conversion(ty, to, span);
            return self.convert(expr, to);
        }
        let (wanted, found) = (self.spell(to), self.spell(ty));
        let message = format!("expected `{wanted}`, but found `{found}`");
        let (source, target) = (ty.id(), to.id());
        if !source.is_numeric() || !target.is_numeric() {
            error!(self, span, "{message}");
        } else if source.with_scalar(Scalar::Bool) == target.with_scalar(Scalar::Bool) {
            self.pedantic(span, message).help(format_args!("convert it with `{wanted}(...)`"));
            if self.follows(Rules::LENIENT) {
                return self.convert(expr, to);
            }
        } else if source.is_vector() && !target.is_matrix() && source.lanes() > target.lanes() {
            let lanes = &"xyzw"[..target.lanes() as usize];
            self.pedantic(span, message).help(format_args!("take the first components with `.{lanes}`"));
            if self.follows(Rules::LENIENT) {
                return self.construct(to, &[expr], span);
            }
        } else {
            error!(self, span, "{message}").help(format_args!("construct one with `{wanted}(...)`"));
        }
        self.poison(span)
    }

    /// Warns of an implicit conversion that only leniency allows.
    pub fn note_lenient_conversion(&mut self, from: Ty, to: Ty, span: crate::Span) {
        if self.follows(Rules::LENIENT) && from.grade() == Grade::Full && from.id().scalar() == Some(Scalar::I32) {
            match to.id().scalar() {
                Some(Scalar::F32) => self.require(Feature::IntToFloat, span, "an implicit conversion to `float`"),
                Some(Scalar::U32) => self.require(Feature::IntToUnsigned, span, "an implicit conversion to `uint`"),
                _ => {}
            }
        }
    }

    /// Converts to a type of the same shape.
    pub fn convert(&mut self, expr: ExprId, to: Ty) -> ExprId {
        let Expr { ty, span, kind, .. } = self.tree[expr];
        if ty == to {
            return expr;
        } else if to == Ty::Error {
            return self.poison(span);
        } else if ty.grade() == Grade::Literal && to.id().is_int() {
            self.check_range(expr, to);
        }
        // Most conversions are of literals.
        let known = match kind {
            ExprKind::Const(value) if ty.id() == to.id() => Some(value),
            ExprKind::Const(_) if ty.id().bits() == 32 && ty.id().is_int() && to.id().is_numeric() => {
                let is_rounded = |number: f64| {
                    self.has_wide_constants()
                        && (f64::from(number as f32) != number || to.id().is_real() && to.id().bits() < 32)
                };
                let number = self.known(expr).filter(|&number| !is_rounded(number));
                number.map(|number| self.module.consts.number(to.id(), number))
            }
            _ => None,
        };
        match known {
            Some(value) => self.tree.add_expr(Expr { kind: ExprKind::Const(value), ty: to, ..self.tree[expr] }),
            None if ty.id().bits() < 32 || to.id().bits() < 32 => self.convert_narrow(expr, to),
            None => self.apply(Operation::Convert, to, &[expr], span),
        }
    }

    /// A narrow type that can only be stored is converted by way of its 32-bit kin, which is all that SPIR-V allows it.
    fn convert_narrow(&mut self, mut expr: ExprId, to: Ty) -> ExprId {
        let Expr { ty, span, .. } = self.tree[expr];
        let kin = |ty: Ty| self.features.stand_in(ty.id()).map(Ty::of);
        let is_only_stored = kin(to).is_some();
        let (from_id, to_id) = (ty.id(), to.id());
        let is_sub_byte = |id: TypeId| id.scalar() == Some(Scalar::E2M1);
        let is_known = self.tree[expr].constant().is_some_and(|value| !self.module.consts.is_spec(value));
        if from_id.is_encoded() && to_id.is_bool()
            || from_id.is_bool() && to_id.is_encoded()
            || is_sub_byte(to_id) && !is_known
        {
            error!(self, span, "this `{}` cannot be converted to `{}`", self.spell(ty), self.spell(to));
            return self.poison(span);
        }
        // The smallest float converts only to other floats.
        let first = if is_sub_byte(from_id) && to_id.is_int() { Some(Ty::FLOAT.shaped(from_id)) } else { kin(ty) };
        for step in [first, kin(to), Some(to)].into_iter().flatten() {
            if self.tree[expr].ty == step {
                continue;
            }
            // Folding would declare a specialization constant of the narrow type, even if nothing used it.
            let is_spec = self.tree[expr].constant().is_some_and(|value| self.module.consts.is_spec(value));
            expr = match is_spec && is_only_stored && step == to {
                true => self.convert_at_run_time(expr, to, span),
                false => self.apply(Operation::Convert, step, &[expr], span),
            };
        }
        expr
    }

    fn convert_at_run_time(&mut self, expr: ExprId, to: Ty, span: crate::Span) -> ExprId {
        let kind = ExprKind::Apply(Operation::Convert, self.tree.expr_list(&[expr]));
        self.node(kind, to, span, &[expr], Traits::RUN_TIME)
    }

    /// A constant of a type that can only be stored becomes the conversion of a wide one, since SPIR-V allows it no other.
    #[inline]
    pub fn narrow_at_run_time(&mut self, expr: ExprId) -> ExprId {
        let Expr { ty, span, .. } = self.tree[expr];
        let Some(wide) = self.tree[expr].constant().and_then(|_| self.features.stand_in(ty.id())) else { return expr };
        let wide = self.convert(expr, Ty::of(wide));
        self.convert_at_run_time(wide, ty, span)
    }

    fn check_range(&mut self, literal: ExprId, to: Ty) {
        let bits = if to.grade() == Grade::Relaxed { 16 } else { 32 };
        let range = if to.id().is_signed() { -(1i64 << (bits - 1))..1 << (bits - 1) } else { 0..1 << bits };
        if let Some(value) = self.known(literal).map(|value| value as i64).filter(|value| !range.contains(value)) {
            self.pedantic(self.tree[literal].span, format!("{value} does not fit in `{}`", self.spell(to)));
        }
    }

    /// The component that the operands of one operation are both converted to.
    pub fn common_component(&self, left: Ty, right: Ty) -> Option<Ty> {
        let (left, right) = (left.component(), right.component());
        match (self.cost(right, left), self.cost(left, right)) {
            (Some(leftward), Some(rightward)) => Some(if leftward <= rightward { left } else { right }),
            (Some(_), None) => Some(left),
            (None, Some(_)) => Some(right),
            (None, None) => None,
        }
    }

    /// The type that two values are both converted to, for comparing them or choosing between them.
    pub fn common_type(&self, left: Ty, right: Ty) -> Option<Ty> {
        let candidates = [(self.cost(right, left), left), (self.cost(left, right), right)];
        candidates.into_iter().filter(|(cost, _)| cost.is_some()).min_by_key(|&(cost, _)| cost).map(|(_, ty)| ty)
    }

    /// The type `value`, if it is `declared` with lengths in the open places. Otherwise `declared`.
    pub fn sized_like(&self, declared: Ty, value: Ty) -> Ty {
        let (mut pattern, mut ty) = (declared, value);
        while let (Some(wanted), Some(found)) = (self.tree.types.as_array(pattern), self.tree.types.as_array(ty)) {
            let is_sized = matches!(found.length, Length::Fixed(_));
            if !is_sized || wanted.length != found.length && !matches!(wanted.length, Length::Open(_)) {
                return declared;
            }
            (pattern, ty) = (wanted.element, found.element);
        }
        if pattern == ty { value } else { declared }
    }
}
