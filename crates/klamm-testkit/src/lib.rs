#![doc = include_str!("../README.md")]

mod broker;
mod builder;
mod cluster;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod coordinator;
#[cfg(not(feature = "_internals"))]
#[allow(unreachable_pub, dead_code)]
mod coordinator;
mod fault;
mod group_view;
mod logged;
mod net;
mod record;
mod release;
mod stored;
mod until;

pub use builder::ClusterBuilder;
pub use cluster::Cluster;
pub use fault::{FaultBuilder, Hold};
pub use group_view::{GroupState, GroupView, LoggedCommit, MemberView};
pub use klamm_protocol::{
    ApiKey, BrokerId, ErrorCode, IsolationLevel, LeaderEpoch, Offset, PartitionId, ProducerId, Uuid,
};
pub use klamm_records::{BatchOptions, Codec, Header, Magic, NewRecord, ProducerStamp, Timestamp};
pub use logged::{LoggedFetch, LoggedPartition, LoggedRequest};
pub use record::ToRecord;
pub use release::Release;
pub use stored::{StoredBatch, StoredRecord};
pub use until::Until;
pub use {klamm_protocol as protocol, klamm_records as records};
