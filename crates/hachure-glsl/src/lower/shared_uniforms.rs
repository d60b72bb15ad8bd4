//! Declares uniforms so that any stages link which work together on Vulkan.
//!
//! Vulkan matches by number, and each stage may describe a resource in its own way. OpenGL matches by name, and wants
//! namesakes to be the same down to their precision.

use super::Linkage;
use super::{Choices, Feature, Target};
use hachure_ir::{
    Body, Decoration, Environment, ExecutionModel, Flags, Global, Inst, Module, Op, Result, StorageClass, Type,
};
use hachure_passes::legalize::edit::{emit_like, rewrite_where};
use hachure_passes::legalize::query::{globals_where, stage};
use hachure_passes::link::link_name;
use rustc_hash::{FxHashMap, FxHashSet};

fn is_shared(class: StorageClass) -> bool {
    class.is_buffer() || matches!(class, StorageClass::PushConstant | StorageClass::UniformConstant)
}

/// Whether a module cannot be OpenGL's, whose host would bind by name. Its geometry and tessellation stages never say so.
fn is_surely_vulkans(module: &Module) -> bool {
    let is_vulkans = |it: &Global| {
        it.class == StorageClass::PushConstant
            || it.decorations.get(Decoration::DescriptorSet).is_some_and(|set| set > 0)
    };
    module.version.0 > 0 || module.globals().any(|(_, global)| is_vulkans(global))
}

/// Gives the blocks of a stage before the rasterizer that stands alone names of their own, where the host needs no name
/// to bind them.
pub fn name_blocks_apart(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&Linkage>,
) -> Result<()> {
    let is_alone = linkage.is_none()
        && match stage(module) {
            ExecutionModel::Vertex => true,
            ExecutionModel::Fragment | ExecutionModel::GLCompute => false,
            _ => is_surely_vulkans(module),
        };
    if is_alone && choices.links_by_number && module.environment == Environment::Vulkan && target.has(Feature::Bindings)
    {
        for id in globals_where(module, |it| it.class.is_buffer() && it.decorations.has(Decoration::Binding)) {
            module.note(id).is_named_by_stage = true;
        }
    }
    Ok(())
}

/// The names of the uniforms and blocks whose precisions differ between stages.
pub(super) fn mixed_precisions(stages: &[Module]) -> FxHashSet<String> {
    let (mut known, mut mixed) = (FxHashMap::default(), FxHashSet::default());
    for (module, (_, global)) in stages.iter().flat_map(|module| module.globals().map(move |it| (module, it))) {
        let (mut pending, mut seen) =
            (Vec::from_iter(is_shared(global.class).then_some(global.ty)), FxHashSet::default());
        if pending.is_empty() {
            continue;
        }
        let mut relaxed = vec![global.decorations.has(Decoration::RelaxedPrecision)];
        while let Some(ty) = pending.pop() {
            for member in module.types.as_struct(module.types.innermost(ty)).iter().flat_map(|it| &it.members) {
                relaxed.push(member.decorations.has(Decoration::RelaxedPrecision));
                pending.extend((!member.ty.is_numeric() && seen.insert(member.ty)).then_some(member.ty));
            }
        }
        let name = link_name(module, global);
        if *known.entry(name).or_insert_with(|| relaxed.clone()) != relaxed {
            mixed.insert(name.to_owned());
        }
    }
    mixed
}

/// Declares `highp` the uniforms, buffers and samplers that another stage may. What is read from them is copied to keep its
/// lower precision.
pub fn raise_precision(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&Linkage>,
) -> Result<()> {
    let mixed = linkage.map(|linkage| &linkage.mixed_precisions).filter(|mixed| !mixed.is_empty());
    if !target.es || !choices.links_by_number && mixed.is_none() || stage(module) == ExecutionModel::GLCompute {
        return Ok(());
    }
    let may_differ =
        |it: &Global| choices.links_by_number || mixed.is_some_and(|mixed| mixed.contains(link_name(module, it)));
    let (mut pending, mut seen, mut has_raised) = (Vec::new(), FxHashSet::default(), false);
    for id in globals_where(module, |it| is_shared(it.class) && may_differ(it)) {
        has_raised |= module[id].decorations.remove(Decoration::RelaxedPrecision);
        pending.push(module[id].ty);
    }
    while let Some(ty) = pending.pop() {
        let Type::Struct(id) = module.types.get(module.types.innermost(ty)) else { continue };
        for member in &mut module.types[id].members {
            has_raised |= member.decorations.remove(Decoration::RelaxedPrecision);
            pending.extend((!member.ty.is_numeric() && seen.insert(member.ty)).then_some(member.ty));
        }
    }
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        let class = || module.types.as_pointer(module.type_of(body, inst.args[0])).map(|(class, _)| class);
        inst.flags.contains(Flags::RELAXED)
            && inst.ty.is_float()
            && (inst.op.is_image_access() || inst.op == Op::Load && class().is_some_and(is_shared))
    };
    if !has_raised {
        return Ok(());
    }
    rewrite_where(module, test, |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let value = emit_like(b, inst, inst.args);
            b.emit_with(Flags::RELAXED, Op::CopyObject, inst.ty, &[value])
        }))
    })
}
