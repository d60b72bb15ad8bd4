//! The texts of one compilation, laid end to end so that one offset names a place in any of them.

mod lines;

use crate::diagnostic::Report;
use crate::{Refused, Severity};
pub use lines::Line;
use std::borrow::Cow;
use std::ops::Range;

/// A run of bytes in [`Sources`]. Its start is the [`hachure_ir::Span`] of the code made from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
}

impl Span {
    /// No place in particular.
    pub const NONE: Span = Span { start: u32::MAX, end: u32::MAX };

    /// The word that the IR blames.
    pub fn at(span: hachure_ir::Span) -> Span {
        Span { start: span.0, end: span.0 }
    }

    /// The span that is some bytes further on, modulo 2^32. No place stays none.
    #[must_use]
    #[inline]
    pub(crate) fn moved(self, by: u32) -> Span {
        let by = if self.start == u32::MAX { 0 } else { by };
        Span { start: self.start.wrapping_add(by), end: self.end.wrapping_add(by) }
    }

    /// From the start of this one to the end of a later one.
    #[must_use]
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }
}

impl From<Span> for hachure_ir::Span {
    fn from(span: Span) -> hachure_ir::Span {
        hachure_ir::Span(span.start)
    }
}

/// A named text, as [`decode`] reads it.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
}

/// A place as the user knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line, from 1, as `#line` has it.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of that line.
    pub text: &'a str,
    /// The bytes of `text` that the span covers.
    pub range: Range<usize>,
}

/// Says that the line at `start` has this number and file name. Each file begins with one, and `#line` adds more.
#[derive(Clone, Debug)]
struct Mark {
    start: u32,
    line: u32,
    name: Range<usize>,
    /// For the mark that begins a file, where the file ends.
    file_end: Option<u32>,
}

impl Mark {
    fn moved(&self, by: u32) -> Mark {
        let file_end = self.file_end.map(|end| end.wrapping_add(by));
        Mark { start: self.start.wrapping_add(by), file_end, ..self.clone() }
    }
}

/// Why some text is read at all.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    /// It is a file, which this directive includes.
    Include(Span),
    /// It is the use of a macro, whose definition has this name.
    Macro(Span),
}

impl Cause {
    fn moved(self, by: u32) -> Cause {
        match self {
            Cause::Include(directive) => Cause::Include(directive.moved(by)),
            Cause::Macro(name) => Cause::Macro(name.moved(by)),
        }
    }
}

/// The source map.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The offset of the first byte.
    origin: u32,
    text: String,
    names: String,
    /// Sorted by `start`.
    marks: Vec<Mark>,
    /// In the order of reading, so a macro comes before those that it uses.
    causes: Vec<(Span, Cause)>,
}

impl Sources {
    /// The most text that one compilation reads, includes counted.
    pub(crate) const MAX_BYTES: usize = 32 << 20;

    pub(crate) fn clear(&mut self) {
        self.origin = 0;
        self.text.clear();
        self.names.clear();
        self.marks.clear();
        self.causes.clear();
    }

