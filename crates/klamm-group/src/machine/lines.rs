//! The two connections to the coordinator: what goes on each, and what their loss means.

use std::time::{Duration, Instant};

use klamm_cluster::{Address, Error as LinkError, ErrorKind as LinkErrorKind, Outbox};

use super::Machine;
use super::commits::CommitFlight;
use super::lookups::LookupFlight;

/// A broker serves a connection's requests in order, so those that it holds get their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Heartbeats and offsets.
    Main,
    /// JoinGroup and SyncGroup. It is open only during a classic rebalance.
    Join,
}

/// One connection on one lane. Once it is no longer current, close it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line {
    lane: Lane,
    serial: u64,
}

#[derive(Debug)]
pub(super) enum Flight {
    Membership,
    Commit(CommitFlight),
    Lookup(LookupFlight),
}

impl Machine {
    /// The connection that the lane should have.
    pub fn line(&self, lane: Lane) -> Option<(Line, Address)> {
        Some((self.current(lane)?, self.core.coordinator.address.clone()?))
    }

    /// Whether the line is still wanted.
    pub fn is_current(&self, line: Line) -> bool {
        self.current(line.lane) == Some(line)
    }

    /// Puts the line's next request in `outbox`, and says how long the broker may hold it. After an
    /// error, call [`handle_failure`](Self::handle_failure).
    pub fn poll_request(
        &mut self,
        line: Line,
        outbox: &mut Outbox,
        now: Instant,
    ) -> Result<Option<Duration>, LinkError> {
        // The consequences of the last reply come before the next request.
        self.step(now);
        if !self.is_current(line) {
            return Ok(None);
        }
        let wait = self.membership.request(line.lane, &mut self.core, outbox)?;
        if line.lane == Lane::Join {
            return Ok(wait);
        }
        let flight = match wait {
            Some(_) => Some(Flight::Membership),
            None => self.request_offsets(outbox)?,
        };
        self.flight = flight.map(|flight| (flight, now));
        self.watch_flight();
        Ok(self.flight.is_some().then_some(Duration::ZERO))
    }

    /// Takes in the reply to the line's request. After an error, call
    /// [`handle_failure`](Self::handle_failure).
    pub fn handle_reply(
        &mut self,
        line: Line,
        frame: &[u8],
        now: Instant,
    ) -> Result<(), LinkError> {
        // A reply that was left lying while the process was suspended must not hide a lost session.
        self.check_session(now);
        if !self.is_current(line) {
            return Ok(());
        }
        self.input(now);
        let flight = self.flight.take_if(|_| line.lane == Lane::Main);
        match flight.map(|(flight, _)| flight) {
            Some(Flight::Commit(flight)) => self.handle_commit(flight, frame),
            Some(Flight::Lookup(flight)) => self.handle_lookup(flight, frame),
            Some(Flight::Membership) | None => {
                self.membership.reply(line.lane, frame, &mut self.core)
            }
        }?;
        if self.core.coordinator.has_moved {
            self.core.coordinator.gate.back_off(&mut self.core.clock);
            self.hang_up();
        }
        Ok(())
    }

    /// The line's connection is gone, or could not be made.
    pub fn handle_failure(&mut self, line: Line, error: LinkError, now: Instant) {
        if self.is_current(line) {
            self.input(now);
            self.hang_up();
            self.core.handle_link_error(error);
        }
    }

    /// Gives up on a silent coordinator while there is still time to find the new one.
    pub(super) fn watch_flight(&mut self) {
        let (Some((_, since)), Some(line)) = (&self.flight, self.current(Lane::Main)) else {
            return;
        };
        let patience = self.core.settings.lease() / 2;
        if !self.is_standalone() && self.core.clock.elapsed(*since, patience) {
            let silence = format_args!("its coordinator has been silent for {patience:?}");
            let error = LinkError::new(LinkErrorKind::TimedOut, silence);
            self.handle_failure(line, error, self.core.clock.now());
        }
    }

    /// Drops both connections, and looks for the coordinator again.
    pub(super) fn hang_up(&mut self) {
        let core = &mut self.core;
        (core.coordinator.address, core.coordinator.has_moved) = (None, false);
        core.coordinator.main_serial = core.serial();
        core.drop_join_line();
        self.flight = None;
        self.membership.interrupt(core);
    }

    /// Errands go last, since only they can come without end.
    fn request_offsets(&mut self, outbox: &mut Outbox) -> Result<Option<Flight>, LinkError> {
        if let Some(flight) = self.request_starts(outbox)? {
            return Ok(Some(Flight::Lookup(flight)));
        }
        match self.request_commit(outbox)? {
            Some(flight) => Ok(Some(Flight::Commit(flight))),
            None => self.request_errand(outbox),
        }
    }

    fn current(&self, lane: Lane) -> Option<Line> {
        let coordinator = &self.core.coordinator;
        let serial = match lane {
            _ if coordinator.address.is_none() || self.is_finished() => return None,
            Lane::Main => coordinator.main_serial,
            Lane::Join if self.membership.needs_join_lane() => coordinator.join_serial,
            Lane::Join => return None,
        };
        Some(Line { lane, serial })
    }
}

impl super::Core {
    pub(super) fn drop_join_line(&mut self) {
        self.coordinator.join_serial = self.serial();
        self.changed = true;
    }
}
