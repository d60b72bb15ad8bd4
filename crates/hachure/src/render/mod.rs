//! Draws effects: SkSL runtime shaders and colour filters, and other fragment shaders that need no vertices.
//!
//! [`Compiler::effect`](crate::Compiler::effect) makes an [`Effect`]. Set its uniforms and children by name, then draw
//! it as often as you like: neither setting nor drawing compiles anything.
//!
//! ```
//! use hachure::render::{Format, Layout};
//! use hachure::{Compiler, Options, Source, Target};
//!
//! let source = Source::sksl("uniform half4 tint; half4 main(float2 p) { return p.x < 320 ? tint : half4(0); }");
//! let mut effect = Compiler::new().effect(&source, &Options::new(Target::Spirv))?;
//! effect.set_uniform("tint", &[1.0, 0.5, 0.0, 1.0])?;
//!
//! let mut pixels = vec![0; 640 * 480 * 4];
//! effect.draw(&mut pixels, Layout::new(Format::Rgba8, [640, 480]))?;
//! assert_eq!(pixels[..4], [255, 128, 0, 255]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The shader runs at pixel centres. (0.5, 0.5) is at the top left, or for [OpenGL's shaders](Effect::conventions) at the
//! bottom left. In memory the top row always comes first. Colours are premultiplied, as in Skia, and no colour space is
//! converted.

mod bound;
mod code;
mod effect;
mod error;
mod picture;
#[cfg(feature = "vulkan")]
mod pipelines;
mod reads;
mod sampling;
mod uniform;
#[cfg(feature = "vulkan")]
mod vulkan;

pub(crate) use code::Code;
pub use effect::{Child, Effect};
pub use error::{Error, ErrorKind};
pub use picture::{Format, Layout, Picture};
pub use sampling::{Filter, Sampling, Tile};
pub use uniform::Uniform;
#[cfg(feature = "vulkan")]
pub use vulkan::VulkanEffect;
#[cfg(all(feature = "vulkan", feature = "pixel"))]
pub(crate) use vulkan::upload_now;
