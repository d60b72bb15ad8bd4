//! Operations and constructs that the old versions lack.

use super::{assert_refused, check};
use crate::harness::assert_has;
use hachure_testkit::tools;

#[test]
fn a_switch_keeps_its_fall_through_and_its_jumps() {
    check(
        "",
        "float sum = 0.0;
        for (int i = 0; i < 3; i++) {
            switch (x + i) {
                case 0: sum += 0.1;
                case 1: case 5: sum += 0.2; if (y > 3) break; sum *= 0.5;
                default: sum += 0.05; if (y == 2) continue;
                case 3: sum -= 0.3; break;
                case 7: if (y == 1) { colour = vec4(1); return; }
            }
            sum += 0.01;
        }
        colour = vec4(sum);",
    );
}

#[test]
fn a_loop_that_counts_keeps_its_header() {
    let code = "float sum = 0.0;
        for (int i = 0; i < 5; i++) sum += uv.x * float(i);
        for (float t = 1.0; 0.0 < t; t -= 0.25) { if (t == uv.y + 0.0625) continue; sum -= t; }
        colour = vec4(sum * 0.1);";
    assert_has(&check("", code), &["for (int i = 0; i < 5; i++) {", "for (float t = 1.0; t > 0.0; t -= 0.25) {"]);
}

#[test]
fn any_other_loop_becomes_a_for() {
    let code = "int a = x + 1, b = y + 1, rounds = 0, last;
        while (a != b) { if (a > b) a -= b; else b -= a; rounds++; }
        do { b = b * 2 + 1; } while (b < 9);
        for (last = 0; last < 6; last++) if (last * last > x + y) break;
        float sum = 0.0;
        for (int i = 0, j = 9; i < x; i++, j -= 2) { if (i == y) continue; sum += float(j); }
        colour = vec4(a + rounds, b, last, sum) / 32.0;";
    assert_has(&check("", code), &["forever < 1; forever += 0) {", "for (int i = 0; i != -1; i++) {", " < 6; last"]);
    let unfit = "#version 100\nvoid main() { while (gl_FragCoord.x > 1.0) {} }";
    assert!(tools::check_webgl1(&[("frag", unfit)]).unwrap_err().contains("while"), "the check must know the rule");
}

#[test]
fn no_header_has_a_bound_that_its_counter_moves_away_from() {
    let code = "float sum = 0.0;
        for (int i = 0; i >= 0; i++) { if (i > x) break; sum += 1.0; }
        for (int j = 2; j < 5; j--) { if (j < -y) break; sum += 0.5; }
        for (uint k = 0u; float(k) < uv.x * 4.0; k++) sum += 0.25;
        colour = vec4(sum / 32.0);";
    assert_has(&check("", code), &["i = 0; i != -1; i++) {", "j = 2; j != 3; j--) {", "k = 0; k != (-1); k++) {"]);
}

#[test]
fn a_bound_that_the_counter_reaches_stays_in_the_header() {
    let code = "float sum = 0.0;
        int i = 1;
        while (i < 40) { sum += sin(float(i + 1) * uv.x) * cos(float(i - 1)); i++; }
        for (uint k = 45u; k != 0u; k--) sum += sin(sum + uv.y) * 0.01;
        colour = vec4(sum / 32.0);";
    assert_has(&check("", code), &["i = 1; i < 40; i++) {", "k = 45; k != 0; k--) {"]);
}

#[test]
fn arrays_are_built_copied_and_returned() {
    let declarations = "struct S { float weights[2]; vec2 at; };
        const float TABLE[6] = float[](0.1, 0.9, 0.3, 0.7, 0.5, 0.2);
        float[2] swapped(float pair[2]) { return float[](pair[1], pair[0]); }
        void halve(inout float part) { part *= 0.5; }";
    let code = "S one = S(float[](uv.x, uv.y), uv), other = S(swapped(one.weights), uv.yx);
        S chosen = x > y ? one : other;
        for (int i = 0; i < y; i++) chosen.weights = swapped(chosen.weights);
        halve(chosen.weights[x / 4]);
        colour = vec4(chosen.weights[0], chosen.weights[1], TABLE[x % 6], one == other);";
    check(declarations, code);
}

