//! When to ask for metadata, and what to make of it.

use std::task::Waker;
use std::time::Instant;

use klamm_chunk::{PartitionId, TopicPartition};
use klamm_cluster::shared::RetryLog;
use klamm_cluster::shared::later;
use klamm_cluster::{Metadata, TopicMetadata};

use super::inbox::Entry;
use super::partition::Phase;
use super::topics::{Identity, TopicKey};
use super::{Fetcher, Step};
use crate::{ErrorKind, Start, Stop};

/// After this many answers in a row that changed nothing, another broker is asked.
const ANSWERS_PER_BROKER: u32 = 3;

#[derive(Debug)]
pub(super) struct Refresh {
    answered_at: Instant,
    not_before: Instant,
    /// Requests in a row that were called for and brought no news.
    fruitless: u32,
    log: RetryLog,
}

/// What to ask for.
#[derive(Debug, PartialEq, Eq)]
pub struct MetadataQuery {
    /// The topics.
    pub topics: Vec<String>,
    /// Whether the broker that answered last may be out of date.
    pub ask_another_broker: bool,
}

impl Refresh {
    pub(super) fn new(now: Instant) -> Self {
        Self { answered_at: now, not_before: now, fruitless: 0, log: RetryLog::default() }
    }

    /// The next request has a new question, so the backoff of the old ones does not apply.
    pub(super) fn hurry(&mut self, now: Instant) {
        (self.not_before, self.fruitless) = (now, 0);
    }
}

impl Fetcher {
    /// Whether to ask for metadata now. The answer goes to [`handle_metadata`](Self::handle_metadata).
    pub fn poll_metadata(&mut self, waker: &Waker, now: Instant) -> Step<MetadataQuery> {
        if self.closed {
            return Step::Closed;
        }
        let (refresh, context) = (&mut self.refresh, &mut self.context);
        let expiry = later(refresh.answered_at, context.metadata_max_age);
        let due = refresh.not_before.max(if context.metadata_wanted { now } else { expiry });
        if self.failure.is_some() || now < due {
            context.refresher.register(waker);
            return Step::Wait(self.failure.is_none().then_some(due));
        }
        let calm_since = later(refresh.not_before, context.retry_backoff.max);
        if !std::mem::take(&mut context.metadata_wanted) || now > calm_since {
            refresh.fruitless = 0;
        }
        Step::Ready(MetadataQuery {
            topics: self.topics.names().map(str::to_owned).collect(),
            ask_another_broker: refresh.fruitless % ANSWERS_PER_BROKER == ANSWERS_PER_BROKER - 1,
        })
    }

    /// Takes in the outcome of a request for metadata.
    pub fn handle_metadata(
        &mut self,
        answer: Result<Metadata, klamm_cluster::Error>,
        now: Instant,
    ) {
        match answer {
            _ if self.closed => return,
            Ok(metadata) => {
                self.refresh.answered_at = now;
                if self.apply_metadata(&metadata, now) {
                    self.refresh.fruitless = 0;
                }
            }
            Err(error) => {
                self.context.metadata_wanted = true;
                if error.is_retriable() {
                    self.context.counters.retries += 1;
                    self.refresh.log.warn(now, format_args!("cannot refresh metadata: {error}"));
                } else {
                    self.fail(error.into());
                }
            }
        }
        let backoff = self.context.retry_backoff;
        self.refresh.not_before = self.context.retry_at(backoff, &mut self.refresh.fruitless, now);
    }

    /// Returns whether anything changed.
    pub(super) fn apply_metadata(&mut self, metadata: &Metadata, now: Instant) -> bool {
        let mut news = false;
        for broker in &metadata.brokers {
            news |= self.set_address(broker.id, broker.address.clone());
        }
        for topic in &metadata.topics {
            let Some(key) = self.topics.by_name(&topic.name) else { continue };
            let failing = self.partitions.range(key.all()).any(|(_, it)| it.is_failing());
            match self.topics.identify(key, topic.id.filter(|_| topic.error.is_none()), failing) {
                Identity::Same => {}
                Identity::Stale => {
                    if failing {
                        self.context.want_metadata();
                    }
                    continue;
                }
                identity => self.change_identity(key, identity == Identity::Recreated, now),
            }
            self.follow(key, topic);
            news |= self.apply_topic(key, topic, now);
        }
        news
    }

    fn change_identity(&mut self, topic: TopicKey, recreated: bool, now: Instant) {
        for (key, partition) in self.partitions.range_mut(topic.all()) {
            self.links.values_mut().for_each(|link| link.session.abandon_if_member(*key));
            if recreated {
                partition.recreate(now, &mut self.context);
            }
        }
    }

    /// Starts the partitions that a wholly assigned topic has gained.
    fn follow(&mut self, key: TopicKey, topic: &TopicMetadata) {
        let Some(from) = self.topics[key].follow_from else { return };
        for id in topic.partitions.iter().map(|partition| partition.id).filter(|id| *id >= from) {
            self.topics.follow(key, Some(PartitionId(id.0.saturating_add(1))));
            if !self.partitions.contains_key(&key.with(id)) {
                let name = TopicPartition::new(self.topics[key].name.clone(), id);
                tracing::info!("{name} is new; reading it from its beginning");
                self.inbox.push(Entry::Added(name));
                self.start(key.with(id), Some(Start::Beginning), Stop::Never);
            }
        }
    }

    fn apply_topic(&mut self, key: TopicKey, topic: &TopicMetadata, now: Instant) -> bool {
        let (mut news, context) = (false, &mut self.context);
        for (key, partition) in self.partitions.range_mut(key.all()) {
            let report = topic.partition(key.partition);
            let leader =
                report.and_then(|it| it.leader).filter(|id| self.addresses.contains_key(id));
            news |= partition.report_leader(leader, report.and_then(|it| it.leader_epoch), context);
            if let (Some(replica), Some(report)) = (partition.route.replica(), report)
                && !report.online_replicas.contains(&replica)
            {
                partition.back_to_leader(context);
            }
            if let Some(feed) = partition.feed.as_mut().filter(|_| topic.error.is_none()) {
                feed.is_described = true;
                partition.wake_feed();
            }
            let needs_leader = partition.phase != Phase::Finished && !partition.needs_no_broker();
            if partition.route.source().is_none() && needs_leader {
                match (topic.error, report) {
                    (Some(code), _) if !code.is_retriable() => {
                        context.want_metadata();
                        partition.surface(ErrorKind::Refused(code), code, now);
                    }
                    (_, None) => partition.retry("it does not exist", now, context),
                    (_, Some(_)) => partition.retry("it has no leader", now, context),
                }
            }
            if partition.has_news(context.settings.isolation_level) {
                self.inbox.notify(*key, partition);
            }
        }
        news
    }
}
