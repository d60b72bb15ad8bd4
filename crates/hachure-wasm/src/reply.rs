//! Does what a request asks for.

use crate::request::{Job, Request};
use hachure::pasted::{Conventions, Dialect, Role};
use hachure::reflection::Reflection;
use hachure::{Compiler, Diagnostic, Kind, Output};
use serde::Serialize;

#[derive(Default, Serialize)]
struct Reply<'a> {
    /// What is wrong with the request itself.
    misuse: Option<&'a str>,
    /// Whether the diagnostics hold an error.
    refused: bool,
    diagnostics: Vec<&'a Diagnostic>,
    /// The kind of each stage of a program.
    stages: Vec<&'static str>,
    reflection: Option<&'a Reflection>,
    conventions: Option<Conventions>,
    /// The uniforms of an effect that its host sets by itself.
    roles: Vec<(&'a str, Role)>,
    dialect: Option<Dialect>,
}

impl<'a> Reply<'a> {
    /// The buffers of this reply, and of the code and the warnings of some outputs.
    fn with(mut self, outputs: &[&'a Output]) -> Vec<Vec<u8>> {
        self.diagnostics.extend(outputs.iter().flat_map(|output| output.warnings()));
        let json = serde_json::to_vec(&self).expect("plain data");
        [json].into_iter().chain(outputs.iter().map(|output| output.to_bytes())).collect()
    }
}

/// The outputs for some inputs.
pub fn answer(compiler: &mut Compiler, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    serve(compiler, inputs).unwrap_or_else(|misuse| Reply { misuse: Some(&misuse), ..Reply::default() }.with(&[]))
}

fn serve(compiler: &mut Compiler, inputs: &[Vec<u8>]) -> Result<Vec<Vec<u8>>, String> {
    let Request { job, inputs, options, includes } = Request::read(inputs)?;
    let (first, reply) = (inputs.first().ok_or("there is no source")?, Reply::default());
    if job == Job::Guess {
        return Ok(Reply { dialect: Dialect::guess(first.bytes), ..reply }.with(&[]));
    }
    let resolve = |name: &str, from: &str| find_include(&includes, name, from);
    let mut sources = Vec::new();
    for input in &inputs {
        sources.push(input.source()?.includes(&resolve));
    }
    let buffers = match job {
        Job::Link => compiler.link(&sources, &options).map(|program| {
            let name = |(kind, _)| Kind::NAMED.iter().find(|&&(_, each)| each == kind).map_or("", |&(name, _)| name);
            let outputs = Vec::from_iter(program.stages().map(|(_, output)| output));
            Reply { stages: program.stages().map(name).collect(), reflection: program.reflection(), ..reply }
                .with(&outputs)
        }),
        Job::Effect => compiler.compile_effect(&sources[0], &options).map(|(output, conventions)| {
            let (reflection, conventions) = (output.reflection(), Some(conventions));
            Reply { reflection, conventions, roles: reflection.map(roles).unwrap_or_default(), ..reply }
                .with(&[&output])
        }),
        _ => (compiler.compile(&sources[0], &options))
            .map(|output| Reply { reflection: output.reflection(), ..reply }.with(&[&output])),
    };
    Ok(buffers.unwrap_or_else(|error| {
        Reply { refused: true, diagnostics: error.diagnostics().iter().collect(), ..Reply::default() }.with(&[])
    }))
}

fn roles(reflection: &Reflection) -> Vec<(&str, Role)> {
    let members = reflection.blocks.iter().flat_map(|block| &block.members);
    let with_roles = members.filter_map(|member| {
        // The length of a vector or an array is the only digit in its type.
        let count = member.ty.chars().find_map(|c| c.to_digit(10)).unwrap_or(1);
        Some((&*member.name, Role::of(&member.name).filter(|role| role.fits(count as usize))?))
    });
    with_roles.collect()
}

/// Looks beside the including file, and then for the name as it is written.
fn find_include(files: &[(&str, &str)], name: &str, from: &str) -> Result<(String, Vec<u8>), String> {
    let mut path = Vec::from_iter(from.split('/'));
    path.pop();
    for part in name.split('/').filter(|&part| part != ".") {
        if part != ".." || path.pop().is_none() {
            path.push(part);
        }
    }
    let found = [&path.join("/"), name].into_iter().find_map(|wanted| files.iter().find(|(each, _)| *each == wanted));
    found.map(|&(name, text)| (name.into(), text.into())).ok_or_else(|| "it is not among the `includes`".into())
}
