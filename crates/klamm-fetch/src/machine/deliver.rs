//! Handing records and news to readers.
//!
//! Decoding happens between [`Fetcher::poll_next`] and [`Fetcher::finish`], outside the machine, so
//! that readers on several threads can decode at once. The position moves only in `finish`.

use std::task::{Poll, Waker};
use std::time::Instant;

use klamm_chunk::{Chunk, LeaderEpoch, Offset, RecordSet, TopicPartition};
use klamm_protocol::IsolationLevel;

use super::Fetcher;
use super::inbox::{Entry, FrameId};
use super::partition::{Partition, Phase, Ticket};
use super::seat::Seat;
use super::topics::Key;
use crate::{Error, ErrorKind, Event};

/// Who reads: the client itself, or the stream of one partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reader(Option<(Key, u64)>);

impl Reader {
    /// Gets every partition that has no stream.
    pub const CLIENT: Self = Self(None);
}

/// A partition's own reader.
#[derive(Debug)]
pub(super) struct Stream {
    serial: u64,
    pub(super) seat: Seat,
    pub(super) failure: Option<Error>,
    /// Whether it has made room for a fetch since it last polled.
    made_room: bool,
}

/// What a reader should do.
#[derive(Debug)]
pub enum Next {
    /// Decode one chunk of this, and pass both to [`Fetcher::finish`].
    Work(Work),
    /// Return this.
    Ready(Result<Event, Error>),
    /// Let other tasks run, since a fetch can go out now, and poll again.
    Yield,
    /// Wait to be woken.
    Wait,
    /// Nothing is left to read.
    Done,
}

/// A record set on loan to a reader.
#[derive(Debug)]
pub struct Work {
    /// What to decode.
    pub set: RecordSet,
    key: Key,
    ticket: Ticket,
    frame: FrameId,
}

impl Fetcher {
    /// The next thing for `reader`. `waker` is registered if there is none.
    pub fn poll_next(&mut self, reader: Reader, waker: &Waker, now: Instant) -> Next {
        let next = match reader.0 {
            _ if self.closed => Next::Ready(Err(Error::closed())),
            Some((key, serial)) => self.poll_stream(key, serial, waker, now),
            None => self.poll_inbox(waker, now),
        };
        let next = match next {
            Next::Wait => self.memory_held(now).map_or(Next::Wait, |error| Next::Ready(Err(error))),
            next => next,
        };
        self.context.counters.errors += u64::from(matches!(next, Next::Ready(Err(_))));
        next
    }

    /// Takes back a record set with what decoding gave. `None` means that the reader should poll again.
    pub fn finish(
        &mut self,
        work: Work,
        mut decoded: Poll<Result<Option<Chunk>, klamm_chunk::Error>>,
        waker: &Waker,
        now: Instant,
    ) -> Option<Poll<Result<Chunk, Error>>> {
        let Work { set, key, ticket, frame } = work;
        let partition = self.partitions.get_mut(&key).filter(|it| it.ticket == ticket)?;
        // Another thread paused it meanwhile, and may already have taken note of its position.
        if partition.paused {
            partition.rewind(&mut self.context);
            return None;
        }
        partition.checked_out = false;
        if let Poll::Ready(Ok(Some(chunk))) = &mut decoded {
            partition.progress.deliver(chunk);
            if let Some(last) = chunk.iter().next_back() {
                partition.advance(last.offset().next(), chunk.position().leader_epoch());
            }
        }
        // Past the last record there may be markers and aborted data, of a later epoch too.
        partition.advance(set.position(), set.leader_epoch());
        let mut used_up = true;
        if let Poll::Ready(Err(error)) = &decoded {
            // Fetched again, it would come first, with nothing before it to show that it is wrong.
            if *error.kind() == klamm_chunk::ErrorKind::OutOfOrder {
                partition.phase = Phase::Halted(error.clone().into());
            }
            partition.rewind(&mut self.context);
            partition.repeat_later(now);
        } else if !set.is_finished() {
            partition.queue.push_front((set, frame));
            used_up = false;
        }
        if used_up {
            let link = partition.route.source().and_then(|broker| self.links.get_mut(&broker));
            let woke = link.is_some_and(|link| link.admits(partition) && link.waker.wake());
            partition.stream.iter_mut().for_each(|stream| stream.made_room = woke);
            partition.wake_feed();
        }
        let result = match decoded {
            Poll::Ready(result) => result.map_err(Error::from).transpose()?,
            Poll::Pending => {
                let seat =
                    partition.stream.as_mut().map_or(&mut self.inbox.seat, |it| &mut it.seat);
                seat.waker.register(waker);
                seat.blocked = true;
                self.shed(now);
                let Some(error) = self.memory_held(now) else { return Some(Poll::Pending) };
                Err(error)
            }
        };
        match &result {
            Ok(chunk) => {
                self.context.counters.records += chunk.len() as u64;
                // A budget that is full whenever it is looked at can still be turning over.
                self.starvation = None;
            }
            Err(_) => self.context.counters.errors += 1,
        }
        Some(Poll::Ready(result))
    }

