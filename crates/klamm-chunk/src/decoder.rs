//! The step from undecoded input to chunks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};

use klamm_pool::{ObjectPool, Pooled, Recycle};
use klamm_records::table::ROW_LEN;
use klamm_records::{Batch, Codec, Decompressor, Inflater, Magic, RawBatch};
use klamm_wire::{LeaderEpoch, Offset, ProducerId};

use crate::page::{Bounds, Page, Refusal};
use crate::set::Filter;
use crate::{Chunk, Error, ErrorKind, Memory, Position, RecordSet};

/// A chunk takes whole batches up to about this size, so that it is still in the L2 cache when the
/// application reads it.
const CHUNK_BYTES: usize = 256 << 10;
/// Without evidence from the batch itself, no page is larger: what Kafka's default largest batch
/// inflates to.
const MAX_GUESS: usize = 8 << 20;
/// Codec state takes under 256 KiB and is held only during a call, so this serves 64 cores.
const IDLE_CODEC_BYTES: usize = 16 << 20;
/// A filter takes about 100 bytes and one waits with each record set: 40,000 sets.
const IDLE_FILTER_BYTES: usize = 4 << 20;

/// Checks and inflates record sets, a chunk at a time, on the caller's thread.
///
/// Clones share memory and codec state, and can decode different sets at once.
#[derive(Debug, Clone)]
pub struct Decoder {
    memory: Memory,
    codecs: ObjectPool<Codecs>,
    filters: ObjectPool<Filter>,
    /// Page bytes for each 16 compressed bytes of late. It only sizes pages, so a race is harmless.
    expansion: Arc<AtomicUsize>,
    check_crcs: bool,
    max_inflated: usize,
}

#[derive(Debug, Default)]
struct Codecs(Decompressor);

impl Recycle for Codecs {
    /// Every call to a decompressor starts afresh.
    fn clear(&mut self) {}

    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

/// A chunk being built. Its batches share a leader epoch, and are all compressed or all plain.
struct Draft {
    page: Page,
    /// Where the first batch starts in the set.
    at: usize,
    leader_epoch: Option<LeaderEpoch>,
    codecs: Option<Pooled<Codecs>>,
    compressed_bytes: usize,
}

impl Decoder {
    /// The default for [`max_inflated_bytes`](Self::max_inflated_bytes), 128 MiB.
    pub const DEFAULT_MAX_INFLATED_BYTES: usize = Inflater::DEFAULT_LIMIT;

    /// A decoder that takes its buffers from `memory`.
    pub fn new(memory: Memory) -> Self {
        Self {
            memory,
            codecs: ObjectPool::new(IDLE_CODEC_BYTES),
            filters: ObjectPool::new(IDLE_FILTER_BYTES),
            expansion: Arc::new(AtomicUsize::new(4 * 16)),
            check_crcs: true,
            max_inflated: Self::DEFAULT_MAX_INFLATED_BYTES,
        }
    }

    /// Whether to check each batch's CRC. On by default.
    #[must_use]
    pub fn check_crcs(self, check_crcs: bool) -> Self {
        Self { check_crcs, ..self }
    }

    /// The most that one batch may inflate to, up to 2 GiB.
    ///
    /// It also caps a batch's records at one for each 44 bytes, but never below three million.
    #[must_use]
    pub fn max_inflated_bytes(self, bytes: usize) -> Self {
        Self { max_inflated: bytes.min(i32::MAX as usize), ..self }
    }

    /// Whether it checks CRCs.
    #[doc(hidden)]
    pub fn checks_crcs(&self) -> bool {
        self.check_crcs
    }

    /// The memory that the decoder works in.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Makes `set` hide these aborted transactions, each a producer and its first offset.
    pub fn hide_aborted(
        &self,
        set: &mut RecordSet,
        aborted: impl IntoIterator<Item = (ProducerId, Offset)>,
    ) {
        set.filter.get_or_insert_with(|| self.filters.get()).0.reset(aborted);
    }

