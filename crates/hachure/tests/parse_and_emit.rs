//! What was parsed for one target is emitted for another as if it had been compiled for it, or is refused.

use hachure::{Compiler, Kind, Options, Source, Target};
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
fn glsl_serves_the_targets_that_read_it_alike() {
    let (mut compiler, source) = (Compiler::new(), Source::glsl(GLSL, Kind::Fragment));
    let is_text = |target| matches!(target, Target::Essl | Target::Glsl);
    for (first, second) in TARGETS.into_iter().flat_map(|first| TARGETS.map(|second| (first, second))) {
        let shader = compiler.parse(&source, &options(first)).unwrap();
        let emitted = compiler.emit(&shader, &options(second));
        if is_text(first) == is_text(second) {
            assert_eq!(emitted.unwrap().to_bytes(), compiler.compile(&source, &options(second)).unwrap().to_bytes());
        } else {
            assert!(emitted.unwrap_err().to_string().contains("parsed once for SPIR-V output, and once for text"));
        }
    }
}

#[test]
fn the_ir_of_an_sksl_program_gives_valid_spirv() {
    let source = Source::sksl("uniform half4 k; in half4 tint; void main() { sk_FragColor = k * tint; }");
    let ir = Compiler::new().compile(&source, &options(Target::Ir)).unwrap();
    let source = Source::new(hachure::Language::Ir, ir.text().unwrap().as_bytes());
    tools::assert_valid(Compiler::new().compile(&source, &options(Target::Spirv)).unwrap().spirv().unwrap());
}
