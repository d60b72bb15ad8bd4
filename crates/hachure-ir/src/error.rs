//! How the crates between the front ends and the facade refuse a module.

use std::fmt;

/// A place in the input. The front end gives it its meaning: for SPIR-V it is a word offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub u32);

impl Span {
    /// No place in particular.
    pub const NONE: Span = Span(u32::MAX);
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

/// Why a module was refused, and where. It is boxed so that results stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(Span, String)>);

/// A value or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The message starts in lower case, names the cause, and has no full stop.
    #[cold]
    pub fn new(span: Span, message: impl fmt::Display) -> Error {
        Error(Box::new((span, message.to_string())))
    }

    /// Where.
    pub fn span(&self) -> Span {
        self.0.0
    }

    /// Why.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Gives it a place, unless it has one.
    #[must_use]
    pub fn or_at(mut self, span: Span) -> Error {
        if self.0.0 == Span::NONE {
            self.0.0 = span;
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] at a span, with a formatted message.
#[macro_export]
macro_rules! bail {
    ($span:expr, $($message:tt)+) => {
        return Err($crate::Error::new($span, format_args!($($message)+)))
    };
}

/// Returns an [`Error`] at a span unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $span:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($span, $($message)+);
        }
    };
}
