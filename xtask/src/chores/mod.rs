//! One module for each command.

pub(crate) mod bench_archives;
mod cargo;
pub(crate) mod fuzz;
pub(crate) mod kafka;
pub(crate) mod layers;
pub(crate) mod loom;
pub(crate) mod test_archives;
pub(crate) mod test_cluster;
pub(crate) mod test_groups;
pub(crate) mod test_kafka;
