//! The output hides from NVIDIA's OpenGL what it would misjudge about memory, and still computes the same.

use crate::spellings::{check_same, levels};
use crate::*;

const ALWAYS: &str = "bitCount(0) == 0";

/// Runs `code` on a buffer in which each float is its own index. Gives both levels' text, each on one line.
fn run(globals: &str, code: &str) -> [String; 2] {
    let block = "layout(std430, binding = 0) buffer B {
        uint count; float one, a[2]; vec2 v[2]; mat2 m[2]; layout(row_major) mat2 rows[2]; float r[]; } b;";
    check_same(&format!("{block} {globals} void main() {{ int i = int(b.one); {code} }}"))
        .map(|text| Vec::from_iter(text.split_whitespace()).join(" "))
}

#[track_caller]
fn assert_isolates(globals: &str, code: &str, access: &str) {
    for text in run(globals, code) {
        let start = format!("if ({ALWAYS}) {{ ");
        let mut guarded = text.split(&start).skip(1);
        assert!(guarded.any(|rest| rest.split(';').next().unwrap().contains(access)), "{text}");
    }
}

#[test]
fn a_write_that_a_load_could_miss_has_a_block_of_its_own() {
    for (code, write) in [
        ("b.r[0] = float(atomicAdd(b.count, 5u)); b.r[1] = float(b.count); b.count = 0u;", "atomicAdd(b.count"),
        ("b.a[i] = 77.0; b.one = b.a[1] + 32.0;", "b.a["),
        ("float old[2] = b.a; b.a[i] = 77.0; float new[2] = b.a; b.one = old[i] + new[i];", "b.a["),
        ("b.a[i] = 77.0; for (int k = 0; k < 40; k++) b.one += b.a[k & 1];", "b.a["),
        ("b.rows[i][1].x = 7.0; b.rows[0][1].x = 8.0;", "b.rows[0][1].x = 8.0"),
    ] {
        assert_isolates("", code, write);
    }
}

#[test]
fn nested_variables_are_isolated_too() {
    let store = "g[0][0] = g[0][1] = g[1][0] = g[1][1] = 1.0; g[i][1] = 7.0; b.one = g[1][1];";
    assert_isolates("shared float g[2][2];", store, "[1] = 7.0");
    assert_isolates("float g[2][2];", store, "[1] = 7.0");
    let code = "g.n = 1u; atomicAdd(g.n, 5u); b.one = float(g.n);";
    assert_isolates("struct S { uint n; }; shared S g;", code, "atomicAdd(g.n");
}

#[test]
fn a_load_that_could_move_past_the_write_of_a_lane_has_a_block_of_its_own() {
    assert_isolates("", "mat2 old = b.m[0]; b.m[0][1].y = 77.0; b.one = determinant(old);", "b.m[0]");
    assert_isolates("", "vec2 old = b.v[1]; b.v[i][i] = 77.0; b.one = length(old) > 20.0 ? 2.0 : 3.0;", "b.v[1]");
    let code = "mat2 old = b.rows[1]; b.rows[1][0][i] = 77.0; b.one = determinant(old);";
    run("", code).iter().for_each(|text| assert_lacks(text, &["? b.rows[1] :", "b.rows[1][0][i]"]));
}

#[test]
fn no_index_shows_where_an_open_array_ends() {
    for (code, access) in [
        ("b.r[i] = 77.0; b.r[0] = 88.0;", "b.r[zero] = 88.0"),
        ("float old = b.r[1]; b.r[i] = 77.0; b.one = old;", "b.r[1 + zero]"),
        ("for (int k = 0; k < 40; k++) b.r[k] += 1.0;", "b.r[k + zero]"),
    ] {
        run("", code).iter().for_each(|text| assert_has(text, &["int zero = bitCount(0);", access]));
    }
}

#[test]
fn ordinary_accesses_stay_as_they_are() {
    for (globals, code) in [
        ("", "b.a[i] += b.r[0]; b.r[1] = b.a[i - 1];"),
        ("", "for (int k = 0; k < int(b.a[1]); k++) b.r[k + 1] += b.r[k];"),
        ("", "b.one = float(atomicAdd(b.count, 1u)) + 5.0; atomicExchange(b.count, 0u);"),
        ("shared float g[2];", "g[0] = g[1] = 1.0; g[i] = 7.0; b.one = g[1];"),
        ("shared uint n;", "n = 1u; atomicAdd(n, 5u); b.one = float(n);"),
        ("float g[9][9];", "for (int k = 0; k < 81; k++) g[k / 9][k % 9] = b.one + 1.0; b.one = g[1][1];"),
    ] {
        run(globals, code).iter().for_each(|text| assert_lacks(text, &["bitCount"]));
    }
}

