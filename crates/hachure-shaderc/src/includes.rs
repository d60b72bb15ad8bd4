//! The host's callbacks for `#include`.

use crate::bytes;
use hachure::Include;
use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::{Mutex, PoisonError};

/// `shaderc_include_result`. A failure has no name, and its contents say why.
#[repr(C)]
pub struct IncludeResult {
    /// The file's own name.
    pub name: *const c_char,
    /// The bytes in that name.
    pub name_length: usize,
    /// Its contents.
    pub content: *const c_char,
    /// The bytes in those.
    pub content_length: usize,
    /// The host's own.
    pub user_data: *mut c_void,
}

/// Is given its data, the name, 0 for quotes or 1 for angle brackets, the including file's name, and the depth.
pub type Resolve = unsafe extern "C" fn(*mut c_void, *const c_char, c_int, *const c_char, usize) -> *mut IncludeResult;

/// Is given its data and what [`Resolve`] returned.
pub type Release = unsafe extern "C" fn(*mut c_void, *mut IncludeResult);

#[derive(Clone, Copy, Default)]
pub(crate) struct Callbacks {
    pub resolve: Option<Resolve>,
    pub release: Option<Release>,
    pub user_data: *mut c_void,
}

// SAFETY: `user_data` is only handed to the callbacks, on the thread that compiles.
unsafe impl Sync for Callbacks {}

/// The includes of one compilation.
pub(crate) struct Includer<'a> {
    callbacks: &'a Callbacks,
    /// The names that are not UTF-8, as hachure knows them and as the host must get them back.
    spellings: Mutex<Vec<(String, Vec<u8>)>>,
}

impl<'a> Includer<'a> {
    pub fn new(callbacks: &'a Callbacks) -> Includer<'a> {
        Includer { callbacks, spellings: Mutex::default() }
    }

    /// What hachure calls a file that the host has named.
    pub fn name(&self, bytes: &[u8]) -> String {
        str::from_utf8(bytes).map(str::to_owned).unwrap_or_else(|_| {
            let name = bytes.escape_ascii().to_string();
            self.spellings.lock().unwrap_or_else(PoisonError::into_inner).push((name.clone(), bytes.to_vec()));
            name
        })
    }

    fn spelling(&self, name: &str) -> Vec<u8> {
        let spellings = self.spellings.lock().unwrap_or_else(PoisonError::into_inner);
        spellings.iter().find(|(each, _)| each == name).map_or(name.as_bytes(), |(_, bytes)| bytes).to_vec()
    }

    pub fn resolve(&self, include: &Include<'_>) -> Result<(String, Vec<u8>), String> {
        let Callbacks { resolve, release, user_data } = *self.callbacks;
        let resolve = resolve.ok_or("the options have no include callbacks")?;
        let (Ok(name), Ok(from)) = (CString::new(include.name), CString::new(self.spelling(include.from))) else {
            return Err("a file's name has a zero byte".to_owned());
        };
        // SAFETY: the header's rules for the callbacks, by which the result lives until it is released.
        unsafe {
            let result = resolve(user_data, name.as_ptr(), (!include.is_quoted).into(), from.as_ptr(), include.depth);
            let found = result.as_ref().ok_or("the include callback returned NULL")?;
            let answer = match (bytes(found.name, found.name_length), bytes(found.content, found.content_length)) {
                ([], why) => Err(String::from_utf8_lossy(why).trim_end_matches(['\0', '\n']).to_owned()),
                (name, content) => Ok((self.name(name.strip_suffix(b"\0").unwrap_or(name)), content.to_vec())),
            };
            release.inspect(|release| release(user_data, result));
            answer
        }
    }
}
