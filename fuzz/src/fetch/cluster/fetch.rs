//! Fetch: long polls, size limits, followers and leader hints.

use std::time::{Duration, Instant};

use klamm_protocol::fetch::{
    AbortedTransaction, FetchRequest, FetchResponse, FetchableTopicResponse, LeaderIdAndEpoch,
    NodeEndpoint, PartitionData,
};
use klamm_protocol::{ApiVersion, ErrorCode, Offset, decode_request};

use super::session::{Member, Session, TopicRef};
use super::{Cluster, Entry, Reply, Slot, TOPICS, Trick, broker_id};
use crate::journal::{Journal, note};

/// A request that a broker has taken in and not answered.
pub(in crate::fetch) struct Fetch {
    pub(in crate::fetch) deadline: Instant,
    /// The partitions that the broker reads for it, named or remembered.
    pub(in crate::fetch) slots: Vec<Slot>,
    pub(in crate::fetch) is_farewell: bool,
    broker: usize,
    version: ApiVersion,
    session: Result<Session, ErrorCode>,
    incremental: bool,
    min_bytes: usize,
    max_bytes: usize,
    has_rack: bool,
}

/// The result for one partition.
struct Read {
    topic: TopicRef,
    slot: Option<Slot>,
    data: PartitionData<'static>,
    aborted: Vec<AbortedTransaction>,
    records: Vec<u8>,
    /// What the records count as, which for a huge entry is more than they are.
    size: usize,
    /// Whether it had a whole entry to give, but no room for it.
    passed_over: bool,
}

impl Cluster {
    pub(in crate::fetch) fn accept_fetch(
        &mut self,
        broker: usize,
        frame: &[u8],
        now: Instant,
    ) -> Fetch {
        let (header, request) = decode_request::<FetchRequest<'_>>(frame).unwrap();
        let version = header.api_version;
        if version >= 4 && !request.topics.is_empty() {
            assert_eq!(request.isolation_level, self.setup.fetch.isolation_level);
        }
        let refusal = self.tricks.find(|trick| match trick {
            Trick::FetchError(code) if version >= 7 => Some(code),
            _ => None,
        });
        let session = refusal.map_or_else(|| self.join(broker, &request, version), Err);
        let members = session.iter().flat_map(|session| &session.members);
        Fetch {
            deadline: now + Duration::from_millis(request.max_wait_ms.try_into().unwrap()),
            slots: members.filter_map(|member| self.resolve(member).ok().flatten()).collect(),
            is_farewell: request.session_id != 0 && request.session_epoch == -1,
            broker,
            version,
            session,
            incremental: request.session_epoch > 0,
            min_bytes: request.min_bytes.try_into().unwrap(),
            max_bytes: request.max_bytes.try_into().unwrap(),
            has_rack: !request.rack_id.is_empty(),
        }
    }

