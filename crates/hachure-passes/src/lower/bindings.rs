//! Flattens descriptor sets into OpenGL's bindings, which count apart for each kind of resource.

use super::Choices;
use crate::Linkage;
use hachure_ir::{Decoration, Global, GlobalId, Lowering, Module, Result, StorageClass, Type, ensure, sort_by_key};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Vulkan's bindings may be sparse, but drivers have few units. From here on, a binding is not kept.
const USUAL_LIMIT: u32 = 64;

/// A binding that the host has chosen for a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remap {
    /// The descriptor set and the binding in the input.
    pub from: (u32, u32),
    /// Those in the output. GLSL has no sets.
    pub to: (u32, u32),
}

/// What is one resource in every stage: its kind, its set and its binding, and the name of a combined sampler.
pub(crate) type Descriptor = (Kind, u32, u32, String);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    UniformBuffer,
    StorageBuffer,
    Texture,
    Image,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Resource {
    kind: Kind,
    set: u32,
    binding: u32,
    /// Whether it was made for one sampler, and so needs a unit that it shares with nothing.
    is_combined: bool,
    id: GlobalId,
    /// How many bindings it takes.
    count: u32,
}

impl Resource {
    fn descriptor(&self, module: &Module) -> Descriptor {
        let name = if self.is_combined { &module[module[self.id].name] } else { "" };
        (self.kind, self.set, self.binding, name.to_owned())
    }
}

fn resource(module: &Module, id: GlobalId, global: &Global) -> Option<Resource> {
    let kind = match global.class {
        StorageClass::Uniform | StorageClass::StorageBuffer if module.is_storage_buffer(global) => Kind::StorageBuffer,
        StorageClass::Uniform => Kind::UniformBuffer,
        StorageClass::UniformConstant if module.types.as_image(module.types.innermost(global.ty))?.storage => {
            Kind::Image
        }
        StorageClass::UniformConstant => Kind::Texture,
        _ => return None,
    };
    let (mut ty, mut count) = (global.ty, 1_u32);
    while let Type::Array { element, .. } = module.types.get(ty) {
        (count, ty) = (count.saturating_mul(module.default_length(ty).unwrap_or(1)), element);
    }
    let is_combined = global.has_lowering(Lowering::CombinedSampler) || global.has_lowering(Lowering::SecondSampler);
    let (set, binding) =
        (global.decorations.get(Decoration::DescriptorSet), global.decorations.get(Decoration::Binding)?);
    Some(Resource { kind, set: set.unwrap_or(0), binding, is_combined, id, count })
}

/// Gives each resource the binding that the host chose, or else its own if that is free, or else the next free one.
///
/// Variables that alias one descriptor stay together.
pub fn flatten_sets(module: &mut Module, choices: &Choices<'_>, linkage: Option<&mut Linkage>) -> Result<()> {
    // OpenGL's own bindings mean the same in every stage.
    let mut linkage = linkage.filter(|_| module.environment != hachure_ir::Environment::OpenGl);
    let mut resources: SmallVec<[Resource; 16]> =
        module.globals().filter_map(|(id, it)| resource(module, id, it)).collect();
    sort_by_key(&mut resources, |&each| each);
    let are_aliases = |one: &Resource, other: &Resource| {
        (one.kind, one.set, one.binding) == (other.kind, other.set, other.binding) && !other.is_combined
    };
    let is_apart = |pair: &[Resource]| {
        pair[0].kind != pair[1].kind
            || pair[0].binding.saturating_add(pair[0].count) <= pair[1].binding
            || are_aliases(&pair[0], &pair[1])
    };
    let are_usable = || resources.windows(2).all(is_apart) && resources.iter().all(|it| it.binding < USUAL_LIMIT);
    let is_opengl = module.environment == hachure_ir::Environment::OpenGl && resources.iter().all(|it| !it.is_combined);
    if linkage.is_none()
        && choices.remaps.is_empty()
        && choices.bindings_per_set.is_none()
        && (is_opengl || choices.units.is_empty() && are_usable())
    {
        return Ok(());
    }
    for same_kind in resources.chunk_by(|one, other| one.kind == other.kind) {
        let groups: Vec<&[Resource]> = same_kind.chunk_by(are_aliases).collect();
        for (group, binding) in groups.iter().zip(assign(module, &groups, choices, linkage.as_deref_mut())?) {
            for resource in group.iter().filter(|resource| resource.binding != binding) {
                module.note(resource.id);
                module[resource.id].decorations.set(Decoration::Binding, binding);
            }
        }
    }
    Ok(())
}

