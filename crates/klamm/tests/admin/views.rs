//! What a healthy cluster shows.

use klamm::{ErrorKind, GroupProtocol, IsolationLevel, Offset, TopicPartition};
use klamm_testkit::{ApiKey, Cluster, Release};

use crate::{builder, cluster, lags};

#[tokio::test]
async fn every_release_shows_groups_and_lag_and_is_left_unchanged() {
    for release in [Release::V0_10_2, Release::V3_9, Release::V4_3] {
        let cluster = cluster(release);
        cluster.set_committed("ahead", "t", 0, 9);
        cluster.move_coordinator("ahead", cluster.brokers()[2]);
        let builder = builder(&cluster).isolation_level(IsolationLevel::ReadCommitted);
        let admin = builder.group("mine").subscribe(["t"]).admin().await.unwrap();

        let groups: Vec<_> = admin.groups().await.unwrap().into_iter().map(|it| it.id).collect();
        assert_eq!(groups, ["ahead", "g"]);
        let lag = admin.lag("g").await.unwrap().unwrap();
        assert_eq!((lags(&lag), lag.total()), (vec![Some(1), Some(2), Some(3)], 6));
        assert_eq!(lags(&admin.lag("ahead").await.unwrap().unwrap()), [Some(0)]);
        assert_eq!(admin.lag("absent").await, Ok(None));
        assert_eq!(admin.describe_group("absent").await, Ok(None));
        assert_eq!(admin.lag("").await.unwrap_err().kind(), ErrorKind::Settings);

        let writes = [ApiKey::JOIN_GROUP, ApiKey::OFFSET_COMMIT, ApiKey::FETCH];
        assert_eq!(writes.map(|api| cluster.request_count(api)), [0; 3]);
    }
}

#[tokio::test]
async fn a_member_is_described_and_owns_partitions_without_commits() {
    let cluster = cluster(Release::V4_3);
    let member = builder(&cluster).group("live").instance_id("one").client_id("reader");
    let mut consumer = member.auto_commit(false).subscribe(["t"]).connect().await.unwrap();
    consumer.next_event().await.unwrap();

    let lag = builder(&cluster).admin().await.unwrap().lag("live").await.unwrap().unwrap();
    let group = lag.description.as_ref().unwrap();
    assert_eq!((&*group.state, group.protocol), ("Stable", GroupProtocol::Classic));
    assert_eq!(group.assignor.as_deref(), Some("range"));
    let owner = lag.owner(&lag.partitions[2]).unwrap();
    assert_eq!(owner.id, cluster.group("live").unwrap().members[0].id);
    assert_eq!((owner.instance_id.as_deref(), &*owner.client_id), (Some("one"), "reader"));
    assert_eq!((&*owner.host, &owner.partitions), ("/127.0.0.1", &consumer.assignment()));
    assert_eq!(lags(&lag), [None; 3]);
}

#[tokio::test]
async fn the_end_follows_the_isolation_level() {
    let cluster = cluster(Release::V4_3);
    cluster.delete_records("t", 0, 2);
    cluster.append_transactional("t", 0, 7, ["open"]);
    for (level, end) in [(IsolationLevel::ReadUncommitted, 6), (IsolationLevel::ReadCommitted, 5)] {
        let admin = builder(&cluster).isolation_level(level).admin().await.unwrap();
        let (_, range) = admin.offsets([TopicPartition::new("t", 0)]).await.pop_first().unwrap();
        assert_eq!(range.map(|it| (it.first, it.end)), Ok((Offset(2), Offset(end))));
    }
}

#[tokio::test]
async fn what_does_not_exist_is_named_and_not_created() {
    let cluster = Cluster::builder().auto_create_topics(true).start().unwrap();
    cluster.create_topic("t", 1);
    let admin = builder(&cluster).admin().await.unwrap();
    assert_eq!(admin.partitions(["t"]).await.unwrap(), [TopicPartition::new("t", 0)]);
    assert_eq!(admin.partitions(["t", "gone"]).await.unwrap_err().kind(), ErrorKind::UnknownTopic);

    let asked = [("gone", 0), ("t", 0), ("t", 1)].map(|(topic, id)| TopicPartition::new(topic, id));
    let faults = admin.offsets(asked).await.into_values().map(|it| Some(it.err()?.kind()));
    assert!(faults.eq([Some(ErrorKind::UnknownTopic), None, Some(ErrorKind::UnknownPartition)]));
    assert_eq!(cluster.topics(), ["t"]);
}
