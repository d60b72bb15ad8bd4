//! Remembers what preprocessing did with stretches of text, and does the same again without reading them.
//!
//! A *segment* runs from one boundary to the next. The text itself picks the boundaries, so the same segments are found
//! in an include wherever it stands, whether the resolver gave it or the host pasted it in. A segment is recorded when
//! its start is seen for the second time. It is replayed where its text is the same and each name in it means the same.
//!
//! A stretch is not recorded if it has a diagnostic, depends on its line, or has a directive other than a definition, a
//! conditional or a pragma that does nothing.

use super::macros::State;
use super::{Condition, HOST_ALIASES, HOST_DEFAULTS, HOST_MACROS, Preprocessor};
use crate::Span;
use crate::feature::Features;
use crate::glsl::version::Version;
use crate::lexer::{Kind, Token};
use crate::names::Name;
use crate::source::Cause;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// How many bytes at its start a segment is found by. A shorter one is not worth recording.
const KEY_BYTES: usize = 64;
/// About one directive in this many is a boundary.
const DIRECTIVES_PER_SEGMENT: u64 = 16;
/// So is the first after this many bytes, since one difference makes a whole segment useless.
const LONG_BYTES: u32 = 4096;
/// How many segments with one start are kept.
const MAX_VARIANTS: usize = 16;
/// How many bytes one source may compare in vain. A long segment could else be tried at every boundary.
const MAX_WASTED_BYTES: usize = 1 << 27;

/// What else decides how text is preprocessed: the version, the extensions, and whether to do as glslang does.
type Setting = (Version, Features, bool);

/// What a stretch of text depends on, of all that came before it.
#[derive(Debug, Default)]
struct Premises {
    /// Each word in it or in the macros that it uses, with what directives had made of that before.
    words: Vec<(Name, Option<State>)>,
    /// The macros of the language that it asked for, with the answers.
    predefined: Vec<(Name, Option<u32>)>,
    /// For each earlier conditional that it goes on with, innermost first, whether that had its `#else`.
    continued: Vec<bool>,
}

/// What preprocessing a stretch of text depended on, and what it did. Its spans count from its start.
#[derive(Debug)]
struct Segment {
    setting: Setting,
    /// With the `#` that follows it, unless it ends its file.
    text: Arc<[u8]>,
    ends_file: bool,
    /// Whether the token after it starts a line.
    ends_line: bool,
    premises: Premises,
    /// The conditionals that are then open in their place. An earlier one has no span here.
    opened: Vec<Condition>,
    changes: Vec<(Name, State, Span)>,
    /// The uses of macros, each with the place of the definition if that is in the segment.
    uses: Vec<(Span, Name, Option<Span>)>,
    tokens: Vec<Token>,
    /// What it takes from the budget for tokens.
    cost: usize,
}

impl Segment {
    /// The memory that it alone takes.
    fn bytes(&self) -> usize {
        size_of::<Segment>()
            + if Arc::strong_count(&self.text) == 1 { self.text.len() } else { 0 }
            + size_of_val(&self.premises.words[..])
            + size_of_val(&self.premises.predefined[..])
            + size_of_val(&self.premises.continued[..])
            + size_of_val(&self.opened[..])
            + size_of_val(&self.changes[..])
            + size_of_val(&self.uses[..])
            + size_of_val(&self.tokens[..])
    }
}

/// How things stood at the start of the segment that is being recorded, and what has happened since.
#[derive(Debug)]
struct Recording {
    key: u64,
    first_token: usize,
    diagnostics: usize,
    budget: usize,
    /// The fewest conditionals that were open.
    conditions: usize,
    premises: Premises,
    changed: Vec<Name>,
    uses: Vec<(Span, Name, Span)>,
}

