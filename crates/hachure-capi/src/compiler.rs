//! Compiling, and what comes of it.

use crate::border::{self, Failure, HACHURE_STATUS_REFUSED, Result, c_string, create, given, invalid, meaning};
use crate::options::HachureOptions;
use crate::reflection::Forms;
use hachure::{Compiler, Diagnostic, Kind, Language, Options, Output, Severity, Shader, Source};
use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

/// Compiles shaders. Make one for each thread and keep it, since it reuses its memory from one shader to the next.
#[derive(Default)]
pub struct HachureCompiler {
    compiler: Compiler,
    diagnostics: Vec<HachureDiagnostic>,
    /// What the diagnostics point to.
    strings: Vec<CString>,
    log: CString,
}

/// A shader that has been read and optimized. hachure_emit can generate code from it any number of times.
pub struct HachureShader(Shader);

/// A compiled shader.
pub struct HachureOutput {
    pub(crate) output: Output,
    text: Option<CString>,
    pub(crate) forms: Forms,
}

/// The language of a source.
pub type HachureLanguage = u32;
/// A SPIR-V binary, in either byte order.
pub const HACHURE_LANGUAGE_SPIRV: HachureLanguage = 0;
/// GLSL or GLSL ES.
pub const HACHURE_LANGUAGE_GLSL: HachureLanguage = 1;
/// SkSL.
pub const HACHURE_LANGUAGE_SKSL: HachureLanguage = 2;

/// The pipeline stage of a shader, or the kind of an SkSL runtime effect.
pub type HachureKind = u32;
/// Take the kind from the source. GLSL then needs `#pragma shader_stage`.
pub const HACHURE_KIND_AUTO: HachureKind = 0;
/// A vertex shader.
pub const HACHURE_KIND_VERTEX: HachureKind = 1;
/// A tessellation control shader.
pub const HACHURE_KIND_TESS_CONTROL: HachureKind = 2;
/// A tessellation evaluation shader.
pub const HACHURE_KIND_TESS_EVALUATION: HachureKind = 3;
/// A geometry shader.
pub const HACHURE_KIND_GEOMETRY: HachureKind = 4;
/// A fragment shader.
pub const HACHURE_KIND_FRAGMENT: HachureKind = 5;
/// A compute shader.
pub const HACHURE_KIND_COMPUTE: HachureKind = 6;
/// An SkSL runtime shader.
pub const HACHURE_KIND_SHADER: HachureKind = 7;
/// An SkSL colour filter.
pub const HACHURE_KIND_COLOR_FILTER: HachureKind = 8;
/// An SkSL blender.
pub const HACHURE_KIND_BLENDER: HachureKind = 9;
/// A task shader.
pub const HACHURE_KIND_TASK: HachureKind = 10;
/// A mesh shader.
pub const HACHURE_KIND_MESH: HachureKind = 11;
/// A ray generation shader.
pub const HACHURE_KIND_RAY_GENERATION: HachureKind = 12;
/// An intersection shader.
pub const HACHURE_KIND_INTERSECTION: HachureKind = 13;
/// An any-hit shader.
pub const HACHURE_KIND_ANY_HIT: HachureKind = 14;
/// A closest-hit shader.
pub const HACHURE_KIND_CLOSEST_HIT: HachureKind = 15;
/// A miss shader.
pub const HACHURE_KIND_MISS: HachureKind = 16;
/// A callable shader.
pub const HACHURE_KIND_CALLABLE: HachureKind = 17;

/// A shader to compile.
#[repr(C)]
pub struct HachureSource {
    /// The language of the source.
    pub language: HachureLanguage,
    /// The stage, or the kind of effect.
    pub kind: HachureKind,
    /// The text or the binary. It needs no alignment and no terminating NUL.
    pub data: *const c_void,
    /// The size of `data` in bytes.
    pub size: usize,
    /// The name that diagnostics use for this source, or NULL.
    pub name: *const c_char,
}

/// An error or a warning about a shader. Later versions may add fields at the end.
#[repr(C)]
pub struct HachureDiagnostic {
    /// True for an error, and false for a warning.
    pub is_error: bool,
    /// The cause.
    pub message: *const c_char,
    /// The name of the file or of the source.
    pub file: *const c_char,
    /// The line, counted from 1, or 0 if it is not known.
    pub line: u32,
    /// The column in characters, counted from 1, or 0 if it is not known.
    pub column: u32,
    /// For SPIR-V input, the offset of the instruction in words. Otherwise 0.
    pub word_offset: u32,
    /// A suggestion for the fix, or NULL.
    pub help: *const c_char,
}

