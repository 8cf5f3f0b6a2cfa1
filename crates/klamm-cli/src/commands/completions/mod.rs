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
    // The generators would offer hidden commands too.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
    let top = Command::new("klamm").version(env!("CARGO_PKG_VERSION")).args(all.get_arguments());
    // Not straight to stdout, as they panic when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut top.subcommands(shown), "klamm", &mut script);
    Ok(print(String::from_utf8_lossy(&script))?)
}
