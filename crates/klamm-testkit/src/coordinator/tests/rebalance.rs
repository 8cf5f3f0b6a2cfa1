use GroupState::*;

use super::*;

#[test]
fn a_join_is_held_for_the_others_and_a_sync_for_the_leader() {
    let (mut bench, [mut a]) = Bench::stable([Client::new()]);
    let mut b = Client::new();
    let ticket = bench.join(&b);
    assert!(bench.is_held(ticket));
    assert_eq!(bench.summary(), (PreparingRebalance, 1, 2));
    assert_eq!(
        (bench.heartbeat(&a), bench.sync_at_once(&a).error_code),
        (REBALANCING, REBALANCING)
    );

    let (to_a, to_b) = (bench.join_at_once(&mut a), bench.joined(&mut b, ticket));
    assert_eq!((to_a.members.len(), to_b.members.len(), to_b.leader), (2, 0, a.id()));
    assert_eq!((bench.summary(), bench.heartbeat(&b)), ((CompletingRebalance, 2, 2), OK));

    let ticket = bench.sync(&b);
    assert!(bench.is_held(ticket));
    assert_eq!(bench.sync_at_once(&a).assignment, a.id().as_bytes());
    assert_eq!(bench.synced(ticket).assignment, b.id().as_bytes());
    assert_eq!(bench.summary(), (Stable, 2, 2));
}

#[test]
fn from_v4_a_new_member_is_first_given_its_id() {
    let mut bench = Bench::new(Settings::default());
    let mut a = Client::new().speaking(4);
    assert_eq!(bench.join_at_once(&mut a).error_code, ErrorCode::MEMBER_ID_REQUIRED);
    assert_eq!((a.id().as_str(), bench.summary()), ("client-00000001", (Empty, 0, 0)));
    assert_eq!(bench.join_at_once(&mut a).generation_id, 1);

    a.join.member_id = "made up".into();
    assert_eq!(bench.join_at_once(&mut a).error_code, UNKNOWN);
}

#[test]
fn the_most_voted_common_assignor_wins() {
    let vote = |offers: [&[&str]; 3]| {
        let (bench, _) = Bench::stable(offers.map(|names| Client::new().offering(names)));
        bench.view().assignor.unwrap()
    };
    assert_eq!(vote([&["x", "y"], &["y", "x"], &["y", "x"]]), "y");
    assert_eq!(vote([&["x", "y"], &["x", "y"], &["y"]]), "y");
    assert_eq!(vote([&["x", "y", "z"], &["y", "z", "x"], &["z", "x", "y"]]), "x");
}

