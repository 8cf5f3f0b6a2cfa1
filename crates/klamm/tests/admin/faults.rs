//! Faults that pass, and faults that stay.

use std::time::Duration;

use klamm::ErrorKind;
use klamm_testkit::{ApiKey, ErrorCode, Release};

use crate::{builder, cluster, lags};

const SHORT: Duration = Duration::from_secs(1);

#[tokio::test]
async fn passing_faults_are_retried() {
    let cluster = cluster(Release::V4_3);
    let admin = builder(&cluster).admin().await.unwrap();
    cluster.on_next(ApiKey::LIST_GROUPS).error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    cluster.on_next(ApiKey::FIND_COORDINATOR).error(ErrorCode::COORDINATOR_NOT_AVAILABLE);
    cluster.on_next(ApiKey::DESCRIBE_GROUPS).error(ErrorCode::NOT_COORDINATOR);
    cluster.on_next(ApiKey::OFFSET_FETCH).close();
    assert_eq!(admin.groups().await.unwrap().len(), 1);

    let reply = cluster.on_next(ApiKey::LIST_OFFSETS).partition("t", 1).hold();
    let move_leader = async {
        reply.until_held().await;
        cluster.move_leader("t", 1, cluster.brokers()[0]);
        reply.release();
    };
    let (lag, ()) = tokio::join!(admin.lag("g"), move_leader);
    assert_eq!(lags(&lag.unwrap().unwrap()), [Some(1), Some(2), Some(3)]);
}

#[tokio::test]
async fn a_missing_or_silent_leader_spoils_only_its_partition() {
    for is_stopped in [true, false] {
        let cluster = cluster(Release::V4_3);
        let broker = cluster.leader("t", 1);
        if is_stopped {
            cluster.stop_broker(broker);
        } else {
            cluster.on_next(ApiKey::LIST_OFFSETS).broker(broker).always().never_answer();
        }
        let admin = builder(&cluster).request_timeout(SHORT).admin().await.unwrap();
        let lag = admin.lag("g").await.unwrap().unwrap();
        assert_eq!((lags(&lag), lag.total()), (vec![Some(1), None, Some(3)], 4));
        let error = lag.partitions[1].offsets.as_ref().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        assert_eq!(error.to_string().contains("t-1 has no leader"), is_stopped, "{error}");
    }
}

#[tokio::test]
async fn a_refusal_is_final_and_a_lasting_fault_times_out() {
    let cluster = cluster(Release::V4_3);
    let admin = builder(&cluster).request_timeout(SHORT).admin().await.unwrap();
    let code = ErrorCode::GROUP_AUTHORIZATION_FAILED;
    cluster.on_next(ApiKey::OFFSET_FETCH).error(code);
    assert_eq!(admin.lag("g").await.unwrap_err().kind(), ErrorKind::Refused(code));

    cluster.on_next(ApiKey::OFFSET_FETCH).always().error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    let error = admin.committed("g").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    assert!(error.to_string().contains("COORDINATOR_LOAD_IN_PROGRESS"), "{error}");
}

#[tokio::test]
async fn a_topic_without_timestamps_has_no_record_at_any_time() {
    let cluster = cluster(Release::V3_9);
    let admin = builder(&cluster).admin().await.unwrap();
    cluster.on_next(ApiKey::LIST_OFFSETS).error(ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT);
    let found = admin.offsets_at([klamm::TopicPartition::new("t", 0)], 0).await;
    assert_eq!(Vec::from_iter(found.into_values()), [Ok(None)]);
}

#[tokio::test]
async fn connections_that_the_brokers_have_closed_cost_one_retry_in_all() {
    let cluster = klamm_testkit::Cluster::builder().brokers(5).start().unwrap();
    let admin = builder(&cluster).admin().await.unwrap();
    admin.groups().await.unwrap();
    cluster.brokers().into_iter().for_each(|broker| cluster.drop_connections(broker));
    admin.groups().await.unwrap();
    assert_eq!(cluster.request_count(ApiKey::LIST_GROUPS), 10);
}
