//! The lowerings of this module that the host has a part in.

use hachure_ir::Lowering;

/// A buffer that is declared as an array of words, over the same bytes.
pub const BUFFER_AS_WORDS: Lowering = Lowering("buffer-as-words");
/// A storage buffer that holds the atomic counters of one binding.
pub const COUNTERS_AS_BUFFER: Lowering = Lowering("counters-as-buffer");
/// A 2D texture of one row that stands in for a 1D one.
pub const LINE_AS_2D: Lowering = Lowering("1d-as-2d");
/// A second slot for a resource that is used in two ways.
pub const SECOND_SAMPLER: Lowering = Lowering("second-sampler");
/// A part of an input or output.
pub const SPLIT_VARYING: Lowering = Lowering("split-varying");
/// A texture that stands in for an input attachment.
pub const SUBPASS_INPUT: Lowering = Lowering("subpass-input");
/// A uniform whose initial value the host must set.
pub const UNIFORM_INITIALIZER: Lowering = Lowering("uniform-initializer");
/// A sampler that must compare.
pub const COMPARISON_SAMPLER: Lowering = Lowering("comparison-sampler");
/// An array of six layers for each cube, which stands in for a cube image.
pub const CUBE_AS_ARRAY: Lowering = Lowering("cube-as-array");
/// A texture that is compared with, and so must hold depths.
pub const DEPTH_TEXTURE: Lowering = Lowering("depth-texture");
/// The block that holds the uniforms which stood outside blocks.
pub const GATHERED_UNIFORMS: Lowering = Lowering("gathered-uniforms");
/// The block in which the host supplies what the target's shaders cannot find out.
pub const HOST_VALUES: Lowering = Lowering("host-values");
/// An input or output that holds all the variables of its location.
pub const MERGED_VARYING: Lowering = Lowering("merged-varying");
/// A point size that has no effect.
pub const NO_POINT_SIZE: Lowering = Lowering("no-point-size");
/// The sampler of a combined sampler.
pub const SAMPLER_OF_COMBINED: Lowering = Lowering("sampler-of-combined");
/// One element of an array of resources.
pub const SPLIT_ARRAY: Lowering = Lowering("split-array");
/// A texture of one row that stands in for a texel buffer.
pub const TEXEL_BUFFER_AS_ROW: Lowering = Lowering("texel-buffer-as-row");
