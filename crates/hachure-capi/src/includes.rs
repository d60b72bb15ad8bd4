//! The files that GLSL includes.

use crate::border::{attempt, c_string, given, slice, text};
use crate::options::{HachureOptions, replace};
use hachure::Include;
use std::ffi::{c_char, c_void};

/// Receives the callback's answer to one `#include`. It is valid only until the callback returns.
pub struct HachureInclude(Result<(String, Vec<u8>), String>);

/// Finds the file for an `#include`, given the name as written and the name of the including file. `is_quoted` is true
/// for `"name"` and false for `<name>`. The callback answers by calling hachure_include_set_file or
/// hachure_include_set_error. If it calls neither, the file counts as missing.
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

/// Adds a file that GLSL input can `#include` by exactly this name. The contents are copied. hachure does not read
/// files itself.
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

/// Sets the callback that finds included files which hachure_options_add_include has not added. NULL removes the
/// callback. It is called on whichever thread compiles with these options, and must not use that thread's compiler.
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

/// Answers an `#include` with a file, whose contents are copied. `name` identifies the file in diagnostics, for
/// `#pragma once`, and as the including file of its own `#include`s.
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

/// Answers an `#include` with the reason why the file cannot be found.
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
