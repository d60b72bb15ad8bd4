//! The lowerings for OpenGL that the host has a part in. `docs/gles.md` explains each.

use hachure_ir::Lowering;
pub use hachure_passes::legalize::lowerings::*;

pub const ASSIGNED_LOCATION: Lowering = Lowering("assigned-location");
pub const BUFFER_AS_2D: Lowering = Lowering("buffer-as-2d");
pub const CLIP_DISTANCE: Lowering = Lowering("clip-distance");
pub const COMBINED_SAMPLER: Lowering = Lowering("combined-sampler");
pub const DOUBLE_AS_FLOAT: Lowering = Lowering("double-as-float");
pub const FLAT_BLOCK_ARRAY: Lowering = Lowering("flat-block-array");
pub const INTEGER_AS_FLOAT: Lowering = Lowering("integer-as-float");
pub const LINKED_BY_NAME: Lowering = Lowering("linked-by-name");
pub const NO_LAYER: Lowering = Lowering("no-layer");
pub const NO_PERSPECTIVE: Lowering = Lowering("noperspective");
pub const NO_VIEWPORT_INDEX: Lowering = Lowering("no-viewport-index");
/// A block whose members are plain uniforms.
pub const PLAIN_UNIFORMS: Lowering = Lowering("plain-uniforms");
pub const UNSIGNED_AS_INT: Lowering = Lowering("unsigned-as-int");
