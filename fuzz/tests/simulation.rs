//! Runs the fetch state machine through random schedules of faults, seeks and pauses.
//!
//! `KLAMM_SEEDS=100000` runs more schedules. `KLAMM_SEED=7` runs only that one and prints its trace,
//! which takes `-- --nocapture` to see if it passes.

mod seeded;

use std::panic::catch_unwind;

use klamm_fuzz::fetch::{run, run_seed, trace_seed};

const SEEDS: u64 = 2000;
const ENOUGH: u64 = 1;

/// The kinds of thing that the schedules must bring about between them.
const KINDS: [&str; 6] = [
    "append, append aborted, append empty, append flawed, append legacy, append marker, retention",
    "clean election, unclean election, broker stopped, broker moved, brokers started, topic deleted, \
     topic recreated, partition created, follower stuck, sessions evicted",
    "partition error, fetch error, omission, throttle, delay, hang-up, refusal, stale metadata, \
     hidden epochs, inflated epochs",
    "assign, unassign, seek, pause, resume, stream opened, stream dropped, reader away, chunks kept, \
     chunks dropped, sprint, race, rest, squeeze",
    "lookup, validation, long poll, read, read in session, read from follower, read refused, hint, \
     passed over, fetch refused, link failed, reply awaits memory, reader awaits memory, farewell",
    "chunk, end of partition, finished, done, partition added, reset out of range, \
     reset on truncation, reset on recreation, position lost, bad data, too large, \
     partition refused, client failed, memory held",
];

#[test]
fn random_schedules() {
    seeded::run_many(SEEDS, &KINDS, ENOUGH, run_seed, trace_seed);
}

/// Seed 106 once made offsets fall within a reply, so that the next one repeated records.
#[test]
fn mangled_replies() {
    for seed in 0..300 {
        let mut data = [1; 400];
        fastrand::Rng::with_seed(seed).fill(&mut data[1..]);
        assert!(catch_unwind(|| run(&data)).is_ok(), "the bytes from seed {seed} fail");
    }
}

seeded::regressions! {
    a_pause_during_decoding_keeps_the_chunk_back: 20,
    a_leader_that_missed_our_last_epoch_is_a_truncation: 177,
    a_leader_with_an_epoch_that_we_missed_is_asked_again: 4970,
    a_seek_after_finishing_looks_for_a_lost_leader: 1070,
    a_stale_topic_id_does_not_retire_the_true_one_for_good: 641,
    an_unread_reset_is_not_lost_to_the_next: 2228,
    a_partition_left_out_of_full_replies_backs_off: 625,
    a_throttle_in_an_old_version_is_still_an_answer: 7368,
    a_large_batch_does_not_starve_in_a_session: 49,
    a_client_that_is_not_polled_gives_up_its_queue: 665,
    the_budget_is_not_called_held_while_chunks_flow: 3417,
    leaving_a_follower_does_not_drop_its_reply: 42243,
    a_damaged_batch_past_the_stop_is_not_fetched_for_ever: 2371,
    a_chunk_accounts_for_a_marker_of_a_log_that_was_cut_unseen: 3174,
    a_batch_that_a_seek_passed_need_not_survive_an_election: 77162,
}
