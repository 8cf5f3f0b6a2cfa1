use klamm_protocol::offset_commit::*;
use klamm_protocol::offset_fetch::*;
use klamm_testkit::*;

use crate::client::*;
use crate::member::Member;

const OK: ErrorCode = ErrorCode::NONE;

/// Commits `offset` for partitions 0 and 1 of "t", without membership.
fn commit_request(id: Uuid, offset: i64) -> OffsetCommitRequest {
    let partitions = [0, 1].map(|partition| {
        OffsetCommitRequestPartition::default()
            .partition_index(PartitionId(partition))
            .committed_offset(Offset(offset))
            .committed_leader_epoch(LeaderEpoch(7))
            .committed_metadata(Some("note".into()))
    });
    let topic = OffsetCommitRequestTopic::default().name("t".into()).topic_id(id);
    OffsetCommitRequest::default()
        .group_id("g".into())
        .topics(vec![topic.partitions(partitions.into())])
}

fn commit(client: &mut Client, version: i16, request: &OffsetCommitRequest) -> Vec<ErrorCode> {
    let response = client.call(version, request);
    response.topics[0].partitions.iter().map(|partition| partition.error_code).collect()
}

/// Asks for partitions 0 and 1 of "t" in both forms, or for all if there is no id.
fn fetch_request(id: Option<Uuid>) -> OffsetFetchRequest {
    let partitions = vec![PartitionId(0), PartitionId(1)];
    let older =
        OffsetFetchRequestTopic::default().name("t".into()).partition_indexes(partitions.clone());
    let newer = OffsetFetchRequestTopics::default().name("t".into()).partition_indexes(partitions);
    let group = OffsetFetchRequestGroup::default().topics(id.map(|id| vec![newer.topic_id(id)]));
    OffsetFetchRequest::default()
        .group_id("g".into())
        .topics(id.map(|_| vec![older]))
        .groups(vec![group.group_id("g".into())])
}

/// The group's code, and each partition's code and offset.
fn fetch(
    client: &mut Client,
    version: i16,
    id: Option<Uuid>,
) -> (ErrorCode, Vec<(ErrorCode, i64)>) {
    let response = client.call(version, &fetch_request(id));
    let Some(group) = response.groups.first() else {
        let partitions = response.topics.iter().flat_map(|topic| &topic.partitions);
        let partitions = partitions.map(|found| (found.error_code, found.committed_offset.0));
        return (response.error_code, partitions.collect());
    };
    let partitions = group.topics.iter().flat_map(|topic| &topic.partitions);
    (
        group.error_code,
        partitions.map(|found| (found.error_code, found.committed_offset.0)).collect(),
    )
}

#[test]
fn offsets_come_back_in_every_version() {
    for (release, versions) in [(Release::V3_9, 0..=9), (Release::V4_3, 2..=10)] {
        let (cluster, mut client) = start(Cluster::builder().release(release), 1);
        let id = cluster.topic_id("t");
        assert_eq!(fetch(&mut client, 2, id), (OK, vec![(OK, -1); 2]));
        for version in versions {
            let offset = i64::from(version) + 100;
            let codes = commit(&mut client, version, &commit_request(id.unwrap(), offset));
            assert_eq!(codes, [OK, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION]);
            assert_eq!(fetch(&mut client, version, id), (OK, vec![(OK, offset), (OK, -1)]));
            assert_eq!(fetch(&mut client, version.max(2), None), (OK, vec![(OK, offset)]));
        }
        let found = &client.call(7, &fetch_request(id)).topics[0].partitions[0];
        assert_eq!((found.committed_leader_epoch.0, found.metadata.as_deref()), (7, Some("note")));
    }
}

