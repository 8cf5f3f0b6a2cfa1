//! Runs groups of member state machines through random schedules of joins, closes and faults.
//!
//! `KLAMM_SEEDS=100000` runs more schedules. `KLAMM_SEED=7` runs only that one and prints its trace,
//! which takes `-- --nocapture` to see if it passes.

mod seeded;

use klamm_fuzz::group::{run_seed, trace_seed};

const SEEDS: u64 = 300;
const ENOUGH: u64 = 3;

const KINDS: [&str; 6] = [
    "member started, killed, suspended, stalled, subscription changed, seek, partition added",
    "coordinator moved, coordinator restarted, lookup failed, black hole, packet dropped, \
     packet delayed, connection reset, request orphaned, request overtaken",
    "assigned, revoking, revoked, lost, commit stalled, others flow on, mark too late, probe",
    "commit, commit of offsets, read, close, call timed out, call for a lost partition, \
     record repeated, commit went back",
    "static return, fenced, instance unreleased, stepped out, ambush",
    "withheld, previous epoch, revocation overdue",
];

#[test]
fn random_schedules() {
    seeded::run_many(SEEDS, &KINDS, ENOUGH, run_seed, trace_seed);
}

seeded::regressions! {
    a_suspended_member_without_partitions_rejoins: 4,
    a_coordinator_that_moves_before_the_sync_costs_no_partition: 115,
    heartbeats_do_not_outlast_a_missed_rebalance: 169,
    a_loading_coordinator_does_not_vouch_for_an_old_assignment: 259,
    a_member_falls_back_to_the_generation_that_was_stored: 526,
    a_new_static_id_that_was_not_stored_is_not_fenced: 2345,
    a_commit_after_an_unheard_revocation_fails: 2630,
    an_assignment_that_went_to_an_overtaken_heartbeat_is_repeated: 3875,
    heartbeats_do_not_outlast_an_overdue_revocation: 3977,
    a_join_that_succeeds_restarts_the_rebalance_timeout: 4155,
}
