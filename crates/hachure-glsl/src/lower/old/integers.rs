//! Computes with integers in the versions that have only signed ones, and only the four operations of arithmetic.
//!
//! An unsigned integer is printed as a signed one. Sums, products and equality do not depend on the sign. What does is
//! refused unless its operands are known to be small. Bit operations with a constant become divisions.

use super::ranges::{LIMIT, Ranges};
use super::{flag, select_lanes};
use crate::{Feature, Target};
use hachure_ir::{Args, Builder, Const, FuncId, Inst, Module, Op, Result, Scalar, Span, Value, bail, ensure, fold};
use hachure_passes::legalize::arithmetic::truncated_remainder;
use hachure_passes::legalize::edit::rewrite_dyn;

/// The most runs of ones that a mask may have.
const MAX_RUNS: u32 = 4;

/// Refuses what would be wrong if unsigned integers were signed. This comes before the interface loses its types.
pub fn check_signs(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::Integers) {
        return Ok(());
    }
    for value in module.consts.values() {
        if let Some(Const::SpecOp(op, _)) = module.consts.get(value) {
            let is_plain = !depends_on_sign(op) && !is_lacking(op);
            ensure!(
                is_plain,
                Span::NONE,
                "{target} cannot express {op} on a specialization constant; fix it with --spec"
            );
        }
    }
    if !module.has_op(depends_on_sign) {
        return Ok(());
    }
    for body in module.functions().map(|(_, function)| &function.body) {
        let ranges = Ranges::find(module, body);
        let is_unknown = |it: &Inst<'_>| it.args.iter().any(|&arg| !ranges.is_natural(module, arg));
        if let Some(inst) = body.iter().filter(|it| depends_on_sign(it.op)).find(is_unknown) {
            bail!(body.span(inst.id), "{target} cannot express {} on an unsigned integer that may be large", inst.op);
        }
    }
    Ok(())
}

pub(super) fn depends_on_sign(op: Op) -> bool {
    use Op::*;
    matches!(op, UDiv | UMod | UMin | UMax | UClamp | ConvertUToF | ShiftRightLogical)
        || matches!(op, ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual)
}

fn is_lacking(op: Op) -> bool {
    use Op::*;
    matches!(op, SRem | SMod | UMod | SAbs | SSign | SMin | SMax | SClamp | UMin | UMax | UClamp)
        || matches!(op, Not | BitwiseAnd | BitwiseOr | BitwiseXor)
        || matches!(op, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)
}

/// Whether a driver is sure to take an integer as it is written. Some compute with floats in their place.
pub(crate) fn is_in_range(bits: u64) -> bool {
    u64::from((bits as i32).unsigned_abs()) <= LIMIT
}

/// Spells out remainders, bit operations, and the functions that take only floats.
pub fn expand_integers(module: &mut Module, target: Target<'_>) -> Result<()> {
    for function in (0..module.function_bound() as u32).map(FuncId).filter(|_| !target.has(Feature::Integers)) {
        if module[function].body.has_op(is_lacking) {
            rewrite_dyn(module, function, &mut |b, inst| {
                // The printer refuses the other widths.
                (is_lacking(inst.op) && inst.ty.bits() == 32).then(|| expand(b, inst, target)).transpose()
            })?;
        }
    }
    Ok(())
}

fn expand(b: &mut Builder<'_>, inst: Inst<'_>, target: Target<'_>) -> Result<Value> {
    let operands: Args = inst.args.iter().map(|&operand| signed(b, operand)).collect();
    let (x, y) = (operands[0], operands[operands.len().min(2) - 1]);
    let result = match inst.op {
        Op::SRem | Op::UMod => truncated_remainder(b, x, y),
        Op::SMod => floored_remainder(b, x, y),
        Op::SAbs => {
            let negated = b.unary(Op::SNegate, x);
            pick(b, Op::SGreaterThan, x, negated)
        }
        Op::SSign => {
            let (above, below) = (flag(b, Op::SGreaterThan, x, 0.0), flag(b, Op::SLessThan, x, 0.0));
            b.binary(Op::ISub, above, below)
        }
        Op::SMin | Op::UMin => pick(b, Op::SLessThan, x, y),
        Op::SMax | Op::UMax => pick(b, Op::SGreaterThan, x, y),
        Op::SClamp | Op::UClamp => {
            let raised = pick(b, Op::SGreaterThan, x, y);
            pick(b, Op::SLessThan, raised, operands[2])
        }
        Op::Not => complement(b, x),
        op => match bits(b, op, x, y) {
            Some(result) => result,
            None => bail!(b.span, "{target} cannot express bit operations, except with a small and simple constant"),
        },
    };
    Ok(b.bitcast(result, inst.ty.scalar().unwrap_or(Scalar::I32)))
}

