#![doc = include_str!("../README.md")]

mod admin;
#[cfg(feature = "archive")]
mod archive;
#[cfg(not(feature = "archive"))]
#[path = "archive/disabled.rs"]
mod archive;
mod builder;
mod consumer;
mod control;
mod error;
mod event;
mod producer;
mod profile;
mod properties;
mod source;
mod stream;

pub use admin::{
    Address, Admin, ApiKey, BrokerMetadata, Configs, GroupLag, Metadata, OffsetRange, PartitionLag,
    PartitionMetadata, TimedOffset, TopicMetadata, VersionRange,
};
#[cfg(feature = "archive")]
pub use archive::{Archive, ArchiveMode};
pub use builder::{ConsumerBuilder, ProducerBuilder};
pub use consumer::Consumer;
pub use control::Control;
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use futures_core::Stream;
pub use klamm_chunk::{
    BrokerId, Checkpoint, Chunk, Generation, Header, Headers, Iter, LeaderEpoch, Offset,
    OwnedRecord, PartitionId, Position, ProducerId, Record, Tenure, Timestamp, TopicPartition,
};
pub use klamm_cluster::{Backoff, Pem, Sasl, Tls, TlsVersion, Token, TokenError};
pub use klamm_compress::{Codec, UnknownCodec};
pub use klamm_fetch::{
    Assignment, BudgetStats, ErrorCode, IsolationLevel, PartitionStatus, PoolStats, ResetCause,
    ResetPolicy, Start, Stats, Stop, Watermarks,
};
pub use klamm_group::describe::{GroupDescription, GroupListing, MemberDescription};
pub use klamm_group::{Assignor, Commit, Committed, GroupProtocol, Subscription};
pub use klamm_produce::{Acks, Partitioner, ProducerRecord, ProducerStats, Receipt, Undelivered};
pub use klamm_protocol::{ApiVersion, Uuid};
#[cfg(feature = "archive")]
pub use klamm_segment::{
    Error as ArchiveError, ErrorKind as ArchiveErrorKind, Layout, inspect, store,
};
pub use producer::{Delivery, Producer};
pub use profile::Profile;
pub use properties::{Properties, PropertyReference};
pub use stream::PartitionStream;
