//! What the application does.

use std::time::Duration;

use klamm_fetch::{Assignment, Error, ErrorKind, Event, Offset, ResetPolicy, Start, Stop};

use super::cluster::{Slot, TOPICS};
use super::driver::Reading;
use super::world::{Simulation, World};
use crate::dice::Dice;
use crate::journal::note;

impl Simulation {
    pub(super) fn steer(&mut self, plan: &mut Dice) {
        let world = &mut self.world;
        let slot = plan.below(world.cluster.partitions.len());
        let Some(paused) = world.oracle.cursor(slot).map(|cursor| cursor.paused) else {
            return self.assign(plan);
        };
        match plan.below(16) {
            0 => self.assign(plan),
            1 => self.unassign(slot),
            2..=5 => {
                let start = world.any_start(slot, plan);
                world.seek(slot, start);
            }
            6 | 7 => world.set_paused(slot, true),
            8 => world.set_paused(slot, false),
            9..=13 if paused && plan.one_in(2) => world.set_paused(slot, false),
            9..=11 => self.toggle_stream(slot),
            12 | 13 => {
                let reader = plan.below(self.readers.len());
                self.distract(reader, plan.millis(&[20, 400, 2500]));
            }
            _ if world.hoard.take().is_some() => note!(world.journal, "chunks dropped", ""),
            _ => {
                note!(world.journal, "chunks kept", "");
                world.hoard = Some(Vec::new());
            }
        }
    }

    pub(super) fn assign(&mut self, plan: &mut Dice) {
        let world = &mut self.world;
        let slot = plan.below(world.cluster.partitions.len());
        let (partition, whole) = (&world.cluster.partitions[slot], !plan.one_in(3));
        let (topic, name) = (partition.topic, partition.name.clone());
        let (start, stop) = (world.any_start(slot, plan), world.any_stop(slot, plan));
        let assignment = if whole { Assignment::topic(name.topic()) } else { name.into() };
        let assignment = match (start, world.setup.fetch.reset_policy) {
            (Start::Beginning, ResetPolicy::Earliest) | (Start::End, ResetPolicy::Latest) => {
                assignment
            }
            _ => assignment.start(start),
        };
        let assignment = [assignment.stop(stop)];

        let Ok(metadata) = world.metadata(&[TOPICS[topic].to_owned()]) else { return };
        let assigned = world.fetcher.assign(&assignment, &metadata, world.journal.now);
        note!(world.journal, "assign", "{assignment:?} with {:?}: {assigned:?}", metadata.topics);
        if assigned.is_err() {
            return;
        }
        let known = metadata.topics.first().map_or(0, |topic| topic.partitions.len());
        let slots: Vec<_> = match whole {
            true => world.cluster.slots_of(topic).take(known).collect(),
            false => vec![slot],
        };
        slots.into_iter().for_each(|slot| world.oracle.assign(slot, start, stop, &world.cluster));
        world.see_added_partitions();
        if whole {
            world.oracle.follow(topic, (stop == Stop::Never).then_some(known));
        }
        world.revived = true;
    }

    /// Has a reader do something else for a while. A call that it was waiting in is cancelled.
    pub(super) fn distract(&mut self, reader: usize, duration: Duration) {
        let (reader, journal) = (&mut self.readers[reader], &mut self.world.journal);
        if !reader.is_decoding() {
            note!(journal, "reader away", "{:?} for {duration:?}", reader.slot);
            reader.task.busy_until(journal.now + duration);
        }
    }

    fn unassign(&mut self, slot: Slot) {
        let world = &mut self.world;
        let name = &world.cluster.partitions[slot].name;
        note!(world.journal, "unassign", "{name}");
        world.oracle.expect_ok(world.fetcher.unassign(name));
        world.oracle.unassign(slot, &world.cluster);
        self.readers
            .iter_mut()
            .filter(|it| it.slot == Some(slot))
            .for_each(|it| it.orphaned = true);
    }