pub(crate) fn kind_of(number: HachureKind) -> Result<Option<Kind>> {
    use Kind::*;
    #[rustfmt::skip]
    let kinds = [
        Vertex, TessControl, TessEvaluation, Geometry, Fragment, Compute, Shader, ColorFilter, Blender,
        Task, Mesh, RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable,
    ];
    let kind =
        |index: u32| kinds.get(index as usize).copied().ok_or_else(|| invalid(format_args!("{number} is no kind")));
    number.checked_sub(1).map(kind).transpose()
}

impl HachureSource {
    pub(crate) unsafe fn read(&self) -> Result<Source<'_>> {
        let &HachureSource { language, kind, data, size, name } = self;
        let language = meaning(language, &[Language::Spirv, Language::Glsl, Language::Sksl], "language")?;
        // SAFETY: the caller's promise.
        let (bytes, name) =
            unsafe { (border::slice(data.cast(), size, "data")?, border::optional_text(name, "name")?) };
        let source = Source::new(language, bytes);
        let source = name.map_or(source, |name| source.named(name));
        Ok(kind_of(kind)?.map_or(source, |kind| source.kind(kind)))
    }
}

impl HachureCompiler {
    /// The compiler of a new job, which has no diagnostics if its arguments are wrong.
    pub(crate) fn start(compiler: Option<&mut HachureCompiler>) -> Result<&mut HachureCompiler> {
        let compiler = given(compiler, "compiler")?;
        compiler.diagnostics.clear();
        compiler.strings.clear();
        compiler.log = CString::default();
        Ok(compiler)
    }

    /// Runs a job, and keeps its diagnostics.
    pub(crate) fn run<T>(
        &mut self,
        job: impl FnOnce(&mut Compiler) -> std::result::Result<T, hachure::Error>,
        warnings: fn(&T) -> &[Diagnostic],
    ) -> Result<T> {
        // A panic must not leave a compiler behind that is halfway through a shader.
        let mut compiler = std::mem::take(&mut self.compiler);
        let result = job(&mut compiler);
        self.compiler = compiler;
        let diagnostics = result.as_ref().map_or_else(hachure::Error::diagnostics, warnings);
        diagnostics.iter().for_each(|it| self.keep(it));
        self.log = c_string(&String::from_iter(diagnostics.iter().map(|it| format!("{it}\n"))));
        result.map_err(|error| Failure(HACHURE_STATUS_REFUSED, error.to_string()))
    }

    fn keep(&mut self, diagnostic: &Diagnostic) {
        let position = diagnostic.position.as_ref();
        let mut pointer = |text: &String| self.strings.push_mut(c_string(text)).as_ptr();
        self.diagnostics.push(HachureDiagnostic {
            is_error: diagnostic.severity == Severity::Error,
            message: pointer(&diagnostic.message),
            file: pointer(position.map_or(&diagnostic.source, |at| &at.file)),
            help: diagnostic.help.as_ref().map_or(null(), pointer),
            line: position.map_or(0, |at| at.line),
            column: position.map_or(0, |at| at.column),
            word_offset: diagnostic.word_offset.unwrap_or(0),
        });
    }
}

/// Runs a job that starts from a source.
pub(crate) unsafe fn read<T>(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
    job: fn(&mut Compiler, &Source, &Options) -> std::result::Result<T, hachure::Error>,
    warnings: fn(&T) -> &[Diagnostic],
) -> Result<T> {
    let (compiler, options) = (HachureCompiler::start(compiler)?, given(options, "options")?);
    let includes = &options.includes;
    let resolve = |request: &hachure::Include<'_>| includes.resolve(request);
    // SAFETY: the caller's promise.
    let source = unsafe { given(source, "source")?.read() }?.includes_by_request(&resolve);
    compiler.run(|compiler| job(compiler, &source, &options.options), warnings)
}

impl HachureOutput {
    pub(crate) fn new(output: Output) -> HachureOutput {
        HachureOutput { text: output.text().map(c_string), forms: Forms::default(), output }
    }
}

