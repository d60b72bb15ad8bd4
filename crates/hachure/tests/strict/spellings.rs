//! The output keeps to what strict drivers take and faulty ones get right, and still computes the same.

use crate::*;
use hachure_testkit::vulkan::{Binding, Vulkan};

const COMPUTE: &str = "layout(local_size_x = 1) in;";

fn webgl() -> Options {
    with(essl(), |it| it.gl.version = Some(300))
}

pub fn levels(options: Options) -> [Options; 2] {
    [false, true].map(|optimize| with(options.clone(), |it| it.optimize = optimize))
}

/// Checks that a compute shader does to a buffer what its source does on desktop OpenGL. Gives both levels' text.
#[track_caller]
pub fn check_same(source: &str) -> [String; 2] {
    let (source, start) = (complete(&format!("{COMPUTE} {source}")), Vec::from_iter((0..64).map(|it| it as f32)));
    let mut expected = start.clone();
    Gl::new(Api::Core).compute(&source, [1; 3], &mut expected);
    assert_ne!(expected, start);
    levels(essl()).map(|options| {
        let (text, mut data) = (text_of(("comp", &source), &options), start.clone());
        Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
        assert_eq!(data, expected, "{text}");
        text
    })
}

/// The first words that a compute shader for Vulkan leaves in a buffer, when the host defines its first constant.
fn run_specialized(source: &str, constant: i32, optimize: bool) -> Vec<i32> {
    let source = format!(
        "#extension GL_EXT_null_initializer : require\n{COMPUTE} layout(constant_id = 0) const int N = 4;
        layout(binding = 0) buffer B {{ int r[4]; }}; {source}"
    );
    let text = text_of(("comp", &source), &with(vulkan_to_essl(), |it| it.optimize = optimize));
    let (text, mut data) =
        (text.replacen('\n', &format!("\n#define SPEC_CONSTANT_0 {constant}\n"), 1), vec![1, 2, 3, 4]);
    tools::assert_valid_glsl("comp", &text);
    Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
    data
}

#[test]
fn a_guarded_constant_index_may_be_out_of_range() {
    let by_constant = "void main() { if (N >= 0) r[0] = r[N]; if (N >= 1) r[1] = ivec4(r[3])[N - 1]; }";
    let by_length = "void main() { int w[N]; for (int i = 0; i < N; i++) w[i] = r[i] * 2; r[0] = N > 3 ? w[3] : 0; }";
    let folded = "const int t[2] = int[](1, 9);
        void main() { ivec2 at = ivec2(1, 9); int i = 1; if (at.y < 4) r[0] = r[at.y]; if (t[i] < 4) r[t[i]] = 0; r[1] = 7; }";
    for optimize in [false, true] {
        assert_eq!(run_specialized(by_constant, -1, optimize), [1, 2, 3, 4]);
        assert_eq!(run_specialized(by_constant, 2, optimize), [3, 4, 3, 4]);
        assert_eq!(run_specialized(by_length, 2, optimize), [0, 2, 3, 4]);
        assert_eq!(run_specialized(by_length, 4, optimize), [8, 2, 3, 4]);
        assert_eq!(run_specialized(folded, 0, optimize), [1, 7, 3, 4]);
    }
}

#[test]
fn an_array_of_specializable_length_can_start_as_zero() {
    let source = "struct S { int n; int a[N]; }; int global[N] = {}; shared int common_values[N] = {};
        void main() {
            for (int i = 0; i < 2; i++) { S s = {}; int local[2][N] = {}; r[i] = s.a[r[2]] + local[1][r[2]]; s.a[3] = local[1][3] = 5; }
            r[2] = global[r[3]]; r[3] = common_values[r[3]];
        }";
    [false, true].into_iter().for_each(|optimize| assert_eq!(run_specialized(source, 6, optimize), [0; 4]));
}

