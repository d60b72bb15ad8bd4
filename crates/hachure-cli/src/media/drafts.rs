//! Numbered files, which wait in a hidden folder until the last is written.

use super::Numbering;
use crate::files;
use crate::report::Failure;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempDir;

/// The status of a process that was interrupted.
const INTERRUPTED: i32 = 130;

/// The latest folder, for an interrupt to remove. Whoever changes what is in it holds the lock.
static FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);

fn lock() -> MutexGuard<'static, Option<PathBuf>> {
    FOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Drafts {
    numbering: Numbering,
    numbers: Range<u64>,
    folder: TempDir,
}

impl Drafts {
    /// Those with numbers from `first` on.
    pub fn new(numbering: Numbering, first: u64) -> io::Result<Drafts> {
        // This fails where a signal is ignored, as under `nohup`, or has this handler already.
        _ = ctrlc::try_set_handler(|| {
            let folder = lock();
            folder.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
            std::process::exit(INTERRUPTED);
        });
        let mut latest = lock();
        let folder =
            tempfile::Builder::new().prefix(".hachure").tempdir_in(files::folder_of(&numbering.path(first)))?;
        *latest = Some(folder.path().to_owned());
        Ok(Drafts { numbering, numbers: first..first, folder })
    }

    /// The file for the next number.
    pub fn add(&mut self) -> io::Result<File> {
        let (_lock, draft) = (lock(), self.draft(self.numbers.end));
        self.numbers.end += 1;
        File::create_new(draft)
    }

    fn draft(&self, number: u64) -> PathBuf {
        self.folder.path().join(number.to_string())
    }

    /// Gives each its name.
    pub fn finish(self) -> Result<(), Failure> {
        let (_lock, named) = (lock(), || self.numbers.clone().map(|number| (number, self.numbering.path(number))));
        if let Some((_, path)) = named().find(|(_, path)| path.is_dir()) {
            return Err(files::cannot_write(&path, &io::ErrorKind::IsADirectory.into()));
        }
        named().try_for_each(|(number, path)| {
            fs::rename(self.draft(number), files::destination(&path))
                .map_err(|error| files::cannot_write(&path, &error))
        })
    }
}
