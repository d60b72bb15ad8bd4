//! What was parsed for one target is emitted for another as if it had been compiled for it, or is refused.

use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::tools;

const TARGETS: [Target; 4] = [Target::Spirv, Target::Essl, Target::Glsl, Target::Ir];
const GLSL: &str = "#version 450\nuniform sampler2D s; in vec2 uv; out vec4 c; void main() { c = texture(s, uv); }";

fn options(target: Target) -> Options {
    let mut options = Options::new(target);
    options.reflect = true;
    options
}

#[test]
fn sksl_and_spirv_serve_every_target() {
    let module = tools::glslang("frag", GLSL.as_bytes(), &["-V", "--aml", "--amb"]).unwrap();
    let sources = [
        Source::sksl(
            "uniform sampler2D s; uniform half4 k; in float2 uv; void main() { sk_FragColor = k * sample(s, uv); }",
        ),
        Source::sksl("in float4 at; out float2 uv; void main() { uv = at.xy; sk_Position = at; }").kind(Kind::Vertex),
        Source::sksl("buffer B { float x; }; void main() { x = 1; }").kind(Kind::Compute),
        Source::sksl("uniform shader image; uniform half k; half4 main(float2 p) { return image.eval(p) * k; }"),
        Source::spirv_words(&module),
    ];
    let mut compiler = Compiler::new();
    for source in &sources {
        tools::assert_valid(compiler.compile(source, &options(Target::Spirv)).unwrap().spirv().unwrap());
        for (first, second) in TARGETS.into_iter().flat_map(|first| TARGETS.map(|second| (first, second))) {
            let shader = compiler.parse(source, &options(first)).unwrap();
            let emitted = compiler.emit(&shader, &options(second)).unwrap();
            let compiled = compiler.compile(source, &options(second)).unwrap();
            assert_eq!(emitted.to_bytes(), compiled.to_bytes(), "{first:?}, then {second:?}");
            assert_eq!(emitted.reflection(), compiled.reflection());
        }
    }
}

#[test]
fn glsl_serves_every_target_by_the_rules_that_it_was_read_by() {
    let (mut compiler, source) = (Compiler::new(), Source::glsl(GLSL, Kind::Fragment));
    for (environment, name) in [(Environment::Vulkan1_1, "vulkan1.1"), (Environment::OpenGl, "opengl4.5")] {
        let options = |target| {
            let mut options = options(target);
            options.environment = Some(environment);
            options
        };
        for (first, second) in TARGETS.into_iter().flat_map(|first| TARGETS.map(|second| (first, second))) {
            let shader = compiler.parse(&source, &options(first)).unwrap();
            let emitted = compiler.emit(&shader, &options(second)).unwrap();
            let compiled = compiler.compile(&source, &options(second)).unwrap();
            assert_eq!(emitted.to_bytes(), compiled.to_bytes(), "{first:?}, then {second:?}");
            assert_eq!(emitted.reflection(), compiled.reflection());
            emitted.spirv().inspect(|words| tools::validate(words, name).unwrap());
        }
    }
}

#[test]
fn opengls_rules_do_not_pass_for_vulkans() {
    let (mut compiler, source) = (Compiler::new(), Source::glsl(GLSL, Kind::Fragment));
    let shader = compiler.parse(&source, &options(Target::Essl)).unwrap();
    assert!(compiler.emit(&shader, &options(Target::Spirv)).unwrap_err().to_string().contains("OpenGL's rules"));
    let shader = compiler.parse(&source, &options(Target::Spirv)).unwrap();
    tools::assert_valid_glsl("frag", compiler.emit(&shader, &options(Target::Essl)).unwrap().text().unwrap());
}

#[test]
fn what_only_spirv_lacks_is_refused_when_that_is_emitted() {
    let text = "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\nvoid main() { subgroupBarrier(); }";
    let (mut compiler, mut spirv) = (Compiler::new(), options(Target::Spirv));
    spirv.environment = Some(Environment::Vulkan1_0);
    let shader = compiler.parse(&Source::glsl(text, Kind::Compute), &spirv).unwrap();
    assert!(compiler.emit(&shader, &options(Target::Glsl)).unwrap().text().unwrap().contains("subgroupBarrier"));
    let said = compiler.emit(&shader, &spirv).unwrap_err().to_string();
    assert!(said.contains(":3:") && said.contains("only for Vulkan 1.1"), "{said}");
}

#[test]
fn the_ir_of_an_sksl_program_gives_valid_spirv() {
    let source = Source::sksl("uniform half4 k; in half4 tint; void main() { sk_FragColor = k * tint; }");
    let ir = Compiler::new().compile(&source, &options(Target::Ir)).unwrap();
    let source = Source::new(hachure::Language::Ir, ir.text().unwrap().as_bytes());
    tools::assert_valid(Compiler::new().compile(&source, &options(Target::Spirv)).unwrap().spirv().unwrap());
}
