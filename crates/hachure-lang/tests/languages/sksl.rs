//! What SkSL computes, and what it refuses.

use crate::{Compiled, assert_draws, assert_refused, compile_sksl};
use hachure_lang::Input;
use hachure_lang::sksl::{Child, Options};

/// A fragment program in which `u` is `(0, 1, 2, 3)`, though the compiler cannot know that.
fn program(globals: &str, body: &str) -> Compiled {
    compile_sksl(&format!("in half4 u; {globals} half4 main() {{ {body} }}"), &Options::default())
}

fn effect(text: &str) -> Compiled {
    compile_sksl(text, &Options::default())
}

#[test]
fn operands_are_evaluated_from_left_to_right() {
    let body =
        "half x = u.y; half a = x + (x = 5); half y = u.y; y += (y = 5); half z = u.z; return half4(a, y, z++, z);";
    assert_draws(program("", body), [6.0, 6.0, 2.0, 3.0]);
}

#[test]
fn outputs_are_copied_back_from_left_to_right() {
    let globals = "half g = 1; half set(out half a, out half b) { b = 3; a = 2; return g; }";
    assert_draws(
        program(globals, "half x; half seen = set(g, x); set(x, x); return half4(g, x, seen, 0);"),
        [2.0, 3.0, 1.0, 0.0],
    );
}

#[test]
fn the_index_of_an_output_is_evaluated_once_before_the_call() {
    let globals = "int i = 0; void bump(inout half x) { i = 2; x += 5; }";
    assert_draws(program(globals, "half4 v = u; bump(v[i++]); return v + half(i);"), [7.0, 3.0, 4.0, 5.0]);
}

#[test]
fn short_circuits_skip_effects() {
    let body =
        "half4 n = half4(0); bool no = u.x > 0; bool a = no && ++n.x > 0, b = !no || ++n.y > 0, c = no ^^ ++n.z > 0;
        no ? ++n.x : (n.w += 2); return n;";
    assert_draws(program("", body), [0.0, 0.0, 1.0, 2.0]);
}

#[test]
fn swizzles_can_be_targets_and_hold_constants() {
    assert_draws(program("", "half4 v = u; v.wzx.yx = v.yz; v.zyx[int(u.z)] = 9; return v;"), [9.0, 1.0, 1.0, 2.0]);
    assert_draws(program("", "return u.B0R1 + u.w.0x0x;"), [3.0, 3.0, 2.0, 4.0]);
}

#[test]
fn matrices_are_stored_by_column() {
    assert_draws(program("", "half2x2 m = half2x2(u); return half4(m * u.yz, u.yz * m);"), [4.0, 7.0, 2.0, 8.0]);
    assert_draws(program("", "return half4(half2x2(u) + 1) + half3x3(half2x2(u))[2].xyz0;"), [1.0, 2.0, 4.0, 4.0]);
}

#[test]
fn one_nan_makes_aggregates_unequal() {
    let body = "S s = S(half2(1, u.x / u.x), 2); return half4(s == s, s != s, s.v.y == s.v.y, s.v.x == s.v.x);";
    assert_draws(program("struct S { half2 v; int i; };", body), [0.0, 1.0, 0.0, 1.0]);
}

#[test]
fn literals_adapt_after_they_are_folded() {
    assert_draws(
        program("", "half a = 1 / 2; return half4(a, u.z * 2, sqrt(4), smoothstep(3, 1, u.y));"),
        [0.0, 4.0, 2.0, 1.0],
    );
}

#[test]
fn a_variable_outlives_its_case() {
    let body =
        "half4 c = u; switch (int(u.y)) { case 1: half k = 4; default: c.x = k; break; case 2: c.y = 9; } return c;";
    assert_draws(program("", body), [4.0, 1.0, 2.0, 3.0]);
}

#[test]
fn blend_modes_follow_the_w3c() {
    let blend = |mode: &str| {
        program("", &format!("return blend_{mode}(half4(0.25, 0.5, 0.75, 1) * u.y, half4(0.5, 0.25, 1, 1));"))
    };
    assert_draws(blend("hard_light"), [0.25, 0.25, 1.0, 1.0]);
    assert_draws(blend("color_dodge"), [2.0 / 3.0, 0.5, 1.0, 1.0]);
    assert_draws(blend("color_burn"), [0.0, 0.0, 1.0, 1.0]);
    assert_draws(blend("soft_light"), [0.375, 0.25, 1.0, 1.0]);
    assert_draws(blend("color"), [0.205, 0.455, 0.705, 1.0]);
    assert_draws(program("", "return blend_src_over(u / 6, half4(1));"), [0.5, 4.0 / 6.0, 5.0 / 6.0, 1.0]);
}

