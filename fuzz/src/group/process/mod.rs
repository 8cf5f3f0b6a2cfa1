//! One consumer's process. Its task runs only for an input, a change or the machine's alarm, and its
//! application only for news or records.

mod application;
mod calls;
mod source;
mod task;

use std::time::{Duration, Instant};

use klamm_group::Settings;
use klamm_group::machine::Machine;

use self::application::Application;
pub(super) use self::calls::EXPLICIT;
pub(super) use self::source::{Call, Chunk, Shelf};
use self::task::Task;
use super::cluster::Wish;
use super::setup::REQUEST_TIMEOUT;
use super::world::World;
use crate::dice::Dice;
use crate::journal::note;

pub(super) struct Process {
    pub(super) id: usize,
    pub(super) settings: Settings,
    pub(super) shelf: Shelf,
    pub(super) task: Task,
    pub(super) application: Application,
    pub(super) suspended_until: Option<Instant>,
    machine: Machine,
}

impl Process {
    pub(super) fn start(
        settings: Settings,
        wish: Wish,
        world: &mut World,
        plan: &mut Dice,
    ) -> Self {
        let (shelf, now) = (Shelf::default(), world.journal.now);
        let id = world.admit(&settings, shelf.clone());
        note!(world.journal, "member started", "member {id}: {settings:?}");
        let mut cluster = klamm_cluster::Settings::new([]);
        cluster.request_timeout = REQUEST_TIMEOUT;
        cluster.metadata_max_age = Duration::from_secs(5);
        let seed = (world.dice.below(1 << 20) << 8 | id) as u64;
        let machine = Machine::new(settings.clone(), &cluster, Box::new(shelf.clone()), now, seed);
        let (task, application) = (Task::new(now), Application::new(&settings, world, plan));
        let mut process =
            Self { id, settings, shelf, task, application, suspended_until: None, machine };
        process.subscribe(wish, world);
        process
    }

    pub(super) fn next_turn(&self) -> Option<Instant> {
        self.suspended_until.or_else(|| earlier(self.task.due, self.application.next_turn()))
    }

    /// Returns whether the process lives on.
    pub(super) fn run(&mut self, world: &mut World) -> bool {
        let now = world.journal.now;
        self.suspended_until = None;
        let is_due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        // A process that was suspended wakes in no set order.
        match (is_due(self.task.due), is_due(self.application.next_turn())) {
            (true, false) => self.run_task(world),
            (true, true) if world.dice.one_in(2) => self.run_task(world),
            (_, true) => self.run_application(world),
            (false, false) => {}
        }
        self.check_calls(world);
        !self.has_closed(world)
    }

    pub(super) fn bury(self, world: &mut World) {
        world.network.awaited.retain(|_, route| route.process != self.id);
        world.oracle.members.remove(&self.id);
    }

    /// Calls the machine, and wakes whoever it has given something to do.
    fn with<T>(&mut self, world: &mut World, call: impl FnOnce(&mut Machine, Instant) -> T) -> T {
        let now = world.journal.now;
        let result = call(&mut self.machine, now);
        if self.machine.take_changed() {
            self.task.due = Some(now);
        }
        if self.machine.has_news() {
            self.application.wake(now);
        }
        let calls = std::mem::take(&mut self.shelf.lock().calls);
        for (slot, call) in calls {
            world.check_call(self.id, slot, call);
        }
        result
    }
}

fn earlier(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
