//! Pixel conversion. This crate is internal: use `hachure::pixel` instead.
//!
//! A [`Conversion`] between two [`Format`]s gives a naive [`List`] of operations, which is optimized as a list. Both
//! back ends compile its graph of values: [`cpu`] chooses vector kernels by the graph's shape, and [`shader`] makes a
//! compute shader in IR. What a list means is settled by the interpreter in `hachure-oracle`.
//!
//! This crate does not know Vulkan, and has no code for any particular pair of formats.

#[cfg(target_endian = "big")]
compile_error!("the pixel kernels assume a little-endian processor");

mod colour;
mod conversion;
pub mod cpu;
mod error;
mod facts;
mod filter;
mod format;
mod frame;
mod geometry;
mod graph;
mod list;
mod naive;
mod op;
mod opaque;
mod optimize;
pub mod shader;

pub use colour::{Lut, Map, Primaries, ToneMap, Transfer};
pub use conversion::{Conversion, Dither, Frame, Matrix, Range, Siting};
pub use error::Error;
pub use filter::{Axis, Filter, Kernel};
pub use format::{Format, Model};
pub use frame::{MAX_PLANES, Plane, PlaneShape, Shape, Size};
pub use geometry::{Padding, Rect, Turn, View};
pub use list::List;
pub use op::{Component, Components, Field, Op, Place, Step, Type};

/// What `hachure-oracle` needs besides, to interpret lists and to make random ones.
#[doc(hidden)]
pub mod internals {
    pub use crate::facts::{Fact, Facts, apply as facts_after};
    pub use crate::format::Storage;
    pub use crate::op::{Arithmetic, IDENTITY, dither_threshold, ones, row_inputs};
}
