//! The partitions that the member holds, from their assignment to their start.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Instant;

use klamm_chunk::{Generation, Offset, TopicPartition};
use klamm_protocol::Uuid;

use super::{Core, Life, Machine};
use crate::{Committed, Error, ErrorKind, Event};

/// The partitions that the member should hold, with their topics' ids under KIP-848.
pub(super) type Target = BTreeMap<TopicPartition, Option<Uuid>>;

#[derive(Debug)]
pub(super) struct Holding {
    /// Tells this ownership from earlier ones of the same partition.
    pub(super) serial: u64,
    pub(super) topic_id: Option<Uuid>,
    pub(super) stage: Stage,
    /// What the coordinator is known to have, and since when.
    pub(super) stored: Option<(Committed, Instant)>,
    /// An explicit commit, which the marks of the same run must not take back.
    pub(super) floor: Option<(Generation, Offset)>,
    /// The oldest unmarked offset, and since when; or no time, once it has been reported.
    pub(super) stall: Option<(Offset, Option<Instant>)>,
    /// Whether its last commit was refused, so that only the interval brings another.
    pub(super) refused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Its committed offset is being looked up.
    Unplaced,
    /// It starts when the application next polls.
    Placed,
    Flowing,
    /// It is halted, and part of the revocation.
    Draining,
}

impl Holding {
    fn new(serial: u64, topic_id: Option<Uuid>, stage: Stage) -> Self {
        Self { serial, topic_id, stage, stored: None, floor: None, stall: None, refused: false }
    }

    /// Whether the application knows of it.
    pub(super) fn is_started(&self) -> bool {
        self.stage >= Stage::Flowing
    }
}

impl Machine {
    /// Whether an end of the source's records is no end, since partitions are coming or going.
    pub fn awaits_partitions(&self) -> bool {
        let Core { holdings, topics, application, .. } = &self.core;
        holdings.values().any(|holding| holding.stage != Stage::Flowing)
            || (!topics.is_empty() && (holdings.is_empty() || topics.is_new))
            || !application.events.is_empty()
    }
}

impl Core {
    /// Moves the holdings towards `target`. Returns whether they are there.
    pub(super) fn reconcile(&mut self, target: &Target) -> bool {
        let stays = |name: &_, holding: &Holding| target.get(name) == Some(&holding.topic_id);
        let before = self.holdings.len();
        self.holdings.retain(|name, holding| holding.is_started() || stays(name, holding));
        self.application.roused |= self.holdings.len() < before;
        for (name, topic_id) in target {
            if !self.holdings.contains_key(name) {
                let holding = Holding::new(self.serial(), *topic_id, Stage::Unplaced);
                self.holdings.insert(name.clone(), holding);
            }
        }
        // A member that is on its way out has no time for one revocation after another.
        if self.revocation.is_none() || self.life != Life::Open {
            let flowing = self.holdings.iter().filter(|(_, it)| it.stage == Stage::Flowing);
            let going = flowing.filter(|(name, holding)| !stays(name, holding));
            self.revoke(going.map(|(name, _)| name.clone()).collect());
        }
        self.revocation.is_none()
    }

    /// Outside a group, holds whatever the application has assigned.
    pub(super) fn adopt(&mut self) {
        let mut earlier = std::mem::take(&mut self.holdings);
        for name in self.source.partitions() {
            let new = || {
                self.commits.added_at = Some(self.clock.now());
                Holding::new(self.serial(), None, Stage::Flowing)
            };
            let holding = earlier.remove(&name).unwrap_or_else(new);
            self.holdings.insert(name, holding);
        }
    }

    /// Starts the partitions whose offsets are known. It is done in the application's own poll, so
    /// that it hears of them before their records and can seek first.
    pub(super) fn start_placed(&mut self) -> Option<Vec<TopicPartition>> {
        if self.lease.is_none() || !std::mem::take(&mut self.application.has_placed) {
            return None;
        }
        let mut started = Vec::new();
        for (name, holding) in self.holdings.iter_mut().filter(|(_, it)| it.stage == Stage::Placed)
        {
            holding.stage = Stage::Flowing;
            self.source.start(name, holding.stored.as_ref().map(|(stored, _)| stored.checkpoint));
            self.commits.added_at = None;
            started.push(name.clone());
        }
        self.changed = true;
        Some(started).filter(|started| !started.is_empty()).inspect(|started| {
            tracing::info!("group {} has assigned {started:?}", self.settings.group_id);
        })
    }

    /// Gives up every partition at once, without a commit.
    pub(super) fn lose_all(&mut self, why: impl Display) {
        let started = self.holdings.iter().filter(|(_, holding)| holding.is_started());
        self.lose(started.map(|(name, _)| name.clone()).collect(), why);
        self.holdings.clear();
        (self.revocation, self.lease, self.changed) = (None, None, true);
    }

    pub(super) fn lose(&mut self, partitions: Vec<TopicPartition>, why: impl Display) {
        if partitions.is_empty() {
            return;
        }
        if let Some(name) = partitions.iter().find(|name| self.owes_commit(name)) {
            let message = format_args!("it was lost before its last commit: {why}");
            self.spoil_close(Error::new(ErrorKind::NotAssigned, message).about(name));
        }
        tracing::warn!("group {}: lost {partitions:?}: {why}", self.settings.group_id);
        self.release(&partitions);
        self.application.events.push_back(Event::Lost { partitions });
    }

    pub(super) fn release(&mut self, partitions: &[TopicPartition]) {
        for name in partitions {
            if self.news(name).is_some() {
                self.application.forfeited = Some(name.clone());
            }
            self.source.unassign(name);
            self.holdings.remove(name);
        }
        self.changed = true;
    }

    pub(super) fn spoil_close(&mut self, error: Error) {
        if let Life::Closing(fault) = &mut self.life {
            fault.get_or_insert(error);
        }
    }
}
