//! Moves resources to where the host wants them.

use hachure_ir::{Decoration, GlobalId, Module};

/// A binding that the host has chosen for a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remap {
    /// The descriptor set and the binding in the input.
    pub from: (u32, u32),
    /// Those in the output. A target without sets ignores the first.
    pub to: (u32, u32),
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
