//! The settings of brokers and topics, by DescribeConfigs.

use std::collections::{BTreeMap, BTreeSet};

use klamm_protocol::Request;
use klamm_protocol::describe_configs::{
    ConfigSource, DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResourceResult,
    DescribeConfigsResponse, DescribeConfigsResult, ResourceType,
};

use super::{Admin, refused};
use crate::{BrokerId, Error, ErrorCode, ErrorKind};

/// A topic's settings take some 2 KiB, so this keeps a reply far below any limit on frames.
const TOPICS_PER_REQUEST: usize = 200;
/// Before Kafka 2.0, a topic that does not exist is described as having the defaults.
const KNOWS_TOPICS_FROM: crate::ApiVersion = 2;

/// The settings in force on one broker or topic.
///
/// It holds no secret: a value is dropped on arrival if the broker calls it sensitive.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Configs(BTreeMap<String, Config>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Config {
    value: String,
    is_default: bool,
}

impl Configs {
    /// A setting's value, or `None` if it is unknown, unset or secret.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|config| &*config.value)
    }

    /// Whether a setting has a value that is Kafka's default, because nobody has set it.
    pub fn is_default(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|config| config.is_default)
    }

    /// Each name that has a value, in order, with that value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, config)| (&**name, &*config.value))
    }
}

impl Admin {
    /// One broker's settings.
    ///
    /// The error's kind is [`UnsupportedVersion`](ErrorKind::UnsupportedVersion) before Kafka 0.11,
    /// and [`Refused`](ErrorKind::Refused) if the client lacks the right.
    pub async fn broker_configs(&self, broker: BrokerId) -> Result<Configs, Error> {
        let name = broker.to_string();
        let request = request(ResourceType::BROKER, std::slice::from_ref(&name));
        let attempt = || async {
            let mut connection = self.connect_to(broker).await?;
            let version = connection
                .outbox()
                .version::<DescribeConfigsRequest>(DescribeConfigsRequest::VERSIONS);
            let version = version.map_err(|error| error.at(connection.address()))?;
            let response = connection.call(version, &request).await?;
            self.pool.put(connection);
            configs(&format!("broker {name}"), by_name(response).remove(&name))
        };
        self.patience().retry(attempt).await
    }

    /// The settings of these topics. One that does not exist, or that the client may not describe,
    /// gets an error of its own. The kinds are as in [`broker_configs`](Self::broker_configs).
    pub async fn topic_configs(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<BTreeMap<String, Result<Configs, Error>>, Error> {
        let names = Vec::from_iter(BTreeSet::from_iter(topics.into_iter().map(Into::into)));
        let mut answers = BTreeMap::new();
        for names in names.chunks(TOPICS_PER_REQUEST) {
            let request = request(ResourceType::TOPIC, names);
            let attempt = || async {
                Ok(self.cluster().call(DescribeConfigsRequest::VERSIONS, &request).await?)
            };
            let (response, version) = self.patience().retry(attempt).await?;
            let mut results = by_name(response);
            if version < KNOWS_TOPICS_FROM {
                for topic in self.metadata(names).await?.topics {
                    if let (Some(code @ ErrorCode::UNKNOWN_TOPIC_OR_PARTITION), Some(result)) =
                        (topic.error, results.get_mut(&topic.name))
                    {
                        result.error_code = code;
                    }
                }
            }
            for name in names {
                let answer = configs(&format!("topic {name}"), results.remove(name));
                answers.insert(name.clone(), answer);
            }
        }
        Ok(answers)
    }
}

fn request(kind: ResourceType, names: &[String]) -> DescribeConfigsRequest {
    // An old broker takes an empty list of keys to mean none.
    let all = DescribeConfigsResource::default().resource_type(kind).configuration_keys(None);
    let resources = names.iter().map(|name| all.clone().resource_name(name.clone()));
    DescribeConfigsRequest::default().resources(resources.collect())
}

fn by_name(response: DescribeConfigsResponse) -> BTreeMap<String, DescribeConfigsResult> {
    response.results.into_iter().map(|result| (result.resource_name.clone(), result)).collect()
}

fn configs(whose: &str, result: Option<DescribeConfigsResult>) -> Result<Configs, Error> {
    let Some(result) = result else {
        let message = format_args!("the answer leaves out the settings of {whose}");
        return Err(Error::new(ErrorKind::Protocol, message));
    };
    match result.error_code {
        ErrorCode::NONE => Ok(Configs(result.configs.into_iter().filter_map(config).collect())),
        ErrorCode::UNKNOWN_TOPIC_OR_PARTITION => {
            Err(Error::new(ErrorKind::UnknownTopic, format_args!("{whose} does not exist")))
        }
        code => Err(refused(&format!("cannot read the settings of {whose}"), code)),
    }
}

fn config(entry: DescribeConfigsResourceResult) -> Option<(String, Config)> {
    let is_default = entry.is_default || entry.config_source == ConfigSource::DEFAULT;
    Some((entry.name, Config { value: entry.value.filter(|_| !entry.is_sensitive)?, is_default }))
}
