#![doc = include_str!("../README.md")]

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

#[allow(unsafe_code)]
#[cfg_attr(all(target_os = "linux", target_env = "gnu", not(miri)), path = "glibc.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu", not(miri))), path = "portable.rs")]
mod hook;

static PROCESS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    // Constant and without a destructor, so that touching it never allocates.
    static THREAD: Cell<u64> = const { Cell::new(0) };
}

/// Runs `work` and counts the allocations that this thread makes meanwhile.
pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = THREAD.get();
    let result = work();
    (result, THREAD.get() - before)
}

/// The allocations that all threads have made since the process started.
pub fn in_process() -> u64 {
    PROCESS.load(Ordering::Relaxed)
}

fn count() {
    PROCESS.fetch_add(1, Ordering::Relaxed);
    THREAD.set(THREAD.get() + 1);
}
