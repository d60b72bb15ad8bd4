//! The versions before GLSL 3.30 and GLSL ES 3.00 draw what the source draws as GLSL 4.50, or refuse it.

mod code;
mod interface;
mod random;

use crate::harness::{Picture, assert_close};
use hachure::{Compiler, Error, Kind, Options, Source, Target};
use hachure_testkit::gl::{Api, Gl, Program, glow};
use hachure_testkit::tools;

const VERSIONS: [u32; 5] = [100, 120, 130, 140, 150];

/// A triangle over the whole picture, in which `uv` runs from 0 to 1.
const COVER: &str = "in vec2 at; out vec2 uv; void main() { uv = at; gl_Position = vec4(at * 2.0 - 1.0, 0, 1); }";

fn draw(program: &Program<'_>) -> Picture {
    program.attribute("at", &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]]).draw(glow::TRIANGLES, 3, [8, 8])
}

/// A fragment shader that reads `uv` and the pixel's `x` and `y` from 0 to 7, and writes `colour`.
fn fragment(declarations: &str, code: &str) -> String {
    format!(
        "in vec2 uv; out vec4 colour;\n{declarations}\nvoid main() {{ int x = int(uv.x * 8.0), y = int(uv.y * 8.0);\n{code}\n}}"
    )
}

fn options(version: u32) -> Options {
    let mut options = Options::new(if matches!(version, 100 | 300) { Target::Essl } else { Target::Glsl });
    (options.gl.version, options.reflect) = (Some(version), true);
    options
}

fn link(stages: &[(Kind, &str)], options: &Options) -> Result<hachure::Program, Error> {
    let texts = Vec::from_iter(stages.iter().map(|(_, text)| format!("#version 450\n{text}")));
    let sources = Vec::from_iter(stages.iter().zip(&texts).map(|(&(kind, _), text)| Source::glsl(text, kind)));
    Compiler::new().link(&sources, options)
}

/// The stages as glslang names them, each with its text.
fn texts(program: &hachure::Program) -> Vec<(&'static str, &str)> {
    let stages = program.stages().map(|(_, output)| output);
    stages.map(|it| (it.reflection().unwrap().entry_points[0].stage, it.text().unwrap())).collect()
}

/// The contexts. The old desktop versions need the compatibility profile.
struct Drivers {
    desktop: Gl,
    es: Gl,
}

/// Draws with a program. It is given hachure's, unless that is the original.
type Run<'a> = dyn Fn(&Gl, &Program<'_>, Option<&hachure::Program>) -> Picture + 'a;

impl Drivers {
    fn new() -> Drivers {
        Drivers { desktop: Gl::new(Api::Compatibility), es: Gl::new(Api::Es) }
    }

    fn original(&self, [vertex, fragment]: [&str; 2], run: &Run<'_>) -> Picture {
        let [vertex, fragment] = [vertex, fragment].map(|text| format!("#version 450\n{text}"));
        run(&self.desktop, &self.desktop.program(&[("vert", &vertex), ("frag", &fragment)]), None)
    }

    /// Checks that the translation is valid and draws a picture, and gives its text.
    fn translated(
        &self,
        [vertex, fragment]: [&str; 2],
        options: &Options,
        run: &Run<'_>,
        expected: &Picture,
    ) -> String {
        let program = link(&[(Kind::Vertex, vertex), (Kind::Fragment, fragment)], options);
        let program = program.unwrap_or_else(|error| panic!("{error}\n{fragment}"));
        let (stages, is_es) = (texts(&program), options.target == Target::Essl);
        let text = String::from_iter(stages.iter().map(|(_, text)| *text));
        let check = if options.gl.version == Some(100) { tools::check_webgl1 } else { tools::check_glsl };
        check(&stages).unwrap_or_else(|said| panic!("{said}\n{text}"));
        // `gl_FragColor` is `mediump`.
        let (gl, tolerance) = if is_es { (&self.es, 4e-3) } else { (&self.desktop, 1e-4) };
        let shown = format!("{fragment}\n{text}");
        assert_close(&run(gl, &gl.program(&stages), Some(&program)), expected, tolerance, &shown);
        text
    }
}

/// Checks that each version draws the same, with and without optimization. Gives the optimized GLSL ES 1.00.
fn check_pair(stages: [&str; 2], run: &Run<'_>) -> String {
    let (drivers, mut text) = (Drivers::new(), String::new());
    let expected = drivers.original(stages, run);
    assert!(expected.iter().any(|pixel| *pixel != expected[0]), "a blank picture proves nothing");
    for (version, optimize) in VERSIONS.into_iter().rev().flat_map(|version| [(version, false), (version, true)]) {
        let mut options = options(version);
        options.optimize = optimize;
        text = drivers.translated(stages, &options, run, &expected);
    }
    text
}

fn check(declarations: &str, code: &str) -> String {
    check_pair([COVER, &fragment(declarations, code)], &|_, program, _| draw(program))
}

#[track_caller]
fn assert_refused(version: u32, declarations: &str, code: &str, cause: &str) {
    let said = link(&[(Kind::Fragment, &fragment(declarations, code))], &options(version)).unwrap_err().to_string();
    assert!(said.contains(cause), "{said}");
}
