//! Fixes specialization constants, and computes those that depend on them.

use crate::for_functions;
use hachure_ir::layout::reach;
use hachure_ir::{
    Const, Decoration, Decorations, Module, Result, Span, Type, TypeId, Value, ensure, fold, sort_by_key, verify,
};
use rustc_hash::FxHashMap;

/// Gives some specialization constants their values, which are constants of their types.
///
/// It fails if an array or workgroup gets a size that it cannot have.
pub fn specialize(module: &mut Module, values: &[(Value, Value)]) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let mut known: FxHashMap<Value, Value> = values.iter().copied().collect();
    for value in module.consts.values() {
        let computed = known.get(&value).copied().or_else(|| compute(module, value, &known));
        if let Some(computed) = computed {
            module.consts.freeze(value, computed);
            known.insert(value, computed);
        }
    }
    module.consts.settle();
    let settle = |operand: Value| known.get(&operand).copied().unwrap_or(operand);
    for_functions(module, |module, function| module[function].body.map_operands(settle));
    for size in module.entry_points.iter_mut().filter_map(|entry| entry.workgroup_size.as_mut()) {
        *size = size.map(settle);
    }
    check_sizes(module)
}

fn compute(module: &mut Module, value: Value, known: &FxHashMap<Value, Value>) -> Option<Value> {
    let (ty, mut args) = (module.consts.type_of(value), module.consts.parts(value));
    args.iter_mut().for_each(|arg| *arg = known.get(arg).copied().unwrap_or(*arg));
    if args.iter().any(|&arg| module.consts.is_spec(arg)) {
        return None;
    }
    match module.consts.get(value)? {
        Const::SpecComposite(_) => Some(module.consts.composite(ty, &args)),
        Const::SpecOp(op, _) => fold(module, op, ty, &args),
        _ => None,
    }
}

/// Whether a part of a type reaches into the next.
fn overlaps(module: &Module, ty: TypeId) -> bool {
    match module.types.get(ty) {
        Type::Array { element, stride: stride @ 1.., .. } => {
            !element.is_numeric() && reach(module, element, &Decorations::default()) > stride
        }
        Type::Struct(id) => {
            let placed =
                module.types[id].members.iter().filter_map(|it| Some((it.decorations.get(Decoration::Offset)?, it)));
            let mut members = Vec::from_iter(placed);
            sort_by_key(&mut members, |&(offset, _)| offset);
            members.iter().zip(members.iter().skip(1)).any(|(&(start, member), &(next, _))| {
                !member.ty.is_numeric() && reach(module, member.ty, &member.decorations) > next - start
            })
        }
        _ => false,
    }
}

fn check_sizes(module: &Module) -> Result<()> {
    let lengths = module.types.iter().filter_map(|(_, ty)| if let Type::Array { len, .. } = ty { len } else { None });
    for size in lengths.chain(module.entry_points.iter().filter_map(|entry| entry.workgroup_size).flatten()) {
        let ty = module.consts.type_of(size);
        let known = ty.scalar().zip(module.consts.bits(size));
        let Some((scalar, bits)) = known else { continue };
        let is_negative = scalar.is_signed() && scalar.sign_extend(bits) < 0;
        let (sign, size) = if is_negative { ("-", scalar.sign_extend(bits).unsigned_abs()) } else { ("", bits) };
        ensure!(
            !is_negative && (1..=i32::MAX as u64).contains(&size),
            Span::NONE,
            "specialization gives an array or workgroup the size {sign}{size}"
        );
    }
    for (ty, _) in module.types.iter() {
        ensure!(
            !overlaps(module, ty),
            Span::NONE,
            "specialization makes an array overlap what follows it, as a block is laid out for the default lengths"
        );
    }
    // An array may now be longer than its constants, or shorter than an index into it.
    for value in module.consts.values() {
        if let Some(constant) = module.consts.get(value) {
            verify::constant(module, module.consts.type_of(value), constant, Span::NONE)?;
        }
    }
    module.functions().try_for_each(|(function, _)| verify::types(module, function))
}
