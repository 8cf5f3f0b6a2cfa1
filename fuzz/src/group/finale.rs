//! Ends the faults. The group must then settle, finish every record and close, each in good time.

use std::time::Duration;

use super::cluster::{Entry, Slot, Wish};
use super::network::LONGEST_DELAY;
use super::process::Process;
use super::setup::{GROUP, LONGEST_POLL_INTERVAL, SESSION};
use super::world::Simulation;
use crate::dice::Dice;
use crate::journal::{note, trace};

const TICK: Duration = Duration::from_secs(1);

impl Simulation {
    pub(super) fn finale(&mut self, plan: &mut Dice) {
        self.end_faults();
        // A stall may still have to pass, and then a rebalance that waits for a dead member.
        let patience = LONGEST_POLL_INTERVAL * 4;
        self.wait_for("the group to settle", patience, |it| {
            if it.subscribers().is_empty() {
                it.start(plan);
            }
            if std::mem::take(&mut it.world.oracle.owes_rebalance) {
                note!(it.world.journal, "rebalance by hand", "");
                it.world.cluster.classic.rebalance(GROUP, it.world.journal.now);
                it.world.answer_held();
            }
            it.unsettled()
        });

        // One more record each, since a commit that was overtaken stands until the next.
        let wanted = self.wanted();
        wanted.iter().for_each(|slot| self.append(*slot, [Entry::Fresh, Entry::Hole]));
        self.wait_for("the last commits", patience, |it| {
            let is_open = |slot: &&Slot| {
                it.world.committed(**slot) != Some(it.world.cluster.logs.0[slot].len())
            };
            wanted.iter().find(is_open).map(|slot| format!("{slot:?} is not at its end"))
        });

        let now = self.world.journal.now;
        self.processes.iter_mut().for_each(|process| process.application.shut_down(now));
        self.wait_for("all to close", patience, |it| {
            it.processes.first().map(|process| format!("member {} is open", process.id))
        });
    }

    fn end_faults(&mut self) {
        let (now, world) = (self.world.journal.now, &mut self.world);
        trace!(world.journal, "calm", "");
        (world.is_calm, world.network.storm, world.cluster.offsets_fail) = (true, None, None);
        world.network.holes.clear();
        // Under KIP-848 the second process with an instance id waits for as long as the first lives.
        for index in (0..self.processes.len()).rev() {
            let instance = &self.processes[index].settings.instance_id;
            let is_twin = |it: &Process| it.settings.instance_id == *instance;
            if instance.is_some() && self.processes[index + 1..].iter().any(is_twin) {
                self.processes.remove(index).bury(world);
            }
        }
        let resumes_at = self.processes.iter().filter_map(|it| it.suspended_until).max();
        let outage_ends = world.cluster.outage.map(|outage| outage.ends_at);
        let packets_land = (!world.setup.is_gentle).then_some(now + LONGEST_DELAY);
        self.run_for(resumes_at.max(outage_ends).max(packets_land).unwrap_or(now) - now);
    }

    /// Runs until `lack` finds nothing amiss.
    fn wait_for(
        &mut self,
        what: &str,
        patience: Duration,
        mut lack: impl FnMut(&mut Self) -> Option<String>,
    ) {
        let deadline = self.world.journal.now + patience;
        while let Some(lack) = lack(self) {
            assert!(self.world.journal.now < deadline, "waited {patience:?} for {what}: {lack}");
            self.run_for(TICK);
        }
    }

    fn unsettled(&self) -> Option<String> {
        let (world, subscribers) = (&self.world, self.subscribers());
        // One that is on its way out could be counted in place of one that has yet to join.
        if let Some(process) = self.processes.iter().find(|it| !it.application.is_staying()) {
            return Some(format!("member {} is still closing", process.id));
        }
        if !world.cluster.is_stable_with(subscribers.len()) {
            return Some(format!("it is not stable with members {subscribers:?}"));
        }
        let members = world.oracle.members.keys();
        let mut flowing: Vec<_> = members.flat_map(|id| world.flowing(*id)).collect();
        flowing.sort();
        if flowing != self.wanted() {
            return Some(format!("{flowing:?} flow, of {:?}", self.wanted()));
        }
        let is_quiet = world.journal.now >= world.oracle.changed_at + SESSION;
        (!is_quiet).then(|| "partitions keep moving".to_owned())
    }

    fn subscribers(&self) -> Vec<usize> {
        let staying = self.processes.iter().filter(|it| it.application.is_staying());
        let subscribes = |id: &usize| self.world.oracle.members[id].wish != Wish::default();
        staying.map(|process| process.id).filter(subscribes).collect()
    }

    fn wanted(&self) -> Vec<Slot> {
        let members = &self.world.oracle.members;
        let is_wanted = |slot: &Slot| members.values().any(|member| member.wish.covers(*slot));
        self.world.cluster.logs.0.keys().copied().filter(is_wanted).collect()
    }
}
