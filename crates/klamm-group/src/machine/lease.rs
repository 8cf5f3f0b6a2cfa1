//! For how long the coordinator is sure to count the member in. Records flow only within that time.
//!
//! It drops a member that is silent for a session, and also one that sends heartbeats but has not
//! done its part of a rebalance within the rebalance timeout, which is `max.poll.interval.ms`.

use std::time::{Duration, Instant};

use super::Core;
use super::clock::later;

impl Core {
    /// The coordinator has renewed the session for a request that was sent at `sent_at`. `is_settled`
    /// is whether no rebalance had been waiting for the member before that, and `shortest` is the
    /// least that lets the next heartbeat be in time.
    pub(super) fn renew_lease(&mut self, sent_at: Instant, is_settled: bool, shortest: Duration) {
        if is_settled {
            self.settled_at = self.settled_at.max(sent_at);
        }
        let session = later(sent_at, self.settings.session_timeout.max(shortest));
        let rebalance = later(self.settled_at, self.settings.max_poll_interval.max(shortest));
        self.lease = self.lease.max(Some(session.min(rebalance)));
    }
}
