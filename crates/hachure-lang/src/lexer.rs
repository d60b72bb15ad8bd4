//! Text to tokens.

use crate::Span;
use crate::names::{Name, Names, SHORT, padded};
use crate::tree::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    /// Anything that starts like a number, with its suffix.
    Number,
    /// Text in quotes, within one line.
    Text,
    /// A binary operator, of which `+` and `-` are also unary.
    Operator(Operator),
    /// A compound assignment.
    Update(Operator),
    /// `++` or `--`.
    Step(Operator),
    Assign,
    Bang,
    Tilde,
    Question,
    Colon,
    Semicolon,
    Comma,
    Dot,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Hash,
    Paste,
    /// A character that no token has.
    Stray,
    /// A `/*` without its end.
    OpenComment,
    End,
}

/// The longest text in quotes. It bounds the search for an end that is not there.
const MAX_TEXT_LEN: usize = 1024;

/// The punctuation, with each spelling before its own prefixes.
#[rustfmt::skip]
const PUNCTUATION: [(&str, Kind); 47] = {
    use {Kind::*, crate::tree::Operator::*};
    [
        ("<<=", Update(ShiftLeft)), (">>=", Update(ShiftRight)), ("<<", Operator(ShiftLeft)), (">>", Operator(ShiftRight)),
        ("<=", Operator(LessEqual)), (">=", Operator(GreaterEqual)), ("==", Operator(Equal)), ("!=", Operator(NotEqual)),
        ("&&", Operator(And)), ("||", Operator(Or)), ("^^", Operator(Xor)), ("++", Step(Add)), ("--", Step(Subtract)),
        ("+=", Update(Add)), ("-=", Update(Subtract)), ("*=", Update(Multiply)), ("/=", Update(Divide)),
        ("%=", Update(Remainder)), ("&=", Update(BitAnd)), ("|=", Update(BitOr)), ("^=", Update(BitXor)), ("##", Paste),
        ("+", Operator(Add)), ("-", Operator(Subtract)), ("*", Operator(Multiply)), ("/", Operator(Divide)),
        ("%", Operator(Remainder)), ("&", Operator(BitAnd)), ("|", Operator(BitOr)), ("^", Operator(BitXor)),
        ("<", Operator(Less)), (">", Operator(Greater)), ("=", Assign), ("!", Bang), ("~", Tilde), ("?", Question),
        (":", Colon), (";", Semicolon), (",", Comma), (".", Dot), ("(", OpenParen), (")", CloseParen),
        ("[", OpenBracket), ("]", CloseBracket), ("{", OpenBrace), ("}", CloseBrace), ("#", Hash),
    ]
};

/// What a byte starts.
#[derive(Clone, Copy)]
enum Start {
    Word,
    /// A token that is never longer.
    Alone(Kind),
    /// That token, or a longer one.
    Prefix(Kind),
    Blank,
    LineBreak,
    /// A number, a comment, a text or a stray character, or else `.` or a division.
    Other,
}

static STARTS: [Start; 256] = {
    let mut table = [Start::Other; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = match index as u8 {
            b'\n' => Start::LineBreak,
            byte if is_blank(byte) => Start::Blank,
            byte if is_in_word(byte) && !byte.is_ascii_digit() => Start::Word,
            _ => Start::Other,
        };
        index += 1;
    }
    // The longer spellings stand first, so they are met last.
    let mut row = PUNCTUATION.len();
    while row > 0 {
        row -= 1;
        let (text, kind) = (PUNCTUATION[row].0.as_bytes(), PUNCTUATION[row].1);
        let start = &mut table[text[0] as usize];
        *start = match (text, *start) {
            ([b'.' | b'/', ..], _) => Start::Other,
            ([_], _) => Start::Alone(kind),
            (_, Start::Alone(kind)) => Start::Prefix(kind),
            (_, start) => start,
        };
    }
    table
};

#[inline(always)]
const fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)
}

