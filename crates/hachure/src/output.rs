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
    /// The SPIR-V words, if the target is SPIR-V and [`Options::spirv_text`](crate::Options::spirv_text) is not set.
    pub fn spirv(&self) -> Option<&[u32]> {
        if let Code::Spirv(words) = &self.code { Some(words) } else { None }
    }

    /// The generated text, or [`None`] if the output is binary SPIR-V.
    pub fn text(&self) -> Option<&str> {
        if let Code::Text(text) = &self.code { Some(text) } else { None }
    }

    /// The output as the contents of a file: little-endian SPIR-V, or UTF-8 text.
    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.code {
            Code::Spirv(words) => words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened(),
            Code::Text(text) => text.as_bytes().to_vec(),
        }
    }

    /// The shader's interface, if [`Options::reflect`](crate::Options::reflect) was set.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.as_deref()
    }

    /// The warnings from compiling the shader.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
