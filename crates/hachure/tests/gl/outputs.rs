//! Outputs that ES must place or lacks, and the initializers that GLSL does not allow.

#![allow(unsafe_code)]

use crate::harness::{COVER, Desktop, assert_has, compile, draw, try_compile};
use hachure::Target;
use hachure_testkit::gl::{Format, HasContext, glow};

#[test]
fn colours_without_a_location_get_the_free_ones() {
    let fragment = "layout(location = 0) in vec2 uv; layout(location = 1) out vec4 placed; out vec4 pair[2], single;
        void main() { placed = vec4(uv, 0, 1); pair = vec4[](vec4(uv, 0, 2), vec4(uv, 0, 3)); single = vec4(uv, 0, 4); }";
    let mut program = Desktop::new(&[("vert", COVER), ("frag", fragment)]);
    program.edit(1, |lines| {
        remove(lines, "OpDecorate %pair Location");
        remove(lines, "OpDecorate %single Location");
    });
    program.check(
        |_| {},
        |gl, program, _| {
            let targets = [(); 4].map(|()| gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [2, 2, 1], &[0_f32; 16]));
            let attachments = [0, 1, 2, 3].map(|index| glow::COLOR_ATTACHMENT0 + index);
            // SAFETY: the context is current.
            program.draw_with([2, 2], |gl| unsafe {
                for (target, attachment) in targets.iter().zip(attachments) {
                    gl.framebuffer_texture_2d(glow::FRAMEBUFFER, attachment, glow::TEXTURE_2D, Some(target.raw), 0);
                }
                gl.draw_buffers(&attachments);
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            });
            // SAFETY: as above.
            let locate = |name| gl.checked(|gl| unsafe { gl.get_frag_data_location(program.raw, name) }) as usize;
            ["placed", "pair[0]", "pair[1]", "single"].into_iter().flat_map(|it| targets[locate(it)].read()).collect()
        },
    );
    let output = try_compile(program.spirv(1), Target::Essl, |_| {}).unwrap();
    let place = |name: &str| {
        let colour = output.reflection().unwrap().outputs.iter().find(|it| it.name == name).unwrap();
        (colour.location, colour.origin.as_ref().is_some_and(|it| it.lowerings == ["assigned-location"]))
    };
    assert_eq!(["placed", "pair", "single"].map(place), [(Some(1), false), (Some(2), true), (Some(0), true)]);
}

#[test]
fn a_dropped_layer_and_viewport_can_still_be_read_back() {
    let vertex = "#extension GL_ARB_shader_viewport_layer_array : require
        layout(location = 0) out vec4 value;
        void main() {
            vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
            gl_Layer = 2; gl_ViewportIndex = 1;
            value = vec4(corner, gl_Layer, gl_ViewportIndex);
            gl_Position = vec4(corner * 2.0 - 1.0, 0, 1);
        }";
    let fragment = "layout(location = 0) in vec4 value; layout(location = 0) out vec4 colour;
        void main() { colour = value; }";
    // The picture has no layers, and all viewports are alike.
    let program = Desktop::new(&[("vert", vertex), ("frag", fragment)]);
    assert_has(&compile(program.spirv(0), Target::Essl, |_| {}), &["GL_NV_viewport_array2 : require", "gl_Layer = 2"]);
    let (text, reflection) = program.check(|it| it.gl.extensions = Some(Vec::new()), |_, program, _| draw(program));
    assert!(!text.contains("gl_Layer") && !text.contains("gl_ViewportIndex"), "{text}");
    assert_has(&reflection, &["no-layer", "no-viewport-index"]);
}

#[test]
fn a_geometry_shader_sizes_its_points_only_with_the_extension() {
    let geometry = "layout(triangles) in; layout(points, max_vertices = 1) out; layout(location = 0) out vec2 uv;
        void main() {
            gl_PointSize = 3.0; gl_ViewportIndex = 0; gl_Layer = 0;
            uv = vec2(gl_PointSize, 1); gl_Position = vec4(0.125, 0.125, 0, 1); EmitVertex();
        }";
    let fragment = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(uv, gl_ViewportIndex, 1); }";
    let program = Desktop::new(&[("vert", COVER), ("geom", geometry), ("frag", fragment)]);
    for is_offered in [false, true] {
        let offered = Vec::from_iter(is_offered.then(|| "GL_EXT_geometry_point_size".to_owned()));
        let (text, reflection) = program.check(
            |options| (options.gl.version, options.gl.extensions) = (Some(320), Some(offered.clone())),
            |gl, program, is_es| {
                if is_offered && !is_es {
                    // SAFETY: the context is current.
                    gl.checked(|gl| unsafe { gl.enable(glow::PROGRAM_POINT_SIZE) });
                }
                draw(program)
            },
        );
        assert!(text.contains("gl_Layer") && !text.contains("gl_ViewportIndex"), "{text}");
        assert_eq!(reflection.contains("no-point-size"), !is_offered, "{reflection}");
    }
}

