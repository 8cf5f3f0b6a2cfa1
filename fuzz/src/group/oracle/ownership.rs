//! A partition has one reader, who is told of its coming and going in the right order.

use std::collections::BTreeSet;

use klamm_group::{Event, TopicPartition};

use crate::group::cluster::{Slot, Wish};
use crate::group::process::Call;
use crate::group::setup::SESSION;
use crate::group::world::{Moment, World};
use crate::journal::{note, trace};

/// A member's latest holding of a partition, as its source saw it.
#[derive(Debug, Default)]
pub(super) struct Tenure {
    /// Whether an assignment or a subscription has left it out since it started.
    is_recalled: bool,
    /// Once it is removed, whether its marks were committed by then.
    was_committed: Option<bool>,
}

/// What the application was last told of a partition that it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Announced {
    Assigned,
    Revoking,
}

impl World {
    pub(in crate::group) fn see_share(&mut self, id: usize, share: BTreeSet<Slot>) {
        let tenures = self.oracle.member(id).tenures.iter_mut();
        tenures.for_each(|(slot, tenure)| tenure.is_recalled |= !share.contains(slot));
    }

    pub(in crate::group) fn see_wish(&mut self, id: usize, wish: Wish) {
        let member = self.oracle.member(id);
        member.tenures.iter_mut().for_each(|(slot, it)| it.is_recalled |= !wish.covers(*slot));
        (member.wish, member.owes_join) = (wish, None);
    }

    pub(in crate::group) fn check_call(&mut self, id: usize, slot: Slot, call: Call) {
        trace!(self.journal, "source", "member {id}: {slot:?} {call:?}");
        self.oracle.source_calls += 1;
        self.oracle.changed_at = self.journal.now;
        match call {
            Call::Start(from) => {
                self.check_start(id, slot, from);
                self.check_owners(id);
                let member = self.oracle.member(id);
                let is_recalled = !member.wish.covers(slot);
                member.tenures.insert(slot, Tenure { is_recalled, was_committed: None });
            }
            Call::Halt => {
                self.reach(Moment::Halted, id);
                self.oracle.member(id).owes_join = None;
                let member = &self.oracle.members[&id];
                let is_eager = self.setup.is_classic()
                    && !member.settings.assignors.iter().all(|it| it.is_cooperative());
                let may = is_eager || member.tenures[&slot].is_recalled;
                assert!(may, "member {id} halts {slot:?}, which stays");
                if !is_eager && !self.flowing(id).is_empty() {
                    note!(self.journal, "others flow on", "member {id}");
                }
            }
            Call::Unassign(done) => {
                let is_stored = done.is_none_or(|done| self.has_stored(slot, done));
                let member = self.oracle.member(id);
                member.tenures.entry(slot).or_default().was_committed = Some(is_stored);
                let rejoins = member.wish != Wish::default();
                self.oracle.member(id).owes_join = rejoins.then_some(self.journal.now);
            }
        }
    }

    /// With nothing in its way, a classic member rejoins as soon as it has handed over.
    pub(in crate::group) fn check_rejoin(&mut self, id: usize, is_joining: bool) {
        let now = self.journal.now;
        let is_hindered = self.cluster.spared_until.is_some_and(|until| now < until);
        let is_free = self.setup.is_gentle && self.setup.is_classic() && !is_hindered;
        let owes_join = &mut self.oracle.member(id).owes_join;
        owes_join.take_if(|_| is_joining || !is_free);
        let is_late = owes_join.is_some_and(|since| now > since + SESSION / 3);
        assert!(!is_late, "member {id} does not rejoin after its revocation");
    }

    /// The member could deliver its partitions now, so no other that is running can.
    pub(in crate::group) fn check_owners(&mut self, id: usize) {
        let (flowing, now) = (self.flowing(id), self.journal.now);
        let others =
            self.oracle.members.iter().filter(|(other, it)| **other != id && it.resumes_at < now);
        for (&other, _) in others {
            if let Some(slot) = self.flowing(other).iter().find(|slot| flowing.contains(slot)) {
                let may = self.is_excused(id) || self.is_excused(other);
                assert!(may, "members {id} and {other} both deliver {slot:?}");
                note!(self.journal, "overlap excused", "members {id} and {other}: {slot:?}");
            }
        }
    }

    pub(in crate::group) fn check_event(&mut self, id: usize, event: &Event) {
        let (assigned, revoking) = (Some(Announced::Assigned), Some(Announced::Revoking));
        let (kind, names, after, becomes): (_, &[TopicPartition], &[_], _) = match event {
            Event::Assigned { partitions: names, .. } => ("assigned", names, &[None], assigned),
            Event::Revoking { partitions: names, .. } => ("revoking", names, &[assigned], revoking),
            Event::Revoked { partitions: names, .. } => ("revoked", names, &[revoking], None),
            Event::Lost { partitions: names, .. } => ("lost", names, &[assigned, revoking], None),
            Event::CommitStalled { partition: name, .. } => {
                ("commit stalled", std::slice::from_ref(name), &[assigned], assigned)
            }
            _ => panic!("an unknown event: {event:?}"),
        };
        note!(self.journal, kind, "member {id}: {names:?}");
        assert!(!names.is_empty() && names.is_sorted(), "member {id}: {event:?}");
        assert!(kind != "lost" || !self.setup.is_gentle, "member {id}: {event:?} without cause");
        let flowing = self.flowing(id);
        let member = self.oracle.member(id);
        for slot in names.iter().map(Slot::of) {
            let was = member.announced.remove(&slot);
            assert!(after.contains(&was), "member {id}: {event:?} after {was:?}");
            member.announced.extend(becomes.map(|it| (slot, it)));
            let was_committed = member.tenures[&slot].was_committed;
            let is_true = match event {
                Event::Assigned { .. } => flowing.contains(&slot),
                Event::Revoking { .. } => !flowing.contains(&slot),
                Event::Revoked { .. } if member.settings.auto_commit => was_committed == Some(true),
                Event::Revoked { .. } | Event::Lost { .. } => was_committed.is_some(),
                _ => true,
            };
            assert!(is_true, "member {id}: {event:?} is not true of {slot:?}");
        }
    }

    pub(in crate::group) fn flowing(&self, id: usize) -> Vec<Slot> {
        let state = self.oracle.members[&id].shelf.lock();
        state.cursors.iter().filter(|(_, it)| !it.is_halted).map(|(slot, _)| *slot).collect()
    }

    pub(super) fn check_announced(&self, id: usize, slot: Slot) {
        let announced = self.oracle.members[&id].announced.get(&slot);
        assert_eq!(announced, Some(&Announced::Assigned), "member {id} delivers {slot:?}");
    }
}
