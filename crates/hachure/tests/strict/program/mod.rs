//! Whole programs, as a layer for OpenGL links them.

mod across;
mod linking;
mod objects;
mod resources;
mod subgroups;

use crate::{Stage, complete, kind};
use hachure::{Compiler, Linked, Options, Program, Source};

fn try_link(stages: &[Stage<'_>], options: &Options) -> Result<Linked, String> {
    let mut compiler = Compiler::new();
    let compile = |(index, &(stage, text)): (usize, &Stage<'_>)| {
        compiler.compile_object(&Source::glsl(&complete(text), kind(stage)).named(&format!("{index}.{stage}")), options)
    };
    let objects = stages
        .iter()
        .enumerate()
        .map(compile)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| format!("compiling: {error}"))?;
    compiler.link_objects(&Vec::from_iter(&objects), options).map_err(|error| format!("linking: {error}"))
}

#[track_caller]
fn emitted(stages: &[Stage<'_>], options: &Options) -> Program {
    Compiler::new().emit_program(&try_link(stages, options).unwrap(), options).unwrap()
}

fn stages_of(program: &Program) -> crate::Stages {
    let name = |kind| hachure::Kind::NAMED.iter().find(|it| it.1 == kind).unwrap().0;
    crate::Stages(program.stages().map(|(kind, output)| (name(kind), output.clone())).collect())
}