    /// Gives a partition a reader of its own.
    pub fn open_stream(&mut self, name: &TopicPartition, now: Instant) -> Result<Reader, Error> {
        let (serial, failure) = (self.context.serial(), self.failure.clone());
        let (key, partition) = self.assigned(name)?;
        if partition.stream.is_some() {
            return Err(Error::in_partition(
                ErrorKind::Settings,
                name,
                None,
                "it already has a stream",
            ));
        }
        partition.stream = Some(Stream { serial, seat: Seat::new(now), failure, made_room: false });
        self.touch(key);
        Ok(Reader(Some((key, serial))))
    }

    /// Gives a stream's partition back to the client's reader, at the position that it has reached.
    pub fn close_stream(&mut self, reader: Reader) {
        let Some((key, serial)) = reader.0 else { return };
        let Some(partition) = self.partitions.get_mut(&key) else { return };
        if partition.stream.take_if(|stream| stream.serial == serial).is_some() {
            // Its queued sets have no visits of their own, and a flag that is up may be too old.
            (partition.flagged, partition.dormant) = (false, false);
            self.touch(key);
        }
    }

    /// Tells every reader of an error of the whole client, after the records that they have queued.
    pub(super) fn fail(&mut self, error: Error) {
        if self.failure.is_some() {
            return;
        }
        for stream in self.partitions.values_mut().filter_map(|it| it.stream.as_mut()) {
            stream.failure = Some(error.clone());
            stream.seat.waker.wake();
        }
        self.inbox.entries.retain(|entry| !matches!(entry, Entry::Failure(_)));
        self.inbox.push(Entry::Failure(error.clone()));
        self.failure = Some(error);
    }

    fn poll_inbox(&mut self, waker: &Waker, now: Instant) -> Next {
        let isolation = self.context.settings.isolation_level;
        self.inbox.seat.polled(now);
        if std::mem::take(&mut self.inbox.has_dormant) {
            for partition in self.partitions.values_mut().filter(|it| it.stream.is_none()) {
                partition.dormant = false;
                partition.wake_feed();
            }
            self.links.values_mut().for_each(|link| _ = link.waker.wake());
        }
        while let Some(entry) = self.inbox.entries.pop_front() {
            match entry {
                Entry::Visit { key, frame, clears_flag } => {
                    let Some(partition) = self.partitions.get_mut(&key) else { continue };
                    if partition.stream.is_none()
                        && let Some(next) = partition.take(key, frame, isolation)
                    {
                        self.inbox.entries.push_front(entry);
                        return self.taken(key, next);
                    }
                    partition.flagged &= !clears_flag;
                }
                Entry::FrameEnd(link) if self.frame_used_up(link) => return Next::Yield,
                Entry::FrameEnd(_) => {}
                Entry::Added(partition) => {
                    return Next::Ready(Ok(Event::PartitionAdded { partition }));
                }
                Entry::Failure(error) => return self.failure_taken(error),
            }
        }
        // A caller that expects more partitions may wait on, and a seek must wake it.
        self.inbox.seat.waker.register(waker);
        if self.partitions.values().all(|partition| partition.phase == Phase::Finished) {
            return Next::Done;
        }
        Next::Wait
    }

