//! What the schemas do not say: quirks, limits and errors.

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse, SupportedApi};
use klamm_protocol::consumer_protocol::{ConsumerProtocolAssignment, ConsumerProtocolSubscription};
use klamm_protocol::fetch::*;
use klamm_protocol::metadata::{MetadataRequest, MetadataResponse};
use klamm_protocol::sasl_authenticate::{SaslAuthenticateRequest, SaslAuthenticateResponse, Token};
use klamm_protocol::*;
use klamm_wire::ErrorKind;

fn encode<'a>(message: &impl Message<'a>, version: ApiVersion) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(version, &mut bytes).unwrap();
    bytes
}

#[test]
fn a_refused_api_versions_request_is_answered_in_v0() {
    let frame = [0, 0, 0, 7, 0, 35, 0, 0, 0, 1, 0, 18, 0, 0, 0, 3];
    let hint = SupportedApi::default().api_key(ApiKey::API_VERSIONS).max_version(3);
    let refusal = ApiVersionsResponse::default()
        .error_code(ErrorCode::UNSUPPORTED_VERSION)
        .api_keys(vec![hint]);
    assert_eq!(refusal.versions(ApiKey::API_VERSIONS), Some(VersionRange::new(0, 3)));
    assert_eq!(refusal.versions(ApiKey::FETCH), None);
    // A broker has to refuse versions that nobody has heard of yet, too.
    for asked in [1, 4, 99] {
        let mut out = Vec::new();
        encode_response::<ApiVersionsRequest>(&mut out, asked, 7, &refusal).unwrap();
        assert_eq!(out[4..], frame);
        assert_eq!(decode_response::<ApiVersionsRequest>(&frame, asked).unwrap().1, refusal);
    }
}

#[test]
fn unknown_tags_are_skipped() {
    let request = FetchRequest::default().cluster_id(Some("a"));
    let mut bytes = encode(&request, 12);
    assert_eq!(bytes.split_off(bytes.len() - 5), [1, 0, 2, 2, b'a']);
    // Tag 1 means something only from v15.
    bytes.extend([3, 0, 2, 2, b'a', 1, 1, 0xff, 0x80, 0x01, 0]);
    assert_eq!(FetchRequest::decode(&bytes, 12).unwrap(), request);
}

#[test]
fn an_error_names_the_innermost_field_and_its_place_in_the_frame() {
    let partitions = [PartitionData::default().records(Some(b"records"))];
    let topics =
        [FetchableTopicResponse::default().topic("t").partitions(Array::from(&partitions))];
    let response = FetchResponse::default().responses(Array::from(&topics));
    let mut out = Vec::new();
    encode_response::<FetchRequest<'_>>(&mut out, 3, 1, &response).unwrap();
    let error = decode_response::<FetchRequest<'_>>(&out[4..out.len() - 1], 3).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot decode Fetch v3: PartitionData.records at byte 33: a length or count is impossible"
    );
}

#[test]
fn an_error_inside_a_tagged_field_has_its_place_too() {
    let mut bytes = encode(&FetchRequest::default(), 15);
    bytes.pop();
    let value_at = bytes.len() + 3;
    bytes.extend([2, 1, 6, 0, 0, 0, 1, 0, 0, 9, 4, 0, 0, 0, 0]);
    let error = FetchRequest::decode(&bytes, 15).unwrap_err();
    assert_eq!((error.field, error.position), ("ReplicaState.replica_epoch", value_at + 4));
}

#[test]
fn null_is_refused_where_the_version_has_none() {
    let error = MetadataRequest::default().topics(None).encode(0, &mut Vec::new()).unwrap_err();
    assert_eq!(
        (error.field, error.kind),
        ("MetadataRequest.topics", EncodeErrorKind::UnexpectedNull)
    );

    let null = DecodeErrorKind::Malformed(ErrorKind::UnexpectedNull);
    assert_eq!(MetadataRequest::decode(&[0xff; 4], 0).unwrap_err().kind, null);
    assert_eq!(MetadataResponse::decode(&[0xff; 8], 0).unwrap_err().kind, null);
}

#[test]
fn a_failed_encoding_leaves_the_output_as_it_was() {
    let long = "x".repeat(32_768);
    let request = FetchRequest::default().rack_id(&long);
    let mut out = b"before".to_vec();
    let error = request.encode(11, &mut out).unwrap_err();
    assert_eq!((error.field, error.position), ("FetchRequest.rack_id", 33));
    assert_eq!(out, b"before");

    assert_eq!(encode_request(&mut out, 11, 0, None, &request).unwrap_err().position, 47);
    let error = encode_request(&mut out, 11, 0, Some(&long), &FetchRequest::default()).unwrap_err();
    assert_eq!(error.field, "RequestHeader.client_id");
    assert_eq!(out, b"before");
}

#[test]
fn a_compact_string_has_the_old_limit() {
    let bytes = [&[0x81, 0x80, 0x02][..], &[b'x'; 32_768], &[1, 0]].concat();
    let error = ApiVersionsRequest::decode(&bytes, 3).unwrap_err();
    assert_eq!(error.kind, DecodeErrorKind::Malformed(ErrorKind::BadLength));
}

