//! The instructions for an operation whose operands have been evaluated.

use crate::builtin::{Call, Code, texture};
use crate::feature::Stages;
use crate::tree::{ExprKind, Operation, Operator, Swizzle};
use hachure_ir::{Args, Builder, Op, Scalar, TypeId, Value};

/// What a node computes from the values of its operands. An index is known, unless it picks a lane.
pub fn compute(b: &mut Builder<'_>, kind: ExprKind, result: TypeId, args: &[Value], stage: Stages) -> Value {
    match kind {
        ExprKind::Member(_, index) => b.extract(args[0], index),
        ExprKind::Index(..) => match b.module.consts.bits(args[1]) {
            // A variable that is never assigned is known only now, and may be out of range behind a test.
            Some(index) if b.module.part_count(b.type_of(args[0])).is_some_and(|count| index >= count.into()) => {
                b.module.consts.undef(result)
            }
            Some(index) => b.extract(args[0], index.min(Value::MAX_LITERAL.into()) as u32),
            None => b.emit(Op::VectorExtractDynamic, result, args),
        },
        ExprKind::Swizzle(_, lanes) => swizzle(b, args[0], lanes),
        ExprKind::Binary(operator, ..) => binary(b, operator, result, args[0], args[1]),
        ExprKind::Conditional(..) => b.select(args[0], args[1], args[2]),
        ExprKind::Apply(operation, _) => apply(b, operation, Call { result, args, stage }),
        _ => unreachable!("this is no operation on values"),
    }
}

/// The one of three instructions that is for a type's component: float, signed or unsigned.
pub fn by_kind(ty: TypeId, [float, signed, unsigned]: [Op; 3]) -> Op {
    match ty {
        _ if ty.is_float() => float,
        _ if ty.is_signed() => signed,
        _ => unsigned,
    }
}

fn apply(b: &mut Builder<'_>, operation: Operation, call: Call<'_>) -> Value {
    let Call { result, args, .. } = call;
    match operation {
        Operation::Negate => by_columns(b, if result.is_float() { Op::FNegate } else { Op::SNegate }, result, args),
        Operation::Not => b.emit(if result.is_bool() { Op::LogicalNot } else { Op::Not }, result, args),
        Operation::Convert if !result.is_numeric() => args[0],
        Operation::Convert => reshape(b, args[0], result),
        Operation::Construct => construct(b, result, args),
        Operation::Op(op) => b.emit(op, result, args),
        Operation::Texture(form) => texture::lower(b, form, call),
        Operation::Builtin(builtin) => match builtin.code {
            Code::Derivative(_) if args[0].is_const() || !call.has_neighbours() => b.number(result, 0.0),
            // Vulkan has derivatives only of 32-bit floats.
            Code::Derivative(op) if result.bits() == 16 => {
                let wide = b.convert(args[0], Scalar::F32);
                let derivative = b.unary(op, wide);
                b.convert(derivative, Scalar::F16)
            }
            Code::Op(op) | Code::Derivative(op) => b.emit(op, result, args),
            Code::ByKind(ops) => b.emit(by_kind(b.type_of(args[0]), ops), result, args),
            Code::Custom(code) => code(b, call),
        },
    }
}

pub fn swizzle(b: &mut Builder<'_>, value: Value, swizzle: Swizzle) -> Value {
    let ty = b.type_of(value);
    let lanes = &[0, 1, 2, 3].map(|index| swizzle.lane(index))[..swizzle.len() as usize];
    if !swizzle.has_constants() {
        return b.swizzle(value, lanes);
    }
    let digits = [0.0, 1.0].map(|digit| b.number(ty.with_lanes(1), digit));
    if ty.is_scalar() || lanes.len() == 1 {
        let parts: Args = swizzle
            .iter()
            .map(|lane| lane.checked_sub(Swizzle::ZERO).map_or(value, |at| digits[at as usize]))
            .collect();
        return b.vector(&parts);
    }
    let digits = b.vector(&digits);
    let lanes = lanes.iter().map(|&lane| lane.checked_sub(Swizzle::ZERO).map_or(lane, |at| ty.lanes() + at));
    b.shuffle(value, digits, &lanes.collect::<smallvec::SmallVec<[u32; 4]>>())
}

