//! Looking at groups from outside. Each call asks once and changes nothing; retrying is the caller's.

use std::collections::BTreeMap;

use klamm_cluster::{Address, Cluster, Connection};
use klamm_protocol::consumer_group_describe::{self, ConsumerGroupDescribeRequest};
use klamm_protocol::consumer_protocol::{ConsumerProtocolAssignment, PROTOCOL_TYPE};
use klamm_protocol::describe_groups::{self, DescribeGroupsRequest};
use klamm_protocol::find_coordinator::FindCoordinatorRequest;
use klamm_protocol::list_groups::ListGroupsRequest;
use klamm_protocol::offset_fetch::OffsetFetchRequest;
use klamm_protocol::{ApiVersion, ErrorCode, PartitionId, Request, VersionRange};

use crate::error::Explained;
use crate::{Committed, Error, ErrorKind, GroupProtocol, TopicPartition, wire};

/// The state that brokers before Kafka 4.0 give a group that they do not know.
const DEAD: &str = "Dead";

/// A group, as a list of groups shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupListing {
    /// Its name.
    pub id: String,
    /// What its members are, such as `consumer` or `connect`. One that only keeps offsets has none.
    pub protocol_type: Option<String>,
    /// Kafka's name for its state, from Kafka 2.6 on.
    pub state: Option<String>,
}

/// A group and its members at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupDescription {
    /// Its name.
    pub id: String,
    /// Kafka's name for its state, such as `Stable`, `Empty` or `PreparingRebalance`.
    pub state: String,
    /// Who assigns its partitions.
    pub protocol: GroupProtocol,
    /// The assignor in use. A classic group shows one only while it is stable.
    pub assignor: Option<String>,
    /// Its members, by id.
    pub members: Vec<MemberDescription>,
}

/// One member of a group.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberDescription {
    /// The id that the group knows it by.
    pub id: String,
    /// Its `group.instance.id`, if it is static.
    pub instance_id: Option<String>,
    /// Its `client.id`.
    pub client_id: String,
    /// Where it connects from, as the broker prints that.
    pub host: String,
    /// Its partitions, sorted. A classic group shows them only while it is stable.
    pub partitions: Vec<TopicPartition>,
}

/// The broker that coordinates a group, whether or not the group exists.
pub async fn coordinator(cluster: &Cluster, group: &str) -> Result<Address, Error> {
    let request = wire::find_coordinator(group);
    let (response, _) = cluster.call(FindCoordinatorRequest::VERSIONS, &request).await?;
    wire::coordinator(response).map_err(|code| refused("find the coordinator of", group, code))
}

/// The groups that one broker coordinates.
pub async fn list(broker: &mut Connection) -> Result<Vec<GroupListing>, Error> {
    let version = version::<ListGroupsRequest>(broker, ListGroupsRequest::VERSIONS)?;
    let response = broker.call(version, &ListGroupsRequest::default()).await?;
    let code = response.error_code;
    if !code.is_ok() {
        let message = format_args!("broker {} cannot list its groups: {code}", broker.address());
        return Err(Error::new(ErrorKind::Refused(code), message));
    }
    let groups = response.groups.into_iter().map(|group| GroupListing {
        id: group.group_id,
        protocol_type: given(group.protocol_type),
        state: given(group.group_state),
    });
    Ok(groups.collect())
}

/// A classic or KIP-848 group, or `None` if its coordinator knows neither by that name.
pub async fn group(
    coordinator: &mut Connection,
    group: &str,
) -> Result<Option<GroupDescription>, Error> {
    let found = match modern(coordinator, group).await? {
        Some(found) => Some(found),
        None => classic(coordinator, group).await?,
    };
    Ok(found.filter(|found| found.state != DEAD).map(|mut found| {
        found.members.sort_by(|a, b| a.id.cmp(&b.id));
        found.members.iter_mut().for_each(|member| member.partitions.sort());
        found
    }))
}

/// What a group has committed. It does not wait for commits in open transactions.
pub async fn committed(
    coordinator: &mut Connection,
    group: &str,
) -> Result<BTreeMap<TopicPartition, Committed>, Error> {
    let refused = |code| refused("read the offsets of", group, code);
    let version = version::<OffsetFetchRequest>(coordinator, wire::OFFSET_FETCH)?;
    let request = wire::offset_fetch(group, None, None).require_stable(false);
    let answers = match wire::offsets(coordinator.call(version, &request).await?, version) {
        Err(ErrorCode::GROUP_ID_NOT_FOUND) => Vec::new(),
        answers => answers.map_err(refused)?,
    };
    let entries = answers.into_iter().filter_map(|(name, answer)| match answer {
        Ok(committed) => Some(Ok((name, committed?))),
        Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => None,
        Err(code) => Some(Err(refused(code).about(&name))),
    });
    entries.collect()
}

