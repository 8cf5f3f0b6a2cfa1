//! What the chores share with the tests of other crates: real Kafka brokers on loopback.

pub mod lab;
pub mod paths;