#[inline(always)]
const fn is_in_word(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

impl Kind {
    /// How punctuation is written.
    pub fn spelling(self) -> &'static str {
        PUNCTUATION.iter().find(|&&(_, kind)| kind == self).map_or("", |&(text, _)| text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    /// Whether only white space and comments stand before it on its line.
    pub starts_line: bool,
    /// Whether it names a macro that must not be expanded again.
    pub is_spent: bool,
    /// The spelling of a word, a number, a text or a stray character.
    pub name: Name,
    pub span: Span,
}

impl Token {
    pub fn text<'a>(&self, names: &'a Names) -> &'a str {
        if self.name == Name::NONE { self.kind.spelling() } else { &names[self.name] }
    }
}

/// A position in a text.
#[derive(Clone, Copy, Debug)]
pub struct Lexer {
    /// The offset of the text in the source map.
    base: u32,
    at: usize,
    starts_line: bool,
}

impl Lexer {
    pub fn new(base: u32) -> Lexer {
        Lexer { base, at: 0, starts_line: true }
    }

    /// The offset in the source map of what comes next.
    pub fn offset(&self) -> u32 {
        self.base + self.at as u32
    }

    /// What comes next, and all after it.
    pub fn rest<'t>(&self, text: &'t str) -> &'t [u8] {
        &text.as_bytes()[self.at..]
    }

    /// Whether it has passed a line break since its last token.
    pub fn starts_line(&self) -> bool {
        self.starts_line
    }

    /// Passes some bytes without reading them.
    pub fn skip(&mut self, len: usize, starts_line: bool) {
        (self.at, self.starts_line) = (self.at + len, starts_line);
    }

    /// Whether the line has no more tokens.
    pub fn is_at_line_end(&mut self, text: &str) -> bool {
        self.skip_blanks(text.as_bytes());
        self.starts_line || self.at == text.len()
    }

    /// Goes back to the token that it gave last.
    #[inline]
    pub fn put_back(&mut self, token: Token) {
        (self.at, self.starts_line) = ((token.span.start - self.base) as usize, token.starts_line);
    }

    /// Skips to the next directive and past its name, which it gives with the span from the `#` on.
    pub fn skip_to_directive<'t>(&mut self, text: &'t str) -> Option<(&'t [u8], Span)> {
        let bytes = text.as_bytes();
        while let Some(gap) = memchr::memchr2(b'#', b'/', &bytes[self.at..]) {
            let (before, rest) = bytes[self.at..].split_at(gap);
            if !rest.starts_with(b"//") {
                let last = before.iter().rfind(|&&byte| !is_blank(byte));
                self.starts_line = last.map_or(self.starts_line, |&byte| byte == b'\n');
            }
            self.at += gap;
            if let Some(len) = comment_len(rest) {
                self.at += len;
                continue;
            } else if rest.starts_with(b"/*") {
                break;
            }
            let start = self.offset();
            self.at += 1;
            if std::mem::take(&mut self.starts_line) && rest[0] == b'#' && !self.is_at_line_end(text) {
                let name = &bytes[self.at..][..word_len(&bytes[self.at..])];
                self.at += name.len();
                return Some((name, Span { start, end: self.offset() }));
            }
        }
        self.at = bytes.len();
        None
    }

    /// Takes the rest of the line as it is written, without a comment at its end.
    pub fn rest_of_line<'t>(&mut self, text: &'t str) -> &'t str {
        let (start, mut end, bytes) = (self.at, self.at, text.as_bytes());
        while !self.is_at_line_end(text) {
            let quoted = (bytes[self.at] == b'"').then(|| text[self.at + 1..].find(['"', '\n'])).flatten();
            self.at += quoted.filter(|len| bytes[self.at + 1 + len] == b'"').map_or(1, |len| len + 2);
            end = self.at;
        }
        text[start..end].trim_start()
    }

    #[inline]
    fn skip_blanks(&mut self, bytes: &[u8]) {
        while let Some(&byte) = bytes.get(self.at) {
            match byte {
                _ if is_blank(byte) => self.at += 1,
                b'\n' => self.break_line(bytes),
                b'/' => match comment_len(&bytes[self.at..]) {
                    Some(len) => self.at += len,
                    None => return,
                },
                _ => return,
            }
        }
    }

    /// Passes a line break, and the spaces that the next line starts with.
    #[inline(always)]
    fn break_line(&mut self, bytes: &[u8]) {
        self.at += 1 + leading(&bytes[self.at + 1..], |byte| byte == b' ');
        self.starts_line = true;
    }

    pub fn next(&mut self, text: &str, names: &mut Names) -> Token {
        self.next_inlined(text, names)
    }

    /// [`Lexer::next`], for the loop that reads most tokens.
    #[inline(always)]
    pub fn next_inlined(&mut self, text: &str, names: &mut Names) -> Token {
        let bytes = text.as_bytes();
        // No branch could be predicted here.
        self.at += usize::from(bytes.get(self.at) == Some(&b' '));
        let (kind, len, has_name) = loop {
            let rest = &bytes[self.at..];
            let Some(&first) = rest.first() else { break (Kind::End, 0, false) };
            match STARTS[usize::from(first)] {
                Start::Word => break (Kind::Word, word_len(rest), true),
                Start::Alone(kind) => break (kind, 1, false),
                Start::Prefix(kind) if rest.get(1).is_none_or(|&next| next != first && next != b'=') => {
                    break (kind, 1, false);
                }
                Start::Blank => self.at += 1,
                Start::LineBreak => self.break_line(bytes),
                _ => match *rest {
                    [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => break (Kind::Number, number_len(rest), true),
                    [b'.', ..] => break (Kind::Dot, 1, false),
                    _ if let Some(len) = comment_len(rest) => self.at += len,
                    _ => {
                        let (kind, len) = rare_token(&text[self.at..]);
                        break (kind, len, matches!(kind, Kind::Text | Kind::Stray));
                    }
                },
            }
        };
        let start = self.at;
        self.at += len;
        Token {
            kind,
            starts_line: std::mem::take(&mut self.starts_line),
            is_spent: false,
            name: if has_name { names.intern_part(text, start..self.at) } else { Name::NONE },
            span: Span { start: self.base + start as u32, end: self.offset() },
        }
    }
}

