//! Damaged source text is refused or compiled, the same way each time. It never panics. `fuzz/` goes on from here.

use crate::routes;
use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_testkit::damage::{self, Vocabulary};
use hachure_testkit::{Random, tools};

const GLSL: [(Kind, &str); 3] = [
    (
        Kind::Fragment,
        "#version 450
        #define TAPS 3
        struct Light { vec3 position; mediump float power[2]; };
        layout(binding = 0, std140) uniform Scene { mat3 view; Light light; };
        layout(binding = 1) uniform sampler2D albedo;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        vec4 tap(inout float weight) { weight *= 0.5; return texture(albedo, uv * weight); }
        void main() {
            float weight = light.power[1];
            for (int i = 0; i < TAPS && weight > 0.1; i++) colour += tap(weight);
            if (colour.a < 0.5) discard;
            colour.xyz = max(view * light.position, colour.zyx);
        }",
    ),
    (
        Kind::Compute,
        "#version 430
        layout(local_size_x = 4) in;
        layout(binding = 0, std430) buffer Data { uint count; vec2 points[]; };
        layout(binding = 1, rg16f) uniform image2D field;
        shared uint total;
        void main() {
            uint at = atomicAdd(total, count % 3u);
            barrier();
            switch (at) { case 1: at++; default: points[at] = imageLoad(field, ivec2(gl_GlobalInvocationID)).xy; }
        }",
    ),
    (
        Kind::Vertex,
        "#version 120
        uniform float time = 1.0;
        attribute vec3 normal;
        varying vec4 shade;
        void main() { shade = gl_Color * dot(normal, vec3(sin(time))); gl_Position = gl_ModelViewMatrix * gl_Vertex; }",
    ),
];

const SKSL: [(Kind, &str); 2] = [
    (
        Kind::Shader,
        "uniform shader image; uniform float2 centre; layout(color) uniform half4 tint;
        half fade(float d, out half rest) { rest = half(fract(d)); return saturate(half(d) * 0.5); }
        half4 main(float2 p) {
            half4 sum = half4(0); half rest;
            for (int i = 0; i < 3; i++) { sum += image.eval(p + float2(i)) * fade(distance(p, centre), rest); }
            return p.x < 1 ? sum.bgra : mix(sum, tint, rest);
        }",
    ),
    (
        Kind::Fragment,
        "uniform sampler2D s; uniform half3x3 turn; in float2 uv; struct Pair { int a; half b[2]; };
        void main() {
            Pair pair = Pair(int(uv.x), half[2](1, 2));
            while (pair.a < 4) { pair.b[1] *= 2; pair.a++; }
            sk_FragColor = (turn * sample(s, uv).rgb).rgb1 * pair.b[1];
        }",
    ),
];

fn check_mutants(language: Language, originals: &[(Kind, &str)], vocabulary: &Vocabulary) {
    let (mut compiler, mut accepted) = (Compiler::new(), 0);
    for seed in 0..500 {
        let random = &mut Random::new(seed);
        let (kind, original) = random.pick(originals);
        let text = damage::text(original, vocabulary, random);
        println!("seed {seed}:\n{text}");
        let source = Source::new(language, text.as_bytes()).kind(kind);
        let Ok(output) = compiler.compile(&source, &Options::new(Target::Spirv)) else { continue };
        accepted += 1;
        tools::assert_valid(output.spirv().unwrap());
        let mut options = routes().nth(accepted % 6).unwrap();
        options.gl.version = (seed % 2 == 1).then_some(if options.target == Target::Essl { 100 } else { 120 });
        if accepted % 4 == 0 {
            options.target = [Target::Hlsl, Target::Msl, Target::Wgsl][accepted / 4 % 3];
        }
        let [again, afresh] = [&mut compiler, &mut Compiler::new()].map(|each| {
            each.compile(&source, &options).map(|output| (output.to_bytes(), output.reflection().cloned()))
        });
        assert!(again == afresh, "the output depends on what was compiled before");
    }
    assert!(accepted > 50, "only {accepted} compile, which tests little");
}

#[test]
fn what_compiles_of_damaged_glsl_is_valid() {
    check_mutants(Language::Glsl, &GLSL, &Vocabulary::glsl());
}

#[test]
fn what_compiles_of_damaged_sksl_is_valid() {
    check_mutants(Language::Sksl, &SKSL, &Vocabulary::sksl());
}

#[test]
fn damaged_glsl_means_the_same_after_preprocessing() {
    let (mut compiler, vocabulary, mut accepted) = (Compiler::new(), Vocabulary::glsl(), 0);
    let mut options = Options::new(Target::Spirv);
    options.like_glslang = true;
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let (kind, original) = random.pick(&GLSL);
        let text = damage::text(original, &vocabulary, random);
        let Ok(flat) = compiler.preprocess(&Source::glsl(&text, kind), &options) else { continue };
        let [before, after] = [text.as_str(), flat.text().unwrap()]
            .map(|text| compiler.compile(&Source::glsl(text, kind), &options).ok().map(|output| output.to_bytes()));
        assert!(before == after, "seed {seed}:\n{text}\n{}", flat.text().unwrap());
        accepted += usize::from(before.is_some());
    }
    assert!(accepted > 30, "only {accepted} compile, which tests little");
}
