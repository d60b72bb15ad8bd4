//! What the stages of a program must agree on, and what Vulkan makes them spell differently.

use crate::{assert_has, compile, spirv, stage_name};
use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::gl::{Api, Gl, glow};
use hachure_testkit::vulkan::{Binding, Vulkan};
use hachure_testkit::{bytes, tools};

fn link(stages: &[(Kind, &str)], options: &Options) -> Vec<(&'static str, String)> {
    let sources: Vec<Source<'_>> = stages.iter().map(|&(kind, text)| Source::glsl(text, kind)).collect();
    let program = Compiler::new().link(&sources, options).unwrap();
    program.stages().map(|(kind, output)| (stage_name(kind), output.text().unwrap().to_owned())).collect()
}

fn borrowed<'a>(stages: &'a [(&'static str, String)]) -> Vec<(&'static str, &'a str)> {
    stages.iter().map(|(stage, text)| (*stage, text.as_str())).collect()
}

#[test]
fn fixed_function_varyings_pass_through_a_geometry_shader() {
    let vertex = "#version 130
        void main() {
            gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID >> 1) * 4 - 1, 0, 1);
            gl_FrontColor = vec4(1, 2, 3, 4); gl_TexCoord[1] = vec4(10);
        }";
    let new = "#version 150 compatibility
        layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() { for (int i = 0; i < 3; i++) {
            gl_Position = gl_in[i].gl_Position; gl_FrontColor = gl_in[i].gl_FrontColor.wzyx;
            gl_TexCoord[0] = gl_in[i].gl_TexCoord[1] * 2.0; EmitVertex();
        } }";
    let old = "#version 120\n#extension GL_EXT_geometry_shader4 : enable
        layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() { for (int i = 0; i < gl_VerticesIn; i++) {
            gl_Position = gl_PositionIn[i]; gl_FrontColor = gl_FrontColorIn[i].wzyx;
            gl_TexCoord[0] = gl_TexCoordIn[i][1] * 2.0; EmitVertex();
        } }";
    let fragment = "void main() { gl_FragColor = gl_Color + gl_TexCoord[0]; }";
    let gl = Gl::new(Api::Es);
    for geometry in [new, old] {
        let stages = [(Kind::Vertex, vertex), (Kind::Geometry, geometry), (Kind::Fragment, fragment)];
        let mut options = Options::new(Target::Essl);
        (options.gl.version, options.clamp_colors) = (Some(320), false);
        let picture = gl.program(&borrowed(&link(&stages, &options))).draw(glow::TRIANGLES, 3, [1, 1]);
        assert_eq!(picture[0].map(f32::round), [24.0, 23.0, 22.0, 21.0]);
        let unclamped = compile(geometry, Kind::Geometry, Target::Spirv, |it| it.clamp_colors = false).unwrap();
        hachure_testkit::tools::assert_valid(unclamped.spirv().unwrap());
        assert_has(&compile(geometry, Kind::Geometry, Target::Essl, |_| {}).unwrap_err(), &["must be linked"]);
    }
}

#[test]
fn push_constants_that_differ_get_names_of_their_own() {
    let stage =
        |members: &str, rest: &str| format!("#version 450\nlayout(push_constant) uniform P {{ {members} }} pc; {rest}");
    let vertex = stage("vec4 at;", "void main() { gl_Position = pc.at; }");
    let fragment = |members| stage(members, "layout(location = 0) out vec4 c; void main() { c = pc.tint; }");
    let mut options = Options::new(Target::Essl);
    options.environment = Some(Environment::Vulkan1_1);
    let gl = Gl::new(Api::Es);

    let linked = link(&[(Kind::Vertex, &vertex), (Kind::Fragment, &fragment("vec4 at, tint;"))], &options);
    gl.program(&borrowed(&linked)).uniform("pc.at", &[0.0; 4]).uniform("pc_stage1.tint", &[0.0; 4]);

    let apart = [("vert", vertex), ("frag", fragment("layout(offset = 16) vec4 tint;"))].map(|(stage, text)| {
        let output = Compiler::new().compile(&Source::spirv(bytes(&tools::glsl_to_spirv(stage, &text))), &options);
        (stage, output.unwrap().text().unwrap().to_owned())
    });
    gl.program(&borrowed(&apart)).uniform("pc.at", &[0.0; 4]).uniform("pc_at16.tint", &[0.0; 4]);
}