/// The kind and the length of a token that is no word, no number and none of the usual signs.
fn rare_token(text: &str) -> (Kind, usize) {
    let rest = text.as_bytes();
    match rest {
        [b'/', b'*', ..] => (Kind::OpenComment, rest.len()),
        [b'"', ..] => quoted_len(rest).map_or((Kind::Stray, 1), |len| (Kind::Text, len)),
        _ => {
            let is_it = |(each, _): &&(&str, Kind)| each.as_bytes()[0] == rest[0] && rest.starts_with(each.as_bytes());
            let stray = || (Kind::Stray, text.chars().next().map_or(1, char::len_utf8));
            PUNCTUATION.iter().find(is_it).map_or_else(stray, |&(each, kind)| (kind, each.len()))
        }
    }
}

#[cold]
fn quoted_len(rest: &[u8]) -> Option<usize> {
    let mut is_escaped = true;
    let is_end = |&byte: &u8| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    };
    rest.iter().take(MAX_TEXT_LEN).take_while(|&&byte| byte != b'\n').position(is_end).map(|at| at + 1)
}

#[inline]
fn comment_len(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'/', b'/', ..] => Some(memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
        [b'/', b'*', ..] => block_comment_len(rest),
        _ => None,
    }
}

fn block_comment_len(rest: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'/', rest).find(|&at| at > 2 && rest[at - 1] == b'*').map(|at| at + 1)
}

/// How many of the first [`SHORT`] bytes in a row pass a test that 0 fails. It compiles to vector code without a branch.
#[inline(always)]
fn leading(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    let mut chunk = padded(bytes);
    chunk.iter_mut().for_each(|byte| *byte = if test(*byte) { 0 } else { u8::MAX });
    u128::from_le_bytes(chunk).trailing_zeros() as usize / 8
}

#[inline(always)]
fn word_len(rest: &[u8]) -> usize {
    match leading(rest, is_in_word) {
        SHORT => SHORT + rest[SHORT..].iter().take_while(|&&byte| is_in_word(byte)).count(),
        len => len,
    }
}

fn number_len(rest: &[u8]) -> usize {
    let digits = |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut len = digits(0);
    if rest.get(len) == Some(&b'.') {
        len = digits(len + 1);
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = rest[len..] {
        len += 2;
    }
    len + rest[len..].iter().take_while(|&&byte| is_in_word(byte)).count()
}
