//! The numbers that stand for the reflection's enumerations and names. A new one goes at the end of its list.

use hachure::reflection::{Interface, Supplied};

/// The kind of a resource.
pub type HachureResourceKind = u32;
/// A loose uniform, sampler, image or atomic counter, or a member of a uniform block or of push constants.
pub const HACHURE_RESOURCE_UNIFORM: HachureResourceKind = 0;
/// A uniform buffer.
pub const HACHURE_RESOURCE_UNIFORM_BLOCK: HachureResourceKind = 1;
/// A member of a storage block.
pub const HACHURE_RESOURCE_BUFFER_VARIABLE: HachureResourceKind = 2;
/// A storage buffer.
pub const HACHURE_RESOURCE_STORAGE_BLOCK: HachureResourceKind = 3;
/// Push constants, or a block that has become plain uniforms.
pub const HACHURE_RESOURCE_PLAIN_BLOCK: HachureResourceKind = 4;
/// An input of the first stage.
pub const HACHURE_RESOURCE_INPUT: HachureResourceKind = 5;
/// An output of the last stage.
pub const HACHURE_RESOURCE_OUTPUT: HachureResourceKind = 6;
/// An input of a later stage.
pub const HACHURE_RESOURCE_VARYING: HachureResourceKind = 7;
/// An output that transform feedback captures. These are listed in the order to pass to glTransformFeedbackVaryings.
pub const HACHURE_RESOURCE_CAPTURED: HachureResourceKind = 8;

pub(crate) const KINDS: &[Interface] = {
    use Interface::*;
    &[Uniform, UniformBlock, BufferVariable, StorageBlock, PlainBlock, Input, Output, Varying, Captured]
};

/// The value that the host must supply in a variable.
pub type HachureSupplied = u32;
/// Nothing: the variable is the application's own.
pub const HACHURE_SUPPLIED_NOTHING: HachureSupplied = 0;
/// The built-in that `source_name` names, such as `gl_Vertex` or `gl_LightSource[0].position`.
pub const HACHURE_SUPPLIED_BUILT_IN: HachureSupplied = 1;
/// The draw's base vertex.
pub const HACHURE_SUPPLIED_BASE_VERTEX: HachureSupplied = 2;
/// The draw's first instance.
pub const HACHURE_SUPPLIED_BASE_INSTANCE: HachureSupplied = 3;
/// The draw's index in a multi-draw.
pub const HACHURE_SUPPLIED_DRAW_ID: HachureSupplied = 4;
/// The index of the view that is being drawn.
pub const HACHURE_SUPPLIED_VIEW_INDEX: HachureSupplied = 5;
/// The number of workgroups in the dispatch.
pub const HACHURE_SUPPLIED_WORKGROUP_COUNT: HachureSupplied = 6;
/// A bit for each clip distance that is enabled.
pub const HACHURE_SUPPLIED_CLIP_DISTANCE_MASK: HachureSupplied = 7;
/// The user clip planes, with zeros for one that is disabled.
pub const HACHURE_SUPPLIED_CLIP_PLANES: HachureSupplied = 8;
/// The reference value of the alpha test.
pub const HACHURE_SUPPLIED_ALPHA_REFERENCE: HachureSupplied = 9;
/// The height of the framebuffer in pixels.
pub const HACHURE_SUPPLIED_FRAMEBUFFER_HEIGHT: HachureSupplied = 10;
/// GL_PATCH_DEFAULT_OUTER_LEVEL.
pub const HACHURE_SUPPLIED_OUTER_LEVELS: HachureSupplied = 11;
/// GL_PATCH_DEFAULT_INNER_LEVEL.
pub const HACHURE_SUPPLIED_INNER_LEVELS: HachureSupplied = 12;
/// The number of mipmap levels of the texture that is bound to the sampler `subject`.
pub const HACHURE_SUPPLIED_TEXTURE_LEVELS: HachureSupplied = 13;
/// The number of samples of the texture that is bound to the sampler `subject`.
pub const HACHURE_SUPPLIED_TEXTURE_SAMPLES: HachureSupplied = 14;
/// The size in texels of the texture that is bound to the sampler `subject`.
pub const HACHURE_SUPPLIED_TEXTURE_SIZE: HachureSupplied = 15;
/// The size in bytes of the storage buffer whose set and binding are in `subject`.
pub const HACHURE_SUPPLIED_BUFFER_SIZE: HachureSupplied = 16;
/// The index of a subroutine. `subject` lists the choices, as in `matte=0,glossy=1`.
pub const HACHURE_SUPPLIED_SUBROUTINE: HachureSupplied = 17;