/// The segments that have been seen. Their names and definitions are those that are kept with them.
#[derive(Debug, Default)]
pub struct Segments {
    /// By their starts, newest last. A start that was seen only once has none.
    known: FxHashMap<u64, Vec<Segment>>,
    /// About how much memory they take, and how much they may.
    pub bytes: usize,
    max_bytes: usize,
    /// The offset of the latest boundary, unless what follows it cannot be recorded.
    start: Option<u32>,
    recording: Option<Recording>,
    /// The size of the segments that the latest source has tried in vain.
    wasted_bytes: usize,
    /// How many boundaries have been passed, and how many of them in earlier sources.
    boundaries: u64,
    earlier_boundaries: u64,
    /// By name, that count when a directive or a macro last had it.
    met: Vec<u64>,
}

impl Segments {
    pub fn new(max_bytes: usize) -> Segments {
        Segments { max_bytes, ..Segments::default() }
    }

    pub(super) fn begin_source(&mut self) {
        (self.start, self.recording, self.earlier_boundaries) = (None, None, self.boundaries);
        self.boundaries += 1;
        self.wasted_bytes = 0;
    }

    /// Whether the latest source has a name, if it is not among its tokens.
    pub fn has_met(&self, name: Name) -> bool {
        self.met.get(name.index()).is_some_and(|&count| count > self.earlier_boundaries)
    }

    /// Says whether a name is new since the latest boundary.
    #[inline]
    fn meet(&mut self, name: Name) -> bool {
        if self.met.len() <= name.index() {
            self.met.resize((name.index() + 1).next_power_of_two(), 0);
        }
        std::mem::replace(&mut self.met[name.index()], self.boundaries) != self.boundaries
    }

    fn add(&mut self, key: u64, mut new: Segment) {
        let variants = self.known.entry(key).or_default();
        if let Some(old) = variants.iter().find(|old| old.text == new.text) {
            new.text = old.text.clone();
        }
        if variants.len() == MAX_VARIANTS {
            self.bytes -= variants.remove(0).bytes();
        }
        self.bytes += new.bytes();
        // One that passes the limit still counts, so that all is forgotten before the next source.
        if self.bytes < self.max_bytes {
            variants.reserve_exact(1);
            variants.push(new);
        }
    }
}

fn key_of(text: &[u8]) -> Option<u64> {
    text.first_chunk::<KEY_BYTES>().map(|start| FxBuildHasher.hash_one(&start[..]))
}

