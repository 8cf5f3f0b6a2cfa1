//! Reading the records of a magic 2 batch.

use klamm_wire::{Cursor, ErrorKind as WireError, Offset};

use crate::layout::batch;
use crate::table::v2::Walk;
use crate::table::{self, Row};
use crate::{Batch, ErrorKind, Headers, Record, Timestamp};

#[derive(Debug, Clone)]
pub(crate) struct Reader<'a> {
    cursor: Cursor<'a>,
    count: i32,
    left: i32,
    base_offset: i64,
    last_delta: i32,
    previous_delta: i32,
    /// The time that deltas count from, or under append time the time of every record.
    base_timestamp: i64,
    is_append_time: bool,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(crate) fn new(batch: &Batch<'_>, plain: &'a [u8]) -> Result<Self, ErrorKind> {
        let count = batch.record_count().unwrap_or_default();
        if !usize::try_from(count).is_ok_and(|count| count <= plain.len() / batch::MIN_RECORD_LEN) {
            return Err(ErrorKind::BadCount(count));
        }
        let (base_timestamp, is_append_time) = match batch.max_timestamp() {
            Timestamp::Append(millis) => (millis, true),
            _ => (batch.int64(batch::BASE_TIMESTAMP), false),
        };
        Ok(Self {
            cursor: Cursor::new(plain),
            count,
            left: count,
            base_offset: batch.stored_offset().0,
            last_delta: batch.last_offset_delta(),
            previous_delta: -1,
            base_timestamp,
            is_append_time,
        })
    }

    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.left as usize
    }

    /// Fills `rows` from the end for as long as the records are usual, and returns how many are left.
    #[inline(always)]
    pub(crate) fn tabulate_usual(&mut self, data: &'a [u8], rows: &mut [Row]) -> usize {
        let at = table::place(self.cursor.rest(), data);
        let mut walk = Walk {
            data: &data[..at + self.cursor.rest().len()],
            at,
            base_offset: self.base_offset,
            previous_delta: self.previous_delta,
            last_delta: self.last_delta,
            base_timestamp: self.base_timestamp,
            is_append_time: self.is_append_time,
        };
        let left = walk.fill(rows);
        self.cursor = Cursor::new(&walk.data[walk.at..]);
        (self.left, self.previous_delta) = (left as i32, walk.previous_delta);
        left
    }

    #[inline]
    pub(crate) fn is_at_end(&self) -> bool {
        self.left == 0 && self.cursor.is_empty()
    }

    #[inline(always)]
    pub(crate) fn read(&mut self) -> Result<Option<Record<'a>>, ErrorKind> {
        match (self.left == 0, self.cursor.is_empty()) {
            (false, false) => {}
            (true, true) => return Ok(None),
            _ => return Err(ErrorKind::BadCount(self.count)),
        }
        let fields = Fields::read(&mut self.cursor).map_err(|cause| ErrorKind::BadRecord {
            index: (self.count - self.left) as usize,
            cause,
        })?;
        if fields.offset_delta <= self.previous_delta || fields.offset_delta > self.last_delta {
            return Err(ErrorKind::BadOffsets);
        }
        self.previous_delta = fields.offset_delta;
        self.left -= 1;
        let timestamp = match self.is_append_time {
            true => Timestamp::Append(self.base_timestamp),
            false => Timestamp::Create(self.base_timestamp.wrapping_add(fields.timestamp_delta)),
        };
        // `Batch::new` checked that the last offset does not overflow.
        let offset = Offset(self.base_offset + i64::from(fields.offset_delta));
        Ok(Some(Record::new(offset, timestamp, fields.key, fields.value, fields.headers)))
    }
}

struct Fields<'a> {
    timestamp_delta: i64,
    offset_delta: i32,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    headers: Headers<'a>,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn read(records: &mut Cursor<'a>) -> Result<Self, WireError> {
        let mut record = Cursor::new(records.varint_bytes()?.ok_or(WireError::BadLength)?);
        let _attributes = record.int8()?;
        Ok(Self {
            timestamp_delta: record.varlong()?,
            offset_delta: record.varint()?,
            key: record.varint_bytes()?,
            value: record.varint_bytes()?,
            headers: Headers::check(record)?,
        })
    }
}
