//! Effects for Shadertoy, WebGL 1 and Flutter.

use crate::{Pixel, check, effect, glsl, picture};
use hachure::pasted::Dialect;
use hachure::render::{Filter, Sampling, Tile};
use hachure::{Compiler, Environment, Kind, Language, Options, Source, Target};
use hachure_testkit::tools;

const RED: Pixel = [1.0, 0.0, 0.0, 1.0];
const BLUE: Pixel = [0.0, 0.0, 1.0, 1.0];

const SHADERTOY: &str = "void mainImage(out vec4 colour, in vec2 position) {
    colour = vec4(position.y, dFdy(position.y), texture(iChannel0, vec2(0.5, 0.75)).r, 0.5);
}";
const WEBGL: &str = "#extension GL_OES_standard_derivatives : enable
precision mediump float; varying vec2 uv; uniform sampler2D iChannel0;
void main() { gl_FragColor = vec4(uv.y * 2., dFdy(gl_FragCoord.y), texture2D(iChannel0, vec2(0.5, 0.75)).r, 1); }";
const FLUTTER: &str = "#include <flutter/runtime_effect.glsl>
uniform sampler2D iChannel0; out vec4 colour;
void main() { colour = vec4(FlutterFragCoord().y, 1, texture(iChannel0, vec2(0.5, 0.75)).r, 1); }";

/// Those of the three effects in a picture of 1 by 2, when their texture is red above and blue below.
const BOTTOM_UP: [Pixel; 2] = [[1.5, 1.0, 1.0, 1.0], [0.5, 1.0, 1.0, 1.0]];
const TOP_DOWN: [Pixel; 2] = [[0.5, 1.0, 0.0, 1.0], [1.5, 1.0, 0.0, 1.0]];

#[track_caller]
fn check_column(source: Source<'_>, options: &Options, expected: &[Pixel]) {
    let mut effect = Compiler::new().effect(&source, options).unwrap();
    effect.set_child("iChannel0", &picture([1, 2], &[RED, BLUE])).unwrap();
    _ = effect.set_uniform("iResolution", &[1, 2, 1]);
    check(&effect, [1, 2], expected, "the column");
}

/// The colour of a picture of one pixel.
#[track_caller]
fn check_colour(text: &str, expected: Pixel) {
    check(&effect(glsl(text)), [1, 1], &[expected], text);
}

#[test]
fn each_dialect_is_drawn_the_right_way_up() {
    let options = Options::new(Target::Spirv);
    for (text, dialect, expected) in [
        (SHADERTOY, Dialect::Shadertoy, BOTTOM_UP),
        (WEBGL, Dialect::WebGl, BOTTOM_UP),
        (FLUTTER, Dialect::Flutter, TOP_DOWN),
    ] {
        let windows = format!("\u{feff}// no main here\n{text}").replace('\n', "\r\n");
        let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
            assert_eq!(Dialect::guess(bytes), Some(dialect));
            check_column(Source::new(Language::Glsl, bytes), &options, &expected);
        }
    }
    assert_eq!(Dialect::guess(b"half4 mainImage(float2 p) { return half4(1); } half4 main(float2 p) {}"), None);
}

#[test]
fn glsl_counts_from_the_bottom_unless_it_is_for_vulkan() {
    let shader = |layout: &str, more: &str| {
        format!(
            "#version 450\n{more} layout({layout}) uniform sampler2D iChannel0; layout(location = 0) out vec4 colour;
            void main() {{ colour = vec4(gl_FragCoord.y, 1, texelFetch(iChannel0, ivec2(0, 1), 0).r, 1); }}"
        )
    };
    let mut options = Options::new(Target::Spirv);
    check_column(glsl(&shader("binding = 0", "")), &options, &BOTTOM_UP);
    check_column(glsl(&shader("set = 0, binding = 0", "")), &options, &TOP_DOWN);
    check_column(glsl(&shader("binding = 0", "layout(origin_upper_left) in vec4 gl_FragCoord;")), &options, &TOP_DOWN);
    options.environment = Some(Environment::Vulkan1_1);
    check_column(glsl(&shader("binding = 0", "")), &options, &TOP_DOWN);
}

