//! Runs the examples in the README and `docs/guides/*.md`, by the convention in `CONTRIBUTING.md`.

#![cfg(unix)]

mod folder;

use folder::{Folder, HACHURE};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A fenced block of Markdown.
struct Block<'a> {
    /// The line of its opening fence, from 1.
    line: usize,
    language: &'a str,
    /// The line before its opening fence.
    above: &'a str,
    text: String,
}

impl Block<'_> {
    fn file_name(&self) -> Option<&str> {
        self.above.strip_prefix("**`")?.strip_suffix("`**")
    }

    fn touches_previous_block(&self) -> bool {
        self.above == "```"
    }
}

fn blocks(markdown: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut open, mut above) = (Vec::new(), None::<Block<'_>>, "");
    for (index, line) in markdown.lines().enumerate() {
        match (&mut open, line.strip_prefix("```")) {
            (Some(_), Some("")) => blocks.extend(open.take()),
            (Some(block), _) => block.text.extend([line, "\n"]),
            (None, Some(language)) => open = Some(Block { line: index + 1, language, above, text: String::new() }),
            (None, None) => assert!(!line.trim_start().starts_with("```"), "line {}: an indented fence", index + 1),
        }
        above = line;
    }
    assert!(open.is_none(), "the last block is not closed");
    blocks
}

/// The path of each guide from the repository's root, and its text.
fn guides() -> Vec<(String, String)> {
    let entries = fs::read_dir(format!("{ROOT}/docs/guides")).unwrap();
    let paths = entries.map(|entry| format!("docs/guides/{}", entry.unwrap().file_name().display()));
    let read = |path: String| {
        let text = fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
        (path, text)
    };
    paths.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()]).map(read).collect()
}

/// The standard output of a command that must succeed. `place` names the block that it comes from.
fn run(command: &mut Command, folder: &Folder, place: &str) -> String {
    let output = command.current_dir(&folder.0).output().unwrap();
    assert!(output.status.success(), "{place}: {command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn run_script(script: &str, folder: &Folder, place: &str) -> String {
    let inherited = env::var_os("PATH").unwrap();
    let built = Path::new(HACHURE).parent().map(PathBuf::from);
    let path = env::join_paths(built.into_iter().chain(env::split_paths(&inherited))).unwrap();
    run(Command::new("bash").args(["-euo", "pipefail", "-c", script]).env("PATH", path), folder, place)
}

/// Builds a C program against the library that Cargo put beside this test, and runs it.
fn run_c_program(name: &str, folder: &Folder, place: &str) {
    let mut compile = Command::new("cc");
    compile.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-c", name, "-o", "program.o"]);
    run(compile.arg(format!("-I{ROOT}/crates/hachure-capi/include")), folder, place);

    let library = env::current_exe().unwrap().with_file_name("libhachure_capi.a");
    let mut link = Command::new("cc");
    run(link.arg("program.o").arg(library).args(["-lpthread", "-ldl", "-lm", "-o", "program"]), folder, place);
    run(&mut Command::new(folder.path("program")), folder, place);
}

#[test]
fn the_examples_run_and_print_what_the_guides_show() {
    for (path, markdown) in guides() {
        let (folder, blocks) = (Folder::empty(), blocks(&markdown));
        assert!(blocks.iter().any(|block| block.language == "sh"), "{path} has no commands to run");
        run(Command::new("cp").args(["-R", &format!("{ROOT}/examples"), "."]), &folder, &path);
        for (index, block) in blocks.iter().enumerate() {
            let place = format!("{path}:{}", block.line);
            if let Some(name) = block.file_name() {
                fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
                folder.write(name, &block.text);
                if block.language == "c" {
                    run_c_program(name, &folder, &place);
                }
            } else if block.language == "sh" {
                let printed = run_script(&block.text, &folder, &place);
                if let Some(shown) = blocks.get(index + 1).filter(|next| next.touches_previous_block()) {
                    assert!(printed == shown.text, "{place} prints this, and not what the guide shows:\n{printed}");
                }
            }
        }
    }
}

#[test]
fn every_guide_with_rust_is_a_doctest() {
    let library = fs::read_to_string(format!("{ROOT}/crates/hachure/src/lib.rs")).unwrap();
    for (path, markdown) in guides() {
        let has_rust = blocks(&markdown).iter().any(|block| block.language.starts_with("rust"));
        assert!(!has_rust || library.contains(&path), "add {path} to `guides` in crates/hachure/src/lib.rs");
    }
}
