//! Errors and warnings.

use crate::Span;
use std::fmt::Display;

/// Whether a diagnostic stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One finding in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How bad it is.
    pub severity: Severity,
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// The way out.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn help(&mut self, help: impl Display) {
        self.help = Some(help.to_string());
    }
}

/// The diagnostics so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub list: Vec<Diagnostic>,
    pub errors: usize,
    /// How many there were in all, with those that were dropped.
    pub count: usize,
    /// Takes the help for a diagnostic that was dropped.
    dropped: Option<Diagnostic>,
}

impl Report {
    /// How many errors are kept, and how many warnings.
    const LIMIT: usize = 50;

    pub fn clear(&mut self) {
        self.list.clear();
        (self.errors, self.count) = (0, 0);
    }

    /// Whether there are so many errors that reading on is pointless.
    pub fn is_full(&self) -> bool {
        self.errors >= Report::LIMIT
    }

    #[cold]
    pub fn add(&mut self, severity: Severity, span: Span, message: std::fmt::Arguments<'_>) -> &mut Diagnostic {
        let diagnostic = Diagnostic { severity, span, message: message.to_string(), help: None };
        self.count += 1;
        let is_echo = self.list.last().is_some_and(|last| (last.severity, last.span.start) == (severity, span.start));
        let count = if severity == Severity::Error { self.errors } else { self.list.len() - self.errors };
        if is_echo || count >= Report::LIMIT {
            return self.dropped.insert(diagnostic);
        }
        self.errors += usize::from(severity == Severity::Error);
        let at = self.list.len();
        self.list.push(diagnostic);
        &mut self.list[at]
    }
}

/// Reports an error through anything that has a `report`, and gives the [`Diagnostic`].
macro_rules! error {
    ($owner:expr, $span:expr, $($message:tt)+) => {{
        let (span, message) = ($span, format!($($message)+));
        $owner.report.add($crate::Severity::Error, span, format_args!("{message}"))
    }};
}
pub(crate) use error;

/// The candidate that a misspelled word most likely meant.
pub(crate) fn closest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (word.len() / 3).min(3);
    let near = candidates.filter(|&each| each != word && each.len().abs_diff(word.len()) <= limit && each.len() < 64);
    let scored = near.map(|each| (strsim::osa_distance(&word.to_ascii_lowercase(), &each.to_ascii_lowercase()), each));
    scored.filter(|&(distance, _)| distance <= limit).min().map(|(_, each)| each)
}
