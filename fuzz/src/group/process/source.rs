//! A model of the fetch client: where each partition stands, and which chunks await their marks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use klamm_group::{Checkpoint, Generation, Offset, Position, Source, Standing, TopicPartition};

use crate::group::cluster::{Entry, Logs, Slot};

#[derive(Clone, Default)]
pub(in crate::group) struct Shelf(Arc<Mutex<State>>);

#[derive(Default)]
pub(in crate::group) struct State {
    pub(in crate::group) cursors: BTreeMap<Slot, Cursor>,
    /// What the machine has asked for since the oracle last looked.
    pub(super) calls: Vec<(Slot, Call)>,
    runs: u64,
}

pub(in crate::group) struct Cursor {
    run: u64,
    /// Without a commit, it takes a while to find the start of the log.
    next: Option<usize>,
    /// The starts of the chunks that are not marked.
    unmarked: BTreeSet<usize>,
    pub(in crate::group) is_halted: bool,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::group) enum Call {
    Start(Option<usize>),
    Halt,
    /// With how far it was done.
    Unassign(Option<usize>),
}

#[derive(Debug)]
pub(in crate::group) struct Chunk {
    pub(in crate::group) slot: Slot,
    pub(in crate::group) offsets: Range<usize>,
    run: u64,
}

impl Shelf {
    pub(in crate::group) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("a panic ends the run")
    }
}

impl State {
    /// Up to `limit` offsets of some partition. Holes in front of them are passed over.
    pub(super) fn next_chunk(&mut self, logs: &Logs, limit: usize) -> Option<Chunk> {
        self.cursors.iter_mut().filter(|(_, it)| !it.is_halted).find_map(|(&slot, cursor)| {
            let (log, next) = (&logs.0[&slot], cursor.next.get_or_insert(0));
            *next += log[*next..].iter().take_while(|entry| **entry == Entry::Hole).count();
            let offsets = Some(*next..log.len().min(*next + limit)).filter(|it| !it.is_empty())?;
            *next = offsets.end;
            cursor.unmarked.insert(offsets.start);
            Some(Chunk { slot, offsets, run: cursor.run })
        })
    }

    /// Returns whether the chunk is of its partition's present run.
    pub(super) fn mark(&mut self, chunk: &Chunk) -> bool {
        let cursor = self.cursors.get_mut(&chunk.slot).filter(|it| it.run == chunk.run);
        cursor.is_some_and(|cursor| cursor.unmarked.remove(&chunk.offsets.start))
    }

    pub(super) fn place(&mut self, slot: Slot, next: Option<usize>) {
        self.runs += 1;
        let cursor = Cursor { run: self.runs, next, unmarked: BTreeSet::new(), is_halted: false };
        self.cursors.insert(slot, cursor);
    }

    /// How far each partition with a position is done.
    pub(super) fn progress(&self) -> Vec<(Slot, usize)> {
        self.cursors.iter().filter_map(|(slot, cursor)| Some((*slot, cursor.done()?))).collect()
    }
}

impl Cursor {
    fn done(&self) -> Option<usize> {
        self.unmarked.first().copied().or(self.next)
    }
}

impl Source for Shelf {
    fn start(&mut self, partition: &TopicPartition, from: Option<Checkpoint>) {
        let (mut state, slot) = (self.lock(), Slot::of(partition));
        assert!(!state.cursors.contains_key(&slot), "{partition} is started twice");
        let from = from.map(|from| from.offset().0 as usize);
        state.place(slot, from);
        state.calls.push((slot, Call::Start(from)));
    }

    fn halt(&mut self, partition: &TopicPartition) {
        let (mut state, slot) = (self.lock(), Slot::of(partition));
        state.cursors.get_mut(&slot).expect("only what was started is halted").is_halted = true;
        state.calls.push((slot, Call::Halt));
    }

    fn unassign(&mut self, partition: &TopicPartition) {
        let (mut state, slot) = (self.lock(), Slot::of(partition));
        if let Some(cursor) = state.cursors.remove(&slot) {
            state.calls.push((slot, Call::Unassign(cursor.done())));
        }
    }

    fn standing(&self, partition: &TopicPartition) -> Option<Standing> {
        let state = self.lock();
        let cursor = state.cursors.get(&Slot::of(partition))?;
        let done = Checkpoint::new(Offset(cursor.done()? as i64));
        Some(Standing::new(done, Generation(cursor.run), !cursor.unmarked.is_empty()))
    }

    /// Only real chunks have positions.
    fn partition_of(&self, _: Position) -> Option<TopicPartition> {
        None
    }

    fn partitions(&self) -> Vec<TopicPartition> {
        self.lock().cursors.keys().map(|slot| slot.name()).collect()
    }
}
