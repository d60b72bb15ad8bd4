//! The interface of a compiled shader: its inputs, outputs, buffers, textures and constants.
//!
//! The reflection describes the *output*, so its names, bindings and types are those of the generated code. Where the
//! target forced a change, [`Origin`] and [`Reflection::renamed`] lead back to the input. Types are spelled as in GLSL.
//!
//! The JSON from [`Reflection::to_json`] has the same fields. It omits fields that are [`None`], and empty lists below
//! the top level. Later releases may add fields.

mod collect;
mod effect;
mod gl_types;
mod resources;
mod spelling;
mod usage;

pub(crate) use collect::reflect;
pub use effect::{Child, ChildSource, Effect, EffectKind};
pub use resources::{Interface, Resource, Supplied};
#[cfg(feature = "render")]
pub(crate) use spelling::flatten;

use crate::images::ImageFormat;
use serde::Serialize;

/// The interface of a shader. Unused variables are listed too.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The entry points. Only SPIR-V output can have several for one shader, and the other lists then cover all of
    /// them.
    pub entry_points: Vec<EntryPoint>,
    /// For HLSL the shader model, and for MSL the lowest version that the shader needs. It is written without the
    /// point, so 60 means 6.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The workgroup size of the first entry point that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The inputs, other than built-in ones.
    pub inputs: Vec<Varying>,
    /// The outputs, other than built-in ones.
    pub outputs: Vec<Varying>,
    /// In a linked program, the variables that pass between stages: the inputs of every stage but the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub varyings: Vec<Varying>,
    /// The outputs that transform feedback captures, ordered by buffer and offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub captured: Vec<Capture>,
    /// The uniform, storage and push constant blocks.
    pub blocks: Vec<Block>,
    /// The uniforms that are outside blocks and are not samplers or images. Atomic counters are included.
    pub uniforms: Vec<Uniform>,
    /// The combined samplers, separate textures and samplers, subpass inputs and other opaque resources.
    pub samplers: Vec<Sampler>,
    /// The storage images.
    pub images: Vec<Image>,
    /// The constants that can still be specialized.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The variables, blocks and members whose names the target could not keep.
    pub renamed: Vec<Rename>,
    /// For an SkSL runtime effect, its kind, its children and its colour uniforms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

impl Reflection {
    /// Formats the reflection as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_else(|_| unreachable!("plain data"))
    }
}

/// An entry point of a shader.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The entry point's name in the output. In GLSL the function is always called `main`, whatever this says.
    pub name: String,
    /// The stage: `vert`, `tesc`, `tese`, `geom`, `frag`, `comp`, `task`, `mesh`, `rgen`, `rint`, `rahit`, `rchit`,
    /// `rmiss` or `rcall`.
    pub stage: &'static str,
    /// The entry point's workgroup size, with specialization constants at their defaults.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The entry point's other execution modes, by their names in SPIR-V.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<String>,
}

/// What a variable was in the input, and what the host must do for it. Only a variable that hachure has changed has an
/// origin.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// The variable's name in the input. For a texture and a sampler that hachure has combined, this is the texture's
    /// name.
    pub name: String,
    /// The descriptor set in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// The binding in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// If an array of resources was split, the indices of this element.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub element: Vec<u32>,
    /// If a separate texture and sampler were combined, the sampler whose state the host must bind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Box<Origin>>,
    /// The names of the rewrites that the host has a part in. `docs/gles.md` and `docs/targets.md` explain each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lowerings: Vec<&'static str>,
}

/// An input or output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Varying {
    /// The variable's name. It is empty for a block without an instance name.
    pub name: String,
    /// The variable's type, such as `vec4[3]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the variable.
    pub used: bool,
    /// Whether the variable is an interface block. If so, `ty` is the block's name.
    #[serde(rename = "block", skip_serializing_if = "std::ops::Not::not")]
    pub is_block: bool,
    /// Whether its outermost array has an element for each vertex.
    #[serde(skip)]
    pub(crate) is_per_vertex: bool,
    /// In [`Reflection::varyings`], the stage that reads the variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<&'static str>,
    /// The variable's location. A variable without one is matched by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The variable's first component within the location.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    /// For a fragment output, its index in dual-source blending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// The built-in that the variable stands in for, such as `gl_Vertex`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The members of a block or struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// What the variable was in the input, if hachure has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// An output, or a member of one, that transform feedback captures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// The name to pass to `glTransformFeedbackVaryings` for the generated code.
    pub name: String,
    /// The output's name in the input.
    pub source_name: String,
    /// The output's type.
    #[serde(rename = "type")]
    pub ty: String,
    /// The index of the transform feedback buffer.
    pub buffer: u32,
    /// The output's offset in each vertex, in bytes.
    pub offset: u32,
    /// The stride between vertices in that buffer, in bytes, if the source declares it or linking has computed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stride: Option<u32>,
    /// The members of a struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
}

