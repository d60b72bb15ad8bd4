//! Tokens, and a cursor over them.

use crate::{Error, Result, Span, bail, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a number or the like.
    Word,
    /// A name after this sigil.
    Name(u8),
    String,
    Punctuation,
    /// A new line or `;`.
    Break,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// What a string says, or the source name that a name or word stands for.
    pub fn meaning(&self) -> String {
        let text = if matches!(self.kind, Kind::Name(_)) { &self.text[1..] } else { self.text };
        let Some(quoted) = text.strip_prefix('"') else {
            let name = text.split('.').next().unwrap_or_default();
            return if name.starts_with(|c: char| c.is_ascii_digit()) { String::new() } else { name.into() };
        };
        let mut pieces = quoted.split('"').next().unwrap_or_default().split('\\');
        let mut meaning = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let escape = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
            meaning.push(escape.map_or('\\', char::from));
            meaning.push_str(&piece[if escape.is_some() { 2 } else { 0 }..]);
        }
        meaning
    }
}

pub(super) struct Cursor<'a> {
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Cursor<'a>> {
        ensure!(text.len() < 1 << 28, Span(0), "the text is too long");
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let (kind, len) = scan(&text.as_bytes()[at..]).map_err(|error| error.or_at(Span(at as u32)))?;
            tokens.extend(kind.map(|kind| Token { kind, text: &text[at..at + len], span: Span(at as u32) }));
            at += len;
        }
        tokens.push(Token { kind: Kind::End, text: "", span: Span(at as u32) });
        Ok(Cursor { tokens, at: 0 })
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.at += usize::from(found);
        found
    }

    pub fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.next())
    }

    pub fn skip_breaks(&mut self) {
        while self.eat_kind(Kind::Break).is_some() {}
    }

    pub fn is_at_statement_end(&self) -> bool {
        matches!(self.peek().kind, Kind::Break | Kind::End) || self.peek().text == "}"
    }

    pub fn expected(&self, what: &str) -> Error {
        let Token { text, span, .. } = self.peek();
        match text {
            "" | "\n" => Error::new(span, format_args!("expected {what} before the end of the line")),
            _ => Error::new(span, format_args!("expected {what}, found `{text}`")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self, sigil: u8) -> Result<Token<'a>> {
        self.eat_kind(Kind::Name(sigil)).ok_or_else(|| self.expected(&format!("a name with `{}`", char::from(sigil))))
    }

    /// The next token, if `read` understands it.
    pub fn eat_as<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek().text).inspect(|_| _ = self.next())
    }

    pub fn expect_as<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.eat_as(read).ok_or_else(|| self.expected(what))
    }

    pub fn word(&mut self) -> Result<u32> {
        self.expect_as("a number", |text| integer(text)?.try_into().ok())
    }
}

pub(super) fn integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| i128::from_str_radix(hex, 16).ok())
}

/// The kind and length of the first token. Space and comments have no kind.
fn scan(text: &[u8]) -> Result<(Option<Kind>, usize)> {
    let word_end = |from: usize| {
        let is_sign = |at: usize| matches!(text[at], b'-' | b'+') && text[at - 1] == b'e';
        let is_part = |at: usize| text[at].is_ascii_alphanumeric() || matches!(text[at], b'_' | b'.') || is_sign(at);
        (from..text.len()).find(|&at| !is_part(at)).unwrap_or(text.len())
    };
    let string_end = |from: usize| match text[from..].iter().position(|&byte| byte == b'"') {
        Some(len) => Ok(from + len + 1),
        None => bail!(Span::NONE, "the string does not end"),
    };
    Ok(match *text {
        [b'/', b'/', ..] => (None, text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())),
        [b' ' | b'\t' | b'\r', ..] => (None, 1),
        [b'\n' | b';', ..] => (Some(Kind::Break), 1),
        [b'"', ..] => (Some(Kind::String), string_end(1)?),
        [sigil @ (b'%' | b'@' | b'!' | b'$'), b'"', ..] => (Some(Kind::Name(sigil)), word_end(string_end(2)?)),
        [sigil @ (b'%' | b'@' | b'!' | b'$'), ..] => (Some(Kind::Name(sigil)), word_end(1)),
        [b'-', b'>', ..] => (Some(Kind::Punctuation), 2),
        [b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z', ..] => (Some(Kind::Word), word_end(1)),
        [byte, ..] if b"{}[]()<>,:=*#".contains(&byte) => (Some(Kind::Punctuation), 1),
        _ => bail!(Span::NONE, "unexpected character"),
    })
}
