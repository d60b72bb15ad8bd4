//! Finds the files that GLSL includes.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Looks beside the including file, and then in the folders of `-I`.
pub struct Includes<'a> {
    folders: &'a [PathBuf],
    found: Mutex<Vec<PathBuf>>,
}

impl<'a> Includes<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Includes<'a> {
        Includes { folders, found: Mutex::default() }
    }

    pub fn resolve(&self, name: &str, from: &str) -> Result<(String, Vec<u8>), String> {
        let beside = Path::new(from).parent().unwrap_or(Path::new("")).join(name);
        // Shader packs write `/lib/common.glsl`, and mean a path from their own root.
        let in_folders = self.folders.iter().map(|folder| folder.join(name.trim_start_matches('/')));
        let path = [beside].into_iter().chain(in_folders).find(|path| path.is_file());
        let path = path.ok_or("it is neither beside this file nor in a folder of -I")?;
        let bytes = std::fs::read(&path).map_err(|error| error.to_string())?;
        // One file keeps one name, however it is reached, so that `#pragma once` knows it.
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let known = found.iter().find(|each| each.canonicalize().ok() == path.canonicalize().ok()).cloned();
        let name = known.as_ref().unwrap_or(&path).display().to_string();
        found.extend(known.is_none().then_some(path));
        Ok((name, bytes))
    }

    /// The files that have been included.
    pub fn into_files(self) -> Vec<PathBuf> {
        self.found.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
