//! The requests that settle a position before it is fetched: ListOffsets and OffsetForLeaderEpoch.

use std::time::{Duration, Instant};

use klamm_chunk::{BrokerId, LeaderEpoch, PartitionId};
use klamm_cluster::shared::OlderReports;
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::list_offsets::{ListOffsetsPartition, ListOffsetsRequest, ListOffsetsTopic};
use klamm_protocol::offset_for_leader_epoch::{
    EpochEndOffset, OffsetForLeaderEpochRequest, OffsetForLeaderPartition, OffsetForLeaderTopic,
};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, VersionRange, decode_response};

use super::context::Context;
use super::link::{Kind, LEFT_OUT, LinkId};
use super::member::Member;
use super::partition::{Partition, Phase, Want};
use super::trail::Trail;
use super::{Fetcher, saturate};
use crate::ResetCause;

/// Version 0 finds only segment starts.
const LIST_OFFSETS: VersionRange = VersionRange::new(1, ApiVersion::MAX);
/// Older versions take the rights of a broker.
const EPOCHS: VersionRange = VersionRange::new(3, ApiVersion::MAX);

impl Fetcher {
    pub(super) fn request_offsets(
        &mut self,
        id: LinkId,
        outbox: &mut Outbox,
        now: Instant,
    ) -> Result<Duration, LinkError> {
        let version = outbox.version::<ListOffsetsRequest>(LIST_OFFSETS)?;
        let topics = self.ask(id, (Kind::Lookup, version), |member, partition| {
            let Want::Lookup(lookup) = partition.want(now) else { return None };
            let entry = ListOffsetsPartition::default()
                .partition_index(member.key.partition)
                .current_leader_epoch(member.leader_epoch.unwrap_or(LeaderEpoch::NONE));
            Some(entry.timestamp(lookup.timestamp()))
        });
        let topic =
            |(name, partitions)| ListOffsetsTopic::default().name(name).partitions(partitions);
        let request = ListOffsetsRequest::default()
            .replica_id(BrokerId::NONE)
            .isolation_level(self.context.settings.isolation_level)
            .timeout_ms(saturate(self.context.request_timeout.as_millis()))
            .topics(topics.into_iter().map(topic).collect());
        outbox.put(version, &request).map(|()| Duration::ZERO)
    }

