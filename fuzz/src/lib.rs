//! What the fuzz targets share. `README.md` tells how to run them.

pub mod capi;
mod findings;
pub mod mutate;
pub mod shader;
mod shaderc;

pub use findings::watch;
