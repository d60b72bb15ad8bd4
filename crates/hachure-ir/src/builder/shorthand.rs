//! Common instructions, with their types worked out. The operands must have fitting types.

use super::Builder;
use crate::image::Access;
use crate::{Flags, FuncId, Op, Scalar, StorageClass, TypeId, Value, joined, lit};

impl Builder<'_> {
    /// A boolean constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.module.consts.bool(value)
    }

    /// A signed constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.module.consts.i32(value)
    }

    /// An unsigned constant.
    pub fn u32(&mut self, value: u32) -> Value {
        self.module.consts.u32(value)
    }

    /// A float constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.module.consts.f32(value)
    }

    /// A constant of a numeric type, with this number in every component.
    pub fn number(&mut self, ty: TypeId, number: f64) -> Value {
        self.module.consts.number(ty, number)
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.emit(op, self.type_of(value), &[value])
    }

    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, self.type_of(left), &[left, right])
    }

    /// Likewise, with three operands.
    pub fn ternary(&mut self, op: Op, first: Value, second: Value, third: Value) -> Value {
        self.emit(op, self.type_of(first), &[first, second, third])
    }

    /// A binary operation with a number in every lane of its second operand.
    pub fn binary_number(&mut self, op: Op, left: Value, right: f64) -> Value {
        let right = self.number(self.type_of(left), right);
        self.binary(op, left, right)
    }

    /// A comparison, lane by lane.
    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, self.type_of(left).with_scalar(Scalar::Bool), &[left, right])
    }

    /// One of two values. The condition is a scalar, or has a lane for each of theirs.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// The same bits, with another component of the same width.
    pub fn bitcast(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.type_of(value);
        if ty.scalar() == Some(to) { value } else { self.emit(Op::Bitcast, ty.with_scalar(to), &[value]) }
    }

    /// A scalar or vector converted by value, as a GLSL constructor does.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Value {
        let source = self.type_of(value);
        let (from, ty) = (source.scalar().expect("a numeric value"), source.with_scalar(to));
        let op = match (from.is_real(), to.is_real()) {
            _ if from == to => return value,
            _ if from == Scalar::Bool => {
                let (one, zero) = (self.number(ty, 1.0), self.number(ty, 0.0));
                return self.select(value, one, zero);
            }
            _ if to == Scalar::Bool => {
                let zero = self.number(source, 0.0);
                return self.compare(if from.is_float() { Op::FUnordNotEqual } else { Op::INotEqual }, value, zero);
            }
            (true, true) => Op::FConvert,
            (true, false) if to.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if from.is_signed() => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            (false, false) if from.bits() == to.bits() => Op::Bitcast,
            (false, false) => {
                let op = if from.is_signed() { Op::SConvert } else { Op::UConvert };
                let resized = self.emit(op, source.with_scalar(to.to_int(from.is_signed())), &[value]);
                return self.bitcast(resized, to);
            }
        };
        self.emit(op, ty, &[value])
    }

    /// A composite from its parts. A vector may also be made of shorter vectors.
    pub fn construct(&mut self, ty: TypeId, parts: &[Value]) -> Value {
        if self.module.part_count(ty) == Some(parts.len() as u32) && parts.iter().all(|part| part.is_const()) {
            return self.module.consts.composite(ty, parts);
        }
        self.emit(Op::CompositeConstruct, ty, parts)
    }

    /// The vector made of some scalars and vectors. A single one is given back.
    pub fn vector(&mut self, parts: &[Value]) -> Value {
        let lanes = parts.iter().map(|&part| self.type_of(part).lanes()).sum();
        if let [only] = *parts { only } else { self.construct(self.type_of(parts[0]).with_lanes(lanes), parts) }
    }

    /// A scalar in each of 1 to 4 lanes.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        self.vector(&[scalar; 4][..lanes as usize])
    }

    /// A lane, column, element or member. A scalar is its own lane.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        match self.module.types.part(self.type_of(composite), index) {
            Some(ty) => self.emit(Op::CompositeExtract, ty, &[composite, lit(index)]),
            None => composite,
        }
    }

    /// A composite with one part replaced.
    pub fn insert(&mut self, composite: Value, index: u32, part: Value) -> Value {
        self.emit(Op::CompositeInsert, self.type_of(composite), &[part, composite, lit(index)])
    }

    /// From 1 to 4 lanes of a vector or scalar.
    pub fn swizzle(&mut self, value: Value, lanes: &[u32]) -> Value {
        let ty = self.type_of(value);
        match *lanes {
            [lane] => self.extract(value, lane),
            _ if ty.is_scalar() => self.splat(value, lanes.len() as u32),
            _ if lanes.iter().copied().eq(0..ty.lanes()) => value,
            _ => self.shuffle(value, value, lanes),
        }
    }

    /// The first lanes of a vector or scalar.
    pub fn truncate(&mut self, value: Value, lanes: u32) -> Value {
        self.swizzle(value, &[0, 1, 2, 3][..lanes as usize])
    }

    /// From 2 to 4 lanes of two vectors, numbered through both.
    pub fn shuffle(&mut self, first: Value, second: Value, lanes: &[u32]) -> Value {
        let mut args = [first, second, first, first, first, first];
        args[2..].iter_mut().zip(lanes).for_each(|(arg, &lane)| *arg = lit(lane));
        self.emit(Op::VectorShuffle, self.type_of(first).with_lanes(lanes.len() as u32), &args[..2 + lanes.len()])
    }

    /// The pointer to a fresh local variable, which lives until the region ends.
    pub fn variable(&mut self, ty: TypeId) -> Value {
        let pointer = self.module.types.pointer(StorageClass::Function, ty);
        self.emit_with(self.flags & Flags::RELAXED, Op::Variable, pointer, &[])
    }

    /// What a pointer points to.
    pub fn pointee(&self, pointer: Value) -> TypeId {
        self.module.types.as_pointer(self.type_of(pointer)).expect("a pointer").1
    }

    /// The pointer to a part. The indices are integer values, and constants for members.
    pub fn access(&mut self, base: Value, indices: &[Value]) -> Value {
        if indices.is_empty() {
            return base;
        }
        let (class, mut ty) = self.module.types.as_pointer(self.type_of(base)).expect("a pointer");
        for &index in indices {
            ty = self.module.types.part(ty, self.module.consts.as_u32(index).unwrap_or(0)).expect("a composite");
        }
        let pointer = self.module.types.pointer(class, ty);
        self.emit_with(self.flags & Flags::NON_UNIFORM, Op::AccessChain, pointer, &joined(&[base], indices))
    }

    /// The pointer to a part with a known index.
    pub fn access_at(&mut self, base: Value, index: u32) -> Value {
        let index = self.i32(index as i32);
        self.access(base, &[index])
    }

    /// Reads through a pointer.
    pub fn load(&mut self, pointer: Value) -> Value {
        self.emit_with(self.flags - Flags::PRECISE, Op::Load, self.pointee(pointer), &[pointer])
    }

    /// Writes through a pointer.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.emit(Op::Store, TypeId::VOID, &[pointer, value]);
    }

    /// Calls a function, whose body may be built later.
    pub fn call(&mut self, function: FuncId, arguments: &[Value]) -> Value {
        self.emit(Op::FunctionCall, self.module[function].result, &joined(&[function.into()], arguments))
    }

    /// An image access with a result of type `ty`, which is void for a write.
    pub fn image_access(&mut self, ty: TypeId, access: &Access) -> Value {
        let (op, args) = access.pack();
        self.emit(op, ty, &args)
    }
}
