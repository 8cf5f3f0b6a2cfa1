#![doc = include_str!("../README.md")]

mod api;
mod api_key;
mod array;
mod codec;
mod error;
mod error_code;
mod frame;
mod isolation_level;
mod message;
mod version;

pub use api::{
    api_versions, fetch, list_offsets, metadata, offset_for_leader_epoch, produce,
    sasl_authenticate, sasl_handshake,
};
pub use api_key::ApiKey;
pub use array::{Array, ArrayIter};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use error_code::ErrorCode;
pub use frame::{
    RequestHeader, ResponseHeader, decode_request, decode_response, encode_request, encode_response,
};
pub use isolation_level::IsolationLevel;
pub use klamm_wire::{BrokerId, LeaderEpoch, Offset, PartitionId, ProducerId, Uuid};
pub use message::{Message, Request};
pub use version::{ApiVersion, VersionRange};
