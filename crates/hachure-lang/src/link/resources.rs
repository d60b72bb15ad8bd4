//! Makes the stages agree on the uniforms and buffers that they share.

use super::{StageError, link_key, link_name, space_of, type_text};
use crate::LooseUniforms;
use hachure_ir::{Decoration, Environment, Error, Global, GlobalId, Module, Type};
use rustc_hash::FxHashMap;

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
    let mut name = LooseUniforms::BLOCK.to_owned();
    if blocks.iter().all(Option::is_none) || !is_taken(&name) {
        return;
    }
    for number in 1.. {
        name = format!("{}_{number}", LooseUniforms::BLOCK);
        if !is_taken(&name) {
            break;
        }
    }
    for (module, &block) in stages.iter_mut().zip(blocks) {
        if let Some(Type::Struct(id)) = block.map(|block| module.types.get(module[block].ty)) {
            module.types[id].name = module.strings.add(&name);
        }
    }
}

/// How the target tells that two stages mean one resource.
#[derive(Clone, Copy)]
pub enum Matching<'a> {
    /// By its name.
    ByName,
    /// By its binding.
    ByNumber {
        /// For each stage, a block that may have other members than its namesakes.
        partial: &'a [Option<GlobalId>],
    },
}

/// The set, the binding and the location that a global declares. For Vulkan, a binding alone is in set 0.
fn places_of(module: &Module, global: &Global) -> [Option<u32>; 3] {
    let [set, binding, location] = PLACES.map(|(decoration, _)| global.decorations.get(decoration));
    [set.or(binding.and(Some(0)).filter(|_| module.environment == Environment::Vulkan)), binding, location]
}

/// Checks that namesakes have one type, and gives each the set, the binding and the location that any of them declares.
pub fn share_resources(stages: &mut [Module], matching: Matching<'_>) -> Result<(), StageError> {
    let partial = if let Matching::ByNumber { partial } = matching { partial } else { &[] };
    let (mut agreed, mut uses) = (Vec::<(String, [Option<u32>; 3])>::new(), Vec::new());
    let mut by_key = FxHashMap::default();
    for (stage, module) in stages.iter().enumerate() {
        for (id, global) in module.globals().filter(|(_, global)| space_of(module, global).is_some()) {
            let (key @ (_, name), ty) = (link_key(module, global), type_text(module, global.ty));
            let differs = |what: String, earlier: &dyn std::fmt::Display| {
                (stage, Error::new(global.span, format!("`{name}` {what} here, but {earlier} in an earlier stage")))
            };
            let index = *by_key.entry(key).or_insert(agreed.len());
            if index == agreed.len() {
                agreed.push((ty.clone(), [None; 3]));
            }
            let (first, places) = &mut agreed[index];
            let own = places_of(module, global);
            // Vulkan goes by numbers alone, so namesakes that are bound apart are two resources.
            let is_apart = own[1].and(places[1]).is_some() && own[..2] != places[..2];
            if is_apart && module.environment == Environment::Vulkan && matches!(matching, Matching::ByNumber { .. }) {
                continue;
            } else if *first != ty && partial.get(stage) != Some(&Some(id)) {
                return Err(differs(format!("is `{ty}`"), &format_args!("`{first}`")));
            }
            for (((_, word), place), own) in PLACES.into_iter().zip(places).zip(own) {
                match (own, *place) {
                    (Some(own), Some(earlier)) if own != earlier => {
                        return Err(differs(format!("has the {word} {own}"), &earlier));
                    }
                    (own, earlier) => *place = own.or(earlier),
                }
            }
            uses.push((stage, id, index));
        }
    }
    for (stage, id, index) in uses {
        for ((decoration, _), place) in PLACES.into_iter().zip(agreed[index].1) {
            place.inspect(|&place| stages[stage][id].decorations.set(decoration, place));
        }
    }
    Ok(())
}
