//! JoinGroup and SyncGroup.

use std::time::Duration;

use klamm_chunk::TopicPartition;
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::consumer_protocol::{
    self, ConsumerProtocolAssignment, ConsumerProtocolSubscription, PROTOCOL_TYPE, TopicPartitions,
};
use klamm_protocol::join_group::{JoinGroupRequest, JoinGroupRequestProtocol, JoinGroupResponse};
use klamm_protocol::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Request, VersionRange, decode_response};

use super::{Classic, Phase};
use crate::machine::{Core, millis};
use crate::{Assignor, wire};

/// Version 0 has no rebalance timeout.
const OLDEST_JOIN: ApiVersion = 1;
const STATIC_FROM: ApiVersion = 5;

impl Classic {
    pub(super) fn request_join(
        &mut self,
        core: &mut Core,
        outbox: &mut Outbox,
    ) -> Result<Option<Duration>, LinkError> {
        if !self.join_gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let version = match &self.phase {
            Phase::Joining => self.put_join(core, outbox)?,
            Phase::Syncing(assignments) => {
                Some(self.put_sync(assignments.clone(), core, outbox)?)
            }
            _ => None,
        };
        self.join_flight = version.zip(Some(core.clock.now()));
        Ok(version.map(|_| core.settings.max_poll_interval))
    }

    pub(super) fn handle_join(&mut self, frame: &[u8], core: &mut Core) -> Result<(), DecodeError> {
        let Some((version, sent_at)) = self.join_flight.take() else { return Ok(()) };
        let code = if let Phase::Joining = self.phase {
            let (_, response) = decode_response::<JoinGroupRequest>(frame, version)?;
            match response.error_code {
                ErrorCode::NONE => {
                    self.joined(response, core);
                    return Ok(());
                }
                ErrorCode::MEMBER_ID_REQUIRED
                    if self.member_id.is_empty() && !response.member_id.is_empty() =>
                {
                    self.member_id = response.member_id;
                    return Ok(());
                }
                code => code,
            }
        } else {
            let (_, response) = decode_response::<SyncGroupRequest>(frame, version)?;
            if response.error_code.is_ok() {
                self.synced(ConsumerProtocolAssignment::from_bytes(&response.assignment)?, core);
                core.renew_lease(sent_at, true, Duration::ZERO);
                return Ok(());
            }
            response.error_code
        };
        self.phase = Phase::Joining;
        if code != ErrorCode::REBALANCE_IN_PROGRESS
            && !core.is_retried(code, self.join_gate.failures())
        {
            self.expel(code, core);
        }
        self.join_gate.back_off(&mut core.clock);
        Ok(())
    }

    fn put_join(
        &mut self,
        core: &Core,
        outbox: &mut Outbox,
    ) -> Result<Option<ApiVersion>, LinkError> {
        let (settings, Some(topics)) = (&core.settings, core.topics.resolved()) else {
            return Ok(None);
        };
        self.joined_with = topics.clone();
        self.claimed = core.holdings.keys().cloned().collect();
        let generation = self.generation.unwrap_or(-1);
        let subscription = ConsumerProtocolSubscription::default()
            .topics(topics.iter().cloned().collect())
            .owned_partitions(listed(&self.claimed))
            .generation_id(generation)
            .rack_id(settings.rack.clone().filter(|rack| !rack.is_empty()));
        let protocols = settings.assignors.iter().map(|assignor| {
            // Java leaders before 3.4 look for the generation here.
            let is_sticky = *assignor == Assignor::CooperativeSticky;
            let user_data = is_sticky.then(|| generation.to_be_bytes().to_vec());
            let metadata = subscription
                .clone()
                .user_data(user_data)
                .to_bytes(consumer_protocol::VERSIONS.max)?;
            Ok(JoinGroupRequestProtocol::default()
                .name(assignor.name().to_owned())
                .metadata(metadata))
        });
        let request = JoinGroupRequest::default()
            .group_id(settings.group_id.clone())
            .session_timeout_ms(millis(settings.session_timeout))
            .rebalance_timeout_ms(millis(settings.max_poll_interval))
            .member_id(self.member_id.clone())
            .group_instance_id(settings.instance_id.clone())
            .protocol_type(PROTOCOL_TYPE.to_owned())
            .protocols(protocols.collect::<Result<_, LinkError>>()?);
        let oldest = if settings.instance_id.is_some() { STATIC_FROM } else { OLDEST_JOIN };
        let version =
            outbox.version::<JoinGroupRequest>(VersionRange::new(oldest, ApiVersion::MAX))?;
        outbox.put(version, &request).map(|()| Some(version))
    }

