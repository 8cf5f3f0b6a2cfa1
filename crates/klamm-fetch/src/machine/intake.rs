//! What a partition makes of its part of a Fetch reply: records to queue, or an error to act on.
//!
//! Only batch headers are read here, to learn where the next fetch starts. Checking and inflating
//! are the reader's work.

use std::time::{Duration, Instant};

use klamm_chunk::{Offset, RecordSet};
use klamm_pool::Lease;
use klamm_protocol::ErrorCode;
use klamm_protocol::fetch::PartitionData;
use klamm_records::Batches;

use super::context::Context;
use super::inbox::FrameId;
use super::link::LinkId;
use super::lookup::Place;
use super::partition::Partition;
use crate::{Error, ErrorKind, IsolationLevel, ResetCause, Stop, Watermarks};

/// A bounded read reports a drought once it has lasted this long, and this many replies.
const DROUGHT: (Duration, u32) = (Duration::from_secs(30), 10);

/// One reply, while its partitions are handled.
pub(super) struct Arrival<'a> {
    pub(super) link: LinkId,
    pub(super) frame: &'a Lease,
    pub(super) id: FrameId,
    /// Whether an earlier partition had records, which leaves the later ones no right to a whole batch.
    pub(super) had_records: bool,
    pub(super) now: Instant,
}

impl Partition {
    pub(super) fn note_watermarks(&mut self, data: &PartitionData<'_>) {
        if let Some(high) = data.high_watermark.known() {
            let (log_start, last_stable) =
                (data.log_start_offset.known(), data.last_stable_offset.known());
            self.watermarks = Some(Watermarks { log_start, high, last_stable });
        }
    }

    /// The broker has answered for this partition without an error.
    pub(super) fn answered(&mut self, now: Instant, context: &mut Context) {
        (self.probed, self.is_start_untried, self.solo, self.failures) = (true, false, false, 0);
        self.review_stop(now, context);
    }

    /// Others got records and it got none. Taking turns would serve it within `round` replies, but a
    /// session puts it at the back again whenever its reader has held it up.
    pub(super) fn miss_turn(&mut self, round: usize, isolation: IsolationLevel) {
        let behind = self.visible_end(isolation) > Some(self.fetched);
        self.passed_over = if behind { self.passed_over + 1 } else { 0 };
        if self.passed_over > round {
            (self.solo, self.passed_over) = (true, 0);
        }
    }

    /// Nobody got records. If this one is behind, compaction may have removed every batch up to its end.
    /// A slow tiered read looks the same, so the error offers no offset to skip to.
    pub(super) fn note_empty_reply(&mut self, isolation: IsolationLevel, now: Instant) {
        let is_waiting = self.stop != Stop::Never && self.failures == 0 && self.depth() == 0;
        let end = self.visible_end(isolation).filter(|end| is_waiting && *end > self.fetched);
        let (since, replies) = self.drought.take().unwrap_or((now, 0));
        let Some(end) = end.filter(|_| self.notice.is_none()) else { return };
        if now - since < DROUGHT.0 || replies < DROUGHT.1 {
            self.drought = Some((since, replies.saturating_add(1)));
            return;
        }
        let cause = format_args!(
            "the log ends at offset {end}, but the broker has sent nothing for {:?}: compaction has \
             removed the rest, or its tiered storage does not answer",
            DROUGHT.0
        );
        let error = Error::in_partition(ErrorKind::Stalled, &self.name, self.position(), cause);
        self.notice = Some(Err(error));
    }

    /// Returns whether a record set was queued.
    pub(super) fn enqueue(
        &mut self,
        data: &PartitionData<'_>,
        arrival: &Arrival<'_>,
        context: &mut Context,
    ) -> bool {
        let (records, isolation) =
            (data.records.unwrap_or_default(), context.settings.isolation_level);
        // It has asked only to learn whether its start is in the log.
        let records = if self.until.is_reached_by(self.fetched) { &[] } else { records };
        let Some((end, intact)) = survey(records) else {
            if records.is_empty() || arrival.had_records {
                self.answered(arrival.now, context);
            } else {
                let cause = "the batch claims to be longer than what the broker has";
                self.surface(ErrorKind::BadData, cause, arrival.now);
            }
            return false;
        };
        let mut set =
            RecordSet::new(self.name.clone(), arrival.frame.slice_ref(records), self.fetched)
                .generation(self.generation)
                .broker(arrival.link.broker());
        if let Some(high) = data.high_watermark.known() {
            set = set.log_end(high);
        }
        if let Place::At(until) = self.until {
            set = set.until(until);
        }
        let aborted = data.aborted_transactions.unwrap_or_default();
        if isolation == IsolationLevel::ReadCommitted && !aborted.is_empty() {
            let aborted = aborted.iter().map(|it| (it.producer_id, it.first_offset));
            context.decoder.hide_aborted(&mut set, aborted);
        }
        self.queue.push_back((set, arrival.id));
        // A set that is damaged or leads nowhere is queued too, for its reader to find out why.
        self.drain_first = !intact || end <= self.fetched;
        if end > self.fetched {
            (self.fetched, self.passed_over, self.drought) = (end, 0, None);
            self.return_to_feed();
            self.answered(arrival.now, context);
        } else if intact {
            self.retry(
                "the broker sent only records from before the position",
                arrival.now,
                context,
            );
        }
        true
    }

    pub(super) fn handle_fetch_error(
        &mut self,
        code: ErrorCode,
        now: Instant,
        context: &mut Context,
    ) {
        match code {
            // A follower may only be behind.
            ErrorCode::OFFSET_OUT_OF_RANGE if self.route.replica().is_some() => {
                self.back_to_leader(context);
                self.back_off(now, context);
            }
            ErrorCode::OFFSET_OUT_OF_RANGE if self.depth() > 0 => self.drain_first = true,
            ErrorCode::OFFSET_OUT_OF_RANGE if self.start_sounding() => {}
            ErrorCode::OFFSET_OUT_OF_RANGE => {
                self.lose_position(ResetCause::OutOfRange, None, now, context)
            }
            ErrorCode::CORRUPT_MESSAGE => {
                let cause = format_args!("the broker cannot read its own log here: {code}");
                self.surface(ErrorKind::BadData, cause, now);
            }
            _ => self.handle_error(code, now, context),
        }
    }

    /// Retries what can pass, and reports the rest.
    pub(super) fn handle_error(&mut self, code: ErrorCode, now: Instant, context: &mut Context) {
        if code.is_retriable() || code == ErrorCode::UNKNOWN_SERVER_ERROR {
            self.retry(code, now, context);
        } else {
            self.surface(ErrorKind::Refused(code), format_args!("the broker refused: {code}"), now);
        }
    }
}

/// Where the whole batches end, and whether their framing is intact. `None` if there is not one.
fn survey(records: &[u8]) -> Option<(Offset, bool)> {
    let mut end = None;
    for batch in Batches::new(records) {
        let Ok(batch) = batch else { return Some((end.unwrap_or(Offset::NONE), false)) };
        // Damage can make offsets fall, and the next fetch must not overlap what is read before that.
        end = end.max(Some(batch.next_offset()));
    }
    Some((end?, true))
}
