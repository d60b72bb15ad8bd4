//! What a front end keeps of large sources, since applications compile hundreds that share most of their text.
//!
//! [`Segments`] spare the preprocessor its work, and [`Checkpoints`] the parser. Both need names to mean the same from
//! one source to the next, so the table of names is kept with them. No result may depend on what else is in that table,
//! or on the order of its names.

use super::Options;
use super::checkpoints::Checkpoints;
use super::preprocess::{Header, Macros, Segments};
use crate::names::Names;
use crate::{Frontend, Input};

/// Whether the Cargo feature `reuse` is on. Without it, all this code is dropped.
pub const REUSES: bool = cfg!(feature = "reuse");

/// A shorter source is read afresh, unless it has includes. It would gain less than the kept names cost.
const MIN_BYTES: usize = 8 << 10;
/// When the segments and definitions take more memory than this, or there are more names, all is forgotten.
const MAX_BYTES: usize = 16 << 20;
const MAX_NAMES: usize = 1 << 15;

/// The offset to which the first token is moved. The sources that begin with the same code then have the same spans,
/// however much stands before it. No source is long enough for that to be a move backwards.
const FIRST_OFFSET: u32 = 1 << 28;

#[derive(Debug)]
pub struct Reuse {
    /// While a source is read with what is kept, the front end has the kept names and macros, and these are its own.
    is_on: bool,
    names: Names,
    macros: Macros,
    pub segments: Segments,
    pub checkpoints: Checkpoints,
}

impl Reuse {
    fn new() -> Reuse {
        let mut names = Names::default();
        names.clear();
        let (segments, checkpoints) = (Segments::new(MAX_BYTES), Checkpoints::default());
        Reuse { is_on: false, names, macros: Macros::kept(), segments, checkpoints }
    }

    fn is_full(&self) -> bool {
        self.names.bound() > MAX_NAMES || self.segments.bytes + self.macros.bytes() + self.names.bytes() >= MAX_BYTES
    }

    /// What is kept, if the latest source is read with it.
    #[inline]
    pub fn active(reuse: &mut Option<Box<Reuse>>) -> Option<&mut Reuse> {
        reuse.as_deref_mut().filter(|reuse| REUSES && reuse.is_on)
    }
}

/// Whether some sources are read with what is kept. That depends on them alone.
pub fn is_worth_it(inputs: &[Input<'_>], options: &Options<'_>) -> bool {
    let has_includes = |bytes| options.resolver.is_some() && memchr::memmem::find(bytes, b"#include").is_some();
    REUSES && matches!(inputs, [only] if only.bytes.len() >= MIN_BYTES || has_includes(only.bytes))
}

impl Frontend {
    fn swap_tables(&mut self) {
        if let Some(reuse) = &mut self.reuse {
            std::mem::swap(&mut reuse.names, &mut self.space.names);
            std::mem::swap(&mut reuse.macros, &mut self.preprocessor.macros);
            reuse.is_on = !reuse.is_on;
        }
    }

    /// Reads the source that has just been started with what is kept.
    pub(super) fn begin_reuse(&mut self) {
        if self.reuse.as_ref().is_none_or(|reuse| reuse.is_full()) {
            self.reuse = Some(Box::new(Reuse::new()));
        }
        self.swap_tables();
    }

    /// Puts away what is kept.
    #[inline]
    pub(crate) fn end_reuse(&mut self) {
        if Reuse::active(&mut self.reuse).is_some() {
            self.swap_tables();
        }
    }

    /// What the preprocessor has met, if the names are not only those of the latest source.
    pub(super) fn kept_segments(&self) -> Option<&Segments> {
        self.reuse.as_deref().filter(|reuse| REUSES && reuse.is_on).map(|reuse| &reuse.segments)
    }

    /// Moves all spans alike, so that the first token is at [`FIRST_OFFSET`].
    pub(super) fn align_spans(&mut self, header: &mut Header) {
        let by = FIRST_OFFSET - self.tokens[0].span.start;
        self.sources.move_by(by);
        self.tokens.iter_mut().for_each(|token| token.span = token.span.moved(by));
        self.space.report.list.iter_mut().for_each(|diagnostic| diagnostic.span = diagnostic.span.moved(by));
        header.memory_model = header.memory_model.map(|span| span.moved(by));
        self.preprocessor.header = Some(*header);
    }
}