#[test]
fn constant_tables_stay_constant() {
    let source = "const vec2 taps[3] = vec2[](vec2(1, 2), vec2(3, 4), vec2(5, 6));
        layout(location = 0) flat in int i; layout(location = 0) out vec4 o;
        void main() { const float weights[2] = float[](0.25, 0.75); o = taps[i].xyxy * weights[i]; }";
    let spirv = tools::glsl_to_spirv("frag", &complete(source));
    for options in levels(essl()) {
        assert_has(&text_of(("frag", source), &options), &["const vec2 taps[3] =", "const float weights[2] ="]);
        let output = Compiler::new().compile(&Source::spirv_words(&spirv), &options).unwrap();
        assert_has(output.text().unwrap(), &["\nconst vec2 table[3] =", "\nconst float table_1[2] ="]);
        assert_lacks(output.text().unwrap(), &["indexable"]);
    }
    let written = "buffer B { float r[]; }; float t[2] = float[](1, 2); void set(inout float x) { x = 9; }
        void main() { float u[2] = float[](3, 4); if (r[1] > 0) u = float[](5, 6); set(t[int(r[1])]); r[0] = t[int(r[1])] + u[int(r[0])]; }";
    check_same(written).iter().for_each(|text| assert_lacks(text, &["const"]));
}

#[test]
fn webgl_gets_no_choice_or_comma_over_aggregates_and_no_reserved_prefix() {
    let source = "#version 450
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 o; layout(binding = 0) uniform U { int webgl_n, _webgl_m; };
        struct Hit { float t[2]; }; Hit nearer(Hit a, Hit b) { return a.t[0] < b.t[0] ? a : b; }
        void touch() { o.w += 1.0; }
        void main() {
            Hit a = Hit(float[](v.x, v.y)), b = Hit(float[](v.z, v.w));
            for (int i = 0; i < webgl_n; a = b, touch(), i++) { if (v[i] > 0.5) continue; b.t[i % 2] += a.t[_webgl_m]; }
            o.x = nearer(a, b).t[_webgl_m];
        }";
    let spirv = Compiler::new().compile(&Source::glsl(source, Kind::Fragment), &Options::new(Target::Spirv)).unwrap();
    let select = tools::glslang("frag", source.as_bytes(), &["--target-env", "vulkan1.2"]).unwrap();
    for (module, options) in
        [spirv.spirv().unwrap(), &select].into_iter().flat_map(|it| levels(webgl()).map(|options| (it, options)))
    {
        let output = Compiler::new().compile(&Source::spirv_words(module), &options).unwrap();
        let text = output.text().unwrap();
        tools::assert_valid_glsl("frag", text);
        assert_lacks(text, &["?", " webgl_", " _webgl_"]);
        assert!(text.lines().filter(|line| line.contains("for (")).all(|line| !line.contains(',')), "{text}");
    }
}

#[test]
fn no_loop_runs_while_false() {
    let source = "buffer B { float r[]; };
        float pick(float p) { if (p > 0.1) { if (p > 5) return 1.0; p *= 2.0; } return p > 3 ? r[9] : r[8]; }
        void main() { r[0] = pick(r[2]); do { if (r[1] > 3) break; if (r[2] > 1) continue; r[3] = 0; } while (false); }";
    check_same(source).iter().for_each(|text| assert_lacks(text, &["while (false)"]));
}

#[test]
fn row_major_matrices_are_stored_number_by_number() {
    let source = "struct S { float f; mat2x3 m[2]; };
        layout(std430) buffer B { float zero, one; layout(row_major) mat2 m; layout(row_major) S s; S plain; };
        void main() {
            int i = int(one);
            m[i][0] += 7.0; m[0] = vec2(40, 41); m *= m;
            S copy = i > 0 ? s : plain; copy.m[0][1].z = 50.0;
            s.m[i][i].zx = vec2(60, 61); plain = s; s = copy;
        }";
    for text in check_same(source) {
        assert_has(&text, &["struct S_row_major", "m[1].x = ", "s.m[1].matrix[1].z = "]);
        assert_lacks(&text, &[" m = ", " m *= ", " m[0] = ", " s = ", "= s;"]);
    }
}

#[test]
fn two_results_that_are_equal_in_one_arm_keep_their_own_variables() {
    check_same(
        "buffer B { float r[]; };
        void main() {
            float s[2];
            if (r[0] > 1) { s[0] = s[1] = r[3] = r[1] * r[2]; } else { s[0] = 10; s[1] = 20; }
            r[4] = s[0]; r[5] = s[1];
        }",
    );
}