#[test]
fn a_lone_stage_that_rereads_a_buffer_links_with_one_that_does_not() {
    let block = "layout(std430, binding = 0) buffer B { uint n; } b;";
    let vertex = format!("{block} void main() {{ gl_Position = vec4(b.n); }}");
    let fragment = format!("{block} out uint o; void main() {{ atomicAdd(b.n, 5u); o = b.n; }}");
    let [vertex, fragment] =
        [("vert", &*vertex), ("frag", &*fragment)].map(|stage| text_of(stage, &Options::new(Target::Glsl)));
    assert_has(&fragment, &[ALWAYS]);
    Gl::new(Api::Core).link(&[("vert", &*vertex), ("frag", &*fragment)]).unwrap();
}

#[test]
fn local_variables_do_not_raise_the_version() {
    let source = "#version 300 es\nprecision highp float; uniform int i; out vec4 o;
        void main() { vec4 g[2]; g[0] = g[1] = vec4(1); g[i].y = 7.0; o = g[1]; }";
    assert_has(&text_of(("frag", source), &essl()), &[ALWAYS]);
    assert_lacks(&text_of(("frag", source), &with(essl(), |it| it.gl.version = Some(300))), &["bitCount", "if ("]);
}

#[test]
fn matrices_go_to_a_buffer_column_by_column() {
    let code = "mat2 both[2] = b.m; b.m = mat2[2](both[1], both[0]);";
    for text in run("", code) {
        assert_has(&text, &["b.m[0][0] = ", "b.m[1][1] = "]);
        assert_lacks(&text, &["b.m = "]);
    }
}

#[test]
fn long_arrays_make_no_long_text() {
    for length in ["const int N = 1000;", "layout(constant_id = 0) const int N = 4;"] {
        let source = format!(
            "{length} layout(binding = 0) buffer B {{ int i; vec4 v; }}; shared vec4 s[N];
            void main() {{ s[i][i] = 1.0; vec4 all[N] = s; all[i + 1] = v; v = all[i]; }}"
        );
        let text = text_of(("comp", &source), &vulkan_to_essl());
        assert!(text.contains(ALWAYS) && text.len() < 1000, "{text}");
    }
    let source = "layout(std430, binding = 0) buffer B { float x, one; mat2 m[9]; };
        void main() { mat2 own[9] = m; own[int(one)] = own[8]; m = own; }";
    check_same(source).iter().for_each(|text| assert_has(text, &["for ("]));
}

#[test]
fn a_target_without_bit_functions_gets_none() {
    let source = "#version 430\nbuffer B { int n; }; out vec4 c; void main() { atomicAdd(n, 1); c = vec4(n); }";
    let options = with(Options::new(Target::Glsl), |it| {
        it.gl.version = Some(330);
        it.gl.extensions = Some(vec!["GL_ARB_shader_storage_buffer_object".to_owned()]);
    });
    // glslang lacks this extension's atomics, and so cannot check the text.
    let output = Compiler::new().compile(&Source::glsl(source, Kind::Fragment), &options).unwrap();
    assert_lacks(output.text().unwrap(), &["bitCount"]);
}

#[test]
fn a_matrix_with_a_copy_changes_as_a_whole() {
    let code = "g = b.m[0]; mat2 old = g; g[1].y = 77.0; g[0] = b.v[0]; g[0][i] = 5.0; b.m[0] = g; b.m[1] = old;";
    run("mat2 g;", code).iter().for_each(|text| assert_lacks(text, &["[1].y = ", "g[0] = ", "g[1] = "]));
    let code = "S old = S(b.m[0], 1.0), new = old; if (i > 0) new.m[1].x = 77.0; b.m[0] = new.m; b.m[1] = old.m;";
    run("struct S { mat2 m; float x; };", code).iter().for_each(|text| assert_lacks(text, &["[1].x = "]));
    let [plain, _] = run("", "mat2 own = mat2(1); own[1].x = b.one; b.v[0] = own * b.v[1];");
    assert_has(&plain, &["own[1].x = "]);
}

#[test]
fn a_store_stays_when_an_atomic_and_another_store_follow() {
    let run = |globals: &str, code: &str| {
        let source = format!(
            "layout(local_size_x = 1) in; layout(std430, binding = 0) buffer B {{ uint n, old; }}; {globals}
            void main() {{ {code} }}"
        );
        levels(essl()).map(|options| {
            let (text, mut data) = (text_of(("comp", &source), &options), [1_u32, 2]);
            Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
            (data, text.contains("memoryBarrier"))
        })
    };
    assert_eq!(run("", "n = 5u; old = atomicAdd(n, 1u); n = 9u;"), [([9, 5], true); 2]);
    assert_eq!(run("shared uint s;", "s = 5u; old = atomicAdd(s, 1u); s = 9u; n = s;"), [([9, 5], true); 2]);
    assert_eq!(
        run("", "for (uint i = 0u; i < 3u; i++) { old += atomicAdd(n, 1u); n = 10u + i; }"),
        [([12, 24], true); 2]
    );
    assert_eq!(run("", "old = 5u; atomicAdd(n, 1u); old = 9u;"), [([2, 9], false); 2]);
}