#[test]
fn a_struct_gives_up_its_samplers_for_vulkan() {
    let text = "#version 330
        struct Layer { float gain; sampler2D map; }; struct Material { Layer top; vec4 tints[2]; };
        uniform Material material; out vec4 c;
        vec4 look(float bias, Layer layer) { layer.gain += bias; return texture(layer.map, vec2(0.5)) * layer.gain; }
        vec4 shade(Material m, int i) { return look(1.0, m.top) + m.tints[i]; }
        void main() { c = shade(material, int(gl_FragCoord.x) + 1); }";
    let vulkan = Vulkan::new();
    for optimize in [false, true] {
        let output = compile(text, Kind::Fragment, Target::Spirv, |options| options.optimize = optimize).unwrap();
        let reflection = output.reflection().unwrap();
        let members: Vec<&str> = reflection.blocks[0].members.iter().map(|each| each.name.as_str()).collect();
        assert_eq!(
            (members, &*reflection.samplers[0].name),
            (vec!["material.top.gain", "material.tints"], "material.top.map")
        );
        let uniforms = [[2.0f32; 4], [0.0; 4], [10.0, 20.0, 30.0, 40.0]];
        let mut bindings = [
            (reflection.samplers[0].binding.unwrap(), Binding::Texture([1, 1], &[[1.0, 2.0, 3.0, 4.0]])),
            (reflection.blocks[0].binding.unwrap(), Binding::Uniforms(bytes(&uniforms))),
        ];
        assert_eq!(vulkan.fragment(output.spirv().unwrap(), [1, 1], &mut bindings), [[13.0, 26.0, 39.0, 52.0]]);
    }
}

#[test]
fn arrays_of_structs_with_samplers_become_arrays_of_their_members() {
    let text = "#version 450
        struct Light { vec3 at; sampler2DShadow map; }; uniform Light lights[3]; out float c;
        float lit(Light light) { return texture(light.map, light.at); }
        void main() { c = lights[1].at.x; for (int i = 0; i < lights.length(); i++) c += lit(lights[i]); }";
    let [output, _] = spirv(text, Kind::Fragment);
    let sampler = &output.reflection().unwrap().samplers[0];
    assert_eq!((&*sampler.name, &*sampler.ty), ("lights.map", "sampler2DShadow[3]"));
    let refusal = compile(&text.replace("lights[i]", "lights[i++]"), Kind::Fragment, Target::Spirv, |_| {});
    assert_has(&refusal.unwrap_err(), &["must be simpler here"]);
}

#[test]
fn the_fragment_shader_decides_how_a_varying_is_interpolated() {
    let vertex = "#version 450
        out float a; flat out float b;
        void main() { a = b = gl_VertexID; gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID >> 1) * 4 - 1, 0, 1); }";
    let fragment =
        "#version 450\nflat in float a; noperspective in float b; out vec4 c; void main() { c = vec4(a, b, 0, 0); }";
    let (gl, stages) =
        (Gl::new(Api::Es), link(&[(Kind::Vertex, vertex), (Kind::Fragment, fragment)], &Options::new(Target::Essl)));
    assert_eq!(gl.program(&borrowed(&stages)).draw(glow::TRIANGLES, 3, [1, 1]), [[2.0, 0.75, 0.0, 0.0]]);
}

#[test]
fn a_rectangle_is_a_2d_texture_for_vulkan() {
    let text = "#version 150
        uniform sampler2DRect r; out vec4 c;
        void main() { c = vec4(texture(r, vec2(2.5, 0.5)).x, textureProj(r, vec3(3, 1, 2)).x, texelFetch(r, ivec2(3, 0)).x, textureSize(r).x); }";
    let output = compile(text, Kind::Fragment, Target::Spirv, |_| {}).unwrap();
    let texels = [10.0, 20.0, 30.0, 40.0].map(|red| [red; 4]);
    let picture =
        Vulkan::new().fragment(output.spirv().unwrap(), [1, 1], &mut [(0, Binding::Texture([4, 1], &texels))]);
    assert_eq!(picture, [[30.0, 20.0, 40.0, 4.0]]);
}

