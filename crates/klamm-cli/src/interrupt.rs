//! Ctrl-C.

use std::process;

use anyhow::{Context, Result};
use tokio::sync::oneshot;

/// What a shell reports for a process that SIGINT ended.
const ABANDONED: i32 = 130;

/// Returns a future that is ready after the first Ctrl-C. The second ends the process.
///
/// The handler has its own thread, so the second works even while a write to stdout is blocked.
pub(crate) fn listen() -> Result<impl Future> {
    let (sender, receiver) = oneshot::channel();
    let mut sender = Some(sender);
    let handler = move || match sender.take() {
        Some(sender) => _ = sender.send(()),
        None => process::exit(ABANDONED),
    };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")?;
    Ok(receiver)
}
