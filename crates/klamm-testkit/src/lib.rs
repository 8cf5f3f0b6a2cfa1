#![doc = include_str!("../README.md")]

mod broker;
mod builder;
mod cluster;
mod fault;
mod logged;
mod net;
mod record;
mod release;
mod until;

pub use builder::ClusterBuilder;
pub use cluster::Cluster;
pub use fault::{FaultBuilder, Hold};
pub use klamm_protocol::{
    ApiKey, BrokerId, ErrorCode, IsolationLevel, LeaderEpoch, Offset, PartitionId, ProducerId, Uuid,
};
pub use klamm_records::{BatchOptions, Codec, Header, Magic, NewRecord};
pub use logged::{LoggedFetch, LoggedPartition, LoggedRequest};
pub use record::ToRecord;
pub use release::Release;
pub use until::Until;
