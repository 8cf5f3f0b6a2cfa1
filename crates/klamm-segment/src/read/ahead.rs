//! The ranges that a cursor has asked a store for, and the choice of the next ones.

use std::collections::VecDeque;
use std::sync::Arc;

use klamm_pool::{Buffer, Lease};
use klamm_wire::Offset;

use super::FIRST_READ;
use super::pace::{Pace, Slot};
use crate::Error;
use crate::catalog::{self, Catalog};
use crate::remote::Part;
use crate::room::{Claim, Seat};
use crate::segment::{Home, Object, Segment};
use crate::source::Source;
use crate::task::Task;

/// Read-ahead is at most this many times what was read since the last seek. That bounds what the
/// next seek wastes, and reaches full speed in four round trips.
const GROWTH: usize = 4;

/// How far reading ahead may go.
#[derive(Debug, Clone)]
pub(crate) struct Horizon {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) until: Option<Offset>,
}

/// Ranges that follow each other without a hole, through one segment and on into the next.
#[derive(Debug)]
pub(crate) struct Ahead {
    ranges: VecDeque<Range>,
    /// The bytes read since the last seek.
    pub(super) streak: usize,
    /// The requests for the manifests of the next segments.
    describing: VecDeque<Task<()>>,
    pace: Pace,
    _seat: Seat,
}

#[derive(Debug)]
pub(super) struct Range {
    segment: Arc<Segment>,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) claim: Arc<Claim>,
    state: State,
}

#[derive(Debug)]
enum State {
    Coming(Task<Buffer>),
    Here(Lease),
    Failed(Error),
}

impl Ahead {
    pub(super) fn new(source: &Source) -> Self {
        let (ranges, describing, pace) = Default::default();
        Self { ranges, streak: 0, describing, pace, _seat: source.room.seat() }
    }

    /// Drops the ranges that end by `byte` of `segment`, and all if the rest do not go on from there.
    pub(super) fn drop_before(&mut self, segment: &Arc<Segment>, byte: u64) {
        let own = |range: &Range| Arc::ptr_eq(&range.segment, segment);
        let passed =
            |it: &Range| if own(it) { it.end <= byte } else { it.segment.base <= segment.base };
        while self.ranges.front().is_some_and(passed) {
            self.ranges.pop_front();
        }
        let at_end = segment.details().is_some_and(|details| byte >= details.len);
        let goes_on = |first: &Range| if own(first) { first.start <= byte } else { at_end };
        if !self.ranges.front().is_none_or(goes_on) {
            self.ranges.clear();
        }
    }

    /// The ranges of `segment`, which is the one being read.
    pub(super) fn of(&mut self, segment: &Arc<Segment>) -> impl Iterator<Item = &mut Range> {
        self.ranges.iter_mut().take_while(|range| Arc::ptr_eq(&range.segment, segment))
    }

    /// Makes `bytes`, from `start` of `segment`, the only range, if there is room to keep them.
    pub(super) fn keep(
        &mut self,
        source: &Source,
        segment: &Arc<Segment>,
        start: u64,
        bytes: &[u8],
    ) -> bool {
        self.ranges.clear();
        let Some((mut buffer, claim)) = source.room.keep(bytes.len()) else { return false };
        buffer.extend_from_slice(bytes);
        let (end, state) = (start + bytes.len() as u64, State::Here(buffer.freeze()));
        let (segment, claim) = (segment.clone(), Arc::new(claim));
        self.ranges.push_back(Range { segment, start, end, claim, state });
        true
    }

    pub(super) fn clear(&mut self) {
        self.ranges.clear();
    }