#[test]
fn a_linked_child_starts_afresh_at_each_call() {
    let text = "const float k = 4; float calls = 1; half4 main(float2 p) { calls += 1; return half4(p, calls, k); }";
    let children = [("image", Child::Effect(Input { name: "image", bytes: text.as_bytes() }))];
    let options = Options { children: &children, ..Options::default() };
    let parent = "uniform shader image; uniform colorFilter same;
        half4 main(float2 p) { return same.eval(image.eval(p) + image.eval(p.yy)); }";
    assert_draws(compile_sksl(parent, &options), [1.0, 2.0, 4.0, 8.0]);
}

#[test]
fn linked_names_cannot_collide() {
    let text = "uniform shader c; uniform float u; half4 main(float2 p) { return c.eval(p * u); }";
    let children = [("a", Child::Effect(Input { name: "a", bytes: text.as_bytes() }))];
    let parent =
        "uniform shader a; uniform float a_u; uniform shader a_c; half4 main(float2 p) { return a.eval(p * a_u); }";
    assert_refused(
        compile_sksl(parent, &Options { children: &children, ..Options::default() }),
        &["`a_u` and `a.u` would both be called `a_u`", "`a_c` and `a.c`"],
    );
}

#[test]
fn an_operator_that_overflows_is_constant_and_a_built_in_is_not() {
    let body = "const float local = -k * 2; return half4(k > 3e38, local < -3e38, 0, 0);";
    assert_draws(program("const float k = 1e38 * 10;", body), [1.0, 1.0, 0.0, 0.0]);
    assert_refused(program("", "const float k = pow(1e38, 2); return u;"), &["constant"]);
}

#[test]
fn several_errors_are_reported_without_cascades() {
    let text =
        "half4 main(float2 p) {\n float a = lenght(p);\n float b = a + ;\n int c = b * a;\n return half4(a) + true;\n}";
    assert_refused(
        effect(text),
        &["2: unknown function `lenght` (did you mean `length`?)", "3: expected an expression", "5: `+` cannot take"],
    );
}

#[test]
fn es2_limits_name_the_way_out() {
    let text = "half4 main(float2 p) { half4 c = half4(0); while (c.x < p.y) { c += 1; } return c; }";
    assert_refused(effect(text), &["`#version 300` or `--lenient` lifts the limits"]);
    assert_draws(compile_sksl(text, &Options { is_lenient: true, ..Options::default() }), [1.0; 4]);
    assert_draws(effect(&format!("#version 300\n{text}")), [1.0; 4]);
}

#[test]
fn pasted_glsl_gets_hints() {
    let text = "#define A 1\nhalf4 main(float2 p) {\n float x = A + 1.0f;\n float2 q = gl_FragCoord.xy;\n return texture(1, p); }";
    assert_refused(
        effect(text),
        &["1: SkSL has no preprocessor", "no `f` suffix", "the parameter of `half4 main", "image.eval(xy)"],
    );
}

#[test]
fn main_may_change_its_parameter_and_return_anywhere() {
    let helper = "half f(half x) { if (x > 1) { return 3; } return x; }";
    let late = "half4 main(float2 p) { p *= 0; p.x += 2; return half4(p, f(p.x), f(p.y + 1)); }";
    assert_draws(effect(&format!("{helper} {late}")), [2.0, 0.0, 3.0, 1.0]);
    let early = "half4 main(float2 p) { p = p * 0 + 2; if (p.x > 1) { return half4(f(p.y)); } return half4(0); }";
    assert_draws(effect(&format!("{helper} {early}")), [3.0; 4]);
}

#[test]
fn a_constant_remainder_has_the_sign_of_its_dividend() {
    assert_draws(program("", "return half4(-7 % 3, 7 % -3, 0, 0);"), [-1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn an_output_cannot_take_the_location_of_the_color() {
    assert_refused(program("layout(location = 0) out half4 o;", "o = u; return u;"), &["overlaps"]);
}
