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
    /// GLSL ES, for OpenGL ES and WebGL 2.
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

/// A way to write SPIR-V as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpirvText {
    /// Assembly, as spirv-as reads it.
    Assembly,
    /// The initializer of a C array of `uint32_t`: the words in braces.
    CArray,
    /// The same without the braces.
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

/// A value for a specialization constant. It must fit the constant's type, though a float takes an integer.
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

/// What a child of an SkSL effect is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Child {
    /// A combined 2D sampler with the child's name. This is the default for a `shader`.
    Sampler,
    /// Nothing: transparent black, the colour unchanged, or source-over. This is the default for the other kinds.
    Unbound,
    /// The effect with this source, linked in. The names of its uniforms and samplers get the prefix `child_`.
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
    /// Whether to add the uniform `float2 sk_RTFlip`, which turns y into `flip.x + flip.y * y`. The host sets it to
    /// `(height, -1)` for a target with its origin at the bottom left, and else to `(0, 1)`.
    pub flip_y: bool,
    /// What `sample` adds to the level of detail.
    pub lod_bias: f32,
    /// Whether an effect becomes a compute shader, with workgroups of 8 by 8, that writes the image `sk_Output`.
    pub compute: bool,
    /// What the children are, by name. Those of a linked effect are named `child.grandchild`.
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
    /// Whether to optimize (`-O1`), which is the default. The interface survives either way.
    pub optimize: bool,
    /// Whether the optimizer keeps the code short (`-Os`): it unrolls no loop, and inlines only where nothing grows.
    pub prefer_size: bool,
    /// The name of the entry point to keep. Without one, SPIR-V output keeps them all, and other targets need the
    /// module, or the [kind](crate::Source::kind) that was asked for, to have just one.
    pub entry_point: Option<String>,
    /// The specialization constants to fix, by their ids. The others stay specializable.
    pub specializations: Vec<(u32, SpecValue)>,
    /// The rules for input in a source language: by default OpenGL's from GLSL to GLSL, and else Vulkan 1.1's. SPIR-V
    /// input keeps its own version and environment, but `OpenGl` settles a module that suits both APIs.
    pub environment: Option<Environment>,
    /// Whether to leave names out. GLSL keeps those of its interface, since it links by them.
    pub strip_names: bool,
    /// Whether SPIR-V output holds the source and its lines (`-g`), optimized or not. For SPIR-V input, those are the ones
    /// that it has, which unoptimized output keeps anyway.
    pub debug_info: bool,
    /// Makes SPIR-V output [text](crate::Output::text).
    pub spirv_text: Option<SpirvText>,
    /// Whether a warning refuses the shader (`-Werror`).
    pub warnings_as_errors: bool,
    /// Whether GLSL means what it does to glslang, where that differs silently: in the predefined macros, the width of
    /// `#if`, the digits of constant floats, and more that `docs/glsl.md` lists.
    pub like_glslang: bool,
    /// Whether the output carries its [reflection](crate::Output::reflection).
    pub reflect: bool,
    /// The formats that the application has bound to storage images, by their names. One is baked into an image that
    /// declares none. Names that the shader lacks are ignored, so one list serves every stage.
    pub image_formats: Vec<(String, ImageFormat)>,
    /// Which storage image formats move into their carriers.
    pub widen: Widen,
    /// The formats of widened textures that samplers read, by the samplers' names. Where a format
    /// [travels as codes](ImageFormat::travels_as_codes), the shader decodes them, and the host must not filter.
    pub sampler_formats: Vec<(String, ImageFormat)>,
    /// Whether to accept, with warnings, what drivers and newer SkSL accept beyond the strict rules.
    pub lenient: bool,
    /// The set and the binding of the block that loose uniforms are gathered in. By default, the first free binding
    /// of set 0.
    pub uniform_block: Option<(u32, u32)>,
    /// Whether to negate `gl_Position.y`. Set it for the last stage before the rasterizer and, where OpenGL's shaders
    /// become HLSL, MSL or WGSL, for the fragment stage too.
    pub invert_y: bool,
    /// Whether the shader was written for the other API's range of depths. GLSL output then maps `gl_Position.z` from
    /// 0..w to -w..w, and any other the reverse. Set it for the last stage before the rasterizer.
    pub fix_depth_range: bool,
    /// How many draw buffers `gl_FragColor` reaches, from 1 to 8. By default, as many as every driver of the target
    /// has: 8 on desktop OpenGL, and otherwise 4.
    pub draw_buffers: Option<u32>,
    /// Whether `gl_FrontColor` and its kin are clamped, which is OpenGL's default and this one.
    pub clamp_colors: bool,
    /// Resources to move: from a descriptor set and binding, to another. A target without sets ignores the new one.
    pub remaps: Vec<((u32, u32), (u32, u32))>,
    /// What linking settles. A stage that is compiled alone is refused with any of it.
    pub link: LinkOptions,
    /// The state that a linked program is drawn with. A stage that is compiled alone is refused with any of it.
    pub fixed_function: FixedFunction,
    /// The options for GLSL and GLSL ES output.
    pub gl: GlOptions,
    /// In HLSL, MSL and WGSL, the slots of samplers and of the blocks that have no binding.
    pub slots: SlotOptions,
    /// In HLSL, MSL and WGSL, the entry point's name. By default it is `main`, which MSL forbids, and there `main0`.
    pub entry_name: Option<String>,
    /// Whether every draw starts at vertex 0 and instance 0. HLSL and WGSL then need no bases from the host.
    pub zero_bases: bool,
    /// The options for HLSL output.
    pub hlsl: HlslOptions,
    /// The options for MSL output.
    pub msl: MslOptions,
    /// The options for WGSL output.
    pub wgsl: WgslOptions,
    /// The macros that GLSL input starts with, by name and value.
    pub defines: Vec<(String, String)>,
    /// The macros that are undefined after that (`-U`). They may be predefined ones.
    pub undefines: Vec<String>,
    /// The driver's values of GLSL's constants, by names such as `gl_MaxDrawBuffers` and `gl_MaxComputeWorkGroupSize.x`.
    pub limits: Vec<(String, i32)>,
    /// The options for SkSL input.
    pub sksl: SkslOptions,
    pub(crate) overrides: Overrides,
}

impl Options {
    /// The defaults for a target.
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
