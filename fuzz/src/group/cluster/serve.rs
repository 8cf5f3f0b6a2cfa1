//! Decodes each request for the coordinator, and encodes its answer.

use std::collections::BTreeSet;

use klamm_protocol::consumer_group_heartbeat::{
    ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse,
};
use klamm_protocol::consumer_protocol::ConsumerProtocolAssignment;
use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::join_group::JoinGroupRequest;
use klamm_protocol::leave_group::LeaveGroupRequest;
use klamm_protocol::offset_commit::OffsetCommitRequest;
use klamm_protocol::offset_fetch::OffsetFetchRequest;
use klamm_protocol::sync_group::SyncGroupRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, ErrorCode, Message, PartitionId, Request, RequestHeader, Uuid,
    decode_request, encode_response,
};
use klamm_testkit::coordinator::{Context, Host, Reply as Answer};

use super::logs::{Slot, TOPICS, topic_of};
use super::modern;
use crate::group::network::{Reply, Route};
use crate::group::world::{Moment, World};
use crate::journal::{note, trace};

/// How the broker treats one request.
struct Door {
    group: Result<(), ErrorCode>,
    partitions: Result<(), ErrorCode>,
}

impl Host for Door {
    fn admit(&self, _: &str) -> Result<(), ErrorCode> {
        self.group
    }

    fn admit_partition(&self, _: &str, _: PartitionId) -> Result<(), ErrorCode> {
        self.partitions
    }

    fn topic_name(&self, id: Uuid) -> Option<&str> {
        Some(TOPICS[topic_of(id)])
    }
}

impl World {
    /// `is_overtaken` is whether its sender gave it up, and has had a later request served.
    pub(in crate::group) fn serve(&mut self, route: Route, frame: &[u8], is_overtaken: bool) {
        let header = RequestHeader::peek(frame).expect("a request has a header");
        let (key, version, now) = (header.api_key, header.api_version, self.journal.now);
        let mut door = self.door(route, key);
        let cluster = &mut self.cluster;
        if let (Some(modern), None) = (&mut cluster.modern, cluster.outage) {
            modern.expire(&mut self.journal);
        }
        let context = |host| Context { now, version, host };
        match key {
            ApiKey::JOIN_GROUP => {
                let request = self.decode(route, frame);
                self.see_join(route.process, &request, is_overtaken);
                let ticket = self.cluster.classic.join(&request, "member", context(&door));
                self.cluster.held.insert(ticket, (route, version));
            }
            ApiKey::SYNC_GROUP => {
                let request = self.decode(route, frame);
                let ticket = self.cluster.classic.sync(&request, context(&door));
                self.cluster.held.insert(ticket, (route, version));
            }
            ApiKey::HEARTBEAT => {
                let request = self.decode(route, frame);
                let mut response = self.cluster.classic.heartbeat(&request, context(&door));
                self.see_generation(route.process, request.generation_id);
                // Kafka answers blindly while it loads the group.
                if response.error_code == ErrorCode::COORDINATOR_LOAD_IN_PROGRESS {
                    response.error_code = ErrorCode::NONE;
                    self.see_blind_answer(route.process);
                }
                if response.error_code == ErrorCode::REBALANCE_IN_PROGRESS {
                    self.reach(Moment::Rebalancing, route.process);
                    self.see_rebalancing(route.process, &request.member_id);
                }
                self.answer::<HeartbeatRequest>(route, version, &response, None);
            }
            ApiKey::LEAVE_GROUP => {
                let request = self.decode(route, frame);
                let response = self.cluster.classic.leave(&request, context(&door));
                self.answer::<LeaveGroupRequest>(route, version, &response, None);
            }
            ApiKey::OFFSET_COMMIT => {
                let mut request: OffsetCommitRequest = self.decode(route, frame);
                let epoch = request.generation_id_or_member_epoch;
                assert!(epoch >= 0, "a commit from outside the group: {request:?}");
                if self.check_epoch(&mut door, &request.member_id, epoch) {
                    request.generation_id_or_member_epoch = -1;
                }
                let response = self.cluster.classic.commit(&request, context(&door));
                self.reach(Moment::Committed, route.process);
                self.check_commits(route.process, is_overtaken);
                self.answer::<OffsetCommitRequest>(route, version, &response, None);
            }
            ApiKey::OFFSET_FETCH => {
                let request: OffsetFetchRequest = self.decode(route, frame);
                if let Some(group) = request.groups.first()
                    && let Some(id) = &group.member_id
                {
                    self.check_epoch(&mut door, id, group.member_epoch);
                }
                let response = self.cluster.classic.fetch_offsets(&request, context(&door));
                self.answer::<OffsetFetchRequest>(route, version, &response, None);
            }
            _ => {
                let request: ConsumerGroupHeartbeatRequest = self.decode(route, frame);
                if is_overtaken {
                    self.excuse(route.process);
                }
                let response = self.beat(&request, &door);
                let share = response.assignment.as_ref();
                let share = share.map(|it| modern::slots(&it.topic_partitions));
                self.answer::<ConsumerGroupHeartbeatRequest>(route, version, &response, share);
            }
        }
        self.answer_held();
    }

