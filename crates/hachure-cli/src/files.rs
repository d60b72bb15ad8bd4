//! Reading inputs and writing outputs, where `-` is standard input or output.

use crate::report::Failure;
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

/// The library refuses a shader of this length.
const MAX_SHADER_BYTES: u64 = (64 << 20) + 1;
/// The most symbolic links that are followed one after another, as in Linux.
const MAX_LINKS: u32 = 40;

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

/// Reads UTF-16 if a byte-order mark says so, and else UTF-8, in which what is not valid becomes U+FFFD.
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read_up_to(path, MAX_SHADER_BYTES)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.trim_end_matches('\0');
    if text.contains('\0') {
        let cause = "it has zero bytes, as UTF-32 or UTF-16 without a byte-order mark does; save it as UTF-8";
        return Err(format!("cannot read {}: {cause}", input_name(path)));
    }
    Ok(text.to_owned())
}

pub fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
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

/// Writes a file, which appears whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let replace = |path: PathBuf| -> io::Result<()> {
        // An `OutputFile` would wait for the disk, which takes longer than compiling a shader does. `File::create_new`
        // gives the usual permissions, not those of a private temporary file.
        let mut draft =
            tempfile::Builder::new().prefix(".hachure").make_in(folder_of(&path), |draft| File::create_new(draft))?;
        draft.as_file_mut().write_all(bytes)?;
        Ok(draft.into_temp_path().persist(path)?)
    };
    let written = open_stream(path).and_then(|stream| match stream {
        Some(mut stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        None => replace(destination(path)),
    });
    written.map_err(|error| cannot_write(path, &error))
}

pub fn create_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| cannot_write(path, &error))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Where a path leads once all its links are followed. Neither the file nor its folder need exist.
pub fn destination(path: &Path) -> PathBuf {
    fn follow(path: &Path, links: &mut u32) -> PathBuf {
        if let Ok(found) = fs::canonicalize(path) {
            return found;
        }
        match (fs::read_link(path), path.components().next_back()) {
            (Ok(target), _) if *links < MAX_LINKS => {
                *links += 1;
                follow(&folder_of(path).join(target), links)
            }
            (_, Some(Component::Normal(name))) => follow(folder_of(path), links).join(name),
            (_, Some(Component::ParentDir)) => folder_of(&follow(folder_of(path), links)).to_owned(),
            _ => path.to_owned(),
        }
    }
    follow(path, &mut 0)
}

/// Opens standard output, a pipe or a device, which cannot be replaced as a file can.
fn open_stream(path: &Path) -> io::Result<Option<Box<dyn Write>>> {
    if is_standard(path) {
        return Ok(Some(Box::new(io::stdout())));
    }
    let is_folder_name = path.to_string_lossy().ends_with(std::path::is_separator);
    if is_folder_name || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Ok(Some(Box::new(File::options().write(true).open(path)?)));
    }
    Ok(None)
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    let name = if is_standard(path) { "standard output".to_owned() } else { path.display().to_string() };
    Failure::Message(format!("cannot write {name}: {error}"))
}

/// An output that takes long to write. It appears whole, on [`OutputFile::finish`], or not at all: on Linux it has no
/// name until then, so nothing is left of it however the process ends.
pub struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Stream(Box<dyn Write>),
    File(AtomicWriteFile),
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile, Failure> {
        let sink = open_stream(path).and_then(|stream| match stream {
            Some(stream) => Ok(Sink::Stream(stream)),
            None => AtomicWriteFile::open(destination(path)).map(Sink::File),
        });
        Ok(OutputFile { path: path.to_owned(), sink: sink.map_err(|error| cannot_write(path, &error))? })
    }

    pub fn finish(self) -> Result<(), Failure> {
        let finished = match self.sink {
            Sink::Stream(mut stream) => stream.flush(),
            Sink::File(file) => file.commit(),
        };
        finished.map_err(|error| cannot_write(&self.path, &error))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::Stream(stream) => stream,
            Sink::File(file) => file,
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
