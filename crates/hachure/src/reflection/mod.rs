//! What a compiled shader shows to the host.
//!
//! It describes the *output*: names, bindings and types are those of the code that was written, and where a target
//! forced a change, [`Origin`] and [`Reflection::renamed`] lead back to the input. Types are spelled as in GLSL.
//!
//! [`Reflection::to_json`] has the same fields. It leaves out what is [`None`], and empty lists below the top level.
//! Later releases may add fields.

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
    /// The stages. There are several only in SPIR-V, and the lists below then cover them all.
    pub entry_points: Vec<EntryPoint>,
    /// For HLSL the shader model, and for MSL the least version that holds the shader, without the point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The workgroup size of the first entry point that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The inputs, built-ins aside.
    pub inputs: Vec<Varying>,
    /// The outputs, built-ins aside.
    pub outputs: Vec<Varying>,
    /// In a linked program, what passes between its stages: the inputs of each but the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub varyings: Vec<Varying>,
    /// What transform feedback captures, by buffer and offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub captured: Vec<Capture>,
    /// The uniform, storage and push constant blocks.
    pub blocks: Vec<Block>,
    /// The uniforms outside blocks that hold values, and the atomic counters.
    pub uniforms: Vec<Uniform>,
    /// The combined samplers, separate textures and samplers, subpass inputs and other handles.
    pub samplers: Vec<Sampler>,
    /// The storage images.
    pub images: Vec<Image>,
    /// The constants that can still be specialized.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The variables, blocks and members whose names the target could not keep.
    pub renamed: Vec<Rename>,
    /// What an SkSL runtime effect is made of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

impl Reflection {
    /// It as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("plain data")
    }
}

/// A stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the output. GLSL has `main` whatever this says.
    pub name: String,
    /// `vert`, `tesc`, `tese`, `geom`, `frag`, `comp`, `task`, `mesh`, `rgen`, `rint`, `rahit`, `rchit`, `rmiss` or `rcall`.
    pub stage: &'static str,
    /// Its workgroup size, with specialization constants at their defaults.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// Its other execution modes, by their names in SPIR-V.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<String>,
}

/// What a variable was in the input, and what the host must do for it. Only a variable that a pass changed has one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// Its name. For a combined sampler, the texture's.
    pub name: String,
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// Its binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// For one element of an array of resources, its indices.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub element: Vec<u32>,
    /// For a combined sampler, the separate sampler whose state it needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Box<Origin>>,
    /// The lowerings that the host has a part in, by the names that the target's manual gives them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lowerings: Vec<&'static str>,
}

/// An input or output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Varying {
    /// Its name. A block without an instance name has an empty one.
    pub name: String,
    /// Its type, such as `vec4[3]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// Whether it is an interface block, which `type` then names.
    #[serde(rename = "block", skip_serializing_if = "std::ops::Not::not")]
    pub is_block: bool,
    /// Whether its outermost array has an element for each vertex.
    #[serde(skip)]
    pub(crate) is_per_vertex: bool,
    /// Among a program's varyings, the stage that reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<&'static str>,
    /// Its location. Without one it links by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// Its first component within the location.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    /// For a fragment output, its index in dual-source blending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// The built-in that it stands in for, such as `gl_Vertex`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The members of a block or struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// What it was in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// An output, or a member of one, that transform feedback captures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// Its name, as `glTransformFeedbackVaryings` takes it for the output.
    pub name: String,
    /// Its name in the input.
    pub source_name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// The buffer's index.
    pub buffer: u32,
    /// Its offset in each vertex, in bytes.
    pub offset: u32,
    /// The distance between the vertices in that buffer, if it has been stated or laid out.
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
    /// Its name.
    pub name: String,
    /// Its type. An array of unknown length ends in `[]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// Its offset from the start of the block or struct that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// The distance between elements, for each level of array from the outermost on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array_strides: Vec<u32>,
    /// The distance between a matrix's columns, or its rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored by rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
    /// Its own location, in an input or output block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The members of a struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
}

/// What backs a [`Block`].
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
    /// Nothing: in GLSL its members have become plain uniforms, which [`Reflection::uniforms`] lists by their names.
    Plain,
}

/// A block of memory that the host fills or reads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The block's name, which OpenGL looks it up by.
    pub name: String,
    /// The variable's name, or an empty one.
    pub instance: String,
    /// Its name, followed by the lengths of an array of blocks.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// What backs it.
    pub kind: BlockKind,
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// Its binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` counts in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// The end of its last member, in bytes. An array of unknown length counts as empty.
    pub size: u32,
    /// Its members.
    pub members: Vec<Member>,
    /// What it was in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A uniform outside blocks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Uniform {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// Its location. Without one the host looks it up by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// An atomic counter's binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// An atomic counter's offset, or where it lies in the block that it is a member of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// Its initializer as a flat list, matrices by column. GLSL ES has none, so there the host sets it after linking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Vec<Number>>,
    /// What the host must supply in it, such as `gl_DrawID`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The members of a struct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// What it was in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A scalar of a default value. A boolean is the integer 0 or 1. JSON has `null` for an infinity or NaN.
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

/// A handle that is no storage image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sampler {
    /// Its name.
    pub name: String,
    /// Its type, such as `sampler2D`, `texture2D[4]`, `sampler` or `subpassInput`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// In OpenGL, its location as a uniform, if it states one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// Its binding, which in GLSL is its first texture unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` counts in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// For a subpass input, or the sampler that stands in for one, the attachment's index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment: Option<u32>,
    /// The format whose integer codes it decodes, if it was named in [`crate::Options::sampler_formats`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<ImageFormat>,
    /// What it was in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A storage image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Image {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether the code uses it.
    pub used: bool,
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// In OpenGL, its location as a uniform, if it states one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// Its binding, which in GLSL is its first image unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` counts in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'static str>,
    /// What the application stores in it, as a layout qualifier. [`ImageFormat::from_name`] takes this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    /// What the host must allocate and bind. It is `format` unless the image was widened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<&'static str>,
    /// What it was in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A constant that the application can set.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its id.
    pub id: u32,
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Its value unless it is set.
    pub default: Number,
    /// Whether HLSL or MSL takes it from the macro `SPEC_CONSTANT_` and its id, as GLSL always does.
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
