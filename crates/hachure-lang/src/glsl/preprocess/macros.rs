//! The definitions of macros, and which names have them.

use crate::Span;
use crate::lexer::{Kind, Token};
use crate::names::{Name, Names};
use hachure_ir::Lookup;
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::ops::Range;

/// What a macro stands for.
#[derive(Clone, Debug)]
pub(super) struct Definition {
    /// The parameters and the body, as runs of [`Macros::tokens`].
    pub params: Option<Range<usize>>,
    pub body: Range<usize>,
    /// Whether it comes from [`super::HOST_DEFAULTS`], or from [`super::HOST_ALIASES`].
    pub is_default: bool,
    pub is_alias: bool,
}

impl Definition {
    fn run(&self) -> Range<usize> {
        self.params.as_ref().unwrap_or(&self.body).start..self.body.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Undefined,
    /// The name is of the kind that the language may define.
    Reserved,
    /// By its place in [`Macros::definitions`].
    Defined(u32),
}

/// What belongs to the name of a macro, and not to its definition.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    /// The name, where it is defined.
    pub span: Span,
    pub is_expanding: bool,
}

#[derive(Debug, Default)]
pub struct Macros {
    /// By name, what directives have made of it.
    states: Vec<Option<State>>,
    /// By name. Only those of the defined names mean anything.
    pub(super) sites: Vec<Site>,
    pub(super) definitions: Vec<Definition>,
    pub(super) tokens: Vec<Token>,
    /// Where definitions are kept from one source to the next, it finds them. Equal ones then have one place.
    kept: Option<Lookup>,
}

impl Macros {
    /// Macros whose definitions outlive a source.
    pub fn kept() -> Macros {
        Macros { kept: Some(Lookup::default()), ..Macros::default() }
    }

    /// Undefines them all.
    pub(super) fn clear(&mut self) {
        self.states.clear();
        if self.kept.is_none() {
            self.definitions.clear();
            self.tokens.clear();
        }
    }

    /// About how much memory the definitions take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.definitions[..]) + size_of_val(&self.tokens[..])
    }

    /// What directives have made of a name.
    #[inline(always)]
    pub(super) fn given_state(&self, name: Name) -> Option<State> {
        self.states.get(name.index()).copied().flatten()
    }

    #[inline(always)]
    pub(super) fn state(&self, names: &Names, name: Name) -> State {
        self.given_state(name).unwrap_or_else(|| match names.head(name) {
            [b'G', b'L', b'_', ..] | [b'_', b'_', ..] | [b'V', b'U', b'L', b'K', b'A', b'N', 0, ..] => State::Reserved,
            _ => State::Undefined,
        })
    }

    #[inline]
    pub(super) fn set(&mut self, name: Name, state: State, span: Span) {
        if self.states.len() <= name.index() {
            self.make_room(name);
        }
        (self.states[name.index()], self.sites[name.index()]) = (Some(state), Site { span, is_expanding: false });
    }

    fn make_room(&mut self, name: Name) {
        let len = (name.index() + 1).next_power_of_two();
        self.states.resize(len, None);
        self.sites.resize(len.max(self.sites.len()), Site::default());
    }

    fn spelling(&self, definition: &Definition) -> impl Iterator<Item = (Kind, Name)> {
        self.tokens[definition.run()].iter().map(|token| (token.kind, token.name))
    }

    /// Whether two definitions have the same parameters and the same body.
    pub(super) fn are_alike(&self, one: &Definition, other: &Definition) -> bool {
        one.body.len() == other.body.len() && self.spelling(one).eq(self.spelling(other))
    }

    /// Takes in a definition whose tokens are the last, and gives its place.
    pub(super) fn add(&mut self, new: Definition) -> u32 {
        let next = self.definitions.len() as u32;
        if let Some(mut kept) = self.kept.take().filter(|_| crate::glsl::REUSES) {
            let mut hasher = FxHasher::default();
            self.spelling(&new).for_each(|(kind, name)| std::hash::Hash::hash(&(kind, name), &mut hasher));
            let is_same = |index: u32| {
                let kind = |it: &Definition| (it.params.is_some(), it.is_default, it.is_alias);
                let old = &self.definitions[index as usize];
                kind(old) == kind(&new) && self.are_alike(old, &new)
            };
            let index = *kept.find_or_add(hasher.finish() as u32, next, is_same);
            self.kept = Some(kept);
            if index != next {
                self.tokens.truncate(new.run().start);
                return index;
            }
        }
        self.definitions.push(new);
        next
    }
}
