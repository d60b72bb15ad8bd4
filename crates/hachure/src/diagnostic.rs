//! Errors and warnings, with their places.

use serde::Serialize;
use std::fmt;

/// Whether a [`Diagnostic`] stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The shader is refused.
    Error,
    /// The shader still compiles.
    Warning,
}

/// A place in source text. For SPIR-V it comes from the module's `OpLine`s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in characters, counted from 1, or 0 if it is not known.
    pub column: u32,
}

/// The line of source text that a [`Diagnostic`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// The line, or a part of it if it is very long.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub range: std::ops::Range<usize>,
}

/// Another position that is relevant to a [`Diagnostic`], such as the definition of a macro or an `#include`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// A description of what is at that position.
    pub message: String,
    /// The position in the source text.
    pub position: Position,
}

/// An error or a warning about a shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// The cause. Its wording may change between releases.
    pub message: String,
    /// The [name](crate::Source::named) of the input.
    pub source: String,
    /// For SPIR-V input, the offset of the instruction at fault, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word_offset: Option<u32>,
    /// The position in the source text, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// For GLSL and SkSL input, the text at that position.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// A suggestion for the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The macro expansions and `#include`s that led to the text at fault, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// One about an input as a whole.
    pub(crate) fn new(severity: Severity, source: &str, message: impl fmt::Display) -> Diagnostic {
        Diagnostic {
            severity,
            message: message.to_string(),
            source: source.to_owned(),
            word_offset: None,
            position: None,
            excerpt: None,
            help: None,
            notes: Vec::new(),
        }
    }

    /// Formats the diagnostic as one line of JSON, with the same fields as this struct.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_else(|_| unreachable!("plain data"))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Severity::Error { "error" } else { "warning" })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.word_offset, &self.position) {
            (Some(word), Some(position)) => write!(f, "{}: word {word} ({position})", self.source)?,
            (Some(word), None) => write!(f, "{}: word {word}", self.source)?,
            (None, Some(position)) => write!(f, "{position}")?,
            (None, None) => f.write_str(&self.source)?,
        }
        write!(f, ": {}: {}", self.severity, self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, " ({help})"))
    }
}

/// The reasons why a shader was refused. Its `Display` form has one line for each diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// Makes errors of some warnings, if there are any and the options say so.
    pub(crate) fn from_warnings(warnings: &[Diagnostic], options: &crate::Options) -> Result<(), Error> {
        if warnings.is_empty() || !options.warnings_as_errors {
            return Ok(());
        }
        let mut diagnostics = warnings.to_vec();
        diagnostics.iter_mut().for_each(|each| each.severity = Severity::Error);
        Err(Error { diagnostics })
    }

    /// The errors, of which there is at least one, and any warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
