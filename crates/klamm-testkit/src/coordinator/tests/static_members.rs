use GroupState::*;

use super::*;

const FENCED: ErrorCode = ErrorCode::FENCED_INSTANCE_ID;

#[test]
fn a_restart_takes_over_without_a_rebalance_and_fences_the_old_process() {
    let (mut bench, [_a, old]) = Bench::stable([Client::named("a"), Client::named("b")]);
    let mut new = Client::named("b");
    new.join.protocols[0].metadata = "other topics".into();
    let response = bench.join_at_once(&mut new);
    assert_eq!((response.error_code, response.skip_assignment), (OK, false));
    assert_eq!(bench.sync_at_once(&new).assignment, old.id().as_bytes());
    assert_eq!(bench.summary(), (Stable, 2, 2));

    assert_eq!([bench.heartbeat(&old), bench.commit(&old, 1), bench.leave(&old)], [FENCED; 3]);
    assert_eq!(bench.sync_at_once(&old).error_code, FENCED);
    assert_eq!(bench.join_at_once(&mut old.clone()).error_code, FENCED);

    bench.machine.unload("g");
    bench.machine.load("g", bench.now);
    assert_eq!((bench.heartbeat(&new), bench.heartbeat(&old)), (OK, FENCED));
}

#[test]
fn a_leader_that_restarts_is_kept_from_assigning() {
    let (mut bench, _) = Bench::stable([Client::named("a"), Client::named("b")]);
    let mut second = Client::named("a");
    let response = bench.join_at_once(&mut second);
    assert!(response.skip_assignment);
    assert_eq!((response.leader, response.members.len()), (second.id(), 2));

    let mut third = Client::named("a").speaking(8);
    let response = bench.join_at_once(&mut third);
    assert_eq!((response.leader, response.members.len()), (second.id(), 0));
    assert_eq!(bench.view().leader, Some(third.id()));
}

#[test]
fn a_restart_that_changes_the_vote_rebalances() {
    let (mut bench, _) = Bench::stable([Client::named("a").offering(&["x", "y"])]);
    let response = bench.join_at_once(&mut Client::named("a").offering(&["y"]));
    assert_eq!((response.generation_id, response.protocol_name), (2, Some("y".into())));
}

#[test]
fn a_restart_during_a_rebalance_fences_the_held_request() {
    let (mut bench, [mut a, mut old]) = Bench::stable([Client::named("a"), Client::named("b")]);
    bench.machine.rebalance("g", bench.now);
    let mut new = Client::named("b");
    let tickets = [bench.join(&old), bench.join(&new)];
    assert_eq!(bench.joined(&mut old, tickets[0]).error_code, FENCED);
    bench.join_at_once(&mut a);
    assert_eq!(bench.joined(&mut new, tickets[1]).generation_id, 3);

    let ticket = bench.sync(&new);
    bench.join(&Client::named("b"));
    assert_eq!(bench.synced(ticket).error_code, FENCED);
    assert_eq!(bench.summary(), (PreparingRebalance, 3, 2));
}

#[test]
fn a_static_member_outlasts_the_rebalance_timeout_but_not_as_leader() {
    let (mut bench, [a, mut b]) = Bench::stable([Client::named("a"), Client::new()]);
    bench.machine.rebalance("g", bench.now);
    let ticket = bench.join(&b);
    bench.pass_with_heartbeats(REBALANCE, &[&a]);
    let response = bench.joined(&mut b, ticket);
    assert_eq!((response.leader, response.members.len()), (b.id(), 2));
    assert_eq!(bench.heartbeat(&a), ErrorCode::ILLEGAL_GENERATION);
}

#[test]
fn an_instance_id_alone_is_enough_to_remove_a_member() {
    let (mut bench, [a]) = Bench::stable([Client::named("a")]);
    assert_eq!(bench.leave(&Client::named("b")), UNKNOWN);
    assert_eq!(bench.leave(&Client::named("a")), OK);
    assert_eq!(bench.heartbeat(&a), UNKNOWN);
}
