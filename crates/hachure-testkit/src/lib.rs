//! For hachure's own tests: judges that are not ours, [`damage`] to shaders, and [`giants`].
//!
//! | module | what it runs |
//! | --- | --- |
//! | [`tools`] | spirv-as, spirv-dis, spirv-val, spirv-opt and glslangValidator |
//! | [`commands`] | any command that must succeed, and the script that installs the C libraries |
//! | [`demands`] | spirv-dis, to compare what two modules ask of a device |
//! | [`vulkan`] | SPIR-V on lavapipe, under the validation layers |
//! | [`gl`] | GLSL and GLSL ES on llvmpipe |
//! | `platforms` | HLSL and WGSL on lavapipe, through glslang and naga, and MSL on the CPU, through clang |
//!
//! Everything panics when a tool or a driver is missing, so no test is skipped in silence. `tests/` shows each in use.

pub mod commands;
pub mod damage;
pub mod demands;
pub mod giants;
#[cfg(feature = "drivers")]
pub mod gl;
#[cfg(feature = "platforms")]
pub mod platforms;
mod random;
pub mod tools;
#[cfg(feature = "drivers")]
pub mod vulkan;

pub use bytemuck::Pod;
pub use random::{Random, seeds};

/// The bytes of some numbers.
pub fn bytes<T: Pod>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// The numbers in some bytes, which need not be aligned.
pub fn values<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

/// A shader's text with line numbers, to stand beside a message about it.
fn numbered(source: &str) -> String {
    source.lines().zip(1..).map(|(line, number)| format!("{number:4} {line}\n")).collect()
}
