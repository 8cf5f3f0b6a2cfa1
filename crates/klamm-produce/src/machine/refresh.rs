//! Learning topics' partitions and leaders.

use std::time::{Duration, Instant};

use klamm_cluster::Metadata;
use klamm_protocol::produce::LeaderIdAndEpoch;
use klamm_protocol::{BrokerId, ErrorCode, LeaderEpoch, PartitionId};

use super::link::Link;
use super::partition::Partition;
use super::topic::Key;
use super::{Attempt, Life, LinkId, Machine, Refusal};
use crate::{Error, ErrorKind};

/// Kafka's own limit. A far longer name would not fit in a request, and take other topics down too.
const MAX_TOPIC_LEN: usize = 249;

/// A topic that the brokers still do not know after this long is not being created.
const CREATION_TIME: Duration = Duration::from_secs(30);

/// Metadata requests are numbered from 1, so that an answer can be told to be newer than a question.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Round(u64);

impl Machine {
    /// Takes the answer to a [`Chore::Describe`](super::Chore::Describe).
    pub fn handle_metadata(
        &mut self,
        metadata: Result<Metadata, klamm_cluster::Error>,
        now: Instant,
    ) {
        self.describing.end(self.plan.retry_backoff, self.random.u32(..), now);
        self.wake_supervisor();
        match &metadata {
            Ok(metadata) => metadata.brokers.iter().for_each(|broker| self.meet(broker)),
            Err(error) => self.report_or_stop(&error.clone().into(), now),
        }
        for topic in 0..self.topics.all().len() {
            if self.topics[topic].asked != self.round {
                continue;
            }
            if let Some(answer) = metadata.iter().find_map(|it| it.topic(&self.topics[topic].name))
            {
                self.describe(topic, answer, now);
            }
            // Whatever still lacks a leader, or an answer, asks again.
            let is_busy = self.topics[topic].partitions.iter().any(|it| !it.queue.is_empty());
            if is_busy && metadata.is_err() {
                self.want_metadata(topic);
            }
            for partition in 0..self.topics[topic].partitions.len() {
                self.offer(Key { topic, partition }, None);
            }
        }
        self.books.changed = true;
    }

    /// The place of a topic that has partitions, and `partition` among them.
    pub(super) fn described_topic(
        &mut self,
        name: &str,
        partition: Option<PartitionId>,
        attempt: Attempt,
        now: Instant,
    ) -> Result<usize, Refusal> {
        let at = self.known_topic(name, now).map_err(Refusal::Failed)?;
        let topic = &mut self.topics[at];
        topic.used_at = now;
        let needed = partition.map_or(Ok(0), |it| u32::try_from(it.0));
        if needed.is_ok_and(|needed| needed < topic.count) {
            if now >= topic.stale_at {
                topic.stale_at = now + self.plan.metadata_max_age;
                self.want_metadata(at);
            }
            return Ok(at);
        }
        let is_answered = attempt.since.is_some_and(|since| topic.answered > since);
        let error = match (topic.problem, partition) {
            (Some((code, since)), _) if is_answered && is_final(code, now - since) => {
                Error::refused(code, None)
            }
            (Some((ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, since)), _)
                if is_answered && now >= since + CREATION_TIME =>
            {
                Error::missing_topic("it does not exist, and the brokers do not create it")
            }
            (None, Some(partition)) if is_answered => Error::new(
                ErrorKind::UnknownPartition,
                format_args!("it has no partition {partition}, only 0 to {}", topic.count - 1),
            ),
            _ => {
                let is_asked = self.describing.is_under_way
                    && attempt
                        .since
                        .is_some_and(|since| topic.asked == self.round && topic.asked > since);
                if attempt.since.is_some() && !is_asked {
                    self.want_metadata(at);
                }
                return Err(Refusal::NoMetadata);
            }
        };
        Err(Refusal::Failed(error.about(format_args!("topic {name}"))))
    }

    pub(super) fn want_metadata(&mut self, topic: usize) {
        self.topics[topic].is_wanted = true;
        if !std::mem::replace(&mut self.describing.is_wanted, true) {
            self.wake_supervisor();
        }
    }

    /// Asks about the topics in use that this link leads a part of.
    pub(super) fn want_metadata_of(&mut self, id: LinkId, now: Instant) {
        for at in 0..self.topics.all().len() {
            let topic = &mut self.topics[at];
            let mut led = topic.partitions.iter().filter(|it| it.leader == Some(id)).peekable();
            if led.peek().is_none() {
                continue;
            }
            // Asking about a topic that is no longer used could create it again.
            match led.any(|partition| !partition.queue.is_empty()) {
                true => self.want_metadata(at),
                false => topic.stale_at = now,
            }
        }
    }

    /// Starts a round, and returns the topics to ask about.
    pub(super) fn start_round(&mut self) -> Vec<String> {
        self.round.0 += 1;
        let wanted = self.topics.all().iter_mut().filter(|topic| topic.is_wanted);
        let ask = wanted.map(|topic| {
            (topic.is_wanted, topic.asked) = (false, self.round);
            topic.name.to_string()
        });
        ask.collect()
    }

