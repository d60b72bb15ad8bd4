//! The command line of a race, and the inputs that it names.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use serde_json::Value;

/// The command line that every race takes.
pub struct Arguments {
    /// Where the inputs are.
    pub folder: Option<PathBuf>,
    /// Only cases whose name holds this.
    pub matching: String,
    /// How often each case is timed.
    pub rounds: usize,
    /// How many of the cases with the worst ratios are listed.
    pub worst: usize,
}

/// An input file.
pub struct Case {
    /// Its path inside the folder.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// Its entry in `manifest.json`; null without one.
    pub entry: Value,
}

impl Arguments {
    /// Reads the command line, or exits.
    pub fn parse() -> Self {
        let mut parsed = Self { folder: None, matching: String::new(), rounds: 5, worst: 0 };
        let mut arguments = env::args().skip(1);
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().unwrap_or_else(|| quit(&format!("{argument} needs a value")));
            let number = |text: String| text.parse().unwrap_or_else(|_| quit(&format!("`{text}` is not a number")));
            match argument.as_str() {
                "--match" => parsed.matching = value(),
                "--rounds" => parsed.rounds = usize::max(number(value()), 1),
                "--worst" => parsed.worst = number(value()),
                option if option.starts_with('-') => quit(&format!("unknown option {option}")),
                folder => parsed.folder = Some(folder.into()),
            }
        }
        parsed
    }

    /// The files with one of `extensions`, under the folder's `subfolder` or, if there is none, under the folder itself.
    ///
    /// Where a `manifest.json` stands there, they are instead its entries that are valid and of the core tier.
    pub fn cases(&self, subfolder: &str, extensions: &[&str]) -> Vec<Case> {
        let folder = self.subfolder(subfolder);
        let cases = self.load(&folder, read_manifest(&folder).unwrap_or_else(|| list(&folder, extensions)));
        if cases.is_empty() && self.matching.is_empty() {
            quit(&format!("no inputs in {}", folder.display()));
        }
        cases
    }

    /// The applications' effects: what the manifest in the folder's `sksl/effects` lists of its own folder.
    pub fn effects(&self) -> Vec<Case> {
        let folder = self.subfolder("sksl");
        let mut entries = read_manifest(&folder.join("effects")).unwrap_or_default();
        entries.retain(|(name, _)| name.starts_with("effects/"));
        self.load(&folder, entries)
    }

    /// A subfolder of the folder or, if there is none, the folder itself.
    pub fn subfolder(&self, name: &str) -> PathBuf {
        let root = self.folder.clone().unwrap_or_else(|| quit("name a folder of inputs"));
        Some(root.join(name)).filter(|folder| folder.is_dir()).unwrap_or(root)
    }

    fn load(&self, folder: &Path, mut entries: Vec<(String, Value)>) -> Vec<Case> {
        entries.retain(|(name, _)| name.contains(&self.matching));
        let read = |name: &str| fs::read(folder.join(name)).unwrap_or_else(|error| quit(&format!("{name}: {error}")));
        entries.into_iter().map(|(name, entry)| Case { bytes: read(&name), name, entry }).collect()
    }
}

impl Case {
    /// The contents as little-endian words.
    pub fn words(&self) -> Vec<u32> {
        self.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    /// False if the manifest says that a peer fails at this job, or that what it writes is invalid.
    pub fn suits(&self, job: &str) -> bool {
        self.entry.is_null() || !matches!(self.entry["peers"][job], Value::Null | Value::Bool(false))
    }
}

fn read_manifest(folder: &Path) -> Option<Vec<(String, Value)>> {
    let text = fs::read(folder.join("manifest.json")).ok()?;
    let entries: Vec<Value> = serde_json::from_slice(&text).ok()?;
    let counts = |entry: &Value| entry["tier"] != "extended" && entry["valid"] != false;
    entries.into_iter().filter(counts).map(|entry| Some((entry["path"].as_str()?.to_owned(), entry))).collect()
}

fn list(root: &Path, extensions: &[&str]) -> Vec<(String, Value)> {
    let (mut folders, mut names) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(&folder).unwrap_or_else(|error| quit(&format!("{}: {error}", folder.display())));
        for path in entries.flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if extensions.iter().any(|&wanted| path.extension().is_some_and(|extension| extension == wanted)) {
                names.push(path.strip_prefix(root).unwrap_or(&path).display().to_string());
            }
        }
    }
    names.sort();
    names.into_iter().map(|name| (name, Value::Null)).collect()
}

fn quit(message: &str) -> ! {
    eprintln!("error: {message}");
    process::exit(2)
}
