//! What linking settles for all the stages together.

use hachure::reflection::{Number, Reflection};
use hachure::{Compiler, Environment, Kind, Options, Program, Source, Target};
use hachure_testkit::gl::{Api, Gl};
use hachure_testkit::tools;

/// Links the globals and the result of a vertex shader with those of a fragment shader.
fn try_link(stages: [[&str; 2]; 2], target: Target, environment: Option<Environment>) -> Result<Program, String> {
    let [[vertex, position], [fragment, colour]] = stages;
    let vertex = format!("#version 450\n{vertex} void main() {{ gl_Position = vec4({position}); }}");
    let fragment = format!("#version 450\n{fragment} out vec4 o; void main() {{ o = vec4({colour}); }}");
    let mut options = Options::new(target);
    (options.reflect, options.environment) = (true, environment);
    let sources = [Source::glsl(&vertex, Kind::Vertex), Source::glsl(&fragment, Kind::Fragment)];
    Compiler::new().link(&sources, &options).map_err(|error| error.to_string())
}

fn for_vulkan(stages: [[&str; 2]; 2]) -> [Reflection; 2] {
    let program = try_link(stages, Target::Spirv, None).unwrap();
    [Kind::Vertex, Kind::Fragment].map(|kind| program.stage(kind).unwrap().reflection().unwrap().clone())
}

/// A program that the driver links too.
fn for_es(stages: [[&str; 2]; 2], environment: Option<Environment>) -> Program {
    let program = try_link(stages, Target::Essl, environment).unwrap();
    let texts = Vec::from_iter(program.stages().map(|(kind, it)| (crate::stage_name(kind), it.text().unwrap())));
    Gl::new(Api::Es).link(&texts).unwrap();
    program
}

#[test]
fn all_stages_get_the_highest_version() {
    let program = for_es([["", "1"], ["", "gl_PrimitiveID"]], None);
    assert!(program.stages().all(|(_, output)| output.text().unwrap().starts_with("#version 320")));
}

#[test]
fn the_fragment_shader_clips_by_what_is_written() {
    let program = for_es([["", "gl_ClipDistance[0] = -1.0"], ["", "1"]], None);
    assert!(program.stage(Kind::Fragment).unwrap().text().unwrap().contains("discard"));
}

#[test]
fn a_struct_with_a_boolean_keeps_its_name_beside_its_stored_form() {
    let loose = "struct L { vec4 c; bool on; }; uniform L l;";
    for_es([["struct L { vec4 c; bool on; }; uniform B { L x; }; uniform L l;", "l.c + x.c"], [loose, "l.c"]], None);
}

#[test]
fn a_descriptor_has_one_binding_in_every_stage() {
    let block = |set: u32, name: &str| format!("layout(set = {set}, binding = 0) uniform {name} {{ vec4 _{name}; }};");
    let [vertex, fragment] = [block(0, "A") + &block(2, "C"), block(1, "B") + &block(2, "C")];
    let program = for_es([[&vertex, "_A + _C"], [&fragment, "_B + _C"]], Some(Environment::Vulkan1_1));
    let blocks = program.reflection().unwrap().blocks.iter();
    assert_eq!(Vec::from_iter(blocks.map(|it| (&it.name[..], it.binding.unwrap()))), [("A", 0), ("C", 1), ("B", 2)]);
}

#[test]
fn what_one_stage_declares_holds_for_all() {
    let fragment = "uniform float k = 2.5; layout(binding = 3) uniform sampler2D t;";
    let program = for_es([["uniform float k; uniform sampler2D t;", "k"], [fragment, "k"]], None);
    let reflection = program.reflection().unwrap();
    assert_eq!(reflection.uniforms[0].default, Some(vec![Number::Float(2.5)]));
    assert_eq!(reflection.samplers[0].binding, Some(3));

    let [_, last] = for_vulkan([
        ["layout(set = 1, binding = 2) uniform sampler2D t; out A { layout(location = 1) vec4 c; };", "c = vec4(1)"],
        ["uniform sampler2D t; in A { vec4 c; };", "c"],
    ]);
    assert_eq!([last.samplers[0].set, last.samplers[0].binding], [Some(1), Some(2)]);
    assert_eq!(last.inputs[0].members[0].location, Some(1));
}

#[test]
fn namesakes_of_different_kinds_get_different_bindings() {
    let vertex = "uniform Uniforms { vec4 a; }; uniform D { vec4 b; };";
    let stages = for_vulkan([[vertex, "a + b"], ["uniform float k; buffer D { vec4 c; };", "k + c"]]);
    let blocks = stages.iter().flat_map(|stage| &stage.blocks).map(|it| (&it.name[..], it.binding.unwrap()));
    assert_eq!(Vec::from_iter(blocks), [("Uniforms", 0), ("D", 1), ("D", 2), ("Uniforms_1", 3)]);
}

