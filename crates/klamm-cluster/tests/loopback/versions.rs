//! Agreeing on the version of each API.

use klamm_cluster::ErrorKind;
use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::{ApiKey, VersionRange};
use klamm_testkit::{Cluster as Brokers, Release};

use crate::common::{address, assert_fails, connect};

fn versions_sent(brokers: &Brokers, api: ApiKey) -> Vec<i16> {
    brokers.requests(api).iter().map(|request| request.version).collect()
}

#[tokio::test]
async fn api_versions_steps_down_on_the_same_connection() {
    for (builder, expected) in [
        (Brokers::builder(), &[4][..]),
        (Brokers::builder().api_versions(ApiKey::API_VERSIONS, 0, 3), &[4, 3]),
        (Brokers::builder().release(Release::V0_10_2), &[4, 0]),
    ] {
        let brokers = builder.start().unwrap();
        connect(brokers.address(1), None, None).await.unwrap();
        assert_eq!(versions_sent(&brokers, ApiKey::API_VERSIONS), expected);
        assert_eq!(brokers.accepted_connections(), 1);
    }
}

#[tokio::test]
async fn stepping_down_ends_when_every_version_is_refused() {
    let brokers = Brokers::start().unwrap();
    brokers
        .on_next(ApiKey::API_VERSIONS)
        .always()
        .error(klamm_protocol::ErrorCode::UNSUPPORTED_VERSION);
    let refused = connect(brokers.address(1), None, None).await;
    assert_fails(refused, ErrorKind::Protocol, "refused ApiVersions");
}

#[tokio::test]
async fn each_api_is_held_to_its_own_minimum_and_maximum() {
    let builder = Brokers::builder().api_versions(ApiKey::METADATA, 7, 9);
    let brokers = builder.api_versions(ApiKey::FETCH, 13, 16).start().unwrap();
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    assert_eq!(versions_sent(&brokers, ApiKey::METADATA), [9]);

    let mut connection = cluster.open(&address(brokers.address(1))).await.unwrap();
    let outbox = connection.outbox();
    let up_to = |max| outbox.version::<FetchRequest>(VersionRange::new(0, max));
    assert_eq!([up_to(99), up_to(13)], [Ok(16), Ok(13)]);
    assert_fails(up_to(12), ErrorKind::UnsupportedVersion, "of Fetch");
}

#[tokio::test]
async fn no_version_in_common_names_the_api() {
    for builder in [
        Brokers::builder().api_versions(ApiKey::METADATA, 0, 0),
        Brokers::builder().without_api(ApiKey::METADATA),
    ] {
        let brokers = builder.start().unwrap();
        let refused = connect(brokers.address(1), None, None).await;
        assert_fails(refused, ErrorKind::UnsupportedVersion, "of Metadata");
    }
}
