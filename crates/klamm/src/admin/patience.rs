//! How long one call keeps trying.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use klamm_cluster::Settings;
use tokio::time::{Instant, sleep, timeout};

use crate::{Backoff, Error, ErrorKind};

/// A fault that passes sooner is not worth a warning.
const WARN_AFTER: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub(super) struct Patience {
    started: Instant,
    limit: Duration,
    backoff: Backoff,
    failures: u32,
    has_warned: bool,
}

impl Patience {
    pub(super) fn new(settings: &Settings) -> Self {
        let (limit, backoff) = (settings.request_timeout, settings.retry_backoff);
        Self { started: Instant::now(), limit, backoff, failures: 0, has_warned: false }
    }

    /// Repeats an attempt until it succeeds, fails for good, or the time is up.
    pub(super) async fn retry<T, F>(mut self, attempt: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut last = None;
        loop {
            match self.bound(attempt()).await {
                Some(Err(error)) if error.is_retriable() => {
                    if !self.pause(last.insert(error)).await {
                        return Err(self.exhausted(last.as_ref()));
                    }
                }
                Some(outcome) => return outcome,
                None => return Err(self.exhausted(last.as_ref())),
            }
        }
    }

    /// Gives `None` if the time is up first.
    pub(super) async fn bound<T>(self, work: impl Future<Output = T>) -> Option<T> {
        timeout(self.left(), work).await.ok()
    }

    /// Waits before the next attempt. Returns `false` if there is no time for one.
    pub(super) async fn pause(&mut self, fault: &Error) -> bool {
        let random = RandomState::new().hash_one(self.failures) as u32;
        let delay = self.backoff.delay(self.failures, random);
        if delay >= self.left() {
            return false;
        }
        if !self.has_warned && self.started.elapsed() >= WARN_AFTER {
            tracing::warn!("{fault}; retrying for up to {:?} in all", self.limit);
            self.has_warned = true;
        }
        self.failures = self.failures.saturating_add(1);
        sleep(delay).await;
        true
    }

    pub(super) fn exhausted(&self, last: Option<&Error>) -> Error {
        let cause = last.map_or_else(|| "the broker did not answer".to_owned(), Error::to_string);
        let message = format_args!("{cause}; gave up within request.timeout.ms, {:?}", self.limit);
        Error::new(ErrorKind::TimedOut, message)
    }

    fn left(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }
}
