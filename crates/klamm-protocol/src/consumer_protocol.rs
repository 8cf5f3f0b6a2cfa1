//! What consumers put into the byte fields of JoinGroup and SyncGroup.
//!
//! Each is a version and then a struct, never in the flexible form. The version has nothing to do
//! with that of the request around it. An error names that request's API, and the struct's version.
//!
//! ```
//! use klamm_protocol::consumer_protocol::ConsumerProtocolSubscription;
//!
//! let subscription = ConsumerProtocolSubscription::default().topics(vec!["orders".into()]);
//! let bytes = subscription.to_bytes(3)?;
//! assert_eq!(ConsumerProtocolSubscription::from_bytes(&bytes)?, subscription);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::codec::{Reader, VERSION_FIELD, Wire, Writer, schema};
use crate::{
    ApiKey, ApiVersion, DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, PartitionId,
    VersionRange,
};

/// The `protocol_type` of a group whose members exchange these structs.
pub const PROTOCOL_TYPE: &str = "consumer";

/// The versions that can be written. A newer one is read as the last of these.
pub const VERSIONS: VersionRange = VersionRange::new(0, NEWEST);

const NEWEST: ApiVersion = 3;

schema! {
    /// What a member tells the leader, in JoinGroup.
    pub struct ConsumerProtocolSubscription {
        /// The topics that it wants.
        topics: Vec<String> [0..],
        /// Whatever else the assignor needs.
        user_data: Option<Vec<u8>> [0..],
        /// What it goes on reading during the rebalance (KIP-429).
        owned_partitions: Vec<TopicPartitions> [1..],
        /// The generation in which it got those, or -1.
        generation_id: i32 [2..] = -1,
        /// Its rack.
        rack_id: Option<String> [3..],
    }

    /// What the leader tells a member, in SyncGroup.
    pub struct ConsumerProtocolAssignment {
        /// All that the member is to own.
        assigned_partitions: Vec<TopicPartitions> [0..],
        /// Whatever else the assignor has to say.
        user_data: Option<Vec<u8>> [0..],
    }

    /// Some partitions of one topic.
    pub struct TopicPartitions {
        /// The topic.
        topic: String [0..],
        /// The partitions.
        partitions: Vec<PartitionId> [0..],
    }
}

impl ConsumerProtocolSubscription {
    /// Writes `version` and then the fields that it has.
    pub fn to_bytes(&self, version: ApiVersion) -> Result<Vec<u8>, EncodeError> {
        encode(self, ApiKey::JOIN_GROUP, version)
    }

    /// Reads any version. Bytes after the fields that are known here are ignored.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        decode(bytes, ApiKey::JOIN_GROUP)
    }
}

impl ConsumerProtocolAssignment {
    /// Writes `version` and then the fields, which are the same in all versions.
    pub fn to_bytes(&self, version: ApiVersion) -> Result<Vec<u8>, EncodeError> {
        encode(self, ApiKey::SYNC_GROUP, version)
    }

    /// Reads any version. Bytes after the fields that are known here are ignored.
    ///
    /// No bytes at all are an empty assignment: a member that the leader left out gets those.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        if bytes.is_empty() { Ok(Self::default()) } else { decode(bytes, ApiKey::SYNC_GROUP) }
    }
}

fn encode<'a>(
    body: &impl Wire<'a>,
    api: ApiKey,
    version: ApiVersion,
) -> Result<Vec<u8>, EncodeError> {
    let mut out = Vec::new();
    let mut writer = Writer::new(&mut out, version, false);
    let written = if VERSIONS.contains(version) {
        version.write(&mut writer).and_then(|()| body.write(&mut writer))
    } else {
        Err(writer.fail(EncodeErrorKind::UnsupportedVersion(VERSIONS)).within(VERSION_FIELD))
    };
    written.map(|()| out).map_err(|error| error.locate(api, version, 0))
}

fn decode<'a, T: Wire<'a>>(bytes: &'a [u8], api: ApiKey) -> Result<T, DecodeError> {
    let start = Reader::new(bytes, 0, false);
    let mut reader = start;
    let version: ApiVersion =
        reader.field(VERSION_FIELD, |_| false).map_err(|error| error.locate(api, 0, bytes))?;
    let body = if version >= 0 {
        // Versions only ever add fields at the end, so that mixed groups keep working.
        T::read(&mut Reader::new(reader.rest(), version.min(NEWEST), false))
    } else {
        Err(start.fail(DecodeErrorKind::UnsupportedVersion(VERSIONS)).within(VERSION_FIELD))
    };
    body.map_err(|error| error.locate(api, version, bytes))
}
