use std::time::Duration;

use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::describe_groups::DescribeGroupsRequest;
use klamm_protocol::find_coordinator::FindCoordinatorRequest;
use klamm_protocol::leave_group::{LeaveGroupRequest, MemberIdentity};
use klamm_protocol::list_groups::ListGroupsRequest;
use klamm_protocol::sync_group::SyncGroupRequest;
use klamm_testkit::*;

use crate::client::*;
use crate::member::Member;

const OK: ErrorCode = ErrorCode::NONE;
const LOADING: ErrorCode = ErrorCode::COORDINATOR_LOAD_IN_PROGRESS;
const UNKNOWN: ErrorCode = ErrorCode::UNKNOWN_MEMBER_ID;

fn find(client: &mut Client, version: i16) -> (ErrorCode, BrokerId, i32) {
    let request =
        FindCoordinatorRequest::default().key("g".into()).coordinator_keys(vec!["g".into()]);
    let response = client.call(version, &request);
    match response.coordinators.first() {
        Some(found) => (found.error_code, found.node_id, found.port),
        None => (response.error_code, response.node_id, response.port),
    }
}

/// The top-level code, and each member's.
fn leave(member: &mut Member, version: i16) -> (ErrorCode, Vec<ErrorCode>) {
    let request = LeaveGroupRequest::default()
        .group_id("g".into())
        .member_id(member.id.clone())
        .members(vec![MemberIdentity::default().member_id(member.id.clone())]);
    let response = member.client.call(version, &request);
    (response.error_code, response.members.iter().map(|member| member.error_code).collect())
}

fn describe(group: &str) -> DescribeGroupsRequest {
    DescribeGroupsRequest::default().groups(vec![group.into()])
}

#[test]
fn two_members_share_a_topic() {
    for release in [Release::V0_10_2, Release::V3_9, Release::V4_3] {
        let (cluster, _) = start(Cluster::builder().brokers(3).release(release), 2);
        assert_eq!(cluster.group("g"), None);
        let (mut a, mut b) = (Member::alone(&cluster), Member::connect(&cluster));
        b.send_join();
        cluster.until_group("g", |group| group.members.len() == 2).wait();
        assert!(b.client.has_nothing_to_read());
        assert_eq!(a.heartbeat(), ErrorCode::REBALANCE_IN_PROGRESS);
        a.send_join();
        assert_eq!((a.receive_join().members.len(), b.receive_join().members.len()), (2, 0));
        assert_eq!(a.heartbeat().is_ok(), release != Release::V0_10_2);

        b.client.send(0, &b.sync_request(&[]));
        cluster.until_group("g", |group| group.members[1].is_waiting).wait();
        let sync = a.sync_request(&[&a.id, &b.id]);
        a.client.call(0, &sync);
        assert_eq!(
            b.client.receive::<SyncGroupRequest>(0).assignment,
            sync.assignments[1].assignment
        );

        let group = cluster.group("g").unwrap();
        assert!(group.is_stable_with(2));
        assert_eq!((group.generation, group.leader), (2, Some(a.id)));
        let seen = &group.members[1];
        assert_eq!((&seen.id, seen.client_id.as_str()), (&b.id, "test"));
        assert_eq!(seen.subscribed, ["t"]);
        assert_eq!(seen.assigned, [("t".into(), PartitionId(1))]);
    }
}

#[test]
fn a_member_can_come_and_go_in_every_version() {
    let (cluster, _) = start(Cluster::builder(), 1);
    for version in 0..=9 {
        let mut a = Member::connect(&cluster);
        let mut joined = a.client.call(version, &a.join_request());
        if version >= 4 {
            assert_eq!(joined.error_code, ErrorCode::MEMBER_ID_REQUIRED);
            assert_eq!(joined.protocol_name.is_none(), version >= 7);
            a.id = joined.member_id;
            joined = a.client.call(version, &a.join_request());
        }
        assert_eq!(joined.protocol_name.as_deref(), Some("range"));
        (a.id, a.generation) = (joined.member_id, joined.generation_id);
        assert_eq!(a.client.call(version.min(5), &a.sync_request(&[])).error_code, OK);
        assert_eq!(a.client.call(version.min(4), &a.heartbeat_request()).error_code, OK);
        assert_eq!(leave(&mut a, version.min(5)).0, OK);
        assert_eq!(cluster.group("g").unwrap().state, GroupState::Empty);
    }
}

