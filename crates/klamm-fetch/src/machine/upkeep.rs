//! Keeping the budget from deadlocking, and the chores of each second.

use std::time::{Duration, Instant, SystemTime};

use super::Fetcher;
use super::seat::Seat;
use crate::{Error, ErrorKind};

/// How long the application may hold the whole budget before it is told so.
const MEMORY_HELD_AFTER: Duration = Duration::from_secs(30);
/// Idle buffers are freed after one to two of these, which outlasts the gaps in ordinary traffic.
const TRIM_EVERY: Duration = Duration::from_secs(5);

/// Something waits for memory, and since this time none has been given back.
#[derive(Debug)]
pub(super) struct Starvation {
    since: Instant,
    held: usize,
}

impl Fetcher {
    /// How often to call [`tick`](Self::tick).
    pub const TICK: Duration = Duration::from_secs(1);

    /// Does the chores that only time brings on. It allocates nothing while all is well.
    pub fn tick(&mut self, now: Instant, wall: SystemTime) {
        self.context.clock = (now, wall);
        if now >= self.trimmed_at + TRIM_EVERY {
            self.trimmed_at = now;
            self.context.decoder.trim();
        }
        for (key, partition) in &mut self.partitions {
            if partition.remind() {
                self.inbox.notify(*key, partition);
            }
        }
        if !self.is_short_of_memory() {
            self.starvation = None;
            return;
        }
        self.shed(now);
        self.seats().for_each(|seat| seat.call_roll(now));
        let held = self.held();
        let earlier = self.starvation.take().filter(|earlier| held >= earlier.held);
        // Feeds always leave room for each other, but not for every size of reply.
        if earlier.is_some() && self.links.values().any(|link| link.awaits_memory) {
            self.dismiss_idle_feeds();
        }
        let since = earlier.map_or(now, |earlier| earlier.since);
        self.starvation = Some(Starvation { since, held });
        if now >= since + MEMORY_HELD_AFTER {
            self.wake_readers();
        }
    }

    /// Drops the queued records that nobody is about to read, since each pins a whole reply. They are
    /// fetched again when they are wanted.
    pub(super) fn shed(&mut self, now: Instant) {
        let starving = self.seats().any(|seat| seat.waker.is_waiting());
        for partition in self.partitions.values_mut().filter(|it| !it.queue.is_empty()) {
            let seat = partition.stream.as_ref().map_or(&self.inbox.seat, |stream| &stream.seat);
            if starving && !partition.paused && seat.is_stalled(now) {
                partition.dormant = true;
                self.inbox.has_dormant |= partition.stream.is_none();
            }
            if partition.dormant || partition.paused {
                tracing::debug!("{}: dropping its queued records to free memory", partition.name);
                partition.rewind(&mut self.context);
            }
        }
    }

    /// The error for a reader that would wait, if it has become clear that it would wait for ever.
    pub(super) fn memory_held(&mut self, now: Instant) -> Option<Error> {
        let starvation = self.starvation.as_ref()?;
        if now < starvation.since + MEMORY_HELD_AFTER || self.held() < starvation.held {
            return None;
        }
        let (held, limit) = (starvation.held, self.context.decoder.memory().budget().limit());
        self.starvation = None;
        Some(Error::new(
            ErrorKind::MemoryHeld,
            format_args!(
                "chunks pin {held} bytes of a memory budget of {limit}, and none was dropped for \
                 {MEMORY_HELD_AFTER:?}; drop chunks, copy records out of them, or raise \
                 memory.max.bytes"
            ),
        ))
    }

    /// Handles, streams and chunks may outlive the client, and must keep nothing that is idle.
    pub(super) fn free_idle_memory(&self) {
        self.context.decoder.memory().budget().stop_pooling();
        // For codec state and filters: the first trim marks them unused, and the second drops them.
        self.context.decoder.trim();
        self.context.decoder.trim();
    }

    pub(super) fn wake_readers(&mut self) {
        self.seats().for_each(|seat| _ = seat.waker.wake());
    }

    fn seats(&mut self) -> impl Iterator<Item = &mut Seat> {
        let streams = self.partitions.values_mut().filter_map(|it| it.stream.as_mut());
        streams.map(|stream| &mut stream.seat).chain([&mut self.inbox.seat])
    }

    pub(super) fn is_short_of_memory(&self) -> bool {
        let mut streams = self.partitions.values().filter_map(|it| it.stream.as_ref());
        self.links.values().any(|link| link.awaits_memory)
            || self.has_starving_feed()
            || self.inbox.seat.blocked
            || streams.any(|stream| stream.seat.blocked)
    }

    fn held(&self) -> usize {
        let stats = self.context.decoder.memory().budget().stats();
        stats.in_use + stats.overdrawn
    }
}
