//! Frames, error codes and API keys.

use std::fmt::Debug;

use kafka_protocol::messages as judge;
use kafka_protocol::protocol::{Encodable, HeaderVersion, StrBytes};
use klamm_protocol::*;

/// The judge's header before our body, which the other tests have checked.
fn frame<'a>(
    header: &impl Encodable,
    header_version: i16,
    body: &impl Message<'a>,
    version: ApiVersion,
) -> &'static [u8] {
    let mut bytes = Vec::new();
    header.encode(&mut bytes, header_version).unwrap();
    body.encode(version, &mut bytes).unwrap();
    [&(bytes.len() as i32).to_be_bytes()[..], &bytes].concat().leak()
}

fn check<R, Judge>(newest: ApiVersion)
where
    R: Request + Message<'static> + Default + PartialEq + Debug,
    R::Response<'static>: Default + PartialEq + Debug,
    Judge: kafka_protocol::protocol::Request,
{
    assert_eq!((R::KEY.0, R::VERSIONS), (Judge::KEY, VersionRange::new(0, newest)));
    for (version, client_id) in (0..=newest).flat_map(|v| [(v, Some("billing")), (v, None)]) {
        let header = judge::RequestHeader::default()
            .with_request_api_key(Judge::KEY)
            .with_request_api_version(version)
            .with_correlation_id(77)
            .with_client_id(client_id.map(StrBytes::from_static_str));
        let (request, mut out) = (R::default(), b"before".to_vec());
        encode_request(&mut out, version, 77, client_id, &request).unwrap();
        let expected = frame(&header, Judge::header_version(version), &request, version);
        assert_eq!(out, [b"before", expected].concat(), "{} v{version}", R::KEY);
        for len in 4..expected.len() {
            decode_request::<R>(&expected[4..len]).unwrap_err();
        }

        let header = header.with_unknown_tagged_field(9, "new".into());
        let tagged = &frame(&header, Judge::header_version(version), &request, version)[4..];
        let (header, decoded) = decode_request::<R>(tagged).unwrap();
        assert_eq!((header.api_key, header.api_version), (R::KEY, version));
        assert_eq!((header.correlation_id, header.client_id), (77, client_id));
        assert_eq!((RequestHeader::peek(tagged), decoded), (Some(header), request));

        let header = judge::ResponseHeader::default().with_correlation_id(77);
        let header_version = Judge::Response::header_version(version);
        let (response, mut out) = (R::Response::default(), Vec::new());
        encode_response::<R>(&mut out, version, 77, &response).unwrap();
        let expected = frame(&header, header_version, &response, version);
        assert_eq!(out, expected, "{} v{version}", R::KEY);
        for len in 4..expected.len() {
            decode_response::<R>(&expected[4..len], version).unwrap_err();
        }

        let header = header.with_unknown_tagged_field(9, "new".into());
        let tagged = &frame(&header, header_version, &response, version)[4..];
        let (header, decoded) = decode_response::<R>(tagged, version).unwrap();
        assert_eq!(header.correlation_id, 77);
        assert_eq!((ResponseHeader::peek(tagged), decoded), (Some(header), response));
    }
}

#[test]
fn frames() {
    use offset_for_leader_epoch::OffsetForLeaderEpochRequest;

    check::<api_versions::ApiVersionsRequest, judge::ApiVersionsRequest>(4);
    check::<fetch::FetchRequest<'_>, judge::FetchRequest>(18);
    check::<list_offsets::ListOffsetsRequest, judge::ListOffsetsRequest>(11);
    check::<metadata::MetadataRequest, judge::MetadataRequest>(13);
    check::<OffsetForLeaderEpochRequest, judge::OffsetForLeaderEpochRequest>(4);
    check::<produce::ProduceRequest<'_>, judge::ProduceRequest>(13);
    check::<sasl_authenticate::SaslAuthenticateRequest, judge::SaslAuthenticateRequest>(2);
    check::<sasl_handshake::SaslHandshakeRequest, judge::SaslHandshakeRequest>(1);
}

#[test]
fn error_codes_have_the_judges_names() {
    for code in (-1..=133).filter(|code| *code != 0) {
        let judged = kafka_protocol::ResponseError::try_from_code(code).unwrap();
        let name = ErrorCode(code).name().unwrap().replace('_', "");
        assert_eq!(name, format!("{judged:?}").to_uppercase());
    }
}

#[test]
fn api_keys_have_the_judges_names() {
    for judged in judge::ApiKey::iter() {
        assert_eq!(ApiKey(judged as i16).to_string(), format!("{judged:?}"));
    }
}