    /// Adds a text, or reports why it cannot be read. A line break that is outside the span follows it.
    pub(crate) fn add(&mut self, input: Input<'_>, wanted_at: Span, report: &mut Report) -> Result<Span, Refused> {
        self.make_room(input.bytes.len(), wanted_at, report)?;
        let start = self.end();
        let text = decode(input.bytes);
        let text = text.trim_end_matches('\0');
        let mut copied = 0;
        for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
            self.text.push_str(&text[copied..at]);
            copied = at + 1;
            if text.as_bytes().get(copied) != Some(&b'\n') {
                self.text.push('\n');
            }
        }
        self.text.push_str(&text[copied..]);
        let end = self.end();
        self.text.push('\n');
        self.renumber(start, 1, Some(input.name));
        self.marks.last_mut().into_iter().for_each(|mark| mark.file_end = Some(end));
        if text.bytes().take(4).any(|byte| byte == 0) {
            let message = format_args!("the text has zero bytes, as UTF-32 or UTF-16 without a byte-order mark does");
            report.add(Severity::Error, Span { start, end: start }, message).help("save it as UTF-8");
            return Err(Refused);
        }
        Ok(Span { start, end })
    }

    /// The offset after the last text.
    fn end(&self) -> u32 {
        self.origin + self.text.len() as u32
    }

    /// Adds a blank line, so that the next text starts at a multiple of some bytes.
    pub(crate) fn pad_to(&mut self, bytes: usize) {
        self.text += &" ".repeat(bytes - 1 - self.text.len() % bytes);
        self.text.push('\n');
    }

    /// Adds the texts of another compilation. Gives how far its spans must be moved to become those of this one.
    pub(crate) fn append(&mut self, other: &Sources, report: &mut Report) -> Result<u32, Refused> {
        self.make_room(other.text.len(), Span::NONE, report)?;
        let (by, names_by) = (self.end().wrapping_sub(other.origin), self.names.len());
        self.text.push_str(&other.text);
        self.names.push_str(&other.names);
        let name = |mark: &Mark| mark.name.start + names_by..mark.name.end + names_by;
        self.marks.extend(other.marks.iter().map(|mark| Mark { name: name(mark), ..mark.moved(by) }));
        self.causes.extend(other.causes.iter().map(|&(text, cause)| (text.moved(by), cause.moved(by))));
        Ok(by)
    }

    /// Moves all texts to later offsets.
    pub(crate) fn move_by(&mut self, by: u32) {
        self.origin += by;
        self.marks.iter_mut().for_each(|mark| *mark = mark.moved(by));
        self.causes.iter_mut().for_each(|(text, cause)| (*text, *cause) = (text.moved(by), cause.moved(by)));
    }

    fn make_room(&self, bytes: usize, wanted_at: Span, report: &mut Report) -> Result<(), Refused> {
        if self.text.len() + bytes > Sources::MAX_BYTES {
            report.add(Severity::Error, wanted_at, format_args!("the source is over {} MB", Sources::MAX_BYTES >> 20));
            return Err(Refused);
        }
        Ok(())
    }

    /// Gives the line at `start` a number, and perhaps another file name.
    pub(crate) fn renumber(&mut self, start: u32, line: u32, name: Option<&str>) {
        let at = self.marks.partition_point(|mark| mark.start <= start);
        let name = match name {
            Some(name) => {
                self.names.push_str(name);
                self.names.len() - name.len()..self.names.len()
            }
            None => self.marks[at - 1].name.clone(),
        };
        self.marks.insert(at, Mark { start, line, name, file_end: None });
    }

    #[inline]
    pub(crate) fn add_cause(&mut self, text: Span, cause: Cause) {
        self.causes.push((text, cause));
    }

    /// The other places that bear on a span: the macro that is used there, and then the chain of includes.
    pub fn notes(&self, span: Span) -> Vec<(String, Span)> {
        let definition = self.causes.iter().find_map(|&(usage, cause)| match cause {
            Cause::Macro(name) if usage.start == span.start => Some(name),
            _ => None,
        });
        let includer = |inner: &Span| {
            self.causes.iter().find_map(|&(file, cause)| match cause {
                Cause::Include(directive) if (file.start..=file.end).contains(&inner.start) => Some(directive),
                _ => None,
            })
        };
        let includes = std::iter::successors(includer(&span), includer);
        let definition = definition.map(|name| (format!("the macro `{}` is defined here", self.word_at(name)), name));
        definition.into_iter().chain(includes.map(|directive| ("included from here".to_owned(), directive))).collect()
    }

    /// The text of a word's span. One that a continued line has split may end inside a character.
    fn word_at(&self, span: Span) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(span))
    }

    pub(crate) fn bytes(&self, span: Span) -> &[u8] {
        &self.text.as_bytes()[self.range(span)]
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        &self.text[self.range(span)]
    }

    #[inline]
    fn range(&self, span: Span) -> Range<usize> {
        (span.start - self.origin) as usize..(span.end - self.origin) as usize
    }

    /// How many lines end between two offsets.
    pub(crate) fn breaks(&self, start: u32, end: u32) -> usize {
        memchr::memchr_iter(b'\n', self.bytes(Span { start, end })).count()
    }

    /// Where a span is. An empty one stands for the word or character at its start.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let start = span.start.checked_sub(self.origin)? as usize;
        let (before, after) = self.text.split_at_checked(start).filter(|(_, after)| !after.is_empty())?;
        let mark = self.marks[..self.marks.partition_point(|mark| mark.start <= span.start)].last()?;
        let breaks = self.breaks(mark.start, span.start);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let rest = after.split('\n').next().unwrap_or_default();
        let len = match span.end.saturating_sub(span.start) as usize {
            0 => rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()).max(1),
            len => len,
        };
        let len = (len..rest.len()).find(|&len| rest.is_char_boundary(len)).unwrap_or(rest.len());
        Some(Location {
            file: &self.names[mark.name.clone()],
            line: mark.line.saturating_add(breaks as u32),
            column: before[line_start..].chars().count() as u32 + 1,
            text: &self.text[line_start..start + rest.len()],
            range: start - line_start..start - line_start + len,
        })
    }
}

/// The error for what [`decode`] could not read.
pub(crate) const NOT_UTF_8: &str = "the bytes here are not UTF-8, which only those of a comment need not be";

/// Whether some text has bytes that [`decode`] could not read.
pub(crate) fn is_garbled(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// Reads UTF-16 if a byte-order mark says so, and else UTF-8. Bytes that are not valid there become U+FFFD, so a
/// comment may be in any encoding that extends ASCII.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit))).into()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // The strict reading is several times faster than the lossy one.
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map_or_else(|_| String::from_utf8_lossy(rest), Cow::from)
        }
    }
}