    /// Sends the replies to JoinGroup and SyncGroup that are ready.
    pub(in crate::group) fn answer_held(&mut self) {
        while let Some((ticket, answer)) = self.cluster.classic.poll_reply() {
            let (route, version) = self.cluster.held.remove(&ticket).expect("a known ticket");
            match answer {
                Answer::Join(it) => {
                    if it.error_code.is_ok() {
                        self.reach(Moment::Joined, route.process);
                    }
                    self.answer::<JoinGroupRequest>(route, version, &it, None);
                }
                Answer::Sync(it) => {
                    let share = it.error_code.is_ok().then(|| share(&it.assignment));
                    self.answer::<SyncGroupRequest>(route, version, &it, share);
                }
            }
        }
    }

    fn door(&mut self, route: Route, key: ApiKey) -> Door {
        let (cluster, now) = (&self.cluster, self.journal.now);
        let fault = cluster.offsets_fail.filter(|(_, until)| now < *until).map(|(code, _)| code);
        let fault = fault.filter(|_| matches!(key, ApiKey::OFFSET_COMMIT | ApiKey::OFFSET_FETCH));
        let (group, partitions) = match fault {
            _ if route.port != cluster.port => (Err(ErrorCode::NOT_COORDINATOR), Ok(())),
            _ if cluster.outage.is_some() => (Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS), Ok(())),
            Some(code @ ErrorCode::UNSTABLE_OFFSET_COMMIT) => {
                (Ok(()), if key == ApiKey::OFFSET_FETCH { Err(code) } else { Ok(()) })
            }
            fault => (fault.map_or(Ok(()), Err), Ok(())),
        };
        if key == ApiKey::OFFSET_FETCH && group.and(partitions).is_err() {
            note!(self.journal, "lookup failed", "member {}", route.process);
        }
        if group.and(partitions).is_err() {
            self.count_refusal(route.process);
        }
        Door { group, partitions }
    }

    /// Shuts the door on a stale KIP-848 member. Returns whether the group is of that kind.
    fn check_epoch(&self, door: &mut Door, id: &str, epoch: i32) -> bool {
        let Some(modern) = &self.cluster.modern else { return false };
        door.group = door.group.and_then(|()| modern.admit(id, epoch));
        true
    }

    fn beat(
        &mut self,
        request: &ConsumerGroupHeartbeatRequest,
        door: &Door,
    ) -> ConsumerGroupHeartbeatResponse {
        let modern = self.cluster.modern.as_mut().expect("a KIP-848 group");
        let beat = |()| modern.heartbeat(request, &self.cluster.logs, &mut self.journal);
        let refusal = |code| ConsumerGroupHeartbeatResponse::default().error_code(code);
        door.group.and_then(beat).unwrap_or_else(refusal)
    }

    fn decode<'a, R>(&self, route: Route, frame: &'a [u8]) -> R
    where
        R: Request + Message<'a> + std::fmt::Debug,
    {
        let (_, request) = decode_request::<R>(frame).expect("a valid request");
        trace!(self.journal, "request", "member {}: {request:?}", route.process);
        request
    }

    fn answer<R: Request<Response<'static>: std::fmt::Debug>>(
        &mut self,
        route: Route,
        version: ApiVersion,
        response: &R::Response<'static>,
        share: Option<BTreeSet<Slot>>,
    ) {
        trace!(self.journal, "response", "member {}: {response:?}", route.process);
        if share.is_some() {
            self.reach(Moment::Shared, route.process);
        }
        let mut frame = Vec::new();
        encode_response::<R>(&mut frame, version, 1, response).expect("a valid response");
        frame.drain(..4);
        self.send_reply(route, Reply { frame, share });
    }
}

fn share(assignment: &[u8]) -> BTreeSet<Slot> {
    let assignment = ConsumerProtocolAssignment::from_bytes(assignment).expect("an assignment");
    let topics = assignment.assigned_partitions.iter();
    topics.flat_map(|it| it.partitions.iter().map(|id| Slot::named(&it.topic, *id))).collect()
}
