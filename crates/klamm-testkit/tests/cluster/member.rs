//! A member of the group "g", on a connection of its own.

use klamm_protocol::consumer_protocol::{
    ConsumerProtocolAssignment, ConsumerProtocolSubscription, TopicPartitions,
};
use klamm_protocol::heartbeat::HeartbeatRequest;
use klamm_protocol::join_group::{JoinGroupRequest, JoinGroupRequestProtocol, JoinGroupResponse};
use klamm_protocol::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};
use klamm_testkit::*;

use crate::client::{Client, FOR_EVER_MS};

pub(crate) struct Member {
    pub(crate) client: Client,
    pub(crate) id: String,
    pub(crate) generation: i32,
}

impl Member {
    pub(crate) fn connect(cluster: &Cluster) -> Self {
        let client = Client::connect(cluster, cluster.coordinator("g").0);
        Self { client, id: String::new(), generation: -1 }
    }

    /// The only member of a stable group.
    pub(crate) fn alone(cluster: &Cluster) -> Self {
        let mut member = Self::connect(cluster);
        member.send_join();
        assert_eq!(member.receive_join().error_code, ErrorCode::NONE);
        let sync = member.sync_request(&[&member.id]);
        assert_eq!(member.client.call(0, &sync).error_code, ErrorCode::NONE);
        member
    }

    pub(crate) fn join_request(&self) -> JoinGroupRequest {
        let subscription = ConsumerProtocolSubscription::default().topics(vec!["t".into()]);
        let range = JoinGroupRequestProtocol::default()
            .name("range".into())
            .metadata(subscription.to_bytes(3).unwrap());
        JoinGroupRequest::default()
            .group_id("g".into())
            .session_timeout_ms(300_000)
            .rebalance_timeout_ms(FOR_EVER_MS)
            .member_id(self.id.clone())
            .protocol_type("consumer".into())
            .protocols(vec![range])
    }

    /// In v1, which every release speaks and which joins in one step.
    pub(crate) fn send_join(&mut self) {
        self.client.send(1, &self.join_request());
    }

    pub(crate) fn receive_join(&mut self) -> JoinGroupResponse {
        let response = self.client.receive::<JoinGroupRequest>(1);
        (self.id, self.generation) = (response.member_id.clone(), response.generation_id);
        response
    }

    /// Gives partition 0 of "t" to the first of `members`, and so on.
    pub(crate) fn sync_request(&self, members: &[&str]) -> SyncGroupRequest {
        let assignments = (0..).zip(members).map(|(partition, &id)| {
            let topic = TopicPartitions::default()
                .topic("t".into())
                .partitions(vec![PartitionId(partition)]);
            let assignment = ConsumerProtocolAssignment::default().assigned_partitions(vec![topic]);
            SyncGroupRequestAssignment::default()
                .member_id(id.into())
                .assignment(assignment.to_bytes(3).unwrap())
        });
        SyncGroupRequest::default()
            .group_id("g".into())
            .generation_id(self.generation)
            .member_id(self.id.clone())
            .assignments(assignments.collect())
    }

    pub(crate) fn heartbeat_request(&self) -> HeartbeatRequest {
        HeartbeatRequest::default()
            .group_id("g".into())
            .generation_id(self.generation)
            .member_id(self.id.clone())
    }

    pub(crate) fn heartbeat(&mut self) -> ErrorCode {
        self.client.call(0, &self.heartbeat_request()).error_code
    }
}
