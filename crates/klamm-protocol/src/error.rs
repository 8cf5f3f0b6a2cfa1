//! What can go wrong while decoding or encoding a message.

use klamm_wire::TooLong;

use crate::{ApiKey, ApiVersion, VersionRange};

/// Bytes that are not the message that they should be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode {api} v{version}: {field} at byte {position}: {kind}")]
#[non_exhaustive]
pub struct DecodeError {
    /// The API that the message belongs to.
    pub api: ApiKey,
    /// The version that it was read as.
    pub version: ApiVersion,
    /// The innermost field that is bad, such as `PartitionData.records`.
    pub field: &'static str,
    /// Where the bad value starts in the bytes that were passed in.
    pub position: usize,
    /// The cause.
    pub kind: DecodeErrorKind,
}

/// Why a message could not be decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// A value is cut off or ill-formed.
    #[error(transparent)]
    Malformed(klamm_wire::ErrorKind),
    /// A value is well-formed, but not one that the field can have.
    #[error("the value is not one that the field can have")]
    UnexpectedValue,
    /// The version is not among these, which this crate has.
    #[error("only {0} are supported")]
    UnsupportedVersion(VersionRange),
}

/// A message that cannot be put on the wire. The output is left as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode {api} v{version}: {field} at byte {position}: {kind}")]
#[non_exhaustive]
pub struct EncodeError {
    /// The API that the message belongs to.
    pub api: ApiKey,
    /// The version that it was written as.
    pub version: ApiVersion,
    /// The innermost field that is bad, such as `FetchTopic.topic`.
    pub field: &'static str,
    /// How many bytes the call had written when it came to the bad value.
    pub position: usize,
    /// The cause.
    pub kind: EncodeErrorKind,
}

/// Why a message could not be encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeErrorKind {
    /// A value is longer than its length prefix can say.
    #[error(transparent)]
    TooLong(TooLong),
    /// A field is `None` in a version in which it cannot be null.
    #[error("the field cannot be null in this version")]
    UnexpectedNull,
    /// The version is not among these, which this crate has.
    #[error("only {0} are supported")]
    UnsupportedVersion(VersionRange),
}