/// From 1 on.
#[rustfmt::skip]
pub(crate) const SUPPLIED: &[Supplied] = {
    use Supplied::*;
    &[
        BuiltIn, BaseVertex, BaseInstance, DrawId, ViewIndex, WorkgroupCount, ClipDistanceMask, ClipPlanes,
        AlphaReference, FramebufferHeight, OuterLevels, InnerLevels, TextureLevels, TextureSamples, TextureSize,
        BufferSize, Subroutine,
    ]
};

/// In HLSL, MSL and WGSL, the kind of slot that a binding refers to. The manual and the JSON reflection call it
/// `class`.
pub type HachureSlot = u32;
/// The target is not HLSL, MSL or WGSL, or the resource has no slot.
pub const HACHURE_SLOT_NONE: HachureSlot = 0;
/// HLSL's `b` registers, for constant buffers.
pub const HACHURE_SLOT_B: HachureSlot = 1;
/// HLSL's `t` registers, for shader resource views.
pub const HACHURE_SLOT_T: HachureSlot = 2;
/// HLSL's `u` registers, for unordered access views.
pub const HACHURE_SLOT_U: HachureSlot = 3;
/// HLSL's `s` registers, for samplers.
pub const HACHURE_SLOT_S: HachureSlot = 4;
/// `buffer`, in MSL.
pub const HACHURE_SLOT_BUFFER: HachureSlot = 5;
/// `texture`, in MSL and WGSL.
pub const HACHURE_SLOT_TEXTURE: HachureSlot = 6;
/// `sampler`, in MSL and WGSL.
pub const HACHURE_SLOT_SAMPLER: HachureSlot = 7;
/// `id`, for a member of an argument buffer in MSL.
pub const HACHURE_SLOT_ID: HachureSlot = 8;
/// `uniform`, in WGSL.
pub const HACHURE_SLOT_UNIFORM: HachureSlot = 9;
/// `storage`, in WGSL.
pub const HACHURE_SLOT_STORAGE: HachureSlot = 10;
/// `read-only-storage`, in WGSL.
pub const HACHURE_SLOT_READ_ONLY_STORAGE: HachureSlot = 11;
/// `comparison-sampler`
pub const HACHURE_SLOT_COMPARISON_SAMPLER: HachureSlot = 12;
/// `depth-texture`
pub const HACHURE_SLOT_DEPTH_TEXTURE: HachureSlot = 13;
/// `read-only-storage-texture`, in WGSL.
pub const HACHURE_SLOT_READ_ONLY_STORAGE_TEXTURE: HachureSlot = 14;
/// `write-only-storage-texture`, in WGSL.
pub const HACHURE_SLOT_WRITE_ONLY_STORAGE_TEXTURE: HachureSlot = 15;
/// `read-write-storage-texture`, in WGSL.
pub const HACHURE_SLOT_READ_WRITE_STORAGE_TEXTURE: HachureSlot = 16;

/// From 1 on.
pub(crate) const SLOTS: &str = "b t u s buffer texture sampler id uniform storage read-only-storage \
    comparison-sampler depth-texture read-only-storage-texture write-only-storage-texture \
    read-write-storage-texture";

