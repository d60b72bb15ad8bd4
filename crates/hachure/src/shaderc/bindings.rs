//! Gives out bindings and locations as shaderc does, since hosts count on the numbers.
//!
//! A kind's base is added to the bindings that the source states. Then each resource that is used takes the first free
//! binding of its set from its base on: those that state a set first, and else in order of declaration. One that is not
//! used takes 0.

use super::Settings;
use crate::Kind;
use hachure_ir::{
    Decoration, Environment, Global, GlobalId, InstId, Module, Op, Result, StorageClass, Type, bail, ensure,
    sort_by_key,
};
use hachure_passes::link;
use rustc_hash::FxHashMap;

/// The kinds of resources that have a base for their bindings. Combined image samplers have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A storage image or storage texel buffer.
    Image,
    /// A sampler without an image.
    Sampler,
    /// A texture without a sampler, or a subpass input.
    Texture,
    /// A uniform block.
    UniformBuffer,
    /// A storage block.
    StorageBuffer,
}

pub fn is_block(module: &Module, global: &Global) -> bool {
    let is_laid_out =
        !matches!(global.class, StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant);
    let block = module.types.as_struct(module.types.innermost(global.ty));
    is_laid_out
        && block.is_some_and(|it| it.decorations.has(Decoration::Block) || it.decorations.has(Decoration::BufferBlock))
}

/// Whether a global takes a binding.
pub fn is_resource(module: &Module, global: &Global) -> bool {
    match global.class {
        // A descriptor heap has none.
        _ if global.decorations.has(Decoration::BuiltIn) => false,
        StorageClass::Uniform | StorageClass::StorageBuffer => true,
        StorageClass::UniformConstant => {
            module.environment == Environment::Vulkan || module.types.is_handle(module.types.innermost(global.ty))
        }
        _ => false,
    }
}

fn kind_of(module: &Module, global: &Global) -> Option<Resource> {
    Some(match module.types.get(module.types.innermost(global.ty)) {
        _ if module.is_storage_buffer(global) => Resource::StorageBuffer,
        _ if global.class == StorageClass::Uniform => Resource::UniformBuffer,
        Type::Image(image) if image.storage && image.dim != hachure_ir::Dim::SubpassData => Resource::Image,
        Type::Image(_) => Resource::Texture,
        Type::Sampler => Resource::Sampler,
        _ => return None,
    })
}

/// What the source calls a global.
fn name_of<'m>(module: &'m Module, global: &Global) -> &'m str {
    let block = module.types.as_struct(module.types.innermost(global.ty));
    &module[block.filter(|_| global.name.is_none()).map_or(global.name, |block| block.name)]
}

/// `loose` is the block that loose uniforms were gathered in.
pub fn assign(module: &mut Module, settings: &Settings, loose: Option<GlobalId>) -> Result<()> {
    if let Some((id, Type::Struct(block))) = loose.map(|id| (id, module.types.get(module[id].ty))) {
        ensure!(settings.relaxed_rules, module[id].span, "Vulkan has no uniforms outside blocks, but for opaque ones");
        module.types[block].name = module.strings.add("gl_DefaultUniformBlock");
    }
    if let Some(global) = link::assign_locations_in_order(module).map(|id| &module[id]) {
        ensure!(settings.auto_locations, global.span, "`{}` needs `layout(location = N)`", name_of(module, global));
    }
    if module.environment == Environment::OpenGl {
        assign_uniform_locations(module, settings)?;
    }
    let stage = Kind::of(module.entry_points[0].model);
    let mut resources = Vec::from_iter(module.globals().filter(|(_, it)| is_resource(module, it)).map(|(id, _)| id));
    if let Some(block) = loose {
        // It was made last, but counts as declared with its first member.
        resources.retain(|&id| id != block);
        let place = resources.iter().position(|&id| module[id].span > module[block].span);
        resources.insert(place.unwrap_or(resources.len()), block);
    }
    let has = |id: GlobalId, kind| module[id].decorations.has(kind);
    let is_opengl = module.environment == Environment::OpenGl;
    // OpenGL's samplers and images can be bound after linking.
    let is_unbound = |id: &&GlobalId| {
        !has(**id, Decoration::Binding) && (!is_opengl || module[**id].class != StorageClass::UniformConstant)
    };
    if let Some(&id) = resources.iter().find(is_unbound).filter(|_| !settings.auto_bindings) {
        bail!(module[id].span, "`{}` needs `layout(binding = N)`", name_of(module, &module[id]));
    }
    sort_by_key(&mut resources, |&id| {
        (!has(id, Decoration::Binding), !has(id, Decoration::DescriptorSet) || Some(id) == loose)
    });
    let (mut sets, mut live) = (FxHashMap::<u32, Taken>::default(), None);
    for id in resources {
        // shaderc counts a texel buffer among the combined samplers too.
        let is_combined = settings.combine_samplers
            && module
                .types
                .as_image(module.types.innermost(module[id].ty))
                .is_some_and(|it| !it.storage && it.dim == hachure_ir::Dim::Buffer);
        let (global, kind) = (&module[id], kind_of(module, &module[id]).filter(|_| !is_combined));
        let applies =
            |(only, own, _): &&(Option<Kind>, Resource, u32)| Some(*own) == kind && (only.is_none() || *only == stage);
        let base = settings.binding_bases.iter().rfind(applies).map_or(0, |&(.., base)| base);
        let count =
            if is_opengl && global.ty != module.types.innermost(global.ty) { elements(module, global) } else { 1 };
        let taken = sets.entry(global.decorations.get(Decoration::DescriptorSet).unwrap_or(0)).or_default();
        let stated = global.decorations.get(Decoration::Binding);
        let is_moved = if stated.is_some() { !settings.binding_bases.is_empty() } else { settings.auto_bindings };
        ensure!(!(settings.hlsl_bindings && is_moved), global.span, "hachure cannot choose bindings by HLSL's rules");
        let binding = match stated {
            Some(binding) => taken.claim(binding.saturating_add(base), count),
            None if settings.auto_bindings && live.get_or_insert_with(|| live_globals(module))[id.index()] => {
                taken.claim(taken.first_free(base, count), count)
            }
            None => 0,
        };
        module[id].decorations.set(Decoration::Binding, binding);
    }
    Ok(())
}

