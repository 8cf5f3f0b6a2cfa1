//! What the application asks for: assignments, seeks and pauses, and where things stand.

use std::time::Instant;

use klamm_chunk::{PartitionId, Progress, TopicPartition};
use klamm_cluster::Metadata;
use klamm_protocol::ErrorCode;

use super::Fetcher;
use super::lookup::Place;
use super::partition::Partition;
use super::topics::Key;
use crate::{Assignment, Error, ErrorKind, PartitionStatus, Start, Stats, Stop};

impl Fetcher {
    /// Adds assignments, or changes nothing if `metadata` shows that one of them cannot be read.
    pub fn assign(
        &mut self,
        assignments: &[Assignment],
        metadata: &Metadata,
        now: Instant,
    ) -> Result<(), Error> {
        let starts = self.starts(assignments, |it| partitions(it, metadata), now)?;
        // First, so that a recreated topic resets what was assigned before, and not what is now.
        self.apply_metadata(metadata, now);
        self.start_all(assignments, starts);
        self.apply_metadata(metadata, now);
        Ok(())
    }

    /// As [`assign`](Self::assign), with the partitions that the feeds have in place of metadata.
    pub fn assign_among(
        &mut self,
        assignments: &[Assignment],
        existing: &[TopicPartition],
        now: Instant,
    ) -> Result<(), Error> {
        let among = |assignment: &Assignment| {
            let ours = existing.iter().filter(|it| it.topic() == assignment.topic);
            pick(assignment, ours.map(TopicPartition::partition).collect())
        };
        let starts = self.starts(assignments, among, now)?;
        self.start_all(assignments, starts);
        Ok(())
    }

    /// Adds a partition on trust. Its leader is looked up in the background.
    pub fn add(
        &mut self,
        name: &TopicPartition,
        start: Option<Start>,
        stop: Stop,
        now: Instant,
    ) -> Result<(), Error> {
        if self.closed {
            return Err(Error::closed());
        }
        let start = start.or(self.context.reset_start(now)).map(checked).transpose()?;
        let topic = self.topics.add(name.topic());
        self.start(topic.with(name.partition()), start, stop);
        self.refresh.hurry(now);
        self.context.want_metadata();
        Ok(())
    }

    /// Stops reading a partition, and drops what it has queued.
    pub fn unassign(&mut self, name: &TopicPartition) -> Result<(), Error> {
        let (key, partition) = self.assigned(name)?;
        partition.stream.iter_mut().for_each(|stream| _ = stream.seat.waker.wake());
        let tenure = partition.progress.tenure();
        self.tenures.remove(&tenure);
        self.partitions.remove(&key);
        if self.partitions.range(key.topic.all()).next().is_none() {
            self.topics.remove(key.topic);
        }
        self.links.values_mut().for_each(|link| link.session.abandon_if_member(key));
        self.context.reroute();
        self.inbox.seat.waker.wake();
        Ok(())
    }

    /// Moves a partition. Nothing from before the call is delivered after it.
    pub fn seek(&mut self, name: &TopicPartition, start: Start) -> Result<(), Error> {
        let (start, (key, partition)) = (checked(start)?, self.assigned(name)?);
        partition.progress.abandon_start();
        if partition.halted {
            return Ok(());
        }
        self.partitions.entry(key).and_modify(|partition| {
            partition.seek(start, &mut self.context);
            // While it was finished, nothing looked for a leader that it had lost.
            if partition.route.source().is_none() {
                self.context.want_metadata();
            }
        });
        self.touch(key);
        Ok(())
    }

    /// Pauses or resumes a partition. Its position and its queued records stay.
    pub fn set_paused(
        &mut self,
        name: &TopicPartition,
        paused: bool,
        now: Instant,
    ) -> Result<(), Error> {
        let (key, partition) = self.assigned(name)?;
        if std::mem::replace(&mut partition.paused, paused) != paused {
            self.touch(key);
            if paused && self.links.values().any(|link| link.awaits_memory) {
                self.shed(now);
            }
        }
        Ok(())
    }

    /// Drops every partition and wakes every reader. Links then close their sessions and end.
    pub fn close(&mut self) {
        self.closed = true;
        self.wake_readers();
        self.partitions.clear();
        self.tenures.clear();
        self.inbox.entries.clear();
        self.links.values_mut().for_each(|link| _ = link.waker.wake());
        self.context.refresher.wake();
        self.context.supervisor.wake();
        self.context.feed_spawner.wake();
        self.free_idle_memory();
    }

    /// Where one partition stands.
    pub fn status(&self, name: &TopicPartition) -> Option<PartitionStatus> {
        let partition = self.partitions.get(&self.topics.key(name)?)?;
        Some(partition.status(self.context.settings.isolation_level))
    }

    /// Where each partition stands, in no set order.
    pub fn statuses(&self) -> impl Iterator<Item = PartitionStatus> {
        self.partitions.values().map(|it| it.status(self.context.settings.isolation_level))
    }

    /// The counters and memory use.
    pub fn stats(&self) -> Stats {
        let (counters, memory) = (&self.context.counters, self.context.decoder.memory());
        let isolation = self.context.settings.isolation_level;
        let lags = self.partitions.values().filter_map(|partition| partition.lag(isolation));
        Stats {
            records: counters.records,
            bytes: counters.bytes,
            fetches: counters.fetches,
            retries: counters.retries,
            errors: counters.errors,
            lag: lags.fold(0, u64::saturating_add),
            awaits_memory: self.is_short_of_memory(),
            budget: memory.budget().stats(),
            reply_pool: memory.input().stats(),
            decoding_pool: memory.decoding_stats(),
        }
    }

