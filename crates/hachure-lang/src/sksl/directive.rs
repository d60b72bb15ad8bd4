//! Text to tokens, and the few lines that may start with `#`.

use crate::diagnostic::error;
use crate::lexer::{Kind, Lexer};
use crate::names::Name;
use crate::parse::Workspace;
use crate::{Frontend, Input, Refused, Span};

impl Frontend {
    pub(super) fn tokenize_sksl(&mut self, input: Input<'_>) -> Result<Directives, Refused> {
        let (space, mut directives) = (&mut self.space, Directives::default());
        let span = self.sources.add(input, Span::NONE, &mut space.report)?;
        let (text, mut lexer) = (self.sources.text(span), Lexer::new(span.start));
        self.tokens.clear();
        loop {
            let token = lexer.next_inlined(text, &mut space.names);
            if token.kind != Kind::Hash {
                self.tokens.push(token);
                if token.kind == Kind::End {
                    return Ok(directives);
                }
                continue;
            }
            directives.read(space, token.span, lexer.rest_of_line(text), self.tokens.is_empty());
        }
    }
}

/// What the lines that start with `#` have said.
#[derive(Default)]
pub(super) struct Directives {
    pub is_es3: bool,
    /// The first `#extension`.
    pub extension: Option<Span>,
    /// What a `#define` names. It has been refused, so the uses are not.
    pub macros: Vec<Name>,
}

impl Directives {
    #[cold]
    fn read(&mut self, space: &mut Workspace, hash: Span, line: &str, is_first: bool) {
        let span = Span { start: hash.start, end: hash.start + 1 + line.len() as u32 };
        match line.replace(':', " : ").replace('(', " ( ").split_whitespace().collect::<Vec<_>>()[..] {
            ["version", number @ ("100" | "300")] if is_first => self.is_es3 = number == "300",
            ["version", ..] => error!(space, span, "SkSL has only `#version 100` and `#version 300`, before all code")
                .help("write no `es` after it"),
            ["extension", _, ":", "require" | "enable" | "warn" | "disable"] => {
                self.extension = self.extension.or(Some(span))
            }
            ["extension", ..] => _ = error!(space, span, "expected `#extension NAME : require`, or another behaviour"),
            ref words => {
                error!(space, span, "SkSL has no preprocessor")
                    .help("instead of `#define`, write a `const` or a function");
                if let ["define", name, ..] = words {
                    self.macros.push(space.names.intern(name));
                }
            }
        }
    }
}
