//! One batch or message: its bytes, and what a reader should make of them.

use klamm_records::{
    BatchBuilder, BatchOptions, Codec, ControlType, Magic, NewRecord, Offset, ProducerId,
};

use super::{Cluster, Slot};
use crate::fetch::setup::MAX_INFLATED_BYTES;

/// Places in an entry's header.
const SIZE: usize = 8;
const MAGIC: usize = 16;
const LAST_OFFSET_DELTA: usize = 23;

pub(in crate::fetch) struct Entry {
    pub(in crate::fetch) base: i64,
    pub(in crate::fetch) next: i64,
    /// Offsets and values. No two values in a run are the same.
    pub(in crate::fetch) records: Vec<(i64, Vec<u8>)>,
    pub(in crate::fetch) flaw: Option<Flaw>,
    pub(in crate::fetch) legacy: bool,
    pub(super) role: Role,
    pub(super) timestamp: i64,
    pub(super) bytes: Vec<u8>,
}

/// A transaction's fate is settled when it opens, so it is the same in every copy of the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Transactional { producer: i64, aborts: bool },
    Marker { producer: i64, aborts: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::fetch) enum Flaw {
    Checksum,
    Magic,
    /// Its header claims offsets that belong to later entries.
    Range,
    InflatesTooFar,
    /// It stands for an entry that is larger than any reply may be.
    Huge,
}

impl Entry {
    /// The size of a [`Flaw::Huge`] entry.
    pub(super) const HUGE: usize = 200 << 20;

    pub(in crate::fetch) fn is_aborted(&self) -> bool {
        matches!(self.role, Role::Transactional { aborts: true, .. })
    }

    pub(super) fn size(&self) -> usize {
        if self.flaw == Some(Flaw::Huge) { Self::HUGE } else { self.bytes.len() }
    }
}

impl Cluster {
    /// Appends any kind of entry, and returns which.
    pub(in crate::fetch) fn append_any(&mut self, slot: Slot, timestamp: i64) -> &'static str {
        let dice = &mut self.dice;
        let legacy = !self.setup.release.has_magic_2() || dice.one_in(8);
        let producer = dice.between(1, 2);
        let open = self.partitions[slot].log().fate_of(producer);
        let role = match (open, dice.below(4)) {
            _ if legacy => Role::Plain,
            (Some(aborts), 0 | 1) => Role::Marker { producer, aborts },
            (Some(aborts), 2) => Role::Transactional { producer, aborts },
            (None, 0) => Role::Transactional { producer, aborts: dice.one_in(2) },
            _ => Role::Plain,
        };
        let flaws = [Flaw::Checksum, Flaw::Magic, Flaw::Huge, Flaw::Range, Flaw::InflatesTooFar];
        let flaw = (self.setup.flawed && role == Role::Plain && dice.one_in(8))
            .then(|| dice.pick(&flaws[..if legacy { 3 } else { 5 }]));
        let value_len = match flaw {
            Some(Flaw::InflatesTooFar) => MAX_INFLATED_BYTES,
            _ if self.setup.heavy => dice.pick(&[8, 8, 10_000, 40_000, 80_000, 250_000]),
            _ => dice.pick(&[8, 8, 8, 120]),
        };
        let entry = self.append(slot, role, legacy, flaw, value_len, timestamp);
        match role {
            _ if flaw.is_some() => "append flawed",
            _ if legacy => "append legacy",
            Role::Marker { .. } => "append marker",
            _ if entry.records.is_empty() => "append empty",
            _ if entry.is_aborted() => "append aborted",
            _ => "append",
        }
    }

    /// Appends an entry that any reader can read.
    pub(in crate::fetch) fn append_plain(&mut self, slot: Slot, value_len: usize, timestamp: i64) {
        let legacy = !self.setup.release.has_magic_2();
        self.append(slot, Role::Plain, legacy, None, value_len, timestamp);
    }

    pub(super) fn end_transactions(&mut self, slot: Slot, timestamp: i64) {
        for producer in 1..=2 {
            if let Some(aborts) = self.partitions[slot].log().fate_of(producer) {
                self.append(slot, Role::Marker { producer, aborts }, false, None, 0, timestamp);
            }
        }
    }

    fn append(
        &mut self,
        slot: Slot,
        role: Role,
        legacy: bool,
        flaw: Option<Flaw>,
        value_len: usize,
        timestamp: i64,
    ) -> &Entry {
        let (dice, log) = (&mut self.dice, self.partitions[slot].log_mut());
        let base = log.end() + dice.pick(&[0, 0, 0, 0, 2]);
        let magic = if legacy { dice.pick(&[Magic::V0, Magic::V1]) } else { Magic::V2 };
        let codec = match flaw {
            Some(Flaw::InflatesTooFar) => Codec::Snappy,
            _ if value_len > 1000 => dice.pick(&[Codec::None, Codec::None, Codec::Snappy]),
            _ => dice.pick(&[Codec::None, Codec::None, Codec::None, Codec::Snappy, Codec::Lz4]),
        };
        let mut options = BatchOptions::default()
            .magic(magic)
            .codec(codec)
            .base_offset(Offset(base))
            .leader_epoch(log.epoch());
        if let Role::Transactional { producer, .. } | Role::Marker { producer, .. } = role {
            options = options.producer(ProducerId(producer), 0, 0).transactional(true);
        }

        let (mut builder, mut records) = (BatchBuilder::new(options), Vec::new());
        if let Role::Marker { aborts, .. } = role {
            let kind = if aborts { ControlType::ABORT } else { ControlType::COMMIT };
            builder.push_marker(kind, timestamp).unwrap();
        } else {
            // A plain legacy message is an entry by itself.
            let alone = legacy && codec == Codec::None || flaw == Some(Flaw::InflatesTooFar);
            let span = if alone { 1 } else { dice.between(1, 3) };
            for offset in base..base + span {
                // Only magic 2 can lose the records at its ends to compaction.
                let stays = flaw.is_some() || legacy && [base, base + span - 1].contains(&offset);
                if !stays && dice.one_in(5) {
                    builder.skip_to(Offset(offset + 1)).unwrap();
                    continue;
                }
                self.serial += 1;
                let mut value = vec![0; value_len];
                value[..4].copy_from_slice(&self.serial.to_be_bytes());
                builder.push(NewRecord::new().timestamp(timestamp).value(&value)).unwrap();
                records.push((offset, value));
            }
        }
        let (next, mut bytes) = (builder.next_offset().0, Vec::new());
        builder.finish(&mut self.compressor, &mut bytes).unwrap();
        flaw.inspect(|flaw| flaw.inflict(&mut bytes));
        log.push(Entry { base, next, records, flaw, legacy, role, timestamp, bytes })
    }
}

impl Flaw {
    fn inflict(self, bytes: &mut [u8]) {
        match self {
            Self::Checksum => bytes[bytes.len() - 1] ^= 1,
            Self::Magic => bytes[MAGIC] = 9,
            Self::Range => bytes[LAST_OFFSET_DELTA + 3] += 9,
            Self::InflatesTooFar => {}
            Self::Huge => bytes[SIZE..][..4].copy_from_slice(&(Entry::HUGE as i32).to_be_bytes()),
        }
    }
}
