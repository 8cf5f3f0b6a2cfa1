//! When marks are committed without the application's asking, and when one is overdue.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_chunk::TopicPartition;
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::ErrorCode;

use super::clock::Gate;
use super::commits::{CommitFlight, Entry, Purpose};
use super::holdings::{Holding, Stage};
use super::{Core, Machine};
use crate::{Committed, Error, Event};

/// Before Kafka 2.1, and outside a group, an offset expires unless it is committed again.
const REFRESH_AFTER: Duration = Duration::from_secs(300);
/// How often to look for the first position of a partition that has no commit. Until that is stored,
/// a crash would have the next owner apply the reset policy again, and skip what came in between.
const FIRST_COMMIT_POLL: Duration = Duration::from_millis(50);
/// After this long, a first position is left to the ordinary rounds.
const FIRST_COMMIT_WATCH: Duration = Duration::from_secs(10);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub(super) struct Commits {
    /// When the last round of background commits was completed.
    round_at: Instant,
    /// When partitions were last added. It is `None` while the application has not come back from
    /// hearing of them: it may yet seek, so where they stand is no first position.
    pub(super) added_at: Option<Instant>,
    pub(super) gate: Gate,
}

impl Commits {
    pub(super) fn new(now: Instant) -> Self {
        Self { round_at: now, added_at: Some(now), gate: Gate::default() }
    }
}

impl Machine {
    /// Sends the commit that is due without the application's asking, if there is one.
    pub(super) fn request_commit(
        &mut self,
        outbox: &mut Outbox,
    ) -> Result<Option<CommitFlight>, LinkError> {
        let core = &mut self.core;
        if !core.settings.auto_commit || !core.commits.gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let interval = core.settings.commit_interval.max(SHORTEST_INTERVAL);
        let added_at = core.commits.added_at;
        if core.clock.elapsed(core.commits.round_at, interval) {
            core.report_stalls();
            let entries = core.entries(|name, holding| {
                let is_placed = holding.stored.is_some() || added_at.is_some();
                let due = core.news(name).filter(|_| is_placed).or(core.refresh(name, holding));
                due.filter(|_| !core.has_awaited_commit(name))
            });
            if !entries.is_empty() {
                return self.send_commit(entries, Purpose::Round, outbox);
            }
            core.commits.round_at = core.clock.now();
            core.clock.elapsed(core.commits.round_at, interval);
        }
        let is_watching = added_at.is_some_and(|at| core.clock.now() < at + FIRST_COMMIT_WATCH);
        let lacks_first =
            |it: &Holding| is_watching && it.stage == Stage::Flowing && it.stored.is_none();
        let needs_last = |it: &Holding| it.stage == Stage::Draining && core.is_last_commit_due();
        let entries = core.entries(|name, holding| {
            let is_first = lacks_first(holding) && !core.has_awaited_commit(name);
            let is_urgent = !holding.refused && (is_first || needs_last(holding));
            is_urgent.then(|| core.news(name))?
        });
        if core.holdings.values().any(|holding| lacks_first(holding) && !holding.refused) {
            core.clock.elapsed(core.clock.now(), FIRST_COMMIT_POLL);
        }
        self.send_commit(entries, Purpose::Urgent, outbox)
    }
}

impl Core {
    /// Whether a revocation or closing should commit the partition first.
    pub(super) fn owes_commit(&self, name: &TopicPartition) -> bool {
        self.settings.auto_commit && self.news(name).is_some()
    }

    /// The partition's marks, if they lead elsewhere than what is stored.
    pub(super) fn news(&self, name: &TopicPartition) -> Option<Committed> {
        let holding = self.holdings.get(name).filter(|holding| holding.is_started())?;
        let standing = self.source.standing(name)?;
        let offset = standing.done.offset();
        let is_stored =
            holding.stored.as_ref().is_some_and(|(stored, _)| stored.offset() == offset);
        let is_behind =
            holding.floor.is_some_and(|(run, at)| run == standing.generation && offset <= at);
        (!is_stored && !is_behind)
            .then(|| Committed { checkpoint: standing.done, metadata: String::new() })
    }

    pub(super) fn entries(
        &self,
        pick: impl Fn(&TopicPartition, &Holding) -> Option<Committed>,
    ) -> BTreeMap<TopicPartition, Entry> {
        let entry = |(name, holding): (&TopicPartition, &Holding)| {
            let entry =
                Entry { committed: pick(name, holding)?, holding: Some(holding.serial), run: None };
            Some((name.clone(), entry))
        };
        self.holdings.iter().filter_map(entry).collect()
    }

    /// Such a commit is older than the marks, and would take them back if they went first.
    fn has_awaited_commit(&self, name: &TopicPartition) -> bool {
        self.awaited_commits().any(|entries| entries.contains_key(name))
    }

    fn refresh(&self, name: &TopicPartition, holding: &Holding) -> Option<Committed> {
        let (stored, since) = holding.stored.as_ref()?;
        let is_due = self.clock.now() >= *since + REFRESH_AFTER;
        (is_due && self.source.standing(name).is_some()).then(|| stored.clone())
    }

    pub(super) fn report_stalls(&mut self) {
        let now = self.clock.now();
        for (name, holding) in self.holdings.iter_mut().filter(|(_, it)| it.stage == Stage::Flowing)
        {
            let standing = self.source.standing(name).filter(|it| it.has_unmarked);
            let Some(offset) = standing.map(|standing| standing.done.offset()) else {
                holding.stall = None;
                continue;
            };
            holding.stall.take_if(|(stalled, _)| *stalled != offset);
            let (_, since) = holding.stall.get_or_insert((offset, Some(now)));
            if let Some(since) = since.take_if(|it| now - *it >= self.settings.commit_stall_timeout)
            {
                let seconds = (now - since).as_secs();
                tracing::warn!(
                    "{name}: the commit has waited {seconds} s for a mark at offset {offset}"
                );
                self.application
                    .events
                    .push_back(Event::CommitStalled { partition: name.clone(), offset });
            }
        }
    }

    pub(super) fn finish_own_commit(
        &mut self,
        purpose: Purpose,
        refusal: Option<Error>,
        retry: Option<ErrorCode>,
    ) {
        if retry.is_some() {
            self.commits.gate.back_off(&mut self.clock);
        } else {
            self.commits.gate.open();
            if purpose == Purpose::Round {
                self.commits.round_at = self.clock.now();
            }
        }
        let Some(error) = refusal else { return };
        self.spoil_close(error.clone());
        if error.is_retriable() { self.warn_retry(error) } else { self.report(error) }
    }
}
