//! Consumer groups on the real broker that `cargo xtask test-kafka` or `test-groups` starts.
//!
//! Those commands pick the tests for a broker by the names of the modules.
#![cfg(unix)]

mod any_version;
mod before_4;
mod broker;
mod clients;
mod kit;
mod matrix;
mod scenes;
mod since_4;
mod tampered;
mod topics;
