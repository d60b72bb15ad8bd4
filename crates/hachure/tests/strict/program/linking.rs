//! What the host says at link time, the stages that are added, and state and workarounds on every target.
//!
//! The C library's tests compare what the state draws with desktop OpenGL.

use super::{emitted, stages_of, try_link};
use crate::{Stages, assert_has, assert_lacks, essl, pixel, with};
use hachure::{AlphaTest, Environment, Kind, Options, Target, Workaround};
use hachure_testkit::gl::{Api, Gl, glow};
use hachure_testkit::tools;

#[test]
fn locations_by_name_yield_to_those_in_the_source() {
    let vertex = ("vert", "in vec4 a, b; layout(location = 1) in vec4 c; void main() { gl_Position = a + b + c; }");
    let fragment = ("frag", "out vec4 one, two; void main() { one = vec4(1); two = vec4(2); }");
    for target in [Target::Essl, Target::Spirv] {
        let mut options = with(essl(), |it| it.target = target);
        options.link.attributes = vec![("b".into(), 2), ("c".into(), 7), ("lacking".into(), 0), ("b".into(), 5)];
        options.link.outputs = vec![("one".into(), (0, 1)), ("two".into(), (0, 0))];
        let reflection = emitted(&[vertex, fragment], &options).reflection().unwrap().clone();
        assert_eq!([1, 2].map(|at| reflection.inputs[at].location), [Some(5), Some(1)]);
        assert_eq!(
            [0, 1].map(|at| (reflection.outputs[at].location, reflection.outputs[at].index)),
            [(Some(0), Some(1)), (Some(0), None)]
        );
        options.link.outputs[0].1 = (0, 0);
        assert_has(&try_link(&[vertex, fragment], &options).unwrap_err(), &["overlaps"]);
    }
}

