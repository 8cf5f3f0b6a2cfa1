#![doc = include_str!("../README.md")]

mod batch;
mod committed;
mod crc;
mod encode;
mod error;
mod headers;
mod layout;
mod legacy;
mod raw;
mod record;
mod records;
#[doc(hidden)]
pub mod table;
mod v2;

pub use batch::{Batch, ControlType, Inflater};
pub use committed::CommittedFilter;
pub use encode::{BatchBuilder, BatchOptions, Draft, EncodeError, NewRecord};
pub use error::{Error, ErrorKind};
pub use headers::{Header, Headers};
pub use klamm_compress::{Codec, Compressor, Decompressor};
pub use klamm_wire::{LeaderEpoch, Offset, ProducerId};
pub use layout::Magic;
pub use raw::{Batches, ProducerStamp, RawBatch};
pub use record::{OwnedRecord, Record, Timestamp};
pub use records::Records;
pub use {klamm_compress as compress, klamm_wire as wire};