#[test]
fn an_input_that_nothing_writes_links_as_on_the_desktop() {
    let fragment = "varying float fog; void main() { gl_FragColor = gl_Color * fog; }";
    let stages = [(Kind::Vertex, "void main() { gl_Position = gl_Vertex; }"), (Kind::Fragment, fragment)];
    let (sources, mut options) = (stages.map(|(kind, text)| Source::glsl(text, kind)), Options::new(Target::Essl));
    assert_has(&Compiler::new().link(&sources, &options).unwrap_err().to_string(), &["no output for the input `fog`"]);
    options.lenient = true;
    Gl::new(Api::Es).program(&borrowed(&link(&stages, &options)));
    let program = Compiler::new().link(&sources, &options).unwrap();
    let [warning] = program.stage(Kind::Fragment).unwrap().warnings() else { panic!("one warning") };
    assert_has(&warning.to_string(), &["1:15: warning: the stage before does not write the input `fog`"]);
}

#[test]
fn texture_coordinates_reach_a_vertex_that_is_emitted_in_an_expression() {
    let text = "#version 150 compatibility
        layout(points) in; layout(points, max_vertices = 1) out;
        void main() { gl_TexCoord[0] = vec4(3), EmitVertex(); }";
    let code = crate::essl(text, Kind::Geometry);
    assert!(code.find("compat_TexCoord0 = vec4(3.0)").unwrap() < code.find("EmitVertex").unwrap(), "{code}");
}

#[test]
fn linking_adjusts_the_position_once() {
    let vertex = "#version 150\nin vec4 at; void main() { gl_Position = at; }";
    let geometry = "#version 150\nlayout(points) in; layout(points, max_vertices = 1) out;
        void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }";
    let mut options = Options::new(Target::Essl);
    options.invert_y = true;
    let sources = [Source::glsl(vertex, Kind::Vertex), Source::glsl(geometry, Kind::Geometry)];
    for (count, expected) in [(1, &[true, false][..]), (2, &[false, true, false])] {
        let program = Compiler::new().link(&sources[..count], &options).unwrap();
        assert_eq!(Vec::from_iter(program.stages().map(|(_, it)| it.text().unwrap().contains('-'))), expected);
    }
}

/// GLSL ES that glslang takes, with its reflection.
#[track_caller]
fn valid_essl(text: &str, kind: Kind, change: impl FnOnce(&mut Options)) -> [String; 2] {
    let output = crate::compile(&format!("#version 450\n{text}"), kind, Target::Essl, change).unwrap();
    hachure_testkit::tools::assert_valid_glsl(crate::stage_name(kind), output.text().unwrap());
    [output.text().unwrap().to_owned(), output.reflection().unwrap().to_json()]
}

#[test]
fn the_host_gives_units_by_name() {
    let text =
        "layout(local_size_x = 1) in; layout(location = 3, rgba8) uniform image2D map; buffer Data { vec4 v; } data;
        void main() { imageStore(map, ivec2(0), imageLoad(map, ivec2(1)) + data.v); }";
    let [code, _] = valid_essl(text, Kind::Compute, |it| it.gl.units = vec![("map".into(), 5), ("Data".into(), 6)]);
    assert_eq!(["binding = 5", "binding = 6", "location = 3"].map(|it| code.matches(it).count()), [2, 1, 1], "{code}");
}

#[test]
fn an_unread_sample_number_still_asks_for_each_sample() {
    let [code, _] = valid_essl("out vec4 o; void main() { int s = gl_SampleID; o = vec4(1); }", Kind::Fragment, |_| {});
    assert!(code.contains("gl_SampleID;"), "{code}");
}

