//! Which effects are sure to end, and so may go to a device that has no step budget.

#![cfg(feature = "render")]

use hachure::render::Effect;
use hachure::{Compiler, Kind, Options, Source, Target};

/// A shader that changes `sum`, with the uniform `n` and the pixel's column in `x`.
fn effect(code: &str) -> Effect {
    let text = format!(
        "#version 310 es
        precision highp float; precision highp int;
        uniform int n; out vec4 colour;
        void main() {{ float x = gl_FragCoord.x, sum = x; {code} colour = vec4(sum); }}"
    );
    Compiler::new().effect(&Source::glsl(&text, Kind::Fragment), &Options::new(Target::Spirv)).unwrap()
}

#[test]
fn loops_that_count_between_constants_are_bounded() {
    for code in [
        "",
        "for (int i = 0; i < 100; i++) sum = sin(sum);",
        "for (int i = 64; i > 0; i /= 2) sum = sin(sum);",
        "for (float t = 0.0; t < 1.0; t += 0.01) sum = sin(sum + t);",
        "for (mediump int i = 0; i < 100; i++) sum = sin(sum);",
        "for (int i = 0; i < 90; i++) { if (sum > 9.0) break; if (sum < 1.0) continue; sum *= x; }",
        "for (int i = 0; i < 90 && i < n; i++) sum = sin(sum);",
        "for (int i = 0; i < 20; i++) for (int j = i; j < 20; j++) sum = sin(sum);",
        "int i = 0; do { switch (n) { case 1: sum *= x; break; default: sum += x; } } while (++i < 8);",
    ] {
        assert!(effect(code).is_bounded(), "{code}");
    }
}

#[test]
fn any_other_loop_is_not() {
    for code in [
        "while (x > 0.0) sum += 1.0;",
        "while (sum < 100.0) sum *= x;",
        "for (int i = 0; i < n; i++) sum = sin(sum);",
        "for (int i = n; i < 10; i++) sum = sin(sum);",
        "for (int i = 0; i < 10; i += n) sum = sin(sum);",
        "for (int i = 0; i != 9; i += 2) sum = sin(sum);",
        "for (int i = 0; i < 10; i++) { sum = sin(sum); if (sum > x) i = 0; }",
        "int i = 0; while (i < 10) { sum = sin(sum); if (sum > x) continue; i++; }",
        "for (int i = 0; i < 10; i++) while (sum < 100.0) sum *= x;",
        "if (n == 7) for (uint i = 9u; i >= 0u; i--) sum = sin(sum);",
        "switch (n) { case 0: sum = 1.0; case 1: while (sum < 100.0) sum *= x; }",
        // These end, but a GPU would take hours over a frame.
        "for (int i = 0; i < 2000000000; i++) sum = sin(sum);",
        "for (int i = 0; i < 9000; i++) for (int j = 0; j < 9000; j++) sum = sin(sum);",
        // In 16 bits, 2048 + 1 is 2048.
        "for (mediump float t = 0.0; t < 3000.0; t += 1.0) sum = sin(sum);",
    ] {
        assert!(!effect(code).is_bounded(), "{code}");
    }
}

#[test]
fn the_step_budget_is_a_bound_too() {
    let mut effect = effect("for (int i = 0; i < 1000; i++) sum = sin(sum);");
    assert!(effect.is_bounded());
    effect.set_step_budget(500);
    assert!(!effect.is_bounded());
}
