//! DescribeConfigs, and topics that clients create.

use klamm_protocol::describe_configs::{
    ConfigSource, DescribeConfigsRequest, DescribeConfigsResource, ResourceType,
};
use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_testkit::*;

use crate::client::{Client, start};

fn describe(
    client: &mut Client,
    (kind, name): (ResourceType, &str),
    key: &str,
) -> Result<(Option<String>, ConfigSource), ErrorCode> {
    let resource = DescribeConfigsResource::default()
        .resource_type(kind)
        .resource_name(name.into())
        .configuration_keys(Some(vec![key.into()]));
    let request = DescribeConfigsRequest::default().resources(vec![resource]);
    let result = client.call(4, &request).results.remove(0);
    match &result.configs[..] {
        [config] => Ok((config.value.clone(), config.config_source)),
        _ => Err(result.error_code),
    }
}

#[test]
fn a_topic_overrides_its_broker_which_overrides_the_default() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let mut segment = || describe(&mut client, (ResourceType::TOPIC, "t"), "segment.bytes");
    assert_eq!(segment(), Ok((Some("1073741824".into()), ConfigSource::DEFAULT)));
    cluster.set_broker_config(1, "log.segment.bytes", 2);
    assert_eq!(segment(), Ok((Some("2".into()), ConfigSource::STATIC_BROKER)));
    cluster.set_topic_config("t", "segment.bytes", 3);
    assert_eq!(segment(), Ok((Some("3".into()), ConfigSource::TOPIC)));
    let missing = describe(&mut client, (ResourceType::TOPIC, "u"), "segment.bytes");
    assert_eq!(missing, Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
}

#[test]
fn a_broker_describes_only_itself_and_withholds_passwords() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    cluster.set_broker_config(1, "ssl.key.password", "secret");
    let mut broker = |id, key| describe(&mut client, (ResourceType::BROKER, id), key);
    assert_eq!(broker("1", "num.replica.fetchers"), Ok((Some("1".into()), ConfigSource::DEFAULT)));
    assert_eq!(broker("1", "ssl.key.password"), Ok((None, ConfigSource::STATIC_BROKER)));
    assert_eq!(broker("2", "num.replica.fetchers"), Err(ErrorCode::INVALID_REQUEST));
}

#[test]
fn a_topic_that_a_client_creates_has_the_default_partitions() {
    let (_cluster, mut client) = start(Cluster::builder().default_partitions(3), 1);
    let topic = MetadataRequestTopic::default().name(Some("new".into()));
    let request = MetadataRequest::default().topics(Some(vec![topic]));
    client.call(12, &request);
    assert_eq!(client.call(12, &request).topics[0].partitions.len(), 3);
}
