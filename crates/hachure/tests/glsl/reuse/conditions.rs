//! Each condition under which kept work is reused, and the limits on what is kept.

use super::padded;
use hachure::{Compiler, Environment, Kind, Options, Source, Target};

fn results(compiler: &mut Compiler, text: &str, options: &Options) -> String {
    format!("{:?}", compiler.compile(&Source::glsl(text, Kind::Vertex), options))
}

type Change = fn(&mut Options);

/// Each row has one difference that matters to the text which two sources share.
#[rustfmt::skip]
const DIFFERENCES: &[([&str; 2], Change, &str)] = &[
    (["#version 450", "#version 310 es"], |_| {}, "#if UNDEFINED\n#endif"),
    (["#version 450\n#extension GL_EXT_spirv_intrinsics : enable", "#version 450"], |_| {}, "#define GL_MINE"),
    (["#version 450"; 2], |it| it.like_glslang = true, "#if 0x7fffffff + 1 < 0\n#error narrow\n#endif"),
    (["#version 450"; 2], |it| it.environment = Some(Environment::OpenGl), "#ifndef VULKAN\n#error not\n#endif"),
    (["#version 450\n#if 1", "#version 450\n#if 0\n#else"], |_| {}, "#else\n#endif"),
    (["#version 450\n#if 1", "#version 450"], |_| {}, "#endif"),
    (["#version 450\n#define A 1", "#version 450\n#define A 2"], |_| {}, "float f() { return A; }"),
    (["#version 450\n#define A() 1", "#version 450\n#define A 1"], |_| {}, "float f() { return A(); }"),
    (["#version 450\n#define A +", "#version 450\n#define A -"], |_| {}, "float f() { return a A b; }"),
    (["#version 450", "#version 450\n#pragma use_vulkan_memory_model"], |_| {}, ""),
    (["#version 450", "#version 450\n"], |_| {}, "float f() { return __LINE__; }"),
    (["#version 450", "#version 450\n#warning early"], |_| {}, ""),
    (["#version 450", "#version 450\n#pragma STDGL invariant(all)"], |_| {}, "layout(location = 0) out float o;"),
    (["#version 450", "#version 450 compatibility"], |_| {}, "float f() { return gl_Color.x; }"),
    (["#version 450"; 2], |it| it.lenient = true, "float sample = 1.0;"),
    (["#version 450"; 2], |it| it.limits = vec![("gl_MaxDrawBuffers".into(), 3)], "float f() { return gl_MaxDrawBuffers; }"),
    (["#version 450"; 2], |it| it.environment = Some(Environment::Vulkan1_3), ""),
    (["#version 120\n#define LAST", "#version 120\n#define LAST gl_FogParameters fog;"], |_| {}, ""),
];

#[test]
fn each_difference_is_noticed() {
    for (row, &(heads, change, shared)) in DIFFERENCES.iter().enumerate() {
        let value = if shared.contains("f()") { "f()" } else { "1.0" };
        let rest = format!(
            "float a = 1.0; float b = 2.0; // This is as long as the start of a segment must be.\n{shared}\n\
             float c = 3.0; float d = 4.0;\nvoid main() {{ gl_Position = vec4({value}); }}\n\
             #ifdef LAST\nLAST\n#endif"
        );
        // A segment starts after the pragma.
        let texts = heads.map(|head| padded(&format!("{head}\n#pragma once\n{rest}")));
        let mut options = [Options::new(Target::Spirv), Options::new(Target::Spirv)];
        change(&mut options[1]);
        for (first, second) in [(0, 1), (1, 0)] {
            let mut compiler = Compiler::new();
            (0..3).for_each(|_| _ = results(&mut compiler, &texts[first], &options[first]));
            let expected = results(&mut Compiler::new(), &texts[second], &options[second]);
            assert!(results(&mut compiler, &texts[second], &options[second]) == expected, "row {row}, after {first}");
        }
    }
}

#[test]
fn text_that_ended_a_file_may_go_on() {
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    let start = padded("#version 450\nvoid main() {}") + "\nfloat a";
    (0..3).for_each(|_| _ = results(&mut compiler, &start, &options));
    let longer = start + "b;";
    assert_eq!(results(&mut compiler, &longer, &options), results(&mut Compiler::new(), &longer, &options));
}

