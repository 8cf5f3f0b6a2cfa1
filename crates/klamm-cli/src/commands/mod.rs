//! The subcommands, one module each.

mod completions;
mod consume;
mod demo;
mod doctor;
mod inspect;
mod lag;
mod metadata;
mod mock;
mod offsets;
mod perf;
mod produce;

use std::time::Duration;

use anyhow::Result;

#[cfg(feature = "_internals")]
pub(crate) use self::perf::load::sweep::split as split_sweep;
#[cfg(feature = "_internals")]
pub use self::{doctor::internals as doctor_internals, produce::internals as produce_internals};
use crate::args::ClientArgs;
use crate::output;

/// How long to wait for the brokers to drop our fetch sessions. A goodbye cannot overtake a waiting
/// fetch, and an exit must not wait for one; a broker evicts an abandoned session by itself.
pub(crate) const CLOSE_PATIENCE: Duration = Duration::from_millis(50);

/// How long to wait for a group's coordinator to take the last commit and our leave.
const COMMIT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Print the records of topics, from brokers, a folder or a store
    Consume(consume::Args),
    /// Send stdin or files to a topic
    Produce(produce::Args),
    /// Show the brokers, topics and partitions
    Metadata(metadata::Args),
    /// Show first, last and by-time offsets
    Offsets(offsets::Args),
    /// List and verify the batches and indexes of log segments
    Inspect(inspect::Args),
    /// Show how far consumer groups are behind
    Lag(lag::Args),
    /// Measure against your own cluster
    #[command(subcommand)]
    Perf(perf::Command),
    /// Check this host, the client settings and the cluster, and say what to change
    Doctor(doctor::Args),
    /// Run the embedded broker until stopped, for other programs' tests
    Mock(mock::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Fill an embedded broker, read it back, and show the speed and the allocations
    Demo(demo::Args),
    #[command(name = demo::BROKER_COMMAND, hide = true)]
    DemoBroker(demo::Args),
}

impl Command {
    pub(crate) async fn run(self) -> Result<()> {
        if let Some(listing) = self.client().and_then(ClientArgs::listing) {
            return Ok(output::print(listing)?);
        }
        match self {
            Self::Consume(args) => consume::run(args).await,
            Self::Produce(args) => produce::run(args).await,
            Self::Metadata(args) => metadata::run(args).await,
            Self::Offsets(args) => offsets::run(args).await,
            Self::Inspect(args) => inspect::run(&args),
            Self::Lag(args) => lag::run(args).await,
            Self::Perf(command) => command.run().await,
            Self::Doctor(args) => doctor::run(args).await,
            Self::Mock(args) => mock::run(args).await,
            Self::Completions(args) => completions::run(&args),
            Self::Demo(args) => demo::run(args).await,
            Self::DemoBroker(args) => demo::serve(args),
        }
    }

    fn client(&self) -> Option<&ClientArgs> {
        Some(match self {
            Self::Consume(args) => &args.client,
            Self::Produce(args) => &args.client,
            Self::Metadata(args) => &args.client,
            Self::Offsets(args) => &args.client,
            Self::Lag(args) => &args.client,
            Self::Perf(command) => command.client()?,
            Self::Doctor(args) => &args.client,
            Self::Inspect(_)
            | Self::Mock(_)
            | Self::Completions(_)
            | Self::Demo(_)
            | Self::DemoBroker(_) => return None,
        })
    }
}
