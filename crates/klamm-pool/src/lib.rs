#![doc = include_str!("../README.md")]

mod block;
mod budget;
mod buffer;
mod buffer_pool;
mod class;
mod lease;
mod ledger;
mod object_pool;
mod recycle;
mod shelf;
mod stats;
mod sync;

pub use budget::{Budget, NeverFits, Reservation};
pub use buffer::Buffer;
pub use buffer_pool::{BufferPool, BufferPoolBuilder};
pub use lease::Lease;
pub use object_pool::{ObjectPool, Pooled};
pub use recycle::Recycle;
pub use stats::{BudgetStats, ObjectPoolStats, PoolStats};
