//! GLSL input through the library, to every target, judged by the Khronos tools and by drivers.

mod accepted;
mod demands;
mod encoded;
mod extensions;
mod glslang;
mod inputs;
mod intrinsics;
mod linking;
mod macros;
mod pipelines;
mod preprocessing;
mod programs;
mod reuse;
mod tensors;

use hachure::{Compiler, Environment, Kind, Options, Output, Source, Target};
use hachure_testkit::tools;

fn stage_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Vertex => "vert",
        Kind::TessControl => "tesc",
        Kind::TessEvaluation => "tese",
        Kind::Geometry => "geom",
        Kind::Fragment => "frag",
        _ => "comp",
    }
}

fn compile(text: &str, kind: Kind, target: Target, change: impl FnOnce(&mut Options)) -> Result<Output, String> {
    let mut options = Options::new(target);
    options.reflect = true;
    change(&mut options);
    Compiler::new().compile(&Source::glsl(text, kind), &options).map_err(|error| error.to_string())
}

/// The shader for Vulkan 1.2, as written and optimized. Both are valid.
#[track_caller]
fn spirv(text: &str, kind: Kind) -> [Output; 2] {
    [false, true].map(|optimize| {
        let output = compile(text, kind, Target::Spirv, |options| {
            (options.optimize, options.environment) = (optimize, Some(Environment::Vulkan1_2));
        });
        let output = output.unwrap();
        tools::validate(output.spirv().unwrap(), "vulkan1.2").unwrap();
        output
    })
}

/// Checks that the SPIR-V of a shader is valid and has some words in its assembly.
#[track_caller]
fn assert_spirv_has(text: &str, kind: Kind, pieces: &[&str]) {
    let [_, optimized] = spirv(text, kind);
    assert_has(&tools::disassemble(optimized.spirv().unwrap()), pieces);
}

#[track_caller]
fn essl(text: &str, kind: Kind) -> String {
    compile(text, kind, Target::Essl, |_| {}).unwrap().text().unwrap().to_owned()
}

#[track_caller]
fn assert_has(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in:\n{text}"));
}
