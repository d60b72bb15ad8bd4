//! How to compile.

mod gl;
mod platforms;
mod program;

pub use gl::{BindingLimits, GlOptions, Workaround};
pub use platforms::{HlslOptions, MslOptions, SlotOptions, WgslOptions};
pub use program::{AlphaTest, FixedFunction, LinkOptions};

use crate::images::{ImageFormat, Widen};

/// The language to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V.
    Spirv,
    /// GLSL ES, for OpenGL ES and WebGL.
    Essl,
    /// GLSL, for desktop OpenGL.
    Glsl,
    /// The text form of hachure's IR. It is for debugging, and may change in any release.
    Ir,
    /// HLSL, for Direct3D 11 and 12.
    Hlsl,
    /// The Metal Shading Language.
    Msl,
    /// WGSL, for WebGPU.
    Wgsl,
}

/// The API whose rules GLSL input and SPIR-V output follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Environment {
    /// Vulkan 1.0, with SPIR-V 1.0.
    Vulkan1_0,
    /// Vulkan 1.1, with SPIR-V 1.3.
    Vulkan1_1,
    /// Vulkan 1.2, with SPIR-V 1.5.
    Vulkan1_2,
    /// Vulkan 1.3, with SPIR-V 1.6.
    Vulkan1_3,
    /// Vulkan 1.4, with SPIR-V 1.6.
    Vulkan1_4,
    /// OpenGL, with SPIR-V 1.0.
    OpenGl,
}

impl Environment {
    /// Each environment with its name, as `--env` takes it.
    pub const NAMED: &[(&str, Environment)] = &[
        ("vulkan1.0", Environment::Vulkan1_0),
        ("vulkan1.1", Environment::Vulkan1_1),
        ("vulkan1.2", Environment::Vulkan1_2),
        ("vulkan1.3", Environment::Vulkan1_3),
        ("vulkan1.4", Environment::Vulkan1_4),
        ("opengl", Environment::OpenGl),
    ];
}

/// A text format for SPIR-V output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpirvText {
    /// SPIR-V assembly, in the syntax that spirv-as reads.
    Assembly,
    /// The initializer of a C array of `uint32_t`: the words in braces.
    CArray,
    /// The words separated by commas, as in [`SpirvText::CArray`] but without the braces.
    Numbers,
}

/// What only shaderc's options, or hachure itself, can say about reading GLSL.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    /// The minor version of SPIR-V.
    pub spirv_version: Option<u8>,
    /// The number and the profile that overrule `#version`.
    pub glsl_version: Option<(u32, Option<&'static str>)>,
    /// Limits, by their places in glslang's list.
    pub limits: Vec<(usize, i32)>,
    #[cfg(feature = "pasted-effects")]
    pub pasted: crate::front::pasted::Reading,
}

/// A value for a specialization constant. It must suit the constant's type, except that an integer may be given for a
/// float.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a boolean.
    Bool(bool),
    /// For an integer or a float, or as 0 or 1 for a boolean.
    Int(i128),
    /// For a float.
    Float(f64),
}

/// What supplies a child of an SkSL effect. A child is a `uniform shader`, `colorFilter` or `blender`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Child {
    /// A combined 2D sampler with the child's name. This is the default for a `shader`.
    Sampler,
    /// Nothing. An unbound shader gives transparent black, a colour filter leaves the colour unchanged, and a blender
    /// is source-over. This is the default for colour filters and blenders.
    Unbound,
    /// Another effect, given as SkSL source, which is compiled into this one. The names of its uniforms and samplers
    /// are prefixed with the child's name and an underscore.
    Effect(String),
}

