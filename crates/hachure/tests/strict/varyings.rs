//! Variable indices into varyings stay only where NVIDIA's OpenGL gets them right.

use crate::spellings::levels;
use crate::*;

/// Draws with `i` as 1 in both stages, and expects 1, 2, 3 and 4. Gives both levels' text of both stages.
#[track_caller]
fn draw(varyings: &str, vertex: &str, colour: &str) -> [String; 2] {
    let [outputs, inputs] = ["out", "in"].map(|word| varyings.replace('@', word));
    let vertex = format!("{outputs} void main() {{ int i = gl_InstanceID + 1; gl_Position = COVER; {vertex} }}");
    let fragment = format!("{inputs} out vec4 o; void main() {{ int i = int(gl_FragCoord.x) + 1; o = {colour}; }}");
    levels(essl()).map(|options| {
        let stages = Stages::apart(&[("vert", &vertex), ("frag", &fragment)], &options);
        assert_eq!(stages.pixel(), [1.0, 2.0, 3.0, 4.0]);
        stages.texts().into_iter().map(|(_, text)| text).collect()
    })
}

#[test]
fn a_store_to_part_of_a_location_has_constant_indices() {
    for (varyings, code, colour, store) in [
        ("@ vec4 v;", "v = vec4(1, 0, 3, 4); v[i] = 2.0;", "v", "v.w = 2.0"),
        ("@ vec4 v[2];", "v[1] = vec4(1, 2, 0, 4); v[i].z = 3.0;", "v[1]", "v[0].z = 3.0"),
        ("@ vec4 v[2];", "v[1] = vec4(0, 2, 0, 4); v[i].xz = vec2(1, 3);", "v[1]", "v[0]"),
        ("@ mat2 v;", "v = mat2(1, 2, 3, 0); v[i][i] = 4.0;", "vec4(v)", "v[0].x = 4.0"),
    ] {
        draw(varyings, code, colour).iter().for_each(|text| assert_has(text, &["switch", store]));
    }
}

#[test]
fn inputs_of_mixed_interpolation_are_read_at_constant_indices() {
    let code = "v[0] = vec3(0); v[1] = vec3(1, 2, 3); n = 4;";
    for text in draw("@ vec3 v[2]; flat @ int n;", code, "vec4(v[i], n)") {
        assert_has(&text, &[" == 1 ? v[1] : v[0]"]);
    }
}

#[test]
fn other_indices_stay() {
    for text in draw("@ vec4 v[2];", "v[0] = vec4(0); v[i] = vec4(1, 2, 3, 4);", "v[i]") {
        assert_lacks(&text, &["switch", " ? v["]);
    }
}

#[test]
fn an_input_of_specializable_length_keeps_its_index() {
    let source = "layout(constant_id = 0) const int N = 3; layout(location = 0) flat in int q;
        layout(location = 1) in B { vec4 x[N]; } b; layout(location = 0) out vec4 o; void main() { o = b.x[q]; }";
    assert_has(&text_of(("frag", source), &Options::new(Target::Glsl)), &["b.x[q]"]);
}
