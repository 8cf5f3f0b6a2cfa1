//! The standard library's primitives, or loom's when it checks this crate.

use std::sync::PoisonError;
#[cfg(not(loom))]
pub(crate) use std::sync::{Arc, Mutex, MutexGuard};

#[cfg(loom)]
pub(crate) use loom::sync::{Arc, Mutex, MutexGuard};

/// Locks, poisoned or not. Returns run in `Drop`, where a second panic would abort, and the only
/// foreign code that runs under a lock, a waker's `clone`, finds the state consistent.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