#[test]
fn other_spellings_that_nvidia_gets_wrong_are_avoided() {
    let source = "layout(std430) buffer B { float one_less[4]; uvec4 lanes; mat3 m; float r[]; };
        struct S { float a[1][2]; }; mat3 own = mat3(2);
        float lane(uint x) { return x < 3u ? vec3(5, 6, 7)[x] : 9.0; }
        void main() {
            int i = int(one_less[1]);
            own[i].y = 3.0; m = own; atomicExchange(lanes.y, 0u); lanes.x = lanes[i + 1];
            r[0] = lane(0x1000000u) + lane(uint(i)) + S(float[1][2](float[2](r[1], r[2]))).a[0][1];
        }";
    let [plain, _] = check_same(source);
    assert_has(&plain, &["if (bitCount(0) == 0) {", "m[2] = ", "[min(x, 2u)]"]);
    assert_lacks(&plain, &["own[i].y =", "))).a["]);
}

/// Runs a compute shader on a buffer that starts with a one. Gives both levels' assembly.
#[track_caller]
fn check_spirv(source: &str, expected: [f32; 3]) -> [String; 2] {
    let source = format!("{COMPUTE} layout(binding = 0) buffer B {{ float x; float r[3]; }}; {source}");
    levels(Options::new(Target::Spirv)).map(|options| {
        let (output, mut data) = (try_compile(("comp", &source), &options).unwrap(), [1f32.to_bits(), 0, 0, 0]);
        tools::assert_valid(output.spirv().unwrap());
        Vulkan::new().compute(output.spirv().unwrap(), [1; 3], &mut [(0, Binding::Storage(&mut data))]);
        assert_eq!(data.map(f32::from_bits)[1..], expected);
        tools::disassemble(output.spirv().unwrap())
    })
}

#[test]
fn a_relaxed_argument_is_widened() {
    let source =
        "float twice(float v) { return v * 2.0; } void main() { mediump float low = x; r[0] = twice(low + 3.0); }";
    let [plain, _] = check_spirv(source, [8.0, 0.0, 0.0]);
    let argument = plain.lines().find(|line| line.contains("OpFunctionCall")).unwrap().split(' ').next_back().unwrap();
    assert_lacks(&plain, &[&format!("{argument} RelaxedPrecision")]);
}

#[test]
fn a_variable_lane_of_a_constant_is_masked() {
    let source =
        "void main() { uint i = uint(x); if (i < 3u) r[ivec3(1, 2, 0)[i]] = 5.0; r[0] = vec4(6, 7, 8, 9)[i & 1u]; }";
    for text in check_spirv(source, [7.0, 0.0, 5.0]) {
        assert_eq!(text.matches("OpBitwiseAnd").count(), 2, "{text}");
    }
}

#[test]
fn a_counter_is_not_tested_for_being_at_least_its_start() {
    let source = "void main() {
        int start = int(x);
        for (int i = start; i >= start; i++) { r[0] += 1.0; if (r[0] > 3.5) break; }
    }";
    let [plain, optimized] = &check_spirv(source, [4.0, 0.0, 0.0])[..] else { panic!("two levels") };
    assert!(plain.contains("OpSGreaterThanEqual") && !optimized.contains("OpSGreaterThanEqual"), "{optimized}");
}

#[test]
fn a_back_edge_has_no_earlier_boolean_or_relaxed_float() {
    let loops = [
        "for (int i = 0; i < n; i++) { SET }",
        "for (int i = 0; i < n; i++) { r[2] = flag ? last : 0.0; SET if (x > 7.0) continue; x += 0.5; }",
        "for (int i = 0; i < n; i++) { int j = 0; do { SET } while (++j < n && x < 9.0); }",
        "int i = 0; do { r[2] += flag ? last : 0.0; SET } while (++i < n);",
    ];
    for code in loops {
        let source = format!(
            "void main() {{ mediump float last = 15.0; bool is_set = x > 0.0, flag = x > 5.0; int n = int(x);
                {} r[0] = last; r[1] = float(flag); }}",
            code.replace("SET", "last = 2.0; flag = is_set;")
        );
        let [_, text] = check_spirv(&source, [2.0, 1.0, 0.0]);
        let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace())));
        let is_copy = |id: &str| lines.iter().any(|line| line.starts_with(&[id, "=", "OpCopyObject"]));
        let is_settled =
            |line: &Vec<&str>| matches!(line[..], [_, _, "OpPhi", "%bool", _, _, next, _] if is_copy(next));
        assert!(lines.iter().any(is_settled), "{text}");
        assert_has(&text, &["%last = OpPhi %float"]);
        assert_lacks(&text, &["%last RelaxedPrecision"]);
    }
}

