#![doc = include_str!("../README.md")]

mod assignment;
mod client;
mod control;
mod driver;
mod error;
mod event;
#[doc(hidden)]
pub mod feed;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod machine;
#[cfg(not(feature = "_internals"))]
#[allow(unreachable_pub, unused_imports)]
mod machine;
#[cfg(feature = "metrics")]
mod metrics;
mod settings;
mod stats;
mod stream;

pub use assignment::{Assignment, Start, Stop};
pub use client::FetchClient;
pub use control::Control;
pub use error::{Error, ErrorKind};
pub use event::{Event, ResetCause};
pub use futures_core::Stream;
pub use klamm_chunk::{
    BrokerId, Checkpoint, Chunk, Generation, Offset, PartitionId, Position, Record, TopicPartition,
};
pub use klamm_pool::{BudgetStats, PoolStats};
pub use klamm_protocol::{ErrorCode, IsolationLevel};
pub use settings::{ResetPolicy, Settings};
pub use stats::{PartitionStatus, Stats, Watermarks};
pub use stream::PartitionStream;
pub use {klamm_chunk as chunk, klamm_cluster as cluster};
