//! The producer and the consumer of a run, and the settings that its report names.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use klamm::{ConsumerBuilder, ProducerBuilder, Properties};
use tracing::subscriber::{NoSubscriber, set_default};

/// Those that decide speed and latency the most.
const REPORTED: [&str; 8] = [
    "acks",
    "enable.idempotence",
    "batch.size",
    "linger.ms",
    "compression.type",
    "buffer.memory",
    "fetch.min.bytes",
    "fetch.max.wait.ms",
];

pub(super) type Settings = BTreeMap<&'static str, String>;

#[derive(Debug)]
pub(super) struct Clients {
    pub(super) producer: ProducerBuilder,
    pub(super) consumer: ConsumerBuilder,
}

impl Clients {
    pub(super) fn new(properties: &Properties) -> Result<Self> {
        // Each builder warns that it ignores the other's properties, though here both count.
        let is_verbose = tracing::enabled!(tracing::Level::INFO);
        let _quiet = (!is_verbose).then(|| set_default(NoSubscriber::new()));
        Ok(Self {
            producer: ProducerBuilder::from_properties(properties)?,
            consumer: ConsumerBuilder::from_properties(properties)?,
        })
    }
}

pub(super) fn reported(effective: &Properties) -> Settings {
    REPORTED.into_iter().filter_map(|name| Some((name, effective.get(name)?.to_owned()))).collect()
}

pub(super) fn linger(effective: &Properties) -> Duration {
    let millis = effective.get("linger.ms").and_then(|it| it.parse().ok());
    Duration::from_secs_f64(millis.unwrap_or(0.0) / 1e3)
}
