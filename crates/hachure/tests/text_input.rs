//! GLSL and SkSL through the library: valid SPIR-V, linked programs, and what the reflection says of them.

use hachure::reflection::{ChildSource, EffectKind, Number};
use hachure::{Child, Compiler, Kind, Options, Program, Source, Target};
use hachure_testkit::tools::assert_valid;

fn link(stages: &[(Kind, &str)]) -> Result<Program, String> {
    let mut options = Options::new(Target::Spirv);
    options.reflect = true;
    let sources: Vec<Source<'_>> = stages.iter().map(|&(kind, text)| Source::glsl(text, kind)).collect();
    let program = Compiler::new().link(&sources, &options).map_err(|error| error.to_string())?;
    program.stages().for_each(|(_, output)| assert_valid(output.spirv().unwrap()));
    Ok(program)
}

#[test]
fn linked_stages_agree_on_locations_bindings_and_offsets() {
    let vertex = "#version 120
        uniform float time = 2.0; uniform sampler2D height; varying vec2 a; varying vec3 b;
        void main() { a = vec2(time); b = texture2DLod(height, a, 0.0).xyz; gl_Position = ftransform(); }";
    let fragment =
        "uniform vec4 tint; uniform sampler2D albedo, height; uniform float time; varying vec3 b; varying vec2 a;
        void main() { gl_FragColor = tint * time * texture2D(albedo, a) * texture2D(height, b.xy); }";
    let program = link(&[(Kind::Fragment, fragment), (Kind::Vertex, vertex)]).unwrap();
    let [first, last] = [Kind::Vertex, Kind::Fragment].map(|kind| program.stage(kind).unwrap().reflection().unwrap());
    assert_eq!(
        (first.outputs[0].location, first.outputs[1].location),
        (last.inputs[1].location, last.inputs[0].location)
    );
    assert_eq!(first.samplers[0].binding, last.samplers[1].binding);
    assert_ne!(last.samplers[0].binding, last.samplers[1].binding);
    let whole = program.reflection().unwrap();
    let members: Vec<_> =
        whole.blocks[0].members.iter().map(|each| (each.name.as_str(), each.offset.unwrap())).collect();
    assert_eq!(members, [("time", 0), ("compat_ModelViewProjectionMatrix", 16), ("tint", 80)]);
    assert_eq!(whole.uniforms[0].default, Some(vec![Number::Float(2.0)]));
    assert_eq!(whole.uniforms[1].builtin.as_deref(), Some("gl_ModelViewProjectionMatrix"));
    assert_eq!(whole.inputs[0].builtin.as_deref(), Some("gl_Vertex"));
}

#[test]
fn interfaces_that_do_not_match_are_refused() {
    let vertex = (Kind::Vertex, "varying vec2 a; void main() { a = vec2(0.0); gl_Position = a.xyxy; }");
    let refusal = |fragment| link(&[vertex, (Kind::Fragment, fragment)]).unwrap_err();
    assert!(
        refusal("varying vec4 a; void main() { gl_FragColor = a; }")
            .contains("`a` is `vec4`, but the stage before writes `vec2`")
    );
    assert!(refusal("varying vec4 b; void main() { gl_FragColor = b; }").contains("no output for the input `b`"));
}

#[test]
fn all_graphics_stages_link() {
    link(&[
        (
            Kind::Vertex,
            "#version 450\nout V { vec2 uv; } o; void main() { o.uv = vec2(gl_VertexID); gl_Position = vec4(1); }",
        ),
        (
            Kind::TessControl,
            "#version 450\nlayout(vertices = 3) out; in V { vec2 uv; } i[]; patch out vec2 p;
            void main() { gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position; barrier(); p = i[0].uv; }",
        ),
        (
            Kind::TessEvaluation,
            "#version 450\nlayout(quads) in; patch in vec2 p; out float d; void main() { d = p.x * gl_TessCoord.y; }",
        ),
        (
            Kind::Geometry,
            "#version 450\nin float d[]; layout(triangles) in; layout(points, max_vertices = 1) out; flat out int n;
            void main() { n = d.length(); gl_Position = vec4(d[2]); EmitVertex(); }",
        ),
        (
            Kind::Fragment,
            "#version 450\nflat in int n; uniform sampler2DArrayShadow s; out vec4 c;
            void main() { c = textureGather(s, vec3(n), 0.5) + texture(s, gl_FragCoord); }",
        ),
    ])
    .unwrap();
}