    /// Asks for more, up to the cursor's share. With no range yet, they start at `byte` of `current`,
    /// of which nothing past `bound` is wanted.
    pub(super) fn top_up(
        &mut self,
        source: &Source,
        horizon: &Horizon,
        (current, byte): (&Arc<Segment>, u64),
        bound: u64,
    ) -> Option<()> {
        let (room, settings) = (&source.room, &source.settings);
        // With so many cursors, their own reads keep every connection busy.
        if room.share() < 2 * room.worthwhile() {
            return None;
        }
        let window = room.share().min(self.streak.saturating_mul(GROWTH));
        // Three at least, so that two are in flight while one is decoded.
        let depth = settings.max_requests.div_ceil(room.readers()).max(3);
        let size = round((window / depth).max(room.worthwhile().min(window)));
        let size = size.min(settings.max_range_bytes) as u64;

        let last = self.ranges.back().map(|last| (last.segment.clone(), last.end));
        let (mut segment, mut start) = last.unwrap_or_else(|| (current.clone(), byte));
        let mut held: usize = self.ranges.iter().map(|range| range.claim.bytes()).sum();
        while self.ranges.len() < 2 * depth && size > 0 {
            let (details, Home::Object(object)) = (segment.details()?, &segment.home) else {
                break;
            };
            let limit = if Arc::ptr_eq(&segment, current) { bound } else { details.len };
            if limit.saturating_sub(start) <= window as u64 {
                self.describe_after(source, horizon, segment.base, depth);
            }
            if start >= limit {
                (segment, start) = (horizon.after(&segment)?.clone(), 0);
                continue;
            }
            let aligned = (start + size) / details.alignment * details.alignment;
            let end = aligned.min(limit).max(start + 1).next_multiple_of(details.alignment);
            let end = end.min(details.len);
            let len = usize::try_from(end - start).ok().filter(|len| held + len <= window)?;
            let (buffer, claim) = room.ahead(len)?;
            held += claim.bytes();
            let claim = Arc::new(claim);
            let ahead = Some((claim.clone(), self.pace.slot(depth)));
            let state = State::Coming(download(object, start, len, buffer, ahead));
            self.ranges.push_back(Range { segment: segment.clone(), start, end, claim, state });
            start = end;
        }
        None
    }

    fn describe_after(&mut self, source: &Source, horizon: &Horizon, base: Offset, count: usize) {
        let next = horizon.catalog.after(base).iter().take(count);
        for segment in next.take_while(|next| horizon.until.is_none_or(|until| next.base < until)) {
            self.describing.extend(segment.describe_ahead(source));
        }
        while self.describing.len() > 4 * count {
            self.describing.pop_front();
        }
    }
}

impl Horizon {
    /// The copy that will be read after `segment`, if that is known and it is wanted whole.
    fn after(&self, segment: &Segment) -> Option<&Arc<Segment>> {
        let copies = self.catalog.with_base(self.catalog.next_base(segment.base)?);
        let known = copies.iter().all(|copy| copy.details().is_some());
        let next = catalog::longest(copies).filter(|_| known)?;
        let wanted = self.until.is_none_or(|until| next.base < until) && !self.cuts(next);
        wanted.then_some(next)
    }

    /// Whether so much of `segment` may lie past the end of the read that it pays to ask its index.
    pub(super) fn cuts(&self, segment: &Segment) -> bool {
        let Some(until) = self.until else { return false };
        let ends = self.catalog.next_base(segment.base).is_some_and(|next| next <= until);
        let small = segment.details().is_some_and(|details| details.len <= FIRST_READ as u64);
        !(ends || small || segment.is_known_to_end_by(until))
    }
}

impl Range {
    pub(super) async fn bytes(&mut self) -> Result<&Lease, Error> {
        if let State::Coming(task) = &mut self.state {
            self.state = task.await.map_or_else(State::Failed, |it| State::Here(it.freeze()));
        }
        match &self.state {
            State::Here(bytes) => Ok(bytes),
            State::Failed(error) => Err(error.clone()),
            State::Coming(_) => unreachable!("it was awaited"),
        }
    }
}

/// Appends `len` bytes of the log from `start` to `buffer`. Read-ahead has a claim, which the task holds
/// as long as it holds the buffer, also once it is cancelled.
pub(super) fn download(
    object: &Object,
    start: u64,
    len: usize,
    mut buffer: Buffer,
    ahead: Option<(Arc<Claim>, Slot)>,
) -> Task<Buffer> {
    let Object { remote, copy } = object.clone();
    Task::spawn(async move {
        let read = remote.read(&copy, Part::Log, start, &mut buffer.spare_mut()[..len]);
        let (_claim, slot) = ahead.unzip();
        match slot {
            Some(slot) => slot.run(read).await,
            None => read.await,
        }?;
        buffer.advance(len);
        Ok(buffer)
    })
}

/// Down to a power of two or one and a half times one, which the pool has buffers of.
fn round(size: usize) -> usize {
    let shift = size.checked_ilog2().unwrap_or(0).saturating_sub(1);
    size >> shift << shift
}
