//! What comes out.

use crate::Diagnostic;
use crate::reflection::Reflection;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Code {
    Spirv(Vec<u32>),
    Text(String),
}

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) code: Code,
    pub(crate) reflection: Option<Box<Reflection>>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Output {
    /// The words, if the target was SPIR-V and no [text](crate::Options::spirv_text) was asked for.
    pub fn spirv(&self) -> Option<&[u32]> {
        if let Code::Spirv(words) = &self.code { Some(words) } else { None }
    }

    /// The text, if the output is not SPIR-V's words.
    pub fn text(&self) -> Option<&str> {
        if let Code::Text(text) = &self.code { Some(text) } else { None }
    }

    /// The contents of a file that holds it: little-endian SPIR-V, or UTF-8.
    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.code {
            Code::Spirv(words) => words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened(),
            Code::Text(text) => text.as_bytes().to_vec(),
        }
    }

    /// The interface, if [`Options::reflect`](crate::Options::reflect) asked for it.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_deref()
    }

    /// What was accepted, but is likely a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
