//! Asking a distant broker for more at a time, so that its link is not idle for most of each round trip.

use std::time::{Duration, Instant};

/// A shorter round trip is as likely to be the broker's work as its distance, and costs little.
const FAR: Duration = Duration::from_millis(3);
/// A reply that takes this many round trips to arrive keeps the link busy enough.
const BUSY_ROUND_TRIPS: u32 = 3;
const MAX_DOUBLINGS: u32 = 4;
/// How long a quota is taken to stay in force.
const QUOTA_TIME: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub(super) struct Pace {
    sent_at: Option<Instant>,
    /// When the reply to that request began.
    answered_at: Option<Instant>,
    /// The shortest so far, since long polls and a busy thread only ever add to it.
    round_trip: Option<Duration>,
    doublings: u32,
    throttled_at: Option<Instant>,
}

impl Pace {
    /// What the default sizes of a fetch are multiplied by.
    pub(super) fn scale(&self) -> usize {
        1 << self.doublings
    }

    pub(super) fn note_request(&mut self, now: Instant) {
        (self.sent_at, self.answered_at) = (Some(now), None);
    }

    pub(super) fn note_reply_start(&mut self, now: Instant) {
        let Some(sent_at) = self.sent_at.take() else { return };
        let round_trip = (now - sent_at).min(self.round_trip.unwrap_or(Duration::MAX));
        (self.answered_at, self.round_trip) = (Some(now), Some(round_trip));
        if round_trip < FAR {
            self.doublings = 0;
        }
    }

    /// Some brokers answer a fetch that is larger than the quota's window with nothing, every time.
    pub(super) fn note_throttle(&mut self, now: Instant) {
        (self.doublings, self.throttled_at) = (0, Some(now));
    }

    /// A reply has arrived while earlier ones are still queued, or pinned by the application's chunks.
    /// More large ones would not be read sooner, and could fill the budget.
    pub(super) fn note_surplus(&mut self) {
        self.doublings = 0;
    }

    /// A reply has arrived that a limit cut short, and that its reader was waiting for.
    pub(super) fn note_shortfall(&mut self, now: Instant) {
        let Some((answered_at, round_trip)) = self.answered_at.zip(self.round_trip) else { return };
        let (transfer, enough) = (now - answered_at, round_trip * BUSY_ROUND_TRIPS);
        let has_quota = self.throttled_at.is_some_and(|at| now - at < QUOTA_TIME);
        if round_trip >= FAR && !has_quota {
            let steps = (0..MAX_DOUBLINGS).filter(|step| transfer < enough / (1 << step)).count();
            self.doublings = MAX_DOUBLINGS.min(self.doublings + steps as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scale after each reply, given the milliseconds until it starts and that it then takes.
    fn scales<const N: usize>(replies: [(u64, u64); N]) -> [usize; N] {
        let (mut pace, start) = (Pace::default(), Instant::now());
        replies.map(|(wait, transfer)| {
            pace.note_request(start);
            pace.note_reply_start(start + Duration::from_millis(wait));
            pace.note_shortfall(start + Duration::from_millis(wait + transfer));
            pace.scale()
        })
    }

    #[test]
    fn fetches_grow_until_the_link_is_busy_or_the_limit_is_reached() {
        assert_eq!(scales([(20, 20), (20, 50), (20, 80), (20, 80)]), [4, 8, 8, 8]);
        assert_eq!(scales([(20, 1); 2]), [16, 16]);
    }

    #[test]
    fn a_quota_undoes_the_growth_until_it_has_long_been_silent() {
        let (mut pace, start) = (Pace { doublings: 2, ..Pace::default() }, Instant::now());
        pace.note_throttle(start);
        let scales = [start, start + QUOTA_TIME].map(|at| {
            pace.note_request(at);
            pace.note_reply_start(at + FAR);
            pace.note_shortfall(at + FAR);
            pace.scale()
        });
        assert_eq!(scales, [1, 16]);
    }

    #[test]
    fn one_quick_reply_shows_that_the_broker_is_near() {
        assert_eq!(scales([(20, 1), (1, 1), (500, 1)]), [16, 1, 1]);
    }
}
