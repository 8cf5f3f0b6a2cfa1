//! Named sets of settings.

/// Settings for one goal, for producers and consumers alike. No profile changes `acks`, retries or
/// idempotence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The most records through the network and the brokers: large, compressed batches, and full fetches.
    Throughput,
    /// The shortest way for each record: nothing waits for company.
    Latency,
}

/// Sizes have no unit, as in Java. Those of fetches are left open: larger ones measured slower from a
/// near broker, and they grow by themselves for a distant one.
const THROUGHPUT: &[(&str, &str)] = &[
    ("batch.size", "262144"),
    ("linger.ms", "20"),
    ("compression.type", if cfg!(feature = "lz4") { "lz4" } else { "none" }),
    ("buffer.memory", "67108864"),
    ("fetch.min.bytes", "262144"),
    ("fetch.max.wait.ms", "100"),
];

const LATENCY: &[(&str, &str)] = &[
    ("batch.size", "16384"),
    ("linger.ms", "0"),
    ("compression.type", "none"),
    ("buffer.memory", "33554432"),
    ("fetch.min.bytes", "1"),
    ("fetch.max.wait.ms", "500"),
    ("fetch.max.bytes", "1048576"),
    ("max.partition.fetch.bytes", "262144"),
];

impl Profile {
    /// The properties that the profile stands for, under their Java names.
    pub fn properties(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let table = match self {
            Self::Throughput => THROUGHPUT,
            Self::Latency => LATENCY,
        };
        table.iter().copied()
    }
}
