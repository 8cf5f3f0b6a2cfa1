//! Commits and reads that the application waits for. They are served one at a time, in order.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use klamm_chunk::TopicPartition;
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::ErrorCode;
use tokio::sync::oneshot::{Receiver, Sender, channel};

use super::clock::Gate;
use super::commits::{self, Entry};
use super::lines::Flight;
use super::{Core, Life, Machine, lookups};
use crate::commit::Target;
use crate::{Commit, Committed, Error, ErrorKind, Event};

/// The longest string that a request can hold.
const MAX_METADATA: usize = i16::MAX as usize;

type Offsets = BTreeMap<TopicPartition, Committed>;

#[derive(Debug)]
pub(super) struct Errands {
    /// The first may be in flight.
    pub(super) queue: VecDeque<Errand>,
    pub(super) gate: Gate,
}

#[derive(Debug)]
pub(super) struct Errand {
    serial: u64,
    deadline: Instant,
    last_code: Option<ErrorCode>,
    task: Task,
}

#[derive(Debug)]
enum Task {
    Commit(Order, Sender<Result<(), Error>>),
    Read(Sender<Result<Offsets, Error>>),
}

#[derive(Debug)]
struct Order {
    entries: BTreeMap<TopicPartition, Entry>,
    /// Whether the entries only stand for their partitions' marks, as those are when it is sent.
    follows_marks: bool,
}

impl Machine {
    /// Commits what is marked by now, at least.
    pub fn commit_marks(&mut self, now: Instant) -> Receiver<Result<(), Error>> {
        self.step(now);
        self.core.report_stalls();
        let core = &self.core;
        // The application has not heard yet that some of its marks can no longer be committed.
        let lost = core.application.events.iter().find_map(|event| match event {
            Event::Lost { partitions } => partitions.first(),
            _ => None,
        });
        let lost = lost.or(core.application.forfeited.as_ref());
        let entries = core.entries(|name, _| core.news(name));
        let order =
            lost.map_or(Ok(Order { entries, follows_marks: true }), |it| Err(not_owned(it)));
        self.order(order, now)
    }

    /// Commits exactly these offsets.
    pub fn commit_offsets(
        &mut self,
        commits: Vec<Commit>,
        now: Instant,
    ) -> Receiver<Result<(), Error>> {
        self.step(now);
        let entries =
            commits.into_iter().map(|commit| self.entry(commit)).collect::<Result<_, _>>();
        self.order(entries.map(|entries| Order { entries, follows_marks: false }), now)
    }

    /// Reads all the group's offsets.
    pub fn read_committed(&mut self, now: Instant) -> Receiver<Result<Offsets, Error>> {
        let (sender, receiver) = channel();
        self.push(Task::Read(sender), now);
        receiver
    }

    pub(super) fn request_errand(
        &mut self,
        outbox: &mut Outbox,
    ) -> Result<Option<Flight>, LinkError> {
        let core = &mut self.core;
        let Some(errand) = core.errands.queue.front() else { return Ok(None) };
        if !core.errands.gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let serial = errand.serial;
        let Task::Commit(order, _) = &errand.task else {
            let flight = self.send_lookup(lookups::Purpose::Errand(serial), outbox)?;
            return Ok(Some(Flight::Lookup(flight)));
        };
        let entries = core.entries_of(order);
        if entries.is_empty() {
            core.finish_commit_errand(serial, None);
        }
        Ok(self.send_commit(entries, commits::Purpose::Errand(serial), outbox)?.map(Flight::Commit))
    }

    fn entry(&self, Commit { target, metadata }: Commit) -> Result<(TopicPartition, Entry), Error> {
        let (name, checkpoint, run) = match target {
            Target::At(name, checkpoint) => {
                let run = self.core.source.generation(&name);
                (name, checkpoint, run)
            }
            Target::After(position) => {
                let why = "the position is from an earlier ownership of its partition, or from before a reset";
                let name = self.core.source.partition_of(position);
                let name = name.ok_or_else(|| Error::new(ErrorKind::NotAssigned, why))?;
                (name, position.into(), Some(position.generation()))
            }
        };
        let holding = self.core.holdings.get(&name).filter(|holding| holding.is_started());
        let invalid = |why| Err(Error::new(ErrorKind::Settings, why).about(&name));
        if holding.is_none() && !self.is_standalone() {
            return Err(not_owned(&name));
        } else if checkpoint.offset().known().is_none() {
            return invalid("a negative offset cannot be committed");
        } else if metadata.len() > MAX_METADATA || name.topic().len() > MAX_METADATA {
            return invalid("a commit's metadata cannot be longer than 32,767 bytes");
        }
        let holding = holding.map(|holding| holding.serial);
        Ok((name, Entry { committed: Committed { checkpoint, metadata }, holding, run }))
    }

