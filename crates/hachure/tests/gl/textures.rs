//! The lowerings of samplers and images.

use crate::harness::{COVER, Desktop, assert_close, assert_has, compile, draw, ramp, vulkan};
use hachure::Target;
use hachure_testkit::gl::{Api, Format, Gl, glow};

#[test]
fn one_dimensional_textures_become_one_row() {
    let program = Desktop::fragment(
        "layout(binding = 0) uniform sampler1D line;
        layout(binding = 1) uniform sampler1DArray lines;
        vec4 shifted(sampler1D s) { return textureLodOffset(s, uv.x, 0.0, 1); }
        void main() {
            colour = textureProj(line, vec2(uv.x, 1.5)) + shifted(line) + textureGrad(lines, uv * vec2(1, 2), 0.1, 0.1)
                + texelFetch(lines, ivec2(uv * 2.0), 0) + vec4(textureSize(lines, 0), textureSize(line, 0), 0);
        }",
    );
    let (_, reflection) = program.check(
        |_| {},
        |gl, program, is_es| {
            let line = gl.texture(
                if is_es { glow::TEXTURE_2D } else { glow::TEXTURE_1D },
                Format::RGBA32F,
                [4, 1, 1],
                &ramp(4),
            );
            let (target, size) =
                if is_es { (glow::TEXTURE_2D_ARRAY, [4, 1, 3]) } else { (glow::TEXTURE_1D_ARRAY, [4, 3, 1]) };
            let lines = gl.texture(target, Format::RGBA32F, size, &ramp(12));
            line.bind(0);
            lines.bind(1);
            draw(program)
        },
    );
    assert_has(&reflection, &["1d-as-2d"]);
}

#[test]
#[allow(unsafe_code)]
fn the_host_counts_the_samples() {
    use hachure_testkit::gl::HasContext;
    let program = Desktop::fragment(
        "layout(binding = 0) uniform sampler2DMS frames[2]; layout(binding = 1) uniform sampler2DMS frame;
        uniform int which;
        int count(sampler2DMS s) { return textureSamples(s); }
        void main() { colour = vec4(uv, textureSamples(frames[which]), count(frame)); }",
    );
    let (_, reflection) = program.check(
        |_| {},
        |gl, program, is_es| {
            // SAFETY: the context is current.
            gl.checked(|gl| unsafe {
                gl.active_texture(glow::TEXTURE1);
                gl.bind_texture(glow::TEXTURE_2D_MULTISAMPLE, gl.create_texture().ok());
                gl.tex_storage_2d_multisample(glow::TEXTURE_2D_MULTISAMPLE, 4, glow::RGBA8, 2, 2, true);
            });
            if is_es {
                program.uniform("hachure_textureSamples_frames", &[0.0, 4.0]);
                program.uniform("hachure_textureSamples_frame", &[4.0]);
            }
            draw(program.uniform("which", &[1.0]))
        },
    );
    assert_has(&reflection, &["\"textureSamples(frames)\"", "\"textureSamples(frame)\""]);
}

#[test]
fn rectangles_are_addressed_in_texels() {
    let program = Desktop::fragment(
        "layout(binding = 0) uniform sampler2DRect frame;
        void main() {
            vec2 mirrored = vec2(textureSize(frame).x - gl_FragCoord.x, gl_FragCoord.y / 2.0);
            colour = texture(frame, mirrored) + textureProj(frame, vec3(mirrored, 2)) + textureGather(frame, mirrored + 0.1)
                + texelFetch(frame, ivec2(gl_FragCoord.xy) / 2);
        }",
    );
    program.check(
        |_| {},
        |gl, program, is_es| {
            let target = if is_es { glow::TEXTURE_2D } else { glow::TEXTURE_RECTANGLE };
            let frame = gl.texture(target, Format::RGBA32F, [8, 4, 1], &ramp(32));
            frame.bind(0);
            draw(program)
        },
    );
}

#[test]
fn sampler_arrays_branch_and_buffers_fold_into_rows_before_320() {
    let program = Desktop::fragment(
        "layout(binding = 0) uniform sampler2D maps[2];
        layout(binding = 2) uniform samplerBuffer table;
        uniform int which;
        void main() { colour = texture(maps[which], uv) + texelFetch(table, int(uv.x * 12.0)) + float(textureSize(table)); }",
    );
    let (text, _) = program.check(
        |options| options.gl.version = Some(310),
        |gl, program, is_es| {
            let maps = [1, 4].map(|side| {
                gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [side, side, 1], &ramp((side * side) as usize))
            });
            let buffer = gl.buffer(&ramp(12));
            let table = match is_es {
                true => gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [4, 3, 1], &ramp(12)),
                false => gl.buffer_texture(Format::RGBA32F, &buffer),
            };
            (0..).zip([&maps[0], &maps[1], &table]).for_each(|(unit, texture)| _ = texture.bind(unit));
            if is_es {
                program.uniform("hachure_textureSize_table", &[12.0]);
            }
            draw(program.uniform("which", &[1.0]))
        },
    );
    assert!(!text.contains("maps[which]") && !text.contains("#extension"), "{text}");
}

#[test]
fn image_arrays_and_one_dimensional_images() {
    let program = Desktop::fragment(
        "layout(binding = 0, rgba32f) readonly uniform image1D rows[2];
        uniform int which;
        void main() { colour = imageLoad(rows[which], int(uv.x * 4.0)) * float(imageSize(rows[1 - which])); }",
    );
    program.check(
        |_| {},
        |gl, program, is_es| {
            let target = if is_es { glow::TEXTURE_2D } else { glow::TEXTURE_1D };
            let rows = [2, 4].map(|width| gl.texture(target, Format::RGBA32F, [width, 1, 1], &ramp(width as usize)));
            (0..).zip(&rows).for_each(|(unit, row)| _ = row.bind_image(unit));
            draw(program.uniform("which", &[1.0]))
        },
    );
}

