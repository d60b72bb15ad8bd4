//! Expressions, with only the parentheses and casts that they need.

use crate::plan::{Marks, known_truth};
use crate::printer::Printer;
use crate::spelling::{Sign, Spelling, extended, spelling};
use hachure_ir::{Const, Inst, InstId, Op, Scalar, TypeId, Value, ValueKind};
use hachure_passes::lower::Feature;

/// How tightly an operator binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Prec {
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

/// The integer type of the same shape and width with that sign. Other types stay.
#[inline]
pub(crate) fn with_sign(ty: TypeId, sign: Sign) -> TypeId {
    match ty.scalar() {
        Some(scalar) if sign != Sign::Any && scalar.is_int() && scalar.is_signed() != (sign == Sign::Signed) => {
            ty.with_scalar(scalar.to_int(sign == Sign::Signed))
        }
        _ => ty,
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

    #[inline]
    pub fn close(&mut self, is_open: bool) {
        if is_open {
            self.put(")");
        }
    }

    /// Opens a constructor if GLSL gives another type than is wanted. Says whether, and what the inside must bind like.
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
            Some(load) if keeps_bits && load.op == Op::Load => self.load(load.args[0], ty),
            _ => {
                self.open_cast(own, ty, min);
                self.expression(value, Prec::Lowest);
                self.put(")");
            }
        }
    }

    /// The expression that computes an instruction.
    pub fn operation(&mut self, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Load => self.load(inst.args[0], inst.ty),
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
            Op::LogicalNot => self.call("not", b"..", inst),
            Op::LogicalAnd | Op::LogicalOr => self.logical(inst, min),
            Op::Bitcast => self.bitcast(inst.args[0], inst.ty, min),
            Op::FunctionCall => self.function_call(inst),
            Op::ArrayLength => self.array_length(inst),
            Op::ExtInst => self.extended(inst, min),
            op => match spelling(op) {
                Some(spelling) => self.spelled(spelling, inst, min),
                None if op.is_image_access() => self.image_access(inst, None),
                None if (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op) => self.image_query(inst),
                None if op.is_atomic() => self.atomic(inst, min),
                None => self.group_operation(inst),
            },
        }
    }

    #[inline]
    fn spelled(&mut self, spelling: Spelling, inst: Inst<'_>, min: Prec) {
        match spelling {
            Spelling::Infix(operator, prec, sign) => self.infix(operator, prec, sign, inst, min),
            Spelling::Prefix(operator) => {
                let is_open = self.open(Prec::Unary, min);
                self.put(operator);
                self.operand_as(inst.args[0], inst.ty, Prec::Postfix);
                self.close(is_open);
            }
            Spelling::Compare(operator, function, sign) => self.compare(operator, function, sign, inst, min),
            Spelling::Convert(sign) => {
                let (source, result) = (with_sign(self.type_of(inst.args[0]), sign), with_sign(inst.ty, sign));
                let (is_cast, _) = self.open_cast(result, inst.ty, min);
                self.type_name(result);
                self.put("(");
                self.operand_as(inst.args[0], source, Prec::Lowest);
                self.put(")");
                self.close(is_cast);
            }
            Spelling::Call(name, signature, feature) => {
                feature.into_iter().for_each(|feature| self.require(feature));
                if feature == Some(Feature::SampleInterpolation) {
                    self.require_interpolant(inst.args[0]);
                }
                self.require_subgroup_type(inst);
                self.call(name, signature, inst);
            }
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
        let is_chain = prec >= Prec::Sum || self.inline(left).is_some_and(|inner| inner.op == inst.op);
        let left_min = if is_chain { prec } else { Prec::Unary };
        match self.splat(left).filter(|_| is_lanewise(inst) && self.splat(right).is_none()) {
            Some(scalar) => self.operand_as(scalar, ty.with_lanes(1), left_min),
            None if ty.is_float() => self.expression(left, left_min),
            None => self.operand_as(left, ty, left_min),
        }
        self.put(operator);
        self.right_operand(inst, ty, prec.tighter());
        self.close(is_open);
        self.close(is_cast);
    }

    /// The second operand of an operator that computes in `ty`.
    pub fn right_operand(&mut self, inst: Inst<'_>, ty: TypeId, min: Prec) {
        let is_shift = is_shift(inst.op);
        let right = self.splat(inst.args[1]).filter(|_| is_lanewise(inst) || is_shift).unwrap_or(inst.args[1]);
        if is_shift && self.type_of(right).bits() == 64 {
            // Mesa takes no wider count.
            self.operand_as(right, self.type_of(right).with_scalar(Scalar::U32), min);
        } else if ty.is_float() || is_shift {
            self.expression(right, min);
        } else {
            self.operand_as(right, ty.with_lanes(self.type_of(right).lanes()), min);
        }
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

    fn compare(&mut self, operator: &str, function: &str, sign: Sign, inst: Inst<'_>, min: Prec) {
        let (left, right) = (inst.args[0], inst.args[1]);
        let ty = with_sign(self.type_of(if left.is_const() { right } else { left }), sign);
        let (is_open, separator, min) = if ty.is_vector() {
            self.put(function);
            self.put("(");
            (true, ", ", Prec::Lowest)
        } else {
            (self.open(Prec::Comparison, min), operator, Prec::Shift)
        };
        self.operand_as(left, ty, min);
        self.put(separator);
        self.operand_as(right, ty, min);
        self.close(is_open);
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
            self.expression(argument, Prec::Lowest);
        }
        self.put(")");
    }

    /// The name of the set that an `ExtInst` belongs to.
    pub fn instruction_set(&self, inst: Inst<'_>) -> &'a str {
        if let ValueKind::String(set) = inst.args[0].kind() { &self.module[set] } else { "" }
    }

    fn extended(&mut self, inst: Inst<'_>, min: Prec) {
        let (set, number) = (self.instruction_set(inst), inst.args[1].as_literal().unwrap_or(0));
        match extended(set, number) {
            Some(spelling) => self.spelled(spelling, Inst { args: &inst.args[2..], ..inst }, min),
            None => self.refuse(format_args!("instruction {number} of {set:?}")),
        }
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

    fn logical(&mut self, inst: Inst<'_>, min: Prec) {
        let is_and = inst.op == Op::LogicalAnd;
        if inst.ty.is_scalar() {
            return self.short_circuit((inst.args[0], true), is_and, inst.args[1], min);
        }
        let lanes = inst.ty.with_scalar(Scalar::U32);
        self.open_cast(lanes, inst.ty, min);
        self.operand_as(inst.args[0], lanes, Prec::Unary);
        self.put(if is_and { " & " } else { " | " });
        self.operand_as(inst.args[1], lanes, Prec::Unary);
        self.put(")");
    }

    fn short_circuit(&mut self, (left, holds): (Value, bool), is_and: bool, right: Value, min: Prec) {
        let (operator, prec) = if is_and { (" && ", Prec::And) } else { (" || ", Prec::Or) };
        let is_open = self.open(prec, min);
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
        let [(if_true, first), (if_false, second)] = [label, body.next_marker(label)].map(|arm| {
            let (exit, value) = (body.terminator(arm), body.terminator(arm).args[1]);
            let constant = || self.module.consts.bits(value).filter(|_| self.type_of(value) == TypeId::BOOL);
            (value, known_truth(body, exit, value).or_else(|| constant().map(|bits| bits != 0)))
        });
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
        if (consts.splat_bits(if_true), consts.splat_bits(if_false)) == (Some(one), Some(0)) && one != u64::MAX {
            self.open_cast(TypeId::BOOL, inst.ty, min);
            self.expression(condition, Prec::Lowest);
            self.put(")");
        } else if lanes == 1 {
            self.ternary(condition, if_true, if_false, min);
        } else {
            if !inst.ty.is_float() {
                self.require(Feature::IntegerMix);
            }
            self.call("mix", b"....", Inst { args: &[if_false, if_true, condition], ..inst });
        }
    }
}

pub(crate) fn is_shift(op: Op) -> bool {
    matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
}

/// Whether it works on two vectors lane by lane, so that a scalar may stand for either.
#[inline]
fn is_lanewise(inst: Inst<'_>) -> bool {
    inst.ty.is_vector()
        && !is_shift(inst.op)
        && !matches!(inst.op, Op::VectorTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector)
}