    fn order(&mut self, order: Result<Order, Error>, now: Instant) -> Receiver<Result<(), Error>> {
        let (sender, receiver) = channel();
        match order {
            Ok(order) if order.entries.is_empty() && self.core.life == Life::Open => {
                _ = sender.send(Ok(()))
            }
            Ok(order) => self.push(Task::Commit(order, sender), now),
            Err(error) => _ = sender.send(Err(error)),
        }
        receiver
    }

    /// A member that is closing drops the task, which its caller reads as just that.
    fn push(&mut self, task: Task, now: Instant) {
        self.input(now);
        let core = &mut self.core;
        if core.life == Life::Open {
            let (serial, deadline) = (core.serial(), core.clock.after(core.request_timeout));
            core.errands.queue.push_back(Errand { serial, deadline, last_code: None, task });
        }
    }
}

impl Core {
    /// Fails the errands that are out of time, or whose partitions have gone.
    pub(super) fn expire_errands(&mut self) {
        for errand in std::mem::take(&mut self.errands.queue) {
            if let Some(name) = self.missing_partition(&errand) {
                let error = not_owned(name);
                errand.fail(error);
            } else if self.clock.reached(errand.deadline) {
                let (group, timeout) = (&self.settings.group_id, self.request_timeout);
                let last = errand.last_code.map(|code| format!("; its last was {code}"));
                let last = last.unwrap_or_default();
                let message =
                    format_args!("group {group} gave no final answer in {timeout:?}{last}");
                errand.fail(Error::new(ErrorKind::TimedOut, message));
            } else {
                self.errands.queue.push_back(errand);
            }
        }
    }

    /// The commits that the application waits for.
    pub(super) fn awaited_commits(&self) -> impl Iterator<Item = &BTreeMap<TopicPartition, Entry>> {
        self.errands.queue.iter().filter_map(|errand| match &errand.task {
            Task::Commit(order, _) => Some(&order.entries),
            Task::Read(_) => None,
        })
    }

    pub(super) fn retry_errand(&mut self, serial: u64, code: ErrorCode) {
        self.errands.gate.back_off(&mut self.clock);
        if let Some(errand) = self.errands.queue.front_mut().filter(|it| it.serial == serial) {
            errand.last_code = Some(code);
        }
    }

    pub(super) fn finish_commit_errand(&mut self, serial: u64, refusal: Option<Error>) {
        let Some(Task::Commit(order, sender)) = self.take_errand(serial) else { return };
        for (name, entry) in &order.entries {
            if let (Some(holding), Some(run)) = (self.holdings.get_mut(name), entry.run)
                && holding.stored.as_ref().is_some_and(|(stored, _)| *stored == entry.committed)
            {
                holding.floor = Some((run, entry.committed.offset()));
                self.source.mark_before(name, entry.committed.checkpoint, run);
            }
        }
        let _ = sender.send(refusal.map_or(Ok(()), Err));
    }

    pub(super) fn finish_read_errand(&mut self, serial: u64, result: Result<Offsets, Error>) {
        if let Some(Task::Read(sender)) = self.take_errand(serial) {
            let _ = sender.send(result);
        }
    }

    fn take_errand(&mut self, serial: u64) -> Option<Task> {
        self.errands.queue.front().filter(|errand| errand.serial == serial)?;
        self.errands.gate.open();
        self.changed = true;
        self.errands.queue.pop_front().map(|errand| errand.task)
    }

    fn entries_of(&self, order: &Order) -> BTreeMap<TopicPartition, Entry> {
        if order.follows_marks {
            self.entries(|name, _| order.entries.contains_key(name).then(|| self.news(name))?)
        } else {
            order.entries.clone()
        }
    }

    fn missing_partition<'a>(&self, errand: &'a Errand) -> Option<&'a TopicPartition> {
        let Task::Commit(order, _) = &errand.task else { return None };
        let is_gone = |name, entry: &Entry| match entry.holding {
            Some(serial) => self.holdings.get(name).is_none_or(|holding| holding.serial != serial),
            // It was ordered before the subscription.
            None => !self.topics.is_empty(),
        };
        order.entries.iter().find(|(name, entry)| is_gone(*name, entry)).map(|(name, _)| name)
    }
}

impl Errand {
    pub(super) fn fail(self, error: Error) {
        match self.task {
            Task::Commit(_, sender) => _ = sender.send(Err(error)),
            Task::Read(sender) => _ = sender.send(Err(error)),
        }
    }
}

pub(super) fn not_owned(partition: &TopicPartition) -> Error {
    let why = "cannot commit it, since it is not assigned to this consumer, or no longer";
    Error::new(ErrorKind::NotAssigned, why).about(partition)
}
