//! Runs source text on the reference evaluator, before and after optimization, and checks what is refused.

mod declarations;
mod encodings;
mod glsl;
mod limits;
mod preprocessor;
mod skia;
mod sksl;

use hachure_ir::{Environment, ExecutionModel, Module, StorageClass};
use hachure_lang::{Frontend, Input, LooseUniforms, Placement};
use hachure_oracle::eval::{Datum, Evaluator};

/// The module, or each diagnostic as `line: message (help)`.
type Compiled = Result<Module, Vec<String>>;

fn conclude(frontend: &Frontend, is_accepted: bool, module: Module) -> Compiled {
    let describe = |found: &hachure_lang::Diagnostic| {
        let line = frontend.sources().locate(found.span).map_or(0, |place| place.line);
        format!("{line}: {} ({})", found.message, found.help.as_deref().unwrap_or_default())
    };
    if !is_accepted {
        return Err(frontend.diagnostics().iter().map(describe).collect());
    }
    hachure_ir::verify(&module).unwrap();
    Ok(module)
}

fn compile_sksl(text: &str, options: &hachure_lang::sksl::Options<'_>) -> Compiled {
    let (mut frontend, mut module) = (Frontend::default(), Module::default());
    let result = frontend.sksl(Input { name: "test", bytes: text.as_bytes() }, options, &mut module);
    conclude(&frontend, result.is_ok(), module)
}

/// A fragment shader under OpenGL's rules.
fn compile_glsl(sources: &[&[u8]], is_lenient: bool) -> Compiled {
    compile_stage(sources, is_lenient, ExecutionModel::Fragment, Environment::OpenGl)
}

fn compile_stage(sources: &[&[u8]], is_lenient: bool, model: ExecutionModel, environment: Environment) -> Compiled {
    let (mut frontend, mut module) = (Frontend::default(), Module::default());
    module.environment = environment;
    let resolve = |name: &str, _: &str| match name {
        "once" => Ok((name.to_owned(), b"#pragma once\nconst float INCLUDED = 7.0;".to_vec())),
        "self" => Ok((name.to_owned(), b"#include <self>".to_vec())),
        _ => Err("there is no such file".to_owned()),
    };
    let resolver = Some(hachure_lang::glsl::Resolver::ByName(&resolve));
    let options = hachure_lang::glsl::Options {
        certainty: hachure_lang::glsl::Certainty::Given,
        glslang: None,
        undefines: &[],
        limits: &[],
        model,
        is_lenient,
        zeroes_variables: false,
        is_version_open: false,
        defines_gl_spirv: false,
        defines: &[],
        resolver,
        announcer: None,
    };
    let inputs: Vec<Input<'_>> = sources.iter().map(|bytes| Input { name: "test", bytes }).collect();
    let result = frontend.glsl(&inputs, &options, &mut LooseUniforms::new(Placement::default()), &mut module);
    conclude(&frontend, result.is_ok(), module)
}

fn glsl(text: &str) -> Compiled {
    compile_glsl(&[text.as_bytes()], false)
}

/// The one output of a fragment shader whose inputs all hold `(0, 1, 2, 3)`.
fn run(module: &Module) -> Vec<f32> {
    let mut evaluator = Evaluator::new(module);
    let of_class = |class| module.globals().filter(move |(_, global)| global.class == class).map(|(id, _)| id);
    of_class(StorageClass::Input).for_each(|id| evaluator.set(id, Datum::of([0.0f32, 1.0, 2.0, 3.0])));
    evaluator.run().unwrap();
    let output = evaluator.get(of_class(StorageClass::Output).next().unwrap());
    output.scalars().expect("a defined colour").into_iter().map(|bits| f32::from_bits(bits as u32)).collect()
}

#[track_caller]
fn assert_draws(compiled: Compiled, expected: [f32; 4]) {
    let mut module = compiled.unwrap();
    let is_right = |color: &[f32]| color.iter().zip(expected).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5);
    assert!(is_right(&run(&module)), "{:?} as written", run(&module));
    hachure_passes::optimize(&mut module, hachure_passes::Goal::Speed).unwrap();
    assert!(is_right(&run(&module)), "{:?} when optimized", run(&module));
}

/// Checks that there is exactly one diagnostic for each of `expected`, and that it holds that text.
#[track_caller]
fn assert_refused(compiled: Compiled, expected: &[&str]) {
    let found = compiled.map(|_| ()).unwrap_err();
    let is_same = found.len() == expected.len() && found.iter().zip(expected).all(|(all, part)| all.contains(part));
    assert!(is_same, "{found:#?}");
}
