//! The decorations of one thing.

use crate::{BuiltIn, Decoration, Flags};
use smallvec::SmallVec;
use std::fmt;

/// Decorations with their operand words. Where the grammar has an id, the word is [`crate::Value::to_bits`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Decorations {
    /// For each: the kind in the low half of a word and the operand count in its high half, then the operands.
    words: SmallVec<[u32; 6]>,
    /// The [`bit`] of each, since most questions are about one that is not there.
    kinds: u64,
}

/// The core kinds have a bit each, and the rest share the last.
const fn bit(kind: Decoration) -> u64 {
    1 << if kind.0 < Decorations::CORE_KINDS { kind.0 } else { Decorations::CORE_KINDS }
}

impl Decorations {
    /// The kinds below this are few, and quick to ask about.
    pub const CORE_KINDS: u32 = 63;

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Each decoration with its operands.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Decoration, &[u32])> + Clone {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let (&head, tail) = rest.split_first()?;
            let operands;
            (operands, rest) = tail.split_at((head >> 16) as usize);
            Some((Decoration(head & 0xffff), operands))
        })
    }

    /// Whether it has this one.
    #[inline]
    pub fn has(&self, kind: Decoration) -> bool {
        self.kinds & bit(kind) != 0 && (kind.0 < Decorations::CORE_KINDS || self.iter().any(|(each, _)| each == kind))
    }

    /// The first operand of this one.
    #[inline]
    pub fn get(&self, kind: Decoration) -> Option<u32> {
        if self.kinds & bit(kind) == 0 { None } else { self.find(kind) }
    }

    fn find(&self, kind: Decoration) -> Option<u32> {
        let (words, mut at) = (&self.words[..], 0);
        loop {
            let head = *words.get(at)?;
            if head & 0xffff == kind.0 {
                return words.get(at + 1).copied().filter(|_| head >> 16 != 0);
            }
            at += 1 + (head >> 16) as usize;
        }
    }

    /// The built-in that it marks.
    #[inline]
    pub fn built_in(&self) -> Option<BuiltIn> {
        self.get(Decoration::BuiltIn).map(BuiltIn)
    }

    /// [`Flags::RELAXED`], if it has `RelaxedPrecision`.
    #[inline]
    pub fn precision(&self) -> Flags {
        if self.has(Decoration::RelaxedPrecision) { Flags::RELAXED } else { Flags::empty() }
    }

    /// Appends one, even if its kind is there already.
    #[inline]
    pub fn push(&mut self, kind: Decoration, operands: &[u32]) {
        debug_assert!(kind.0 <= 0xffff && operands.len() <= 0xffff);
        self.kinds |= bit(kind);
        self.words.push(kind.0 | (operands.len() as u32) << 16);
        operands.iter().for_each(|&word| self.words.push(word));
    }

    /// Adds one that has no operand, unless it is there.
    pub fn add(&mut self, kind: Decoration) {
        if !self.has(kind) {
            self.push(kind, &[]);
        }
    }

    /// [`Decorations::add`], if a condition holds.
    pub fn add_if(&mut self, condition: bool, kind: Decoration) {
        if condition {
            self.add(kind);
        }
    }

    /// Adds or replaces one that has one operand.
    pub fn set(&mut self, kind: Decoration, operand: u32) {
        self.remove(kind);
        self.push(kind, &[operand]);
    }

    /// Removes this one, and says whether it was there.
    pub fn remove(&mut self, kind: Decoration) -> bool {
        let found = self.has(kind);
        if found {
            self.retain(|each| each != kind);
        }
        found
    }

    /// Keeps only the kinds that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(Decoration) -> bool) {
        self.retain_dyn(&keep);
    }

    fn retain_dyn(&mut self, keep: &dyn Fn(Decoration) -> bool) {
        let (words, mut from, mut to) = (&mut self.words[..], 0, 0);
        self.kinds = 0;
        while let Some(&head) = words.get(from) {
            let (kind, end) = (Decoration(head & 0xffff), from + 1 + (head >> 16) as usize);
            if keep(kind) {
                self.kinds |= bit(kind);
                for at in from..end {
                    (words[to], to) = (words[at], to + 1);
                }
            }
            from = end;
        }
        self.words.truncate(to);
    }

    /// [`Decorations::push`], for chaining.
    #[must_use]
    pub fn with(mut self, kind: Decoration, operands: &[u32]) -> Decorations {
        self.push(kind, operands);
        self
    }
}

impl fmt::Debug for Decorations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
