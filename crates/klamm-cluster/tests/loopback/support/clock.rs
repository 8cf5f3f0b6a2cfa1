//! Time that passes only when a test says so.

use std::sync::mpsc;
use std::time::Duration;

/// tokio's paused clock leaps to the next timer whenever a task waits for a socket, unless a blocking
/// task is running. This keeps one running.
pub(crate) struct Clock {
    _running: mpsc::Sender<()>,
}

impl Clock {
    pub(crate) fn stop() -> Self {
        tokio::time::pause();
        let (running, dropped) = mpsc::channel();
        // With a limit, so that a test that is stuck runs into its timeouts in the end.
        tokio::task::spawn_blocking(move || dropped.recv_timeout(Duration::from_secs(20)));
        Self { _running: running }
    }

    pub(crate) async fn advance(&self, millis: u64) {
        tokio::time::advance(Duration::from_millis(millis)).await;
    }
}