#[test]
fn unknown_versions_apis_and_isolation_levels_are_errors() {
    for version in [-1, 19] {
        let error = FetchRequest::default().encode(version, &mut Vec::new()).unwrap_err();
        assert_eq!(error.kind, EncodeErrorKind::UnsupportedVersion(FetchRequest::VERSIONS));
        let error = FetchResponse::decode(&[0; 64], version).unwrap_err();
        assert_eq!(error.kind, DecodeErrorKind::UnsupportedVersion(FetchRequest::VERSIONS));
    }

    let mut frame = Vec::new();
    encode_request(&mut frame, 0, 0, None, &MetadataRequest::default()).unwrap();
    let error = decode_request::<ApiVersionsRequest>(&frame[4..]).unwrap_err();
    assert_eq!(error.field, "RequestHeader.api_key");

    let mut bytes = encode(&FetchRequest::default(), 4);
    bytes[16] = 2;
    let error = FetchRequest::decode(&bytes, 4).unwrap_err();
    assert_eq!((error.position, error.kind), (16, DecodeErrorKind::UnexpectedValue));
}

#[test]
fn debug_hides_sasl_tokens() {
    let show = |token: &[u8]| {
        let request = SaslAuthenticateRequest::default().auth_bytes(Token(token.into()));
        let response = SaslAuthenticateResponse::default().auth_bytes(Token(token.into()));
        format!("{request:?} {response:#?}")
    };
    assert_eq!(show(b"\0alice\0secret"), show(b""));
}

#[test]
fn peers_agree_on_the_highest_common_version() {
    let common = |(a, b), (c, d)| VersionRange::new(a, b).highest_common(VersionRange::new(c, d));
    assert_eq!(common((0, 18), (4, 17)), Some(17));
    assert_eq!(common((0, 4), (4, 17)), Some(4));
    assert_eq!(common((0, 3), (4, 17)), None);
    assert_eq!(common((4, 17), (0, 3)), None);
}

#[test]
fn clients_throttle_only_from_kip_219() {
    assert!(!FetchRequest::throttles_on_client(7) && FetchRequest::throttles_on_client(8));
    assert!(!SaslAuthenticateRequest::throttles_on_client(2));
}

#[test]
fn a_newer_subscription_reads_as_the_newest_known() {
    let subscription = ConsumerProtocolSubscription::default().rack_id(Some("east".into()));
    let mut bytes = subscription.to_bytes(3).unwrap();
    bytes[1] = 4;
    bytes.extend(b"a field of v4");
    assert_eq!(ConsumerProtocolSubscription::from_bytes(&bytes), Ok(subscription.clone()));

    let known = VersionRange::new(0, 3);
    let error = subscription.to_bytes(4).unwrap_err();
    assert_eq!(error.kind, EncodeErrorKind::UnsupportedVersion(known));
    bytes[0] = 0xff;
    let error = ConsumerProtocolSubscription::from_bytes(&bytes).unwrap_err();
    assert_eq!((error.kind, error.position), (DecodeErrorKind::UnsupportedVersion(known), 0));
}

#[test]
fn no_bytes_are_an_assignment_but_not_a_subscription() {
    assert_eq!(ConsumerProtocolAssignment::from_bytes(&[]), Ok(Default::default()));
    assert_eq!(ConsumerProtocolSubscription::from_bytes(&[]).unwrap_err().field, "the version");
}

#[test]
fn unknown_numbers_survive() {
    assert_eq!(ErrorCode(3).to_string(), "UNKNOWN_TOPIC_OR_PARTITION (3)");
    assert_eq!(ErrorCode(999).to_string(), "unknown error code (999)");
    assert_eq!(ApiKey(999).to_string(), "API 999");
    let retriable = [0, 1, 6, 29, 74, 999].map(|code| ErrorCode(code).is_retriable());
    assert_eq!(retriable, [false, false, true, false, true, false]);
}

#[test]
fn the_three_kinds_of_array_are_alike() {
    let ids = [3, 4, 5].map(PartitionId);
    let id = |index: usize| ids[index];
    let forget = |partitions| {
        let topics = vec![ForgottenTopic::default().partitions(partitions)].leak();
        encode(&FetchRequest::default().forgotten_topics_data(Array::from(&*topics)), 12)
    };
    let bytes = forget(Array::from_fn(3, &id));
    let decoded = FetchRequest::decode(&bytes, 12).unwrap().forgotten_topics_data;
    let encoded = decoded.iter().next().unwrap().partitions;
    for array in [Array::from(&ids), Array::from_fn(3, &id), encoded] {
        let mut iter = array.iter();
        assert_eq!((iter.next(), iter.len()), (Some(ids[0]), 2));
        assert_eq!(iter.collect::<Vec<_>>(), ids[1..]);
        assert_eq!(format!("{array:?}"), format!("{ids:?}"));
        assert_ne!(array, Array::from(&ids[..2]));
    }
}
