//! What befalls a group in one run.

use std::iter::repeat_n;
use std::time::Instant;

use klamm_group::machine::Lane;
use klamm_protocol::ErrorCode;

use super::cluster::{Entry, Outage, Slot, TOPICS, Wish};
use super::process::Process;
use super::setup::SESSION;
use super::world::{Moment, Simulation};
use crate::dice::Dice;
use crate::journal::{Counts, Journal, note};

const MAX_PROCESSES: usize = 4;
/// From a blip to longer than any session or poll interval.
const SPANS: [u64; 6] = [300, 2000, 5000, 7000, 12_000, 24_000];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Act {
    Produce,
    Start,
    Close,
    Call,
    Subscribe,
    Grow,
    Outage,
    Kill,
    Suspend,
    Stall,
    Hole,
    Storm,
    FailOffsets,
}

const GENTLE: [(Act, usize); 7] = [
    (Act::Produce, 4),
    (Act::Start, 3),
    (Act::Close, 2),
    (Act::Call, 3),
    (Act::Subscribe, 1),
    (Act::Grow, 1),
    (Act::Outage, 1),
];
const ROUGH: [Act; 6] =
    [Act::Kill, Act::Suspend, Act::Stall, Act::Hole, Act::Storm, Act::FailOffsets];

const MOMENTS: [Moment; 5] =
    [Moment::Rebalancing, Moment::Joined, Moment::Shared, Moment::Halted, Moment::Committed];

/// Runs the schedule that `plan` picks.
pub(super) fn play(mut plan: Dice, journal: Journal) -> Counts {
    let mut simulation = Simulation::new(&mut plan, journal);
    let mut menu: Vec<_> = GENTLE.into_iter().flat_map(|(act, n)| repeat_n(act, n)).collect();
    // With every kind of fault at once, members would seldom hold anything to lose.
    let faults = match simulation.world.setup.is_gentle {
        true => [Act::Outage, Act::Close, Act::Call],
        false => [plan.pick(&ROUGH), plan.pick(&ROUGH), plan.pick(&[Act::Outage, Act::Hole])],
    };
    menu.extend(faults);
    (0..2).for_each(|_| simulation.start(&mut plan));
    simulation.run_for(plan.millis(&[4000, 4000, 0]));
    for _ in 0..plan.pick(&[30, 15, 45]) {
        if plan.is_spent() {
            break;
        }
        let act = plan.pick(&menu);
        simulation.act(act, None, &mut plan);
        if matches!(act, Act::Start | Act::Close | Act::Subscribe) && !plan.one_in(3) {
            simulation.ambush(plan.pick(&faults), &mut plan);
        }
        simulation.run_for(plan.millis(&[0, 3, 20, 70, 200, 500, 1100, 2500, 5000]));
        if !simulation.processes.is_empty() {
            let index = plan.below(simulation.processes.len());
            simulation.processes[index].probe(&mut simulation.world);
        }
    }
    simulation.finale(&mut plan);
    simulation.world.journal.counts
}

impl Simulation {
    pub(super) fn start(&mut self, plan: &mut Dice) {
        let setup = &self.world.setup;
        let instance = (setup.has_static_members && !plan.one_in(4)).then(|| plan.below(3));
        let instance = instance.map(|number| format!("host-{number}"));
        let has_twin = self.processes.iter().any(|it| it.settings.instance_id == instance);
        let instance = instance.filter(|_| !has_twin || (!setup.is_gentle && plan.one_in(2)));
        let (settings, wish) = (setup.member(instance, plan), wish(plan));
        self.processes.push(Process::start(settings, wish, &mut self.world, plan));
    }

    pub(super) fn append(&mut self, slot: Slot, entries: impl IntoIterator<Item = Entry>) {
        let world = &mut self.world;
        world.cluster.logs.log(slot).extend(entries);
        for process in self.processes.iter_mut().filter(|it| world.flowing(it.id).contains(&slot)) {
            process.application.wake(world.journal.now);
        }
    }

    /// Strikes at some point of the rebalance that has just been set off.
    fn ambush(&mut self, act: Act, plan: &mut Dice) {
        self.produce(plan);
        self.world.ambush = Some((plan.pick(&MOMENTS), None));
        self.run_for(SESSION / 2);
        if let Some((moment, Some(id))) = self.world.ambush.take() {
            note!(self.world.journal, "ambush", "member {id} at {moment:?}");
            self.run_for(plan.millis(&[0, 0, 3, 30]));
            self.act(act, self.processes.iter().position(|it| it.id == id), plan);
        }
    }

