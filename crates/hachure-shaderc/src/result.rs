//! `shaderc_compilation_result_t`.

use hachure::Output;
use hachure::shaderc::{Outcome, Status};
use std::ffi::{CString, c_char, c_int};
use std::ptr::null;

// The values of `shaderc_compilation_status`.
const SUCCESS: c_int = 0;
pub(crate) const INVALID_STAGE: c_int = 1;
pub(crate) const COMPILATION_ERROR: c_int = 2;
pub(crate) const INTERNAL_ERROR: c_int = 3;
const NULL_RESULT: c_int = 4;

/// What has come of a compilation.
pub struct CompilationResult {
    pub(crate) status: c_int,
    output: Option<Output>,
    /// The output with a NUL after it, if it is text.
    text: Option<String>,
    messages: CString,
    errors: usize,
    warnings: usize,
}

impl CompilationResult {
    pub(crate) fn new(outcome: Outcome) -> CompilationResult {
        let Outcome { status, output, messages, errors, warnings, .. } = outcome;
        let status = match status {
            Status::Done => SUCCESS,
            Status::NoStage => INVALID_STAGE,
            _ => COMPILATION_ERROR,
        };
        let text = output.as_ref().and_then(Output::text).map(|text| [text, "\0"].concat());
        let messages = CString::new(messages.replace('\0', "\\0")).unwrap_or_default();
        CompilationResult { status, output, text, messages, errors, warnings }
    }

    /// Where the output starts, and how many bytes it has.
    fn bytes(&self) -> (*const c_char, usize) {
        static NOTHING: u32 = 0;
        match (&self.text, self.output.as_ref().and_then(Output::spirv)) {
            (Some(text), _) => (text.as_ptr().cast(), text.len() - 1),
            (_, Some(words)) => (words.as_ptr().cast(), size_of_val(words)),
            _ => ((&raw const NOTHING).cast(), 0),
        }
    }
}

/// Frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_release(result: Option<Box<CompilationResult>>) {
    drop(result);
}

/// How the compilation ended.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_compilation_status(result: Option<&CompilationResult>) -> c_int {
    result.map_or(NULL_RESULT, |result| result.status)
}

/// The output: words of SPIR-V, or text with a NUL after it.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_bytes(result: Option<&CompilationResult>) -> *const c_char {
    result.map_or(null(), |result| result.bytes().0)
}

/// How many bytes the output has.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_length(result: Option<&CompilationResult>) -> usize {
    result.map_or(0, |result| result.bytes().1)
}

/// The errors and the warnings, a line for each.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_error_message(result: Option<&CompilationResult>) -> *const c_char {
    result.map_or(c"", |result| &result.messages).as_ptr()
}

/// How many errors there are.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_num_errors(result: Option<&CompilationResult>) -> usize {
    result.map_or(0, |result| result.errors)
}

/// How many warnings there are.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_get_num_warnings(result: Option<&CompilationResult>) -> usize {
    result.map_or(0, |result| result.warnings)
}