#[test]
fn sksl_options_give_valid_spirv() {
    let compile = |source: Source<'_>, change: fn(&mut Options)| {
        let mut options = Options::new(Target::Spirv);
        options.reflect = true;
        change(&mut options);
        let output = Compiler::new().compile(&source, &options).unwrap();
        assert_valid(output.spirv().unwrap());
        output.reflection().unwrap().clone()
    };
    let filter = Source::sksl("uniform half gain; half4 main(half4 c) { return c * gain; }");
    let drawn = compile(filter, |options| options.sksl.compute = true);
    assert_eq!(
        (drawn.workgroup_size, &*drawn.samplers[0].name, &*drawn.images[0].name),
        (Some([8, 8, 1]), "sk_Input", "sk_Output")
    );
    let fragment =
        "uniform sampler2D s; void main() { sk_FragColor = sample(s, dFdy(sk_FragCoord.xy)) * half(sk_Clockwise); }";
    let flipped =
        compile(Source::sksl(fragment), |options| (options.sksl.flip_y, options.sksl.lod_bias) = (true, -0.5));
    assert_eq!(flipped.blocks[0].members[0].name, "sk_RTFlip");
    let compute = "layout(local_size_x = 4) in; layout(binding = 0) buffer B { atomicUint n; }; workgroup atomicUint w;
        layout(binding = 1, rgba8) writeonly texture2D t;
        void main() { atomicStore(w, 1); workgroupBarrier(); textureWrite(t, uint2(atomicAdd(n, atomicLoad(w))), half4(1)); }";
    assert_eq!(compile(Source::sksl(compute).kind(Kind::Compute), |_| {}).images[0].format, Some("rgba8"));
}

#[test]
fn the_reflection_gives_an_effects_children_and_colours() {
    let source = Source::sksl(
        "uniform colorFilter f; uniform blender b; uniform shader texture; uniform half g; layout(color) uniform half4 k;
        half4 main(float2 p) { return b.eval(f.eval(k * g), texture.eval(p)); }",
    );
    let filter = "layout(color) uniform half4 tint; half4 main(half4 c) { return c * tint; }";
    for target in [Target::Spirv, Target::Essl] {
        let (mut compiler, mut options) = (Compiler::new(), Options::new(target));
        options.reflect = true;
        options.sksl.children = vec![("f".to_owned(), Child::Effect(filter.into()))];
        let output = compiler.compile(&source, &options).unwrap();
        let reflection = output.reflection().unwrap();
        let effect = reflection.effect.as_ref().unwrap();
        let children: Vec<_> = effect.children.iter().map(|each| (&*each.name, each.kind, each.source)).collect();
        let expected = [
            ("f", EffectKind::ColorFilter, ChildSource::Linked),
            ("b", EffectKind::Blender, ChildSource::Unbound),
            ("texture", EffectKind::Shader, ChildSource::Sampler),
        ];
        assert_eq!((effect.kind, &children[..]), (EffectKind::Shader, &expected[..]));
        assert_eq!(effect.children[2].sampler.as_ref(), Some(&reflection.samplers[0].name));
        assert_eq!(effect.color_uniforms, ["f_tint", "k"]);
        let shader = compiler.parse(&source, &options).unwrap();
        assert_eq!(Compiler::new().emit(&shader, &options).unwrap().reflection(), Some(reflection));
    }
}

#[test]
fn a_fragment_program_that_returns_its_colour_shares_no_binding() {
    let text = "layout(binding = 0) uniform sampler2D s; uniform half4 k; half4 main() { return k * sample(s, k.xy); }";
    let mut options = Options::new(Target::Spirv);
    options.reflect = true;
    let output = Compiler::new().compile(&Source::sksl(text), &options).unwrap();
    let reflection = output.reflection().unwrap();
    assert_eq!((reflection.samplers[0].binding, reflection.blocks[0].binding), (Some(0), Some(1)));
    assert_eq!(reflection.effect, None);
}
