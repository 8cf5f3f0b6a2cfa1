//! A caller that sends records and flushes, one thing at a time.

use std::collections::VecDeque;
use std::time::Instant;

use klamm_produce::machine::{Attempt, Flush, Refusal, Round};
use klamm_produce::{ErrorKind, ProducerRecord};
use klamm_protocol::PartitionId;

use super::world::World;
use crate::journal::{note, trace};
use crate::task::Task;

pub(super) enum Job {
    Send { topic: &'static str, partition: Option<PartitionId>, has_key: bool, len: usize },
    Flush(Option<Flush>),
}

pub(super) struct Application {
    /// Woken by every change, as the callers of the real driver are.
    pub(super) task: Task,
    jobs: VecDeque<Job>,
    /// Since when the first job has waited, and when it gives up.
    wait: Option<(Round, Instant)>,
}

impl Application {
    pub(super) fn spawn() -> Self {
        Self { task: Task::spawn(), jobs: VecDeque::new(), wait: None }
    }

    pub(super) fn add(&mut self, job: Job) {
        if self.jobs.is_empty() {
            self.task.waker.wake_by_ref();
        }
        self.jobs.push_back(job);
    }

    pub(super) fn is_done(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Returns whether it got on.
    pub(super) fn step(&mut self, world: &mut World) -> bool {
        self.task.begin_poll();
        let is_done = match self.jobs.front_mut() {
            None => false,
            Some(Job::Flush(flush)) => {
                let flush = flush.get_or_insert_with(|| world.machine.start_flush());
                let is_flushed = world.machine.is_flushed(flush);
                assert_eq!(is_flushed, world.machine.stats().pending() == 0);
                is_flushed.then(|| note!(world.journal, "flushed", "")).is_some()
            }
            Some(&mut Job::Send { topic, partition, has_key, len }) => {
                let id = world.oracle.next_id().to_be_bytes();
                let value = [&id[..], &vec![0; len]].concat();
                let key = has_key.then_some(&id[..]);
                let record = ProducerRecord::to(topic).nullable_key(key).value(&value).timestamp(0);
                self.send(topic, partition.map_or(record, |it| record.partition(it)), world)
            }
        };
        if is_done {
            self.jobs.pop_front();
            self.wait = None;
        }
        let give_up = self.wait.map(|(_, at)| at);
        self.task.wait(if is_done { Some(world.journal.now) } else { give_up });
        is_done
    }

    fn send(&mut self, topic: &'static str, record: ProducerRecord<'_>, world: &mut World) -> bool {
        let now = world.journal.now;
        let attempt = Attempt { since: self.wait.map(|(since, _)| since), may_take_memory: true };
        match (world.machine.append(&record, attempt, || now), self.wait) {
            (Ok(delivery), _) => {
                trace!(world.journal, "taken", "record {} for {topic}", world.oracle.next_id());
                world.oracle.watch(topic, delivery, now + world.setup.settings.delivery_timeout);
            }
            (Err(Refusal::Failed(error)), _) => {
                assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}")
            }
            (Err(_), None) => {
                let (patience, since) = world.machine.start_waiting();
                self.wait = Some((since, now + patience));
                return self.send(topic, record, world);
            }
            (Err(refusal), Some((_, give_up))) => {
                if let Refusal::NoMemory = refusal {
                    assert!(world.machine.stats().budget.in_use > 0, "no room in an empty buffer");
                    note!(world.journal, "no memory", "");
                }
                return now >= give_up;
            }
        }
        true
    }
}
