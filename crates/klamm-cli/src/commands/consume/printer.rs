//! The printing thread of a run that commits.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use anyhow::Result;
use klamm::{Consumer, Control, Error, Event};

use crate::member::{self, FirstStart};
use crate::output::{Format, Output, WriteError};
use crate::patience::Patience;

pub(super) struct Printer {
    /// It is locked only while it is polled, so it can be taken and closed while a write blocks.
    pub(super) consumer: Arc<Mutex<Option<Consumer>>>,
    pub(super) control: Control,
    pub(super) first_start: FirstStart,
    pub(super) format: Format,
    pub(super) out: Output,
}

impl Printer {
    pub(super) async fn run(mut self, limit: u64, stopped: impl Future) -> Result<()> {
        let printed = tokio::select! {
            biased;
            _ = stopped => Ok(()),
            printed = self.print(limit) => printed,
        };
        // The records before a bad batch go out, and so are committed, before its error is told.
        let flushed = self.out.flush();
        match printed.and(flushed.map_err(Into::into)) {
            Err(error) if error.downcast_ref().is_some_and(WriteError::is_stop) => Ok(()),
            outcome => outcome,
        }
    }

    async fn print(&mut self, mut limit: u64) -> Result<()> {
        let mut patience = Patience::default();
        while limit > 0 {
            match self.next_or_flush().await? {
                Ok(Some(Event::Chunk(chunk))) => {
                    let count = limit.min(chunk.len() as u64);
                    self.format.write_marking(&mut self.out, &chunk, count as usize)?;
                    limit -= count;
                    patience.note_records();
                }
                Ok(Some(event)) => self.handle(&event)?,
                Ok(None) => break,
                Err(error) => patience.tolerate(error)?,
            }
        }
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> Result<()> {
        self.first_start.handle(event, &self.control)?;
        // The next poll starts the wait for marks, which a slow reader could outlast.
        if matches!(event, Event::Revoking { .. }) {
            self.out.flush()?;
        }
        member::announce(event);
        Ok(())
    }

    /// Flushes before any wait, so that a slow topic shows and commits each record promptly.
    async fn next_or_flush(&mut self) -> Result<Result<Option<Event>, Error>, WriteError> {
        poll_fn(|cx| {
            let next = self.poll_event(cx);
            if next.is_pending() {
                self.out.flush()?;
            }
            next.map(Ok)
        })
        .await
    }

    fn poll_event(&self, cx: &mut Context<'_>) -> Poll<Result<Option<Event>, Error>> {
        match &mut *self.consumer.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(consumer) => pin!(consumer.next_event()).poll(cx),
            None => Poll::Ready(Ok(None)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::time::Duration;

    use clap::{Args, FromArgMatches};
    use klamm::ErrorKind;
    use tokio::time::Instant;

    use super::*;
    use crate::args::FormatArgs;
    use crate::patience::tests::stall;

    #[tokio::test]
    async fn it_sits_out_one_stall_and_fails_at_the_next() {
        let flags = FormatArgs::augment_args(clap::Command::new("klamm")).get_matches_from([""]);
        let format = FormatArgs::from_arg_matches(&flags).unwrap().format().unwrap();
        let (out, started) = (Output::new(false, tempfile::tempfile().unwrap()), Instant::now());
        let print = async |consumer: Consumer| {
            let (control, first_start) = (consumer.control().clone(), FirstStart::new(None));
            let consumer = Arc::new(Mutex::new(Some(consumer)));
            Printer { consumer, control, first_start, format, out }.run(9, pending::<()>()).await
        };
        let error: Error = stall(print).await.unwrap_err().downcast().unwrap();
        assert_eq!(error.kind(), ErrorKind::Stalled);
        assert!(started.elapsed() >= Duration::from_secs(60));
    }
}
