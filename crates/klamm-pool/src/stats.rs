//! Snapshots of what a budget or a pool holds.

/// A [`Budget`](crate::Budget) at one moment. `in_use + idle` is never above `limit`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BudgetStats {
    /// The limit, in bytes.
    pub limit: usize,
    /// The bytes of all reservations, buffers and leases, overdrafts apart.
    pub in_use: usize,
    /// The bytes that pools keep for reuse.
    pub idle: usize,
    /// The bytes of the outstanding overdrafts, which are outside the limit.
    pub overdrawn: usize,
    /// The most that `in_use + overdrawn` has been.
    pub peak: usize,
    /// How many reservations and buffers have come back. If it stands still while a request waits,
    /// the holders are not letting go.
    pub releases: u64,
    /// How many tasks wait for room. One that has given up counts until the next release.
    pub waiting: usize,
}

/// A [`BufferPool`](crate::BufferPool) at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The requests that an idle buffer served.
    pub hits: u64,
    /// The requests that allocated, overdrafts included.
    pub misses: u64,
    /// The capacity of the buffers that are out, the overdraft included.
    pub in_use_bytes: usize,
    /// The capacity of the buffers kept for reuse.
    pub idle_bytes: usize,
}

impl PoolStats {
    pub(crate) fn record_hit(&mut self, capacity: usize) {
        self.hits += 1;
        self.in_use_bytes += capacity;
    }

    pub(crate) fn record_miss(&mut self, capacity: usize) {
        self.misses += 1;
        self.in_use_bytes += capacity;
    }
}

/// An [`ObjectPool`](crate::ObjectPool) at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectPoolStats {
    /// The requests that an idle object served.
    pub hits: u64,
    /// The requests that made a new object.
    pub misses: u64,
    /// The size of the objects kept for reuse, with what they hold on the heap.
    pub idle_bytes: usize,
}
