//! Commands that must succeed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The standard output of a command. Panics, and shows all that it printed, if it fails.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "{command:?}\n{out}{errors}");
    out
}

/// Installs the C libraries that Cargo built beside the running test, under a prefix that is emptied first.
pub fn install_c_libraries(prefix: PathBuf) -> PathBuf {
    let (test, root) = (env::current_exe().expect("the test's path"), Path::new(env!("CARGO_MANIFEST_DIR")));
    _ = fs::remove_dir_all(&prefix);
    let mut install = Command::new(root.join("../../scripts/install-c-library"));
    run(install.arg(&prefix).env("HACHURE_BUILT", test.parent().expect("the test's folder")));
    prefix
}
