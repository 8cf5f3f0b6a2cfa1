//! One replica's log, with its leader epochs and transactions.

use std::rc::Rc;

use klamm_protocol::fetch::AbortedTransaction;
use klamm_protocol::{LeaderEpoch, Offset, ProducerId};

use super::entry::{Entry, Role};

#[derive(Clone, Default)]
pub(in crate::fetch) struct Log {
    /// Also those before `start`, which a reader may have fetched in time.
    pub(in crate::fetch) entries: Vec<Rc<Entry>>,
    pub(in crate::fetch) start: i64,
    /// How often its topic had been deleted when it was made.
    pub(super) deletions: u8,
    /// Each leader epoch and its first offset.
    epochs: Vec<(i32, i64)>,
    transactions: Vec<Transaction>,
}

#[derive(Clone)]
struct Transaction {
    producer: i64,
    aborts: bool,
    first: i64,
    marker: Option<i64>,
}

impl Log {
    pub(super) fn new(deletions: u8) -> Self {
        Self { deletions, ..Self::default() }
    }

    pub(in crate::fetch) fn end(&self) -> i64 {
        self.entries.last().map_or(0, |entry| entry.next)
    }

    /// The end of what a reader may see.
    pub(in crate::fetch) fn visible_end(&self, committed: bool) -> i64 {
        let open = self.transactions.iter().find(|it| committed && it.marker.is_none());
        open.map_or(self.end(), |it| it.first.max(self.start))
    }

    /// The entries that reach `offset` or lie after it.
    pub(in crate::fetch) fn from(&self, offset: i64) -> &[Rc<Entry>] {
        &self.entries[self.entries.partition_point(|entry| entry.next <= offset)..]
    }

    pub(in crate::fetch) fn holds(&self, entry: &Rc<Entry>) -> bool {
        self.from(entry.base).first().is_some_and(|own| Rc::ptr_eq(own, entry))
    }

    pub(super) fn epoch(&self) -> LeaderEpoch {
        self.epochs.last().map_or(LeaderEpoch::NONE, |(epoch, _)| LeaderEpoch(*epoch))
    }

    /// As in Kafka, an epoch in which nothing was written is forgotten.
    pub(super) fn begin_epoch(&mut self, epoch: i32) {
        let end = self.end();
        self.epochs.retain(|(_, first)| *first < end);
        self.epochs.push((epoch, end));
    }

    /// The newest epoch that is not above `asked`, and where it ends.
    pub(super) fn end_of_epoch(&self, asked: i32) -> Option<(i32, i64)> {
        if asked == self.epoch().0 {
            return Some((asked, self.end()));
        }
        let higher = self.epochs.iter().position(|(epoch, _)| *epoch > asked)?;
        let floor = higher.checked_sub(1).map_or(asked, |floor| self.epochs[floor].0);
        Some((floor, self.epochs[higher].1)).filter(|_| asked >= 0)
    }

    /// Whether the producer's open transaction will abort, if it has one.
    pub(super) fn fate_of(&self, producer: i64) -> Option<bool> {
        let open = self.transactions.iter().find(|it| it.is_open_for(producer));
        open.map(|it| it.aborts)
    }

    pub(super) fn aborted_within(&self, from: i64, to: i64) -> Vec<AbortedTransaction> {
        let overlaps = |it: &&Transaction| it.aborts && it.first < to && it.marker >= Some(from);
        let listed = |it: &Transaction| {
            AbortedTransaction::default()
                .producer_id(ProducerId(it.producer))
                .first_offset(Offset(it.first))
        };
        // Backwards, since not every broker sorts them.
        self.transactions.iter().rev().filter(overlaps).map(listed).collect()
    }

    pub(super) fn push(&mut self, entry: Entry) -> &Entry {
        let first = entry.base;
        match entry.role {
            Role::Transactional { producer, aborts } if self.fate_of(producer).is_none() => {
                self.transactions.push(Transaction { producer, aborts, first, marker: None });
            }
            Role::Marker { producer, .. } => {
                let open = self.transactions.iter_mut().filter(|it| it.is_open_for(producer));
                open.for_each(|it| it.marker = Some(first));
            }
            _ => {}
        }
        self.entries.push(Rc::new(entry));
        &self.entries[self.entries.len() - 1]
    }

    /// Drops up to `count` entries from the end. Legacy ones stay: they have no epoch, so no client
    /// could notice that they went.
    pub(super) fn cut(&mut self, count: usize) {
        for _ in 0..count {
            self.entries.pop_if(|entry| !entry.legacy);
        }
        let end = self.end();
        self.start = self.start.min(end);
        self.transactions.retain(|it| it.first < end);
        self.transactions.iter_mut().for_each(|it| it.marker = it.marker.filter(|at| *at < end));
    }
}

impl Transaction {
    fn is_open_for(&self, producer: i64) -> bool {
        self.producer == producer && self.marker.is_none()
    }
}
