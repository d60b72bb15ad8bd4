//! Spells out the operations that a target has no operator or function for.

use super::edit::{Helpers, emit_like, rewrite_where};
use super::query::trace;
use hachure_ir::{Args, Body, Builder, Flags, Inst, Module, Op, Result, Scalar, TypeId, Value};

/// Says whether the target lacks an instruction.
pub type Lacks<'a> = dyn Fn(&Module, &Body, Inst<'_>) -> bool + 'a;

/// Spells out each instruction that the target lacks.
pub fn expand_arithmetic(module: &mut Module, lacks: &Lacks<'_>) -> Result<()> {
    let mut helpers = Helpers::default();
    rewrite_where(module, lacks, |b, inst| Ok(lacks(b.module, b.body(), inst).then(|| expand(b, inst, &mut helpers))))?;
    helpers.build(module, &helper);
    Ok(())
}

/// The body of a function that [`expand`] calls.
pub(super) fn helper(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (x, y) = (inst.args[0], inst.args[1]);
    if inst.op == Op::SMod { floored_remainder(b, x, y) } else { pass_over_nan(b, inst.op, x, y) }
}

/// For a comparison that holds for a NaN, the one that holds exactly when it does not.
pub fn ordered_opposite(op: Op) -> Option<Op> {
    Some(match op {
        Op::FUnordLessThan => Op::FOrdGreaterThanEqual,
        Op::FUnordGreaterThan => Op::FOrdLessThanEqual,
        Op::FUnordLessThanEqual => Op::FOrdGreaterThan,
        Op::FUnordGreaterThanEqual => Op::FOrdLessThan,
        _ => return None,
    })
}

/// Whether it is an `Ldexp` whose exponent may not fit in the `int` that every language takes.
pub fn has_long_exponent(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    inst.op == Op::Ldexp && module.type_of(body, inst.args[1]).bits() == 64
}

pub(super) fn expand(b: &mut Builder<'_>, inst: Inst<'_>, helpers: &mut Helpers) -> Value {
    b.flags = inst.flags & (Flags::PRECISE | Flags::RELAXED);
    let (x, y) = (inst.args[0], inst.args[inst.args.len().min(2) - 1]);
    match inst.op {
        Op::SRem | Op::SMod => signed_remainder(b, inst, helpers),
        Op::FRem => {
            let quotient = b.binary(Op::FDiv, x, y);
            let whole = b.unary(Op::Trunc, quotient);
            let product = b.binary(Op::FMul, y, whole);
            b.binary(Op::FSub, x, product)
        }
        Op::NMin => helpers.call(b, Op::FMin, "nmin", inst.ty, &[x, y]),
        Op::NMax => helpers.call(b, Op::FMax, "nmax", inst.ty, &[x, y]),
        Op::NClamp => {
            let raised = helpers.call(b, Op::FMax, "nmax", inst.ty, &[x, y]);
            helpers.call(b, Op::FMin, "nmin", inst.ty, &[raised, inst.args[2]])
        }
        Op::QuantizeToF16 => lane_by_lane(b, inst, |b, lanes| quantize(b, lanes[0])),
        Op::Select if !inst.ty.is_numeric() || inst.ty.is_matrix() => choose(b, x, [y, inst.args[2]]),
        Op::Select => lane_by_lane(b, inst, |b, lanes| b.select(lanes[0], lanes[1], lanes[2])),
        Op::Fma => {
            let product = b.binary(Op::FMul, x, y);
            b.binary(Op::FAdd, product, inst.args[2])
        }
        Op::Frexp => {
            let exponent = b.variable(inst.ty.with_scalar(Scalar::I32));
            let fraction = b.emit(Op::Frexp, inst.ty, &[x, exponent]);
            let (value, wanted) = (b.load(exponent), b.pointee(y).scalar().unwrap_or(Scalar::I32));
            let value = b.convert(value, wanted);
            b.store(y, value);
            fraction
        }
        Op::Ldexp => {
            // One that is too great has no defined result.
            let least = b.number(b.type_of(y).with_scalar(Scalar::I64), i32::MIN.into());
            let exponent = b.bitcast(y, Scalar::I64);
            let exponent = b.binary(Op::SMax, exponent, least);
            let exponent = b.convert(exponent, Scalar::I32);
            b.emit(Op::Ldexp, inst.ty, &[x, exponent])
        }
        Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => interpolate_whole(b, inst),
        Op::Bitcast => bitcast_in_pieces(b, x, inst.ty),
        Op::CompositeConstructReplicateEXT => {
            let parts = vec![x; b.module.part_count(inst.ty).unwrap_or(1) as usize];
            b.construct(inst.ty, &parts)
        }
        Op::DPdxFine | Op::DPdxCoarse => b.unary(Op::DPdx, x),
        Op::DPdyFine | Op::DPdyCoarse => b.unary(Op::DPdy, x),
        Op::FwidthFine | Op::FwidthCoarse => b.unary(Op::Fwidth, x),
        Op::FOrdNotEqual => differs(b, x, y),
        op => {
            let opposite = match ordered_opposite(op) {
                Some(opposite) => b.compare(opposite, x, y),
                None => differs(b, x, y),
            };
            b.unary(Op::LogicalNot, opposite)
        }
    }
}

