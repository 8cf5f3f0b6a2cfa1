//! `klamm produce`.
//!
//! `source` reads into `lines`, and `feed` sends what `plain` or `jsonl` makes of each. `tally` waits
//! for the outcomes.

mod args;
mod feed;
#[cfg(feature = "_internals")]
pub mod internals;
mod jsonl;
mod lines;
mod plain;
mod source;
mod tally;

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klamm::{ErrorKind, Producer};
use tokio::sync::Notify;
use tokio::time::sleep;

pub(crate) use self::args::Args;
use self::feed::{Feed, Format};
use self::jsonl::Jsonl;
use self::lines::Lines;
use self::plain::Plain;
use self::source::Source;
use self::tally::Tally;
use crate::args::dump;
use crate::output::{self, Output};
use crate::{exit, interrupt, log};

/// How long after Ctrl-C the brokers have to take what was read.
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn run(mut args: Args) -> Result<()> {
    if args.client.take_dump() {
        return Ok(output::print(dump(&args.builder()?.effective()))?);
    }
    let (builder, sources) = (args.builder()?, args.sources()?);
    let size = builder.effective().get("max.request.size").and_then(|size| size.parse().ok());
    let max_record_bytes = size.context("max.request.size has no value")?;
    let (format, max_line_bytes) = match args.input.jsonl {
        true => (Format::Jsonl(Jsonl::new(&args)), Jsonl::max_line_bytes(max_record_bytes)),
        false => (Format::Plain(Box::new(Plain::new(&args)?)), max_record_bytes),
    };
    let lines = Lines::new(args.delimiter()?.as_deref(), max_line_bytes);
    let producer = builder.connect().await?;
    check_target(&producer, &args).await?;

    let mut feed = Feed {
        producer: &producer,
        format,
        tally: Tally::new(&sources, args.keep_going),
        tee: (args.tee && args.has_lines()).then(Output::stdout).transpose()?,
        wanted: args.limit(),
        has_lines: args.has_lines(),
        max_record_bytes,
        headers: Vec::new(),
    };
    let (signal, interrupt) = (interrupt::listen()?, Notify::new());
    if matches!(sources[..], [Source::Stdin]) && io::stdin().is_terminal() {
        log::news("note", "reading records from the terminal; end with Ctrl-D");
    }
    let work = async {
        // The tally has every failure, line by line.
        _ = feed.run(&sources, lines, &interrupt).await;
        producer.flush(Duration::MAX).await
    };
    let flushed = tokio::select! {
        flushed = work => flushed,
        () = run_out_of_patience(signal, &interrupt) => {
            feed.tally.abort("interrupted while the brokers were not taking records");
            Ok(())
        }
    };
    _ = producer.clone().close(Duration::ZERO).await;
    let loss = flushed.err().filter(|error| error.kind() == ErrorKind::DataLoss);
    let counts = feed.tally.finish(loss).await?;
    match io::stderr().is_terminal() {
        true => log::news("done", counts),
        false => tracing::info!("{counts}"),
    }
    tracing::debug!("{} allocations, {:?}", crate::measure::allocations(), producer.stats());
    Ok(())
}

/// A wrong topic or partition is an error before any input is taken.
async fn check_target(producer: &Producer, args: &Args) -> Result<()> {
    let Some(topic) = &args.topic else { return Ok(()) };
    let count = match producer.partition_count(topic).await {
        Ok(count) => count,
        Err(error) => {
            return Err(exit::suggest_topic(error, &args.client.consumer()?, [topic]).await);
        }
    };
    let (partition, last) = (args.partition.unwrap_or(-1), i64::from(count) - 1);
    ensure!(
        i64::from(partition) <= last,
        "{topic} has no partition {partition}; its last is {last}"
    );
    Ok(())
}

async fn run_out_of_patience(signal: impl Future, interrupt: &Notify) {
    const QUIET: Duration = Duration::from_secs(1);
    signal.await;
    interrupt.notify_one();
    sleep(QUIET).await;
    log::news("note", "waiting for the brokers; press Ctrl-C again to exit at once");
    sleep(FLUSH_PATIENCE - QUIET).await;
}
