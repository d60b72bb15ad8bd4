//! Flattens descriptor sets into OpenGL's bindings, which count apart for each kind of resource.

use super::Linkage;
use super::lowerings;
use super::units::{MAX_UNITS, ResourceKind as Kind, Shares};
use super::{Choices, Feature, Target};
use hachure_ir::{
    Decoration, Environment, ExecutionModel, Global, GlobalId, Module, Result, StorageClass, Type, bail, ensure,
    sort_by_key,
};
use hachure_passes::legalize::query::stage;
use std::ops::Range;

/// What is one resource in every stage: its kind, its set and its binding, and what tells its samplers apart.
pub(crate) type Descriptor = (Kind, u32, u32, String);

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
        let global = &module[self.id];
        let name = if self.is_combined { &module[global.name] } else { "" };
        let sampler = global.note.as_ref().and_then(|note| note.sampler).map(|id| &module[id].decorations);
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| sampler.and_then(|it| it.get(kind)).unwrap_or(0));
        // A unit cannot serve a shadow sampler and a plain one.
        let is_shadow = module.types.as_image(module.types.innermost(global.ty)).is_some_and(|image| image.depth == 1);
        (self.kind, self.set, self.binding, format!("{name} {set} {binding} {is_shadow}"))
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
    let is_combined =
        global.has_lowering(lowerings::COMBINED_SAMPLER) || global.has_lowering(lowerings::SECOND_SAMPLER);
    let (set, binding) =
        (global.decorations.get(Decoration::DescriptorSet), global.decorations.get(Decoration::Binding)?);
    Some(Resource { kind, set: set.unwrap_or(0), binding, is_combined, id, count })
}

/// Gives each resource the unit that the host chose, or else one that nothing else in the program has.
///
/// Variables that alias one descriptor stay together.
pub fn flatten_sets(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<()> {
    // OpenGL's own bindings mean the same in every stage, and its applications bind by them.
    let is_opengl = module.environment == Environment::OpenGl;
    let mut linkage = linkage.filter(|_| !is_opengl);
    let mut resources: Vec<Resource> = module.globals().filter_map(|(id, it)| resource(module, id, it)).collect();
    let has_choices = !choices.remaps.is_empty() || choices.bindings_per_set.is_some();
    if is_opengl && !has_choices && resources.iter().all(|it| !it.is_combined) {
        return Ok(());
    }
    let is_whole = linkage.is_some() || is_opengl || stage(module) == ExecutionModel::GLCompute;
    sort_by_key(&mut resources, |&each| each);
    let are_aliases = |one: &Resource, other: &Resource| {
        (one.kind, one.set, one.binding) == (other.kind, other.set, other.binding) && !other.is_combined
    };
    for same_kind in resources.chunk_by(|one, other| one.kind == other.kind) {
        let wish = |group| Wish { group, start: None, is_pooled: false };
        let wishes = same_kind.chunk_by(are_aliases).map(wish).collect();
        let mut units = Units { module, kind: same_kind[0].kind, wishes, taken: Taken::default() };
        units.take_chosen(choices, linkage.as_deref(), is_whole)?;
        if is_whole {
            units.pack(if is_opengl { MAX_UNITS } else { units.limit(target, choices) }, choices);
        } else {
            units.share(target, choices)?;
        }
        for wish in units.wishes {
            let (start, first) = (wish.start.unwrap_or(MAX_UNITS), wish.group[0]);
            let end = start.saturating_add(wish.count());
            ensure!(end <= MAX_UNITS, module[first.id].span, "the binding is too large for GLSL");
            if let Some(linkage) = &mut linkage {
                linkage.bindings.insert(first.descriptor(module), (start, end));
            }
            for resource in wish.group {
                // The fragment stage would give the same resource a unit from its own pool.
                if wish.is_pooled && stage(module) != ExecutionModel::Fragment && target.has(Feature::Bindings) {
                    module.note(resource.id).is_named_by_stage = true;
                }
                if resource.binding != start {
                    module.note(resource.id);
                    module[resource.id].decorations.set(Decoration::Binding, start);
                }
            }
        }
    }
    Ok(())
}

/// Resources that alias each other, and the first unit that they have been given.
struct Wish<'a> {
    group: &'a [Resource],
    start: Option<u32>,
    is_pooled: bool,
}

