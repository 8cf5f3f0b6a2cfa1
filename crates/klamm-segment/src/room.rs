//! How cursors share the input memory without deadlock.
//!
//! A cursor holds a buffer in one of two ways. It *takes* one to fill it and hand it on within the
//! same call, and waits its turn for that. It *keeps* one between calls (read-ahead, the start of a
//! cut batch, undecided transactions) only under a [`Claim`], which is never waited for. Claims
//! cover about half of the memory at most, so cursors that nobody polls cannot block the others.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use klamm_chunk::Memory;
use klamm_pool::{Buffer, BufferPool};

#[derive(Debug)]
pub(crate) struct Room {
    pool: BufferPool,
    limit: usize,
    claimed: AtomicUsize,
    readers: AtomicUsize,
    tickets: AtomicU64,
    /// Only the first waits on the pool, which by itself grants in no order.
    queue: Mutex<VecDeque<(Ticket, Waker)>>,
}

/// Names one cursor in the queue for memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket(u64);

/// The right to keep some bytes, until this is dropped.
#[derive(Debug)]
pub(crate) struct Claim {
    room: Arc<Room>,
    bytes: usize,
}

/// Counts one reader among those that share the room, until it is dropped.
#[derive(Debug)]
pub(crate) struct Seat(Arc<Room>);

/// Leaves the queue when it is dropped.
#[derive(Debug)]
pub(crate) struct Turn<'a>(&'a Room, Ticket);

/// What becomes of the bytes that are read next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// They leave the cursor at once, so reads may be larger than its share.
    HandOn,
    /// Some may have to be kept, which is sure to work only within its share.
    Keep,
}

impl Room {
    pub(crate) fn new(memory: &Memory) -> Arc<Self> {
        Arc::new(Self {
            pool: memory.input().clone(),
            limit: memory.input_limit(),
            claimed: AtomicUsize::new(0),
            readers: AtomicUsize::new(0),
            tickets: AtomicU64::new(0),
            queue: Mutex::new(VecDeque::with_capacity(64)),
        })
    }

    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(self.tickets.fetch_add(1, Relaxed))
    }

    pub(crate) fn turn(&self, ticket: Ticket) -> Turn<'_> {
        Turn(self, ticket)
    }

    pub(crate) fn seat(self: &Arc<Self>) -> Seat {
        self.readers.fetch_add(1, Relaxed);
        Seat(self.clone())
    }

    pub(crate) fn readers(&self) -> usize {
        self.readers.load(Relaxed).max(1)
    }

    /// One reader's part of what may be read ahead.
    pub(crate) fn share(&self) -> usize {
        self.ahead_limit() / self.readers()
    }

    /// Below this, the cost of a read outweighs that of its bytes.
    pub(crate) fn worthwhile(&self) -> usize {
        (self.limit / 64).clamp(16 << 10, 256 << 10)
    }

    /// How much to read into a taken buffer. It is a power of two, so that few sizes are pooled.
    pub(crate) fn read_size(&self, usage: Usage) -> usize {
        let least = if usage == Usage::Keep { 8 << 10 } else { self.worthwhile() };
        1 << (self.share() * 2 / 3).max(least).min(self.limit / 8).ilog2()
    }

    /// Waits its turn for a buffer. The caller may hold no other, except under a claim.
    pub(crate) async fn take(&self, ticket: Ticket, len: usize) -> Buffer {
        let _turn = self.turn(ticket);
        poll_fn(|cx| self.poll_take(cx, ticket, len)).await
    }

    /// Allows keeping a buffer that the cursor already has.
    pub(crate) fn claim(self: &Arc<Self>, bytes: usize) -> Option<Claim> {
        self.claim_within(bytes, self.keep_limit())
    }

    /// A buffer to keep bytes in that are already downloaded.
    pub(crate) fn keep(self: &Arc<Self>, len: usize) -> Option<(Buffer, Claim)> {
        self.claimed_buffer(len, self.keep_limit())
    }

    /// A buffer to read ahead into, unless somebody needs the memory now.
    pub(crate) fn ahead(self: &Arc<Self>, len: usize) -> Option<(Buffer, Claim)> {
        let unwanted = self.lock().is_empty();
        unwanted.then(|| self.claimed_buffer(len, self.ahead_limit()))?
    }

    /// What is left fits a third of the limit, even rounded up to the pool's next size. That is
    /// also the most that a fetch client on the same budget asks for.
    fn keep_limit(&self) -> usize {
        self.limit / 16 * 9
    }

    /// Lower, since bytes that cannot be kept are read twice, while read-ahead only saves time.
    fn ahead_limit(&self) -> usize {
        self.limit / 2
    }

    fn claimed_buffer(self: &Arc<Self>, len: usize, limit: usize) -> Option<(Buffer, Claim)> {
        if self.claimed.load(Relaxed).saturating_add(len) > limit {
            return None;
        }
        let buffer = self.pool.try_get(len)?;
        let claim = self.claim_within(buffer.capacity(), limit)?;
        Some((buffer, claim))
    }

    fn claim_within(self: &Arc<Self>, bytes: usize, limit: usize) -> Option<Claim> {
        // A larger buffer may be the pool's one overdraft, which others could be waiting for.
        if bytes > self.limit / 2 {
            return None;
        }
        let add = |claimed: usize| Some(claimed + bytes).filter(|sum| *sum <= limit);
        self.claimed.fetch_update(Relaxed, Relaxed, add).ok()?;
        Some(Claim { room: self.clone(), bytes })
    }

    fn poll_take(&self, cx: &mut Context<'_>, ticket: Ticket, len: usize) -> Poll<Buffer> {
        let mut queue = self.lock();
        let place = queue.iter().position(|(waiting, _)| *waiting == ticket);
        match place {
            Some(place) => queue[place].1.clone_from(cx.waker()),
            None => queue.push_back((ticket, cx.waker().clone())),
        }
        if queue[0].0 != ticket {
            return Poll::Pending;
        }
        drop(queue);
        if len <= self.limit / 3 {
            return self.pool.poll_get(cx, len);
        }
        // Claims could block this size for ever. Above half of the limit, the pool overdraws.
        match self.pool.try_get(len) {
            Some(buffer) => Poll::Ready(buffer),
            None => self.pool.poll_get(cx, len.max(self.limit / 2 + 1)),
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(Ticket, Waker)>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.room.claimed.fetch_sub(self.bytes, Relaxed);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.readers.fetch_sub(1, Relaxed);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.lock();
        let Some(place) = queue.iter().position(|(waiting, _)| *waiting == self.1) else { return };
        queue.remove(place);
        let next = queue.front().filter(|_| place == 0).map(|(_, waker)| waker.clone());
        drop(queue);
        if let Some(next) = next {
            next.wake();
        }
    }
}
