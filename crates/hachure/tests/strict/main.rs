//! What must hold under default options, also for drivers that are stricter than Mesa or have faults of their own.

mod aliasing;
mod apart;
mod defaults;
mod guards;
mod linked;
mod program;
mod spellings;
mod varyings;
mod wide;

use hachure::{Compiler, Environment, Kind, Options, Output, Source, Target};
use hachure_testkit::gl::{Api, Gl, Program, glow};
use hachure_testkit::tools;

/// A stage's extension, and its text. Without a `#version` line it is 4.50.
type Stage<'a> = (&'static str, &'a str);

/// A position that makes three vertices cover the picture.
const COVER: &str = "vec4(gl_VertexID == 2 ? 3 : -1, gl_VertexID == 1 ? 3 : -1, 0, 1)";

fn kind(stage: &str) -> Kind {
    Kind::NAMED.iter().find(|(name, _)| *name == stage).unwrap().1
}

fn complete(text: &str) -> String {
    let version = if text.starts_with("#version") { "" } else { "#version 450\n" };
    format!("{version}{}", text.replace("COVER", COVER))
}

fn essl() -> Options {
    let mut options = Options::new(Target::Essl);
    options.reflect = true;
    options
}

fn vulkan_to_essl() -> Options {
    with(essl(), |it| it.environment = Some(Environment::Vulkan1_1))
}

fn with(mut options: Options, change: impl FnOnce(&mut Options)) -> Options {
    change(&mut options);
    options
}

fn try_compile((stage, text): Stage<'_>, options: &Options) -> Result<Output, String> {
    Compiler::new().compile(&Source::glsl(&complete(text), kind(stage)), options).map_err(|error| error.to_string())
}

/// The text of one stage, which both glslang and the driver take.
#[track_caller]
fn text_of(stage: Stage<'_>, options: &Options) -> String {
    let text = try_compile(stage, options).unwrap().text().unwrap().to_owned();
    tools::assert_valid_glsl(stage.0, &text);
    text
}

/// Compiled stages, with their extensions.
struct Stages(Vec<(&'static str, Output)>);

impl Stages {
    #[track_caller]
    fn apart(stages: &[Stage<'_>], options: &Options) -> Stages {
        Stages(stages.iter().map(|&stage| (stage.0, try_compile(stage, options).unwrap())).collect())
    }

    fn link(sources: &[Source<'_>], options: &Options) -> Result<Stages, String> {
        let program = Compiler::new().link(sources, options).map_err(|error| error.to_string())?;
        let name = |kind| Kind::NAMED.iter().find(|it| it.1 == kind).unwrap().0;
        Ok(Stages(program.stages().map(|(kind, output)| (name(kind), output.clone())).collect()))
    }

    #[track_caller]
    fn linked(stages: &[Stage<'_>], options: &Options) -> Stages {
        let texts = Vec::from_iter(stages.iter().map(|(_, text)| complete(text)));
        let sources = stages.iter().zip(&texts).map(|((stage, _), text)| Source::glsl(text, kind(stage)));
        Stages::link(&Vec::from_iter(sources), options).unwrap()
    }

    fn texts(&self) -> Vec<(&'static str, &str)> {
        self.0.iter().map(|(stage, output)| (*stage, output.text().unwrap())).collect()
    }

    /// The program, which glslang links too.
    #[track_caller]
    fn program<'gl>(&self, gl: &'gl Gl) -> Program<'gl> {
        let texts = self.texts();
        tools::check_glsl(&texts).unwrap_or_else(|said| panic!("{said}\n{texts:#?}"));
        gl.program(&texts)
    }

    /// The one pixel that it draws on OpenGL ES.
    #[track_caller]
    fn pixel(&self) -> [f32; 4] {
        pixel(&self.program(&Gl::new(Api::Es)))
    }
}

fn pixel(program: &Program<'_>) -> [f32; 4] {
    program.draw(glow::TRIANGLES, 3, [1, 1])[0].map(|value| (value * 1024.0).round() / 1024.0)
}

#[track_caller]
fn assert_has(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in:\n{text}"));
}

#[track_caller]
fn assert_lacks(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(!text.contains(piece), "`{piece}` is in:\n{text}"));
}
