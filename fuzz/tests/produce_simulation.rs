//! Runs the producer's state machine through random schedules of records and faults.
//!
//! `KLAMM_SEEDS=100000` runs more schedules. `KLAMM_SEED=7` runs only that one and prints its trace,
//! which takes `-- --nocapture` to see if it passes.

mod seeded;

use klamm_fuzz::produce::{run_seed, trace_seed};

const SEEDS: u64 = 300;
const ENOUGH: u64 = 3;

const KINDS: [&str; 3] = [
    "connection refused, connection reset, black hole, request timed out, zombie request",
    "leader moved, snapshot loaded, limit lowered, error before append, error after append, throttle",
    "delivered, delivered without offset, failed, failed in doubt, written in doubt, expired, \
     too large, no memory, flushed, new epoch, sequence wrapped, probe",
];

#[test]
fn random_schedules() {
    seeded::run_many(SEEDS, &KINDS, ENOUGH, run_seed, trace_seed);
}
