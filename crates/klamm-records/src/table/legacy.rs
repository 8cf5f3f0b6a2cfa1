//! The short way from a magic 1 message to its row. Up to the key, every field has a fixed place.

use klamm_wire::Cursor;

use super::{APPEND_TIME, CREATE_TIME, HEADERS, KEY, MILLIS, OFFSET, TIMESTAMP_TYPE, VALUE};
use super::{Row, fill, put, put_field, put_range};
use crate::layout::{self, message};

const KEY_LEN: usize = message::TIMESTAMP + 8;
const HEAD_LEN: usize = KEY_LEN + 4;

/// A place among a wrapper's messages.
#[derive(Debug)]
pub(crate) struct Walk<'a> {
    /// What the rows point into, up to the wrapper's end.
    pub(crate) data: &'a [u8],
    pub(crate) at: usize,
    pub(crate) shift: i64,
    pub(crate) previous_stored: i64,
    pub(crate) last_stored: i64,
    pub(crate) append_time: Option<i64>,
}

impl Walk<'_> {
    /// Fills `rows` from the end, and returns how many are left. It stops before a message that is
    /// bad, of magic 0 or has any attribute, which is for the reader to judge.
    #[inline(never)]
    pub(crate) fn fill(&mut self, rows: &mut [Row]) -> usize {
        fill(
            rows,
            #[inline(always)]
            |row| self.step(row),
        )
    }

    #[inline(always)]
    fn step(&mut self, row: &mut Row) -> Option<()> {
        let (data, start) = (self.data, self.at);
        let head = data.get(start..)?.first_chunk::<HEAD_LEN>()?;
        let field = |at: usize| Cursor::new(&head[at..]);
        let stored = field(layout::OFFSET).int64().ok()?;
        let is_usual = head[layout::MAGIC] == 1 && head[message::ATTRIBUTES] == 0;
        if !is_usual || stored <= self.previous_stored || stored > self.last_stored {
            return None;
        }
        let (timestamp_type, millis) = match self.append_time {
            Some(millis) => (APPEND_TIME, millis),
            None => (CREATE_TIME, field(message::TIMESTAMP).int64().ok()?),
        };
        put(row, OFFSET, (stored + self.shift).to_ne_bytes());
        put(row, MILLIS, millis.to_ne_bytes());
        put(row, TIMESTAMP_TYPE, timestamp_type.to_ne_bytes());
        put_range(row, HEADERS, (0, 0));

        let key_len = field(KEY_LEN).int32().ok()?;
        let key_end = put_field(row, KEY, start + HEAD_LEN, key_len.try_into().ok());
        let value_len = Cursor::new(data.get(key_end..)?).int32().ok()?;
        let value_end = put_field(row, VALUE, key_end + 4, value_len.try_into().ok());
        let size = usize::try_from(field(layout::SIZE).int32().ok()?).ok()?;
        let end = start + layout::BODY + size;
        if value_end != end || end > data.len() {
            return None;
        }
        (self.at, self.previous_stored) = (end, stored);
        Some(())
    }
}
