//! Gives everything a legal and unique name, as near to its source name as can be.

mod declarations;

pub use declarations::{is_interface, made_up_name};

use crate::constants::SPEC_MACRO_PREFIX;
use crate::literal::decimal;
use crate::reserved::{Reserved, Words, hash, hash_on};
use hachure_ir::{Lookup, Module, TypeId};
use hachure_passes::legalize::twins::Twins;
use std::fmt::Write;

/// The strictest language, GLSL ES, allows 1,024 characters, and a suffix may follow.
const MAX_LENGTH: usize = 1000;
/// Nearly all names are at most this long.
const SHORT_NAME: usize = 32;

/// A piece of the text that [`Names`] keeps or, without a length, the number of a temporary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Name {
    start: u32,
    len: u32,
}

impl Name {
    /// Whether it is a name of its own: neither a temporary's nor absent.
    pub fn is_spelled(self) -> bool {
        self.len != 0
    }

    #[inline]
    fn within(self, text: &str) -> &str {
        &text[self.start as usize..(self.start + self.len) as usize]
    }
}

#[derive(Clone, Copy, Debug)]
struct Taken {
    name: Name,
    /// The last suffix that a namesake got.
    suffix: u32,
}

/// The names in one scope.
#[derive(Debug, Default)]
struct Namespace {
    list: Vec<Taken>,
    lookup: Lookup,
}

impl Namespace {
    fn clear(&mut self) {
        self.list.clear();
        self.lookup.clear();
    }

    #[inline]
    fn find(&mut self, text: &str, name: Name, hash: u32) -> Option<&mut Taken> {
        let index = self.lookup.find(hash, |index| self.list[index as usize].name.within(text) == name.within(text))?;
        self.list.get_mut(index as usize)
    }

    #[inline]
    fn add(&mut self, name: Name, hash: u32) {
        self.lookup.find_or_add(hash, self.list.len() as u32, |_| false);
        self.list.push(Taken { name, suffix: 0 });
    }
}

/// What a name must differ from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The other globals, functions and types.
    Global,
    /// The globals and the function's other names.
    Function,
    /// Only the struct's other members.
    Struct,
}

/// The place of a struct or array type in a side table.
pub(crate) fn type_slot(ty: TypeId) -> usize {
    ty.index() - TypeId::VOID.index()
}

pub(crate) fn type_slots(module: &Module) -> usize {
    module.types.bound() - TypeId::VOID.index()
}

#[derive(Clone, Copy, Debug, Default)]
struct StructNames {
    name: Name,
    /// Where its members' names start, once it has them.
    members: Option<u32>,
    is_interface: bool,
    is_block: bool,
}

/// The names of a module, and of one function at a time.
#[derive(Debug, Default)]
pub struct Names {
    text: String,
    global_scope: Namespace,
    inner_scope: Namespace,
    structs: Vec<StructNames>,
    members: Vec<Name>,
    /// The temporaries so far, and how many of their numbers globals have taken.
    temporaries: u32,
    global_temporaries: u32,
    words: Option<&'static Words>,
    pub(crate) twins: Twins,
    /// Whether the latest name needed a suffix.
    pub was_taken: bool,
    /// By global. One whose members stand in the global scope has none.
    pub globals: Vec<Name>,
    /// For each global that is declared as a block, the block's name.
    pub blocks: Vec<Name>,
    /// By function.
    pub functions: Vec<Name>,
    /// By constant, for those that are declared.
    pub constants: Vec<Name>,
    /// By instruction of the current function.
    pub locals: Vec<Name>,
}

fn reset<T: Clone + Default>(table: &mut Vec<T>, len: usize) {
    table.clear();
    table.resize(len, T::default());
}

/// The number of a name that looks like a temporary's.
fn temporary_number(name: &str) -> Option<u32> {
    name.strip_prefix('_').filter(|digits| digits.len() < 10)?.parse().ok()
}

impl Names {
    #[inline]
    pub(crate) fn print(&self, name: Name, out: &mut String) {
        if name.len == 0 {
            out.push('_');
            decimal(out, name.start.into());
        } else {
            // A copy of a fixed length needs no call, and no branch that is hard to predict.
            let (start, end) = (name.start as usize, out.len() + name.len as usize);
            match self.text.get(start..start + SHORT_NAME).filter(|_| name.len as usize <= SHORT_NAME) {
                Some(piece) => out.push_str(piece),
                None => out.push_str(self.get(name)),
            }
            out.truncate(end);
        }
    }

