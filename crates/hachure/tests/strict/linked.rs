//! Programs that follow Vulkan's rules, from GLSL and from SPIR-V.

use crate::*;

const VERTEX: &str = "layout(binding = 0) uniform UBO { vec4 shift; } ubo;
    layout(location = 0) out vec4 wide; layout(location = 1) out float plain;
    void main() {
        gl_Position = vec4(gl_VertexIndex == 2 ? 3 : -1, gl_VertexIndex == 1 ? 3 : -1, 0, 1) + ubo.shift;
        wide = vec4(1, 2, 8, 9); plain = 3.0;
    }";
const FRAGMENT: &str = "layout(set = 1, binding = 0) uniform UBO { float gain; } ubo;
    layout(location = 0) in vec2 narrow; layout(location = 1) flat in float constant; layout(location = 0) out vec4 o;
    void main() { o = vec4(narrow, constant, ubo.gain); }";

fn modules() -> [Vec<u32>; 2] {
    [("frag", FRAGMENT), ("vert", VERTEX)].map(|(stage, text)| tools::glsl_to_spirv(stage, &complete(text)))
}

#[test]
fn stages_that_only_vulkan_would_match_are_made_to() {
    let (gl, [fragment, vertex], text) = (Gl::new(Api::Es), modules(), complete(FRAGMENT));
    gl.uniform_buffer(0, &[0f32; 4]);
    gl.uniform_buffer(1, &[4f32; 4]);
    let programs = [
        Stages::linked(&[("vert", VERTEX), ("frag", FRAGMENT)], &vulkan_to_essl()),
        Stages::link(&[Source::spirv_words(&fragment), Source::spirv_words(&vertex)], &essl()).unwrap(),
        Stages::link(&[Source::glsl(&text, Kind::Fragment), Source::spirv_words(&vertex)], &essl()).unwrap(),
    ];
    programs.iter().for_each(|stages| assert_eq!(pixel(&stages.program(&gl)), [1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn modules_that_do_not_fit_are_refused_with_their_place() {
    let [fragment, vertex] = modules();
    let other = tools::glsl_to_spirv("vert", &complete("layout(location = 0) out int n; void main() { n = 1; }"));
    let link = |modules: [&Vec<u32>; 2]| {
        Stages::link(&modules.map(|it| Source::spirv_words(it).named("it.spv")), &essl()).err().unwrap()
    };
    assert_has(&link([&other, &fragment]), &["it.spv: word", "`narrow` is `vec2` at location 0", "writes `int`"]);
    assert_has(&link([&other, &vertex]), &["has too"]);
}

#[test]
fn loose_uniforms_may_differ_between_stages() {
    let vertex = "uniform vec4 shift; void main() { gl_Position = COVER + shift; }";
    let fragment = "uniform vec4 tint; uniform vec4 shift; out vec4 o; void main() { o = tint + shift; }";
    let gl = Gl::new(Api::Es);
    gl.uniform_buffer(0, &[0f32, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0]);
    let stages = Stages::linked(&[("vert", vertex), ("frag", fragment)], &vulkan_to_essl());
    assert_eq!(pixel(&stages.program(&gl)), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_members_of_a_split_block_are_captured_where_they_were() {
    let vertex = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out V { vec2 a; float b[2]; } v;
        void main() { gl_Position = vec4(0, 0, 0, 1); v.a = vec2(1, 2); v.b = float[](3, 4); }";
    let stages = Stages::apart(&[("vert", vertex)], &with(vulkan_to_essl(), |it| it.target = Target::Glsl));
    assert_eq!(stages.program(&Gl::new(Api::Core)).capture(4), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn multiview_needs_the_number_of_views() {
    let reader = "#extension GL_EXT_multiview : require\nlayout(location = 0) out vec4 o; void main() { o = vec4(gl_ViewIndex); }";
    assert_has(&try_compile(("vert", reader), &vulkan_to_essl()).unwrap_err(), &["--views"]);
    let two = with(vulkan_to_essl(), |it| it.gl.views = Some(2));
    assert_has(&text_of(("vert", reader), &two), &["layout(num_views = 2) in;"]);

    let [vertex, fragment] = ["void main() {}", reader].map(complete);
    let sources = [Source::glsl(&vertex, Kind::Vertex), Source::glsl(&fragment, Kind::Fragment)];
    assert_has(&Stages::link(&sources, &vulkan_to_essl()).err().unwrap(), &["--views"]);
    assert_has(Stages::link(&sources, &two).unwrap().texts()[0].1, &["layout(num_views = 2) in;"]);
}

const OUT: &str = "layout(location = 0) out vec4 o;";

/// Links a vertex and a fragment stage that each have some declarations and use one value of them.
fn link_uses([(vertex, first), (fragment, second)]: [(&str, &str); 2], options: &Options) -> Stages {
    let vertex =
        format!("{vertex} layout(location = 0) out vec4 v; void main() {{ gl_Position = COVER; v = {first}; }}");
    let fragment =
        format!("{fragment} layout(location = 0) in vec4 v; {OUT} void main() {{ o = v * 10.0 + {second}; }}");
    Stages::linked(&[("vert", &vertex), ("frag", &fragment)], options)
}

#[test]
fn push_constants_at_different_offsets_stay_apart() {
    let gl = Gl::new(Api::Es);
    for (instance, value, names) in [("", "b", ["b", "push_constants_frag.b"]), ("pc", "pc.b", ["pc.b", "pc_stage1.b"])]
    {
        let block = |offset| {
            format!("layout(push_constant) uniform P {{ vec4 a; layout(offset = {offset}) vec4 b; }} {instance};")
        };
        let stages = link_uses([(&block(16), value), (&block(48), value)], &vulkan_to_essl());
        let program = stages.program(&gl);
        assert_eq!(pixel(program.uniform(names[0], &[1.0; 4]).uniform(names[1], &[2.0; 4])), [12.0; 4]);
    }
}

#[test]
fn one_texture_has_a_unit_for_each_way_that_stages_sample_it() {
    let paired =
        |binding| format!("layout(binding = 0) uniform texture2D t; layout(binding = {binding}) uniform sampler s;");
    let (first, second, sample) = (paired(1), paired(3), "textureLod(sampler2D(t, s), vec2(0), 0)");
    let plain = ("layout(binding = 0) uniform sampler2D d;", "textureLod(d, vec2(0), 0)");
    let shadow = ("layout(binding = 0) uniform sampler2DShadow d;", "vec4(texture(d, vec3(0)))");
    for uses in [[(&first[..], sample), (&second[..], sample)], [plain, shadow]] {
        let stages = link_uses(uses, &vulkan_to_essl());
        stages.program(&Gl::new(Api::Es));
        let [one, other] = [0, 1].map(|stage| &stages.0[stage].1.reflection().unwrap().samplers[0]);
        assert!(one.name != other.name && one.binding != other.binding, "{one:?} {other:?}");
    }
}

#[test]
fn uniforms_of_any_kinds_may_share_a_name() {
    let kinds = [
        ("layout(binding = 0) uniform sampler2D tint;", "textureLod(tint, vec2(0), 0)"),
        ("layout(binding = 1) uniform U { vec4 tint; };", "tint"),
        ("layout(push_constant) uniform P { vec4 tint; };", "tint"),
        ("layout(push_constant) uniform Q { vec4 v; } tint;", "tint.v"),
    ];
    let gl = Gl::new(Api::Es);
    for (one, other) in kinds.iter().flat_map(|&one| kinds.map(|other| (one, other))) {
        link_uses([one, other], &vulkan_to_essl()).program(&gl);
    }
}

#[test]
fn a_buffer_links_although_only_one_stage_has_atomics() {
    let buffer = "layout(std430, binding = 0) buffer B { uint n; vec4 p; } b;";
    let loaded = "#extension GL_KHR_memory_scope_semantics : require
        layout(std430, binding = 0) readonly buffer B { uint n; vec4 p; } b;";
    let gl = Gl::new(Api::Es);
    link_uses([(buffer, "b.p"), (buffer, "vec4(atomicAdd(b.n, 1u) + b.n)")], &essl()).program(&gl);
    link_uses([(loaded, "b.p"), (loaded, "vec4(atomicLoad(b.n, gl_ScopeDevice, 0, 0))")], &vulkan_to_essl())
        .program(&gl);
}

#[test]
fn a_location_at_one_end_serves_both() {
    for [output, input] in [["layout(location = 3)", ""], ["", "layout(location = 3)"]] {
        let vertex = format!("{output} out vec4 a; void main() {{ gl_Position = COVER; a = vec4(2); }}");
        let fragment = format!("{input} in vec4 a; {OUT} void main() {{ o = a; }}");
        assert_eq!(Stages::linked(&[("vert", &vertex), ("frag", &fragment)], &essl()).pixel(), [2.0; 4]);
    }
}
