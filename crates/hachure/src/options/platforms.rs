//! The options for HLSL, MSL and WGSL output. `docs/targets.md` tells what the host must do for each.

/// The slots in HLSL, MSL and WGSL that [`Options::remaps`](crate::Options::remaps) cannot set. Each slot is a pair of
/// a set and a binding. A target that has no sets ignores the set.
///
/// ```
/// let mut options = hachure::Options::new(hachure::Target::Wgsl);
/// // The texture of the combined sampler at set 2, binding 0, and then its sampler.
/// options.remaps.push(((2, 0), (1, 0)));
/// options.slots.samplers.push(((2, 0), (1, 1)));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SlotOptions {
    /// The slots for the sampler halves of combined samplers. Each entry maps the combined sampler's set and binding in
    /// the input to a slot.
    pub samplers: Vec<((u32, u32), (u32, u32))>,
    /// The slot of the push constants.
    pub push_constants: Option<(u32, u32)>,
    /// The slot of the block in which the host supplies values, such as the base vertex.
    pub host_values: Option<(u32, u32)>,
}

/// The options for HLSL output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HlslOptions {
    /// The shader model, without its point: 50 or 51 for FXC, and 60 to 69 for DXC. The default is 60.
    pub shader_model: u32,
    /// Whether a read-only storage buffer gets a `u` register, as writable ones do, instead of a `t` register.
    pub read_buffers_as_uav: bool,
    /// Whether a read-only storage image gets a `t` register instead of a `u` register.
    pub read_images_as_srv: bool,
    /// Whether a stage that is not linked declares its varyings as SPIRV-Cross does, instead of giving each location a
    /// register. It then matches only stages that are packed too, and that declare the same varyings.
    pub pack_varyings: bool,
    /// The number of control points in the input patch of a tessellation stage. An evaluation stage that is linked with
    /// its control stage takes the number from there.
    pub patch_vertices: Option<u32>,
    /// The semantics of vertex attributes, by location. An attribute that is not listed gets `TEXCOORD` followed by its
    /// location.
    pub semantics: Vec<(u32, String)>,
}

impl Default for HlslOptions {
    fn default() -> HlslOptions {
        HlslOptions {
            shader_model: 60,
            read_buffers_as_uav: false,
            read_images_as_srv: false,
            pack_varyings: false,
            patch_vertices: None,
            semantics: Vec::new(),
        }
    }
}

/// The options for MSL output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MslOptions {
    /// The newest version of MSL that the output may use, without its point: 23 means 2.3, and the lowest is 20. By
    /// default there is no limit. The reflection and the first line of the output give the version that the shader
    /// actually needs.
    pub version: Option<u32>,
    /// Whether the output is for iOS, where some features arrived in other versions of MSL than on macOS.
    pub ios: bool,
    /// Whether each descriptor set becomes an argument buffer.
    pub argument_buffers: bool,
    /// Whether to leave out the run-time checks on indices, texel coordinates, divisors and loops. The shader is then
    /// faster, but a faulty one has undefined behaviour.
    pub trusted: bool,
    /// The subpass inputs that are also colour attachments, as pairs of an `input_attachment_index` and the location of
    /// the colour output. They are read with framebuffer fetch.
    pub fetched_attachments: Vec<(u32, u32)>,
}

/// The options for WGSL output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WgslOptions {
    /// Whether to allow subgroup operations. The device must have the feature `subgroups`, and its compiler must accept
    /// `enable subgroups`.
    pub subgroups: bool,
}
