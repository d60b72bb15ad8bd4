//! Reading inputs and writing outputs, where `-` is standard input or output.

use crate::report::Failure;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// A path's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase()).unwrap_or_default()
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if is_standard(path) { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.map_err(|error| Failure::Message(format!("cannot read {}: {error}", input_name(path))))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let mut output = OutputFile::create(path)?;
    output.write_all(bytes).map_err(|error| cannot_write(path, &error))?;
    output.finish()
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    let name = if is_standard(path) { "standard output".to_owned() } else { path.display().to_string() };
    Failure::Message(format!("cannot write {name}: {error}"))
}

/// An output that appears whole, on [`OutputFile::finish`], or not at all.
pub struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Standard(io::Stdout),
    /// A pipe or a device, which cannot be replaced.
    Direct(File),
    /// A file beside the one to replace, which is where any links lead.
    Temporary(NamedTempFile, PathBuf),
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile, Failure> {
        let sink = Sink::open(path).map_err(|error| cannot_write(path, &error))?;
        Ok(OutputFile { path: path.to_owned(), sink })
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let finished = self.flush().and_then(|()| match self.sink {
            Sink::Temporary(file, destination) => file.persist(destination).map(drop).map_err(|error| error.error),
            _ => Ok(()),
        });
        finished.map_err(|error| cannot_write(&self.path, &error))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::Standard(stdout) => stdout,
            Sink::Direct(file) => file,
            Sink::Temporary(file, _) => file.as_file_mut(),
        }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Sink> {
        if is_standard(path) {
            return Ok(Sink::Standard(io::stdout()));
        }
        let destination = match fs::metadata(path) {
            Ok(found) if !found.is_file() => return File::options().write(true).open(path).map(Sink::Direct),
            Ok(_) => fs::canonicalize(path)?,
            Err(_) => path.to_owned(),
        };
        let folder = destination.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        // `File::create_new` gives it the usual permissions, not those of a private temporary file.
        let file = tempfile::Builder::new().prefix(".hachure").make_in(folder, |path| File::create_new(path))?;
        Ok(Sink::Temporary(file, destination))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
