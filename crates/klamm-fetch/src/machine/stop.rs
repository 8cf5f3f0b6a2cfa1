//! When a bounded read is over.

use klamm_chunk::Offset;

use super::context::Context;
use super::lookup::{Lookup, Place};
use super::partition::{Partition, Phase};
use crate::Stop;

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
    pub(super) fn review_stop(&mut self, context: &mut Context) {
        let end = self.visible_end(context.settings.isolation_level);
        if end.is_none_or(|end| self.fetched < end) || Some(self.fetched) < self.route.leaders_end()
        {
            return;
        }
        match self.until {
            _ if self.stop == Stop::CaughtUp => self.until = Place::At(self.fetched),
            // The log has been cut, or a new leader's watermark lags. Only a lookup waits that out.
            Place::At(until) if self.is_stop_in_log() && until > self.fetched => {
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
