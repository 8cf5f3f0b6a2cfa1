//! Reading a Fetch reply: the session, each partition's part of it, and what the link learns.

use std::time::Instant;

use klamm_cluster::Address;
use klamm_cluster::shared::later;
use klamm_pool::Lease;
use klamm_protocol::fetch::{FetchRequest, FetchResponse, PartitionData};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Request, decode_response};

use super::Fetcher;
use super::inbox::Entry;
use super::intake::Arrival;
use super::link::{LEFT_OUT, LinkId};
use super::topics::{Key, Topics};

impl Fetcher {
    pub(super) fn handle_records(
        &mut self,
        id: LinkId,
        version: ApiVersion,
        frame: &Lease,
        now: Instant,
    ) -> Result<(), DecodeError> {
        let (_, response) = decode_response::<FetchRequest<'_>>(frame, version)?;
        self.context.counters.fetches += 1;
        self.context.counters.bytes += frame.len() as u64;
        let incremental = self.links[&id.broker()].session.is_incremental();
        if !self.accept(id, version, &response, now) {
            return Ok(());
        }
        let (inbox_len, frame_id) = (self.inbox.entries.len(), self.inbox.next_frame());
        let mut arrival = Arrival { link: id, frame, id: frame_id, had_records: false, now };
        let (mut starved, mut first) = (None, None);
        for topic in response.responses {
            let Some(topic_key) = self.topics.resolve(topic.topic, topic.topic_id) else {
                continue;
            };
            for data in topic.partitions {
                let key = topic_key.with(data.partition_index);
                first = first.or(Some(key));
                if self.handle_partition(key, &data, &response, &arrival) {
                    starved = starved.or(Some(key));
                }
                arrival.had_records |= data.records.is_some_and(|records| !records.is_empty());
            }
        }
        // One reply from each broker, in a buffer that is rounded up by as much as a quarter.
        let arriving = (frame.len() + frame.len() / 4).saturating_mul(self.links.len());
        let was_awaited = self.context.decoder.memory().input().stats().in_use_bytes <= arriving;
        let Some(link) = self.links.get_mut(&id.broker()) else { return Ok(()) };
        // Only the first partition with data may exceed the limits, so each needs its turn there.
        let second = first.map(|key| key.topic.with(key.partition.0.saturating_add(1).into()));
        link.lineup.set_first(starved.filter(|key| Some(*key) != first).or(second));
        let is_set = |entry: &Entry| matches!(entry, Entry::Visit { clears_flag: false, .. });
        if self.inbox.entries.range(inbox_len..).any(is_set) {
            link.queued_frames += 1;
            self.inbox.push(Entry::FrameEnd(id));
        }
        // A quota leaves out every partition, except in old versions, which only answer late.
        let turned_away =
            response.throttle_time_ms > 0 && FetchRequest::throttles_on_client(version);
        let isolation = self.context.settings.isolation_level;
        let (mut offsets, mut has_more) = (0_u64, false);
        for member in &link.asked {
            let Some(partition) = self.partitions.get_mut(&member.key) else { continue };
            offsets = offsets.saturating_add(partition.fetched.0.abs_diff(member.offset.0));
            has_more |= partition.visible_end(isolation) > Some(partition.fetched);
            if link.is_current(member, partition) && !turned_away {
                match (member.answered, incremental) {
                    (true, _) => {}
                    // A session's reply leaves out those where nothing has changed.
                    (false, true) => partition.answered(now, &mut self.context),
                    (false, false) => partition.retry(LEFT_OUT, now, &mut self.context),
                }
                if arrival.had_records {
                    partition.miss_turn(link.keys.len(), isolation);
                } else {
                    partition.note_empty_reply(isolation, now);
                }
            }
            // Only between fetches: a move drops the reply in flight, and could drop every one.
            if partition.route.replica_expired(now) {
                partition.back_to_leader(&mut self.context);
            }
            if partition.has_news(isolation) {
                self.inbox.notify(member.key, partition);
            }
        }
        if link.lineup.is_for_all() {
            link.rota.note_reply(&link.keys, frame.len(), offsets, link.limits);
        }
        if !was_awaited {
            link.pace.note_surplus();
        } else if has_more && frame.len() >= link.limits.partition / 2 {
            link.pace.note_shortfall(now);
        }
        Ok(())
    }

