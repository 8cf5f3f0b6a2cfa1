//! Everything in one run, and the loop that moves time on.

use std::time::Duration;

use super::cluster::Cluster;
use super::network::Network;
use super::oracle::Oracle;
use super::process::Process;
use super::setup::Setup;
use crate::dice::Dice;
use crate::journal::{Journal, trace};

/// More steps than this with the clock standing still are a loop.
const MAX_STEPS_AT_ONCE: usize = 1000;

/// All that a process can touch.
pub(super) struct World {
    pub(super) setup: Setup,
    pub(super) cluster: Cluster,
    pub(super) network: Network,
    pub(super) oracle: Oracle,
    pub(super) journal: Journal,
    /// For timing. The schedule has dice of its own.
    pub(super) dice: Dice,
    /// Whether the faults have ended.
    pub(super) is_calm: bool,
    /// The moment that the schedule lies in wait for, and the member that it has come for.
    pub(super) ambush: Option<(Moment, Option<usize>)>,
}

/// The world and the processes that are alive in it.
pub(super) struct Simulation {
    pub(super) world: World,
    pub(super) processes: Vec<Process>,
}

/// A point in a rebalance that is too brief for a fault to hit by chance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Rebalancing,
    Joined,
    Shared,
    Halted,
    Committed,
}

#[derive(Debug, Clone, Copy)]
enum Turn {
    Cluster,
    Network,
    Process(usize),
}

impl World {
    pub(super) fn reach(&mut self, moment: Moment, id: usize) {
        if let Some((_, victim)) = self.ambush.as_mut().filter(|(wanted, _)| *wanted == moment) {
            victim.get_or_insert(id);
        }
    }
}

impl Simulation {
    pub(super) fn new(plan: &mut Dice, journal: Journal) -> Self {
        let setup = Setup::new(plan);
        trace!(journal, "setup", "{setup:?}");
        let (cluster, oracle) = (Cluster::new(&setup, plan), Oracle::new(journal.now));
        let (network, dice) = (Network::default(), plan.fork());
        let (is_calm, ambush) = (false, None);
        let world = World { setup, cluster, network, oracle, journal, dice, is_calm, ambush };
        Self { world, processes: Vec::new() }
    }

    /// It stops early if an ambush is sprung.
    pub(super) fn run_for(&mut self, duration: Duration) {
        let (end, mut steps_at_once) = (self.world.journal.now + duration, 0);
        loop {
            let world = &mut self.world;
            let mut next = world.cluster.next_deadline().map(|at| (at, Turn::Cluster));
            let mut consider = |at: Option<_>, turn| {
                if at.is_some_and(|at| next.is_none_or(|(first, _)| at < first)) {
                    next = at.zip(Some(turn));
                }
            };
            consider(world.network.next_arrival(), Turn::Network);
            for (index, process) in self.processes.iter().enumerate() {
                consider(process.next_turn(), Turn::Process(index));
            }
            let Some((at, turn)) = next.filter(|(at, _)| *at <= end) else { break };
            steps_at_once = if at > world.journal.now { 0 } else { steps_at_once + 1 };
            assert!(steps_at_once < MAX_STEPS_AT_ONCE, "{turn:?} spins");
            world.journal.now = at.max(world.journal.now);
            self.take(turn);
            if let Some((_, Some(_))) = self.world.ambush {
                return;
            }
        }
        self.world.journal.now = end;
    }

    fn take(&mut self, turn: Turn) {
        let world = &mut self.world;
        match turn {
            Turn::Cluster => {
                world.cluster.handle_timeout(world.journal.now);
                world.answer_held();
            }
            Turn::Network => {
                if let Some((route, reply)) = world.carry()
                    && let Some(it) = self.processes.iter_mut().find(|it| it.id == route.process)
                {
                    it.task.receive(route, reply, world.journal.now);
                }
            }
            Turn::Process(index) => {
                if !self.processes[index].run(world) {
                    self.processes.remove(index).bury(world);
                }
            }
        }
    }
}
