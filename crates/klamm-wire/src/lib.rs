#![doc = include_str!("../README.md")]
#![no_std]

mod cursor;
mod error;
mod ids;
mod isolation_level;
pub mod parse;
mod varint;
pub mod write;

pub use cursor::Cursor;
pub use error::{ErrorKind, ParseError, TooLong};
pub use ids::{BrokerId, LeaderEpoch, Offset, PartitionId, ProducerId, Uuid};
pub use isolation_level::IsolationLevel;
pub use {bytes, nom};
