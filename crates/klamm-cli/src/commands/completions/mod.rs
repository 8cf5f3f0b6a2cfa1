//! `klamm completions`.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::output::print;

const EXAMPLES: &str = "Examples:
  klamm completions bash > ~/.local/share/bash-completion/completions/klamm
  klamm completions zsh > ~/.zfunc/_klamm              # a folder in $fpath
  klamm completions fish > ~/.config/fish/completions/klamm.fish";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that is to read the script
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let mut top = shown(&Cli::command()).version(env!("CARGO_PKG_VERSION"));
    // Not straight to stdout, as they panic when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut top, "klamm", &mut script);
    Ok(print(String::from_utf8_lossy(&script))?)
}

/// The generators would offer hidden commands and flags too.
fn shown(all: &Command) -> Command {
    let subcommands = all.get_subcommands().filter(|it| !it.is_hide_set()).map(shown);
    Command::new(all.get_name().to_owned())
        .about(all.get_about().cloned().unwrap_or_default())
        .args(all.get_arguments().filter(|it| !it.is_hide_set()))
        .subcommands(subcommands)
}
