//! What the stages of a program must agree on: slots, and the order and qualifiers of their variables.

use hachure::{Compiler, Kind, Options, Program, Source, Target};

const COLOUR: &str = "layout(location = 0) out vec4 colour;";

fn link(options: &Options, stages: &[(Kind, &str)]) -> Program {
    let texts = Vec::from_iter(stages.iter().map(|(_, text)| format!("#version 460\n{text}")));
    let sources = Vec::from_iter(texts.iter().zip(stages).map(|(text, &(kind, _))| Source::glsl(text, kind)));
    let mut options = options.clone();
    options.reflect = true;
    Compiler::new().link(&sources, &options).unwrap_or_else(|error| panic!("{error}"))
}

fn pair(options: &Options, vertex: &str, fragment: &str) -> Program {
    link(options, &[(Kind::Vertex, vertex), (Kind::Fragment, &format!("{COLOUR} {fragment}"))])
}

fn text(program: &Program, kind: Kind) -> &str {
    program.stage(kind).unwrap().text().unwrap()
}

/// Each resource of the program, as `name class slot`.
fn slots(program: &Program) -> Vec<String> {
    let reflection = program.reflection().unwrap();
    let blocks = reflection.blocks.iter().map(|it| (&it.name, it.class, it.binding));
    let textures = reflection.samplers.iter().map(|it| (&it.name, it.class, it.binding));
    let all = blocks.chain(textures).map(|(name, class, slot)| format!("{name} {} {}", class.unwrap(), slot.unwrap()));
    let mut all = Vec::from_iter(all);
    all.sort();
    all
}

/// The semantics of a struct of HLSL, in order.
pub fn semantics<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let members = text.split_once(&format!("struct {name} {{")).unwrap().1.split_once('}').unwrap().0;
    members.split(';').filter_map(|member| Some(member.split_once(" : ")?.1)).collect()
}

#[test]
fn an_array_that_only_a_later_stage_uses_has_its_room() {
    let header = "layout(binding = 0) uniform sampler2D layers[3]; layout(binding = 2) uniform sampler2D height;";
    let program = pair(
        &Options::new(Target::Hlsl),
        &format!("{header} void main() {{ gl_Position = textureLod(height, vec2(0), 0); }}"),
        &format!("{header} void main() {{ colour = texture(layers[2], vec2(0)) + texture(height, vec2(0)); }}"),
    );
    assert_eq!(slots(&program), ["height t 3", "height_sampler s 3", "layers t 0", "layers_sampler s 0"]);
    for kind in [Kind::Vertex, Kind::Fragment] {
        assert!(text(&program, kind).contains("height : register(t3)"));
    }
}

#[test]
fn a_slot_that_is_mapped_for_a_later_stage_stays_free() {
    let mut options = Options::new(Target::Msl);
    options.remaps.push(((0, 1), (0, 0)));
    let program = pair(
        &options,
        "layout(binding = 0) uniform A { vec4 a; }; void main() { gl_Position = a; }",
        "layout(binding = 1) uniform B { vec4 b; }; void main() { colour = b; }",
    );
    assert_eq!(slots(&program), ["A buffer 1", "B buffer 0"]);
    assert!(text(&program, Kind::Vertex).contains("[[buffer(1)]]"));
}

#[test]
fn a_buffer_of_two_classes_is_listed_with_both() {
    let vertex = "layout(binding = 0) readonly buffer S { vec4 s[2]; }; void main() { gl_Position = s[0]; }";
    let fragment = "layout(binding = 0) buffer S { vec4 s[2]; }; void main() { colour = s[1] = vec4(1); }";
    assert_eq!(slots(&pair(&Options::new(Target::Hlsl), vertex, fragment)), ["S t 0", "S u 0"]);
    assert_eq!(slots(&pair(&Options::new(Target::Wgsl), vertex, fragment)), ["S read-only-storage 0", "S storage 1"]);
}

#[test]
fn no_stage_takes_a_colours_register_in_direct3d_11() {
    let mut options = Options::new(Target::Hlsl);
    options.hlsl.shader_model = 50;
    let vertex = "layout(binding = 0) buffer S { vec4 s; }; void main() { gl_Position = s = vec4(1); }";
    assert_eq!(slots(&pair(&options, vertex, "void main() { colour = vec4(1); }")), ["S u 1"]);
}

