#![doc = include_str!("../README.md")]

mod delivery;
mod driver;
mod error;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod machine;
#[cfg(not(feature = "_internals"))]
#[allow(unreachable_pub, unused_imports)]
mod machine;
mod partitioner;
mod producer;
mod record;
mod settings;
mod stats;

pub use delivery::{Delivery, Receipt};
pub use error::{Error, ErrorKind, Undelivered};
pub use klamm_cluster as cluster;
pub use klamm_pool::BudgetStats;
pub use klamm_protocol::{ErrorCode, Offset, PartitionId};
pub use klamm_records::{Codec, Header, Record};
pub use partitioner::Partitioner;
pub use producer::Producer;
pub use record::ProducerRecord;
pub use settings::{Acks, Settings};
pub use stats::ProducerStats;
