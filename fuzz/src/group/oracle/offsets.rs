//! No record is lost, gentle schedules repeat none, and commits go forward.

use std::ops::Range;

use klamm_group::{Error, ErrorKind};

use crate::group::cluster::{Entry, Slot};
use crate::group::process::{Chunk, EXPLICIT};
use crate::group::setup::GROUP;
use crate::group::world::World;
use crate::journal::{note, trace};

/// A partition's last commit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stored {
    offset: usize,
    by: usize,
    /// Whether the partition's reader can know of it, and so must not go back behind it.
    is_firm: bool,
    /// The furthest that any commit has gone.
    peak: usize,
}

impl World {
    pub(in crate::group) fn committed(&self, slot: Slot) -> Option<usize> {
        self.oracle.stored.get(&slot).map(|stored| stored.offset)
    }

    /// The application is done with these records, whether or not its mark still counts.
    pub(in crate::group) fn finish(&mut self, slot: Slot, offsets: Range<usize>) {
        let entries = self.cluster.logs.log(slot)[offsets].iter_mut();
        entries.filter(|entry| **entry != Entry::Hole).for_each(|entry| *entry = Entry::Done);
    }

    pub(in crate::group) fn see_seek(&mut self, id: usize, slot: Slot) {
        self.oracle.seeks.insert((id, slot));
    }

    /// An explicit commit has been answered, so marks must not take it back.
    pub(in crate::group) fn confirm(&mut self, id: usize, (slot, offset): (Slot, usize)) {
        let is_excused = self.is_excused(id);
        let stored = self.oracle.stored.get_mut(&slot).expect("it has been checked");
        stored.is_firm |= stored.by == id && stored.offset == offset && !is_excused;
    }

    pub(in crate::group) fn check_delivery(&mut self, id: usize, chunk: &Chunk) {
        trace!(self.journal, "chunk", "member {id}: {chunk:?}");
        self.check_announced(id, chunk.slot);
        for entry in &mut self.cluster.logs.log(chunk.slot)[chunk.offsets.clone()] {
            match entry {
                Entry::Hole => {}
                Entry::Fresh => *entry = Entry::Delivered,
                Entry::Delivered | Entry::Done => {
                    assert!(!self.setup.is_gentle, "member {id} repeats a record of {chunk:?}");
                    note!(self.journal, "record repeated", "member {id}: {chunk:?}");
                }
            }
        }
    }

    /// Looks at what a request of this member has just stored.
    pub(in crate::group) fn check_commits(&mut self, id: usize, is_overtaken: bool) {
        let is_excused = is_overtaken || self.is_excused(id);
        let (oracle, history) = (&mut self.oracle, self.cluster.classic.commit_history(GROUP));
        for commit in &history[std::mem::replace(&mut oracle.commits_seen, history.len())..] {
            let slot = Slot::named(&commit.topic, commit.partition);
            let offset = commit.offset.0 as usize;
            let passed = &self.cluster.logs.0[&slot][..offset];
            let open = passed.iter().position(|it| matches!(it, Entry::Fresh | Entry::Delivered));
            assert_eq!(open, None, "member {id} commits {offset} of {slot:?}, past a record");

            let is_firm = !is_excused && commit.metadata != EXPLICIT;
            let last = oracle.stored.get(&slot).copied();
            if let Some(last) = last.filter(|last| offset < last.offset) {
                note!(self.journal, "commit went back", "member {id}: {slot:?} to {offset}");
                let may = !is_firm || !last.is_firm || oracle.seeks.contains(&(id, slot));
                assert!(may, "member {id} takes {slot:?} back to {offset} from {last:?}");
            }
            let peak = last.map_or(offset, |last| last.peak.max(offset));
            oracle.stored.insert(slot, Stored { offset, by: id, is_firm, peak });
        }
    }

    /// A call that succeeds has stored what it promised, and in a gentle schedule all succeed.
    pub(in crate::group) fn check_outcome(
        &mut self,
        id: usize,
        kind: &'static str,
        outcome: &Result<(), Error>,
        promise: &[(Slot, usize)],
    ) {
        let Err(error) = outcome else {
            note!(self.journal, kind, "member {id}: {promise:?}");
            let missing = promise.iter().find(|(slot, offset)| !self.has_stored(*slot, *offset));
            return assert_eq!(missing, None, "member {id}: a {kind} succeeds and stores nothing");
        };
        let failure = match error.kind() {
            ErrorKind::TimedOut => "call timed out",
            ErrorKind::NotAssigned => "call for a lost partition",
            _ => panic!("member {id}: a {kind} fails: {error}"),
        };
        note!(self.journal, failure, "member {id}: {kind}: {error}");
        assert!(!self.setup.is_gentle, "member {id}: a {kind} fails: {error}");
    }

    /// A partition starts at its commit, unless that came when it could not be seen.
    pub(super) fn check_start(&self, id: usize, slot: Slot, from: Option<usize>) {
        let stored = self.oracle.stored.get(&slot);
        let is_right = from == stored.map(|stored| stored.offset)
            || stored.is_some_and(|stored| !stored.is_firm)
            || self.is_excused(id);
        assert!(is_right, "member {id} starts {slot:?} at {from:?} and not at {stored:?}");
    }

    pub(super) fn has_stored(&self, slot: Slot, offset: usize) -> bool {
        self.oracle.stored.get(&slot).is_some_and(|stored| stored.peak >= offset)
    }
}
