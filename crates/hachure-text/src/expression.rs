//! Expressions, with only the parentheses and casts that they need.

use crate::plan::{Marks, arm_truth};
use crate::spelling::{Sign, Spelling, with_sign};
use crate::{Counts, Printer};
use hachure_ir::{Const, Inst, InstId, Op, Scalar, TypeId, Value, ValueKind};

/// How tightly an operator binds.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prec {
    Lowest,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Comparison,
    Shift,
    Sum,
    Product,
    Unary,
    Postfix,
}

impl Prec {
    /// What the right operand of a left-associative operator must bind like.
    fn tighter(self) -> Prec {
        match self {
            Prec::Sum => Prec::Product,
            _ => Prec::Unary,
        }
    }
}

/// The type that a letter of a [`Spelling::Call`] stands for.
#[inline]
fn lettered(letter: u8, own: TypeId, result: TypeId) -> TypeId {
    match letter {
        b'r' => result,
        b's' => with_sign(own, Sign::Signed),
        b'u' => with_sign(own, Sign::Unsigned),
        b'i' if own.is_numeric() => own.with_scalar(Scalar::I32),
        b'w' if own.is_numeric() => own.with_scalar(Scalar::U32),
        b'h' if own.is_numeric() => own.with_scalar(Scalar::U16),
        _ => own,
    }
}

impl<'a> Printer<'a> {
    /// Opens a parenthesis if an operator binds less tightly than its place demands, and says whether it did.
    #[inline]
    pub fn open(&mut self, prec: Prec, min: Prec) -> bool {
        if prec < min {
            self.put("(");
        }
        prec < min
    }

    /// Closes what was opened.
    #[inline]
    pub fn close(&mut self, is_open: bool) {
        if is_open {
            self.put(")");
        }
    }

    /// Opens a constructor if the language gives another type than is wanted. Says whether, and what the inside must bind like.
    #[inline]
    pub fn open_cast(&mut self, given: TypeId, wanted: TypeId, min: Prec) -> (bool, Prec) {
        if given == wanted {
            return (false, min);
        }
        self.type_name(wanted);
        self.put("(");
        (true, Prec::Lowest)
    }

