//! Makes the stages of a program agree: their interfaces match, and what has no location or binding gets one.

mod added;
mod forward;
mod locations;
mod matching;
pub mod named;
mod narrow;
mod prune;
mod resources;
pub mod state;

use crate::legalize::query::{has_anywhere, has_location, supplied};
pub use added::{empty_fragment_stage, passing_control_stage};
pub use forward::forward_varyings;
use hachure_ir::{
    Decoration, Environment, Error, ExecutionModel, Global, GlobalId, Module, StorageClass, Type, TypeId, ensure,
    sort_by_key,
};
pub use matching::{
    add_missing_outputs, check_varyings, forget_interpolation, separate_blocks, separate_names, share_interpolation,
    share_invariance, share_locations, share_patch_modes, share_tessellation_modes, type_text,
};
pub use prune::{has_spared_outputs, prune};
pub use resources::{LOOSE_BLOCK_NAME, name_loose_blocks, share_resources};
use rustc_hash::FxHashMap;

/// More than any driver has.
const MAX_LOCATIONS: usize = 256;

/// The numbering of OpenGL's loose uniforms, among those of [`space_of`].
const LOOSE: u32 = 4;

/// An error in the stage with this index.
pub type StageError = (usize, Error);

/// A variable of some stage.
#[derive(Clone, Copy)]
struct Entry {
    stage: usize,
    id: GlobalId,
    /// How many locations or bindings it takes.
    count: u32,
}

/// The name that a global is matched by: for a block, that of its type.
pub fn link_name<'m>(module: &'m Module, global: &Global) -> &'m str {
    let definition = module.types.as_struct(module.types.innermost(global.ty));
    let is_block = |each: &&hachure_ir::Struct| {
        each.decorations.has(Decoration::Block) || each.decorations.has(Decoration::BufferBlock)
    };
    &module[definition.filter(is_block).map_or(global.name, |block| block.name)]
}

/// What tells the globals of a program apart: a uniform block, a storage block and anything else may share a name.
fn link_key<'m>(module: &'m Module, global: &Global) -> ([bool; 2], &'m str) {
    ([global.class == StorageClass::Uniform, module.is_storage_buffer(global)], link_name(module, global))
}

fn has_on_members(module: &Module, global: &Global, decoration: Decoration) -> bool {
    let definition = module.types.as_struct(module.types.innermost(global.ty));
    definition.is_some_and(|each| each.members.iter().any(|member| member.decorations.has(decoration)))
}

fn is_captured(module: &Module, global: &Global) -> bool {
    has_anywhere(module, global, Decoration::XfbBuffer)
}

/// A name, or failing that one with a number, that nothing in the scope of any stage has.
fn free_name(stages: &[Module], wish: String) -> String {
    let is_taken = |name: &String| {
        stages.iter().any(|module| {
            module.globals().any(|(_, it)| {
                let members =
                    module.types.as_struct(it.ty).filter(|_| it.name.is_none()).map_or(&[][..], |it| &it.members);
                module[it.name] == **name
                    || link_name(module, it) == name
                    || members.iter().any(|it| module[it.name] == **name)
            })
        })
    };
    first_free(&wish, &is_taken)
}

