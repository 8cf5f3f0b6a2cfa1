use klamm_protocol::list_offsets::*;
use klamm_protocol::offset_for_leader_epoch::*;
use klamm_testkit::*;

use crate::client::*;

fn look_up(timestamp: i64) -> ListOffsetsRequest {
    let partitions = vec![ListOffsetsPartition::default().timestamp(timestamp)];
    let topic = ListOffsetsTopic::default().name("t".into()).partitions(partitions);
    ListOffsetsRequest::default().replica_id(BrokerId::NONE).topics(vec![topic])
}

fn list(
    client: &mut Client,
    version: i16,
    request: ListOffsetsRequest,
) -> ListOffsetsPartitionResponse {
    client.call(version, &request).topics.remove(0).partitions.remove(0)
}

fn end_of_epoch(client: &mut Client, epoch: i32) -> (i32, i64) {
    let partitions = vec![OffsetForLeaderPartition::default().leader_epoch(LeaderEpoch(epoch))];
    let topic = OffsetForLeaderTopic::default().topic("t".into()).partitions(partitions);
    let response = client.call(4, &OffsetForLeaderEpochRequest::default().topics(vec![topic]));
    let end = &response.topics[0].partitions[0];
    assert_eq!(end.error_code, ErrorCode::NONE);
    (end.leader_epoch.0, end.end_offset.0)
}

#[test]
fn every_version_finds_both_ends() {
    let (cluster, mut client) =
        start(Cluster::builder().api_versions(ApiKey::LIST_OFFSETS, 0, 11), 1);
    cluster.append("t", 0, ["a", "b", "c"]);
    cluster.delete_records("t", 0, 1);
    for (timestamp, offset) in [(EARLIEST_TIMESTAMP, Offset(1)), (LATEST_TIMESTAMP, Offset(3))] {
        assert_eq!(list(&mut client, 0, look_up(timestamp)).old_style_offsets, [offset]);
        for version in 1..=11 {
            assert_eq!(list(&mut client, version, look_up(timestamp)).offset, offset);
        }
    }
}

#[test]
fn a_time_finds_the_first_record_that_is_as_new() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let records = |times: [i64; 3]| times.map(|time| NewRecord::new().timestamp(time));
    cluster.append("t", 0, records([10, 30, 20]));
    cluster.append_with("t", 0, BatchOptions::default().codec(Codec::Lz4), records([25, 50, 40]));
    cluster.delete_records("t", 0, 1);
    let found = [0, 20, 31, 51, MAX_TIMESTAMP].map(|time| {
        let found = list(&mut client, 7, look_up(time));
        (found.offset.0, found.timestamp)
    });
    assert_eq!(found, [(1, 30), (1, 30), (4, 50), (-1, -1), (4, 50)]);
    assert_eq!(
        list(&mut client, 6, look_up(MAX_TIMESTAMP)).error_code,
        ErrorCode::UNSUPPORTED_VERSION
    );
}

#[test]
fn read_committed_finds_nothing_in_an_open_transaction() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append_transactional("t", 0, 7, ["a"]);
    let found = [LATEST_TIMESTAMP, 0].map(|time| {
        list(&mut client, 2, look_up(time).isolation_level(IsolationLevel::ReadCommitted)).offset.0
    });
    assert_eq!(found, [0, -1]);
}

#[test]
fn only_the_leader_lists_offsets_and_only_once() {
    let (cluster, mut leader) = start(Cluster::builder().brokers(2).replicated(true), 1);
    let found = list(&mut Client::connect(&cluster, 2), 7, look_up(0));
    assert_eq!(found.error_code, ErrorCode::NOT_LEADER_OR_FOLLOWER);
    let mut twice = look_up(0);
    twice.topics.extend(look_up(0).topics);
    assert_eq!(list(&mut leader, 7, twice).error_code, ErrorCode::INVALID_REQUEST);
}

#[test]
fn an_unclean_election_shows_as_an_epoch_that_ends_early() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["0", "1"]);
    cluster.append("t", 0, ["2", "3"]);
    cluster.move_leader("t", 0, 1);
    cluster.append("t", 0, ["4"]);
    assert_eq!([0, 1, 2].map(|epoch| end_of_epoch(&mut client, epoch)), [(0, 4), (1, 5), (-1, -1)]);

    assert_eq!(cluster.elect_unclean("t", 0, 1, 3), Offset(2));
    cluster.append("t", 0, ["2", "3", "4", "5"]);
    assert_eq!([0, 1, 2].map(|epoch| end_of_epoch(&mut client, epoch)), [(0, 2), (0, 2), (2, 6)]);
    assert_eq!(last_offsets(client.fetch(12, at(0, 0))), [1, 5]);

    let mut after = |epoch, offset| {
        let data = client.fetch(12, at(0, offset).last_fetched_epoch(LeaderEpoch(epoch)));
        (data.diverging_epoch.end_offset.0, last_offsets(data))
    };
    assert_eq!([after(0, 2), after(0, 4), after(1, 2)], [(-1, vec![5]), (2, vec![]), (2, vec![])]);
}
