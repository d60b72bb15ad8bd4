//! Interned spellings, and hash indices over static tables that are built while hachure itself is compiled.

use hachure_ir::tables::{item, piece};
use hashbrown::HashTable;
use std::ops::{Index, Range};

/// The spelling of an identifier or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty spelling.
    pub const NONE: Name = Name(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The first and last bytes of a text, which are all of it up to a length of 16.
#[inline]
const fn ends(text: &[u8]) -> [u64; 2] {
    match (text.first_chunk(), text.last_chunk(), text.first_chunk(), text.last_chunk(), text) {
        (Some(&first), Some(&last), ..) => [u64::from_le_bytes(first), u64::from_le_bytes(last)],
        (_, _, Some(&first), Some(&last), _) => [u32::from_le_bytes(first) as u64, u32::from_le_bytes(last) as u64],
        (.., []) => [0, 0],
        _ => [text[0] as u64 | (text[text.len() / 2] as u64) << 8, text[text.len() - 1] as u64],
    }
}

#[inline]
const fn mix([a, b]: [u64; 2], seed: u64) -> u64 {
    let product = (a ^ 0x9e37_79b9_7f4a_7c15) as u128 * (b ^ seed ^ 0xd1b5_4a32_d192_ed03) as u128;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
const fn hash(text: &[u8]) -> u64 {
    let (mut rest, mut seed) = (text, (text.len() as u64) << 56);
    while rest.len() > SHORT {
        let (head, tail) = rest.split_at(SHORT);
        (rest, seed) = (tail, mix(ends(head), seed));
    }
    mix(ends(rest), seed)
}

/// The longest text that [`ends`], or its [`Head`], tells from all others of its length.
pub const SHORT: usize = 16;

/// The first bytes of a text, with zeros after its end.
type Head = [u8; SHORT];

#[derive(Clone, Copy, Debug)]
struct Spelling {
    start: u32,
    len: u32,
    head: Head,
}

/// The head of the first `len` bytes of `rest`. Reading past their end spares a branch on their length.
#[inline(always)]
fn head_of(rest: &[u8], len: usize) -> Head {
    static MASKS: [Head; 2] = [[u8::MAX; SHORT], [0; SHORT]];
    let mask = padded(&MASKS.as_flattened()[SHORT - len.min(SHORT)..]);
    (u128::from_le_bytes(padded(rest)) & u128::from_le_bytes(mask)).to_le_bytes()
}

/// The first bytes of some, with zeros if they are fewer.
#[inline(always)]
pub fn padded(bytes: &[u8]) -> [u8; SHORT] {
    #[cold]
    fn pad(bytes: &[u8]) -> [u8; SHORT] {
        let mut chunk = [0; SHORT];
        chunk[..bytes.len()].copy_from_slice(bytes);
        chunk
    }
    bytes.first_chunk().copied().unwrap_or_else(|| pad(bytes))
}

#[inline(always)]
fn hash_of_spelling(head: Head, text: &[u8]) -> u64 {
    let head = u128::from_le_bytes(head);
    if text.len() <= SHORT { mix([head as u64, (head >> 64) as u64], 0) } else { hash_of_long(text) }
}

#[inline(never)]
fn hash_of_long(text: &[u8]) -> u64 {
    hash(text)
}

/// The spellings of one compilation, and perhaps of earlier ones. Index it with a [`Name`].
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    spellings: Vec<Spelling>,
    table: HashTable<u32>,
}

impl Names {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spellings.clear();
        self.spellings.push(Spelling { start: 0, len: 0, head: [0; SHORT] });
        self.table.clear();
    }

    /// One more than the greatest name.
    pub fn bound(&self) -> usize {
        self.spellings.len()
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.spellings[..])
    }

    /// The names that start with some bytes, of which there are at most [`SHORT`].
    pub fn starting_with<const N: usize>(&self, start: &[u8; N]) -> impl Iterator<Item = Name> {
        let fits = move |(_, it): &(Name, &Spelling)| it.head.first_chunk() == Some(start);
        (0..).map(Name).zip(&self.spellings).filter(fits).map(|(name, _)| name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name, &str)> {
        (0..self.bound() as u32).map(|index| (Name(index), &self[Name(index)]))
    }

    /// The first bytes of a name, with zeros after its end.
    #[inline]
    pub fn head(&self, name: Name) -> &[u8; SHORT] {
        &item(&self.spellings, name.index()).head
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_part(text, 0..text.len())
    }

    #[inline(always)]
    pub fn intern_part(&mut self, whole: &str, part: Range<usize>) -> Name {
        let rest = &whole.as_bytes()[part.start..];
        let (head, text) = (head_of(rest, part.len()), &rest[..part.len()]);
        let code = hash_of_spelling(head, text);
        let is_same = |&index: &u32| {
            let known = item(&self.spellings, index as usize);
            known.head == head
                && known.len as usize == text.len()
                && (text.len() <= SHORT || self.text.as_bytes()[known.range()] == *text)
        };
        match self.table.find(code, is_same) {
            Some(&index) => Name(index),
            None => self.add(piece(whole, part), code, head),
        }
    }

    #[inline(never)]
    fn add(&mut self, text: &str, code: u64, head: Head) -> Name {
        let index = self.spellings.len() as u32;
        self.spellings.push(Spelling { start: self.text.len() as u32, len: text.len() as u32, head });
        self.text.push_str(text);
        let rehash = |&index: &u32| {
            let known = &self.spellings[index as usize];
            hash_of_spelling(known.head, &self.text.as_bytes()[known.range()])
        };
        self.table.insert_unique(code, index, rehash);
        Name(index)
    }
}

impl Spelling {
    #[inline]
    fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        piece(&self.text, item(&self.spellings, name.index()).range())
    }
}

/// A static list of named rows, in which those of one name stand together.
pub struct Table<T: 'static> {
    pub rows: &'static [(&'static str, T)],
    /// Open addressing. A slot holds one more than a row's number, or 0.
    slots: [u8; 512],
}

impl<T> Table<T> {
    pub const fn new(rows: &'static [(&'static str, T)]) -> Table<T> {
        let mut slots = [0; 512];
        assert!(rows.len() <= u8::MAX as usize);
        let mut row = 0;
        while row < rows.len() {
            let mut slot = hash(rows[row].0.as_bytes()) as usize % slots.len();
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = row as u8 + 1;
            row += 1;
        }
        Table { rows, slots }
    }

    /// The rows of a name.
    pub fn all(&self, name: &str) -> &'static [(&'static str, T)] {
        let mut slot = hash(name.as_bytes()) as usize % self.slots.len();
        while let Some(row) = usize::from(self.slots[slot]).checked_sub(1) {
            let count = self.rows[row..].iter().take_while(|(each, _)| *each == name).count();
            if count > 0 {
                return &self.rows[row..row + count];
            }
            slot = (slot + 1) % self.slots.len();
        }
        &[]
    }

    /// The first row of a name.
    pub fn get(&self, name: &str) -> Option<&'static T> {
        self.all(name).first().map(|(_, row)| row)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<T> {
        self.rows.iter().map(|&(name, _)| name)
    }
}
