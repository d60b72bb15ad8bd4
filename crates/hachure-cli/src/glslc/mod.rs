//! `hachure glslc`: glslc's command line, file names and exit status, over `hachure::shaderc`.

mod arguments;

use crate::includes::Includes;
use crate::report::Failure;
use crate::{depfile, files, overwrite};
use arguments::{Arguments, Dependencies, Goal, Input, stage_by_extension};
use hachure::shaderc::{Outcome, Product, Status};
use hachure::{Compiler, Include, Kind, Language, Source, SpirvText};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Compile with the command line of glslc. hachure also does this when it is run under the name glslc
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Glslc {
    /// The arguments of glslc. `hachure glslc --help` lists them
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    pub arguments: Vec<OsString>,
}

/// The program's arguments, if it is called `glslc` or its first argument is that.
pub fn arguments_for_it() -> Option<Vec<OsString>> {
    let mut words = std::env::args_os();
    let is_named_so = Path::new(&words.next()?).file_stem().is_some_and(|name| name == "glslc");
    (is_named_so || words.next()? == "glslc").then(|| words.collect())
}

/// Every failure has the status 1, wrong usage too.
pub fn run(words: Vec<OsString>) -> ExitCode {
    let done = Arguments::parse(words).map_err(Failure::Usage).and_then(|arguments| match &arguments.information {
        Some(text) => files::write(Path::new("-"), text.as_bytes()),
        None => compile_all(&arguments),
    });
    done.inspect_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn report(failure: &Failure) {
    if let Failure::Usage(message) | Failure::Message(message) = failure {
        say(&format!("glslc: error: {message}\n"));
    }
}

fn say(text: &str) {
    // With standard error closed there is nobody to tell, and the exit status still speaks.
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// What the inputs have come to so far.
#[derive(Default)]
struct Results {
    files: Vec<(PathBuf, Vec<u8>)>,
    included: Vec<PathBuf>,
    errors: usize,
    warnings: usize,
}

fn compile_all(arguments: &Arguments) -> Result<(), Failure> {
    let (mut compiler, mut results, mut has_failed) = (Compiler::new(), Results::default(), false);
    for input in &arguments.inputs {
        has_failed |= compile(&mut compiler, arguments, input, &mut results).inspect_err(report).is_err();
    }
    let counts = [(results.warnings, "warning"), (results.errors, "error")].into_iter().filter(|&(count, _)| count > 0);
    let counts =
        Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}{}", if count == 1 { "" } else { "s" })));
    if !counts.is_empty() {
        say(&format!("{} generated.\n", counts.join(" and ")));
    }
    // One input may include what another's output would replace, so nothing is written until all are compiled.
    let read = arguments.inputs.iter().map(|input| &input.path).chain(&results.included).chain(&arguments.limit_files);
    overwrite::check(read, results.files.iter().map(|(path, _)| path))?;
    for (path, bytes) in &results.files {
        has_failed |= files::write(path, bytes).inspect_err(report).is_err();
    }
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

fn compile(
    compiler: &mut Compiler,
    arguments: &Arguments,
    input: &Input,
    results: &mut Results,
) -> Result<(), Failure> {
    let (bytes, name) = (files::read_shader(&input.path)?, files::input_name(&input.path));
    let extension = input.path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let includes = Includes::new(&arguments.include_folders);
    let resolve = |include: &Include<'_>| includes.resolve_as_glslc(include);
    let source = Source::new(Language::Glsl, &bytes).named(&name).includes_by_request(&resolve);
    let source = stage_by_extension(extension).map_or(source, |kind| source.default_kind(kind));
    let product = match arguments.goal {
        Goal::Preprocess => Product::Preprocessed,
        Goal::Assemble => Product::Text(SpirvText::Assembly),
        Goal::Link | Goal::Compile => arguments.format.flatten().map_or(Product::Spirv, Product::Text),
    };
    let outcome = match input.kind {
        None if extension == "spvasm" && arguments.goal >= Goal::Assemble => return Ok(()),
        None if extension == "spvasm" => Outcome::refusal(&name, "hachure does not assemble SPIR-V; spirv-as does"),
        _ if input.is_hlsl.unwrap_or(extension == "hlsl") => Outcome::refusal(&name, "hachure does not read HLSL"),
        kind => {
            compiler.compile_as_shaderc(&kind.map_or(source, |kind| source.kind(kind)), &arguments.settings, product)
        }
    };
    let included = includes.into_files();
    results.included.extend(included.iter().cloned());
    if outcome.status == Status::NoStage {
        return Err(Failure::Message(format!("'{name}': its name tells no stage, so give -fshader-stage= before it")));
    }
    say(&outcome.messages);
    (results.errors, results.warnings) = (results.errors + outcome.errors, results.warnings + outcome.warnings);
    let output = outcome.output.ok_or(Failure::Reported)?;

    let own_name = output_name(&input.path, extension, arguments.goal);
    let only_rule = arguments.dependencies == Some(Dependencies::Only);
    if arguments.dependencies.is_some() {
        let target = arguments.output.as_ref().filter(|_| !only_rule).unwrap_or(&own_name);
        let mut beside = target.clone().into_os_string();
        beside.push(".d");
        let usual = if only_rule { arguments.output.clone().unwrap_or("-".into()) } else { beside.into() };
        let prerequisites =
            Vec::from_iter([&input.path].into_iter().chain(&included).filter(|it| !files::is_standard(it)));
        let spelled = arguments.dependency_target.as_ref().map(|target| target.as_encoded_bytes());
        let rule = depfile::rule(target, spelled, &prerequisites)?;
        results.files.push((arguments.dependency_file.clone().unwrap_or(usual), rule));
    }
    if !only_rule {
        let usual = match arguments.goal {
            Goal::Link => "a.spv".into(),
            Goal::Preprocess => "-".into(),
            Goal::Compile | Goal::Assemble => own_name,
        };
        results.files.push((arguments.output.clone().unwrap_or(usual), output.to_bytes()));
    }
    Ok(())
}

/// The name that `-c` or `-S` gives to an input's output, in the current folder.
fn output_name(input: &Path, extension: &str, goal: Goal) -> PathBuf {
    use Kind::*;
    // The extensions of the later stages are replaced, like any other.
    let stage = stage_by_extension(extension);
    let is_kept = matches!(stage, Some(Vertex | TessControl | TessEvaluation | Geometry | Fragment | Compute));
    let mut name = if is_kept { input.file_name() } else { input.file_stem() }.unwrap_or_default().to_owned();
    name.push(if goal == Goal::Assemble { ".spvasm" } else { ".spv" });
    name.into()
}
