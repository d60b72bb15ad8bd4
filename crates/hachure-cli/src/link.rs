//! `hachure link`.

use crate::compile::TargetOptions;
use crate::input::{InputOptions, any_meets, name_of};
use crate::program::ProgramFlags;
use crate::report::Failure;
use crate::{Context, depfile, files, overwrite};
use hachure::{Compiler, Kind};
use std::path::PathBuf;

/// Compile the stages of one program together, so that their interfaces agree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure link water.vsh water.fsh -o out/ --to essl -I shaders
  hachure link sky.vert.spv sky.frag.spv -o out/ --to essl --reflect out/program.json")]
pub struct Link {
    /// The stages, as GLSL or SPIR-V. Several GLSL files of the same kind are combined into one stage
    #[arg(required = true, value_name = "STAGE")]
    stages: Vec<PathBuf>,
    /// The folder to write. It gets one file for each stage, such as vert.essl
    #[arg(short = 'o', value_name = "DIR")]
    output: PathBuf,
    /// Write the reflection of the whole program as JSON
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// Write Makefile rules that list the files the outputs depend on
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    target: TargetOptions,
}

impl Link {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let usage = |message: &str| Failure::Usage(message.to_owned());
        let target = self.target.to.ok_or_else(|| usage("a folder's name tells no target, so give --to"))?;
        if files::is_standard(&self.output) {
            return Err(usage("`link` writes a file for each stage, so -o must name a folder"));
        }
        let mut options = self.target.options(target);
        self.input.apply(&mut options)?;
        self.program.apply(&mut options);
        options.reflect = self.reflect.is_some();
        let inputs = self.stages.iter().map(|path| self.input.read(path)).collect::<Result<Vec<_>, _>>()?;
        context.given.check(|need| any_meets(&inputs, need, &options))?;
        let mut included = Vec::new();
        let program =
            self.input.with_sources(&inputs, &mut included, |sources| Compiler::new().link(sources, &options))?;

        let mut contents = Vec::new();
        for (kind, output) in program.stages() {
            context.reporter.diagnostics(output.warnings());
            let name = format!("{}.{}", name_of(Kind::NAMED, kind), name_of(crate::compile::TARGETS, target));
            contents.push((self.output.join(name), output.to_bytes()));
        }
        if let Some(path) = &self.depfile {
            let targets = Vec::from_iter(contents.iter().map(|(target, _)| target.clone()));
            contents.push((path.clone(), depfile::rules(&targets, &self.stages, &included)?));
        }
        let reflection = program.reflection().map(|reflection| (reflection.to_json() + "\n").into_bytes());
        contents.extend(self.reflect.clone().zip(reflection));
        overwrite::check(self.stages.iter().chain(&included), contents.iter().map(|(path, _)| path))?;
        files::create_folder(&self.output)?;
        contents.iter().try_for_each(|(path, bytes)| files::write(path, bytes))
    }
}
