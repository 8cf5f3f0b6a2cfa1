//! The real binary and the encoders against the real broker that `cargo xtask test-kafka` starts.

#![cfg(unix)]

mod consume;
mod doctor;
mod encoders;
mod kcat;
mod load;
mod produce;
mod reports;
mod socket;
#[path = "../support/mod.rs"]
mod support;
#[cfg(target_os = "linux")]
mod system_calls;
mod topic;
mod versions;

use std::env;

use support::process::{Klamm, klamm};
use xtask::lab::Version;

fn broker() -> String {
    env::var("KLAMM_TEST_BROKER").expect("`cargo xtask test-kafka` sets KLAMM_TEST_BROKER")
}

fn kafka() -> Version {
    let version = env::var("KLAMM_TEST_KAFKA");
    version.expect("`cargo xtask test-kafka` sets KLAMM_TEST_KAFKA").parse().unwrap()
}

fn consume(topic: &str, flags: &str) -> Klamm {
    klamm(&format!("consume -b {} -t {topic} {flags}", broker()))
}