    /// The text of a name that is no temporary's.
    #[inline]
    pub fn get(&self, name: Name) -> &str {
        name.within(&self.text)
    }

    /// A struct's name.
    pub fn of_struct(&self, ty: TypeId) -> Name {
        self.structs[type_slot(ty)].name
    }

    /// A member's name.
    pub fn member(&self, ty: TypeId, index: u32) -> Name {
        self.structs[type_slot(ty)].members.map_or(Name::default(), |first| self.members[(first + index) as usize])
    }

    /// A new name in the current function.
    pub fn temporary(&mut self) -> Name {
        self.temporaries += 1;
        Name { start: self.temporaries, len: 0 }
    }

    /// Forgets the previous function's names.
    pub fn begin_function(&mut self, instructions: usize) {
        self.inner_scope.clear();
        self.temporaries = self.global_temporaries;
        reset(&mut self.locals, instructions);
    }

    /// Lets the latest names be printed as quickly as the others.
    pub(crate) fn pad(&mut self) {
        self.text.push_str(const { str::from_utf8(&[b' '; SHORT_NAME]) }.unwrap_or_default());
    }

    /// A name for a variable of the current function.
    pub fn local(&mut self, wish: &str) -> Name {
        let name = (!wish.is_empty()).then(|| self.claim(wish, Scope::Function));
        name.filter(|&name| temporary_number(self.get(name)).is_none()).unwrap_or_else(|| self.temporary())
    }

    /// A name in the global scope for a constant, which is asked for while functions are printed.
    pub fn table(&mut self, index: usize) -> Name {
        let start = self.text.len();
        self.text.push_str(TABLE_PREFIX);
        decimal(&mut self.text, index as u64);
        self.since(start)
    }

    fn since(&self, start: usize) -> Name {
        Name { start: start as u32, len: (self.text.len() - start) as u32 }
    }

    /// Appends the letters and digits of a wish, with single underscores for all else.
    #[cold]
    fn append_legal(&mut self, wish: &str, is_global: bool) {
        let bytes = wish.as_bytes();
        let start = self.text.len();
        let words = self.words();
        if wish.as_bytes().first().is_none_or(u8::is_ascii_digit) || starts_with_any(wish, words.built_in_prefixes) {
            self.text.push('_');
        }
        let mut previous = 0;
        let is_legal = bytes.iter().all(|&byte| {
            let is_double = std::mem::replace(&mut previous, byte) == b'_';
            byte.is_ascii_alphanumeric() || byte == b'_' && !is_double
        });
        if is_legal && bytes.len() <= MAX_LENGTH {
            self.text.push_str(wish);
        } else {
            for &byte in bytes.iter().take(MAX_LENGTH) {
                if byte.is_ascii_alphanumeric() {
                    self.text.push(byte as char);
                } else if !self.text[start..].ends_with('_') {
                    self.text.push('_');
                }
            }
        }
        let legal = &self.text[start..];
        let is_taken = starts_with_any(legal, words.built_in_prefixes) || has_taken_prefix(legal, words);
        if is_taken || is_global && is_changed_form(wish, words) {
            self.text.insert(start, 'x');
        }
        // `a__b` must not become `a_b`, which another stage may have.
        if is_global && !is_legal && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            let separator = if self.text.ends_with('_') { "" } else { "_" };
            _ = write!(self.text, "{separator}{:x}", hash(bytes));
        }
    }

    #[inline]
    fn find(&mut self, name: Name, hash: u32, scope: Scope) -> Option<&mut Taken> {
        let inner = if scope == Scope::Global { None } else { self.inner_scope.find(&self.text, name, hash) };
        if inner.is_some() || scope == Scope::Struct { inner } else { self.global_scope.find(&self.text, name, hash) }
    }

    fn keep_from_members(&mut self, name: Name) {
        let code = hash(self.get(name).as_bytes());
        if self.find(name, code, Scope::Struct).is_none() {
            self.inner_scope.add(name, code);
        }
    }

    fn words(&self) -> &'static Words {
        self.words.expect("a module that has been begun")
    }

    /// A legal name that is free in a scope, as near to the wish as can be.
    pub fn claim(&mut self, wish: &str, scope: Scope) -> Name {
        let start = self.text.len();
        let mut code = match plain_hash(wish.as_bytes(), self.words()) {
            Some(code) => {
                self.text.push_str(wish);
                code
            }
            None => {
                self.append_legal(wish, scope == Scope::Global);
                hash(&self.text.as_bytes()[start..])
            }
        };
        match self.words().reserved(&self.text[start..], code) {
            Some(Reserved::Function) if scope == Scope::Struct => {}
            Some(_) => {
                self.text.insert(start, if self.text[start..].starts_with('_') { 'x' } else { '_' });
                code = hash(&self.text.as_bytes()[start..]);
            }
            None => {}
        }
        self.was_taken = self.find(self.since(start), code, scope).is_some();
        if self.was_taken {
            code = self.add_suffix(self.since(start), code, scope);
        }
        let name = self.since(start);
        if scope != Scope::Global {
            self.inner_scope.add(name, code);
            return name;
        }
        if let Some(number) = temporary_number(self.get(name)) {
            self.global_temporaries = self.global_temporaries.max(number);
        }
        self.global_scope.add(name, code);
        name
    }

    /// Makes the name at the end of the text, which is taken, into one that is free. Gives its hash.
    #[inline(never)]
    fn add_suffix(&mut self, stem: Name, stem_code: u32, scope: Scope) -> u32 {
        let start = stem.start as usize;
        loop {
            let suffix = self.find(stem, stem_code, scope).map_or(0, |taken| {
                taken.suffix += 1;
                taken.suffix
            });
            self.text.truncate(start + stem.len as usize);
            match &self.text[start..] {
                "_" | "gl" | "GL" => self.text.push('v'),
                stem if stem.ends_with('_') => {}
                _ => self.text.push('_'),
            }
            decimal(&mut self.text, suffix.into());
            let code = hash(&self.text.as_bytes()[start..]);
            if self.find(self.since(start), code, scope).is_none() {
                return code;
            }
        }
    }
}

