//! What front ends and passes tell the host about a global, by way of the reflection.

use crate::{Decoration, Global, GlobalId, ImageFormat, Module, Symbol, TypeId, Value};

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
    /// Its own indices, if it is one element of an array of resources.
    pub element: Vec<u32>,
    /// The kind of slot that it is bound to, in a target that has several.
    pub slot_class: Option<&'static str>,
    /// For a block whose type a target stores differently, the type that the host sees in the same bytes.
    pub declared: Option<TypeId>,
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
    /// Whether its name in text ends in that of its stage, as another stage may mean something else by the plain one.
    pub is_named_by_stage: bool,
    /// Whether the source declares a fixed-function varying `smooth`, which overrules flat shading.
    pub is_smooth: bool,
    /// The lowerings that it went through and that the host has a part in.
    pub lowerings: Vec<Lowering>,
}

/// Something that was done to a global, or that only its source language can say of it, by its name in the reflection.
///
/// The pass that does it defines it, and the manual of the target explains it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lowering(pub &'static str);

/// Those that front ends declare.
impl Lowering {
    /// A colour output that takes the advanced blend equations.
    pub const ADVANCED_BLENDING: Lowering = Lowering("advanced-blending");
    /// A texture that the platform supplies, such as a camera's.
    pub const EXTERNAL_TEXTURE: Lowering = Lowering("external-texture");
    /// A colour output that starts with what the framebuffer holds.
    pub const FRAMEBUFFER_FETCH: Lowering = Lowering("framebuffer-fetch");
    /// A 2D texture that stands in for a rectangle.
    pub const RECTANGLE_AS_2D: Lowering = Lowering("rectangle-as-2d");
}

impl Global {
    /// Whether its note lists a lowering.
    pub fn has_lowering(&self, lowering: Lowering) -> bool {
        self.note.as_ref().is_some_and(|note| note.lowerings.contains(&lowering))
    }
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