#[test]
fn each_release_has_its_versions_and_its_longest_session() {
    for (release, newest, code) in
        [(Release::V0_10_2, 1, ErrorCode::INVALID_SESSION_TIMEOUT), (Release::V4_3, 9, OK)]
    {
        let (cluster, mut client) = start(Cluster::builder().release(release), 1);
        let apis = client.call(0, &ApiVersionsRequest::default());
        assert_eq!(apis.versions(ApiKey::JOIN_GROUP).unwrap().max, newest);
        assert_eq!(apis.versions(ApiKey::CONSUMER_GROUP_HEARTBEAT), None);
        let join = Member::connect(&cluster).join_request().session_timeout_ms(300_001);
        assert_eq!(client.call(1, &join).error_code, code);
    }
}

#[test]
fn delays_and_sessions_run_out_without_any_request() {
    let builder = Cluster::builder()
        .initial_rebalance_delay(Duration::from_millis(1))
        .session_timeouts(Duration::ZERO, Duration::MAX);
    let (cluster, mut client) = start(builder, 1);
    let join = Member::connect(&cluster).join_request().session_timeout_ms(1);
    assert_eq!(client.call(1, &join).generation_id, 1);
    cluster.until_group("g", |group| group.state == GroupState::Empty).wait();
}

#[test]
fn a_test_can_force_a_rebalance_and_expire_a_member() {
    let (cluster, _) = start(Cluster::builder(), 1);
    let (mut a, mut b) = (Member::alone(&cluster), Member::connect(&cluster));
    cluster.rebalance("g");
    assert_eq!(a.heartbeat(), ErrorCode::REBALANCE_IN_PROGRESS);
    b.send_join();
    cluster.until_group("g", |group| group.members.len() == 2).wait();
    cluster.expire_member("g", &a.id);
    assert_eq!((b.receive_join().members.len(), a.heartbeat()), (1, UNKNOWN));
}

#[test]
fn a_member_whose_connection_has_closed_still_counts_as_joined() {
    let (cluster, _) = start(Cluster::builder(), 1);
    let (mut a, mut b) = (Member::alone(&cluster), Member::connect(&cluster));
    b.send_join();
    cluster.until_group("g", |group| group.members.len() == 2).wait();
    drop(b);
    cluster.until_open_connections(1).wait();
    a.send_join();
    assert_eq!(a.receive_join().members.len(), 2);
}

#[test]
fn the_longest_client_name_still_gives_a_usable_id() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let name = Some("ö".repeat(16_383));
    let join = Member::connect(&cluster).join_request().group_instance_id(name.clone());
    assert_eq!(client.call(5, &join).members[0].group_instance_id, name);
}

#[test]
fn only_the_coordinator_answers_for_a_group() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    cluster.move_coordinator("g", 2);
    let (mut a, mut b) = (Member::alone(&cluster), Member::connect(&cluster));
    for version in 0..=6 {
        assert_eq!(find(&mut client, version), (OK, BrokerId(2), cluster.address(2).port().into()));
    }
    assert_eq!(client.call(4, &a.heartbeat_request()).error_code, ErrorCode::NOT_COORDINATOR);
    assert_eq!(client.call(6, &describe("g")).groups[0].error_code, ErrorCode::NOT_COORDINATOR);
    assert_eq!(client.call(5, &ListGroupsRequest::default()).groups, []);

    b.send_join();
    cluster.until_group("g", |group| group.members.len() == 2).wait();
    cluster.move_coordinator("g", 1);
    assert_eq!([b.receive_join().error_code, a.heartbeat()], [ErrorCode::NOT_COORDINATOR; 2]);
    assert_eq!(client.call(4, &a.heartbeat_request()).error_code, OK);
}