/// The same bits as signed integers. A constant stays one.
fn signed(b: &mut Builder<'_>, value: Value) -> Value {
    let own = b.type_of(value);
    let folded = (own.bits() == 32).then(|| fold(b.module, Op::Bitcast, own.with_scalar(Scalar::I32), &[value]));
    folded.flatten().unwrap_or_else(|| b.convert(value, Scalar::I32))
}

/// The first operand where it compares so with the second, and else the second.
fn pick(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    let holds = b.compare(op, x, y);
    select_lanes(b, holds, x, y)
}

fn complement(b: &mut Builder<'_>, x: Value) -> Value {
    let ones = b.number(b.type_of(x), -1.0);
    b.binary(Op::ISub, ones, x)
}

/// Adds the divisor to a remainder that is not zero and has the other sign.
fn floored_remainder(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let rest = truncated_remainder(b, x, y);
    let mut is_off = flag(b, Op::SLessThan, rest, 0.0);
    if b.module.consts.splat_bits(y).is_none_or(|bits| (bits as i32) < 0) {
        let (is_above, by_negative) = (flag(b, Op::SGreaterThan, rest, 0.0), flag(b, Op::SLessThan, y, 0.0));
        let by_positive = flag(b, Op::SGreaterThan, y, 0.0);
        let (first, second) = (b.binary(Op::IMul, is_off, by_positive), b.binary(Op::IMul, is_above, by_negative));
        is_off = b.binary(Op::IAdd, first, second);
    }
    let correction = b.binary(Op::IMul, y, is_off);
    b.binary(Op::IAdd, rest, correction)
}

/// The lowest bits of an integer, also of a negative one.
fn low_bits(b: &mut Builder<'_>, x: Value, count: u32) -> Value {
    let power = b.number(b.type_of(x), f64::from(1 << count));
    floored_remainder(b, x, power)
}

/// A bit operation of which one operand is a constant.
fn bits(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    let (x, y) = if op.is_commutative() && x.is_const() { (y, x) } else { (x, y) };
    let Some(constant) = b.module.consts.splat_bits(y) else {
        let Some(Const::Composite(lanes)) = b.module.consts.get(y) else { return None };
        let lanes = Args::from_slice(lanes);
        let lane = |(index, constant)| {
            let lane = b.extract(x, index);
            bits(b, op, lane, constant)
        };
        let results: Option<Args> = (0..).zip(lanes).map(lane).collect();
        return Some(b.vector(&results?));
    };
    if !matches!(op, Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor) {
        let count = u32::try_from(constant).ok().filter(|&count| count <= LIMIT.ilog2())?;
        let power = f64::from(1 << count);
        if op == Op::ShiftLeftLogical {
            return Some(b.binary_number(Op::IMul, x, power));
        }
        // A quotient may be rounded either way, unless the division is exact.
        let dropped = low_bits(b, x, count);
        let multiple = b.binary(Op::ISub, x, dropped);
        return Some(b.binary_number(Op::SDiv, multiple, power));
    }
    let shared = masked(b, x, constant as i32)?;
    if op == Op::BitwiseAnd {
        return Some(shared);
    }
    let (sum, counted) =
        (b.binary(Op::IAdd, x, y), if op == Op::BitwiseOr { shared } else { b.binary_number(Op::IMul, shared, 2.0) });
    Some(b.binary(Op::ISub, sum, counted))
}

/// The bits that a mask picks. Each run of ones is the difference of two remainders.
fn masked(b: &mut Builder<'_>, x: Value, mask: i32) -> Option<Value> {
    if mask < 0 {
        let cleared = masked(b, x, !mask)?;
        return Some(b.binary(Op::ISub, x, cleared));
    }
    if mask as u64 >= LIMIT || (mask & !(mask << 1)).count_ones() > MAX_RUNS {
        return None;
    }
    let (mut rest, mut sum) = (mask, None);
    while rest != 0 {
        let start = rest.trailing_zeros();
        let end = start + (rest >> start).trailing_ones();
        let mut run = low_bits(b, x, end);
        if start > 0 {
            let below = low_bits(b, x, start);
            run = b.binary(Op::ISub, run, below);
        }
        sum = Some(sum.map_or(run, |sum| b.binary(Op::IAdd, sum, run)));
        rest &= -1 << end;
    }
    Some(sum.unwrap_or_else(|| b.number(b.type_of(x), 0.0)))
}