    /// Goes straight to the leader that a refusal names (KIP-951).
    pub(super) fn follow_hint(&mut self, key: Key, hint: LeaderIdAndEpoch) {
        let epoch = hint.leader_epoch.known();
        if let Some(link) =
            self.link_of(hint.leader_id).filter(|_| epoch > self.topics[key].leader_epoch)
        {
            self.set_leader(key, Some(link), epoch);
            self.offer(key, None);
        }
    }

    fn known_topic(&mut self, name: &str, now: Instant) -> Result<usize, Error> {
        match &self.life {
            Life::Open => {}
            Life::Draining => {
                return Err(Error::new(ErrorKind::Closed, "the producer is closing").fatal());
            }
            Life::Stopped(error) => return Err(error.clone()),
        }
        if let Some(topic) = self.topics.find(name) {
            return Ok(topic);
        }
        if !(1..=MAX_TOPIC_LEN).contains(&name.len()) {
            let why =
                format!("a topic's name has 1 to {MAX_TOPIC_LEN} characters, not {}", name.len());
            return Err(Error::new(ErrorKind::Settings, why));
        }
        self.describing.hasten(now);
        self.wake_supervisor();
        Ok(self.topics.add(name, now))
    }

    fn meet(&mut self, broker: &klamm_cluster::BrokerMetadata) {
        let Some(id) = self.link_of(broker.id) else {
            return self.links.push(Link::new(broker.id, broker.address.clone()));
        };
        let link = &mut self.links[id.0];
        if link.address != broker.address {
            (link.address, link.has_moved) = (broker.address.clone(), true);
            self.books.wakes.extend(link.waiting.take().map(|it| it.0));
        }
    }

    fn link_of(&self, broker: BrokerId) -> Option<LinkId> {
        self.links.iter().position(|link| link.broker == broker).map(LinkId)
    }

    fn describe(&mut self, at: usize, answer: &klamm_cluster::TopicMetadata, now: Instant) {
        let topic = &mut self.topics[at];
        let is_empty = answer.partitions.is_empty().then_some(ErrorCode::LEADER_NOT_AVAILABLE);
        let troubled_since = topic.problem.map(|(_, since)| since);
        topic.problem = answer.error.or(is_empty).map(|code| (code, troubled_since.unwrap_or(now)));
        topic.answered = self.round;
        if let Some((code, _)) = topic.problem {
            // The first answer about a topic that is being created is always such an error.
            if troubled_since.is_some() && !self.describing.is_young() {
                let error = Error::refused(code, None);
                self.report(error.about(format_args!("topic {}", answer.name)), now);
            }
            return;
        }
        // Only within one life of a topic do epochs and the count of partitions never fall.
        let is_same = topic.id.is_some() && topic.id == answer.id;
        let count = answer.partitions.len() as u32;
        (topic.id, topic.stale_at) = (answer.id, now + self.plan.metadata_max_age);
        topic.count = if is_same { topic.count.max(count) } else { count };
        for id in topic.partitions.len() as u32..count {
            topic.partitions.push(Partition::new(topic.name.clone(), PartitionId(id as i32)));
        }
        for partition in 0..topic.partitions.len() {
            let key = Key { topic: at, partition };
            let told = answer.partition(self.topics[key].id);
            let epoch = told.and_then(|it| it.leader_epoch);
            if is_same && (told.is_none() || !self.topics[key].believes(epoch)) {
                continue;
            }
            if !is_same && answer.id.is_some() {
                self.topics[key].doubt_leader();
            }
            self.set_leader(key, told.and_then(|it| self.link_of(it.leader?)), epoch);
            let is_stuck = self.topics[key].leader.is_none() && !self.topics[key].queue.is_empty();
            if is_stuck && !self.describing.is_young() {
                self.report_about(key, Error::new(ErrorKind::Unreachable, "it has no leader"), now);
            }
        }
    }

    fn set_leader(&mut self, key: Key, leader: Option<LinkId>, epoch: Option<LeaderEpoch>) {
        let partition = &mut self.topics[key];
        let old_epoch = std::mem::replace(&mut partition.leader_epoch, epoch);
        let old = std::mem::replace(&mut partition.leader, leader);
        if epoch > old_epoch {
            partition.retry_at = None;
        }
        if epoch != old_epoch {
            partition.doubt_leader();
        }
        if old == leader {
            return;
        }
        partition.note_other_leader();
        if let Some(old) = old.filter(|_| std::mem::take(&mut partition.is_listed)) {
            self.links[old.0].listed.retain(|listed| *listed != key);
        }
    }
}

/// Brokers pass on why they could not create a topic, such as too few of them being up, and try again.
fn is_final(code: ErrorCode, lasted: Duration) -> bool {
    matches!(code, ErrorCode::INVALID_TOPIC_EXCEPTION | ErrorCode::TOPIC_AUTHORIZATION_FAILED)
        || !code.is_retriable() && lasted >= CREATION_TIME
}