#[test]
fn a_clipped_fragment_goes_on_for_its_neighbours() {
    let text = "in float x; out float o; void main() { o = dFdx(x); }";
    let [code, _] = valid_essl(text, Kind::Fragment, |options| options.gl.clip_distances = 1);
    assert!(code.find("dFdx").unwrap() < code.find("discard").unwrap(), "{code}");
    let early = format!("#version 450\nlayout(early_fragment_tests) in; {text}");
    let refusal = crate::compile(&early, Kind::Fragment, Target::Essl, |options| options.gl.clip_distances = 1);
    assert!(refusal.unwrap_err().contains("early fragment tests"));
}

#[test]
fn samplers_in_structs_are_lowered_openly() {
    let text = "struct M { sampler2D maps[3]; sampler1D ramp; }; uniform M m; uniform int n; out vec4 o;
        void main() { o = texture(m.maps[n], vec2(0)) + texture(m.ramp, 0.5); }";
    let [_, reflection] = valid_essl(text, Kind::Fragment, |_| {});
    assert!(reflection.contains("1d-as-2d"), "{reflection}");
    let coded = |options: &mut Options| {
        options.sampler_formats = vec![("m.maps".into(), hachure::images::ImageFormat::from_name("rgba16").unwrap())];
    };
    let refusal = crate::compile(&format!("#version 450\n{text}"), Kind::Fragment, Target::Essl, coded);
    assert!(refusal.unwrap_err().contains("`m.maps` is in a struct"));
}

#[test]
fn a_buffer_and_varyings_share_a_block_name() {
    let (uniform, varying) = ("uniform Data { vec4 u; };", "out Data { vec4 v; } o;");
    for blocks in [[uniform, varying], [varying, uniform]] {
        let [code, _] = valid_essl(&format!("{} void main() {{ o.v = u; }}", blocks.concat()), Kind::Vertex, |_| {});
        assert_eq!(code.matches(" Data {").count(), 2, "{code}");
    }
}

#[test]
fn a_vertex_shader_reads_a_cube_array_shadow_without_an_extension() {
    let text = "uniform samplerCubeArrayShadow s; in vec4 at; void main() { gl_Position = vec4(texture(s, at, 0.5)); }";
    let [code, _] = valid_essl(text, Kind::Vertex, |options| options.gl.extensions = Some(Vec::new()));
    assert!(code.contains("texture(s, at, 0.5)"), "{code}");
}

#[test]
fn a_unit_overrules_the_flattening_of_sets() {
    let text = "layout(set = 1, binding = 0) uniform texture2D t; layout(binding = 0) uniform sampler s[2];
        layout(binding = 3) uniform sampler2D other; layout(location = 0) out vec4 o;
        void main() { o = texture(sampler2D(t, s[1]), vec2(0)); }";
    let [code, reflection] = valid_essl(text, Kind::Fragment, |options| {
        (options.environment, options.gl.bindings_per_set) = (Some(Environment::Vulkan1_1), Some(8));
        options.gl.units = vec![("t_s_1".into(), 3)];
    });
    assert_eq!(code.matches("binding = 3)").count(), 1, "{code}");
    assert_has(&code, &["binding = 3) uniform highp sampler2D t_s_1"]);
    assert!(reflection.split_whitespace().collect::<String>().contains("\"element\":[1]"), "{reflection}");
}

#[test]
fn the_scalar_layout_does_not_pad_the_last_element() {
    let text = "#version 450\n#extension GL_EXT_scalar_block_layout : require
        struct S { double d; float f; }; layout(scalar) buffer B { S t[2]; float y; }; void main() { y = 1; }";
    let output = compile(text, Kind::Compute, Target::Spirv, |_| {}).unwrap();
    assert_eq!(output.reflection().unwrap().blocks[0].members[1].offset, Some(28));
}

#[test]
fn a_block_is_laid_out_for_any_default_length() {
    for length in [format!("N{}", " + 1".repeat(70)), "(ivec2(N, 1) * 36).x".to_owned()] {
        let text = format!(
            "#version 450\nlayout(constant_id = 0) const int N = 2; const int L = {length};
            buffer B {{ float a[L]; float b; }}; void main() {{ b = 1; }}"
        );
        let output = compile(&text, Kind::Compute, Target::Spirv, |_| {}).unwrap();
        assert_eq!(output.reflection().unwrap().blocks[0].members[1].offset, Some(72 * 4));
    }
}
