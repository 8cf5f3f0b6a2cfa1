//! The task that talks to one broker.

use std::collections::VecDeque;
use std::time::Instant;

use klamm_cluster::{Error, ErrorKind, Outbox};
use klamm_produce::Acks;
use klamm_produce::machine::{LinkId, Order, Shipment, Step};
use klamm_protocol::{BrokerId, encode_request};

use super::network::Wire;
use super::setup::REQUEST_TIMEOUT;
use super::world::{World, earliest};
use crate::journal::note;
use crate::task::Task;

pub(super) struct Link {
    id: LinkId,
    task: Task,
    stage: Stage,
    shipment: Shipment,
    /// When each request in flight times out.
    timeouts: VecDeque<Instant>,
}

#[derive(Clone, Copy)]
enum Stage {
    Apart,
    Dialling(BrokerId),
    Connected(usize),
    /// The machine goes on meanwhile, without the shipment's buffers.
    Packing(usize),
}

impl Link {
    pub(super) fn spawn(id: LinkId) -> Self {
        let (shipment, timeouts) = Default::default();
        Self { id, task: Task::spawn(), stage: Stage::Apart, shipment, timeouts }
    }

    pub(super) fn due(&self, world: &World) -> Option<Instant> {
        let due = self.task.due(world.journal.now);
        let Stage::Connected(wire) = self.stage else { return due };
        let reply = world.wires[wire].replies.front().map(|(at, _)| *at);
        earliest([due, reply, self.timeouts.front().copied()])
    }

    pub(super) fn is_busy(&self) -> bool {
        self.task.is_busy()
    }

    /// Returns whether the machine had work for it.
    pub(super) fn step(&mut self, world: &mut World) -> bool {
        self.task.begin_poll();
        self.task.wait(Some(world.journal.now));
        match self.stage {
            Stage::Apart => return self.ask_to_connect(world),
            Stage::Dialling(broker) => self.connect(broker, world),
            Stage::Connected(wire) => {
                return self.receive(wire, world) || self.ask_to_send(wire, world);
            }
            Stage::Packing(wire) => self.send(wire, world),
        }
        true
    }

    fn ask_to_connect(&mut self, world: &mut World) -> bool {
        let step = world.machine.poll_connect(self.id, &self.task.waker, world.journal.now);
        let Some(address) = wait_or_work(step, &mut self.task) else { return false };
        self.stage = Stage::Dialling(BrokerId(address.port().into()));
        self.task.busy_until(world.arrival());
        true
    }

    fn connect(&mut self, broker: BrokerId, world: &mut World) {
        if world.is_unlucky() {
            note!(world.journal, "connection refused", "by broker {broker}");
            return self.fail(ErrorKind::Unreachable, world);
        }
        world.machine.handle_connected(self.id, &Outbox::new("", world.versions.clone())).unwrap();
        self.stage = Stage::Connected(world.wires.len());
        world.wires.push(Wire::to(broker));
    }

    fn receive(&mut self, wire: usize, world: &mut World) -> bool {
        let (now, replies) = (world.journal.now, &mut world.wires[wire].replies);
        let has_arrived = replies.front().is_some_and(|(at, _)| *at <= now);
        match has_arrived.then(|| replies.pop_front()).flatten() {
            Some((_, Some(reply))) => {
                self.timeouts.pop_front();
                world.machine.handle_reply(self.id, &reply[4..], now).unwrap();
            }
            Some((_, None)) => self.fail(ErrorKind::Unreachable, world),
            None if self.timeouts.front().is_some_and(|at| *at <= now) => {
                note!(world.journal, "request timed out", "on wire {wire}");
                self.fail(ErrorKind::TimedOut, world);
            }
            None => return false,
        }
        true
    }

    fn ask_to_send(&mut self, wire: usize, world: &mut World) -> bool {
        let now = world.journal.now;
        let step = world.machine.poll_request(self.id, &mut self.shipment, &self.task.waker, now);
        let Some(order) = wait_or_work(step, &mut self.task) else { return false };
        assert_eq!(order, Order::Send, "no broker changes its address");
        self.stage = Stage::Packing(wire);
        self.task.busy_until(now + world.dice.millis(&[0, 0, 0, 2]));
        true
    }

    fn send(&mut self, wire: usize, world: &mut World) {
        let mut frame = Vec::new();
        let packed = self
            .shipment
            .pack(|version, request| Ok(encode_request(&mut frame, version, 0, None, request)?));
        packed.unwrap();
        world.machine.handle_packed(&mut self.shipment);
        world.transmit(wire, frame);
        world.machine.handle_written(self.id, world.journal.now);
        if world.setup.settings.acks != Acks::None {
            self.timeouts.push_back(world.journal.now + REQUEST_TIMEOUT);
        }
        assert!(self.timeouts.len() <= world.setup.settings.max_in_flight.unwrap_or(5));
        self.stage = Stage::Connected(wire);
    }

    fn fail(&mut self, kind: ErrorKind, world: &mut World) {
        if let Stage::Connected(wire) = std::mem::replace(&mut self.stage, Stage::Apart) {
            world.wires[wire].is_abandoned = true;
        }
        self.timeouts.clear();
        world.machine.handle_failure(self.id, Error::new(kind, "simulated"), world.journal.now);
    }
}

pub(super) fn wait_or_work<T>(step: Step<T>, task: &mut Task) -> Option<T> {
    match step {
        Step::Ready(work) => return Some(work),
        Step::Wait(deadline) => task.wait(deadline),
        Step::Closed => task.wait(None),
    }
    None
}
