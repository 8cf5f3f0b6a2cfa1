//! Runs a simulation on many seeds, and checks that they bring about what they are meant to.

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use klamm_fuzz::fetch::Counts;

/// Schedules that once showed a fault, for the `trace_seed` in scope. A change to the simulation's
/// choices gives a seed another meaning; undo the fix and run more seeds to find it anew.
#[allow(unused_macros, reason = "not every simulation has any")]
macro_rules! regressions {
    ($($name:ident: $seed:literal,)*) => {$(
        #[test]
        fn $name() {
            trace_seed($seed);
        }
    )*};
}
#[allow(unused_imports)]
pub(crate) use regressions;

/// Each of `kinds` is a list with commas, and each kind must happen in `enough` schedules at least.
pub(crate) fn run_many(
    usual: u64,
    kinds: &[&str],
    enough: u64,
    run_seed: fn(u64) -> Counts,
    trace_seed: fn(u64) -> Counts,
) {
    if let Some(seed) = number("KLAMM_SEED") {
        trace_seed(seed);
        return;
    }
    let (seeds, next) = (number("KLAMM_SEEDS").unwrap_or(usual), AtomicU64::new(0));
    let work = || {
        let mut kinds = Vec::new();
        while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < seeds) {
            let Ok(seen) = catch_unwind(|| run_seed(seed)) else {
                next.store(seeds, Ordering::Relaxed);
                return Err(seed);
            };
            kinds.extend(seen.into_keys());
        }
        Ok(kinds)
    };
    let outcomes: Result<Vec<_>, u64> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });

    let mut schedules = BTreeMap::<_, u64>::new();
    for kind in outcomes.unwrap_or_else(|seed| explain(seed, trace_seed)).into_iter().flatten() {
        *schedules.entry(kind).or_default() += 1;
    }
    println!("schedules with each kind of thing: {schedules:#?}");
    let kinds = kinds.iter().flat_map(|kinds| kinds.split(", "));
    let rare: Vec<_> = kinds.filter(|kind| schedules.get(kind) < Some(&enough)).collect();
    assert!(rare.is_empty() || seeds < usual, "too few schedules brought about {rare:?}");
}

fn explain(seed: u64, trace_seed: fn(u64) -> Counts) -> ! {
    let again = if catch_unwind(|| trace_seed(seed)).is_err() { "" } else { ", but only once" };
    panic!("seed {seed} fails{again}; run it alone with KLAMM_SEED={seed}");
}

fn number(variable: &str) -> Option<u64> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{variable} must be a number, not {value:?}")))
}
