//! The files that GLSL includes.

use crate::border::{attempt, c_string, given, slice, text};
use crate::options::{HachureOptions, replace};
use hachure::Include;
use std::ffi::{c_char, c_void};

/// Takes the answer to one `#include`. It lives until the callback returns.
pub struct HachureInclude(Result<(String, Vec<u8>), String>);

/// Finds a file, by its name as written and the name of the file that includes it. `is_quoted` tells `"name"` from
/// `<name>`. It answers with hachure_include_set_file or hachure_include_set_error, and else the file is missing.
pub type HachureIncludeCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        name: *const c_char,
        from: *const c_char,
        is_quoted: bool,
        include: *mut HachureInclude,
    ),
>;

/// Where the files come from.
#[derive(Default)]
pub(crate) struct Includes {
    files: Vec<(String, Vec<u8>)>,
    callback: HachureIncludeCallback,
    user_data: *mut c_void,
}

// SAFETY: `user_data` is only handed to the callback, on the thread that compiles.
unsafe impl Sync for Includes {}

impl Includes {
    pub fn resolve(&self, request: &Include<'_>) -> Result<(String, Vec<u8>), String> {
        if let Some(file) = self.files.iter().find(|(name, _)| name == request.name) {
            return Ok(file.clone());
        }
        let mut answer = HachureInclude(Err("no such file was added or found".to_owned()));
        if let Some(callback) = self.callback {
            let (name, from) = (c_string(request.name), c_string(request.from));
            // SAFETY: the promise of whoever set the callback.
            unsafe { callback(self.user_data, name.as_ptr(), from.as_ptr(), request.is_quoted, &mut answer) };
        }
        answer.0
    }
}

/// Copies a file that GLSL input may `#include` by just this name. hachure reads no files itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_add_include(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (name, bytes) = unsafe { (text(name, "name")?, slice(data.cast::<u8>(), size, "data")?) };
        replace(&mut given(options, "options")?.includes.files, name.into(), Some(bytes.into()))
    })
}

/// Sets what finds the files that were not added, or with NULL nothing. It is called on each thread that compiles with
/// these options, and must not use that thread's compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_include_callback(
    options: Option<&mut HachureOptions>,
    callback: HachureIncludeCallback,
    user_data: *mut c_void,
) -> bool {
    attempt(|| {
        let includes = &mut given(options, "options")?.includes;
        (includes.callback, includes.user_data) = (callback, user_data);
        Ok(())
    })
}

/// Answers with a file, which is copied. Diagnostics, `#pragma once` and the file's own includes know it by `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_include_set_file(
    include: Option<&mut HachureInclude>,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (name, bytes) = unsafe { (text(name, "name")?, slice(data.cast::<u8>(), size, "data")?) };
        given(include, "include")?.0 = Ok((name.into(), bytes.into()));
        Ok(())
    })
}

/// Answers with the reason why there is no such file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_include_set_error(
    include: Option<&mut HachureInclude>,
    message: *const c_char,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        given(include, "include")?.0 = Err(unsafe { text(message, "message") }?.into());
        Ok(())
    })
}
