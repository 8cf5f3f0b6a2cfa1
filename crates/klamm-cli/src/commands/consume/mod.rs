//! `klamm consume`.

mod committing;
mod plain;
mod printer;

use std::pin::pin;

use anyhow::Result;
use klamm::{Consumer, Stats, Stop};

use crate::args::{ClientArgs, FormatArgs, Mode, SourceArgs};
use crate::{interrupt, measure, output};

const EXAMPLES: &str = r"Examples:
  klamm consume -b localhost:9092 -t orders                  follow a topic from its beginning
  klamm consume -b localhost:9092 -t orders -o -10 -e        the last 10 of each partition
  klamm consume -b localhost:9092 -G billing orders '^pay'   as a member of a group
  klamm consume -F client.properties -t orders -o 15m -f '%p@%o %k: %s\n'";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    if let Some(listing) = args.client.listing() {
        return Ok(output::print(listing)?);
    }
    let format = args.format.format()?;
    let plan = args.source.plan(args.client.consumer()?, Stop::Never)?;
    let mut interrupted = pin!(interrupt::listen()?);

    let connect = async {
        plan.check_topics().await?;
        plan.builder.clone().connect().await
    };
    let consumer = tokio::select! {
        connected = connect => connected?,
        _ = &mut interrupted => return Ok(()),
    };
    let limit = args.source.limit();
    let start = match plan.mode {
        Mode::Plain => return plain::run(consumer, limit, format, interrupted).await,
        Mode::Stored => None,
        Mode::Member { start, .. } => start,
    };
    committing::run(consumer, start, limit, format, interrupted).await
}

fn note_totals(consumer: &Consumer) {
    let Stats { records, fetches, .. } = consumer.stats();
    let allocations = measure::allocations();
    tracing::info!(
        "received {records} records in {fetches} fetches, with {allocations} allocations"
    );
}
