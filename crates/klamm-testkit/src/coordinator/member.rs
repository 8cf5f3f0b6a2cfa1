//! One member: what it asked for, what it waits for, and its session.

use std::time::{Duration, Instant};

use klamm_protocol::join_group::{JoinGroupRequest, JoinGroupRequestProtocol};
use klamm_protocol::{ApiVersion, ErrorCode};

use super::outbox::{Held, Outbox};

/// Kafka drops a member whose first join takes longer, as its client has probably given up.
const FIRST_JOIN_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub(super) id: String,
    pub(super) instance_id: Option<String>,
    pub(super) client_id: String,
    pub(super) terms: Terms,
    pub(super) assignment: Vec<u8>,
    pub(super) held_join: Option<Held>,
    pub(super) held_sync: Option<Held>,
    /// Whether it has yet to send a SyncGroup in this generation.
    pub(super) owes_sync: bool,
    /// Whether it has yet to be in any generation.
    is_new: bool,
    session_ends: Instant,
}

/// What a member may change with each JoinGroup.
#[derive(Debug, Clone)]
pub(super) struct Terms {
    pub(super) protocols: Vec<JoinGroupRequestProtocol>,
    pub(super) session_timeout: Duration,
    pub(super) rebalance_timeout: Duration,
}

impl Terms {
    pub(super) fn of(request: &JoinGroupRequest, version: ApiVersion) -> Self {
        let millis = |ms: i32| Duration::from_millis(ms.try_into().unwrap_or(0));
        let session_timeout = millis(request.session_timeout_ms);
        let rebalance_timeout =
            if version == 0 { session_timeout } else { millis(request.rebalance_timeout_ms) };
        Self { protocols: request.protocols.clone(), session_timeout, rebalance_timeout }
    }
}

impl Member {
    pub(super) fn new(
        id: String,
        instance_id: Option<String>,
        client_id: &str,
        terms: Terms,
        now: Instant,
    ) -> Self {
        Self {
            id,
            instance_id,
            client_id: client_id.to_owned(),
            terms,
            assignment: Vec::new(),
            held_join: None,
            held_sync: None,
            owes_sync: false,
            is_new: true,
            session_ends: now + FIRST_JOIN_TIMEOUT,
        }
    }

    /// What it sent for a protocol, if it offers that one.
    pub(super) fn metadata(&self, protocol: &str) -> Option<&[u8]> {
        let offer = self.terms.protocols.iter().find(|offer| offer.name == protocol)?;
        Some(&offer.metadata)
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.held_join.is_some() || self.held_sync.is_some()
    }

    /// A held request blocks the connection that heartbeats would come on, so it stops the clock.
    pub(super) fn deadline(&self) -> Option<Instant> {
        (self.is_new || !self.is_waiting()).then_some(self.session_ends)
    }

    pub(super) fn renew_session(&mut self, now: Instant) {
        if !self.is_new {
            self.session_ends = now + self.terms.session_timeout;
        }
    }

    pub(super) fn enter_generation(&mut self, now: Instant) {
        (self.is_new, self.owes_sync) = (false, true);
        self.assignment.clear();
        self.renew_session(now);
    }

    /// Fails whichever request of its is held.
    pub(super) fn refuse(&mut self, code: ErrorCode, outbox: &mut Outbox) {
        if let Some(held) = self.held_join.take() {
            outbox.refuse_join(held, &self.id, code);
        }
        if let Some(held) = self.held_sync.take() {
            outbox.refuse_sync(held, code);
        }
    }
}
