//! The bodies of the fuzz targets. Each takes any bytes and panics if a property fails.
//!
//! They live in a library so that `cargo test` can replay `seeds/` on stable Rust.

pub mod compress;
mod dice;
pub mod fetch;
pub mod group;
mod journal;
pub mod pool;
pub mod produce;
pub mod protocol;
pub mod records;
mod task;
pub mod wire;
