//! `klamm perf`.

mod consume;
mod group;

use anyhow::Result;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Read topics to their present end, and report the speed, CPU time and allocations
    Consume(consume::Args),
}

impl Command {
    pub(super) async fn run(self) -> Result<()> {
        match self {
            Self::Consume(args) => consume::run(args).await,
        }
    }
}
