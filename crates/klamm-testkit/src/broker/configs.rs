//! The settings of brokers and topics, as DescribeConfigs shows them.

use std::collections::BTreeMap;

use klamm_protocol::describe_configs::ConfigSource;
use klamm_protocol::{ApiKey, BrokerId};

use super::State;
use super::topics::Topic;

pub(super) const MAX_MESSAGE_BYTES: &str = "max.message.bytes";
pub(super) const TIMESTAMP_TYPE: &str = "message.timestamp.type";
pub(super) const CLEANUP_POLICY: &str = "cleanup.policy";
const MESSAGE_MAX_BYTES: &str = "message.max.bytes";

/// Kafka's defaults: a broker's name for each setting, a topic's if it has one, and the value.
const DEFAULTS: &[(&str, Option<&str>, &str)] = &[
    ("compression.type", Some("compression.type"), "producer"),
    ("fetch.max.bytes", None, "57671680"),
    ("log.cleanup.policy", Some(CLEANUP_POLICY), "delete"),
    ("log.message.timestamp.type", Some(TIMESTAMP_TYPE), "CreateTime"),
    ("log.retention.bytes", Some("retention.bytes"), "-1"),
    ("log.segment.bytes", Some("segment.bytes"), "1073741824"),
    (MESSAGE_MAX_BYTES, Some(MAX_MESSAGE_BYTES), "1048588"),
    ("min.insync.replicas", Some("min.insync.replicas"), "1"),
    ("num.io.threads", None, "8"),
    ("num.network.threads", None, "3"),
    ("num.replica.fetchers", None, "1"),
    ("replica.fetch.max.bytes", None, "1048576"),
    ("socket.request.max.bytes", None, "104857600"),
];

/// Those that Kafka 4.0 removed.
const OLD_DEFAULTS: &[(&str, Option<&str>, &str)] = &[
    ("log.message.downconversion.enable", Some("message.downconversion.enable"), "true"),
    ("log.message.format.version", Some("message.format.version"), "3.0-IV1"),
];

/// The values that a test has set.
#[derive(Default)]
pub(crate) struct Configs(BTreeMap<String, String>);

/// The values in force, by name.
pub(super) type InForce<'a> = BTreeMap<&'a str, (&'a str, ConfigSource)>;

impl Configs {
    #[track_caller]
    pub(crate) fn set(&mut self, name: &str, value: String) {
        let is_size = [MAX_MESSAGE_BYTES, MESSAGE_MAX_BYTES].contains(&name);
        assert!(!is_size || value.parse::<usize>().is_ok(), "{name} is a size, and {value} is not");
        self.0.insert(name.to_owned(), value);
    }

    fn over<'a>(&'a self, mut base: InForce<'a>, source: ConfigSource) -> InForce<'a> {
        base.extend(self.0.iter().map(|(name, value)| (name.as_str(), (value.as_str(), source))));
        base
    }
}

impl State {
    pub(super) fn broker_configs(&self, broker: BrokerId) -> InForce<'_> {
        let defaults =
            self.defaults().map(|(name, _, value)| (name, (value, ConfigSource::DEFAULT)));
        self.broker(broker).configs.over(defaults.collect(), ConfigSource::STATIC_BROKER)
    }

    /// What a topic does not set, it takes from the broker that is asked.
    pub(super) fn topic_configs<'a>(&'a self, topic: &'a Topic, broker: BrokerId) -> InForce<'a> {
        let of_broker = self.broker_configs(broker);
        let inherited =
            self.defaults().filter_map(|(from, name, _)| Some((name?, of_broker[from])));
        topic.configs.over(inherited.collect(), ConfigSource::TOPIC)
    }

    fn defaults<'a>(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>, &'a str)> {
        let old = if self.settings.reaches(ApiKey::FETCH, 18) { &[] } else { OLD_DEFAULTS };
        DEFAULTS.iter().chain(old).copied()
    }
}
