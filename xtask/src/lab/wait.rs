//! Polling with a deadline.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Three JVMs that start together on two busy cores can need a minute.
pub(super) const STARTUP: Duration = Duration::from_secs(180);

/// How long a clean stop may take before the process is killed.
pub(super) const SHUTDOWN: Duration = Duration::from_secs(30);

/// Calls `done` until it returns true or fails. `what` completes "waiting for ...".
pub(super) fn until(
    what: &str,
    limit: Duration,
    mut done: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !done()? {
        ensure!(start.elapsed() < limit, "gave up after {limit:?} of waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