impl Wish<'_> {
    fn count(&self) -> u32 {
        self.group.iter().map(|resource| resource.count).max().unwrap_or(1)
    }
}

/// The ranges of units that are in use, as their starts and ends. They are sorted, and none touches another.
#[derive(Clone, Default)]
struct Taken(Vec<(u32, u32)>);

impl Taken {
    /// The first start of `count` free units in a range.
    fn find(&self, range: Range<u32>, count: u32) -> Option<u32> {
        let mut start = range.start;
        for &(from, to) in &self.0[self.0.partition_point(|&(_, to)| to <= start)..] {
            if start.saturating_add(count) <= from || start >= range.end {
                break;
            }
            start = to;
        }
        (start.checked_add(count)? <= range.end).then_some(start)
    }

    fn add(&mut self, start: u32, end: u32) {
        let touched = self.0.partition_point(|&(_, to)| to < start)..self.0.partition_point(|&(from, _)| from <= end);
        let at = touched.start;
        let joined = self.0.drain(touched).fold((start, end), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        self.0.insert(at, joined);
    }
}

/// The units of one kind, while they are given out.
struct Units<'m, 'r> {
    module: &'m Module,
    kind: Kind,
    wishes: Vec<Wish<'r>>,
    taken: Taken,
}

impl Units<'_, '_> {
    fn limit(&self, target: Target<'_>, choices: &Choices<'_>) -> u32 {
        choices.limits[self.kind as usize].unwrap_or(self.kind.guaranteed(target))
    }

    /// Gives each wish that is still open the first free units in the range that `range` names for it.
    fn grant(&mut self, range: impl Fn(&Resource, u32) -> Option<Range<u32>>) {
        for wish in self.wishes.iter_mut().filter(|wish| wish.start.is_none()) {
            let count = wish.count();
            wish.start = range(&wish.group[0], count).and_then(|range| self.taken.find(range, count));
            wish.start.inspect(|&start| self.taken.add(start, start + count));
        }
    }

    /// [`Units::grant`], for exactly the units from some start on.
    fn grant_at(&mut self, start: impl Fn(&Resource, u32) -> Option<u32>) {
        self.grant(|it, count| start(it, count).map(|start| start..start.saturating_add(count)));
    }

    fn first_open(&self, test: impl Fn(&Resource) -> bool) -> Option<&Resource> {
        self.wishes.iter().filter(|wish| wish.start.is_none()).map(|wish| &wish.group[0]).find(|it| test(it))
    }

    /// Settles what earlier stages or the host have decided.
    fn take_chosen(&mut self, choices: &Choices<'_>, linkage: Option<&Linkage>, is_whole: bool) -> Result<()> {
        let (module, earlier) = (self.module, linkage.map(|linkage| &linkage.bindings));
        let same_kind = earlier.into_iter().flatten().filter(|((kind, ..), _)| *kind == self.kind);
        same_kind.for_each(|(_, &(start, end))| self.taken.add(start, end));
        for wish in &mut self.wishes {
            let known = earlier.and_then(|earlier| earlier.get(&wish.group[0].descriptor(module)));
            let is_long_enough = |&&(start, end): &&(u32, u32)| wish.count() <= end - start;
            wish.start = named_unit(module, wish.group[0].id, choices).or(known.filter(is_long_enough).map(|it| it.0));
            wish.start.inspect(|&start| self.taken.add(start, start.saturating_add(wish.count())));
        }
        let remapped = |it: &Resource| choices.remaps.iter().find(|each| each.from == (it.set, it.binding));
        self.grant_at(|it, _| remapped(it).map(|remap| remap.to.1));
        if let Some(it) = self.first_open(|it| !it.is_combined && remapped(it).is_some()) {
            let (name, unit) = (host_name(module, it.id).unwrap_or_default(), remapped(it).map_or(0, |it| it.to.1));
            bail!(module[it.id].span, "binding {unit}, chosen for `{name}`, is taken");
        }
        if linkage.is_some() || !is_whole {
            // Another stage may have what the host chose these for.
            let lacks = |test: &dyn Fn(&Resource) -> bool| {
                linkage.is_some()
                    || !module.globals().filter_map(|(id, it)| resource(module, id, it)).any(|it| test(&it))
            };
            let remaps = choices.remaps.iter().filter(|remap| lacks(&|it| remap.from == (it.set, it.binding)));
            let named = choices.units.iter().filter(|(name, _)| lacks(&|it| host_name(module, it.id) == Some(name)));
            for unit in remaps.map(|remap| remap.to.1).chain(named.map(|it| it.1)) {
                self.taken.add(unit, unit.saturating_add(1));
            }
        }
        if let Some(stride) = choices.bindings_per_set {
            self.grant_at(|it, _| Some(it.set.saturating_mul(stride).saturating_add(it.binding)));
        }
        Ok(())
    }

