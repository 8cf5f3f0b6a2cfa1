//! The entries of a segment's indexes, and its producer snapshot.

use klamm_wire::{Cursor, Offset, ProducerId};

/// An entry of fixed length in one of the indexes.
pub(crate) trait Entry: Copy + Send {
    const LEN: usize;

    /// `None` for the zeros that an active index is filled up with, or for an unknown version.
    fn parse(bytes: &[u8], base: Offset) -> Option<Self>;

    /// Whether it can come after `previous`.
    fn follows(&self, previous: &Self) -> bool;
}

/// An append starts at `byte`, and has `offset` as its last or, before Kafka 0.11, first offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OffsetEntry {
    pub(crate) offset: Offset,
    pub(crate) byte: u64,
}

/// The batch that holds `offset` has a later time than any before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TimeEntry {
    pub(crate) millis: i64,
    pub(crate) offset: Offset,
}

/// An aborted transaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Aborted {
    pub(crate) producer: ProducerId,
    pub(crate) first: Offset,
    pub(crate) marker: Offset,
}

impl Entry for OffsetEntry {
    const LEN: usize = 8;

    fn parse(bytes: &[u8], base: Offset) -> Option<Self> {
        let mut fields = Cursor::new(bytes);
        let (offset, byte) = (relative(&mut fields, base)?, fields.int32().ok()? as u32);
        (byte != 0).then_some(Self { offset, byte: byte.into() })
    }

    fn follows(&self, previous: &Self) -> bool {
        self.offset > previous.offset && self.byte > previous.byte
    }
}

impl Entry for TimeEntry {
    const LEN: usize = 12;

    fn parse(bytes: &[u8], base: Offset) -> Option<Self> {
        let mut fields = Cursor::new(bytes);
        let (millis, offset) = (fields.int64().ok()?, relative(&mut fields, base)?);
        (millis != 0 || offset != base).then_some(Self { millis, offset })
    }

    fn follows(&self, previous: &Self) -> bool {
        self.millis > previous.millis && self.offset >= previous.offset
    }
}

impl Entry for Aborted {
    const LEN: usize = 34;

    fn parse(bytes: &[u8], _: Offset) -> Option<Self> {
        let mut fields = Cursor::new(bytes);
        fields.int16().ok().filter(|version| *version == 0)?;
        let mut next = || fields.int64().ok();
        let (producer, first, marker) = (ProducerId(next()?), Offset(next()?), Offset(next()?));
        (Offset(0) <= first && first < marker).then_some(Self { producer, first, marker })
    }

    fn follows(&self, previous: &Self) -> bool {
        self.marker > previous.marker
    }
}

fn relative(fields: &mut Cursor<'_>, base: Offset) -> Option<Offset> {
    Some(Offset(base.0.saturating_add((fields.int32().ok()? as u32).into())))
}

/// Each producer that a snapshot shows in a transaction, with its first offset. `None` for a
/// snapshot that is damaged or of an unknown version.
pub(crate) fn open_transactions(snapshot: &[u8]) -> Option<Vec<(ProducerId, Offset)>> {
    const PRODUCER_LEN: usize = 46;
    let (&[0, 1, a, b, c, d], covered) = snapshot.split_first_chunk()? else { return None };
    let (count, producers) = covered.split_first_chunk()?;
    let (producers, stray) = producers.as_chunks::<PRODUCER_LEN>();
    let intact = u32::from_be_bytes([a, b, c, d]) == crc32c::crc32c(covered)
        && u32::from_be_bytes(*count) as usize == producers.len()
        && stray.is_empty();
    let open = producers.iter().filter_map(|state| {
        let (id, first) = (state.first_chunk()?, state.last_chunk()?);
        Some((ProducerId(i64::from_be_bytes(*id)), Offset(i64::from_be_bytes(*first)).known()?))
    });
    intact.then(|| open.collect())
}
