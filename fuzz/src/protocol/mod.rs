//! Any bytes as any message: what decodes has to encode, and to decode to the same again.

mod apis;
mod leader;

use std::fmt::Debug;

use klamm_protocol::consumer_protocol::{
    self, ConsumerProtocolAssignment as Assignment, ConsumerProtocolSubscription as Subscription,
};
use klamm_protocol::{
    ApiKey, ApiVersion, DecodeError, EncodeError, Message, Request, RequestHeader, decode_request,
    decode_response,
};

pub(crate) use self::apis::each_api;

/// No API has this key. It stands for the subscription one way, and the assignment the other.
pub(crate) const EMBEDDED: ApiKey = ApiKey(255);

/// Nor has any this one. It stands for the subscriptions of a whole group.
const GROUP: ApiKey = ApiKey(254);

/// Runs one input: a byte each for the API key, the version and the direction, and then a body.
pub fn run(data: &[u8]) {
    let [api, version, direction, bytes @ ..] = data else { return };
    let (api, version) = (ApiKey((*api).into()), ApiVersion::from(*version as i8));
    let is_request = direction % 2 == 0;
    macro_rules! check {
        ($module:ident, $request:ident, $response:ident) => {
            if api == klamm_protocol::$module::$request::KEY {
                check::<klamm_protocol::$module::$request>(bytes, version, is_request, &mut vec![]);
            }
        };
    }
    each_api!(check);
    match api {
        EMBEDDED if is_request => {
            check_embedded(bytes, Subscription::from_bytes, Subscription::to_bytes);
        }
        EMBEDDED => check_embedded(bytes, Assignment::from_bytes, Assignment::to_bytes),
        GROUP => leader::check(bytes),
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
