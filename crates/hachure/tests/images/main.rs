//! Storage image formats: the table, the host's conversions, and the shaders that come out.

mod drivers;
mod rules;
mod texels;

use hachure::images::ImageFormat;
use hachure::{Compiler, Error, Options, Output, Source, Target};
use hachure_testkit::{bytes, tools};

fn format(name: &str) -> ImageFormat {
    ImageFormat::from_name(name).unwrap()
}

fn compute(code: &str) -> Vec<u32> {
    tools::glsl_to_spirv("comp", &format!("#version 450\n{code}"))
}

fn compile(spirv: &[u32], target: Target, change: impl FnOnce(&mut Options)) -> Result<Output, Error> {
    let mut options = Options::new(target);
    options.reflect = true;
    change(&mut options);
    Compiler::new().compile(&Source::spirv(bytes(spirv)), &options)
}
