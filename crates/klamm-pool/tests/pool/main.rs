//! The crate's promises, through its public API.
#![cfg(not(loom))]

mod allocations;
mod buffers;
mod leases;
mod model;
mod objects;
mod returns;
mod support;
mod waiting;
