//! The options for HLSL, MSL and WGSL output. `docs/targets.md` tells what the host must do for each.

/// The slots of what [`Options::remaps`](crate::Options::remaps) does not reach. Each is a set and a binding, of which
/// a target without sets ignores the first.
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
    /// Where the samplers of combined samplers go: from the combined sampler's place, to a slot.
    pub samplers: Vec<((u32, u32), (u32, u32))>,
    /// The slot of the push constants.
    pub push_constants: Option<(u32, u32)>,
    /// The slot of the block in which the host supplies values, such as the base vertex.
    pub host_values: Option<(u32, u32)>,
}

/// What HLSL is written for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HlslOptions {
    /// The shader model, without its point: 50 or 51 for FXC, and 60 to 69 for DXC. The default is 60.
    pub shader_model: u32,
    /// Whether a storage buffer that is only read gets a `u` register, like the others, instead of a `t` one.
    pub read_buffers_as_uav: bool,
    /// Whether a storage image that is only read gets a `t` register instead of a `u` one.
    pub read_images_as_srv: bool,
    /// How many control points a tessellation stage is given. A linked evaluation stage knows by itself.
    pub patch_vertices: Option<u32>,
    /// The semantics of vertex attributes, by location. The others get `TEXCOORD` and their location.
    pub semantics: Vec<(u32, String)>,
}

impl Default for HlslOptions {
    fn default() -> HlslOptions {
        HlslOptions {
            shader_model: 60,
            read_buffers_as_uav: false,
            read_images_as_srv: false,
            patch_vertices: None,
            semantics: Vec::new(),
        }
    }
}

/// What MSL is written for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MslOptions {
    /// The newest version that the shader may need, without its point, from 20 on. By default, any: the reflection and
    /// the text's first line name the one that it does need.
    pub version: Option<u32>,
    /// Whether it is for iOS, where features came with other versions than on macOS.
    pub ios: bool,
    /// Whether each descriptor set becomes an argument buffer.
    pub argument_buffers: bool,
    /// Whether to leave indices, texel coordinates, divisors and loops unchecked. This is faster, and a faulty shader can
    /// then do anything.
    pub trusted: bool,
    /// The subpass inputs that are also colour attachments: each `input_attachment_index` with its output's location.
    /// They are read from the framebuffer.
    pub fetched_attachments: Vec<(u32, u32)>,
}

/// What WGSL is written for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WgslOptions {
    /// Whether the device has the feature `subgroups`, and its compiler takes `enable subgroups`.
    pub subgroups: bool,
}
