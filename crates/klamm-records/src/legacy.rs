//! Reading magic 0 and 1: a plain message, or the messages inside a compressed wrapper.

use klamm_compress::Codec;
use klamm_wire::{Cursor, ErrorKind as WireError, Offset};

use crate::layout::{self, attribute};
use crate::table::legacy::Walk;
use crate::table::{self, Row};
use crate::{Batch, ErrorKind, Headers, Magic, RawBatch, Record, Timestamp};

/// The compressed record set that is a wrapper's value.
#[inline]
pub(crate) fn wrapped_bytes<'a>(wrapper: &RawBatch<'a>) -> Result<&'a [u8], ErrorKind> {
    let message = Message::read(&mut Cursor::new(wrapper.as_bytes()), 0)?;
    message.value.filter(|value| !value.is_empty()).ok_or(ErrorKind::BadWrapper("it has no value"))
}

#[derive(Debug, Clone)]
pub(crate) struct Reader<'a> {
    cursor: Cursor<'a>,
    count: usize,
    index: usize,
    /// Turns a stored offset into an absolute one.
    shift: i64,
    last_stored: i64,
    previous_stored: Option<i64>,
    /// A magic 1 wrapper decides the timestamp type of what it holds.
    wrapper_timestamp: Timestamp,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(batch: &Batch<'_>, plain: &'a [u8]) -> Result<Self, ErrorKind> {
        let entry = batch.stored_offset().0;
        let (count, last_stored) = match batch.codec() {
            Codec::None => (1, entry),
            _ => survey(plain)?,
        };
        let shift = match batch.magic() {
            // Some producers write 0 and leave the wrapper's offset to the broker.
            _ if entry == 0 && last_stored < i64::MAX => 0,
            _ if entry < last_stored => return Err(ErrorKind::BadOffsets),
            Magic::V0 => 0,
            // Inner offsets are relative, with holes after compaction, and the last is the wrapper's.
            _ => entry.checked_sub(last_stored).ok_or(ErrorKind::BadOffsets)?,
        };
        Ok(Self {
            cursor: Cursor::new(plain),
            count,
            index: 0,
            shift,
            last_stored,
            previous_stored: None,
            wrapper_timestamp: batch.max_timestamp(),
        })
    }

    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.count - self.index
    }

    /// Fills `rows` from the end for as long as the messages are usual, and returns how many are left.
    #[inline]
    pub(crate) fn tabulate_usual(&mut self, data: &'a [u8], rows: &mut [Row]) -> usize {
        let at = table::place(self.cursor.rest(), data);
        let mut walk = Walk {
            data: &data[..at + self.cursor.rest().len()],
            at,
            shift: self.shift,
            previous_stored: self.previous_stored.unwrap_or(-1),
            last_stored: self.last_stored,
            append_time: match self.wrapper_timestamp {
                Timestamp::Append(millis) => Some(millis),
                _ => None,
            },
        };
        let left = walk.fill(rows);
        if left < rows.len() {
            self.cursor = Cursor::new(&walk.data[walk.at..]);
            (self.index, self.previous_stored) = (self.count - left, Some(walk.previous_stored));
        }
        left
    }

    #[inline(always)]
    pub(crate) fn read(&mut self) -> Result<Option<Record<'a>>, ErrorKind> {
        if self.index == self.count {
            return Ok(None);
        }
        let message = Message::read(&mut self.cursor, self.index)?;
        if message.attributes & attribute::CODEC != 0 {
            return Err(ErrorKind::BadWrapper("it holds a compressed message"));
        }
        if Some(message.offset) <= self.previous_stored || message.offset > self.last_stored {
            return Err(ErrorKind::BadOffsets);
        }
        self.previous_stored = Some(message.offset);
        self.index += 1;
        let timestamp = match (message.timestamp, self.wrapper_timestamp) {
            (None, _) => Timestamp::None,
            (Some(_), Timestamp::Append(millis)) => Timestamp::Append(millis),
            (Some(millis), Timestamp::None) if message.attributes & attribute::APPEND_TIME != 0 => {
                Timestamp::Append(millis)
            }
            (Some(millis), _) => Timestamp::Create(millis),
        };
        // The sum is at most the wrapper's offset, and the shift is not negative.
        let offset = Offset(message.offset + self.shift);
        Ok(Some(Record::new(offset, timestamp, message.key, message.value, Headers::default())))
    }
}

/// Counts a wrapper's messages and finds the last one's offset, which the others depend on.
#[inline]
fn survey(plain: &[u8]) -> Result<(usize, i64), ErrorKind> {
    let (mut cursor, mut count, mut last) = (Cursor::new(plain), 0, None);
    while !cursor.is_empty() {
        // Java drops a cut-off last message, but that would shift every offset in the wrapper.
        let (offset, _) =
            frame(&mut cursor).map_err(|cause| ErrorKind::BadRecord { index: count, cause })?;
        last = Some(offset);
        count += 1;
    }
    Ok((count, last.ok_or(ErrorKind::BadWrapper("it holds no messages"))?))
}

#[inline(always)]
fn frame<'a>(set: &mut Cursor<'a>) -> Result<(i64, &'a [u8]), WireError> {
    let offset = set.int64()?;
    let body = set.nullable_bytes()?.unwrap_or_default();
    if layout::BODY + body.len() < Magic::V0.min_entry_len() {
        return Err(WireError::BadLength);
    }
    Ok((offset, body))
}

struct Message<'a> {
    offset: i64,
    attributes: u8,
    timestamp: Option<i64>,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
}

impl<'a> Message<'a> {
    #[inline(always)]
    fn read(set: &mut Cursor<'a>, index: usize) -> Result<Self, ErrorKind> {
        let fail = |cause| ErrorKind::BadRecord { index, cause };
        let (offset, body) = frame(set).map_err(fail)?;
        let mut body = Cursor::new(body);
        let _crc = body.int32().map_err(fail)?;
        let (magic, attributes) = (body.int8().map_err(fail)?, body.int8().map_err(fail)? as u8);
        // An old log cleaner left wrappers whose magic differs from their messages'.
        let timestamp = match magic {
            0 => None,
            1 => Some(body.int64().map_err(fail)?),
            _ => return Err(ErrorKind::BadWrapper("it holds something other than messages")),
        };
        let (key, value) =
            (body.nullable_bytes().map_err(fail)?, body.nullable_bytes().map_err(fail)?);
        if !body.is_empty() {
            return Err(fail(WireError::BadLength));
        }
        Ok(Self { offset, attributes, timestamp, key, value })
    }
}
