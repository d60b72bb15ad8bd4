//! `compile`, `check`, `reflect` and `texels` as a user runs them, and how every command treats its files.

mod folder;

use folder::{Folder, HACHURE};
use hachure_testkit::{bytes, tools};
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

impl Folder {
    /// One that holds `good.spv`, and the first half of it as `cut.spv`.
    fn new() -> Folder {
        let source = "#version 450
            layout(constant_id = 3) const float gain = 1.0;
            layout(location = 0) out vec4 colour;
            void main() { colour = vec4(gain); }";
        let (folder, spirv) = (Folder::empty(), tools::glsl_to_spirv("frag", source));
        folder.write("good.spv", bytes(&spirv));
        folder.write("cut.spv", bytes(&spirv[..spirv.len() / 2]));
        folder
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
    folder.write("more.spv", folder.read("good.spv"));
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
        "good.spv -o out --to spv --reflect out",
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
    let rules = "x.essl: x.fsh pack/lib/a\\ b.glsl pack/lib/gain.glsl\npack/lib/a\\ b.glsl:\npack/lib/gain.glsl:\n";
    assert_eq!(folder.read("x.d"), rules.as_bytes());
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

#[test]
fn a_closed_pipe_is_an_error() {
    let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
    drop(reader);
    let output = folder.command("compile good.spv -o - --to glsl").stdout(writer).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && stderr.contains("cannot write standard output"), "{stderr}");
}

#[test]
fn a_disk_that_fills_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("out.bin", b"old");
    folder.write("in.bin", [0; 1 << 16]);
    let script = "trap '' XFSZ; ulimit -f 8; \"$0\" texels to-carrier --format rg8 in.bin -o out.bin";
    let output = Command::new("sh").args(["-c", script, HACHURE]).current_dir(&folder.0).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("cannot write out.bin")
    );
    assert_eq!((folder.read("out.bin"), folder.list("").len()), (b"old".to_vec(), 4));
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_leaves_no_file() {
    let folder = Folder::new();
    let mut command = folder.command("convert - -o out.raw --from gray --size 64x64 --to gray");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so some frames have been written.
    child.stdin.as_mut().unwrap().write_all(&vec![0; 1 << 20]).unwrap();
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(folder.list(""), ["cut.spv", "good.spv"]);
}

#[test]
fn paths_may_have_spaces_and_capitals() {
    let folder = Folder::new();
    folder.write("my tint.GLSL", b"const vec4 TINT = vec4(0.25);");
    folder.write("my shader.FRAG", b"#include \"my tint.GLSL\"\nvoid main() { gl_FragColor = TINT; }");
    assert!(folder.command("compile").args(["my shader.FRAG", "-o", "my shader.Essl"]).status().unwrap().success());
    assert!(String::from_utf8(folder.read("my shader.Essl")).unwrap().contains("0.25"));
}

#[test]
fn a_file_of_another_sort_is_told_what_it_seems_to_be() {
    let folder = Folder::new();
    for (name, text, seems) in [
        ("a.hlsl", "float4 main() : SV_Target { return 1; }", "HLSL"),
        ("a.spvasm", "OpCapability Shader", "assembly"),
        ("a.frag", "", "empty"),
    ] {
        folder.write(name, text.as_bytes());
        let run = folder.run(&format!("check {name}"));
        assert!(run.status == Some(1) && run.stderr.contains(seems), "{}", run.stderr);
    }
}

#[test]
fn an_endless_input_is_refused() {
    let run = Folder::new().run("check /dev/zero --from sksl");
    assert!(run.status == Some(1) && run.stderr.contains("over 32 MB"), "{}", run.stderr);
}

#[test]
fn uniforms_and_children_are_read_however_they_were_saved() {
    let folder = Folder::new();
    folder.write("a.sksl", b"uniform shader c; uniform half g; half4 main(float2 p) { return c.eval(p) * g; }");
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}\r\n\0").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|latin| latin as u8).collect(),
    ];
    for encode in encodings {
        folder.write("c.sksl", encode("half4 main(float2 p) { return half4(2); } // café"));
        folder.write("u.json", encode("{\t\"g\": [0.25], \"café\": 1}"));
        let run = folder.run("render a.sksl -o out.f32 --size 1x1 --device cpu --link c=c.sksl --uniforms u.json");
        assert_eq!((run.status, &*run.stderr), (Some(0), ""));
        assert_eq!(folder.read("out.f32"), bytes(&[0.5f32; 4]));
    }
    folder.write("u.json", Vec::from_iter("{}".encode_utf16().flat_map(u16::to_le_bytes)));
    let said = folder.refusal("render a.sksl -o out.f32 --size 1x1 --uniforms u.json", 1);
    assert!(said.contains("u.json") && said.contains("without a byte-order mark"), "{said}");
}

#[test]
fn y4m_is_read_however_its_header_was_saved() {
    let folder = Folder::new();
    for header in [
        &b"YUV4MPEG2 W2 H1 Cmono\r\nFRAME\r\n"[..],
        b"\xef\xbb\xbfYUV4MPEG2\tW2\tH1  Cmono \nFRAME \n",
        b"YUV4MPEG2 Cmono H1 W2 Xcaf\xe9 X\xe5\xbd\xb1\nFRAME\n",
    ] {
        assert_eq!(folder.pipe("convert - -o - --container raw", &[header, b"AB"].concat()).stdout, b"AB");
    }
}

#[test]
fn shells_complete_commands_and_options() {
    let folder = Folder::new();
    let script = String::from_utf8(folder.run("completions bash").stdout).unwrap();
    let ask = "COMP_WORDS=(hachure compile --bind-i); COMP_CWORD=2; _hachure hachure --bind-i compile; echo $COMPREPLY";
    folder.write("script", format!("{script}\n{ask}").as_bytes());
    assert_eq!(Command::new("bash").arg("script").current_dir(&folder.0).output().unwrap().stdout, b"--bind-image\n");
}

#[test]
fn help_gives_examples() {
    for command in ["", "compile ", "check ", "reflect ", "texels ", "render ", "convert ", "completions "] {
        let help = String::from_utf8(Folder::empty().run(&format!("{command}--help")).stdout).unwrap();
        assert!(
            help.split_once("Example").is_some_and(|(_, rest)| rest.contains(&format!("hachure {command}"))),
            "{help}"
        );
    }
}

#[test]
fn a_slash_makes_a_folder_for_one_input_too() {
    let folder = Folder::new();
    assert_eq!(folder.run("compile good.spv -o out/ --to glsl --reflect out/").status, Some(0));
    assert_eq!(folder.list("out"), ["good.spv.glsl", "good.spv.json"]);
}
