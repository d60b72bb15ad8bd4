//! Unary, binary, conditional and assignment operators.

use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::language::ForeignUse;
use crate::lexer::Kind;
use crate::lower::MAX_UNROLLED;
use crate::parse::Parser;
use crate::tree::{Expr, ExprId, ExprKind, Operation, Operator, Traits};
use crate::ty::{Contents, Grade, Ty};
use hachure_ir::TypeId;
use hachure_ir::arith::Num;

/// The types of an operation's operands, and of its result.
type Typing = (Ty, Ty, Ty);

/// The shape that arithmetic on two shapes gives.
fn arithmetic_shape(operator: Operator, left: TypeId, right: TypeId) -> Option<TypeId> {
    let scalar = left.scalar()?;
    match (left.is_matrix(), right.is_matrix()) {
        _ if left.is_scalar() => Some(right),
        _ if right.is_scalar() => Some(left),
        (true, _) if operator == Operator::Multiply => {
            (left.columns() == right.lanes()).then(|| scalar.matrix(right.columns(), left.lanes()))
        }
        (false, true) if operator == Operator::Multiply => {
            (left.lanes() == right.lanes()).then(|| scalar.vector(right.columns()))
        }
        _ => (left == right.with_scalar(scalar)).then_some(left),
    }
}

