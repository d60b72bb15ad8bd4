//! Errors and warnings, with their places.

use serde::Serialize;
use std::fmt;

/// Whether a [`Diagnostic`] stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// A place in source text. For SPIR-V it comes from the module's `OpLine`s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1, or 0 if it is not known.
    pub column: u32,
}

/// The source text around a place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// The line, or a part of it if it is very long.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub range: std::ops::Range<usize>,
}

/// Another place that bears on a [`Diagnostic`], such as the definition of a macro or an `#include`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// What is there.
    pub message: String,
    /// Where it is.
    pub position: Position,
}

/// One thing that is wrong with a shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the compilation.
    pub severity: Severity,
    /// The cause. Its wording may change between releases.
    pub message: String,
    /// The [name](crate::Source::named) of the input.
    pub source: String,
    /// For SPIR-V input, the offset of the instruction at fault, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word_offset: Option<u32>,
    /// The place in source text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// For input in a source language, the text at that place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// How the text at fault came to be read, innermost first.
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

    /// It as one line of JSON, with the fields above.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("plain data")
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

/// Why a shader was refused. It displays as one line for each diagnostic.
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