#[test]
fn a_swizzle_of_booleans_is_not_negated_by_not() {
    let around = |code| format!("layout(std430, binding = 0) buffer B {{ vec4 v[16]; }}; void main() {{ {code} }}");
    for code in [
        "v[1].xyz = vec3(not(lessThan(v[0], vec4(1.5)).zyx));",
        "bvec4 less = lessThan(v[0], vec4(1.5)), turned = less.wzyx; v[1] = vec4(not(turned)); v[2] = vec4(turned);",
        "bvec4 less = lessThan(v[0], vec4(1.5)); v[1].xy = vec2(not(bvec2(less.z, less.x)));",
    ] {
        check_same(&around(code)).iter().for_each(|text| assert_lacks(text, &["not("]));
    }
    let unmoved = around("bvec4 less = lessThan(v[0], vec4(1.5)); v[1] = vec4(not(less)); v[2] = vec4(less);");
    assert_has(&check_same(&unmoved)[0], &["not(less)"]);
}

#[test]
fn a_loop_is_continued_from_nested_switches() {
    let source = format!(
        "{COMPUTE} layout(binding = 0) buffer B {{ int one; int r; }};
        void main() {{
            for (int i = 0; i < 3; i++) {{
                r += 1;
                switch (one) {{
                case 1:
                    switch (i) {{ case 0: continue; case 1: r += 10; break; default: continue; }}
                    r += 100;
                    break;
                case 2:
                    r = -1;
                }}
                r += 1000;
            }}
        }}"
    );
    let gl = Gl::new(Api::Es);
    for optimize in [false, true] {
        let (text, mut data) =
            (text_of(("comp", &source), &with(vulkan_to_essl(), |it| it.optimize = optimize)), [1, 0]);
        gl.compute(&text, [1; 3], &mut data);
        assert_eq!(data, [1, 1113], "{text}");
    }
}

#[test]
fn no_loop_holds_a_return() {
    let source = "layout(std430, binding = 0) buffer B { float v[64]; }; int at;
        float find(float x) {
            for (at = 0; at < 40; at++) {
                switch (at & 3) { case 1: for (int j = 0; j < int(v[2]); j++) if (v[at + j] == x) return x * 3.0; }
            }
            return x * 3.0;
        }
        void main() {
            v[60] = find(v[6]); v[61] = float(at); v[62] = find(-v[6]); v[63] = float(at);
            for (v[0] = 0.0; v[0] < 40.0; v[0]++) if (v[0] == v[5]) return;
            v[1] = -1.0;
        }";
    for text in check_same(source) {
        // The body of a test that follows an outermost loop is indented twice.
        let returns = Vec::from_iter(text.lines().filter(|line| line.contains("return")));
        assert!(returns.len() >= 3 && returns.iter().all(|line| !line.starts_with(&" ".repeat(9))), "{text}");
        assert_has(&text, &["for (int j = 0; "]);
    }
}

#[test]
fn a_step_that_outlasts_its_loop_is_not_in_a_header_over_a_break() {
    let around = |code| format!("layout(std430, binding = 0) buffer B {{ float v[64]; }}; void main() {{ {code} }}");
    for code in [
        "for (v[0] = 0.0; v[0] < 40.0; v[0]++) if (v[0] == v[2]) break;",
        "float sum = 0.0; for (int i = 0; i < 40; sum += 2.0) { if (v[i] == 2.0) break; i++; } v[0] = sum;",
    ] {
        check_same(&around(code)).iter().for_each(|text| assert_lacks(text, &["++) {", "+= 2.0) {"]));
    }
    let [plain, _] = check_same(&around("int i; for (i = 0; i < 40; i++) v[i] += 1.0; v[0] = float(i);"));
    assert_has(&plain, &["i++) {"]);
}

