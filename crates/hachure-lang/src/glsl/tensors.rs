//! The tensor layouts and views of `GL_NV_cooperative_matrix2`, and the loads and stores that they address.

use super::cooperative::{callback, component_of};
use crate::Span;
use crate::builtin::{Builtin, Call, Passing};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::lower::foreign_type;
use crate::parse::Parser;
use crate::tree::{ExprId, ExprKind, Operation, Storage, Traits};
use crate::ty::{Length, Ty};
use hachure_ir::{Args, Builder, Capability, Op, Type, TypeId, Value, lit};

pub const LAYOUT: Ty = Ty::template(1);
pub const VIEW: Ty = Ty::template(2);

const MAX_DIMENSIONS: u32 = 5;
const MAX_CLAMP_MODE: u32 = 4;
/// The bits of SPIR-V's `TensorAddressingOperands`.
const HAS_VIEW: u32 = 1;
const HAS_DECODER: u32 = 2;
const HAS_VECTOR_DECODER: u32 = 4;

#[derive(Clone, Copy)]
pub enum Function {
    Create(Ty),
    /// It changes a layout or a view, by so many numbers for each dimension and so many more.
    Change(Ty, Op, u8, u8),
    Load,
    Store,
}

impl Function {
    pub fn of(text: &str) -> Option<Function> {
        use Function::*;
        Some(match text.strip_suffix("NV")? {
            "createTensorLayout" => Create(LAYOUT),
            "setTensorLayoutBlockSize" => Change(LAYOUT, Op::TensorLayoutSetBlockSizeNV, 1, 0),
            "setTensorLayoutDimension" => Change(LAYOUT, Op::TensorLayoutSetDimensionNV, 1, 0),
            "setTensorLayoutStride" => Change(LAYOUT, Op::TensorLayoutSetStrideNV, 1, 0),
            "sliceTensorLayout" => Change(LAYOUT, Op::TensorLayoutSliceNV, 2, 0),
            "setTensorLayoutClampValue" => Change(LAYOUT, Op::TensorLayoutSetClampValueNV, 0, 1),
            "createTensorView" => Create(VIEW),
            "setTensorViewDimensions" => Change(VIEW, Op::TensorViewSetDimensionNV, 1, 0),
            "setTensorViewStride" => Change(VIEW, Op::TensorViewSetStrideNV, 1, 0),
            "setTensorViewClip" => Change(VIEW, Op::TensorViewSetClipNV, 0, 4),
            "coopMatLoadTensor" => Load,
            "coopMatStoreTensor" => Store,
            _ => return None,
        })
    }
}

fn type_op(template: Ty) -> Op {
    if template == LAYOUT { Op::TypeTensorLayoutNV } else { Op::TypeTensorViewNV }
}

/// The type for `tensorLayoutNV<dimensions, clamp mode>` or `tensorViewNV<dimensions, has sizes, permutation...>`.
pub fn instantiate(p: &mut Parser<'_>, template: Ty, args: &[ExprId], span: Span) -> Ty {
    let operands = type_operands(p, template, args);
    if operands.is_none() && !p.is_poisoned(args) {
        let others = match template {
            LAYOUT => "a clamp mode",
            _ => "whether it has its own sizes, and the order of its dimensions",
        };
        error!(p, span, "these are not the arguments of a `{}`", p.spell(template))
            .help(format_args!("they are constants: from 1 to {MAX_DIMENSIONS} dimensions, and then perhaps {others}"));
    }
    operands.map_or(Ty::Error, |operands| Ty::Foreign(foreign_type(p.module, type_op(template), &operands)))
}

fn type_operands(p: &mut Parser<'_>, template: Ty, args: &[ExprId]) -> Option<Args> {
    let mut operands = Args::new();
    for (index, &arg) in args.iter().enumerate() {
        let ty = if (template, index) == (VIEW, 1) { Ty::BOOL } else { Ty::UINT };
        let own = p.tree[arg].ty.id();
        (own.is_scalar() && (own.is_int() || own == ty.id())).then_some(())?;
        let arg = if p.known(arg).is_some() { p.convert(arg, ty) } else { arg };
        operands.push(p.tree[arg].constant().filter(|_| p.tree[arg].ty.id().bits() == ty.id().bits())?);
    }
    let consts = &mut p.module.consts;
    let dimensions = consts
        .default_bits(*operands.first()?)
        .map(|count| count as u32)
        .filter(|count| (1..=MAX_DIMENSIONS).contains(count))?;
    if operands.len() == 1 {
        operands.push(if template == LAYOUT { consts.u32(0) } else { consts.bool(false) });
    }
    if template == LAYOUT {
        return (operands.len() == 2 && consts.as_u32(operands[1]).is_none_or(|mode| mode <= MAX_CLAMP_MODE))
            .then_some(operands);
    }
    (operands.len() as u32 - 2..dimensions).for_each(|axis| operands.push(consts.u32(axis)));
    let order = &operands[2..];
    let is_listed = |axis| order.iter().any(|&each| consts.as_u32(each).is_none_or(|each| each == axis));
    (order.len() as u32 == dimensions && (0..dimensions).all(is_listed)).then_some(operands)
}

/// The dimensions of an expression, if it is a layout or a view as `template` says.
fn dimensions(p: &Parser<'_>, template: Ty, expr: ExprId) -> Option<u32> {
    let Ty::Foreign(id) = p.tree[expr].ty else { return None };
    let Type::Foreign(id) = p.module.types.get(id) else { return None };
    let definition = Some(&p.module.types[id]).filter(|definition| definition.op == type_op(template))?;
    p.module.consts.default_bits(definition.args[0]).map(|count| count as u32)
}

