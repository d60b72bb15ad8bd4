//! Joins the lines that end in a backslash.

use std::cell::LazyCell;

const CONTINUATION: &str = "\\\n";

/// What a place in the text is inside of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Within {
    #[default]
    Code,
    LineComment,
    BlockComment,
}

impl Within {
    /// Where one is after some text.
    fn after(mut self, mut text: &[u8]) -> Within {
        loop {
            let sign = match self {
                Within::Code => b'/',
                Within::LineComment => b'\n',
                Within::BlockComment => b'*',
            };
            let Some(at) = memchr::memchr(sign, text) else { return self };
            (self, text) = match (self, &text[at + 1..]) {
                (Within::Code, [b'/', rest @ ..]) => (Within::LineComment, rest),
                (Within::Code, [b'*', rest @ ..]) => (Within::BlockComment, rest),
                (Within::LineComment, rest) | (Within::BlockComment, [b'/', rest @ ..]) => (Within::Code, rest),
                (_, rest) => (self, rest),
            };
        }
    }
}

/// A text whose continued lines have been joined. Every word that is not split itself has kept its place.
#[derive(Debug)]
pub struct Spliced {
    pub text: String,
    /// Whether a comment ends in a backslash that would continue it under other rules.
    pub has_cut_comments: bool,
}

/// Gives nothing if no line is continued.
pub fn splice(text: &str, continues_comments: bool) -> Option<Spliced> {
    let is_continuation = |&at: &usize| text.as_bytes().get(at + 1) == Some(&b'\n');
    let mut ends = memchr::memchr_iter(b'\\', text.as_bytes()).filter(is_continuation).peekable();
    ends.peek()?;
    let (mut joined, mut has_cut_comments) = (String::with_capacity(text.len()), false);
    let (mut start, mut owed, mut comments) = (0, 0, Comments::default());
    let is_unicode = LazyCell::new(|| !text.contains(char::REPLACEMENT_CHARACTER));
    for end in ends.chain([text.len()]) {
        let in_word = joined.ends_with(|c: char| !c.is_ascii_whitespace());
        let piece = &text[start..end];
        let word = if in_word { piece.find(|c: char| c.is_ascii_whitespace()).unwrap_or(piece.len()) } else { 0 };
        joined.push_str(&piece[..word]);
        if word < piece.len() {
            joined.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
        }
        joined.push_str(&piece[word..]);
        if end == text.len() {
            break;
        }
        comments.pass(piece);
        // In Shift-JIS, GBK and Big5 the byte of a backslash can be the second half of a character.
        let ends_character = joined.ends_with(|last: char| !last.is_ascii()) && !*is_unicode;
        if (!continues_comments || ends_character) && comments.ends_in_line_comment(&joined) {
            joined.push_str(CONTINUATION);
            has_cut_comments = true;
        } else {
            owed += CONTINUATION.len();
        }
        start = end + CONTINUATION.len();
    }
    Some(Spliced { text: joined, has_cut_comments })
}

/// Follows the comments of a growing text, but only as far as it must.
#[derive(Default)]
struct Comments {
    /// How much has been looked at, and where that ends.
    scanned: usize,
    within: Within,
    /// Whether the last line may have a `//`.
    has_slashes: bool,
}

impl Comments {
    /// Notes a piece that was added.
    fn pass(&mut self, piece: &str) {
        let last_break = memchr::memrchr(b'\n', piece.as_bytes());
        self.has_slashes = self.has_slashes && last_break.is_none() || piece[last_break.unwrap_or(0)..].contains("//");
    }

    fn ends_in_line_comment(&mut self, text: &str) -> bool {
        if self.has_slashes {
            (self.within, self.scanned) = (self.within.after(&text.as_bytes()[self.scanned..]), text.len());
        }
        self.has_slashes && self.within == Within::LineComment
    }
}