    /// For a whole program: a resource keeps its binding if that is free and under the limit, or takes a free one.
    fn pack(&mut self, limit: u32, choices: &Choices<'_>) {
        let (taken, starts) = (self.taken.clone(), Vec::from_iter(self.wishes.iter().map(|it| it.start)));
        if choices.bindings_per_set.is_none() {
            self.grant_at(|it, count| Some(it.binding).filter(|binding| binding.saturating_add(count) <= limit));
        }
        self.grant(|_, _| Some(0..limit));
        // The gaps between the kept bindings may be too short for an array.
        if self.first_open(|it| it.count > 1).is_some() {
            self.taken = taken;
            self.wishes.iter_mut().zip(starts).for_each(|(wish, start)| wish.start = start);
        }
        // A driver that can run the program at all has this many.
        self.grant(|_, _| Some(0..MAX_UNITS));
    }

    /// For a stage that stands alone: a unit follows from the resource, or comes from the stage's own pool.
    fn share(&mut self, target: Target<'_>, choices: &Choices<'_>) -> Result<()> {
        let (model, shares) = (stage(self.module), Shares::new(self.kind, target, choices));
        // Two stages may pair a texture with different samplers, so only one of them can have the texture's unit.
        let has_own = |it: &Resource| !it.is_combined || model == ExecutionModel::Fragment;
        self.grant_at(|it, count| shares.unit(it.set, it.binding).filter(|_| count == 1 && has_own(it)));
        self.wishes.iter_mut().for_each(|wish| wish.is_pooled = wish.start.is_none());
        let pool = shares.pool(model);
        self.grant(|_, _| Some(pool.clone()));
        let total = self.wishes.iter().map(Wish::count).fold(0, u32::saturating_add);
        if model == ExecutionModel::Fragment && total as usize > pool.len() && !pool.is_empty() {
            self.grant(|_, _| Some(shares.overflow()));
        }
        let Some(it) = self.first_open(|_| true) else { return Ok(()) };
        let (name, units) = (host_name(self.module, it.id).unwrap_or_default(), self.kind.units());
        bail!(
            self.module[it.id].span,
            "`{name}` (set {}, binding {}) has no place among the {units} that another stage is sure to leave free; \
             link the stages, as with `hachure link`, or choose its binding with --remap",
            it.set,
            it.binding
        )
    }
}

/// Refuses a binding past a limit that the host has stated.
pub fn check_limits(module: &mut Module, choices: &Choices<'_>) -> Result<()> {
    let globals = module.globals().filter(|_| choices.limits.iter().any(Option::is_some));
    for it in globals.filter_map(|(id, global)| resource(module, id, global)) {
        if let Some(limit) =
            choices.limits[it.kind as usize].filter(|&limit| it.binding.saturating_add(it.count) > limit)
        {
            let (name, units) = (host_name(module, it.id).unwrap_or_default(), it.kind.units());
            bail!(module[it.id].span, "`{name}` needs more than the {limit} {units} that the driver has");
        }
    }
    Ok(())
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
            ensure!(unit < MAX_UNITS, module[id].span, "the unit {unit} is too large");
            module.note(id);
            module[id].decorations.set(Decoration::Binding, unit);
        }
    }
    Ok(())
}