async fn modern(broker: &mut Connection, group: &str) -> Result<Option<GroupDescription>, Error> {
    type Describe = ConsumerGroupDescribeRequest;
    let Ok(version) = version::<Describe>(broker, Describe::VERSIONS) else { return Ok(None) };
    let response = broker.call(version, &Describe::default().group_ids(vec![group.into()])).await?;
    let Some(found) = response.groups.into_iter().next() else { return Ok(None) };
    match found.error_code {
        ErrorCode::NONE => Ok(Some(from_modern(found))),
        ErrorCode::GROUP_ID_NOT_FOUND | ErrorCode::UNSUPPORTED_VERSION => Ok(None),
        code => Err(refused("describe", group, code)),
    }
}

async fn classic(broker: &mut Connection, group: &str) -> Result<Option<GroupDescription>, Error> {
    let version = version::<DescribeGroupsRequest>(broker, DescribeGroupsRequest::VERSIONS)?;
    let request = DescribeGroupsRequest::default().groups(vec![group.into()]);
    let response = broker.call(version, &request).await?;
    let Some(found) = response.groups.into_iter().next() else { return Ok(None) };
    match found.error_code {
        ErrorCode::NONE => Ok(Some(from_classic(found))),
        ErrorCode::GROUP_ID_NOT_FOUND => Ok(None),
        code => Err(refused("describe", group, code)),
    }
}

fn from_modern(group: consumer_group_describe::DescribedGroup) -> GroupDescription {
    let members = group.members.into_iter().map(|member| {
        let topics = member.assignment.topic_partitions.iter();
        MemberDescription {
            partitions: topics.flat_map(|it| named(&it.topic_name, &it.partitions)).collect(),
            id: member.member_id,
            instance_id: member.instance_id,
            client_id: member.client_id,
            host: member.client_host,
        }
    });
    GroupDescription {
        id: group.group_id,
        state: group.group_state,
        protocol: GroupProtocol::Consumer,
        assignor: given(group.assignor_name),
        members: members.collect(),
    }
}

fn from_classic(group: describe_groups::DescribedGroup) -> GroupDescription {
    let members = group.members.into_iter().map(|member| {
        // The bytes are whatever the group's leader wrote, and only consumers' have a known form.
        let assignment = ConsumerProtocolAssignment::from_bytes(&member.member_assignment).ok();
        let assignment = assignment.filter(|_| group.protocol_type == PROTOCOL_TYPE);
        let topics = assignment.iter().flat_map(|it| &it.assigned_partitions);
        MemberDescription {
            partitions: topics.flat_map(|it| named(&it.topic, &it.partitions)).collect(),
            id: member.member_id,
            instance_id: member.group_instance_id,
            client_id: member.client_id,
            host: member.client_host,
        }
    });
    GroupDescription {
        members: members.collect(),
        id: group.group_id,
        state: group.group_state,
        protocol: GroupProtocol::Classic,
        assignor: given(group.protocol_data),
    }
}

fn named(topic: &str, ids: &[PartitionId]) -> impl Iterator<Item = TopicPartition> {
    ids.iter().map(move |&id| TopicPartition::new(topic, id))
}

fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn version<R: Request>(broker: &mut Connection, range: VersionRange) -> Result<ApiVersion, Error> {
    let version = broker.outbox().version::<R>(range);
    Ok(version.map_err(|error| error.at(broker.address()))?)
}

fn refused(action: &str, group: &str, code: ErrorCode) -> Error {
    let message = format_args!("cannot {action} group {group}: {}", Explained(code));
    Error::new(ErrorKind::Refused(code), message)
}

#[cfg(test)]
mod tests {
    use klamm_protocol::consumer_group_describe::{Assignment, Member, TopicPartitions};
    use klamm_protocol::consumer_protocol;

    use super::*;

    #[test]
    fn a_modern_member_owns_what_it_has_and_not_what_it_is_to_get() {
        let holding = |id| {
            let topic = TopicPartitions::default().topic_name("t".into());
            Assignment::default().topic_partitions(vec![topic.partitions(vec![PartitionId(id)])])
        };
        let member = Member::default().assignment(holding(0)).target_assignment(holding(1));
        let group = consumer_group_describe::DescribedGroup::default().members(vec![member]);
        let group = from_modern(group);
        assert_eq!(group.protocol, GroupProtocol::Consumer);
        assert_eq!(group.members[0].partitions, [TopicPartition::new("t", 0)]);
    }

    #[test]
    fn only_a_consumers_readable_assignment_gives_partitions() {
        let owned = |protocol_type: &str, bytes: &[u8]| {
            let member = describe_groups::DescribedGroupMember::default();
            let group = describe_groups::DescribedGroup::default()
                .protocol_type(protocol_type.into())
                .members(vec![member.member_assignment(bytes.to_vec())]);
            from_classic(group).members[0].partitions.len()
        };
        let topic = consumer_protocol::TopicPartitions::default().partitions(vec![PartitionId(0)]);
        let assignment = ConsumerProtocolAssignment::default().assigned_partitions(vec![topic]);
        let bytes = assignment.to_bytes(0).unwrap();
        assert_eq!(owned("consumer", &bytes), 1);
        assert_eq!([owned("connect", &bytes), owned("consumer", &bytes[..5])], [0, 0]);
    }
}
