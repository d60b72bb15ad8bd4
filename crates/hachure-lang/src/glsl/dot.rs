//! The dot products of integers. Their operands may differ in sign, so their types follow from the arguments.

use crate::Span;
use crate::builtin::{Builtin, Call};
use crate::feature::Feature;
use crate::parse::Parser;
use crate::qualifier::Precision;
use crate::tree::ExprId;
use crate::ty::Ty;
use hachure_ir::{Args, Builder, Capability, Op, Scalar, TypeId, Value, lit};

const PACKED_4X8: Value = lit(0);

/// Stands for all of them.
static DOT: Builtin = Builtin::code(lower);

/// Whether a function's operands are packed in words, and whether it adds its product to a third.
pub fn form(text: &str) -> Option<(bool, bool)> {
    Some(match text {
        "dotEXT" => (false, false),
        "dotAccSatEXT" => (false, true),
        "dotPacked4x8EXT" => (true, false),
        "dotPacked4x8AccSatEXT" => (true, true),
        _ => return None,
    })
}

pub fn call(p: &mut Parser<'_>, (is_packed, adds): (bool, bool), args: &[ExprId], span: Span) -> Option<ExprId> {
    let (&[first, second], sum) = args.split_first_chunk().filter(|(_, sum)| sum.len() == usize::from(adds))?;
    let (left, right) = (p.tree[first].ty.id(), p.tree[second].ty.id());
    let has_shape = if is_packed { left.is_scalar() && left.bits() == 32 } else { left.is_vector() };
    if !has_shape || !left.is_int() || !right.is_int() || (left.lanes(), left.bits()) != (right.lanes(), right.bits()) {
        return None;
    }
    p.require(Feature::IntegerDot, span, "a dot product of integers");
    let result = Ty::of(Scalar::int(left.bits().max(32), left.is_signed() || right.is_signed())?.ty());
    let mut operands = vec![first, second];
    operands.extend(sum.iter().map(|&sum| p.coerce(sum, result)));
    let call = p.call_code(&DOT, result, &operands, span);
    p.tree[call].precision = Precision::High;
    Some(call)
}

fn lower(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let mut args = Args::from_slice(call.args);
    let (left, right) = (b.type_of(args[0]), b.type_of(args[1]));
    let ops = match (left.is_signed(), right.is_signed()) {
        (true, true) => [Op::SDot, Op::SDotAccSat],
        (false, false) => [Op::UDot, Op::UDotAccSat],
        _ => [Op::SUDot, Op::SUDotAccSat],
    };
    if right.is_signed() && !left.is_signed() {
        args.swap(0, 1);
    }
    args.extend(left.is_scalar().then_some(PACKED_4X8));
    b.module.require(input_capability(left));
    b.emit(ops[call.args.len() - 2], call.result, &args)
}

fn input_capability(operand: TypeId) -> Capability {
    match (operand.lanes(), operand.bits()) {
        (1, _) => Capability::DotProductInput4x8BitPacked,
        (4, 8) => Capability::DotProductInput4x8Bit,
        _ => Capability::DotProductInputAll,
    }
}
