//! A file that takes its name only when it is whole.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// On Linux it has no name at all, so nothing is left of it however the process ends. Elsewhere, and on file systems
/// that cannot do that, it has a hidden name and is removed when dropped.
pub struct Draft {
    pub file: File,
    name: Option<TempPath>,
    destination: PathBuf,
}

impl Draft {
    pub fn create(destination: PathBuf) -> io::Result<Draft> {
        if let Some(file) = nameless::create(folder_of(&destination)) {
            return Ok(Draft { file, name: None, destination });
        }
        // `File::create_new` gives it the usual permissions, not those of a private temporary file.
        let (file, name) = beside(&destination, |path| File::create_new(path))?.into_parts();
        Ok(Draft { file, name: Some(name), destination })
    }

    /// Puts it in the place of whatever has its name.
    pub fn publish(self) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None => beside(&self.destination, |path| nameless::link(&self.file, path))?.into_temp_path(),
        };
        Ok(name.persist(self.destination)?)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Makes something under an unused hidden name in the folder of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".hachure").make_in(folder_of(path), make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use super::{File, Path, io};
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    use std::os::fd::AsRawFd;

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(OPEN_FILES).exists().then(|| file.into())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, format!("{OPEN_FILES}/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
