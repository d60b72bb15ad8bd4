//! Interned spellings, and hash indices over static tables that are built while hachure itself is compiled.

use hashbrown::HashTable;
use std::ops::Index;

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

#[inline]
const fn hash(text: &[u8]) -> u64 {
    let (mut hash, mut at) = (0u64, 0);
    while at < text.len() {
        hash = hash.rotate_left(7) ^ text[at] as u64;
        at += 1;
    }
    let hash = (hash ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 32
}

/// The spellings of one compilation. Index it with a [`Name`].
#[derive(Debug, Default)]
pub struct Names {
    text: String,
    ranges: Vec<(u32, u32)>,
    table: HashTable<u32>,
}

impl Names {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ranges.clear();
        self.ranges.push((0, 0));
        self.table.clear();
    }

    /// One more than the greatest name.
    pub fn bound(&self) -> usize {
        self.ranges.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name, &str)> {
        self.iter_from(0)
    }

    /// The names from the one with this index on.
    pub fn iter_from(&self, first: usize) -> impl Iterator<Item = (Name, &str)> {
        (first as u32..self.bound() as u32).map(|index| (Name(index), &self[Name(index)]))
    }

    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        let bytes =
            |index: u32, ranges: &[(u32, u32)]| ranges[index as usize].0 as usize..ranges[index as usize].1 as usize;
        let code = hash(text.as_bytes());
        let is_same = |&index: &u32| self.text.as_bytes()[bytes(index, &self.ranges)] == *text.as_bytes();
        if let Some(&index) = self.table.find(code, is_same) {
            return Name(index);
        }
        let (index, start) = (self.ranges.len() as u32, self.text.len() as u32);
        self.text.push_str(text);
        self.ranges.push((start, self.text.len() as u32));
        self.table.insert_unique(code, index, |&index| hash(&self.text.as_bytes()[bytes(index, &self.ranges)]));
        Name(index)
    }
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        let (start, end) = self.ranges[name.index()];
        &self.text[start as usize..end as usize]
    }
}

/// A static list of named rows, in which those of one name stand together.
pub struct Table<T: 'static> {
    pub rows: &'static [(&'static str, T)],
    /// Open addressing. A slot holds one more than a row's number, or 0.
    slots: [u16; 512],
}

impl<T> Table<T> {
    pub const fn new(rows: &'static [(&'static str, T)]) -> Table<T> {
        let mut slots = [0; 512];
        assert!(rows.len() < slots.len() * 2 / 3);
        let mut row = 0;
        while row < rows.len() {
            let mut slot = hash(rows[row].0.as_bytes()) as usize % slots.len();
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = row as u16 + 1;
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
