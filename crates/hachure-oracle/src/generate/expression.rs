//! Random values. Every float is an integer of at most [`FLOAT_LIMIT`], so sums of products are exact however fused.

use super::{Generator, Random};
use hachure_ir::{Args, Module, Op, Scalar, TypeId, Value};

const FLOAT_LIMIT: f64 = 60.0;
/// How many of the newest values are searched for one of a type, which keeps the time linear.
const WINDOW: usize = 48;

pub(super) fn constant(module: &mut Module, random: &mut Random, ty: TypeId) -> Value {
    if !ty.is_scalar() && random.one_in(6) {
        return module.consts.zero(ty);
    }
    if let Some(count) = module.part_count(ty) {
        let types: Vec<TypeId> = (0..count).filter_map(|index| module.types.part(ty, index)).collect();
        let parts: Args = types.into_iter().map(|part| constant(module, random, part)).collect();
        return module.consts.composite(ty, &parts);
    }
    if ty.is_float() {
        return module.consts.number(ty, f64::from(random.below(9)) - 4.0);
    }
    let (small, any) = (random.below(16), random.word());
    module.consts.scalar(ty, random.pick(&[0, 1, 2, small, small, any, any, u32::MAX, 1 << 31]).into())
}

impl Generator<'_> {
    pub fn any_type(&mut self) -> TypeId {
        self.program.random.pick(&self.program.types)
    }

    pub fn constant(&mut self, ty: TypeId) -> Value {
        constant(self.b.module, &mut self.program.random, ty)
    }

    fn find(&mut self, test: impl Fn(&Module, TypeId) -> bool) -> Option<Value> {
        let recent = self.values.iter().rev().take(WINDOW);
        let found: Args = recent.copied().filter(|&value| test(self.b.module, self.b.type_of(value))).collect();
        (!found.is_empty()).then(|| self.program.random.pick(&found))
    }

    pub fn in_scope(&mut self, ty: TypeId) -> Option<Value> {
        self.find(|_, each| each == ty)
    }

    pub fn value(&mut self, ty: TypeId) -> Value {
        self.operand(ty, 1)
    }

    /// A value of a type, made by operations nested up to `depth` deep.
    fn operand(&mut self, ty: TypeId, depth: u32) -> Value {
        match (self.program.random.below(6), self.in_scope(ty)) {
            (0, _) => self.constant(ty),
            (1..=3, Some(value)) => value,
            _ if depth > 0 => self.computed(ty, depth - 1),
            (_, Some(value)) => value,
            (_, None) if ty.is_scalar() => self.drawn_from_hash(ty),
            (_, None) => self.constant(ty),
        }
    }

    /// A scalar that differs between invocations.
    fn drawn_from_hash(&mut self, ty: TypeId) -> Value {
        let hash = self.b.load(self.program.hash);
        let bits = self.b.binary_number(Op::ShiftRightLogical, hash, self.program.random.below(24).into());
        let bits = match ty {
            TypeId::BOOL => self.b.binary_number(Op::BitwiseAnd, bits, 1.0),
            TypeId::F32 => self.b.binary_number(Op::BitwiseAnd, bits, 7.0),
            _ => bits,
        };
        self.b.convert(bits, ty.scalar().expect("a scalar"))
    }

    pub fn condition(&mut self) -> Value {
        if self.program.random.one_in(2) { self.drawn_from_hash(TypeId::BOOL) } else { self.operand(TypeId::BOOL, 2) }
    }

    /// Integers from 0 up to `bound`, exclusive.
    pub fn below(&mut self, ty: TypeId, bound: u32) -> Value {
        let unsigned = self.operand(ty.with_scalar(Scalar::U32), 0);
        let reduced = match bound.is_power_of_two() {
            true => self.b.binary_number(Op::BitwiseAnd, unsigned, (bound - 1).into()),
            false => self.b.binary_number(Op::UMod, unsigned, bound.into()),
        };
        self.b.bitcast(reduced, ty.scalar().expect("an integer"))
    }

    /// The pointer to a variable or to a part of one, by constant and dynamic indices.
    pub fn place(&mut self) -> Value {
        let mut base =
            self.find(|module, ty| module.types.as_pointer(ty).is_some()).unwrap_or(self.program.privates[0]);
        let (mut ty, mut indices) = (self.b.pointee(base), Args::new());
        while let Some(count) = self.b.module.part_count(ty).filter(|_| !self.program.random.one_in(4)) {
            let index = self.program.random.below(count);
            let is_dynamic = self.b.module.types.as_struct(ty).is_none() && self.program.random.one_in(3);
            indices.push(if is_dynamic { self.below(TypeId::I32, count) } else { self.b.i32(index as i32) });
            ty = self.b.module.types.part(ty, index).expect("a part");
            if self.program.random.one_in(4) {
                base = self.b.access(base, &std::mem::take(&mut indices));
            }
        }
        self.b.access(base, &indices)
    }

    /// Records that this place was reached.
    pub fn mark(&mut self) {
        let number = self.b.u32(self.program.random.below(1000));
        self.mix(number);
    }

    fn mix(&mut self, word: Value) {
        let hash = self.b.load(self.program.hash);
        let scaled = self.b.binary_number(Op::IMul, hash, 16_777_619.0);
        let mixed = self.b.binary(Op::IAdd, scaled, word);
        self.b.store(self.program.hash, mixed);
    }

    /// Mixes a scalar, or two random scalars of a composite, into the hash.
    pub fn observe(&mut self, value: Value) {
        for _ in 0..if self.b.type_of(value).is_scalar() { 1 } else { 2 } {
            let mut part = value;
            while let Some(count) = self.b.module.part_count(self.b.type_of(part)) {
                part = self.b.extract(part, self.program.random.below(count));
            }
            if self.b.type_of(part).is_float() {
                part = self.b.convert(part, Scalar::I32);
            }
            let word = self.b.convert(part, Scalar::U32);
            self.mix(word);
        }
    }

    /// The result of an operation on operands nested up to `depth` deep.
    pub fn computed(&mut self, ty: TypeId, depth: u32) -> Value {
        let is_plain = ty.is_scalar() || ty.is_vector();
        match self.program.random.below(8) {
            0 if is_plain => {
                let lanes = self.program.random.pick(&[1, ty.lanes()]);
                let [choice, if_true, if_false] =
                    [Scalar::Bool.vector(lanes), ty, ty].map(|ty| self.operand(ty, depth));
                self.b.select(choice, if_true, if_false)
            }
            1 if is_plain => self.lanes_of_vector(ty, depth),
            2 | 3 if !ty.is_scalar() => self.assembled(ty, depth),
            _ if ty.is_float() => self.float(ty, depth),
            _ if ty.is_int() => self.integer(ty, depth),
            _ if ty.is_bool() => self.boolean(ty, depth),
            _ => self.assembled(ty, depth),
        }
    }

    fn apply(&mut self, ops: &[Op], result: TypeId, operands: &[TypeId], depth: u32) -> Value {
        let args: Args = operands.iter().map(|&ty| self.operand(ty, depth)).collect();
        self.b.emit(self.program.random.pick(ops), result, &args)
    }

    fn lanes_of_vector(&mut self, ty: TypeId, depth: u32) -> Value {
        let count = 2 + self.program.random.below(3);
        let first = self.operand(ty.with_lanes(count), depth);
        if ty.is_scalar() && self.program.random.one_in(2) {
            let index = self.below(TypeId::U32, count);
            return self.b.emit(Op::VectorExtractDynamic, ty, &[first, index]);
        }
        if ty.is_scalar() {
            return self.b.extract(first, self.program.random.below(count));
        }
        let second = if self.program.random.one_in(2) { first } else { self.operand(ty.with_lanes(count), depth) };
        let lanes: Vec<u32> = (0..ty.lanes()).map(|_| self.program.random.below(2 * count)).collect();
        self.b.shuffle(first, second, &lanes)
    }

    /// A composite made of its parts, or another with one part replaced.
    fn assembled(&mut self, ty: TypeId, depth: u32) -> Value {
        let count = self.b.module.part_count(ty).expect("a composite");
        let mut parts: Vec<TypeId> = (0..count).filter_map(|index| self.b.module.types.part(ty, index)).collect();
        if self.program.random.one_in(2) {
            if ty.is_vector() && count > 2 && self.program.random.one_in(2) {
                parts.pop();
                parts[1] = ty.with_lanes(2);
            }
            return self.apply(&[Op::CompositeConstruct], ty, &parts, depth);
        }
        let index = self.program.random.below(count);
        let (whole, part) = (self.operand(ty, depth), self.operand(parts[index as usize], depth));
        if ty.is_vector() && self.program.random.one_in(3) {
            let index = self.below(TypeId::I32, count);
            return self.b.ternary(Op::VectorInsertDynamic, whole, part, index);
        }
        self.b.insert(whole, index, part)
    }

    fn boolean(&mut self, ty: TypeId, depth: u32) -> Value {
        use Op::*;
        let [signed, unsigned, float] = [Scalar::I32, Scalar::U32, Scalar::F32].map(|scalar| ty.with_scalar(scalar));
        match self.program.random.below(7) {
            0 => self.apply(&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual], ty, &[ty; 2], depth),
            1 => self.apply(&[LogicalNot], ty, &[ty], depth),
            2 if ty.is_scalar() => self.apply(&[Any, All], ty, &[ty.with_lanes(3)], depth),
            3 => self.apply(
                &[FOrdLessThan, FOrdGreaterThanEqual, FOrdEqual, FUnordNotEqual, FUnordGreaterThan],
                ty,
                &[float; 2],
                depth,
            ),
            4 => self.apply(
                &[SLessThan, SGreaterThanEqual, SLessThanEqual, INotEqual, UGreaterThan],
                ty,
                &[signed; 2],
                depth,
            ),
            _ => self.apply(
                &[ULessThan, UGreaterThanEqual, ULessThanEqual, IEqual, SGreaterThan],
                ty,
                &[unsigned; 2],
                depth,
            ),
        }
    }

    fn integer(&mut self, ty: TypeId, depth: u32) -> Value {
        use Op::*;
        match self.program.random.below(10) {
            0 => self.apply(&[Not, SNegate, CopyObject, BitCount, BitReverse], ty, &[ty], depth),
            1 if ty.is_signed() => self.apply(&[SAbs, SSign, FindSMsb, FindILsb], ty, &[ty], depth),
            1 => self.apply(&[Bitcast], ty, &[ty.with_scalar(Scalar::I32)], depth),
            2 if ty.is_signed() => self.apply(&[ConvertFToS], ty, &[ty.with_scalar(Scalar::F32)], depth),
            3 => {
                let (value, count) = (self.operand(ty, depth), self.below(ty, 32));
                self.b.binary(
                    self.program.random.pick(&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]),
                    value,
                    count,
                )
            }
            4 => self.division(ty, depth),
            5 => self.apply(if ty.is_signed() { &[SMin, SMax] } else { &[UMin, UMax] }, ty, &[ty; 2], depth),
            _ => self.apply(&[IAdd, IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor], ty, &[ty; 2], depth),
        }
    }

    /// Vulkan and GLSL leave the remainders of negative numbers undefined.
    fn division(&mut self, ty: TypeId, depth: u32) -> Value {
        let op = self.program.random.pick(if ty.is_signed() {
            &[Op::SDiv, Op::SRem, Op::SMod][..]
        } else {
            &[Op::UDiv, Op::UMod]
        });
        let dividend =
            if matches!(op, Op::SRem | Op::SMod) { self.below(ty, 1 << 20) } else { self.operand(ty, depth) };
        let divisor = self.below(ty, 16);
        let divisor = self.b.binary_number(Op::IAdd, divisor, 1.0);
        self.b.binary(op, dividend, divisor)
    }

    fn float(&mut self, ty: TypeId, depth: u32) -> Value {
        use Op::*;
        let inner = 2 + self.program.random.below(3);
        let (vector, matrix) = (|lanes| Scalar::F32.vector(lanes), |columns, rows| Scalar::F32.matrix(columns, rows));
        let (columns, rows) = (ty.columns(), ty.lanes());
        let unbounded = match self.program.random.below(8) {
            0 | 1 if ty.is_matrix() => return self.apply(&[Transpose], ty, &[matrix(rows, columns)], depth),
            2 | 3 if ty.is_matrix() => self.apply(&[OuterProduct], ty, &[vector(rows), vector(columns)], depth),
            4 if ty.is_matrix() => self.apply(&[MatrixTimesScalar], ty, &[ty, TypeId::F32], depth),
            _ if ty.is_matrix() => {
                self.apply(&[MatrixTimesMatrix], ty, &[matrix(inner, rows), matrix(columns, inner)], depth)
            }
            0 => return self.apply(&[FNegate, FAbs, FSign], ty, &[ty], depth),
            1 => return self.apply(&[FMin, FMax, Step], ty, &[ty; 2], depth),
            2 => {
                let value = self.operand(ty, depth);
                let quarter = self.b.binary_number(FMul, value, 0.25);
                return self.b.unary(self.program.random.pick(&[Floor, Ceil, Trunc, RoundEven]), quarter);
            }
            3 | 4 if ty.is_scalar() => self.apply(&[Dot], ty, &[vector(inner); 2], depth),
            3 if inner == 2 => self.apply(&[VectorTimesScalar], ty, &[ty, TypeId::F32], depth),
            3 => self.apply(&[VectorTimesMatrix], ty, &[vector(inner), matrix(rows, inner)], depth),
            4 => self.apply(&[MatrixTimesVector], ty, &[matrix(inner, rows), vector(inner)], depth),
            _ => self.apply(&[FAdd, FSub, FMul], ty, &[ty; 2], depth),
        };
        self.clamped(unbounded)
    }

    fn clamped(&mut self, value: Value) -> Value {
        let ty = self.b.type_of(value);
        if ty.is_matrix() {
            let columns: Args = (0..ty.columns()).map(|index| self.b.extract(value, index)).collect();
            let columns: Args = columns.into_iter().map(|column| self.clamped(column)).collect();
            return self.b.construct(ty, &columns);
        }
        let [low, high] = [-FLOAT_LIMIT, FLOAT_LIMIT].map(|limit| self.b.number(ty, limit));
        self.b.ternary(Op::FClamp, value, low, high)
    }
}