    /// The reply, unless the broker waits on.
    pub(in crate::fetch) fn poll_fetch(
        &mut self,
        fetch: &Fetch,
        journal: &mut Journal,
    ) -> Option<Reply> {
        let mut session = match &fetch.session {
            Ok(session) => session.clone(),
            Err(code) => {
                note!(journal, "fetch refused", "by broker {}: {code}", fetch.broker);
                let response = FetchResponse::default().error_code(*code);
                return Some(Reply::new::<FetchRequest<'_>>(fetch.version, &response, 0));
            }
        };
        if !fetch.incremental {
            session.members.retain(|member| !self.omits(self.resolve(member).ok().flatten()));
        }
        let (mut reads, mut size) = (Vec::new(), 0);
        for member in &session.members {
            let read = self.read(fetch, member, size);
            size += read.size;
            reads.push(read);
        }
        if size < fetch.min_bytes
            && journal.now < fetch.deadline
            && !reads.iter().any(Read::is_urgent)
        {
            return None;
        }

        let throttle_ms = self.tricks.throttle_ms();
        if throttle_ms > 0 && fetch.version >= 8 {
            let response = FetchResponse::default()
                .throttle_time_ms(throttle_ms)
                .session_id(if fetch.incremental { session.id } else { 0 });
            return Some(Reply::new::<FetchRequest<'_>>(fetch.version, &response, throttle_ms));
        }
        let (mut listed, mut served) = (Vec::new(), Vec::new());
        for (mut member, read) in std::mem::take(&mut session.members).into_iter().zip(reads) {
            self.record(fetch, &member, &read, journal);
            let marks = Some((read.data.high_watermark, read.data.log_start_offset));
            let changed = std::mem::replace(&mut member.sent, marks) != marks;
            // Within a session, a partition that got records goes to the back.
            let gets_records = fetch.incremental && read.size > 0;
            if gets_records { &mut served } else { &mut session.members }.push(member);
            if changed || read.size > 0 || read.is_urgent() {
                listed.push(read);
            }
        }
        session.members.append(&mut served);
        self.store(fetch.broker, &session);
        let reply = self.encode(fetch.version, (session.id, throttle_ms), &listed);
        Some(Reply { oversize: size >= Entry::HUGE, ..reply })
    }

    fn resolve(&self, member: &Member) -> Result<Option<Slot>, ErrorCode> {
        let (mut name, id) = member.topic;
        if name.is_empty() {
            let topic = (0..self.topics.len()).find(|topic| self.topic_id(*topic) == id);
            name = TOPICS[topic.ok_or(ErrorCode::UNKNOWN_TOPIC_ID)?];
        }
        Ok(self.slot(name, member.asked.partition))
    }

    /// Reads one partition into a reply that has `used` bytes of records so far.
    fn read(&self, fetch: &Fetch, member: &Member, used: usize) -> Read {
        let (asked, slot) = (member.asked, self.resolve(member));
        let mut read = Read {
            topic: member.topic,
            slot: slot.ok().flatten(),
            data: PartitionData::default().partition_index(asked.partition),
            aborted: Vec::new(),
            records: Vec::new(),
            size: 0,
            passed_over: false,
        };
        let (epoch, followers) = (asked.current_leader_epoch, fetch.version >= 11);
        let partition = match slot.and_then(|it| self.admit(it, fetch.broker, epoch, followers)) {
            Ok(slot) => &self.partitions[slot],
            Err(code) => return self.refuse(read, code),
        };
        let (log, offset) = (partition.log(), asked.fetch_offset.0);
        let leads = partition.leader == Some(fetch.broker);
        let follower_end = partition.follower_end.unwrap_or(log.end());
        let high = if leads { log.end() } else { follower_end };
        if offset < log.start || offset > high {
            return self.refuse(read, ErrorCode::OFFSET_OUT_OF_RANGE);
        }
        read.data = (read.data.high_watermark(Offset(high)))
            .last_stable_offset(Offset(log.visible_end(true).min(high)))
            .log_start_offset(Offset(log.start));
        let follower = partition.follower.filter(|id| self.brokers[*id].up);
        if leads && fetch.has_rack && follower.is_some() && offset <= follower_end {
            read.data.preferred_read_replica = broker_id(follower);
            return read;
        }

        let end = log.visible_end(self.setup.reads_committed()).min(high);
        let limit = fetch.max_bytes.saturating_sub(used).min(asked.partition_max_bytes as usize);
        let mut reached = offset;
        for entry in log.from(offset).iter().take_while(|entry| entry.next <= end) {
            if read.size + entry.size() > limit && used + read.size > 0 {
                read.passed_over = read.size == 0;
                // Kafka drops a first entry that is cut off, but other brokers send it.
                if read.size > 0 || fetch.broker == 1 {
                    let room = limit.saturating_sub(read.size).min(entry.bytes.len());
                    read.records.extend_from_slice(&entry.bytes[..room]);
                    read.size += room;
                }
                break;
            }
            read.records.extend_from_slice(&entry.bytes);
            (read.size, reached) = (read.size + entry.size(), entry.next);
        }
        if self.setup.reads_committed() {
            read.aborted = log.aborted_within(offset, reached);
        }
        read
    }

    fn refuse(&self, mut read: Read, code: ErrorCode) -> Read {
        read.data = read.data.error_code(code).high_watermark(Offset::NONE);
        let hints = [ErrorCode::NOT_LEADER_OR_FOLLOWER, ErrorCode::FENCED_LEADER_EPOCH];
        if let Some(slot) = read.slot.filter(|_| hints.contains(&code)) {
            let partition = &self.partitions[slot];
            read.data.current_leader = LeaderIdAndEpoch::default()
                .leader_id(broker_id(partition.leader))
                .leader_epoch(partition.log().epoch());
        }
        read
    }

    /// Notes what the client is about to be told.
    fn record(&mut self, fetch: &Fetch, member: &Member, read: &Read, journal: &mut Journal) {
        let Some(slot) = read.slot else { return };
        let (partition, data) = (&mut self.partitions[slot], &read.data);
        let (told, offset) = (&mut partition.told, member.asked.fetch_offset.0);
        let leads = partition.leader == Some(fetch.broker);
        // Without epochs, a stale report can pass a follower off as the leader.
        if data.error_code == ErrorCode::OFFSET_OUT_OF_RANGE && (leads || self.hid_epochs) {
            told.out_of_range.push(offset);
        }
        if data.error_code.is_ok() {
            let committed = self.setup.reads_committed();
            let end = if committed { data.last_stable_offset } else { data.high_watermark };
            told.ends.insert(end.0.max(offset));
            told.unfenced |= !self.setup.release.shows_truncation()
                || self.hid_epochs && member.asked.current_leader_epoch.known().is_none();
        }
        told.passed_over = if read.passed_over { told.passed_over + 1 } else { 0 };
        let kind = match data.error_code {
            _ if data.current_leader.leader_id.known().is_some() && fetch.version >= 16 => "hint",
            ErrorCode::NONE if read.passed_over => "passed over",
            ErrorCode::NONE if !leads => "read from follower",
            ErrorCode::NONE if fetch.incremental => "read in session",
            ErrorCode::NONE => "read",
            _ => "read refused",
        };
        let said = (data.error_code, read.size, data.high_watermark, data.preferred_read_replica);
        note!(journal, kind, "{} at {offset} on broker {}: {said:?}", partition.name, fetch.broker);
    }

    fn encode(
        &self,
        version: ApiVersion,
        (session_id, throttle_ms): (i32, i32),
        reads: &[Read],
    ) -> Reply {
        let data: Vec<_> = reads.iter().map(|read| [read.to_data()]).collect();
        let topics = reads.iter().zip(&data).map(|(Read { topic: (name, id), .. }, data)| {
            FetchableTopicResponse::default().topic(name).topic_id(*id).partitions(data.into())
        });
        let hinted = reads.iter().filter_map(|read| read.data.current_leader.leader_id.known());
        let endpoints = hinted.map(|id| {
            let port = self.brokers[id.0 as usize].port;
            NodeEndpoint::default().node_id(id).host("broker").port(port.into())
        });
        let (topics, endpoints): (Vec<_>, Vec<_>) = (topics.collect(), endpoints.collect());
        let response = FetchResponse::default()
            .session_id(session_id)
            .throttle_time_ms(throttle_ms)
            .responses((&topics).into())
            .node_endpoints((&endpoints).into());
        Reply::new::<FetchRequest<'_>>(version, &response, 0)
    }
}

impl Read {
    fn to_data(&self) -> PartitionData<'_> {
        PartitionData::default()
            .partition_index(self.data.partition_index)
            .error_code(self.data.error_code)
            .high_watermark(self.data.high_watermark)
            .last_stable_offset(self.data.last_stable_offset)
            .log_start_offset(self.data.log_start_offset)
            .current_leader(self.data.current_leader)
            .preferred_read_replica(self.data.preferred_read_replica)
            .aborted_transactions(Some((&self.aborted).into()))
            .records(Some(&self.records))
    }

    /// Whether it ends the broker's wait.
    fn is_urgent(&self) -> bool {
        !self.data.error_code.is_ok() || self.data.preferred_read_replica.known().is_some()
    }
}
