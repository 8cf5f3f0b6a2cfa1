//! What lies between the members and the brokers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use klamm_group::machine::Lane;

use super::cluster::Slot;
use super::world::World;
use crate::journal::note;

/// No packet is under way for longer.
pub(super) const LONGEST_DELAY: Duration = Duration::from_secs(8);

#[derive(Default)]
pub(super) struct Network {
    packets: BTreeMap<(Instant, u64), (Route, Packet)>,
    /// Whose packets vanish, on one lane or on all, and until when.
    pub(super) holes: Vec<(usize, Option<Lane>, Instant)>,
    /// Until when one packet in this many meets with an accident.
    pub(super) storm: Option<(usize, Instant)>,
    /// The requests that their senders still wait for.
    pub(super) awaited: BTreeMap<u64, Route>,
    /// The latest request of each process that has been served.
    served: BTreeMap<usize, u64>,
    /// When each broker last stopped.
    pub(super) stopped_at: BTreeMap<u16, Instant>,
    serial: u64,
}

/// One request's way there and back.
#[derive(Debug, Clone, Copy)]
pub(super) struct Route {
    pub(super) process: usize,
    pub(super) lane: Lane,
    pub(super) port: u16,
    pub(super) serial: u64,
}

pub(super) struct Reply {
    pub(super) frame: Vec<u8>,
    /// The assignment in it, for the oracle.
    pub(super) share: Option<BTreeSet<Slot>>,
}

enum Packet {
    Request(Vec<u8>),
    /// Without a reply, the connection is reset.
    Reply(Option<Reply>),
}

impl Network {
    pub(super) fn next_arrival(&self) -> Option<Instant> {
        self.packets.first_key_value().map(|((at, _), _)| *at)
    }

    fn post(&mut self, at: Instant, route: Route, packet: Packet) {
        self.serial += 1;
        self.packets.insert((at, self.serial), (route, packet));
    }
}

impl World {
    pub(super) fn latency(&mut self) -> Duration {
        self.dice.millis(&[1, 2, 5, 20, 60])
    }

    pub(super) fn is_cut_off(&self, process: usize, lane: Option<Lane>) -> bool {
        self.network.holes.iter().any(|&(victim, only, until)| {
            victim == process && self.journal.now < until && (only.is_none() || only == lane)
        })
    }

    pub(super) fn has_accident(&mut self) -> bool {
        let storm = self.network.storm.filter(|(_, until)| self.journal.now < *until);
        storm.is_some_and(|(odds, _)| self.dice.one_in(odds))
    }

    pub(super) fn send_request(
        &mut self,
        process: usize,
        lane: Lane,
        port: u16,
        frame: &[u8],
    ) -> u64 {
        self.network.serial += 1;
        let route = Route { process, lane, port, serial: self.network.serial };
        self.network.awaited.insert(route.serial, route);
        self.send(route, Packet::Request(frame.to_vec()));
        route.serial
    }

    pub(super) fn send_reply(&mut self, route: Route, reply: Reply) {
        self.send(route, Packet::Reply(Some(reply)));
    }

    /// A broker has stopped, with whatever was on its way to it or from it.
    pub(super) fn reset_connections(&mut self, port: u16) {
        let (network, now) = (&mut self.network, self.journal.now);
        network.stopped_at.insert(port, now);
        network.packets.retain(|_, (route, _)| route.port != port);
        for route in network.awaited.clone().into_values().filter(|route| route.port == port) {
            network.post(now, route, Packet::Reply(None));
        }
    }

    /// Hands the next packet to a broker, or returns it if it is for a process.
    pub(super) fn carry(&mut self) -> Option<(Route, Option<Reply>)> {
        let (_, (route, packet)) = self.network.packets.pop_first()?;
        let frame = match packet {
            Packet::Reply(reply) => return Some((route, reply)),
            Packet::Request(frame) => frame,
        };
        if !self.cluster.is_listening(route.port, self.journal.now) {
            return Some((route, None));
        }
        let latest = self.network.served.entry(route.process).or_default();
        let is_orphan = !self.network.awaited.contains_key(&route.serial);
        let is_overtaken = is_orphan && route.serial < *latest;
        *latest = route.serial.max(*latest);
        if is_orphan {
            let kind = if is_overtaken { "request overtaken" } else { "request orphaned" };
            note!(self.journal, kind, "{route:?}");
        }
        self.serve(route, &frame, is_overtaken);
        None
    }

    fn send(&mut self, route: Route, packet: Packet) {
        if self.is_cut_off(route.process, Some(route.lane)) {
            return;
        }
        let at = self.journal.now + self.latency();
        if !self.has_accident() {
            return self.network.post(at, route, packet);
        }
        let late = self.journal.now + self.dice.millis(&[70, 400, 2000]);
        match self.dice.below(6) {
            0 => note!(self.journal, "packet dropped", "{route:?}"),
            1 | 2 => {
                note!(self.journal, "packet delayed", "{route:?}");
                let very_late = self.journal.now + LONGEST_DELAY;
                self.network.post(self.dice.pick(&[late, late, very_late]), route, packet);
            }
            accident => {
                note!(self.journal, "connection reset", "{route:?}");
                self.network.post(at, route, Packet::Reply(None));
                if accident > 3 && matches!(packet, Packet::Request(_)) {
                    self.network.post(late, route, packet);
                }
            }
        }
    }
}