    /// The partitions of each assignment, and where they start.
    fn starts(
        &self,
        assignments: &[Assignment],
        partitions: impl Fn(&Assignment) -> Result<Vec<PartitionId>, Error>,
        now: Instant,
    ) -> Result<Vec<Vec<(PartitionId, Start)>>, Error> {
        if self.closed {
            return Err(Error::closed());
        }
        let start = |assignment: &Assignment, partition| {
            let start = assignment.start_of(partition).or(self.context.reset_start(now));
            let start = start.ok_or_else(|| {
                let why = "has no start, and auto.offset.reset is none";
                let message = format_args!("{}-{partition} {why}", assignment.topic);
                Error::new(ErrorKind::Settings, message)
            })?;
            Ok((partition, checked(start)?))
        };
        let starts = |it| partitions(it)?.into_iter().map(|id| start(it, id)).collect();
        assignments.iter().map(starts).collect()
    }

    fn start_all(&mut self, assignments: &[Assignment], starts: Vec<Vec<(PartitionId, Start)>>) {
        for (assignment, partitions) in assignments.iter().zip(starts) {
            let topic = self.topics.add(&assignment.topic);
            if assignment.partition.is_none() {
                let next = partitions.last().map(|(last, _)| PartitionId(last.0.saturating_add(1)));
                self.topics.follow(topic, next.filter(|_| assignment.stop == Stop::Never));
            }
            for (partition, start) in partitions {
                let key = topic.with(partition);
                self.start(key, Some(start), assignment.stop);
                if assignment.start.is_some() && !assignment.stored.contains_key(&partition) {
                    self.partitions.entry(key).and_modify(|it| it.progress.await_mark());
                }
            }
        }
    }

    pub(super) fn start(&mut self, key: Key, start: Option<Start>, stop: Stop) {
        let name = TopicPartition::new(self.topics[key.topic].name.clone(), key.partition);
        let partition =
            self.partitions.entry(key).or_insert_with(|| Box::new(Partition::new(name)));
        if let (None, Some(preference)) = (&partition.feed, self.context.feeds) {
            self.new_feeds.push_back(partition.attach_feed(key, preference, &mut self.context));
        }
        (partition.stop, partition.until) = (stop, Place::of_stop(stop));
        self.tenures.remove(&partition.progress.tenure());
        (partition.progress, partition.halted) = (Progress::new(), false);
        self.tenures.insert(partition.progress.tenure(), key);
        match start {
            Some(start) => partition.seek(start, &mut self.context),
            None => partition.await_seek(&mut self.context),
        }
        self.inbox.reserve(self.partitions.len());
        self.touch(key);
    }

    pub(super) fn assigned(
        &mut self,
        name: &TopicPartition,
    ) -> Result<(Key, &mut Partition), Error> {
        if self.closed {
            return Err(Error::closed());
        }
        let found = self
            .topics
            .key(name)
            .and_then(|key| Some((key, &mut **self.partitions.get_mut(&key)?)));
        found.ok_or_else(|| {
            Error::in_partition(ErrorKind::NotAssigned, name, None, "it is not assigned")
        })
    }
}

fn checked(start: Start) -> Result<Start, Error> {
    match Place::of_start(start) {
        Place::At(offset) if offset.0 < 0 => {
            Err(Error::new(ErrorKind::Settings, format_args!("offset {offset} is negative")))
        }
        _ => Ok(start),
    }
}

/// The partitions that an assignment stands for.
fn partitions(assignment: &Assignment, metadata: &Metadata) -> Result<Vec<PartitionId>, Error> {
    let name = &assignment.topic;
    let topic = metadata.topic(name);
    let all = match topic.map_or(Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION), |topic| {
        topic.error.map_or(Ok(&topic.partitions), Err)
    }) {
        Ok(all) => &all[..],
        Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => &[],
        Err(code) => {
            let why = match code {
                ErrorCode::INVALID_TOPIC_EXCEPTION => "is not a valid name",
                ErrorCode::TOPIC_AUTHORIZATION_FAILED => "may not be read by this client",
                _ => "is not available",
            };
            return Err(Error::new(
                ErrorKind::Refused(code),
                format_args!("topic {name} {why}: {code}"),
            ));
        }
    };
    pick(assignment, all.iter().map(|partition| partition.id).collect())
}

/// Those of a topic's sorted partitions that an assignment stands for.
fn pick(assignment: &Assignment, all: Vec<PartitionId>) -> Result<Vec<PartitionId>, Error> {
    let name = &assignment.topic;
    match (assignment.partition, all.first().zip(all.last())) {
        (_, None) => {
            Err(Error::new(ErrorKind::UnknownTopic, format_args!("topic {name} does not exist")))
        }
        (None, _) => Ok(all),
        (Some(one), _) if all.contains(&one) => Ok(vec![one]),
        (Some(one), Some((first, last))) => Err(Error::new(
            ErrorKind::UnknownPartition,
            format_args!("topic {name} has no partition {one}; it has {first} to {last}"),
        )),
    }
}
