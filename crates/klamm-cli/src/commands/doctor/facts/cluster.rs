//! What the brokers say of themselves and their topics.

use std::collections::BTreeMap;

use klamm::{
    Address, Admin, ApiKey, BrokerId, Configs, ConsumerBuilder, Error, ErrorCode, ErrorKind,
    VersionRange,
};
use tokio::task::JoinSet;

use super::{Config, Fact, Group, lag};
use crate::commands::doctor::size::Size;

#[derive(Debug)]
pub(crate) struct Cluster {
    pub(super) id: Option<String>,
    pub(crate) brokers: Vec<Broker>,
    /// Without Kafka's own topics, whose settings it chooses.
    pub(crate) topics: Fact<BTreeMap<String, Fact<Config>>>,
    pub(crate) groups: Fact<Vec<Group>>,
}

#[derive(Debug)]
pub(crate) struct Broker {
    pub(crate) id: BrokerId,
    pub(crate) address: Address,
    pub(crate) is_reached: bool,
    pub(crate) versions: Fact<Versions>,
    pub(crate) config: Fact<Config>,
    /// Whether `config` is only what its file on this host says.
    pub(crate) is_from_file: bool,
    /// Known if it is on this host.
    pub(crate) page_cache: Option<Size>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Versions {
    pub(crate) fetch: VersionRange,
    pub(crate) produce: VersionRange,
}

impl Cluster {
    /// Fails only if the cluster cannot be reached at all.
    pub(crate) async fn read(builder: &ConsumerBuilder) -> Result<Self, Error> {
        let admin = builder.clone().admin().await?;
        let metadata = admin.all_metadata().await?;
        let mut calls = JoinSet::new();
        for broker in &metadata.brokers {
            calls.spawn(Broker::read(admin.clone(), broker.id, broker.address.clone()));
        }
        let names = metadata.topics.iter().filter(|it| !it.is_internal).map(|it| &it.name);
        let (mut brokers, topics, groups) = tokio::join!(
            calls.join_all(),
            admin.topic_configs(names),
            lag::read(&admin, builder, &metadata)
        );
        brokers.sort_by_key(|broker| broker.id);
        let topics = topics.map(|it| it.into_iter().map(|(name, it)| (name, config(it))).collect());
        Ok(Self { id: metadata.cluster_id, brokers, topics: topics.map_err(no_config), groups })
    }

    /// The topic that takes the largest message, and that size.
    pub(super) fn largest_message(&self) -> Option<(Size, String)> {
        let sizes = self.topics.iter().flatten().filter_map(|(name, config)| {
            Some((Size(config.as_ref().ok()?.number("max.message.bytes").ok()??), name.clone()))
        });
        sizes.max()
    }
}

impl Broker {
    async fn read(admin: Admin, id: BrokerId, address: Address) -> Self {
        let (apis, configs) = tokio::join!(admin.api_versions(id), admin.broker_configs(id));
        let is_silence =
            |it: &Error| matches!(it.kind(), ErrorKind::Unreachable | ErrorKind::TimedOut);
        let is_reached = !apis.as_ref().is_err_and(is_silence);
        let versions = apis.map_err(|error| error.to_string()).and_then(|apis| {
            let both = apis.get(&ApiKey::FETCH).zip(apis.get(&ApiKey::PRODUCE));
            let (&fetch, &produce) = both.ok_or("it offers no Fetch or no Produce")?;
            Ok(Versions { fetch, produce })
        });
        Self {
            id,
            address,
            is_reached,
            versions,
            config: config(configs),
            is_from_file: false,
            page_cache: None,
        }
    }
}

fn config(answer: Result<Configs, Error>) -> Fact<Config> {
    answer.map(|configs| Config::new(|name| configs.get(name))).map_err(no_config)
}

fn no_config(error: Error) -> String {
    let denied = |on| format!("this client lacks the DescribeConfigs ACL on the {on}");
    match error.kind() {
        ErrorKind::UnsupportedVersion => "there is no DescribeConfigs before Kafka 0.11".to_owned(),
        ErrorKind::Refused(ErrorCode::CLUSTER_AUTHORIZATION_FAILED) => denied("cluster"),
        ErrorKind::Refused(ErrorCode::TOPIC_AUTHORIZATION_FAILED) => denied("topic"),
        _ => error.to_string(),
    }
}