#[test]
fn levels_of_detail_are_computed_and_level_counts_supplied() {
    let mut program = Desktop::fragment(
        "layout(binding = 0) uniform sampler2D map;
        void main() { colour = vec4(textureQueryLod(map, uv * 8.0).y, textureQueryLevels(map), uv); }",
    );
    program.tolerance = 0.1;
    let (_, reflection) = program.check(
        |_| {},
        |gl, program, is_es| {
            let map = gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [4, 4, 1], &ramp(16));
            map.set(glow::TEXTURE_MIN_FILTER, glow::NEAREST_MIPMAP_LINEAR).bind(0);
            if is_es {
                program.uniform("hachure_textureQueryLevels_map", &[1.0]);
            }
            draw(program)
        },
    );
    assert_has(&reflection, &["textureQueryLevels(map)"]);
}

#[test]
fn array_shadows_take_gradients_for_a_level_or_an_offset() {
    let source = |level_zero: &str| {
        format!(
            "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
            layout(binding = 0) uniform sampler2DArrayShadow depths;
            void main() {{
                vec4 at = vec4(uv, 1, 0.7);
                colour = vec4({level_zero}, textureOffset(depths, at, ivec2(1, 0)), 0, 1);
            }}"
        )
    };
    let run = |gl: &Gl, program: &hachure_testkit::gl::Program<'_>, _| {
        let texels: Vec<f32> = (0..32_u8).map(|index| f32::from(index) / 32.0).collect();
        let depths = gl.texture(glow::TEXTURE_2D_ARRAY, Format::DEPTH32F, [4, 4, 2], &texels);
        depths.set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE).bind(0);
        draw(program)
    };
    let plain = Desktop::new(&[("vert", COVER), ("frag", &source("texture(depths, at)"))]);
    plain.check(|_| {}, run);

    // Desktop OpenGL has no such lookup either. The texture has one level, so it must equal the plain one.
    let assembly = hachure_testkit::tools::disassemble(plain.spirv(1));
    let explicit = assembly.lines().map(|line| match line.contains("DrefImplicitLod") && !line.contains("Offset") {
        true => format!("{} Lod %float_0\n", line.replace("Implicit", "Explicit")),
        false => format!("{line}\n"),
    });
    let explicit = hachure_testkit::tools::assemble(&explicit.collect::<String>());
    let es = Gl::new(Api::Es);
    let [expected, got] = [plain.spirv(1), &explicit].map(|fragment| {
        let [vertex, fragment] = [plain.spirv(0), fragment].map(|spirv| compile(spirv, Target::Essl, |_| {}));
        run(&es, &es.program(&[("vert", &vertex), ("frag", &fragment)]), true)
    });
    assert_has(&compile(&explicit, Target::Essl, |_| {}), &["vec2(0.0), vec2(0.0))"]);
    assert_close(&got, &expected, 0.0, "");
}

#[test]
fn separate_samplers_and_subpass_inputs_become_samplers_with_units_of_their_own() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        layout(set = 0, binding = 0) uniform texture2D albedo;
        layout(set = 0, binding = 1) uniform sampler sharp;
        layout(set = 0, binding = 2) uniform sampler soft;
        layout(set = 1, binding = 0, input_attachment_index = 0) uniform subpassInput before;
        vec4 look(texture2D t, sampler s) { return texture(sampler2D(t, s), uv); }
        void main() { colour = look(albedo, sharp) + 2.0 * look(albedo, soft) + 4.0 * subpassLoad(before); }",
    );
    let text = compile(&spirv, Target::Essl, |options| options.optimize = false);
    assert_has(
        &text,
        &["binding = 0) uniform highp sampler2D albedo_sharp;", "binding = 32) uniform highp sampler2D albedo_soft;"],
    );
    let (es, vertex) = (Gl::new(Api::Es), compile(Desktop::new(&[("vert", COVER)]).spirv(0), Target::Essl, |_| {}));
    let flat = |value: f32| es.texture(glow::TEXTURE_2D, Format::RGBA32F, [1, 1, 1], &[[value; 4]]);
    let textures = [flat(1.0), flat(10.0), es.texture(glow::TEXTURE_2D, Format::RGBA32F, [8, 8, 1], &ramp(64))];
    [0, 32, 16].into_iter().zip(&textures).for_each(|(unit, texture)| _ = texture.bind(unit));
    let expected: Vec<_> = ramp(64).iter().map(|texel| texel.map(|value| 21.0 + 4.0 * value)).collect();
    assert_close(&draw(&es.program(&[("vert", &vertex), ("frag", &text)])), &expected, 1e-4, &text);

    let fetched = compile(&spirv, Target::Essl, |options| {
        options.gl.extensions = Some(vec!["GL_EXT_shader_framebuffer_fetch".to_owned()]);
        options.gl.fetched_attachments = vec![(0, 0)];
    });
    assert_has(&fetched, &["#extension GL_EXT_shader_framebuffer_fetch", "inout vec4 colour;"]);
    assert_close(&draw(&es.program(&[("vert", &vertex), ("frag", &fetched)])), &[[21.0; 4]; 64], 1e-4, &fetched);
}
