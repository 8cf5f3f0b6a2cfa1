//! The producer as a state machine. It takes records, replies and the time, and gives out requests,
//! deadlines and wakers. It does no I/O.
//!
//! A record goes through `append` into a `batch` in its `partition`'s queue. A `link` takes batches
//! into a `shipment`, `reply` reads the answer, and `books` gives the records their outcome.
//! `sequence` has the rules of idempotence.

mod append;
mod batch;
mod books;
mod chores;
mod finish;
mod link;
mod partition;
mod plan;
mod refresh;
mod reply;
mod sequence;
mod shipment;
mod topic;

use std::task::Waker;
use std::time::Instant;

use klamm_cluster::Backoff;
use klamm_cluster::shared::RetryLog;
use klamm_pool::{Budget, BufferPool};

pub use self::append::{Attempt, Refusal};
use self::batch::BatchId;
use self::books::Books;
pub use self::books::Faults;
pub use self::chores::Chore;
use self::chores::Errand;
pub use self::finish::Flush;
use self::link::Link;
pub use self::link::{LinkId, Order};
pub use self::plan::Plan;
pub use self::refresh::Round;
use self::sequence::Identities;
pub use self::shipment::Shipment;
use self::topic::{Key, Topics};
use crate::{Error, ErrorKind, ProducerStats};

/// Everything that a producer knows.
#[derive(Debug)]
pub struct Machine {
    plan: Plan,
    life: Life,
    topics: Topics,
    links: Vec<Link>,
    identities: Identities,
    books: Books,
    budget: Budget,
    buffers: BufferPool,
    next_batch: BatchId,
    /// The batches before this one do not linger.
    hurry_before: BatchId,
    /// The metadata request that was started last.
    round: Round,
    describing: Errand,
    identifying: Errand,
    /// No batch expires before this.
    next_expiry: Option<Instant>,
    next_tidy: Instant,
    supervisor: Option<Waker>,
    /// The last fault that is no partition's own, to explain a timeout.
    trouble: Option<Error>,
    /// What flushes have reported so far.
    reported: Faults,
    log: RetryLog,
    random: fastrand::Rng,
}

#[derive(Debug)]
enum Life {
    Open,
    /// It takes no more records, and delivers those that it has.
    Draining,
    Stopped(Error),
}

/// What a task is to do next.
#[derive(Debug)]
pub enum Step<T> {
    /// This.
    Ready(T),
    /// Ask again when woken, or at this time.
    Wait(Option<Instant>),
    /// End.
    Closed,
}

impl Machine {
    /// A producer that knows no topic yet. `seed` drives its random choices.
    pub fn new(plan: Plan, seed: u64, now: Instant) -> Self {
        let budget = Budget::new(plan.settings.memory);
        Self {
            life: Life::Open,
            topics: Topics::default(),
            links: Vec::new(),
            identities: Identities::default(),
            books: Books::new(plan.settings.memory),
            buffers: BufferPool::new(&budget),
            budget,
            next_batch: BatchId::default(),
            hurry_before: BatchId::default(),
            round: Round::default(),
            describing: Errand::new(now),
            identifying: Errand::new(now),
            next_expiry: None,
            next_tidy: now,
            supervisor: None,
            trouble: None,
            reported: Faults::default(),
            log: RetryLog::default(),
            random: fastrand::Rng::with_seed(seed),
            plan,
        }
    }

    /// The counts so far.
    pub fn stats(&self) -> ProducerStats {
        self.books.stats(self.budget.stats())
    }

    /// Whether [`take_changed`](Self::take_changed) or [`take_waker`](Self::take_waker) has anything.
    #[inline]
    pub fn has_news(&self) -> bool {
        self.books.changed || !self.books.wakes.is_empty()
    }

    /// Whether callers that wait for metadata, memory or a flush should look again.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.books.changed)
    }

    /// A task to wake.
    pub fn take_waker(&mut self) -> Option<Waker> {
        self.books.wakes.pop()
    }

    /// Whether every call fails from now on.
    pub fn is_stopped(&self) -> bool {
        matches!(self.life, Life::Stopped(_))
    }

    fn wake_supervisor(&mut self) {
        self.books.wakes.extend(self.supervisor.take());
    }

    fn delay(&mut self, backoff: Backoff, failures: u32, now: Instant) -> Instant {
        now + backoff.delay(failures, self.random.u32(..))
    }

    fn report(&mut self, fault: Error, now: Instant) {
        self.log.warn(now, format_args!("{fault}"));
        self.trouble = Some(fault);
    }

    fn report_about(&mut self, key: Key, fault: Error, now: Instant) {
        let partition = &mut self.topics[key];
        self.log.warn(now, format_args!("{partition}: {fault}"));
        partition.trouble = Some(fault);
    }

    /// Why records may be stuck: the fault of a partition that has some, or else of the cluster.
    fn last_fault(&self) -> Option<Error> {
        let mut busy = self.topics.partitions().filter(|partition| !partition.queue.is_empty());
        busy.find_map(|it| Some(it.trouble.clone()?.about(it))).or_else(|| self.trouble.clone())
    }

    /// Stops the producer if trying again cannot help. A garbled reply may be the network's doing.
    fn report_or_stop(&mut self, error: &Error, now: Instant) {
        match error.kind() {
            ErrorKind::Unreachable | ErrorKind::TimedOut | ErrorKind::Protocol => {
                self.report(error.clone(), now);
            }
            _ => self.stop(error.clone()),
        }
    }
}

fn earlier(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    a.into_iter().chain(b).min()
}

/// The end of a timeout's message.
fn because_of(fault: Option<&Error>) -> String {
    fault.map(|fault| format!(" (the last fault: {fault})")).unwrap_or_default()
}