/// How to compile SkSL.
///
/// ```
/// use hachure::{Child, Compiler, Options, Source, Target};
///
/// let mut options = Options::new(Target::Spirv);
/// let stripes = "half4 main(float2 p) { return half4(fract(p.x / 8)); }";
/// options.sksl.children.push(("image".into(), Child::Effect(stripes.into())));
/// let mirror = "uniform shader image; half4 main(float2 p) { return image.eval(p.yx); }";
/// Compiler::new().compile(&Source::sksl(mirror), &options)?;
/// # Ok::<(), hachure::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SkslOptions {
    /// Whether `half` and `short` get full precision, instead of being `mediump`.
    pub high_precision: bool,
    /// Whether to add the uniform `float2 sk_RTFlip`, which maps y to `sk_RTFlip.x + sk_RTFlip.y * y`. The host sets it
    /// to `(height, -1)` for a render target whose origin is at the bottom left, and otherwise to `(0, 1)`.
    pub flip_y: bool,
    /// The bias that `sample` adds to the level of detail.
    pub lod_bias: f32,
    /// Whether an effect becomes a compute shader, with workgroups of 8 by 8, that writes the image `sk_Output`.
    pub compute: bool,
    /// What supplies each child, by name. The children of a linked effect are named `child.grandchild`.
    pub children: Vec<(String, Child)>,
}

