//! Heartbeat and LeaveGroup.

use std::time::{Duration, Instant};

use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::leave_group::{LeaveGroupRequest, MemberIdentity};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Request, decode_response};

use super::{Classic, Phase};
use crate::machine::Core;
use crate::machine::clock::later;

/// The request in flight on the main lane.
#[derive(Debug)]
pub(super) struct Beat {
    version: ApiVersion,
    round: u64,
    sent_at: Instant,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Stable,
    /// A heartbeat during the member's own rebalance, to which "rebalancing" is no news.
    Rebalancing,
    Leave,
}

impl Classic {
    pub(super) fn request_beat(
        &mut self,
        core: &mut Core,
        outbox: &mut Outbox,
    ) -> Result<Option<Duration>, LinkError> {
        let kind = match (&self.phase, self.generation) {
            (Phase::Leaving(_), _) => Kind::Leave,
            (_, None) => return Ok(None),
            (Phase::Stable, _) => Kind::Stable,
            _ => Kind::Rebalancing,
        };
        if !self.beat_gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let (group, member) = (core.settings.group_id.clone(), self.member_id.clone());
        let version = if kind == Kind::Leave {
            let members = vec![MemberIdentity::default().member_id(member.clone())];
            let request =
                LeaveGroupRequest::default().group_id(group).member_id(member).members(members);
            let version = outbox.version::<LeaveGroupRequest>(LeaveGroupRequest::VERSIONS)?;
            outbox.put(version, &request).map(|()| version)
        } else {
            let request = HeartbeatRequest::default()
                .group_id(group)
                .generation_id(self.generation.unwrap_or(-1))
                .member_id(member)
                .group_instance_id(core.settings.instance_id.clone());
            let version = outbox.version::<HeartbeatRequest>(HeartbeatRequest::VERSIONS)?;
            outbox.put(version, &request).map(|()| version)
        }?;
        self.beat = Some(Beat { version, round: self.round, sent_at: core.clock.now(), kind });
        Ok(Some(Duration::ZERO))
    }

    pub(super) fn handle_beat(&mut self, frame: &[u8], core: &mut Core) -> Result<(), DecodeError> {
        let Some(beat) = self.beat.take() else { return Ok(()) };
        let code = match beat.kind {
            Kind::Leave => decode_response::<LeaveGroupRequest>(frame, beat.version)?.1.error_code,
            _ => decode_response::<HeartbeatRequest>(frame, beat.version)?.1.error_code,
        };
        match code {
            _ if core.is_retried(code, self.beat_gate.failures()) => {
                self.beat_gate.back_off(&mut core.clock);
            }
            _ if beat.round != self.round => {}
            _ if beat.kind == Kind::Leave => self.left(core),
            ErrorCode::NONE | ErrorCode::REBALANCE_IN_PROGRESS => {
                core.note_answer();
                let is_settled = code.is_ok() && beat.kind == Kind::Stable;
                core.renew_lease(beat.sent_at, is_settled, Duration::ZERO);
                self.renewed_at = Some(beat.sent_at);
                self.beat_gate.shut_until(later(beat.sent_at, core.settings.heartbeat_period()));
                self.must_rejoin |= !code.is_ok() && beat.kind == Kind::Stable;
            }
            // Either the answer to its join is on its way, on the other connection, or a new
            // coordinator has taken the group back to the last generation that was synced.
            ErrorCode::ILLEGAL_GENERATION if matches!(self.phase, Phase::Joining) => {
                self.generation = self.synced;
                self.beat_gate.back_off(&mut core.clock);
            }
            _ => self.expel(code, core),
        }
        Ok(())
    }

    pub(super) fn left(&mut self, core: &mut Core) {
        self.member_id.clear();
        self.reset(Phase::Out, core);
    }
}
