//! The changes of a module that only shaderc's options ask for.

use super::bindings::is_resource;
use hachure_ir::{Args, Decoration, Dim, Flags, GlobalId, Module, Op, Result, StorageClass, Type, TypeId, Value};
use hachure_passes::legalize::edit::{emit_like, rewrite_all, rewrite_where};

/// Makes `min`, `max` and `clamp` give their other operand where one is NaN.
pub fn prefer_numbers_to_nan(module: &mut Module) -> Result<()> {
    let replacement = |op| match op {
        Op::FMin => Some(Op::NMin),
        Op::FMax => Some(Op::NMax),
        Op::FClamp => Some(Op::NClamp),
        _ => None,
    };
    rewrite_where(
        module,
        |_, _, inst| replacement(inst.op).is_some(),
        |b, inst| Ok(replacement(inst.op).map(|op| b.emit_with(inst.flags, op, inst.ty, inst.args))),
    )
}

/// Removes the inputs and resources that no code uses, for which a pipeline would have to provide.
///
/// Built-ins and `sample` inputs stay, since they change how a stage runs.
pub fn remove_unused_variables(module: &mut Module, preserve_bindings: bool) {
    let mut is_used = vec![false; module.global_bound()];
    let operands = module.functions().flat_map(|(_, function)| function.body.operands());
    operands.filter_map(|operand| operand.as_global()).for_each(|id| is_used[id.index()] = true);
    let unused = module.globals().filter(|&(id, global)| {
        let has = |kind| global.decorations.has(kind);
        !is_used[id.index()]
            && match global.class {
                _ if has(Decoration::BuiltIn) => false,
                _ if is_resource(module, global) => !preserve_bindings,
                StorageClass::Input => has(Decoration::Location) && !has(Decoration::Sample),
                class => matches!(class, StorageClass::PushConstant | StorageClass::UniformConstant),
            }
    });
    let unused = Vec::from_iter(unused.map(|(id, _)| id));
    unused.iter().for_each(|&id| module[id].removed = true);
    module.entry_points[0].interface.retain(|id| unused.binary_search(id).is_err());
}

/// Makes each texture a combined image sampler, which brings its own sampler, and removes the samplers.
pub fn combine_samplers(module: &mut Module) -> Result<()> {
    let is_sampler = |module: &Module, ty: TypeId| {
        let held = module.types.as_pointer(ty).map_or(ty, |(_, pointee)| pointee);
        module.types.get(module.types.innermost(held)) == Type::Sampler
    };
    let globals = Vec::from_iter(module.globals().map(|(id, global)| (id, global.ty)));
    let samplers: Vec<GlobalId> =
        globals.iter().filter(|&&(_, ty)| is_sampler(module, ty)).map(|&(id, _)| id).collect();
    let textures = Vec::from_iter(globals.iter().filter_map(|&(id, ty)| Some((id, combined(module, ty)?))));
    if samplers.is_empty() && textures.is_empty() {
        return Ok(());
    }
    // Then no parameter has the old types.
    hachure_passes::inline(module, |_, _| true)?;
    textures.into_iter().for_each(|(id, ty)| module.retype_global(id, StorageClass::UniformConstant, ty));
    rewrite_all(module, |b, inst| {
        let Some(&first) = inst.args.first().filter(|_| !inst.op.is_marker() && !inst.op.is_terminator()) else {
            return Ok(None);
        };
        let was_bare =
            matches!(b.module.types.get(b.module.type_of(b.old(), b.old().get(inst.id).args[0])), Type::Image(_));
        Ok(match inst.op {
            _ if is_sampler(b.module, inst.ty) => Some(Value::NONE),
            Op::SampledImage | Op::CopyObject if b.module.types.as_image(inst.ty).is_some() => {
                let (ty, is_marked) = (b.type_of(first), inst.flags.contains(Flags::NON_UNIFORM));
                Some(if is_marked { b.emit_with(inst.flags, Op::CopyObject, ty, &[first]) } else { first })
            }
            Op::Image => Some(image_of(b, first)),
            Op::Load | Op::AccessChain | Op::CopyObject if let Some(ty) = combined(b.module, inst.ty) => {
                Some(b.emit_with(inst.flags, inst.op, ty, inst.args))
            }
            _ if was_bare => {
                let mut args = Args::from_slice(inst.args);
                args[0] = image_of(b, first);
                Some(emit_like(b, inst, &args))
            }
            _ => None,
        })
    })?;
    samplers.into_iter().for_each(|id| module.remove_global(id));
    hachure_passes::debug_verify(module, "combine_samplers");
    Ok(())
}

/// The image of a combined image sampler, or else the operand itself.
fn image_of(b: &mut hachure_ir::Builder<'_>, sampled: Value) -> Value {
    let flags = b.def(sampled).map_or(Flags::empty(), |def| def.flags);
    match b.module.types.get(b.type_of(sampled)) {
        Type::SampledImage(image) => b.emit_with(flags, Op::Image, image, &[sampled]),
        _ => sampled,
    }
}

/// The type with a combined image sampler for the texture that it is, holds or points to.
fn combined(module: &mut Module, ty: TypeId) -> Option<TypeId> {
    let new = match module.types.get(ty) {
        Type::Image(image) if !image.storage && !matches!(image.dim, Dim::Buffer | Dim::SubpassData) => {
            Type::SampledImage(ty)
        }
        Type::Array { element, len, stride } => Type::Array { element: combined(module, element)?, len, stride },
        Type::Pointer { class: class @ StorageClass::UniformConstant, pointee, stride } => {
            Type::Pointer { class, pointee: combined(module, pointee)?, stride }
        }
        _ => return None,
    };
    Some(module.types.intern(new))
}
