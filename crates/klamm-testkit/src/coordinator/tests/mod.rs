//! The machine on a fake clock.

mod offsets;
mod rebalance;
mod static_members;
mod timeouts;

use std::time::{Duration, Instant};

use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::join_group::{JoinGroupRequest, JoinGroupRequestProtocol, JoinGroupResponse};
use klamm_protocol::leave_group::{LeaveGroupRequest, MemberIdentity};
use klamm_protocol::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_protocol::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment, SyncGroupResponse};
use klamm_protocol::{ApiVersion, ErrorCode, Offset};

use super::{Context, Coordinator, Reply, Settings, Ticket};
use crate::{GroupState, GroupView};

const OK: ErrorCode = ErrorCode::NONE;
const REBALANCING: ErrorCode = ErrorCode::REBALANCE_IN_PROGRESS;
const UNKNOWN: ErrorCode = ErrorCode::UNKNOWN_MEMBER_ID;
const SESSION: Duration = Duration::from_secs(10);
const REBALANCE: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(1);

/// A coordinator with the one group "g".
struct Bench {
    machine: Coordinator,
    now: Instant,
}

/// What a client remembers.
#[derive(Clone)]
struct Client {
    /// Its next JoinGroup, which has its ids.
    join: JoinGroupRequest,
    version: ApiVersion,
    generation: i32,
}

impl Client {
    /// A dynamic member that joins in one step.
    fn new() -> Self {
        let join = JoinGroupRequest::default()
            .group_id("g".into())
            .session_timeout_ms(SESSION.as_millis() as i32)
            .rebalance_timeout_ms(REBALANCE.as_millis() as i32)
            .protocol_type("consumer".into());
        Self { join, version: 3, generation: -1 }.offering(&["range"])
    }

    fn named(instance_id: &str) -> Self {
        let mut client = Self::new().speaking(9);
        client.join.group_instance_id = Some(instance_id.into());
        client
    }

    fn speaking(self, version: ApiVersion) -> Self {
        Self { version, ..self }
    }

    fn offering(mut self, names: &[&str]) -> Self {
        let offer = |&name: &&str| {
            JoinGroupRequestProtocol::default().name(name.into()).metadata(name.into())
        };
        self.join.protocols = names.iter().map(offer).collect();
        self
    }

    fn id(&self) -> String {
        self.join.member_id.clone()
    }

    fn sync_request(&self) -> SyncGroupRequest {
        SyncGroupRequest::default()
            .group_id("g".into())
            .generation_id(self.generation)
            .member_id(self.id())
            .group_instance_id(self.join.group_instance_id.clone())
    }

    fn commit_request(&self, partition: OffsetCommitRequestPartition) -> OffsetCommitRequest {
        let topic =
            OffsetCommitRequestTopic::default().name("t".into()).partitions(vec![partition]);
        OffsetCommitRequest::default()
            .group_id("g".into())
            .generation_id_or_member_epoch(self.generation)
            .member_id(self.id())
            .group_instance_id(self.join.group_instance_id.clone())
            .topics(vec![topic])
    }
}

impl Bench {
    fn new(settings: Settings) -> Self {
        Self { machine: Coordinator::new(settings), now: Instant::now() }
    }

    /// A group in generation `N`, which the first client leads.
    fn stable<const N: usize>(mut clients: [Client; N]) -> (Self, [Client; N]) {
        let mut bench = Self::new(Settings::default());
        for count in 1..=N {
            bench.join_all(&mut clients[..count]);
        }
        for client in &clients {
            let ticket = bench.sync(client);
            assert_eq!(bench.synced(ticket).error_code, OK);
        }
        (bench, clients)
    }

    /// Joins the last one first, since a newcomer has to start the rebalance.
    fn join_all(&mut self, clients: &mut [Client]) {
        let tickets = Vec::from_iter(clients.iter().rev().map(|client| self.join(client)));
        for (client, ticket) in clients.iter_mut().rev().zip(tickets) {
            assert_eq!(self.joined(client, ticket).error_code, OK);
        }
    }

