#![doc = include_str!("../README.md")]

mod builder;
mod consumer;
mod properties;

pub use builder::ConsumerBuilder;
pub use consumer::Consumer;
pub use futures_core::Stream;
pub use klamm_chunk::{
    BrokerId, Chunk, Generation, Header, Headers, Iter, LeaderEpoch, Offset, OwnedRecord,
    PartitionId, Position, Record, Timestamp, TopicPartition,
};
pub use klamm_cluster::{Backoff, Pem, Sasl, Tls, TlsVersion, Token, TokenError};
pub use klamm_fetch::{
    Assignment, BudgetStats, Control, Error, ErrorCode, ErrorKind, Event, IsolationLevel,
    PartitionStatus, PartitionStream, PoolStats, ResetCause, ResetPolicy, Start, Stats, Stop,
    Watermarks,
};
pub use properties::{Properties, PropertyReference};
