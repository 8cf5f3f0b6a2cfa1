//! The ways for records to end other than by a reply: expiry and stopping. And waiting for the end.

use std::time::Instant;

use super::batch::{Batch, BatchId};
use super::topic::Key;
use super::{Faults, Life, Machine, because_of, earlier};
use crate::{Error, ErrorCode, ErrorKind};

/// A wait for the batches that there were when it began.
#[derive(Debug)]
pub struct Flush {
    before: BatchId,
    /// The partitions before this one are done.
    next: Option<Key>,
}

impl Flush {
    fn awaits(&self, batch: &Batch) -> bool {
        batch.id < self.before && batch.slot.is_some()
    }
}

impl Machine {
    /// Ends all lingering, and starts a wait.
    pub fn start_flush(&mut self) -> Flush {
        self.hurry();
        Flush { before: self.next_batch, next: Some(Key::default()) }
    }

    /// Whether every record of the flush has its outcome.
    pub fn is_flushed(&self, flush: &mut Flush) -> bool {
        flush.next = flush.next.and_then(|key| self.topics.seek(key));
        while let Some(key) = flush.next {
            if self.topics[key].queue.iter().any(|batch| flush.awaits(batch)) {
                return false;
            }
            flush.next = self.topics.after(key);
        }
        true
    }

    /// The faults so far, and an error if some are newer than `since` or the flush is not done.
    pub fn finish_flush(&mut self, flush: &Flush, since: Faults) -> (Faults, Result<(), Error>) {
        let first = flush.next.and_then(|key| self.topics.seek(key));
        let keys = std::iter::successors(first, |key| self.topics.after(*key));
        let batches = keys.flat_map(|key| &self.topics[key].queue).filter(|it| flush.awaits(it));
        let pending = batches.map(|batch| batch.left.len() as u64).sum();
        let faults = self.books.faults;
        let failed = faults.failed - since.failed;
        let gap = self.books.last_gap.as_ref().filter(|_| faults.gaps > since.gaps);
        let trouble = (pending > 0).then(|| self.last_fault()).flatten();
        let failure = self.books.last_failure.as_ref().filter(|_| failed > 0);
        let outcome = match (failed + pending, gap) {
            (0, None) => Ok(()),
            (0, Some(gap)) => Err(gap.clone()),
            _ => Err(Error::not_delivered(failed, pending, gap.or(failure).or(trouble.as_ref()))),
        };
        self.reported = faults;
        (faults, outcome)
    }

    /// The faults that some flush has reported.
    pub fn reported(&self) -> Faults {
        self.reported
    }

    /// Takes no more records, and stops once those that it has are settled.
    pub fn drain(&mut self) {
        if let Life::Open = self.life {
            self.life = Life::Draining;
            self.books.changed = true;
            self.hurry();
            self.stop_if_drained();
        }
    }

    /// Fails every record that is left, and every later one, with this error.
    pub fn stop(&mut self, error: Error) {
        if self.is_stopped() {
            return;
        }
        let error = error.fatal();
        for partition in self.topics.all().iter_mut().flat_map(|topic| &mut topic.partitions) {
            partition.expire(|_| true, || error.clone(), &mut self.books);
            partition.queue.clear();
        }
        self.life = Life::Stopped(error);
        self.budget.stop_pooling();
        self.books.changed = true;
        self.books.wakes.extend(self.links.iter_mut().filter_map(|it| Some(it.waiting.take()?.0)));
        self.wake_supervisor();
    }

    pub(super) fn stop_if_drained(&mut self) {
        if matches!(self.life, Life::Draining) && self.books.is_settled() {
            self.stop(Error::new(ErrorKind::Closed, "the producer was closed"));
        }
    }

    pub(super) fn expire(&mut self, now: Instant) {
        self.next_expiry = None;
        let mut next = self.topics.seek(Key::default());
        while let Some(key) = next {
            self.review(key, now);
            let waiting = self.topics[key].queue.iter().find(|batch| batch.slot.is_some());
            let due = waiting.map(|batch| batch.started + self.plan.settings.delivery_timeout);
            self.next_expiry = earlier(self.next_expiry, due);
            next = self.topics.after(key);
        }
        self.stop_if_drained();
    }

    /// Draws the conclusions from a change to a partition's queue.
    pub(super) fn review(&mut self, key: Key, now: Instant) {
        let (partition, timeout) = (&mut self.topics[key], self.plan.settings.delivery_timeout);
        let trouble = partition.trouble.clone().or_else(|| self.trouble.clone());
        let too_late = || {
            let trouble = because_of(trouble.as_ref());
            let why =
                format!("not delivered within {timeout:?}{trouble}; raise delivery.timeout.ms");
            Error::new(ErrorKind::TimedOut, why)
        };
        partition.expire(|batch| now >= batch.started + timeout, too_late, &mut self.books);
        let is_renumbered =
            partition.in_flight.is_none() && partition.renumber_if_refuted(&mut self.books);
        // A new epoch has not helped, so the next must not follow at the speed of the network.
        if let Some(failures) = partition.renumberings.checked_sub(2).filter(|_| is_renumbered) {
            let kind = ErrorKind::Refused(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
            let fault = Error::new(kind, "the leader takes none of its sequences");
            self.report_about(key, fault, now);
            self.topics[key].retry_at = Some(self.delay(self.plan.retry_backoff, failures, now));
        }
        self.offer(key, None);
    }
}