    fn put_sync(
        &self,
        assignments: Vec<SyncGroupRequestAssignment>,
        core: &Core,
        outbox: &mut Outbox,
    ) -> Result<ApiVersion, LinkError> {
        let request = SyncGroupRequest::default()
            .group_id(core.settings.group_id.clone())
            .generation_id(self.generation.unwrap_or(-1))
            .member_id(self.member_id.clone())
            .group_instance_id(core.settings.instance_id.clone())
            .protocol_type(Some(PROTOCOL_TYPE.to_owned()))
            .protocol_name(self.protocol.clone())
            .assignments(assignments);
        let version = outbox.version::<SyncGroupRequest>(SyncGroupRequest::VERSIONS)?;
        outbox.put(version, &request).map(|()| version)
    }

    fn joined(&mut self, response: JoinGroupResponse, core: &mut Core) {
        core.note_answer();
        // The time for SyncGroup starts with the generation, so after any heartbeat in the last.
        if self.generation.is_some_and(|last| last != response.generation_id)
            && let Some(renewed_at) = self.renewed_at.take()
        {
            core.renew_lease(renewed_at, true, Duration::ZERO);
        }
        self.is_id_new |= self.member_id != response.member_id;
        (self.generation, self.must_rejoin) = (Some(response.generation_id), false);
        (self.member_id, self.protocol) =
            (response.member_id.clone(), response.protocol_name.clone());
        self.round += 1;
        self.beat_gate.open();
        self.step_down(core);
        self.phase = if response.leader == self.member_id {
            Phase::Assigning(self.take_lead(response, core))
        } else {
            Phase::Syncing(Vec::new())
        };
    }

    fn synced(&mut self, assignment: ConsumerProtocolAssignment, core: &mut Core) {
        let assigned: Vec<_> = unlisted(assignment.assigned_partitions).collect();
        let fitting = assigned.iter().filter(|name| self.joined_with.contains(name.topic()));
        self.target = fitting.map(|name| (name.clone(), None)).collect();
        // A static member gets its old assignment back, even after its subscription has changed.
        let misfits = assigned.iter().any(|name| !self.joined_with.contains(name.topic()));
        // What it gives up goes to nobody until the next round.
        let gives_up = self.claimed.iter().any(|name| !self.target.contains_key(name));
        self.must_rejoin |= misfits || gives_up;
        (self.phase, self.synced, self.is_id_new) = (Phase::Stable, self.generation, false);
        self.beat_gate.open();
        if misfits {
            self.join_gate.back_off(&mut core.clock)
        } else {
            self.join_gate.open()
        }
        core.drop_join_line();
    }
}

pub(super) fn listed(partitions: &[TopicPartition]) -> Vec<TopicPartitions> {
    let topic = |(name, ids)| TopicPartitions::default().topic(name).partitions(ids);
    wire::by_topic(partitions).into_iter().map(topic).collect()
}

pub(super) fn unlisted(topics: Vec<TopicPartitions>) -> impl Iterator<Item = TopicPartition> {
    topics.into_iter().flat_map(|topic| {
        let name = std::sync::Arc::<str>::from(topic.topic);
        topic.partitions.into_iter().map(move |id| TopicPartition::new(name.clone(), id))
    })
}
