//! One iterator over the records of any format.

use klamm_wire::Offset;

use crate::table::{self, Row};
use crate::{Batch, Error, ErrorKind, Magic, Record, legacy, v2};

/// Iterates over the records of one entry, checking each. It ends after the first error.
///
/// An error can follow good records. A caller that must take a batch whole or not at all reads to
/// the end before it uses any.
#[derive(Debug, Clone)]
pub struct Records<'a> {
    entry: Offset,
    reader: Reader<'a>,
}

#[derive(Debug, Clone)]
enum Reader<'a> {
    Batch(v2::Reader<'a>),
    Messages(legacy::Reader<'a>),
    Failed,
}

impl<'a> Records<'a> {
    #[inline(always)]
    pub(crate) fn new(batch: &Batch<'_>, plain: &'a [u8]) -> Result<Self, Error> {
        let reader = match batch.magic() {
            Magic::V2 => v2::Reader::new(batch, plain).map(Reader::Batch),
            _ => legacy::Reader::new(batch, plain).map(Reader::Messages),
        };
        Ok(Self { entry: batch.stored_offset(), reader: reader.map_err(|kind| batch.error(kind))? })
    }

    /// Calls `visit` with each record. It is faster than iterating, as it picks the format once.
    #[inline(always)]
    pub fn visit(self, mut visit: impl FnMut(Record<'a>)) -> Result<(), Error> {
        let entry = self.entry;
        let fail = |kind| Error::new(entry, kind);
        match self.reader {
            Reader::Batch(mut reader) => {
                while let Some(record) = reader.read().map_err(fail)? {
                    visit(record);
                }
            }
            Reader::Messages(mut reader) => {
                while let Some(record) = reader.read().map_err(fail)? {
                    visit(record);
                }
            }
            Reader::Failed => {}
        }
        Ok(())
    }

    /// Checks every record, and describes each in a row, the first in the last. That lets a table grow
    /// from the back of a buffer that data fills from the front.
    ///
    /// # Panics
    /// If there are not as many rows as records [remain](Self::remaining). The records must lie in
    /// the first 4 GiB of `data`, or it may panic too.
    #[inline(always)]
    #[doc(hidden)]
    pub fn tabulate(self, data: &'a [u8], rows: &mut [Row]) -> Result<(), Error> {
        assert_eq!(rows.len(), self.remaining(), "each record needs one row");
        let done = match self.reader {
            Reader::Batch(mut reader) => match reader.tabulate_usual(data, rows) {
                _ if reader.is_at_end() => Ok(()),
                left => tabulate_unusual(reader, data, &mut rows[..left]),
            },
            Reader::Messages(reader) => tabulate_messages(reader, data, rows),
            Reader::Failed => Ok(()),
        };
        done.map_err(|kind| Error::new(self.entry, kind))
    }

    /// How many records are left, if none is bad. The bytes present could hold that many.
    #[inline]
    pub fn remaining(&self) -> usize {
        match &self.reader {
            Reader::Batch(reader) => reader.remaining(),
            Reader::Messages(reader) => reader.remaining(),
            Reader::Failed => 0,
        }
    }

    #[cold]
    fn fail(&mut self, kind: ErrorKind) -> Error {
        self.reader = Reader::Failed;
        Error::new(self.entry, kind)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let read = match &mut self.reader {
            Reader::Batch(reader) => reader.read(),
            Reader::Messages(reader) => reader.read(),
            Reader::Failed => return None,
        };
        read.map_err(|kind| self.fail(kind)).transpose()
    }
}

#[inline(never)]
fn tabulate_unusual<'a>(
    mut reader: v2::Reader<'a>,
    data: &'a [u8],
    rows: &mut [Row],
) -> Result<(), ErrorKind> {
    while let Some(record) = reader.read()? {
        let (earlier, row) = rows.split_at_mut(reader.remaining());
        table::write(&mut row[0], record, data);
        reader.tabulate_usual(data, earlier);
    }
    Ok(())
}

#[inline(never)]
fn tabulate_messages<'a>(
    mut reader: legacy::Reader<'a>,
    data: &'a [u8],
    rows: &mut [Row],
) -> Result<(), ErrorKind> {
    let left = reader.tabulate_usual(data, rows);
    for row in rows[..left].iter_mut().rev() {
        let Some(record) = reader.read()? else { break };
        table::write(row, record, data);
    }
    Ok(())
}