impl Parser<'_> {
    fn typing(&self, operator: Operator, left: Ty, right: Ty) -> Option<Typing> {
        use Operator::*;
        let (l, r) = (left.id(), right.id());
        match operator {
            And | Or | Xor => return (left == Ty::BOOL && right == Ty::BOOL).then_some((left, right, Ty::BOOL)),
            Equal | NotEqual => {
                let is_comparable = |&ty: &Ty| {
                    self.is_value(ty) && !self.tree.types.contains(ty, Contents::FOREIGN | Contents::ENCODED)
                };
                let ty = self.common_type(left, right).filter(is_comparable)?;
                return Some((ty, ty, Ty::BOOL));
            }
            _ if !l.is_numeric() || !r.is_numeric() || l.is_bool() || r.is_bool() => return None,
            ShiftLeft | ShiftRight => {
                let fits = l.is_int() && r.is_int() && (r.is_scalar() || r.lanes() == l.lanes());
                let left = if left.grade() == Grade::Literal && right.grade() == Grade::Full {
                    right.component()
                } else {
                    left
                };
                return fits.then_some((left, right, left));
            }
            _ => {}
        }
        let component = if left == right { left } else { self.common_component(left, right)? };
        let result = match operator {
            _ if component.id().is_encoded() => return None,
            Less | Greater | LessEqual | GreaterEqual => (l.is_scalar() && r.is_scalar()).then_some(Ty::BOOL)?,
            Remainder | BitAnd | BitOr | BitXor if !component.id().is_int() => return None,
            _ => component.shaped(arithmetic_shape(operator, l, r)?),
        };
        Some((component.shaped(l), component.shaped(r), result))
    }

    /// Whether whole values of a type can be copied and compared.
    pub fn is_value(&self, ty: Ty) -> bool {
        ty != Ty::Void && !self.tree.types.contains(ty, Contents::OPAQUE | Contents::UNSIZED | Contents::ATOMIC)
    }

    /// Types an operation, and reports what is wrong with it.
    fn check_operands(&mut self, operator: Operator, left: ExprId, right: ExprId, span: Span) -> Option<Typing> {
        use Operator::*;
        let (l, r) = (self.tree[left].ty, self.tree[right].ty);
        if l == Ty::Error || r == Ty::Error {
            return None;
        }
        let Some(typing) = self.typing(operator, l, r) else {
            self.mismatch(Kind::Operator(operator), l, r, span);
            return None;
        };
        self.note_lenient_conversion(l, typing.0, span);
        self.note_lenient_conversion(r, typing.1, span);
        match operator {
            Remainder | ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor if !self.has(Feature::BitOperators) => {
                self.lacks(Feature::BitOperators, span, &format!("`{}`", Kind::Operator(operator).spelling()));
            }
            Equal | NotEqual if self.tree.types.contains(l, Contents::ARRAY | Contents::STRUCT) => {
                let summary = self.tree.types.summary(l);
                if summary.contents.contains(Contents::SPEC_SIZED) || summary.scalars > MAX_UNROLLED {
                    error!(self, span, "`{}` is too large to compare as a whole", self.spell(l));
                    return None;
                } else if summary.contents.contains(Contents::ARRAY) {
                    self.require(Feature::ArrayValues, span, "comparing arrays");
                }
            }
            _ => {}
        }
        if matches!(operator, Divide | Remainder) && self.follows(Rules::CHECKED_CONSTANTS) && self.has_zero(right) {
            self.pedantic(span, "division by zero");
        }
        Some(typing)
    }

    fn has_zero(&self, expr: ExprId) -> bool {
        let num = self.tree[expr].constant().and_then(|value| Num::of_const(&self.module.consts, value));
        let sign = |num: &Num| if num.ty.is_float() { 1 << (num.ty.bits() - 1) } else { 0 };
        num.is_some_and(|num| num.components().iter().any(|bits| bits & !sign(&num) == 0))
    }

    #[cold]
    fn mismatch(&mut self, kind: Kind, left: Ty, right: Ty, span: Span) {
        let (l, r) = (left.id(), right.id());
        let help = match kind {
            Kind::Operator(Operator::Remainder) if l.is_float() => Some("for floats, call `mod(x, y)`".to_owned()),
            Kind::Operator(operator) if operator.precedence() == Operator::Less.precedence() && l.is_vector() => {
                Some("for vectors, call `lessThan` or one of its kin".to_owned())
            }
            _ if l.is_float() && r.is_int() => {
                Some(format!("convert the right side with `{}(...)`", self.spell(left.shaped(r))))
            }
            _ if l.is_int() && r.is_float() => {
                Some(format!("convert the left side with `{}(...)`", self.spell(right.shaped(l))))
            }
            _ => None,
        };
        error!(self, span, "`{}` cannot take `{}` and `{}`", kind.spelling(), self.spell(left), self.spell(right))
            .help = help;
    }

    /// An integer division may fault unless its divisor is known, and is neither 0 nor -1.
    fn traits_of(&self, operator: Operator, right: ExprId) -> Traits {
        let divisor = &self.tree[right];
        let scalar = divisor.ty.id().scalar().filter(|scalar| scalar.is_int());
        let Some(scalar) = scalar.filter(|_| matches!(operator, Operator::Divide | Operator::Remainder)) else {
            return Traits::empty();
        };
        let is_safe = |&bits: &u64| bits != 0 && !(scalar.is_signed() && bits == scalar.mask());
        match divisor.constant().map(|value| Num::of_const(&self.module.consts, value)) {
            None => Traits::GUARDED,
            Some(Some(known)) if known.components().iter().all(is_safe) => Traits::empty(),
            Some(_) => Traits::CONDITIONAL,
        }
    }

    #[inline]
    fn foreign_binary(&mut self, operator: Operator, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let has_foreign = self.tree[left].ty.is_foreign() || self.tree[right].ty.is_foreign();
        has_foreign.then(|| self.language.foreign(self, ForeignUse::Binary(operator, left, right), span))?
    }

    pub fn binary(&mut self, operator: Operator, left: ExprId, right: ExprId) -> ExprId {
        let span = self.tree[left].span.to(self.tree[right].span);
        if let Some(result) = self.foreign_binary(operator, left, right, span) {
            return result;
        }
        let Some((l, r, result)) = self.check_operands(operator, left, right, span) else { return self.poison(span) };
        let (left, right) = (self.convert(left, l), self.convert(right, r));
        let decisive = f64::from(operator == Operator::Or);
        if matches!(operator, Operator::And | Operator::Or) && self.known(left) == Some(decisive) {
            return self.number_of(Ty::BOOL, decisive, span);
        }
        let id = self.node(
            ExprKind::Binary(operator, left, right),
            result,
            span,
            &[left, right],
            self.traits_of(operator, right),
        );
        if matches!(operator, Operator::ShiftLeft | Operator::ShiftRight) {
            self.tree[id].precision = self.tree[left].precision;
        }
        id
    }

    pub fn sequence(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let span = self.tree[left].span.to(self.tree[right].span);
        let traits = if self.has(Feature::ConstantSequences) { Traits::empty() } else { Traits::RUN_TIME };
        let ty = self.tree[right].ty;
        if !self.is_value(ty) && ty != Ty::Void
            || self.tree.types.contains(self.tree[left].ty, Contents::UNSIZED | Contents::OPAQUE)
        {
            self.mismatch(Kind::Comma, self.tree[left].ty, ty, span);
        }
        let id = self.node(ExprKind::Binary(Operator::Sequence, left, right), ty, span, &[left, right], traits);
        self.tree[id].precision = self.tree[right].precision;
        id
    }

    pub fn prefix(&mut self, kind: Kind, operand: ExprId, span: Span) -> ExprId {
        let ty = self.tree[operand].ty;
        // An encoded float has no arithmetic, but its literals take a sign.
        let is_number = !ty.id().is_bool() && (ty.id().is_computed() || self.known(operand).is_some());
        match kind {
            Kind::Step(operator) => self.step(operator, operand, false, span),
            Kind::Operator(Operator::Add) if is_number && self.follows(Rules::TRANSPARENT_PLUS) => {
                self.tree[operand].span = span;
                operand
            }
            Kind::Operator(Operator::Add) if is_number => self.apply(Operation::Convert, ty, &[operand], span),
            Kind::Operator(Operator::Subtract) if is_number => match self.known(operand) {
                Some(value) if ty.id().is_real() => {
                    let negative = self.replace_number(operand, ty, -value, span);
                    if self.has_wide_constants() {
                        self.negate_digits(operand, negative);
                    }
                    negative
                }
                Some(value) if ty.grade() == Grade::Literal && value <= -f64::from(i32::MIN) => {
                    self.replace_number(operand, Ty::Numeric(TypeId::I32, Grade::Literal), -value, span)
                }
                _ => self.apply(Operation::Negate, ty, &[operand], span),
            },
            Kind::Bang if ty == Ty::BOOL => self.apply(Operation::Not, ty, &[operand], span),
            Kind::Tilde if ty.id().is_int() => {
                self.require(Feature::BitOperators, span, "`~`");
                self.apply(Operation::Not, ty, &[operand], span)
            }
            _ if ty.is_foreign() => {
                let result = self.language.foreign(self, ForeignUse::Prefix(kind, operand), span);
                result.unwrap_or_else(|| self.wrong_operand(kind, ty, span))
            }
            _ => self.wrong_operand(kind, ty, span),
        }
    }

    fn replace_number(&mut self, old: ExprId, ty: Ty, number: f64, span: Span) -> ExprId {
        let kind = ExprKind::Const(self.module.consts.number(ty.id(), number));
        self.tree.add_expr(Expr { kind, ty, span, ..self.tree[old] })
    }

    fn wrong_operand(&mut self, kind: Kind, ty: Ty, span: Span) -> ExprId {
        if ty != Ty::Error {
            error!(self, span, "`{}` cannot take `{}`", kind.spelling(), self.spell(ty));
        }
        self.poison(span)
    }

    /// `++` or `--`.
    pub fn step(&mut self, operator: Operator, target: ExprId, gives_old: bool, span: Span) -> ExprId {
        let ty = self.tree[target].ty;
        if !ty.id().is_computed() || ty.id().is_bool() {
            let result = self.language.foreign(self, ForeignUse::Step(operator, target, gives_old), span);
            return result.unwrap_or_else(|| self.wrong_operand(Kind::Step(operator), ty, span));
        }
        self.write_to(target);
        let operand = self.number_of(ty.component(), 1.0, span);
        self.node(ExprKind::Update { operator, target, operand, gives_old }, ty, span, &[target], Traits::EFFECT)
    }

    pub fn update(&mut self, operator: Operator, target: ExprId, operand: ExprId) -> ExprId {
        let (ty, span) = (self.tree[target].ty, self.tree[target].span.to(self.tree[operand].span));
        if let Some(result) = self.foreign_binary(operator, target, operand, span) {
            return self.assign_result(target, result, span);
        }
        let Some((_, right, result)) = self.check_operands(operator, target, operand, span) else {
            return self.poison(span);
        };
        if self.follows(Rules::LENIENT) && result != ty && result.shaped(ty.id()) == result {
            let result = self.binary(operator, target, operand);
            return self.assign_result(target, result, span);
        } else if result.id() != ty.id() || self.cost(result, ty).is_none() {
            self.mismatch(Kind::Update(operator), ty, self.tree[operand].ty, span);
            return self.poison(span);
        }
        self.write_to(target);
        let operand = self.convert(operand, right);
        // The operation has the operands' precision, which may be more than the target's.
        let update = ExprKind::Update { operator, target, operand, gives_old: false };
        let id = self.node(update, result, span, &[target, operand], Traits::EFFECT);
        self.convert(id, ty)
    }

    /// A compound assignment as a plain one, whose `result` evaluates `target` a second time.
    fn assign_result(&mut self, target: ExprId, result: ExprId, span: Span) -> ExprId {
        if self.has_effect(target) {
            error!(self, span, "the index of this `{}` must be simpler", self.spell(self.tree[target].ty))
                .help("put it in a variable first");
        }
        self.assign(target, result)
    }

    /// Reports the copy of a type that holds an array, where the version forbids that.
    pub fn check_copy(&mut self, ty: Ty, span: Span, what: &str) {
        let is_allowed = matches!(ty, Ty::Struct(_)) && self.has(Feature::StructValues);
        if self.tree.types.contains(ty, Contents::ARRAY) && !is_allowed {
            self.require(Feature::ArrayValues, span, what);
        }
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId) -> ExprId {
        let (ty, span) = (self.tree[target].ty, self.tree[target].span.to(self.tree[value].span));
        if !self.is_value(ty) {
            error!(self, span, "a `{}` cannot be assigned", self.spell(ty));
            return self.poison(span);
        }
        self.check_copy(ty, span, "assigning an array");
        self.write_to(target);
        let value = self.coerce(value, ty);
        let value = self.narrow_at_run_time(value);
        let id = self.node(ExprKind::Assign(target, value), ty, span, &[target, value], Traits::EFFECT);
        self.tree[id].precision = self.tree[target].precision;
        id
    }

    pub fn conditional(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId) -> ExprId {
        let span = self.tree[condition].span.to(self.tree[if_false].span);
        let condition = self.coerce(condition, Ty::BOOL);
        let (first, second) = (self.tree[if_true].ty, self.tree[if_false].ty);
        let Some(ty) = self.common_type(first, second).filter(|&ty| ty == Ty::Void || self.is_value(ty)) else {
            error!(self, span, "`?:` cannot choose between `{}` and `{}`", self.spell(first), self.spell(second));
            return self.poison(span);
        };
        if let Ty::Array(_) = ty {
            self.require(Feature::ArrayResults, span, "`?:` on arrays");
        }
        let (if_true, if_false) = (self.convert(if_true, ty), self.convert(if_false, ty));
        match self.known(condition) {
            Some(known) => {
                let precision = self.tree[if_true].precision.max(self.tree[if_false].precision);
                self.tree.add_expr(Expr { span, precision, ..self.tree[if known != 0.0 { if_true } else { if_false }] })
            }
            None => {
                let kind = ExprKind::Conditional(condition, if_true, if_false);
                self.node(kind, ty, span, &[condition, if_true, if_false], Traits::empty())
            }
        }
    }
}
