//! What passes between the host, a vertex shader and a fragment shader.

use crate::drawing::{COVER, DRAWING, compare, link, one_triangle};
use hachure_testkit::platforms::{Draw, Inputs, Language};

/// Two triangles in perspective, which face in opposite directions.
fn triangles() -> Draw {
    let positions = vec![
        [-0.9, -0.9, 0.1, 1.0],
        [1.7, -1.5, 1.0, 2.0],
        [-2.3, 2.1, 2.0, 3.0],
        [0.9, 0.95, 0.3, 1.0],
        [1.9, -1.1, 0.5, 2.0],
        [-0.3, 0.45, 0.2, 0.5],
    ];
    let colours = Vec::from_iter((0..6).map(|vertex| [1, 3, 5, 7].map(|step| ((vertex + 1) * step % 11) as f32)));
    Draw { size: [16, 16], counts: [6, 1], bases: [0, 0], attributes: vec![positions, colours] }
}

/// `varyings` are declared as `inout`, which becomes `out` and `in`.
fn check(varyings: &str, vertex: &str, fragment: &str) {
    let vertex = format!(
        "layout(location = 0) in vec4 position; layout(location = 1) in vec4 tint; {}
        void main() {{ gl_Position = position; {vertex} }}",
        varyings.replace("inout", "out")
    );
    let fragment = format!(
        "{} layout(location = 0) out vec4 colour; void main() {{ {fragment} }}",
        varyings.replace("inout", "in")
    );
    compare(&DRAWING, &triangles(), &Inputs::default(), |route| link(route, &vertex, &fragment));
}

#[test]
fn structs_arrays_and_matrices_pass_between_stages() {
    check(
        "struct Light { vec3 direction; float weights[2]; };
        layout(location = 0) inout Light light;
        layout(location = 3) inout mat2x3 basis;
        layout(location = 6) inout Block { vec2 pairs[2]; flat ivec2 codes; } block;",
        "light = Light(tint.xyz, float[](tint.w, position.x));
        basis = mat2x3(tint.wzy, position.xyz);
        for (int i = 0; i < 2; i++) block.pairs[i] = tint.xy * float(i + 2);
        block.codes = ivec2(tint.zw);",
        "int i = int(gl_FragCoord.x) & 1;
        Light copy = light;
        colour = vec4(copy.direction * basis + block.pairs[i], light.weights[i] + basis[i].z, block.codes[i]);",
    );
}

#[test]
fn components_share_a_location_and_qualifiers_hold() {
    check(
        "layout(location = 1, component = 2) inout vec2 last;
        layout(location = 1, component = 0) inout float first;
        layout(location = 0) inout vec4 unread;
        layout(location = 4) flat inout float level;
        layout(location = 5) noperspective inout float linear;
        layout(location = 7, component = 1) flat inout uint code;",
        "last = tint.xy; first = tint.z; unread = tint; level = tint.w; linear = tint.x; code = uint(tint.y);",
        "colour = vec4(last + first * 16.0, level + 16.0 * float(code), linear);",
    );
}

#[test]
fn fragments_know_their_place_and_their_side() {
    check("", "", "colour = gl_FrontFacing ? gl_FragCoord : -gl_FragCoord;");
    for lanes in ["gl_FragCoord.xyzz", "gl_FragCoord.xyxw", "vec4(gl_FragCoord[int(gl_FragCoord.x) & 3])"] {
        check("", "", &format!("colour = {lanes};"));
    }
}

#[test]
fn discarded_fragments_stay_transparent() {
    let fragment = "
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        float cut(int count) {
            for (int i = 0; i < count; i++) if (i * count == 12) discard;
            return float(count);
        }
        void main() {
            colour = vec4(uv, dFdx(uv.x * uv.y), fwidth(uv.y * uv.y));
            if (uv.y > 0.8) discard;
            colour.x += cut(int(gl_FragCoord.x));
        }";
    compare(&DRAWING, &one_triangle([16, 16]), &Inputs::default(), |route| link(route, COVER, fragment));
}

#[test]
fn indices_count_from_the_bases_of_the_draw() {
    let vertex = "
        layout(location = 0) in vec4 position;
        layout(location = 0) out vec4 indices;
        void main() {
            gl_Position = position * vec4(0.5, 1, 1, 1) + vec4((float(gl_InstanceIndex) - 5.5) * position.w, 0, 0, 0);
            indices = vec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex, gl_BaseInstance);
        }";
    let fragment =
        "layout(location = 0) in vec4 indices; layout(location = 0) out vec4 colour; void main() { colour = indices; }";
    // The device of the tests is not opened with the feature that gives SPIR-V the bases.
    let known = vertex.replace("gl_BaseVertex", "3").replace("gl_BaseInstance", "5");
    let draw = Draw { counts: [3, 2], bases: [3, 5], ..triangles() };
    compare(&DRAWING, &draw, &Inputs::default(), |route| {
        link(route, if route.language == Language::Spirv { &known } else { vertex }, fragment)
    });
}

#[test]
fn stages_share_blocks_and_push_constants() {
    let shared = "layout(binding = 1) uniform Scene { mat4 view; vec3 light; float gain; }; layout(push_constant) uniform Pushed { vec2 shift; float bias; };";
    let vertex = format!(
        "{shared} layout(location = 0) in vec4 position; layout(location = 0) out vec3 lit;
        void main() {{ gl_Position = view * position + vec4(shift, 0, 0); lit = light * position.xyz + float(gl_VertexIndex); }}"
    );
    let fragment = format!(
        "{shared} layout(binding = 0) readonly buffer Ramp {{ float ramp[16]; }};
        layout(location = 0) in vec3 lit; layout(location = 0) out vec4 colour;
        void main() {{ colour = vec4(lit * gain + bias, ramp[int(gl_FragCoord.y)]); }}"
    );
    let scene = [
        [0.8_f32, 0.3, 0.0, 0.0],
        [-0.2, 0.9, 0.0, 0.1],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
        [1.0, 2.0, 3.0, 4.0],
    ];
    let mut inputs = Inputs::default().buffer(1, &scene).buffer(0, &Vec::from_iter((0..16).map(|row| row as f32)));
    inputs.push_constants = hachure_testkit::bytes(&[0.1_f32, -0.2, 7.0, 0.0]).into();
    compare(&DRAWING, &triangles(), &inputs, |route| link(route, &vertex, &fragment));
}
