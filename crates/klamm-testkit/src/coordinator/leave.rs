//! LeaveGroup. From v3 it takes a list, in which an instance id alone can name a member.

use klamm_protocol::leave_group::{
    LeaveGroupRequest, LeaveGroupResponse, MemberIdentity, MemberResponse,
};
use klamm_protocol::{ApiVersion, ErrorCode};

use super::{Context, Coordinator};

const LISTS_FROM: ApiVersion = 3;

impl Coordinator {
    /// Answers a LeaveGroup.
    pub fn leave(
        &mut self,
        request: &LeaveGroupRequest,
        context: Context<'_>,
    ) -> LeaveGroupResponse {
        let response = LeaveGroupResponse::default();
        let admitted = self.admit_member(&request.group_id, context);
        let mut leave = |member: &MemberIdentity| {
            let left = admitted.and_then(|()| self.take_out(&request.group_id, member, context));
            left.err().unwrap_or_default()
        };
        if context.version < LISTS_FROM {
            let member = MemberIdentity::default().member_id(request.member_id.clone());
            return response.error_code(leave(&member));
        }
        match admitted {
            // These two are always about one member.
            Ok(()) | Err(ErrorCode::UNKNOWN_MEMBER_ID | ErrorCode::FENCED_INSTANCE_ID) => {
                let members = request.members.iter().map(|member| {
                    MemberResponse::default()
                        .member_id(member.member_id.clone())
                        .group_instance_id(member.group_instance_id.clone())
                        .error_code(leave(member))
                });
                response.members(members.collect())
            }
            Err(code) => response.error_code(code),
        }
    }

    fn take_out(
        &mut self,
        group: &str,
        member: &MemberIdentity,
        context: Context<'_>,
    ) -> Result<(), ErrorCode> {
        let (group, mut turn) =
            self.group(group, context.now).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if group.promised.remove(&member.member_id).is_some() {
            group.finish_joining_if_all_are_in(&mut turn);
            return Ok(());
        }
        let index = match member.group_instance_id.as_deref() {
            Some(instance_id) if member.member_id.is_empty() => {
                group.roster.find_instance(instance_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?
            }
            instance_id => group.roster.identify(&member.member_id, instance_id)?,
        };
        group.remove(index, turn.outbox);
        group.rebalance(&mut turn);
        Ok(())
    }
}
