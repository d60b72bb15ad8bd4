//! Text to tokens.

use crate::Span;
use crate::names::{Name, Names};
use crate::tree::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// For each byte: the token that it is alone, and whether it can be part of a longer one.
static BY_BYTE: [(Kind, bool); 256] = {
    let mut table = [(Kind::Stray, false); 256];
    let mut row = 0;
    while row < PUNCTUATION.len() {
        match PUNCTUATION[row].0.as_bytes() {
            [only] => table[*only as usize].0 = PUNCTUATION[row].1,
            longer => (table[longer[0] as usize].1, table[longer[1] as usize].1) = (true, true),
        }
        row += 1;
    }
    table
};

static IS_IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

impl Kind {
    /// How punctuation is written.
    pub fn spelling(self) -> &'static str {
        PUNCTUATION.iter().find(|&&(_, kind)| kind == self).map_or("", |&(text, _)| text)
    }
}

#[derive(Clone, Copy, Debug)]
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

    /// Whether the line has no more tokens.
    pub fn is_at_line_end(&mut self, text: &str) -> bool {
        self.skip_blanks(text.as_bytes());
        self.starts_line || self.at == text.len()
    }

    /// Skips to the next `#` that starts a line, and says whether there is one.
    pub fn skip_to_directive(&mut self, text: &str) -> bool {
        let bytes = text.as_bytes();
        loop {
            self.skip_blanks(bytes);
            match bytes.get(self.at) {
                None => return false,
                Some(b'#') if self.starts_line => return true,
                Some(_) => self.starts_line = false,
            }
            self.at = memchr::memchr2(b'\n', b'/', &bytes[self.at + 1..]).map_or(bytes.len(), |len| self.at + 1 + len);
        }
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
                b' ' | b'\t' | 0x0b | 0x0c => self.at += 1,
                b'\n' => (self.at, self.starts_line) = (self.at + 1, true),
                b'/' => match comment_len(&bytes[self.at..]) {
                    Some(len) => self.at += len,
                    None => return,
                },
                _ => return,
            }
        }
    }

    #[inline]
    pub fn next(&mut self, text: &str, names: &mut Names) -> Token {
        let bytes = text.as_bytes();
        self.skip_blanks(bytes);
        let (start, rest) = (self.at, &bytes[self.at..]);
        let (kind, len) = match *rest {
            [] => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_len(rest)),
            [first, ..] if IS_IN_WORD[usize::from(first)] => (Kind::Word, word_len(rest)),
            [b'/', b'*', ..] => (Kind::OpenComment, rest.len()),
            [b'"', ..] => quoted_len(rest).map_or((Kind::Stray, 1), |len| (Kind::Text, len)),
            [0x80..=0xff, ..] => (Kind::Stray, text[start..].chars().next().map_or(1, char::len_utf8)),
            [first, second, ..] if BY_BYTE[usize::from(first)].1 && BY_BYTE[usize::from(second)].1 => {
                let mut longer = PUNCTUATION.iter().take_while(|(text, _)| text.len() > 1);
                let found = longer.find(|(text, _)| text.as_bytes()[0] == first && rest.starts_with(text.as_bytes()));
                found.map_or((BY_BYTE[usize::from(first)].0, 1), |&(text, kind)| (kind, text.len()))
            }
            [first, ..] => (BY_BYTE[usize::from(first)].0, 1),
        };
        self.at += len;
        let has_name = matches!(kind, Kind::Word | Kind::Number | Kind::Text | Kind::Stray);
        Token {
            kind,
            starts_line: std::mem::take(&mut self.starts_line),
            is_spent: false,
            name: if has_name { names.intern(&text[start..self.at]) } else { Name::NONE },
            span: Span { start: self.base + start as u32, end: self.offset() },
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

fn comment_len(rest: &[u8]) -> Option<usize> {
    match rest.get(1)? {
        b'/' => Some(memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
        b'*' => memchr::memchr_iter(b'/', rest).find(|&at| at > 2 && rest[at - 1] == b'*').map(|at| at + 1),
        _ => None,
    }
}

#[inline]
fn word_len(rest: &[u8]) -> usize {
    rest.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)]).unwrap_or(rest.len())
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
    len + word_len(&rest[len..])
}
