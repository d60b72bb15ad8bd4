//! The options for GLSL and GLSL ES output.

/// How many binding points, or units, the driver has for each kind of resource. [`None`] stands for the number that the
/// GLSL version guarantees.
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

/// A workaround for a driver bug that has a cost, and is therefore off by default. `docs/drivers.md` lists all the
/// workarounds, including those that are always on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workaround {
    /// Declares `gl_Position` as `invariant`, so that programs which compute it in the same way get the same depths.
    InvariantPosition,
    /// Emulates the subgroup operations of compute shaders through shared memory, for a driver that has none or has
    /// faulty ones. hachure also does this if [`GlOptions::extensions`] lacks the extensions for them.
    EmulateSubgroups,
}

/// The options for GLSL and GLSL ES output.
///
/// hachure *lowers* a feature that the target lacks, which means that it rewrites it in terms of features that the
/// target has. `docs/gles.md` says what the host must do for each lowering.
///
/// ```
/// let mut options = hachure::Options::new(hachure::Target::Essl);
/// options.gl.version = Some(310);
/// options.gl.extensions = Some(vec!["GL_EXT_clip_cull_distance".to_owned()]);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlOptions {
    /// The version to write: 100, 300, 310 or 320 for GLSL ES, and from 120 to 460 for GLSL. The default is 310 or 450,
    /// unless the shader needs 320 or 460.
    pub version: Option<u32>,
    /// Whether uniform blocks and push constants become [plain uniforms](crate::reflection::BlockKind::Plain), which
    /// are set by `glUniform*`. In a version that has no uniform blocks, they always do.
    pub plain_uniforms: bool,
    /// The extensions that the driver offers. hachure uses these in preference to lowering, and uses no others. With
    /// [`None`], it lowers each feature that it can, and writes the usual `#extension` line for the rest.
    pub extensions: Option<Vec<String>>,
    /// If set, binding `b` of descriptor set `s` gets the unit `s * bindings_per_set + b`, in every stage.
    pub bindings_per_set: Option<u32>,
    /// How many units the driver has. Vulkan's sets and bindings are mapped to these units, and a shader that needs
    /// more is refused.
    pub limits: BindingLimits,
    /// The number of views in multiview rendering. OpenGL requires the vertex shader to declare this number if the
    /// program reads the view index.
    pub views: Option<u32>,
    /// Units for blocks, images and samplers, by name. They override every other binding. Images and samplers inside
    /// structs cannot be named, and names that the shader does not have are ignored.
    ///
    /// OpenGL ES cannot change the unit of an image or a storage block after linking, so a translation layer passes its
    /// application's choices here.
    pub units: Vec<(String, u32)>,
    /// For a fragment shader that is compiled alone, how many clip distances the previous stage writes. If the driver
    /// does not support clip distances, the fragment shader does the clipping.
    pub clip_distances: u32,
    /// If set, atomic counters are stored in storage buffers. Each buffer's binding is that of its counters plus this
    /// number.
    pub counter_bindings: Option<u32>,
    /// Whether to compute with floats in place of doubles. Buffers keep their layout.
    pub demote_doubles: bool,
    /// The workarounds to apply in addition to those that are always on.
    pub workarounds: Vec<Workaround>,
    /// The subpass inputs that are also colour attachments, as pairs of an `input_attachment_index` and the location of
    /// the colour output. If the driver offers `GL_EXT_shader_framebuffer_fetch`, they are read with framebuffer fetch.
    pub fetched_attachments: Vec<(u32, u32)>,
}
