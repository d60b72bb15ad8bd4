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
