//! `libshaderc.so.1`: the C interface of shaderc, over [`hachure::shaderc`]. `docs/shaderc.md` is the manual.
//!
//! There is no Rust API and no header here: programs keep shaderc's, whose rules for pointers every `unsafe` function
//! relies on. Enumerations are plain integers, so that a wrong one is an error and not undefined behaviour. A function
//! that sets an option cannot fail, so a wrong value fails each compilation that uses those options.

#![allow(unsafe_code, clippy::missing_safety_doc)]

pub mod compiler;
pub mod includes;
mod numbers;
pub mod options;
pub mod result;

use std::ffi::c_char;

/// The bytes at a pointer, of which a null one has none.
unsafe fn bytes<'a>(start: *const c_char, len: usize) -> &'a [u8] {
    if start.is_null() || len > isize::MAX as usize {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }
}

/// The bytes of a string that ends in a NUL, of which a null pointer has none.
unsafe fn string<'a>(start: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::ffi::CStr::from_ptr(start) }.to_bytes() }
}