#[test]
fn repeated_text_counts_against_the_limit_on_macros() {
    // Each use takes 2,000 of the 4,194,304 tokens.
    let text = |uses: usize| {
        let test = |uses| format!("#if {}0\n#endif\n", "MANY ".repeat(uses));
        padded(&format!("#define MANY {}\n{}#pragma once\n{}void main() {{}}", "0+".repeat(500), test(uses), test(20)))
    };
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    (0..3).for_each(|_| assert!(results(&mut compiler, &text(0), &options).starts_with("Ok")));
    assert!(results(&mut compiler, &text(2090), &options).contains("macros make more than"));
}

#[test]
fn a_large_source_stops_at_the_same_error() {
    let text = format!("#version 450\n#define F(x) x\n{}#extension GL_EXT_unheard_of : warn", "F(1, 2);\n".repeat(60));
    let [small, large] =
        [text.clone(), padded(&text)].map(|text| results(&mut Compiler::new(), &text, &Options::new(Target::Spirv)));
    assert!(small == large);
}

/// How much more a compiler keeps when it has seen a source twice than once, by the length of its description.
fn growth(text: &str) -> usize {
    let mut compiler = Compiler::new();
    let [once, twice] = [(); 2].map(|()| {
        _ = results(&mut compiler, text, &Options::new(Target::Spirv));
        format!("{compiler:?}").len()
    });
    twice.saturating_sub(once)
}

#[test]
fn what_is_kept_is_limited() {
    let asks = format!("#define MANY {}\n#if {}0\n#endif", "__VERSION__+".repeat(1000), "MANY ".repeat(100));
    assert!(growth(&asks) < 100_000);
    let uses = format!("#define NOTHING\n{}", "NOTHING ".repeat(700_000));
    assert!(growth(&uses) < 100_000);
}

#[test]
fn an_object_has_no_names_of_other_sources() {
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Essl));
    let objects = ["float only_in_the_first;", "void main() {}"]
        .map(|text| compiler.compile_object(&Source::glsl(&padded(text), Kind::Vertex), &options).unwrap());
    assert!(!format!("{:?}", objects[1]).contains("only_in_the_first"));
}

#[test]
fn a_source_that_cannot_be_read_has_no_words() {
    let names = |range: std::ops::Range<u32>| String::from_iter(range.map(|n| format!(" w{n}")));
    // It is over the limit once it is wrapped for Shadertoy, and fills the table of names only after the other source.
    let mut effect = format!("#define ALL{}\nvoid mainImage(out vec4 c, vec2 p) {{}}\n//", names(0..2000));
    effect += &"-".repeat((32 << 20) - effect.len());
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    _ = results(&mut compiler, &format!("#define ALL{}", names(2000..34_000)), &options);
    let [later, fresh] = [compiler, Compiler::new()].map(|mut compiler| {
        compiler.check(&Source::glsl(&effect, Kind::Fragment), &options).unwrap_err().diagnostics()[0].message.clone()
    });
    assert_eq!(later, fresh);
}

#[test]
#[cfg(feature = "shaderc")]
fn the_limits_of_shaderc_are_noticed() {
    use hachure::shaderc::{LIMITS, Product, Settings};
    let text = padded("#version 450\nfloat f() { return gl_MaxDrawBuffers; }\nvoid main() { gl_PointSize = f(); }");
    let compile = |compiler: &mut Compiler, value: i32| {
        let mut settings = Settings::default();
        settings.limits = vec![(LIMITS.iter().position(|&(name, _)| name == "MaxDrawBuffers").unwrap(), value)];
        compiler.compile_as_shaderc(&Source::glsl(&text, Kind::Vertex), &settings, Product::Spirv).output.unwrap()
    };
    let mut compiler = Compiler::new();
    (0..3).for_each(|_| _ = compile(&mut compiler, 3));
    assert_eq!(compile(&mut compiler, 4).spirv(), compile(&mut Compiler::new(), 4).spirv());
}
