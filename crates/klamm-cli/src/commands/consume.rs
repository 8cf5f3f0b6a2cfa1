//! `klamm consume`.

use std::future::poll_fn;
use std::pin::{Pin, pin};

use anyhow::Result;
use klamm::{Chunk, Stats, Stop, Stream};

use super::CLOSE_PATIENCE;
use crate::args::{ClientArgs, FormatArgs, SourceArgs};
use crate::output::{self, Format, Output};
use crate::{interrupt, measure};

const EXAMPLES: &str = r"Examples:
  klamm consume -b localhost:9092 -t orders                  follow a topic from its beginning
  klamm consume -b localhost:9092 -t orders -o -10 -e        the last 10 of each partition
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
    let builder = args.client.consumer()?.assign(args.source.assignments(Stop::Never)?);
    let mut out = Output::stdout()?;
    let mut interrupted = pin!(interrupt::listen()?);

    let mut consumer = tokio::select! {
        connected = builder.connect() => connected?,
        _ = &mut interrupted => return Ok(()),
    };
    let printed = tokio::select! {
        biased;
        _ = interrupted => Ok(()),
        () = output::reader_gone() => Ok(()),
        printed = print(&mut consumer, args.source.limit(), &format, &mut out) => printed,
    };
    // The records before a bad batch go out before its error does.
    let flushed = out.flush();
    let Stats { records, fetches, .. } = consumer.stats();
    let allocations = measure::allocations();
    tracing::info!(
        "received {records} records in {fetches} fetches, with {allocations} allocations"
    );
    consumer.close(CLOSE_PATIENCE).await?;
    printed.and(flushed.map_err(Into::into))
}

/// Cancel safe: it waits only between chunks, so no record is left half written.
async fn print(
    chunks: &mut (impl Stream<Item = Result<Chunk, klamm::Error>> + Unpin),
    mut limit: u64,
    format: &Format,
    out: &mut Output,
) -> Result<()> {
    while limit > 0
        && let Some(chunk) = next_or_flush(chunks, out).await?
    {
        let count = limit.min(chunk.len() as u64);
        format.write(out, chunk.topic_partition(), chunk.iter().take(count as usize))?;
        limit -= count;
    }
    Ok(())
}

/// Flushes before any wait: a slow topic shows each record at once, and a fast one fills the buffer.
async fn next_or_flush(
    chunks: &mut (impl Stream<Item = Result<Chunk, klamm::Error>> + Unpin),
    out: &mut Output,
) -> Result<Option<Chunk>> {
    poll_fn(|cx| {
        let next = Pin::new(&mut *chunks).poll_next(cx);
        if next.is_pending() {
            out.flush()?;
        }
        next.map(|next| Ok(next.transpose()?))
    })
    .await
}
