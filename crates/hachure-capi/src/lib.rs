//! hachure's C interface. `include/hachure.h` is generated from this crate, and `docs/c.md` is the manual.
//!
//! There is no Rust API here. The header's opening comment gives the rules for pointers, which every `unsafe` function
//! relies on. Enumerations are plain integers, so that a wrong one is an error and not undefined behaviour.

#![allow(unsafe_code, clippy::missing_safety_doc)]

pub mod border;
pub mod compiler;
#[cfg(feature = "pixel")]
pub mod conversion;
#[cfg(feature = "programs")]
pub mod enumerants;
#[cfg(feature = "pixel")]
pub mod frame;
pub mod images;
pub mod includes;
#[cfg(feature = "programs")]
pub mod objects;
pub mod options;
#[cfg(feature = "pixel")]
pub mod pixel;
pub mod platforms;
pub mod program;
mod reflection;
#[cfg(feature = "render")]
pub mod render;
#[cfg(feature = "programs")]
pub mod resources;
