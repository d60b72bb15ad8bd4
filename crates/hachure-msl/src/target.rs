//! What each version of MSL has.

use std::fmt;

/// The Metal that is written for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// The newest version that may be needed, such as 23 for 2.3. Without one, any may be.
    pub version: Option<u32>,
    /// Whether it is for iOS, and not macOS.
    pub is_ios: bool,
    /// Whether each descriptor set becomes an argument buffer.
    pub has_argument_buffers: bool,
    /// Whether the shader's indices, divisors and loops are left unchecked.
    pub is_trusted: bool,
    /// The input attachments that are also colour attachments: their indices, and their locations as outputs.
    pub fetched_attachments: &'a [(u32, u32)],
}

impl Target<'_> {
    /// The oldest version that is written.
    pub const OLDEST: u32 = 20;
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MSL")?;
        self.version.map_or(Ok(()), |version| write!(f, " {}.{}", version / 10, version % 10))
    }
}

/// Something that not every version has: what it is, and the first version with it on macOS and on iOS.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature(pub &'static str, pub [u32; 2]);

impl Feature {
    pub const CORE: Feature = Feature("", [Target::OLDEST; 2]);
    pub const TEXEL_BUFFERS: Feature = Feature("texel buffers", [21, 21]);
    pub const INVARIANCE: Feature = Feature("an invariant position", [21, 21]);
    pub const STENCIL: Feature = Feature("a stencil reference", [21, 21]);
    pub const LAYERS: Feature = Feature("layers and viewports", [20, 21]);
    pub const MULTISAMPLED_ARRAYS: Feature = Feature("multisampled arrays", [21, 23]);
    pub const QUADS: Feature = Feature("quad operations", [21, 21]);
    pub const SIMD_GROUPS: Feature = Feature("SIMD groups", [22, 23]);
    pub const LEVEL_QUERIES: Feature = Feature("queries of the level of detail", [22, 23]);
    pub const LEAST_LEVEL: Feature = Feature("a least level of detail", [22, 22]);
    pub const PRIMITIVE_ID: Feature = Feature("the primitive's number", [22, 23]);
    pub const LONGS: Feature = Feature("integers of 64 bits", [23, 23]);
    pub const HELPERS: Feature = Feature("helper invocations", [23, 23]);
    pub const INTERPOLANTS: Feature = Feature("interpolation functions", [23, 23]);
    pub const COMPARISON_LEVELS: Feature = Feature("comparisons at a level of detail", [23, 20]);
    pub const FRAMEBUFFER_FETCH: Feature = Feature("framebuffer fetch", [23, 20]);
    pub const POST_DEPTH_COVERAGE: Feature = Feature("coverage after the depth test", [23, 20]);
    pub const TEXTURE_ATOMICS: Feature = Feature("atomic operations on images", [31, 31]);
    pub const FENCES: Feature = Feature("a memory barrier without a control barrier", [32, 32]);
}
