//! Any bytes as any message: what decodes has to encode, and to decode to the same again.

use std::fmt::Debug;

use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::consumer_group_describe::ConsumerGroupDescribeRequest;
use klamm_protocol::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use klamm_protocol::consumer_protocol::{
    self, ConsumerProtocolAssignment, ConsumerProtocolSubscription,
};
use klamm_protocol::describe_configs::DescribeConfigsRequest;
use klamm_protocol::describe_groups::DescribeGroupsRequest;
use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::find_coordinator::FindCoordinatorRequest;
use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::init_producer_id::InitProducerIdRequest;
use klamm_protocol::join_group::JoinGroupRequest;
use klamm_protocol::leave_group::LeaveGroupRequest;
use klamm_protocol::list_groups::ListGroupsRequest;
use klamm_protocol::list_offsets::ListOffsetsRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_protocol::offset_commit::OffsetCommitRequest;
use klamm_protocol::offset_fetch::OffsetFetchRequest;
use klamm_protocol::offset_for_leader_epoch::OffsetForLeaderEpochRequest;
use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::sasl_authenticate::SaslAuthenticateRequest;
use klamm_protocol::sasl_handshake::SaslHandshakeRequest;
use klamm_protocol::sync_group::SyncGroupRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, DecodeError, EncodeError, Message, Request, RequestHeader, decode_request,
    decode_response,
};

/// No API has this key. It stands for the subscription one way, and the assignment the other.
const EMBEDDED: ApiKey = ApiKey(255);

/// Runs one input: a byte each for the API key, the version and the direction, and then a body.
pub fn run(data: &[u8]) {
    let [api, version, direction, bytes @ ..] = data else { return };
    let (version, is_request) = (ApiVersion::from(*version as i8), direction % 2 == 0);
    let mut encoded = Vec::new();
    let encoded = &mut encoded;
    match ApiKey((*api).into()) {
        ApiKey::API_VERSIONS => check::<ApiVersionsRequest>(bytes, version, is_request, encoded),
        ApiKey::FETCH => check::<FetchRequest<'_>>(bytes, version, is_request, encoded),
        ApiKey::LIST_OFFSETS => check::<ListOffsetsRequest>(bytes, version, is_request, encoded),
        ApiKey::METADATA => check::<MetadataRequest>(bytes, version, is_request, encoded),
        ApiKey::OFFSET_FOR_LEADER_EPOCH => {
            check::<OffsetForLeaderEpochRequest>(bytes, version, is_request, encoded);
        }
        ApiKey::PRODUCE => check::<ProduceRequest<'_>>(bytes, version, is_request, encoded),
        ApiKey::SASL_AUTHENTICATE => {
            check::<SaslAuthenticateRequest>(bytes, version, is_request, encoded);
        }
        ApiKey::SASL_HANDSHAKE => {
            check::<SaslHandshakeRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::FIND_COORDINATOR => {
            check::<FindCoordinatorRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::JOIN_GROUP => check::<JoinGroupRequest>(bytes, version, is_request, encoded),
        ApiKey::SYNC_GROUP => check::<SyncGroupRequest>(bytes, version, is_request, encoded),
        ApiKey::HEARTBEAT => check::<HeartbeatRequest>(bytes, version, is_request, encoded),
        ApiKey::LEAVE_GROUP => check::<LeaveGroupRequest>(bytes, version, is_request, encoded),
        ApiKey::OFFSET_COMMIT => check::<OffsetCommitRequest>(bytes, version, is_request, encoded),
        ApiKey::OFFSET_FETCH => check::<OffsetFetchRequest>(bytes, version, is_request, encoded),
        ApiKey::DESCRIBE_GROUPS => {
            check::<DescribeGroupsRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::LIST_GROUPS => check::<ListGroupsRequest>(bytes, version, is_request, encoded),
        ApiKey::CONSUMER_GROUP_HEARTBEAT => {
            check::<ConsumerGroupHeartbeatRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::CONSUMER_GROUP_DESCRIBE => {
            check::<ConsumerGroupDescribeRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::DESCRIBE_CONFIGS => {
            check::<DescribeConfigsRequest>(bytes, version, is_request, encoded)
        }
        ApiKey::INIT_PRODUCER_ID => {
            check::<InitProducerIdRequest>(bytes, version, is_request, encoded)
        }
        EMBEDDED if is_request => {
            use ConsumerProtocolSubscription as Subscription;
            check_embedded(bytes, Subscription::from_bytes, Subscription::to_bytes);
        }
        EMBEDDED => {
            use ConsumerProtocolAssignment as Assignment;
            check_embedded(bytes, Assignment::from_bytes, Assignment::to_bytes);
        }
        _ => {}
    }
}

fn check<'a, R>(bytes: &'a [u8], version: ApiVersion, is_request: bool, encoded: &'a mut Vec<u8>)
where
    R: Request + Message<'a> + PartialEq + Debug,
    R::Response<'a>: PartialEq + Debug,
{
    // The same bytes also go in as a frame, for the sake of the headers.
    let as_frame = if is_request {
        round_trip::<R>(bytes, version, encoded);
        decode_request::<R>(bytes)
            .map(|(header, _)| assert_eq!(RequestHeader::peek(bytes), Some(header)))
    } else {
        round_trip::<R::Response<'a>>(bytes, version, encoded);
        decode_response::<R>(bytes, version).map(drop)
    };
    if let Err(error) = as_frame {
        assert!(error.position <= bytes.len(), "{error}");
    }
}

fn check_embedded<T: PartialEq + Debug>(
    bytes: &[u8],
    decode: fn(&[u8]) -> Result<T, DecodeError>,
    encode: fn(&T, ApiVersion) -> Result<Vec<u8>, EncodeError>,
) {
    match decode(bytes) {
        Ok(value) => {
            let encoded = encode(&value, consumer_protocol::VERSIONS.max).unwrap();
            assert_eq!(decode(&encoded), Ok(value));
        }
        Err(error) => assert!(error.position <= bytes.len() && !error.field.is_empty(), "{error}"),
    }
}

fn round_trip<'a, M>(bytes: &'a [u8], version: ApiVersion, encoded: &'a mut Vec<u8>)
where
    M: Message<'a> + PartialEq + Debug,
{
    match M::decode(bytes, version) {
        Ok(message) => {
            message.encode(version, encoded).unwrap();
            assert_eq!(M::decode(encoded, version), Ok(message));
        }
        Err(error) => assert!(error.position <= bytes.len() && !error.field.is_empty(), "{error}"),
    }
}