/// A bit mask of lowerings. A lowering rewrites a feature that the target lacks, and these are the ones that the host
/// has a part in. docs/gles.md and docs/targets.md explain each, under the names given here.
pub type HachureLowerings = u64;
/// `1d-as-2d`
pub const HACHURE_LOWERING_1D_AS_2D: HachureLowerings = 0x1;
/// `advanced-blending`
pub const HACHURE_LOWERING_ADVANCED_BLENDING: HachureLowerings = 0x2;
/// `assigned-location`
pub const HACHURE_LOWERING_ASSIGNED_LOCATION: HachureLowerings = 0x4;
/// `buffer-as-2d`
pub const HACHURE_LOWERING_BUFFER_AS_2D: HachureLowerings = 0x8;
/// `buffer-as-words`
pub const HACHURE_LOWERING_BUFFER_AS_WORDS: HachureLowerings = 0x10;
/// `captured-copy`
pub const HACHURE_LOWERING_CAPTURED_COPY: HachureLowerings = 0x20;
/// `clip-distance`
pub const HACHURE_LOWERING_CLIP_DISTANCE: HachureLowerings = 0x40;
/// `combined-sampler`
pub const HACHURE_LOWERING_COMBINED_SAMPLER: HachureLowerings = 0x80;
/// `comparison-sampler`
pub const HACHURE_LOWERING_COMPARISON_SAMPLER: HachureLowerings = 0x100;
/// `counters-as-buffer`
pub const HACHURE_LOWERING_COUNTERS_AS_BUFFER: HachureLowerings = 0x200;
/// `cube-as-array`
pub const HACHURE_LOWERING_CUBE_AS_ARRAY: HachureLowerings = 0x400;
/// `depth-texture`
pub const HACHURE_LOWERING_DEPTH_TEXTURE: HachureLowerings = 0x800;
/// `double-as-float`
pub const HACHURE_LOWERING_DOUBLE_AS_FLOAT: HachureLowerings = 0x1000;
/// `external-texture`
pub const HACHURE_LOWERING_EXTERNAL_TEXTURE: HachureLowerings = 0x2000;
/// `flat-block-array`
pub const HACHURE_LOWERING_FLAT_BLOCK_ARRAY: HachureLowerings = 0x4000;
/// `framebuffer-fetch`
pub const HACHURE_LOWERING_FRAMEBUFFER_FETCH: HachureLowerings = 0x8000;
/// `gathered-uniforms`
pub const HACHURE_LOWERING_GATHERED_UNIFORMS: HachureLowerings = 0x10000;
/// `host-values`
pub const HACHURE_LOWERING_HOST_VALUES: HachureLowerings = 0x20000;
/// `integer-as-float`
pub const HACHURE_LOWERING_INTEGER_AS_FLOAT: HachureLowerings = 0x40000;
/// `linked-by-name`
pub const HACHURE_LOWERING_LINKED_BY_NAME: HachureLowerings = 0x80000;
/// `merged-varying`
pub const HACHURE_LOWERING_MERGED_VARYING: HachureLowerings = 0x100000;
/// `no-layer`
pub const HACHURE_LOWERING_NO_LAYER: HachureLowerings = 0x200000;
/// `no-point-size`
pub const HACHURE_LOWERING_NO_POINT_SIZE: HachureLowerings = 0x400000;
/// `no-viewport-index`
pub const HACHURE_LOWERING_NO_VIEWPORT_INDEX: HachureLowerings = 0x800000;
/// `noperspective`
pub const HACHURE_LOWERING_NOPERSPECTIVE: HachureLowerings = 0x1000000;
/// `plain-uniforms`
pub const HACHURE_LOWERING_PLAIN_UNIFORMS: HachureLowerings = 0x2000000;
/// `rectangle-as-2d`
pub const HACHURE_LOWERING_RECTANGLE_AS_2D: HachureLowerings = 0x4000000;
/// `sampler-of-combined`
pub const HACHURE_LOWERING_SAMPLER_OF_COMBINED: HachureLowerings = 0x8000000;
/// `second-sampler`
pub const HACHURE_LOWERING_SECOND_SAMPLER: HachureLowerings = 0x10000000;
/// `split-array`
pub const HACHURE_LOWERING_SPLIT_ARRAY: HachureLowerings = 0x20000000;
/// `split-varying`
pub const HACHURE_LOWERING_SPLIT_VARYING: HachureLowerings = 0x40000000;
/// `subpass-input`
pub const HACHURE_LOWERING_SUBPASS_INPUT: HachureLowerings = 0x80000000;
/// `texel-buffer-as-row`
pub const HACHURE_LOWERING_TEXEL_BUFFER_AS_ROW: HachureLowerings = 0x100000000;
/// `uniform-initializer`
pub const HACHURE_LOWERING_UNIFORM_INITIALIZER: HachureLowerings = 0x200000000;
/// `unsigned-as-int`
pub const HACHURE_LOWERING_UNSIGNED_AS_INT: HachureLowerings = 0x400000000;

/// From the lowest bit on.
pub(crate) const LOWERINGS: &str = "1d-as-2d advanced-blending assigned-location buffer-as-2d buffer-as-words \
    captured-copy clip-distance combined-sampler comparison-sampler counters-as-buffer cube-as-array \
    depth-texture double-as-float external-texture flat-block-array framebuffer-fetch gathered-uniforms \
    host-values integer-as-float linked-by-name merged-varying no-layer no-point-size no-viewport-index \
    noperspective plain-uniforms rectangle-as-2d sampler-of-combined second-sampler split-array split-varying \
    subpass-input texel-buffer-as-row uniform-initializer unsigned-as-int";