#[test]
fn a_group_waits_for_its_stopped_broker() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    cluster.move_coordinator("g", 2);
    let mut a = Member::alone(&cluster);
    cluster.stop_broker(2);
    assert_eq!(find(&mut client, 6), (ErrorCode::COORDINATOR_NOT_AVAILABLE, BrokerId::NONE, -1));
    cluster.restart_broker(2).unwrap();
    a.client = Client::connect(&cluster, 2);
    assert_eq!(a.heartbeat(), OK);
}

#[test]
fn groups_are_described_and_listed() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let a = Member::alone(&cluster);
    cluster.set_committed("offsets only", "t", 0, 1);
    for version in 0..=6 {
        let group = client.call(version, &describe("g")).groups.remove(0);
        assert_eq!([group.group_state, group.protocol_data], ["Stable", "range"]);
        assert_eq!(group.members[0].member_metadata, a.join_request().protocols[0].metadata);
        let missing = client.call(version, &describe("other")).groups.remove(0);
        assert_eq!(
            (missing.group_state.as_str(), missing.error_code.is_ok()),
            ("Dead", version < 6)
        );
    }
    let mut list = |version, request: ListGroupsRequest| {
        Vec::from_iter(client.call(version, &request).groups.into_iter().map(|g| g.group_id))
    };
    assert_eq!(list(0, ListGroupsRequest::default()), ["g", "offsets only"]);
    assert_eq!(list(4, ListGroupsRequest::default().states_filter(vec!["stable".into()])), ["g"]);
    assert!(list(5, ListGroupsRequest::default().types_filter(vec!["consumer".into()])).is_empty());

    cluster.rebalance("g");
    assert_eq!(client.call(6, &describe("g")).groups[0].members[0].member_assignment, []);
}

#[test]
fn a_scripted_error_goes_where_kafka_puts_it_and_changes_nothing() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let mut a = Member::alone(&cluster);
    let before = cluster.group("g");
    for api in [
        ApiKey::FIND_COORDINATOR,
        ApiKey::JOIN_GROUP,
        ApiKey::SYNC_GROUP,
        ApiKey::HEARTBEAT,
        ApiKey::LEAVE_GROUP,
        ApiKey::DESCRIBE_GROUPS,
        ApiKey::LIST_GROUPS,
    ] {
        cluster.on_next(api).always().error(LOADING);
    }
    assert_eq!([3, 4].map(|version| find(&mut client, version).0), [LOADING; 2]);
    assert_eq!(client.call(9, &a.join_request()).error_code, LOADING);
    assert_eq!(client.call(5, &a.sync_request(&[])).error_code, LOADING);
    assert_eq!(a.heartbeat(), LOADING);
    assert_eq!(leave(&mut a, 3), (LOADING, vec![]));
    assert_eq!(client.call(6, &describe("g")).groups[0].error_code, LOADING);
    let listed = client.call(5, &ListGroupsRequest::default());
    assert_eq!((listed.error_code, listed.groups.len()), (LOADING, 0));

    cluster.clear_faults();
    cluster.on_next(ApiKey::LEAVE_GROUP).times(2).error(UNKNOWN);
    assert_eq!([leave(&mut a, 2), leave(&mut a, 3)], [(UNKNOWN, vec![]), (OK, vec![UNKNOWN])]);
    assert_eq!(cluster.group("g"), before);
}

#[test]
fn a_join_can_be_lost_held_or_throttled() {
    let (cluster, _) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::JOIN_GROUP).close();
    let mut lost = Member::connect(&cluster);
    lost.send_join();
    assert!(lost.client.is_closed());
    assert_eq!(cluster.group("g"), None);

    let hold = cluster.on_next(ApiKey::JOIN_GROUP).hold();
    let mut a = Member::connect(&cluster);
    a.send_join();
    hold.until_held().wait();
    assert_eq!(cluster.group("g").unwrap().state, GroupState::CompletingRebalance);
    assert!(a.client.has_nothing_to_read());
    hold.release();
    assert_eq!(a.receive_join().generation_id, 1);

    cluster.on_next(ApiKey::JOIN_GROUP).throttle(Duration::from_secs(600));
    assert_eq!(a.client.call(3, &a.join_request()).throttle_time_ms, 600_000);
}