fn assign(
    module: &Module,
    groups: &[&[Resource]],
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<Vec<u32>> {
    let chosen =
        |it: &Resource| choices.remaps.iter().find(|remap| remap.from == (it.set, it.binding)).map(|remap| remap.to.1);
    // The ends of the taken ranges, by their starts.
    let mut taken = BTreeMap::<u32, u32>::new();
    let (mut bindings, mut free) = (vec![None; groups.len()], 0_u32);
    let earlier = linkage.as_ref().map(|linkage| &linkage.bindings);
    taken.extend(
        earlier.into_iter().flatten().filter(|((kind, ..), _)| *kind == groups[0][0].kind).map(|(_, &range)| range),
    );
    for (group, binding) in groups.iter().zip(&mut bindings) {
        *binding = earlier.and_then(|earlier| earlier.get(&group[0].descriptor(module))).map(|&(start, _)| start);
        if let Some(unit) = named_unit(module, group[0].id, choices) {
            taken.insert(unit, unit.saturating_add(group[0].count));
            *binding = Some(unit);
        }
    }
    for round in 0..3 {
        if round == 1 && linkage.is_some() {
            // A later stage may have what the host chose these for.
            let units =
                choices.remaps.iter().map(|remap| remap.to.1).chain(choices.units.iter().map(|&(_, unit)| unit));
            for unit in units {
                if taken.range(..=unit).next_back().is_none_or(|(_, &end)| end <= unit) {
                    taken.insert(unit, unit.saturating_add(1));
                }
            }
        }
        for (group, binding) in groups.iter().zip(&mut bindings).filter(|(_, binding)| binding.is_none()) {
            let (first, count) = (&group[0], group.iter().map(|resource| resource.count).max().unwrap_or(1));
            let wish = match round {
                0 => chosen(first),
                1 => match choices.bindings_per_set {
                    Some(stride) => Some(first.set.saturating_mul(stride).saturating_add(first.binding)),
                    None => Some(first.binding).filter(|&binding| binding < USUAL_LIMIT),
                },
                _ => {
                    while let Some((_, &end)) =
                        taken.range(..free.saturating_add(count)).next_back().filter(|it| *it.1 > free)
                    {
                        free = end;
                    }
                    Some(free)
                }
            };
            let Some(start) = wish else { continue };
            ensure!(
                start.saturating_add(count) <= i32::MAX as u32,
                module[first.id].span,
                "the binding is too large for GLSL"
            );
            if taken.range(..start + count).next_back().is_none_or(|(_, &end)| end <= start) {
                taken.insert(start, start + count);
                *binding = Some(start);
                if let Some(linkage) = &mut linkage {
                    linkage.bindings.insert(first.descriptor(module), (start, start + count));
                }
            } else {
                let name = host_name(module, first.id).unwrap_or_default();
                ensure!(
                    round > 0 || first.is_combined,
                    module[first.id].span,
                    "binding {start}, chosen for `{name}`, is taken"
                );
            }
        }
    }
    Ok(bindings.into_iter().flatten().collect())
}

/// Moves resources to the descriptor sets and bindings that the host chose, for SPIR-V output.
pub fn remap_bindings(module: &mut Module, remaps: &[Remap]) {
    for id in (0..module.global_bound() as u32).map(GlobalId).filter(|_| !remaps.is_empty()) {
        let decorations = &module[id].decorations;
        let place = decorations
            .get(Decoration::Binding)
            .map(|it| (decorations.get(Decoration::DescriptorSet).unwrap_or(0), it));
        if let Some(&Remap { from, to: (set, binding) }) = remaps.iter().find(|remap| Some(remap.from) == place) {
            module.note(id);
            module[id].decorations.set(Decoration::Binding, binding);
            if set != from.0 {
                module[id].decorations.set(Decoration::DescriptorSet, set);
            }
        }
    }
}

/// Adds its offset to the name of a block of push constants that does not start at 0.
///
/// Such a block is one stage's own range. In OpenGL it is a uniform, which must not share a name with another stage's.
pub fn name_push_constant_range(module: &mut Module) -> Result<()> {
    let is_named = |(_, each): &(GlobalId, &Global)| each.class == StorageClass::PushConstant && !each.name.is_none();
    let Some((id, &Global { name, ty, .. })) = module.globals().find(is_named) else { return Ok(()) };
    let members = module.types.as_struct(ty).into_iter().flat_map(|block| &block.members);
    if let Some(start @ 1..) = members.filter_map(|member| member.decorations.get(Decoration::Offset)).min() {
        module.note(id);
        module[id].name = module.strings.add(&format!("{}_at{start}", &module[name]));
        module.renamed.push((name, module[id].name));
    }
    Ok(())
}

/// What the host calls a block, a sampler or an image.
fn host_name(module: &Module, id: GlobalId) -> Option<&str> {
    let global = &module[module[id].note.as_ref().and_then(|note| note.alias_of).unwrap_or(id)];
    let is_buffer = matches!(global.class, StorageClass::Uniform | StorageClass::StorageBuffer);
    match module.types.as_struct(module.types.innermost(global.ty)) {
        Some(block) => is_buffer.then(|| &module[block.name]),
        None => module.types.is_handle(global.ty).then(|| &module[global.name]),
    }
}

fn named_unit(module: &Module, id: GlobalId, choices: &Choices<'_>) -> Option<u32> {
    choices.units.iter().rfind(|(name, _)| host_name(module, id) == Some(name)).map(|&(_, unit)| unit)
}

/// Gives resources the units that the host chose by name, also those that have no binding.
pub fn bind_by_name(module: &mut Module, choices: &Choices<'_>) -> Result<()> {
    for id in (0..module.global_bound() as u32).map(GlobalId).filter(|_| !choices.units.is_empty()) {
        if let Some(unit) = named_unit(module, id, choices) {
            ensure!(unit < 1 << 16, module[id].span, "the unit {unit} is too large");
            module.note(id);
            module[id].decorations.set(Decoration::Binding, unit);
        }
    }
    Ok(())
}
