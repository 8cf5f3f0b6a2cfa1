#![doc = include_str!("../README.md")]

mod api;
mod api_key;
mod array;
mod codec;
pub mod consumer_protocol;
mod error;
mod error_code;
mod frame;
mod message;
mod version;

pub use api::{
    api_versions, consumer_group_describe, consumer_group_heartbeat, describe_configs,
    describe_groups, fetch, find_coordinator, heartbeat, init_producer_id, join_group, leave_group,
    list_groups, list_offsets, metadata, offset_commit, offset_fetch, offset_for_leader_epoch,
    produce, sasl_authenticate, sasl_handshake, sync_group,
};
pub use api_key::ApiKey;
pub use array::{Array, ArrayIter};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use error_code::ErrorCode;
pub use frame::{
    RequestHeader, ResponseHeader, decode_request, decode_response, encode_request, encode_response,
};
pub use klamm_wire as wire;
pub use klamm_wire::{
    BrokerId, IsolationLevel, LeaderEpoch, Offset, PartitionId, ProducerId, Uuid,
};
pub use message::{Message, Request};
pub use version::{ApiVersion, VersionRange};
