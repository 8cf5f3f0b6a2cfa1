//! Runs from an object, of which each byte is downloaded once.

use std::sync::Arc;

use klamm_pool::Buffer;

use super::ahead::{self, Ahead, Horizon};
use super::{FIRST_READ, Read, Run};
use crate::frame::{HEADER_LEN, Rest};
use crate::room::Usage;
use crate::segment::{Object, Segment};
use crate::source::Access;
use crate::{Error, index};

/// A run pins its whole range anyway, but a caller that queues runs counts them.
const MAX_RUN: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct ObjectReader {
    access: Access,
    segment: Arc<Segment>,
    object: Object,
    len: u64,
    alignment: u64,
    horizon: Horizon,
    /// The batches before the end of a bounded read end by this byte.
    bound: u64,
    ahead: Ahead,
    byte: u64,
    /// The bytes from `byte` on that are kept outside any range: a header, or the start of one.
    header: [u8; HEADER_LEN],
    header_len: usize,
    /// The length of the last batch that the end of a download cut.
    cut_len: usize,
}

impl ObjectReader {
    pub(super) async fn open(
        access: &Access,
        segment: &Arc<Segment>,
        object: &Object,
        horizon: Horizon,
        ahead: Option<Ahead>,
    ) -> Result<Self, Error> {
        let source = &access.source;
        segment.describe(source).await?;
        let (len, alignment) = segment.details().map_or((0, 1), |it| (it.len, it.alignment));
        let mut bound = len;
        if let Some(until) = horizon.until.filter(|_| horizon.cuts(segment)) {
            let search = index::offsets(segment.clone(), move |entry| entry.offset.next() < until);
            let past = source.look_up(search).await?.after[1];
            bound = past.map_or(len, |entry| len.min(entry.byte + HEADER_LEN as u64));
        }
        Ok(Self {
            access: access.clone(),
            segment: segment.clone(),
            object: object.clone(),
            len,
            alignment,
            horizon,
            bound,
            ahead: ahead.unwrap_or_else(|| Ahead::new(source)),
            byte: 0,
            header: [0; HEADER_LEN],
            header_len: 0,
            cut_len: 0,
        })
    }

    pub(super) fn into_ahead(self) -> Ahead {
        self.ahead
    }

    pub(super) fn byte(&self) -> u64 {
        self.byte
    }

    pub(super) fn rest(&self) -> Rest {
        let max_batch = self.access.source.settings.max_batch_bytes;
        Rest { len: self.len.saturating_sub(self.byte), max_batch }
    }

    pub(super) fn seek(&mut self, byte: u64) {
        (self.byte, self.header_len) = (byte, 0);
    }

    pub(super) async fn read(&mut self, usage: Usage) -> Result<Read, Error> {
        loop {
            self.look_ahead();
            let read = match self.slice().await? {
                Some(run) => Some(Read::Run(run)),
                None => self.gather(usage).await?,
            };
            match read {
                Some(Read::Run(run)) => {
                    self.ahead.streak = self.ahead.streak.saturating_add(run.len());
                    // So that the next ranges arrive while the caller is busy with this one.
                    self.look_ahead();
                    return Ok(Read::Run(run));
                }
                Some(read) => return Ok(read),
                None => {}
            }
        }
    }

    fn look_ahead(&mut self) {
        let from = self.byte + self.header_len as u64;
        self.ahead.drop_before(&self.segment, from);
        self.ahead.top_up(&self.access.source, &self.horizon, (&self.segment, from), self.bound);
    }

    /// The next batches, if they lie in one range.
    async fn slice(&mut self) -> Result<Option<Run>, Error> {
        let (byte, rest) = (self.byte, self.rest());
        let first = self.ahead.of(&self.segment).next();
        let Some(range) = first.filter(|range| range.start <= byte) else { return Ok(None) };
        let skip = (byte - range.start) as usize;
        let bytes = range.bytes().await?.slice(skip..);
        let whole = rest.whole(&bytes, MAX_RUN);
        if whole == 0 {
            return Ok(None);
        }
        let run = Run::new(byte, &bytes, whole, Some(range.claim.clone()));
        self.pass(whole, &bytes);
        Ok(Some(run))
    }

