//! Tests against brokers in this process. None of them sleeps.

#[path = "../common/mod.rs"]
mod common;
mod support;

mod allocations;
#[cfg(feature = "tls")]
mod certificate_files;
mod discovery;
mod mismatch;
mod peers;
mod pipeline;
mod renewal;
mod sasl;
mod secrets;
#[cfg(feature = "tls")]
mod tls;
mod versions;