#[test]
fn no_loop_carries_an_undefined_value() {
    let around = |code| {
        format!(
            "layout(std430, binding = 0) buffer B {{ float v[64]; }}; void main() {{ vec2 found; {code} v[0] = length(found); }}"
        )
    };
    for text in check_same(&around("for (int i = 1; i < 40; i++) if (v[i] == 7.0) found = vec2(v[2] * 3.0);")) {
        assert_has(&text, &["vec2 found = vec2(0.0);"]);
    }
    assert_has(&check_same(&around("if (v[1] == 1.0) found = vec2(3.0);"))[0], &["vec2 found;"]);
}

#[test]
fn no_lane_is_taken_from_a_constructor_that_converts() {
    let source = "layout(std430, binding = 0) buffer B { vec4 v[16]; };
        void main() { vec4 a = v[1] * 1.5; v[0] = vec4(ivec3(ivec2(a.yw), 1).y, ivec2(int(a.y)).y, vec3(a.xy, 1.0).zy); }";
    let [plain, _] = check_same(source);
    assert_has(&plain, &["= ivec3(ivec2(a.yw), 1);", "= ivec2(int(a.y));", "vec3(a.xy, 1.0).zy"]);
}

#[test]
fn a_bit_number_is_signed_before_abs() {
    let source =
        "layout(std430, binding = 0) buffer B { float v[64]; }; void main() { v[5] = abs(findLSB(uint(v[0]))); }";
    check_same(source).iter().for_each(|text| assert_has(text, &["abs(max(-1, "]));
}

#[test]
fn halves_need_no_16_bit_types() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 1) in; layout(binding = 0) buffer B { uint w[4]; };
        void main() {
            w[0] = uint(float16BitsToUint16(float16_t(float(uint16BitsToFloat16(uint16_t(w[0]))) * 2.0)));
            w[1] = packFloat2x16(f16vec2(vec2(unpackFloat2x16(w[1])).yx));
            w[2] = floatBitsToUint(float(float16_t(uintBitsToFloat(w[2]))));
            w[3] = uvec2(float16BitsToUint16(f16vec2(vec2(uint16BitsToFloat16(u16vec2(uvec2(w[3], w[3] >> 16)))) * 4.0))).y;
        }";
    for options in levels(vulkan_to_essl()) {
        let (text, mut data) =
            (text_of(("comp", source), &options), [0xdead_3c00_u32, 0x3c00_4000, 0x3f80_0001, 0x3c00_0000]);
        assert_lacks(&text, &["#extension"]);
        Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
        assert_eq!(data, [0x4000, 0x4000_3c00, 0x3f80_0000, 0x4400]);
    }
}

#[test]
fn signed_extremes_are_atomic_in_a_buffer_of_words() {
    let source = "#extension GL_EXT_scalar_block_layout : require
        layout(local_size_x = 8) in; layout(scalar, binding = 0) buffer B { int least; ivec3 rest; };
        void main() {
            int own = int(gl_LocalInvocationIndex) - 5;
            atomicMin(least, own); atomicMax(rest.x, own);
            if (own == 0) rest.z = atomicMax(rest.y, -9);
        }";
    let mut data = [3, -20, -7, 0];
    Gl::new(Api::Es).compute(&text_of(("comp", source), &vulkan_to_essl()), [1; 3], &mut data);
    assert_eq!(data, [-5, 2, -7, -7]);
}

#[test]
fn an_atomic_store_and_a_wide_shift_count_compile() {
    let store = "#extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x = 1) in; layout(binding = 0) writeonly buffer B { uint done; };
        void main() { atomicStore(done, 1u, gl_ScopeDevice, 0, 0); }";
    let mut data = [0_u32];
    Gl::new(Api::Es).compute(&text_of(("comp", store), &vulkan_to_essl()), [1; 3], &mut data);
    assert_eq!(data, [1]);

    let shift = "#extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 1) in; layout(std430) buffer A { ivec2 x; int64_t n; }; void main() { x = x << n; }";
    let mut data = [1, 3, 2, 0];
    Gl::new(Api::Core).compute(&text_of(("comp", shift), &Options::new(Target::Glsl)), [1; 3], &mut data);
    assert_eq!(data, [4, 12, 2, 0]);
}

