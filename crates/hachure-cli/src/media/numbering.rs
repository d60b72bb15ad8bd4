//! The names of numbered files.

use crate::files;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub struct Numbering {
    pattern: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Numbering {
    /// The number goes where the file's name has a `%d` or `%05d`, or else before its extension.
    pub fn new(pattern: &Path) -> Numbering {
        Numbering::stated(pattern).unwrap_or_else(|| {
            let name = pattern.file_name().unwrap_or_default().to_string_lossy();
            let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
            Numbering {
                pattern: pattern.to_owned(),
                before: format!("{stem}-"),
                digits: 4,
                after: extension.to_owned(),
            }
        })
    }

    /// The same, if the name has a place for the number.
    pub fn stated(pattern: &Path) -> Option<Numbering> {
        let name = pattern.file_name()?.to_string_lossy();
        let (before, rest) = name.rsplit_once('%')?;
        let (digits, after) = rest.split_once('d')?;
        // Neither `100%done` nor `my%20dog` has one.
        let digits = match digits {
            "" if !after.starts_with(char::is_alphabetic) => 0,
            _ => digits.strip_prefix('0')?.parse::<u8>().ok()?.into(),
        };
        Some(Numbering { pattern: pattern.to_owned(), before: before.to_owned(), digits, after: after.to_owned() })
    }

    pub fn path(&self, number: u64) -> PathBuf {
        let Numbering { pattern, before, digits, after } = self;
        pattern.with_file_name(format!("{before}{number:0digits$}{after}"))
    }

    /// The files with these numbers that may be there already. There can be billions, so the folder is searched.
    pub fn existing(&self, wanted: Range<u64>) -> Vec<PathBuf> {
        let number_in = |entry: std::fs::DirEntry| {
            // Some file systems take capitals and small letters for the same.
            let [name, before, after] =
                [entry.file_name().to_str()?, &self.before, &self.after].map(|text| text.to_lowercase());
            name.strip_prefix(&before)?.strip_suffix(&after)?.parse::<u64>().ok()
        };
        let entries = std::fs::read_dir(files::destination(files::folder_of(&self.pattern))).into_iter().flatten();
        let numbers =
            BTreeSet::from_iter(entries.flatten().filter_map(number_in).filter(|number| wanted.contains(number)));
        numbers.into_iter().map(|number| self.path(number)).collect()
    }
}
