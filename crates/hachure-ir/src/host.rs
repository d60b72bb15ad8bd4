//! What front ends and passes tell the host about a global, by way of the reflection.

use crate::{Decoration, Global, GlobalId, ImageFormat, Module, Symbol, Value};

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
    /// Whether its name in text ends in that of its stage, as another stage may mean something else by the plain one.
    pub is_named_by_stage: bool,
    /// The lowerings that it went through and that the host has a part in.
    pub lowerings: Vec<Lowering>,
}

macro_rules! lowerings {
    ($($variant:ident $name:literal)*) => {
        /// Something that was done to a global, or that only OpenGL can say of it. `docs/gles.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Lowering {
            $(#[doc = concat!("`", $name, "`.")] $variant,)*
        }

        impl Lowering {
            /// What the reflection calls it.
            pub fn name(self) -> &'static str {
                match self { $(Lowering::$variant => $name,)* }
            }
        }
    };
}

lowerings! {
    AdvancedBlending "advanced-blending"
    AssignedLocation "assigned-location"
    BufferAs2d "buffer-as-2d"
    BufferAsWords "buffer-as-words"
    ClipDistance "clip-distance"
    CombinedSampler "combined-sampler"
    CountersAsBuffer "counters-as-buffer"
    DoubleAsFloat "double-as-float"
    ExternalTexture "external-texture"
    FlatBlockArray "flat-block-array"
    FramebufferFetch "framebuffer-fetch"
    LineAs2d "1d-as-2d"
    LinkedByName "linked-by-name"
    NoLayer "no-layer"
    NoPerspective "noperspective"
    NoPointSize "no-point-size"
    NoViewportIndex "no-viewport-index"
    RectangleAs2d "rectangle-as-2d"
    SecondSampler "second-sampler"
    SplitVarying "split-varying"
    SubpassInput "subpass-input"
    UniformInitializer "uniform-initializer"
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
