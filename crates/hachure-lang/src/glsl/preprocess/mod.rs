//! The preprocessor: from texts to the tokens that the parser reads.
//!
//! A token that a macro makes has the span of the macro's use, so every diagnostic points at a line of the user's.

mod condition;
mod directive;
mod expand;
mod macros;
mod print;
mod segments;
mod splice;

use super::reuse::Reuse;
use super::version::Version;
use super::{Certainty, Options, Resolver};
use crate::diagnostic::{Report, error};
use crate::feature::{Feature, Features};
use crate::lexer::{Kind, Lexer, Token};
use crate::names::Names;
use crate::source::Cause;
use crate::{Input, Severity, Sources, Span};
pub use directive::STAGE_NAMES;
use hachure_ir::ExecutionModel;
pub use macros::Macros;
use macros::State;
pub use segments::Segments;
use splice::{Spliced, splice};

/// What diagnostics call the text that defines the macros of the options.
pub const HOST_MACROS: &str = "<defines>";
/// The name of a text whose macros the source may define differently.
pub const HOST_DEFAULTS: &str = "<the host's macros>";
/// The name of another such text. Its macros stand in for names that are no macros, so `defined` does not see them.
pub const HOST_ALIASES: &str = "<the host's aliases>";

/// What the directives have said about the source as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    /// What the enabled extensions add.
    pub extensions: Features,
    pub is_all_invariant: bool,
    /// The pragma that asks for Vulkan's memory model.
    pub memory_model: Option<Span>,
    /// What `#pragma shader_stage` names.
    pub stage: Option<ExecutionModel>,
}

/// A text that is being read.
#[derive(Debug)]
struct File {
    name: String,
    span: Span,
    /// The text with its continued lines joined, if it has any.
    spliced: Option<Spliced>,
    lexer: Lexer,
    /// How many conditionals were open at its start.
    outer_conditions: usize,
    /// An offset, and the number of its line.
    known_line: (u32, u32),
    number: u32,
}

/// An open conditional.
#[derive(Clone, Copy, Debug)]
struct Condition {
    span: Span,
    was_taken: bool,
    has_else: bool,
}

/// The memory that outlives one source.
#[derive(Debug, Default)]
pub struct Buffers {
    pub macros: Macros,
    pending: Vec<Token>,
    /// That of the last source.
    pub header: Option<Header>,
}

/// A directive that is meant for the compiler too, and so stays in preprocessed text.
#[derive(Debug)]
struct Kept {
    /// How many tokens come before it, once that is known.
    place: Option<usize>,
    span: Span,
    text: String,
}

pub struct Preprocessor<'a> {
    sources: &'a mut Sources,
    names: &'a mut Names,
    report: &'a mut Report,
    macros: &'a mut Macros,
    /// What expansions have made and is yet to be read, with the next token last. A [`Kind::End`] with a name marks
    /// the end of that macro's expansion, and one without is a barrier.
    pending: &'a mut Vec<Token>,
    options: &'a Options<'a>,
    is_vulkan: bool,
    resolver: Option<Resolver<'a>>,
    header: Header,
    file: File,
    /// The files that include it.
    outer: Vec<File>,
    conditions: Vec<Condition>,
    /// The files that have `#pragma once`.
    read_once: Vec<String>,
    includes: u32,
    /// Whether anything has come that `#version` must stand before.
    has_begun: bool,
    /// The latest call of a macro, from its name to its closing parenthesis, on whose line its body stands.
    call: Span,
    /// How many more tokens macros may make.
    budget: usize,
    /// How many of the errors are about files that could not be included.
    missing: usize,
    /// Whether a token has come that is no part of a directive.
    has_code: bool,
    /// The directives that stay in preprocessed text, if they are wanted.
    kept: Option<&'a mut Vec<Kept>>,
    /// What earlier sources have shown, if this one is read with it.
    segments: Option<&'a mut Segments>,
}

impl Header {
    const DEFAULT: Header = Header {
        version: Version::DEFAULT,
        extensions: Features::of(&[]),
        is_all_invariant: false,
        memory_model: None,
        stage: None,
    };

    fn continues_comments(&self) -> bool {
        self.version.features().union(self.extensions).has(Feature::ContinuedComments)
    }
}

impl File {
    fn open(sources: &Sources, name: &str, span: Span, header: &Header, outer_conditions: usize) -> File {
        let (spliced, lexer) = (splice(sources.text(span), header.continues_comments()), Lexer::new(span.start));
        File { name: name.to_owned(), span, spliced, lexer, outer_conditions, known_line: (span.start, 1), number: 0 }
    }