pub fn call(p: &mut Parser<'_>, function: Function, args: &[ExprId], span: Span) -> Option<ExprId> {
    p.require(Feature::Tensors, span, "a tensor");
    let (op, ty, operands) = match function {
        Function::Create(template) => {
            let op = if template == LAYOUT { Op::CreateTensorLayoutNV } else { Op::CreateTensorViewNV };
            (op, p.language.instantiate(p, template, None, args, span), Vec::new())
        }
        Function::Change(template, op, each, more) => {
            let (&tensor, numbers) = args.split_first()?;
            let count = dimensions(p, template, tensor)? * u32::from(each) + u32::from(more);
            (numbers.len() == count as usize).then_some(())?;
            let numbers = numbers.iter().map(|&number| p.coerce(number, Ty::UINT));
            let operands = [tensor].into_iter().chain(numbers).collect();
            (op, p.tree[tensor].ty, operands)
        }
        Function::Load => return access(p, Passing::InOut, args, span),
        Function::Store => return access(p, Passing::Value, args, span),
    };
    let kind = ExprKind::Apply(Operation::Op(op), p.tree.expr_list(&operands));
    Some(p.node(kind, ty, span, &operands, Traits::RUN_TIME))
}

/// A load, which changes its matrix, or a store.
fn access(p: &mut Parser<'_>, passing: Passing, args: &[ExprId], span: Span) -> Option<ExprId> {
    static LOAD: Builtin = Builtin::code(load).impure();
    static STORE: Builtin =
        Builtin::code(|b, call| emit(b, Op::CooperativeMatrixStoreTensorNV, TypeId::VOID, call.args[0], call)).impure();
    let (&[matrix, array, offset, layout], mut more) = args.split_first_chunk()?;
    let (component, rank) = (component_of(p, matrix)?, dimensions(p, LAYOUT, layout)?);
    let (element, root) = (p.tree.types.as_array(p.tree[array].ty)?.element, p.tree.root(array)?);
    let (mut mask, mut optional) = (0, Vec::new());
    if let Some((&view, rest)) = more.split_first().filter(|(view, _)| dimensions(p, VIEW, **view).is_some()) {
        (mask, more) = (HAS_VIEW, rest);
        optional.push(view);
    }
    let max_decoders = if passing == Passing::Value { 0 } else { 1 + usize::from(p.has(Feature::VectorDecoding)) };
    (more.len() <= max_decoders).then_some(())?;
    let coordinates = p.tree.types.array(Ty::UINT, Length::Fixed(rank));
    for (&decoder, bit) in more.iter().zip([HAS_DECODER, HAS_VECTOR_DECODER]) {
        let fits = |p: &Parser<'_>, result: Ty, params: &[Ty]| {
            let (part, lanes) = p.parts_of(result).unwrap_or((result, Length::Fixed(1)));
            let has_lanes = matches!(
                (bit, lanes),
                (HAS_DECODER, Length::Fixed(1)) | (HAS_VECTOR_DECODER, Length::Fixed(2 | 4 | 8))
            );
            let is_vector = !matches!(result, Ty::Array(_)) && (bit == HAS_DECODER) == (part == result);
            part.id() == component
                && has_lanes
                && is_vector
                && matches!(*params, [Ty::Foreign(block), one, other]
                    if p.module.types.as_pointer(block).is_some() && [one, other] == [coordinates; 2])
        };
        optional.push(callback(p, decoder, &fits)?);
        mask |= bit;
    }
    match p.tree[root].storage {
        Storage::Buffer => {}
        Storage::Workgroup if more.is_empty() => {}
        _ => _ = error!(p, p.tree[array].span, "a tensor lives in a buffer, or in shared memory if it is not decoded"),
    }
    let first = p.index(array, offset, span);
    if passing == Passing::Value {
        p.write_to(first);
    }
    let mut operands = vec![
        p.argument(matrix, p.tree[matrix].ty, passing),
        p.node(ExprKind::Address(first), element, span, &[first], Traits::RUN_TIME),
        layout,
        p.constant(lit(mask), Ty::Void, span),
    ];
    operands.extend(optional);
    Some(p.call_code(if passing == Passing::Value { &STORE } else { &LOAD }, Ty::Void, &operands, span))
}

fn emit(b: &mut Builder<'_>, op: Op, ty: TypeId, matrix: Value, call: Call<'_>) -> Value {
    let &[_, pointer, layout, ref addressing @ ..] = call.args else { unreachable!("the call was checked") };
    let no_memory_operands = lit(0);
    b.emit(op, ty, &hachure_ir::joined(&[pointer, matrix, layout, no_memory_operands], addressing))
}

fn load(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[variable, _, _, mask, ..] = call.args else { unreachable!("the call was checked") };
    let needs = [
        (HAS_DECODER, Capability::CooperativeMatrixBlockLoadsNV),
        (HAS_VECTOR_DECODER, Capability::CooperativeMatrixDecodeVectorNV),
    ];
    needs
        .into_iter()
        .filter(|(bit, _)| mask.literal() & bit != 0)
        .for_each(|(_, capability)| b.module.require(capability));
    // What the view clips keeps its old value.
    let old = b.load(variable);
    let matrix = emit(b, Op::CooperativeMatrixLoadTensorNV, b.type_of(old), old, call);
    b.store(variable, matrix);
    Value::NONE
}
