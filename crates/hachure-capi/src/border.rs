//! What every function does on the way in and out: check pointers, catch panics and keep the last error.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The kind of a failure, as hachure_last_status returns it.
pub type HachureStatus = u32;
/// Nothing has failed on this thread.
pub const HACHURE_STATUS_OK: HachureStatus = 0;
/// The shader or the lookup table was refused, or a loop of an effect did not end.
pub const HACHURE_STATUS_REFUSED: HachureStatus = 1;
/// An argument is NULL, out of range, unknown or too small.
pub const HACHURE_STATUS_INVALID_ARGUMENT: HachureStatus = 2;
/// hachure hit a bug of its own. All handles can still be used.
pub const HACHURE_STATUS_INTERNAL: HachureStatus = 3;

pub(crate) struct Failure(pub HachureStatus, pub String);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

thread_local! {
    static LAST: RefCell<(HachureStatus, CString)> = RefCell::default();
}

/// Returns the library's version, such as "1.2.3". Do not free the string.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Returns the kind of this thread's last failure. A later call that succeeds does not reset it.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_last_status() -> HachureStatus {
    LAST.try_with(|last| last.borrow().0).unwrap_or(HACHURE_STATUS_OK)
}

/// Returns a readable message for this thread's last failure. It is never NULL, and stays valid until the thread's next
/// failure.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_last_error() -> *const c_char {
    LAST.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a function. A failure or a panic becomes the last error.
pub(crate) fn guard<T>(body: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure(HACHURE_STATUS_INTERNAL, format!("a bug in hachure: {}", message.unwrap_or("no message"))))
    });
    result.map_err(|Failure(status, message)| LAST.try_with(|last| last.replace((status, c_string(&message))))).ok()
}

/// The body of a function that returns whether it worked.
pub(crate) fn attempt(body: impl FnOnce() -> Result<()>) -> bool {
    guard(body).is_some()
}

/// The body of a function that returns a new handle, or null.
pub(crate) fn create<T>(body: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guard(body).map(Box::new)
}

pub(crate) fn invalid(message: impl Display) -> Failure {
    Failure(HACHURE_STATUS_INVALID_ARGUMENT, message.to_string())
}

/// A handle or a structure that must not be null.
pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| invalid(format_args!("`{name}` is NULL")))
}

/// What an enumerant stands for, where `meanings` are in the order of the numbers.
pub(crate) fn meaning<T: Copy>(number: impl Into<i64>, meanings: &[T], name: &str) -> Result<T> {
    let number = number.into();
    let meaning = usize::try_from(number).ok().and_then(|index| meanings.get(index));
    meaning.copied().ok_or_else(|| invalid(format_args!("{number} is no {name}")))
}

pub(crate) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    given(unsafe { optional_text(start, name) }?, name)
}

pub(crate) unsafe fn optional_text<'a>(start: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str());
    text.transpose().map_err(|_| invalid(format_args!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn slice<'a, T>(start: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    Ok(if has_items(start, len, name)? { unsafe { std::slice::from_raw_parts(start, len) } } else { &[] })
}

pub(crate) unsafe fn slice_mut<'a, T>(start: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: the caller's promise.
    Ok(if has_items(start, len, name)? { unsafe { std::slice::from_raw_parts_mut(start, len) } } else { &mut [] })
}

fn has_items<T>(start: *const T, len: usize, name: &str) -> Result<bool> {
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format_args!("`{name}` cannot have a size of {len}")));
    }
    given((len == 0 || !start.is_null()).then_some(len > 0), name)
}

/// A name from a shader may hold a NUL, which C's strings cannot.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
