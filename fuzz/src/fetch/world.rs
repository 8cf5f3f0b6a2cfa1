//! Everything in one run, and the loop that moves time on.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use klamm_fetch::Chunk;
use klamm_fetch::machine::{Fetcher, Reader};

use super::cluster::{Cluster, Trick};
use super::driver::{Link, Reading, Refresher, Task};
use super::mangle::Mangle;
use super::oracle::Oracle;
use super::setup::Setup;
use crate::dice::Dice;
use crate::journal::{Counts, Journal, note};

/// More steps than this with the clock standing still are a loop.
const MAX_STEPS_AT_ONCE: usize = 5000;

/// All that a task can touch.
pub(super) struct World {
    pub(super) setup: Setup,
    pub(super) fetcher: Fetcher,
    pub(super) cluster: Cluster,
    pub(super) oracle: Oracle,
    pub(super) journal: Journal,
    /// For timing. The schedule has dice of its own.
    pub(super) dice: Dice,
    /// The chunks that the application keeps, if it is keeping any.
    pub(super) hoard: Option<Vec<Chunk>>,
    /// Whether the faults have ended.
    pub(super) calm: bool,
    /// Whether readers that were done may have something to read again.
    pub(super) revived: bool,
    pub(super) mangles: Vec<Mangle>,
    last_reply: Vec<u8>,
}

/// The world and its tasks.
pub(super) struct Simulation {
    pub(super) world: World,
    /// The client's own reader comes first.
    pub(super) readers: Vec<Reading>,
    pub(super) links: Vec<Link>,
    refresher: Refresher,
    supervisor: Task,
    next_tick: Instant,
    steps_at_once: usize,
}

#[derive(Clone, Copy)]
enum Act {
    Produce,
    Change,
    Truncate,
    Trick,
    Steer,
    Mangle,
}

#[derive(Debug, Clone, Copy)]
enum Turn {
    Supervisor,
    Refresher,
    Link(usize),
    Reader(usize),
}

/// Runs the schedule that `plan` picks, and returns the kinds of thing that happened.
pub(super) fn play(mut plan: Dice, journal: Journal, mangles: bool) -> Counts {
    let mut simulation = Simulation::new(World::new(&mut plan, journal));
    // Rare coincidences need a run that dwells on one kind of thing.
    let favourite = plan.pick(&[
        None,
        None,
        Some(Act::Change),
        Some(Act::Truncate),
        Some(Act::Trick),
        Some(Act::Steer),
    ]);
    let weights = [
        (Act::Produce, 4),
        (Act::Steer, 4),
        (Act::Change, 2),
        (Act::Trick, 1),
        (Act::Mangle, 3 * usize::from(mangles)),
    ];
    let menu: Vec<_> =
        weights.into_iter().flat_map(|(act, weight)| repeat_n(act, weight)).collect();
    simulation.assign(&mut plan);
    for _ in 0..plan.pick(&[40, 12, 80]) {
        if plan.is_spent() {
            break;
        }
        let act = favourite.filter(|_| plan.one_in(4)).unwrap_or_else(|| plan.pick(&menu));
        simulation.act(act, &mut plan);
        match plan.below(4) {
            0 => (0..plan.below(8)).for_each(|_| _ = simulation.step(None)),
            _ => simulation.run_for(plan.millis(&[0, 1, 3, 3, 10, 30, 150, 700])),
        }
    }
    simulation.finale(&mut plan);
    simulation.world.journal.counts
}

impl World {
    fn new(plan: &mut Dice, mut journal: Journal) -> Self {
        let setup = Setup::new(plan);
        note!(journal, "setup", "{setup:?}");
        let mut cluster = Cluster::new(&setup, plan);
        for slot in 0..cluster.partitions.len() {
            cluster.produce(slot, plan.below(8), &mut journal);
        }
        let mut settings = klamm_cluster::Settings::new([]);
        settings.metadata_max_age = setup.metadata_max_age;
        let (clock, mut dice) = ((journal.now, journal.wall()), plan.fork());
        Self {
            fetcher: Fetcher::new(setup.fetch.clone(), &settings, clock, dice.below(1000) as u64),
            oracle: Oracle::new(&setup, journal.now),
            setup,
            cluster,
            journal,
            dice,
            hoard: None,
            calm: false,
            revived: false,
            mangles: Vec::new(),
            last_reply: Vec::new(),
        }
    }

    /// How long the next reply takes to arrive.
    pub(super) fn latency(&mut self) -> Duration {
        let tricks = &self.cluster.tricks;
        let delay = tricks.find(|it| if let Trick::Delay(delay) = it { Some(delay) } else { None });
        delay.unwrap_or_else(|| self.dice.millis(&[1, 1, 2, 4]))
    }

    pub(super) fn mangle(&mut self, reply: &mut Vec<u8>) {
        if let Some(mangle) = self.mangles.pop() {
            note!(self.journal, "mangled", "{mangle:?}");
            self.oracle.lose_faith();
            let intact = reply.clone();
            mangle.apply(reply, &std::mem::replace(&mut self.last_reply, intact));
        }
    }
}

