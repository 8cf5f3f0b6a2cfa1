#![doc = include_str!("../README.md")]

mod archive;
mod catalog;
mod committed;
mod cursor;
mod disk;
mod epochs;
mod error;
mod frame;
mod index;
pub mod inspect;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod internals;
mod offsets;
mod read;
mod remote;
mod room;
mod segment;
mod settings;
mod source;
pub mod store;
mod task;
mod walk;

pub use archive::Archive;
pub use cursor::{Cursor, StopReason, Stopped};
pub use error::{Error, ErrorKind};
pub use klamm_chunk as chunk;
pub use klamm_chunk::{Chunk, Decoder, Memory, RecordSet, TopicPartition};
pub use klamm_wire::{IsolationLevel, Offset, Uuid};
pub use remote::Layout;
pub use settings::Settings;
