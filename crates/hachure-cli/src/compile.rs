//! `hachure compile` and `hachure check`.

use crate::applicable::Need;
use crate::images::ImageOptions;
use crate::input::{Input, InputOptions, any_meets, look_up, name_of, one_of};
use crate::report::Failure;
use crate::{Context, depfile, files, overwrite};
use hachure::{Compiler, Options, SpirvText, Target};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A target, and for SPIR-V the kind of text that it is written as.
pub type Format = (Target, Option<SpirvText>);

const SPIRV: Format = (Target::Spirv, None);

/// The names of each target, which are also its extensions. A file that hachure names gets the first.
pub const TARGETS: &[(&str, Format)] = &[
    ("spv", SPIRV),
    ("spvasm", (Target::Spirv, Some(SpirvText::Assembly))),
    ("inc", (Target::Spirv, Some(SpirvText::CArray))),
    ("essl", (Target::Essl, None)),
    ("glsl", (Target::Glsl, None)),
    ("hlsl", (Target::Hlsl, None)),
    ("metal", (Target::Msl, None)),
    ("msl", (Target::Msl, None)),
    ("wgsl", (Target::Wgsl, None)),
    ("ir", (Target::Ir, None)),
];

/// Compile shaders to SPIR-V, GLSL ES, GLSL, HLSL, MSL or WGSL
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure compile shader.frag -o shader.spv -D SHADOWS
  hachure compile shader.spv -o shader.essl
  hachure compile shader.frag -o shader.metal --reflect shader.json
  hachure compile shader.spv -o small.spv --spec 0=16 --strip-names
  hachure compile shaders/*.spv -o out/ --to glsl")]
pub struct Compile {
    /// The shaders to compile, each by itself. One that is refused does not stop the others
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write. With several inputs or a final `/`, OUT is a folder, and each file in it is named after its
    /// input, with the target's extension appended
    #[arg(
        short,
        long,
        value_name = "OUT",
        required_unless_present = "preprocess",
        default_value_if("preprocess", "true", "-"),
        required = false
    )]
    output: PathBuf,
    /// Only preprocess GLSL, by default to standard output. --to and --env choose the predefined macros
    #[arg(short = 'E')]
    preprocess: bool,
    /// Write the reflection (inputs, outputs and bindings) as JSON. With several inputs, FILE is a folder for files
    /// named INPUT.json
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// Write a Makefile rule that lists the files OUT depends on. With several inputs, FILE is a folder for files named
    /// INPUT.d
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct TargetOptions {
    /// The language to write. `essl` is GLSL ES, `spvasm` is SPIR-V assembly, and `inc` is SPIR-V as the initializer of
    /// a C array. `ir` is for debugging, and may change. `link` requires this option [default: by OUT's extension for
    /// `compile`, and spv for `reflect`]
    #[arg(long, value_name = "LANGUAGE", value_parser = one_of(TARGETS))]
    pub to: Option<Format>,
    /// The optimization level: 0 only translates, 1 optimizes for speed, and s optimizes for size
    #[arg(short = 'O', value_name = "LEVEL", default_value = "1", value_parser = ["0", "1", "s"])]
    level: String,
    /// Put the source text and line numbers in the SPIR-V, for debuggers
    #[arg(short = 'g')]
    debug_info: bool,
    /// Leave debug names out. GLSL output keeps the names of its interface
    #[arg(long)]
    strip_names: bool,
    #[command(flatten)]
    images: ImageOptions,
    #[command(flatten)]
    gl: crate::gl::GlFlags,
    #[command(flatten)]
    platforms: crate::platforms::PlatformFlags,
}

impl TargetOptions {
    pub fn options(&self, (target, spirv_text): Format) -> Options {
        let mut options = Options::new(target);
        (options.spirv_text, options.debug_info) = (spirv_text, self.debug_info);
        (options.optimize, options.prefer_size) = (self.level != "0", self.level == "s");
        options.strip_names = self.strip_names;
        self.images.apply(&mut options);
        self.gl.apply(&mut options);
        self.platforms.apply(&mut options);
        options
    }
}

impl Compile {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let target = self
            .target
            .to
            .or(self.preprocess.then_some(SPIRV))
            .or_else(|| look_up(TARGETS, &files::extension(&self.output)));
        let target =
            target.ok_or_else(|| Failure::Usage("OUT's extension names no target, so give --to".to_owned()))?;
        let mut options = self.target.options(target);
        self.input.apply(&mut options)?;
        options.reflect = self.reflect.is_some();
        let outputs = self.files(&self.output, if self.preprocess { "glsl" } else { name_of(TARGETS, target) })?;
        let reflections = self.reflect.as_ref().map(|path| self.files(path, "json")).transpose()?;
        let depfiles = self.depfile.as_ref().map(|path| self.files(path, "d")).transpose()?;
        let written = || outputs.iter().chain(reflections.iter().chain(&depfiles).flatten());
        overwrite::check(self.inputs.iter().chain(self.input.linked()), written())?;
        context.given.check(|need| match need {
            Need::NamedOutput => Some(!files::is_standard(&self.output)),
            Need::Compiling => Some(!self.preprocess),
            _ => None,
        })?;
        let job = if self.preprocess { Compiler::preprocess } else { Compiler::compile };
        let inputs = read_all(context, &self.input, &self.inputs, &options)?;

        // One input may include what another's output would replace, so nothing is written until all are compiled.
        let compiled = map_in_parallel(context, inputs.len(), |compiler, index| {
            let mut further = Vec::from_iter(self.input.linked().cloned());
            let compile = |input| {
                let output = self.input.with_source(input, &mut further, |source| job(compiler, source, &options));
                context.reporter.report(output.map_err(Failure::from))
            };
            let output = inputs[index].as_ref().and_then(compile);
            output.iter().for_each(|output| context.reporter.diagnostics(output.warnings()));
            (output, further)
        });
        overwrite::check(compiled.iter().flat_map(|(_, further)| further), written())?;

        let folders = [&self.output].into_iter().chain(&self.reflect).chain(&self.depfile);
        folders.filter(|path| self.is_folder(path)).try_for_each(|folder| files::create_folder(folder))?;
        let write = |index: usize| {
            let (output, further) = &compiled[index];
            let output = output.as_ref().ok_or(Failure::Reported)?;
            if let Some(paths) = &depfiles {
                files::write(
                    &paths[index],
                    &depfile::rules(&outputs[index..=index], &self.inputs[index..=index], further)?,
                )?;
            }
            if let Some((paths, reflection)) = reflections.as_ref().zip(output.reflection()) {
                files::write(&paths[index], (reflection.to_json() + "\n").as_bytes())?;
            }
            files::write(&outputs[index], &output.to_bytes())
        };
        all_done(map_in_parallel(context, inputs.len(), |_, index| context.reporter.report(write(index))))
    }

    fn is_folder(&self, path: &Path) -> bool {
        let is_named_so = path.to_string_lossy().ends_with(std::path::is_separator);
        self.inputs.len() > 1 || !files::is_standard(path) && (is_named_so || path.is_dir())
    }

    /// The file for each input, where `path` names the one file or a folder.
    fn files(&self, path: &Path, extension: &str) -> Result<Vec<PathBuf>, Failure> {
        if !self.is_folder(path) {
            return Ok(vec![path.to_owned()]);
        }
        if self.inputs.iter().chain([&path.to_owned()]).any(|path| files::is_standard(path)) {
            return Err(Failure::Usage("`-` serves only one input and one output file".to_owned()));
        }
        Ok(self.inputs.iter().map(|input| in_folder(path, input, extension)).collect())
    }
}

fn in_folder(folder: &Path, input: &Path, extension: &str) -> PathBuf {
    let mut name = input.file_name().unwrap_or_default().to_owned();
    name.push(format!(".{extension}"));
    folder.join(name)
}

/// Report the errors and warnings in shaders, without writing any output
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure check shaders/*.frag -I shaders/lib -D SHADOWS
  hachure check ripple.sksl --message-format json")]
pub struct Check {
    /// The shaders to check
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

impl Check {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let mut options = Options::new(Target::Spirv);
        self.input.apply(&mut options)?;
        let inputs = read_all(context, &self.input, &self.inputs, &options)?;
        all_done(map_in_parallel(context, inputs.len(), |compiler, index| {
            let input = inputs[index].as_ref()?;
            let warnings = self.input.with_source(input, &mut Vec::new(), |source| compiler.check(source, &options));
            context
                .reporter
                .report(warnings.map(|warnings| context.reporter.diagnostics(&warnings)).map_err(Failure::from))
        }))
    }
}

/// Print a shader's interface (inputs, outputs and bindings) as JSON
#[derive(clap::Args)]
#[command(after_help = "With --to, it describes the code that `hachure compile` would write for that target.

Examples:
  hachure reflect water.spv
  hachure reflect water.spv --to essl")]
pub struct Reflect {
    /// The shader to describe
    #[arg(value_name = "INPUT")]
    path: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    target: TargetOptions,
}

impl Reflect {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let mut options = self.target.options(self.target.to.unwrap_or(SPIRV));
        self.input.apply(&mut options)?;
        options.reflect = true;
        let input = self.input.read(&self.path)?;
        context.given.check(|need| input.meets(need, &options))?;
        let output =
            self.input.with_source(&input, &mut Vec::new(), |source| Compiler::new().compile(source, &options))?;
        context.reporter.diagnostics(output.warnings());
        files::write(
            Path::new("-"),
            output.reflection().map(|each| each.to_json() + "\n").unwrap_or_default().as_bytes(),
        )
    }
}

/// Reads some inputs, reports those that cannot be read, and checks that each option applies to one of them.
fn read_all(
    context: &Context,
    flags: &InputOptions,
    paths: &[PathBuf],
    options: &Options,
) -> Result<Vec<Option<Input>>, Failure> {
    let inputs = Vec::from_iter(paths.iter().map(|path| context.reporter.report(flags.read(path))));
    // An option may have been meant for an input that is missing.
    if inputs.iter().all(Option::is_some) {
        context.given.check(|need| any_meets(inputs.iter().flatten(), need, options))?;
    }
    Ok(inputs)
}

/// The outcome of some jobs, of which those that gave nothing have been reported.
fn all_done(jobs: Vec<Option<()>>) -> Result<(), Failure> {
    if jobs.contains(&None) { Err(Failure::Reported) } else { Ok(()) }
}

/// Does `count` jobs on several threads, each with its own compiler, and gives their results in order.
fn map_in_parallel<T: Send + Sync>(
    context: &Context,
    count: usize,
    job: impl Fn(&mut Compiler, usize) -> T + Sync,
) -> Vec<T> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter((0..count).map(|_| OnceLock::new())));
    let work = || {
        let mut compiler = Compiler::new();
        for index in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count) {
            results[index].get_or_init(|| job(&mut compiler, index));
        }
    };
    // Counting the cores takes as long as compiling a small shader.
    let threads = if count == 1 { 1 } else { context.jobs().min(count) };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // The share of a thread that cannot start is left to the others.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
