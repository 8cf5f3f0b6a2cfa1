//! The end of a run: the faults stop, and the client has to make good.

use std::time::Duration;

use klamm_fetch::Stop;

use super::cluster::Slot;
use super::world::Simulation;
use crate::dice::Dice;
use crate::journal::note;

/// It covers the ten slow rounds of metadata that it takes to believe an older state, twice over.
const SETTLES_WITHIN: Duration = Duration::from_secs(60);
/// Longer than any reply takes, long poll and delay together.
const LULL: Duration = Duration::from_secs(5);
const SPRINT_ENTRIES: u32 = 12;

impl Simulation {
    pub(super) fn finale(&mut self, plan: &mut Dice) {
        note!(self.world.journal, "calm", "");
        self.world.cluster.heal(&mut self.world.journal);
        self.world.mangles.clear();
        self.world.calm = true;
        self.stir();
        if self.world.oracle.is_lenient() {
            self.run_for(LULL);
            return self.close();
        }
        if self.world.setup.heavy && plan.one_in(4) {
            self.hoard();
        }
        self.world.hoard = None;
        self.settle_around_a_laggard(plan);
        self.settle_all();
        match plan.below(4) {
            0 => self.sprint(plan),
            1 => self.race(plan),
            2 => self.rest(),
            _ => self.discover(),
        }
        if self.world.setup.heavy && plan.one_in(2) {
            self.squeeze(plan);
        }
        self.close();
    }

    /// Keeps every chunk, which must end in an error and not in a silent stall.
    fn hoard(&mut self) {
        note!(self.world.journal, "chunks kept", "");
        self.world.hoard.get_or_insert_default();
        self.assigned().into_iter().for_each(|slot| self.world.set_paused(slot, false));
        let deadline = self.world.journal.now + 2 * SETTLES_WITHIN;
        while !self.world.journal.counts.contains_key("memory held")
            && !self.assigned().iter().all(|slot| self.is_settled(*slot))
        {
            assert!(self.step(Some(deadline)), "stalled in silence");
        }
    }

    /// Neither the paused partitions nor a reader that has gone away may hold up the rest.
    fn settle_around_a_laggard(&mut self, plan: &mut Dice) {
        let laggard = plan.below(self.readers.len());
        while self.readers[laggard].is_decoding() {
            self.step(None);
        }
        self.distract(laggard, 2 * SETTLES_WITHIN);
        let Self { world, readers, .. } = &*self;
        let flows = |slot: &Slot| {
            let stream = readers.iter().position(|it| it.slot == Some(*slot) && !it.orphaned);
            stream.unwrap_or(0) != laggard
                && world.oracle.cursor(*slot).is_some_and(|it| !it.paused)
        };
        let flowing: Vec<_> = self.assigned().into_iter().filter(flows).collect();
        self.settle(&flowing, SETTLES_WITHIN);
        self.distract(laggard, Duration::ZERO);
        self.assigned().into_iter().for_each(|slot| self.world.set_paused(slot, false));
    }

    /// One partition gets a backlog. The idle ones' long poll may hold it back once, and no more.
    fn sprint(&mut self, plan: &mut Dice) {
        let open_ended = self.open_ended();
        if open_ended.is_empty() || self.world.setup.fetch.fetch_min_bytes > 1 {
            return;
        }
        // A partition can be at its end and yet still be recovering from a fault.
        open_ended.iter().for_each(|slot| self.backlog(*slot, 1, 8));
        self.settle_all();
        let slot = plan.pick(&open_ended);
        note!(self.world.journal, "sprint", "{}", self.world.cluster.partitions[slot].name);
        self.backlog(slot, SPRINT_ENTRIES, 120);
        let patience = Duration::from_millis(25) * SPRINT_ENTRIES;
        self.settle(&[slot], self.world.setup.fetch.fetch_max_wait + patience);
    }

    /// All get a backlog, and one has entries so large that only the first place in a reply will do.
    fn race(&mut self, plan: &mut Dice) {
        let open_ended = self.open_ended();
        if open_ended.len() < 2 {
            return;
        }
        note!(self.world.journal, "race", "");
        let large = plan.pick(&open_ended);
        for &slot in &open_ended {
            let (entries, value_len) = if slot == large { (2, 1000) } else { (45, 40) };
            self.backlog(slot, entries, value_len);
        }
        self.settle(&open_ended, SETTLES_WITHIN);
    }

