//! The lowerings of built-ins, and of what passes between stages.

use crate::harness::{COVER, Desktop, assert_close, assert_has, compile, draw, try_compile, vulkan};
use hachure::Target;
use hachure_testkit::gl::{Api, Gl, glow};

const CORNER: &str = "vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;";

#[test]
fn noperspective_interpolates_in_screen_space() {
    let varyings = |way| {
        format!(
            "layout(location = 0) noperspective {way} vec2 flat_uv; layout(location = 1) {way} Rest {{ float deep; noperspective float pair[2]; }} rest;"
        )
    };
    let vertex = format!(
        "{} void main() {{ {CORNER} flat_uv = corner; rest.deep = corner.x; rest.pair = float[](corner.y, 1.0 - corner.x);
            gl_Position = vec4(corner * 0.9 - 0.93, 0, 1) * (1.0 + float(gl_VertexID)); }}",
        varyings("out")
    );
    let fragment = format!(
        "{} layout(location = 0) out vec4 colour;
        void main() {{ float pair[2] = rest.pair; colour = vec4(flat_uv, rest.deep, pair[0] * pair[1]); }}",
        varyings("in")
    );
    let program = Desktop::new(&[("vert", &vertex), ("frag", &fragment)]);
    let (text, _) = program.check(|_| {}, |_, program, _| draw(program));
    assert!(!text.contains("noperspective"), "{text}");
    let geometry = format!(
        "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) noperspective in vec2 given[]; {}
        void main() {{ rest.deep = 1.0; rest.pair = float[](2.0, 3.0); for (int v = 0; v < 3; v++) {{
            flat_uv = given[v]; gl_Position = gl_in[v].gl_Position * float(3 - v); EmitVertex(); }} }}",
        varyings("out").replace("location = 1", "location = 4")
    );
    let fragment = fragment.replace("location = 1", "location = 4");
    Desktop::new(&[("vert", &vertex), ("geom", &geometry), ("frag", &fragment)])
        .check(|options| options.gl.version = Some(320), |_, program, _| draw(program));
    let offered = Some(vec!["GL_NV_shader_noperspective_interpolation".to_owned()]);
    assert_has(
        &compile(program.spirv(0), Target::Essl, |it| it.gl.extensions = offered),
        &["noperspective out vec2 flat_uv"],
    );
}

#[test]
fn nested_varyings_are_split_alike_in_every_stage() {
    let part = "struct Part { vec2 at; float weights[2]; };";
    let vertex = format!(
        "{part} layout(location = 0) out Part parts[2];
        void main() {{ {CORNER}
            for (int i = 0; i < 2; i++) parts[i] = Part(corner + float(i), float[](corner.y, float(i)));
            gl_Position = vec4(corner * 2.0 - 1.0, 0, 1); }}"
    );
    let geometry = format!(
        "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        {part} layout(location = 0) in Part parts[][2]; layout(location = 0) out float grid[2][2];
        void main() {{ for (int v = 0; v < 3; v++) {{
            for (int i = 0; i < 2; i++) grid[i] = float[](parts[v][i].at.x, parts[v][1 - i].weights[i]);
            gl_Position = gl_in[v].gl_Position; gl_PointSize = 2.0; EmitVertex(); }} }}"
    );
    let fragment = "layout(location = 0) in float grid[2][2]; layout(location = 0) out vec4 colour; uniform int row;
        void main() { colour = vec4(grid[row][0], grid[row][1], grid[0][row], grid[0][0]); }";
    let program = Desktop::new(&[("vert", &vertex), ("geom", &geometry), ("frag", fragment)]);
    let (_, reflection) =
        program.check(|it| it.gl.version = Some(320), |_, program, _| draw(program.uniform("row", &[1.0])));
    assert_has(&reflection, &["parts_1_weights", "split-varying", "no-point-size"]);
}