#[test]
fn a_compiled_effect_is_the_right_way_up_on_vulkan() {
    for (text, expected) in [(SHADERTOY, BOTTOM_UP), (FLUTTER, TOP_DOWN)] {
        for (environment, name) in [(Environment::Vulkan1_0, "vulkan1.0"), (Environment::Vulkan1_3, "vulkan1.3")] {
            let mut options = Options::new(Target::Spirv);
            options.environment = Some(environment);
            let output = Compiler::new().compile(&glsl(text), &options).unwrap();
            tools::validate(output.spirv().unwrap(), name).unwrap();
            if environment == Environment::Vulkan1_0 {
                check_column(Source::spirv_words(output.spirv().unwrap()), &options, &expected);
            }
        }
    }
}

#[test]
fn each_dialect_compiles_for_every_target() {
    for text in [SHADERTOY, WEBGL, FLUTTER] {
        for target in [Target::Spirv, Target::Essl, Target::Glsl, Target::Hlsl, Target::Msl, Target::Wgsl] {
            let (source, options) = (glsl(text).default_kind(Kind::Fragment), Options::new(target));
            let output = Compiler::new().compile(&source, &options).unwrap();
            assert_eq!(output.warnings(), [], "{text}");
            Compiler::new().compile_effect(&source, &options).unwrap();
        }
        let mut strict = Options::new(Target::Spirv);
        strict.like_glslang = true;
        assert!(Compiler::new().compile(&glsl(text).kind(Kind::Fragment), &strict).is_err());
    }
}

#[test]
fn offsets_projections_and_borders_between_rows_are_turned_too() {
    let mut effect = effect(glsl(
        "void mainImage(out vec4 c, vec2 p) {
            c = vec4(textureOffset(iChannel0, vec2(0.25), ivec2(0, 1)).r, textureProj(iChannel0, vec3(1, 3, 4)).r,
                texture(iChannel0, vec2(0.5)).r, 1);
        }",
    ));
    effect.set_child("iChannel0", &picture([1, 2], &[RED, BLUE])).unwrap();
    effect.set_sampling("iChannel0", Sampling::new(Tile::Decal, Filter::Nearest)).unwrap();
    check(&effect, [1, 1], &[[1.0; 4]], "three reads of the upper row");
}

#[test]
fn shadertoys_habits_are_understood() {
    check_colour("void mainImage(out vec4 o, vec2 u) { for (float i; i++ < 3.;) o += .25; }", [0.75, 0.75, 0.75, 1.0]);
    check_colour("#define main() mainImage(out vec4 o, vec2 u)\nvoid main() { o = u.xyxy; }", [0.5, 0.5, 0.5, 1.0]);
    check_colour(
        "#if HW_PERFORMANCE == 1\nvoid mainImage(out vec4 o, vec2 u) { o = u.xyxy; }\n#endif",
        [0.5, 0.5, 0.5, 1.0],
    );
    check_colour("#define mainImage(o, u) u += 1.; o.xy = u", [1.5, 1.5, 0.0, 1.0]);
    check_colour("void mainImage(inout vec4 o, const vec2 u) { if (u.x > 0.) discard; }", [0.0, 0.0, 0.0, 1.0]);
    check_colour(
        "#version 300 es\nuniform vec2 iResolution; uniform float iTime, speed;\nfloat half_width = iResolution.x / 2.;
        void mainImage(out vec4 o, vec2 u) { o = vec4(half_width, HW_PERFORMANCE, iGlobalTime + speed, 0); }",
        [0.5, 1.0, 0.0, 1.0],
    );
    let mut effect = effect(glsl("void mainImage(out vec4 o, vec2 u) { o = vec4(iChannelResolution[1], 0.5); }"));
    effect.set_child("iChannel1", &picture([1, 2], &[RED, BLUE])).unwrap();
    effect.set_keeps_alpha(true);
    check(&effect, [1, 1], &[[1.0, 2.0, 1.0, 0.5]], "the size of a channel");
    assert_eq!(Vec::from_iter(effect.children().iter().map(|child| child.is_used())), [false, true, false, false]);
}

