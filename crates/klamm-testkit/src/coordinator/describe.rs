//! DescribeGroups and ListGroups.

use klamm_protocol::describe_groups::{
    DescribeGroupsRequest, DescribeGroupsResponse, DescribedGroup, DescribedGroupMember,
};
use klamm_protocol::list_groups::{ListGroupsRequest, ListGroupsResponse, ListedGroup};
use klamm_protocol::{ApiVersion, ErrorCode};

use super::group::Group;
use super::{Context, Coordinator};
use crate::GroupState;

const GROUP_NOT_FOUND_FROM: ApiVersion = 6;
/// Read, delete and describe, as bits by Kafka's numbers for them.
const ALL_OPERATIONS: i32 = 1 << 3 | 1 << 6 | 1 << 8;
const GROUP_TYPE: &str = "classic";
/// As Java prints the only address that the testkit is reached from.
const CLIENT_HOST: &str = "/127.0.0.1";

impl Coordinator {
    /// Answers a DescribeGroups.
    pub fn describe(
        &mut self,
        request: &DescribeGroupsRequest,
        context: Context<'_>,
    ) -> DescribeGroupsResponse {
        self.handle_timeout(context.now);
        let groups = request.groups.iter().map(|id| {
            let dead = DescribedGroup::default().group_state("Dead".into());
            let mut described = match self.admit(id, context).map(|()| self.groups.get(id)) {
                Ok(Some(group)) => group.describe(),
                Ok(None) if context.version < GROUP_NOT_FOUND_FROM => dead,
                Ok(None) => dead
                    .error_code(ErrorCode::GROUP_ID_NOT_FOUND)
                    .error_message(Some("There is no such group.".into())),
                Err(code) => DescribedGroup::default().error_code(code),
            };
            if request.include_authorized_operations && described.error_code.is_ok() {
                described.authorized_operations = ALL_OPERATIONS;
            }
            described.group_id(id.clone())
        });
        DescribeGroupsResponse::default().groups(groups.collect())
    }

    /// Answers a ListGroups, with the groups that the host admits.
    pub fn list(
        &mut self,
        request: &ListGroupsRequest,
        context: Context<'_>,
    ) -> ListGroupsResponse {
        self.handle_timeout(context.now);
        let passes = |filter: &[String], value: &str| {
            filter.is_empty() || filter.iter().any(|wanted| wanted.eq_ignore_ascii_case(value))
        };
        let groups = self.groups.iter().filter(|(id, group)| {
            self.admit(id, context).is_ok()
                && passes(&request.states_filter, group.phase.state().name())
                && passes(&request.types_filter, GROUP_TYPE)
        });
        let groups = groups.map(|(id, group)| {
            ListedGroup::default()
                .group_id(id.clone())
                .protocol_type(group.roster.protocol_type.clone())
                .group_state(group.phase.state().name().into())
                .group_type(GROUP_TYPE.into())
        });
        ListGroupsResponse::default().groups(groups.collect())
    }
}

impl Group {
    /// Only a stable group shows its protocol and what its members exchanged.
    fn describe(&self) -> DescribedGroup {
        let state = self.phase.state();
        let protocol = self.roster.protocol.as_deref().filter(|_| state == GroupState::Stable);
        let members = self.roster.members.iter().map(|member| {
            let described = DescribedGroupMember::default()
                .member_id(member.id.clone())
                .group_instance_id(member.instance_id.clone())
                .client_id(member.client_id.clone())
                .client_host(CLIENT_HOST.into());
            let Some(metadata) = protocol.and_then(|name| member.metadata(name)) else {
                return described;
            };
            described
                .member_metadata(metadata.to_vec())
                .member_assignment(member.assignment.clone())
        });
        DescribedGroup::default()
            .group_state(state.name().into())
            .protocol_type(self.roster.protocol_type.clone())
            .protocol_data(protocol.unwrap_or_default().into())
            .members(members.collect())
    }
}
