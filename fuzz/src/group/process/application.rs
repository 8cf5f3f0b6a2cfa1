//! The application's loop: polling, working on chunks, and closing.

use std::time::{Duration, Instant};

use klamm_group::machine::Machine;
use klamm_group::{ErrorKind, Event, Settings};

use super::calls::Pending;
use super::{Chunk, Process, earlier};
use crate::dice::Dice;
use crate::group::cluster::{Slot, Wish};
use crate::group::setup::{REQUEST_TIMEOUT, SESSION};
use crate::group::world::World;
use crate::journal::{note, trace};

pub(in crate::group) struct Application {
    pub(super) state: State,
    /// How long it takes over each thing that it is given.
    pace: Duration,
    has_workers: bool,
    /// The chunks that are being worked on, and when each is marked.
    jobs: Vec<(Instant, Chunk)>,
    pub(super) calls: Vec<Pending>,
    /// Whether it has marks to commit, if it does that itself.
    pub(super) is_dirty: bool,
    wants_out: bool,
}

pub(super) enum State {
    /// It polls again at this time.
    Busy(Instant),
    /// Inside a poll.
    Waiting,
    /// Inside a call to commit.
    Committing,
    /// Since this time, with how far its partitions were done.
    Closing(Instant, Vec<(Slot, usize)>),
}

impl Application {
    pub(super) fn new(settings: &Settings, world: &World, plan: &mut Dice) -> Self {
        Self {
            state: State::Busy(world.journal.now),
            pace: plan.millis(&[0, 0, 10, 300]),
            has_workers: plan.one_in(2) && settings.auto_commit,
            jobs: Vec::new(),
            calls: Vec::new(),
            is_dirty: false,
            wants_out: false,
        }
    }

    pub(super) fn next_turn(&self) -> Option<Instant> {
        let polls_at = if let State::Busy(at) = self.state { Some(at) } else { None };
        earlier(polls_at, self.jobs.first().map(|job| job.0))
    }

    /// There is news, or there are records.
    pub(in crate::group) fn wake(&mut self, now: Instant) {
        if let State::Waiting = self.state {
            self.state = State::Busy(now);
        }
    }

    /// Keeps it from polling until then.
    pub(in crate::group) fn stall(&mut self, until: Instant) {
        if let State::Waiting | State::Busy(_) = self.state {
            self.state = State::Busy(until);
        }
    }

    /// Has it finish what it has, and then close.
    pub(in crate::group) fn shut_down(&mut self, now: Instant) {
        self.wants_out = true;
        self.wake(now);
    }

    pub(in crate::group) fn is_staying(&self) -> bool {
        !self.wants_out
    }
}

impl Process {
    pub(in crate::group) fn subscribe(&mut self, wish: Wish, world: &mut World) {
        trace!(world.journal, "subscribe", "member {}: {wish:?}", self.id);
        let wanted = wish.subscriptions();
        self.with(world, |machine, now| machine.subscribe(wanted, now)).expect("valid topics");
        world.see_wish(self.id, wish);
    }

    pub(super) fn run_application(&mut self, world: &mut World) {
        let (application, now) = (&mut self.application, world.journal.now);
        if application.jobs.first().is_some_and(|job| job.0 <= now) {
            let (_, chunk) = application.jobs.remove(0);
            return self.mark(&chunk, world);
        }
        if std::mem::take(&mut application.is_dirty) && !self.settings.auto_commit {
            application.state = State::Committing;
            return self.commit_marks(true, world);
        }
        if !application.wants_out {
            return self.poll(world);
        }
        // Closing waits for no marks, so a careful application joins its workers first.
        match application.jobs.last().filter(|_| world.setup.is_gentle) {
            Some(job) => application.state = State::Busy(job.0),
            None => self.close(world),
        }
    }

    pub(super) fn has_closed(&mut self, world: &mut World) -> bool {
        let State::Closing(since, progress) = &self.application.state else { return false };
        if !self.machine.is_finished() {
            // The last commit may take a request's time, and the goodbye a session's.
            let limit = REQUEST_TIMEOUT + SESSION * 2;
            let since = (*since).max(world.oracle.members[&self.id].resumes_at);
            assert!(world.journal.now <= since + limit, "member {} does not close", self.id);
            return false;
        }
        let outcome = self.machine.close_outcome();
        world.check_outcome(self.id, "close", &outcome, progress);
        self.check_calls(world);
        assert!(self.application.calls.is_empty(), "member {} left a call unanswered", self.id);
        true
    }

    fn poll(&mut self, world: &mut World) {
        let now = world.journal.now;
        self.application.state = State::Busy(now + self.application.pace);
        match self.with(world, Machine::poll_event) {
            Some(Ok(event)) => {
                world.check_event(self.id, &event);
                self.application.is_dirty |= matches!(event, Event::Assigned { .. });
            }
            Some(Err(error)) => {
                world.check_error(self.id, &error);
                self.application.wants_out |= error.kind() == ErrorKind::Fenced;
            }
            None => self.read(world),
        }
    }

    fn read(&mut self, world: &mut World) {
        assert!(!self.machine.has_news(), "member {} has news and no event", self.id);
        world.check_owners(self.id);
        let before = self.shelf.lock().progress();
        let chunk = self.shelf.lock().next_chunk(&world.cluster.logs, 1 + world.dice.below(6));
        let (application, now) = (&mut self.application, world.journal.now);
        let Some(chunk) = chunk else {
            // Holes that were passed over are progress too.
            application.is_dirty |= before != self.shelf.lock().progress();
            let commits = application.is_dirty && !self.settings.auto_commit;
            application.state = if commits { State::Busy(now) } else { State::Waiting };
            return;
        };
        world.check_delivery(self.id, &chunk);
        let is_rough = !world.setup.is_gentle && !world.is_calm;
        let delay = match application.has_workers {
            true if is_rough && world.dice.one_in(12) => world.dice.millis(&[7000, 25_000]),
            true => world.dice.millis(&[1, 50, 600, 2500]),
            false => application.pace,
        };
        let index = application.jobs.partition_point(|job| job.0 <= now + delay);
        application.jobs.insert(index, (now + delay, chunk));
    }

    fn mark(&mut self, chunk: &Chunk, world: &mut World) {
        world.finish(chunk.slot, chunk.offsets.clone());
        if self.shelf.lock().mark(chunk) {
            trace!(world.journal, "mark", "member {}: {chunk:?}", self.id);
            self.application.is_dirty = true;
            self.with(world, |machine, _| machine.handle_mark());
            if world.flowing(self.id).is_empty() {
                self.probe(world);
            }
        } else {
            note!(world.journal, "mark too late", "member {}: {chunk:?}", self.id);
        }
    }

    fn close(&mut self, world: &mut World) {
        trace!(world.journal, "closing", "member {}", self.id);
        world.see_wish(self.id, Wish::default());
        self.application.jobs.clear();
        let mut progress = self.shelf.lock().progress();
        progress.retain(|_| self.settings.auto_commit);
        self.with(world, Machine::close);
        self.application.state = State::Closing(world.journal.now, progress);
    }
}
