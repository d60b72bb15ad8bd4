//! glslang and spirv-opt, through `khronos.cpp`.

use std::ffi::{CStr, CString, c_char, c_void};

type Sink = extern "C" fn(*mut c_void, *const u32, usize);

unsafe extern "C" {
    fn bench_spirv_opt(words: *const u32, count: usize, sink: Sink, out: *mut c_void) -> bool;
    fn bench_glslang_checks(source: *const u8, length: i32, preamble: *const c_char, stage: i32) -> bool;
    fn bench_glslang(
        source: *const u8,
        length: i32,
        preamble: *const c_char,
        stage: i32,
        vulkan_minor: i32,
        sink: Sink,
        out: *mut c_void,
    ) -> bool;
}

/// `spirv-opt -O`, without the validation that it runs by default.
pub fn spirv_opt(spirv: &[u32]) -> Option<Vec<u32>> {
    // SAFETY: the pointer and the length are those of a slice.
    collect(|sink, out| unsafe { bench_spirv_opt(spirv.as_ptr(), spirv.len(), sink, out) })
}

/// Compiles GLSL to unoptimized SPIR-V, with missing locations and bindings assigned.
///
/// `preamble` holds `#define` lines. `stage` is a file extension such as `frag`. `env` is `opengl` or `vulkan1.N`.
/// The tables of built-ins are made at the first use of each version and stage, and then kept.
pub fn glslang(source: &[u8], preamble: &CStr, stage: &str, env: &str) -> Option<Vec<u32>> {
    let stage = stage_number(stage)?;
    let minor = env.strip_prefix("vulkan1.").map_or(Some(-1), |minor| minor.parse().ok())?;
    let length = source.len().try_into().ok()?;
    // SAFETY: the pointer and the length are those of a slice, and the preamble ends in a NUL.
    collect(|sink, out| unsafe { bench_glslang(source.as_ptr(), length, preamble.as_ptr(), stage, minor, sink, out) })
}

/// Whether glslang finds no fault in a shader for OpenGL. It makes no SPIR-V.
pub fn glslang_checks(source: &[u8], preamble: &CStr, stage: &str) -> bool {
    let (Some(stage), Ok(length)) = (stage_number(stage), source.len().try_into()) else { return false };
    // SAFETY: the pointer and the length are those of a slice, and the preamble ends in a NUL.
    unsafe { bench_glslang_checks(source.as_ptr(), length, preamble.as_ptr(), stage) }
}

/// The `#define` lines for some macros.
pub fn preamble(defines: &[(String, String)]) -> CString {
    let lines: String = defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    CString::new(lines).expect("macros without a NUL")
}

fn stage_number(stage: &str) -> Option<i32> {
    ["vert", "tesc", "tese", "geom", "frag", "comp"].iter().position(|&name| name == stage).map(|index| index as i32)
}

fn collect(call: impl FnOnce(Sink, *mut c_void) -> bool) -> Option<Vec<u32>> {
    extern "C" fn sink(out: *mut c_void, words: *const u32, count: usize) {
        // SAFETY: `out` is the vector below, and the words are those of a `std::vector` that is not empty.
        unsafe { (*out.cast::<Vec<u32>>()).extend_from_slice(std::slice::from_raw_parts(words, count)) }
    }
    let mut words = Vec::new();
    call(sink, (&raw mut words).cast()).then_some(words)
}
