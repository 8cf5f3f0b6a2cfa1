//! The client against the testkit, over real sockets.

mod bad_input;
mod control;
mod faults;
mod memory;
#[cfg(feature = "metrics")]
mod metrics;
mod pitfalls;
mod reading;
mod resets;
mod sizes;
mod stops;
mod streams;
mod support;
