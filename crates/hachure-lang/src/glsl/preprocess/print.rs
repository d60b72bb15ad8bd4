//! Preprocessed text. Each token stays on the line that it came from, and `#line` says where the lines jump.

use super::Kept;
use crate::diagnostic::error;
use crate::glsl::Options;
use crate::lexer::{Kind, Token};
use crate::names::Names;
use crate::{Frontend, Input, Line, Refused, Sources, Span};
use std::fmt::Write;

/// A longer jump forward is written as `#line`, not as empty lines.
const MAX_EMPTY_LINES: u32 = 64;
/// Indentation is copied up to this many bytes, since a file may be entered again and again.
const MAX_INDENTATION: usize = 120;
/// Macros can repeat a long token, so the limit on tokens does not bound the text.
const MAX_BYTES: usize = 2 * Sources::MAX_BYTES;

struct Printer<'a> {
    sources: &'a Sources,
    names: &'a Names,
    lines: Vec<Line<'a>>,
    out: String,
    /// What the reader of the text takes the current line to be.
    at: Line<'a>,
    /// The last token, if it is on the current line.
    previous: Option<Token>,
    /// Whether `#line` gives its own number, as in old versions, and not that of the next line.
    numbers_itself: bool,
    /// Whether `#version` is yet to come. No other directive may stand before it.
    awaits_version: bool,
    /// Where the extension that lets `#line` name files can be enabled, until it is.
    extension_place: Option<usize>,
}

impl Frontend {
    /// The text of a source after preprocessing. It keeps `#version`, `#extension` and `#pragma`.
    pub fn preprocessed(
        &mut self,
        input: Input<'_>,
        options: &Options<'_>,
        is_vulkan: bool,
    ) -> Result<String, Refused> {
        self.start();
        let mut kept = Vec::new();
        let header = self.run_preprocessor(input, options, is_vulkan, Some(&mut kept)).ok_or(Refused)?;
        if let Some(comment) = self.tokens.iter().find(|token| token.kind == Kind::OpenComment) {
            error!(self.space, comment.span, "this comment has no end");
        }
        self.space.report.verdict()?;
        kept.retain(|directive| directive.text != "#pragma once");
        let lines = self.sources.lines();
        let mut printer = Printer {
            sources: &self.sources,
            names: &self.space.names,
            at: lines[0],
            lines,
            out: String::new(),
            previous: None,
            numbers_itself: !header.version.is_from(330, 100),
            awaits_version: kept
                .first()
                .is_some_and(|first| first.place == Some(0) && first.text.starts_with("#version")),
            extension_place: Some(0),
        };
        let mut kept = kept.iter().peekable();
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some(directive) = kept.next_if(|directive| directive.place == Some(index)) {
                printer.directive(directive);
            }
            if token.kind != Kind::End {
                printer.token(token);
            }
            if printer.out.len() > MAX_BYTES {
                error!(self.space, token.span, "the preprocessed text is over {} MB", MAX_BYTES >> 20);
                return Err(Refused);
            }
        }
        printer.end_line();
        Ok(printer.out)
    }
}

impl<'a> Printer<'a> {
    fn directive(&mut self, directive: &Kept) {
        self.end_line();
        self.go_to(directive.span);
        // A comment inside it may have had line breaks.
        self.out += directive.text.replace('\n', " ").trim_end();
        self.break_line();
        if std::mem::take(&mut self.awaits_version) {
            self.extension_place = Some(self.out.len());
        }
    }

    fn token(&mut self, token: Token) {
        let line = self.go_to(token.span);
        match self.previous.replace(token) {
            Some(previous) if self.needs_space(previous, token) => self.out.push(' '),
            Some(_) => {}
            None => {
                let before = self.sources.bytes(Span { start: line.start, end: token.span.start });
                let blanks = before.iter().take(MAX_INDENTATION).take_while(|byte| matches!(byte, b' ' | b'\t'));
                self.out.extend(blanks.map(|&byte| char::from(byte)));
            }
        }
        self.out += token.text(self.names);
    }

    /// Tokens that touch in the source still do. Those from macros are kept apart wherever they could join.
    fn needs_space(&self, left: Token, right: Token) -> bool {
        let is_written = |token: Token| self.sources.bytes(token.span) == token.text(self.names).as_bytes();
        let before = self.sources.bytes(Span { start: right.span.start.saturating_sub(1), end: right.span.start });
        if is_written(left) && is_written(right) && (left.span.end == right.span.start || before == b" ") {
            return left.span.end != right.span.start;
        }
        !matches!(
            (left.kind, right.kind),
            (Kind::OpenParen | Kind::OpenBracket, _)
                | (_, Kind::CloseParen | Kind::CloseBracket | Kind::Comma | Kind::Semicolon)
                | (Kind::Word, Kind::OpenParen | Kind::OpenBracket | Kind::Dot)
                | (Kind::CloseParen | Kind::CloseBracket, Kind::Dot | Kind::OpenBracket)
                | (Kind::Dot, Kind::Word)
        )
    }

    fn break_line(&mut self) {
        self.out.push('\n');
        (self.previous, self.at.number) = (None, self.at.number.saturating_add(1));
    }

    fn end_line(&mut self) {
        if self.previous.is_some() {
            self.break_line();
        }
    }

    /// Moves on to the line of a span, and gives that line. The tokens of a macro's use never move back.
    fn go_to(&mut self, span: Span) -> Line<'a> {
        let line = self.lines[self.lines.partition_point(|line| line.start <= span.start).saturating_sub(1)];
        let is_behind = line.number < self.at.number;
        if self.awaits_version || line.run == self.at.run && is_behind {
            let empty = if line.run == self.at.run { line.number.saturating_sub(self.at.number) } else { 0 };
            (0..empty).for_each(|_| self.break_line());
        } else if line.file != self.at.file || is_behind || line.number - self.at.number > MAX_EMPTY_LINES {
            self.renumber(line);
        } else {
            (self.at.number..line.number).for_each(|_| self.break_line());
            self.at.run = line.run;
        }
        line
    }

    fn renumber(&mut self, line: Line<'a>) {
        self.end_line();
        let number = |number: u32| number.saturating_sub(self.numbers_itself.into());
        _ = write!(self.out, "#line {}", number(line.number));
        if line.file != self.at.file {
            _ = write!(self.out, " {}", quoted(line.file));
            if let Some(place) = self.extension_place.take() {
                let next = number(self.out[..place].matches('\n').count() as u32 + 1);
                let file = quoted(self.lines[0].file);
                self.out.insert_str(
                    place,
                    &format!("#extension GL_GOOGLE_include_directive : enable\n#line {next} {file}\n"),
                );
            }
        }
        self.out.push('\n');
        self.at = line;
    }
}

/// `#line` has no escapes, so what would end its name is replaced.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace(['"', '\n', '\r'], "?"))
}
