//! Runs a simulation on many seeds, and checks that they bring about what they are meant to.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use klamm_fuzz::group::Counts;

/// Each kind of thing must happen in this many schedules at least.
const ENOUGH: u64 = 3;

type Run = fn(u64) -> Counts;

/// Each of `kinds` is a list with commas.
pub(crate) fn run_many(usual: u64, kinds: &[&str], run_seed: Run, trace_seed: Run) {
    if let Some(seed) = number("KLAMM_SEED") {
        trace_seed(seed);
        return;
    }
    let (seeds, next) = (number("KLAMM_SEEDS").unwrap_or(usual), AtomicU64::new(0));
    let work = || {
        let mut kinds = Vec::new();
        while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < seeds) {
            let Ok(counts) = catch_unwind(|| run_seed(seed)) else {
                next.store(seeds, Ordering::Relaxed);
                return Err(seed);
            };
            kinds.extend(counts.into_keys());
        }
        Ok(kinds)
    };
    let outcomes: Result<Vec<_>, u64> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });

    let mut schedules = Counts::new();
    for kind in outcomes.unwrap_or_else(|seed| explain(seed, trace_seed)).into_iter().flatten() {
        *schedules.entry(kind).or_default() += 1;
    }
    println!("schedules with each kind of thing: {schedules:#?}");
    let kinds = kinds.iter().flat_map(|kinds| kinds.split(", "));
    let rare: Vec<_> = kinds.filter(|kind| schedules.get(kind) < Some(&ENOUGH)).collect();
    assert!(rare.is_empty() || seeds < usual, "too few schedules brought about {rare:?}");
}

fn explain(seed: u64, trace_seed: Run) -> ! {
    let again = if catch_unwind(|| trace_seed(seed)).is_err() { "" } else { ", but only once" };
    panic!("seed {seed} fails{again}; run it alone with KLAMM_SEED={seed}");
}

fn number(variable: &str) -> Option<u64> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{variable} must be a number, not {value:?}")))
}
