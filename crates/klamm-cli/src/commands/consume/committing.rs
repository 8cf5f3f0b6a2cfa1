//! Printing what is then committed. A thread of its own prints, so that however long stdout blocks,
//! this one goes on with heartbeats and commits, and can close the consumer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use klamm::{Consumer, Start};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::note_totals;
use super::printer::Printer;
use crate::commands::COMMIT_PATIENCE;
use crate::log;
use crate::member::FirstStart;
use crate::output::{self, Format, Output, WriteError};

/// The printer stops sooner by itself, unless it is stuck in a write.
const STOP_PATIENCE: Duration = Duration::from_secs(2);

pub(super) async fn run(
    consumer: Consumer,
    start: Option<Start>,
    limit: u64,
    format: Format,
    interrupted: impl Future,
) -> Result<()> {
    let stop_writing = Arc::new(AtomicBool::new(false));
    let out = Output::marking(consumer.control().clone(), stop_writing.clone())?;
    let (control, first_start) = (consumer.control().clone(), FirstStart::new(start));
    let consumer = Arc::new(Mutex::new(Some(consumer)));
    let printer = Printer { consumer: consumer.clone(), control, first_start, format, out };

    let ((stop_waiting, stopped), (report, mut outcome)) = (oneshot::channel(), oneshot::channel());
    let runtime = Handle::current();
    let print = move || _ = report.send(runtime.block_on(printer.run(limit, stopped)));
    thread::Builder::new().spawn(print).context("cannot start a thread")?;

    let ended = tokio::select! {
        biased;
        ended = &mut outcome => Some(ended),
        _ = interrupted => None,
        () = output::reader_gone() => None,
    };
    stop_writing.store(true, Ordering::Relaxed);
    _ = stop_waiting.send(());
    let ended = match ended {
        Some(ended) => ended,
        None => timeout(STOP_PATIENCE, outcome).await.unwrap_or(Ok(Ok(()))),
    };
    let printed = ended.unwrap_or_else(|_| Err(anyhow!("the printing thread has crashed")));

    let consumer = consumer.lock().unwrap_or_else(PoisonError::into_inner).take();
    let consumer = consumer.expect("nothing else takes the consumer");
    note_totals(&consumer);
    match consumer.close(COMMIT_PATIENCE).await {
        Ok(()) => printed,
        Err(error) => {
            // The commit decides the exit code, even after a closed pipe.
            if let Err(earlier) = printed
                && !earlier.downcast_ref().is_some_and(WriteError::is_closed_pipe)
                && earlier.downcast_ref() != Some(&error)
            {
                log::line("error", format_args!("{earlier:#}"));
            }
            Err(error).context("the last commit failed, so records may be printed again")
        }
    }
}