#[test]
fn push_constants_follow_the_last_argument_buffer_of_any_stage() {
    let mut options = Options::new(Target::Msl);
    options.msl.argument_buffers = true;
    let header = "layout(push_constant) uniform P { vec4 p; };";
    let program = pair(
        &options,
        &format!("{header} void main() {{ gl_Position = p; }}"),
        &format!("{header} layout(set = 1, binding = 0) uniform B {{ vec4 b; }}; void main() {{ colour = p + b; }}"),
    );
    assert_eq!(slots(&program), ["B id 0", "P buffer 2"]);
}

#[test]
fn a_pixel_shader_declares_what_stands_before_its_inputs() {
    let geometry = "layout(points) in; layout(points, max_vertices = 1) out;
        void main() { gl_Position = vec4(1); gl_ClipDistance[0] = 1; gl_Layer = 1; gl_PrimitiveID = 2; EmitVertex(); }";
    let fragment = format!("{COLOUR} void main() {{ colour = vec4(gl_Layer); }}");
    let stages = [(Kind::Vertex, "void main() {}"), (Kind::Geometry, geometry), (Kind::Fragment, &fragment)];
    let program = link(&Options::new(Target::Hlsl), &stages);
    let expected = ["SV_Position", "SV_ClipDistance0", "SV_PrimitiveID", "SV_RenderTargetArrayIndex"];
    assert_eq!(semantics(text(&program, Kind::Geometry), "Outputs"), expected);
    assert_eq!(semantics(text(&program, Kind::Fragment), "Inputs"), expected);
}

#[test]
fn an_input_that_is_neither_fed_nor_used_goes() {
    let fragment = "layout(location = 7) in vec4 never; void main() { colour = vec4(1); }";
    for target in [Target::Hlsl, Target::Msl, Target::Wgsl] {
        let program = pair(&Options::new(target), "void main() { gl_Position = vec4(1); }", fragment);
        assert!(!text(&program, Kind::Fragment).contains("never"), "{target:?}");
    }
}

#[test]
fn a_shared_location_is_interpolated_as_its_reader_says() {
    for (output, input, is_flat) in [("", "flat", true), ("flat", "", false)] {
        let program = pair(
            &Options::new(Target::Wgsl),
            &format!(
                "layout(location = 0) {output} out float a; layout(location = 0, component = 1) {output} out float b;
                void main() {{ a = 1; b = 2; }}"
            ),
            &format!("layout(location = 0, component = 1) {input} in float b; void main() {{ colour = vec4(b); }}"),
        );
        for kind in [Kind::Vertex, Kind::Fragment] {
            assert_eq!(text(&program, kind).contains("@interpolate(flat)"), is_flat, "{kind:?}");
        }
    }
}

#[test]
fn a_hull_shader_gets_its_view() {
    let mut options = Options::new(Target::Hlsl);
    (options.hlsl.shader_model, options.hlsl.patch_vertices) = (61, Some(3));
    let control = "#extension GL_EXT_multiview : require
        layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = gl_ViewIndex; }";
    let evaluation = "layout(triangles) in; void main() { gl_Position = vec4(gl_TessCoord, 1); }";
    let stages = [(Kind::Vertex, "void main() {}"), (Kind::TessControl, control), (Kind::TessEvaluation, evaluation)];
    let program = link(&options, &stages);
    let hull = text(&program, Kind::TessControl);
    assert_eq!([" : SV_ViewID", "gl_ViewIndex = "].map(|piece| hull.matches(piece).count()), [2, 2], "{hull}");
}

#[test]
fn a_sample_that_is_shaded_alone_covers_only_itself() {
    let fragment = "layout(location = 0) sample in vec4 tint; void main() { colour = tint * gl_SampleMaskIn[0]; }";
    let vertex = "layout(location = 0) out vec4 tint; void main() { tint = vec4(1); }";
    let program = pair(&Options::new(Target::Hlsl), vertex, fragment);
    assert!(text(&program, Kind::Fragment).contains("int(gl_SampleMaskIn) & (1 << int(gl_SampleID))"));
}

#[test]
fn the_sampler_of_a_combined_sampler_counts_as_used() {
    let fragment = "layout(binding = 0) uniform sampler2D atlas; void main() { colour = texture(atlas, vec2(0)); }";
    for target in [Target::Hlsl, Target::Msl, Target::Wgsl] {
        let program = pair(&Options::new(target), "void main() { gl_Position = vec4(0); }", fragment);
        let samplers = &program.reflection().unwrap().samplers;
        let used = Vec::from_iter(samplers.iter().map(|it| (&*it.name, it.used)));
        assert_eq!(used, [("atlas", true), ("atlas_sampler", true)], "{target:?}");
    }
}
