//! `hachure completions`.

use crate::report::Failure;
use crate::{Cli, files};
use clap::CommandFactory;
use std::path::Path;

/// Print a shell's completion script for hachure's commands and options
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure completions bash > ~/.local/share/bash-completion/completions/hachure
  hachure completions fish > ~/.config/fish/completions/hachure.fish")]
pub struct Completions {
    /// The shell to print the script for
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<(), Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hachure", &mut script);
        files::write(Path::new("-"), &script)
    }
}
