//! Stages that are compiled apart to HLSL must agree on registers, though neither knows the other's varyings.

use crate::drawing::{compare, one_triangle};
use crate::linking::semantics;
use hachure::{Compiler, Error, Kind, Options, Output, Source, Target};
use hachure_testkit::platforms::{Inputs, Language};

fn compile(options: &Options, kind: Kind, text: &str) -> Result<Output, Error> {
    Compiler::new().compile(&Source::glsl(&format!("#version 460\n{text}"), kind), options)
}

fn hlsl(kind: Kind, text: &str, packs: bool) -> Result<String, String> {
    let mut options = Options::new(Target::Hlsl);
    options.hlsl.pack_varyings = packs;
    compile(&options, kind, text).map(|output| output.text().unwrap().to_owned()).map_err(|error| error.to_string())
}

const VERTEX: &str = "
    layout(location = 0) out vec2 skipped;
    layout(location = 1) flat out ivec2 count;
    layout(location = 3) out vec3 uv;
    layout(location = 4) out float fade;
    layout(location = 5) out float last;
    void main() {
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
        skipped = vec2(9);
        count = ivec2(2, 3);
        uv = vec3(7);
        uv.yx = corner;
        fade = corner.x * 0.5;
        last = 5.0;
        gl_Position = vec4(corner * 2.0 - 1.0, 0, 1);
    }";

const FRAGMENT: &str = "
    layout(location = 1) flat in ivec2 count;
    layout(location = 3) in vec2 uv;
    layout(location = 4) in float fade;
    layout(location = 0) out vec4 colour;
    void main() { colour = vec4(uv * vec2(count), uv[count.x & 1] + fade, gl_FragCoord.x + uv.y); }";

#[test]
fn a_pixel_shader_may_leave_varyings_out() {
    compare(&[Language::Hlsl(50), Language::Hlsl(60)], &one_triangle([8, 8]), &Inputs::default(), |route| {
        [(Kind::Vertex, VERTEX), (Kind::Fragment, FRAGMENT)]
            .map(|(kind, text)| compile(&route.options(), kind, text).unwrap())
    });
}

#[test]
fn each_location_fills_one_register_after_the_position() {
    let [vertex, fragment] =
        [(Kind::Vertex, VERTEX), (Kind::Fragment, FRAGMENT)].map(|(kind, text)| hlsl(kind, text, false).unwrap());
    let all = ["SV_Position", "TEXCOORD0", "TEXCOORD1", "TEXCOORD2", "TEXCOORD3", "TEXCOORD4", "TEXCOORD5"];
    assert_eq!(semantics(&vertex, "Outputs"), all);
    assert_eq!(semantics(&fragment, "Inputs"), all[..6]);
    for line in vertex.lines().chain(fragment.lines()).filter(|line| line.contains(" : TEXCOORD")) {
        assert!(line.contains("float4 ") || line.contains("int4 "), "{line}");
    }
}

#[test]
fn packed_varyings_keep_their_types_and_come_first() {
    let fragment = hlsl(Kind::Fragment, FRAGMENT, true).unwrap();
    assert_eq!(semantics(&fragment, "Inputs"), ["TEXCOORD1", "TEXCOORD3", "TEXCOORD4", "SV_Position"]);
    assert!(fragment.contains("float2 uv : "), "{fragment}");
}

#[test]
fn only_the_ends_of_a_program_give_each_location_a_register() {
    let texts = [
        "layout(vertices = 3) out; layout(location = 1) in float a[]; layout(location = 2) out float b[];
        void main() { b[gl_InvocationID] = a[0]; gl_TessLevelOuter[0] = 1; }",
        "layout(triangles) in; layout(location = 2) in float b[]; layout(location = 1) out float c;
        void main() { c = b[1]; }",
    ]
    .map(|text| format!("#version 460\n{text}"));
    let sources = [Source::glsl(&texts[0], Kind::TessControl), Source::glsl(&texts[1], Kind::TessEvaluation)];
    let mut options = Options::new(Target::Hlsl);
    options.hlsl.patch_vertices = Some(3);
    let program = Compiler::new().link(&sources, &options).unwrap();
    let [hull, domain] = [Kind::TessControl, Kind::TessEvaluation].map(|it| program.stage(it).unwrap().text().unwrap());
    for outer in [semantics(hull, "Inputs"), semantics(domain, "Outputs")] {
        assert_eq!(outer, ["SV_Position", "TEXCOORD0", "TEXCOORD1"]);
    }
    for inner in [semantics(hull, "Outputs"), semantics(domain, "Inputs")] {
        assert_eq!(inner, ["TEXCOORD2", "SV_Position"]);
    }
}

#[test]
fn outputs_that_fit_only_when_packed_are_refused_with_advice() {
    let vertex = |location| format!("layout(location = {location}) out float v; void main() {{ v = 1; }}");
    let geometry = "layout(points) in; layout(points, max_vertices = 128) out; layout(location = 1) out float v;
        void main() { v = 1; EmitVertex(); }";
    assert!(hlsl(Kind::Vertex, &vertex(30), false).is_ok());
    for (kind, text) in [(Kind::Vertex, &*vertex(31)), (Kind::Geometry, geometry)] {
        assert!(hlsl(kind, text, false).unwrap_err().contains("--pack-varyings"), "{kind:?}");
        assert!(hlsl(kind, text, true).is_ok(), "{kind:?}");
    }
    // Only a packed stage can feed this one.
    let fragment = "layout(location = 31) in float v; layout(location = 0) out float c; void main() { c = v; }";
    assert_eq!(semantics(&hlsl(Kind::Fragment, fragment, false).unwrap(), "Inputs"), ["TEXCOORD31"]);
}

#[test]
fn what_the_rasterizer_adds_needs_a_register_too() {
    let fragment = |location| {
        format!(
            "layout(location = {location}) in float v; layout(location = 0) out float c;
            void main() {{ c = gl_FrontFacing ? v : -v; }}"
        )
    };
    assert!(hlsl(Kind::Fragment, &fragment(29), false).is_ok());
    assert!(hlsl(Kind::Fragment, &fragment(30), false).unwrap_err().contains("--pack-varyings"));
}

#[test]
fn no_varying_has_the_name_of_a_filler() {
    let fragment = |name: &str| {
        let text = format!("layout(location = 1) in float {name}; layout(location = 0) out float c;");
        hlsl(Kind::Fragment, &format!("{text} void main() {{ c = {name}; }}"), false).unwrap()
    };
    let text = fragment("v");
    let filler = text.split_once(" : TEXCOORD0").unwrap().0.rsplit(' ').next().unwrap();
    assert_eq!(fragment(filler).matches(&format!(" {filler} : ")).count(), 1);
}