/// WebGL 2 has no `?:` on structs and arrays.
fn choose(b: &mut Builder<'_>, condition: Value, [if_true, if_false]: [Value; 2]) -> Value {
    let label = b.begin_if(condition);
    b.exit(label, &[if_true]);
    b.begin_else();
    b.exit(label, &[if_false]);
    b.end()[0]
}

/// Whether two floats differ and neither is a NaN.
fn differs(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let (is_less, is_greater) = (b.compare(Op::FOrdLessThan, x, y), b.compare(Op::FOrdGreaterThan, x, y));
    b.binary(Op::LogicalOr, is_less, is_greater)
}

/// GLSL leaves `%` undefined for negative operands.
fn signed_remainder(b: &mut Builder<'_>, inst: Inst<'_>, helpers: &mut Helpers) -> Value {
    let own = inst.ty.scalar().unwrap_or(Scalar::I32);
    let divisor =
        b.module.consts.splat_bits(inst.args[1]).filter(|&bits| bits.is_power_of_two() && own.sign_extend(bits) > 0);
    let [x, y] = [0, 1].map(|index| b.bitcast(inst.args[index], own.to_int(true)));
    let result = match divisor {
        _ if inst.op == Op::SRem => truncated_remainder(b, x, y),
        Some(bits) => {
            let mask = b.module.consts.splat(b.type_of(x), bits - 1);
            b.binary(Op::BitwiseAnd, x, mask)
        }
        None => helpers.call(b, Op::SMod, "smod", b.type_of(x), &[x, y]),
    };
    b.bitcast(result, own)
}

/// The remainder that has the dividend's sign.
pub fn truncated_remainder(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let quotient = b.binary(Op::SDiv, x, y);
    let product = b.binary(Op::IMul, y, quotient);
    b.binary(Op::ISub, x, product)
}

/// Adds the divisor to a remainder that is not zero and has the other sign.
fn floored_remainder(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let rest = truncated_remainder(b, x, y);
    let negated = b.unary(Op::SNegate, rest);
    let (signs_differ, is_nonzero) = (b.binary(Op::BitwiseXor, rest, y), b.binary(Op::BitwiseOr, rest, negated));
    let both = b.binary(Op::BitwiseAnd, signs_differ, is_nonzero);
    let sign_bit = f64::from(b.type_of(x).bits() - 1);
    let mask = b.binary_number(Op::ShiftRightArithmetic, both, sign_bit);
    let correction = b.binary(Op::BitwiseAnd, y, mask);
    b.binary(Op::IAdd, rest, correction)
}

fn pass_over_nan(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    let flags = b.type_of(x).with_scalar(Scalar::Bool);
    let mut result = b.binary(op, x, y);
    for (tested, other) in [(y, x), (x, y)] {
        let is_nan = b.emit(Op::IsNan, flags, &[tested]);
        result = b.select(is_nan, other, result);
    }
    result
}

/// Rounds to a half, and flushes what is too small for a normal one.
fn quantize(b: &mut Builder<'_>, value: Value) -> Value {
    let pair = b.splat(value, 2);
    let packed = b.emit(Op::PackHalf2x16, TypeId::U32, &[pair]);
    let unpacked = b.emit(Op::UnpackHalf2x16, TypeId::VEC2, &[packed]);
    let rounded = b.extract(unpacked, 0);
    let (magnitude, least) = (b.unary(Op::FAbs, rounded), b.f32(1.0 / 16384.0));
    let (is_tiny, zero) = (b.compare(Op::FOrdLessThan, magnitude, least), b.f32(0.0));
    b.select(is_tiny, zero, rounded)
}

pub(super) fn lane_by_lane(
    b: &mut Builder<'_>,
    inst: Inst<'_>,
    compute: impl Fn(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let lane = |index| {
        let operands: Args = inst.args.iter().map(|&operand| b.extract(operand, index)).collect();
        compute(b, &operands)
    };
    let lanes: Args = (0..inst.ty.lanes()).map(lane).collect();
    b.vector(&lanes)
}

/// GLSL packs a vector into one scalar at a time, and unpacks one.
pub(super) fn bitcast_in_pieces(b: &mut Builder<'_>, value: Value, to: TypeId) -> Value {
    let from = b.type_of(value).lanes();
    let count = from.min(to.lanes());
    let piece = |index: u32| {
        let lanes: Vec<u32> = (index * from / count..(index + 1) * from / count).collect();
        let source = b.swizzle(value, &lanes);
        b.emit(Op::Bitcast, to.with_lanes(to.lanes() / count), &[source])
    };
    let pieces: Args = (0..count).map(piece).collect();
    b.vector(&pieces)
}

/// ES interpolates a whole vector, and not one lane of it.
fn interpolate_whole(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    let (root, mut indices) = trace(b.body(), inst.args[0]);
    let lane = indices.pop();
    let mut args = Args::from_slice(inst.args);
    args[0] = b.access(root, &indices);
    let ty = b.pointee(args[0]);
    let Some(lane) = lane.filter(|_| ty.is_vector()) else { return emit_like(b, inst, inst.args) };
    let whole = emit_like(b, Inst { ty, ..inst }, &args);
    b.emit(Op::VectorExtractDynamic, inst.ty, &[whole, lane])
}
