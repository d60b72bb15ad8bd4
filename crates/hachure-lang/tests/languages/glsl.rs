//! What GLSL computes, and what it refuses.

use crate::{Compiled, assert_draws, assert_refused, compile_glsl, compile_stage, glsl};
use hachure_ir::{Decoration, Environment, ExecutionModel};

/// A shader in which `u` is `(0, 1, 2, 3)` and `o` the colour.
fn shader(globals: &str, body: &str) -> Compiled {
    glsl(&format!("#version 450\nin vec4 u; out vec4 o; {globals} void main() {{ {body} }}"))
}

#[test]
fn overloads_prefer_the_nearest_conversion() {
    let globals = "float f(float x) { return 1; } float f(double x) { return 2; } void g(out int i) { i = 7; }";
    assert_draws(shader(globals, "float r; g(r); o = vec4(f(1), f(1.0lf), r, max(1, 2u));"), [1.0, 2.0, 7.0, 2.0]);
}

#[test]
fn lists_and_indices_give_arrays_their_lengths() {
    let body = "float a[][2] = {{1, 2}, {3, 4}, {5, 6}}; float b[]; b[3] = 8; o = vec4(a.length(), a[int(u.z)][1], b[3], u.length());";
    assert_draws(shader("", body), [3.0, 6.0, 8.0, 4.0]);
}

#[test]
fn constructors_flatten_and_pad() {
    assert_draws(shader("", "o = vec4(ivec3(mat2(u + 0.5)), u.wz) + mat4(mat2(u))[3];"), [0.0, 1.0, 2.0, 4.0]);
}

#[test]
fn globals_are_initialized_before_main() {
    assert_draws(
        shader("float a = u.z; float b = a * 2;", "o = vec4(a, b, modf(2.5 * u.y, a), a);"),
        [2.0, 4.0, 0.5, 2.0],
    );
}

#[test]
fn a_loop_can_declare_its_condition() {
    assert_draws(
        shader("", "o = u; for (int i = 0; bool more = i < 3; i += int(more)) { if (i == 1) continue; o += 1; }"),
        [2.0, 3.0, 4.0, 5.0],
    );
}

#[test]
fn old_shaders_keep_their_names_and_fixed_function_inputs() {
    let text = "float round(float x) { return 9.0; }
        void main() { float texture = round(0.5); gl_FragColor = gl_Color + gl_TexCoord[1] * texture; }";
    assert_draws(glsl(text), [0.0, 10.0, 20.0, 30.0]);
}

#[test]
fn the_sources_of_a_stage_share_globals_and_functions() {
    let first = b"struct S { float x; }; S s; void set(float x); void main() { set(2.0); gl_FragColor = vec4(s.x); }";
    assert_draws(
        compile_glsl(&[first, b"struct S { float x; }; S s; void set(float x) { s.x = x; }"], false),
        [2.0; 4],
    );
    assert_refused(compile_glsl(&[first], false), &["`set` is declared, but never defined"]);
}

#[test]
fn a_missing_feature_names_its_version() {
    let text = b"#version 120\nvoid main() { int half = 5 % 3; gl_FragColor = vec4(half); }";
    assert_draws(compile_glsl(&[text], true), [2.0; 4]);
    assert_refused(
        glsl("#version 120\nvoid main() { 5 % 3; }"),
        &["2: `%` is not available in this version (it needs `#version 130`"],
    );
    assert_refused(
        glsl("#version 450\n#extension GL_NV_mesh_shader : require\nvoid main() {}"),
        &["`GL_NV_mesh_shader` is not supported"],
    );
}

#[test]
fn mistakes_are_refused_where_they_stand() {
    assert_refused(shader("struct S { int i; };", "S s = {1, 2};"), &["has no part for this value"]);
    assert_refused(shader("", "u.x = 1;"), &["an input cannot be changed"]);
    assert_refused(shader("void f() { f(); }", "f();"), &["calling itself"]);
    assert_refused(shader("uniform U { float a; layout(offset = 2) float b; };", ""), &["the offset 2"]);
}