    /// Moves the session on, and says whether the reply's partitions can be used.
    fn accept(
        &mut self,
        id: LinkId,
        version: ApiVersion,
        response: &FetchResponse<'_>,
        now: Instant,
    ) -> bool {
        let Some(link) = self.links.get_mut(&id.broker()) else { return false };
        let mut strangers = false;
        for key in keys(response, &self.topics) {
            match key.and_then(|key| link.place_of(key)).map(|place| &mut link.asked[place]) {
                Some(member) if !member.answered => member.answered = true,
                _ => strangers = true,
            }
        }
        let (code, context) = (response.error_code, &mut self.context);
        let complete = link.asked.iter().all(|member| member.answered);
        let usable = code.is_ok() && !strangers;
        if usable {
            link.failures = 0;
            link.session.advance(response.session_id, complete);
        } else {
            // If the broker's idea of the session is not ours, its records may start too late.
            link.session.restart(Some(code));
            let address = &link.address;
            if code != ErrorCode::FETCH_SESSION_ID_NOT_FOUND {
                context.want_metadata();
            }
            // One is routine: an eviction, or a reply about a partition that was just unassigned.
            if link.failures > 0 {
                context.note_retry(
                    now,
                    format_args!("broker {address} did not serve a fetch: {code}"),
                );
                link.not_before =
                    Some(context.retry_at(context.retry_backoff, &mut link.failures, now));
            }
            link.failures = link.failures.max(1);
        }
        link.throttle::<FetchRequest<'_>>(version, response.throttle_time_ms, now);
        usable
    }

    /// Returns whether the partition has records to give and gave none.
    fn handle_partition(
        &mut self,
        key: Key,
        data: &PartitionData<'_>,
        response: &FetchResponse<'_>,
        arrival: &Arrival<'_>,
    ) -> bool {
        let link = &self.links[&arrival.link.broker()];
        let (Some(place), Some(partition)) = (link.place_of(key), self.partitions.get_mut(&key))
        else {
            return false;
        };
        let (now, context) = (arrival.now, &mut self.context);
        if !link.is_current(&link.asked[place], partition) {
            // A session will not repeat them, and after a seek they are as true as before.
            if partition.route.source() == Some(link.id.broker()) && !link.session.is_abandoned() {
                partition.note_watermarks(data);
            }
            return false;
        }
        partition.solo = false;
        partition.note_watermarks(data);
        let replica = data.preferred_read_replica.known().filter(|id| *id != link.id.broker());
        match (data.error_code, replica) {
            (ErrorCode::NONE, None) => {
                let (before, isolation) = (partition.fetched, context.settings.isolation_level);
                if partition.enqueue(data, arrival, context) {
                    self.inbox.announce(key, partition);
                }
                return partition.fetched == before
                    && partition.visible_end(isolation) > Some(before);
            }
            (ErrorCode::NONE, Some(replica)) if self.addresses.contains_key(&replica) => {
                // Followers name no other replica, and one that does must not start a chase.
                if partition.route.replica().is_some() {
                    partition.back_off(now, context);
                }
                let end = partition.visible_end(context.settings.isolation_level);
                partition.route.prefer(replica, later(now, context.metadata_max_age), end);
                context.reroute();
            }
            (ErrorCode::NONE, Some(replica)) => {
                partition.retry(
                    format_args!("its preferred replica {replica} is unknown"),
                    now,
                    context,
                );
            }
            (code @ (ErrorCode::NOT_LEADER_OR_FOLLOWER | ErrorCode::FENCED_LEADER_EPOCH), _) => {
                partition.retry(code, now, context);
                self.follow_hint(key, data, response);
            }
            (code, _) => partition.handle_fetch_error(code, now, context),
        }
        false
    }

    /// Goes straight to the leader that the old one names (KIP-951), ahead of metadata.
    fn follow_hint(&mut self, key: Key, data: &PartitionData<'_>, response: &FetchResponse<'_>) {
        let (leader, epoch) =
            (data.current_leader.leader_id, data.current_leader.leader_epoch.known());
        if self.partitions.get(&key).is_none_or(|partition| epoch <= partition.route.epoch()) {
            return;
        }
        let endpoint = response.node_endpoints.iter().find(|endpoint| endpoint.node_id == leader);
        if let Some((host, Ok(port))) = endpoint.map(|it| (it.host, it.port.try_into())) {
            self.set_address(leader, Address::new(host, port));
        }
        if let Some(partition) = self.partitions.get_mut(&key)
            && self.addresses.contains_key(&leader)
        {
            partition.report_leader(Some(leader), epoch, &mut self.context);
        }
    }
}

/// Each partition of the reply, or `None` if its topic is not assigned.
fn keys<'a, 't>(
    response: &FetchResponse<'a>,
    topics: &'t Topics,
) -> impl Iterator<Item = Option<Key>> + use<'a, 't> {
    response.responses.into_iter().flat_map(|topic| {
        let key = topics.resolve(topic.topic, topic.topic_id);
        topic.partitions.into_iter().map(move |data| Some(key?.with(data.partition_index)))
    })
}
