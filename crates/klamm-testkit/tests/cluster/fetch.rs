use std::time::{Duration, Instant};

use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_testkit::*;

use crate::client::*;

#[test]
fn every_version_gets_whole_batches_from_the_one_that_holds_the_offset() {
    let (cluster, mut client) = start(Cluster::builder().api_versions(ApiKey::FETCH, 0, 18), 1);
    for _ in 0..3 {
        cluster.append("t", 0, ["a", "b"]);
    }
    let request = request_by_id(cluster.topic_id("t").unwrap(), &[at(0, 3)]);
    for version in 0..=18 {
        let data = only(client.call(version, &request));
        assert_eq!(
            (last_offsets(data), data.high_watermark),
            (vec![3, 5], Offset(6)),
            "v{version}"
        );
    }
}

#[test]
fn offsets_outside_the_log_are_out_of_range() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["a", "b", "c"]);
    cluster.delete_records("t", 0, 2);
    for offset in [-1, 1, 4] {
        let data = client.fetch(12, at(0, offset));
        assert_eq!(
            (data.error_code, data.high_watermark),
            (ErrorCode::OFFSET_OUT_OF_RANGE, Offset::NONE)
        );
    }
    let data = client.fetch(12, at(0, 2));
    assert_eq!((last_offsets(data), data.log_start_offset), (vec![2], Offset(2)));
    assert_eq!(last_offsets(client.fetch(12, at(0, 3))), []);
}

#[test]
fn unknown_topics_and_partitions_are_errors() {
    let (_cluster, mut client) = start(Cluster::builder(), 1);
    assert_eq!(client.fetch(12, at(1, 0)).error_code, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION);
    let data = only(client.call(13, &request_by_id(Uuid([7; 16]), &[at(0, 0)])));
    assert_eq!(data.error_code, ErrorCode::UNKNOWN_TOPIC_ID);
}

#[test]
fn limits_cut_off_tails_but_never_the_first_batch() {
    let (cluster, mut client) = start(Cluster::builder().release(Release::V3_9), 3);
    for partition in [1, 1, 2, 2] {
        cluster.append("t", partition, [[0; 1000]]);
    }
    let batch = client.fetch(4, at(1, 1)).records.unwrap().len();
    let mut lens = |version, partition_limit: usize, limit: usize| {
        let partitions = [0, 1, 2].map(|id| at(id, 0).partition_max_bytes(partition_limit as i32));
        let response = client.call(version, &request(&partitions).max_bytes(limit as i32));
        Vec::from_iter(results(response).iter().map(|data| data.records.unwrap().len()))
    };
    assert_eq!(lens(4, batch + 10, 1 << 20), [0, batch + 10, batch + 10]);
    assert_eq!(lens(4, 1 << 20, 3 * batch + 5), [0, 2 * batch, batch + 5]);
    assert_eq!(lens(4, 1 << 20, 2 * batch + 5), [0, 2 * batch, 0]);
    assert_eq!(lens(3, 10, 10), [0, batch, 0]);
    assert_eq!(lens(2, 10, 10), [0, 10, 10], "before v3 the limit is hard");
}

#[test]
fn a_long_poll_waits_for_its_bytes_and_holds_up_the_connection() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    client.send(12, &request(&[at(0, 0)]).max_wait_ms(FOR_EVER_MS).min_bytes(1000));
    client.send(12, &MetadataRequest::default());
    cluster.until_waiting_fetches(1).wait();
    cluster.append("t", 0, ["too little"]);

    // A round trip on another connection gives the broker its chance to answer too soon.
    Client::connect(&cluster, 1).metadata();
    assert!(client.has_nothing_to_read());
    assert_eq!(cluster.request_count(ApiKey::METADATA), 1);

    cluster.append("t", 0, [[0; 1000]]);
    assert_eq!(last_offsets(only(client.receive::<FetchRequest<'_>>(12))), [0, 1]);
    client.receive::<MetadataRequest>(12);
}

#[test]
fn a_long_poll_ends_at_its_deadline() {
    let (_cluster, mut client) = start(Cluster::builder(), 1);
    let start = Instant::now();
    assert_eq!(last_offsets(only(client.call(12, &request(&[at(0, 0)]).max_wait_ms(30)))), []);
    assert!(start.elapsed() >= Duration::from_millis(30));
}

#[test]
fn a_leader_move_ends_a_long_poll_with_a_hint() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    let request =
        request_by_id(cluster.topic_id("t").unwrap(), &[at(0, 0)]).max_wait_ms(FOR_EVER_MS);
    client.send(16, &request);
    cluster.until_waiting_fetches(1).wait();
    let epoch = cluster.move_leader("t", 0, 2);

    let response = client.receive::<FetchRequest<'_>>(16);
    let (data, endpoint) = (only(response), response.node_endpoints.iter().next().unwrap());
    assert_eq!(data.error_code, ErrorCode::NOT_LEADER_OR_FOLLOWER);
    assert_eq!(
        (data.current_leader.leader_id, data.current_leader.leader_epoch),
        (BrokerId(2), epoch)
    );
    assert_eq!(format!("{}:{}", endpoint.host, endpoint.port), cluster.address(2).to_string());
    assert_eq!(only(client.call(15, &request)).current_leader.leader_id, BrokerId::NONE);
}

#[test]
fn the_clients_leader_epoch_has_to_match() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.move_leader("t", 0, 1);
    let codes = [-1, 0, 1, 2].map(|epoch| {
        client.fetch(12, at(0, 0).current_leader_epoch(LeaderEpoch(epoch))).error_code
    });
    let (ok, fenced) = (ErrorCode::NONE, ErrorCode::FENCED_LEADER_EPOCH);
    assert_eq!(codes, [ok, fenced, ok, ErrorCode::UNKNOWN_LEADER_EPOCH]);
}

#[test]
fn the_leader_sends_a_client_to_the_follower_in_its_rack() {
    let (cluster, mut leader) = start(Cluster::builder().racks(["a", "b", "c"]), 1);
    cluster.append("t", 0, ["x"]);
    let from = |rack| request(&[at(0, 0)]).rack_id(rack).max_wait_ms(FOR_EVER_MS);
    let answer = |client: &mut Client, rack| {
        let data = only(client.call(11, &from(rack)));
        (data.preferred_read_replica.0, last_offsets(data))
    };
    assert_eq!(answer(&mut leader, "c"), (3, vec![]));
    assert_eq!(answer(&mut leader, "a"), (-1, vec![0]));
    assert_eq!(answer(&mut leader, "elsewhere"), (-1, vec![0]));

    let mut follower = Client::connect(&cluster, 3);
    assert_eq!(answer(&mut follower, "c"), (-1, vec![0]));
    assert_eq!(follower.fetch(10, at(0, 0)).error_code, ErrorCode::NOT_LEADER_OR_FOLLOWER);
    cluster.stop_broker(3);
    assert_eq!(answer(&mut leader, "c"), (-1, vec![0]));
}