/// How to compile. Start from [`Options::new`], and set the fields that should differ.
///
/// ```
/// use hachure::{Options, SpecValue, Target};
///
/// let mut options = Options::new(Target::Spirv);
/// options.specializations.push((3, SpecValue::Int(16)));
/// options.strip_names = true;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The language to write.
    pub target: Target,
    /// Whether to optimize (`-O1`). The default is `true`. The shader's interface is the same either way.
    pub optimize: bool,
    /// Whether to optimize for size (`-Os`). No loop is then unrolled, and a call is inlined only if the code does not
    /// grow.
    pub prefer_size: bool,
    /// The name of the SPIR-V entry point to keep. With [`None`], SPIR-V output keeps all entry points. Other targets
    /// then need the module to have only one, or only one of the [kind](crate::Source::kind) that was asked for.
    pub entry_point: Option<String>,
    /// The specialization constants to fix, by their ids. The others stay specializable.
    pub specializations: Vec<(u32, SpecValue)>,
    /// The API whose rules apply to GLSL and SkSL input. The default is OpenGL when GLSL is compiled to GLSL or GLSL
    /// ES. Otherwise it is Vulkan 1.1, or Vulkan 1.2 for the task, mesh and ray tracing stages.
    ///
    /// SPIR-V input keeps its own version and environment. If a module would suit both APIs, it is assumed to be for
    /// Vulkan unless this is [`Environment::OpenGl`].
    pub environment: Option<Environment>,
    /// Whether to leave debug names out. GLSL output keeps the names of its interface, since OpenGL links by name.
    pub strip_names: bool,
    /// Whether SPIR-V output includes the source text and line numbers (`-g`), at any level of optimization. For SPIR-V
    /// input, this keeps the source and lines that the module already has, as unoptimized output always does.
    pub debug_info: bool,
    /// If set, SPIR-V output is [text](crate::Output::text) in this format, instead of binary words.
    pub spirv_text: Option<SpirvText>,
    /// Whether warnings are treated as errors (`-Werror`).
    pub warnings_as_errors: bool,
    /// Whether to read GLSL as glslang does, in the cases where the same source would otherwise mean something else
    /// without any error. These include the predefined macros, the integer width of `#if` and the precision of constant
    /// floats. `docs/glsl.md` has the full list.
    pub like_glslang: bool,
    /// Whether to generate the [reflection](crate::Output::reflection).
    pub reflect: bool,
    /// The formats of the textures that the application has bound to storage images, by the images' names. An image
    /// that declares no format is compiled with the one given here. Names that the shader does not have are ignored, so
    /// one list can serve every stage.
    pub image_formats: Vec<(String, ImageFormat)>,
    /// Which storage image formats are replaced by their [carriers](crate::images).
    pub widen: Widen,
    /// The original formats of widened textures that are read through samplers, by the samplers' names. If a format's
    /// carrier [holds integer codes](ImageFormat::travels_as_codes), the shader decodes them, and the host must turn
    /// filtering off.
    pub sampler_formats: Vec<(String, ImageFormat)>,
    /// Whether to accept, with warnings, code that breaks the language's rules but that desktop drivers or newer
    /// versions of SkSL accept.
    pub lenient: bool,
    /// The set and binding of the block that collects the loose uniforms, which are those declared outside any block.
    /// The default is the first free binding of set 0.
    pub uniform_block: Option<(u32, u32)>,
    /// Whether to negate `gl_Position.y`. Set it for the last stage before the rasterizer. When OpenGL shaders are
    /// compiled to HLSL, MSL or WGSL, set it for the fragment stage too.
    pub invert_y: bool,
    /// Whether to convert between the depth ranges of Vulkan and OpenGL. GLSL and GLSL ES output then maps
    /// `gl_Position.z` from Vulkan's `0..w` to OpenGL's `-w..w`, and every other target maps it the other way. Set it
    /// for the last stage before the rasterizer.
    pub fix_depth_range: bool,
    /// How many draw buffers `gl_FragColor` is written to, from 1 to 8. The default is as many as every driver of the
    /// target has: 8 on desktop OpenGL, and 4 elsewhere.
    pub draw_buffers: Option<u32>,
    /// Whether `gl_FrontColor` and the other built-in vertex colours are clamped to the range from 0 to 1. The default
    /// is `true`, as in OpenGL.
    pub clamp_colors: bool,
    /// New bindings for resources, each as `((set, binding), (new_set, new_binding))`. A target that has no sets
    /// ignores the new set.
    pub remaps: Vec<((u32, u32), (u32, u32))>,
    /// The options for linking. It is an error to set any of them for a stage that is compiled alone.
    pub link: LinkOptions,
    /// The fixed-function state to compile into a linked program. It is an error to set any of it for a stage that is
    /// compiled alone.
    pub fixed_function: FixedFunction,
    /// The options for GLSL and GLSL ES output.
    pub gl: GlOptions,
    /// In HLSL, MSL and WGSL, the slots of samplers and of the blocks that have no binding.
    pub slots: SlotOptions,
    /// In HLSL, MSL and WGSL, the name of the entry point. The default is `main`, except in MSL, which forbids that
    /// name and gets `main0`.
    pub entry_name: Option<String>,
    /// Whether every draw starts at vertex 0 and instance 0. If so, the host need not supply the base vertex and base
    /// instance to HLSL and WGSL.
    pub zero_bases: bool,
    /// The options for HLSL output.
    pub hlsl: HlslOptions,
    /// The options for MSL output.
    pub msl: MslOptions,
    /// The options for WGSL output.
    pub wgsl: WgslOptions,
    /// The macros to define before GLSL input is read (`-D`), as pairs of a name and a value.
    pub defines: Vec<(String, String)>,
    /// The macros to undefine (`-U`), after [`Options::defines`] has been applied. They may be predefined ones.
    pub undefines: Vec<String>,
    /// The driver's values for GLSL's built-in constants, by names such as `gl_MaxDrawBuffers` and
    /// `gl_MaxComputeWorkGroupSize.x`.
    pub limits: Vec<(String, i32)>,
    /// The options for SkSL input.
    pub sksl: SkslOptions,
    pub(crate) overrides: Overrides,
}

impl Options {
    /// The default options for a target.
    pub fn new(target: Target) -> Options {
        Options {
            target,
            optimize: true,
            prefer_size: false,
            entry_point: None,
            specializations: Vec::new(),
            environment: None,
            strip_names: false,
            debug_info: false,
            spirv_text: None,
            warnings_as_errors: false,
            like_glslang: false,
            reflect: false,
            image_formats: Vec::new(),
            widen: Widen::Auto,
            sampler_formats: Vec::new(),
            lenient: false,
            defines: Vec::new(),
            undefines: Vec::new(),
            uniform_block: None,
            invert_y: false,
            fix_depth_range: false,
            draw_buffers: None,
            clamp_colors: true,
            remaps: Vec::new(),
            link: LinkOptions::default(),
            fixed_function: FixedFunction::default(),
            limits: Vec::new(),
            gl: GlOptions::default(),
            slots: SlotOptions::default(),
            entry_name: None,
            zero_bases: false,
            hlsl: HlslOptions::default(),
            msl: MslOptions::default(),
            wgsl: WgslOptions::default(),
            sksl: SkslOptions::default(),
            overrides: Overrides::default(),
        }
    }
}