    /// The instruction behind an operand, if it is printed in place.
    #[inline]
    pub fn inline(&self, value: Value) -> Option<Inst<'a>> {
        value.as_inst().filter(|&id| self.plan.is(id, Marks::INLINE)).map(|id| self.body.get(id))
    }

    /// An operand, in parentheses unless it binds at least like `min`.
    pub fn expression(&mut self, value: Value, min: Prec) {
        match value.kind() {
            ValueKind::Inst(id) if self.plan.is(id, Marks::INLINE) => self.operation(self.body.get(id), min),
            ValueKind::Inst(id) => self.local(id),
            ValueKind::Global(_) => self.place(value),
            _ => self.constant(value, min),
        }
    }

    /// An operand, converted by value if its type differs.
    #[inline]
    pub fn operand_as(&mut self, value: Value, ty: TypeId, min: Prec) {
        let own = self.type_of(value);
        if own == ty { self.expression(value, min) } else { self.converted(value, own, ty, min) }
    }

    fn converted(&mut self, value: Value, own: TypeId, ty: TypeId, min: Prec) {
        let keeps_bits = own.is_int() && ty.is_int() && (own.bits(), own.lanes()) == (ty.bits(), ty.lanes());
        let is_known = matches!(self.module.consts.get(value), Some(Const::Scalar(_) | Const::Composite(_)));
        match self.inline(value) {
            _ if keeps_bits && is_known => self.constant_as(value, ty, min),
            Some(Inst { op: Op::Bitcast, args: &[source], .. }) if keeps_bits && self.type_of(source) == ty => {
                self.expression(source, min);
            }
            Some(load) if keeps_bits && load.op == Op::Load => self.dialect.load(self, load.args[0], ty),
            // What is computed with the other sign need not be cast there and back.
            Some(inst) if keeps_bits && !self.syntax.has_loose_constructors && self.computes_in(inst, ty) => {
                self.operation(Inst { ty, ..inst }, min);
            }
            _ => {
                self.open_cast(own, ty, min);
                self.expression(value, Prec::Lowest);
                self.put(")");
            }
        }
    }

    fn computes_in(&self, inst: Inst<'_>, ty: TypeId) -> bool {
        matches!(self.dialect.spelling(inst), Some(Spelling::Infix(.., sign)) if with_sign(inst.ty, sign) == ty)
    }

    /// The expression that computes an instruction.
    pub fn operation(&mut self, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Load => self.dialect.load(self, inst.args[0], inst.ty),
            Op::AccessChain | Op::InBoundsAccessChain => self.place(inst.value()),
            Op::CompositeExtract => self.extract(inst.args[0], &inst.args[1..], min),
            Op::CompositeConstruct => self.construct_any(inst, min),
            Op::VectorShuffle => self.shuffle(inst, min),
            Op::VectorExtractDynamic => self.dynamic_lane(inst),
            Op::CopyObject | Op::CopyLogical | Op::Image => self.copy(inst.args[0], min),
            Op::Param => self.conditional(self.body.next_marker(InstId(inst.id.0 - 1)), min),
            Op::Variable => self.argument(inst.id, min),
            Op::Select => self.select(inst, min),
            Op::LogicalNot if inst.ty.is_scalar() => self.negated(inst.args[0], min),
            Op::LogicalAnd | Op::LogicalOr if inst.ty.is_scalar() => {
                self.short_circuit((inst.args[0], true), inst.op == Op::LogicalAnd, inst.args[1], min);
            }
            Op::FunctionCall => self.function_call(inst),
            _ => match self.dialect.spelling(inst) {
                Some(spelling) => self.spelled(spelling, inst, min),
                None => self.dialect.operation(self, inst, min),
            },
        }
    }

    /// An instruction, in some spelling.
    #[inline]
    pub fn spelled(&mut self, spelling: Spelling, inst: Inst<'_>, min: Prec) {
        match spelling {
            Spelling::Infix(operator, prec, sign) => self.infix(operator, prec, sign, inst, min),
            Spelling::Prefix(operator, sign) => {
                let ty = with_sign(inst.ty, sign);
                let (is_cast, min) = self.open_cast(ty, inst.ty, min);
                let is_open = self.open(Prec::Unary, min);
                self.put(operator);
                self.operand_as(inst.args[0], ty, Prec::Postfix);
                self.close(is_open);
                self.close(is_cast);
            }
            Spelling::Compare(operator, sign) => {
                let is_open = self.open(Prec::Comparison, min);
                self.compared(
                    inst,
                    sign,
                    operator,
                    if self.syntax.has_strict_operators { Prec::Sum } else { Prec::Shift },
                );
                self.close(is_open);
            }
            Spelling::CompareBy(function, sign) => {
                self.put(function);
                self.put("(");
                self.compared(inst, sign, ", ", Prec::Lowest);
                self.put(")");
            }
            Spelling::OnWords(operator) => {
                let words = inst.ty.with_scalar(Scalar::U32);
                self.open_cast(words, inst.ty, min);
                self.operand_as(inst.args[0], words, Prec::Unary);
                self.put(operator);
                self.operand_as(inst.args[1], words, Prec::Unary);
                self.put(")");
            }
            Spelling::Convert(sign) => {
                let (source, result) = (with_sign(self.type_of(inst.args[0]), sign), with_sign(inst.ty, sign));
                let (is_cast, _) = self.open_cast(result, inst.ty, min);
                self.type_name(result);
                self.put("(");
                self.operand_as(inst.args[0], source, Prec::Lowest);
                self.put(")");
                self.close(is_cast);
            }
            Spelling::Call(name, signature) => self.call(name, signature, inst),
            Spelling::Form(form, signature) => self.form(form, signature, inst),
        }
    }

    fn copy(&mut self, mut source: Value, min: Prec) {
        while let Some(copy) = self.inline(source).filter(|inst| inst.op == Op::CopyObject) {
            source = copy.args[0];
        }
        self.expression(source, min);
    }

    /// A variable that only carries an argument to a call.
    fn argument(&mut self, variable: InstId, min: Prec) {
        if let Some(store) = self.plan.first_store(variable) {
            self.expression(self.body.get(store).args[1], min);
        }
    }

    fn infix(&mut self, operator: &str, prec: Prec, sign: Sign, inst: Inst<'_>, min: Prec) {
        let (left, right, ty) = (inst.args[0], inst.args[1], with_sign(inst.ty, sign));
        let (is_cast, min) = self.open_cast(ty, inst.ty, min);
        let is_open = self.open(prec, min);
        // Few remember how the bit operators rank, so only a chain of one of them goes without parentheses.
        let may_chain = !(self.syntax.has_strict_operators && is_shift(inst.op));
        let is_chain = prec >= Prec::Sum || may_chain && self.inline(left).is_some_and(|inner| inner.op == inst.op);
        let left_min = if is_chain { prec } else { Prec::Unary };
        match self.splat(left).filter(|_| self.takes_scalar(inst) && !is_shift(inst.op) && self.splat(right).is_none())
        {
            Some(scalar) => self.operand_as(scalar, ty.with_lanes(1), left_min),
            None if ty.is_float() => self.expression(left, left_min),
            None => self.operand_as(left, ty, left_min),
        }
        self.put(operator);
        self.right_operand(inst, ty, prec.tighter());
        self.close(is_open);
        self.close(is_cast);
    }

    /// Whether an operator works on two vectors lane by lane, so that a scalar may stand for either.
    #[inline]
    fn takes_scalar(&self, inst: Inst<'_>) -> bool {
        match inst.op {
            Op::VectorTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::LogicalAnd | Op::LogicalOr => {
                false
            }
            op if is_shift(op) || matches!(op, Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor) => {
                inst.ty.is_vector() && !self.syntax.has_strict_operators
            }
            _ => inst.ty.is_vector(),
        }
    }

    /// The second operand of an operator that computes in `ty`.
    pub(crate) fn right_operand(&mut self, inst: Inst<'_>, ty: TypeId, min: Prec) {
        let right = self.splat(inst.args[1]).filter(|_| self.takes_scalar(inst)).unwrap_or(inst.args[1]);
        let own = self.type_of(right);
        let wanted = match self.syntax.counts {
            _ if ty.is_float() => own,
            // Mesa takes no count of 64 bits.
            Counts::Any if is_shift(inst.op) && own.bits() < 64 => own,
            Counts::Any | Counts::Unsigned if is_shift(inst.op) => own.with_scalar(Scalar::U32),
            _ => ty.with_lanes(own.lanes()),
        };
        self.operand_as(right, wanted, min);
    }

    /// The scalar that fills a vector, if the vector would be printed as a constructor of it.
    #[inline]
    pub fn splat(&self, value: Value) -> Option<Value> {
        let parts = match self.inline(value) {
            Some(Inst { op: Op::CompositeConstruct, args, ty, .. }) if ty.is_vector() => args,
            Some(_) => return None,
            None => match self.module.consts.get(value)? {
                Const::Composite(parts) => parts,
                _ => return None,
            },
        };
        let first = *parts.first()?;
        (parts.iter().all(|&part| part == first) && self.type_of(first).is_scalar()).then_some(first)
    }

    fn compared(&mut self, inst: Inst<'_>, sign: Sign, separator: &str, min: Prec) {
        let (left, right) = (inst.args[0], inst.args[1]);
        let ty = with_sign(self.type_of(if left.is_const() { right } else { left }), sign);
        self.operand_as(left, ty, min);
        self.put(separator);
        self.operand_as(right, ty, min);
    }

    /// An argument that others may follow.
    #[inline]
    pub fn item(&mut self, value: Value) {
        let may_open_template = self.syntax.has_strict_operators && self.type_of(value).is_bool();
        self.expression(value, if may_open_template { Prec::Shift } else { Prec::Lowest });
    }

    /// Calls, by the text and signature of a [`Spelling::Form`].
    pub fn form(&mut self, form: &str, signature: &[u8], inst: Inst<'_>) {
        let (is_cast, _) = self.open_cast(lettered(signature[0], inst.ty, inst.ty), inst.ty, Prec::Lowest);
        let mut pieces = form.split('$');
        self.put(pieces.next().unwrap_or_default());
        for (index, rest) in pieces.map(|piece| (usize::from(piece.as_bytes()[0] - b'0'), &piece[1..])) {
            let operand = inst.args[index];
            match signature[1 + index] {
                b'.' if rest.starts_with(',') => self.item(operand),
                letter => self.operand_as(operand, lettered(letter, self.type_of(operand), inst.ty), Prec::Lowest),
            }
            self.put(rest);
        }
        self.close(is_cast);
    }

    /// A call, by the signature of a [`Spelling::Call`].
    pub fn call(&mut self, name: &str, signature: &[u8], inst: Inst<'_>) {
        let (is_cast, _) = self.open_cast(lettered(signature[0], inst.ty, inst.ty), inst.ty, Prec::Lowest);
        self.put(name);
        self.put("(");
        let operands = || signature[1..].iter().zip(inst.args).filter(|(letter, _)| **letter != b'-');
        let takes_scalars = operands().all(|(&letter, &operand)| letter != b'x' || self.splat(operand).is_some());
        for (index, (&letter, &operand)) in operands().enumerate() {
            self.comma(index);
            match letter {
                b'x' if takes_scalars => self.expression(self.splat(operand).unwrap_or(operand), Prec::Lowest),
                b'.' | b'x' => self.expression(operand, Prec::Lowest),
                _ => self.operand_as(operand, lettered(letter, self.type_of(operand), inst.ty), Prec::Lowest),
            }
        }
        self.put(")");
        self.close(is_cast);
    }

    fn function_call(&mut self, inst: Inst<'_>) {
        let Some(callee) = inst.args[0].as_function() else { return };
        self.name(self.names.functions[callee.index()]);
        self.put("(");
        for (index, &argument) in inst.args[1..].iter().enumerate() {
            self.comma(index);
            if self.syntax.has_let && self.plan.writes_param(callee, index) {
                self.address(argument);
            } else if self.body.def(argument).is_some_and(|inst| self.is_explicit_pointer(inst)) {
                self.place(argument);
            } else {
                self.item(argument);
            }
        }
        self.dialect.pass_globals(self, callee, inst.args.len() - 1);
        self.put(")");
    }

    /// The name of the set that an `ExtInst` belongs to.
    pub fn instruction_set(&self, inst: Inst<'_>) -> &'a str {
        if let ValueKind::String(set) = inst.args[0].kind() { &self.module[set] } else { "" }
    }

    /// A boolean, or its opposite.
    pub fn condition(&mut self, value: Value, holds: bool, min: Prec) {
        if holds { self.expression(value, min) } else { self.negated(value, min) }
    }

    fn negated(&mut self, value: Value, min: Prec) {
        match self.inline(value).map(|inst| (inst, inst.op.negation())) {
            Some((inst, _)) if inst.op == Op::LogicalNot => self.expression(inst.args[0], min),
            Some((inst, Some(op))) => self.operation(Inst { op, ..inst }, min),
            _ => {
                let is_open = self.open(Prec::Unary, min);
                self.put("!");
                self.expression(value, Prec::Postfix);
                self.close(is_open);
            }
        }
    }

    fn short_circuit(&mut self, (left, holds): (Value, bool), is_and: bool, right: Value, min: Prec) {
        let (operator, prec) = if is_and { (" && ", Prec::And) } else { (" || ", Prec::Or) };
        let is_mixed = self.syntax.has_strict_operators && is_and && min == Prec::Or;
        let is_open = self.open(if is_mixed { Prec::Lowest } else { prec }, min);
        self.condition(left, holds, prec);
        self.put(operator);
        self.expression(right, prec);
        self.close(is_open);
    }

    fn ternary(&mut self, condition: Value, if_true: Value, if_false: Value, min: Prec) {
        let is_open = self.open(Prec::Lowest, min);
        self.expression(condition, Prec::Or);
        self.put(" ? ");
        self.expression(if_true, Prec::Or);
        self.put(" : ");
        self.expression(if_false, Prec::Lowest);
        self.close(is_open);
    }

    /// An `If` whose arms only give a value.
    fn conditional(&mut self, label: InstId, min: Prec) {
        let (body, condition) = (self.body, self.body.get(label).args[0]);
        let arms = [label, body.next_marker(label)];
        let [(if_true, first), (if_false, second)] =
            arms.map(|arm| (body.terminator(arm).args[1], arm_truth(self.module, body, arm)));
        match (first, second) {
            (Some(first), Some(second)) if first == second => self.literal(Scalar::Bool, first.into(), min),
            (Some(first), Some(_)) => self.condition(condition, first, min),
            (None, Some(second)) => self.short_circuit((condition, !second), !second, if_true, min),
            (Some(first), None) => self.short_circuit((condition, first), !first, if_false, min),
            (None, None) => self.ternary(condition, if_true, if_false, min),
        }
    }

    fn select(&mut self, inst: Inst<'_>, min: Prec) {
        let (&[condition, if_true, if_false], consts) = (inst.args, &self.module.consts) else { return };
        let one = match inst.ty.scalar() {
            Some(Scalar::F32) => 1.0_f32.to_bits().into(),
            Some(Scalar::I32 | Scalar::U32) => 1,
            None if self.module.types.is_handle(inst.ty) || self.module.types.as_pointer(inst.ty).is_some() => {
                return self.refuse("a choice between pointers, images or samplers");
            }
            _ => u64::MAX,
        };
        let lanes = self.type_of(condition).lanes();
        let is_flag = (consts.splat_bits(if_true), consts.splat_bits(if_false)) == (Some(one), Some(0));
        let fits = lanes == inst.ty.lanes() || self.syntax.has_loose_constructors;
        if is_flag && one != u64::MAX && self.syntax.casts_booleans && fits {
            self.open_cast(TypeId::BOOL, inst.ty, min);
            self.expression(condition, Prec::Lowest);
            self.put(")");
        } else if lanes == 1 && self.syntax.has_ternary {
            self.ternary(condition, if_true, if_false, min);
        } else {
            self.dialect.operation(self, inst, min);
        }
    }
}

pub(crate) fn is_shift(op: Op) -> bool {
    matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
}
