//! What a caller waits for: metadata, memory and outcomes. None of it allocates.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::MutexGuard;
use tokio::time::Timeout;

use super::{Shared, now};
use crate::machine::{Attempt, Flush, Machine, Refusal};
use crate::{Delivery, Error, ProducerRecord};

/// A place in the queue for memory.
struct Place<'a> {
    shared: &'a Shared,
    turn: Option<MutexGuard<'a, ()>>,
}

impl Shared {
    #[inline]
    pub(crate) fn try_append(&self, record: &ProducerRecord<'_>) -> Result<Delivery, Refusal> {
        let attempt = Attempt { since: None, may_take_memory: self.queued.load(Relaxed) == 0 };
        self.lock().append(record, attempt, now)
    }

    pub(crate) async fn append(&self, record: &ProducerRecord<'_>) -> Result<Delivery, Error> {
        self.block(record.topic, |machine, attempt| machine.append(record, attempt, now)).await
    }

    pub(crate) async fn partition_count(&self, topic: &str) -> Result<u32, Error> {
        self.block(topic, |machine, attempt| machine.partition_count(topic, attempt, now())).await
    }

    /// Returns once the flush is done or the time is up.
    pub(crate) async fn flush(&self, patience: Duration) -> Flush {
        let mut flush = self.lock().start_flush();
        let done = async {
            loop {
                let changed = self.changed.notified();
                if self.lock().is_flushed(&mut flush) {
                    return;
                }
                changed.await;
            }
        };
        _ = self.timeout(patience, done).await;
        flush
    }

    /// Tries again at each change, for `max.block.ms`.
    async fn block<T>(
        &self,
        topic: &str,
        mut try_once: impl FnMut(&mut Machine, Attempt) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let (patience, since) = self.lock().start_waiting();
        let mut lacks_memory = false;
        let done = async {
            let mut place = None;
            loop {
                let changed = self.changed.notified();
                let may_take_memory = place.is_some() || self.queued.load(Relaxed) == 0;
                let attempt = Attempt { since: Some(since), may_take_memory };
                let tried = try_once(&mut self.lock(), attempt);
                lacks_memory = matches!(tried, Err(Refusal::NoMemory));
                match tried {
                    Ok(value) => return Ok(value),
                    Err(Refusal::Failed(error)) => return Err(error),
                    Err(Refusal::NoMemory) if place.is_none() => place = self.queue().await,
                    Err(Refusal::NoMemory) => changed.await,
                    Err(Refusal::NoMetadata) => {
                        place = None;
                        changed.await;
                    }
                }
            }
        };
        let outcome = self.timeout(patience, done).await;
        outcome.unwrap_or_else(|_| Err(self.lock().blocked_too_long(topic, lacks_memory)))
    }

    /// Gives up once the producer has stopped: if its runtime is gone, the timer must not be polled.
    async fn queue(&self) -> Option<Place<'_>> {
        self.queued.fetch_add(1, Relaxed);
        let (mut place, mut turn) =
            (Place { shared: self, turn: None }, pin!(self.turnstile.lock()));
        let turn = poll_fn(|cx| {
            let is_stopped = self.lock().is_stopped();
            if is_stopped { Poll::Ready(None) } else { turn.as_mut().poll(cx).map(Some) }
        });
        place.turn = Some(turn.await?);
        Some(place)
    }

    /// With the producer's own timers, since the caller may be on no runtime at all.
    fn timeout<F: Future>(&self, patience: Duration, future: F) -> Timeout<F> {
        let _inside = self.runtime.enter();
        tokio::time::timeout(patience, future)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.shared.queued.fetch_sub(1, Relaxed);
    }
}
