//! Linking the stages of a program.

use crate::border::{self, Result, create, given};
use crate::compiler::{HachureCompiler, HachureKind, HachureOutput, HachureSource, kind_of};
use crate::options::HachureOptions;
use crate::reflection::Forms;
use hachure::reflection::Reflection;
use hachure::{Diagnostic, Kind, Options, Program, Source};
use std::ffi::c_char;
use std::ptr::null;

/// The compiled stages of a program, whose interfaces agree.
pub struct HachureProgram {
    stages: Vec<(Kind, HachureOutput)>,
    pub(crate) reflection: Option<Reflection>,
    pub(crate) forms: Forms,
}

impl HachureProgram {
    pub(crate) fn new(program: Program) -> HachureProgram {
        let (stages, reflection) = program.into_parts();
        let stages = stages.into_iter().map(|(kind, output)| (kind, HachureOutput::new(output))).collect();
        HachureProgram { stages, reflection, forms: Forms::default() }
    }
}

/// Runs a job that starts from several sources.
pub(crate) unsafe fn with_sources<T>(
    (sources, count): (*const HachureSource, usize),
    options: Option<&HachureOptions>,
    job: impl FnOnce(&[Source<'_>], &Options) -> Result<T>,
) -> Result<T> {
    let HachureOptions { options, includes } = given(options, "options")?;
    let resolve = |request: &hachure::Include<'_>| includes.resolve(request);
    // SAFETY: the caller's promise.
    let sources = unsafe {
        border::slice(sources, count, "sources")?.iter().map(|it| Ok(it.read()?.includes_by_request(&resolve)))
    };
    job(&sources.collect::<Result<Vec<_>>>()?, options)
}

/// Compiles and links GLSL or SPIR-V sources in one step. Several GLSL sources of the same kind are combined into one
/// stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_link(
    compiler: Option<&mut HachureCompiler>,
    sources: *const HachureSource,
    count: usize,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureProgram>> {
    create(|| {
        let compiler = HachureCompiler::start(compiler)?;
        let job = |sources: &[Source<'_>], options: &Options| {
            let link = |compiler: &mut hachure::Compiler| {
                let program = compiler.link(sources, options)?;
                let warnings: Vec<Diagnostic> = program.stages().flat_map(|(_, it)| it.warnings()).cloned().collect();
                Ok((program, warnings))
            };
            compiler.run(link, |(_, warnings)| warnings)
        };
        // SAFETY: the header's rule for pointers.
        unsafe { with_sources((sources, count), options, job) }.map(|(program, _)| HachureProgram::new(program))
    })
}

/// Returns the code of one stage, or NULL if the program does not have that stage. It stays valid until the program is
/// freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_stage(program: Option<&HachureProgram>, kind: HachureKind) -> Option<&HachureOutput> {
    let kind = kind_of(kind).ok()??;
    program?.stages.iter().find(|(each, _)| *each == kind).map(|(_, output)| output)
}

/// Returns the reflection of the whole program as JSON, or NULL if HACHURE_OPTION_REFLECT was not set. It stays valid
/// until the program is freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_reflection(program: Option<&HachureProgram>) -> *const c_char {
    program.map_or(null(), |it| it.forms.json(it.reflection.as_ref()))
}

/// Frees a program and its stages.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_free(program: Option<Box<HachureProgram>>) {
    drop(program);
}