#[test]
fn a_lane_is_taken_from_the_interpolated_vector() {
    let vertex = format!(
        "layout(location = 0) out vec4 whole; layout(location = 1) out vec4 grid[2][1];
        void main() {{ {CORNER} whole = vec4(corner, corner * -3.0); grid[0][0] = whole.wzyx; grid[1][0] = whole * 5.0;
            gl_Position = vec4(corner * 2.0 - 1.0, 0, 1); }}"
    );
    let fragment = "layout(location = 0) in vec4 whole; layout(location = 1) in vec4 grid[2][1];
        layout(location = 0) out vec4 colour; uniform int lane;
        void main() {
            colour = vec4(interpolateAtOffset(whole.y, vec2(0.125, -0.25)), interpolateAtCentroid(whole[lane]),
                interpolateAtSample(whole.w, 0), interpolateAtOffset(grid[lane - 1][0].z, vec2(0.25)));
        }";
    let (text, _) = Desktop::new(&[("vert", &vertex), ("frag", fragment)])
        .check(|it| it.gl.version = Some(320), |_, program, _| draw(program.uniform("lane", &[2.0])));
    assert_has(&text, &["interpolateAtOffset(whole,", "interpolateAtCentroid(whole)", "interpolateAtSample(whole,"]);
}

#[test]
fn es_300_links_by_name_and_takes_no_blocks_or_attribute_arrays() {
    let vertex =
        "layout(location = 0) in vec2 corners[2]; layout(location = 3) out Data { vec2 at; flat ivec2 id; } data;
        void main() { data.at = corners[1]; data.id = mix(ivec2(1), ivec2(2), bvec2(true, corners[0].x > 9.0));
            gl_Position = vec4(corners[0], 0, 1); }";
    let fragment = "layout(location = 3) in Data { vec2 at; flat ivec2 id; }; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(at, id); }";
    let program = Desktop::new(&[("vert", vertex), ("frag", fragment)]);
    let es = Gl::new(Api::Es);
    let [vertex, fragment] = [0, 1].map(|it| compile(program.spirv(it), Target::Essl, |it| it.gl.version = Some(300)));
    hachure_testkit::tools::check_glsl(&[("vert", &vertex), ("frag", &fragment)]).unwrap();
    let linked = es.program(&[("vert", &vertex), ("frag", &fragment)]);
    linked.attribute("corners_0", &[[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]]);
    linked.attribute("corners_1", &[[0.0, 0.0], [16.0, 0.0], [0.0, 16.0]]);
    let expected: Vec<_> = (0..64_u8).map(|at| [f32::from(at % 8) + 0.5, f32::from(at / 8) + 0.5, 2.0, 1.0]).collect();
    assert_close(&draw(&linked), &expected, 1e-4, &vertex);
}

#[test]
#[allow(unsafe_code)]
fn the_fragment_shader_clips_by_the_enabled_distances() {
    use hachure_testkit::gl::HasContext;
    let vertex = format!(
        "out float gl_ClipDistance[5];
        void main() {{ {CORNER} gl_Position = vec4(corner * 2.0 - 1.0, 0, 1);
            for (int i = 0; i < 5; i++) gl_ClipDistance[i] = -1.0;
            gl_ClipDistance[0] = corner.x - 0.25; gl_ClipDistance[4] = 0.75 - corner.y; }}"
    );
    let program = Desktop::new(&[
        ("vert", &vertex),
        ("frag", "layout(location = 0) out vec4 colour; void main() { colour = vec4(1); }"),
    ]);
    let (text, _) = program.check(
        |options| options.gl.clip_distances = 5,
        |gl, program, is_es| {
            if is_es {
                program.uniform("hachure_ClipDistanceMask", &[17.0]);
            } else {
                // SAFETY: the context is current.
                gl.checked(|gl| unsafe { [0, 4].map(|plane| gl.enable(glow::CLIP_DISTANCE0 + plane)) });
            }
            draw(program)
        },
    );
    assert!(!text.contains("#extension"), "{text}");
}

#[test]
fn frag_coord_follows_its_conventions() {
    let program = Desktop::fragment(
        "layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord; uniform float scale;
        void main() { colour = gl_FragCoord * scale; }",
    );
    program.check(
        |_| {},
        |_, program, is_es| {
            if is_es {
                program.uniform("hachure_FramebufferHeight", &[8.0]);
            }
            draw(program.uniform("scale", &[1.0]))
        },
    );
}