    /// Joins the next batch from several ranges, or downloads it. `None` if that only showed its
    /// length.
    async fn gather(&mut self, usage: Usage) -> Result<Option<Read>, Error> {
        let (rest, mut header) = (self.rest(), [0; HEADER_LEN]);
        let known = self.copy_kept(&mut header).await?;
        let needed = match rest.first_len(&header[..known]) {
            Ok(len) => rest.needed(len.unwrap_or(0)),
            Err(flaw) => return Ok(Some(Read::Broken(flaw))),
        };
        // No buffer is taken before all that it needs from the ranges has arrived.
        let kept = self.await_kept(needed).await?;
        let (len, spare) =
            if kept >= needed { (needed, 0) } else { self.sizes(needed, kept, usage) };
        let mut buffer = self.access.source.room.take(self.access.ticket, len + spare).await;
        let copied = self.copy_kept(&mut buffer.spare_mut()[..len]).await?;
        buffer.advance(copied);
        if copied < len {
            self.ahead.clear();
            buffer = self.download(buffer, len).await?;
        }
        let whole = rest.whole(&buffer, usize::MAX);
        let (byte, bytes) = (self.byte, buffer.freeze());
        self.pass(whole, &bytes);
        Ok((whole > 0).then(|| Read::Run(Run::new(byte, &bytes, whole, None))))
    }

    /// How far to fill a buffer that starts with `kept` bytes, and how much room to leave after.
    fn sizes(&self, needed: usize, kept: usize, usage: Usage) -> (usize, usize) {
        let source = &self.access.source;
        let size = source.room.read_size(usage).min(MAX_RUN).min(source.settings.max_range_bytes);
        let size = size.min(FIRST_READ.max(self.ahead.streak));
        let mut end = self.byte + (kept + size) as u64;
        if self.byte + needed as u64 <= self.bound {
            end = end.min(self.bound);
        }
        // A batch that is large for the read comes by itself, since the next may be as large.
        if needed > size {
            end = 0;
        }
        let end = end.max(self.byte + needed as u64).next_multiple_of(self.alignment);
        let len = (end.min(self.len) - self.byte) as usize;
        let cuts = self.alignment == 1 && needed <= size && end < self.len;
        (len, if cuts { (2 * self.cut_len).clamp(size / 4, size) } else { 0 })
    }

    /// Fills `buffer` up to `len`, and sees to it that no byte after its last whole batch is lost.
    async fn download(&mut self, mut buffer: Buffer, mut len: usize) -> Result<Buffer, Error> {
        let rest = self.rest();
        loop {
            let (start, missing) = (self.byte + buffer.len() as u64, len - buffer.len());
            buffer = ahead::download(&self.object, start, missing, buffer, None).await?;
            let whole = rest.whole(&buffer, usize::MAX);
            let (tail, start) = (&buffer[whole..], self.byte + whole as u64);
            let Ok(Some(cut_len)) = rest.after(whole).first_len(tail) else { return Ok(buffer) };
            self.cut_len = cut_len;
            if tail.len() == HEADER_LEN
                || self.ahead.keep(&self.access.source, &self.segment, start, tail)
            {
                return Ok(buffer);
            }
            // With no room to keep the start of the batch, the rest of it is fetched now.
            len = rest.needed(whole + cut_len);
            if self.alignment > 1 || len > buffer.capacity() {
                return Ok(buffer);
            }
        }
    }

    /// Moves past the first `whole` of `bytes`.
    fn pass(&mut self, whole: usize, bytes: &[u8]) {
        let header = &bytes[whole..bytes.len().min(whole + HEADER_LEN)];
        self.header[..header.len()].copy_from_slice(header);
        self.header_len = header.len();
        self.byte += whole as u64;
    }

    /// Waits for the ranges within the next `len` bytes, and says how many bytes they reach.
    async fn await_kept(&mut self, len: usize) -> Result<usize, Error> {
        let (byte, mut kept) = (self.byte, self.header_len);
        for range in self.ahead.of(&self.segment) {
            if kept >= len {
                break;
            }
            range.bytes().await?;
            kept = (range.end - byte) as usize;
        }
        Ok(kept)
    }

    /// Copies what is kept from `byte` on, and says how much of `into` that filled.
    async fn copy_kept(&mut self, into: &mut [u8]) -> Result<usize, Error> {
        let (byte, mut filled) = (self.byte, self.header_len.min(into.len()));
        into[..filled].copy_from_slice(&self.header[..filled]);
        for range in self.ahead.of(&self.segment) {
            if filled == into.len() {
                break;
            }
            let skip = (byte + filled as u64 - range.start) as usize;
            let bytes = &range.bytes().await?[skip..];
            let len = bytes.len().min(into.len() - filled);
            into[filled..filled + len].copy_from_slice(&bytes[..len]);
            filled += len;
        }
        Ok(filled)
    }
}