    fn toggle_stream(&mut self, slot: Slot) {
        let world = &mut self.world;
        let name = &world.cluster.partitions[slot].name;
        // The borrow checker keeps a reader's owner from doing either in the middle of a call.
        match self.readers.iter().position(|it| it.slot == Some(slot) && !it.orphaned) {
            Some(stream) if !self.readers[stream].is_decoding() => {
                note!(world.journal, "stream dropped", "{name}");
                world.fetcher.close_stream(self.readers.remove(stream).reader);
                world.oracle.set_stream(slot, false);
            }
            None if !self.readers[0].is_decoding() => {
                let Ok(reader) = world.fetcher.open_stream(name, world.journal.now) else { return };
                note!(world.journal, "stream opened", "{name}");
                self.readers.push(Reading::new(reader, Some(slot)));
                world.oracle.set_stream(slot, true);
            }
            _ => {}
        }
    }
}

impl World {
    /// What the application does with an event that the oracle has passed.
    pub(super) fn react(&mut self, event: Result<Event, Error>) {
        match event {
            Ok(Event::Chunk(chunk)) => self.hoard.iter_mut().for_each(|it| it.push(chunk.clone())),
            Err(error) if self.calm || self.dice.one_in(2) => self.recover(&error),
            _ => {}
        }
    }

    pub(super) fn seek(&mut self, slot: Slot, start: Start) {
        let name = &self.cluster.partitions[slot].name;
        note!(self.journal, "seek", "{name} to {start:?}");
        self.oracle.expect_ok(self.fetcher.seek(name, start));
        self.oracle.seek(slot, start, &self.cluster);
        self.revived = true;
    }

    pub(super) fn set_paused(&mut self, slot: Slot, paused: bool) {
        let name = &self.cluster.partitions[slot].name;
        note!(self.journal, if paused { "pause" } else { "resume" }, "{name}");
        self.oracle.expect_ok(self.fetcher.set_paused(name, paused, self.journal.now));
        self.oracle.set_paused(slot, paused);
    }

    pub(super) fn see_added_partitions(&mut self) {
        self.revived |= self.oracle.see_added_partitions(&self.fetcher, &self.cluster);
    }

    /// Seeks past whatever the partition is stuck on.
    fn recover(&mut self, error: &Error) {
        let Some(name) = error.partition() else { return };
        let Some(slot) = self.cluster.slot(name.topic(), name.partition()) else { return };
        let ahead = self.cluster.partitions[slot].log().from(error.offset().map_or(0, |it| it.0));
        let start = match error.kind() {
            ErrorKind::BadData | ErrorKind::TooLarge => ahead.first().map(|it| Offset(it.next)),
            ErrorKind::PositionLost(_) => error.skip_to(),
            _ => return,
        };
        self.seek(slot, start.map_or(Start::Beginning, Start::Offset));
    }

    fn any_start(&self, slot: Slot, plan: &mut Dice) -> Start {
        match plan.below(8) {
            0..=2 => Start::Beginning,
            3 => Start::End,
            4 => Start::BeforeEnd(plan.below(12) as u64),
            5 => Start::Timestamp(self.any_time(plan)),
            _ => Start::Offset(self.any_offset(slot, plan)),
        }
    }

    fn any_stop(&self, slot: Slot, plan: &mut Dice) -> Stop {
        match plan.below(10) {
            0..=5 => Stop::Never,
            6 => Stop::End,
            7 => Stop::CaughtUp,
            8 => Stop::Timestamp(self.any_time(plan)),
            _ => Stop::Offset(self.any_offset(slot, plan)),
        }
    }

    fn any_offset(&self, slot: Slot, plan: &mut Dice) -> Offset {
        Offset(plan.between(0, self.cluster.partitions[slot].log().end() + 3))
    }

    fn any_time(&self, plan: &mut Dice) -> i64 {
        self.journal.timestamp() - plan.pick(&[-100, 0, 300, 2000])
    }
}