    fn act(&mut self, act: Act, victim: Option<usize>, plan: &mut Dice) {
        let world = &mut self.world;
        let until = world.journal.now + plan.millis(&SPANS);
        match act {
            Act::Produce => self.produce(plan),
            Act::Start if self.processes.len() < MAX_PROCESSES => self.start(plan),
            Act::Outage => self.take_coordinator(plan),
            Act::Grow => {
                let topic = plan.below(TOPICS.len());
                note!(world.journal, "partition added", "{}", TOPICS[topic]);
                world.cluster.logs.grow(topic);
            }
            Act::Storm => {
                note!(world.journal, "storm", "for {:?}", until - world.journal.now);
                world.network.storm = Some((plan.pick(&[3, 6, 12]), until));
            }
            Act::FailOffsets => {
                let code = plan.pick(&[
                    ErrorCode::UNSTABLE_OFFSET_COMMIT,
                    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
                    ErrorCode::NOT_COORDINATOR,
                ]);
                note!(world.journal, "offsets fail", "{code} for {:?}", until - world.journal.now);
                world.cluster.offsets_fail = Some((code, until));
            }
            _ if self.processes.is_empty() => self.start(plan),
            _ => {
                let index = victim.unwrap_or_else(|| plan.below(self.processes.len()));
                self.befall(index, act, until, plan);
            }
        }
    }

    fn befall(&mut self, index: usize, act: Act, until: Instant, plan: &mut Dice) {
        let (world, process) = (&mut self.world, &mut self.processes[index]);
        let (id, span) = (process.id, until - world.journal.now);
        match act {
            Act::Kill => {
                note!(world.journal, "killed", "member {id}");
                self.processes.remove(index).bury(world);
            }
            Act::Hole => {
                let lane = plan.pick(&[None, None, Some(Lane::Main), Some(Lane::Join)]);
                note!(world.journal, "black hole", "member {id}, {lane:?}, for {span:?}");
                world.network.holes.push((id, lane, until));
            }
            _ if process.suspended_until.is_some() => {}
            Act::Suspend => {
                note!(world.journal, "suspended", "member {id} for {span:?}");
                process.suspended_until = Some(until);
                world.oracle.member(id).resumes_at = until;
            }
            _ if !process.application.is_staying() => {}
            Act::Stall => {
                note!(world.journal, "stalled", "member {id} for {span:?}");
                process.application.stall(until);
            }
            Act::Close => process.application.shut_down(world.journal.now),
            Act::Subscribe => {
                let wish = if plan.one_in(4) { Wish::default() } else { wish(plan) };
                note!(world.journal, "subscription changed", "member {id}");
                process.subscribe(wish, world);
            }
            _ => process.call(plan, world),
        }
    }

    fn produce(&mut self, plan: &mut Dice) {
        for slot in Vec::from_iter(self.world.cluster.logs.0.keys().copied()) {
            let dice = &mut self.world.dice;
            let count = if plan.one_in(2) { dice.between(1, 4) } else { 0 };
            let entry = |_| if dice.one_in(4) { Entry::Hole } else { Entry::Fresh };
            let entries = Vec::from_iter((0..count).map(entry));
            self.append(slot, entries);
        }
    }

    /// Moves or restarts the coordinator. In a gentle run, members have time to recover in between.
    fn take_coordinator(&mut self, plan: &mut Dice) {
        let (world, restarts) = (&mut self.world, plan.one_in(2));
        let (now, is_gentle) = (world.journal.now, world.setup.is_gentle);
        if world.cluster.spared_until.is_some_and(|until| now < until) {
            return;
        }
        let span = plan.millis(if is_gentle { &[0, 300, 2000] } else { &SPANS[..4] });
        world.cluster.spared_until = Some(now + span + SESSION * u32::from(is_gentle));
        let listens_at = if restarts { now + span / plan.pick(&[1, 2]) } else { now };
        let kind = if restarts { "coordinator restarted" } else { "coordinator moved" };
        note!(world.journal, kind, "for {span:?}");
        world.cluster.unload(Outage { listens_at, ends_at: now + span });
        world.answer_held();
        if restarts {
            world.reset_connections(world.cluster.port);
        } else {
            world.cluster.port ^= 3;
        }
    }
}

fn wish(plan: &mut Dice) -> Wish {
    let wishes =
        [&TOPICS[..2], &TOPICS[..2], &TOPICS[..1], &TOPICS[1..], &TOPICS[1..2], &TOPICS[..0]];
    let names = Vec::from_iter(plan.pick(&wishes).iter().map(|name| name.to_string()));
    Wish { has_pattern: names.is_empty() || plan.one_in(8), names }
}
