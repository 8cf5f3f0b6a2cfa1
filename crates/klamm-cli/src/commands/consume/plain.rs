//! Printing with nothing to commit: one thread, which waits for stdout when it has to.

use std::future::poll_fn;
use std::pin::Pin;

use anyhow::Result;
use klamm::{Chunk, Consumer, Stream};

use super::note_totals;
use crate::commands::CLOSE_PATIENCE;
use crate::output::{self, Format, Output};

pub(super) async fn run(
    mut consumer: Consumer,
    limit: u64,
    mut format: Format,
    interrupted: impl Future,
) -> Result<()> {
    let mut out = Output::stdout()?;
    let printed = tokio::select! {
        biased;
        _ = interrupted => Ok(()),
        () = output::reader_gone() => Ok(()),
        printed = print(&mut consumer, limit, &mut format, &mut out) => printed,
    };
    // The records before a bad batch go out before its error does.
    let flushed = out.flush();
    note_totals(&consumer);
    consumer.close(CLOSE_PATIENCE).await?;
    printed.and(flushed.map_err(Into::into))
}

/// Cancel safe: it waits only between chunks, so no record is left half written.
async fn print(
    chunks: &mut (impl Stream<Item = Result<Chunk, klamm::Error>> + Unpin),
    mut limit: u64,
    format: &mut Format,
    out: &mut Output,
) -> Result<()> {
    while limit > 0
        && let Some(chunk) = next_or_flush(chunks, out).await?
    {
        let count = limit.min(chunk.len() as u64);
        format.write(out, &chunk, count as usize)?;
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
