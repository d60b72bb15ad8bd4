//! Makes the stages agree on the uniforms and buffers that they share.

use super::matching::{declaration_text, layout_text};
use super::{StageError, first_free, link_key, link_name, space_of, type_text};
use hachure_ir::{Decoration, Environment, Error, Global, GlobalId, Module, StorageClass, Type};
use rustc_hash::FxHashMap;

/// The name of the block that gathers loose uniforms, unless the program has one of that name.
pub const LOOSE_BLOCK_NAME: &str = "Uniforms";

const PLACES: [(Decoration, &str); 3] =
    [(Decoration::DescriptorSet, "set"), (Decoration::Binding, "binding"), (Decoration::Location, "location")];

/// Renames the blocks of loose uniforms, which are given for each stage, while a block of the program has their name.
pub fn name_loose_blocks(stages: &mut [Module], blocks: &[Option<GlobalId>]) {
    let is_taken = |name: &String| {
        let has_it = |(module, &loose): (&Module, &Option<GlobalId>)| {
            module.globals().any(|(id, global)| Some(id) != loose && link_name(module, global) == name)
        };
        stages.iter().zip(blocks).any(has_it)
    };
    if blocks.iter().all(Option::is_none) {
        return;
    }
    let name = first_free(LOOSE_BLOCK_NAME, &is_taken);
    if name == LOOSE_BLOCK_NAME {
        return;
    }
    for (module, &block) in stages.iter_mut().zip(blocks) {
        if let Some(Type::Struct(id)) = block.map(|block| module.types.get(module[block].ty)) {
            module.types[id].name = module.strings.add(&name);
        }
    }
}

/// The set, the binding and the location that a global declares. For Vulkan, a binding alone is in set 0.
fn places_of(module: &Module, global: &Global) -> [Option<u32>; 3] {
    let [set, binding, location] = PLACES.map(|(decoration, _)| global.decorations.get(decoration));
    [set.or(binding.and(Some(0)).filter(|_| module.environment == Environment::Vulkan)), binding, location]
}

/// What the first of some namesakes declares, and the places that any of them has declared so far.
struct Agreed {
    ty: String,
    declaration: String,
    layout: String,
    is_anonymous: bool,
    places: [Option<u32>; 3],
}

/// The names in the scope of the whole program, each with a text that tells what it stands for.
#[derive(Default)]
struct Scope(FxHashMap<String, String>);

impl Scope {
    /// Enters the names of a uniform, or of the members of a block without an instance name. Tells whether one of them
    /// stands for something else.
    fn claim(&mut self, module: &Module, global: &Global, resource: usize) -> bool {
        let mut clashes = false;
        let mut enter = |name: &str, meaning: String| {
            clashes |= !name.is_empty() && *self.0.entry(name.to_owned()).or_insert(meaning.clone()) != meaning;
        };
        match module.types.as_struct(global.ty).filter(|_| global.name.is_none()) {
            // Push constants become loose uniforms, so stages may share some and not others.
            Some(block) if global.class == StorageClass::PushConstant => {
                for member in &block.members {
                    let offset = member.decorations.get(Decoration::Offset).unwrap_or(0);
                    enter(&module[member.name], format!("{} at {offset}", type_text(module, member.ty)));
                }
            }
            Some(block) => block.members.iter().for_each(|member| enter(&module[member.name], resource.to_string())),
            None if matches!(global.class, StorageClass::Uniform | StorageClass::StorageBuffer) => {}
            None => enter(&module[global.name], resource.to_string()),
        }
        clashes
    }
}

