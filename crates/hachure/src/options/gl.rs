//! The options for GLSL and GLSL ES output.

/// How many units a driver has for each kind of resource. Without a number, it has what its version guarantees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingLimits {
    /// `GL_MAX_UNIFORM_BUFFER_BINDINGS`.
    pub uniform_buffers: Option<u32>,
    /// `GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS`.
    pub storage_buffers: Option<u32>,
    /// `GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS`.
    pub textures: Option<u32>,
    /// `GL_MAX_IMAGE_UNITS`.
    pub images: Option<u32>,
}

/// A way around a driver's fault that has a cost, and so must be asked for. `docs/drivers.md` lists all workarounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workaround {
    /// `gl_Position` is `invariant`, so that programs which compute it alike get the same depths.
    InvariantPosition,
    /// Compute shaders do subgroup operations through shared memory, for a driver that has none, or faulty ones.
    /// This is also done if [`GlOptions::extensions`] lacks what they need.
    EmulateSubgroups,
}

/// What GLSL and GLSL ES output is written for. `docs/gles.md` tells what the host must do for each lowering.
///
/// ```
/// let mut options = hachure::Options::new(hachure::Target::Essl);
/// options.gl.version = Some(310);
/// options.gl.extensions = Some(vec!["GL_EXT_clip_cull_distance".to_owned()]);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlOptions {
    /// 100, 300, 310 or 320 for GLSL ES, and from 120 to 460 for GLSL. By default, the lower of the last two that holds
    /// the shader.
    pub version: Option<u32>,
    /// Whether uniform blocks and push constants become [plain uniforms](crate::reflection::BlockKind::Plain). They
    /// always do in a version without blocks.
    pub plain_uniforms: bool,
    /// The extensions that the driver offers. They are used in place of lowerings, and no others are. By default, a
    /// feature that has a lowering is lowered, and one that has none gets its usual `#extension` line.
    pub extensions: Option<Vec<String>>,
    /// Gives binding `b` of descriptor set `s` the number `s * bindings_per_set + b`, which is the same in every stage.
    pub bindings_per_set: Option<u32>,
    /// The driver's units. Vulkan's bindings are fitted into them, and a shader that needs more is refused.
    pub limits: BindingLimits,
    /// How many views are drawn at once. OpenGL wants that in a vertex shader, if the program reads the view's index.
    pub views: Option<u32>,
    /// Bindings by name, which overrule all others: for blocks, and for images and samplers outside structs. OpenGL ES
    /// cannot set those of images and storage blocks after linking. Names that the shader lacks are ignored.
    pub units: Vec<(String, u32)>,
    /// For a fragment shader, how many clip distances the stage before it writes. Where the driver has none, the
    /// fragment shader clips by them.
    pub clip_distances: u32,
    /// Keeps atomic counters in storage buffers, whose bindings are the counters' plus this.
    pub counter_bindings: Option<u32>,
    /// Whether to compute with floats in place of doubles. Buffers keep their layout.
    pub demote_doubles: bool,
    /// The workarounds to add to those that are always on.
    pub workarounds: Vec<Workaround>,
    /// The subpass inputs that are also colour attachments: each `input_attachment_index` with its output's location.
    /// They are read from the framebuffer if the driver offers `GL_EXT_shader_framebuffer_fetch`.
    pub fetched_attachments: Vec<(u32, u32)>,
}
