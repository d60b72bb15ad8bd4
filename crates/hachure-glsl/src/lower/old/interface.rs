//! Changes the uniforms, attributes and varyings that GLSL 1.20 and GLSL ES 1.00 cannot take as they are.

use super::super::lowerings;
use super::super::varyings::{is_attribute, is_user_varying};
use crate::{Feature, Target};
use hachure_ir::{ExecutionModel, Global, GlobalId, Lowering, Module, Op, Result, Scalar, StorageClass, Type, TypeId};
use hachure_passes::legalize::copies::split_accesses;
use hachure_passes::legalize::edit::{at_start, report, rewrite_all};
use hachure_passes::legalize::parameters::{Calls, inline_references};
use hachure_passes::legalize::query::{contains, globals_where, stage};
use rustc_hash::{FxHashMap, FxHashSet};

/// Writes zeros to the varyings that nothing writes. GLSL 1.20 does not link if the fragment shader reads one.
pub fn write_idle_varyings(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.es || target.has(Feature::Declarations) || stage(module) != ExecutionModel::Vertex {
        return Ok(());
    }
    let operands = module.functions().flat_map(|(_, function)| function.body.operands());
    let used: FxHashSet<GlobalId> = operands.filter_map(|operand| operand.as_global()).collect();
    let outputs = globals_where(module, |it| it.class == StorageClass::Output && is_user_varying(module, it));
    at_start(module, |b| {
        for id in outputs.into_iter().filter(|id| !used.contains(id)) {
            // One element is enough, and the length of an array may be open.
            let is_array = !b.module[id].ty.is_numeric();
            let place = if is_array { b.access_at(id.into(), 0) } else { id.into() };
            let ty = b.pointee(place);
            let zero = b.module.consts.zero(ty);
            b.store(place, zero);
        }
        Ok(())
    })
}

/// The component that a global's integers become, and the lowering that tells the host.
fn replacement(module: &Module, global: &Global) -> Option<(Scalar, Lowering)> {
    let holds =
        |scalars: &[Scalar]| contains(module, global.ty, &|ty| scalars.iter().any(|&it| ty.scalar() == Some(it)));
    match global.class {
        StorageClass::UniformConstant | StorageClass::PushConstant => {
            holds(&[Scalar::U32]).then_some((Scalar::I32, lowerings::UNSIGNED_AS_INT))
        }
        _ if is_user_varying(module, global) && is_attribute(module, global) => {
            holds(&[Scalar::I32, Scalar::U32]).then_some((Scalar::F32, lowerings::INTEGER_AS_FLOAT))
        }
        _ => None,
    }
}

/// Makes unsigned uniforms signed, and integer attributes floats. What is read from them is converted back.
pub fn retype_integers(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::Integers) {
        return Ok(());
    }
    let retyped = globals_where(module, |global| replacement(module, global).is_some());
    if retyped.is_empty() {
        return Ok(());
    }
    if retyped.iter().any(|&id| module[id].class == StorageClass::UniformConstant) {
        // A parameter that points to a uniform would keep the old type.
        inline_references(module, Calls { take_parts: true, take_handles: false, give_arrays: true })?;
    }
    split_accesses(module, &retyped)?;
    let mut made = FxHashMap::default();
    for id in retyped {
        let Some((scalar, lowering)) = replacement(module, &module[id]) else { continue };
        report(module, id, lowering);
        if let Some(initial) = module[id].init.take() {
            module.note(id).default = Some(initial);
            report(module, id, lowerings::UNIFORM_INITIALIZER);
        }
        let ty = with_integers(module, module[id].ty, scalar, &mut made);
        module.retype_global(id, module[id].class, ty);
    }
    rewrite_all(module, |b, inst| {
        let scalar = inst.ty.scalar().filter(|_| inst.op == Op::Load && b.pointee(inst.pointer()) != inst.ty);
        Ok(scalar.map(|scalar| {
            let value = b.load(inst.pointer());
            b.convert(value, scalar)
        }))
    })
}

/// A type with another component for its 32-bit integers. A struct that has none of the wrong kind stays itself.
fn with_integers(
    module: &mut Module,
    ty: TypeId,
    to: Scalar,
    made: &mut FxHashMap<(TypeId, Scalar), TypeId>,
) -> TypeId {
    if let Some(&known) = made.get(&(ty, to)) {
        return known;
    }
    let new = match module.types.get(ty) {
        Type::Numeric if ty.is_int() && ty.bits() == 32 => ty.with_scalar(to),
        Type::Array { element, len, stride } => {
            let element = with_integers(module, element, to, made);
            module.types.intern(Type::Array { element, len, stride })
        }
        Type::Struct(id) => {
            let (mut copy, mut has_changed) = (module.types[id].clone(), false);
            for member in &mut copy.members {
                let new = with_integers(module, member.ty, to, made);
                has_changed |= std::mem::replace(&mut member.ty, new) != new;
            }
            if has_changed {
                // The old struct may stay in use, and all stages must call the new one alike.
                module.types[id].name = Default::default();
                module.types.add_struct(copy)
            } else {
                ty
            }
        }
        _ => ty,
    };
    made.insert((ty, to), new);
    new
}
