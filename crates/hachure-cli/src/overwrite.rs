//! Keeps a command from writing over a file that it reads, or over another that it writes.

use crate::files;
use crate::report::Failure;
use file_id::FileId;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// What all names of one file have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Existing(FileId),
    New(PathBuf),
}

/// A pipe or a device has none, since writing to it replaces nothing. `standard` is the file that `-` stands for.
fn identify(path: &Path, standard: &str) -> Option<Identity> {
    let named = if files::is_standard(path) { Path::new(standard) } else { path };
    let place = if named.exists() { named.to_owned() } else { files::destination(named) };
    match place.metadata() {
        Ok(found) => found.is_file().then(|| file_id::get_file_id(&place).ok().map(Identity::Existing))?,
        Err(_) => (!files::is_standard(path)).then_some(Identity::New(place)),
    }
}

/// Refuses an output that is an input or another output, under any name, and two inputs that are both `-`. Call it
/// before anything is written.
pub fn check<I: AsRef<Path>, O: AsRef<Path>>(
    inputs: impl IntoIterator<Item = I>,
    outputs: impl IntoIterator<Item = O>,
) -> Result<(), Failure> {
    let mut written: HashMap<Identity, O> = HashMap::new();
    for output in outputs {
        let Some(identity) = identify(output.as_ref(), "/dev/stdout") else { continue };
        // What goes to standard output comes one thing after another.
        let is_apart = |other: &O| files::is_standard(other.as_ref()) && files::is_standard(output.as_ref());
        if let Some(other) = written.get(&identity).filter(|other| !is_apart(other)) {
            let names = both(output.as_ref(), other.as_ref());
            return Err(Failure::Usage(format!("two outputs would both be written to {names}")));
        }
        written.insert(identity, output);
    }
    let mut has_standard = false;
    for input in inputs {
        if files::is_standard(input.as_ref()) && std::mem::replace(&mut has_standard, true) {
            return Err(Failure::Usage("standard input can be read only once, but `-` stands for two inputs".into()));
        }
        if let Some(output) = identify(input.as_ref(), "/dev/stdin").and_then(|identity| written.get(&identity)) {
            let names = both(output.as_ref(), input.as_ref());
            return Err(Failure::Usage(format!("an output would overwrite an input: {names}")));
        }
    }
    Ok(())
}

fn both(first: &Path, second: &Path) -> String {
    if first == second {
        first.display().to_string()
    } else {
        format!("{}, which is {}", first.display(), second.display())
    }
}
