//! Uniforms, attributes, textures and colours in the old versions, and the host's part in them.

use super::{COVER, Drivers, VERSIONS, assert_refused, check, check_pair, draw, fragment, link, options, texts};
use crate::harness::{Picture, assert_has, ramp};
use hachure::reflection::{BlockKind, Reflection};
use hachure::{Environment, Kind};
use hachure_testkit::gl::{Format, Gl, Program, glow};
use hachure_testkit::tools;

/// Fills the blocks at a binding with words, or sets the uniforms that they became, by the reflection alone.
fn fill(gl: &Gl, program: &Program<'_>, reflection: Option<&Reflection>, binding: u32, words: &[u32]) {
    gl.uniform_buffer(binding, words);
    let is_bound = |block: &&hachure::reflection::Block| {
        block.kind == BlockKind::Plain && block.origin.as_ref().unwrap().binding == Some(binding)
    };
    for block in reflection.iter().flat_map(|it| &it.blocks).filter(is_bound) {
        for member in &block.members {
            let name = format!("{}.{}", block.instance, member.name).trim_start_matches('.').to_owned();
            let uniform =
                reflection.unwrap().uniforms.iter().find(|it| it.name == name).expect("each member is listed");
            let at = &words[uniform.offset.unwrap() as usize / 4..];
            let floats = |count: usize| Vec::from_iter(at[..count].iter().map(|&word| f32::from_bits(word).into()));
            let numbers = match &*uniform.ty {
                "float" => floats(1),
                "vec4" => floats(4),
                "mat4" => floats(16),
                "vec4[2]" => floats(8),
                _ => vec![at[0].into()],
            };
            program.uniform(&name, &numbers);
        }
    }
}

#[test]
fn blocks_become_uniforms_that_the_reflection_names() {
    let declarations =
        "layout(std140, binding = 0) uniform Look { mat4 turn; vec4 tints[2]; uint frame; bool is_lit; } look;
        layout(std140, binding = 1) uniform More { float gain; };";
    let code =
        "colour = look.turn * look.tints[x / 4] * gain * uv.y + float(look.frame % 4u) * float(look.is_lit) * 0.1;";
    let (fragment, mut words) =
        (fragment(declarations, code), Vec::from_iter((0..24).map(|it| (it as f32 / 40.0).to_bits())));
    words.extend([7, 1, 0, 0]);
    let run = |gl: &Gl, program: &Program<'_>, ours: Option<&hachure::Program>| {
        fill(gl, program, ours.and_then(|it| it.reflection()), 0, &words);
        fill(gl, program, ours.and_then(|it| it.reflection()), 1, &[0.5_f32.to_bits(); 4]);
        draw(program)
    };
    let drivers = Drivers::new();
    let expected = drivers.original([COVER, &fragment], &run);
    for version in [100, 120, 130, 140, 300, 330, 410, 450] {
        let mut options = options(version);
        options.gl.plain_uniforms = version >= 140;
        let text = drivers.translated([COVER, &fragment], &options, &run, &expected);
        assert_has(&text, &["uniform Look look;", "uniform float gain;"]);
    }
}

#[test]
fn different_blocks_with_one_instance_name_stay_apart() {
    let vertex = "layout(binding = 0) uniform Place { vec4 shift; } u; void main() { gl_Position = u.shift; }";
    let fragment = "layout(binding = 1) uniform Look { vec4 tint; } u;
        layout(push_constant) uniform Push { float gain; } push;
        layout(location = 0) out vec4 colour; void main() { colour = u.tint * push.gain; }";
    let mut options = options(120);
    options.environment = Some(Environment::Vulkan1_1);
    let program = link(&[(Kind::Vertex, vertex), (Kind::Fragment, fragment)], &options).unwrap();
    Drivers::new().desktop.program(&texts(&program));
    let names = Vec::from_iter(program.reflection().unwrap().uniforms.iter().map(|it| &*it.name));
    assert_eq!(names, ["u.shift", "u_frag.tint", "push.gain"]);
}

