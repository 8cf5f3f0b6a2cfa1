//! Objects of one type, reused with their allocations.

use std::collections::VecDeque;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::recycle::Recycle;
use crate::stats::ObjectPoolStats;
use crate::sync::{Arc, Mutex, lock};

/// Lends objects that come back cleared, with their allocations intact. Clones share the pool.
///
/// It never refuses or waits. Only what it keeps is bounded, because an object grows while it is
/// out, where the pool cannot see it.
pub struct ObjectPool<T> {
    store: Arc<Mutex<Store<T>>>,
}

/// No method of `T`, its `drop` included, runs while this is locked.
struct Store<T> {
    /// Each object with its size, the last one returned at the back.
    idle: VecDeque<(T, usize)>,
    /// How many at the front have not been out since the previous trim.
    unused: usize,
    lent: usize,
    max_idle_bytes: usize,
    stats: ObjectPoolStats,
}

impl<T: Recycle + Default> ObjectPool<T> {
    /// A pool that keeps at most `max_idle_bytes`, and drops an object that would take it past that.
    ///
    /// An object counts as its own size plus its [`heap_bytes`](Recycle::heap_bytes), so that empty
    /// ones are bounded too.
    pub fn new(max_idle_bytes: usize) -> Self {
        let stats = ObjectPoolStats::default();
        let store = Store { idle: VecDeque::new(), unused: 0, lent: 0, max_idle_bytes, stats };
        Self { store: Arc::new(Mutex::new(store)) }
    }

    /// The object that was returned last, or else a new one.
    pub fn get(&self) -> Pooled<T> {
        let idle = lock(&self.store).lend();
        Pooled { object: Some(idle.unwrap_or_default()), pool: self.clone() }
    }
}

impl<T> ObjectPool<T> {
    /// The hits and misses so far, and what is kept now.
    pub fn stats(&self) -> ObjectPoolStats {
        lock(&self.store).stats
    }

    /// Drops the objects that have not been out since the previous call. Call it periodically.
    /// Never allocates.
    pub fn trim(&self) {
        loop {
            let Some(unused) = lock(&self.store).trim_one() else { return };
            drop(unused);
        }
    }
}

impl<T> Clone for ObjectPool<T> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone() }
    }
}

impl<T> fmt::Debug for ObjectPool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ObjectPool").field(&self.stats()).finish()
    }
}

impl<T> Store<T> {
    const INLINE_BYTES: usize = if size_of::<T>() == 0 { 1 } else { size_of::<T>() };

    fn lend(&mut self) -> Option<T> {
        self.lent += 1;
        let Some((object, bytes)) = self.idle.pop_back() else {
            self.stats.misses += 1;
            // Make room for its return now: all objects may first be idle long after warm-up.
            self.idle.reserve(self.lent.min(self.max_idle_bytes / Self::INLINE_BYTES));
            return None;
        };
        self.stats.hits += 1;
        self.stats.idle_bytes -= bytes;
        self.unused = self.unused.min(self.idle.len());
        Some(object)
    }

    /// Hands the object back if there is no room for it.
    fn take_back(&mut self, object: T, heap_bytes: usize) -> Option<T> {
        self.lent -= 1;
        let bytes = heap_bytes.saturating_add(Self::INLINE_BYTES);
        if bytes > self.max_idle_bytes - self.stats.idle_bytes {
            return Some(object);
        }
        self.stats.idle_bytes += bytes;
        self.idle.push_back((object, bytes));
        None
    }

    /// Takes out an unused object. When none is left, the next period begins.
    fn trim_one(&mut self) -> Option<T> {
        if self.unused == 0 {
            self.unused = self.idle.len();
            return None;
        }
        let (object, bytes) = self.idle.pop_front()?;
        self.unused -= 1;
        self.stats.idle_bytes -= bytes;
        Some(object)
    }
}

/// An object from an [`ObjectPool`]. Dropping this clears the object and returns it.
///
/// ```
/// # let pool = klamm_pool::ObjectPool::<String>::new(1024);
/// let mut text = pool.get();
/// text.push_str("in time");
/// drop(text);
/// ```
/// It cannot be used after its return:
/// ```compile_fail,E0382
/// # let pool = klamm_pool::ObjectPool::<String>::new(1024);
/// let mut text = pool.get();
/// drop(text);
/// text.push_str("too late");
/// ```
/// Nor can it be returned twice:
/// ```compile_fail,E0382
/// # let pool = klamm_pool::ObjectPool::<String>::new(1024);
/// let text = pool.get();
/// drop(text);
/// drop(text);
/// ```
pub struct Pooled<T: Recycle> {
    /// `None` only inside `drop`.
    object: Option<T>,
    pool: ObjectPool<T>,
}

impl<T: Recycle> Drop for Pooled<T> {
    fn drop(&mut self) {
        let Some(mut object) = self.object.take() else { return };
        object.clear();
        let heap_bytes = object.heap_bytes();
        let surplus = lock(&self.pool.store).take_back(object, heap_bytes);
        drop(surplus);
    }
}

impl<T: Recycle> Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.object.as_ref().expect("the object stays until the drop")
    }
}

impl<T: Recycle> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.object.as_mut().expect("the object stays until the drop")
    }
}

impl<T: Recycle + fmt::Debug> fmt::Debug for Pooled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::panic::catch_unwind;

    use super::ObjectPool;

    #[test]
    fn a_poisoned_lock_does_not_stop_a_return() {
        let pool = ObjectPool::<String>::new(1024);
        let mut text = pool.get();
        text.push_str("left over");
        let address = text.as_ptr();

        catch_unwind(|| {
            let _guard = pool.store.lock();
            panic!("poison");
        })
        .unwrap_err();
        assert!(pool.store.is_poisoned());

        drop(text);
        let text = pool.get();
        assert_eq!((text.as_ptr(), text.as_str()), (address, ""));
    }
}
