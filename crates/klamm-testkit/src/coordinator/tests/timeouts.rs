use GroupState::*;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_session_ends_unless_a_heartbeat_or_a_commit_renews_it() {
    let (mut bench, [a, b, c]) = Bench::stable([(); 3].map(|()| Client::new()));
    bench.pass(SESSION - TICK);
    assert_eq!((bench.heartbeat(&a), bench.commit(&b, 1)), (OK, OK));
    bench.pass(TICK);
    assert_eq!([&a, &b, &c].map(|c| bench.heartbeat(c)), [REBALANCING, REBALANCING, UNKNOWN]);
}

#[test]
fn a_request_does_not_wait_for_the_driver_to_notice_the_time() {
    let (mut bench, [a]) = Bench::stable([Client::new()]);
    bench.now += SESSION;
    assert_eq!(bench.heartbeat(&a), UNKNOWN);
}

#[test]
fn a_member_that_does_not_rejoin_is_dropped_and_one_that_waits_is_not() {
    let (mut bench, [a, mut b]) = Bench::stable([Client::new(), Client::new()]);
    bench.machine.rebalance("g", bench.now);
    let ticket = bench.join(&b);
    bench.pass_with_heartbeats(REBALANCE - SECOND, &[&a]);
    assert!(bench.is_held(ticket));
    bench.pass(SECOND);
    assert_eq!(bench.joined(&mut b, ticket).leader, b.id());
    assert_eq!((bench.summary(), bench.heartbeat(&a)), ((CompletingRebalance, 3, 1), UNKNOWN));
}

#[test]
fn in_v0_the_session_timeout_is_the_rebalance_timeout() {
    let (mut bench, [a]) = Bench::stable([Client::new().speaking(0)]);
    bench.machine.rebalance("g", bench.now);
    bench.pass_with_heartbeats(SESSION, &[&a]);
    assert_eq!(bench.summary(), (Empty, 2, 0));
}

#[test]
fn a_member_that_never_syncs_is_dropped() {
    for idler in 0..2 {
        let (mut bench, mut clients) = Bench::stable([Client::new(), Client::new()]);
        bench.machine.rebalance("g", bench.now);
        bench.join_all(&mut clients);
        let (idler, other) = (&clients[idler], &clients[1 - idler]);
        bench.sync(other);
        bench.pass_with_heartbeats(REBALANCE, &[idler, other]);
        assert_eq!((bench.heartbeat(idler), bench.heartbeat(other)), (UNKNOWN, REBALANCING));
    }
}

#[test]
fn a_group_whose_members_have_all_synced_stays_stable() {
    let (mut bench, [a, b]) = Bench::stable([Client::new(), Client::new()]);
    bench.pass_with_heartbeats(REBALANCE * 2, &[&a, &b]);
    assert_eq!(bench.summary(), (Stable, 2, 2));
}

#[test]
fn an_id_that_is_never_used_holds_up_a_rebalance_for_one_session() {
    let (mut bench, [mut a]) = Bench::stable([Client::new()]);
    let mut b = Client::new().speaking(9);
    bench.join_at_once(&mut b);
    let ticket = bench.join(&a);
    bench.pass(SESSION - TICK);
    assert!(bench.is_held(ticket));
    bench.pass(TICK);
    assert_eq!(bench.joined(&mut a, ticket).members.len(), 1);
    assert_eq!(bench.join_at_once(&mut b).error_code, UNKNOWN);
}

#[test]
fn a_first_join_is_given_up_after_five_minutes() {
    let (mut bench, [a]) = Bench::stable([Client::new()]);
    let mut b = Client::new();
    b.join.rebalance_timeout_ms = i32::MAX;
    let ticket = bench.join(&b);
    bench.pass_with_heartbeats(300 * SECOND, &[&a]);
    assert_eq!(bench.joined(&mut b, ticket).error_code, UNKNOWN);
}

#[test]
fn the_initial_delay_starts_again_while_members_come() {
    let mut bench =
        Bench::new(Settings { initial_rebalance_delay: 3 * SECOND, ..Settings::default() });
    bench.join(&Client::new());
    bench.pass(2 * SECOND);
    bench.join(&Client::new());
    bench.pass(4 * SECOND - TICK);
    assert_eq!(bench.summary(), (PreparingRebalance, 0, 2));
    bench.pass(TICK);
    assert_eq!(bench.summary(), (CompletingRebalance, 1, 2));
}

#[test]
fn the_initial_delay_ends_with_the_rebalance_timeout() {
    let mut bench =
        Bench::new(Settings { initial_rebalance_delay: Duration::MAX, ..Settings::default() });
    bench.join(&Client::new());
    bench.join(&Client::new());
    bench.pass(REBALANCE);
    assert_eq!(bench.summary(), (CompletingRebalance, 1, 2));
}

#[test]
fn no_time_to_rebalance_does_not_make_the_machine_spin() {
    let mut hasty = Client::named("a");
    let (mut bench, [a]) = Bench::stable([hasty.clone()]);
    hasty.join.rebalance_timeout_ms = -1;
    bench.join_at_once(&mut hasty);
    bench.machine.rebalance("g", bench.now);
    bench.machine.handle_timeout(bench.now);
    assert!(bench.machine.next_deadline() > Some(bench.now));
    assert_eq!(bench.heartbeat(&a), ErrorCode::FENCED_INSTANCE_ID);
}
