//! Two brokers, of which one at most coordinates the group.

mod logs;
mod modern;
mod serve;

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_protocol::find_coordinator::FindCoordinatorResponse;
use klamm_protocol::{ApiVersion, ErrorCode};
use klamm_testkit::coordinator::{Coordinator, Settings, Ticket};

pub(super) use self::logs::{Entry, Logs, Slot, TOPICS, Wish};
use self::modern::Modern;
use super::network::Route;
use super::setup::{GROUP, Release, Setup};
use crate::dice::Dice;

pub(super) struct Cluster {
    pub(super) logs: Logs,
    /// It keeps the offsets under either protocol.
    pub(super) classic: Coordinator,
    modern: Option<Modern>,
    /// The port of the group's broker.
    pub(super) port: u16,
    pub(super) outage: Option<Outage>,
    /// No other outage begins before then.
    pub(super) spared_until: Option<Instant>,
    /// Until when requests for offsets get this error, though heartbeats pass.
    pub(super) offsets_fail: Option<(ErrorCode, Instant)>,
    held: BTreeMap<Ticket, (Route, ApiVersion)>,
}

/// A time in which nobody coordinates the group.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outage {
    /// From then on its broker answers, and is loading it.
    pub(super) listens_at: Instant,
    pub(super) ends_at: Instant,
}

impl Cluster {
    pub(super) fn new(setup: &Setup, dice: &mut Dice) -> Self {
        let mut logs = Logs::default();
        for (topic, count) in [dice.between(2, 4), dice.between(0, 2)].into_iter().enumerate() {
            (0..count).for_each(|_| logs.grow(topic));
        }
        let classic = Coordinator::new(Settings {
            initial_rebalance_delay: dice.millis(&[0, 0, 3000]),
            refuses_heartbeats_before_sync: setup.release <= Release::V2_4,
            ..Settings::default()
        });
        let modern = (!setup.is_classic()).then(|| Modern::new(!dice.one_in(3), setup.beat));
        let (outage, spared_until, offsets_fail, held) = Default::default();
        Self { logs, classic, modern, port: 1, outage, spared_until, offsets_fail, held }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.outage.map(|outage| outage.ends_at).or_else(|| self.classic.next_deadline())
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        if self.outage.take_if(|outage| outage.ends_at <= now).is_some() {
            self.classic.load(GROUP, now);
            self.modern.iter_mut().for_each(|modern| modern.load(now));
        }
        self.classic.handle_timeout(now);
    }

    pub(super) fn unload(&mut self, outage: Outage) {
        self.classic.unload(GROUP);
        self.outage = Some(outage);
    }

    pub(super) fn is_listening(&self, port: u16, now: Instant) -> bool {
        port != self.port || self.outage.is_none_or(|outage| outage.listens_at <= now)
    }

    pub(super) fn find_coordinator(&self, now: Instant) -> FindCoordinatorResponse {
        let response = FindCoordinatorResponse::default();
        match self.is_listening(self.port, now) {
            true => response.host("broker".to_owned()).port(self.port.into()),
            false => response.error_code(ErrorCode::COORDINATOR_NOT_AVAILABLE),
        }
    }

    pub(super) fn is_stable_with(&self, members: usize) -> bool {
        match &self.modern {
            Some(modern) => modern.is_stable_with(members),
            None => self.classic.view(GROUP).is_some_and(|view| view.is_stable_with(members)),
        }
    }
}