#[test]
fn locations_and_bindings_are_left_to_the_host() {
    let vertex = "layout(location = 3) in vec4 at; layout(location = 1) out vec2 uv; void main() { uv = at.xy; gl_Position = at; }";
    let fragment = "layout(location = 1) in vec2 place; layout(binding = 2) uniform sampler2D image;
        layout(location = 1) out vec4 colour; void main() { colour = texture(image, place); }";
    for version in VERSIONS {
        let program = link(&[(Kind::Vertex, vertex), (Kind::Fragment, fragment)], &options(version)).unwrap();
        tools::check_glsl(&texts(&program)).unwrap();
        assert!(texts(&program).iter().all(|(_, text)| !text.contains("layout")));
        let Reflection { inputs, outputs, samplers, .. } = program.reflection().unwrap();
        assert_eq!([inputs[0].location, outputs[0].location, samplers[0].binding], [3, 1, 2].map(Some));
        assert_eq!(outputs[0].name, if version < 130 { "gl_FragData[1]" } else { "colour" });
    }
}

#[test]
fn a_geometry_stage_may_use_a_location_on_both_sides() {
    let vertex = "layout(location = 0) out vec4 a; void main() { a = gl_Position = vec4(1); }";
    let geometry = "layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in vec4 b[]; layout(location = 0) out vec4 c;
        void main() { c = b[0] * 0.5; gl_Position = vec4(0, 0, 0, 1); EmitVertex(); }";
    let fragment = "layout(location = 0) in vec4 d; out vec4 colour; void main() { colour = d; }";
    let stages = [(Kind::Vertex, vertex), (Kind::Geometry, geometry), (Kind::Fragment, fragment)];
    let (program, drivers) = (link(&stages, &options(150)).unwrap(), Drivers::new());
    assert_eq!(drivers.desktop.program(&texts(&program)).draw(glow::POINTS, 1, [1, 1]), [[0.5; 4]]);
}

#[test]
fn integer_attributes_are_floats() {
    let vertex =
        "in vec2 at; in uvec2 joints; out vec2 uv; const vec2 BONES[3] = vec2[](vec2(0.1), vec2(0.5, 0), vec2(0, 0.5));
        void main() { uv = BONES[joints.x] + BONES[joints.y]; gl_Position = vec4(at * 2.0 - 1.0, 0, 1); }";
    let as_floats = vertex
        .replace("in uvec2 joints", "in vec2 numbers")
        .replace("void main() {", "void main() { uvec2 joints = uvec2(numbers);");
    let (drivers, fragment) = (Drivers::new(), fragment("", "colour = uv.xyxy;"));
    let run = |_: &Gl, program: &Program<'_>, ours: Option<&hachure::Program>| {
        let input = ours.map(|it| &it.reflection().unwrap().inputs[1]);
        input.inspect(|it| {
            assert_eq!((&*it.ty, &it.origin.as_ref().unwrap().lowerings[..]), ("vec2", &["integer-as-float"][..]))
        });
        draw(program.attribute(input.map_or("numbers", |it| &it.name), &[[0.0, 1.0], [2.0, 2.0], [1.0, 1.0]]))
    };
    let expected = drivers.original([&as_floats, &fragment], &run);
    for version in [100, 120] {
        drivers.translated([vertex, &fragment], &options(version), &run, &expected);
    }
}

#[test]
fn a_varying_that_is_never_written_still_links() {
    let vertex = format!("out vec4 idle; out float spare[2]; {COVER}");
    let fragment = fragment("in vec4 idle; in float spare[2];", "colour = x > 8 ? idle * spare[1] : uv.xyxy;");
    check_pair([&vertex, &fragment], &|_, program, _| draw(program));
}

#[test]
fn a_colour_that_is_read_back_keeps_its_precision() {
    check("", "colour = vec4(uv, 0, 1) + 4000.0; colour.xy *= 2.0; colour -= vec4(8000, 8000, 4000, 4000);");
}

