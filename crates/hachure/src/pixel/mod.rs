//! Conversion between pixel formats, sizes and colour spaces, on the CPU or a GPU.
//!
//! A [`Conversion`] between two kinds of [`Frame`] gives a [`List`] of primitive operations, which can also be built by
//! hand from [`Op`]s. A list is compiled for the CPU by a [`Converter`], for a Vulkan device by a `VulkanConverter`
//! (with the `vulkan` feature), or for another engine as a [`Shader`]. With the `render` feature, each can fuse
//! effects between decoding and encoding. The manual is `docs/pixels.md`.
//!
//! ```
//! use hachure::pixel::{Conversion, Converter, Frame, Matrix, Plane, Size};
//!
//! let mut video = Frame::new("nv12".parse()?, Size::new(2, 2));
//! video.matrix = Matrix::Bt709;
//! let picture = Frame::new("rgba".parse()?, video.size);
//! let mut converter = Converter::new(&Conversion::new(video, picture).list()?)?;
//!
//! let (luma, chroma, mut rgba) = ([16, 235, 0, 0, 235, 16], [128, 128], [0; 16]);
//! converter.convert(
//!     &[Plane { data: &luma, stride: 4 }, Plane { data: &chroma, stride: 2 }],
//!     &mut [Plane { data: &mut rgba, stride: 8 }],
//! )?;
//! assert_eq!(rgba[..8], [0, 0, 0, 255, 255, 255, 255, 255]);
//! # Ok::<(), hachure::pixel::Error>(())
//! ```

mod converter;
#[cfg(feature = "render")]
mod effect;
mod shader;
#[cfg(feature = "vulkan")]
mod vulkan;

pub use converter::Converter;
#[cfg(feature = "render")]
pub use effect::effects_named;
pub use hachure_pixel::shader::{Placement, Storage};
pub use hachure_pixel::{
    Axis, Component, Components, Conversion, Dither, Error, Field, Filter, Format, Frame, Kernel, List, Lut,
    MAX_PLANES, Map, Matrix, Model, Op, Padding, Place, Plane, PlaneShape, Primaries, Range, Rect, Shape, Siting, Size,
    Step, ToneMap, Transfer, Turn, Type, View,
};
pub use shader::Shader;
#[cfg(feature = "vulkan")]
pub use vulkan::{Bound, VulkanConverter};