#[test]
fn outputs_start_with_their_initializers() {
    let vertex = "layout(location = 0) out vec4 value; uniform vec4 initial_value = vec4(1, 2, 3, 4);
        void initialize() { value = initial_value; gl_Position = vec4(0); }
        void main() {
            initialize();
            value.xy += vec2(gl_VertexID & 1, gl_VertexID >> 1);
            gl_Position.xyw += vec3(value.xy * 4.0 - vec2(5, 9), 1);
        }";
    let fragment = "layout(location = 0) in vec4 value; layout(location = 0) out vec4 colour;
        layout(location = 1) uniform vec4 initial_colour = vec4(5, 6, 7, 8);
        void initialize() { colour = initial_colour; }
        void main() { initialize(); if (value.x > 1.25) colour += value; }";
    let mut program = Desktop::new(&[("vert", vertex), ("frag", fragment)]);
    program.edit(0, |lines| use_initializers(lines, &["value", "_"]));
    program.edit(1, |lines| use_initializers(lines, &["colour"]));
    let (text, _) = program.check(|_| {}, |_, program, _| draw(program));
    assert!(!text.contains("Distance"), "{text}");
}

#[test]
fn each_invocation_initializes_its_vertex_and_one_the_patch() {
    let control = "layout(vertices = 3) out; layout(location = 0) out float own[3];
        layout(location = 1) patch out vec2 sums;
        uniform float initial_own[3] = float[](1.0, 2.0, 4.0); uniform vec2 initial_sums = vec2(8, 16);
        void initialize() { own[gl_InvocationID] = initial_own[gl_InvocationID]; sums = initial_sums; }
        void main() {
            initialize(); barrier();
            if (gl_InvocationID == 2) sums.x += own[1];
            gl_TessLevelOuter = float[](1.0, 1.0, 1.0, 1.0); gl_TessLevelInner = float[](1.0, 1.0);
        }";
    let evaluation = "layout(triangles) in; layout(location = 0) in float own[];
        layout(location = 1) patch in vec2 sums; layout(location = 0) out vec2 uv;
        void main() {
            uv = sums + dot(gl_TessCoord, vec3(own[0], own[1], own[2]));
            gl_Position = vec4(gl_TessCoord.xy * 4.0 - 1.0, 0, 1);
        }";
    let fragment = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(uv, 0, 1); }";
    let mut program = Desktop::new(&[("vert", COVER), ("tesc", control), ("tese", evaluation), ("frag", fragment)]);
    program.edit(1, |lines| use_initializers(lines, &["own", "sums"]));
    program.check(|options| options.gl.version = Some(320), |_, program, _| program.draw(glow::PATCHES, 3, [8, 8]));
}

#[test]
fn shared_variables_are_initialized_once_for_all_invocations() {
    // More invocations than llvmpipe runs in step, so that a late initializer would undo the work of the early ones.
    let compute = "layout(local_size_x = 8, local_size_y = 8) in; layout(binding = 0) buffer Out { vec4 seen[]; };
        shared int tallies[2]; uniform int initial_tallies[2] = int[](100, 200); shared int total;
        void initialize() { tallies = initial_tallies; total = 0; barrier(); }
        void main() {
            initialize();
            uint me = gl_LocalInvocationIndex;
            atomicAdd(tallies[me % 2u], 1); atomicAdd(total, 1);
            barrier();
            seen[gl_WorkGroupID.x * 64u + me] = vec4(tallies[0], tallies[1], total, me);
        }";
    let mut program = Desktop::new(&[("comp", compute)]);
    program.edit(0, |lines| use_initializers(lines, &["tallies", "total"]));
    program.check(
        |_| {},
        |gl, program, _| {
            let seen = gl.storage_buffer(0, &[[0_f32; 4]; 128]);
            program.dispatch([2, 1, 1]);
            seen.read()
        },
    );
}

/// Takes out the first line that holds a text.
fn remove(lines: &mut Vec<String>, text: &str) -> String {
    lines.remove(lines.iter().position(|line| line.contains(text)).unwrap_or_else(|| panic!("no `{text}`")))
}

/// Replaces the call of `initialize` by initializers: for NAME that of the uniform `initial_NAME`, or else zero.
fn use_initializers(lines: &mut Vec<String>, names: &[&str]) {
    remove(lines, "OpFunctionCall %void %initialize_");
    for name in names {
        let last_word =
            |start: String| Some(lines.iter().find(|it| it.starts_with(&start))?.rsplit(' ').next()?.to_owned());
        let variable = lines.iter().find(|line| line.starts_with(&format!("%{name} = "))).unwrap().clone();
        let ty = last_word(format!("{} = ", variable.split(' ').nth(3).unwrap())).unwrap();
        let added = match last_word(format!("%initial_{name} = ")) {
            Some(value) => format!("{variable} {value}"),
            None => format!("%zero_{name} = OpConstantNull {ty}\n{variable} %zero_{name}"),
        };
        remove(lines, &variable);
        lines.insert(lines.iter().position(|line| line.starts_with("%main = ")).unwrap(), added);
    }
}
