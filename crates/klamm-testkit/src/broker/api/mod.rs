//! Takes each request to the code for its API.
//!
//! To serve another API, give it a file that implements [`Api`], an arm in `handle_request`, and a
//! row in `release.rs`.

mod api_versions;
mod describe_configs;
mod fetch;
mod find_coordinator;
mod groups;
mod init_producer_id;
mod list_offsets;
mod metadata;
mod offset_for_leader_epoch;
mod produce;

use std::time::Instant;

pub(crate) use fetch::WaitingFetch;
pub(crate) use groups::HeldRequest;
use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::describe_configs::DescribeConfigsRequest;
use klamm_protocol::describe_groups::DescribeGroupsRequest;
use klamm_protocol::find_coordinator::FindCoordinatorRequest;
use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::init_producer_id::InitProducerIdRequest;
use klamm_protocol::leave_group::LeaveGroupRequest;
use klamm_protocol::list_groups::ListGroupsRequest;
use klamm_protocol::list_offsets::ListOffsetsRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_protocol::offset_commit::OffsetCommitRequest;
use klamm_protocol::offset_fetch::OffsetFetchRequest;
use klamm_protocol::offset_for_leader_epoch::OffsetForLeaderEpochRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, BrokerId, Message, PartitionId, Request, RequestHeader, decode_request,
    encode_response,
};

use super::topics::Topics;
use super::{Delivery, Effect, State};
use crate::LoggedRequest;

/// A frame, without its size, and where it came from.
#[derive(Clone, Copy)]
pub(crate) struct Incoming<'a> {
    pub(crate) broker: BrokerId,
    pub(crate) connection: u64,
    pub(crate) frame: &'a [u8],
    pub(crate) received_at: Instant,
    /// The wall clock, for append times.
    pub(crate) unix_millis: i64,
}

/// What the connection has to do about a request.
pub(crate) struct Outcome {
    /// If set, the reply is not written until this has been polled to its end.
    pub(crate) waiting: Option<Waiting>,
    pub(crate) delivery: Delivery,
}

/// A request whose reply has yet to be built.
pub(crate) enum Waiting {
    Fetch(WaitingFetch),
    Group(HeldRequest),
}

impl From<Delivery> for Outcome {
    fn from(delivery: Delivery) -> Self {
        Self { waiting: None, delivery }
    }
}

/// A request that is answered at once.
trait Api: Request + for<'a> Message<'a> {
    /// Whether a fault for this partition applies to the request.
    fn concerns(&self, _topics: &Topics, _topic: &str, _partition: PartitionId) -> bool {
        false
    }

    fn answer(&self, state: &mut State, call: &Call) -> Self::Response<'static>;
}

/// What an answer depends on besides the request's body.
struct Call {
    broker: BrokerId,
    version: ApiVersion,
    correlation_id: i32,
    effect: Effect,
    now: Instant,
}

impl Call {
    fn new(broker: BrokerId, header: RequestHeader<'_>, effect: Effect, now: Instant) -> Self {
        Self {
            broker,
            version: header.api_version,
            correlation_id: header.correlation_id,
            effect,
            now,
        }
    }

    fn delivery<R: Request>(&self) -> Delivery {
        self.effect.delivery(R::throttles_on_client(self.version))
    }

    /// Whether the request is to be treated as lost on the way.
    fn is_lost(&self) -> bool {
        matches!(self.effect, Effect::Deliver(Delivery::Close | Delivery::Never))
    }

    fn reply<R: Request>(&self, response: &R::Response<'_>, out: &mut Vec<u8>) -> Option<()> {
        encode_response::<R>(out, self.version, self.correlation_id, response).ok()
    }
}

impl State {
    /// Acts on a request and appends the reply to `out`, unless the outcome says that it must wait.
    pub(crate) fn handle_request(
        &mut self,
        incoming: Incoming<'_>,
        now: Instant,
        out: &mut Vec<u8>,
    ) -> Outcome {
        // Kafka closes the connection on a request that it cannot parse or does not speak.
        self.dispatch(incoming, now, out).unwrap_or(Delivery::Close.into())
    }

    fn dispatch(
        &mut self,
        incoming: Incoming<'_>,
        now: Instant,
        out: &mut Vec<u8>,
    ) -> Option<Outcome> {
        let header = RequestHeader::peek(incoming.frame)?;
        self.journal.record(header.api_key, || LoggedRequest {
            broker: incoming.broker,
            connection: incoming.connection,
            version: header.api_version,
            client_id: header.client_id.map(str::to_owned),
            received_at: incoming.received_at,
            fetch: fetch::describe(&self.topics, incoming.frame),
            frame: incoming.frame.to_vec(),
        });
        let spoken = self.settings.versions.get(&header.api_key)?.contains(header.api_version);
        match header.api_key {
            ApiKey::API_VERSIONS if !spoken => {
                api_versions::refuse(self, incoming, header, now, out)
            }
            _ if !spoken => None,
            ApiKey::API_VERSIONS => self.answer::<ApiVersionsRequest>(incoming, now, out),
            ApiKey::METADATA => self.answer::<MetadataRequest>(incoming, now, out),
            ApiKey::LIST_OFFSETS => self.answer::<ListOffsetsRequest>(incoming, now, out),
            ApiKey::OFFSET_FOR_LEADER_EPOCH => {
                self.answer::<OffsetForLeaderEpochRequest>(incoming, now, out)
            }
            ApiKey::FETCH => fetch::begin(self, incoming, now, out),
            ApiKey::PRODUCE => produce::answer(self, incoming, now, out),
            ApiKey::INIT_PRODUCER_ID => self.answer::<InitProducerIdRequest>(incoming, now, out),
            ApiKey::DESCRIBE_CONFIGS => self.answer::<DescribeConfigsRequest>(incoming, now, out),
            ApiKey::FIND_COORDINATOR => self.answer::<FindCoordinatorRequest>(incoming, now, out),
            ApiKey::JOIN_GROUP => groups::join(self, incoming, now),
            ApiKey::SYNC_GROUP => groups::sync(self, incoming, now),
            ApiKey::HEARTBEAT => self.answer::<HeartbeatRequest>(incoming, now, out),
            ApiKey::LEAVE_GROUP => self.answer::<LeaveGroupRequest>(incoming, now, out),
            ApiKey::OFFSET_COMMIT => self.answer::<OffsetCommitRequest>(incoming, now, out),
            ApiKey::OFFSET_FETCH => self.answer::<OffsetFetchRequest>(incoming, now, out),
            ApiKey::DESCRIBE_GROUPS => self.answer::<DescribeGroupsRequest>(incoming, now, out),
            ApiKey::LIST_GROUPS => self.answer::<ListGroupsRequest>(incoming, now, out),
            _ => None,
        }
    }

    fn answer<R: Api>(
        &mut self,
        incoming: Incoming<'_>,
        now: Instant,
        out: &mut Vec<u8>,
    ) -> Option<Outcome> {
        let (header, request) = decode_request::<R>(incoming.frame).ok()?;
        let concerns = |topic: &str, partition| request.concerns(&self.topics, topic, partition);
        let effect = self.script.take(R::KEY, incoming.broker, concerns);
        let call = Call::new(incoming.broker, header, effect, now);
        if !call.is_lost() {
            call.reply::<R>(&request.answer(self, &call), out)?;
        }
        Some(call.delivery::<R>().into())
    }
}
