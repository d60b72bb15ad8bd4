//! The names and the exact operands of everything in SPIR-V, which the IR's own tables leave out.
//!
//! The table is text, so that it costs the loader nothing, and is indexed only by those who need it. A line `[TITLE]`
//! starts the instructions of a set or the values of an enumeration, and has ` mask` after it if those are bits. Every
//! other line has a number, a name and the kinds of the operands. A kind that ends in `*` repeats.

use rustc_hash::{FxHashMap, FxHashSet};

/// The title of the core instructions.
pub const CORE: &str = "Op";

/// An index of the table.
pub struct Spellings {
    rows: FxHashMap<(&'static str, u32), &'static str>,
    masks: FxHashSet<&'static str>,
}

/// One operand.
pub enum Piece<'a> {
    /// The type of the result.
    Type(u32),
    Result(u32),
    Id(u32),
    Int(u32),
    Float(u32),
    Text(&'a [u32]),
    /// A value of an enumeration with its name, or a mask with the names of its bits. An unknown value has none.
    Named(u32, &'a [&'static str]),
}

impl Spellings {
    pub fn new() -> Spellings {
        let (mut rows, mut masks, mut title) = (FxHashMap::default(), FxHashSet::default(), "");
        for line in include_str!("generated.txt").lines() {
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                title = name;
                masks.extend((!rest.is_empty()).then_some(name));
            } else if let Some((Ok(number), row)) = line.split_once(' ').map(|(number, row)| (number.parse(), row)) {
                rows.insert((title, number), row);
            }
        }
        Spellings { rows, masks }
    }

    /// The name of an instruction or a value, and the kinds of its operands.
    pub fn get(&self, title: &str, number: u32) -> Option<(&'static str, &'static str)> {
        let rows: &FxHashMap<(&str, u32), &'static str> = &self.rows;
        rows.get(&(title, number)).map(|row| row.split_once(' ').unwrap_or((row, "")))
    }

    /// Takes operands of some kinds from the start of `words`. It leaves those whose meaning depends on other
    /// instructions, such as the value of a constant.
    pub fn walk(&self, kinds: &str, words: &mut &[u32], visit: &mut dyn FnMut(Piece<'_>)) {
        for kind in kinds.split_ascii_whitespace().take_while(|&kind| kind != "rest") {
            let (kind, count) = kind.strip_suffix('*').map_or((kind, 1), |kind| (kind, usize::MAX));
            for _ in 0..count {
                if kind == "text" && !words.is_empty() {
                    let len = words.iter().position(|word| word >> 24 == 0).map_or(words.len(), |last| last + 1);
                    visit(Piece::Text(words.split_off(..len).unwrap_or_default()));
                    continue;
                }
                let Some(&word) = words.split_off_first() else { return };
                match kind {
                    "type" => visit(Piece::Type(word)),
                    "result" => visit(Piece::Result(word)),
                    "id" => visit(Piece::Id(word)),
                    "int" => visit(Piece::Int(word)),
                    "float" => visit(Piece::Float(word)),
                    "member" => {
                        visit(Piece::Id(word));
                        self.walk("int", words, visit);
                    }
                    _ => self.walk_enumerant(kind, word, words, visit),
                }
            }
        }
    }

    fn walk_enumerant(&self, kind: &str, word: u32, words: &mut &[u32], visit: &mut dyn FnMut(Piece<'_>)) {
        let bits = (0..32).map(|bit| 1 << bit).filter(|bit| word & bit != 0);
        let values = if word != 0 && self.masks.contains(kind) { bits.collect() } else { vec![word] };
        let rows =
            values.into_iter().map(|value| self.get(kind, value)).collect::<Option<Vec<_>>>().unwrap_or_default();
        visit(Piece::Named(word, &Vec::from_iter(rows.iter().map(|&(name, _)| name))));
        rows.iter().for_each(|(_, kinds)| self.walk(kinds, words, visit));
    }
}

/// The bytes of a string, without the zero that ends it.
pub fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}
