//! Shader objects, and emitting a linked program again.

use super::{emitted, stages_of, try_link};
use crate::{Stages, assert_has, assert_lacks, complete, essl, try_compile, vulkan_to_essl, with};
use hachure::images::ImageFormat;
use hachure::{AlphaTest, Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::{bytes, tools};
use std::sync::atomic::{AtomicU32, Ordering};

const VERTEX: (&str, &str) = ("vert", "void main() { gl_Position = COVER; }");

#[test]
fn what_only_a_whole_stage_shows_is_left_to_linking() {
    for (stage, text, cause) in [
        ("vert", "float helper(); void main() { gl_Position = vec4(helper()); }", "never defined"),
        ("vert", "float helper() { return 1.0; }", "no function `main`"),
        ("geom", "void main() { EmitVertex(); }", "layout(triangles) in;"),
    ] {
        assert_has(&try_link(&[(stage, text)], &essl()).unwrap_err(), &["linking: ", cause]);
    }
    assert_has(&try_link(&[("frag", "void main() {}")], &essl()).unwrap_err(), &["linking: ", "vertex stage"]);
    let error = try_link(&[("vert", "float helper() { return missing; }")], &essl()).unwrap_err();
    assert_has(&error, &["compiling: ", "0.vert:2:25", "`missing`"]);
}

#[test]
fn objects_of_one_stage_call_each_other_and_keep_their_places() {
    let caller = (
        "frag",
        "#define GAIN 2.0\nuniform float bias = 0.5; out vec4 c; float shade(); void main() { c = vec4(shade() * GAIN); }",
    );
    let callee = ("frag", "#version 120\n#define GAIN 3.0\nuniform float bias; float shade() { return GAIN; }");
    assert_eq!(stages_of(&emitted(&[callee, VERTEX, caller], &essl())).pixel(), [6.0; 4]);
    let error =
        try_link(&[VERTEX, caller, callee, ("frag", "\n\nfloat shade() { return 1.0; }")], &essl()).unwrap_err();
    assert_has(&error, &["linking: ", "3.frag:4:7", "shade"]);
}

#[test]
fn objects_give_what_their_sources_give() {
    let vertex = (
        "vert",
        "uniform float gain; uniform vec2 at; out vec2 uv; void main() { uv = at * gain; gl_Position = uv.xyxy; }",
    );
    let fragment = (
        "frag",
        "uniform vec3 tint; uniform float gain; in vec2 uv; layout(location = 0) out vec4 c; void main() { c = vec4(tint * gain, uv.x); }",
    );
    for options in [essl(), vulkan_to_essl(), Options::new(Target::Spirv), Options::new(Target::Msl)] {
        let code = |stages: Stages| Vec::from_iter(stages.0.iter().map(|(_, output)| output.to_bytes()));
        assert_eq!(
            code(stages_of(&emitted(&[vertex, fragment], &options))),
            code(Stages::linked(&[vertex, fragment], &options))
        );
    }
}

#[test]
fn linking_reads_no_text_and_repeats_no_warning() {
    let reads = AtomicU32::new(0);
    let resolve = |name: &str, _: &str| {
        reads.fetch_add(1, Ordering::Relaxed);
        Ok((name.to_owned(), b"float shade();".to_vec()))
    };
    let caller = "#version 330\n#extension GL_unknown : warn\n#include \"shade\"\nout vec4 c; void main() { c = vec4(shade()); }";
    let (mut compiler, options) = (Compiler::new(), with(essl(), |it| it.link.separable = true));
    let caller = compiler.compile_object(&Source::glsl(caller, Kind::Fragment).includes(&resolve), &options).unwrap();
    let callee =
        compiler.compile_object(&Source::glsl("float shade() { return 1.0; }", Kind::Fragment), &options).unwrap();
    let linked = Compiler::new().link_objects(&[&caller, &callee], &options).unwrap();
    assert_eq!((reads.into_inner(), caller.warnings().len(), linked.warnings().count()), (1, 1, 0));
}

#[test]
fn spirv_links_with_glsl_of_the_same_api() {
    let words = tools::glsl_to_spirv(
        "frag",
        &complete("layout(location = 0) in vec4 v; layout(location = 0) out vec4 c; void main() { c = v; }"),
    );
    let vertex = complete("layout(location = 0) out vec4 w; void main() { gl_Position = COVER; w = vec4(3); }");
    let link = |options: &Options| {
        let mut compiler = Compiler::new();
        let objects = [Source::spirv(bytes(&words)), Source::glsl(&vertex, Kind::Vertex)]
            .map(|source| compiler.compile_object(&source, options).unwrap());
        compiler.link_objects(&objects.each_ref(), options).and_then(|linked| compiler.emit_program(&linked, options))
    };
    assert_eq!(stages_of(&link(&vulkan_to_essl()).unwrap()).pixel(), [3.0; 4]);
    assert_has(&link(&essl()).unwrap_err().to_string(), &["different APIs"]);
}

#[test]
fn a_linked_program_is_emitted_for_each_state() {
    let fragment = (
        "frag",
        "writeonly uniform image2D log; out vec4 c; void main() { imageStore(log, ivec2(0), c = vec4(0.5)); }",
    );
    let (mut compiler, linked) = (Compiler::new(), try_link(&[VERTEX, fragment], &essl()).unwrap());
    let mut text = |format: &str, change: fn(&mut Options)| {
        let mut options = with(essl(), change);
        options.image_formats.push(("log".into(), ImageFormat::from_name(format).unwrap()));
        let program = compiler.emit_program(&linked, &options).map_err(|error| error.to_string())?;
        Ok::<_, String>(program.stage(Kind::Fragment).unwrap().text().unwrap().to_owned())
    };
    assert_has(&text("r32f", |it| it.fixed_function.alpha_test = AlphaTest::Less).unwrap(), &["r32f", "discard"]);
    let plain = text("rgba8", |it| it.gl.units.push(("log".into(), 3))).unwrap();
    assert_has(&plain, &["rgba8", "binding = 3"]);
    assert_lacks(&plain, &["discard"]);
    assert_has(&text("r32f", |it| it.target = Target::Glsl).unwrap_err(), &["another target"]);
}

#[test]
fn a_stage_alone_refuses_the_options_of_a_program() {
    for change in [(|it| it.fixed_function.two_sided = true) as fn(&mut Options), |it| it.link.prune = true] {
        assert_has(&try_compile(VERTEX, &with(essl(), change)).unwrap_err(), &["link the stages"]);
    }
}

#[test]
fn the_drivers_limits_are_the_constants() {
    let constants = "gl_MaxVertexAttribs, gl_MaxComputeWorkGroupSize.y + gl_MaxComputeWorkGroupSize.z, gl_MaxImageUnits, gl_MaxDrawBuffers";
    let fragment = format!("out vec4 c; void main() {{ c = vec4({constants}); }}");
    let mut options = essl();
    options.gl.limits.images = Some(5);
    options.limits = [("gl_MaxVertexAttribs", 29), ("gl_MaxComputeWorkGroupSize.y", 100), ("gl_MaxDrawBuffers", 16)]
        .map(|(name, value)| (name.into(), value))
        .into();
    assert_eq!(stages_of(&emitted(&[VERTEX, ("frag", &fragment)], &options)).pixel(), [29.0, 164.0, 5.0, 8.0]);
    options.limits.push(("gl_MaxVertexAttributes".into(), 1));
    assert_has(&try_link(&[VERTEX], &options).unwrap_err(), &["no limit `gl_MaxVertexAttributes`"]);
}

#[test]
fn a_key_changes_with_all_that_the_result_depends_on() {
    let key = |texts: &[&str], kind, included: &str, change: fn(&mut Options)| {
        let resolve = |name: &str, _: &str| Ok((name.to_owned(), included.as_bytes().to_vec()));
        let sources = Vec::from_iter(texts.iter().map(|text| Source::glsl(text, kind).includes(&resolve)));
        Compiler::new().cache_key(&sources, &with(essl(), change))
    };
    let texts = ["#include \"a\"\n", "int b;"];
    let keys = [
        key(&texts, Kind::Vertex, "int a;", |_| {}),
        key(&texts, Kind::Vertex, "int c;", |_| {}),
        key(&texts, Kind::Fragment, "int a;", |_| {}),
        key(&["#include \"a\"\nint", " b;"], Kind::Vertex, "int a;", |_| {}),
        key(&texts, Kind::Vertex, "int a;", |it| it.fixed_function.clip_planes = 1),
        key(&texts, Kind::Vertex, "int a;", |it| it.environment = Some(Environment::Vulkan1_0)),
    ];
    assert_eq!(std::collections::HashSet::from(keys).len(), keys.len());
    assert_eq!(keys[0], key(&texts, Kind::Vertex, "int a;", |_| {}));
}
