//! Joins the lines that end in a backslash.

const CONTINUATION: &str = "\\\n";

/// What a place in the text is inside of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Code,
    LineComment,
    BlockComment,
}

impl Within {
    /// Where one is after some text.
    fn after(mut self, mut text: &[u8]) -> Within {
        loop {
            (self, text) = match (self, text) {
                (_, []) => return self,
                (Within::Code, [b'/', b'/', rest @ ..]) => (Within::LineComment, rest),
                (Within::Code, [b'/', b'*', rest @ ..]) => (Within::BlockComment, rest),
                (Within::LineComment, [b'\n', rest @ ..]) | (Within::BlockComment, [b'*', b'/', rest @ ..]) => {
                    (Within::Code, rest)
                }
                (_, [_, rest @ ..]) => (self, rest),
            };
        }
    }
}

/// The text with its continued lines joined, if it has any. Every word that is not split itself keeps its place.
pub fn splice(text: &str, continues_comments: impl FnOnce() -> bool) -> Option<String> {
    memchr::memchr_iter(b'\\', text.as_bytes()).find(|&at| text.as_bytes().get(at + 1) == Some(&b'\n'))?;
    let (continues_comments, is_unicode) = (continues_comments(), !text.contains(char::REPLACEMENT_CHARACTER));
    let (mut joined, mut owed, mut within) = (String::with_capacity(text.len()), 0, Within::Code);
    for (index, mut piece) in text.split(CONTINUATION).enumerate() {
        // In Shift-JIS, GBK and Big5 the byte of a backslash can be the second half of a character.
        let ends_character = !is_unicode && joined.ends_with(|last: char| !last.is_ascii());
        if within == Within::LineComment && (!continues_comments || ends_character) {
            joined.push_str(CONTINUATION);
            within = Within::Code;
        } else if index > 0 {
            owed += CONTINUATION.len();
        }
        within = within.after(piece.as_bytes());
        let in_word = joined.ends_with(|c: char| !c.is_ascii_whitespace());
        let word = if in_word { piece.find(|c: char| c.is_ascii_whitespace()).unwrap_or(piece.len()) } else { 0 };
        joined.push_str(&piece[..word]);
        piece = &piece[word..];
        if !piece.is_empty() {
            joined.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
        }
        joined.push_str(piece);
    }
    Some(joined)
}