#[test]
fn uniforms_that_differ_are_refused() {
    for (first, second, target, words) in [
        ("uniform int k;", "uniform float k;", Target::Spirv, "`k` has another type"),
        ("uniform sampler2D t;", "uniform isampler3D t;", Target::Spirv, "`t` is `isampler3D` here"),
        ("uniform U { float a; };", "uniform U { float b; };", Target::Essl, "`U` is `{float b; }` here"),
    ] {
        let refusal = try_link([[first, "1"], [second, "1"]], target, Some(Environment::Vulkan1_1)).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_later_source_of_a_stage_can_give_the_binding() {
    let link = |first: &str| {
        let first = format!("#version 450\n{first} uniform sampler2D t; uniform B {{ vec4 v; }}; void main() {{}}");
        let second =
            "#version 450\nlayout(binding = 5) uniform sampler2D t; layout(binding = 7) uniform B { vec4 v; };";
        let mut options = Options::new(Target::Spirv);
        options.reflect = true;
        Compiler::new().link(&[&first, second].map(|text| Source::glsl(text, Kind::Fragment)), &options)
    };
    let reflection = link("").unwrap().reflection().unwrap().clone();
    assert_eq!([reflection.samplers[0].binding, reflection.blocks[0].binding], [Some(5), Some(7)]);
    assert!(link("layout(binding = 4)").unwrap_err().to_string().contains("another location or binding"));
}

#[test]
fn a_samplers_location_is_not_given_out_again() {
    let stages = [["", "1"], ["layout(location = 0) uniform sampler2D t; uniform vec2 u;", "texture(t, u)"]];
    let program = try_link(stages, Target::Spirv, Some(Environment::OpenGl)).unwrap();
    assert_eq!(program.reflection().unwrap().uniforms[0].location, Some(1));
}

#[test]
fn modules_without_names_link() {
    let camera = "struct S { vec4 v; }; layout(set = 0, binding = 0) uniform A { S s; } a;";
    let vertex = format!(
        "struct T {{ vec2 w; }}; layout(set = 1, binding = 0) uniform B {{ T t; }} b; {camera}
        void main() {{ gl_Position = b.t.w.xxyy + a.s.v; }}"
    );
    let fragment = format!(
        "{camera} layout(set = 2, binding = 0) uniform C {{ float f; }} c;
        layout(location = 0) out vec4 o; void main() {{ o = a.s.v * c.f; }}"
    );
    let texts = [(vertex, Kind::Vertex), (fragment, Kind::Fragment)].map(|(text, kind)| {
        let spirv = crate::compile(&format!("#version 450\n{text}"), kind, Target::Spirv, |it| it.strip_names = true);
        let mut options = Options::new(Target::Essl);
        options.gl.version = Some(300);
        Compiler::new().compile(&Source::spirv_words(spirv.unwrap().spirv().unwrap()), &options).unwrap()
    });
    tools::check_glsl(&[("vert", texts[0].text().unwrap()), ("frag", texts[1].text().unwrap())]).unwrap();
}

#[test]
fn an_image_is_declared_alike_in_every_stage() {
    let image = "layout(binding = 0, rgba8) uniform image2D i;";
    let (load, store) = ("imageLoad(i, ivec2(0))", "(imageStore(i, ivec2(0), vec4(1)), 1)");
    for [vertex, fragment] in [[load, store], [store, load], ["1", store]] {
        let program = try_link([[image, vertex], [image, fragment]], Target::Essl, None).unwrap();
        let texts = Vec::from_iter(program.stages().map(|(kind, it)| (crate::stage_name(kind), it.text().unwrap())));
        let declared = |text: &str| text.lines().find(|line| line.ends_with("image2D i;")).unwrap().to_owned();
        assert_eq!(declared(texts[0].1), declared(texts[1].1));
        tools::check_glsl(&texts).unwrap();
    }
}

#[test]
fn a_stage_that_culls_keeps_the_next_one_native() {
    let stages = [["", "gl_ClipDistance[0] = gl_CullDistance[0] = 1.0"], ["", "gl_ClipDistance[0]"]];
    let program = try_link(stages, Target::Essl, None).unwrap();
    assert!(program.stages().all(|(_, output)| !output.text().unwrap().contains("hachure_")));
}

#[test]
fn for_vulkan_namesakes_in_two_sets_are_two_blocks() {
    let vertex = "layout(binding = 0) uniform U { vec4 a; };";
    let stages = [[vertex, "a"], ["layout(set = 3, binding = 0) uniform U { float b; };", "b"]];
    let program = try_link(stages, Target::Spirv, None).unwrap();
    assert_eq!(Vec::from_iter(program.reflection().unwrap().blocks.iter().map(|it| it.set)), [Some(0), Some(3)]);
}

#[test]
fn what_the_host_chose_is_kept_free_in_every_stage() {
    let sampler = |set: u32, name: &str| format!("layout(set = {set}, binding = 0) uniform sampler2D {name};");
    let [vertex, fragment] = [sampler(0, "a") + &sampler(1, "b"), sampler(2, "c") + &sampler(3, "d")]
        .map(|globals| format!("#version 450\n{globals} void main() {{}}"));
    let mut options = Options::new(Target::Essl);
    (options.reflect, options.environment) = (true, Some(Environment::Vulkan1_1));
    (options.remaps, options.gl.units) = (vec![((2, 0), (0, 0))], vec![("d".into(), 1)]);
    let sources = [Source::glsl(&vertex, Kind::Vertex), Source::glsl(&fragment, Kind::Fragment)];
    let program = Compiler::new().link(&sources, &options).unwrap();
    assert_eq!(Vec::from_iter(program.reflection().unwrap().samplers.iter().flat_map(|it| it.binding)), [2, 3, 0, 1]);
}

#[test]
fn names_that_opengl_cannot_link_are_refused() {
    for (first, second, words) in [
        ("uniform A { float k; };", "uniform B { float k; };", "`B` declares a name that stands for something else"),
        ("buffer A { float k; };", "uniform float k;", "`k` declares a name that stands for something else"),
        ("uniform A { float k; };", "uniform A { float k; } a;", "`A` must have an instance name in every stage"),
    ] {
        let stages = [[first, "k"], [second, "1"]];
        let refusal = try_link(stages, Target::Glsl, None).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
        try_link(stages, Target::Spirv, Some(Environment::OpenGl)).unwrap();
    }
    for_es([["uniform A { float k; } a;", "a.k"], ["uniform A { float k; } b; uniform float k;", "b.k + k"]], None);
}

#[test]
fn an_invariant_member_of_a_block_links_in_every_version() {
    let sources = [
        (Kind::Vertex, "#version 450\nout B { invariant vec4 v; }; void main() { gl_Position = v = vec4(1); }"),
        (Kind::Fragment, "#version 450\nin B { vec4 v; }; out vec4 o; void main() { o = v; }"),
    ];
    let gl = Gl::new(Api::Core);
    for version in [140, 330, 420] {
        let mut options = Options::new(Target::Glsl);
        options.gl.version = Some(version);
        let program = Compiler::new().link(&sources.map(|(kind, text)| Source::glsl(text, kind)), &options).unwrap();
        gl.link(&Vec::from_iter(program.stages().map(|(kind, it)| (crate::stage_name(kind), it.text().unwrap()))))
            .unwrap();
    }
}

#[test]
fn an_invariant_varying_links_in_every_version() {
    let stages = |version: u32, input: &str| {
        let geometry = format!(
            "layout(points) in; layout(points, max_vertices = 1) out; {input} in float a[]; invariant out float b;
            void main() {{ b = a[0]; EmitVertex(); }}"
        );
        [
            (Kind::Vertex, "invariant out float a; void main() { a = float(gl_VertexID); }".to_owned()),
            (Kind::Geometry, geometry),
            (Kind::Fragment, format!("{input} in float b; out vec4 o; void main() {{ o = vec4(b); }}")),
        ]
        .map(|(kind, code)| (kind, format!("#version {version}\n{code}")))
    };
    let gl = Gl::new(Api::Core);
    for version in [150, 330, 410, 420] {
        let mut options = Options::new(Target::Glsl);
        options.gl.version = Some(version);
        let modern = stages(450, "");
        let sources = modern.each_ref().map(|(kind, text)| Source::glsl(text, *kind));
        let program = Compiler::new().link(&sources, &options).unwrap();
        gl.link(&Vec::from_iter(program.stages().map(|(kind, it)| (crate::stage_name(kind), it.text().unwrap()))))
            .unwrap();

        let compile =
            |(kind, text): (Kind, String)| (kind, Compiler::new().compile(&Source::glsl(&text, kind), &options));
        let apart = stages(330, "invariant").map(compile).map(|(kind, output)| (kind, output.unwrap()));
        gl.link(&apart.each_ref().map(|(kind, it)| (crate::stage_name(*kind), it.text().unwrap()))).unwrap();
    }
}
