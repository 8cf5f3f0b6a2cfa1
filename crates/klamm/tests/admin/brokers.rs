//! Metadata, settings and API versions.

use klamm::{BrokerId, ErrorKind, VersionRange};
use klamm_protocol::Message;
use klamm_protocol::describe_configs::{
    DescribeConfigsResourceResult, DescribeConfigsResponse, DescribeConfigsResult,
};
use klamm_testkit::{ApiKey, Cluster, ErrorCode, Release};

use crate::{builder, cluster};

#[tokio::test]
async fn each_broker_and_topic_has_settings_of_its_own() {
    let cluster = cluster(Release::V4_3);
    let admin = builder(&cluster).admin().await.unwrap();
    let name = "num.replica.fetchers";
    cluster.set_broker_config(2, name, "4");
    for (broker, value, is_default) in [(1, "1", true), (2, "4", false), (3, "1", true)] {
        let configs = admin.broker_configs(BrokerId(broker)).await.unwrap();
        assert_eq!((configs.get(name), configs.is_default(name)), (Some(value), is_default));
    }

    cluster.set_topic_config("t", "segment.bytes", "2000000");
    // More than one request holds.
    let names = (0..250).map(|number| format!("gone-{number}")).chain(["t".to_owned()]);
    let mut topics = admin.topic_configs(names).await.unwrap();
    let configs = topics.remove("t").unwrap().unwrap();
    assert!(configs.iter().any(|it| it == ("segment.bytes", "2000000")));
    let kinds: Vec<_> = topics.into_values().map(|it| it.unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::UnknownTopic; 250]);
}

#[tokio::test]
async fn a_missing_topic_has_no_settings_though_an_old_broker_describes_it() {
    let cluster = Cluster::builder().api_versions(ApiKey::DESCRIBE_CONFIGS, 1, 1).start().unwrap();
    cluster.create_topic("t", 1);
    let described = |name: &str| DescribeConfigsResult::default().resource_name(name.into());
    answer_once(&cluster, vec![described("gone"), described("t")]);
    let admin = builder(&cluster).admin().await.unwrap();
    let topics = admin.topic_configs(["gone", "t"]).await.unwrap().into_values();
    let kinds = Vec::from_iter(topics.map(|it| it.err().map(|error| error.kind())));
    assert_eq!(kinds, [Some(ErrorKind::UnknownTopic), None]);
}

#[tokio::test]
async fn a_sensitive_value_is_dropped_even_if_the_broker_sends_it() {
    let cluster = Cluster::builder().api_versions(ApiKey::DESCRIBE_CONFIGS, 1, 1).start().unwrap();
    let entry = |name: &str, value: &str| {
        DescribeConfigsResourceResult::default().name(name.into()).value(Some(value.into()))
    };
    let entries = vec![entry("open", "shown"), entry("key", "hunter2").is_sensitive(true)];
    let result = DescribeConfigsResult::default().resource_name("1".into()).configs(entries);
    answer_once(&cluster, vec![result]);
    let admin = builder(&cluster).admin().await.unwrap();
    let shown = format!("{:?}", admin.broker_configs(BrokerId(1)).await.unwrap());
    assert!(shown.contains("shown") && !shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn a_missing_api_and_a_missing_right_differ() {
    let (old, new) = (cluster(Release::V0_10_2), cluster(Release::V4_3));
    let admin = builder(&old).admin().await.unwrap();
    let versions = admin.api_versions(BrokerId(2)).await.unwrap();
    assert_eq!(versions[&ApiKey::FETCH], VersionRange::new(0, 3));
    assert!(!versions.contains_key(&ApiKey::DESCRIBE_CONFIGS));
    let errors =
        [admin.broker_configs(BrokerId(1)).await.err(), admin.topic_configs(["t"]).await.err()];
    assert_eq!(errors.map(|it| it.unwrap().kind()), [ErrorKind::UnsupportedVersion; 2]);

    let (admin, code) =
        (builder(&new).admin().await.unwrap(), ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    new.on_next(ApiKey::DESCRIBE_CONFIGS).error(code);
    assert_eq!(
        admin.broker_configs(BrokerId(1)).await.unwrap_err().kind(),
        ErrorKind::Refused(code)
    );
}

/// In version 1.
fn answer_once(cluster: &Cluster, results: Vec<DescribeConfigsResult>) {
    let response = DescribeConfigsResponse::default().results(results);
    cluster.on_next(ApiKey::DESCRIBE_CONFIGS).edit_reply(move |reply| {
        // The size and the correlation id.
        reply.truncate(8);
        response.encode(1, reply).unwrap();
        let size = reply.len() as u32 - 4;
        reply[..4].copy_from_slice(&size.to_be_bytes());
    });
}
