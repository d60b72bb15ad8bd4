//! Runs a desktop program on llvmpipe as it is, and again as what hachure makes of it for OpenGL ES.

use std::sync::LazyLock;

use hachure::{Compiler, Error, Options, Output, Source, Target};
use hachure_testkit::gl::{Api, Gl, Program, glow};
use hachure_testkit::{bytes, tools};

pub type Picture = Vec<[f32; 4]>;

/// A triangle over the whole picture, in which `uv` runs from 0 to 1.
pub const COVER: &str = "layout(location = 0) out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0, 1);
}";

pub fn draw(program: &Program<'_>) -> Picture {
    program.draw(glow::TRIANGLES, 3, [8, 8])
}

pub fn try_compile(spirv: &[u32], target: Target, change: impl FnOnce(&mut Options)) -> Result<Output, Error> {
    let mut options = Options::new(target);
    options.reflect = true;
    change(&mut options);
    Compiler::new().compile(&Source::spirv(bytes(spirv)), &options)
}

pub fn compile(spirv: &[u32], target: Target, change: impl FnOnce(&mut Options)) -> String {
    try_compile(spirv, target, change).unwrap_or_else(|error| panic!("{error}")).text().unwrap().to_owned()
}

pub fn vulkan(stage: &str, source: &str) -> Vec<u32> {
    tools::glsl_to_spirv(stage, &format!("#version 450\n{source}"))
}

/// The stages of a desktop program.
pub struct Desktop {
    stages: Vec<(&'static str, String, Vec<u32>)>,
    /// How far a colour may be off.
    pub tolerance: f32,
}

impl Desktop {
    pub fn new(stages: &[(&'static str, &str)]) -> Desktop {
        static COVER_SPIRV: LazyLock<Vec<u32>> =
            LazyLock::new(|| tools::glsl_to_opengl_spirv("vert", &format!("#version 450\n{COVER}")));
        let build = |&(stage, source): &(&'static str, &str)| {
            let text = format!("#version 450\n{source}");
            let spirv = if source == COVER { COVER_SPIRV.clone() } else { tools::glsl_to_opengl_spirv(stage, &text) };
            (stage, text, spirv)
        };
        Desktop { stages: stages.iter().map(build).collect(), tolerance: 1e-4 }
    }

    /// A fragment shader that reads `uv` and writes `colour`.
    pub fn fragment(source: &str) -> Desktop {
        let source = format!("layout(location = 0) in vec2 uv;\nlayout(location = 0) out vec4 colour;\n{source}");
        Desktop::new(&[("vert", COVER), ("frag", &source)])
    }

    /// Changes the lines of a stage's assembly, to give hachure what glslang never writes. Desktop GL keeps the source.
    pub fn edit(&mut self, stage: usize, change: impl FnOnce(&mut Vec<String>)) {
        let spirv = &mut self.stages[stage].2;
        let mut lines = tools::disassemble(spirv).lines().map(|line| line.trim().to_owned()).collect();
        change(&mut lines);
        *spirv = tools::assemble_for(&lines.join("\n"), "opengl4.5");
    }

    pub fn spirv(&self, stage: usize) -> &[u32] {
        &self.stages[stage].2
    }

    /// Checks that ES draws the same, with and without optimization. `run` is told whether it has the translation.
    ///
    /// Gives the optimized text of all stages, and their reflections as JSON.
    pub fn check(
        &self,
        change: impl Fn(&mut Options),
        run: impl Fn(&Gl, &Program<'_>, bool) -> Picture,
    ) -> (String, String) {
        let (desktop, es) = (Gl::new(Api::Core), Gl::new(Api::Es));
        let originals: Vec<(&str, &str)> = self.stages.iter().map(|(stage, text, _)| (*stage, &**text)).collect();
        let expected = run(&desktop, &desktop.program(&originals), false);
        assert!(expected.iter().any(|pixel| *pixel != expected[0]), "a blank picture proves nothing");
        let mut result = Default::default();
        for optimize in [false, true] {
            let translate = |(_, _, spirv): &(_, _, Vec<u32>)| {
                let output = try_compile(spirv, Target::Essl, |options| {
                    options.optimize = optimize;
                    change(options);
                });
                output.unwrap_or_else(|error| panic!("{error}"))
            };
            let outputs: Vec<Output> = self.stages.iter().map(translate).collect();
            let stages: Vec<_> =
                self.stages.iter().zip(&outputs).map(|(it, output)| (it.0, output.text().unwrap())).collect();
            let text: String = stages.iter().map(|(_, text)| *text).collect();
            assert_close(&run(&es, &es.program(&stages), true), &expected, self.tolerance, &text);
            if optimize {
                // llvmpipe takes more than ES allows.
                tools::check_glsl(&stages).unwrap_or_else(|said| panic!("{said}\n{text}"));
            }
            result = (text, outputs.iter().map(|output| output.reflection().unwrap().to_json()).collect());
        }
        result
    }
}

#[track_caller]
pub fn assert_close(got: &[[f32; 4]], expected: &[[f32; 4]], tolerance: f32, text: &str) {
    assert_eq!(got.len(), expected.len());
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        let is_close = got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() <= tolerance);
        assert!(is_close, "pixel {index} is {got:?}, not {expected:?}\n{text}");
    }
}

#[track_caller]
pub fn assert_has(text: &str, pieces: &[&str]) {
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    pieces.iter().for_each(|piece| assert!(squeezed.contains(piece), "no `{piece}` in\n{text}"));
}

/// Texels that all differ.
pub fn ramp(count: usize) -> Vec<[f32; 4]> {
    (0..count).map(|index| [index as f32, 1.0 / (1 + index) as f32, 0.5, 1.0]).collect()
}