#[test]
fn an_unused_image_needs_no_format_and_an_extension_goes_by_its_offered_name() {
    let unused = "writeonly uniform image3D volume; out vec4 c; void main() { c = vec4(1); }";
    assert_lacks(&text_of(("frag", unused), &essl()), &["volume"]);
    let angle = with(webgl(), |it| it.gl.extensions = Some(vec!["GL_ANGLE_clip_cull_distance".into()]));
    let output = try_compile(("vert", "void main() { gl_CullDistance[0] = 1.0; }"), &angle).unwrap();
    assert_has(output.text().unwrap(), &["#extension GL_ANGLE_clip_cull_distance"]);
}

#[test]
fn a_loops_header_has_no_compound_condition() {
    let source = "layout(std430, binding = 0) buffer B { float v[64]; };
        void main() { for (int i = 1; v[i] < 9.0 && i < int(v[5]); i++) v[i + 20] = -1.0;
            while (v[2] < 9.0 && v[3] > 0.0) { v[2] += 2.0; v[3] -= 1.0; } }";
    for text in check_same(source) {
        let headers = Vec::from_iter(text.lines().filter(|line| line.contains("for (") || line.contains("while (")));
        assert!(headers.len() == 2 && !headers.concat().contains("&&"), "{text}");
    }
}

#[test]
fn a_member_does_not_hide_the_type_of_a_later_one() {
    let source = "struct Light { float power; }; layout(std430, binding = 0) buffer B { float Light; Light a, b; } it;
        void main() { it.a = it.b; it.Light = 5.0; }";
    for text in check_same(source) {
        assert!(text.contains("float Light;") && text.contains("Light_t a;"), "{text}");
    }
}

#[test]
fn bit_numbers_lanes_and_constant_members_have_safe_spellings() {
    let source = "layout(std140, binding = 0) buffer B { vec4 v[16]; }; struct S { int a; float b; }; S s = S(7, 2.0);
        void main() { v[1].x = min(findMSB(uint(v[0].x)), int(v[0].z)); v[1].y = int[](s.a, 3)[int(v[0].x)];
            vec4 ends = v[2]; int lane = 0; for (int i = 0; i < ends[lane & 3]; i++) { lane++; v[3].x += 1.0; } }";
    for text in check_same(source) {
        assert_has(&text, &["min(max(-1, ", "(7, 3)", "break;"]);
    }
}

#[test]
fn a_variable_column_is_stored_whole() {
    let source = "layout(std140, binding = 0) buffer B { vec4 v[16]; };
        void main() { mat3 m[2] = mat3[](mat3(1), mat3(2)); int i = int(v[0].y);
            m[0][i].xz = v[2].xy; m[i][2].y = 7.0; v[3].xyz = m[0][1] + m[1][2]; }";
    check_same(source).iter().for_each(|text| assert_lacks(text, &["].xz = ", "[2].y = "]));
}

#[test]
fn variable_lanes_and_returned_arrays_have_safe_spellings() {
    let source = "layout(std430, binding = 0) buffer B { vec4 v; ivec4 n; };
        vec2[1] pair(float x) { return vec2[1](vec2(x)); }
        void main() { int i = int(v.z); n.x = atomicMin(n[i], floatBitsToInt(-1.0)); v.x = ivec3(int(v.w))[i] + pair(v.y)[0].x; }";
    let [plain, optimized] = check_same(source);
    assert_has(&optimized, &["atomicMin(n.z, "]);
    assert_lacks(&plain, &["(n[", "ivec3(", "return vec2[1]("]);
}

#[test]
fn a_copied_matrix_is_rebuilt_where_a_variable_column_changes() {
    let source = "layout(std430, binding = 0) buffer B { mat2 m; vec4 r; };
        void main() { mat2 own = m, copy = own; int i = int(m[0].y); own[i].x = 7.0; r = vec4(own[i], copy[i]); }";
    check_same(source).iter().for_each(|text| assert_has(text, &[" = mat2(", " == 1 ? "]));
}

#[test]
fn a_struct_from_a_buffer_is_passed_through_a_variable() {
    let source = "struct S { float a; }; layout(std430, binding = 0) coherent buffer B { float r; S s; };
        float twice(const S it) { return it.a * 2.0; } void main() { r = twice(s); }";
    let module = tools::glsl_to_spirv("comp", &complete(&format!("{COMPUTE} {source}")));
    let output = Compiler::new().compile(&Source::spirv_words(&module), &with(essl(), |it| it.optimize = false));
    assert_lacks(output.unwrap().text().unwrap(), &["twice(s)"]);
}