    fn poll_stream(&mut self, key: Key, serial: u64, waker: &Waker, now: Instant) -> Next {
        let Some(partition) = self.partitions.get_mut(&key) else { return Next::Done };
        let idle = partition.paused || partition.queue.is_empty();
        let Some(stream) = partition.stream.as_mut().filter(|it| it.serial == serial) else {
            return Next::Done;
        };
        stream.seat.polled(now);
        if std::mem::take(&mut partition.dormant) {
            self.touch(key);
            return Next::Yield;
        }
        if std::mem::take(&mut stream.made_room) {
            return Next::Yield;
        }
        if let Some(error) = stream.failure.take_if(|_| idle) {
            return self.failure_taken(error);
        }
        match partition.take(key, FrameId::LAST, self.context.settings.isolation_level) {
            Some(next) => self.taken(key, next),
            None if partition.phase == Phase::Finished => Next::Done,
            None => {
                partition.stream.iter_mut().for_each(|stream| stream.seat.waker.register(waker));
                Next::Wait
            }
        }
    }

    fn taken(&mut self, key: Key, next: Next) -> Next {
        match next {
            // A notice holds its partition's requests back.
            Next::Ready(Err(_) | Ok(Event::Reset { .. })) => self.touch(key),
            Next::Ready(Ok(Event::Finished { .. })) => _ = self.inbox.seat.waker.wake(),
            _ => {}
        }
        next
    }

    fn failure_taken(&mut self, error: Error) -> Next {
        self.failure = None;
        self.links.values_mut().for_each(|link| _ = link.waker.wake());
        self.context.refresher.wake();
        Next::Ready(Err(error))
    }
}

impl Partition {
    /// Whether [`take`](Self::take) has something that is not a record set.
    pub(super) fn has_news(&self, isolation: IsolationLevel) -> bool {
        self.notice.is_some() || self.is_at_new_end(isolation) || self.is_at_stop()
    }

    /// Moves the position over batches of one epoch.
    pub(super) fn advance(&mut self, to: Offset, epoch: Option<LeaderEpoch>) {
        if to > self.delivered {
            self.trail.extend(epoch, self.delivered);
            self.progress.pass(to, epoch);
            (self.delivered, self.epoch_is_hearsay, self.is_start_untried) = (to, false, false);
        }
    }

    /// The next thing to deliver, leaving record sets that came after `frame`.
    fn take(&mut self, key: Key, frame: FrameId, isolation: IsolationLevel) -> Option<Next> {
        if self.paused {
            return None;
        }
        if let Some(notice) = self.notice.take() {
            return Some(Next::Ready(notice));
        }
        if self.queue.front().is_some_and(|(_, came_in)| *came_in <= frame) {
            let (set, frame) = self.queue.pop_front()?;
            self.checked_out = true;
            return Some(Next::Work(Work { set, key, ticket: self.ticket, frame }));
        }
        let offset = self.delivered;
        let event = if self.is_at_new_end(isolation) {
            self.announced_end = Some(offset);
            Event::EndOfPartition { partition: self.name.clone(), offset }
        } else if self.is_at_stop() {
            self.phase = Phase::Finished;
            Event::Finished { partition: self.name.clone(), offset }
        } else {
            return None;
        };
        Some(Next::Ready(Ok(event)))
    }

    fn is_at_new_end(&self, isolation: IsolationLevel) -> bool {
        self.phase == Phase::Fetching
            && self.probed
            && self.depth() == 0
            && self.announced_end != Some(self.delivered)
            && self.visible_end(isolation).is_some_and(|end| self.delivered >= end)
    }
}
