conformance!(request: sync_group::SyncGroupRequest, new 0..=5, {
    group_id = "billing",
    generation_id = 1,
    member_id = "member",
    group_instance_id [3..] = "instance",
    protocol_type [5..] = "consumer",
    protocol_name [5..] = "range",
    assignments = [{ member_id = "other", assignment = "partitions" }],
});

conformance!(response: sync_group::SyncGroupResponse, new 0..=5, {
    throttle_time_ms [1..] = 1,
    error_code = 2,
    protocol_type [5..] = "consumer",
    protocol_name [5..] = "range",
    assignment = "partitions",
});