/// An instruction that SPIR-V lacks for matrices, done for each column. Scalar operands are spread.
pub fn by_columns(b: &mut Builder<'_>, op: Op, result: TypeId, args: &[Value]) -> Value {
    let mut args = Args::from_slice(args);
    for arg in &mut args {
        if b.type_of(*arg).is_scalar() {
            *arg = b.splat(*arg, result.lanes());
        }
    }
    if !result.is_matrix() {
        return b.emit(op, result, &args);
    }
    let column = |index| {
        let operands: Args =
            args.iter().map(|&arg| if b.type_of(arg).is_matrix() { b.extract(arg, index) } else { arg }).collect();
        b.emit(op, result.column(), &operands)
    };
    let columns: Args = (0..result.columns()).map(column).collect();
    b.construct(result, &columns)
}

pub fn binary(b: &mut Builder<'_>, operator: Operator, result: TypeId, left: Value, right: Value) -> Value {
    use Op::*;
    let ty = b.type_of(left);
    let ops = match operator {
        Operator::Sequence => return right,
        Operator::Equal => return compare(b, [FOrdEqual, IEqual, LogicalEqual, All, LogicalAnd], left, right),
        Operator::NotEqual => {
            return compare(b, [FUnordNotEqual, INotEqual, LogicalNotEqual, Any, LogicalOr], left, right);
        }
        Operator::Multiply if ty.is_float() => return multiply(b, result, left, right),
        Operator::Multiply => [FMul, IMul, IMul],
        Operator::Add => [FAdd, IAdd, IAdd],
        Operator::Subtract => [FSub, ISub, ISub],
        Operator::Divide => [FDiv, SDiv, UDiv],
        Operator::Remainder => [FMod, SMod, UMod],
        Operator::ShiftLeft => [ShiftLeftLogical; 3],
        Operator::ShiftRight => [ShiftRightArithmetic, ShiftRightArithmetic, ShiftRightLogical],
        Operator::BitAnd => [BitwiseAnd; 3],
        Operator::BitOr => [BitwiseOr; 3],
        Operator::BitXor => [BitwiseXor; 3],
        Operator::Less => [FOrdLessThan, SLessThan, ULessThan],
        Operator::Greater => [FOrdGreaterThan, SGreaterThan, UGreaterThan],
        Operator::LessEqual => [FOrdLessThanEqual, SLessThanEqual, ULessThanEqual],
        Operator::GreaterEqual => [FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual],
        Operator::And => [LogicalAnd; 3],
        Operator::Or => [LogicalOr; 3],
        Operator::Xor => [LogicalNotEqual; 3],
    };
    if result.is_scalar() {
        return b.emit(by_kind(ty, ops), result, &[left, right]);
    }
    by_columns(b, by_kind(ty, ops), result, &[left, right])
}

fn multiply(b: &mut Builder<'_>, result: TypeId, left: Value, right: Value) -> Value {
    let (l, r) = (b.type_of(left), b.type_of(right));
    let op = match (l.is_matrix(), r.is_matrix()) {
        _ if l.is_scalar() && !r.is_scalar() => return multiply(b, result, right, left),
        (true, true) => Op::MatrixTimesMatrix,
        (true, false) if r.is_scalar() => Op::MatrixTimesScalar,
        (true, false) => Op::MatrixTimesVector,
        (false, true) => Op::VectorTimesMatrix,
        (false, false) if l != r => Op::VectorTimesScalar,
        (false, false) => Op::FMul,
    };
    b.emit(op, result, &[left, right])
}