    /// One partition is paused with the whole budget queued, and has to give it up for another.
    fn squeeze(&mut self, plan: &mut Dice) {
        let [hog, .., other] = self.open_ended()[..] else { return };
        note!(self.world.journal, "squeeze", "");
        self.assigned().into_iter().for_each(|slot| self.world.set_paused(slot, false));
        self.settle_all();
        (0..self.readers.len()).for_each(|reader| self.distract(reader, LULL));
        self.backlog(hog, 3, plan.pick(&[130_000, 330_000]));
        self.run_for(LULL / 2);
        self.world.set_paused(hog, true);
        self.backlog(other, 1, 330_000);
        self.settle(&[other], SETTLES_WITHIN);
        self.world.set_paused(hog, false);
        self.settle_all();
    }

    /// With everything paused, only the periodic refresh of metadata goes out.
    fn rest(&mut self) {
        // The first round gives added partitions time to turn up.
        for _ in 0..2 {
            self.assigned().into_iter().for_each(|slot| self.world.set_paused(slot, true));
            self.run_for(LULL);
        }
        let before = self.world.oracle.requests;
        self.run_for(LULL);
        let refreshes = LULL.div_duration_f64(self.world.setup.metadata_max_age).ceil() as usize;
        assert!(self.world.oracle.requests - before <= refreshes, "requests while all is paused");
        note!(self.world.journal, "rest", "");
    }

    /// The periodic refresh finds the partitions that were added.
    fn discover(&mut self) {
        if self.world.setup.metadata_max_age < LULL {
            self.run_for(LULL);
            self.world.oracle.check_followed(&self.world.cluster);
            self.settle_all();
        }
    }

    /// Closing ends every link, and gives all memory back.
    fn close(&mut self) {
        note!(self.world.journal, "close", "");
        self.readers.clear();
        self.world.hoard = None;
        self.world.fetcher.close();
        self.run_for(LULL);
        assert!(self.links.is_empty(), "a link outlived the client");
        let budget = self.world.fetcher.stats().budget;
        assert_eq!((budget.in_use, budget.overdrawn), (0, 0), "memory is still in use");
    }

    /// Every partition reaches its end, every reader learns of it, and no memory stays in use.
    fn settle_all(&mut self) {
        let deadline = self.world.journal.now + SETTLES_WITHIN;
        loop {
            let slots = self.assigned();
            self.settle(&slots, deadline - self.world.journal.now);
            self.run_for(Duration::from_millis(10));
            let finished =
                |slot: &Slot| self.world.oracle.cursor(*slot).is_some_and(|it| it.finished);
            let budget = self.world.fetcher.stats().budget;
            if self.readers[0].done == self.assigned().iter().all(finished)
                && self.readers.iter().all(|reader| reader.done || !reader.orphaned)
                && budget.in_use + budget.overdrawn == 0
            {
                return;
            }
            assert!(self.world.journal.now < deadline, "a reader is not done, or {budget:?}");
        }
    }

    fn settle(&mut self, slots: &[Slot], patience: Duration) {
        let deadline = self.world.journal.now + patience;
        while let Some(&slot) = slots.iter().find(|slot| !self.is_settled(**slot)) {
            if !self.step(Some(deadline)) {
                let (cursor, fetcher) = (self.world.oracle.cursor(slot), &self.world.fetcher);
                let partition = &self.world.cluster.partitions[slot];
                let (status, end) = (fetcher.status(&partition.name), partition.log().end());
                panic!("stalled short of {end}: {cursor:?}, {status:?}");
            }
        }
    }

    fn is_settled(&self, slot: Slot) -> bool {
        let reader = self.readers.iter().find(|it| it.slot == Some(slot) && !it.orphaned);
        let finished = self.world.oracle.cursor(slot).is_some_and(|cursor| cursor.finished);
        self.world.oracle.is_settled(slot, &self.world.cluster)
            && reader.is_none_or(|stream| stream.done == finished)
    }

    fn backlog(&mut self, slot: Slot, entries: u32, value_len: usize) {
        for _ in 0..entries {
            self.world.cluster.append_plain(slot, value_len, self.world.journal.timestamp());
        }
        self.stir();
    }

    fn assigned(&self) -> Vec<Slot> {
        let slots = 0..self.world.cluster.partitions.len();
        slots.filter(|slot| self.world.oracle.cursor(*slot).is_some()).collect()
    }

    fn open_ended(&self) -> Vec<Slot> {
        let stop = |slot| self.world.oracle.cursor(slot).map(|cursor| cursor.stop);
        self.assigned().into_iter().filter(|slot| stop(*slot) == Some(Stop::Never)).collect()
    }
}