    /// Frees the idle buffers and codec state that went unused since the last call.
    pub fn trim(&self) {
        self.memory.trim();
        self.codecs.trim();
        self.filters.trim();
    }

    /// The next chunk of `set`, or `None` at its end. It waits while the budget is full.
    ///
    /// Cancel safe: the set moves past records only as they are returned.
    pub async fn next_chunk(&self, set: &mut RecordSet) -> Result<Option<Chunk>, Error> {
        std::future::poll_fn(|cx| self.poll_chunk(cx, set)).await
    }

    /// Polls for what [`next_chunk`](Self::next_chunk) returns. After an error the set stays at the
    /// bad batch.
    pub fn poll_chunk(
        &self,
        cx: &mut Context<'_>,
        set: &mut RecordSet,
    ) -> Poll<Result<Option<Chunk>, Error>> {
        let (start, mut draft) = (set.position, None);
        let filled = ready!(self.fill(cx, set, &mut draft));
        Poll::Ready(match draft {
            // Good records go first. The next call meets the error again.
            Some(draft) => Ok(Some(self.finish(draft, set, start))),
            None => filled.map(|()| None).map_err(|kind| set.error(kind)),
        })
    }

    /// Adds batches until the draft is full. It leaves no draft without records, and is pending only
    /// while there is none.
    fn fill(
        &self,
        cx: &mut Context<'_>,
        set: &mut RecordSet,
        draft: &mut Option<Draft>,
    ) -> Poll<Result<(), ErrorKind>> {
        let lease = set.bytes.clone();
        let bytes: &[u8] = &lease;
        while set.position < set.until {
            let Some(raw) = RawBatch::parse(&bytes[set.at..])? else { break };
            // A position pairs its end with one epoch, so a hidden batch ends a chunk too.
            if draft.as_ref().is_some_and(|open| open.leader_epoch != raw.leader_epoch()) {
                break;
            }
            set.check_order(&raw)?;
            // What lies past the end of a bounded read is none of its business, damaged or not.
            if raw.base_offset() >= Some(set.until) {
                // The epoch before the hole may end within it.
                (set.position, set.leader_epoch) = (set.until, raw.leader_epoch());
                break;
            }
            if let Some(batch) = set.check(raw, self.check_crcs)? {
                let open = match draft {
                    Some(open) if self.takes(open, &batch, set.at) => open,
                    Some(_) => break,
                    None => draft.insert(ready!(self.poll_draft(cx, set, &batch))),
                };
                let pushed = self.push(open, &batch, bytes, set);
                let is_empty = open.page.is_empty();
                if is_empty {
                    *draft = None;
                }
                match pushed {
                    Ok(()) => {}
                    Err(Refusal::Bad(kind)) => return Poll::Ready(Err(kind)),
                    Err(Refusal::NoRoom(_)) if !is_empty => break,
                    Err(Refusal::NoRoom(need)) => {
                        set.need = need;
                        continue;
                    }
                }
            }
            set.pass(&raw);
            if let Some(open) = draft.as_mut().filter(|open| open.codecs.is_none()) {
                match raw.magic() {
                    Magic::V2 => self.extend::<true>(open, bytes, set),
                    _ => self.extend::<false>(open, bytes, set),
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Adds plain batches or messages for as long as each follows on without a hole and is wanted whole.
    /// With one format, a tiny batch costs less here than in `fill`, which judges the next one anew.
    #[inline(never)]
    fn extend<const IS_V2: bool>(&self, draft: &mut Draft, bytes: &[u8], set: &mut RecordSet) {
        while let Ok(Some(raw)) = RawBatch::parse(&bytes[set.at..])
            && (raw.magic() == Magic::V2) == IS_V2
            && raw.leader_epoch() == draft.leader_epoch
            && set.is_simply_next(&raw)
            && let Ok(Some(batch)) = set.check(raw, self.check_crcs)
            && batch.codec() == Codec::None
            && self.takes(draft, &batch, set.at)
            && draft.page.push_plain(&batch, &bytes[draft.at..], &self.bounds(&batch, set)).is_ok()
        {
            set.pass(&raw);
        }
    }

    fn poll_draft(&self, cx: &mut Context<'_>, set: &RecordSet, first: &Batch<'_>) -> Poll<Draft> {
        // Sizes follow the whole set, not what is left of it, so that few sizes are ever pooled.
        let (compressed, modest) = (first.codec() != Codec::None, self.memory.modest_page());
        let guess = if compressed {
            let for_set = self.estimate(set.bytes.len()).min(CHUNK_BYTES).min(modest);
            let for_batch = self.estimate(first.payload().len()).min(MAX_GUESS).min(2 * modest);
            for_set.max(for_batch)
        } else {
            (set.bytes.len() / 2).min(CHUNK_BYTES / 4)
        };
        let len = guess.next_power_of_two().max(set.need);
        Poll::Ready(Draft {
            page: Page::new(ready!(self.memory.pages().poll_get(cx, len))),
            at: set.at,
            leader_epoch: first.leader_epoch(),
            codecs: compressed.then(|| self.codecs.get()),
            compressed_bytes: 0,
        })
    }

    /// Whether the batch at `at` belongs in the draft, and is likely to fit.
    #[inline(always)]
    fn takes(&self, draft: &Draft, batch: &Batch<'_>, at: usize) -> bool {
        let (page, len) = (&draft.page, batch.payload().len());
        match (batch.codec(), &draft.codecs) {
            (Codec::None, None) => at - draft.at + len + page.used() <= CHUNK_BYTES,
            (Codec::None, Some(_)) | (_, None) => false,
            _ => self.estimate(len) <= page.room().min(CHUNK_BYTES.saturating_sub(page.used())),
        }
    }

    #[inline]
    fn push(
        &self,
        draft: &mut Draft,
        batch: &Batch<'_>,
        bytes: &[u8],
        set: &RecordSet,
    ) -> Result<(), Refusal> {
        let bounds = self.bounds(batch, set);
        let Some(codecs) = &mut draft.codecs else {
            return draft.page.push_plain(batch, &bytes[draft.at..], &bounds);
        };
        draft.page.push_compressed(batch, &mut codecs.0, &bounds)?;
        draft.compressed_bytes += batch.payload().len();
        Ok(())
    }

    #[inline(always)]
    fn bounds(&self, batch: &Batch<'_>, set: &RecordSet) -> Bounds {
        Bounds {
            wanted: set.position..set.until,
            starts: batch.base_offset().is_none().then(|| set.plausible_starts(batch)),
            max_inflated: self.max_inflated,
        }
    }

    fn finish(&self, mut draft: Draft, set: &mut RecordSet, start: Offset) -> Chunk {
        if let Some(expansion) =
            draft.page.used().saturating_mul(16).checked_div(draft.compressed_bytes)
        {
            self.expansion.store(expansion, Ordering::Relaxed);
        }
        let (used, room) = (draft.page.used(), draft.page.room());
        if used < set.need / 2 {
            set.need = 0;
        }
        // The size was a guess from other batches. A few records must not pin megabytes.
        if room > 2 * CHUNK_BYTES && used < room / 4 {
            draft.page.shrink(self.memory.pages());
        }
        let (inflated, table) = draft.page.freeze();
        Chunk {
            partition: set.partition.clone(),
            position: Position {
                partition: set.partition.partition(),
                tenure: crate::Tenure::default(),
                generation: set.generation,
                start,
                end: set.position,
                leader_epoch: draft.leader_epoch,
            },
            broker: set.broker,
            data: inflated.unwrap_or_else(|| set.bytes.slice(draft.at..)),
            table,
        }
    }

    /// The page bytes that compressed input is likely to need, and a quarter more: a batch that
    /// turns out not to fit is inflated twice.
    #[inline]
    fn estimate(&self, compressed_bytes: usize) -> usize {
        let likely = compressed_bytes.saturating_mul(self.expansion.load(Ordering::Relaxed)) / 16;
        likely + likely / 4 + ROW_LEN
    }
}
