//! Requests, responses, their headers and the structs that consumers embed in them.

use std::fmt::{Debug, Display};

use kafka_protocol::messages::{self as theirs, RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, StrBytes};
use klamm_protocol::{
    ApiKey, ApiVersion, ErrorCode, Message, Request, consumer_protocol, encode_request,
    encode_response,
};

use crate::protocol::each_api;

/// Gives a [`verdict`] on a message, written again. `None` for a version that the judge lacks.
type Judge = fn(&[u8], ApiVersion) -> Option<Option<Vec<u8>>>;

macro_rules! judge {
    ($judge:ident::$message:ident) => {
        |mut bytes: &[u8], version: ApiVersion| {
            use $judge::messages::$message as Theirs;
            use $judge::protocol::{Decodable, Encodable, Message};
            (Theirs::VERSIONS.min..=Theirs::VERSIONS.max).contains(&version).then(|| {
                let mut again = Vec::new();
                let message = verdict(<Theirs as Decodable>::decode(&mut bytes, version))?;
                Encodable::encode(&message, &mut again, version).unwrap();
                // It counts an unknown tag from 2^31 up, and then leaves it out.
                (Encodable::compute_size(&message, version).unwrap() == again.len())
                    .then_some(again)
            })
        }
    };
}

/// The older release speaks only where the newer has dropped a version.
macro_rules! judges {
    ($message:ident) => {
        |bytes, version| {
            let old = judge!(kafka_protocol_old::$message);
            let new = judge!(kafka_protocol::$message);
            new(bytes, version).or_else(|| old(bytes, version))
        }
    };
}

const CORRELATION_ID: i32 = 7;

/// In the flexible versions of these, the judge can lose its place in bytes that no broker writes. It
/// reads a known tagged field without regard to its size, and takes a struct for null unless it is
/// marked 1.
const MISREAD: [ApiKey; 4] =
    [ApiKey::API_VERSIONS, ApiKey::FETCH, ApiKey::PRODUCE, ApiKey::CONSUMER_GROUP_HEARTBEAT];

pub(super) fn check(api: ApiKey, version: ApiVersion, is_request: bool, bytes: &[u8]) {
    // A refusal is in version 0 whatever was asked, which the judge leaves to its caller.
    let refusal = ErrorCode::UNSUPPORTED_VERSION.0.to_be_bytes();
    let is_refusal = api == ApiKey::API_VERSIONS && !is_request && bytes.starts_with(&refusal);
    let version = if is_refusal { 0 } else { version };
    macro_rules! check {
        ($module:ident, $request:ident, $response:ident) => {{
            use klamm_protocol::$module::{$request, $response};
            let is_safe = !(MISREAD.contains(&api) && $request::is_flexible(version));
            let case = Case { bytes, version, is_safe };
            let (mut frame, mut theirs) = (Vec::new(), Vec::new());
            if api != $request::KEY {
            } else if is_request {
                if let Some((ours, body)) = case.compare::<$request>(judges!($request), &mut theirs)
                {
                    encode_request(&mut frame, version, CORRELATION_ID, Some("id"), &ours).unwrap();
                    let header = RequestHeader::default()
                        .with_request_api_key(api.0)
                        .with_request_api_version(version)
                        .with_correlation_id(CORRELATION_ID)
                        .with_client_id(Some(StrBytes::from("id")));
                    check_frame(&frame, &header, theirs::$request::header_version(version), &body);
                }
            } else if let Some((ours, body)) =
                case.compare::<$response>(judges!($response), &mut theirs)
            {
                encode_response::<$request>(&mut frame, version, CORRELATION_ID, &ours).unwrap();
                let header = ResponseHeader::default().with_correlation_id(CORRELATION_ID);
                check_frame(&frame, &header, theirs::$response::header_version(version), &body);
            }
        }};
    }
    each_api!(check);
}

#[derive(Clone, Copy)]
struct Case<'a> {
    bytes: &'a [u8],
    version: ApiVersion,
    /// Whether the judge may have the bytes as they are.
    is_safe: bool,
}

impl<'a> Case<'a> {
    /// Returns the message and its bytes as both write them.
    fn compare<M>(self, judge: Judge, theirs: &'a mut Vec<u8>) -> Option<(M, Vec<u8>)>
    where
        M: Message<'a> + PartialEq + Debug,
    {
        let (message, mut ours) = (M::decode(self.bytes, self.version).ok()?, Vec::new());
        message.encode(self.version, &mut ours).unwrap();
        assert_eq!(judge(&ours, self.version)?.as_ref(), Some(&ours), "{message:?}");
        if self.is_safe
            && let Some(again) = judge(self.bytes, self.version)?
        {
            // It keeps unknown tagged fields, so these bytes need not be ours.
            *theirs = again;
            assert_eq!(M::decode(theirs, self.version).as_ref(), Ok(&message));
        }
        Some((message, ours))
    }
}

/// The judge must accept. But klamm takes any negative length for null, and the judge only -1.
fn verdict<T>(decoded: Result<T, impl Display>) -> Option<T> {
    decoded.map_err(|why| assert!(why.to_string().contains("is negative"), "{why}")).ok()
}

fn check_frame(frame: &[u8], header: &impl Encodable, version: ApiVersion, body: &[u8]) {
    let mut expected = Vec::new();
    header.encode(&mut expected, version).unwrap();
    expected.extend(body);
    assert_eq!(frame, [&(expected.len() as u32).to_be_bytes()[..], &expected].concat());
}

pub(super) fn check_embedded(is_subscription: bool, bytes: &[u8]) {
    let Some((version, body)) = bytes.split_first_chunk() else { return };
    let version = i16::from_be_bytes(*version).min(consumer_protocol::VERSIONS.max);
    macro_rules! check {
        ($name:ident) => {
            if let Ok(ours) = consumer_protocol::$name::from_bytes(bytes)
                && let Some(theirs) = verdict(theirs::$name::decode(&mut &*body, version))
            {
                let mut expected = version.to_be_bytes().to_vec();
                theirs.encode(&mut expected, version).unwrap();
                assert_eq!(ours.to_bytes(version).unwrap(), expected);
            }
        };
    }
    if is_subscription {
        check!(ConsumerProtocolSubscription);
    } else {
        check!(ConsumerProtocolAssignment);
    }
}
