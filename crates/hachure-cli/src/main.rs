//! The `hachure` command: a thin layer over the library.

mod applicable;
mod bindings;
mod compile;
mod completions;
mod convert;
mod depfile;
mod devices;
mod files;
mod formats;
mod gl;
mod glslc;
mod images;
mod includes;
mod input;
mod link;
mod macros;
mod media;
mod overwrite;
mod platforms;
mod program;
mod render;
mod report;

use applicable::Given;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use report::{Failure, Reporter};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::thread;

/// A fast shader compiler.
///
/// The exit status is 0 on success, 1 when an input was refused, and 2 for wrong usage. The file name `-` means
/// standard input or output.
#[derive(Parser)]
#[command(name = "hachure", version, max_term_width = 100)]
#[command(after_help = "Examples:
  hachure compile water.frag -o water.spv
  hachure compile water.spv -o water.essl
  hachure link water.vert water.frag -o water/ --to essl
  hachure render ripple.sksl -o ripple.png --size 640x360
  hachure convert clip.y4m -o clip.raw --to rgba

`hachure COMMAND --help` lists the options of a command.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The maximum number of threads [default: one for each core]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How to print diagnostics
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    message_format: report::Format,
}

#[derive(Subcommand)]
enum Command {
    Compile(Box<compile::Compile>),
    Link(Box<link::Link>),
    Glslc(glslc::Glslc),
    Check(compile::Check),
    Reflect(Box<compile::Reflect>),
    Texels(images::Texels),
    Render(Box<render::Render>),
    Convert(Box<convert::Convert>),
    Formats(formats::Formats),
    Devices(devices::Devices),
    Completions(completions::Completions),
}

/// What every command is given.
pub struct Context {
    jobs: Option<NonZeroUsize>,
    pool: OnceLock<Option<rayon::ThreadPool>>,
    /// Prints diagnostics.
    pub reporter: Reporter,
    /// The options that the command line names.
    pub given: Given,
}

impl Context {
    /// The most threads to use.
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// Makes the caller's thread one of a rayon pool, for the library to share work with, and gives the pool's size.
    ///
    /// The share of a thread that cannot start is left to the others, of which the caller's is always there.
    pub fn start_threads(&self) -> NonZeroUsize {
        let spawn = |worker: rayon::ThreadBuilder| {
            _ = thread::Builder::new().spawn(|| worker.run());
            Ok(())
        };
        let pool = self.pool.get_or_init(|| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(self.jobs())
                .use_current_thread()
                .spawn_handler(spawn)
                .build()
                .ok()
        });
        pool.as_ref().and_then(|pool| NonZeroUsize::new(pool.current_num_threads())).unwrap_or(NonZeroUsize::MIN)
    }
}

fn main() -> ExitCode {
    if let Some(arguments) = glslc::arguments_for_it() {
        return glslc::run(arguments);
    }
    let mut program = Cli::command();
    let matches = program.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit());
    let (reporter, given) = (Reporter::new(cli.message_format), Given::new(&program, &matches));
    let context = Context { jobs: cli.jobs, pool: OnceLock::new(), reporter, given };
    let outcome: Result<(), Failure> = match cli.command {
        Command::Compile(command) => command.run(&context),
        Command::Link(command) => command.run(&context),
        Command::Glslc(command) => return glslc::run(command.arguments),
        Command::Check(command) => command.run(&context),
        Command::Reflect(command) => command.run(&context),
        Command::Texels(command) => command.run(),
        Command::Render(command) => command.run(&context),
        Command::Convert(command) => command.run(&context),
        Command::Formats(command) => command.run(),
        Command::Devices(command) => command.run(&context),
        Command::Completions(command) => command.run(),
    };
    outcome.map_or_else(|failure| context.reporter.fail(&failure), |()| ExitCode::SUCCESS)
}
