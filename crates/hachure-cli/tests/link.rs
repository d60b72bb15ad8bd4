//! `hachure link`.

mod folder;

use folder::Folder;
use hachure_testkit::gl::{Api, Gl, glow};

/// A program as shader packs have them: one included file for both stages, in an old version of desktop GLSL.
fn pack() -> Folder {
    let folder = Folder::empty();
    std::fs::create_dir(folder.path("shaders")).unwrap();
    let program = "varying vec4 tint; uniform float fade = 0.5;
        #ifdef VERTEX
        void main() { gl_Position = gl_Vertex; tint = vec4(1, 0.5, 0, 1); }
        #else
        void main() { gl_FragData[0] = tint * fade; }
        #endif";
    folder.write("shaders/water.glsl", program);
    folder.write("water.vsh", "#version 120\n#define VERTEX\n#include \"/water.glsl\"\n");
    folder.write("water.fsh", "#version 120\n#include \"/water.glsl\"\n");
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// The pixel that the program in `out/` draws.
fn draw(folder: &Folder) -> [f32; 4] {
    let (gl, [vertex, fragment]) = (Gl::new(Api::Es), ["out/vert.essl", "out/frag.essl"].map(|it| text(folder, it)));
    let program = gl.program(&[("vert", &vertex), ("frag", &fragment)]);
    let corners = [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];
    program.uniform("fade", &[0.5]).attribute("compat_Vertex", &corners).draw(glow::TRIANGLES, 3, [1, 1])[0]
}

#[test]
fn a_shader_packs_program_draws_as_essl() {
    let folder = pack();
    folder.output("link water.fsh water.vsh -o out/ --to essl -I shaders --reflect water.json --depfile water.d");
    assert_eq!(folder.list("out"), ["frag.essl", "vert.essl"]);
    assert_eq!(draw(&folder), [0.5, 0.25, 0.0, 0.5]);
    let (reflection, rules) = (text(&folder, "water.json"), text(&folder, "water.d"));
    assert!(["\"vert\"", "\"frag\"", "\"fade\""].iter().all(|it| reflection.contains(it)), "{reflection}");
    assert!(["out/vert.essl", "out/frag.essl", "shaders/water.glsl"].iter().all(|it| rules.contains(it)), "{rules}");
}

#[test]
fn spirv_stages_link_too() {
    let folder = pack();
    folder.output("link water.vsh water.fsh -o spv/ --to spv --env opengl -I shaders");
    folder.output("link spv/vert.spv spv/frag.spv -o out/ --to essl");
    assert_eq!(draw(&folder), [0.5, 0.25, 0.0, 0.5]);
}

#[test]
fn a_program_that_does_not_link_writes_nothing() {
    let folder = pack();
    folder.write("bad.fsh", "#version 120\nvarying vec2 tint;\nvoid main() { gl_FragColor = tint.xyxy; }");
    let message = folder.refusal("link water.vsh bad.fsh -o out/ --to essl -I shaders", 1);
    assert!(message.contains("bad.fsh:2:") && message.contains("tint"), "{message}");
    assert!(folder.refusal("link water.vsh water.fsh -o out/ -I shaders", 2).contains("--to"));
    assert!(!folder.path("out").exists());
}
