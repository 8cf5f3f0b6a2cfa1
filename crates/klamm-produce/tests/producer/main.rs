//! The producer against the testkit's brokers.

mod rig;

mod allocations;
mod formats;
mod lifecycle;
mod memory;
mod partitioning;
mod results;
mod retries;
mod sharing;
