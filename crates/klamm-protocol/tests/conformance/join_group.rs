conformance!(request: join_group::JoinGroupRequest, new 0..=9, {
    group_id = "billing",
    session_timeout_ms = 1,
    rebalance_timeout_ms [1..] = 2,
    member_id = "member",
    group_instance_id [5..] = "instance",
    protocol_type = "consumer",
    protocols = [{ name = "range", metadata = "subscription" }],
    reason [8..] = "new topics",
});

conformance!(response: join_group::JoinGroupResponse, new 0..=9, {
    throttle_time_ms [2..] = 1,
    error_code = 2,
    generation_id = 3,
    protocol_type [7..] = "consumer",
    protocol_name = "range",
    leader = "leader",
    skip_assignment [9..] = true,
    member_id = "member",
    members = [{
        member_id = "other",
        group_instance_id [5..] = "instance",
        metadata = "subscription",
    }],
});

conformance!(refusal: join_group::JoinGroupResponse, new 7..=9, {
    error_code = 79,
    protocol_name = null,
});
