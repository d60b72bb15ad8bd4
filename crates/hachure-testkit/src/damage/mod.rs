//! Small random changes to shaders, for the property tests and the fuzzers.
//!
//! They mostly keep the syntax and often the types, since an input that does not even parse tests little.

mod spirv;
mod text;

pub use spirv::spirv;
pub use text::{Vocabulary, graft, text};
