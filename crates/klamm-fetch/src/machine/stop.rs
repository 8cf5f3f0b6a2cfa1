//! When a bounded read is over.

use std::time::{Duration, Instant};

use klamm_chunk::Offset;

use super::context::Context;
use super::lookup::{Lookup, Place};
use super::partition::{Partition, Phase};
use crate::Stop;

/// How long a log is shorter than the stop before that is believed. A new leader's watermark lags until
/// its followers have fetched or are dropped, and before Kafka 2.2 it lists that as its end.
const SHORT_FOR: Duration = Duration::from_secs(15);

impl Partition {
    /// Whether nothing is wanted from `offset` on.
    pub(super) fn ends_at(&self, offset: Offset) -> bool {
        self.until.is_reached_by(offset) && !self.doubts_start()
    }

    /// Whether everything up to the stop has been delivered.
    pub(super) fn is_at_stop(&self) -> bool {
        matches!(self.phase, Phase::Fetching | Phase::Validating { .. })
            && self.depth() == 0
            && self.ends_at(self.delivered)
    }

    /// Moves the stop, if the broker's answer shows that everything has been fetched.
    pub(super) fn review_stop(&mut self, now: Instant, context: &mut Context) {
        let short_since = self.short_since.take().unwrap_or(now);
        let Some(end) = self.visible_end(context.settings.isolation_level) else { return };
        if self.fetched < self.route.leaders_end().map_or(end, |leaders| leaders.max(end)) {
            return;
        }
        match self.until {
            _ if self.stop == Stop::CaughtUp => self.until = Place::At(self.fetched),
            Place::At(until) if self.is_stop_in_log() && until > self.fetched => {
                if now - short_since < SHORT_FOR {
                    return self.short_since = Some(short_since);
                }
                self.until = Place::Ask(Lookup::EndAtMost(until));
                self.back_to_leader(context);
            }
            _ => {}
        }
    }

    /// A start that the log has lost must not pass for work that is done.
    fn doubts_start(&self) -> bool {
        let may_be_past_end = || {
            self.is_stop_in_log()
                && !self.reads_from_feed()
                && self.until.offset().is_some_and(|until| until < self.delivered)
        };
        self.is_start_untried
            && (matches!(self.phase, Phase::Validating { .. }) || may_be_past_end())
    }

    /// Whether the log reached as far as the stop when that was looked up.
    fn is_stop_in_log(&self) -> bool {
        matches!(self.stop, Stop::End | Stop::Timestamp(_))
    }
}
