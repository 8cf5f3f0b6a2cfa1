//! Counters of the whole process, over all its threads.

use std::alloc::System;
use std::time::Duration;

use stats_alloc::StatsAlloc;

#[global_allocator]
static ALLOCATOR: StatsAlloc<System> = StatsAlloc::system();

/// Heap allocations so far. Resizing one counts as another.
pub(crate) fn allocations() -> u64 {
    let stats = ALLOCATOR.stats();
    (stats.allocations + stats.reallocations) as u64
}

/// CPU time so far, in user code and in the kernel.
pub(super) fn cpu_time() -> Duration {
    cpu_time::ProcessTime::now().as_duration()
}
