#![doc = include_str!("../README.md")]

mod chunk;
mod decoder;
mod error;
mod memory;
mod page;
mod position;
mod progress;
mod set;

pub use chunk::{Chunk, Iter};
pub use decoder::Decoder;
pub use error::{Error, ErrorKind};
pub use klamm_records::{Header, Headers, OwnedRecord, Record, Timestamp};
pub use klamm_wire::{BrokerId, LeaderEpoch, Offset, PartitionId, ProducerId};
pub use memory::Memory;
pub use position::{Checkpoint, Generation, Position, Tenure, TopicPartition};
pub use progress::Progress;
pub use set::RecordSet;
pub use {klamm_pool as pool, klamm_records as records};
