//! Any bytes as any message: what decodes has to encode, and to decode to the same again.

use std::fmt::Debug;

use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::list_offsets::ListOffsetsRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_protocol::offset_for_leader_epoch::OffsetForLeaderEpochRequest;
use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::sasl_authenticate::SaslAuthenticateRequest;
use klamm_protocol::sasl_handshake::SaslHandshakeRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, Message, Request, RequestHeader, decode_request, decode_response,
};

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
