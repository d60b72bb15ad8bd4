//! What front ends and passes tell the host about a global, by way of the reflection.

use crate::{Decoration, GlobalId, ImageFormat, Module, Symbol, Value};

/// How a global differs from what the input declared, and what the host must do about it.
#[derive(Clone, Debug, Default)]
pub struct HostNote {
    /// Its name in the input. For a combined sampler, the texture's.
    pub name: Symbol,
    /// Its descriptor set in the input.
    pub set: Option<u32>,
    /// Its binding in the input.
    pub binding: Option<u32>,
    /// For a combined sampler, the separate sampler whose state it must be given. That global is removed.
    pub sampler: Option<GlobalId>,
    /// Its indices, if that sampler is an element of an array.
    pub sampler_element: Vec<u32>,
    /// What the host must supply in it, such as `gl_DrawID`.
    pub builtin: Symbol,
    /// The initializer that the target could not keep, for the host to set.
    pub default: Option<Value>,
    /// For a widened image, the format that the application stores. The type names the carrier.
    pub format: Option<ImageFormat>,
    /// The global that this one is a second declaration of. The reflection lists only that one.
    pub alias_of: Option<GlobalId>,
    /// For a block of loose uniforms, the members that the host has a part in, with their notes.
    pub members: Vec<(u32, HostNote)>,
    /// The lowerings that it went through and that the host has a part in, by their documented names.
    pub lowerings: Vec<&'static str>,
}

impl Module {
    /// A global's note. The first call records its name, set and binding, so call it before changing those.
    pub fn note(&mut self, id: GlobalId) -> &mut HostNote {
        let global = &mut self[id];
        let (set, binding) =
            (global.decorations.get(Decoration::DescriptorSet), global.decorations.get(Decoration::Binding));
        global.note.get_or_insert_with(|| Box::new(HostNote { name: global.name, set, binding, ..HostNote::default() }))
    }
}
