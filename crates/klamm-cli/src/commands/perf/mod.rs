//! `klamm perf`.

mod consume;
mod group;
pub(super) mod load;

use anyhow::Result;

use self::load::Goal;
use crate::args::ClientArgs;

const PRODUCE_EXAMPLES: &str = "Examples:
  klamm perf produce -b localhost:9092 -t scratch
  klamm perf produce -b localhost:9092 -t scratch --size 1000 --keys 500 --duration 30s --json
  klamm perf produce -b localhost:9092 -t scratch --sweep profile=default,throughput,latency";

const LATENCY_EXAMPLES: &str = "Examples:
  klamm perf latency -b localhost:9092 -t scratch --profile latency
  klamm perf latency -b localhost:9092 -t scratch --rate 20000 --duration 1m --json
  klamm perf latency -b localhost:9092 -t scratch --sweep linger.ms=0,1,5,20 --plot linger.svg";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Read topics to their present end, and report the speed, CPU time and allocations
    Consume(consume::Args),
    /// Write made-up records to a topic, and report the speed, CPU time and allocations
    #[command(after_help = PRODUCE_EXAMPLES)]
    Produce(load::Args),
    /// Write made-up records at a fixed rate, and report how long they take to reach a consumer
    #[command(after_help = LATENCY_EXAMPLES)]
    Latency(load::Args),
    /// Print the values that `perf produce` sends, one a line, for other clients to send too
    #[command(after_help = "Examples:\n  klamm perf values --size 1000")]
    Values(load::ValuesArgs),
}

impl Command {
    pub(super) fn client(&self) -> Option<&ClientArgs> {
        match self {
            Self::Consume(args) => Some(&args.client),
            Self::Produce(args) | Self::Latency(args) => Some(&args.client),
            Self::Values(_) => None,
        }
    }

    pub(super) async fn run(self) -> Result<()> {
        match self {
            Self::Consume(args) => consume::run(args).await,
            Self::Produce(args) => load::run(Goal::Speed, args).await,
            Self::Latency(args) => load::run(Goal::Latency, args).await,
            Self::Values(args) => load::print_values(&args),
        }
    }
}
