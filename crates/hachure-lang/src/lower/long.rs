//! Code for long vectors. An operation is made for vectors of four lanes, and then copied with the longer types.

use super::foreign_type;
use crate::builtin::common::pair_type;
use crate::feature::Stages;
use crate::tree::{ExprKind, Operation, Operator};
use hachure_ir::{Args, Builder, Mode, Module, Op, Scalar, TypeId, Value, lit};

/// The length of the vectors that stand in.
pub const STAND_IN: u32 = 4;

pub fn vector(module: &mut Module, scalar: Scalar, len: Value) -> TypeId {
    foreign_type(module, Op::TypeVectorIdEXT, &[scalar.ty().into(), len])
}

/// [`super::compute`], for operands and results that may be long vectors.
#[cold]
pub fn compute(b: &mut Builder<'_>, kind: ExprKind, result: TypeId, args: &[Value], stage: Stages) -> Value {
    let types: Vec<TypeId> = args.iter().map(|&arg| b.type_of(arg)).collect();
    let len = types.iter().chain([&result]).find_map(|&ty| b.module.types.as_long_vector(ty)).map(|(_, len)| len);
    let len = match (kind, len) {
        (ExprKind::Apply(Operation::Construct, _), Some(_))
            if result.is_numeric() || b.module.types.as_long_vector(result).is_some() =>
        {
            return construct(b, result, args);
        }
        (ExprKind::Apply(Operation::Builtin(builtin), _), Some(len)) if !builtin.is_bare() => len,
        (ExprKind::Binary(Operator::Sequence, ..), _) => return args[1],
        (
            ExprKind::Binary(..) | ExprKind::Apply(Operation::Negate | Operation::Not | Operation::Convert, _),
            Some(len),
        ) => len,
        _ => return super::compute(b, kind, result, args, stage),
    };
    let flags = b.flags;
    let mut short = Builder::new(b.module, Mode::Exact);
    let mut stand_ins = Args::new();
    for (&arg, ty) in args.iter().zip(types) {
        let ty = shorten(short.module, ty);
        stand_ins.push(if arg.is_const() && ty.is_scalar() { arg } else { short.param(ty) });
    }
    let ty = shorten(short.module, result);
    short.flags = flags;
    let outcome = super::compute(&mut short, kind, ty, &stand_ins, stage);
    let (_, body) = short.take();
    let mut values: Args =
        args.iter().zip(&stand_ins).filter(|(_, each)| !each.is_const()).map(|(&arg, _)| arg).collect();
    for inst in body.iter().filter(|inst| inst.op != Op::Param) {
        let operands: Args = inst.args.iter().map(|&arg| resolve(b, &values, arg, len)).collect();
        let ty = lengthen(b, inst.ty, len);
        values.push(match inst.op {
            Op::CompositeConstruct => splat(b, ty, operands[0]),
            op => b.emit_with(inst.flags, op, ty, &operands),
        });
    }
    resolve(b, &values, outcome, len)
}

fn shorten(module: &mut Module, ty: TypeId) -> TypeId {
    match module.types.as_pointer(ty) {
        Some((class, pointee)) if let Some((scalar, _)) = module.types.as_long_vector(pointee) => {
            module.types.pointer(class, scalar.vector(STAND_IN))
        }
        _ => module.types.as_long_vector(ty).map_or(ty, |(scalar, _)| scalar.vector(STAND_IN)),
    }
}

fn lengthen(b: &mut Builder<'_>, ty: TypeId, len: Value) -> TypeId {
    match (ty.scalar(), b.module.types.as_struct(ty)) {
        (Some(scalar), _) if ty.is_vector() => vector(b.module, scalar, len),
        (_, Some(pair)) => {
            let members = [pair.members[0].ty, pair.members[1].ty].map(|member| lengthen(b, member, len));
            pair_type(b, members)
        }
        _ => ty,
    }
}

/// The operand that one of the short code stands for. Its constant vectors have one number in all lanes.
fn resolve(b: &mut Builder<'_>, values: &[Value], value: Value, len: Value) -> Value {
    let ty = b.module.consts.type_of(value);
    if !ty.is_vector() {
        return value.as_inst().map_or(value, |id| values[id.index()]);
    }
    let (lane, ty) = (b.module.consts.parts(value)[0], lengthen(b, ty, len));
    splat(b, ty, lane)
}

fn splat(b: &mut Builder<'_>, ty: TypeId, lane: Value) -> Value {
    match lanes_of(b, ty) {
        Some(len) => b.emit(Op::CompositeConstruct, ty, &vec![lane; len as usize]),
        None => fill(b, ty, lane),
    }
}

/// Sets one lane after the other, where their number can be specialized. To replicate would need a further extension.
fn fill(b: &mut Builder<'_>, ty: TypeId, lane: Value) -> Value {
    let (_, len) = b.module.types.as_long_vector(ty).expect("a long vector");
    let start = b.module.consts.undef(ty);
    b.count_up(len, start, &mut |b, index, so_far| b.emit(Op::VectorInsertDynamic, ty, &[so_far, lane, index]))
}

fn lanes_of(b: &Builder<'_>, ty: TypeId) -> Option<u32> {
    b.module.types.as_long_vector(ty).map_or(Some(ty.lanes()), |(_, len)| b.module.consts.as_u32(len))
}

/// A scalar or vector from one scalar, or from the first lanes of some scalars and vectors.
fn construct(b: &mut Builder<'_>, ty: TypeId, args: &[Value]) -> Value {
    let component = |b: &Builder<'_>, ty: TypeId| {
        ty.scalar().or_else(|| Some(b.module.types.as_long_vector(ty)?.0)).expect("a scalar or vector")
    };
    let (mut lanes, wanted) = (Vec::new(), lanes_of(b, ty).unwrap_or(1) as usize);
    for &arg in args {
        let from = b.type_of(arg);
        for index in (0..lanes_of(b, from).unwrap_or(0)).take(wanted - lanes.len()) {
            let lane = if from.is_scalar() {
                arg
            } else {
                b.emit(Op::CompositeExtract, component(b, from).ty(), &[arg, lit(index)])
            };
            lanes.push(b.convert(lane, component(b, ty)));
        }
    }
    match lanes[..] {
        [only] if ty.is_scalar() => only,
        [only] => splat(b, ty, only),
        _ => b.emit(Op::CompositeConstruct, ty, &lanes),
    }
}
