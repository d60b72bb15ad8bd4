//! The options that only a linked program has.

/// What linking settles, as OpenGL's host says it before `glLinkProgram`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkOptions {
    /// Whether to drop what nothing uses: varyings or their parts, the code that feeds them, attributes and resources.
    pub prune: bool,
    /// Whether the program may be only part of a pipeline, as with `GL_PROGRAM_SEPARABLE`. It then gets no empty fragment
    /// stage, and [`link_objects`](crate::Compiler::link_objects) takes it for GLSL ES without a vertex stage.
    pub separable: bool,
    /// The locations of attributes by name, as `glBindAttribLocation` gives them. A location in the source overrules one,
    /// and names that the shader lacks are ignored.
    pub attributes: Vec<(String, u32)>,
    /// Likewise the locations of colour outputs, each with its index in dual-source blending.
    pub outputs: Vec<(String, (u32, u32))>,
    /// The outputs to capture, as `glTransformFeedbackVaryings` names them. A layout in the source overrules them.
    pub capture: Vec<String>,
    /// Whether each of those has a buffer of its own.
    pub capture_separately: bool,
}

/// When a fragment passes the alpha test: how its alpha must compare with the reference. They are in OpenGL's order.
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

/// OpenGL's state that other APIs lack, which the shaders of a program then do themselves.
///
/// [`Options::clamp_colors`](super::Options::clamp_colors) and [`draw_buffers`](super::Options::draw_buffers) are such
/// state too, but serve a stage alone as well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FixedFunction {
    /// The alpha test. The host supplies the reference.
    pub alpha_test: AlphaTest,
    /// How many user clip planes there are, up to 8. The host supplies them, and zeros for one that is disabled.
    pub clip_planes: u32,
    /// Whether back faces have `gl_BackColor` and `gl_BackSecondaryColor`.
    pub two_sided: bool,
    /// Whether `gl_Color` and `gl_SecondaryColor` are flat, as under `glShadeModel(GL_FLAT)`.
    pub flat_shading: bool,
    /// For drawing points, a bit for each element of `gl_TexCoord` that has `GL_COORD_REPLACE`.
    pub sprite_coordinates: u32,
    /// Whether `GL_POINT_SPRITE_COORD_ORIGIN` is `GL_LOWER_LEFT`.
    pub sprite_origin_lower_left: bool,
}
