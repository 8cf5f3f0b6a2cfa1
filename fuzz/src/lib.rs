//! The bodies of the fuzz targets. Each takes any bytes and panics if a property fails.
//!
//! They live in a library so that `cargo test` can replay `seeds/` on stable Rust.

pub mod cli;
pub mod compress;
mod dice;
pub mod differential;
pub mod fetch;
pub mod formats;
pub mod group;
mod input;
mod journal;
pub mod mock;
pub mod pool;
pub mod produce;
pub mod properties;
pub mod protocol;
pub mod records;
pub mod round_trip;
mod sample;
mod seal;
pub mod security;
pub mod segment;
mod task;
pub mod wire;
