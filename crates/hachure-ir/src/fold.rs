//! Computes operations on constants.

use crate::{Args, Capability, Const, Module, Op, TypeId, Value, arith, joined};

/// The longest composite that is spelled out in order to change one part.
const MAX_EXPANDED: u32 = 64;

/// The result of a pure operation on constants, unless it is undefined or the target may compute another.
pub fn fold(module: &mut Module, op: Op, ty: TypeId, args: &[Value]) -> Option<Value> {
    match (op, args) {
        (Op::CopyObject, &[value]) => Some(value),
        (Op::CompositeExtract, [composite, path @ ..]) => {
            path.iter().try_fold(*composite, |whole, index| part(module, whole, index.as_literal()?))
        }
        (Op::CompositeInsert, [value, composite, path @ ..]) => insert(module, *composite, path, *value),
        (Op::CompositeConstruct, _) => construct(module, ty, args),
        (Op::VectorShuffle, [first, second, lanes @ ..]) if ty.is_vector() => {
            let sources = joined(&parts(module, *first)?, &parts(module, *second)?);
            let picked: Args =
                lanes.iter().map(|lane| sources.get(lane.as_literal()? as usize).copied()).collect::<Option<_>>()?;
            known_composite(module, ty, &picked)
        }
        (Op::Select, &[condition, yes, no]) if let Some(bits) = module.consts.bits(condition) => {
            Some(if bits != 0 { yes } else { no })
        }
        _ => arithmetic(module, op, ty, args),
    }
}

/// A part of a constant composite.
pub(crate) fn part(module: &mut Module, composite: Value, index: u32) -> Option<Value> {
    let ty = module.types.part(module.consts.type_of(composite), index)?;
    match module.consts.get(composite)? {
        Const::Composite(parts) | Const::SpecComposite(parts) => parts.get(index as usize).copied(),
        Const::Null => Some(module.consts.zero(ty)),
        Const::Undef => Some(module.consts.undef(ty)),
        _ => None,
    }
}

/// All parts of a short constant composite.
pub(crate) fn parts(module: &mut Module, composite: Value) -> Option<Args> {
    let count = module.part_count(module.consts.type_of(composite)).filter(|&count| count <= MAX_EXPANDED)?;
    if let Some(Const::Composite(parts)) = module.consts.get(composite) {
        return Some(Args::from_slice(parts));
    }
    (0..count).map(|index| part(module, composite, index)).collect()
}

/// A composite that stays the same under specialization. Others are left to code, which any target can spell.
pub(crate) fn known_composite(module: &mut Module, ty: TypeId, parts: &[Value]) -> Option<Value> {
    if !parts.is_empty() && parts.iter().all(|&part| module.consts.is_undef(part)) {
        return Some(module.consts.undef(ty));
    }
    let is_known = |&part: &Value| part.is_const() && !module.consts.is_spec(part);
    (module.part_count(ty) == Some(parts.len() as u32) && parts.iter().all(is_known))
        .then(|| module.consts.composite(ty, parts))
}

fn insert(module: &mut Module, composite: Value, path: &[Value], value: Value) -> Option<Value> {
    let Some((index, rest)) = path.split_first() else { return Some(value) };
    let mut parts = parts(module, composite)?;
    let slot = parts.get_mut(index.as_literal()? as usize)?;
    *slot = insert(module, *slot, rest, value)?;
    known_composite(module, module.consts.type_of(composite), &parts)
}

fn construct(module: &mut Module, ty: TypeId, args: &[Value]) -> Option<Value> {
    let mut flat = Args::new();
    for &arg in args {
        if ty.is_vector() && module.consts.type_of(arg).is_vector() {
            flat.extend(parts(module, arg)?)
        } else {
            flat.push(arg)
        }
    }
    known_composite(module, ty, &flat)
}

/// Whether floats round to nearest and may keep subnormals, as [`arith`] has it.
pub(crate) fn has_default_floats(module: &Module) -> bool {
    !module.capabilities.iter().any(|&each| matches!(each, Capability::RoundingModeRTZ | Capability::DenormFlushToZero))
}

fn arithmetic(module: &mut Module, op: Op, ty: TypeId, args: &[Value]) -> Option<Value> {
    let scalar = ty.scalar()?;
    let mut operands = args.iter().map(|&arg| module.consts.type_of(arg));
    if scalar.is_float() || operands.clone().any(TypeId::is_float) {
        has_default_floats(module).then_some(())?;
    }
    // A module that may only store small scalars cannot have constants of them.
    (module.can_compute_with(scalar) || operands.any(|each| each.scalar() == Some(scalar))).then_some(())?;
    match &arith::evaluate_constants(&module.consts, op, ty, args) {
        // Infinities and NaNs are left for the target to make, since a driver may not keep such a literal.
        Some(result) if result.is_finite() => Some(result.to_const(&mut module.consts)),
        _ => None,
    }
}
