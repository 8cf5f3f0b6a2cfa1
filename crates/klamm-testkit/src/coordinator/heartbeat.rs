//! Heartbeat.

use klamm_protocol::ErrorCode;
use klamm_protocol::heartbeat::{HeartbeatRequest, HeartbeatResponse};

use super::{Context, Coordinator};
use crate::GroupState;

impl Coordinator {
    /// Answers a Heartbeat.
    pub fn heartbeat(
        &mut self,
        request: &HeartbeatRequest,
        context: Context<'_>,
    ) -> HeartbeatResponse {
        let code = self.try_heartbeat(request, context).err().unwrap_or_default();
        HeartbeatResponse::default().error_code(code)
    }

    fn try_heartbeat(
        &mut self,
        request: &HeartbeatRequest,
        context: Context<'_>,
    ) -> Result<(), ErrorCode> {
        self.admit_member(&request.group_id, context)?;
        let (group, turn) =
            self.group(&request.group_id, context.now).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        let roster = &mut group.roster;
        let instance_id = request.group_instance_id.as_deref();
        let index = roster.identify_in(request.generation_id, &request.member_id, instance_id)?;
        let state = group.phase.state();
        if state == GroupState::CompletingRebalance && turn.settings.refuses_heartbeats_before_sync
        {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        roster.members[index].renew_session(turn.now);
        match state {
            GroupState::PreparingRebalance => Err(ErrorCode::REBALANCE_IN_PROGRESS),
            _ => Ok(()),
        }
    }
}