/// The names that start so are the writer's own.
const TABLE_PREFIX: &str = "_table";
/// The start of the names of members that fill gaps.
pub const PADDING_PREFIX: &str = "_gap";

/// The hash of a wish that is sure to be legal as it is. Most are, and this is far quicker than making one so.
fn plain_hash(wish: &[u8], words: &Words) -> Option<u32> {
    /// 1 for an underscore, and 2 for what no name may have.
    static KINDS: [u8; 256] = {
        let (mut kinds, mut byte) = ([0; 256], 0);
        while byte < kinds.len() {
            kinds[byte] = if byte == b'_' as usize { 1 } else { 2 * !(byte as u8).is_ascii_alphanumeric() as u8 };
            byte += 1;
        }
        kinds
    };
    let (mut previous, mut faults, mut code) = (0, 0, hash(&[]));
    for &byte in wish {
        let kind = KINDS[usize::from(byte)];
        (faults, previous) = (faults | (kind + previous), kind);
        code = hash_on(code, byte);
    }
    // Our own prefixes, and changed forms, start with an underscore or one of these.
    let is_ours = |first: u8| first == b'x' || first == SPEC_MACRO_PREFIX.as_bytes()[0];
    let starts_well = |&first: &u8| first.is_ascii_alphabetic() && !is_ours(first) && !words.may_start_prefix(first);
    (faults < 2 && wish.len() <= MAX_LENGTH && wish.first().is_some_and(starts_well)).then_some(code)
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn has_taken_prefix(name: &str, words: &Words) -> bool {
    starts_with_any(name, &[SPEC_MACRO_PREFIX, TABLE_PREFIX, PADDING_PREFIX])
        || starts_with_any(name, words.taken_prefixes)
}

/// Whether a legal name is what another one becomes. It then makes room, so that no two names ever become one.
fn is_changed_form(name: &str, words: &Words) -> bool {
    let stem = name.trim_start_matches('x');
    let is_keyword = |rest: &str| {
        starts_with_any(rest, words.built_in_prefixes) || words.reserved(rest, hash(rest.as_bytes())).is_some()
    };
    stem.strip_prefix('_').is_some_and(is_keyword) || stem.len() < name.len() && has_taken_prefix(stem, words)
}
