//! `klamm consume`.

mod committing;
mod plain;
mod printer;
mod progress;

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use klamm::{Consumer, ConsumerBuilder, Error, ErrorKind, Stats, Stop};

use self::progress::Bounds;
use crate::args::{ArchiveArgs, ClientArgs, FormatArgs, Mode, Origin, Plan, SourceArgs, dump};
use crate::{interrupt, measure, output};

/// The pause between attempts at first contact under `-E`.
const CONTACT_PAUSE: Duration = Duration::from_secs(1);

const EXAMPLES: &str = r"Examples:
  klamm consume -b localhost:9092 -t orders                  # follow a topic from its beginning
  klamm consume -b localhost:9092 -t orders -o -10 -e        # the last 10 of each partition
  klamm consume -b localhost:9092 -t orders -e --embed-json  # JSON values within lines of JSON
  klamm consume -b localhost:9092 -G billing orders '^pay'   # as a member of a group
  klamm consume -F client.properties -t orders -o 15m -f '%p@%o %k: %s\n'
  klamm consume --from /var/lib/kafka/orders-0               # a partition's folder, with no broker
  klamm consume --from s3://tier/kafka -t orders --jsonl     # a topic in tiered storage
  klamm consume --from s3://tier/kafka -t orders -b kafka:9092  # and on into the live topic";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) client: ClientArgs,
    /// Wait for brokers that do not answer at the start, as it does for those lost later
    #[arg(short = 'E', long, help_heading = "Client")]
    keep_trying: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    archive: ArchiveArgs,
    /// At the archive's end, wait for more in place of exiting
    #[arg(long, requires = "from", conflicts_with = "exit_at_end", help_heading = "Archive")]
    follow: bool,
    #[command(flatten)]
    format: FormatArgs,
    /// Show progress on a terminal even if records go into a pipe, or the read has no end
    #[arg(long, help_heading = "Output")]
    progress: bool,
}

pub(super) async fn run(mut args: Args) -> Result<()> {
    if args.client.take_dump() {
        let (builder, _) = args.archive.consumer(&args.client, &args.source)?;
        let builder = args.source.group().into_iter().fold(builder, ConsumerBuilder::group);
        return Ok(output::print(dump(&builder.effective()))?);
    }
    let format = args.format.format()?;
    let mut interrupted = pin!(interrupt::listen()?);

    let connecting = async {
        let (builder, origin) = args.archive.consumer(&args.client, &args.source)?;
        let ends = origin == Origin::Archive && !args.follow;
        let stop = if ends { Stop::CaughtUp } else { Stop::Never };
        let plan = args.source.plan(builder, origin, stop)?;
        anyhow::Ok((connect(&plan, args.keep_trying).await?, plan))
    };
    let (consumer, plan) = tokio::select! {
        connected = connecting => connected?,
        _ = &mut interrupted => return Ok(()),
    };
    let limit = args.source.limit();
    let bounds = Bounds { limit, has_stop: plan.has_stop() };
    let progress = progress::show(consumer.control().clone(), bounds);
    let print = async {
        match plan.mode {
            Mode::Plain => plain::run(consumer, limit, format, interrupted).await,
            Mode::Stored | Mode::Member => {
                committing::run(consumer, plan.start, limit, format, interrupted).await
            }
        }
    };
    tokio::select! {
        printed = print => printed.map_err(|error| plan.advise(error)),
        never = progress, if args.progress || bounds.call_for_progress() => match never {},
    }
}

async fn connect(plan: &Plan, keep_trying: bool) -> Result<Consumer> {
    let is_unreachable = |error: &Error| error.kind() == ErrorKind::Unreachable;
    loop {
        let attempt = async {
            plan.check_topics().await?;
            plan.connect().await
        };
        match attempt.await {
            Err(error) if keep_trying && error.downcast_ref().is_some_and(is_unreachable) => {
                tracing::warn!("{error:#}; retrying");
                tokio::time::sleep(CONTACT_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}

fn note_totals(consumer: &Consumer) {
    let Stats { records, fetches, .. } = consumer.stats();
    let allocations = measure::allocations();
    tracing::info!(
        "received {records} records in {fetches} fetches, with {allocations} allocations"
    );
}
