//! Stages that are compiled apart link, and never give one unit or one name to two things.

use crate::*;
use hachure_testkit::Random;
use hachure_testkit::gl::Format;
use std::collections::HashMap;

const OUT: &str = "layout(location = 0) out vec4 o;";

#[test]
fn textures_of_different_sets_get_different_units() {
    let vertex = "layout(set = 1, binding = 0) uniform sampler2D height; layout(location = 0) out float v;
        void main() { gl_Position = COVER; v = texelFetch(height, ivec2(0), 0).x; }";
    let fragment = format!(
        "layout(binding = 0) uniform sampler2D albedo; layout(location = 0) in float v; {OUT}
        void main() {{ o = vec4(v, texelFetch(albedo, ivec2(0), 0).x, 0, 0); }}"
    );
    let (stages, gl) = (Stages::apart(&[("vert", vertex), ("frag", &fragment)], &vulkan_to_essl()), Gl::new(Api::Es));
    for ((_, output), value) in stages.0.iter().zip([3f32, 5.0]) {
        let unit = output.reflection().unwrap().samplers[0].binding.unwrap();
        gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [1, 1, 1], &[[value; 4]]).bind(unit);
    }
    assert_eq!(pixel(&stages.program(&gl)), [3.0, 5.0, 0.0, 0.0]);
}

/// A stage with some of the resources of a random pipeline layout, which has arrays, sparse bindings and samplers.
fn random_stage(layout: &[(u32, u32, usize)], random: &mut Random) -> String {
    let (mut globals, mut sum) = (String::from("layout(set = 3, binding = 99) uniform sampler s[2];"), String::new());
    for &(set, binding, shape) in layout {
        let (name, sampler) = (format!("r{set}_{binding}"), random.below(2));
        let (declaration, read) = match shape {
            _ if random.below(3) == 0 => continue,
            0 => (format!("sampler2D {name}"), format!("texture({name}, vec2(0))")),
            1 => (format!("sampler2D {name}[2]"), format!("texture({name}[1], vec2(0))")),
            2 => (format!("texture2D {name}"), format!("texture(sampler2D({name}, s[{sampler}]), vec2(0))")),
            3 => (format!("B{name} {{ vec4 v; }} {name}"), format!("{name}.v")),
            _ => (format!("B{name} {{ vec4 v; }} {name}[2]"), format!("{name}[1].v")),
        };
        globals += &format!("layout(set = {set}, binding = {binding}) uniform {declaration};\n");
        sum += &format!(" + {read}");
    }
    format!("{globals} {OUT} void main() {{ o = vec4(0){sum}; }}")
}

