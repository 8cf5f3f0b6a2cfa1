//! The project's chores. `docs/testing.md` is their manual.

mod chores;

use std::process::ExitCode;

use clap::Parser;

use crate::chores::{
    bench_archives, bench_producers, fuzz, instructions, kafka, layers, loom, package, race,
    semver, soak, test_archives, test_cluster, test_groups, test_kafka,
};

/// The chores of klamm.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Run real Kafka on 127.0.0.1
    #[command(subcommand)]
    Kafka(kafka::Action),
    /// Run the tests that need real Kafka
    TestKafka(test_kafka::Options),
    /// Share groups with the Java consumer and kcat, in every role and under every assignor
    TestGroups(test_cluster::Options),
    /// Run the consumer on three real brokers that are killed and reconfigured
    TestCluster(test_cluster::Options),
    /// Run every combination of TLS and SASL against real brokers
    TestSecurity(test_cluster::Options),
    /// Read segments from MinIO, a tiering broker and a live log folder
    TestArchives(test_cluster::Options),
    /// Run producers and groups on three real brokers through faults, and check their history
    Soak(soak::Options),
    /// Count the instructions that decoding a record takes, and fail above the limits
    Bench(instructions::Options),
    /// Measure what reading segments costs, from MinIO and from disk
    BenchArchives(bench_archives::Options),
    /// Measure the producer beside Java, librdkafka and franz-go, and under each profile
    BenchProducers(bench_producers::Options),
    /// Race klamm against other consumers, on the same topics of real brokers
    Race(race::Options),
    /// Run the fuzz targets
    Fuzz(fuzz::Options),
    /// Check the pool's concurrent parts with loom
    Loom,
    /// Check that each crate depends only on what its layer may
    Layers,
    /// Check that the crates can be packaged, installed, and built with each feature and for other systems
    Package(package::Options),
    /// Check that a program written against a commit still compiles
    Semver(semver::Options),
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Kafka(action) => kafka::run(action),
        Chore::TestKafka(options) => test_kafka::run(options),
        Chore::TestGroups(options) => test_groups::run(options),
        Chore::TestCluster(options) => test_cluster::run("real_cluster", options),
        Chore::TestSecurity(options) => test_cluster::run("real_security", options),
        Chore::TestArchives(options) => test_archives::run(options),
        Chore::Soak(options) => soak::run(options),
        Chore::Bench(options) => instructions::run(options),
        Chore::BenchArchives(options) => bench_archives::run(options),
        Chore::BenchProducers(options) => bench_producers::run(options),
        Chore::Race(options) => race::run(options),
        Chore::Fuzz(options) => fuzz::run(options),
        Chore::Loom => loom::run(),
        Chore::Layers => layers::run(),
        Chore::Package(options) => package::run(options),
        Chore::Semver(options) => semver::run(options),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
