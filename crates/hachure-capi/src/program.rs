//! Linking the stages of a program.

use crate::border::{self, c_string, create, given};
use crate::compiler::{HachureCompiler, HachureKind, HachureOutput, HachureSource, kind_of};
use crate::options::HachureOptions;
use hachure::{Diagnostic, Kind};
use std::ffi::{CString, c_char};
use std::ptr::null;

/// Compiled stages whose interfaces agree.
pub struct HachureProgram {
    stages: Vec<(Kind, HachureOutput)>,
    reflection: Option<CString>,
}

/// Compiles GLSL or SPIR-V sources together, as glLinkProgram does. Several GLSL sources of one kind make one stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_link(
    compiler: Option<&mut HachureCompiler>,
    sources: *const HachureSource,
    count: usize,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureProgram>> {
    create(|| {
        let (compiler, options) = (HachureCompiler::start(compiler)?, given(options, "options")?);
        let includes = &options.includes;
        let resolve = |request: &hachure::Include<'_>| includes.resolve(request);
        // SAFETY: the header's rule for pointers.
        let sources = unsafe {
            border::slice(sources, count, "sources")?.iter().map(|it| Ok(it.read()?.includes_by_request(&resolve)))
        };
        let sources = sources.collect::<border::Result<Vec<_>>>()?;
        let link = |compiler: &mut hachure::Compiler| {
            let program = compiler.link(&sources, &options.options)?;
            let warnings: Vec<Diagnostic> = program.stages().flat_map(|(_, it)| it.warnings()).cloned().collect();
            Ok((program, warnings))
        };
        let (program, _) = compiler.run(link, |(_, warnings)| warnings)?;
        Ok(HachureProgram {
            stages: program.stages().map(|(kind, output)| (kind, HachureOutput::new(output.clone()))).collect(),
            reflection: program.reflection().map(|reflection| c_string(&reflection.to_json())),
        })
    })
}

/// One stage, or NULL if the program lacks it. It lives as long as the program.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_stage(program: Option<&HachureProgram>, kind: HachureKind) -> Option<&HachureOutput> {
    let kind = kind_of(kind).ok()??;
    program?.stages.iter().find(|(each, _)| *each == kind).map(|(_, output)| output)
}

/// The interface of the whole as JSON, or NULL without HACHURE_OPTION_REFLECT. It lives as long as the program.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_reflection(program: Option<&HachureProgram>) -> *const c_char {
    program.and_then(|it| it.reflection.as_ref()).map_or(null(), |json| json.as_ptr())
}

/// Frees a program and its stages.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_free(program: Option<Box<HachureProgram>>) {
    drop(program);
}