/// What the rest of the preprocessor tells the recording.
impl Preprocessor<'_> {
    #[inline]
    fn segments(&mut self) -> Option<&mut Segments> {
        self.segments.as_deref_mut().filter(|_| crate::glsl::REUSES)
    }

    #[inline]
    fn recording(&mut self) -> Option<&mut Recording> {
        self.segments()?.recording.as_mut()
    }

    /// What follows may depend on the meaning of a word.
    #[inline]
    pub(super) fn note_word(&mut self, name: Name) {
        if self.segments().is_some_and(|segments| segments.meet(name)) {
            let state = self.macros.given_state(name);
            self.recording().into_iter().for_each(|recording| recording.premises.words.push((name, state)));
        }
    }

    pub(super) fn note_predefined(&mut self, name: Name, value: Option<u32>) {
        self.recording().into_iter().for_each(|recording| recording.premises.predefined.push((name, value)));
    }

    pub(super) fn note_change(&mut self, name: Name) {
        self.recording().into_iter().for_each(|recording| recording.changed.push(name));
    }

    pub(super) fn note_use(&mut self, usage: Token, definition: Span) {
        self.recording().into_iter().for_each(|recording| recording.uses.push((usage.span, usage.name, definition)));
    }

    /// A conditional has been taken off the stack, to be divided or ended.
    pub(super) fn note_divided(&mut self, condition: Condition) {
        let open = self.conditions.len();
        if let Some(recording) = self.recording().filter(|recording| open < recording.conditions) {
            recording.conditions = open;
            recording.premises.continued.push(condition.has_else);
        }
    }

    /// Something happens that a segment cannot repeat.
    pub(super) fn spoil(&mut self) {
        if let Some(segments) = self.segments() {
            (segments.start, segments.recording) = (None, None);
        }
    }

    /// Whether a segment ends before the directive that this token starts, and the next is yet to be looked for.
    #[inline]
    pub(super) fn is_boundary(&mut self, hash: Token) -> bool {
        let Some(start) = self.segments().map(|segments| segments.start) else { return false };
        match start.map(|start| hash.span.start - start) {
            // Reading ends after this directive, as it does without segments.
            _ if self.report.is_full() => return false,
            Some(0) => return false,
            Some(LONG_BYTES..) => return true,
            _ => {}
        }
        let at = (hash.span.start - self.file.span.start) as usize;
        let text = &self.file.parts(self.sources).1.as_bytes()[at..];
        // These would spoil the segment before them.
        let spoils = matches!(text[1..].trim_ascii_start(), [b'i', b'n', ..] | [b'e', b'x', ..] | [b'l', ..]);
        spoils || key_of(text).is_some_and(|key| key % DIRECTIVES_PER_SEGMENT == 0)
    }

    /// Starts afresh if the latest segment has been spoiled.
    #[inline]
    pub(super) fn resume(&mut self, tokens: &mut Vec<Token>) {
        if self.segments().is_some_and(|segments| segments.start.is_none()) {
            self.cross_boundary(tokens);
        }
    }

    /// Ends the segment before the lexer, replays all that are known after it, and starts the next.
    pub(super) fn cross_boundary(&mut self, tokens: &mut Vec<Token>) {
        self.end_segment(tokens);
        let Some(segments) = self.segments.take().filter(|_| crate::glsl::REUSES) else { return };
        // Definitions there have marks of their own.
        let is_of_host = [HOST_MACROS, HOST_DEFAULTS, HOST_ALIASES].contains(&&*self.file.name);
        let unknown = loop {
            segments.boundaries += 1;
            let (lexer, text) = self.file.parts(self.sources);
            let may_look = lexer.starts_line() && !is_of_host && segments.wasted_bytes < MAX_WASTED_BYTES;
            let Some(key) = key_of(lexer.rest(text)).filter(|_| may_look) else { break None };
            let Some(variants) = segments.known.get(&key) else {
                segments.known.insert(key, Vec::new());
                segments.bytes += size_of::<(u64, Vec<Segment>)>();
                break None;
            };
            let fits = |segment: &&Segment| {
                let fits = self.fits(segment);
                let compared = segment.text.len() + size_of_val(&segment.premises.words[..]);
                segments.wasted_bytes += if fits { 0 } else { compared };
                fits
            };
            let Some(segment) = variants.iter().rev().find(fits) else { break Some(key) };
            segment.premises.words.iter().for_each(|&(name, _)| segments.met[name.index()] = segments.boundaries);
            self.replay(segment, tokens);
        };
        segments.start = Some(self.file.lexer.offset());
        segments.recording = unknown.filter(|_| segments.bytes < segments.max_bytes).map(|key| Recording {
            key,
            first_token: tokens.len(),
            diagnostics: self.report.count,
            budget: self.budget,
            conditions: self.conditions.len(),
            premises: Premises::default(),
            changed: Vec::new(),
            uses: Vec::new(),
        });
        self.segments = Some(segments);
    }

    fn setting(&self) -> Setting {
        (self.header.version, self.header.extensions, self.options.glslang().is_some())
    }

    fn fits(&mut self, segment: &Segment) -> bool {
        let (setting, own) = (self.setting(), &self.conditions[self.file.outer_conditions..]);
        let (lexer, text) = self.file.parts(self.sources);
        let rest = lexer.rest(text);
        let gives_the_same = |this: &mut Self, &(name, value): &(Name, _)| this.predefined(name, Span::NONE) == value;
        segment.setting == setting
            && segment.cost < self.budget
            && own
                .iter()
                .rev()
                .map(|it| &it.has_else)
                .take(segment.premises.continued.len())
                .eq(&segment.premises.continued)
            && segment.premises.words.iter().all(|&(name, state)| self.macros.given_state(name) == state)
            && if segment.ends_file { *rest == *segment.text } else { rest.starts_with(&segment.text) }
            && segment.premises.predefined.iter().all(|answer| gives_the_same(self, answer))
    }

    fn replay(&mut self, segment: &Segment, tokens: &mut Vec<Token>) {
        let start = self.file.lexer.offset();
        tokens.extend(segment.tokens.iter().map(|&token| Token { span: token.span.moved(start), ..token }));
        for &(usage, name, own) in &segment.uses {
            let definition = own.map_or_else(|| self.macros.sites[name.index()].span, |span| span.moved(start));
            self.sources.add_cause(usage.moved(start), Cause::Macro(definition));
        }
        segment.changes.iter().for_each(|&(name, state, span)| self.macros.set(name, state, span.moved(start)));
        let kept = self.conditions.len() - segment.premises.continued.len();
        let earlier = self.conditions.drain(kept..).next().map_or(Span::NONE, |outermost| outermost.span);
        for &condition in &segment.opened {
            let span = if condition.span == Span::NONE { earlier } else { condition.span.moved(start) };
            self.conditions.push(Condition { span, ..condition });
        }
        self.budget -= segment.cost;
        self.file.lexer.skip(segment.text.len() - usize::from(!segment.ends_file), segment.ends_line);
    }

    /// Keeps what has been recorded. The lexer stands before a directive, or at the end of its text.
    pub(super) fn end_segment(&mut self, tokens: &[Token]) {
        let Some(first_token) = self.recording().map(|recording| recording.first_token) else { return };
        // No macro took part in these, or they would have been noted.
        let tokens = &tokens[first_token..];
        tokens.iter().filter(|token| token.kind == Kind::Word).for_each(|token| self.note_word(token.name));
        let (setting, file_start) = (self.setting(), self.file.span.start);
        let Some(segments) = &mut self.segments else { return };
        let (Some(start), Some(mut recording)) = (segments.start, segments.recording.take()) else { return };
        let (lexer, text) = self.file.parts(self.sources);
        let (end, ends_file) = (lexer.offset(), lexer.rest(text).is_empty());
        let range = (start - file_start) as usize..(end - file_start) as usize + usize::from(!ends_file);
        if recording.diagnostics != self.report.count || self.budget == 0 || range.len() <= KEY_BYTES {
            return;
        }
        let own = |span: Span| (start..end).contains(&span.start).then(|| span.moved(start.wrapping_neg()));
        let within = |span: Span| own(span).unwrap_or(Span::NONE);
        let change = |name: Name| {
            let state = self.macros.given_state(name).unwrap_or(State::Undefined);
            (name, state, within(self.macros.sites[name.index()].span))
        };
        let opened = self.conditions[recording.conditions..].iter();
        recording.premises.words.shrink_to_fit();
        hachure_ir::sort_by_key(&mut recording.premises.predefined, |(name, _)| name.index());
        recording.premises.predefined.dedup();
        recording.premises.predefined.shrink_to_fit();
        let segment = Segment {
            setting,
            text: text.as_bytes()[range].into(),
            ends_file,
            ends_line: lexer.starts_line(),
            premises: recording.premises,
            opened: opened.map(|&condition| Condition { span: within(condition.span), ..condition }).collect(),
            changes: recording.changed.into_iter().map(change).collect(),
            uses: recording.uses.iter().map(|&(usage, name, site)| (within(usage), name, own(site))).collect(),
            tokens: tokens.iter().map(|&token| Token { span: within(token.span), ..token }).collect(),
            cost: recording.budget - self.budget,
        };
        segments.add(recording.key, segment);
    }
}
