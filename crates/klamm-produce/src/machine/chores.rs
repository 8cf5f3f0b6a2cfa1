//! The supervisor's work: starting links, asking for metadata and an id, and what falls due.

use std::task::Waker;
use std::time::{Duration, Instant};

use klamm_cluster::Backoff;
use klamm_protocol::init_producer_id::InitProducerIdResponse;

use super::sequence::Identity;
use super::{LinkId, Machine, Step, earlier};
use crate::Error;

/// How often idle buffers are freed.
const TIDY_EVERY: Duration = Duration::from_secs(10);
/// A topic that has not been written to for this long is forgotten, as in Java.
const IDLE_TOPIC: Duration = Duration::from_secs(300);
/// An errand that is needed again this soon after its backoff has not helped.
const SAME_STREAK: Duration = Duration::from_secs(1);
/// Up to this many runs in a row are routine, as while a topic is created or a broker starts.
const ROUTINE_RUNS: u32 = 4;

/// Work for a task of its own.
#[derive(Debug)]
pub enum Chore {
    /// Run this link until it is told to end.
    Link(LinkId),
    /// Get metadata, and let the broker create the topics.
    Describe {
        /// Their names.
        topics: Vec<String>,
        /// Whether to ask another broker than last time, whose view may be stuck.
        elsewhere: bool,
    },
    /// Get a producer id.
    Identify,
}

/// A request to any broker, of which one is under way at a time.
#[derive(Debug)]
pub(super) struct Errand {
    pub(super) is_wanted: bool,
    pub(super) is_under_way: bool,
    not_before: Instant,
    /// How many runs there have been in quick succession.
    streak: u32,
}

impl Errand {
    pub(super) fn new(now: Instant) -> Self {
        Self { is_wanted: false, is_under_way: false, not_before: now, streak: 0 }
    }

    pub(super) fn end(&mut self, backoff: Backoff, random: u32, now: Instant) {
        self.is_under_way = false;
        self.not_before = now + backoff.delay(self.streak, random);
        self.streak = self.streak.saturating_add(1);
    }

    /// There is something new to ask, which need not wait for what has been failing.
    pub(super) fn hasten(&mut self, now: Instant) {
        (self.not_before, self.streak) = (now, 0);
    }

    pub(super) fn is_young(&self) -> bool {
        self.streak <= ROUTINE_RUNS
    }

    fn due(&self) -> Option<Instant> {
        (self.is_wanted && !self.is_under_way).then_some(self.not_before)
    }

    fn start_if_due(&mut self, now: Instant) -> bool {
        if self.due().is_none_or(|due| now < due) {
            return false;
        }
        if now > self.not_before + SAME_STREAK {
            self.streak = 0;
        }
        (self.is_wanted, self.is_under_way) = (false, true);
        true
    }
}

impl Machine {
    /// Does what is due, and gives the next chore.
    pub fn poll_chore(&mut self, waker: &Waker, now: Instant) -> Step<Chore> {
        if self.next_expiry.is_some_and(|due| now >= due) {
            self.expire(now);
        }
        if self.is_stopped() {
            return Step::Closed;
        }
        if now >= self.next_tidy {
            self.tidy(now);
        }
        if let Some(at) = self.links.iter().position(|it| !it.has_task && !it.listed.is_empty()) {
            self.links[at].has_task = true;
            return Step::Ready(Chore::Link(LinkId(at)));
        }
        self.identifying.is_wanted = self.plan.is_idempotent && self.identities.fresh.is_none();
        if self.identifying.start_if_due(now) {
            return Step::Ready(Chore::Identify);
        }
        if self.describing.start_if_due(now) {
            let elsewhere = !self.describing.is_young();
            return Step::Ready(Chore::Describe { topics: self.start_round(), elsewhere });
        }
        self.supervisor = Some(waker.clone());
        let dues = [self.next_expiry, self.identifying.due(), self.describing.due()];
        Step::Wait(dues.into_iter().fold(Some(self.next_tidy), earlier))
    }

    /// Takes the answer to a [`Chore::Identify`].
    pub fn handle_producer_id(
        &mut self,
        response: Result<InitProducerIdResponse, klamm_cluster::Error>,
        now: Instant,
    ) {
        self.identifying.end(self.plan.retry_backoff, self.random.u32(..), now);
        self.wake_supervisor();
        match response {
            Ok(response) if response.error_code.is_ok() => {
                let (id, epoch) = (response.producer_id, response.producer_epoch);
                self.identities.fresh = Some(Identity { id, epoch });
                self.wake_links();
            }
            Ok(response) => {
                let error = Error::refused(response.error_code, None).about("no producer id");
                if !response.error_code.is_retriable() {
                    self.stop(error);
                } else if !self.identifying.is_young() {
                    self.report(error, now);
                }
            }
            Err(error) => self.report_or_stop(&error.into(), now),
        }
    }

    /// Starts the partitions of the first epoch at this sequence, so that a test can reach the wrap.
    #[cfg(feature = "_internals")]
    pub fn start_sequences_at(&mut self, sequence: i32) {
        self.identities.first_sequence = sequence;
    }

    fn tidy(&mut self, now: Instant) {
        self.next_tidy = now + TIDY_EVERY;
        self.buffers.trim();
        for link in 0..self.links.len() {
            self.drop_empty_partitions(LinkId(link));
        }
        let has_forgotten = self.topics.forget(|topic| {
            now >= topic.used_at + IDLE_TOPIC
                && topic.partitions.iter().all(|it| it.queue.is_empty())
        });
        if has_forgotten {
            // Its partitions would start at sequence 0 again, which a broker could take for a repeat.
            self.identities.bump();
        }
    }
}