#[test]
fn a_second_declaration_can_initialize_an_open_array() {
    assert_draws(
        shader("const float d = dFdx(1.0);", "float a[]; float a[] = float[](5, 6); o = vec4(a[1], a.length(), d, 0);"),
        [6.0, 2.0, 0.0, 0.0],
    );
}

#[test]
fn a_swizzle_of_an_input_can_be_interpolated() {
    let module = shader("", "o.xy = interpolateAtCentroid(u.zy);").unwrap();
    assert!(module.has_op(|op| op == hachure_ir::Op::InterpolateAtCentroid));
}

#[test]
fn webgl_globals_need_not_be_constant() {
    assert_draws(
        glsl("#version 100\nvarying highp vec4 u; highp float a = u.z; void main() { gl_FragColor = vec4(a); }"),
        [2.0; 4],
    );
}

/// A shader that only declares things.
fn declare(model: ExecutionModel, environment: Environment, globals: &str) -> Compiled {
    compile_stage(&[format!("#version 450\n{globals} void main() {{}}").as_bytes()], false, model, environment)
}

#[test]
fn a_swizzled_scalar_takes_a_variable_index() {
    let body = "int i = int(u.y); float x = 0; x += u.w; o = vec4(x.xxx[i], u[i].xx[i], x.xx[i--], i);";
    assert_draws(shader("", body), [3.0, 1.0, 3.0, 0.0]);
}

#[test]
fn a_constant_remainder_has_the_sign_of_its_dividend() {
    assert_draws(shader("", "o = vec4(-7 % 3, 7 % -3, ivec2(-7, 8) % 3);"), [-1.0, 1.0, -1.0, 2.0]);
}

#[test]
fn a_subroutine_must_fit_its_type() {
    let globals = "subroutine vec4 T(); subroutine(T) vec4 r(int i) { return u; } subroutine uniform T pick;";
    assert_refused(
        shader(globals, "o = pick(1);"),
        &["`r` must have the parameters", "do not fit the subroutine type `T`"],
    );
}

#[test]
fn a_call_that_no_overload_fits_best_is_ambiguous() {
    let globals = "void f(int a, double b) {} void f(float a, float b) {}";
    assert_refused(shader(globals, "f(1, 1.0);"), &["no overload of `f` fits all these arguments best"]);
}

#[test]
fn an_overload_of_a_texture_function_can_call_the_built_in() {
    let globals =
        "uniform sampler2D s; vec4 texelFetch(sampler2D s, vec2 at, int l) { return texelFetch(s, ivec2(at), l); }";
    assert!(shader(globals, "o = texelFetch(s, u.xy, 0);").unwrap().has_op(|op| op == hachure_ir::Op::ImageFetch));
}

#[test]
fn three_operand_functions_need_no_vendor() {
    let text = "#version 450\n#extension GL_AMD_shader_trinary_minmax : require\nin vec4 u; out vec4 o;
        void main() { o = vec4(mid3(u.w, u.y, u.z), mid3(u.y, u.z, u.x), min3(3, int(u.y), 2), max3(u.x, u.w, u.y)); }";
    assert_draws(glsl(text), [2.0, 1.0, 1.0, 3.0]);
}

#[test]
fn leniency_changes_a_copy_of_an_input() {
    let text = b"#version 120 compatibility\nvarying vec4 u; vec4 early = u; void main() { u.x += 5.0; gl_FragColor = u + early; }";
    assert_draws(compile_glsl(&[text], true), [5.0, 2.0, 4.0, 6.0]);
    assert_refused(shader("", "u.x += 5.0;"), &["an input cannot be changed"]);
}