#[test]
fn a_join_that_does_not_fit_leaves_the_group_alone() {
    let (mut bench, _) = Bench::stable([Client::new()]);
    let mut check = |change: fn(&mut JoinGroupRequest), expected| {
        let mut client = Client::new();
        change(&mut client.join);
        assert_eq!(bench.join_at_once(&mut client).error_code, expected);
        assert_eq!(bench.summary(), (Stable, 1, 1));
    };
    check(|join| join.protocols[0].name = "sticky".into(), ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    check(|join| join.protocols.clear(), ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    check(|join| join.protocol_type = "connect".into(), ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    check(|join| join.group_id.clear(), ErrorCode::INVALID_GROUP_ID);
    check(|join| join.session_timeout_ms = 5_999, ErrorCode::INVALID_SESSION_TIMEOUT);
    check(|join| join.session_timeout_ms = 1_800_001, ErrorCode::INVALID_SESSION_TIMEOUT);
    check(|join| join.session_timeout_ms = i32::MIN, ErrorCode::INVALID_SESSION_TIMEOUT);
}

#[test]
fn a_rejoin_rebalances_only_from_the_leader_or_with_news() {
    let (mut bench, [a, mut b]) = Bench::stable([Client::new(), Client::new()]);
    assert_eq!(bench.join_at_once(&mut b).generation_id, 2);
    assert_eq!(bench.view().state, Stable);
    bench.join(&a);
    assert_eq!(bench.view().state, PreparingRebalance);

    assert_eq!(bench.join_at_once(&mut b).generation_id, 3);
    assert_eq!(bench.join_at_once(&mut a.clone()).members.len(), 2, "its reply may have been lost");
    b.join.protocols[0].metadata = "other topics".into();
    bench.join(&b);
    assert_eq!(bench.summary(), (PreparingRebalance, 3, 2));
}

#[test]
fn a_newcomer_ends_the_wait_for_the_leader() {
    let (mut bench, mut clients) = Bench::stable([Client::new(), Client::new()]);
    bench.machine.rebalance("g", bench.now);
    bench.join_all(&mut clients);
    let ticket = bench.sync(&clients[1]);
    bench.join(&Client::new());
    assert_eq!(bench.synced(ticket).error_code, REBALANCING);
}

#[test]
fn a_sync_has_to_match_the_generation_and_the_protocol() {
    let (mut bench, [a]) = Bench::stable([Client::new()]);
    for (request, expected) in [
        (a.sync_request().generation_id(0), ErrorCode::ILLEGAL_GENERATION),
        (a.sync_request().member_id("nobody".into()), UNKNOWN),
        (a.sync_request().protocol_name(Some("x".into())), ErrorCode::INCONSISTENT_GROUP_PROTOCOL),
        (a.sync_request().protocol_type(Some("x".into())), ErrorCode::INCONSISTENT_GROUP_PROTOCOL),
        (a.sync_request().protocol_name(Some("range".into())), OK),
    ] {
        let ticket = bench.machine.sync(&request, bench.at(5));
        assert_eq!(bench.synced(ticket).error_code, expected);
    }
}

#[test]
fn leaving_hands_on_the_lead_and_at_last_empties_the_group() {
    let (mut bench, [a, mut b]) = Bench::stable([Client::new(), Client::new()]);
    assert_eq!([bench.leave(&a), bench.leave(&a)], [OK, UNKNOWN]);
    assert_eq!(bench.join_at_once(&mut b).leader, b.id());
    assert_eq!(bench.leave(&b), OK);
    assert_eq!((bench.summary(), bench.view().assignor), ((Empty, 4, 0), None));
    assert_eq!(bench.machine.next_deadline(), None);
}

#[test]
fn every_held_request_is_answered_unless_abandoned() {
    let (mut bench, [a, _b]) = Bench::stable([Client::new(), Client::new()]);
    let tickets = [bench.join(&a), bench.join(&a), bench.join(&a)];
    bench.machine.abandon(tickets[1]);
    assert!(bench.machine.expire_member("g", &a.id(), bench.now));
    let replies = std::iter::from_fn(|| match bench.machine.poll_reply()? {
        (ticket, Reply::Join(response)) => Some((ticket, response.error_code)),
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(replies), [(tickets[0], REBALANCING), (tickets[2], UNKNOWN)]);
}

#[test]
fn a_new_coordinator_takes_up_the_last_stable_generation() {
    let (mut bench, [a]) = Bench::stable([Client::new()]);
    let mut b = Client::new();
    let ticket = bench.join(&b);
    bench.machine.unload("g");
    assert_eq!(bench.joined(&mut b, ticket).error_code, ErrorCode::NOT_COORDINATOR);
    bench.pass(SESSION * 100);
    assert_eq!(bench.heartbeat(&a), ErrorCode::NOT_COORDINATOR);

    bench.machine.load("g", bench.now);
    assert_eq!(bench.machine.next_deadline(), Some(bench.now + SESSION));
    assert_eq!((bench.summary(), bench.heartbeat(&a)), ((Stable, 1, 1), OK));
    assert_eq!(bench.join_at_once(&mut b).error_code, UNKNOWN);
}

#[test]
fn an_old_broker_refuses_heartbeats_between_join_and_sync() {
    let mut bench =
        Bench::new(Settings { refuses_heartbeats_before_sync: true, ..Settings::default() });
    let mut a = Client::new();
    bench.join_at_once(&mut a);
    assert_eq!(bench.heartbeat(&a), REBALANCING);
    bench.sync(&a);
    assert_eq!(bench.heartbeat(&a), OK);
}