#[test]
fn parts_of_outputs_are_captured_by_their_names() {
    let vertex = (
        "vert",
        "struct S { float a[2]; vec2 b; }; out S s; out Block { vec3 v; } block; noperspective out float linear; out float idle;
        void main() { s = S(float[](1, 2), vec2(3, 4)); block.v = vec3(5, 6, 7); linear = 8.0; idle = 0.0; gl_Position = vec4(9, 10, 11, 12); }",
    );
    let mut options = with(essl(), |it| it.link.prune = true);
    options.link.capture = ["s.a[1]", "Block.v", "linear", "gl_Position", "s.b"].map(String::from).into();
    let program = emitted(&[vertex], &options);
    let captured = &program.reflection().unwrap().captured;
    assert!(captured.iter().map(|it| &it.source_name).eq(&options.link.capture));
    assert!(captured.iter().map(|it| (it.offset, it.stride)).eq([0, 4, 16, 20, 36].map(|offset| (offset, Some(44)))));
    let (gl, names) = (Gl::new(Api::Es), Vec::from_iter(captured.iter().map(|it| &*it.name)));
    let numbers = gl.link_capturing(&stages_of(&program).texts(), &names).unwrap().capture(11);
    assert_eq!(numbers, [2, 5, 6, 7, 8, 9, 10, 11, 12, 3, 4].map(|number| number as f32));

    options.target = Target::Spirv;
    options.link.capture = ["linear", "gl_SkipComponents2", "s.b", "gl_NextBuffer", "idle"].map(String::from).into();
    let program = emitted(&[vertex], &options);
    tools::assert_valid(program.stage(Kind::Vertex).unwrap().spirv().unwrap());
    assert!(program.reflection().unwrap().captured.iter().map(|it| (it.buffer, it.offset)).eq([
        (0, 0),
        (0, 12),
        (1, 0)
    ]));
    for (names, cause) in
        [(["s", "idle"], "is a struct"), (["idle", "idle"], "twice"), (["idle", "s.c"], "no output `s.c`")]
    {
        options.link.capture = names.map(String::from).into();
        assert_has(&try_link(&[vertex], &options).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_control_stage_hands_on_patches_of_any_size() {
    let vertex = (
        "vert",
        "out float id; out Data { vec2 uv[2]; } data; void main() { gl_Position = COVER; id = gl_VertexID; data.uv[1] = vec2(7); }",
    );
    let evaluation = (
        "tese",
        "layout(triangles) in; in float id[]; in Data { vec2 uv[2]; } data[]; out vec4 shade;
        void main() {
            for (int i = 0; i < 3; i++) gl_Position = (i == 0 ? vec4(0) : gl_Position) + gl_in[i].gl_Position * gl_TessCoord[i];
            shade = vec4(id[gl_PatchVerticesIn - 1], data[1].uv[1].x, gl_PatchVerticesIn, gl_TessLevelOuter[1]);
        }",
    );
    let stages = [vertex, evaluation, ("frag", "in vec4 shade; out vec4 c; void main() { c = shade; }")];
    let gl = Gl::new(Api::Es);
    for prunes in [false, true] {
        let program = Stages::linked(&stages, &with(essl(), |it| it.link.prune = prunes)).program(&gl);
        program
            .uniform("hachure_PatchDefaultOuterLevel", &[1.0, 2.0, 1.0, 1.0])
            .uniform("hachure_PatchDefaultInnerLevel", &[1.0; 2]);
        for size in [3, 5] {
            // SAFETY: the context is current.
            #[allow(unsafe_code)]
            gl.checked(|gl| unsafe { glow::HasContext::patch_parameter_i32(gl, glow::PATCH_VERTICES, size as i32) });
            assert_eq!(
                program.draw(glow::PATCHES, size, [1, 1])[0].map(f32::round),
                [size as f32 - 1.0, 7.0, size as f32, 2.0]
            );
        }
    }
    let spirv = Stages::linked(&stages, &Options::new(Target::Spirv));
    spirv.0.iter().for_each(|(_, output)| tools::assert_valid(output.spirv().unwrap()));
    assert_eq!([spirv, Stages::linked(&stages, &Options::new(Target::Glsl))].map(|it| it.0.len()), [4, 3]);
}

#[test]
fn a_program_without_a_fragment_stage_links_on_es() {
    let program = emitted(&[("vert", "out vec2 uv; void main() { gl_Position = COVER; uv = vec2(1); }")], &essl());
    stages_of(&program).program(&Gl::new(Api::Es));
    assert_eq!(program.reflection().unwrap().outputs[0].name, "uv");
}

#[test]
fn no_stage_has_one_name_for_a_block_of_inputs_and_one_of_outputs() {
    let stages = Stages::linked(
        &[
            ("vert", "out Data { vec2 uv; } o; void main() { gl_Position = COVER; o.uv = vec2(2, 3); }"),
            ("geom", "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; in Data { vec2 uv; } i[]; out Data { vec2 uv; } o;
                void main() { for (int k = 0; k < 3; k++) { gl_Position = gl_in[k].gl_Position; o.uv = i[k].uv; EmitVertex(); } }"),
            ("frag", "in Data { vec2 uv; }; out vec4 c; void main() { c = uv.xyxy; }"),
        ],
        &essl(),
    );
    assert_has(stages.texts()[1].1, &["in Data", "out Data_geom"]);
    assert_eq!(stages.pixel(), [2.0, 3.0, 2.0, 3.0]);
}

#[test]
fn the_position_is_invariant_on_request() {
    let stages =
        [("vert", "void main() { gl_Position = COVER; }"), ("frag", "out vec4 c; void main() { c = vec4(1); }")];
    let invariant = Stages::linked(&stages, &with(essl(), |it| it.gl.workarounds.push(Workaround::InvariantPosition)));
    assert_has(invariant.texts()[0].1, &["invariant gl_Position"]);
    assert_eq!(invariant.pixel(), [1.0; 4]);
    assert_lacks(Stages::linked(&stages, &essl()).texts()[0].1, &["invariant"]);
}

const OLD: [(&str, &str); 2] = [
    (
        "vert",
        "#version 130\nvoid main() { gl_Position = COVER; gl_ClipVertex = vec4(1, 0, 0, 0); gl_FrontColor = vec4(1); gl_BackColor = vec4(0.5); gl_TexCoord[1] = vec4(0); }",
    ),
    ("frag", "#version 130\nvoid main() { gl_FragColor = gl_Color + gl_TexCoord[1]; }"),
];

#[test]
fn planes_clip_with_the_drivers_distances_and_without() {
    let gl = Gl::new(Api::Es);
    let mut options = with(essl(), |it| it.fixed_function.clip_planes = 1);
    let program = Stages::linked(&OLD, &options).program(&gl);
    assert_eq!(
        [1.0, 0.0, -1.0].map(|x| pixel(program.uniform("hachure_ClipPlane[0]", &[x, 0.0, 0.0, 0.0]))[0]),
        [1.0, 1.0, 0.0]
    );
    options.gl.extensions = Some(vec!["GL_EXT_clip_cull_distance".into()]);
    assert_has(Stages::linked(&OLD, &options).texts()[0].1, &["gl_ClipDistance[0] ="]);
}

#[test]
fn every_target_takes_all_the_state() {
    for (target, prunes) in
        [Target::Spirv, Target::Glsl, Target::Hlsl, Target::Msl].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        for environment in [Environment::OpenGl, Environment::Vulkan1_1] {
            let mut options =
                with(essl(), |it| (it.target, it.environment, it.link.prune) = (target, Some(environment), prunes));
            let state = &mut options.fixed_function;
            (state.alpha_test, state.clip_planes, state.two_sided, state.flat_shading) =
                (AlphaTest::Greater, 2, true, true);
            state.sprite_coordinates = if target == Target::Hlsl { 0 } else { 2 };
            let program = emitted(&OLD, &options);
            let supplied =
                Vec::from_iter(program.reflection().unwrap().uniforms.iter().filter_map(|it| it.builtin.as_deref()));
            assert!(
                ["ClipPlane", "AlphaReference"].iter().all(|name| supplied.contains(name)),
                "{target:?}: {supplied:?}"
            );
            for words in program.stages().filter_map(|(_, output)| output.spirv()) {
                tools::validate(words, if environment == Environment::OpenGl { "opengl4.5" } else { "vulkan1.1" })
                    .unwrap();
            }
            if target == Target::Glsl {
                stages_of(&program).program(&Gl::new(Api::Core));
            }
        }
    }
}

#[test]
fn what_a_driver_would_not_link_is_refused() {
    for (vertex, fragment, cause) in [
        (
            "layout(binding = 0) uniform atomic_uint n[2];",
            "layout(binding = 0) uniform atomic_uint n[3];",
            "earlier stage",
        ),
        ("layout(binding = 0) uniform atomic_uint n;", "layout(binding = 1) uniform atomic_uint n;", "binding 1"),
        (
            "layout(binding = 0) uniform atomic_uint n;",
            "layout(binding = 0, offset = 4) uniform atomic_uint n;",
            "layout",
        ),
        ("layout(std140) buffer B { float s[3]; };", "layout(std430) buffer B { float s[3]; };", "layout"),
        ("uniform B { mat2 m; };", "layout(row_major) uniform B { mat2 m; };", "layout"),
        ("layout(location = 2) uniform float a[3];", "layout(location = 4) uniform float b;", "`b` overlaps `a`"),
    ] {
        let [vertex, fragment] = [vertex, fragment].map(|text| format!("{text} void main() {{}}"));
        assert_has(&try_link(&[("vert", &vertex), ("frag", &fragment)], &essl()).unwrap_err(), &[cause]);
    }
}

#[test]
fn what_only_es_wants_alike_is_made_so() {
    let gl = Gl::new(Api::Es);
    let by_sample = [
        ("vert", "out vec4 v; void main() { v = gl_Position = COVER; }"),
        ("frag", "sample in vec4 v; out vec4 c; void main() { c = v; }"),
    ];
    let precisions = [
        ("vert", "#version 300 es\nuniform highp float f; void main() { gl_Position = vec4(f); }"),
        ("frag", "#version 300 es\nuniform mediump float f; out lowp vec4 c; void main() { c = vec4(f); }"),
    ];
    for stages in [by_sample, precisions] {
        Stages::linked(&stages, &essl()).program(&gl);
    }
    for extensions in [None, Some(vec!["GL_EXT_tessellation_point_size".to_owned()])] {
        for [control, evaluation] in [["", "gl_PointSize = 2.0;"], ["gl_out[gl_InvocationID].gl_PointSize = 2.0;", ""]]
        {
            let control = format!(
                "layout(vertices = 1) out; void main() {{ gl_out[gl_InvocationID].gl_Position = vec4(1); {control} }}"
            );
            let evaluation = format!(
                "layout(quads, point_mode) in; void main() {{ gl_Position = gl_in[0].gl_Position; {evaluation} }}"
            );
            let stages = [("vert", "void main() {}"), ("tesc", &*control), ("tese", &*evaluation)];
            Stages::linked(&stages, &with(essl(), |it| it.gl.extensions = extensions.clone())).program(&gl);
        }
    }
}

#[test]
fn flat_shading_needs_both_stages_and_spares_a_smooth_colour() {
    let flat = with(essl(), |it| (it.fixed_function.flat_shading, it.link.separable) = (true, true));
    let smooth = ("frag", "#version 130\nsmooth in vec4 gl_Color; void main() { gl_FragColor = gl_Color; }");
    assert_eq!(
        [OLD[1], smooth].map(|stage| Stages::linked(&[OLD[0], stage], &flat).texts()[1].1.contains("flat")),
        [true, false]
    );
    let alone = hachure::Compiler::new().emit_program(&try_link(&OLD[1..], &flat).unwrap(), &flat);
    assert_has(&alone.unwrap_err().to_string(), &["the stage before"]);
}

#[test]
fn planes_clip_in_any_last_stage() {
    let (gl, mut options) = (Gl::new(Api::Es), with(essl(), |it| it.fixed_function.clip_planes = 2));
    options.gl.extensions = Some(vec!["GL_EXT_clip_cull_distance".into()]);
    let evaluation = ("tese", "layout(triangles) in; void main() { gl_Position = gl_in[1].gl_Position; }");
    gl.program(&Stages::linked(&[("vert", "void main() { gl_Position = vec4(1); }"), evaluation], &options).texts());
    let words = tools::glsl_to_spirv("vert", "#version 450\nvoid main() { gl_Position = vec4(1); }");
    let sources = [hachure::Source::spirv_words(&words)];
    assert_has(Stages::link(&sources, &options).unwrap().texts()[0].1, &["gl_ClipDistance[1] ="]);
    options.target = Target::Spirv;
    tools::assert_valid(Stages::link(&sources, &options).unwrap().0[0].1.spirv().unwrap());
    let culling =
        try_link(&[("vert", "void main() { gl_Position = vec4(1); gl_CullDistance[6] = 1.0; }")], &options).unwrap();
    assert_has(
        &hachure::Compiler::new().emit_program(&culling, &options).unwrap_err().to_string(),
        &["cull distances"],
    );
}

#[test]
fn an_invariant_varying_is_so_at_both_ends_in_es_100() {
    let stages = [
        ("vert", "#version 130\ninvariant out vec4 a; void main() { a = gl_Position = gl_Vertex; }"),
        ("frag", "#version 130\nin vec4 a; void main() { gl_FragColor = a; }"),
    ];
    Gl::new(Api::Es).program(&Stages::linked(&stages, &with(essl(), |it| it.gl.version = Some(100))).texts());
    let old = ("frag", "#version 100\ninvariant varying lowp vec4 a; void main() { gl_FragColor = a; }");
    assert_has(&crate::text_of(old, &with(essl(), |it| it.gl.version = Some(100))), &["invariant varying"]);
}

#[test]
fn an_array_of_arrays_of_blocks_is_split_for_es() {
    let stages = [
        (
            "vert",
            "out B { vec4 x; } b[2][2]; void main() { gl_Position = COVER; b[1][0].x = vec4(5); b[0][1].x = vec4(2); }",
        ),
        ("frag", "in B { vec4 x; } b[2][2]; out vec4 c; void main() { c = b[1][0].x - b[0][1].x; }"),
    ];
    assert_eq!(Stages::linked(&stages, &essl()).pixel(), [3.0; 4]);
}
