//! The words that a name must not be. A language's table is built at compile time.

/// Why a word is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    /// Nothing may be called so.
    Keyword,
    /// A built-in function. Only members of structs and of named blocks may be called so.
    Function,
}

const SLOTS: usize = 2048;

/// One more than where a word starts, counting through the keywords and then the functions. An empty slot is 0.
type Slot = u16;

/// FNV-1a, which is quick on short words and can run at compile time.
pub const fn hash(bytes: &[u8]) -> u32 {
    let (mut hash, mut at) = (0x811c_9dc5_u32, 0);
    while at < bytes.len() {
        hash = hash_on(hash, bytes[at]);
        at += 1;
    }
    hash
}

/// The hash of a word with one more byte.
#[inline]
pub(crate) const fn hash_on(hash: u32, byte: u8) -> u32 {
    (hash ^ byte as u32).wrapping_mul(0x0100_0193)
}

const fn enter(table: &mut [Slot; SLOTS], list: &str, mut start: usize) {
    assert!(start + list.len() < Slot::MAX as usize);
    let mut rest = list.as_bytes();
    while !rest.is_empty() {
        let mut len = 0;
        while len < rest.len() && rest[len] != b' ' {
            len += 1;
        }
        let mut at = hash(rest.split_at(len).0) as usize % SLOTS;
        while table[at] != 0 {
            at = (at + 1) % SLOTS;
        }
        table[at] = start as Slot + 1;
        let step = if len < rest.len() { len + 1 } else { len };
        (rest, start) = (rest.split_at(step).1, start + step);
    }
}

const fn starts(words: &[&str]) -> u128 {
    match words {
        [first, rest @ ..] => 1 << first.as_bytes()[0] | starts(rest),
        [] => 0,
    }
}

/// What a language keeps for itself.
pub struct Words {
    table: [Slot; SLOTS],
    keywords: &'static str,
    functions: &'static str,
    families: fn(&[u8]) -> Option<Reserved>,
    /// A name that starts with one of these gets an underscore in front.
    pub(crate) built_in_prefixes: &'static [&'static str],
    /// One that starts with one of these gets an `x`.
    pub(crate) taken_prefixes: &'static [&'static str],
    /// A bit for the first character of each of those prefixes.
    prefix_starts: u128,
    /// Whether a member hides a type of its name from the members after it.
    pub(crate) members_hide_types: bool,
}

impl Words {
    /// Two lists of words with single spaces between, and a test for the words that follow a pattern.
    pub const fn new(
        keywords: &'static str,
        functions: &'static str,
        families: fn(&[u8]) -> Option<Reserved>,
    ) -> Words {
        let mut table = [0; SLOTS];
        enter(&mut table, keywords, 0);
        enter(&mut table, functions, keywords.len());
        Words {
            table,
            keywords,
            functions,
            families,
            built_in_prefixes: &[],
            taken_prefixes: &[],
            prefix_starts: 0,
            members_hide_types: false,
        }
    }

    /// Adds the starts of the language's own names, and those of names that something else reserves.
    #[must_use]
    pub const fn with_prefixes(self, built_in: &'static [&'static str], taken: &'static [&'static str]) -> Words {
        Words {
            built_in_prefixes: built_in,
            taken_prefixes: taken,
            prefix_starts: starts(built_in) | starts(taken),
            ..self
        }
    }

    /// Whether one of those starts with this ASCII character.
    pub(crate) fn may_start_prefix(&self, first: u8) -> bool {
        self.prefix_starts >> first & 1 != 0
    }

    /// Says that the language scopes names as C++ does.
    #[must_use]
    pub const fn like_cpp(self) -> Words {
        Words { members_hide_types: true, ..self }
    }

    /// Whether a word is taken, given its [`hash`].
    pub fn reserved(&self, word: &str, hash: u32) -> Option<Reserved> {
        let mut at = hash as usize % SLOTS;
        while let Some(start) = usize::from(self.table[at]).checked_sub(1) {
            let (rest, kind) = match start.checked_sub(self.keywords.len()) {
                Some(start) => (&self.functions.as_bytes()[start..], Reserved::Function),
                None => (&self.keywords.as_bytes()[start..], Reserved::Keyword),
            };
            if rest.get(word.len()).is_none_or(|&next| next == b' ') && rest.starts_with(word.as_bytes()) {
                return Some(kind);
            }
            at = (at + 1) % SLOTS;
        }
        (self.families)(word.as_bytes())
    }
}

impl std::fmt::Debug for Words {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Words")
    }
}

/// What is left of the name of a scalar, vector or matrix without its shape, as in `float`, `float3` and `float3x4`.
pub fn without_shape(word: &[u8]) -> &[u8] {
    match word {
        [stem @ .., b'1'..=b'4', b'x', b'1'..=b'4'] | [stem @ .., b'1'..=b'4'] => stem,
        _ => word,
    }
}

/// Whether a word is a keyword to clang, on which DXC and Apple's compiler are built, and to no shading language.
pub fn is_of_clang(word: &[u8]) -> bool {
    const WORDS: &str = "Accum Alignas Alignof Atomic BitInt Bool Complex Decimal32 Decimal64 Decimal128 ExtInt Float16 \
        Fract Generic Imaginary Nonnull Noreturn Null_unspecified Nullable Pragma Sat Static_assert Thread_local";
    let rest = word.strip_prefix(b"_").filter(|rest| rest.first().is_some_and(u8::is_ascii_uppercase));
    word == b"wchar_t" || rest.is_some_and(|rest| WORDS.split(' ').any(|it| it.as_bytes() == rest))
}
