//! A task of the application that reads: the client's own reader, or a partition's stream.

use std::task::{Context, Poll};
use std::time::Duration;

use klamm_fetch::machine::{Next, Reader, Work};
use klamm_fetch::{Chunk, Error, Event};

use super::Task;
use crate::fetch::cluster::Slot;
use crate::fetch::world::World;
use crate::journal::note;

pub(in crate::fetch) struct Reading {
    pub(in crate::fetch) reader: Reader,
    /// The partition, if it is a stream.
    pub(in crate::fetch) slot: Option<Slot>,
    pub(in crate::fetch) task: Task,
    /// Whether it has been told that nothing is left, and so no longer waits to be woken.
    pub(in crate::fetch) done: bool,
    /// Whether its partition has been unassigned.
    pub(in crate::fetch) orphaned: bool,
    /// Anything may happen between decoding and finishing, as it may on another thread.
    decoded: Option<(Work, Decoded)>,
}

type Decoded = Poll<Result<Option<Chunk>, klamm_chunk::Error>>;

impl Reading {
    pub(in crate::fetch) fn new(reader: Reader, slot: Option<Slot>) -> Self {
        Self { reader, slot, task: Task::spawn(), done: false, orphaned: false, decoded: None }
    }

    /// Whether it is within a call, so that it cannot be cancelled or dropped.
    pub(in crate::fetch) fn is_decoding(&self) -> bool {
        self.decoded.is_some()
    }

    /// Returns whether it did anything but go on waiting for the machine.
    pub(in crate::fetch) fn run(&mut self, world: &mut World) -> bool {
        let now = world.journal.now;
        if let Some((work, decoded)) = self.decoded.take() {
            match world.fetcher.finish(work, decoded, &self.task.waker, now) {
                Some(Poll::Ready(result)) => self.take(result.map(Event::Chunk), world),
                Some(Poll::Pending) => {
                    note!(world.journal, "reader awaits memory", "{:?}", self.slot);
                    self.task.wait(None);
                }
                None => self.task.busy_until(now),
            }
            return true;
        }
        self.task.begin_poll();
        self.task.wait(None);
        self.done = false;
        match world.fetcher.poll_next(self.reader, &self.task.waker, now) {
            Next::Work(mut work) => {
                let mut cx = Context::from_waker(&self.task.waker);
                let decoded = world.fetcher.decoder().poll_chunk(&mut cx, &mut work.set);
                let progress = decoded.is_ready();
                self.decoded = Some((work, decoded));
                self.task.busy_until(now + world.dice.millis(&[0, 0, 1, 3]));
                return progress;
            }
            Next::Ready(event) => self.take(event, world),
            Next::Yield => self.task.waker.wake_by_ref(),
            Next::Wait => return false,
            Next::Done => {
                note!(world.journal, "done", "{:?}", self.slot);
                if !self.orphaned {
                    world.oracle.check_done(self.slot);
                }
                self.done = true;
            }
        }
        true
    }

    fn take(&mut self, event: Result<Event, Error>, world: &mut World) {
        let orphaned = self.orphaned && !world.oracle.is_lenient();
        assert!(!orphaned, "the stream of an unassigned partition got {event:?}");
        world.oracle.check(&event, self.slot, &world.cluster, &mut world.journal);
        world.react(event);
        let pause =
            if world.calm { Duration::from_millis(2) } else { world.dice.millis(&[0, 0, 1, 9]) };
        self.task.busy_until(world.journal.now + pause);
    }
}