/// A member of a block or struct. Offsets and strides are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// The member's name.
    pub name: String,
    /// The member's type. An array of unknown length ends in `[]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the member.
    pub used: bool,
    /// The member's offset from the start of the block or struct that contains it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// The stride between elements, for each array dimension from the outermost inward.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array_strides: Vec<u32>,
    /// The stride between a matrix's columns, or between its rows if it is row-major.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is row-major.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
    /// The member's own location, in an input or output block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The members of a struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
}

/// The kind of memory behind a [`Block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlockKind {
    /// A uniform buffer.
    Uniform,
    /// A storage buffer.
    Storage,
    /// Push constants.
    PushConstant,
    /// A ray tracing shader's record.
    ShaderRecord,
    /// No buffer. In GLSL output, the block's members have become plain uniforms, which [`Reflection::uniforms`] lists
    /// by name.
    Plain,
}

/// A block of memory that the host fills or reads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The block's name, by which OpenGL looks it up.
    pub name: String,
    /// The block's instance name, which may be empty.
    pub instance: String,
    /// The block's name, followed by the array lengths if it is an array of blocks.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the block.
    pub used: bool,
    /// The kind of memory behind the block.
    pub kind: BlockKind,
    /// The block's descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// The block's binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` refers to, such as `t` or `buffer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// The offset at which the last member ends, in bytes. An unsized array counts as empty.
    pub size: u32,
    /// The block's members.
    pub members: Vec<Member>,
    /// What the block was in the input, if hachure has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A uniform that is declared outside any block, or a member of a block that the host must set individually.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Uniform {
    /// The uniform's name.
    pub name: String,
    /// The uniform's type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the uniform.
    pub used: bool,
    /// The uniform's location. Without one, the host looks the uniform up by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// An atomic counter's binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// The offset of an atomic counter in its buffer, or of a member in its block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// The uniform's initializer as a flat list, with matrices in column-major order. GLSL ES has no uniform
    /// initializers, so there the host sets this value after linking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Vec<Number>>,
    /// The built-in value that the host must supply in this uniform, such as `gl_DrawID`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The members of a struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// What the uniform was in the input, if hachure has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// One scalar of a default value. A boolean is the integer 0 or 1. In JSON, an infinity or a NaN is `null`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Number {
    /// An integer or a boolean.
    Int(i128),
    /// A float of up to 32 bits.
    Float(f32),
    /// A double.
    Double(f64),
}

/// An opaque resource other than a storage image: a combined sampler, a texture, a sampler or a subpass input, for
/// example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sampler {
    /// The resource's name.
    pub name: String,
    /// The resource's type, such as `sampler2D`, `texture2D[4]`, `sampler` or `subpassInput`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the resource.
    pub used: bool,
    /// The resource's descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// In OpenGL, the uniform location, if the shader declares one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The resource's binding, which in GLSL is its first texture unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` refers to, such as `t` or `buffer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// For a subpass input, or the sampler that stands in for one, the attachment's index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment: Option<u32>,
    /// The format whose integer codes the shader decodes, if this sampler is listed in
    /// [`crate::Options::sampler_formats`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<ImageFormat>,
    /// What the resource was in the input, if hachure has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A storage image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Image {
    /// The image's name.
    pub name: String,
    /// The image's type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the shader uses the image.
    pub used: bool,
    /// The image's descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// In OpenGL, the uniform location, if the shader declares one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The image's binding, which in GLSL is its first image unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` refers to, such as `t` or `buffer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// The format that the application uses for the image, as a layout qualifier. [`ImageFormat::from_name`] parses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    /// The format that the host must allocate and bind. It equals `format` unless the image was widened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<&'static str>,
    /// What the image was in the input, if hachure has changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A specialization constant that the application can still set.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// The constant's id.
    pub id: u32,
    /// The constant's name.
    pub name: String,
    /// The constant's type.
    #[serde(rename = "type")]
    pub ty: String,
    /// The value that the constant has if the application does not set it.
    pub default: Number,
    /// Whether HLSL or MSL output takes the value from a macro, such as `SPEC_CONSTANT_3` for id 3. GLSL output always
    /// uses such macros.
    #[serde(rename = "macro", skip_serializing_if = "std::ops::Not::not")]
    pub is_macro: bool,
}

/// A name that the target could not keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rename {
    /// The name in the input.
    pub from: String,
    /// The name in the output.
    pub to: String,
}
