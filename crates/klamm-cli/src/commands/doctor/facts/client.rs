//! The client settings in force.

use klamm::{ConsumerBuilder, Error, ProducerBuilder, Profile, Properties};
use tracing::subscriber::{NoSubscriber, set_default};

use crate::args::NO_BROKERS;

#[derive(Debug)]
pub(crate) struct Client {
    /// If the settings name a broker.
    pub(crate) builder: Option<ConsumerBuilder>,
    pub(crate) profile: Option<Profile>,
    consumer: Properties,
    producer: Properties,
}

impl Client {
    /// What the settings given to [`read`](Self::read) have to lie over.
    pub(crate) const DEFAULTS: [(&str, &str); 1] = [NO_BROKERS];

    pub(crate) fn read(given: &Properties) -> Result<Self, Error> {
        // Each builder warns that it ignores the other's properties, though here both count.
        let is_verbose = tracing::enabled!(tracing::Level::INFO);
        let _quiet = (!is_verbose).then(|| set_default(NoSubscriber::new()));
        let builder = ConsumerBuilder::from_properties(given)?;
        let consumer = builder.effective();
        let producer = ProducerBuilder::from_properties(given)?;
        let producer = producer.check().map(|()| producer.effective())?;
        let profile = match consumer.get("profile").or(producer.get("profile")) {
            Some("throughput") => Some(Profile::Throughput),
            Some("latency") => Some(Profile::Latency),
            _ => None,
        };
        let builder = (consumer.get(NO_BROKERS.0) != Some(NO_BROKERS.1)).then_some(builder);
        Ok(Self { builder, profile, consumer, producer })
    }

    /// Each value that a producer or a consumer would have for a setting. It is never a secret.
    pub(crate) fn values(&self, name: &str) -> Vec<&str> {
        let mut values =
            Vec::from_iter([&self.producer, &self.consumer].iter().filter_map(|it| it.get(name)));
        values.dedup();
        values
    }
}
