//! What OpenGL does by default, outside the shaders or between them, also happens on OpenGL ES.

use crate::*;

const PLAIN_VERTEX: Stage<'_> = ("vert", "void main() { gl_Position = COVER; }");

fn geometry(globals: &str, each_vertex: &str) -> String {
    format!(
        "#version 450 compatibility\nlayout(triangles) in; layout(triangle_strip, max_vertices = 3) out; {globals}
        void main() {{ for (int k = 0; k < 3; k++) {{
            gl_Position = vec4(gl_in[k].gl_Position.xyz, 1) * 2.0; {each_vertex} EmitVertex(); }} }}"
    )
}

#[test]
fn the_fragment_colour_reaches_every_draw_buffer() {
    let stages = [PLAIN_VERTEX, ("frag", "#version 120\nvoid main() { gl_FragColor = vec4(0.5); return; }")];
    for (target, api, count) in [(Target::Essl, Api::Es, 4), (Target::Glsl, Api::Core, 8)] {
        let buffers = Stages::apart(&stages, &Options::new(target)).program(&Gl::new(api)).draw_to_buffers(count);
        assert_eq!(buffers, vec![[0.5; 4]; count as usize]);
    }
    assert_lacks(&text_of(stages[1], &with(essl(), |it| it.draw_buffers = Some(1))), &["Copies"]);
    let dual = "#version 100\n#extension GL_EXT_blend_func_extended : require
        void main() { gl_FragColor = gl_SecondaryFragColorEXT = vec4(1); }";
    assert_lacks(try_compile(("frag", dual), &essl()).unwrap().text().unwrap(), &["Copies"]);
}

#[test]
fn vertex_colours_are_clamped_by_the_last_stage_alone() {
    let vertex = ("vert", "#version 130\nvoid main() { gl_Position = COVER; gl_FrontColor = vec4(3, -1, 0.5, 1); }");
    let fragment = ("frag", "#version 120\nvoid main() { gl_FragColor = gl_Color; }");
    assert_eq!(Stages::apart(&[vertex, fragment], &essl()).pixel(), [1.0, 0.0, 0.5, 1.0]);
    let unclamped = with(essl(), |it| it.clamp_colors = false);
    assert_eq!(Stages::linked(&[vertex, fragment], &unclamped).pixel(), [3.0, -1.0, 0.5, 1.0]);

    let halve = geometry("", "gl_FrontColor = gl_in[k].gl_FrontColor * 0.5;");
    assert_eq!(Stages::linked(&[vertex, ("geom", &halve), fragment], &essl()).pixel(), [1.0, 0.0, 0.25, 0.5]);
    let reads = geometry("out vec4 c;", "c = gl_in[k].gl_FrontColor;");
    assert_has(&try_compile(("geom", &reads), &essl()).unwrap_err(), &["link the stages"]);
}

#[test]
fn noperspective_changes_nothing_before_the_last_vertex_stage() {
    for (w, taken, passed) in [(2, "", ""), (0, "noperspective", "noperspective"), (2, "noperspective", "")] {
        let vertex =
            format!("noperspective out vec4 a; void main() {{ gl_Position = vec4(COVER.xyz, {w}); a = vec4(0.25); }}");
        let middle = geometry(&format!("{taken} in vec4 a[]; {passed} out vec4 b;"), "b = a[k];");
        let fragment = format!("{passed} in vec4 b; out vec4 o; void main() {{ o = b; }}");
        let stages = [("vert", &*vertex), ("geom", &middle), ("frag", &fragment)];
        assert_eq!(Stages::linked(&stages, &essl()).pixel(), [0.25; 4]);
    }
}

#[test]
fn transform_feedback_captures_a_noperspective_output_as_it_was_written() {
    let forms = [
        ("noperspective X vec4 kept;", "kept"),
        ("layout(location = 1) noperspective X vec4 kept;", "kept"),
        ("X V { flat int n; noperspective vec4 kept; };", "kept"),
    ];
    for (declaration, name) in forms {
        let [output, input] = ["out", "in"].map(|word| declaration.replace('X', word));
        let vertex = format!("{output} void main() {{ gl_Position = COVER * 2.0; kept = vec4(1, 2, 3, 4); }}");
        let fragment = format!("{input} out vec4 o; void main() {{ o = kept; }}");
        let stages = Stages::linked(&[("vert", &vertex), ("frag", &fragment)], &essl());
        assert_eq!(stages.pixel(), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(Gl::new(Api::Es).link_capturing(&stages.texts(), &[name]).unwrap().capture(4), [1.0, 2.0, 3.0, 4.0]);
    }
    let laid_out = "layout(xfb_offset = 0) noperspective out vec4 kept; void main() { kept = vec4(1); }";
    assert_has(&try_compile(("vert", laid_out), &essl()).unwrap_err(), &["link the stages"]);
}

#[test]
fn the_point_size_passes_through_every_stage() {
    let vertex = ("vert", "void main() { gl_Position = COVER; gl_PointSize = 4.0; }");
    let control = "layout(vertices = 3) out; void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        gl_out[gl_InvocationID].gl_PointSize = gl_in[gl_InvocationID].gl_PointSize + 1.0;
        gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = gl_TessLevelInner[0] = 1.0; }";
    let evaluation = "layout(triangles) in; out float size; void main() { size = gl_in[1].gl_PointSize * 2.0;
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }";
    let reader = geometry("out float size;", "size = gl_in[k].gl_PointSize;");
    let (reader, fragment) =
        (("geom", &*reader), ("frag", "in float size; out vec4 o; void main() { o = vec4(size); }"));
    let bare = with(essl(), |it| it.gl.extensions = Some(Vec::new()));
    assert_eq!(Stages::linked(&[vertex, reader, fragment], &bare).pixel(), [4.0; 4]);

    let (all, gl) = ([vertex, ("tesc", control), ("tese", evaluation), fragment], Gl::new(Api::Es));
    assert_eq!(Stages::linked(&all, &bare).program(&gl).draw(glow::PATCHES, 3, [1, 1])[0].map(f32::round), [10.0; 4]);
    let apart = Stages::apart(&all, &with(essl(), |it| it.gl.version = Some(320)));
    assert_eq!(apart.program(&gl).draw(glow::PATCHES, 3, [1, 1])[0].map(f32::round), [10.0; 4]);
    assert_has(&try_compile(reader, &bare).unwrap_err(), &["link the stages"]);
}

#[test]
fn an_unwritten_output_leaves_the_first_location_to_the_others() {
    let fragment = ("frag", "#version 130\nout vec4 spare; out vec4 colour; void main() { colour = vec4(0.5); }");
    assert_eq!(Stages::linked(&[PLAIN_VERTEX, fragment], &essl()).pixel(), [0.5; 4]);
    let spirv = try_compile(fragment, &with(essl(), |it| it.target = Target::Spirv)).unwrap();
    assert_eq!(Vec::from_iter(spirv.reflection().unwrap().outputs.iter().flat_map(|it| it.location)), [1, 0]);
}

#[test]
fn a_shader_for_vulkan_is_told_which_environment_it_needs() {
    let text = "layout(push_constant) uniform P { vec4 place; }; void main() { gl_Position = place; }";
    assert_has(&try_compile(("vert", text), &essl()).unwrap_err(), &["`push_constant`", "`--env vulkan1.1`"]);
}
