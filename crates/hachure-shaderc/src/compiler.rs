//! `shaderc_compiler_t`, and compiling. The name of the entry point is not looked at, since GLSL's is always `main`.

use crate::includes::Includer;
use crate::numbers::{self, Stage};
use crate::options::Options;
use crate::result::{COMPILATION_ERROR, CompilationResult, INTERNAL_ERROR, INVALID_STAGE};
use crate::{bytes, string};
use hachure::shaderc::{Outcome, Product};
use hachure::{Compiler, Include, Language, Source, SpirvText};
use std::ffi::{c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

const NO_ASSEMBLER: &str = "hachure stands in for shaderc only on GLSL, and does not assemble SPIR-V";

/// Compiles for any number of threads at once. Each borrows one of its idle compilers, which keep their memory.
#[derive(Default)]
pub struct SharedCompiler {
    idle: Mutex<Vec<Compiler>>,
}

impl SharedCompiler {
    fn idle(&self) -> MutexGuard<'_, Vec<Compiler>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Job<'a> {
    text: &'a [u8],
    kind: c_int,
    name: &'a [u8],
    product: Product,
}

fn failure(status: c_int, name: &[u8], cause: &str) -> CompilationResult {
    let mut result = CompilationResult::new(Outcome::refusal(&String::from_utf8_lossy(name), cause));
    result.status = status;
    result
}

/// A panic becomes an internal error, and the compiler that met it is dropped.
fn compile(compiler: Option<&SharedCompiler>, job: Job<'_>, options: Option<&Options>) -> Box<CompilationResult> {
    let result = catch_unwind(AssertUnwindSafe(|| match options {
        Some(options) => run(compiler, &job, options),
        None => run(compiler, &job, &Options::default()),
    }));
    Box::new(result.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        failure(INTERNAL_ERROR, job.name, &format!("a bug in hachure: {}", message.unwrap_or("no message")))
    }))
}

fn run(shared: Option<&SharedCompiler>, job: &Job<'_>, options: &Options) -> CompilationResult {
    let Some(shared) = shared else { return failure(COMPILATION_ERROR, job.name, "the compiler is NULL") };
    if let Some((_, why)) = options.faults.first() {
        return failure(COMPILATION_ERROR, job.name, why);
    }
    let includer = Includer::new(&options.callbacks);
    let (name, resolve) = (includer.name(job.name), |include: &Include<'_>| includer.resolve(include));
    let source = Source::new(Language::Glsl, job.text).named(&name).includes_by_request(&resolve);
    let source = match numbers::stage(job.kind) {
        Some(Stage::Given(kind)) => source.kind(kind),
        Some(Stage::Default(kind)) => source.default_kind(kind),
        Some(Stage::FromSource) => source,
        Some(Stage::Assembly) => return failure(COMPILATION_ERROR, job.name, NO_ASSEMBLER),
        None => return failure(INVALID_STAGE, job.name, "the kind of shader is unknown"),
    };
    let mut compiler = shared.idle().pop().unwrap_or_default();
    let outcome = compiler.compile_as_shaderc(&source, &options.settings, job.product);
    shared.idle().push(compiler);
    CompilationResult::new(outcome)
}

/// Makes a compiler. This costs next to nothing.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compiler_initialize() -> Box<SharedCompiler> {
    Box::default()
}

/// Frees a compiler. Its results live on.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compiler_release(compiler: Option<Box<SharedCompiler>>) {
    drop(compiler);
}

/// Compiles GLSL to SPIR-V.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_into_spv(
    compiler: Option<&SharedCompiler>,
    text: *const c_char,
    size: usize,
    kind: c_int,
    name: *const c_char,
    _entry_point: *const c_char,
    options: Option<&Options>,
) -> Box<CompilationResult> {
    // SAFETY: the header's rule for these pointers.
    let (text, name) = unsafe { (bytes(text, size), string(name)) };
    compile(compiler, Job { text, kind, name, product: Product::Spirv }, options)
}

/// Compiles GLSL to SPIR-V assembly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_into_spv_assembly(
    compiler: Option<&SharedCompiler>,
    text: *const c_char,
    size: usize,
    kind: c_int,
    name: *const c_char,
    _entry_point: *const c_char,
    options: Option<&Options>,
) -> Box<CompilationResult> {
    // SAFETY: the header's rule for these pointers.
    let (text, name) = unsafe { (bytes(text, size), string(name)) };
    compile(compiler, Job { text, kind, name, product: Product::Text(SpirvText::Assembly) }, options)
}

/// Preprocesses GLSL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_into_preprocessed_text(
    compiler: Option<&SharedCompiler>,
    text: *const c_char,
    size: usize,
    kind: c_int,
    name: *const c_char,
    _entry_point: *const c_char,
    options: Option<&Options>,
) -> Box<CompilationResult> {
    // SAFETY: the header's rule for these pointers.
    let (text, name) = unsafe { (bytes(text, size), string(name)) };
    compile(compiler, Job { text, kind, name, product: Product::Preprocessed }, options)
}

/// Gives a compilation error, which says that hachure has no assembler.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_assemble_into_spv(
    _: Option<&SharedCompiler>,
    _text: *const c_char,
    _size: usize,
    _: Option<&Options>,
) -> Box<CompilationResult> {
    Box::new(failure(COMPILATION_ERROR, b"assembly", NO_ASSEMBLER))
}
