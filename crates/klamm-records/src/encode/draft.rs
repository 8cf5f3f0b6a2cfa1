//! Encoding records into memory that the caller owns.

use klamm_compress::{Codec, Compressor};
use klamm_wire::{Offset, ProducerId};

use super::{BatchOptions, EncodeError, NewRecord, legacy, v2};
use crate::{Magic, layout};

/// What is known of a batch whose records lie in the caller's buffer, such as one from a pool.
///
/// [`BatchBuilder`](super::BatchBuilder) is this with a buffer of its own.
///
/// ```
/// use klamm_records::{BatchOptions, Draft, NewRecord, RawBatch};
///
/// let (mut draft, mut buffer) = (Draft::new(BatchOptions::default()), [0; 100]);
/// let mut len = draft.header_len();
/// while let Some(written) = draft.push(&NewRecord::new().value("tick"), &mut buffer[len..])? {
///     len += written;
/// }
/// draft.seal(&mut buffer[..len])?;
/// assert_eq!(RawBatch::parse(&buffer[..len])?.unwrap().verify()?.record_count(), Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Draft {
    pub(super) options: BatchOptions,
    pub(super) count: i32,
    pub(super) last_offset: Offset,
    pub(super) next_offset: Offset,
    pub(super) first_timestamp: i64,
    pub(super) max_timestamp: i64,
}

impl Draft {
    /// A batch with no records.
    #[inline]
    pub fn new(options: BatchOptions) -> Self {
        Self {
            options,
            count: 0,
            last_offset: Offset::NONE,
            next_offset: options.base_offset,
            first_timestamp: -1,
            max_timestamp: -1,
        }
    }

    /// The same records under this idempotent producer and base sequence.
    #[must_use]
    pub fn producer(self, id: ProducerId, epoch: i16, base_sequence: i32) -> Self {
        Self { options: self.options.producer(id, epoch, base_sequence), ..self }
    }

    /// The room that [`seal`](Self::seal) needs in front of the records.
    #[inline]
    pub fn header_len(&self) -> usize {
        if self.options.magic == Magic::V2 { layout::batch::RECORDS } else { 0 }
    }

    /// The bytes that `record` would take as the next one.
    #[inline]
    pub fn record_len(&self, record: &NewRecord<'_>) -> Result<usize, EncodeError> {
        let delta = self.delta(self.next_offset)?;
        match self.options.magic {
            Magic::V2 => Ok(v2::Shape::of(record, delta, self.base_timestamp(record))?.len()),
            magic => legacy::record_len(magic, record),
        }
    }

    /// Writes the next record at the start of `out`, and returns its length. If it does not fit, or
    /// on an error, nothing has changed.
    #[inline]
    pub fn push(
        &mut self,
        record: &NewRecord<'_>,
        out: &mut [u8],
    ) -> Result<Option<usize>, EncodeError> {
        let (delta, base_timestamp) = (self.delta(self.next_offset)?, self.base_timestamp(record));
        let len = if self.options.magic == Magic::V2 {
            let shape = v2::Shape::of(record, delta, base_timestamp)?;
            let Some(out) = out.get_mut(..shape.len()) else { return Ok(None) };
            shape.write(record, out)?;
            out.len()
        } else {
            let len = legacy::record_len(self.options.magic, record)?;
            let Some(out) = out.get_mut(..len) else { return Ok(None) };
            legacy::record(out, &self.options, delta, record)?;
            len
        };
        self.count += 1;
        self.last_offset = self.next_offset;
        self.next_offset = self.next_offset.next();
        self.first_timestamp = base_timestamp;
        self.max_timestamp = self.max_timestamp.max(record.timestamp);
        Ok(Some(len))
    }

    /// Finishes the batch where it lies, uncompressed whatever the options say. `bytes` is
    /// [`header_len`](Self::header_len) bytes of anything, and then the records. It can be sealed again.
    ///
    /// # Panics
    /// If `bytes` is shorter than the header.
    pub fn seal(&self, bytes: &mut [u8]) -> Result<(), EncodeError> {
        match self.options.magic {
            Magic::V2 => v2::seal(bytes, self, Codec::None),
            _ => legacy::check(&self.options),
        }
    }

    /// Appends the batch to `out`, under its codec. `records` is what was pushed, with no header.
    /// After an error `out` is as it was.
    pub fn write(
        &self,
        records: &[u8],
        compressor: &mut Compressor,
        out: &mut Vec<u8>,
    ) -> Result<(), EncodeError> {
        let start = out.len();
        let written = match self.options.magic {
            _ if self.next_offset == self.options.base_offset => Ok(()),
            Magic::V2 => v2::batch(out, self, records, compressor),
            _ => legacy::set(out, self, records, compressor),
        };
        written.inspect_err(|_| out.truncate(start))
    }

    #[inline]
    pub(super) fn delta(&self, offset: Offset) -> Result<i32, EncodeError> {
        let delta = offset.0.checked_sub(self.options.base_offset.0);
        match delta.and_then(|delta| i32::try_from(delta).ok()) {
            Some(delta) if delta < i32::MAX && offset.0 < i64::MAX => Ok(delta),
            _ => Err(EncodeError::BadOffset(offset)),
        }
    }

    #[inline]
    fn base_timestamp(&self, next: &NewRecord<'_>) -> i64 {
        if self.count == 0 { next.timestamp } else { self.first_timestamp }
    }
}