#[test]
fn colours_of_any_shape_reach_their_draw_buffers() {
    let source = "layout(location = 0) out vec2 first; layout(location = 0, component = 2) out vec2 second;
        layout(location = 1) out vec4 rest[2];
        void main() { first = vec2(1, 2); second = vec2(3, 4); for (int i = 0; i < 2; i++) rest[i] = vec4(5 + i); }";
    let drivers = Drivers::new();
    for (version, gl) in [(100, &drivers.es), (120, &drivers.desktop)] {
        let program = link(&[(Kind::Vertex, COVER), (Kind::Fragment, source)], &options(version)).unwrap();
        let program = gl.program(&texts(&program));
        program.attribute("at", &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]]);
        assert_eq!(program.draw_to_buffers(3), [[1.0, 2.0, 3.0, 4.0], [5.0; 4], [6.0; 4]]);
    }
}

fn draw_with_texture(gl: &Gl, program: &Program<'_>, ours: Option<&hachure::Program>) -> Picture {
    gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [4, 5, 1], &ramp(20)).filter(glow::LINEAR).bind(0);
    for uniform in ours.iter().flat_map(|it| &it.reflection().unwrap().uniforms) {
        assert_eq!(uniform.builtin.as_deref(), Some("textureSize(image)"));
        program.uniform(&uniform.name, &[4.0, 5.0]);
    }
    draw(program)
}

#[test]
fn lookups_have_their_old_names_and_sizes_come_from_the_host() {
    let code = "colour = (texture(image, uv) + textureProj(image, vec3(uv, 2)) + textureSize(image, 0).xyxy) / 64.0;";
    let text = check_pair([COVER, &fragment("uniform sampler2D image;", code)], &draw_with_texture);
    assert_has(&text, &["texture2D(image, uv)", "texture2DProj("]);
}

#[test]
fn fetches_and_offsets_on_the_first_level_become_lookups() {
    // Mesa has no `GL_EXT_shader_texture_lod`, which a vertex shader does not need.
    let vertex = "in vec2 at; out vec2 uv; uniform sampler2D image;
        void main() {
            uv = (texelFetch(image, ivec2(at) + 1, 0).xy + textureLodOffset(image, at * 0.2, 0.0, ivec2(1, 2)).yx) / 32.0;
            gl_Position = vec4(at * 2.0 - 1.0, 0, 1);
        }";
    check_pair([vertex, &fragment("", "colour = uv.xyxy;")], &draw_with_texture);
    let source = fragment("uniform sampler2D image;", "colour = texelFetch(image, ivec2(x, y), 0);");
    let program = link(&[(Kind::Fragment, &source)], &options(100)).unwrap();
    tools::check_webgl1(&texts(&program)).unwrap();
    assert_has(texts(&program)[0].1, &["GL_EXT_shader_texture_lod", "texture2DLodEXT("]);
}

#[test]
fn shadow_lookups_give_one_number() {
    let source = fragment("uniform sampler2DShadow depths;", "colour = vec4(texture(depths, vec3(uv, 0.5)));");
    for (version, call) in
        [(100, "vec4(shadow2DEXT(depths, vec3(uv, 0.5)))"), (120, "shadow2D(depths, vec3(uv, 0.5)).x")]
    {
        let program = link(&[(Kind::Fragment, &source)], &options(version)).unwrap();
        tools::check_glsl(&texts(&program)).unwrap();
        assert_has(texts(&program)[0].1, &[call]);
    }
}

#[test]
fn what_has_no_exact_form_is_refused() {
    for version in [100, 120] {
        let image = "uniform sampler2D image;";
        assert_refused(version, image, "colour = textureOffset(image, uv, ivec2(1));", "another level than the first");
        assert_refused(version, image, "colour = texelFetch(image, ivec2(x), y);", "another level than the first");
        assert_refused(
            version,
            "uniform sampler2DArray layers;",
            "colour = texture(layers, uv.xyx);",
            "array textures",
        );
        assert_refused(version, "flat in vec4 tint;", "colour = tint;", "`flat`");
        assert_refused(version, "layout(location = 1) out int id;", "id = x;", "an output that is not of floats");
    }
    assert_refused(150, "buffer Data { vec4 tint; };", "colour = tint;", "GLSL 1.50 cannot express storage buffers");
    let mut options = options(100);
    options.gl.extensions = Some(Vec::new());
    let said = link(&[(Kind::Fragment, &fragment("", "gl_FragDepth = uv.x;"))], &options).unwrap_err().to_string();
    assert!(said.contains("without GL_EXT_frag_depth"), "{said}");
}
