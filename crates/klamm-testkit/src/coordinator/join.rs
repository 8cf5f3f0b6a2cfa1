//! JoinGroup. v4 joins in two steps (KIP-394), v5 has static members (KIP-345), and v9 lets a
//! static leader come back without assigning (KIP-814).

use klamm_protocol::join_group::{JoinGroupRequest, JoinGroupResponse, JoinGroupResponseMember};
use klamm_protocol::{ApiVersion, ErrorCode};

use super::group::{Group, Roster};
use super::member::{Member, Terms};
use super::outbox::Held;
use super::rebalance::Phase;
use super::{Context, Coordinator, Reply, Ticket, Turn};

const TWO_STEPS_FROM: ApiVersion = 4;
const SKIP_ASSIGNMENT_FROM: ApiVersion = 9;
/// However long a client's name is, the member id made from it has to fit a string on the wire.
const MAX_ID_PREFIX: usize = 255;

/// One JoinGroup on its way through a group.
struct Join<'a> {
    request: &'a JoinGroupRequest,
    client_id: &'a str,
    terms: Terms,
    held: Held,
}

impl Coordinator {
    /// Takes a JoinGroup in. `client_id` is the one in its header.
    pub fn join(
        &mut self,
        request: &JoinGroupRequest,
        client_id: &str,
        context: Context<'_>,
    ) -> Ticket {
        let held = self.outbox.hold(context.version);
        let join = Join { request, client_id, terms: Terms::of(request, context.version), held };
        if let Err(code) = self.try_join(join, context) {
            self.outbox.refuse_join(held, &request.member_id, code);
        }
        held.ticket
    }

    fn try_join(&mut self, join: Join<'_>, context: Context<'_>) -> Result<(), ErrorCode> {
        let request = join.request;
        self.admit_member(&request.group_id, context)?;
        if request.session_timeout_ms < 0
            || !self.settings.session_timeouts.contains(&join.terms.session_timeout)
        {
            return Err(ErrorCode::INVALID_SESSION_TIMEOUT);
        }
        let new_id = request.member_id.is_empty().then(|| {
            self.create_if_missing(&request.group_id);
            self.member_ids_made += 1;
            let name = request.group_instance_id.as_deref().unwrap_or(join.client_id);
            format!("{name:.MAX_ID_PREFIX$}-{:08}", self.member_ids_made)
        });
        let (group, mut turn) =
            self.group(&request.group_id, context.now).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if !group.can_work_with(request) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }

        let instance_id = request.group_instance_id.as_deref();
        match (new_id, instance_id.and_then(|id| group.roster.find_instance(id))) {
            (Some(id), Some(index)) => group.replace(index, id, join, &mut turn),
            (Some(id), None) if instance_id.is_none() && context.version >= TWO_STEPS_FROM => {
                turn.outbox.refuse_join(join.held, &id, ErrorCode::MEMBER_ID_REQUIRED);
                group.promised.insert(id, turn.now + join.terms.session_timeout);
            }
            (Some(id), None) => group.add(id, join, &mut turn),
            (None, _)
                if instance_id.is_none() && group.promised.contains_key(&request.member_id) =>
            {
                group.promised.remove(&request.member_id);
                group.add(request.member_id.clone(), join, &mut turn);
            }
            (None, _) => {
                let index = group.roster.identify(&request.member_id, instance_id)?;
                group.rejoin(index, join, &mut turn);
            }
        }
        Ok(())
    }
}

impl Group {
    /// As in Kafka, the member's own earlier offers count too. So even a lone member can only
    /// change its assignor by way of a list that has both.
    fn can_work_with(&self, request: &JoinGroupRequest) -> bool {
        let is_same_kind = match self.phase {
            Phase::Empty => !request.protocol_type.is_empty(),
            _ => request.protocol_type == self.roster.protocol_type,
        };
        is_same_kind && request.protocols.iter().any(|offer| self.roster.all_offer(&offer.name))
    }

    fn add(&mut self, id: String, join: Join<'_>, turn: &mut Turn<'_>) {
        if let Phase::Gathering { has_grown, .. } = &mut self.phase {
            *has_grown = true;
        }
        self.roster.protocol_type.clone_from(&join.request.protocol_type);
        self.roster.leader.get_or_insert_with(|| id.clone());
        let instance_id = join.request.group_instance_id.clone();
        let mut member = Member::new(id, instance_id, join.client_id, join.terms, turn.now);
        member.held_join = Some(join.held);
        self.roster.members.push(member);
        self.rebalance(turn);
    }

    fn rejoin(&mut self, index: usize, join: Join<'_>, turn: &mut Turn<'_>) {
        let member = &self.roster.members[index];
        let is_unchanged = member.terms.protocols == join.terms.protocols;
        // A repeat is taken to follow a lost reply. But the leader of a stable group repeats itself
        // to have new partitions assigned.
        let is_repeat = match self.phase {
            Phase::Syncing { .. } => is_unchanged,
            Phase::Stable { .. } => is_unchanged && !self.roster.is_leader(&member.id),
            _ => false,
        };
        if is_repeat {
            return turn.outbox.answer(join.held, Reply::Join(self.roster.join_response(index)));
        }
        let member = &mut self.roster.members[index];
        member.refuse(ErrorCode::REBALANCE_IN_PROGRESS, turn.outbox);
        (member.terms, member.held_join) = (join.terms, Some(join.held));
        self.rebalance(turn);
    }

    /// Gives a static member's place to the process that has just joined under its name.
    fn replace(&mut self, index: usize, id: String, join: Join<'_>, turn: &mut Turn<'_>) {
        let roster = &mut self.roster;
        let old_leader = roster.leader.clone().unwrap_or_default();
        let member = &mut roster.members[index];
        let leads = member.id == old_leader;
        if leads {
            roster.leader = Some(id.clone());
        }
        member.refuse(ErrorCode::FENCED_INSTANCE_ID, turn.outbox);
        (member.id, member.client_id, member.terms) = (id, join.client_id.to_owned(), join.terms);
        member.owes_sync = false;
        member.renew_session(turn.now);

        // Between join and sync the leader may be assigning to the old id, so that rebalances too.
        if !matches!(self.phase, Phase::Stable { .. }) || roster.vote() != roster.protocol {
            roster.members[index].held_join = Some(join.held);
            return self.rebalance(turn);
        }
        let response = match roster.join_response(index) {
            response if join.held.version >= SKIP_ASSIGNMENT_FROM => {
                response.skip_assignment(leads)
            }
            // An older leader cannot be told to skip, so it is made to believe that it follows.
            response => response.leader(old_leader).members(Vec::new()),
        };
        turn.outbox.answer(join.held, Reply::Join(response));
        self.store();
    }
}

impl Roster {
    /// Tells a member of the current generation.
    pub(super) fn join_response(&self, index: usize) -> JoinGroupResponse {
        let id = &self.members[index].id;
        let protocol = self.protocol.as_deref().unwrap_or_default();
        let members = self.members.iter().filter(|_| self.is_leader(id)).map(|member| {
            JoinGroupResponseMember::default()
                .member_id(member.id.clone())
                .group_instance_id(member.instance_id.clone())
                .metadata(member.metadata(protocol).unwrap_or_default().to_vec())
        });
        JoinGroupResponse::default()
            .generation_id(self.generation)
            .protocol_type(Some(self.protocol_type.clone()))
            .protocol_name(Some(protocol.to_owned()))
            .leader(self.leader.clone().unwrap_or_default())
            .member_id(id.clone())
            .members(members.collect())
    }
}
