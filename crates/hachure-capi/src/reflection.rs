//! A reflection's forms for C, each of which is made when it is first asked for.

use crate::border::c_string;
use hachure::reflection::Reflection;
use std::ffi::{CString, c_char};
use std::ptr::null;
use std::sync::OnceLock;

#[derive(Default)]
pub(crate) struct Forms {
    json: OnceLock<CString>,
    #[cfg(feature = "programs")]
    pub interface: OnceLock<crate::resources::HachureInterface>,
}

impl Forms {
    pub fn json(&self, reflection: Option<&Reflection>) -> *const c_char {
        reflection.map_or(null(), |it| self.json.get_or_init(|| c_string(&it.to_json())).as_ptr())
    }
}
