//! The machine and all around it, and the loop that moves the time.

use std::time::{Duration, Instant};

use klamm_produce::machine::Machine;
use klamm_protocol::ApiKey;
use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse};
use klamm_testkit::Cluster;

use super::application::Application;
use super::link::Link;
use super::network::{Wire, call};
use super::oracle::Oracle;
use super::setup::Setup;
use super::supervisor::Supervisor;
use crate::dice::Dice;
use crate::journal::{Journal, note};

/// More steps than this at one instant are a task that spins.
const MOST_STEPS_AT_ONCE: usize = 20_000;

pub(super) struct World {
    pub(super) setup: Setup,
    pub(super) machine: Machine,
    pub(super) cluster: Cluster,
    pub(super) versions: ApiVersionsResponse,
    pub(super) wires: Vec<Wire>,
    /// One in this many things goes wrong, if any do.
    pub(super) fault_odds: Option<usize>,
    pub(super) oracle: Oracle,
    pub(super) dice: Dice,
    pub(super) journal: Journal,
}

pub(super) struct Tasks {
    pub(super) application: Application,
    supervisor: Supervisor,
    links: Vec<Link>,
}

#[derive(Debug, Clone, Copy)]
enum Actor {
    Application,
    Supervisor,
    Link(usize),
    Broker(usize),
}

impl World {
    pub(super) fn new(setup: Setup, mut dice: Dice, journal: Journal) -> Self {
        let (cluster, now) = (setup.cluster(), journal.now);
        let versions = call(&cluster, 0, &ApiVersionsRequest::default(), now);
        let newest = versions.versions(ApiKey::PRODUCE).unwrap().max;
        let machine = setup.machine(newest, dice.below(1 << 16) as u64, now);
        let (wires, oracle) = (Vec::new(), Oracle::new());
        Self { setup, machine, cluster, versions, wires, fault_odds: None, oracle, dice, journal }
    }
}

impl Tasks {
    pub(super) fn spawn() -> Self {
        let (application, supervisor) = (Application::spawn(), Supervisor::spawn());
        Self { application, supervisor, links: Vec::new() }
    }

    pub(super) fn run_for(&mut self, world: &mut World, time: Duration) {
        let (end, mut steps) = (world.journal.now + time, 0);
        loop {
            self.pass_on_news(world);
            let (now, dues) = (world.journal.now, self.dues(world));
            let ready = Vec::from_iter(dues.iter().filter(|it| it.1 <= now).map(|it| it.0));
            if !ready.is_empty() {
                let actor = world.dice.pick(&ready);
                self.step(actor, world);
                steps += 1;
                assert!(steps < MOST_STEPS_AT_ONCE, "{actor:?} spins");
                continue;
            }
            world.oracle.check_at_rest(&world.machine, &mut world.journal);
            if now == end {
                return;
            }
            if world.dice.one_in(8) {
                self.probe(world);
            } else {
                world.journal.now = dues.iter().map(|it| it.1).fold(end, Instant::min);
                steps = 0;
            }
        }
    }

    fn pass_on_news(&mut self, world: &mut World) {
        if world.machine.take_changed() {
            self.application.task.waker.wake_by_ref();
        }
        while let Some(waker) = world.machine.take_waker() {
            waker.wake();
        }
    }

    fn dues(&self, world: &World) -> Vec<(Actor, Instant)> {
        let now = world.journal.now;
        let fixed = [
            (Actor::Application, self.application.task.due(now)),
            (Actor::Supervisor, self.supervisor.due(now)),
        ];
        let links = self.links.iter().enumerate().map(|(at, it)| (Actor::Link(at), it.due(world)));
        let wires = world.wires.iter().enumerate().map(|(at, it)| (Actor::Broker(at), it.due()));
        let all = fixed.into_iter().chain(links).chain(wires);
        all.filter_map(|(actor, due)| Some((actor, due?))).collect()
    }

    /// Returns whether there was anything to do.
    fn step(&mut self, actor: Actor, world: &mut World) -> bool {
        match actor {
            Actor::Application => self.application.step(world),
            Actor::Supervisor => self.supervisor.step(world, &mut self.links),
            Actor::Link(at) => self.links[at].step(world),
            Actor::Broker(wire) => {
                world.serve(wire);
                true
            }
        }
    }

    /// Runs a task that nothing has woken. If it finds work, a wake-up was lost, which a timer
    /// would otherwise hide.
    fn probe(&mut self, world: &mut World) {
        let links = (0..self.links.len()).filter(|&at| !self.links[at].is_busy()).map(Actor::Link);
        let asleep = Vec::from_iter(links.chain([Actor::Application, Actor::Supervisor]));
        let actor = world.dice.pick(&asleep);
        note!(world.journal, "probe", "{actor:?}");
        assert!(!self.step(actor, world), "{actor:?} had work, but was not woken");
    }
}

pub(super) fn earliest<const N: usize>(times: [Option<Instant>; N]) -> Option<Instant> {
    times.into_iter().flatten().min()
}