#[test]
fn the_name_of_a_fixed_function_varying_is_not_taken_twice() {
    let text = "varying vec4 compat_FrontColor; void main() { gl_FragColor = gl_Color + compat_FrontColor; }";
    assert_refused(glsl(text), &["`compat_FrontColor` is the name that `gl_Color` is given"]);
    assert_draws(
        glsl("vec4 compat_FrontColor = vec4(1); void main() { gl_FragColor = gl_Color + compat_FrontColor; }"),
        [1.0, 2.0, 3.0, 4.0],
    );
}

#[test]
fn a_declaration_without_a_name_moves_the_next_counter() {
    let globals = "layout(binding = 1, offset = 8) uniform atomic_uint; layout(binding = 1) uniform atomic_uint c;";
    let module = declare(ExecutionModel::Fragment, Environment::OpenGl, globals).unwrap();
    assert_eq!(module.globals().next().unwrap().1.decorations.get(Decoration::Offset), Some(8));
}

#[test]
fn an_image_stays_read_only_in_a_call() {
    let globals = "layout(r32f) readonly uniform image2D i; void clear(image2D j) { imageStore(j, ivec2(0), u); }";
    assert_refused(shader(globals, "clear(i);"), &["this image is `readonly`"]);
}

#[test]
fn the_size_of_a_texel_names_a_format() {
    let module =
        declare(ExecutionModel::Fragment, Environment::OpenGl, "layout(size2x32) uniform uimage2D i;").unwrap();
    let image = module.types.as_image(module.globals().next().unwrap().1.ty).unwrap();
    assert_eq!(image.format, hachure_ir::ImageFormat::Rg32ui);
}

#[test]
fn a_control_shader_keeps_its_invocations_in_step() {
    let control = |body: &str| {
        let text = format!("#version 450\nlayout(vertices = 3) out; out float v[]; void main() {{ {body} }}");
        compile_stage(&[text.as_bytes()], false, ExecutionModel::TessellationControl, Environment::OpenGl)
    };
    control("v[gl_InvocationID] = 1; { barrier(); } if (v[0] > 0) return;").unwrap();
    assert_refused(control("if (v[0] > 0) barrier();"), &["must stand in `main`"]);
    assert_refused(control("if (v[0] > 0) return; barrier();"), &["must stand in `main`"]);
    assert_refused(control("v[1] = 1;"), &["only its own vertex"]);
}

#[test]
fn captured_outputs_must_fit_their_buffer() {
    let vertex = |globals| declare(ExecutionModel::Vertex, Environment::OpenGl, globals);
    assert_refused(vertex("layout(xfb_offset = 4) out double d;"), &["a multiple of 8"]);
    assert_refused(
        vertex("layout(xfb_offset = 0) out vec2 a; layout(xfb_offset = 4) out float b;"),
        &["overlaps another"],
    );
    assert_refused(vertex("layout(xfb_offset = 0, xfb_stride = 8) out vec3 a;"), &["a stride of at least 12"]);
}

#[test]
fn locations_cannot_overlap() {
    let fragment = |globals| declare(ExecutionModel::Fragment, Environment::OpenGl, globals);
    let arrays = "layout(location = 0) out vec4 a[2]; layout(location = 1) out float b;";
    assert_refused(fragment(arrays), &["`b` overlaps `a` at location 1"]);
    let members = "in B { layout(location = 2) vec3 m; }; layout(location = 2, component = 2) in float b;";
    assert_refused(fragment(members), &["`b` overlaps `B` at location 2"]);
    assert_refused(fragment("layout(location = 0, component = 3) in vec2 a;"), &["`a` does not fit"]);
    let wide = "layout(location = 0) flat in dvec3 a; layout(location = 0, component = 3) in float b;";
    assert_refused(fragment(wide), &["`b` overlaps `a` at location 0"]);
    fragment("layout(location = 0) flat in dvec3 a; layout(location = 1, component = 2) flat in double b;").unwrap();
    assert_refused(fragment("layout(location = 0, component = 0) in mat2 a;"), &["for scalars and vectors"]);
    assert_refused(fragment("layout(location = 0, index = 2) out vec4 a;"), &["`index` is 0 or 1"]);
    fragment("layout(location = 0) in vec3 a; layout(location = 0, component = 3) in float b;").unwrap();
    fragment("layout(location = 0) out vec4 a; layout(location = 0, index = 1) out vec4 b;").unwrap();
}