#[test]
fn a_uniform_block_of_words_grows_with_its_last_array() {
    for (member, a) in [("int a[N];", "a"), ("S s;", "s.a"), ("S s[1];", "s[0].a")] {
        let source = format!(
            "#extension GL_EXT_scalar_block_layout : require\n{COMPUTE} layout(constant_id = 0) const int N = 2;
            struct S {{ int a[N]; }}; layout(scalar, binding = 1) uniform U {{ int first; {member} }};
            layout(binding = 0) buffer B {{ int r; }}; void main() {{ r = {a}[N - 1] + 100 * {a}[r]; }}"
        );
        let text = text_of(("comp", &source), &vulkan_to_essl()).replacen('\n', "\n#define SPEC_CONSTANT_0 9\n", 1);
        let (gl, mut data) = (Gl::new(Api::Es), [7]);
        gl.uniform_buffer(1, &Vec::from_iter(0..12));
        gl.compute(&text, [1; 3], &mut data);
        assert_eq!(data, [809], "{text}");
        assert_lacks(&text, &["_words[1];"]);
    }
}

#[test]
fn nested_constant_members_and_the_lanes_of_all_atomics_have_safe_spellings() {
    let source =
        "layout(std430, binding = 0) buffer B { vec4 v; ivec2 n; }; struct S { vec2 a; }; struct T { int k; S s; };
        T t = T[](T(1, S(vec2(6, 7))), T(2, S(vec2(0))))[0];
        void main() { v.xy = vec2[](t.s.a, vec2(2))[int(v.x)]; atomicXor(n[n.y & 1], 1); }";
    for text in check_same(source) {
        assert_has(&text, &["vec2(6.0, 7.0), vec2(2.0)", "atomicXor(n.y, 1)"]);
    }
}

#[test]
fn a_step_does_not_assign_a_constant() {
    let source = "layout(std430, binding = 0) buffer B { float v[64]; };
        void main() { float last = 1.0; for (; v[1] < 9.0; last = 7.0) { if (v[2] > v[1]) break; v[1]++; } v[0] = last; }";
    check_same(source).iter().for_each(|text| assert_lacks(text, &["for ("]));
}

#[test]
fn a_bound_that_the_counter_may_miss_is_tested_in_the_body() {
    let around = |code: &str| {
        let code = code.replace("BODY", "if (v[0] > 12.0) break; v[0] += 1.0; v[1] += float(int(i) & 15);");
        format!("layout(std430, binding = 0) buffer B {{ float v[64]; }}; void main() {{ {code} }}")
    };
    for code in [
        "for (int i = 0; i >= 0; i++) { BODY }",
        "for (int i = 3;; i -= 2) { if (!(9 > i)) break; BODY }",
        "for (uint i = 70u; i < 80u; i--) { BODY }",
        "for (uint i = 0u; i != 0xffffffffu; i++) { BODY }",
        "int i = 0; while (i < 1) { BODY i += -1; }",
        "int i = 0; do { BODY i++; } while (i >= 0);",
        "for (int i = 0; i >= 0; i = 1 + i) { BODY }",
        "int i = 0; while (i >= 0) { BODY v[2] += float((i + 1) * (i - 1)); i++; }",
    ] {
        for text in check_same(&around(code)) {
            let mut headers = text.lines().filter(|line| line.contains("for (") || line.contains("while ("));
            assert!(
                headers.all(|line| line.contains(";; ") || !line.contains(" i ") && !line.contains("(i ")),
                "{text}"
            );
        }
    }
    for (code, header) in [
        ("for (int i = 90; i >= 0; i--) { BODY }", "; i >= 0; i--)"),
        ("int i = 1; while (i < 60) { v[0] += v[i + 1] - v[i - 1]; i++; }", "i < 60"),
        ("for (uint i = 0u; i < 90u; i++) { BODY }", "; i < 90u; i++)"),
    ] {
        check_same(&around(code)).iter().for_each(|text| assert_has(text, &[header]));
    }
}
