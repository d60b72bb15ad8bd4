//! Pins whole outputs, so that a refactoring can be shown to change nothing. `scripts/bless` renews them.
//!
//! A file in `inputs/` is compiled, and a folder there is linked. Comments at the top of a file give `Options: ...` for
//! every target, or `Options for essl: ...` for one. `blessed/` has the code for each target and the reflections, or
//! the refusal. The Khronos tools check SPIR-V and GLSL first, so that none is blessed that is invalid.

use expect_test::expect_file;
use hachure_testkit::{bytes, tools, values};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGETS: [&str; 6] = ["spv", "essl", "glsl", "hlsl", "msl", "wgsl"];
const STAGES: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots")
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn options_in(text: &str, target: &str) -> Vec<String> {
    let starts = ["// Options:".to_owned(), format!("// Options for {target}:")];
    let lines = text.lines().filter_map(|line| starts.iter().find_map(|start| line.strip_prefix(start)));
    lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

/// The command for a case, to be run in `work`, where this puts its files.
fn command_for(case: &str, target: &str, work: &Path) -> Command {
    let (path, mut command) = (root().join("inputs").join(case), Command::new(env!("CARGO_BIN_EXE_hachure")));
    let files = if path.is_dir() { names_in(&path).iter().map(|name| path.join(name)).collect() } else { vec![path] };
    command.arg(if files.len() > 1 { "link" } else { "compile" }).current_dir(work);
    for file in files {
        let (text, name) = (fs::read_to_string(&file).unwrap(), file.file_name().unwrap());
        let is_assembly = file.extension().unwrap() == "spvasm";
        let contents = if is_assembly { bytes(&tools::assemble(&text)).to_vec() } else { text.clone().into_bytes() };
        fs::write(work.join(name), contents).unwrap();
        command.arg(name).args(options_in(&text, target));
    }
    command.args(["--to", target, "-o", "out/", "--reflect", "reflection.json"]);
    command
}

fn snapshot(case: &str, target: &str) -> String {
    let work = tempfile::tempdir().unwrap();
    let run = command_for(case, target, work.path()).output().unwrap();
    let mut snapshot = String::from_utf8(run.stderr).unwrap();
    if run.status.code() == Some(1) {
        return snapshot;
    }
    assert!(run.status.success(), "{case} to {target}: {snapshot}");
    let (out, mut texts) = (work.path().join("out"), Vec::new());
    let mut names = names_in(&out);
    let stage_of = |name: &str| STAGES.iter().position(|stage| name.split('.').any(|part| part == *stage));
    names.sort_by_key(|name| stage_of(name));
    for name in names {
        let contents = fs::read(out.join(&name)).unwrap();
        let text = if target == "spv" {
            tools::validate_scalar(&values(&contents), "vulkan1.2").unwrap_or_else(|said| panic!("{case}: {said}"));
            tools::disassemble(&values(&contents))
        } else {
            String::from_utf8(contents).unwrap()
        };
        snapshot += &format!("// ---- {name}\n{text}");
        texts.push((stage_of(&name).map_or("frag", |stage| STAGES[stage]), text));
    }
    if matches!(target, "essl" | "glsl") {
        let stages = Vec::from_iter(texts.iter().map(|(stage, text)| (*stage, text.as_str())));
        tools::check_glsl(&stages).unwrap_or_else(|said| panic!("{case}: {said}\n{snapshot}"));
    }
    let json = fs::read_to_string(work.path().join("reflection.json")).unwrap();
    let reflection: serde_json::Map<_, _> = serde_json::from_str(&json).unwrap();
    snapshot += "// ---- reflection\n";
    for (key, value) in &reflection {
        // One entry to a line keeps a difference short.
        for entry in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            snapshot += &format!("// {key}: {entry}\n");
        }
    }
    snapshot
}

fn check(target: &str) {
    for case in names_in(&root().join("inputs")) {
        expect_file![root().join(format!("blessed/{case}.{target}.txt"))].assert_eq(&snapshot(&case, target));
    }
}

#[test]
fn spirv_is_as_blessed() {
    check(TARGETS[0]);
}

#[test]
fn essl_is_as_blessed() {
    check(TARGETS[1]);
}

#[test]
fn glsl_is_as_blessed() {
    check(TARGETS[2]);
}

#[test]
fn hlsl_is_as_blessed() {
    check(TARGETS[3]);
}

#[test]
fn msl_is_as_blessed() {
    check(TARGETS[4]);
}

#[test]
fn wgsl_is_as_blessed() {
    check(TARGETS[5]);
}

#[test]
fn no_blessed_file_has_lost_its_input() {
    let cases = names_in(&root().join("inputs"));
    for name in names_in(&root().join("blessed")) {
        let is_for = |case: &String| TARGETS.iter().any(|target| name == format!("{case}.{target}.txt"));
        assert!(cases.iter().any(is_for), "`{name}` belongs to no input; run scripts/bless");
    }
}
