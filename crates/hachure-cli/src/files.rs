//! Reading inputs and writing outputs, where `-` is standard input or output.

use crate::draft::Draft;
use crate::report::Failure;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The library refuses a shader of this length.
const MAX_SHADER_BYTES: u64 = (64 << 20) + 1;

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
    read_up_to(path, u64::MAX).map_err(Failure::Message)
}

/// Reads a shader. Of a huge or endless file, it reads only enough to have it refused.
pub fn read_shader(path: &Path) -> Result<Vec<u8>, Failure> {
    read_up_to(path, MAX_SHADER_BYTES).map_err(Failure::Message)
}

/// Reads text in UTF-8, or in UTF-16 with its mark.
pub fn read_text(path: &Path) -> Result<String, String> {
    Ok(encoding_rs::UTF_8.decode(&read_up_to(path, MAX_SHADER_BYTES)?).0.trim_end_matches('\0').to_owned())
}

fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = match is_standard(path) {
        true => io::stdin().take(limit).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| {
            bytes.try_reserve(file.metadata()?.len().min(limit) as usize)?;
            file.take(limit).read_to_end(&mut bytes)
        }),
    };
    read.map(|_| bytes).map_err(|error| format!("cannot read {}: {error}", input_name(path)))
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
    Draft(Draft),
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile, Failure> {
        let sink = Sink::open(path).map_err(|error| cannot_write(path, &error))?;
        Ok(OutputFile { path: path.to_owned(), sink })
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let finished = self.flush().and_then(|()| match self.sink {
            Sink::Draft(draft) => draft.publish(),
            _ => Ok(()),
        });
        finished.map_err(|error| cannot_write(&self.path, &error))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::Standard(stdout) => stdout,
            Sink::Direct(file) | Sink::Draft(Draft { file, .. }) => file,
        }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Sink> {
        if is_standard(path) {
            return Ok(Sink::Standard(io::stdout()));
        }
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => File::options().write(true).open(path).map(Sink::Direct),
            // What is replaced is the file that any links lead to.
            Ok(_) => Draft::create(fs::canonicalize(path)?).map(Sink::Draft),
            Err(_) => Draft::create(path.to_owned()).map(Sink::Draft),
        }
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
