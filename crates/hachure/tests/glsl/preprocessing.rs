//! Preprocessed text, `#pragma shader_stage`, undefined macros, missing includes, and warnings as errors.

use crate::compile;
use hachure::{Compiler, Include, Kind, Language, Options, Severity, Source, Target};
use hachure_testkit::tools;

fn resolve(include: &Include<'_>) -> Result<(String, Vec<u8>), String> {
    let text = match include.name {
        "twice.glsl" => "#pragma once\n\nfloat twice(float x) { return x + x; }",
        "nested.glsl" => "#include <tell.glsl>",
        "tell.glsl" => &format!("from {} {} {}", include.from, include.depth, include.is_quoted),
        _ => return Err("it is not there".to_owned()),
    };
    Ok((include.name.to_owned(), text.into()))
}

fn source(text: &str) -> Source<'_> {
    Source::new(Language::Glsl, text.as_bytes()).named("main.glsl").includes_by_request(&resolve)
}

fn preprocessed(text: &str, change: impl FnOnce(&mut Options)) -> String {
    let mut options = Options::new(Target::Spirv);
    change(&mut options);
    Compiler::new().preprocess(&source(text), &options).unwrap().text().unwrap().to_owned()
}

#[test]
fn preprocessed_text_keeps_its_lines_and_directives() {
    let text = "// first\n#version 450\n#pragma optimize(off) // why\n#define ADD(a, b) a + b\n#if 0\nno\n#endif\n  x = ADD(v.x,\n 2);";
    assert_eq!(preprocessed(text, |_| {}), "\n#version 450\n#pragma optimize(off)\n\n\n\n\n  x = v.x +\n 2;\n");
}

#[test]
fn tokens_from_macros_do_not_join() {
    let text = "#define MINUS -1\n#define EMPTY\n#define ONE 1\n#define ID(x) x\n-MINUS +EMPTY+ ONE.x ID(a)ID(b) /ID(*) /EMPTY/";
    assert_eq!(preprocessed(text, |_| {}).trim(), "- - 1 + + 1 .x a b / * / /");
}

#[test]
fn preprocessed_text_compiles_to_the_same_code_and_blames_the_same_lines() {
    let text = "#version 310 es\n#include \"twice.glsl\"\n#include \"twice.glsl\"\nvoid main() {\n#line 70\n gl_PointSize = twice(SIZE);\n}";
    let mut options = Options::new(Target::Spirv);
    for size in ["2.0", "missing"] {
        options.defines = vec![("SIZE".into(), size.into())];
        let flat = preprocessed(text, |own| own.defines.clone_from(&options.defines));
        let [before, after] = [text, &flat].map(|text| {
            let result = Compiler::new().compile(&source(text).kind(Kind::Vertex), &options);
            result
                .map(|it| it.to_bytes())
                .map_err(|it| it.diagnostics()[0].position.clone().map(|at| (at.file, at.line)))
        });
        assert_eq!(before, after, "{flat}");
        assert_eq!(before.err(), (size == "missing").then(|| Some(("main.glsl".to_owned(), 70))));
        assert_eq!(tools::glslang("vert", flat.as_bytes(), &["-V"]).is_ok(), size == "2.0", "{flat}");
    }
}

#[test]
fn a_resolver_is_told_the_form_and_the_depth() {
    assert!(preprocessed("#include \"tell.glsl\"", |_| {}).contains("from main.glsl 1 true"));
    assert!(preprocessed("#include \"nested.glsl\"", |_| {}).contains("from nested.glsl 2 false"));
}

#[test]
fn predefined_macros_can_be_undefined() {
    assert_eq!(preprocessed("VULKAN", |_| {}), "100\n");
    assert_eq!(preprocessed("VULKAN", |options| options.undefines.push("VULKAN".into())), "VULKAN\n");
}

#[test]
fn a_missing_include_hides_no_later_error() {
    let text = "#version 450\n#include \"gone.glsl\"\nvoid main() { gl_Position = 1; }";
    let error = Compiler::new().compile(&source(text).kind(Kind::Vertex), &Options::new(Target::Spirv)).unwrap_err();
    assert_eq!(Vec::from_iter(error.diagnostics().iter().map(|it| it.position.as_ref().unwrap().line)), [2, 3]);
    assert!(Compiler::new().preprocess(&source(text), &Options::new(Target::Spirv)).is_err());
}

#[test]
fn the_pragma_overrules_a_default_kind_and_not_a_given_one() {
    let text = "#version 450\n#pragma shader_stage(compute)\n#ifdef GL_COMPUTE_SHADER\nlayout(local_size_x = 2) in;\n#endif\nvoid main() {}";
    let mut options = Options::new(Target::Spirv);
    options.reflect = true;
    let stage = |source: Source<'_>| {
        let alone = Compiler::new().compile(&source, &options).unwrap().reflection().unwrap().entry_points[0].stage;
        assert_eq!(
            Compiler::new().link(&[source], &options).unwrap().reflection().unwrap().entry_points[0].stage,
            alone
        );
        alone
    };
    let sources = [source(text), source(text).default_kind(Kind::Vertex), source(text).kind(Kind::Vertex)];
    assert_eq!(sources.map(stage), ["comp", "comp", "vert"]);
    assert_eq!(stage(source("void main() {}").default_kind(Kind::Fragment)), "frag");
}

#[test]
fn a_wrong_pragma_is_refused() {
    for (text, words) in [
        ("void main() {}", "which stage"),
        ("#pragma shader_stage(pixel)\nvoid main() {}", "names no stage"),
        ("void main() {}\n#pragma shader_stage(vertex)", "before all code"),
        ("#pragma shader_stage(vertex)\n#pragma shader_stage(fragment)\nvoid main() {}", "earlier pragma"),
        (
            "#ifdef GL_FRAGMENT_SHADER\n#pragma shader_stage(vertex)\n#else\n#pragma shader_stage(fragment)\n#endif",
            "another stage",
        ),
    ] {
        let error = Compiler::new().compile(&source(text), &Options::new(Target::Spirv)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn warnings_can_be_errors() {
    let text = "#extension GL_ABC_unheard_of : enable\nvoid main() {}";
    assert_eq!(compile(text, Kind::Vertex, Target::Spirv, |_| {}).unwrap().warnings().len(), 1);
    let (source, mut options) = (Source::glsl(text, Kind::Vertex), Options::new(Target::Spirv));
    options.warnings_as_errors = true;
    assert_eq!(Compiler::new().compile(&source, &options).unwrap_err().diagnostics()[0].severity, Severity::Error);
    assert!(Compiler::new().link(&[source], &options).is_err());
    assert!(Compiler::new().preprocess(&source, &options).is_err());
}

#[test]
fn preprocessed_text_has_a_limit() {
    let text = format!("#define A {}\n#define B A A A A A A A A A A\nB B B B B B B", "x".repeat(1 << 20));
    let error = Compiler::new().preprocess(&source(&text), &Options::new(Target::Spirv)).unwrap_err();
    assert!(error.to_string().contains("over 64 MB"));
}
