//! `compile`, `check`, `reflect` and `texels`, as a user runs them.

use hachure_testkit::{bytes, tools};
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use tempfile::TempDir;

struct Folder(TempDir);

struct Run {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    /// One that holds `good.spv`, and the first half of it as `cut.spv`.
    fn new() -> Folder {
        let source = "#version 450
            layout(constant_id = 3) const float gain = 1.0;
            layout(location = 0) out vec4 colour;
            void main() { colour = vec4(gain); }";
        let (folder, spirv) = (Folder(TempDir::new().unwrap()), tools::glsl_to_spirv("frag", source));
        folder.write("good.spv", bytes(&spirv));
        folder.write("cut.spv", bytes(&spirv[..spirv.len() / 2]));
        folder
    }

    fn write(&self, name: &str, contents: &[u8]) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, &[])
    }

    fn pipe(&self, arguments: &str, stdin: &[u8]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hachure"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        let output = child.wait_with_output().unwrap();
        Run { status: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

#[test]
fn the_target_follows_the_extension_in_any_case() {
    let folder = Folder::new();
    assert_eq!(folder.run("compile good.spv -o out.ESSL --spec 3=0.25").status, Some(0));
    let text = String::from_utf8(folder.read("out.ESSL")).unwrap();
    assert!(text.starts_with("#version 310 es") && text.contains("0.25"), "{text}");
    assert_eq!(folder.pipe("compile - -o - --to essl --spec 3=0.25", &folder.read("good.spv")).stdout, text.as_bytes());
}

#[test]
fn a_refusal_exits_1_and_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("out.spv", b"old");
    let run = folder.run("compile cut.spv -o out.spv");
    assert!(run.status == Some(1) && run.stderr.starts_with("cut.spv: word "), "{}", run.stderr);
    assert_eq!((folder.read("out.spv"), folder.list("").len()), (b"old".to_vec(), 3));
}

#[test]
fn one_bad_input_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("more.spv", &folder.read("good.spv"));
    let run = folder.run("compile cut.spv good.spv absent.spv more.spv -o out --to glsl --reflect out");
    assert!(
        run.status == Some(1) && run.stderr.contains("cut.spv") && run.stderr.contains("absent.spv"),
        "{}",
        run.stderr
    );
    assert_eq!(folder.list("out"), ["good.spv.glsl", "good.spv.json", "more.spv.glsl", "more.spv.json"]);
}

#[test]
fn wrong_usage_exits_2() {
    let folder = Folder::new();
    for arguments in [
        "good.spv -o out.txt",
        "good.spv -o out.spv -O2",
        "good.spv -o out.spv --spec 3",
        "good.spv ./good.spv -o out --to spv",
        "good.spv -o out.spv --bind-image a=rgb8",
    ] {
        assert_eq!(folder.run(&format!("compile {arguments}")).status, Some(2), "{arguments}");
    }
    assert_eq!(folder.list("").len(), 2);
}

#[test]
fn a_full_disk_is_an_error() {
    let run = Folder::new().run("compile good.spv -o /dev/full --to spv");
    assert!(run.status == Some(1) && run.stderr.contains("cannot write /dev/full"), "{}", run.stderr);
}

#[test]
fn check_reports_as_json() {
    let folder = Folder::new();
    assert_eq!(folder.run("check good.spv").status, Some(0));
    let run = folder.run("check good.spv cut.spv --message-format json");
    let diagnostic: serde_json::Value = serde_json::from_str(&run.stderr).unwrap();
    assert!(
        run.status == Some(1) && diagnostic["source"] == "cut.spv" && diagnostic["word_offset"].is_u64(),
        "{diagnostic}"
    );
}

#[test]
fn reflect_prints_the_interface() {
    let reflection: serde_json::Value = serde_json::from_slice(&Folder::new().run("reflect good.spv").stdout).unwrap();
    assert!(
        reflection["outputs"][0]["name"] == "colour" && reflection["specialization_constants"][0]["id"] == 3,
        "{reflection}"
    );
}

#[test]
fn texels_converts_whole_texels_only() {
    let folder = Folder::new();
    assert_eq!(folder.pipe("texels to-carrier --format GL_RG8 - -o -", &[1, 2]).stdout, [1, 2, 0, 255]);
    assert_eq!(folder.pipe("texels from-carrier --format rg8 - -o -", &[1, 2, 3, 4]).stdout, [1, 2]);
    assert_eq!(folder.pipe("texels to-carrier --format rg8 - -o out", &[1, 2, 3]).status, Some(1));
}

#[test]
fn includes_and_macros_come_from_the_command_line() {
    let folder = Folder::new();
    fs::create_dir_all(folder.0.path().join("pack/lib")).unwrap();
    folder.write("pack/lib/a b.glsl", b"#include \"gain.glsl\"\n");
    folder.write("pack/lib/gain.glsl", b"#pragma once\nconst float gain = GAIN * float(ON);\n");
    folder.write(
        "x.fsh",
        b"#include \"/lib/a b.glsl\"\n#include <lib/gain.glsl>\nvoid main() { gl_FragColor = vec4(gain); }",
    );
    let run = folder.run("compile x.fsh -o x.essl -I pack -D GAIN=0.375 -DON --depfile x.d");
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
    assert!(String::from_utf8(folder.read("x.essl")).unwrap().contains("vec4(0.375)"));
    assert_eq!(folder.read("x.d"), b"x.essl: x.fsh pack/lib/a\\ b.glsl pack/lib/gain.glsl\n");
    assert!(folder.run("check x.fsh").stderr.contains("neither beside this file nor in a folder of -I"));
}

#[test]
fn notes_lead_through_macros_and_includes() {
    let folder = Folder::new();
    folder.write("inner.glsl", b"\n\nfloat f() { return TWICE(1.0); }");
    folder.write("outer.glsl", b"#include \"inner.glsl\"");
    folder.write("x.frag", b"#define TWICE(x) (x * two)\n#include \"outer.glsl\"\nvoid main() {}");
    let stderr = folder.run("check x.frag").stderr;
    let lines = [
        "--> inner.glsl:3:20",
        "note: x.frag:1:9: the macro `TWICE` is defined here",
        "note: outer.glsl:1:1: included from here",
        "note: x.frag:2:1: included from here",
    ];
    assert!(lines.map(|line| stderr.find(line).expect(&stderr)).is_sorted(), "{stderr}");
}