/// Checks that namesakes have one type, and gives each the set, the binding and the location that any of them declares.
///
/// Vulkan goes by numbers alone, so there namesakes that say where they are bound may differ, and so may the blocks of
/// loose uniforms, of which `loose` has each stage's. For a target that `links_by_name`, they get names of their own.
pub fn share_resources(
    stages: &mut [Module],
    loose: &[Option<GlobalId>],
    links_by_name: bool,
) -> Result<(), StageError> {
    let (mut agreed, mut uses, mut renamed) = (Vec::<Agreed>::new(), Vec::new(), Vec::new());
    let (mut by_key, mut scope) = (FxHashMap::default(), Scope::default());
    for (stage, module) in stages.iter().enumerate() {
        let is_vulkan = module.environment == Environment::Vulkan;
        for (id, global) in
            module.globals().filter(|(_, it)| space_of(module, it).is_some() || it.class == StorageClass::AtomicCounter)
        {
            let (key @ (_, name), ty) = (link_key(module, global), type_text(module, global.ty));
            let differs = |what: String, earlier: &dyn std::fmt::Display| {
                (stage, Error::new(global.span, format!("`{name}` {what} here, but {earlier} in an earlier stage")))
            };
            let (own, declaration) = (places_of(module, global), declaration_text(module, global));
            // SPIR-V without names is called after its bindings.
            let key = (key, if name.is_empty() { own } else { [None; 3] });
            let index = *by_key.entry(key).or_insert(agreed.len());
            let layout = if is_vulkan { String::new() } else { layout_text(module, global) };
            if index == agreed.len() {
                agreed.push(Agreed {
                    ty: ty.clone(),
                    declaration: declaration.clone(),
                    layout: layout.clone(),
                    is_anonymous: global.name.is_none(),
                    places: [None; 3],
                });
            }
            let first = &mut agreed[index];
            let (are_bound, is_loose) = (own[1].and(first.places[1]).is_some(), loose.get(stage) == Some(&Some(id)));
            let is_apart = is_vulkan && are_bound && own[..2] != first.places[..2];
            let clashes = scope.claim(module, global, index);
            if is_vulkan && links_by_name && (is_apart || clashes || declaration != first.declaration) {
                renamed.push((stage, id));
            }
            if is_apart {
                continue;
            } else if first.ty != ty && !(is_vulkan && (are_bound || is_loose)) {
                return Err(differs(format!("is `{ty}`"), &format_args!("`{}`", first.ty)));
            } else if first.layout != layout {
                return Err(differs("has one layout".to_owned(), &"another"));
            } else if links_by_name && !is_vulkan && (clashes || first.is_anonymous != global.name.is_none()) {
                let why = if clashes {
                    "declares a name that stands for something else in an earlier stage"
                } else {
                    "must have an instance name in every stage or in none"
                };
                return Err((stage, Error::new(global.span, format!("`{name}` {why}"))));
            }
            for (((_, word), place), own) in PLACES.into_iter().zip(&mut first.places).zip(own) {
                match (own, *place) {
                    (Some(own), Some(earlier)) if own != earlier => {
                        return Err(differs(format!("has the {word} {own}"), &earlier));
                    }
                    (own, earlier) => *place = own.or(earlier),
                }
            }
            uses.push((stage, id, index));
        }
        let push_constants = module.globals().filter(|(_, it)| links_by_name && it.class == StorageClass::PushConstant);
        renamed.extend(push_constants.filter(|(_, it)| scope.claim(module, it, usize::MAX)).map(|(id, _)| (stage, id)));
    }
    for &(stage, id, index) in &uses {
        for ((decoration, _), place) in PLACES.into_iter().zip(agreed[index].places) {
            place.inspect(|&place| stages[stage][id].decorations.set(decoration, place));
        }
    }
    check_uniform_locations(stages, &uses)?;
    renamed.into_iter().for_each(|(stage, id)| stages[stage].note(id).is_named_by_stage = true);
    Ok(())
}

/// Checks that no two of OpenGL's uniforms share a location. Each is given by its stage, its id and a number that its namesakes share.
fn check_uniform_locations(stages: &[Module], uniforms: &[(usize, GlobalId, usize)]) -> Result<(), StageError> {
    let place = |&(stage, id, _): &(usize, GlobalId, usize)| stages[stage][id].decorations.get(Decoration::Location);
    let mut placed =
        Vec::from_iter(uniforms.iter().filter(|it| place(it).is_some() && !stages[it.0][it.1].name.is_none()));
    hachure_ir::sort_by_key(&mut placed, |it| place(it));
    for (&before, &next @ &(stage, id, index)) in placed.iter().zip(placed.iter().skip(1)) {
        let (module, start) = (&stages[before.0], place(next).unwrap_or(0));
        if before.2 != index && start - place(before).unwrap_or(0) < module.count_leaves(module[before.1].ty, |_| 1) {
            let [name, other] = [link_name(&stages[stage], &stages[stage][id]), link_name(module, &module[before.1])];
            return Err((
                stage,
                Error::new(stages[stage][id].span, format!("`{name}` overlaps `{other}` at location {start}")),
            ));
        }
    }
    Ok(())
}
