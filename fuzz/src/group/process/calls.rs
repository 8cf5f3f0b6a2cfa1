//! What the application asks for outright, and the answers that it must get.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_group::machine::Machine;
use klamm_group::{Commit, Committed, Error, Offset, TopicPartition};
use tokio::sync::oneshot::Receiver;
use tokio::sync::oneshot::error::TryRecvError;

use super::Process;
use super::application::State;
use crate::dice::Dice;
use crate::group::cluster::Slot;
use crate::group::setup::REQUEST_TIMEOUT;
use crate::group::world::World;
use crate::journal::note;

/// The metadata by which the oracle knows an explicit commit.
pub(in crate::group) const EXPLICIT: &str = "explicit";

pub(super) struct Pending {
    since: Instant,
    answer: Answer,
    /// What must have been stored if the answer is good.
    promise: Vec<(Slot, usize)>,
}

enum Answer {
    /// With whether the application's loop waits for it.
    Marks(Receiver<Result<(), Error>>, bool),
    Offsets(Receiver<Result<(), Error>>),
    Read(Receiver<Result<BTreeMap<TopicPartition, Committed>, Error>>),
}

impl Process {
    /// Makes a call from another task than the one that polls.
    pub(in crate::group) fn call(&mut self, plan: &mut Dice, world: &mut World) {
        let progress = self.shelf.lock().progress();
        let place = (!progress.is_empty()).then(|| plan.pick(&progress));
        let is_rough = !world.setup.is_gentle;
        match (plan.below(6), place) {
            (0, Some((slot, done))) if is_rough => self.seek(slot, done / 2, world),
            (1, Some((slot, done))) if is_rough => self.commit_offset(slot, done / 2, world),
            (2, Some((slot, _))) if is_rough => {
                let end = world.cluster.logs.0[&slot].len();
                world.finish(slot, 0..end);
                self.commit_offset(slot, end, world);
            }
            (3, Some((slot, done))) if self.settings.auto_commit => {
                self.commit_offset(slot, done, world);
            }
            (4, _) => {
                let answer = Answer::Read(self.with(world, Machine::read_committed));
                self.expect(answer, Vec::new(), world);
            }
            _ => self.commit_marks(false, world),
        }
    }

    pub(super) fn commit_marks(&mut self, is_awaited: bool, world: &mut World) {
        let progress = self.shelf.lock().progress();
        let answer = Answer::Marks(self.with(world, Machine::commit_marks), is_awaited);
        self.expect(answer, progress, world);
    }

    pub(super) fn check_calls(&mut self, world: &mut World) {
        let (id, now) = (self.id, world.journal.now);
        for mut call in std::mem::take(&mut self.application.calls) {
            let (kind, answer) = match &mut call.answer {
                Answer::Marks(answer, _) => ("commit", answer.try_recv()),
                Answer::Offsets(answer) => ("commit of offsets", answer.try_recv()),
                Answer::Read(answer) => ("read", answer.try_recv().map(|it| it.map(drop))),
            };
            if answer == Err(TryRecvError::Empty) {
                let deadline = call.since + REQUEST_TIMEOUT;
                let deadline = deadline.max(world.oracle.members[&id].resumes_at);
                assert!(now <= deadline, "member {id}: a {kind} gets no answer");
                self.application.calls.push(call);
                continue;
            }
            let outcome = answer.unwrap_or_else(|_| panic!("member {id}: a {kind} was dropped"));
            world.check_outcome(id, kind, &outcome, &call.promise);
            match call.answer {
                Answer::Marks(_, true) => {
                    let retries = outcome.is_err_and(|error| error.is_retriable());
                    let pause = Duration::from_millis(if retries { 100 } else { 0 });
                    self.application.is_dirty |= retries && self.application.is_staying();
                    self.application.state = State::Busy(now + pause);
                }
                Answer::Offsets(_) if outcome.is_ok() => world.confirm(id, call.promise[0]),
                _ => {}
            }
        }
    }

    fn commit_offset(&mut self, slot: Slot, offset: usize, world: &mut World) {
        let commits = vec![Commit::at(slot.name(), Offset(offset as i64)).metadata(EXPLICIT)];
        let answer = self.with(world, |machine, now| machine.commit_offsets(commits, now));
        self.expect(Answer::Offsets(answer), vec![(slot, offset)], world);
    }

    fn seek(&mut self, slot: Slot, offset: usize, world: &mut World) {
        if !self.shelf.lock().cursors[&slot].is_halted {
            note!(world.journal, "seek", "member {}: {slot:?} to {offset}", self.id);
            self.shelf.lock().place(slot, Some(offset));
            world.see_seek(self.id, slot);
            // A commit of marks takes them as they are when it is sent.
            for call in &mut self.application.calls {
                call.promise.retain(|it| it.0 != slot || matches!(call.answer, Answer::Offsets(_)));
            }
            self.application.wake(world.journal.now);
        }
    }

    fn expect(&mut self, answer: Answer, promise: Vec<(Slot, usize)>, world: &mut World) {
        world.allow_request(self.id);
        self.application.calls.push(Pending { since: world.journal.now, answer, promise });
        self.check_calls(world);
    }
}
