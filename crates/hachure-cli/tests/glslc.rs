//! `hachure glslc` as build systems run it, and the options of C compilers that `compile` has too.

mod folder;

use folder::{Folder, HACHURE};
use hachure_testkit::{tools, values};
use std::fs;
use std::process::Command;

fn project() -> Folder {
    let folder = Folder::empty();
    ["src", "lib"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    folder.write(
        "src/a.vert",
        "#version 450\n#include \"own.glsl\"\n#include <size.glsl>\nvoid main() { gl_PointSize = OWN * SIZE; }",
    );
    folder.write("src/own.glsl", "#define OWN 2.0");
    folder.write("src/size.glsl", "#error angle brackets do not look here");
    folder.write("lib/size.glsl", "#define SIZE 4.0");
    folder.write("src/b.glsl", "#version 450\n#pragma shader_stage(compute)\nvoid main() {}");
    folder.write("src/bare.glsl", "#version 450\nvoid main() {}");
    folder.write("src/wrong.frag", "#version 450\n#include \"gone.glsl\"\nvoid main() { oops; }");
    folder
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn outputs_have_glslcs_names() {
    for (arguments, names) in [
        ("src/a.vert", "a.spv"),
        ("-c src/a.vert src/b.glsl", "a.vert.spv b.spv"),
        ("-S -c -MD src/a.vert", "a.vert.spvasm a.vert.spvasm.d"),
        ("-MD src/a.vert", "a.spv a.vert.spv.d"),
        ("-MD src/a.vert -oout", "out out.d"),
        ("-M src/a.vert -o rule", "rule"),
        ("-c src/b.glsl -fshader-stage=frag src/bare.glsl", "b.spv bare.spv"),
        ("-E src/a.vert", ""),
    ] {
        let folder = project();
        folder.output(&format!("glslc -Ilib {arguments}"));
        let made = Vec::from_iter(folder.list("").into_iter().filter(|name| name != "src" && name != "lib"));
        assert_eq!(made.join(" "), names, "{arguments}");
    }
}

#[test]
fn the_program_answers_to_the_name_glslc() {
    let folder = project();
    std::os::unix::fs::symlink(HACHURE, folder.path("glslc")).unwrap();
    let output =
        Command::new(folder.path("glslc")).args(["src/b.glsl", "-o", "-"]).current_dir(&folder.0).output().unwrap();
    assert_eq!(output.stdout, folder.output("--jobs 1 glslc src/b.glsl -o -"));
    tools::validate(&values(&output.stdout), "vulkan1.0").unwrap();
}

#[test]
fn rules_name_every_file() {
    let folder = project();
    assert_eq!(
        text(folder.output("glslc -M -I lib src/a.vert")),
        "a.vert.spv: src/a.vert src/own.glsl lib/size.glsl\n"
    );
    folder.output("glslc -MD -MF deps -MT $(GOAL) src/b.glsl -o out");
    assert_eq!(text(folder.read("deps")), "$(GOAL): src/b.glsl\n");
}

#[test]
fn errors_have_their_places_and_stop_no_other_input() {
    let folder = project();
    let said = folder.refusal("glslc -c src/wrong.frag src/b.glsl", 1);
    let starts = ["src/wrong.frag:2: error: ", "src/wrong.frag:3: error: ", "2 errors generated."];
    assert!(
        said.lines().count() == 3 && said.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{said}"
    );
    assert_eq!(folder.list(""), ["b.spv", "lib", "src"]);
}

#[test]
fn every_failure_exits_1_and_writes_nothing() {
    let folder = project();
    folder.write("src/c.spvasm", "OpCapability Shader");
    for (arguments, words) in [
        ("-c", "no input"),
        ("src/bare.glsl", "-fshader-stage"),
        ("src/b.glsl src/b.glsl", "linked"),
        ("-c src/b.glsl src/bare.glsl -o out", "-o"),
        ("src/b.glsl -O3", "invalid value"),
        ("src/b.glsl --target-env=metal", "invalid value"),
        ("src/b.glsl -Wall", "unknown argument"),
        ("src/b.glsl -fubo-binding-base vert", "missing"),
        ("src/b.glsl -flimit=MaxLights", "number"),
        ("src/b.glsl -MF deps", "-MD"),
        ("src/b.glsl -S -mfmt=c", "-mfmt"),
        ("-x hlsl src/b.glsl", "HLSL"),
        ("src/c.spvasm", "assemble"),
        ("src/b.glsl -o src/b.glsl", "overwrite"),
        ("-Ilib src/a.vert -MD -MF lib/size.glsl", "overwrite"),
    ] {
        let said = folder.refusal(&format!("glslc {arguments}"), 1);
        assert!(said.contains(words) && folder.list("").len() == 2, "{arguments}: {said}");
    }
    assert_eq!(text(folder.read("lib/size.glsl")), "#define SIZE 4.0");
}

#[test]
fn macros_are_empty_by_default_and_limits_come_from_files() {
    let folder = project();
    assert_eq!(text(folder.pipe("glslc -E -DA -DB=1 -DB=2 -", b"#version 450\n[A] B").stdout), "#version 450\n[] 2\n");
    folder.write(
        "limits",
        text(folder.output("glslc --show-limits")).replace("MaxLights 8", "MaxLights 77\nwhileLoops 1"),
    );
    let source = b"#version 450\nvoid main() { gl_PointSize = gl_MaxLights; }";
    assert!(
        text(folder.pipe("glslc -S -flimit-file limits -fshader-stage=vertex - -o -", source).stdout)
            .contains("%float_77")
    );
}

#[test]
fn compile_preprocesses_with_the_last_word_on_each_macro() {
    let folder = project();
    folder.write("m.glsl", "A B C VULKAN");
    assert_eq!(text(folder.output("compile -E m.glsl -DA -DB=2 -UB -UC -DC=3")), "1 B 3 100\n");
    folder.output("compile -E m.glsl --to essl -o flat.glsl");
    assert_eq!(text(folder.read("flat.glsl")), "A B C VULKAN\n");
    assert!(folder.refusal("compile -E m.glsl -g", 2).contains("-g"));
    assert!(folder.refusal("compile m.glsl", 2).contains("--output"));
}

#[test]
fn compile_writes_spirv_as_text_and_with_its_source() {
    let folder = project();
    folder.output("compile src/b.glsl -g -o b.spvasm");
    assert!(text(folder.read("b.spvasm")).contains("#pragma shader_stage(compute)"));
    tools::assert_valid(&tools::assemble(&text(folder.read("b.spvasm"))));
    assert!(text(folder.output("compile src/b.glsl --to inc -o -")).starts_with("{0x07230203,"));
    assert!(folder.refusal("compile src/b.glsl -g -o b.essl", 2).contains("SPIR-V output"));
}

#[test]
fn compile_can_refuse_warnings() {
    let folder = project();
    folder.write("w.vert", "#warning look\nvoid main() {}");
    folder.output("check w.vert");
    assert!(folder.refusal("compile w.vert -Werror -o w.spv", 1).contains("error: #warning look"));
}

#[test]
fn a_link_to_a_header_includes_what_is_beside_the_link() {
    let folder = project();
    folder.write("src/header.glsl", "#include \"size.glsl\"\n");
    folder.write("src/size.glsl", "beside_the_file");
    folder.write("lib/size.glsl", "beside_the_link");
    std::os::unix::fs::symlink("../src/header.glsl", folder.path("lib/header.glsl")).unwrap();
    folder.write("both.vert", "#version 450\n#include \"src/header.glsl\"\n#include \"lib/header.glsl\"\n");
    let text = text(folder.output("glslc -E both.vert"));
    assert!(text.contains("beside_the_file") && text.contains("beside_the_link"), "{text}");
}
