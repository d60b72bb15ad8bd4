//! Names and other strings, in one buffer.

use std::ops::Index;

/// A string in a module's [`Strings`]. Equal strings need not have equal symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    /// The empty string: the name of what has none.
    pub const NONE: Symbol = Symbol(0);

    /// Whether it is the empty string.
    #[inline]
    pub fn is_none(self) -> bool {
        self == Symbol::NONE
    }
}

/// The strings of a module. Index it with a [`Symbol`].
#[derive(Clone, Debug, Default)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    /// Stores a string.
    #[inline]
    pub fn add(&mut self, text: &str) -> Symbol {
        if text.is_empty() {
            return Symbol::NONE;
        }
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        Symbol(self.ends.len() as u32)
    }

    /// One more than the greatest symbol.
    pub fn bound(&self) -> usize {
        self.ends.len() + 1
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }
}

impl Index<Symbol> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        debug_assert!((symbol.0 as usize) < self.bound());
        let end = |back: usize| self.ends.get((symbol.0 as usize).wrapping_sub(back)).map_or(0, |&end| end as usize);
        self.text.get(end(2)..end(1)).unwrap_or_default()
    }
}