/// Creates a compiler. This is very cheap.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_compiler_new() -> Option<Box<HachureCompiler>> {
    create(|| Ok(HachureCompiler::default()))
}

/// Frees a compiler and its diagnostics.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_compiler_free(compiler: Option<Box<HachureCompiler>>) {
    drop(compiler);
}

/// Returns the error or warning with this index from the compiler's last job, or NULL if the index is past the end. It
/// stays valid until the compiler's next job.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_compiler_diagnostic(
    compiler: Option<&HachureCompiler>,
    index: usize,
) -> Option<&HachureDiagnostic> {
    compiler?.diagnostics.get(index)
}

/// Returns the errors and warnings of the compiler's last job as one text, suitable for glGetShaderInfoLog and
/// glGetProgramInfoLog. It may be empty, and stays valid until the compiler's next job.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_compiler_log(compiler: Option<&HachureCompiler>) -> *const c_char {
    compiler.map_or(null(), |compiler| compiler.log.as_ptr())
}

/// Compiles one shader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_compile(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureOutput>> {
    create(|| {
        // SAFETY: the header's rule for pointers.
        let output = unsafe { read(compiler, source, options, Compiler::compile, Output::warnings) };
        output.map(HachureOutput::new)
    })
}

/// Preprocesses GLSL, and returns the result as text output. The target and the environment in the options determine
/// the predefined macros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_preprocess(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureOutput>> {
    create(|| {
        // SAFETY: the header's rule for pointers.
        unsafe { read(compiler, source, options, Compiler::preprocess, Output::warnings) }.map(HachureOutput::new)
    })
}

/// Does the first half of hachure_compile: it reads the source, selects the entry point, specializes and optimizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_parse(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureShader>> {
    // SAFETY: the header's rule for pointers.
    create(|| unsafe { read(compiler, source, options, Compiler::parse, Shader::warnings) }.map(HachureShader))
}

/// Does the second half of hachure_compile: it generates code for the target and the image formats in these options.
/// Any compiler can emit any shader, for any target. The exception is GLSL that was read by OpenGL's rules, as it is by
/// default when parsed for GLSL or GLSL ES: emitting that as SPIR-V fails unless HACHURE_OPTION_ENVIRONMENT is OpenGL.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_emit(
    compiler: Option<&mut HachureCompiler>,
    shader: Option<&HachureShader>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureOutput>> {
    create(|| {
        let compiler = HachureCompiler::start(compiler)?;
        let (shader, options) = (&given(shader, "shader")?.0, &given(options, "options")?.options);
        compiler.run(|it| it.emit(shader, options), Output::warnings).map(HachureOutput::new)
    })
}

/// Returns whether the shader has a storage image without a format. Only then does hachure_options_bind_image change
/// its output.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_shader_has_formatless_image(shader: Option<&HachureShader>) -> bool {
    shader.is_some_and(|shader| shader.0.scan().has_formatless)
}

/// Frees a shader.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_shader_free(shader: Option<Box<HachureShader>>) {
    drop(shader);
}

/// Returns the words of binary SPIR-V output, or NULL if the output is text. They stay valid until the output is freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_spirv(output: Option<&HachureOutput>) -> *const u32 {
    output.and_then(|it| it.output.spirv()).map_or(null(), <[u32]>::as_ptr)
}

/// Returns the generated text, or NULL if the output is binary SPIR-V. It stays valid until the output is freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_text(output: Option<&HachureOutput>) -> *const c_char {
    output.and_then(|it| it.text.as_ref()).map_or(null(), |text| text.as_ptr())
}

/// Returns the size in bytes of the SPIR-V, or of the text without its terminating NUL.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_size(output: Option<&HachureOutput>) -> usize {
    output
        .and_then(|it| it.output.spirv().map(size_of_val).or(it.text.as_ref().map(|text| text.count_bytes())))
        .unwrap_or(0)
}

/// Returns the reflection as JSON, or NULL if HACHURE_OPTION_REFLECT was not set. It stays valid until the output is
/// freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_reflection(output: Option<&HachureOutput>) -> *const c_char {
    output.map_or(null(), |it| it.forms.json(it.output.reflection()))
}

/// Frees an output.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_free(output: Option<Box<HachureOutput>>) {
    drop(output);
}
