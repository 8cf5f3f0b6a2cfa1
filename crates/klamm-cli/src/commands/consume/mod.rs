//! `klamm consume`.

mod committing;
mod plain;
mod printer;

use std::pin::pin;

use anyhow::Result;
use klamm::{Consumer, Stats, Stop};

use crate::args::{ArchiveArgs, ClientArgs, FormatArgs, Mode, Origin, SourceArgs};
use crate::{interrupt, measure, output};

const EXAMPLES: &str = r"Examples:
  klamm consume -b localhost:9092 -t orders                  follow a topic from its beginning
  klamm consume -b localhost:9092 -t orders -o -10 -e        the last 10 of each partition
  klamm consume -b localhost:9092 -G billing orders '^pay'   as a member of a group
  klamm consume -F client.properties -t orders -o 15m -f '%p@%o %k: %s\n'
  klamm consume --from /var/lib/kafka/orders-0               a partition's folder, with no broker
  klamm consume --from s3://tier/kafka -t orders --jsonl     a topic in tiered storage
  klamm consume --from s3://tier/kafka -t orders -b kafka:9092
                                                             the same, and on into the live topic";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    archive: ArchiveArgs,
    /// At the archive's end, wait for more in place of exiting
    #[arg(long, requires = "from", conflicts_with = "exit_at_end", help_heading = "Archive")]
    follow: bool,
    #[command(flatten)]
    format: FormatArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    if let Some(listing) = args.client.listing() {
        return Ok(output::print(listing)?);
    }
    let format = args.format.format()?;
    let mut interrupted = pin!(interrupt::listen()?);

    let connect = async {
        let (builder, origin) = args.archive.consumer(&args.client)?;
        let ends = origin == Origin::Archive && !args.follow;
        let stop = if ends { Stop::CaughtUp } else { Stop::Never };
        let plan = args.source.plan(builder, origin, stop)?;
        plan.check_topics().await?;
        anyhow::Ok((plan.connect().await?, plan))
    };
    let (consumer, plan) = tokio::select! {
        connected = connect => connected?,
        _ = &mut interrupted => return Ok(()),
    };
    let limit = args.source.limit();
    let printed = match plan.mode {
        Mode::Plain => plain::run(consumer, limit, format, interrupted).await,
        Mode::Stored | Mode::Member => {
            committing::run(consumer, plan.start, limit, format, interrupted).await
        }
    };
    printed.map_err(|error| plan.advise(error))
}

fn note_totals(consumer: &Consumer) {
    let Stats { records, fetches, .. } = consumer.stats();
    let allocations = measure::allocations();
    tracing::info!(
        "received {records} records in {fetches} fetches, with {allocations} allocations"
    );
}
