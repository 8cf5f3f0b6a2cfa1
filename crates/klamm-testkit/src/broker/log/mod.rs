//! One partition's bytes, and an index of the entries in them.

mod epochs;
mod producers;
mod transactions;

use klamm_protocol::fetch::AbortedTransaction;
use klamm_protocol::{IsolationLevel, LeaderEpoch, Offset};
use klamm_records::{Inflater, RawBatch};

use self::epochs::Epochs;
use self::producers::Producers;
use self::transactions::Transactions;

#[derive(Default)]
pub(crate) struct Log {
    /// Back to back, so that a fetch is one slice.
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    start: Offset,
    end: Offset,
    epochs: Epochs,
    producers: Producers,
    transactions: Transactions,
}

/// A batch, a message or a wrapper. Each field rises from one entry to the next.
#[derive(Clone, Copy)]
struct Entry {
    position: usize,
    next_offset: Offset,
}

/// What a fetch could read if it had no limits.
pub(crate) struct Available<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) first_entry_len: usize,
}

impl Log {
    pub(crate) fn start(&self) -> Offset {
        self.start
    }

    pub(crate) fn end(&self) -> Offset {
        self.end
    }

    /// Where the log ends for a reader.
    pub(crate) fn visible_end(&self, isolation: IsolationLevel) -> Offset {
        match (isolation, self.transactions.first_open_offset()) {
            (IsolationLevel::ReadCommitted, Some(open)) => open.max(self.start),
            _ => self.end,
        }
    }

    pub(crate) fn epochs(&self) -> &Epochs {
        &self.epochs
    }

    pub(crate) fn producers(&self) -> &Producers {
        &self.producers
    }

    #[cfg(feature = "_internals")]
    pub(crate) fn producers_mut(&mut self) -> &mut Producers {
        &mut self.producers
    }

    pub(crate) fn begin_epoch(&mut self) -> LeaderEpoch {
        let epoch = LeaderEpoch(self.epochs.current().0.saturating_add(1));
        self.epochs.begin(epoch, self.end);
        epoch
    }

    /// Takes any bytes, and returns the new end.
    pub(crate) fn append(&mut self, mut entries: &[u8]) -> Offset {
        while !entries.is_empty() {
            let batch = RawBatch::parse(entries).ok().flatten();
            let len = batch.map_or_else(|| unreadable_len(entries), |batch| batch.as_bytes().len());
            let mut next_offset = self.end.next();
            if let Some(batch) = batch {
                // A damaged header must not put the index out of order.
                next_offset = next_offset.max(batch.next_offset());
                self.producers.track(batch);
                self.transactions.track(batch);
                if let Some(epoch) = batch.leader_epoch() {
                    self.epochs.begin(epoch, self.end);
                }
            }
            self.entries.push(Entry { position: self.bytes.len(), next_offset });
            self.bytes.extend_from_slice(&entries[..len]);
            self.end = next_offset;
            entries = &entries[len..];
        }
        self.end
    }

    #[track_caller]
    pub(crate) fn delete_below(&mut self, offset: Offset) {
        assert!(offset <= self.end, "cannot delete up to {offset}: the log ends at {}", self.end);
        self.start = self.start.max(offset);
    }

    /// Removes the entries that reach `offset` or beyond.
    pub(crate) fn truncate(&mut self, offset: Offset) {
        let kept = self.index_of(offset);
        self.bytes.truncate(self.position(kept));
        self.entries.truncate(kept);
        self.end = self.entries.last().map_or(Offset(0), |entry| entry.next_offset);
        self.start = self.start.min(self.end);
        // A lost marker leaves its transaction open again, and a lost batch frees its sequences.
        let (mut producers, mut transactions) = (Producers::default(), Transactions::default());
        for batch in self.batches(0) {
            producers.track(batch);
            transactions.track(batch);
        }
        (self.producers, self.transactions) = (producers, transactions);
    }

    /// The entries from the one that holds `offset` to the end that a reader may see.
    pub(crate) fn read(&self, offset: Offset, isolation: IsolationLevel) -> Available<'_> {
        let first = self.index_of(offset);
        let end = self.index_of(self.visible_end(isolation)).max(first);
        let bytes = &self.bytes[self.position(first)..self.position(end)];
        let first_entry_len = self.position(first + 1) - self.position(first);
        Available { bytes, first_entry_len: first_entry_len.min(bytes.len()) }
    }

    /// The aborted transactions that overlap the first `len` bytes of a read from `offset`.
    pub(crate) fn aborted(&self, offset: Offset, len: usize) -> Vec<AbortedTransaction> {
        let end_position = self.position(self.index_of(offset)) + len;
        let sent = self.entries.partition_point(|entry| entry.position < end_position);
        match self.entries[..sent].last() {
            Some(last) if len > 0 => self.transactions.aborted(offset..last.next_offset),
            _ => Vec::new(),
        }
    }

    /// The latest timestamp in the log.
    pub(crate) fn max_timestamp(&self) -> Option<i64> {
        let batches = self.batches(self.index_of(self.start));
        batches.filter_map(|batch| batch.max_timestamp().millis()).max()
    }

    /// The offset and timestamp of the first record that is at least as new as `time`.
    pub(crate) fn find_time(&self, time: i64) -> Option<(Offset, i64)> {
        let mut inflater = Inflater::default();
        let batches = self.batches(self.index_of(self.start));
        batches.filter(|batch| batch.max_timestamp().millis() >= Some(time)).find_map(|batch| {
            let records = batch.trust().ok()?.records(&mut inflater).ok()?;
            records
                .map_while(Result::ok)
                .filter_map(|record| Some((record.offset(), record.timestamp().millis()?)))
                .find(|&(offset, timestamp)| offset >= self.start && timestamp >= time)
        })
    }

    /// The readable entries from an index on.
    fn batches(&self, from: usize) -> impl Iterator<Item = RawBatch<'_>> {
        (from..self.entries.len()).filter_map(|index| {
            let bytes = &self.bytes[self.position(index)..self.position(index + 1)];
            RawBatch::parse(bytes).ok().flatten()
        })
    }

    /// The first entry that ends after `offset`.
    fn index_of(&self, offset: Offset) -> usize {
        self.entries.partition_point(|entry| entry.next_offset <= offset)
    }

    fn position(&self, index: usize) -> usize {
        self.entries.get(index).map_or(self.bytes.len(), |entry| entry.position)
    }
}

/// The length of an entry that cannot be parsed: what its size field says, if that much is there,
/// so that good entries after it are still found.
fn unreadable_len(bytes: &[u8]) -> usize {
    const OFFSET_AND_SIZE: usize = 12;
    let len = match bytes.get(8..OFFSET_AND_SIZE) {
        Some(&[a, b, c, d]) => usize::try_from(i32::from_be_bytes([a, b, c, d])).unwrap_or(0),
        _ => 0,
    };
    if len == 0 { bytes.len() } else { bytes.len().min(OFFSET_AND_SIZE + len) }
}
