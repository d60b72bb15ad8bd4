//! Constant expressions. One is lowered like any other, and the few instructions that this gives are evaluated.

use hachure_ir::arith::{self, Num};
use hachure_ir::view::{Extract, Shuffle};
use hachure_ir::{Args, Builder, Const, Constants, Mode, Module, Op, Scalar, SpecInfo, TypeId, Value};

/// The constant that `build` computes, if it is defined.
pub fn fold(module: &mut Module, build: impl FnOnce(&mut Builder<'_>) -> Value) -> Option<Value> {
    let mut b = Builder::new(module, Mode::Exact);
    let result = build(&mut b);
    let (module, body) = b.take();
    let mut values = Args::new();
    let resolve = |values: &Args, value: Value| value.as_inst().map_or(value, |id| values[id.index()]);
    let is_defined = body.iter().all(|inst| {
        let mut args = Args::new();
        inst.args.iter().for_each(|&arg| args.push(resolve(&values, arg)));
        evaluate(module, inst.op, inst.ty, &args).map(|value| values.push(value)).is_some()
    });
    module.recycle(body);
    is_defined.then(|| resolve(&values, result))
}

fn evaluate(module: &mut Module, op: Op, ty: TypeId, args: &[Value]) -> Option<Value> {
    let (version, consts) = (module.version.0, &mut module.consts);
    let lanes = |consts: &mut Constants, vectors: &[Value]| -> Option<Args> {
        let mut all = Args::new();
        for &vector in vectors {
            let of = consts.type_of(vector);
            for lane in 0..of.lanes() {
                all.push(if of.is_scalar() { vector } else { extract(consts, vector, lane, of.with_lanes(1))? });
            }
        }
        Some(all)
    };
    match op {
        Op::CompositeExtract => {
            let Extract { whole, indices } = Extract::unpack(args);
            extract(consts, whole, indices[0].literal(), ty)
        }
        Op::CompositeConstruct if ty.is_vector() => lanes(consts, args).map(|lanes| consts.composite(ty, &lanes)),
        Op::CompositeConstruct => Some(consts.composite(ty, args)),
        Op::VectorShuffle => {
            let shuffle = Shuffle::unpack(args);
            let all = lanes(consts, &[shuffle.first, shuffle.second])?;
            Some(consts.composite(ty, &shuffle.lanes.iter().map(|lane| all[lane.literal() as usize]).collect::<Args>()))
        }
        _ if args.iter().any(|&arg| consts.is_spec(arg)) => specialized(consts, op, ty, args, version),
        _ if ty.is_encoded() || consts.type_of(args[0]).is_encoded() => convert_encoded(consts, op, ty, args[0]),
        _ => {
            // The languages leave `%` of negative numbers undefined. glslang and Skia fold it as C does.
            let op = if op == Op::SMod { Op::SRem } else { op };
            arith::evaluate_constants(consts, op, ty, args).as_ref().map(|result| result.to_const(consts))
        }
    }
}

/// A conversion from or to an encoded float, by way of a double, which holds each of their numbers.
#[cold]
fn convert_encoded(consts: &mut Constants, op: Op, ty: TypeId, value: Value) -> Option<Value> {
    let given = Num::of_const(consts, value)?;
    let (from, to) = (given.ty.scalar()?, ty.scalar()?);
    let doubles = given.ty.with_scalar(Scalar::F64);
    let wide = match op {
        Op::Bitcast if given.ty.lanes() == ty.lanes() => return Some(Num { ty, ..given }.to_const(consts)),
        Op::ConvertSToF | Op::ConvertUToF if from.bits() < 64 => arith::evaluate(op, doubles, &[given])?,
        Op::FConvert | Op::ConvertFToS | Op::ConvertFToU => {
            Num::from_fn(doubles, |lane| arith::to_f64(from, given.lanes[lane]).to_bits())
        }
        _ => return None,
    };
    let result = match to.is_real() {
        true => Num::from_fn(ty, |lane| arith::from_f64(to, f64::from_bits(wide.lanes[lane]))),
        false => arith::evaluate(op, ty, &[wide])?,
    };
    Some(result.to_const(consts))
}

fn extract(consts: &mut Constants, composite: Value, index: u32, ty: TypeId) -> Option<Value> {
    match consts.get(composite)? {
        Const::Composite(parts) | Const::SpecComposite(parts) => parts.get(index as usize).copied(),
        Const::SpecOp(..) => {
            let args = [composite, hachure_ir::lit(index)];
            Some(consts.add_spec(ty, Const::SpecOp(Op::CompositeExtract, &args), SpecInfo::default()))
        }
        _ => None,
    }
}

/// The operation as a specialization constant, if shaders may have it as one.
fn specialized(consts: &mut Constants, op: Op, ty: TypeId, args: &[Value], version: u8) -> Option<Value> {
    use Op::*;
    match op {
        Bitcast
            if ty.is_int()
                && consts.type_of(args[0]).with_scalar(ty.scalar()?) == ty
                && consts.type_of(args[0]).is_int() =>
        {
            let zero = consts.zero(ty);
            return specialized(consts, IAdd, ty, &[args[0], zero], version);
        }
        Select if consts.type_of(args[0]).lanes() == ty.lanes() && !ty.is_matrix() => {}
        UConvert if version >= 4 => {}
        SConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | ShiftRightLogical
        | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd | LogicalOr | LogicalAnd
        | LogicalNot | LogicalEqual | LogicalNotEqual | IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan
        | SGreaterThan | ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual => {}
        _ => return None,
    }
    // Arrays whose lengths are spelled alike must have one type.
    let mut known = consts.specs().iter().rev().take(64).map(|&(value, _)| value);
    let same = known.find(|&value| consts.type_of(value) == ty && consts.get(value) == Some(Const::SpecOp(op, args)));
    Some(same.unwrap_or_else(|| consts.add_spec(ty, Const::SpecOp(op, args), SpecInfo::default())))
}
