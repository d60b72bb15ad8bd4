//! Very long, deep or hostile shaders, made from short patterns. The tests check what becomes of them, and
//! `bench/run limits` what they cost.
//!
//! A file of patterns starts with a frame, whose `$`s take the parts of a pattern. Each pattern is a line
//! `== name; count; fate` and parts between `---`, of which the first ones may be left out. What stands in `«»` is
//! repeated `count` times, or in `«9:»` nine times, with `@` as the index and `@+` as the next. Elsewhere `@` is the count.

use crate::{bytes, tools};

/// What must become of a giant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// `grows`: it compiles, at a cost in proportion to its count.
    Grows,
    /// `passes`: it compiles.
    Passes,
    /// It is refused with these words, for some target or level if not for all.
    Refused(String),
}

/// One pattern.
#[derive(Clone, Debug)]
pub struct Giant {
    /// `glsl`, `sksl` or `spirv`. Each is a fragment shader.
    pub language: &'static str,
    /// What it is.
    pub name: String,
    /// Its full size.
    pub count: usize,
    /// What must become of it.
    pub fate: Fate,
    /// Whether a debug build takes too long over it. The fate then ends in `; costly`.
    pub is_costly: bool,
    pattern: String,
}

/// The stack that hachure promises to fit in.
pub const STACK_BYTES: usize = 512 << 10;

/// Every giant.
pub fn all() -> Vec<Giant> {
    let mut giants = Vec::new();
    for language in ["glsl", "sksl", "spirv"] {
        let path = format!("{}/src/giants/{language}.txt", env!("CARGO_MANIFEST_DIR"));
        let file = std::fs::read_to_string(path).expect("a file of patterns");
        let mut sections = file.split("\n== ");
        let frame = sections.next().expect("a frame");
        giants.extend(sections.map(|section| Giant::parse(language, frame, section)));
    }
    giants
}

/// The contents of a file that a giant includes.
pub fn included(name: &str) -> Vec<u8> {
    if name == "self" { b"#include \"self\"\n".to_vec() } else { Vec::new() }
}

impl Giant {
    fn parse(language: &'static str, frame: &str, section: &str) -> Giant {
        let (header, parts) = section.split_once('\n').expect("a header and a pattern");
        let [name, count, fate] = Vec::from_iter(header.splitn(3, "; "))[..] else { panic!("bad header: {header}") };
        let is_costly = fate.ends_with("; costly");
        let fate = match fate.trim_end_matches("; costly") {
            "grows" => Fate::Grows,
            "passes" => Fate::Passes,
            words => Fate::Refused(words.to_owned()),
        };
        let parts = parts.rsplit("---").chain(std::iter::repeat(""));
        let pieces = Vec::from_iter(frame.rsplit('$').zip(parts).flat_map(|(fixed, part)| [fixed, part]));
        let pattern = pieces.into_iter().rev().collect();
        Giant { language, name: name.to_owned(), count: count.parse().expect("a count"), fate, is_costly, pattern }
    }

    /// The shader, at some size.
    pub fn make(&self, count: usize) -> Vec<u8> {
        let mut text = String::new();
        for (index, piece) in self.pattern.split(['«', '»']).enumerate() {
            if index % 2 == 0 {
                text += &piece.replace('@', &count.to_string());
                continue;
            }
            let own_count = piece.split_once(':').and_then(|(count, rest)| Some((count.parse().ok()?, rest)));
            let (count, piece) = own_count.unwrap_or((count, piece));
            text.extend((0..count).map(|at| piece.replace("@+", &(at + 1).to_string()).replace('@', &at.to_string())));
        }
        if self.language == "spirv" { bytes(&tools::assemble_for(&text, "vulkan1.2")).to_vec() } else { text.into() }
    }
}
