//! Diagnostics on standard error, and the exit status.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use hachure::{Diagnostic, Severity};
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// The command line is wrong: exit 2.
    Usage(String),
    /// An input was refused or a file could not be used: exit 1.
    Message(String),
    /// A shader was refused: exit 1.
    Shader(hachure::Error),
    /// Something failed and has been reported: exit 1.
    Reported,
}

impl From<hachure::Error> for Failure {
    fn from(error: hachure::Error) -> Failure {
        Failure::Shader(error)
    }
}

impl From<hachure::pixel::Error> for Failure {
    fn from(error: hachure::pixel::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

impl From<hachure::render::Error> for Failure {
    fn from(error: hachure::render::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

impl From<hachure::vulkan::Error> for Failure {
    fn from(error: hachure::vulkan::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Readable text, with excerpts of the source
    Human,
    /// One JSON object on each line
    Json,
}

/// Prints diagnostics. Each is written at once, so threads do not mix theirs.
pub struct Reporter {
    format: Format,
}

impl Reporter {
    pub fn new(format: Format) -> Reporter {
        Reporter { format }
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            print_line(&if self.format == Format::Json { diagnostic.to_json() } else { render(diagnostic) });
        }
    }

    /// Prints a message that has no place in a shader. `severity` is `error` or `warning`.
    pub fn message(&self, severity: &str, message: &str) {
        print_line(&match self.format {
            Format::Json => serde_json::json!({ "severity": severity, "message": message }).to_string(),
            Format::Human => format!("{severity}: {message}"),
        });
    }

    /// Prints the failure of a job that does not stop the others.
    pub fn report<T>(&self, result: Result<T, Failure>) -> Option<T> {
        result.inspect_err(|failure| _ = self.fail(failure)).ok()
    }

    /// Prints a failure, and gives its exit status.
    pub fn fail(&self, failure: &Failure) -> ExitCode {
        match failure {
            Failure::Usage(message) | Failure::Message(message) => self.message("error", message),
            Failure::Shader(error) => self.diagnostics(error.diagnostics()),
            Failure::Reported => {}
        }
        ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
    }
}

/// A diagnostic for people: with its source line, if it has one.
fn render(diagnostic: &Diagnostic) -> String {
    let (Some(excerpt), Some(position)) = (&diagnostic.excerpt, &diagnostic.position) else {
        return diagnostic.to_string();
    };
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let snippet = Snippet::source(&excerpt.text)
        .path(&position.file)
        .line_start(position.line as usize)
        .annotation(AnnotationKind::Primary.span(excerpt.range.clone()));
    let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(format!("{}: {}", note.position, note.message)));
    let footers = notes.chain(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let has_colors = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if has_colors { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[level.primary_title(&diagnostic.message).element(snippet).elements(footers)]) + "\n"
}

fn print_line(text: &str) {
    // With standard error closed there is nobody to tell, and the exit status still speaks.
    _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}
