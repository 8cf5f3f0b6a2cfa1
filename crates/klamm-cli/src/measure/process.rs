//! Counters of the whole process, over all its threads.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use stats_alloc::INSTRUMENTED_SYSTEM;

/// How many allocations were made inside [`uncounted`].
static UNCOUNTED: Mutex<u64> = Mutex::new(0);

/// Heap allocations so far. Resizing one counts as another.
pub(crate) fn allocations() -> u64 {
    let uncounted = UNCOUNTED.lock().unwrap_or_else(PoisonError::into_inner);
    all_allocations() - *uncounted
}

/// Leaves out what is allocated during a short `action` that is not under measurement.
pub(super) fn uncounted<T>(action: impl FnOnce() -> T) -> T {
    let mut uncounted = UNCOUNTED.lock().unwrap_or_else(PoisonError::into_inner);
    let before = all_allocations();
    let outcome = action();
    *uncounted += all_allocations() - before;
    outcome
}

fn all_allocations() -> u64 {
    let stats = INSTRUMENTED_SYSTEM.stats();
    (stats.allocations + stats.reallocations) as u64
}

/// CPU time so far, in user code and in the kernel.
pub(super) fn cpu_time() -> Duration {
    cpu_time::ProcessTime::now().as_duration()
}
