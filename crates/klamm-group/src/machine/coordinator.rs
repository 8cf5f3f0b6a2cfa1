//! Finding the group's coordinator, and finding it again.

use std::fmt::Display;
use std::time::{Duration, Instant};

use klamm_cluster::shared::RetryLog;
use klamm_cluster::{Address, Error as LinkError};
use klamm_protocol::ErrorCode;
use klamm_protocol::find_coordinator::{FindCoordinatorRequest, FindCoordinatorResponse};

use super::clock::Gate;
use super::{Core, Machine};
use crate::error::Explained;
use crate::{Error, ErrorKind, wire};

/// How soon to try again after a fault that went to the application.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);
/// A cluster makes its offsets topic on first use, so this many refusals in a row are routine.
const QUIET_RETRIES: u32 = 5;

#[derive(Debug, Default)]
pub(super) struct Coordinator {
    pub(super) address: Option<Address>,
    /// These tell each lane's connection from its earlier ones.
    pub(super) main_serial: u64,
    pub(super) join_serial: u64,
    /// Whether a reply has shown that the address is no longer right.
    pub(super) has_moved: bool,
    pub(super) gate: Gate,
    asking: bool,
    log: RetryLog,
}

impl Machine {
    /// A request for any broker. The answer goes to [`handle_coordinator`](Self::handle_coordinator).
    pub fn poll_find_coordinator(&mut self, now: Instant) -> Option<FindCoordinatorRequest> {
        let Core { coordinator, clock, settings, .. } = &mut self.core;
        clock.set(now);
        if coordinator.address.is_some() || coordinator.asking || !coordinator.gate.is_open(clock) {
            return None;
        }
        coordinator.asking = true;
        Some(wire::find_coordinator(&settings.group_id))
    }

    /// Takes in the outcome of looking for the coordinator.
    pub fn handle_coordinator(
        &mut self,
        answer: Result<FindCoordinatorResponse, LinkError>,
        now: Instant,
    ) {
        self.input(now);
        let core = &mut self.core;
        core.coordinator.asking = false;
        match answer.map(wire::coordinator) {
            Ok(Ok(address)) => {
                tracing::debug!("group {} is coordinated by {address}", core.settings.group_id);
                core.coordinator.address = Some(address);
            }
            Ok(Err(code)) if is_passing(code) => {
                core.note_retry(code, core.coordinator.gate.failures());
                core.coordinator.gate.back_off(&mut core.clock);
            }
            Ok(Err(code)) => {
                let group = &core.settings.group_id;
                let message = format_args!("cannot use group {group}: {}", Explained(code));
                let joins = !core.topics.is_empty();
                let kind =
                    if joins { ErrorKind::JoinRefused(code) } else { ErrorKind::Refused(code) };
                core.fail_coordinator(Error::new(kind, message));
            }
            Err(error) => core.handle_link_error(error),
        }
    }
}

impl Core {
    pub(super) fn handle_link_error(&mut self, error: LinkError) {
        if error.is_retriable() {
            self.warn_retry(error);
            self.coordinator.gate.back_off(&mut self.clock);
        } else {
            self.fail_coordinator(error.into());
        }
    }

    /// Whether `code` only means "later" or "elsewhere". The caller then backs off and retries.
    pub(super) fn is_retried(&mut self, code: ErrorCode, failures: u32) -> bool {
        self.coordinator.has_moved |= matches!(
            code,
            ErrorCode::NOT_COORDINATOR
                | ErrorCode::COORDINATOR_NOT_AVAILABLE
                | ErrorCode::REQUEST_TIMED_OUT
        );
        if is_passing(code) {
            self.note_retry(code, failures);
        }
        is_passing(code)
    }

    /// The coordinator has served a request.
    pub(super) fn note_answer(&mut self) {
        self.coordinator.gate.open();
        if self.coordinator.log.resolve() {
            tracing::info!("the coordinator of group {} answers again", self.settings.group_id);
        }
    }

    pub(super) fn warn_retry(&mut self, fault: impl Display) {
        let (group, now) = (&self.settings.group_id, self.clock.now());
        self.coordinator.log.warn(now, format_args!("group {group}: {fault}"));
    }

    pub(super) fn note_retry(&mut self, fault: impl Display, failures: u32) {
        if failures < QUIET_RETRIES {
            tracing::debug!("group {}: {fault}; retrying", self.settings.group_id);
        } else {
            self.warn_retry(fault);
        }
    }

    fn fail_coordinator(&mut self, error: Error) {
        self.coordinator.gate.shut_until(self.clock.after(PAUSE_AFTER_ERROR));
        self.errands.queue.drain(..).for_each(|errand| errand.fail(error.clone()));
        self.report(error);
    }
}

fn is_passing(code: ErrorCode) -> bool {
    code.is_retriable() || code == ErrorCode::UNKNOWN_SERVER_ERROR
}
