//! Moving a partition's position other than by reading: starts, seeks and resets.

use std::time::Instant;

use klamm_chunk::{Generation, Offset};

use super::context::Context;
use super::lookup::{Lookup, Place};
use super::partition::{Partition, Phase};
use super::route::Route;
use super::trail::Trail;
use crate::{Error, ErrorKind, Event, ResetCause, Start};

impl Partition {
    /// Starts a new generation at `start`, as the application asks.
    pub(super) fn seek(&mut self, start: Start, context: &mut Context) {
        (self.notice, self.resetting, self.not_before) = (None, None, None);
        self.jump(Place::of_start(start), context);
        self.is_start_untried = self.position().is_some();
        if let Start::Checkpoint(checkpoint) = start
            && let Some(epoch) = checkpoint.leader_epoch()
        {
            self.progress.restart(checkpoint);
            self.trail.extend(Some(epoch), self.delivered);
            self.epoch_is_hearsay = true;
            if self.has_brokers() {
                self.phase = Phase::Validating { epoch, limit: self.delivered };
            }
        }
    }

    /// Starts a new generation with no position, and says so until the application seeks.
    pub(super) fn await_seek(&mut self, context: &mut Context) {
        self.seek(Start::End, context);
        let why = "it has no committed offset; seek, or set auto.offset.reset";
        self.phase = Phase::Halted(Error::in_partition(ErrorKind::NoStart, &self.name, None, why));
        self.delivered = Offset::NONE;
        self.remind();
    }

    /// Takes one step of the lookup that is due.
    pub(super) fn locate(&mut self, lookup: Lookup, place: Place) {
        self.failures = 0;
        if let Place::Ask(_) = self.until {
            self.until = place;
            return;
        }
        self.settle(place);
        self.beginning = self.position().filter(|_| lookup == Lookup::Earliest);
    }

    /// Applies the reset policy, since the position is no longer in the log. `diverges_at` is where
    /// a truncated log parts from what was delivered.
    pub(super) fn lose_position(
        &mut self,
        cause: ResetCause,
        diverges_at: Option<Offset>,
        now: Instant,
        context: &mut Context,
    ) {
        self.progress.disown_before(Generation(context.serial()));
        // Retention can move the beginning between its lookup and the first fetch.
        let at_beginning =
            cause == ResetCause::OutOfRange && self.beginning == Some(self.delivered);
        let start = if at_beginning { Some(Start::Beginning) } else { context.reset_start(now) };
        let Some(start) = start else {
            let kind = ErrorKind::PositionLost(cause);
            let why = format_args!("{cause}; seek, or set auto.offset.reset");
            let error = Error::in_partition(kind, &self.name, self.position(), why);
            self.phase = Phase::Halted(error.with_skip_to(diverges_at));
            self.rewind(context);
            self.remind();
            return;
        };
        // The application knows nothing of a reset that it has not read, so the two become one.
        let from = match self.notice.take() {
            Some(Ok(Event::Reset { from, .. })) => from,
            _ => self.delivered,
        };
        self.resetting = Some((from, cause));
        self.jump(Place::of_start(diverges_at.map_or(start, Start::Offset)), context);
        // A broker that refuses the very offsets that it lists must not be asked in a tight loop.
        self.back_off(now, context);
    }

    /// The topic has a new id, so nothing known of the partition holds.
    pub(super) fn recreate(&mut self, now: Instant, context: &mut Context) {
        (self.route, self.watermarks) = (Route::default(), None);
        self.progress.clear();
        self.progress.disown_before(Generation(context.serial()));
        // An archive without topic ids would pass the old log off as the new one.
        self.feed.iter_mut().for_each(|feed| feed.distrust_from(Offset(0)));
        context.reroute();
        self.until = Place::of_stop(self.stop);
        self.resetting = self.resetting.map(|(from, _)| (from, ResetCause::TopicRecreated));
        match self.phase {
            Phase::Finished => {}
            // It had no position to lose, though half an answer from the old log is of no use.
            Phase::Locating(lookup) => self.jump(Place::Ask(lookup.afresh()), context),
            _ => self.lose_position(ResetCause::TopicRecreated, None, now, context),
        }
    }

    fn jump(&mut self, place: Place, context: &mut Context) {
        self.generation = Generation(context.serial());
        (self.trail, self.announced_end, self.beginning) = (Trail::default(), None, None);
        (self.epoch_is_hearsay, self.is_start_untried) = (false, false);
        self.feed.iter_mut().for_each(|feed| feed.restart());
        self.settle(place);
        self.rewind(context);
        // Only the leader answers lookups.
        self.back_to_leader(context);
    }

    fn settle(&mut self, place: Place) {
        let to = match place {
            Place::Ask(lookup) => return self.phase = Phase::Locating(lookup),
            Place::At(offset) => offset,
        };
        (self.phase, self.delivered, self.fetched) = (Phase::Fetching, to, to);
        self.progress.restart(to.into());
        if let Some((from, cause)) = self.resetting.take() {
            tracing::warn!("{}: {cause}; moving from offset {from} to {to}", self.name);
            self.notice = Some(Ok(Event::Reset { partition: self.name.clone(), from, to, cause }));
        }
    }
}
