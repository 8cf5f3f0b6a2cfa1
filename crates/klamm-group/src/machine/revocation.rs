//! Handing partitions over: halt, tell the application, wait for its marks, commit, let go.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_chunk::TopicPartition;

use super::commits::CommitFlight;
use super::holdings::Stage;
use super::{Core, Life, Machine};
use crate::Event;

/// What is kept of the rebalance timeout for the last commit and the rejoin.
const RESERVE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Revocation {
    started_at: Instant,
    step: Step,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    /// The application has not yet come back from the event.
    Announced,
    AwaitingMarks(Instant),
    Committing(Instant),
}

impl Machine {
    /// The source has taken a mark.
    pub fn handle_mark(&mut self) {
        self.core.changed |= self.core.revocation.is_some();
    }
}

impl Core {
    pub(super) fn revoke(&mut self, partitions: Vec<TopicPartition>) {
        if partitions.is_empty() {
            return;
        }
        for name in &partitions {
            self.source.halt(name);
            self.holdings.entry(name.clone()).and_modify(|holding| {
                (holding.stage, holding.refused) = (Stage::Draining, false);
            });
        }
        self.revocation = Some(Revocation { started_at: self.clock.now(), step: Step::Announced });
        self.application.events.push_back(Event::Revoking { partitions });
    }

    /// The application has polled with no event left to read.
    pub(super) fn acknowledge_revocation(&mut self) {
        if let Some(Revocation { step: step @ Step::Announced, .. }) = &mut self.revocation {
            (*step, self.changed) = (Step::AwaitingMarks(self.clock.now()), true);
        }
    }

    pub(super) fn is_last_commit_due(&self) -> bool {
        matches!(self.revocation, Some(Revocation { step: Step::Committing(_), .. }))
    }

    pub(super) fn advance_revocation(&mut self, flight: Option<&CommitFlight>) {
        let Some(Revocation { started_at, step }) = self.revocation else { return };
        let since = match step {
            Step::Committing(since) => since,
            _ if !self.has_waited(started_at, step) => return,
            _ => {
                self.warn_of_unmarked();
                let step = Step::Committing(self.clock.now());
                self.revocation = Some(Revocation { started_at, step });
                self.clock.now()
            }
        };
        let is_open = |name| self.owes_commit(name) && !self.holdings[name].refused;
        // The commits of partitions that stay may never cease.
        let stays = |name| self.holdings.get(name).is_some_and(|it| it.stage == Stage::Flowing);
        let commits = self.awaited_commits().chain(flight.map(|flight| &flight.entries));
        let is_busy = !commits.flat_map(BTreeMap::keys).all(stays) || self.draining().any(is_open);
        if is_busy
            && !self.clock.elapsed(since, self.request_timeout)
            && !self.clock.elapsed(started_at, self.settings.max_poll_interval)
        {
            return;
        }
        let (lost, revoked): (_, Vec<_>) =
            self.draining().cloned().partition(|name| self.owes_commit(name));
        self.revocation = None;
        self.lose(lost, "the last commit failed");
        if !revoked.is_empty() {
            tracing::info!("group {} has revoked {revoked:?}", self.settings.group_id);
            self.release(&revoked);
            self.application.events.push_back(Event::Revoked { partitions: revoked });
        }
    }

    fn has_waited(&mut self, started_at: Instant, step: Step) -> bool {
        // The others' leases may end up to a heartbeat before ours.
        let timeout = self.settings.max_poll_interval;
        let margin = (self.settings.heartbeat_period() + RESERVE).min(timeout / 2);
        let since = started_at.min(self.settled_at);
        if self.life != Life::Open || self.clock.elapsed(since, timeout - margin) {
            return true;
        }
        let Step::AwaitingMarks(since) = step else { return false };
        !self.settings.auto_commit
            || self.unmarked().next().is_none()
            || self.clock.elapsed(since, self.settings.revoke_timeout)
    }

    fn warn_of_unmarked(&self) {
        if self.settings.auto_commit && self.life == Life::Open {
            for (name, offset) in self.unmarked() {
                tracing::warn!(
                    "{name}: offset {offset} was not marked in time; it will be read again"
                );
            }
        }
    }

    fn unmarked(&self) -> impl Iterator<Item = (&TopicPartition, klamm_chunk::Offset)> {
        self.draining().filter_map(|name| {
            let standing = self.source.standing(name).filter(|it| it.has_unmarked)?;
            Some((name, standing.done.offset()))
        })
    }

    fn draining(&self) -> impl Iterator<Item = &TopicPartition> {
        self.holdings.iter().filter(|(_, it)| it.stage == Stage::Draining).map(|(name, _)| name)
    }
}