#[test]
fn only_opengl_lets_vertex_inputs_alias() {
    let globals = "layout(location = 0) in mat4 a; layout(location = 1) in vec4 b;";
    declare(ExecutionModel::Vertex, Environment::OpenGl, globals).unwrap();
    assert_refused(declare(ExecutionModel::Vertex, Environment::Vulkan, globals), &["`b` overlaps `a`"]);
}

#[test]
fn what_vulkan_lacks_is_refused_under_its_rules() {
    let fragment = |environment, globals| declare(ExecutionModel::Fragment, environment, globals);
    for globals in [
        "uniform sampler2D s[2][2];",
        "uniform B { float f; } b[2][2];",
        "layout(pixel_center_integer) in vec4 gl_FragCoord;",
    ] {
        fragment(Environment::OpenGl, globals).unwrap();
        assert_refused(fragment(Environment::Vulkan, globals), &["Vulkan has no"]);
    }
    let blocks = "layout(push_constant) uniform A { float a; }; layout(push_constant) uniform B { float b; };";
    assert_refused(fragment(Environment::Vulkan, blocks), &["only one block of push constants"]);
}

#[test]
fn captured_structs_are_aligned_member_by_member() {
    let globals = "struct S { float a, b; double d; }; struct T { float a; double d; float b; };
        layout(location = 0, xfb_offset = 0) out B { S s; float y; T t[2]; float z; };";
    let module = declare(ExecutionModel::Vertex, Environment::OpenGl, globals).unwrap();
    let block = module.globals().find_map(|(_, global)| module.types.as_struct(global.ty)).unwrap();
    let offsets: Vec<_> = block.members.iter().filter_map(|each| each.decorations.get(Decoration::Offset)).collect();
    assert_eq!(offsets, [0, 16, 24, 72]);
}

#[test]
fn leniency_truncates_in_a_compound_assignment() {
    let text = b"#version 120\nvoid main() { int i = 3; i *= 1.5; gl_FragColor = vec4(i); }";
    assert_draws(compile_glsl(&[text], true), [4.0; 4]);
    assert_refused(compile_glsl(&[text], false), &["`*=` cannot take `int` and `float`"]);
}

#[test]
fn bits_are_found_and_counted_at_every_width() {
    let globals = "\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
    for (call, expected) in [
        ("findLSB(u64vec4(0, 6, 3ul << 40, 1ul << 63 | 1) * uint64_t(u.y))", [-1.0, 1.0, 40.0, 0.0]),
        ("findMSB(u64vec4(0, 6, 3ul << 40, 1ul << 63 | 1) * uint64_t(u.y))", [-1.0, 2.0, 41.0, 63.0]),
        ("findMSB(i64vec4(-1, -6, -3l << 40, 1l << 31) * int64_t(u.y))", [-1.0, 2.0, 41.0, 31.0]),
        (
            "bitCount(-int64_t(u.y)), bitCount(-int16_t(u.y)), bitCount(-int8_t(u.y)), bitCount(5l)",
            [64.0, 16.0, 8.0, 2.0],
        ),
    ] {
        assert_draws(shader(globals, &format!("o = vec4({call});")), expected);
    }
}

#[test]
fn androids_pack_enables_its_extensions() {
    let text = "#version 310 es\n#extension GL_ANDROID_extension_pack_es31a : require
        precision highp float; uniform highp samplerBuffer t; sample in Block { vec4 v; }; out vec4 c;
        void main() { c = fma(v, v, texelFetch(t, gl_SampleID + GL_ANDROID_extension_pack_es31a)); }";
    glsl(text).unwrap();
}
