//! Turns uniform blocks into plain uniforms, which the host sets one by one.
//!
//! They are then declared as push constants are: as a struct that is called like the block's instance or, without one,
//! each member by itself. They keep their offsets, so that the reflection tells where each lies in the block's bytes.

use super::{Choices, Feature, Linkage, Target, lowerings};
use hachure_ir::{Decoration, Global, GlobalId, Module, Result, StorageClass};
use hachure_passes::legalize::edit::{report, rewrite_all};
use hachure_passes::legalize::query::globals_where;
use hachure_passes::link::type_text;
use hachure_text::names::made_up_name;

/// Does so if the host asks for it, or the target has no blocks.
pub fn make_uniforms_plain(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<()> {
    if !choices.plain_uniforms && target.has(Feature::UniformBlocks) {
        return Ok(());
    }
    let is_block = |it: &Global| {
        matches!(it.class, StorageClass::Uniform | StorageClass::PushConstant) && !module.is_storage_buffer(it)
    };
    for id in globals_where(module, is_block) {
        report(module, id, lowerings::PLAIN_UNIFORMS);
        if module[id].class == StorageClass::Uniform {
            settle_name(module, id, linkage.as_deref_mut());
            module[id].decorations.retain(|kind| !matches!(kind, Decoration::DescriptorSet | Decoration::Binding));
            module.retype_global(id, StorageClass::PushConstant, module[id].ty);
        }
    }
    rewrite_all(module, |_, _| Ok(None))
}

/// Stages share a block by its own name or its binding, but a uniform by the name of the instance.
fn settle_name(module: &mut Module, id: GlobalId, linkage: Option<&mut Linkage>) {
    let global = &module[id];
    let members = module.types.as_struct(global.ty).map_or(&[][..], |block| &block.members);
    let is_apart = global.note.as_ref().is_some_and(|note| note.is_named_by_stage);
    if global.name.is_none() && (is_apart || members.iter().all(|member| member.name.is_none())) {
        module[id].name = module.strings.add(&made_up_name(module, id));
    }
    if let Some(linkage) = linkage.filter(|_| !module[id].name.is_none()) {
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| module[id].decorations.get(kind).map_or(-1, i64::from));
        let block = module.types.as_struct(module.types.innermost(module[id].ty)).map_or("", |it| &module[it.name]);
        let meaning = format!("{block} {set} {binding} {}", type_text(module, module[id].ty));
        if *linkage.instances.entry(module[module[id].name].to_owned()).or_insert(meaning.clone()) != meaning {
            module.note(id).is_named_by_stage = true;
        }
    }
}