fn elements(module: &Module, global: &Global) -> u32 {
    let is_array = |&ty: &hachure_ir::TypeId| matches!(module.types.get(ty), Type::Array { .. });
    let levels = std::iter::successors(Some(global.ty), |&ty| module.types.part(ty, 0)).take_while(is_array);
    levels.fold(1, |count: u32, ty| count.saturating_mul(module.part_count(ty).unwrap_or(1)))
}

/// OpenGL's loose uniforms, samplers among them, are numbered in order of declaration.
fn assign_uniform_locations(module: &mut Module, settings: &Settings) -> Result<()> {
    let uniforms = module.globals().filter(|(_, global)| global.class == StorageClass::UniformConstant);
    let mut uniforms = Vec::from_iter(uniforms.map(|(id, it)| (it.decorations.get(Decoration::Location), id)));
    sort_by_key(&mut uniforms, |(location, _)| location.is_none());
    let (mut taken, mut next) = (Taken::default(), 0);
    for (location, id) in uniforms {
        let (global, count) = (&module[id], module.count_leaves(module[id].ty, |_| 1));
        match location {
            Some(location) => _ = taken.claim(location, count),
            None if settings.auto_locations => {
                next = taken.claim(taken.first_free(next, count), count);
                module[id].decorations.set(Decoration::Location, next);
            }
            None => ensure!(
                is_resource(module, global),
                global.span,
                "`{}` needs `layout(location = N)`",
                name_of(module, global)
            ),
        }
    }
    Ok(())
}

/// The numbers that have been given out, as ranges that are sorted and do not touch.
#[derive(Default)]
struct Taken(Vec<(u32, u32)>);

impl Taken {
    fn first_free(&self, mut start: u32, count: u32) -> u32 {
        for &(from, to) in &self.0[self.0.partition_point(|&(_, to)| to <= start)..] {
            if from >= start.saturating_add(count) {
                break;
            }
            start = to;
        }
        start
    }

    fn claim(&mut self, start: u32, count: u32) -> u32 {
        let end = start.saturating_add(count);
        let touching = self.0.partition_point(|&(_, to)| to < start)..self.0.partition_point(|&(from, _)| from <= end);
        let joined =
            self.0[touching.clone()].iter().fold((start, end), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        self.0.splice(touching, [joined]);
        start
    }
}

/// For each global, whether the entry point uses it outside the branches that a constant condition rules out.
fn live_globals(module: &Module) -> Vec<bool> {
    let (mut is_live, mut is_called) = (vec![false; module.global_bound()], vec![false; module.function_bound()]);
    let mut pending = vec![module.entry_points[0].function];
    while let Some(function) = pending.pop() {
        let (body, mut at, mut dead_arms) = (&module[function].body, InstId(0), Vec::new());
        while at.index() < body.len() {
            let inst = body.get(at);
            for arg in inst.args {
                arg.as_global().inspect(|global| is_live[global.index()] = true);
                pending.extend(
                    arg.as_function().filter(|callee| !std::mem::replace(&mut is_called[callee.index()], true)),
                );
            }
            let known = if inst.op == Op::If { module.consts.bits(inst.condition()) } else { None };
            dead_arms.extend(known.map(|bits| if bits == 0 { at } else { body.next_marker(at) }));
            at = if dead_arms.pop_if(|arm| *arm == at).is_some() { body.next_marker(at) } else { InstId(at.0 + 1) };
        }
    }
    is_live
}
