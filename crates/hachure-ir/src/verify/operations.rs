//! The typing rule of each operation. One without a rule here is carried as it is.

use crate::view::{self, Atomic, BitField, Extract, Group, Insert, Shuffle};
use crate::{Body, Inst, Module, Op, Scalar, StorageClass, Type, TypeId, Value, sort_by_key};

/// The most parts that one instruction may fill with copies, since text spells out each.
const MAX_COPIES: u32 = 1 << 16;

/// Holds, or says which rule is broken.
pub type Rule = Result<(), &'static str>;

#[inline]
pub(super) fn require(holds: bool, rule: &'static str) -> Rule {
    if holds { Ok(()) } else { Err(rule) }
}

pub(super) fn is_floats(ty: TypeId) -> bool {
    ty.is_float() && !ty.is_matrix()
}

fn is_reals(ty: TypeId) -> bool {
    ty.is_real() && !ty.is_matrix()
}

pub(super) fn is_ints(ty: TypeId) -> bool {
    ty.is_int() && !ty.is_matrix()
}

pub(super) fn is_int(ty: TypeId) -> bool {
    ty.is_int() && ty.is_scalar()
}

pub(super) fn is_bools(ty: TypeId) -> bool {
    ty.is_bool() && !ty.is_matrix()
}

/// Whether two types are integers that differ at most in sign.
fn same_but_sign(a: TypeId, b: TypeId) -> bool {
    is_ints(a) && is_ints(b) && a.lanes() == b.lanes() && a.bits() == b.bits()
}

pub(super) struct Check<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub returns: TypeId,
    pub inst: Inst<'a>,
}

