//! All the files and lines of a compilation at once, for those who need the place of every token or instruction.

use super::{Sources, Span};

/// One line of a text.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The offset of its first byte.
    pub start: u32,
    /// The name of its file, as `#line` has it.
    pub file: &'a str,
    /// Its number, likewise.
    pub number: u32,
    /// Lines have the same run if no `#line` and no end of a file stands between them.
    pub run: u32,
}

impl Sources {
    /// The name and the text of each file, in the order of reading. A file that was read twice comes twice.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.marks.iter().filter_map(|mark| {
            Some((&self.names[mark.name.clone()], self.text(Span { start: mark.start, end: mark.file_end? })))
        })
    }

    /// Every line, in the order of their offsets.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let ends = self.marks.iter().skip(1).map(|mark| mark.start).chain([self.end()]);
        let mut lines = Vec::new();
        for (run, (mark, end)) in (0..).zip(self.marks.iter().zip(ends)) {
            let mut line = Line { start: mark.start, file: &self.names[mark.name.clone()], number: mark.line, run };
            for at in memchr::memchr_iter(b'\n', self.bytes(Span { start: mark.start, end })) {
                lines.push(line);
                (line.start, line.number) = (mark.start + at as u32 + 1, line.number.saturating_add(1));
            }
        }
        lines
    }
}
