//! `hachure compile` and `hachure check`.

use crate::images::ImageOptions;
use crate::input::{InputOptions, look_up, name_of, one_of};
use crate::report::Failure;
use crate::{Context, files, includes};
use hachure::{Compiler, Options, Target};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Each target's name, which is also its extension.
pub const TARGETS: &[(&str, Target)] =
    &[("spv", Target::Spirv), ("essl", Target::Essl), ("glsl", Target::Glsl), ("ir", Target::Ir)];

/// Compile shaders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure compile shader.frag -o shader.spv -D SHADOWS
  hachure compile shader.spv -o shader.essl
  hachure compile shader.spv -o small.spv --spec 0=16 --strip-names
  hachure compile shaders/*.spv -o out/ --to glsl")]
pub struct Compile {
    /// The shaders. One that is refused does not stop the others
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write. With several inputs, the folder for files named INPUT plus the target's extension
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write the interface as JSON. With several inputs, FILE is a folder for files named INPUT.json
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// Write what OUT depends on, as a Makefile's rule. With several inputs, FILE is a folder for files named INPUT.d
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
    /// The language to write [default: by OUT's extension]. `ir` is for debugging, and may change
    #[arg(long, value_name = "LANGUAGE", value_parser = one_of(TARGETS))]
    pub to: Option<Target>,
    /// 0 to translate only, 1 to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=1))]
    level: u8,
    /// Leave names out. GLSL keeps those of its interface
    #[arg(long)]
    strip_names: bool,
    #[command(flatten)]
    images: ImageOptions,
    #[command(flatten)]
    gl: crate::gl::GlFlags,
}

impl TargetOptions {
    pub fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target);
        options.optimize = self.level == 1;
        options.strip_names = self.strip_names;
        self.images.apply(&mut options);
        self.gl.apply(&mut options);
        options
    }
}

impl Compile {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let target = self.target.to.or_else(|| look_up(TARGETS, &files::extension(&self.output)));
        let target =
            target.ok_or_else(|| Failure::Usage("OUT's extension names no target, so give --to".to_owned()))?;
        let mut options = self.target.options(target);
        self.input.apply(&mut options)?;
        options.reflect = self.reflect.is_some();
        let extension = name_of(TARGETS, target);
        let outputs = self.files(&self.output, extension)?;
        let reflections = self.reflect.as_ref().map(|path| self.files(path, "json")).transpose()?;
        let depfiles = self.depfile.as_ref().map(|path| self.files(path, "d")).transpose()?;
        let mut seen = HashSet::new();
        let mut all = outputs.iter().chain(reflections.iter().chain(&depfiles).flatten());
        let is_stream = |path: &Path| files::is_standard(path) || path.exists() && !path.is_file();
        if let Some(clash) = all.find(|&path| !seen.insert(path) && !is_stream(path)) {
            return Err(Failure::Usage(format!("two outputs would both be written to {}", clash.display())));
        }
        for folder in
            [&self.output].into_iter().chain(&self.reflect).chain(&self.depfile).filter(|it| self.is_folder(it))
        {
            std::fs::create_dir_all(folder).map_err(|error| files::cannot_write(folder, &error))?;
        }
        for_each(context, self.inputs.len(), |compiler, index| {
            let mut included = Vec::new();
            let output = self
                .input
                .with_includes(&self.inputs[index], &mut included, |source| Ok(compiler.compile(source, &options)?))?;
            context.reporter.diagnostics(output.warnings());
            if let Some((paths, reflection)) = reflections.as_ref().zip(output.reflection()) {
                files::write(&paths[index], (reflection.to_json() + "\n").as_bytes())?;
            }
            if let Some(paths) = &depfiles {
                files::write(
                    &paths[index],
                    includes::rule(&outputs[index], &self.inputs[index], &included).as_bytes(),
                )?;
            }
            files::write(&outputs[index], &output.to_bytes())
        })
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

/// Check shaders, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure check shaders/*.frag -I shaders/lib -D SHADOWS
  hachure check ripple.sksl --message-format json")]
pub struct Check {
    /// The shaders
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

impl Check {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let mut options = Options::new(Target::Spirv);
        self.input.apply(&mut options)?;
        for_each(context, self.inputs.len(), |compiler, index| {
            let warnings =
                self.input.with_source(&self.inputs[index], |source| Ok(compiler.check(source, &options)?))?;
            context.reporter.diagnostics(&warnings);
            Ok(())
        })
    }
}

/// Print a shader's interface as JSON
#[derive(clap::Args)]
#[command(after_help = "With --to, it describes the code that `hachure compile` would write for that target.

Examples:
  hachure reflect water.spv
  hachure reflect water.spv --to essl")]
pub struct Reflect {
    /// The shader
    #[arg(value_name = "INPUT")]
    path: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    target: TargetOptions,
}

impl Reflect {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let mut options = self.target.options(self.target.to.unwrap_or(Target::Spirv));
        self.input.apply(&mut options)?;
        options.reflect = true;
        let output = self.input.with_source(&self.path, |source| Ok(Compiler::new().compile(source, &options)?))?;
        context.reporter.diagnostics(output.warnings());
        files::write(
            Path::new("-"),
            output.reflection().map(|each| each.to_json() + "\n").unwrap_or_default().as_bytes(),
        )
    }
}

/// Does `count` jobs on several threads, each with its own compiler, and reports those that fail.
fn for_each(
    context: &Context,
    count: usize,
    job: impl Fn(&mut Compiler, usize) -> Result<(), Failure> + Sync,
) -> Result<(), Failure> {
    if count == 1 {
        return job(&mut Compiler::new(), 0);
    }
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let work = || {
        let mut compiler = Compiler::new();
        for index in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count) {
            if let Err(failure) = job(&mut compiler, index) {
                context.reporter.fail(&failure);
                has_failed.store(true, Relaxed);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..context.jobs().min(count) {
            scope.spawn(work);
        }
        work();
    });
    if has_failed.into_inner() { Err(Failure::Reported) } else { Ok(()) }
}