#[test]
fn only_the_preprocessor_decides_whose_macro_holds() {
    let own_channel = "uniform sampler2D iChannel0;";
    for (before, red, expected) in [
        (
            "#if 0\n#define HW_PERFORMANCE 0\n#endif\n#ifdef HW_PERFORMANCE\n#define R 2\n#else\n#define R 3\n#endif",
            "R",
            2.0,
        ),
        ("#ifndef HW_PERFORMANCE\n#define HW_PERFORMANCE 5\n#endif", "HW_PERFORMANCE", 1.0),
        ("#ifndef HW_PERFORMANCE\nuniform float iTime; out vec4 c; void main() {}\n#endif", "iTime + 2.", 2.0),
        ("#ifdef GL_ES\nuniform float iTime;\n#endif", "iTime + 2.", 2.0),
        ("float later() { float iGlobalTime = 5.; return iGlobalTime - iTime; }", "later()", 5.0),
        ("#define HW_PERFORMANCE 5", "HW_PERFORMANCE", 5.0),
        ("#if 0\n#define iGlobalTime 7.\n#endif", "iGlobalTime + 1.", 1.0),
        ("#ifndef iGlobalTime\n#define iGlobalTime (iTime + 7.)\n#endif", "iGlobalTime", 7.0),
        ("#define texture2D(s, at) vec4(4)", "texture2D(iChannel0, u).x", 4.0),
        ("#if 0\n#define iChannelResolution 0\n#endif", "iChannelResolution[0].z", 1.0),
        ("#define iChannelResolution vec3[1](vec3(6))", "iChannelResolution[0].z", 6.0),
        (&format!("{own_channel}\n#define iChannelResolution vec3[1](vec3(6))"), "iChannelResolution[0].z", 6.0),
    ] {
        let text = format!("{before}\nvoid mainImage(out vec4 o, vec2 u) {{ o = vec4({red}, 0, 0, 1); }}");
        check_colour(&text, [expected, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn flutters_version_and_include_may_stand_in_a_header() {
    let resolve = |name: &str, _: &str| match name {
        "header.glsl" => Ok((name.to_owned(), b"#version 460 core\n#include <flutter/runtime_effect.glsl>".to_vec())),
        _ => Err("there is no such file".to_owned()),
    };
    let text = FLUTTER.replace("flutter/runtime_effect.glsl", "header.glsl");
    check_column(glsl(&text).includes(&resolve), &Options::new(Target::Spirv), &TOP_DOWN);
}

#[test]
fn errors_point_at_the_authors_own_line() {
    for (text, line, words) in [
        ("\nvoid mainImage(out vec4 o, vec2 u) {\n o = nothing; }", 3, "nothing"),
        ("\n\nvec4 mainImage(vec2 u) { return u.xyxy; }", 3, "void mainImage(out vec4"),
        ("void mainImage(out vec4 o, vec2 u) {\n o = u.xyxy;", 2, "}"),
        ("precision mediump float;\nvoid main() {\n gl_FragColor = 1; }", 3, "vec4"),
        ("#version 320 es\n#include <flutter/runtime_effect.glsl>\nvoid main() { nothing; }", 3, "nothing"),
        ("varying vec2 a;\nvarying vec2 b; void main() { gl_FragColor = vec4(a, b); }", 2, "one `vec2` varying"),
    ] {
        let error = Compiler::new().effect(&glsl(text), &Options::new(Target::Spirv)).unwrap_err();
        let [only] = error.diagnostics() else { panic!("{text}: {error}") };
        let position = only.position.as_ref().unwrap();
        assert!(position.file == "pasted.glsl" && position.line == line && only.message.contains(words), "{error}");
    }
}
