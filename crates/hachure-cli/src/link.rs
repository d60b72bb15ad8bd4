//! `hachure link`.

use crate::compile::TargetOptions;
use crate::input::{InputOptions, KINDS, name_of};
use crate::report::Failure;
use crate::{Context, files};
use hachure::Compiler;
use std::path::PathBuf;

/// Compile the stages of one program together
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure link water.vsh water.fsh -o out/ --to essl -I shaders
  hachure link sky.vert.spv sky.frag.spv -o out/ --to essl --reflect out/program.json")]
pub struct Link {
    /// The stages, as GLSL or SPIR-V. Several GLSL files of one kind make one stage
    #[arg(required = true, value_name = "STAGE")]
    stages: Vec<PathBuf>,
    /// The folder for files named by stage and target, such as vert.essl
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write the interface of the whole as JSON
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// Write what the outputs depend on, as a Makefile's rules
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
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
        options.reflect = self.reflect.is_some();
        let mut included = Vec::new();
        let link = |sources: &[hachure::Source<'_>]| Ok(Compiler::new().link(sources, &options)?);
        let program = self.input.with_sources(&self.stages, &mut included, link)?;

        let (mut contents, mut rules) = (Vec::new(), String::new());
        let prerequisites = [&self.stages[1..], &included].concat();
        for (kind, output) in program.stages() {
            context.reporter.diagnostics(output.warnings());
            let name = format!("{}.{}", name_of(KINDS, kind), name_of(crate::compile::TARGETS, target));
            rules += &crate::includes::rule(&self.output.join(&name), &self.stages[0], &prerequisites);
            contents.push((self.output.join(name), output.to_bytes()));
        }
        let reflection = program.reflection().map(|reflection| (reflection.to_json() + "\n").into_bytes());
        contents.extend(self.reflect.clone().zip(reflection));
        contents.extend(self.depfile.clone().map(|path| (path, rules.into_bytes())));
        std::fs::create_dir_all(&self.output).map_err(|error| files::cannot_write(&self.output, &error))?;
        contents.iter().try_for_each(|(path, bytes)| files::write(path, bytes))
    }
}