/// Compares whole values. `ops` are those for floats, integers and booleans, then for joining lanes and parts.
fn compare(b: &mut Builder<'_>, ops: [Op; 5], left: Value, right: Value) -> Value {
    let ty = b.type_of(left);
    if ty.columns() == 1 {
        let lanes = b.compare(ops[usize::from(ty.is_int()) + 2 * usize::from(ty.is_bool())], left, right);
        return if ty.is_scalar() { lanes } else { b.emit(ops[3], TypeId::BOOL, &[lanes]) };
    }
    let mut whole = None;
    for index in 0..b.module.part_count(ty).expect("a type of known size") {
        let (left, right) = (b.extract(left, index), b.extract(right, index));
        let part = compare(b, ops, left, right);
        whole = Some(whole.map_or(part, |whole| b.binary(ops[4], whole, part)));
    }
    whole.expect("a type with parts")
}

/// The same value in a type with other components or another layout.
pub fn reshape(b: &mut Builder<'_>, value: Value, to: TypeId) -> Value {
    let from = b.type_of(value);
    match to.scalar() {
        _ if from == to => value,
        Some(scalar) if !to.is_matrix() => b.convert(value, scalar),
        _ => {
            let count = b.module.part_count(to).expect("a type of known size");
            let part = |index| {
                let (part, ty) = (b.extract(value, index), b.module.types.part(to, index).expect("a composite"));
                reshape(b, part, ty)
            };
            let parts: Args = (0..count).map(part).collect();
            b.construct(to, &parts)
        }
    }
}

fn construct(b: &mut Builder<'_>, ty: TypeId, args: &[Value]) -> Value {
    let (first, Some(scalar)) = (b.type_of(args[0]), ty.scalar()) else { return b.construct(ty, args) };
    let width = |arg: &Value| b.type_of(*arg).lanes();
    let (given, are_columns) =
        (args.iter().map(width).sum::<u32>(), args.iter().all(|arg| b.type_of(*arg) == ty.column()));
    match *args {
        [only] if first == ty => only,
        [only] if ty.is_matrix() && (first.is_scalar() || first.is_matrix()) => pad_matrix(b, ty, only),
        [only] if first.is_scalar() => b.splat(only, ty.lanes()),
        [only] if first.is_vector() && !ty.is_matrix() => b.truncate(only, ty.lanes()),
        _ if ty.is_matrix() && are_columns => b.construct(ty, args),
        _ if !ty.is_matrix() && given == ty.lanes() && args.iter().all(|&arg| !b.type_of(arg).is_matrix()) => {
            b.construct(ty, args)
        }
        _ => {
            let scalars = flatten(b, args, scalar, (ty.lanes() * ty.columns()) as usize);
            let columns: Args = scalars.chunks(ty.lanes() as usize).map(|column| b.vector(column)).collect();
            if ty.is_matrix() { b.construct(ty, &columns) } else { columns[0] }
        }
    }
}

/// The first `count` scalars of some numeric values.
fn flatten(b: &mut Builder<'_>, args: &[Value], scalar: Scalar, count: usize) -> Vec<Value> {
    let mut scalars = Vec::with_capacity(count);
    for &arg in args {
        let ty = b.type_of(arg);
        for index in 0..ty.columns() {
            let column = if ty.is_matrix() && scalars.len() < count { b.extract(arg, index) } else { arg };
            for lane in (0..ty.lanes()).take(count - scalars.len()) {
                let lane = b.extract(column, lane);
                scalars.push(b.convert(lane, scalar));
            }
        }
    }
    scalars
}

/// A matrix from its diagonal, or from another matrix with the identity around it.
fn pad_matrix(b: &mut Builder<'_>, ty: TypeId, source: Value) -> Value {
    let from = b.type_of(source);
    let [zero, one] = [0.0, 1.0].map(|digit| b.number(ty.with_lanes(1), digit));
    let diagonal = if from.is_scalar() { source } else { one };
    let column = |index: u32| {
        let kept = if from.is_matrix() && index < from.columns() { from.lanes().min(ty.lanes()) } else { 0 };
        let mut parts = Args::new();
        if kept > 0 {
            let column = b.extract(source, index);
            parts.push(b.truncate(column, kept));
        }
        parts.extend((kept..ty.lanes()).map(|row| if row == index { diagonal } else { zero }));
        b.vector(&parts)
    };
    let columns: Args = (0..ty.columns()).map(column).collect();
    b.construct(ty, &columns)
}
