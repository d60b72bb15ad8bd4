//! What a fragment shader for OpenGL sees of the window.

use crate::drawing::{DRAWING, one_triangle};
use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::platforms::{Host, Inputs, Route};

const VERTEX: &str = "#version 450
    void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0, 1); }";

/// Draws four rows, and expects `gl_FragCoord.y` in each, from the top, and its derivative.
#[track_caller]
fn check(layout: &str, invert_y: bool, rows: [f32; 4], derivative: f32) {
    let fragment = format!(
        "#version 450
        {layout} in vec4 gl_FragCoord;
        layout(location = 0) out vec4 colour;
        void main() {{ colour = vec4(gl_FragCoord.y, dFdy(gl_FragCoord).y, gl_FragCoord.wy); }}"
    );
    let (host, sources) = (Host::new(), [Source::glsl(VERTEX, Kind::Vertex), Source::glsl(&fragment, Kind::Fragment)]);
    for route in Route::through(&DRAWING) {
        let mut options = route.options();
        (options.environment, options.invert_y) = (Some(Environment::OpenGl), invert_y);
        let program = Compiler::new().link(&sources, &options).unwrap();
        let stages = [Kind::Vertex, Kind::Fragment].map(|kind| program.stage(kind).unwrap());
        let pixels = host.draw(route.language, stages, &one_triangle([1, 4]), &Inputs::default()).unwrap();
        assert_eq!(pixels, rows.map(|y| [y, derivative, 1.0, y]), "{route:?}");
    }
}

#[test]
fn rows_count_from_the_bottom_of_the_picture() {
    check("", false, [3.5, 2.5, 1.5, 0.5], 1.0);
    check("", true, [0.5, 1.5, 2.5, 3.5], 1.0);
    check("layout(pixel_center_integer)", false, [3.0, 2.0, 1.0, 0.0], 1.0);
}

#[test]
fn an_upper_left_origin_turns_the_position_and_not_the_derivative() {
    check("layout(origin_upper_left)", false, [0.5, 1.5, 2.5, 3.5], -1.0);
    check("layout(origin_upper_left, pixel_center_integer)", true, [3.0, 2.0, 1.0, 0.0], -1.0);
}

#[test]
fn places_within_a_pixel_or_a_point_follow_the_picture() {
    let source = "#version 450
        layout(location = 0) in float shade;
        layout(location = 0) out vec3 colour;
        void main() {
            colour = vec3(gl_SamplePosition.y, gl_PointCoord.y, interpolateAtOffset(shade, vec2(shade)));
        }";
    for invert_y in [false, true] {
        let mut options = Options::new(Target::Msl);
        (options.environment, options.invert_y) = (Some(Environment::OpenGl), invert_y);
        let output = Compiler::new().compile(&Source::glsl(source, Kind::Fragment), &options).unwrap();
        let text = output.text().unwrap();
        let mirrored = ["1.0 - get_sample_position", "1.0 - gl_PointCoord.y", ", -"].map(|it| text.contains(it));
        assert_eq!(mirrored, [!invert_y, invert_y, !invert_y], "{text}");
    }
}
