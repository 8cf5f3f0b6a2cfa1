//! Named sets of settings.

/// Settings for one goal, for producers and consumers alike. No profile changes `acks`, retries or
/// idempotence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The most records for the least CPU: large, compressed batches, and large fetches.
    Throughput,
    /// The shortest way for each record: nothing waits for company.
    Latency,
}

/// A property, and its values for throughput and for latency. Sizes have no unit, as in Java.
const TABLE: &[(&str, &str, &str)] = &[
    ("batch.size", "262144", "16384"),
    ("linger.ms", "20", "0"),
    ("compression.type", if cfg!(feature = "lz4") { "lz4" } else { "none" }, "none"),
    ("buffer.memory", "67108864", "33554432"),
    ("fetch.min.bytes", "262144", "1"),
    ("fetch.max.wait.ms", "100", "500"),
    ("fetch.max.bytes", "16777216", "1048576"),
    ("max.partition.fetch.bytes", "4194304", "262144"),
];

impl Profile {
    /// The properties that the profile stands for, under their Java names.
    pub fn properties(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        TABLE.iter().map(move |&(name, throughput, latency)| match self {
            Self::Throughput => (name, throughput),
            Self::Latency => (name, latency),
        })
    }
}