    pub(super) fn handle_offsets(
        &mut self,
        id: LinkId,
        version: ApiVersion,
        frame: &[u8],
        now: Instant,
    ) -> Result<(), DecodeError> {
        let (_, response) = decode_response::<ListOffsetsRequest>(frame, version)?;
        self.links.entry(id.broker()).and_modify(|link| {
            link.throttle::<ListOffsetsRequest>(version, response.throttle_time_ms, now);
        });
        let answers = response.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|answer| (&*topic.name, answer.partition_index, answer))
        });
        self.answer(id, answers, now, |partition, answer, context| {
            let Some(lookup) = partition.lookup() else { return };
            let offset = match answer.error_code {
                ErrorCode::NONE => answer.offset.known(),
                // Magic 0 has no timestamps, so nothing matches.
                ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT => None,
                code => return partition.handle_error(code, now, context),
            };
            if partition.refer_to_feed(lookup, offset, now, context) {
                return;
            }
            match lookup.answer(offset) {
                Some(place) => partition.locate(lookup, place),
                None => partition.retry("the broker listed no offset", now, context),
            }
        });
        Ok(())
    }

    /// If the broker is too old to check positions, lets them pass and returns true.
    pub(super) fn skip_validation(&mut self, id: LinkId, outbox: &Outbox) -> bool {
        if outbox.version::<OffsetForLeaderEpochRequest>(EPOCHS).is_ok() {
            return false;
        }
        for key in &self.links[&id.broker()].keys {
            if let Some(partition) = self.partitions.get_mut(key)
                && let Phase::Validating { .. } = partition.phase
            {
                partition.phase = Phase::Fetching;
                partition.wake_feed();
                self.inbox.notify(*key, partition);
            }
        }
        true
    }

    /// Asks where the epoch of each partition's last delivered batch ends in the leader's log (KIP-320).
    pub(super) fn request_epochs(
        &mut self,
        id: LinkId,
        outbox: &mut Outbox,
        now: Instant,
    ) -> Result<Duration, LinkError> {
        let version = outbox.version::<OffsetForLeaderEpochRequest>(EPOCHS)?;
        let topics = self.ask(id, (Kind::Validation, version), |member, partition| {
            let Phase::Validating { epoch, .. } = partition.phase else { return None };
            let entry = OffsetForLeaderPartition::default()
                .partition(member.key.partition)
                .current_leader_epoch(member.leader_epoch.unwrap_or(LeaderEpoch::NONE))
                .leader_epoch(epoch);
            (partition.want(now) == Want::Validation).then_some(entry)
        });
        let topic =
            |(name, partitions)| OffsetForLeaderTopic::default().topic(name).partitions(partitions);
        let request = OffsetForLeaderEpochRequest::default()
            .replica_id(BrokerId::NONE)
            .topics(topics.into_iter().map(topic).collect());
        outbox.put(version, &request).map(|()| Duration::ZERO)
    }

    pub(super) fn handle_epochs(
        &mut self,
        id: LinkId,
        version: ApiVersion,
        frame: &[u8],
        now: Instant,
    ) -> Result<(), DecodeError> {
        let (_, response) = decode_response::<OffsetForLeaderEpochRequest>(frame, version)?;
        let answers = response.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|answer| (&*topic.topic, answer.partition, answer))
        });
        self.answer(id, answers, now, |partition, answer, context| {
            partition.validate(answer, now, context);
        });
        Ok(())
    }

    /// Puts a request in flight for the partitions that `entry` picks, and groups their entries.
    fn ask<T>(
        &mut self,
        id: LinkId,
        request: (Kind, ApiVersion),
        entry: impl Fn(&Member, &Partition) -> Option<T>,
    ) -> Vec<(String, Vec<T>)> {
        let mut topics: Vec<(String, Vec<T>)> = Vec::new();
        let Some(link) = self.links.get_mut(&id.broker()) else { return topics };
        link.in_flight = Some(request);
        link.asked.clear();
        for (key, partition) in
            link.keys.iter().filter_map(|key| self.partitions.get_key_value(key))
        {
            let member = Member::of(*key, partition);
            let Some(entry) = entry(&member, partition) else { continue };
            link.asked.push(member);
            match topics.last_mut() {
                Some((name, entries)) if name == partition.name.topic() => entries.push(entry),
                _ => topics.push((partition.name.topic().to_owned(), vec![entry])),
            }
        }
        topics
    }

    /// Gives each answer to its partition, unless that has moved on. One without an answer retries.
    fn answer<'a, T>(
        &mut self,
        id: LinkId,
        answers: impl Iterator<Item = (&'a str, PartitionId, T)>,
        now: Instant,
        mut handle: impl FnMut(&mut Partition, T, &mut Context),
    ) {
        let Some(link) = self.links.get_mut(&id.broker()) else { return };
        link.failures = 0;
        for (topic, index, answer) in answers {
            let key = self.topics.by_name(topic).map(|topic| topic.with(index));
            let Some(place) = key.and_then(|key| link.place_of(key)) else { continue };
            let member = link.asked[place];
            link.asked[place].answered = true;
            if let Some(partition) = self.partitions.get_mut(&member.key)
                && !member.answered
                && link.is_current(&member, partition)
            {
                handle(partition, answer, &mut self.context);
            }
        }
        for member in &link.asked {
            let Some(partition) = self.partitions.get_mut(&member.key) else { continue };
            if !member.answered && link.is_current(member, partition) {
                partition.retry(LEFT_OUT, now, &mut self.context);
            }
            partition.wake_feed();
            if partition.has_news(self.context.settings.isolation_level) {
                self.inbox.notify(member.key, partition);
            }
        }
    }
}

impl Partition {
    fn validate(&mut self, answer: &EpochEndOffset, now: Instant, context: &mut Context) {
        let Phase::Validating { epoch: asked, limit } = self.phase else { return };
        if !answer.error_code.is_ok() {
            return self.handle_error(answer.error_code, now, context);
        }
        // A committed epoch can be newer than our metadata. A deposed leader would deny it.
        if self.epoch_is_hearsay && self.route.epoch() < Some(asked) {
            if self.route.epoch().is_some() && self.failures < OlderReports::TO_GO_BACK {
                return self.retry("its leader is older than the start's epoch", now, context);
            }
            (self.phase, self.trail, self.failures) = (Phase::Fetching, Trail::default(), 0);
            return self.progress.restart(self.delivered.into());
        }
        let Some((epoch, end)) = answer.leader_epoch.known().zip(answer.end_offset.known()) else {
            // The feed may reach back further than the broker remembers.
            if self.reads_from_feed() {
                return (self.phase, self.failures) = (Phase::Fetching, 0);
            }
            return self.lose_position(ResetCause::Truncated, None, now, context);
        };
        let end = self.trail.agrees_up_to(epoch, end.min(limit));
        if end >= self.delivered {
            (self.phase, self.failures) = (Phase::Fetching, 0);
            return;
        }
        let mut kept = self.trail.before(end);
        // The leader has an epoch that we never saw, and it may have begun within ours (KIP-279).
        if let Some(ours) = kept.last_epoch().filter(|ours| *ours < epoch.min(asked)) {
            self.phase = Phase::Validating { epoch: ours, limit: end };
            return;
        }
        self.feed.iter_mut().for_each(|feed| feed.distrust_from(end));
        self.lose_position(ResetCause::Truncated, Some(end), now, context);
        if self.phase == Phase::Fetching {
            // A second election may cut the log further still.
            kept.extend(Some(epoch), end);
            self.trail = kept;
        }
    }
}
