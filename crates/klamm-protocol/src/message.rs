//! The two traits that generic code is written against.

use crate::{ApiKey, ApiVersion, DecodeError, EncodeError, VersionRange};

/// The body of a request or a response. It may borrow from the bytes that it is decoded from.
pub trait Message<'a>: Sized {
    /// Appends the body to `out`, leaving out the fields that `version` lacks.
    fn encode(&self, version: ApiVersion, out: &mut Vec<u8>) -> Result<(), EncodeError>;

    /// Reads a body. The fields that `version` lacks get their defaults.
    ///
    /// Unknown tagged fields and bytes after the end are ignored, as the Java client ignores them.
    fn decode(bytes: &'a [u8], version: ApiVersion) -> Result<Self, DecodeError>;
}

/// A request, which also stands for its API as a whole.
pub trait Request {
    /// The API's key.
    const KEY: ApiKey;
    /// The versions that this crate has.
    const VERSIONS: VersionRange;
    /// The first version with compact lengths and tagged fields.
    const FLEXIBLE_FROM: Option<ApiVersion>;
    /// The first version for which [`throttles_on_client`](Self::throttles_on_client) holds.
    const CLIENT_THROTTLES_FROM: Option<ApiVersion>;

    /// What a broker answers with.
    type Response<'r>: Message<'r>;

    /// Whether `version` has compact lengths and tagged fields.
    #[inline]
    fn is_flexible(version: ApiVersion) -> bool {
        Self::FLEXIBLE_FROM.is_some_and(|first| version >= first)
    }

    /// Whether a client has to sit out the throttle time of a response in `version` (KIP-219).
    ///
    /// If not, the broker has already held the response back for that long.
    fn throttles_on_client(version: ApiVersion) -> bool {
        Self::CLIENT_THROTTLES_FROM.is_some_and(|first| version >= first)
    }
}
