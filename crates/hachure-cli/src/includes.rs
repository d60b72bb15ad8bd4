//! Finds the files that GLSL includes.

use hachure::Include;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The name and the contents of a file, or why there is none.
type Found = Result<(String, Vec<u8>), String>;

/// Looks beside the including file, and then in the folders of `-I`.
pub struct Includes<'a> {
    folders: &'a [PathBuf],
    /// Each file by the path that first led to it, and by that of its real folder.
    found: Mutex<Vec<(PathBuf, Option<PathBuf>)>>,
}

impl<'a> Includes<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Includes<'a> {
        Includes { folders, found: Mutex::default() }
    }

    pub fn resolve(&self, name: &str, from: &str) -> Found {
        // Shader packs write `/lib/common.glsl`, and mean a path from their own root.
        self.find(Some(beside(from, name)), name.trim_start_matches('/'))
    }

    /// Looks as glslc does, which takes a name in angle brackets only from the folders.
    pub fn resolve_as_glslc(&self, include: &Include<'_>) -> Found {
        let is_absolute = Path::new(include.name).is_absolute();
        self.find((include.is_quoted || is_absolute).then(|| beside(include.from, include.name)), include.name)
    }

    fn find(&self, first: Option<PathBuf>, name: &str) -> Found {
        let why = if first.is_some() {
            "it is neither beside this file nor in a folder of -I"
        } else {
            "it is in no folder of -I"
        };
        let in_folders = self.folders.iter().map(|folder| folder.join(name));
        let path = first.into_iter().chain(in_folders).find(|path| path.is_file()).ok_or(why)?;
        let (bytes, canonical) = (std::fs::read(&path).map_err(|error| error.to_string())?, in_real_folder(&path));
        // One file keeps one name, however its folder is reached, so that `#pragma once` knows it.
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let index = found.iter().position(|(_, each)| canonical.is_some() && *each == canonical).unwrap_or(found.len());
        if index == found.len() {
            found.push((path, canonical));
        }
        Ok((found[index].0.display().to_string(), bytes))
    }

    /// The files that have been included.
    pub fn into_files(self) -> Vec<PathBuf> {
        self.found.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().map(|(path, _)| path).collect()
    }
}

fn beside(file: &str, name: &str) -> PathBuf {
    Path::new(file).parent().unwrap_or(Path::new("")).join(name)
}

/// A link to a file stays another file, since what it includes is looked for beside the link.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?))
}
