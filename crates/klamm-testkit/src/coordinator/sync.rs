//! SyncGroup. From v5 a member says which protocol it believes in (KIP-559).

use klamm_protocol::ErrorCode;
use klamm_protocol::sync_group::{SyncGroupRequest, SyncGroupResponse};

use super::group::{Group, Roster};
use super::outbox::Held;
use super::rebalance::Phase;
use super::{Context, Coordinator, Reply, Ticket, Turn};

impl Coordinator {
    /// Takes a SyncGroup in.
    pub fn sync(&mut self, request: &SyncGroupRequest, context: Context<'_>) -> Ticket {
        let held = self.outbox.hold(context.version);
        let taken_in = self.admit_member(&request.group_id, context).and_then(|()| {
            let (group, mut turn) =
                self.group(&request.group_id, context.now).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
            group.sync(request, held, &mut turn)
        });
        if let Err(code) = taken_in {
            self.outbox.refuse_sync(held, code);
        }
        held.ticket
    }
}

impl Group {
    fn sync(
        &mut self,
        request: &SyncGroupRequest,
        held: Held,
        turn: &mut Turn<'_>,
    ) -> Result<(), ErrorCode> {
        let roster = &mut self.roster;
        let instance_id = request.group_instance_id.as_deref();
        let index = roster.identify_in(request.generation_id, &request.member_id, instance_id)?;
        if request.protocol_type.as_ref().is_some_and(|kind| *kind != roster.protocol_type)
            || (request.protocol_name.is_some() && request.protocol_name != roster.protocol)
        {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        if !matches!(self.phase, Phase::Syncing { .. } | Phase::Stable { .. }) {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }

        let member = &mut roster.members[index];
        member.refuse(ErrorCode::REBALANCE_IN_PROGRESS, turn.outbox);
        (member.held_sync, member.owes_sync) = (Some(held), false);
        match self.phase {
            Phase::Syncing { until } if roster.is_leader(&request.member_id) => {
                for member in &mut roster.members {
                    let given = request.assignments.iter().rfind(|to| to.member_id == member.id);
                    member.assignment = given.map(|to| to.assignment.clone()).unwrap_or_default();
                }
                roster.answer_syncs(turn);
                self.phase = Phase::Stable { syncs_due: Some(until) };
                self.store();
            }
            Phase::Stable { .. } => roster.answer_syncs(turn),
            _ => {}
        }
        Ok(())
    }
}

impl Roster {
    fn answer_syncs(&mut self, turn: &mut Turn<'_>) {
        for member in &mut self.members {
            let Some(held) = member.held_sync.take() else { continue };
            let response = SyncGroupResponse::default()
                .protocol_type(Some(self.protocol_type.clone()))
                .protocol_name(self.protocol.clone())
                .assignment(member.assignment.clone());
            turn.outbox.answer(held, Reply::Sync(response));
            member.renew_session(turn.now);
        }
    }
}