#[test]
fn outputs_are_indexed_by_constants_and_initializers_left_to_the_host() {
    let fragment = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 bands[3];
        uniform int chosen; uniform vec2 tint = vec2(0.25, 3); float round = uv.y * 2.0;
        void main() { for (int n = 0; n < 3; n++) bands[n] = vec4(n); bands[chosen].yz += uv * tint + round; }";
    let (text, reflection) = Desktop::new(&[("vert", COVER), ("frag", fragment)]).check(
        |_| {},
        |_, program, is_es| {
            if is_es {
                program.uniform("tint", &[0.25, 3.0]);
            }
            draw(program)
        },
    );
    assert!(!text.contains("bands[n]") && !text.contains("bands[chosen]"), "{text}");
    assert_has(&reflection, &["\"default\": [ 0.25, 3.0 ]"]);
}

#[test]
fn vulkans_instances_count_from_the_base_and_its_clip_space_is_mapped() {
    let vertex = hachure_testkit::tools::glsl_to_spirv(
        "vert",
        "#version 460
        layout(push_constant) uniform Push { float depth; } push; layout(location = 0) out vec3 value;
        void main() {
            vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
            value = vec3(corner.y, gl_InstanceIndex, gl_DrawID * 10 + gl_BaseVertex);
            gl_Position = vec4(corner * 2.0 - 1.0, push.depth, 1);
        }",
    );
    let fragment = "layout(location = 0) in vec3 value; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(value, gl_FragCoord.z); }";
    let fragment = compile(&vulkan("frag", fragment), Target::Essl, |_| {});
    let adjust = |options: &mut hachure::Options| (options.invert_y, options.fix_depth_range) = (true, true);
    let (text, es) = (compile(&vertex, Target::Essl, adjust), Gl::new(Api::Es));
    let program = es.program(&[("vert", &text), ("frag", &fragment)]);
    for (name, value) in
        [("push.depth", 0.25), ("hachure_BaseInstance", 7.0), ("hachure_DrawID", 2.0), ("hachure_BaseVertex", 3.0)]
    {
        program.uniform(name, &[value]);
    }
    let expected: Vec<_> = (0..64_u8).map(|at| [1.0 - (f32::from(at / 8) + 0.5) / 8.0, 7.0, 23.0, 0.25]).collect();
    assert_close(&draw(&program), &expected, 1e-4, &text);
    assert_has(&compile(&vertex, Target::Glsl, |_| {}), &["#version 460", "gl_DrawID * 10"]);

    let spirv = try_compile(&vertex, Target::Spirv, adjust).unwrap();
    hachure_testkit::tools::assert_valid(spirv.spirv().unwrap());
    let back = compile(spirv.spirv().unwrap(), Target::Glsl, |options| options.optimize = false);
    assert_has(&back, &["gl_Position.y = -gl_Position.y;", "gl_Position.z = (gl_Position.z + gl_Position.w) * 0.5;"]);
}

#[test]
fn a_demoted_fragment_still_helps_its_neighbours() {
    let spirv = vulkan(
        "frag",
        "#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) out vec4 colour; layout(binding = 0) buffer Tally { uint tally; };
        void main() { if (int(gl_FragCoord.x) % 2 == 0) demote; atomicAdd(tally, 1u); colour = vec4(dFdx(gl_FragCoord.x * 3.0)); }",
    );
    let (text, es) = (compile(&spirv, Target::Essl, |_| {}), Gl::new(Api::Es));
    let (vertex, tally) =
        (compile(Desktop::new(&[("vert", COVER)]).spirv(0), Target::Essl, |_| {}), es.storage_buffer(0, &[0_u32]));
    let expected: Vec<_> = (0..64_u8).map(|at| [f32::from(at % 2) * 3.0; 4]).collect();
    assert_close(&draw(&es.program(&[("vert", &vertex), ("frag", &text)])), &expected, 1e-4, &text);
    assert_eq!(tally.read::<u32>(), [32]);
    assert!(text.find("dFdx") < text.find("discard"), "{text}");
}
