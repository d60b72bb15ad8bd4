//! The options that only a linked program has.

/// The options for linking. Most of them correspond to calls that an OpenGL application makes before `glLinkProgram`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkOptions {
    /// Whether to remove the varyings and parts of varyings that nothing reads, the code that computes them, and unused
    /// attributes and resources.
    pub prune: bool,
    /// Whether the program may be only part of a pipeline, as with `GL_PROGRAM_SEPARABLE`. If so, no empty fragment
    /// stage is added, and [`link_objects`](crate::Compiler::link_objects) accepts a GLSL ES program that has no vertex
    /// stage.
    pub separable: bool,
    /// The locations of vertex attributes by name, as `glBindAttribLocation` sets them. A location that the source
    /// declares takes precedence, and names that the shader does not have are ignored.
    pub attributes: Vec<(String, u32)>,
    /// The locations of colour outputs by name, as `glBindFragDataLocationIndexed` sets them. Each has a location and
    /// an index for dual-source blending.
    pub outputs: Vec<(String, (u32, u32))>,
    /// The outputs that transform feedback captures, named as for `glTransformFeedbackVaryings`. A layout that the
    /// source declares takes precedence.
    pub capture: Vec<String>,
    /// Whether each captured output goes to its own buffer, as with `GL_SEPARATE_ATTRIBS`.
    pub capture_separately: bool,
}

/// The function of the alpha test, as in `glAlphaFunc`. A fragment passes if its alpha compares in this way with the
/// reference value. The variants are in the order of OpenGL's enumerants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AlphaTest {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    #[default]
    Always,
}

/// OpenGL's fixed-function state, which other APIs lack. hachure compiles it into the shaders of a linked program.
///
/// [`Options::clamp_colors`](super::Options::clamp_colors) and [`draw_buffers`](super::Options::draw_buffers) are
/// fixed-function state too, but they also work for a stage that is compiled alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FixedFunction {
    /// The alpha test. The host supplies the reference value in a uniform.
    pub alpha_test: AlphaTest,
    /// The number of user clip planes, up to 8. The host supplies the planes in a uniform, with zeros for a plane that
    /// is disabled.
    pub clip_planes: u32,
    /// Whether back faces use `gl_BackColor` and `gl_BackSecondaryColor`, as under `GL_VERTEX_PROGRAM_TWO_SIDE`.
    pub two_sided: bool,
    /// Whether `gl_Color` and `gl_SecondaryColor` are flat, as under `glShadeModel(GL_FLAT)`.
    pub flat_shading: bool,
    /// For drawing points, a bit mask of the elements of `gl_TexCoord` for which `GL_COORD_REPLACE` is enabled.
    pub sprite_coordinates: u32,
    /// Whether `GL_POINT_SPRITE_COORD_ORIGIN` is `GL_LOWER_LEFT`.
    pub sprite_origin_lower_left: bool,
}
