//! HLSL, MSL and WGSL must mean what their source means. Each test runs them and compares the results.

mod apart;
mod compilers;
mod constants;
mod doubles;
mod drawing;
mod effects;
mod flow;
mod guards;
mod kernel;
mod layouts;
mod library;
mod linking;
mod memory;
mod names;
mod narrow;
#[cfg(feature = "pixel")]
mod pixels;
mod stages;
mod subgroups;
mod textures;
mod window;