impl Check<'_> {
    /// [`Check::run`], without a call for the loads and stores that make up half of all code.
    #[inline]
    pub fn run_in_loop(self) -> Rule {
        let moved = match (self.inst.op, self.inst.args) {
            (Op::Load, _) => self.inst.ty,
            (Op::Store, &[_, value, ..]) => self.type_of(value),
            _ => return self.run(),
        };
        if moved != TypeId::VOID && self.pointee(0) == Some(moved) { Ok(()) } else { self.run() }
    }

    pub fn run(&self) -> Rule {
        use Op::*;
        match self.inst.op {
            Load => self.loads(self.inst.ty),
            Store => self.loads(self.type_of(view::Store::unpack(self.inst.args).value)),
            AccessChain | InBoundsAccessChain => self.access_chain(1),
            PtrAccessChain => self.access_chain(2),
            Variable => self.variable(),
            CopyMemory => self.pointee(1).map_or(Ok(()), |source| self.loads(source)).and(self.is_pointer(1)),
            ArrayLength => self.array_length(),
            FunctionCall => self.call(),
            CompositeExtract => self.extract(),
            CompositeInsert => self.insert(),
            CopyObject => self.all_are(self.inst.ty),
            CopyLogical => require(self.match_logically(self.inst.ty, self.arg(0)), "the types must match logically"),
            Param => require(self.inst.ty != TypeId::VOID, "a parameter needs a type"),
            If => require(self.arg(0) == TypeId::BOOL, "the condition must be a boolean"),
            Switch => self.switch(),
            Loop => self.passes(self.inst.args, self.inst.id),
            Exit | Continue | Repeat => self.passes(self.inst.carried(), self.body.destination(self.inst)),
            Return => require(self.returns == TypeId::VOID, "the function must return a value"),
            ReturnValue => require(self.arg(0) == self.returns && self.returns != TypeId::VOID, "wrong type returned"),
            // Passes and writers take these apart, so a foreign type does not excuse them.
            SampledImage | Image => self.image_operation(),
            Select if self.arg(1) != self.inst.ty || self.arg(2) != self.inst.ty => {
                Err("both choices must have its type")
            }
            _ => self.computation().or_else(|rule| require(self.touches_foreign(), rule)),
        }
    }

    #[inline]
    fn computation(&self) -> Rule {
        use Op::*;
        let ty = self.inst.ty;
        match self.inst.op {
            QuantizeToF16 if ty.bits() != 32 => Err("it needs floats of 32 bits"),
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | QuantizeToF16 | DPdx | DPdy | Fwidth | DPdxFine
            | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse | Round | RoundEven | Trunc | FAbs
            | FSign | Floor | Ceil | Fract | Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh
            | Tanh | Asinh | Acosh | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 | Sqrt | InverseSqrt | FMin
            | FMax | FClamp | FMix | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect | NMin | NMax
            | NClamp => require(is_floats(ty), "the result must be of floats").and(self.all_are(ty)),
            SNegate | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd
            | Not | BitReverse | SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb | FindSMsb
            | FindUMsb => self.all(|arg| same_but_sign(arg, ty), "all must be integers of one width and length"),
            ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => require(
                same_but_sign(self.arg(0), ty) && is_ints(self.arg(1)) && self.arg(1).lanes() == ty.lanes(),
                "it needs integers of one length",
            ),
            LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => {
                require(is_bools(ty), "the result must be of booleans").and(self.all_are(ty))
            }
            op if (IEqual..=SLessThanEqual).contains(&op) => self.compares(same_but_sign(self.arg(0), self.arg(1))),
            op if (FOrdEqual..=FUnordGreaterThanEqual).contains(&op) || op == IsNan || op == IsInf => {
                self.compares(is_floats(self.arg(0))).and(self.all_are(self.arg(0)))
            }
            Any | All => {
                require(ty == TypeId::BOOL && self.arg(0).is_vector() && self.arg(0).is_bool(), "it needs booleans")
            }
            Select => self.select(),
            ConvertFToU | ConvertFToS => self.converts(is_reals, is_ints),
            ConvertSToF | ConvertUToF => self.converts(is_ints, is_reals),
            UConvert | SConvert | BitCount => self.converts(is_ints, is_ints),
            FConvert => self.converts(is_reals, is_reals),
            Bitcast => self.bitcast(),
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => self.bit_field(),
            CompositeConstruct => self.construct(),
            CompositeConstructReplicateEXT => {
                let count = self.module.part_count(ty).filter(|&count| count <= MAX_COPIES);
                let fits = |index| self.module.types.part(ty, index) == Some(self.arg(0));
                require(
                    count.is_some_and(|count| (0..count).all(fits)),
                    "its part does not fill the result, or needs too many copies",
                )
            }
            VectorShuffle => self.shuffle(),
            VectorExtractDynamic => {
                let Extract { whole, indices } = Extract::unpack(self.inst.args);
                self.dynamic_lane(whole, ty, indices[0])
            }
            VectorInsertDynamic => {
                let Insert { whole, part, indices } = Insert::unpack(VectorInsertDynamic, self.inst.args);
                self.dynamic_lane(whole, self.type_of(part), indices[0])
                    .and(require(self.type_of(whole) == ty, "wrong result"))
            }
            Dot if ty == Scalar::BF16.ty() => {
                require(self.arg(0).scalar() == ty.scalar(), "it needs vectors of its type")
                    .and(self.all_are(self.arg(0)))
            }
            VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct | Dot | Transpose | Determinant | MatrixInverse | Length | Distance | Cross | Refract => {
                require(self.algebra() == Some(ty), "the shapes of its operands and result do not fit")
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended | Modf | ModfStruct | Frexp | FrexpStruct | Ldexp => {
                require(self.two_parts(), "the two parts do not fit the operand")
            }
            op if (PackSnorm4x8..=UnpackDouble2x32).contains(&op) => self.packing(),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => self.interpolation(),
            IMix => Err("GLSL.std.450 has no such instruction"),
            ControlBarrier | MemoryBarrier | EmitStreamVertex | EndStreamPrimitive => {
                self.all(is_int, "it needs integers")
            }
            IsHelperInvocationEXT => require(ty == TypeId::BOOL, "the result must be a boolean"),
            op if op.is_atomic() => self.atomic(),
            op if op.is_group_operation() => {
                let Group { value, rest, .. } = Group::unpack(op, self.inst.args);
                require(is_int(self.arg(0)), "it needs a scope").and(self.subgroup(op, value, rest))
            }
            op if let Some(op) = op.as_group_operation() => {
                self.subgroup(op, Some(self.inst.args[0]), &self.inst.args[1..])
            }
            _ => self.image_operation(),
        }
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(self.body, value)
    }

    #[inline]
    pub fn arg(&self, index: usize) -> TypeId {
        self.inst.args.get(index).map_or(TypeId::VOID, |&arg| self.type_of(arg))
    }

    #[inline]
    fn all(&self, test: impl Fn(TypeId) -> bool, rule: &'static str) -> Rule {
        require(self.inst.args.iter().all(|&arg| test(self.type_of(arg))), rule)
    }

    #[inline]
    fn all_are(&self, ty: TypeId) -> Rule {
        self.all(|arg| arg == ty, "an operand has the wrong type")
    }

    fn is_foreign(&self, ty: TypeId) -> bool {
        matches!(self.module.types.get(ty), Type::Foreign(_))
    }

    pub fn touches_foreign(&self) -> bool {
        let is_foreign = |ty| self.is_foreign(self.module.types.as_pointer(ty).map_or(ty, |(_, pointee)| pointee));
        is_foreign(self.inst.ty) || self.inst.args.iter().any(|&arg| is_foreign(self.type_of(arg)))
    }

    #[inline]
    pub fn pointee(&self, index: usize) -> Option<TypeId> {
        self.module.types.as_pointer(self.arg(index)).map(|(_, pointee)| pointee)
    }

    fn is_pointer(&self, index: usize) -> Rule {
        let types = &self.module.types;
        let is_untyped =
            matches!(types.get(self.arg(index)), Type::Foreign(id) if types[id].op == Op::TypeUntypedPointerKHR);
        require(self.pointee(index).is_some() || is_untyped, "it needs a pointer")
    }

    #[inline]
    fn loads(&self, ty: TypeId) -> Rule {
        require(ty != TypeId::VOID, "it needs a value")?;
        match self.pointee(0) {
            Some(pointee) => require(pointee == ty, "the value's type is not the pointee's"),
            None => self.is_pointer(0),
        }
    }

    fn variable(&self) -> Rule {
        let Some((StorageClass::Function, pointee)) = self.module.types.as_pointer(self.inst.ty) else {
            return Err("a local variable needs a pointer type of class Function");
        };
        require(pointee != TypeId::VOID, "a variable cannot be void")?;
        let fits = |&init: &Value| init.as_inst().is_none() && self.type_of(init) == pointee;
        require(self.inst.args.iter().all(fits), "the initializer is no constant of the variable's type")
    }

    fn access_chain(&self, first_index: usize) -> Rule {
        let (class, mut ty) = self.module.types.as_pointer(self.arg(0)).ok_or("the base must be a pointer")?;
        let (result_class, result) =
            self.module.types.as_pointer(self.inst.ty).ok_or("the result must be a pointer")?;
        for &index in &self.inst.args[first_index..] {
            require(is_int(self.type_of(index)), "an index must be an integer")?;
            if self.is_foreign(ty) {
                return Ok(());
            }
            let known = self.module.consts.as_u32(index).unwrap_or(u32::MAX);
            ty = self.module.types.part(ty, known).ok_or("an index leads nowhere")?;
        }
        require((class, ty) == (result_class, result), "the result does not point to what the indices lead to")
    }

    fn array_length(&self) -> Rule {
        let member = self.pointee(0).zip(self.inst.args[1].as_literal());
        let array = member.and_then(|(block, index)| self.module.types.as_struct(block)?.members.get(index as usize));
        let is_runtime = |ty| matches!(self.module.types.get(ty), Type::Array { len: None, .. } | Type::Foreign(_));
        require(is_int(self.inst.ty) && array.is_some_and(|member| is_runtime(member.ty)), "it needs a runtime array")
    }

    fn call(&self) -> Rule {
        let callee = &self.module[self.inst.args[0].as_function().ok_or("the callee must be a function")?];
        let given = self.inst.args[1..].iter().map(|&arg| self.type_of(arg));
        require(callee.body.params().map(|param| param.ty).eq(given), "the arguments do not fit the parameters")?;
        require(callee.result == self.inst.ty, "the result's type is not the function's")
    }

    fn passes(&self, values: &[Value], marker: crate::InstId) -> Rule {
        let given = values.iter().map(|&value| self.type_of(value));
        require(self.body.params_of(marker).map(|param| param.ty).eq(given), "the values do not fit the phis")
    }

    fn switch(&self) -> Rule {
        let selector = self.arg(0);
        require(is_int(selector), "the selector must be an integer")?;
        let cases = self.body.markers(self.inst.id).skip(1).flat_map(|case| self.body.get(case).args);
        let known = |&value: &Value| self.module.consts.bits(value).filter(|_| self.type_of(value) == selector);
        let mut values: Vec<u64> =
            cases.map(known).collect::<Option<_>>().ok_or("a case is no constant of its type")?;
        sort_by_key(&mut values, |&each| each);
        require(values.windows(2).all(|pair| pair[0] != pair[1]), "two cases have the same value")
    }

    fn walk_literals(&self, mut ty: TypeId, indices: &[Value], expected: TypeId) -> Rule {
        for index in indices {
            let index = index.as_literal().ok_or("an index is out of range")?;
            if self.is_foreign(ty) {
                return require(expected != TypeId::VOID, "it needs a value");
            }
            require(self.module.part_count(ty).is_none_or(|count| index < count), "an index is out of range")?;
            ty = self.module.types.part(ty, index).ok_or("an index leads nowhere")?;
        }
        require(ty == expected && !indices.is_empty(), "the part's type is not what the indices lead to")
    }

    fn extract(&self) -> Rule {
        let Extract { whole, indices } = Extract::unpack(self.inst.args);
        self.walk_literals(self.type_of(whole), indices, self.inst.ty)
    }

    fn insert(&self) -> Rule {
        let Insert { whole, part, indices } = Insert::unpack(self.inst.op, self.inst.args);
        require(self.type_of(whole) == self.inst.ty, "the result's type is not the composite's")?;
        self.walk_literals(self.inst.ty, indices, self.type_of(part))
    }

    fn construct(&self) -> Rule {
        let (ty, parts) = (self.inst.ty, self.inst.args);
        if ty.is_vector() {
            let mut lanes = 0;
            for part in parts.iter().map(|&part| self.type_of(part)) {
                require((ty.with_lanes(1)..=ty.with_lanes(4)).contains(&part), "a part has the wrong type")?;
                lanes += part.lanes();
            }
            return require(lanes == ty.lanes() && parts.len() > 1, "the parts do not fill the vector");
        }
        let is_sized_later =
            matches!(self.module.types.get(ty), Type::Array { len: Some(len), .. } if self.module.consts.is_spec(len));
        require(is_sized_later || self.module.part_count(ty) == Some(parts.len() as u32), "wrong number of parts")?;
        let fits = |(index, &part)| self.module.types.part(ty, index) == Some(self.type_of(part));
        require((0..).zip(parts).all(fits), "a part has the wrong type")
    }

    fn shuffle(&self) -> Rule {
        let Shuffle { first, second, lanes } = Shuffle::unpack(self.inst.args);
        let (ty, first, second) = (self.inst.ty, self.type_of(first), self.type_of(second));
        let is_source = |each: TypeId| each.is_vector() && each.scalar() == ty.scalar();
        require(ty.is_vector() && is_source(first) && is_source(second), "it needs vectors of one component")?;
        let exists = |lane: &Value| lane.as_literal().is_some_and(|lane| lane < first.lanes() + second.lanes());
        require(lanes.len() == ty.lanes() as usize && lanes.iter().all(exists), "the lanes do not fit")
    }

    fn dynamic_lane(&self, vector: Value, lane: TypeId, index: Value) -> Rule {
        let (vector, index) = (self.type_of(vector), self.type_of(index));
        require(vector.is_vector() && lane == vector.with_lanes(1) && is_int(index), "it needs a vector and an integer")
    }

    fn match_logically(&self, a: TypeId, b: TypeId) -> bool {
        match (self.module.types.get(a), self.module.types.get(b)) {
            _ if a == b => true,
            (Type::Array { element: x, len: m, .. }, Type::Array { element: y, len: n, .. }) => {
                let is_known = self.module.part_count(a).is_some();
                (m == n || is_known && self.module.part_count(a) == self.module.part_count(b))
                    && self.match_logically(x, y)
            }
            (Type::Struct(x), Type::Struct(y)) => {
                let (x, y) = (&self.module.types[x].members, &self.module.types[y].members);
                x.len() == y.len() && x.iter().zip(y).all(|(x, y)| self.match_logically(x.ty, y.ty))
            }
            (x, y) => matches!(x, Type::Foreign(_)) || matches!(y, Type::Foreign(_)),
        }
    }

    fn compares(&self, operands_fit: bool) -> Rule {
        require(operands_fit, "the operands cannot be compared in this way")?;
        require(self.inst.ty == self.arg(0).with_scalar(Scalar::Bool), "the result needs one boolean for each lane")
    }

    fn select(&self) -> Rule {
        let view::Select { condition, if_true, if_false } = view::Select::unpack(self.inst.args);
        let (ty, condition) = (self.inst.ty, self.type_of(condition));
        let fits = condition == TypeId::BOOL || ty.is_vector() && condition == ty.with_scalar(Scalar::Bool);
        require(fits, "the condition needs one boolean, or one for each lane")?;
        let has_choices = self.type_of(if_true) == ty && self.type_of(if_false) == ty;
        require(ty != TypeId::VOID && has_choices, "the choices must have the result's type")
    }

    fn converts(&self, from: fn(TypeId) -> bool, to: fn(TypeId) -> bool) -> Rule {
        let (source, ty) = (self.arg(0), self.inst.ty);
        require(from(source) && to(ty) && source.lanes() == ty.lanes(), "it cannot convert between these types")
    }

    fn bitcast(&self) -> Rule {
        let width = |ty: TypeId| match self.module.types.as_pointer(ty) {
            Some((StorageClass::PhysicalStorageBuffer, _)) => Some(64),
            _ => (is_ints(ty) || is_reals(ty)).then(|| ty.bits() * ty.lanes()),
        };
        require(width(self.inst.ty).is_some() && width(self.inst.ty) == width(self.arg(0)), "the widths differ")
    }

    fn bit_field(&self) -> Rule {
        let (ty, BitField { base, inserted, offset, count }) = (self.inst.ty, BitField::unpack(self.inst.args));
        let has_values =
            is_ints(ty) && self.type_of(base) == ty && inserted.is_none_or(|bits| self.type_of(bits) == ty);
        require(has_values && is_int(self.type_of(offset)) && is_int(self.type_of(count)), "it needs integers")
    }

    /// The type that linear algebra on these operands gives.
    fn algebra(&self) -> Option<TypeId> {
        let (a, b) = (self.arg(0), self.arg(1));
        let scalar =
            a.scalar().filter(|&scalar| scalar.is_float() && b.scalar().is_none_or(|other| other == scalar))?;
        let is_square = a.is_matrix() && a.columns() == a.lanes();
        match self.inst.op {
            Op::VectorTimesScalar => (a.is_vector() && b.is_scalar()).then_some(a),
            Op::MatrixTimesScalar => (a.is_matrix() && b.is_scalar()).then_some(a),
            Op::VectorTimesMatrix => (b.is_matrix() && a == b.column()).then(|| scalar.vector(b.columns())),
            Op::MatrixTimesVector => (a.is_matrix() && b == scalar.vector(a.columns())).then(|| a.column()),
            Op::MatrixTimesMatrix => (a.is_matrix() && b.is_matrix() && a.columns() == b.lanes())
                .then(|| scalar.matrix(b.columns(), a.lanes())),
            Op::OuterProduct => (a.is_vector() && b.is_vector()).then(|| scalar.matrix(b.lanes(), a.lanes())),
            Op::Dot => (a.is_vector() && a == b).then(|| scalar.ty()),
            Op::Transpose => a.is_matrix().then(|| scalar.matrix(a.lanes(), a.columns())),
            Op::Determinant => is_square.then(|| scalar.ty()),
            Op::MatrixInverse => is_square.then_some(a),
            Op::Length => is_floats(a).then(|| scalar.ty()),
            Op::Distance => (is_floats(a) && a == b).then(|| scalar.ty()),
            Op::Cross => (a == scalar.vector(3) && a == b).then_some(a),
            _ => (is_floats(a) && a == b && self.arg(2).is_float() && self.arg(2).is_scalar()).then_some(a),
        }
    }

    /// For the operations that split a number in two, or join two.
    fn two_parts(&self) -> bool {
        let (x, ty) = (self.arg(0), self.inst.ty);
        let (first, second) = match (self.inst.op, self.module.types.as_struct(ty)) {
            (Op::Modf | Op::Frexp, _) => (ty, self.pointee(1).unwrap_or(TypeId::VOID)),
            (Op::Ldexp, _) => (ty, self.arg(1)),
            (_, Some(pair)) if pair.members.len() == 2 => (pair.members[0].ty, pair.members[1].ty),
            _ => return false,
        };
        first == x
            && match self.inst.op {
                Op::Modf | Op::ModfStruct => is_floats(x) && second == x,
                Op::Frexp | Op::FrexpStruct | Op::Ldexp => {
                    is_floats(x) && is_ints(second) && second.lanes() == x.lanes()
                }
                _ => is_ints(x) && second == x && self.arg(1) == x,
            }
    }

    fn packing(&self) -> Rule {
        use Op::*;
        let op = self.inst.op;
        let (packed, lanes) =
            if op <= PackDouble2x32 { (self.inst.ty, self.arg(0)) } else { (self.arg(0), self.inst.ty) };
        let fits = match op {
            PackDouble2x32 | UnpackDouble2x32 => {
                packed == Scalar::F64.ty() && same_but_sign(lanes, Scalar::U32.vector(2))
            }
            PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8 => {
                same_but_sign(packed, TypeId::U32) && lanes == TypeId::VEC4
            }
            _ => same_but_sign(packed, TypeId::U32) && lanes == TypeId::VEC2,
        };
        require(fits, "it cannot pack or unpack these types")
    }

    fn interpolation(&self) -> Rule {
        let place_fits = match self.inst.op {
            Op::InterpolateAtSample => is_int(self.arg(1)),
            Op::InterpolateAtOffset => is_floats(self.arg(1)) && self.arg(1).lanes() == 2,
            _ => true,
        };
        let is_input = self.module.types.as_pointer(self.arg(0)) == Some((StorageClass::Input, self.inst.ty));
        require(is_floats(self.inst.ty) && is_input && place_fits, "it needs a pointer to an input of floats")
    }

    fn atomic(&self) -> Rule {
        let Atomic { scope, semantics, value, comparison, .. } = Atomic::unpack(self.inst.args);
        let stored = value.filter(|_| self.inst.op == Op::AtomicStore);
        let ty = stored.map_or(self.inst.ty, |value| self.type_of(value));
        let suits = match self.inst.op {
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => is_floats(ty),
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => is_ints(ty) || is_floats(ty),
            _ => is_int(ty),
        };
        require(self.pointee(0) == Some(ty) && suits, "it needs a pointer to its value's type")?;
        let ordering = [scope, semantics, comparison.map_or(semantics, |each| each.unequal_semantics)];
        require(ordering.iter().all(|&each| is_int(self.type_of(each))), "scope and semantics must be integers")?;
        let values = [value, comparison.map(|each| each.comparator)];
        require(values.iter().flatten().all(|&value| self.type_of(value) == ty), "a value has the wrong type")
    }
}