#[test]
fn no_two_resources_share_a_unit_and_all_fit_the_least_driver() {
    let gl = Gl::new(Api::Es);
    for seed in 0..40 {
        let random = &mut Random::new(seed);
        let mut layout = Vec::from_iter((0..3).map(|set| (set, random.pick(&[0, 1, 2, 15, 40, 900]), random.below(5))));
        layout.iter_mut().for_each(|it| it.0 = random.below(4) as u32);
        layout.sort();
        layout.dedup_by_key(|it| (it.0, it.1));
        let [vertex, fragment] = [(); 2].map(|()| random_stage(&layout, random));
        let stages = Stages::apart(&[("vert", &vertex), ("frag", &fragment)], &vulkan_to_essl());
        gl.program(&stages.texts());
        let mut owners = HashMap::new();
        for reflection in stages.0.iter().map(|(_, output)| output.reflection().unwrap()) {
            let textures = reflection.samplers.iter().map(|it| (48, &it.name, &it.ty, it.binding));
            for (limit, name, ty, start) in
                textures.chain(reflection.blocks.iter().map(|it| (36, &it.name, &it.ty, it.binding)))
            {
                for element in 0..1 + u32::from(ty.contains('[')) {
                    let (unit, owner) = (start.unwrap() + element, (name.trim_end_matches("_vert"), element));
                    assert!(unit < limit, "seed {seed}: {name} is on {unit}");
                    assert_eq!(*owners.entry((limit, unit)).or_insert(owner), owner, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn a_whole_program_fits_the_guaranteed_units_or_the_stated_ones() {
    let compute = "layout(local_size_x = 1) in; layout(binding = 10, rgba8) uniform writeonly image2D target;
        layout(binding = 2) buffer A { vec4 a; }; layout(binding = 7) buffer B { vec4 b; } b[3];
        void main() { imageStore(target, ivec2(0), a + b[2].b); }";
    let bindings = |options: &Options| {
        let output = try_compile(("comp", compute), options)?;
        let reflection = output.reflection().unwrap();
        let blocks = reflection.blocks.iter().map(|it| it.binding);
        Ok::<_, String>(Vec::from_iter(blocks.chain([reflection.images[0].binding]).flatten()))
    };
    assert_eq!(bindings(&vulkan_to_essl()), Ok(vec![0, 1, 0]));
    let roomy = with(vulkan_to_essl(), |it| (it.gl.limits.images, it.gl.limits.storage_buffers) = (Some(16), Some(24)));
    assert_eq!(bindings(&roomy), Ok(vec![2, 7, 10]));
    assert_eq!(bindings(&essl()), Ok(vec![2, 7, 10]), "OpenGL's applications bind by their own numbers");
    let refusal = bindings(&with(essl(), |it| it.gl.limits.images = Some(8))).unwrap_err();
    assert_has(&refusal, &["`target` needs more than the 8 image units"]);
}

#[test]
fn what_has_no_sure_unit_is_refused_alone_and_placed_when_linked() {
    let fragment = "layout(binding = 10, rgba8) uniform writeonly image2D target;
        void main() { imageStore(target, ivec2(0), vec4(1)); }";
    assert_has(&try_compile(("frag", fragment), &vulkan_to_essl()).unwrap_err(), &["`target`", "link the stages"]);
    assert_has(Stages::linked(&[("frag", fragment)], &vulkan_to_essl()).texts()[0].1, &["binding = 0"]);
}

#[test]
fn blocks_of_varyings_match_by_location() {
    let vertex = "layout(location = 0) out VertexOut { vec2 colour; float weights[2]; } v;
        void main() { gl_Position = COVER; v.colour = vec2(1, 2); v.weights = float[](3, 4); }";
    let fragments = [
        "layout(location = 0) in FragmentIn { vec2 tint; float w[2]; };",
        "in FragmentIn { layout(location = 1) float w[2]; layout(location = 0) vec2 tint; };",
        "layout(location = 0) in vec2 tint; layout(location = 1) in float w[2];",
    ];
    for inputs in fragments {
        let fragment = format!("{inputs} {OUT} void main() {{ o = vec4(tint, w[0], w[1]); }}");
        let stages = [("vert", vertex), ("frag", &fragment)];
        for version in [300, 310] {
            let options = with(vulkan_to_essl(), |it| it.gl.version = Some(version));
            assert_eq!(Stages::apart(&stages, &options).pixel(), [1.0, 2.0, 3.0, 4.0]);
            assert_eq!(Stages::linked(&stages, &options).pixel(), [1.0, 2.0, 3.0, 4.0]);
        }
        let desktop = Stages::apart(&stages, &with(vulkan_to_essl(), |it| it.target = Target::Glsl));
        assert_eq!(pixel(&desktop.program(&Gl::new(Api::Core))), [1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn each_stage_may_declare_its_own_part_of_a_buffer() {
    let gl = Gl::new(Api::Es);
    gl.uniform_buffer(0, &[0f32, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0]);
    for (instance, prefix) in [("frame", "frame."), ("", "")] {
        let block = |members: &str| format!("layout(binding = 0) uniform Frame {{ {members} }} {instance};");
        let vertex = format!("{} void main() {{ gl_Position = COVER + {prefix}shift; }}", block("vec4 shift;"));
        let fragment = format!("{} {OUT} void main() {{ o = {prefix}tint; }}", block("vec4 shift; vec4 tint;"));
        for make in [Stages::apart, Stages::linked] {
            let stages = make(&[("vert", &vertex), ("frag", &fragment)], &vulkan_to_essl());
            assert_eq!(pixel(&stages.program(&gl)), [1.0, 2.0, 3.0, 4.0]);
        }
    }
}

#[test]
fn shared_uniforms_have_one_precision() {
    let uniforms = "layout(push_constant) uniform P { vec4 tint; } pc; struct S { vec4 v; };
        layout(binding = 0) uniform B { S s; }; layout(binding = 1) uniform sampler2D t;";
    let sum = "pc.tint + s.v + texture(t, vec2(0))";
    let vertex =
        format!("#version 310 es\nprecision highp sampler2D; {uniforms} void main() {{ gl_Position = {sum}; }}");
    let fragment = format!("#version 310 es\nprecision mediump float; {uniforms} {OUT} void main() {{ o = {sum}; }}");
    for (make, version) in [Stages::apart, Stages::linked].into_iter().flat_map(|make| [(make, 300), (make, 310)]) {
        let options = with(vulkan_to_essl(), |it| it.gl.version = Some(version));
        let stages = make(&[("vert", &vertex), ("frag", &fragment)], &options);
        stages.program(&Gl::new(Api::Es));
        assert_has(stages.texts()[1].1, &["uniform highp sampler2D t;", "mediump vec4 _1 = pc.tint;"]);
    }
}

#[test]
fn a_new_name_follows_from_the_old_one_alone() {
    let names = ["sample", "_sample", "x_sample", "a__b", "a_b", "webgl_c", "xwebgl_c", "_gap0", "x_gap0"];
    let outputs = String::from_iter(names.iter().map(|name| format!("out float {name};")));
    let stores = String::from_iter(names.iter().zip(1..).map(|(name, value)| format!("{name} = {value}.0;")));
    let vertex = format!("#version 330\n{outputs} void main() {{ gl_Position = COVER; {stores} }}");
    for (name, value) in names.iter().zip(1..) {
        let fragment = format!("#version 330\nin float {name}; {OUT} void main() {{ o = vec4({name}); }}");
        assert_eq!(
            Stages::apart(&[("vert", &vertex), ("frag", &fragment)], &essl()).pixel(),
            [value as f32; 4],
            "{name}"
        );
    }
}

#[test]
fn a_part_whose_name_is_taken_is_refused_alone_and_renamed_when_linked() {
    let vertex =
        "struct P { float at; }; out P p; out float p_at; void main() { gl_Position = COVER; p.at = 1; p_at = 2; }";
    let fragment = format!("struct P {{ float at; }}; in P p; {OUT} void main() {{ o = vec4(p.at); }}");
    assert_has(&try_compile(("vert", vertex), &essl()).unwrap_err(), &["`p_at`", "link the stages"]);
    assert_eq!(Stages::linked(&[("vert", vertex), ("frag", &fragment)], &essl()).pixel(), [1.0; 4]);
}

#[test]
fn the_ends_of_a_varying_may_group_it_differently() {
    let s = "layout(constant_id = 0) const int N = 2; struct S { float a; float b[2]; }; struct T { float b[N]; };";
    let cases = [
        ("out S s;", "s.b[1]", "in B { S s; };", "s.b[1]"),
        ("out B { float b[2][2]; };", "b[1][0]", "in float b[2][2];", "b[1][0]"),
        ("out T t;", "t.b[1]", "in T t;", "t.b[1]"),
    ];
    for (output, target, input, source) in cases {
        let vertex =
            format!("{s} layout(location = 0) {output} void main() {{ gl_Position = COVER; {target} = 3.0; }}");
        let fragment = format!("{s} layout(location = 0) {input} {OUT} void main() {{ o = vec4({source}); }}");
        let stages = [("vert", &vertex[..]), ("frag", &fragment)];
        assert_eq!(Stages::apart(&stages, &vulkan_to_essl()).pixel(), [3.0; 4]);
        let desktop = Stages::apart(&stages, &with(vulkan_to_essl(), |it| it.target = Target::Glsl));
        assert_eq!(pixel(&desktop.program(&Gl::new(Api::Core))), [3.0; 4]);
    }
}

#[test]
fn a_geometry_stage_has_names_of_its_own() {
    let shared = "layout(binding = 14) uniform P { vec4 a; } p; layout(binding = 0) uniform sampler2D s[2];";
    let sum = "p.a + textureLod(s[1], vec2(0), 0) + q.v";
    let geometry = format!(
        "layout(points) in; layout(points, max_vertices = 1) out; {shared} layout(binding = 1) uniform Q {{ vec4 v; }} q;
        void main() {{ gl_Position = {sum}; EmitVertex(); }}"
    );
    let fragment =
        format!("{shared} layout(binding = 2) uniform Q {{ float w; vec4 v; }} q; {OUT} void main() {{ o = {sum}; }}");
    let stages = [("vert", "void main() { gl_Position = vec4(0); }"), ("geom", &geometry), ("frag", &fragment)];
    Stages::apart(&stages, &with(vulkan_to_essl(), |it| it.gl.version = Some(320))).program(&Gl::new(Api::Es));
}

#[test]
fn every_stage_leaves_a_remapped_unit_free() {
    let vertex = "layout(binding = 1) uniform A { vec4 p; }; void main() { gl_Position = p; }";
    let fragment = format!("layout(set = 2, binding = 0) uniform B {{ vec4 c; }}; {OUT} void main() {{ o = c; }}");
    let options = with(vulkan_to_essl(), |it| it.remaps = vec![((2, 0), (0, 1))]);
    let stages = Stages::apart(&[("vert", vertex), ("frag", &fragment)], &options);
    let units = [0, 1].map(|stage| stages.0[stage].1.reflection().unwrap().blocks[0].binding);
    assert_eq!(units, [Some(20), Some(1)]);
}

#[test]
fn opengls_spirv_keeps_its_bindings_and_names() {
    let vertex = complete("layout(binding = 12) uniform A { vec4 p; }; void main() { gl_Position = p; }");
    let for_opengl = with(Options::new(Target::Spirv), |it| it.environment = Some(Environment::OpenGl));
    let ours = try_compile(("vert", &vertex), &for_opengl).unwrap().spirv().unwrap().to_vec();
    let told = with(essl(), |it| it.environment = Some(Environment::OpenGl));
    for (module, options) in [(ours, essl()), (tools::glsl_to_spirv("vert", &vertex), told)] {
        let output = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap();
        assert_has(output.text().unwrap(), &["binding = 12) uniform A {"]);
    }
}

#[test]
fn sksl_has_pools_for_buffers_since_it_cannot_be_linked() {
    let stages = [(Kind::Vertex, "sk_Position = v", 4), (Kind::Fragment, "sk_FragColor = half4(v)", 6)];
    for (kind, statement, unit) in stages {
        let text = format!("layout(binding = 300) readonly buffer B {{ float4 v; }}; void main() {{ {statement}; }}");
        let output = Compiler::new().compile(&Source::sksl(&text).kind(kind), &essl()).unwrap();
        assert_eq!(output.reflection().unwrap().blocks[0].binding, Some(unit));
    }
}
