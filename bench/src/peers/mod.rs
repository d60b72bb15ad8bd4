//! The other compilers, each behind the feature of its name, and set to do no more work than hachure does.

#[cfg(feature = "filters")]
pub mod filters;
#[cfg(feature = "khronos")]
pub mod khronos;
#[cfg(feature = "libyuv")]
pub mod libyuv;
#[cfg(feature = "llvmpipe")]
pub mod llvmpipe;
#[cfg(feature = "naga")]
pub mod naga;
#[cfg(feature = "shaderc")]
pub mod shaderc;
#[cfg(feature = "skia")]
pub mod skia;
#[cfg(feature = "spirv-cross")]
pub mod spirv_cross;
#[cfg(feature = "swscale")]
pub mod swscale;
