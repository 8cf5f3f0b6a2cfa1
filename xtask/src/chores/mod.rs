//! One module for each command, and those that they share.

mod bench;
pub(crate) mod bench_archives;
pub(crate) mod bench_producers;
mod cargo;
pub(crate) mod fuzz;
pub(crate) mod instructions;
pub(crate) mod kafka;
pub(crate) mod layers;
pub(crate) mod loom;
pub(crate) mod package;
pub(crate) mod race;
pub(crate) mod semver;
pub(crate) mod soak;
pub(crate) mod test_archives;
pub(crate) mod test_cluster;
pub(crate) mod test_groups;
pub(crate) mod test_kafka;
mod workspace;