    fn at(&self, version: ApiVersion) -> Context<'static> {
        Context { now: self.now, version, host: &() }
    }

    /// Moves the clock, stopping at each deadline as a driver does.
    fn pass(&mut self, time: Duration) {
        self.now += time;
        while let Some(due) = self.machine.next_deadline().filter(|&due| due <= self.now) {
            self.machine.handle_timeout(due);
        }
    }

    /// Moves the clock by whole seconds, while some clients keep their sessions alive.
    fn pass_with_heartbeats(&mut self, time: Duration, clients: &[&Client]) {
        for _ in 0..time.as_secs() {
            for client in clients {
                assert_ne!(self.heartbeat(client), UNKNOWN);
            }
            self.pass(Duration::from_secs(1));
        }
    }

    fn view(&self) -> GroupView {
        self.machine.view("g").unwrap()
    }

    /// The state, the generation and the number of members.
    fn summary(&self) -> (GroupState, i32, usize) {
        let view = self.view();
        (view.state, view.generation, view.members.len())
    }

    fn is_held(&mut self, ticket: Ticket) -> bool {
        self.machine.take_reply(ticket).is_none()
    }

    fn join(&mut self, client: &Client) -> Ticket {
        self.machine.join(&client.join, "client", self.at(client.version))
    }

    #[track_caller]
    fn joined(&mut self, client: &mut Client, ticket: Ticket) -> JoinGroupResponse {
        let Some(Reply::Join(response)) = self.machine.take_reply(ticket) else { panic!("held") };
        client.join.member_id.clone_from(&response.member_id);
        client.generation = response.generation_id;
        response
    }

    #[track_caller]
    fn join_at_once(&mut self, client: &mut Client) -> JoinGroupResponse {
        let ticket = self.join(client);
        self.joined(client, ticket)
    }

    /// Assigns each member its own id, which counts only if the client leads.
    fn sync(&mut self, client: &Client) -> Ticket {
        let assignments = self.view().members.into_iter().map(|member| {
            let id = member.id;
            SyncGroupRequestAssignment::default().assignment(id.clone().into()).member_id(id)
        });
        self.machine.sync(&client.sync_request().assignments(assignments.collect()), self.at(5))
    }

    #[track_caller]
    fn synced(&mut self, ticket: Ticket) -> SyncGroupResponse {
        let Some(Reply::Sync(response)) = self.machine.take_reply(ticket) else { panic!("held") };
        response
    }

    #[track_caller]
    fn sync_at_once(&mut self, client: &Client) -> SyncGroupResponse {
        let ticket = self.sync(client);
        self.synced(ticket)
    }

    fn heartbeat(&mut self, client: &Client) -> ErrorCode {
        let request = HeartbeatRequest::default()
            .group_id("g".into())
            .generation_id(client.generation)
            .member_id(client.id())
            .group_instance_id(client.join.group_instance_id.clone());
        self.machine.heartbeat(&request, self.at(4)).error_code
    }

    fn leave(&mut self, client: &Client) -> ErrorCode {
        let member = MemberIdentity::default()
            .member_id(client.id())
            .group_instance_id(client.join.group_instance_id.clone());
        let request = LeaveGroupRequest::default().group_id("g".into()).members(vec![member]);
        self.machine.leave(&request, self.at(5)).members[0].error_code
    }

    /// Commits for partition 0 of "t".
    fn commit(&mut self, client: &Client, offset: i64) -> ErrorCode {
        let partition = OffsetCommitRequestPartition::default().committed_offset(Offset(offset));
        self.send_commit(&client.commit_request(partition), 8)
    }

    fn send_commit(&mut self, request: &OffsetCommitRequest, version: ApiVersion) -> ErrorCode {
        self.machine.commit(request, self.at(version)).topics[0].partitions[0].error_code
    }
}