fn first_free(wish: &str, is_taken: &dyn Fn(&String) -> bool) -> String {
    let numbered = (1..).map(|number: u32| format!("{wish}_{number}"));
    [wish.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// The type of an input or output, for one vertex.
fn vertex_type(module: &Module, global: &Global) -> TypeId {
    let is_arrayed = match module.entry_points[0].model {
        ExecutionModel::TessellationControl => true,
        ExecutionModel::MeshEXT => global.class == StorageClass::Output,
        ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => global.class == StorageClass::Input,
        _ => global.decorations.has(Decoration::PerVertexKHR),
    };
    let is_patch = global.decorations.has(Decoration::Patch) || has_on_members(module, global, Decoration::Patch);
    let is_arrayed = is_arrayed && !is_patch && module.types.innermost(global.ty) != global.ty;
    module.types.part(global.ty, 0).filter(|_| is_arrayed).unwrap_or(global.ty)
}

/// Checks that no two inputs, and no two outputs, of a stage are declared in one component of one location.
pub fn check_locations(module: &Module, may_inputs_alias: bool) -> hachure_ir::Result<()> {
    let mut claims = Vec::<_>::new();
    for (id, global) in module.globals() {
        let is_output = global.class == StorageClass::Output;
        if !is_output && global.class != StorageClass::Input {
            continue;
        }
        let members = module.types.as_struct(module.types.innermost(global.ty)).map_or(&[][..], |each| &each.members);
        let members = members.iter().map(|member| (member.ty, &member.decorations));
        for (ty, decorations) in members.chain([(vertex_type(module, global), &global.decorations)]) {
            let Some(start) = decorations.get(Decoration::Location) else { continue };
            let element = module.types.innermost(ty);
            let width = if element.is_numeric() { element.lanes() * element.bits().div_ceil(32) } else { 4 };
            let first = decorations.get(Decoration::Component).unwrap_or(0);
            ensure!(
                first == 0 || first.saturating_add(width) <= 4,
                global.span,
                "`{}` does not fit its location from component {first} on",
                link_name(module, global)
            );
            ensure!(
                first % 2 == 0 || element.bits() != 64,
                global.span,
                "`{}` has 64-bit components, so it must start at component 0 or 2",
                link_name(module, global)
            );
            if is_output || !may_inputs_alias {
                let index = decorations.get(Decoration::Index).unwrap_or(0);
                let space = (is_output, global.decorations.has(Decoration::Patch), index);
                let end = start.saturating_add(module.locations(ty));
                for component in first..first + width.min(4) {
                    // A `dvec3` leaves half of its second location free.
                    if width == 6 && component >= 2 {
                        let firsts = (start..end).step_by(2).take(MAX_LOCATIONS);
                        claims.extend(firsts.map(|at| ((space, component), at, at + 1, id)));
                    } else {
                        claims.push(((space, component), start, end, id));
                    }
                }
            }
        }
    }
    sort_by_key(&mut claims, |&(lane, start, ..)| (lane, start));
    for (&(lane, _, end, one), &(next_lane, start, _, other)) in claims.iter().zip(claims.iter().skip(1)) {
        ensure!(
            lane != next_lane || end <= start,
            module[other].span,
            "`{}` overlaps `{}` at location {start}",
            link_name(module, &module[other]),
            link_name(module, &module[one])
        );
    }
    Ok(())
}

/// The inputs or outputs of a stage, without built-ins.
fn varyings(stages: &[Module], stage: usize, class: StorageClass) -> impl Iterator<Item = Entry> {
    stages.get(stage).into_iter().flat_map(move |module| {
        let is_own = move |(_, global): &(GlobalId, &Global)| {
            global.class == class
                && !global.decorations.has(Decoration::BuiltIn)
                && !has_on_members(module, global, Decoration::BuiltIn)
        };
        let entry = move |(id, global)| Entry { stage, id, count: module.locations(vertex_type(module, global)) };
        module.globals().filter(is_own).map(entry)
    })
}

/// Gives the entries that lack `decoration` the value of their namesake, or else the first free one.
fn assign(stages: &mut [Module], entries: &[Entry], decoration: Decoration) {
    let value_of = |stages: &[Module], entry: &Entry| stages[entry.stage][entry.id].decorations.get(decoration);
    if entries.iter().all(|entry| value_of(stages, entry).is_some()) {
        return;
    }
    let (mut taken, mut by_name) = (Vec::new(), FxHashMap::default());
    for entry in entries {
        let (module, global) = (&stages[entry.stage], &stages[entry.stage][entry.id]);
        let members = module.types.as_struct(module.types.innermost(global.ty)).map_or(&[][..], |each| &each.members);
        taken.extend(
            members
                .iter()
                .filter_map(|member| member.decorations.get(decoration))
                .map(|at| (at, at.saturating_add(entry.count))),
        );
        if let Some(value) = value_of(stages, entry) {
            taken.push((value, value.saturating_add(entry.count)));
            by_name.insert(link_key(module, global), value);
        }
    }
    sort_by_key(&mut taken, |&each| each);
    let (mut taken, mut next) = (taken.into_iter().peekable(), 0u32);
    let mut chosen = Vec::with_capacity(entries.len());
    for entry in entries.iter().filter(|entry| value_of(stages, entry).is_none()) {
        let (module, global) = (&stages[entry.stage], &stages[entry.stage][entry.id]);
        if has_on_members(module, global, decoration) {
            continue;
        }
        let value = *by_name.entry(link_key(module, global)).or_insert_with(|| {
            while let Some((_, end)) = taken.next_if(|&(start, _)| start < next.saturating_add(entry.count)) {
                next = next.max(end);
            }
            let value = next;
            next = next.saturating_add(entry.count);
            value
        });
        chosen.push((entry, value));
    }
    chosen.into_iter().for_each(|(entry, value)| stages[entry.stage][entry.id].decorations.set(decoration, value));
}

/// Numbers what passes into a stage, or after the last out of the program.
fn assign_locations(stages: &mut [Module], stage: usize) {
    let outputs = varyings(stages, stage.wrapping_sub(1), StorageClass::Output);
    let mut entries: Vec<Entry> = outputs.chain(varyings(stages, stage, StorageClass::Input)).collect();
    // Desktop drivers number only the colours that are written, so the others come last.
    if stage == stages.len() && stages[stage - 1].entry_points[0].model == ExecutionModel::Fragment && entries.len() > 1
    {
        let last = &stages[stage - 1];
        let is_idle = |id: GlobalId| !last[id].decorations.has(Decoration::Location) && !last.mentions(id);
        sort_by_key(&mut entries, |entry| (is_idle(entry.id), entry.id));
    }
    assign(stages, &entries, Decoration::Location);
}

/// Numbers the attributes and the colours that are used and lack a location, so that a driver does not number them anew for
/// each state. Attributes that would not fit in `max_attributes` locations are left to the driver.
pub fn number_ends(stages: &mut [Module], max_attributes: u32) {
    let ends = [
        (0, ExecutionModel::Vertex, StorageClass::Input),
        (stages.len() - 1, ExecutionModel::Fragment, StorageClass::Output),
    ];
    for (stage, model, class) in ends {
        let module = &stages[stage];
        let is_open = |entry: &Entry| !has_location(module, &module[entry.id]);
        let entries =
            Vec::from_iter(varyings(stages, stage, class).filter(|it| !is_open(it) || module.mentions(it.id)));
        if module.entry_points[0].model != model {
            continue;
        }
        let open = Vec::from_iter(entries.iter().copied().filter(is_open));
        assign(stages, &entries, Decoration::Location);
        for Entry { id, count, .. } in open.into_iter().filter(|_| class == StorageClass::Input) {
            let decorations = &mut stages[stage][id].decorations;
            if decorations.get(Decoration::Location).is_some_and(|at| at.saturating_add(count) > max_attributes) {
                decorations.remove(Decoration::Location);
            }
        }
    }
}

/// Numbers the inputs and outputs of a stage that lack a location, in order of declaration. Gives the first of them.
pub fn assign_locations_in_order(module: &mut Module) -> Option<GlobalId> {
    let (stages, mut first) = (std::slice::from_mut(module), None);
    for class in [StorageClass::Input, StorageClass::Output] {
        let (entries, module) = (Vec::from_iter(varyings(stages, 0, class)), &stages[0]);
        first = first.or(entries.iter().map(|entry| entry.id).find(|&id| !has_location(module, &module[id])));
        assign(stages, &entries, Decoration::Location);
    }
    first
}

/// Gives every input, output and resource the location or binding that SPIR-V needs. `stages` are in pipeline order.
pub fn assign_slots(stages: &mut [Module]) {
    (0..=stages.len()).for_each(|stage| assign_locations(stages, stage));
    let mut resources = Vec::new();
    for (stage, module) in stages.iter().enumerate() {
        for (id, global) in module.globals() {
            let Some((space, decoration)) = space_of(module, global) else { continue };
            let count = match (module.environment, decoration) {
                (Environment::Vulkan, _) => 1,
                (_, Decoration::Location) => module.count_leaves(global.ty, |_| 1),
                _ => elements(module, global.ty),
            };
            resources.push((space, decoration, Entry { stage, id, count }));
            // In OpenGL a sampler or image may take locations too.
            if module.environment == Environment::OpenGl
                && space != LOOSE
                && global.decorations.has(Decoration::Location)
            {
                resources.push((LOOSE, Decoration::Location, Entry { stage, id, count }));
            }
        }
    }
    sort_by_key(&mut resources, |&(space, ..)| space);
    for run in resources.chunk_by(|a, b| a.0 == b.0) {
        let entries: Vec<Entry> = run.iter().map(|&(.., entry)| entry).collect();
        assign(stages, &entries, run[0].1);
        for entry in entries {
            let module = &mut stages[entry.stage];
            if module.environment == Environment::Vulkan {
                module[entry.id].decorations.set(Decoration::DescriptorSet, run[0].0);
            }
        }
    }
}

fn elements(module: &Module, ty: TypeId) -> u32 {
    match module.types.get(ty) {
        Type::Array { element, .. } => elements(module, element).saturating_mul(module.part_count(ty).unwrap_or(1)),
        _ => 1,
    }
}

/// The numbering that a resource takes part in: its set for Vulkan, and its kind for OpenGL.
fn space_of(module: &Module, global: &Global) -> Option<(u32, Decoration)> {
    let image = module.types.as_image(module.types.innermost(global.ty));
    let space = match global.class {
        // A descriptor heap has no binding.
        _ if global.decorations.has(Decoration::BuiltIn) => return None,
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
            if module.environment == Environment::Vulkan =>
        {
            global.decorations.get(Decoration::DescriptorSet).unwrap_or(0)
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => module.is_storage_buffer(global).into(),
        StorageClass::UniformConstant => match image {
            Some(image) => 2 + u32::from(image.storage),
            None => return Some((LOOSE, Decoration::Location)),
        },
        _ => return None,
    };
    Some((space, Decoration::Binding))
}