    #[inline]
    fn parts<'s>(&'s mut self, sources: &'s Sources) -> (&'s mut Lexer, &'s str) {
        (&mut self.lexer, self.spliced.as_ref().map_or_else(|| sources.text(self.span), |spliced| &spliced.text))
    }
}

impl crate::Frontend {
    /// Makes the tokens of one source. Gives nothing if they are not worth parsing, or are for another stage.
    pub(super) fn preprocess(&mut self, input: Input<'_>, options: &Options<'_>, is_vulkan: bool) -> Option<Header> {
        let header = self.run_preprocessor(input, options, is_vulkan, None)?;
        if header.stage.is_some_and(|own| own != options.model) {
            error!(self.space, Span::NONE, "`#pragma shader_stage` names another stage than the source is read for");
            return None;
        }
        (options.certainty != Certainty::Unknown).then_some(header)
    }

    /// The stage that `#pragma shader_stage` names in a source.
    pub fn find_stage(&mut self, input: Input<'_>, options: &Options<'_>, is_vulkan: bool) -> Option<ExecutionModel> {
        self.start();
        self.run_preprocessor(input, options, is_vulkan, None);
        self.declared_stage()
    }

    fn run_preprocessor(
        &mut self,
        input: Input<'_>,
        options: &Options<'_>,
        is_vulkan: bool,
        kept: Option<&mut Vec<Kept>>,
    ) -> Option<Header> {
        // Nothing of the last source may be left, even if this one cannot be read.
        self.tokens.clear();
        let mut segments = Reuse::active(&mut self.reuse).map(|reuse| &mut reuse.segments);
        segments.iter_mut().for_each(|segments| segments.begin_source());
        let (sources, report) = (&mut self.sources, &mut self.space.report);
        let span = sources.add(input, Span::NONE, report).ok()?;
        let mut header = Header::DEFAULT;
        if let Some((number, profile)) = options.glslang().and_then(|glslang| glslang.version) {
            let Some(version) = Version::parse(&number.to_string(), profile) else {
                let message = format_args!("the forced version {number}{} is unknown", profile.unwrap_or_default());
                report.add(Severity::Error, Span::NONE, message);
                return None;
            };
            header.version = version;
        }
        let file = File::open(sources, input.name, span, &header, 0);
        self.preprocessor.macros.clear();
        self.preprocessor.pending.clear();
        let mut preprocessor = Preprocessor {
            sources,
            names: &mut self.space.names,
            report,
            macros: &mut self.preprocessor.macros,
            pending: &mut self.preprocessor.pending,
            options,
            is_vulkan,
            resolver: options.resolver,
            header,
            file,
            outer: Vec::new(),
            conditions: Vec::new(),
            read_once: Vec::new(),
            includes: 0,
            has_begun: false,
            call: Span::NONE,
            budget: expand::MAX_TOKENS,
            missing: 0,
            has_code: false,
            kept,
            segments,
        };
        preprocessor.run(&mut self.tokens);
        // What follows a missing file is still whole, so its errors are worth finding.
        let (header, is_whole) = (preprocessor.header, preprocessor.report.errors == preprocessor.missing);
        self.preprocessor.header = Some(header);
        is_whole.then_some(header)
    }
}