#[test]
fn only_counters_stay_indices() {
    let code = "float cells[9]; vec4 v = uv.xyxy; mat3 m = mat3(uv.x);
        for (int i = 0; i < 8; i++) cells[i + 1] = float(i) * uv.y / 8.0;
        cells[0] = 0.5;
        cells[y] += 0.25;
        v[x / 2] = 0.0;
        m[x / 3][y / 3] = 0.75;
        colour = vec4(cells[x], v[y / 2], m[y / 3][x / 3], (v * 0.5)[x % 4]);";
    assert_has(&check("", code), &["cells[i + 1] ="]);
}

#[test]
fn remainders_and_bits_are_exact_for_negative_numbers_too() {
    check(
        "",
        "int n = x * 8 + y - 30; colour = vec4(n & 13, n >> 2, (n | 6) - (n ^ -3), ~n + (n << 1) + (n & ~3)) / 64.0;",
    );
    check("", "ivec2 n = ivec2(x - 4, y - 3); colour = vec4(n & ivec2(1, 6), ivec2(x, y) % ivec2(3, y + 1)) / 8.0;");
    check("", "ivec2 n = ivec2(x - 4, y - 3); colour = vec4(abs(n) + sign(n), clamp(n, -1, 2) + min(n, n.yx)) / 8.0;");
}

#[test]
fn small_unsigned_integers_are_signed_ones() {
    let code = "uint n = uint(uv.x * 8.0), sum = 0u;
        colour = vec4(n / 3u, n % 3u, max(n, 4u), n > 5u) / 8.0;
        for (uint i = 0u; i < n; i++) colour.w += float(i) / 64.0;";
    assert!(!check("", code).contains("uint"));
}

#[test]
fn what_would_depend_on_32_bits_is_refused() {
    for version in [100, 120] {
        assert_refused(version, "", "colour = vec4(uint(x) - 1u < 4u);", "an unsigned integer that may be large");
        assert_refused(version, "", "colour = vec4(uint(uv.x) * 1664525u);", "an unsigned integer that may be large");
        assert_refused(version, "", "colour = vec4(x * 747796405);", "an integer as large as 747796405");
        assert_refused(version, "", "colour = vec4(x ^ y);", "bit operations");
        assert_refused(version, "", "colour = vec4(floatBitsToInt(uv.x));", "the bits of a float");
    }
}

#[test]
fn rounding_is_exact_at_the_halves() {
    let code = "float t = float(x * 8 + y - 32) * 0.25, whole, part = modf(t, whole);
        colour = vec4(trunc(t), roundEven(t), whole + part * 2.0, roundEven(vec2(0.49999997, t + 0.5))[y % 2]) / 16.0;";
    check("", code);
}

#[test]
fn later_functions_are_spelled_out() {
    check("", "vec2 t = uv * 2.0 - 1.0; colour = vec4(sinh(t.x), cosh(t.y), tanh(t * vec2(3, 200)));");
    check("", "vec2 t = uv * 2.0 - 1.0; colour = vec4(asinh(t * 3.0), acosh(1.0 + uv.x), atanh(t.y));");
    check(
        "",
        "colour = mix(uv.xyxy, vec4(0.25), greaterThan(uv.xxyy, vec4(0.2, 0.4, 0.6, 0.8))) + float(isnan(uv.x) || isinf(uv.y));",
    );
}

#[test]
fn matrices_are_transposed_and_inverted() {
    let code = "mat4 m = mat4(2, uv, 0.3,  0.1, 3, uv.yx,  uv.x, 0.7, 2.5, 0.2,  0.4, uv.y, 0.9, 4);
        vec4 v = vec4(0.3, 0.5, 0.7, 0.9);
        colour = inverse(m) * v + transpose(m) * v * 0.1 + outerProduct(v, uv.xyyx)[2] * 0.5;
        colour.xyz += inverse(mat3(m)) * v.xyz + determinant(mat3(m)) / 32.0;
        colour.xy += inverse(mat2(m)) * v.zw + vec2(determinant(mat2(m)), determinant(m)) / 128.0;";
    check("", code);
    assert_refused(100, "uniform mat2x3 m;", "colour.xyz = m * uv;", "matrices that are not square");
}

#[test]
fn derivatives_get_their_extension() {
    let text = check("", "colour = vec4(dFdx(uv * uv), fwidth(uv.y * uv.y), 0) * 4.0;");
    assert_has(&text, &["#version 100 #extension GL_OES_standard_derivatives : require"]);
}