#[test]
fn a_test_sees_and_sets_offsets() {
    let (cluster, mut client) = start(Cluster::builder(), 2);
    let mut a = Member::alone(&cluster);
    cluster.set_committed("g", "t", 1, 3);
    assert_eq!(fetch(&mut client, 9, None), (OK, vec![(OK, 3)]));
    assert_eq!(cluster.committed("g", "t", 0), None);

    let request = commit_request(Uuid::NONE, 5).member_id(a.id.clone());
    a.client.send(9, &request.generation_id_or_member_epoch(a.generation));
    cluster.until_committed("g", "t", 1, 5).wait();
    let [first, second] = &cluster.commit_history("g")[..] else { panic!("not two commits") };
    assert_eq!((&first.member_id, first.generation, first.topic.as_str()), (&a.id, 1, "t"));
    assert_eq!((second.partition.0, second.offset.0, second.epoch.0), (1, 5, 7));
}

#[test]
fn a_topic_takes_its_offsets_with_it() {
    let (cluster, mut client) = start(Cluster::builder(), 2);
    let old = cluster.topic_id("t").unwrap();
    cluster.set_committed("g", "t", 0, 3);
    let new = cluster.recreate_topic("t");
    assert_eq!(cluster.committed("g", "t", 0), None);
    assert_eq!(commit(&mut client, 10, &commit_request(old, 1)), [ErrorCode::UNKNOWN_TOPIC_ID; 2]);
    assert_eq!(fetch(&mut client, 10, Some(old)).1, [(ErrorCode::UNKNOWN_TOPIC_ID, -1); 2]);

    assert_eq!(commit(&mut client, 10, &commit_request(new, 1)), [OK; 2]);
    assert_eq!(client.call(10, &fetch_request(None)).groups[0].topics[0].topic_id, new);
}

#[test]
fn another_broker_refuses_as_high_up_as_the_version_allows() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 2);
    cluster.move_coordinator("g", 2);
    let (id, code) = (cluster.topic_id("t"), ErrorCode::NOT_COORDINATOR);
    assert_eq!(commit(&mut client, 9, &commit_request(Uuid::NONE, 1)), [code; 2]);
    assert_eq!(fetch(&mut client, 1, id), (OK, vec![(code, -1); 2]));
    assert_eq!(fetch(&mut client, 2, id), (code, vec![]));
    assert_eq!(fetch(&mut client, 8, id), (code, vec![]));
    assert_eq!(cluster.group("g"), None);
}

#[test]
fn faults_fail_a_request_or_one_partition() {
    let (cluster, mut client) = start(Cluster::builder(), 2);
    let (id, denied) = (cluster.topic_id("t"), ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    cluster.on_next(ApiKey::OFFSET_COMMIT).error(ErrorCode::REQUEST_TIMED_OUT);
    cluster.on_next(ApiKey::OFFSET_COMMIT).partition("t", 2).close();
    cluster.on_next(ApiKey::OFFSET_COMMIT).partition("t", 1).partition_error(denied);
    let request = commit_request(id.unwrap(), 5);
    assert_eq!(commit(&mut client, 10, &request), [ErrorCode::REQUEST_TIMED_OUT; 2]);
    assert_eq!(commit(&mut client, 10, &request), [OK, denied]);
    assert_eq!(cluster.commit_history("g").len(), 1);

    let unstable = ErrorCode::UNSTABLE_OFFSET_COMMIT;
    for version in [7, 10] {
        cluster.on_next(ApiKey::OFFSET_FETCH).error(ErrorCode::GROUP_AUTHORIZATION_FAILED);
        cluster.on_next(ApiKey::OFFSET_FETCH).error(unstable);
        cluster.on_next(ApiKey::OFFSET_FETCH).partition("t", 1).partition_error(denied);
        assert_eq!(
            fetch(&mut client, version, id),
            (ErrorCode::GROUP_AUTHORIZATION_FAILED, vec![])
        );
        assert_eq!(fetch(&mut client, version, id), (OK, vec![(unstable, -1); 2]));
        assert_eq!(fetch(&mut client, version, id), (OK, vec![(OK, 5), (denied, -1)]));
    }
}
