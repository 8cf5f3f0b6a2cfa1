//! What has to hold of each record.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;

use klamm_produce::machine::Machine;
use klamm_produce::{Acks, Delivery, Error, ErrorKind, Receipt};
use klamm_protocol::{Offset, PartitionId};

use super::world::World;
use crate::journal::{Journal, note};
use crate::task::Task;

pub(super) struct Oracle {
    /// A record's id is its place here, and the start of its value.
    records: Vec<Sent>,
    /// The ids of those without an outcome.
    pending: Vec<usize>,
    /// What waits for the deliveries.
    task: Task,
}

struct Sent {
    topic: &'static str,
    delivery: Delivery,
    deadline: Instant,
    outcome: Option<Result<Receipt, Error>>,
}

impl Oracle {
    pub(super) fn new() -> Self {
        Self { records: Vec::new(), pending: Vec::new(), task: Task::spawn() }
    }

    pub(super) fn next_id(&self) -> u32 {
        self.records.len() as u32
    }

    pub(super) fn watch(&mut self, topic: &'static str, delivery: Delivery, deadline: Instant) {
        self.pending.push(self.records.len());
        self.records.push(Sent { topic, delivery, deadline, outcome: None });
        self.task.waker.wake_by_ref();
    }

    /// For when no task has anything more to do at this instant.
    pub(super) fn check_at_rest(&mut self, machine: &Machine, journal: &mut Journal) {
        if self.task.due(journal.now).is_some() {
            self.collect(journal);
        }
        let stats = machine.stats();
        assert_eq!(stats.pending(), self.pending.len() as u64, "an outcome woke nobody");
        assert!(stats.budget.peak <= stats.budget.limit, "{:?}", stats.budget);
        if let Some(&id) = self.pending.first() {
            assert!(journal.now < self.records[id].deadline, "record {id} has no outcome in time");
        }
    }

    fn collect(&mut self, journal: &mut Journal) {
        self.task.begin_poll();
        let mut cx = Context::from_waker(&self.task.waker);
        self.pending.retain(|&id| {
            let sent = &mut self.records[id];
            let Poll::Ready(outcome) = Pin::new(&mut sent.delivery).poll(&mut cx) else {
                return true;
            };
            assert!(journal.now <= sent.deadline, "record {id} has its outcome late");
            note!(journal, kind_of(&outcome), "record {id}: {outcome:?}");
            sent.outcome = Some(outcome);
            false
        });
    }
}

fn kind_of(outcome: &Result<Receipt, Error>) -> &'static str {
    match outcome {
        Ok(receipt) if receipt.offset().is_some() => "delivered",
        Ok(_) => "delivered without offset",
        Err(error) if error.kind() == ErrorKind::TimedOut => "expired",
        Err(error) if error.kind() == ErrorKind::TooLarge => "too large",
        Err(error) if error.kind() == ErrorKind::DataLoss => panic!("nothing was lost: {error}"),
        Err(error) if error.may_be_written() => "failed in doubt",
        Err(_) => "failed",
    }
}

type Place = (&'static str, PartitionId, Offset);

impl World {
    /// For when the last request has arrived.
    pub(super) fn check_logs(&mut self) {
        let places = self.read_logs();
        for (id, (sent, places)) in self.oracle.records.iter().zip(places).enumerate() {
            assert_eq!(sent.delivery.try_result(), sent.outcome, "record {id} has two outcomes");
            assert!(
                places.iter().all(|place| place.0 == sent.topic),
                "record {id} is at {places:?}"
            );
            match sent.outcome.as_ref().expect("nothing is pending") {
                Ok(_) if self.setup.settings.acks == Acks::None => {}
                Ok(receipt) => {
                    let is_promised = |&(_, partition, offset): &Place| {
                        partition == receipt.partition()
                            && receipt.offset().is_none_or(|it| it == offset)
                    };
                    assert!(
                        places.iter().any(is_promised),
                        "record {id} got {receipt:?}, but is at {places:?}"
                    );
                }
                Err(_) if places.is_empty() => {}
                Err(error) => {
                    assert!(
                        error.may_be_written(),
                        "record {id} is at {places:?}, but got: {error}"
                    );
                    note!(self.journal, "written in doubt", "record {id}");
                }
            }
        }
    }

    /// Where each record is. With idempotence, ids rise along each log, so none is there twice.
    fn read_logs(&mut self) -> Vec<Vec<Place>> {
        let mut places = vec![Vec::new(); self.oracle.records.len()];
        for (topic, partition) in self.setup.each_partition() {
            let mut last = None;
            for batch in self.cluster.batches(topic, partition) {
                if let Some(producer) = batch.producer {
                    if producer.epoch > 0 {
                        note!(self.journal, "new epoch", "in {topic}-{partition}");
                    }
                    if producer.base_sequence.checked_add(batch.records.len() as i32).is_none() {
                        note!(self.journal, "sequence wrapped", "in {topic}-{partition}");
                    }
                }
                for record in batch.records {
                    let id = u32::from_be_bytes(*record.value.unwrap().first_chunk().unwrap());
                    let is_in_order = last.replace(id) < Some(id) || !self.setup.is_idempotent();
                    assert!(
                        is_in_order,
                        "record {id} is repeated or late at {topic}-{partition}@{}",
                        record.offset
                    );
                    places[id as usize].push((topic, partition, record.offset));
                }
            }
        }
        places
    }
}