impl Preprocessor<'_> {
    fn run(&mut self, tokens: &mut Vec<Token>) {
        let Options { defines, undefines, .. } = self.options;
        if defines.len() + undefines.len() > 0 {
            let mut lines = String::new();
            let defines = defines.iter().map(|(name, value)| ["#define", name, value]);
            for words in defines.chain(undefines.iter().map(|name| ["#undef", name, ""])) {
                // The space keeps a backslash at the end from continuing the line.
                lines += &(words.join(" ").replace(['\n', '\r'], " ") + " \n");
            }
            self.enter(Input { name: HOST_MACROS, bytes: lines.as_bytes() }, Span::NONE);
        }
        self.resume(tokens);
        loop {
            let token = if self.has_pending() { self.next_expanded(0) } else { self.take_plain_tokens(tokens) };
            self.place_kept(tokens);
            tokens.push(token);
            if token.kind == Kind::End {
                return;
            }
            (self.has_begun, self.has_code) = (true, true);
        }
    }

    /// Says how many tokens stand before the latest directives that are wanted.
    #[inline]
    fn place_kept(&mut self, tokens: &[Token]) {
        for directive in self.kept.iter_mut().flat_map(|kept| kept.iter_mut().rev()) {
            if directive.place.is_some() {
                break;
            }
            directive.place = Some(tokens.len());
        }
    }

    /// Takes the file's tokens and directives, and gives the first token that may come from a macro or ends the source.
    fn take_plain_tokens(&mut self, tokens: &mut Vec<Token>) -> Token {
        loop {
            let (shared, text) = self.file.parts(self.sources);
            let mut lexer = *shared;
            let token = loop {
                let token = lexer.next_inlined(text, self.names);
                if matches!(token.kind, Kind::Hash | Kind::End)
                    || self.macros.state(self.names, token.name) != State::Undefined
                {
                    break token;
                }
                tokens.push(token);
            };
            *shared = lexer;
            (self.has_begun, self.has_code) = (self.has_begun || !tokens.is_empty(), !tokens.is_empty());
            match token.kind {
                Kind::Hash if token.starts_line && self.is_boundary(token) => {
                    self.file.lexer.put_back(token);
                    self.cross_boundary(tokens);
                }
                Kind::Hash if token.starts_line => {
                    self.directive(token);
                    self.place_kept(tokens);
                }
                Kind::End => {
                    self.file.lexer.put_back(token);
                    self.end_segment(tokens);
                    if !self.leave() {
                        return token;
                    }
                }
                _ => {
                    self.pending.push(token);
                    return self.next_expanded(0);
                }
            }
            if self.report.is_full() {
                return Token { kind: Kind::End, ..token };
            }
            self.resume(tokens);
        }
    }

    /// Goes on with another file, and afterwards with this one.
    fn enter(&mut self, input: Input<'_>, span: Span) {
        if super::REUSES && self.segments.is_some() && self.includes == 1 {
            // The includes then lie as far from the first token, though the host defines a few more macros.
            self.sources.pad_to(4096);
        }
        let Ok(text) = self.sources.add(input, span, self.report) else { return };
        if span != Span::NONE {
            self.sources.add_cause(text, Cause::Include(span));
        }
        let file = File::open(self.sources, input.name, text, &self.header, self.conditions.len());
        self.outer.push(std::mem::replace(&mut self.file, file));
    }

    #[inline]
    fn lex(&mut self) -> Token {
        let (lexer, text) = self.file.parts(self.sources);
        let token = lexer.next(text, self.names);
        if token.kind == Kind::Word {
            self.note_word(token.name);
        }
        token
    }

    /// The next token of the line.
    fn lex_in_line(&mut self) -> Option<Token> {
        let (lexer, text) = self.file.parts(self.sources);
        (!lexer.is_at_line_end(text)).then(|| self.lex())
    }

    fn rest_of_line(&mut self) -> String {
        let (lexer, text) = self.file.parts(self.sources);
        lexer.rest_of_line(text).to_owned()
    }

    /// The next token of the files that is no part of a directive.
    #[inline]
    fn next_from_file(&mut self) -> Token {
        loop {
            let token = self.lex();
            match token.kind {
                Kind::Hash if token.starts_line => self.directive(token),
                Kind::End if self.leave() => {}
                _ => return token,
            }
            if self.report.is_full() {
                return Token { kind: Kind::End, ..token };
            }
        }
    }

    /// Ends a file, and says whether another goes on.
    fn leave(&mut self) -> bool {
        self.spoil();
        if let Some(open) = self.conditions.drain(self.file.outer_conditions..).next_back() {
            error!(self, open.span, "this conditional has no `#endif`");
        }
        self.outer.pop().map(|outer| self.file = outer).is_some()
    }

    /// Reports what the rules forbid though drivers let it through.
    fn pedantic(&mut self, span: Span, message: std::fmt::Arguments<'_>) {
        self.report.add(if self.options.is_lenient { Severity::Warning } else { Severity::Error }, span, message);
    }

    /// The number of the line that an offset of this file is on.
    fn line_of(&mut self, offset: u32) -> u32 {
        let (start, line) = self.file.known_line;
        if (self.file.span.start..self.file.span.end).contains(&offset) {
            // A macro may use its arguments in any order.
            let breaks = self.sources.breaks(start.min(offset), start.max(offset)) as u32;
            let line = if offset < start { line.saturating_sub(breaks) } else { line.saturating_add(breaks) };
            self.file.known_line = (offset, line);
        }
        self.file.known_line.1
    }
}