impl Simulation {
    fn new(world: World) -> Self {
        Self {
            readers: vec![Reading::new(Reader::CLIENT, None)],
            links: Vec::new(),
            refresher: Refresher::new(),
            supervisor: Task::spawn(),
            next_tick: world.journal.now,
            steps_at_once: 0,
            world,
        }
    }

    pub(super) fn run_for(&mut self, duration: Duration) {
        let end = self.world.journal.now + duration;
        while self.step(Some(end)) {}
    }

    /// Runs one task, first moving the clock on if none is due. Returns false on reaching `end`.
    pub(super) fn step(&mut self, end: Option<Instant>) -> bool {
        if std::mem::take(&mut self.world.revived) {
            self.readers.iter().filter(|it| it.done).for_each(|it| it.task.waker.wake_by_ref());
        }
        let now = self.world.journal.now;
        let (mut soonest, mut turns) = (self.next_tick.max(now), Vec::new());
        self.each_task(|turn, task| match task.due(now).map(|due| due.max(now)) {
            Some(due) if due < soonest => (soonest, turns) = (due, vec![turn]),
            Some(due) if due == soonest => turns.push(turn),
            _ => {}
        });
        if soonest > now && self.world.dice.one_in(8) {
            return self.audit();
        }
        if let Some(end) = end.filter(|end| *end < soonest) {
            self.set_clock(end);
            return false;
        }
        self.set_clock(soonest);
        let turn = if turns.is_empty() { Turn::Supervisor } else { self.world.dice.pick(&turns) };
        self.take_turn(turn);
        true
    }

    /// Has the brokers look again at the fetches that they hold.
    pub(super) fn stir(&mut self) {
        self.links.iter().filter(|it| it.is_parked()).for_each(|it| it.task.waker.wake_by_ref());
        self.world.oracle.see_activity();
    }

    fn act(&mut self, act: Act, plan: &mut Dice) {
        let World { cluster, journal, .. } = &mut self.world;
        match act {
            Act::Produce => {
                cluster.produce(plan.below(cluster.partitions.len()), 1 + plan.below(4), journal)
            }
            Act::Change => cluster.change(plan, journal),
            Act::Truncate => cluster.truncate(plan, journal),
            Act::Trick => cluster.play_trick(plan, journal),
            Act::Steer => self.steer(plan),
            Act::Mangle => self.world.mangles.push(Mangle::new(plan)),
        }
        self.stir();
    }

    fn set_clock(&mut self, now: Instant) {
        let moved = std::mem::replace(&mut self.world.journal.now, now) != now;
        self.steps_at_once = if moved { 0 } else { self.steps_at_once + 1 };
        assert!(self.steps_at_once < MAX_STEPS_AT_ONCE, "the tasks keep each other busy");
        self.world.cluster.tricks.expire(now);
    }

    /// Polls a task that nothing has woken, while all are at rest. It must find nothing to do.
    ///
    /// A lost wake-up that the next long poll would paper over shows here.
    fn audit(&mut self) -> bool {
        let mut waiting = Vec::new();
        self.each_task(|turn, task| waiting.extend((!task.is_busy()).then_some(turn)));
        let turn = self.world.dice.pick(&waiting);
        let exempt = match turn {
            Turn::Supervisor => true,
            Turn::Refresher => false,
            Turn::Link(link) => self.links[link].is_parked(),
            // Each tick wakes the readers for this, which is soon enough.
            Turn::Reader(reader) => self.readers[reader].done || self.world.hoard.is_some(),
        };
        assert!(exempt || !self.take_turn(turn), "{turn:?} had work to do, but was not woken");
        true
    }

    fn each_task(&self, mut visit: impl FnMut(Turn, &Task)) {
        visit(Turn::Supervisor, &self.supervisor);
        visit(Turn::Refresher, &self.refresher.task);
        for (index, link) in self.links.iter().enumerate() {
            visit(Turn::Link(index), &link.task);
        }
        for (index, reader) in self.readers.iter().enumerate() {
            visit(Turn::Reader(index), &reader.task);
        }
    }

    /// Returns whether the task did anything but go on waiting for the machine.
    fn take_turn(&mut self, turn: Turn) -> bool {
        let progress = match turn {
            Turn::Supervisor => self.supervise(),
            Turn::Refresher => self.refresher.run(&mut self.world),
            Turn::Link(link) => self.links[link].run(&mut self.world),
            Turn::Reader(reader) => self.readers[reader].run(&mut self.world),
        };
        self.links.retain(|link| !link.has_ended());
        progress
    }

    fn supervise(&mut self) -> bool {
        let World { fetcher, journal, .. } = &mut self.world;
        self.supervisor.begin_poll();
        if journal.now >= self.next_tick {
            fetcher.tick(journal.now, journal.wall());
            self.next_tick = journal.now + Fetcher::TICK;
        }
        let Some(wanted) = fetcher.poll_links(&self.supervisor.waker) else { return false };
        self.links.retain(|link| wanted.clone().any(|id| id == link.id));
        for id in wanted {
            if self.links.iter().all(|link| link.id != id) {
                self.links.push(Link::new(id));
            }
        }
        true
    }
}
