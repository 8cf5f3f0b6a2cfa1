//! The APIs that klamm has, for the targets that try each.

/// Calls the macro `$each` with the module, the request and the response of every API.
macro_rules! each_api {
    ($each:ident) => {
        $each!(api_versions, ApiVersionsRequest, ApiVersionsResponse);
        $each!(
            consumer_group_describe,
            ConsumerGroupDescribeRequest,
            ConsumerGroupDescribeResponse
        );
        $each!(
            consumer_group_heartbeat,
            ConsumerGroupHeartbeatRequest,
            ConsumerGroupHeartbeatResponse
        );
        $each!(describe_configs, DescribeConfigsRequest, DescribeConfigsResponse);
        $each!(describe_groups, DescribeGroupsRequest, DescribeGroupsResponse);
        $each!(fetch, FetchRequest, FetchResponse);
        $each!(find_coordinator, FindCoordinatorRequest, FindCoordinatorResponse);
        $each!(heartbeat, HeartbeatRequest, HeartbeatResponse);
        $each!(init_producer_id, InitProducerIdRequest, InitProducerIdResponse);
        $each!(join_group, JoinGroupRequest, JoinGroupResponse);
        $each!(leave_group, LeaveGroupRequest, LeaveGroupResponse);
        $each!(list_groups, ListGroupsRequest, ListGroupsResponse);
        $each!(list_offsets, ListOffsetsRequest, ListOffsetsResponse);
        $each!(metadata, MetadataRequest, MetadataResponse);
        $each!(offset_commit, OffsetCommitRequest, OffsetCommitResponse);
        $each!(offset_fetch, OffsetFetchRequest, OffsetFetchResponse);
        $each!(offset_for_leader_epoch, OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse);
        $each!(produce, ProduceRequest, ProduceResponse);
        $each!(sasl_authenticate, SaslAuthenticateRequest, SaslAuthenticateResponse);
        $each!(sasl_handshake, SaslHandshakeRequest, SaslHandshakeResponse);
        $each!(sync_group, SyncGroupRequest, SyncGroupResponse);
    };
}
pub(crate) use each_api;
