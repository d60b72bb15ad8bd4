//! GLSL's rarer declarations: names that are declared twice, and lengths that come late.

use crate::{assert_draws, assert_refused, compile_glsl, glsl};

#[test]
fn a_limit_may_be_declared_again() {
    let limits = "const int gl_MaxDrawBuffers = 4; const int gl_MaxLights; const int gl_MinProgramTexelOffset = -16;";
    let main = "void main() { float a[gl_MaxDrawBuffers]; gl_FragColor = vec4(a.length(), gl_MaxLights, gl_MinProgramTexelOffset, 0); }";
    assert_draws(glsl(&format!("#version 130\n{limits}{main}")), [4.0, 8.0, -16.0, 0.0]);
    assert_refused(glsl("const float gl_MaxLights = 1.0; void main() {}"), &["the built-in `const int gl_MaxLights`"]);
    assert_refused(glsl("const int gl_MaxFun = 1; void main() {}"), &["belong to the language"]);
}

#[test]
fn an_open_array_takes_its_length_from_a_later_initializer() {
    let shader = |initializer| {
        glsl(&format!(
            "#version 120\nfloat x[]; void set() {{ x[1] += 5.0; }} float x[] = float[]({initializer});
            void main() {{ set(); gl_FragColor = vec4(x[0], x[1], x.length(), 0); }}"
        ))
    };
    assert_draws(shader("1.0, 2.0, 3.0"), [1.0, 7.0, 3.0, 0.0]);
    assert_draws(shader("gl_FragCoord.w, gl_FragCoord.y"), [3.0, 6.0, 2.0, 0.0]);
    assert!(shader("1.0").unwrap_err()[0].contains("indexed at 1, beyond this length"));
}

#[test]
fn the_length_of_an_open_array_is_the_one_that_it_ends_with() {
    let code = "out vec4 c; float g[]; int early() { return g.length(); } float g[7];
        void main() { float a[]; int n = a.length(); a[4] = 1.0; c = vec4(n, early(), a[4], 0); }";
    assert_draws(glsl(&format!("#version 430\n{code}")), [5.0, 7.0, 1.0, 0.0]);
    assert_refused(glsl(&format!("#version 420\n{code}")), &["has not been declared yet"; 2]);
}

#[test]
fn a_struct_that_holds_an_array_is_assigned_in_the_first_desktop_version() {
    let code = "struct S { float a[2]; }; void main() { S one, two; one.a[0] = 1.0; one.a[1] = 2.0; two = one;
        gl_FragColor = vec4(two.a[1]); }";
    assert_draws(glsl(code), [2.0; 4]);
    assert_refused(glsl(&format!("#version 100\nprecision highp float; {code}")), &["assigning an array"]);
}

#[test]
fn mesa_brings_the_integer_functions_to_old_versions() {
    let text = "#version 130\n#extension GL_MESA_shader_integer_functions : require
        void main() { uint n = int(gl_FragCoord.w); gl_FragColor = vec4(bitCount(n)); }";
    assert_draws(glsl(text), [2.0; 4]);
}

#[test]
fn a_variable_hides_a_parameter_only_in_the_first_es_version() {
    let code = "precision highp float; float f(float a) { float b = a; float a = 2.0; return a * b; }
        void main() { gl_FragColor = vec4(f(3.0)); }";
    assert_draws(glsl(&format!("#version 100\n{code}")), [6.0; 4]);
    assert_refused(glsl(&format!("#version 130\n{code}")), &["`a` is already declared"]);
}

#[test]
fn a_loop_and_its_body_share_one_scope() {
    let shader = |body: &str| format!("void main() {{ for (int n = 0; n < 2; n++) {body} }}");
    for body in ["{ float n = 5.0; }", "float n = 5.0;"] {
        assert_refused(glsl(&shader(body)), &["`n` is already declared"]);
    }
    let hiding = "{ float n = 5.0; gl_FragColor = vec4(n); }";
    assert_draws(glsl(&shader(&format!("{{ {hiding} }}"))), [5.0; 4]);
    assert_draws(compile_glsl(&[shader(hiding).as_bytes()], true), [5.0; 4]);
}

#[test]
fn what_only_es_forbids_is_accepted_on_the_desktop_and_when_lenient() {
    for (version, globals, words) in [
        ("300 es", "const float K = 3f;", "a float needs a point"),
        ("300 es", "uniform usampler2D t;", "`usampler2D` has no default precision"),
        ("310 es", "layout(r32f) uniform image2D t;", "`image2D` has no default precision"),
        ("300 es", "invariant in vec2 v;", "only an output can be `invariant`"),
        ("300 es", "in vec2 v; invariant v;", "only an output can be `invariant`"),
        ("300 es", "struct S { float f; }; in S v[3];", "cannot hold another"),
        ("300 es", "in struct S { float f[3]; } v;", "cannot hold another"),
        ("310 es", "in float v[3][2];", "cannot hold another"),
        ("310 es", "uniform B { float f; } b[3][2];", "no arrays of arrays of blocks"),
        ("300 es", "vec2[];", "an array without a length"),
        ("100", "struct S { float f[3]; }; S make();", "a function that returns an array"),
    ] {
        let shader = |version| format!("#version {version}\nprecision highp float; {globals} void main() {{}}");
        assert_refused(glsl(&shader(version)), &[words]);
        compile_glsl(&[shader(version).as_bytes()], true).unwrap();
        glsl(&shader("450")).unwrap();
    }
}
